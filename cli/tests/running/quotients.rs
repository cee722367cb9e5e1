//! Division and square root as clang compiles them, against the host's.
//!
//! `WAVELIFT_OPERANDS` is how many of each to try. The kernel makes them from a counter, so that
//! `target/tmp/quotients/OPERANDS` is small enough to take to another machine. There, each `.sh` file
//! in it replays one test with the binary that `WAVELIFT` names, and passes its own arguments on.

use std::fmt::Write;
use std::fs;

use wavelift_probes::compile::compile_opencl;

use crate::support::{Folder, Machine, devices, portable, setting, tests};

const SHORT: u64 = 32_768;
const BLOCK: u64 = 256;
const MOST_GROUPS: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Single,
    /// clang keeps denormals for the middle of a division, by changing MODE.
    FlushedSingle,
    Double,
}

fn scramble(x: u64) -> u64 {
    let x = (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x ^ x >> 32
}

impl Kind {
    fn name(self) -> &'static str {
        ["f32", "f32_flushed", "f64"][self as usize]
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            Kind::Single => &["-DREAL=float", "-DBITS=uint"],
            Kind::FlushedSingle => &["-DREAL=float", "-DBITS=uint", "-cl-denorms-are-zero"],
            Kind::Double => &["-DREAL=double", "-DBITS=ulong"],
        }
    }

    fn operand(self, counter: u64) -> u64 {
        let (fraction, top, all) = match self {
            Kind::Double => (52, 2047, u64::MAX),
            _ => (23, 255, u32::MAX.into()),
        };
        let random = scramble(counter);
        let choice = scramble(random);
        let run = ((1 << fraction) - 1) >> ((choice >> 8) % 64 * fraction / 64);
        let bits = all & [random & !run, random | run, random, random][choice as usize % 4];
        let edge = ((choice >> 16 & 7) * (choice >> 19 & 1)) ^ ((choice >> 20 & 1) * top);
        if choice & 12 == 0 { bits & !(top << fraction) | edge << fraction } else { bits }
    }

    /// The bits of the quotient and of the root, with 1 for a NaN.
    fn results(self, counter: u64) -> [u64; 2] {
        let [a, b] = [0, 1].map(|n| self.operand(2 * counter + n));
        let keeps_sign = counter.is_multiple_of(16);
        if self == Kind::Double {
            let [a, b] = [a, b].map(f64::from_bits);
            let root = if keeps_sign { a } else { a.abs() }.sqrt();
            return [a / b, root].map(|x| if x.is_nan() { 1 } else { x.to_bits() });
        }
        let flush =
            |x: f32| if self == Kind::FlushedSingle && x.is_subnormal() { x * 0.0 } else { x };
        let [a, b] = [a, b].map(|bits| flush(f32::from_bits(bits as u32)));
        let root = if keeps_sign { a } else { a.abs() }.sqrt();
        // A card flushes what is below the least normal number when rounded to full precision.
        let is_tiny =
            ((f64::from(a) / f64::from(b) * 256.0) as f32).abs() < 256.0 * f32::MIN_POSITIVE;
        let quotient = if self == Kind::FlushedSingle && is_tiny { a / b * 0.0 } else { a / b };
        [quotient, root].map(|x| if x.is_nan() { 1 } else { x.to_bits().into() })
    }
}

/// Work-items that each take `each` counters, from `first` on.
#[derive(Clone, Copy)]
struct Batch {
    groups: u64,
    first: u64,
    each: u64,
}

impl Batch {
    fn expected(self, kind: Kind) -> Vec<u8> {
        let digest = |item: u64| {
            let counters = (0..self.each).map(|n| self.first + item * self.each + n);
            counters
                .flat_map(|counter| kind.results(counter))
                .fold(0, |digest, bits| scramble(digest) ^ bits)
        };
        (0..self.groups * BLOCK).flat_map(|item| digest(item).to_le_bytes()).collect()
    }

    fn command(self, name: &str) -> String {
        let Batch { groups, first, each } = self;
        let arguments =
            format!("--arg out:digests:{} --arg u64:{first} --arg u32:{each}", 8 * groups * BLOCK);
        format!("run {name}.co --grid {groups} --block {BLOCK} {arguments} --timeout 3600")
    }

    /// The first counter of the first work-item that is wrong.
    fn first_wrong(self, folder: &Folder, name: &str, flags: &str, expected: &[u8]) -> Option<u64> {
        folder.wavelift(&format!("{} {flags}", self.command(name))).succeeds();
        let byte =
            folder.read("digests").iter().zip(expected).position(|(got, wanted)| got != wanted)?;
        Some(self.first + byte as u64 / 8 * self.each)
    }
}

fn check(kind: Kind) {
    let operands = setting("WAVELIFT_OPERANDS", SHORT);
    let groups = operands.div_ceil(16 * BLOCK).min(MOST_GROUPS);
    let batch = Batch { groups, first: 0, each: operands.div_ceil(groups * BLOCK) };
    let (folder, kept, expected) =
        (Folder::new(), portable(&format!("quotients/{operands}")), batch.expected(kind));
    fs::write(kept.join(format!("{}.digests", kind.name())), &expected).unwrap();

    let mut replay = String::new();
    for (index, machine) in Machine::ALL.into_iter().enumerate() {
        let name = format!("{}_{machine}", kind.name());
        let wave = if machine.lanes == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let (source, flags) =
            (tests().join("running/quotients.cl"), [kind.flags(), &[wave]].concat());
        let code = compile_opencl(&source, machine.target.name(), &flags).unwrap();
        fs::write(kept.join(format!("{name}.co")), &code).unwrap();
        folder.write(&format!("{name}.co"), code);
        let (command, digests) = (batch.command(&name), kind.name());
        writeln!(replay, "${{WAVELIFT:-wavelift}} {command} \"$@\"\ncmp digests {digests}.digests\necho {name} matches").unwrap();

        // A device's compiler is the cost of a short run, so there each kind takes one machine.
        let is_on_device = operands > SHORT || index == [0, 2, 1][kind as usize];
        for flags in devices().into_iter().take(if is_on_device { 3 } else { 1 }) {
            let Some(first) = batch.first_wrong(&folder, &name, flags, &expected) else { continue };
            let single = Batch { groups: batch.each.div_ceil(BLOCK), first, each: 1 };
            let counter =
                single.first_wrong(&folder, &name, flags, &single.expected(kind)).unwrap_or(first);
            let ([a, b], answers) =
                ([0, 1].map(|n| kind.operand(2 * counter + n)), kind.results(counter));
            panic!(
                "{name} `{flags}`: {a:#x} / {b:#x} and the first's root should be {answers:#x?}"
            );
        }
    }
    fs::write(kept.join(format!("{}.sh", kind.name())), format!("set -e\n{replay}")).unwrap();
}

#[test]
fn singles() {
    check(Kind::Single);
}

#[test]
fn flushed_singles() {
    check(Kind::FlushedSingle);
}

#[test]
fn doubles() {
    check(Kind::Double);
}
