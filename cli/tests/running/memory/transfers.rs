//! Loads, stores and atomics with no format, outside the DS encoding.

use super::addresses::{self, Address, Span};
use super::atomics::{self, number};
use super::bench::{Bench, Cells, Registers, SIZE};
use super::buffers;

/// The bytes that a load or a store moves, and how they lie in registers.
pub struct Transfer {
    pub bytes: usize,
    is_signed: bool,
    /// Which bytes of its registers it uses.
    start: usize,
    end: usize,
}

impl Transfer {
    pub fn of(mnemonic: &str) -> Transfer {
        #[rustfmt::skip]
        let sizes = [
            ("x16", 64), ("b512", 64), ("x8", 32), ("b256", 32), ("x4", 16), ("b128", 16),
            ("x3", 12), ("b96", 12), ("x2", 8), ("64", 8), ("byte", 1), ("8", 1), ("short", 2), ("16", 2),
        ];
        let name = mnemonic.replace("_d16", "").replace("st64", "");
        let bytes = sizes.iter().find(|it| name.contains(it.0)).map_or(4, |it| it.1);
        let (start, end) = match mnemonic.split_once("_d16") {
            Some((_, "")) => (0, 2),
            Some(_) => (2, 4),
            None => (0, usize::max(bytes, 4)),
        };
        let is_signed = ["sbyte", "sshort", "_i8", "_i16"].iter().any(|it| name.contains(it));
        Transfer { bytes, is_signed, start, end }
    }

    pub fn words(&self) -> usize {
        self.bytes.div_ceil(4)
    }

    /// Now and then it is unaligned.
    pub fn span(&self, bench: &mut Bench) -> Span {
        let alignment = if bench.rng.u8(..5) == 0 { 1 } else { self.bytes.min(4) };
        Span { bytes: self.bytes, alignment }
    }

    fn fetch(&self, bench: &Bench, cells: &Cells) -> Vec<u8> {
        let mut bytes = bench.read(cells);
        let is_negative = self.is_signed && bytes[self.bytes - 1] > 127;
        bytes.resize(self.end - self.start, if is_negative { 255 } else { 0 });
        bytes
    }

    pub fn run(
        &self,
        bench: &mut Bench,
        stores: bool,
        data: &mut Registers,
        all: Vec<Option<Cells>>,
    ) {
        for (lane, cells) in bench.admit(all) {
            if stores {
                bench.write(&cells, &data.bytes(lane)[self.start..]);
            } else {
                data.set(lane, self.start, &self.fetch(bench, &cells));
            }
        }
        bench.expect(data);
    }
}

/// For each lane, its word of the LDS after M0 and an offset.
pub fn lds_words(bench: &mut Bench, offset: i64) -> Vec<Cells> {
    let first = 4 * bench.rng.usize(100..150);
    bench.has_lds = true;
    bench.set_m0((first as i64 - offset) as u32);
    let word = Span { bytes: 4, alignment: 4 };
    bench.lanes().map(|lane| word.cells(SIZE + first + 4 * lane).unwrap()).collect()
}

fn address(bench: &mut Bench, mnemonic: &str, span: Span) -> Address {
    let mut words = mnemonic.split('_');
    match (words.next().unwrap(), words.next().unwrap()) {
        ("global", _) => addresses::global(bench, span, mnemonic.ends_with("addtid")),
        ("scratch", _) => addresses::scratch(bench, span),
        ("flat", _) => addresses::flat(bench, span),
        ("buffer", _) => buffers::vector(bench, span, None),
        (_, "buffer") => buffers::scalar(bench, span),
        (_, "scratch") => addresses::scalar(bench, span, 64),
        _ => addresses::scalar(bench, span, 1),
    }
}

pub fn access(bench: &mut Bench, mnemonic: &str) {
    let transfer = Transfer::of(mnemonic);
    if let Some((_, name)) = mnemonic.split_once("atomic_") {
        return atomic(bench, mnemonic, name.trim_end_matches("_x2"), transfer.bytes);
    }
    let (span, stores) = (transfer.span(bench), mnemonic.contains("store"));
    let Address { operands: [before, after], modifiers, offset, cells, .. } =
        address(bench, mnemonic, span);
    let caches = match (mnemonic.starts_with("s_"), bench.generation) {
        (true, 7) => "",
        (true, _) => bench.choose(&["", "glc"]),
        (_, ..10) => bench.choose(&["", "glc", "slc", "glc slc"]),
        _ => bench.choose(&["", "glc", "glc dlc", "slc"]),
    };
    let has_lds_form = ["byte", "short", "dword"].iter().any(|it| mnemonic.ends_with(it))
        && !(stores || mnemonic.starts_with("s_") || mnemonic.starts_with("flat"));
    if mnemonic == "buffer_store_lds_dword" {
        // It has no vector operand, so only a descriptor that adds the lane's number suits it.
        return match after.strip_prefix("off, ") {
            None => *bench = retried(bench, mnemonic),
            Some(after) => {
                let words = lds_words(bench, offset);
                for (lane, cells) in bench.admit(cells) {
                    bench.write(&cells, &bench.read(&words[lane]));
                }
                bench.subject(&[after], &[&modifiers, "lds"]);
            }
        };
    }
    if has_lds_form && bench.rng.u8(..3) == 0 {
        let words = lds_words(bench, offset);
        for (lane, cells) in bench.admit(cells) {
            bench.write(&words[lane], &transfer.fetch(bench, &cells));
        }
        return bench.subject(&[&before, &after], &[&modifiers, caches, "lds"]);
    }
    let mut data = bench.random(cells.len(), transfer.words());
    transfer.run(bench, stores, &mut data, cells);
    let data = data.to_string();
    let operands = if stores { [&*before, &data, &after] } else { [&*data, &before, &after] };
    bench.subject(&operands, &[&modifiers, caches]);
}

fn retried(bench: &mut Bench, mnemonic: &str) -> Bench {
    let mut fresh = Bench::new(bench.machine, bench.rng.fork(), &bench.mnemonic);
    access(&mut fresh, mnemonic);
    fresh
}

fn atomic(bench: &mut Bench, mnemonic: &str, name: &str, bytes: usize) {
    let Address { operands: [before, after], modifiers, cells, .. } =
        address(bench, mnemonic, Span { bytes, alignment: bytes });
    let (compares, returns) = (name.contains("cmp"), name == "csub" || bench.rng.u8(..4) > 0);
    let mut rows = bench.random_rows(cells.len(), bytes / 4 * (1 + usize::from(compares)));
    for (row, cells) in rows.iter_mut().zip(&cells).step_by(2).filter(|_| compares) {
        let found = cells.as_ref().map(|cells| super::bench::words(&bench.read(cells)));
        found.iter().for_each(|found| row[bytes / 4..].copy_from_slice(found));
    }
    // The buffer and scalar encodings return the old value in the operand's place.
    let (data, is_apart) = (bench.registers(rows), !before.is_empty());
    let mut result = if is_apart { bench.random(cells.len(), bytes / 4) } else { data.clone() };
    for (lane, cells) in bench.admit(cells) {
        let all = data.bytes(lane);
        let old = atomics::apply(bench, name, &cells, [&all[..bytes], &all[bytes..]].map(number));
        result.set(lane, 0, if returns { &old } else { &[] });
    }
    bench.expect(&result);
    let result = if is_apart && returns { result.to_string() } else { String::new() };
    let glc = if returns { "glc" } else { "" };
    bench.subject(&[&result, &before, &data.to_string(), &after], &[&modifiers, glc]);
}
