//! Every ALU opcode on edge and random values, with random encodings, modifiers, modes and EXEC,
//! against models that owe nothing to the translator.
//!
//! The models follow AMD's manuals, what LLVM relies on, and the behaviour of real cards that AMD's
//! rocjitsu records. Where those differ the cards win, and where none decides a row allows each
//! reading. `WAVELIFT_SEED` changes the trials, and `WAVELIFT_SCALE` multiplies their number.
//! They also run with no optimisation, and without `WAVELIFT_PASSES` single ones.
//!
//! [`Machine::ALL`] get the most trials. The other machines try each form on the interpreter, and
//! on a device only the rows that are new with them.

mod case;
mod dpp;
mod dual;
mod form;
mod judge;
mod lanes;
mod mode;
mod output;
mod real;
mod relative;
mod row;
mod rows;
mod scalar;
mod source;
mod values;
mod vector;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::case::Case;
use self::form::Form;
use self::row::{Quirk, Row};
use crate::support::{Machine, devices, keep_assembled, omissions, salt, setting};

/// Makes a whole trial of the opcode that it is given. A name that ends in `*` is a prefix.
type Custom = fn(&str, &mut Case, &mut Rng);

type Named = (String, Case);

#[derive(Clone)]
enum Model {
    Row(Row),
    Custom(Custom),
}

struct Subject {
    opcode: &'static str,
    forms: Vec<Form>,
    model: Model,
    /// None of [`Machine::ALL`] has an opcode of this model.
    is_new: bool,
}

impl Subject {
    fn add_trial(&self, turn: usize, case: &mut Case, rng: &mut Rng) {
        case.begin();
        match &self.model {
            Model::Custom(trial) => trial(self.opcode, case, rng),
            Model::Row(row) if self.opcode.starts_with("s_") => {
                scalar::trial(row, self.opcode, case, rng)
            }
            Model::Row(row) => vector::trial(row, &self.forms[turn % self.forms.len()], case, rng),
        }
    }
}

/// Opcodes that are tested together.
struct Group {
    name: &'static str,
    rows: fn() -> Vec<Row>,
    custom: &'static [(&'static str, Custom)],
    /// Trials of each opcode on the interpreter, and on a device, whose compiler is the cost.
    rounds: [usize; 2],
    /// Trials in one of a device's cases.
    together: usize,
}

impl Group {
    fn subjects(&self, machine: Machine) -> Vec<Subject> {
        // `saveexec` is tried at the wave's own width.
        let fits = |row: &Row| {
            let width = row.result.filter(|_| row.is(Quirk::WritesExec)).map(|kind| kind.width);
            width.is_none_or(|width| width as usize == machine.lanes)
        };
        let rows = (self.rows)().into_iter().filter(fits);
        let rows = rows.map(|row| (row.names.clone(), row.only, Model::Row(row)));
        let anywhere: fn(Machine) -> bool = |_| true;
        let custom = self
            .custom
            .iter()
            .map(|&(names, trial)| (names.into(), anywhere, Model::Custom(trial)));
        let (all, mut subjects) = (form::forms(machine.target), Vec::new());
        let familiar = Machine::ALL.map(|it| (it, form::forms(it.target)));
        for (names, only, model) in rows.chain(custom).filter(|(_, only, _)| only(machine)) {
            let is_known =
                |name| familiar.iter().any(|(it, all)| only(*it) && all.contains_key(name));
            let is_new = !names.split('|').any(is_known);
            let names: Vec<_> = names.split('|').collect();
            let is_named = |opcode: &str| {
                let starts =
                    |name: &&str| name.strip_suffix('*').is_some_and(|it| opcode.starts_with(it));
                names.contains(&opcode) || names.first().is_some_and(starts)
            };
            for (&opcode, forms) in all.iter().filter(|(opcode, _)| is_named(opcode)) {
                subjects.push(Subject {
                    opcode,
                    forms: forms.clone(),
                    model: model.clone(),
                    is_new,
                });
            }
        }
        subjects
    }

    /// The cases for the interpreter alone, and those for a device too.
    fn cases(&self, subjects: &[Subject], machine: Machine, rng: &mut Rng) -> [Vec<Named>; 2] {
        let is_full = Machine::ALL.iter().any(|it| it.target == machine.target);
        let many = |subject: &Subject| match () {
            () if is_full => self.rounds[0],
            () if subject.is_new => self.rounds[0].div_ceil(2).max(subject.forms.len()),
            () => (self.rounds[0] / 24).max(subject.forms.len()),
        };
        // A target with waves of 32 compiles those faster.
        let compiles = machine.lanes == 32 || machine.major() < 10;
        // The halves of dual-issue instructions come in too many pairs to compile them all.
        let pairs = subjects.iter().map(|it| it.opcode).filter(|it| it.contains("::"));
        let left_out: BTreeSet<_> = pairs.filter(|_| rng.u8(..8) > 0).collect();
        let few = |subject: &Subject| match () {
            () if left_out.contains(subject.opcode) => 0,
            () if is_full || subject.is_new && compiles => self.rounds[1],
            () => 0,
        };
        [cases(subjects, machine, many, 1, rng), cases(subjects, machine, few, self.together, rng)]
    }

