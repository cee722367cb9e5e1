//! One trial of a vector instruction, in one of its encodings, with random modifiers.

use fastrand::Rng;

use super::case::{Case, READINGS, Registers};
use super::dpp::{self, Fetch};
use super::form::{Encoding, Form};
use super::output::Output;
use super::real::F32;
use super::row::{In, Quirk, Row};
use super::source::{self, Source};
use super::values::ones;

pub fn trial(row: &Row, form: &Form, case: &mut Case, rng: &mut Rng) {
    let machine = case.machine;
    let mut kinds = row.sources.iter().map(|(kind, _)| *kind).chain(row.result);
    if kinds.any(|kind| kind.is_float()) {
        case.change_mode(rng);
    }
    let (exec, exec_copy) = case.change_exec(rng);
    let sources = source::random(row, form, case, rng);
    let output = Output::random(row, form, machine, rng);
    let destination = destination(row, &sources, case, rng);
    let masks = Masks::random(row, form, case, rng);
    let (controls, fetches) = dpp::random(form, machine, exec, rng);

    let half = if form.halves[0] { output.piece.suffix() } else { "" };
    let results = destination.iter().map(|(registers, _)| format!("{registers}{half}"));
    let operands: Vec<_> = (results.chain(masks.written.clone()))
        .chain(sources.iter().map(Source::spell))
        .chain(masks.read.clone())
        .collect();
    let [before, after] = selectors(row, form, &sources, &output);
    let modifiers = format!("{before}{}{after}{controls}", output.spell(form));
    case.line(format!("{} {}{modifiers}", form.mnemonic, operands.join(", ")));

    let old = destination.as_ref().map_or(vec![0; machine.lanes], |(_, old)| old.clone());
    let answers = Answers::of(row, (sources, &fetches), (&output, &old), masks.value, case);
    if row.is(Quirk::WritesExec) {
        case.copy(exec_copy.count, exec_copy, machine.exec());
        case.expect(exec_copy, [answers.flags.into()]);
    }
    masks.expect(answers.flags, case);
    if let Some((registers, _)) = destination {
        answers.expect(registers, case);
    }
}

/// What an instruction may leave in each lane.
pub struct Answers {
    lanes: Vec<[u128; READINGS]>,
    /// The bits that are left to the device.
    open: Vec<u128>,
    flags: u64,
}

impl Answers {
    /// `old` is what the destination holds, and `mask` is `K`.
    pub fn of(
        row: &Row,
        (mut sources, fetches): (Vec<Source>, &[Fetch]),
        (output, old): (&Output, &[u128]),
        mask: u64,
        case: &Case,
    ) -> Answers {
        let (machine, mode) = (case.machine, case.mode());
        if let Some(kind) = row.result.filter(|_| row.has("D")) {
            let mut addend = Source::new(kind, String::new(), old.to_vec());
            if !kind.is_packed && kind.width == 16 {
                addend.pieces[0] = output.piece;
            }
            sources.push(addend);
        }
        let format = row.result.map_or(F32, |kind| kind.format());
        let signed = [0, 1, 2].map(|n| sources.get(n).is_some_and(|source| source.is_signed));
        let (mut lanes, mut open, mut flags) = (Vec::new(), vec![0; machine.lanes], 0);
        for (lane, &fetch) in fetches.iter().enumerate() {
            let mut answers = [old[lane]; READINGS];
            let readings = if row.is(Quirk::Readings) { 3 } else { 1 };
            let readings = if row.is(Quirk::MayAlwaysScale) { READINGS } else { readings };
            for reading in (0..readings).filter(|_| fetch != Fetch::Off) {
                let k = mask >> lane & 1 == 1;
                let (numbers, widths) = ([0; 3], [32; 3]);
                let x = In { numbers, widths, format, k, signed, lane, mode, machine, reading };
                let ([value, unknown], flag) = evaluate(row, &sources, output, fetch, x);
                answers[reading..].fill(output.place(value, old[lane]));
                open[lane] |= output.place(unknown, 0);
                flags |= u64::from(flag) << lane;
            }
            lanes.push(answers.map(|answer| answer | open[lane]));
        }
        Answers { lanes, open, flags }
    }

    pub fn expect(self, registers: Registers, case: &mut Case) {
        if self.open.iter().any(|&bits| bits != 0) {
            let mask = case.vector(registers.count, &self.open);
            for n in 0..mask.count {
                let [result, mask] = [registers.part(n, 1), mask.part(n, 1)];
                case.line(format!("v_or_b32 {result}, {result}, {mask}"));
            }
        }
        case.allow(registers, &self.lanes);
    }
}

