//! Every memory instruction, on random addresses, descriptors and data, against a model of the
//! manuals that works byte by byte.

mod addresses;
mod atomics;
mod bench;
mod buffers;
mod descriptors;
mod formats;
mod local;
mod names;
mod transfers;

use std::collections::BTreeSet;

use fastrand::Rng;
use wavelift_translator::census;

use self::bench::Bench;
use crate::support::{Folder, Machine, check_cases, omissions, salt, setting};

type Model = fn(&mut Bench, &str);

fn model(mnemonic: &str) -> Option<Model> {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    if has(&["_format_"]) {
        Some(formats::access)
    } else if mnemonic.starts_with("ds_") {
        (!has(&["permute", "swizzle", "nop"])).then_some(local::access)
    } else {
        has(&["_load_", "_store_", "_atomic_"]).then_some(transfers::access)
    }
}

/// The mnemonics that translate and have a model here.
pub fn opcodes(machine: Machine) -> BTreeSet<String> {
    let forms = census(machine.target).unwrap().into_iter();
    forms
        .filter(|(name, refusal)| refusal.is_none() && model(name).is_some())
        .map(|it| it.0)
        .collect()
}

/// The interpreter runs every case. Compiling is slow, so the devices get one in so many.
fn sweep(machine: Machine) {
    let mut rng = Rng::with_seed(setting("WAVELIFT_SEED", 0) + machine.lanes as u64);
    let mut cases = Vec::new();
    for mnemonic in opcodes(machine) {
        let trials =
            if mnemonic.contains("buffer_") && !mnemonic.contains("atomic") { 6 } else { 2 };
        for _ in 0..trials * setting("WAVELIFT_SCALE", 1) {
            let mut bench = Bench::new(machine, rng.fork(), &mnemonic);
            model(&mnemonic).unwrap()(&mut bench, &names::older(&mnemonic));
            cases.push(bench.finish(&format!("{mnemonic}_{}", cases.len())) + "\n");
        }
    }
    let (folder, count) = (Folder::new(), cases.len());
    folder.write("all.jsonl", cases.concat());
    let line = format!("exec all.jsonl --target {} --device cpu", machine.target.name());
    let turn = salt(&machine.to_string()).wrapping_add(setting("WAVELIFT_SEED", 0));
    for flags in omissions(turn).chain([String::new()]) {
        let report = folder.wavelift(&format!("{line} {flags}")).succeeds();
        assert!(report.starts_with(&format!("{count} of {count} cases")), "{flags}: {report}");
    }

    let sample = cases.into_iter().step_by(setting("WAVELIFT_MEMORY_STEP", 97) as usize);
    check_cases(machine.target, &format!("memory_{machine}"), &sample.collect::<String>());
}

#[test]
fn gfx900() {
    sweep(Machine::GFX900);
}

#[test]
fn gfx1030_wave32() {
    sweep(Machine::GFX1030_WAVE32);
}

#[test]
fn gfx1030_wave64() {
    sweep(Machine::GFX1030_WAVE64);
}
