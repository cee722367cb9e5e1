//! Every memory instruction, on random addresses, descriptors and data, against a model of the
//! manuals that works byte by byte.

mod addresses;
mod atomics;
mod bench;
mod buffers;
mod descriptors;
mod ecc;
mod formats;
mod local;
mod names;
mod rules;
mod transfers;

use std::collections::BTreeSet;

use fastrand::Rng;
use wavelift_translator::census;

use self::bench::Bench;
use crate::support::{Folder, Machine, check_cases, keep_assembled, omissions, salt, setting};

type Model = fn(&mut Bench, &str);

fn model(mnemonic: &str) -> Option<Model> {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    if mnemonic.starts_with("image_") {
        None
    } else if has(&["_format_"]) {
        Some(formats::access)
    } else if has(&["_wbinvl1", "_gl0_inv", "_gl1_inv", "s_dcache_", "s_atc_probe", "ds_nop"]) {
        Some(upkeep)
    } else if mnemonic.starts_with("ds_") {
        (!has(&["permute", "swizzle"])).then_some(local::access)
    } else {
        has(&["_load_", "_store_", "_atomic_"]).then_some(transfers::access)
    }
}

/// What looks after a cache changes neither memory nor its operands.
fn upkeep(bench: &mut Bench, mnemonic: &str) {
    let base = bench.random(1, if mnemonic.ends_with("buffer") { 4 } else { 2 });
    bench.expect(&base);
    bench.has_lds = mnemonic == "ds_nop";
    let operands = if mnemonic.contains("probe") { format!("7, {base}, 64") } else { "".into() };
    bench.subject(&[&operands], &[]);
}

/// The mnemonics that translate and have a model here.
pub fn opcodes(machine: Machine) -> BTreeSet<String> {
    let forms = census(machine.target).unwrap().into_iter();
    forms
        .filter(|(name, refusal)| refusal.is_none() && model(name).is_some())
        .map(|it| it.0)
        .collect()
}

fn cases(machine: Machine, trials: [u64; 2]) -> Vec<String> {
    let mut rng = Rng::with_seed(setting("WAVELIFT_SEED", 0) ^ salt(&machine.to_string()));
    let mut cases = Vec::new();
    for mnemonic in opcodes(machine) {
        let has_many_forms = mnemonic.contains("buffer_") && !mnemonic.contains("atomic");
        for _ in 0..trials[usize::from(has_many_forms)] * setting("WAVELIFT_SCALE", 1) {
            let mut bench = Bench::new(machine, rng.fork(), &mnemonic);
            model(&mnemonic).unwrap()(&mut bench, &names::older(&mnemonic));
            cases.push(bench.finish(&format!("{mnemonic}_{}", cases.len())) + "\n");
        }
    }
    cases
}

fn interpret(machine: Machine, cases: &[String], flags: impl Iterator<Item = String>) {
    let (folder, count) = (Folder::new(), cases.len());
    folder.write("all.jsonl", cases.concat());
    let line = format!("exec all.jsonl --target {} --device cpu", machine.target.name());
    for flags in flags {
        let report = folder.wavelift(&format!("{line} {flags}")).succeeds();
        assert!(report.starts_with(&format!("{count} of {count} cases")), "{flags}: {report}");
    }
}

/// Compiling is slow, so the devices get one case in so many.
fn run_sample(machine: Machine, cases: impl Iterator<Item = String>) {
    let sample = cases.step_by(setting("WAVELIFT_MEMORY_STEP", 97) as usize);
    check_cases(machine.target, &format!("memory_{machine}"), &sample.collect::<String>());
}

/// The interpreter runs every case, with and without the optimizer's passes.
fn sweep(machine: Machine) {
    let cases = cases(machine, [2, 6]);
    let turn = salt(&machine.to_string()).wrapping_add(setting("WAVELIFT_SEED", 0));
    interpret(machine, &cases, omissions(turn).chain([String::new()]));
    run_sample(machine, cases.into_iter());
}

/// For a machine that shares most rows with one that has the whole [`sweep`]. The devices get only
/// cases with one of these texts, which is what the generation has of its own.
fn skim(machine: Machine, trials: [u64; 2], own: &[&str]) {
    if setting("WAVELIFT_SCALE", 1) > 1 {
        return sweep(machine);
    }
    let cases = cases(machine, trials);
    interpret(machine, &cases, std::iter::once(String::new()));
    if !own.is_empty() {
        run_sample(machine, cases.into_iter().filter(|it| own.iter().any(|own| it.contains(own))));
    }
}

/// With no bet on bounds, a GPU and the interpreter take the words of such a load together.
#[test]
fn loads_of_several_words_through_a_descriptor_in_lanes_that_run_alone() {
    for machine in [Machine::GFX700, Machine::GFX900, Machine::GFX1030_WAVE32] {
        let mut cases = cases(machine, [0, 12]);
        cases.retain(|it| it.contains("buffer_load_dwordx"));
        assert!(cases.iter().any(|it| it.contains("dwordx16")));
        keep_assembled(machine.target, "descriptor_loads", &cases.concat());
        interpret(machine, &cases, std::iter::once("--mapping auto --without bets".into()));
    }
}

macro_rules! machines {
    ($($name:ident: $run:expr;)*) => {$(
        #[test]
        fn $name() {
            $run
        }
    )*};
}

machines! {
    gfx700: skim(Machine::GFX700, [3, 16], &["addr64", "idxen", "ds_"]);
    gfx803: skim(Machine::GFX803, [3, 12], &["idxen", "d16"]);
    gfx900: sweep(Machine::GFX900);
    gfx906: skim(Machine::GFX906, [1, 3], &[]);
    gfx1010_wave32: skim(Machine::GFX1010_WAVE32, [2, 8], &[]);
    gfx1010_wave64: skim(Machine::GFX1010_WAVE64, [1, 3], &[]);
    gfx1030_wave32: sweep(Machine::GFX1030_WAVE32);
    gfx1030_wave64: sweep(Machine::GFX1030_WAVE64);
    gfx1100_wave32: skim(Machine::GFX1100_WAVE32, [3, 12], &["idxen", "_f32", "scratch_"]);
    gfx1100_wave64: skim(Machine::GFX1100_WAVE64, [2, 4], &[]);
}
