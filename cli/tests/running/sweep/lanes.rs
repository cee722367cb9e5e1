//! Trials of the instructions that move values between lanes.

use fastrand::Rng;

use super::Custom;
use super::case::{Case, Registers};

pub const TRIALS: &[(&str, Custom)] = &[
    ("v_readlane_b32", read_lane),
    ("v_writelane_b32", write_lane),
    ("v_readfirstlane_b32", read_first_lane),
    ("v_swap_b32", swap),
    ("v_swap_b16", swap_halves),
    ("v_permlane64_b32", cross_halves),
    ("v_permlane16_b32|v_permlanex16_b32", permute_rows),
    ("ds_swizzle_b32", swizzle),
    ("ds_permute_b32|ds_bpermute_b32", permute),
];

pub fn is_active(exec: u64, lane: usize) -> bool {
    exec >> lane & 1 == 1
}

/// Expects a masked write: `new` is asked only for active lanes.
pub fn expect_masked(
    case: &mut Case,
    (register, old): &(Registers, Vec<u128>),
    exec: u64,
    new: impl Fn(usize) -> u128,
) {
    case.expect(
        *register,
        (0..old.len()).map(|l| if is_active(exec, l) { new(l) } else { old[l] }),
    );
}

/// A lane's number, in a constant, M0 or a register whose high bits must be ignored.
fn lane_select(allows_register: bool, case: &mut Case, rng: &mut Rng) -> (String, usize) {
    let (word, lanes) = (rng.u32(..), case.machine.lanes);
    let register = case.scalar(1, word.into());
    let text = match rng.u8(..3) {
        0 => (word % 64).to_string(),
        1 if allows_register => register.to_string(),
        _ => {
            case.copy(1, "m0", register);
            "m0".into()
        }
    };
    (text, word as usize % lanes)
}

fn read_lane(opcode: &str, case: &mut Case, rng: &mut Rng) {
    case.change_exec(rng);
    let ((source, values), result) = (case.noise(rng), case.scalar(1, 0));
    let (select, lane) = lane_select(true, case, rng);
    case.line(format!("{opcode} {result}, {source}, {select}"));
    case.expect(result, [values[lane]]);
}

fn write_lane(opcode: &str, case: &mut Case, rng: &mut Rng) {
    case.change_exec(rng);
    let (result, mut values) = case.noise(rng);
    let (select, lane) = lane_select(case.machine.major() >= 10, case, rng);
    values[lane] = rng.u32(..).into();
    let source = case.scalar(1, values[lane]);
    case.line(format!("{opcode} {result}, {source}, {select}"));
    case.expect(result, values);
}

fn read_first_lane(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let ((source, values), result) = (case.noise(rng), case.scalar(1, 0));
    case.line(format!("{opcode} {result}, {source}"));
    case.expect(result, [values[exec.trailing_zeros() as usize % 64]]);
}

fn swap(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let (a, b) = (case.noise(rng), case.noise(rng));
    case.line(format!("{opcode} {}, {}", a.0, b.0));
    expect_masked(case, &a, exec, |lane| b.1[lane]);
    expect_masked(case, &b, exec, |lane| a.1[lane]);
}

/// A source and a destination, which are sometimes one register.
fn operands(case: &mut Case, rng: &mut Rng) -> [(Registers, Vec<u128>); 2] {
    let source = case.noise(rng);
    let result = if rng.u8(..3) == 0 { source.clone() } else { case.noise(rng) };
    [source, result]
}

fn swap_halves(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let (both, starts) = (operands(case, rng), [(); 2].map(|()| 16 * rng.usize(..2)));
    let [a, b] = [0, 1].map(|n| format!("{}.{}", both[n].0, ["l", "h"][starts[n] / 16]));
    case.line(format!("{opcode} {a}, {b}"));
    for operand in &both {
        expect_masked(case, operand, exec, |lane| {
            let written = (0..2).filter(|&n| both[n].0 == operand.0);
            written.fold(operand.1[lane], |word, n| {
                let half = both[1 - n].1[lane] >> starts[1 - n] & 0xffff;
                word & !(0xffff << starts[n]) | half << starts[n]
            })
        });
    }
}

/// It reads inactive lanes too, and does nothing in a wave of 32.
fn cross_halves(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let [(source, values), result] = operands(case, rng);
    case.line(format!("{opcode} {}, {source}", result.0));
    expect_masked(case, &result, exec, |lane| *values.get(lane ^ 32).unwrap_or(&result.1[lane]));
}

fn permute_rows(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let ([(source, values), result], picks) = (operands(case, rng), rng.u64(..));
    let pair = case.scalar(2, picks.into());
    let [low, high] = [0, 1].map(|n| pair.part(n, 1));
    let flags @ [fetches_inactive, zeroes] = [rng.u8(..2), rng.u8(..2)];
    case.line(format!("{opcode} {}, {source}, {low}, {high} op_sel:{flags:?}", result.0));
    expect_masked(case, &result, exec, |lane| {
        let row = (lane / 16) ^ usize::from(opcode.contains('x'));
        match 16 * row + (picks >> (lane % 16 * 4) & 15) as usize {
            from if fetches_inactive == 1 || is_active(exec, from) => values[from],
            _ if zeroes == 1 => 0,
            _ => result.1[lane],
        }
    });
}

/// The lane that `lane` reads, within its own 32.
fn swizzled(offset: usize, lane: usize) -> usize {
    let [low, middle, high] = [0, 5, 10].map(|shift| offset >> shift & 31);
    match offset {
        0xe000.. => {
            (usize::from((lane as u8).reverse_bits() >> 3) >> low.count_ones()) | lane & low
        }
        0xc000.. => {
            let rotated = if high & 1 == 1 { lane + 32 - middle } else { lane + middle };
            lane & low | (rotated % 32) & !low
        }
        0x8000.. => lane / 4 * 4 + (offset >> (lane % 4 * 2) & 3),
        _ => (lane & low | middle) ^ high,
    }
}

fn swizzle(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let [(source, values), result] = operands(case, rng);
    let modes = if case.machine.major() < 9 { 2 } else { 4 };
    let (mode, bits) = [(0, 15), (0x8000, 8), (0xc000, 11), (0xe000, 5)][rng.usize(..modes)];
    let offset = mode | rng.usize(..1 << bits);
    case.line(format!("{opcode} {}, {source} offset:{offset:#x}\ns_waitcnt lgkmcnt(0)", result.0));
    expect_masked(case, &result, exec, |lane| {
        let from = lane / 32 * 32 + swizzled(offset, lane % 32);
        if is_active(exec, from) { values[from] } else { 0 }
    });
}

/// From gfx10 on, each half of a 64-lane wave keeps to itself.
fn permute(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let ([(source, values), result], (address, addresses)) = (operands(case, rng), case.noise(rng));
    let offset = if rng.bool() { 0 } else { 4 * rng.usize(..0x4000) };
    case.line(format!("{opcode} {}, {address}, {source} offset:{offset}", result.0));
    case.line("s_waitcnt lgkmcnt(0)");
    let span = if case.machine.major() < 10 { 64 } else { 32 };
    let named = |lane: usize| lane / span * span + (addresses[lane] as usize + offset) / 4 % span;
    expect_masked(case, &result, exec, |lane| {
        let from = match opcode {
            "ds_bpermute_b32" => Some(named(lane)).filter(|&from| is_active(exec, from)),
            // Of several lanes that name one, the highest wins.
            _ => (0..values.len()).rfind(|&from| is_active(exec, from) && named(from) == lane),
        };
        from.map_or(0, |from| values[from])
    });
}