/// The registers and what they hold. Sometimes they are a source's.
fn destination(
    row: &Row,
    sources: &[Source],
    case: &mut Case,
    rng: &mut Rng,
) -> Option<(Registers, Vec<u128>)> {
    let kind = row.result?;
    let source = &sources[rng.usize(..sources.len())];
    let shared = source.registers.filter(|registers| registers.count == kind.registers());
    if let Some(registers) = shared.filter(|_| !row.is(Quirk::Apart) && rng.u8(..3) == 0) {
        return Some((registers, source.lanes.clone()));
    }
    let old: Vec<_> = (0..case.machine.lanes).map(|_| kind.sample(rng)).collect();
    Some((case.vector(kind.registers(), &old), old))
}

/// The result with its open bits, and the lane's flag. A packed result runs the model twice.
fn evaluate(
    row: &Row,
    sources: &[Source],
    output: &Output,
    fetch: Fetch,
    mut x: In,
) -> ([u128; 2], bool) {
    let halves = if row.result.is_some_and(|kind| kind.is_packed) { 2 } else { 1 };
    let (mut result, mut flag) = ([0; 2], false);
    for half in 0..halves {
        for (index, source) in sources.iter().enumerate() {
            let bits = match fetch {
                Fetch::Lane(from) if index == 0 => source.lanes[from],
                _ if index == 0 => 0,
                _ => source.lanes[x.lane],
            };
            x.widths[index] = source.kind.width.min(64);
            x.numbers[index] = source.element(bits, half);
            if source.kind.is_packed && halves == 1 {
                x.numbers[index] = x.numbers[index] & 0xffff | source.element(bits, 1) << 16;
            }
        }
        let out = (row.model)(x);
        flag = out.flag == Some(true);
        if let Some(kind) = row.result {
            let element = output.modify(row, kind, x, out);
            result = [0, 1].map(|n| result[n] | element[n] << (16 * half));
        }
    }
    (result, flag)
}

/// The modifiers that pick pieces of the sources: those before `clamp`, and those after it.
fn selectors(row: &Row, form: &Form, sources: &[Source], output: &Output) -> [String; 2] {
    let list = |name: &str, bit: &dyn Fn(&Source) -> bool| {
        let mut bits: Vec<_> = sources.iter().map(|source| u8::from(bit(source))).collect();
        if form.encoding == Encoding::Vop3 {
            bits.resize(form.selectors, (output.piece.first > 0).into());
        }
        if form.has(name) { format!(" {name}:{bits:?}") } else { String::new() }
    };
    let op_sel = list("op_sel", &|source| source.pieces[0].first > 0);
    match form.encoding {
        Encoding::Sdwa => {
            let each = sources.iter().enumerate();
            let each = each.map(|(n, source)| format!(" src{n}_sel:{}", source.pieces[0].name()));
            [String::new(), each.collect()]
        }
        _ if row.is(Quirk::Mixed) => {
            [op_sel + &list("op_sel_hi", &|source| source.kind.width == 16), String::new()]
        }
        Encoding::Vop3p => {
            let high =
                list("op_sel_hi", &|source| !source.kind.is_packed || source.pieces[1].first > 0);
            let signs = [
                list("neg_lo", &|source| source.negates[0] || source.is_signed),
                list("neg_hi", &|source| source.kind.is_packed && source.negates[1] || source.abs),
            ];
            [op_sel + &high + &signs.concat(), String::new()]
        }
        _ => [op_sel, String::new()],
    }
}

/// The lane masks that an instruction reads and writes. One pair of registers serves for both, so
/// that a 32-lane wave shows whether it leaves the second alone.
#[derive(Default)]
struct Masks {
    value: u64,
    pair: Option<Registers>,
    is_vcc: bool,
    read: Option<String>,
    written: Option<String>,
}

impl Masks {
    fn random(row: &Row, form: &Form, case: &mut Case, rng: &mut Rng) -> Masks {
        if !["M", "K", "vcc"].iter().any(|word| row.has(word)) {
            return Masks::default();
        }
        let (machine, value) = (case.machine, rng.u64(..));
        let pair = case.scalar(2, value.into());
        // From gfx10 on `v_cmpx` writes only EXEC, so VCC must stay as it is.
        let writes = row.has("M") && (machine.major() < 10 || !row.is(Quirk::WritesExec));
        let is_free = form.encoding == Encoding::Vop3
            || form.encoding == Encoding::Sdwa && row.result.is_none() && machine.major() >= 9;
        let is_vcc = !(is_free && (writes || row.has("K"))) || rng.u8(..4) == 0;
        let mut name = pair.part(0, machine.mask_registers()).to_string();
        if is_vcc {
            case.copy(2, "vcc", pair);
            name = machine.vcc().into();
        }
        let [read, written] = [row.has("K"), writes].map(|is_used| is_used.then(|| name.clone()));
        Masks { value, pair: Some(pair), is_vcc, read, written }
    }

    fn expect(&self, flags: u64, case: &mut Case) {
        let Some(pair) = self.pair else { return };
        if self.is_vcc {
            case.copy(2, pair, "vcc");
        }
        let changed = if self.written.is_some() { ones(case.machine.lanes as u32) } else { 0 };
        case.expect(pair, [u128::from(self.value) & !changed | u128::from(flags) & changed]);
    }
}