    fn sweep(&self, machine: Machine) {
        let subjects = self.subjects(machine);
        let name = format!("sweep_{}_wave{}", self.name, machine.lanes);
        let seed = setting("WAVELIFT_SEED", 5) ^ salt(&format!("{machine}{name}"));
        let mut rng = Rng::with_seed(seed);
        let [interpreter, device, strict] = devices();
        let (mut failures, mut portable) = (Vec::new(), String::new());
        for round in 0..setting("WAVELIFT_SCALE", 1) {
            let [mut many, mut few] = self.cases(&subjects, machine, &mut rng);
            failures.extend(judge::run(machine, &mut many, interpreter));
            let wrong = judge::run(machine, &mut few, interpreter);
            if wrong.is_empty() {
                // Each lane's answer is settled by now, so these must give the very same bits.
                for flags in omissions(seed.wrapping_add(round)) {
                    failures.extend(judge::run(
                        machine,
                        &mut few,
                        &format!("{interpreter} {flags}"),
                    ));
                }
                rng.shuffle(&mut few);
                // gfx1030's opcodes all reach a device in waves of 32, which compile faster.
                let is_sampled = machine.major() >= 10 && machine.lanes == 64;
                let middle = few.len() / if is_sampled { 4 } else { 2 };
                let end = if is_sampled { 2 * middle } else { few.len() };
                failures.extend(judge::run(machine, &mut few[middle..end], device));
                failures.extend(judge::run(machine, &mut few[..middle], strict));
                // The interpreter needs no emulations, so only a device shows those without bets.
                let sample = if round == 0 { middle.div_ceil(8) } else { middle };
                let plain = format!("{device} --without all");
                failures.extend(judge::run(machine, &mut few[..sample], &plain));
            }
            failures.extend(wrong);
            portable += &judge::as_lines(&few);
        }
        let shown = &failures[..failures.len().min(setting("WAVELIFT_SHOWN", 10) as usize)];
        assert!(failures.is_empty(), "{} trials failed:\n{}", failures.len(), shown.join("\n"));
        if !portable.is_empty() {
            keep_assembled(machine.target, &name, &portable);
        }
    }
}

/// Each subject takes its encodings in turn, from a random one on.
fn cases(
    subjects: &[Subject],
    machine: Machine,
    rounds: impl Fn(&Subject) -> usize,
    together: usize,
    rng: &mut Rng,
) -> Vec<Named> {
    let mut cases = Vec::<Named>::new();
    let starts: Vec<_> = subjects.iter().map(|subject| rng.usize(..subject.forms.len())).collect();
    for round in 0..subjects.iter().map(&rounds).max().unwrap_or(0) {
        for (subject, start) in subjects.iter().zip(&starts).filter(|it| round < rounds(it.0)) {
            if cases
                .last()
                .is_none_or(|(_, case)| case.trials.len() == together || !case.has_room())
            {
                cases.push((format!("case {}:", cases.len() + 1), Case::new(machine, rng)));
            }
            let (name, case) = cases.last_mut().unwrap();
            *name += &format!(" {}", subject.opcode);
            subject.add_trial(start + round, case, rng);
        }
    }
    cases
}

macro_rules! machines {
    ($($test:ident: $machine:ident),*) => {$(
        #[test]
        fn $test() {
            GROUP.sweep(Machine::$machine);
        }
    )*};
}

macro_rules! groups {
    ($($name:ident: $rows:expr, $custom:expr, $rounds:expr, $together:expr;)*) => {
        const GROUPS: &[&Group] = &[$(&of::$name::GROUP,)* &DUAL];
        mod of {
            $(pub mod $name {
                use super::super::*;

                pub const GROUP: Group = Group {
                    name: stringify!($name),
                    rows: $rows,
                    custom: $custom,
                    rounds: $rounds,
                    together: $together,
                };

                machines! {
                    gfx700: GFX700, gfx803: GFX803, gfx900: GFX900, gfx906: GFX906,
                    gfx1010_wave32: GFX1010_WAVE32, gfx1010_wave64: GFX1010_WAVE64,
                    gfx1030_wave32: GFX1030_WAVE32, gfx1030_wave64: GFX1030_WAVE64,
                    gfx1100_wave32: GFX1100_WAVE32, gfx1100_wave64: GFX1100_WAVE64
                }
            })*
        }
    };
}

groups! {
    scalars: rows::scalar::all, &[], [120, 2], 24;
    integers: rows::integer::all, &[], [36, 1], 8;
    floats: || [rows::float::all(), rows::dot::all()].concat(), &[], [72, 1], 6;
    conversions: rows::convert::all, &[], [72, 1], 6;
    approximations: rows::approximate::all, &[], [72, 1], 3;
    divisions: rows::division::all, &[], [200, 1], 3;
    comparisons: rows::compare::all, &[], [12, 1], 16;
    across_lanes: Vec::new, lanes::TRIALS, [120, 4], 8;
    indexing: Vec::new, relative::TRIALS, [60, 1], 1;
}

const DUAL: Group =
    Group { name: "dual_issue", rows: Vec::new, custom: dual::TRIALS, rounds: [6, 1], together: 8 };

#[test]
fn dual_issue() {
    DUAL.sweep(Machine::GFX1100_WAVE32);
}

/// Those that the sweep tries.
pub fn opcodes(machine: Machine) -> BTreeSet<&'static str> {
    GROUPS.iter().flat_map(|group| group.subjects(machine)).map(|subject| subject.opcode).collect()
}
