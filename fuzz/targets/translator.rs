//! Any words, in any layout, are refused or become SPIR-V and run in the interpreter. With
//! `WAVELIFT_VALIDATE` set, `spirv-val` checks each module, which is too slow for the search itself.
//!
//! An input is a setting's bytes, and then the code.

#![no_main]

#[path = "../../translator/tests/streams/mod.rs"]
mod streams;

use fastrand::Rng;
use streams::Setting;
use wavelift_fuzz::files;
use wavelift_objects::CodeObject;
use wavelift_probes::compile::{Wave, assemble_snippets, compile_opencl};

/// Each target with the first byte of a setting for it.
const TARGETS: [(&str, u8); 6] =
    [("gfx900", 0), ("gfx1030", 2), ("gfx700", 3), ("gfx803", 4), ("gfx1010", 7), ("gfx1100", 9)];

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (target, machine) in TARGETS {
        let mut add = |flags: u8, code: &[u8]| {
            seeds.push([&[machine, flags][..], &[0; Setting::BYTES - 2], code].concat());
        };
        for source in files("cli/tests/fixtures", "cl") {
            let object = compile_opencl(&source, target, &["-mwavefrontsize64"]).unwrap();
            let object = CodeObject::parse(object).unwrap();
            for kernel in object.kernels() {
                add(0x60, object.bytes(kernel.code.clone()).unwrap());
            }
        }
        let mut sources = Vec::new();
        for path in files(&format!("cli/tests/cases/{target}"), "jsonl") {
            for line in std::fs::read_to_string(path).unwrap().lines() {
                let case: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
                let lines = case["asm"].as_array().into_iter().flatten();
                sources.push(lines.filter_map(|it| it.as_str()).collect::<Vec<_>>().join("\n"));
            }
        }
        let codes = assemble_snippets(&sources, target, Wave::Wave64).unwrap();
        codes.iter().flatten().for_each(|code| add(0, code));
    }
    seeds
}

fn split(input: &[u8]) -> Option<(Setting, Vec<u32>)> {
    let (setting, code) = input.split_first_chunk()?;
    let words = code.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    Some((Setting::new(*setting), words.collect()))
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let Some((setting, mut words)) = split(input) else { return };
    let Some(program) = setting.lift_mended(&mut words) else { return };
    if let Ok(module) = program.to_spirv(&setting.profile)
        && std::env::var_os("WAVELIFT_VALIDATE").is_some()
    {
        streams::validate(&module.bytes()).unwrap();
    }
    streams::interpret(&program, &setting.layout);
});

// Changes to bytes seldom make an instruction, so half of the changes put in a whole one.
libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, room: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    let Some((setting, mut words)) = split(&input[..size]).filter(|_| rng.bool()) else {
        return libfuzzer_sys::fuzzer_mutate(input, size, room);
    };
    let start = rng.usize(..=words.len());
    let end = words.len().min(start + rng.usize(..3));
    words.splice(start..end, setting.piece(&mut rng));
    let code = words.iter().flat_map(|word| word.to_le_bytes());
    let places = input.iter_mut().take(room).skip(Setting::BYTES);
    Setting::BYTES + places.zip(code).map(|(place, byte)| *place = byte).count()
});
