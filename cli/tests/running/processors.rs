//! Processors that are translated as a solved target is, and what they do otherwise.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wavelift_probes::compile::compile_opencl;
use wavelift_translator::{Error, Layout, Program, Target, census};

use crate::builds::{Reach, check_code, random_words};
use crate::job::Job;
use crate::support::{Finished, Folder, opcode, setting, tests};

const COUNT: usize = 200;

fn compile(name: &str, target: &str, flags: &[&str]) -> Vec<u8> {
    compile_opencl(&tests().join(format!("fixtures/{name}.cl")), target, flags).unwrap()
}

const DECODED_ONLY: [&str; 7] =
    ["gfx600", "gfx601", "gfx602", "gfx950", "gfx1201", "gfx9-4-generic", "gfx12-generic"];

fn translated() -> impl Iterator<Item = Target> {
    Target::RELATIVES.iter().copied().filter(|it| !DECODED_ONLY.contains(&it.name()))
}

/// One kernel has LDS and barriers. The other has a call, and scratch memory when not optimised.
#[test]
fn kernels_built_for_relatives_run() {
    let words = random_words(1, COUNT);
    let sum = |group: &[u32]| group.iter().fold(0u32, |sum, &x| sum.wrapping_add(x));
    let sums = Job::new("group_sums", 2, 128).output(&Vec::from_iter(words.chunks(128).map(sum)));
    let sums = sums.input(&words).values("lds:512 u32:200");
    let names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
    let letters = |digit: u8| names[usize::from(digit - b'0')].len() as u32;
    let totals: Vec<u32> = words.iter().map(|x| x.to_string().bytes().map(letters).sum()).collect();
    let totals = Job::new("digit_names", 3, 96).output(&totals).input(&words).values("u32:200");

    let some = "gfx701 gfx810 gfx90c gfx908 gfx9-generic gfx1013 gfx10-1-generic gfx1031 \
                gfx10-3-generic gfx1102 gfx1151 gfx11-generic";
    let is_chosen =
        |name: &&str| setting("WAVELIFT_SCALE", 1) > 1 || some.split(' ').any(|it| it == *name);
    for target in translated().map(Target::name).filter(is_chosen) {
        let reach = if target == "gfx11-generic" { Reach::Device } else { Reach::Interpreter };
        let code = compile("group_sums", target, &[]);
        check_code(&format!("group_sums-{target}"), &code, &sums, reach);
        // At -O0, clang has a function read the apertures through a null pointer before gfx9, and
        // spills to accumulators on gfx908.
        let is_optimised = ["gfx7", "gfx8", "gfx908"].iter().any(|it| target.starts_with(it));
        let code = compile("digit_names", target, if is_optimised { &[] } else { &["-O0"] });
        check_code(&format!("digit_names-{target}"), &code, &totals, Reach::Interpreter);
    }
}

#[test]
fn generic_code_serves_the_processors_that_it_covers_and_no_others() {
    let folder = Folder::new();
    folder.write("code.co", compile("copy", "gfx10-3-generic", &[]));
    folder.write("code.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx10-3-generic\"\ns_endpgm");
    for file in ["code.co", "code.s"] {
        let translate = |target| {
            folder.wavelift(&format!("translate {file} --target {target} -o out.spv --json"))
        };
        assert_eq!(translate("gfx1035").json()["target"], "gfx10-3-generic");
        translate("gfx1013").fails(2, &["no code for gfx1013, only for gfx10-3-generic"]);
    }
    folder.write("own.co", compile("copy", "gfx1030", &[]));
    folder.wavelift("disasm own.co --target gfx1031").fails(2, &["no code for gfx1031"]);
}

#[test]
fn a_relative_that_is_only_decoded_is_never_run_as_its_solved_target() {
    for &target in Target::RELATIVES {
        let is_refused = matches!(Program::lift(&[], &Layout::new(target)), Err(Error::Target(_)));
        assert_eq!(is_refused, DECODED_ONLY.contains(&target.name()), "{target}");
    }
    let folder = Folder::new();
    folder.write("code.co", compile("copy", "gfx600", &[]));
    assert!(folder.wavelift("disasm code.co").succeeds().contains("s_endpgm"));
    folder
        .wavelift("translate code.co -o out.spv")
        .fails(1, &["gfx600 code can be decoded but not translated"]);
}

fn exec(target: &str, cases: &[Value]) -> Finished {
    let folder = Folder::new();
    folder.write("cases.jsonl", cases.iter().map(|it| format!("{it}\n")).collect::<String>());
    folder.wavelift(&format!("exec cases.jsonl --target {target} --device cpu"))
}

