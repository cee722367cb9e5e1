//! Workgroups of every shape, their barriers and their LDS.

use std::path::Path;

use wavelift_probes::compile::{Wave, assemble};

use crate::builds::{GFX900, Reach, WAVE32, WAVE64, check_code, random_words};
use crate::job::Job;
use crate::launches::ENDLESS;
use crate::support::Machine;

const SOURCE: &str = "running/workgroups.cl";

#[test]
fn lds_reverses_workgroups_of_any_shape() {
    let shapes = [("1024", 1024, GFX900), ("7,11,13", 1001, WAVE32), ("33,3", 99, WAVE64)];
    for (block, count, build) in shapes {
        let values = random_words(1, 3 * count);
        let reversed =
            Vec::from_iter(values.chunks(count).flat_map(|group| group.iter().rev().copied()));
        let job = Job::new("reverse", 3, block).changes(&values, &reversed);
        build.check(SOURCE, &format!("reverse_{count}"), &job);
    }
}

#[test]
fn a_barrier_does_not_wait_for_waves_that_have_ended() {
    let values = random_words(2, 2 * 250);
    let mut expected = values.clone();
    for group in expected.chunks_mut(250) {
        for left in [200, 150, 100, 50] {
            let held = group[..left].to_vec();
            for (value, far) in group.iter_mut().zip(held.into_iter().rev()) {
                *value = value.wrapping_mul(3).wrapping_add(far);
            }
        }
    }
    let job = Job::new("dwindle", 2, 250).changes(&values, &expected).values("u32:50");
    WAVE32.check(SOURCE, "dwindle", &job);
}

#[test]
fn a_workgroup_may_have_64_kib_of_lds() {
    let sum = |id: u32| {
        let entries = (0..64).map(|n| (id % 256 * 64 + n).pow(2) + id / 256);
        entries.fold(0u32, |sum, entry| sum.wrapping_mul(3).wrapping_add(entry))
    };
    let job = Job::new("all_lds", 5, 256).output(&Vec::from_iter((0..5 * 256).map(sum)));
    WAVE32.check(SOURCE, "all_lds", &job);
}

#[test]
fn lds_with_no_barrier_gets_the_exact_mapping_and_a_barrier_does_not() {
    let values = random_words(3, 2 * 96);
    let sum = |run: &[u32]| [run.iter().fold(0u32, |sum, &x| sum.wrapping_add(x)); 32];
    let sums = Vec::from_iter(values.chunks(32).flat_map(sum));
    let job = Job::new("lockstep", 2, 96).changes(&values, &sums);
    GFX900.check(SOURCE, "lockstep", &job);

    let reversed = Vec::from_iter(values.iter().rev().copied());
    let apart = Job::new("reverse", 1, 192).changes(&values, &reversed);
    for (name, job, flags, mapping) in [
        ("lockstep", &job, "--mapping auto", "exact"),
        ("reverse_192", &apart, "--mapping auto", "narrow"),
        ("reverse_192", &apart, "", "exact"),
    ] {
        let report = GFX900.script(SOURCE, name, job).run(&format!("--device cpu --json {flags}"));
        assert!(report.contains(&format!("\"mapping\":\"{mapping}\"")), "{name} {flags}: {report}");
    }
}

#[test]
fn a_wave_with_more_coherent_accesses_outlives_the_others() {
    let counts = Vec::from_iter((0..160u32).map(|item| (160 - item) / 16));
    WAVE32.check(SOURCE, "uneven", &Job::new("uneven", 1, 160).output(&counts));
}

#[test]
fn an_endless_loop_with_barriers_ends_in_an_error() {
    let job = Job::new("circulate", 40, 96).output(&[0u32; 40 * 96]).values("u32:1");
    WAVE32.check_only(SOURCE, "circulate", &job.flags("--timeout 0.3").fails(&[ENDLESS]));
}

/// No compiler asks for workgroup info.
const INFO: &str = "
.globl info
.p2align 8
.type info,@function
info:
    s_load_dwordx2 s[0:1], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    v_mov_b32 v1, s3
    s_waitcnt lgkmcnt(0)
    global_store_dword v0, v1, s[0:1]
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel info
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_system_sgpr_workgroup_info 1
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: info, .symbol: info.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: 4, .vgpr_count: 2, .max_flat_workgroup_size: 1024,
     .args: [{.offset: 0, .size: 8, .value_kind: global_buffer}]}
.end_amdgpu_metadata
";

#[test]
fn workgroup_info_counts_the_waves_and_numbers_each() {
    let wave64 = [0x8000_0003u32, 0x43, 0x83];
    let wave32 = [0x8000_0005, 0x10_0045, 0x20_0085, 0x30_00c5, 0x40_0105];
    for (machine, waves) in [(Machine::GFX900, &wave64[..]), (Machine::GFX1030_WAVE32, &wave32)] {
        let code =
            assemble(INFO, Path::new("info.s"), machine.target.name(), Wave::Native).unwrap();
        let expected = Vec::from_iter((0..130).map(|item| waves[item / machine.lanes]));
        let job = Job::new("info", 1, 130).output(&expected);
        check_code(&format!("info-{machine}"), &code, &job, Reach::Device);
    }
}
