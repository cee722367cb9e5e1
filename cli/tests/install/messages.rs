//! Errors show where the trouble is, and what to do next.

use wavelift_probes::compile::compile_opencl;

use crate::support::{COPY, Folder};

#[test]
fn a_refusal_is_shown_among_its_neighbours() {
    let folder = Folder::new();
    let lines = [
        "s_mov_b32 s0, 1",
        "s_mov_b32 s1, 2",
        "v_mov_b32 v0, 0x12345",
        "s_mov_b32 s2, 3",
        "exp mrt0 v0, v0, v0, v0",
        "s_mov_b32 s3, 4",
        "s_mov_b32 s4, 5",
        "s_endpgm",
    ];
    folder.write("code.s", lines.join("\n"));
    let listing = "

       0x4  s_mov_b32 s1, 2
       0x8  v_mov_b32_e32 v0, 0x12345
      0x10  s_mov_b32 s2, 3
  --> 0x14  exp mrt0 v0, v0, v0, v0
      0x1c  s_mov_b32 s3, 4
      0x20  s_mov_b32 s4, 5

help: `wavelift render` runs";
    folder.wavelift("translate code.s --subgroup-size 32 -o out.spv").ends(1, &[listing]);
}

#[test]
fn words_that_are_not_code_are_not_shown_as_the_culprit_s_neighbours() {
    let folder = Folder::new();
    // The word that is skipped would take the next for its literal.
    folder.write("code.s", "s_branch 1\n.long 0xbe8000ff\n.long 0xffffffff");
    let listing = "\n\n  --> 0x8  .long 0xffffffff\n\nhelp: the code was read as gfx900";
    folder.wavelift("translate code.s --subgroup-size 32 -o out.spv").ends(1, &[listing]);
}

#[test]
fn a_fault_is_shown_as_disasm_lists_it_and_within_its_kernel() {
    let folder = Folder::new();
    let ran = folder.wavelift(&COPY.replace("out.bin:8", "out.bin:4 --device cpu"));
    ran.ends(1, &["s_endpgm\n\nhelp: check the buffers' sizes"]);
    let listing = folder.wavelift("disasm code.co --kernel copy").out;
    let shown = Vec::from_iter(ran.errors.lines().filter(|line| line.starts_with("  ")));
    assert!(
        shown.len() == 5 && shown[3].starts_with("  --> ") && shown[3].contains("global_store")
    );
    for line in shown {
        let (address, text) = line[6..].trim_start_matches("0x").split_once("  ").unwrap();
        let is_it = |it: &str| it.contains(text) && it.to_lowercase().contains(address);
        assert!(listing.lines().any(is_it), "{line} is not in:\n{listing}");
    }
}

#[test]
fn every_kind_of_name_suggests_the_nearest() {
    let folder = Folder::new();
    folder.write("code.s", "s_endpgm");
    folder.write("cases.jsonl", "");
    let (target, kernel) = ("the nearest built-in target is `gfx1030`", "nearest are:\n  copy\n");
    let mut slips = vec![
        ("explain v_cndmsk_b32", "v_cndmask_b32_e32 or v_cndmask_b32_e64"),
        ("explain s_clause", "(it is in gfx1010, gfx1030, gfx1100, gfx1200)"),
        ("explain s_nop --target gfx1003", target),
        ("adoptions --target gfx1003", target),
        ("adoptions --family sop1,vpo3", "the nearest family is `vop3`"),
        ("atlas -o atlas --target gfx900,gfx1003", target),
        ("decode 01050002 --target GFX1003:xnack-", target),
        ("diff gfx900 gxf1030", target),
        ("disasm code.s --target gfx1003", target),
        ("disasm in.bin --raw --target gfx1003", target),
        ("disasm in.bin --raw --target gxf1030", target),
        ("disasm code.co --target gfx9000", "the nearest built-in target is `gfx900`"),
        ("census --target gfx1003", target),
        ("exec cases.jsonl --target 1030", target),
        ("disasm code.co --kernel cpoy", kernel),
        ("kernels code.co cpoy", kernel),
        ("census code.co --kernel cpoy", kernel),
        ("translate code.co --kernel cpoy -o out.spv", kernel),
        ("run code.co --kernel cpoy --grid 1 --block 1", kernel),
        ("translate code.s -o out.spv --device cup", "the nearest device is `cpu`"),
        ("translate code.s -o out.spv --device llvmpie", "the nearest device is `llvmpipe`"),
        ("census --without pairs,lops", "the nearest optimization is `loops`"),
    ];
    if cfg!(feature = "solver") {
        slips.extend([
            ("discover --target gfx1003", target),
            ("solve --target gfx1003", target),
            ("verify --target gfx1003", target),
            ("solve --family sdaw", "the nearest family is `sdwa`"),
        ]);
    }
    for (line, suggestion) in slips {
        let ran = folder.wavelift(line);
        assert!(ran.status != 0 && ran.errors.contains(suggestion), "{line}: {}", ran.errors);
    }
}

#[test]
fn a_good_name_or_another_error_gets_no_suggestion() {
    let folder = Folder::new();
    for line in [
        "disasm code.co --target gfx1030",
        "disasm missing.co --target gfx1031",
        "adoptions --family arithmetic",
    ] {
        let ran = folder.wavelift(line);
        assert!(ran.status == 2 && !ran.errors.contains("nearest"), "{line}: {}", ran.errors);
    }
}

#[test]
fn a_variable_that_is_aligned_beyond_a_page_is_refused() {
    let folder = Folder::new();
    for (alignment, status, said) in [(4096, 0, "ran on"), (8192, 1, "an alignment of 8192 bytes")]
    {
        let variable = format!("global int x __attribute__((aligned({alignment})));");
        folder.write("k.cl", variable + "kernel void k() { x = 1; }");
        folder.write("k.co", compile_opencl(&folder.path("k.cl"), "gfx900", &[]).unwrap());
        folder.wavelift("run k.co --grid 1 --block 1 --device cpu").ends(status, &[said]);
    }
}

#[test]
fn more_user_sgprs_than_a_dispatch_sets_up_are_refused() {
    let folder = Folder::new();
    let code = std::fs::read(folder.path("code.co")).unwrap();
    let object = wavelift_objects::CodeObject::parse(code.clone()).unwrap();
    let copy = object.kernels().iter().find(|kernel| kernel.name == "copy").unwrap();
    // The descriptors are in the segment that starts the file. The count is in COMPUTE_PGM_RSRC2.
    let place = copy.descriptor_address as usize + 52;
    let mut changed = code;
    changed[place] = changed[place] & !0x3e | 17 << 1;
    folder.write("code.co", changed);
    folder.wavelift(&format!("{COPY} --device cpu")).ends(1, &["asks for 17 user SGPRs"]);
}