/// Each line reads `v1` and `v2`, and adds to `v0`, which holds 4.0.
fn additions(target: Target) -> Vec<(&'static str, u32)> {
    const FOUR: u32 = 0x4080_0000;
    // As halves the sources are (1.5, -2) and (2, 0.25), the low one first.
    let (a, b) = (0xc000_3e00_u32, 0x3400_4000_u32);
    let dot = |width: u32, signed: bool| {
        let part = |word: u32, at: u32| {
            let top = word << (32 - width - at);
            if signed { (top as i32 >> (32 - width)) as u32 } else { top >> (32 - width) }
        };
        let products =
            (0..32).step_by(width as usize).map(|at| part(a, at).wrapping_mul(part(b, at)));
        products.fold(FOUR, u32::wrapping_add)
    };
    let accumulating = vec![
        ("v_dot2c_f32_f16 v0, v1, v2", 6.5f32.to_bits()),
        ("v_dot4c_i32_i8 v0, v1, v2", dot(8, true)),
    ];
    let dots = vec![
        ("v_dot2_f32_f16 v0, v1, v2, v0", 6.5f32.to_bits()),
        ("v_dot2_i32_i16 v0, v1, v2, v0", dot(16, true)),
        ("v_dot2_u32_u16 v0, v1, v2, v0", dot(16, false)),
        ("v_dot4_i32_i8 v0, v1, v2, v0", dot(8, true)),
        ("v_dot4_u32_u8 v0, v1, v2, v0", dot(8, false)),
        ("v_dot8_i32_i4 v0, v1, v2, v0", dot(4, true)),
        ("v_dot8_u32_u4 v0, v1, v2, v0", dot(4, false)),
    ];
    match target {
        Target::Gfx904 => vec![
            ("v_fma_mix_f32 v0, v1, v2, v0 op_sel_hi:[1,1,0]", 7f32.to_bits()),
            ("v_fma_mixlo_f16 v0, v1, v2, v0 op_sel_hi:[1,1,0]", 0x4080_4700),
            ("v_fma_mixhi_f16 v0, v1, v2, v0 op_sel_hi:[1,1,0]", 0x4700_0000),
        ],
        Target::Gfx908 => accumulating,
        Target::Gfx1011 | Target::Gfx1012 => [accumulating, dots].concat(),
        _ => Vec::new(),
    }
}

/// Those that translate in some form.
fn opcodes(target: Target) -> BTreeSet<String> {
    let forms = census(target).unwrap().into_iter().filter(|(_, reason)| reason.is_none());
    forms.map(|(form, _)| opcode(form.split(' ').next().unwrap()).to_owned()).collect()
}

#[test]
fn what_a_relative_adds_is_refused_or_has_a_case() {
    let names =
        |it: Target| BTreeSet::from_iter(it.tables().forms().map(|(_, form)| &*form.mnemonic));
    for target in translated().filter(|it| !names(*it).is_subset(&names(it.solved()))) {
        let (own, theirs) = (opcodes(target), opcodes(target.solved()));
        let added = BTreeSet::from_iter(own.difference(&theirs).map(String::as_str));
        let lines = additions(target);
        assert_eq!(
            added,
            lines.iter().map(|it| it.0.split(' ').next().unwrap()).collect(),
            "{target}"
        );
        let start = json!({"v0": "0x40800000", "v1": "0xc0003e00", "v2": "0x34004000"});
        let case = |&(line, sum): &(&str, u32)| json!({"name": line, "asm": [line], "in": start, "out": {"v0": format!("{sum:#x}")}});
        if !lines.is_empty() {
            exec(target.name(), &Vec::from_iter(lines.iter().map(case))).succeeds();
        }
    }
}

#[test]
fn dpp_takes_a_scalar_second_source_from_gfx1150_on() {
    let line = "v_sub_nc_u32_e64_dpp v0, v1, s2 quad_perm:[1,0,3,2]";
    let start = json!({"v1": ["0x10", "0x20"], "v2": "0x7", "s2": "0x1"});
    let case = json!({"name": "dpp", "asm": [line], "in": start, "out": {"v0": ["0x1f", "0xf"]}});
    exec("gfx1150", &[case]).succeeds();
}

#[test]
fn what_a_relative_does_otherwise_is_refused() {
    for (target, line, reason) in [
        ("gfx810", "buffer_load_format_d16_x v0, off, s[0:3], 0", "converts formats"),
        ("gfx810", "tbuffer_load_format_xyzw v[0:3], off, s[0:3], 0", "converts formats"),
        ("gfx801", "s_mov_b32 s0, xnack_mask_lo", "xnack_mask_lo"),
        ("gfx908", "v_accvgpr_read_b32 v0, a1", "accumulator registers"),
        ("gfx908", "v_pk_fmac_f16 v0, v1, v2", "only as gfx10 has it"),
        ("gfx908", "global_atomic_add_f32 v[0:1], v2, off", "unknown opcode"),
        ("gfx1013", "image_bvh_intersect_ray v[0:3], v[4:14], s[0:3]", "image"),
        ("gfx1151", "s_add_f32 s0, s1, s2", "floats in the scalar unit"),
    ] {
        exec(target, &[json!({"name": "case", "asm": [line], "out": {}})]).fails(1, &[reason]);
    }
}
