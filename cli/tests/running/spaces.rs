//! Scratch memory, a code object's own variables, flat pointers and unaligned addresses.

use wavelift_probes::compile::compile_opencl_object;

use crate::builds::{GFX900, Reach, WAVE32, WAVE64, check_code, random_words, run};
use crate::job::{Bytes, Job};
use crate::support::tests;

const SOURCE: &str = "running/spaces.cl";

fn big_scratch() -> Job {
    let sum = |id: u32| (0..20).rev().fold(0u32, |sum, n| sum.wrapping_mul(3).wrapping_add(id * n));
    let ids = (0..3).flat_map(|row| (0..3 * 256).map(move |x| x + 1000 * row));
    Job::new("big_scratch", "3,3", 256).output(&Vec::from_iter(ids.map(sum))).values("u32:57")
}

#[test]
fn large_private_arrays_are_each_work_items_own() {
    WAVE32.check(SOURCE, "big_scratch", &big_scratch());
}

/// Each workgroup takes 60 MB, so they have to take turns.
#[test]
fn workgroups_share_a_bounded_amount_of_spill_memory() {
    let job = big_scratch().flags("--stack 230000");
    GFX900.script(SOURCE, "batches", &job).run(crate::support::devices()[1]);
}

#[test]
fn a_private_index_out_of_range_is_a_fault() {
    let job = Job::new("private_overrun", 1, 2).output(&[0u32; 2]).values("u32:5000");
    let parts = [r"private_overrun\+0x", "work-item 1 of", "outside its scratch memory"];
    GFX900.check(SOURCE, "private_overrun", &job.fails(&parts));
}

#[test]
fn variables_start_as_the_object_says_with_and_without_a_linker() {
    let zeroed = |index: usize| [2, 3, 5, 7, 11][index % 5];
    let linked = |item: usize| [[22, 33, 44][item % 3], zeroed(7 + item % 3)][item % 2];
    let expected: Vec<u32> = (0..64).map(|item| zeroed(63 - item) + 1000 * linked(item)).collect();
    let job = Job::new("variables", 1, 64).output(&expected).flags("--repeat 2");
    GFX900.check(SOURCE, "variables", &job);
    // Visible variables are reached through the global offset table.
    let flags = ["-fvisibility=default", "-Xclang", "-fapply-global-visibility-to-externs"];
    for (name, flags) in [("variables-relocatable", &[][..]), ("variables-table", &flags)] {
        let code = compile_opencl_object(&tests().join(SOURCE), "gfx900", flags).unwrap();
        check_code(name, &code, &job, Reach::Interpreter);
    }
}

#[test]
fn flat_pointers_reach_all_three_spaces_in_every_version() {
    let values = Vec::from_iter(random_words(1, 64).iter().map(|x| x >> 8));
    let expected = Vec::from_iter((0..).zip(&values).map(|(item, &value): (u32, _)| {
        let mut places = [value, 100 + item, item, 2 * item];
        let chosen = &mut places[[0, 1, 2 + item as usize % 2][item as usize % 3]];
        *chosen = *chosen * 5 + item;
        places.iter().zip([1, 7, 11, 13]).map(|(place, weight)| place * weight).sum::<u32>()
    }));
    let job = Job::new("flat", 1, 64).changes(&values, &expected);
    WAVE32.check(SOURCE, "flat", &job);
    for build in
        [GFX900.with(&["-mcode-object-version=4"]), WAVE64.with(&["-mcode-object-version=5"])]
    {
        run(&build.script(SOURCE, "flat", &job), Reach::Interpreter);
    }
}

#[test]
fn unaligned_accesses_work_and_nothing_is_done_twice() {
    let before = &random_words(2, 400).bytes()[..15 * 100];
    let mut after = before.to_vec();
    for record in after.chunks_mut(15) {
        let count = u32::from_le_bytes(record[1..5].try_into().unwrap());
        let total = u64::from_le_bytes(record[7..].try_into().unwrap()).wrapping_add(count.into());
        record[7..].copy_from_slice(&total.to_le_bytes());
        (record[5], record[6]) = (record[5] ^ 1, record[6] ^ 0x80);
    }
    let job = Job::new("packed", 2, 50).output(&[1u32; 100]).changes(before, &after);
    GFX900.check(SOURCE, "packed", &job);
    run(&WAVE32.script(SOURCE, "packed_unchecked", &job.flags("--unchecked")), Reach::Device);
}

#[test]
fn a_misaligned_atomic_is_a_fault() {
    let job = Job::new("misaligned_atomic", 1, 1).output(&[0u32; 2]).values("u32:2");
    GFX900.check(
        SOURCE,
        "misaligned_atomic",
        &job.fails(&["atomic_add", "misaligned", "byte 2 of"]),
    );
}

/// It stays a fault, as on a card: the address is a constant of the code.
#[test]
fn a_null_read_of_the_aperture_names_the_compilers_fault() {
    let folder = crate::support::Folder::new();
    let code =
        "s_mov_b64 s[4:5], 0xc0\ns_load_dword s0, s[4:5], 0x0\ns_waitcnt lgkmcnt(0)\ns_endpgm";
    let descriptor = ".amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 8";
    let metadata = "amdhsa.version: [1, 2]\namdhsa.kernels:\n- {.name: k, .symbol: k.kd, \
        .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, \
        .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 8, .vgpr_count: 1, \
        .max_flat_workgroup_size: 64}";
    folder.write(
        "k.s",
        format!(
            ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n{code}\n.rodata\n.p2align 6\n\
             .amdhsa_kernel k\n{descriptor}\n.end_amdhsa_kernel\n\
             .amdgpu_metadata\n---\n{metadata}\n...\n.end_amdgpu_metadata\n"
        ),
    );
    let outcome = folder.wavelift("run k.s --target gfx803 --grid 1 --block 1 --device cpu");
    outcome.fails(1, &["accessed 0xc0", "-mcode-object-version=4"]);
}
