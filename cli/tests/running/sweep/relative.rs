//! Trials of relative register addressing. Each works in a block of registers, and checks them all.

use fastrand::Rng;

use super::Custom;
use super::case::{Case, Registers};
use super::lanes::is_active;

pub const TRIALS: &[(&str, Custom)] = &[
    ("s_movrels_b32|s_movrels_b64|s_movreld_b32|s_movreld_b64|s_movrelsd_2_b32", scalar),
    ("v_movrels_b32|v_movreld_b32|v_movrelsd_b32|v_movrelsd_2_b32|v_swaprel_b32", vector),
    ("s_set_gpr_idx_on|s_set_gpr_idx_off|s_set_gpr_idx_idx|s_set_gpr_idx_mode", index_mode),
];

/// An operand's base and its index are each below this.
const REACH: usize = 3;
const BLOCK: usize = 2 * REACH - 1;

/// An index in a constant, or in a register that the translator cannot see into.
fn index(value: usize, case: &mut Case, rng: &mut Rng) -> String {
    if rng.u8(..3) == 0 { value.to_string() } else { case.scalar(1, value as u128).to_string() }
}

/// Sets M0, and gives the steps that it adds to the source and to the destination.
fn offsets(opcode: &str, step: usize, case: &mut Case, rng: &mut Rng) -> [usize; 2] {
    let [a, b] = [(); 2].map(|()| rng.usize(..REACH));
    let (m0, offsets) = match opcode.split('_').nth(1).unwrap() {
        _ if opcode.contains("_2_") || opcode.contains("swap") => (b << 16 | a, [a, b]),
        "movrels" => (a * step, [a, 0]),
        "movreld" => (a * step, [0, a]),
        _ => (a, [a, a]),
    };
    let from = index(m0, case, rng);
    case.copy(1, "m0", from);
    offsets
}

fn scalar(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let count = if opcode.ends_with("64") { 2 } else { 1 };
    let mut values = [(); BLOCK].map(|()| u128::from(rng.u64(..)));
    let block = values.map(|value| case.scalar(count, value));
    let [from, to] = [(); 2].map(|()| rng.usize(..REACH));
    let [source, destination] = offsets(opcode, count, case, rng);
    case.line(format!("{opcode} {}, {}", block[to], block[from]));
    values[to + destination] = values[from + source];
    block.into_iter().zip(values).for_each(|(registers, value)| case.expect(registers, [value]));
}

fn vector_block(case: &mut Case, rng: &mut Rng) -> (Vec<Registers>, Vec<Vec<u128>>) {
    (0..BLOCK).map(|_| case.noise(rng)).unzip()
}

fn vector(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let (block, mut values) = vector_block(case, rng);
    let [from, to] = [(); 2].map(|()| rng.usize(..REACH));
    let [source, destination] = offsets(opcode, 1, case, rng);
    let swaps = opcode.contains("swap");
    let major = case.machine.major();
    let encodings = if major < 10 { 2 } else { 4 };
    let (suffix, modifiers, partner) = match rng.u8(..if swaps { 1 } else { encodings }) {
        0 => ("", "", 0),
        1 => ("_e64", "", 0),
        2 => ("_dpp", "row_xmask:5 fi:1", 5),
        _ if major == 11 => ("_e64_dpp", "dpp8:[3,2,1,0,7,6,5,4] fi:1", 3),
        _ => ("_sdwa", "dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1", 0),
    };
    case.line(format!("{opcode}{suffix} {}, {} {modifiers}", block[to], block[from]));
    let (from, to, before) = (from + source, to + destination, values.clone());
    for lane in (0..case.machine.lanes).filter(|&lane| is_active(exec, lane)) {
        let (moved, old) = (before[from][lane ^ partner], before[to][lane]);
        if swaps {
            values[from][lane] = old;
        }
        values[to][lane] =
            if suffix == "_sdwa" { (moved & 0xff00) << 8 | old & 0xffff } else { moved };
    }
    block.into_iter().zip(values).for_each(|(register, lanes)| case.expect(register, lanes));
}

/// Runs `v_bfi_b32`, whose operands all differ in effect, with a random set of them indexed.
fn index_mode(opcode: &str, case: &mut Case, rng: &mut Rng) {
    let (exec, _) = case.change_exec(rng);
    let (block, mut values) = vector_block(case, rng);
    let (mut offset, mut indexed) = (rng.usize(..REACH), rng.usize(..16));
    // Only the index's low byte counts.
    let first = index(offset | rng.usize(..2) << 8, case, rng);
    case.line(format!("s_set_gpr_idx_on {first}, {indexed}"));
    match opcode {
        "s_set_gpr_idx_idx" => {
            offset = rng.usize(..REACH);
            let second = index(offset, case, rng);
            case.line(format!("{opcode} {second}"));
        }
        "s_set_gpr_idx_mode" => {
            indexed = rng.usize(..16);
            case.line(format!("{opcode} {indexed}"));
        }
        "s_set_gpr_idx_off" => {
            indexed = 0;
            case.line(opcode);
        }
        _ => {}
    }
    let bases = [(); 4].map(|()| rng.usize(..REACH));
    let [a, b, c, d] = bases.map(|base| block[base]);
    case.line(format!("v_bfi_b32 {d}, {a}, {b}, {c}\ns_set_gpr_idx_off"));
    let [a, b, c, d] = [0, 1, 2, 3].map(|n| bases[n] + offset * (indexed >> n & 1));
    for lane in (0..case.machine.lanes).filter(|&lane| is_active(exec, lane)) {
        values[d][lane] = values[a][lane] & values[b][lane] | !values[a][lane] & values[c][lane];
    }
    block.into_iter().zip(values).for_each(|(register, lanes)| case.expect(register, lanes));
}
