//! The execution tests that are data: one test for each file in `tests/cases`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use wavelift_translator::{Reason, Target, census};

use crate::support::{Machine, check_cases, opcode, tests};
use crate::{memory, sweep};

fn read(target: Target, name: &str) -> String {
    fs::read_to_string(tests().join(format!("cases/{}/{name}.jsonl", target.name()))).unwrap()
}

macro_rules! case_files {
    ($($folder:ident as $target:ident: $($name:ident),*;)*) => {
        const FILES: &[(Target, &[&str])] = &[$((Target::$target, &[$(stringify!($name)),*])),*];
        $(mod $folder {
            use super::*;

            $(#[test]
            fn $name() {
                let (target, name) = (Target::$target, stringify!($name));
                check_cases(target, name, &read(target, name));
            })*
        })*
    };
}

case_files! {
    gfx700 as Gfx700: alu, refusals;
    gfx803 as Gfx803: alu, refusals;
    gfx900 as Gfx900:
        branches, division, faults, float, integer, lanes, memory, mode, operands, pitfalls, refusals;
    gfx1010 as Gfx1010: alu, refusals;
    gfx1030 as Gfx1030:
        branches, division, faults, float, lanes, memory, mode, operands, pitfalls, refusals;
    gfx1100 as Gfx1100: alu, hardware, refusals;
}

#[test]
fn every_file_is_run() {
    let count = |folder: &str| fs::read_dir(tests().join("cases").join(folder)).unwrap().count();
    assert_eq!(count(""), FILES.len());
    FILES.iter().for_each(|(target, names)| assert_eq!(count(target.name()), names.len()));
}

/// The opcode that a line of assembly, or of the census, starts with.
fn first_word(line: &str) -> String {
    opcode(line.split_whitespace().next().unwrap_or_default()).into()
}

/// The vector instructions that compute nothing, and so are not swept.
const IDLE: [&str; 3] = ["v_nop", "v_clrexcp", "v_pipeflush"];

/// How those start that need a frame, and so have their tests in `graphics/`.
const GRAPHICS: [&str; 3] = ["image_", "v_interp_", "exp"];

fn targets() -> impl Iterator<Item = Target> {
    let mut targets = Machine::EVERY.map(|machine| machine.target).to_vec();
    targets.dedup();
    targets.into_iter()
}

/// The sweeps run on every target. What they leave is control flow and hints, where a name means
/// the same everywhere, so a case on any target counts.
#[test]
fn every_translated_opcode_has_a_test() {
    let mut in_cases = BTreeSet::new();
    for &(target, names) in FILES {
        for line in names.iter().map(|name| read(target, name)).collect::<String>().lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let lines = case["asm"].as_array().unwrap().iter().filter(|_| case["fails"].is_null());
            in_cases.extend(lines.map(|line| first_word(line.as_str().unwrap())));
        }
    }
    let untested = |target| {
        let forms = census(target).unwrap().into_iter();
        let translated = forms.filter(|(_, refusal)| refusal.is_none());
        let mut untested: BTreeSet<_> = translated.map(|(form, _)| first_word(&form)).collect();
        assert!(untested.contains("v_add_f32"));

        for machine in Machine::EVERY.into_iter().filter(|machine| machine.target == target) {
            sweep::opcodes(machine).into_iter().for_each(|it| _ = untested.remove(&first_word(it)));
            memory::opcodes(machine).iter().for_each(|opcode| _ = untested.remove(opcode));
        }
        untested.retain(|opcode| !GRAPHICS.iter().any(|start| opcode.starts_with(start)));
        untested.retain(|opcode| {
            opcode.starts_with("v_") && !IDLE.contains(&&**opcode) || !in_cases.contains(opcode)
        });
        untested.into_iter().map(move |opcode| format!("{}: {opcode}", target.name()))
    };
    assert_eq!(Vec::from_iter(targets().flat_map(untested)), [""; 0]);
}

#[test]
fn every_instruction_is_translated_or_explained() {
    for target in targets() {
        let refused = census(target).unwrap().into_iter();
        let unexplained: Vec<_> = refused
            .filter(|(_, refusal)| !matches!(refusal, Some(Reason::NoMeaning(_))))
            .filter_map(|(form, refusal)| Some(format!("{form} ({})", refusal?)))
            .filter(|text| text.contains("is not modelled"))
            .collect();
        assert!(unexplained.is_empty(), "{}: {unexplained:#?}", target.name());
    }
}
