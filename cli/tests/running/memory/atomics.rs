//! What each atomic leaves in memory, from the manuals' pseudocode and, for floats, from the
//! measurements that AMD's emulator records.

use super::bench::{Bench, SIZE};

/// One or two words.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |above, &byte| above << 8 | u64::from(byte))
}

/// Applies an atomic and gives the old bytes. `name` is as for global memory, and so is the order
/// of the operands: a comparison's is second.
pub fn apply(bench: &mut Bench, name: &str, cells: &[Option<usize>], [a, b]: [u64; 2]) -> Vec<u8> {
    let (before, spare) = (bench.read(cells), 64 - 8 * cells.len());
    let (old, signed) = (number(&before), |x: &u64| (x << spare) as i64);
    let new = match name {
        "swap" | "wrxchg" | "write" => a,
        "cmpswap" | "cmpst" | "cmpstore" => [old, a][usize::from(old == b)],
        "add" => old.wrapping_add(a),
        "sub" => old.wrapping_sub(a),
        "rsub" => a.wrapping_sub(old),
        "csub" => old.saturating_sub(a),
        "smin" => std::cmp::min_by_key(old, a, signed),
        "smax" => std::cmp::max_by_key(old, a, signed),
        "umin" => old.min(a),
        "umax" => old.max(a),
        "and" => old & a,
        "or" => old | a,
        "xor" => old ^ a,
        "mskor" => old & !a | b,
        "inc" if old >= a => 0,
        "inc" => old + 1,
        "dec" if old == 0 || old > a => a,
        "dec" => old - 1,
        "wrap" => old.checked_sub(a).unwrap_or(old + b),
        "condxchg32" => {
            let word = |at: u32| match (a >> at) as u32 {
                new @ 0x8000_0000.. => u64::from(new - 0x8000_0000) << at,
                _ => old & 0xffff_ffff << at,
            };
            word(0) | word(32)
        }
        _ => {
            let is_in_lds = cells[0].is_some_and(|at| at / SIZE == 1);
            float(name, [spare == 0, is_in_lds], bench.flushes, [old, a, b])
        }
    };
    bench.write(cells, &new.to_le_bytes());
    before
}

fn float(
    name: &str,
    [is_double, is_in_lds]: [bool; 2],
    [sources, results]: [bool; 2],
    [old, a, b]: [u64; 3],
) -> u64 {
    let (sign, quiet) = if is_double { (1 << 63, 1 << 51) } else { (1 << 31, 1 << 22) };
    let flush = |x: u64, does: bool| if does && x & !sign < 2 * quiet { x & sign } else { x };
    let value = |x: u64| match flush(x, sources) {
        x if is_double => f64::from_bits(x),
        x => f32::from_bits(x as u32).into(),
    };
    let precedence = if is_in_lds { [a, old] } else { [old, a] };
    let nans = || precedence.into_iter().filter(|&x| value(x).is_nan());
    let winner = |is_operand: bool| flush(if is_operand { a } else { old }, sources && is_in_lds);
    let order = value(a).total_cmp(&value(old));
    match (name, nans().find(|x| x & quiet == 0)) {
        ("fcmpswap" | "fcmpst" | "fcmpstore", _) => [old, a][usize::from(value(old) == value(b))],
        ("fadd", _) => match (nans().next(), value(old) as f32 + value(a) as f32) {
            (Some(nan), _) => nan | quiet,
            (_, sum) if sum.is_nan() => 0xffc0_0000,
            (_, sum) => flush(sum.to_bits().into(), results),
        },
        (_, Some(signalling)) => signalling | quiet,
        _ if nans().next().is_some() => winner(!value(a).is_nan()),
        ("fmin", _) => winner(order.is_lt()),
        ("fmax", _) => winner(order.is_gt()),
        _ => panic!("{name} has no model"),
    }
}
