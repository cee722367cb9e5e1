//! One trial of a scalar instruction. A model that gives no flag leaves SCC as it was.

use fastrand::Rng;

use super::case::{Case, Registers};
use super::real::F32;
use super::row::{In, Quirk, Row};
use super::values::{Type, ones};

/// A value in scalar registers, or copied from them to a special one.
#[derive(Clone)]
struct Place {
    text: String,
    registers: Registers,
    value: u128,
}

/// The special registers that a trial has not used yet, with their sizes.
struct Specials(Vec<(&'static str, usize)>);

impl Specials {
    fn random(row: &Row, case: &Case, rng: &mut Rng) -> Specials {
        let mut all = vec![("m0", 1), [("vcc", 2), ("vcc_lo", 1), ("vcc_hi", 1)][rng.usize(..3)]];
        if !row.is(Quirk::WritesExec) {
            let exec = [("exec_lo", 1), ("exec_hi", 1), ("exec", 2)];
            all.push(exec[rng.usize(..if case.machine.lanes == 64 { 3 } else { 1 })]);
        }
        rng.shuffle(&mut all);
        Specials(all)
    }

    fn place(&mut self, kind: Type, value: u128, case: &mut Case, rng: &mut Rng) -> Place {
        let registers = case.scalar(kind.registers(), value);
        let mut text = registers.to_string();
        let fitting = self.0.iter().position(|(_, count)| *count == registers.count);
        if let Some(index) = fitting.filter(|_| rng.u8(..6) == 0) {
            text = self.0.remove(index).0.into();
            case.copy(registers.count, &text, registers);
        }
        Place { text, registers, value }
    }
}

pub fn trial(row: &Row, mnemonic: &str, case: &mut Case, rng: &mut Rng) {
    let (machine, mut specials) = (case.machine, Specials::random(row, case, rng));
    let (mut texts, mut numbers, mut places) = (Vec::new(), Vec::new(), Vec::<Place>::new());
    // Beside a 16-bit constant there is room only for a register.
    let is_free = !row.sources.iter().any(|(_, is_constant)| *is_constant);
    let mut takes_literal = is_free;
    for &(kind, is_constant) in &row.sources {
        let sample = match numbers.last() {
            Some(&other) if rng.u8(..4) == 0 => kind.near(other as u128, rng),
            _ => kind.sample(rng),
        };
        let (text, value) = match rng.u8(..8) {
            _ if is_constant => (format!("{:#x}", sample & 0xffff), sample),
            0 if is_free => kind.constant(machine, false, rng),
            1 if takes_literal => {
                takes_literal = false;
                kind.literal(rng)
            }
            _ => {
                places.push(specials.place(kind, sample, case, rng));
                (places[places.len() - 1].text.clone(), sample)
            }
        };
        texts.push(text);
        numbers.push(kind.number(value));
    }
    let destination = row.result.map(|kind| {
        let shared = places.iter().find(|place| place.registers.count == kind.registers());
        let shared = shared.filter(|_| rng.u8(..3) == 0).cloned();
        let place = shared.unwrap_or_else(|| specials.place(kind, kind.sample(rng), case, rng));
        texts.insert(0, place.text.clone());
        numbers.extend(row.has("D").then(|| kind.number(place.value)));
        place
    });
    let exec = row.is(Quirk::WritesExec).then(|| case.change_exec(rng));
    numbers.extend(exec.map(|(exec, _)| i128::from(exec)));
    numbers.resize(3, 0);

    let k = rng.bool();
    let scc = case.scalar(1, k.into());
    case.line(format!("s_cmp_lg_u32 {scc}, 0"));
    case.line(format!("{mnemonic} {}", texts.join(", ")));
    case.line(format!("s_cselect_b32 {scc}, 1, 0"));

    let (numbers, mode) = (numbers.try_into().unwrap(), case.mode());
    let (widths, signed) = ([32; 3], [false; 3]);
    let x = In { numbers, widths, format: F32, k, signed, lane: 0, mode, machine, reading: 0 };
    let out = (row.model)(x);
    case.expect(scc, [out.flag.unwrap_or(k).into()]);
    let mut value = out.value as u128 & ones(64);
    if let Some((old, copy)) = exec {
        case.copy(copy.count, copy, machine.exec());
        case.expect(copy, [value]);
        value = if row.is(Quirk::SavesExec) { old.into() } else { value };
    }
    if let Some(Place { text, registers, .. }) = destination {
        if text != registers.to_string() {
            case.copy(registers.count, registers, text);
        }
        case.expect(registers, [value]);
    }
}
