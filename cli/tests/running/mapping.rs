//! Code that observes its wave gets the exact mapping, ordinary code gets the narrow one, and both
//! give the answer that the ISA manual does. [`crate::random`] looks for what these miss.

use serde_json::Value;
use wavelift_probes::compile::{Wave, assemble_snippets, compile_opencl};
use wavelift_runner::{Device, DeviceOptions, Launch, Memory};
use wavelift_translator::{Layout, Mapping, Register, Source, Target};

use crate::support::{Folder, Machine, bytes, devices, tests};

/// A name, gfx900 assembly, and what a lane has in `v1` afterwards.
type Case = (&'static str, &'static str, fn(u32) -> u32);

/// `v0` is the work-item, `v5` four times that, `s0` is 3, and `s[2:3]` points to zeros. Lines end
/// at semicolons. `ODD` leaves the odd lanes active, with the old EXEC in `s[8:9]`; `SKIP` also
/// branches to `end` if there are none; and `END` is that label, where EXEC is restored.
fn check_assembly(workitems: u32, mapping: Mapping, cases: &[Case]) {
    let expand = |text: &str| {
        let text = text.replace("SKIP", "ODD; s_cbranch_execz end");
        let text = text.replace(
            "ODD",
            "v_and_b32 v9, 1, v0; v_cmp_eq_u32 vcc, 1, v9; s_and_saveexec_b64 s[8:9], vcc",
        );
        let text = text.replace("END", "end:; s_or_b64 exec, exec, s[8:9]");
        format!("v_lshlrev_b32 v5, 2, v0; {text}; s_endpgm").replace(';', "\n")
    };
    let texts: Vec<_> = cases.iter().map(|case| expand(case.1)).collect();
    let mut layout = Layout::new(Target::Gfx900);
    (layout.workgroup_size, layout.lds_bytes) = ([workitems, 1, 1], 1024);
    layout.inputs.push((Register::Vector(0), Source::WorkitemId(0)));
    layout.inputs.extend([0, 2, 3].map(|n| (Register::Scalar(n), Source::UserData(n.into()))));
    layout.outputs.push((Register::Vector(1), 4));
    let devices = [Some(Device::INTERPRETER), None]
        .map(|it| Device::open(it, DeviceOptions::default()).unwrap());

    let mut failures = Vec::new();
    let codes = assemble_snippets(&texts, "gfx900", Wave::Native).unwrap();
    for (&(name, _, expected), code) in cases.iter().zip(codes) {
        let code = code.unwrap_or_else(|rejection| panic!("{name}: {rejection}"));
        let words: Vec<_> = code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        for device in &devices {
            let mut memory = Memory::new(&vec![3; 4 + workitems as usize]);
            let buffer = memory.add("zeros", vec![0; 1024]);
            memory.point(Memory::USER_DATA, 8, buffer);
            let mut shader = device.prepare(&words, &layout).unwrap();
            if shader.program().mapping() != mapping {
                failures
                    .push(format!("{name} is not {mapping:?}: {:?}", shader.program().why_exact()));
            }
            let outcome = shader.run(&mut memory, &Launch::new([1; 3]));
            let got = memory.words(Memory::USER_DATA).split_off(4);
            if outcome.is_err() || got != Vec::from_iter((0..workitems).map(expected)) {
                failures.push(format!("{name} on {}: {outcome:?}, {got:?}", device.name()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[rustfmt::skip]
fn masks_as_numbers_and_values_of_other_lanes_are_exact() {
    check_assembly(64, Mapping::Exact, &[
        ("ballot", "v_cmp_gt_u32 vcc, 5, v0; v_mov_b32 v1, vcc_lo", |_| 31),
        ("count", "ODD; s_bcnt1_i32_b64 s4, exec; v_mov_b32 v1, s4; END", |i| i % 2 * 32),
        ("rank", "ODD; v_mbcnt_lo_u32_b32 v1, exec_lo, 0; v_mbcnt_hi_u32_b32 v1, exec_hi, v1; END", |i| i % 2 * (i / 2)),
        ("shifted mask", "ODD; s_lshr_b64 vcc, exec, 1; END; v_cndmask_b32 v1, 0, 1, vcc", |i| 1 - i % 2),
        ("halves of a mask swapped", "v_cmp_gt_u32 s[4:5], 5, v0; s_mov_b32 vcc_hi, s4; s_mov_b32 vcc_lo, s5; v_cndmask_b32 v1, 0, 1, vcc",
            |i| (32..37).contains(&i).into()),
        ("whole quads", "v_cmp_eq_u32 vcc, 5, v0; s_wqm_b64 vcc, vcc; v_cndmask_b32 v1, 0, 1, vcc", |i| (i / 4 == 1).into()),
        ("first lane", "SKIP; v_readfirstlane_b32 s4, v0; v_mov_b32 v1, s4; END", |i| i % 2),
        ("chosen lane", "v_readlane_b32 s4, v5, s0; v_mov_b32 v1, s4", |_| 12),
        ("spill that a vector write replaces", "v_writelane_b32 v2, s0, 7; v_mov_b32 v2, v5; v_readlane_b32 s4, v2, 7; v_mov_b32 v1, s4", |_| 28),
        ("dpp", "v_mov_b32_dpp v1, v0 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf", |i| i ^ 1),
        ("dpp of a constant from inactive lanes", "v_mov_b32 v2, 7; ODD; v_mov_b32_dpp v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf; END", |_| 0),
        ("backward permute", "v_xor_b32 v2, 160, v5; ds_bpermute_b32 v1, v2, v0", |i| i ^ 40),
        ("forward permute", "v_add_u32 v2, 4, v5; ds_permute_b32 v1, v2, v0", |i| (i + 63) % 64),
        ("swizzle", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |i| i ^ 4),
        ("scalar atomic", "s_atomic_add s0, s[2:3], 0; s_waitcnt lgkmcnt(0); s_barrier; global_load_dword v1, v1, s[2:3]", |_| 3),
        ("append", "s_mov_b32 m0, 0; ds_write_b32 v5, v1; s_barrier; ds_append v2; s_barrier; ds_read_b32 v1, v1", |_| 64),
    ]);
}

#[test]
#[rustfmt::skip]
fn votes_and_scalars_left_by_others_are_exact() {
    check_assembly(64, Mapping::Exact, &[
        ("branch on any", "v_cmp_eq_u32 vcc, 9, v0; s_cbranch_vccz end; v_mov_b32 v1, 1; end:", |_| 1),
        ("branch on none", "v_cmp_eq_u32 vcc, 9, v0; s_cbranch_vccnz end; v_mov_b32 v1, 1; end:", |_| 0),
        ("end on any", "v_cmp_eq_u32 vcc, 9, v0; s_cbranch_vccz on; s_endpgm; on:; v_mov_b32 v1, 1", |_| 0),
        ("scc of a mask", "v_cmp_eq_u32 vcc, 9, v0; s_and_b64 vcc, vcc, exec; s_cselect_b32 s4, 1, 2; v_mov_b32 v1, s4", |_| 1),
        ("scc of saving exec", "ODD; s_cselect_b32 s4, 1, 2; END; v_mov_b32 v1, s4", |_| 1),
        ("all lanes agree", "v_cmp_ne_u32 vcc, 9, v0; s_cmp_eq_u64 vcc, exec; s_cselect_b32 s4, 1, 2; v_mov_b32 v1, s4", |_| 2),
        ("vccz as an operand", "v_cmp_eq_u32 vcc, 9, v0; v_mov_b32 v1, src_vccz", |_| 0),
        ("scalar of a skipped region", "SKIP; s_mov_b32 s0, 7; END; v_mov_b32 v1, s0", |_| 7),
        ("mask of a skipped region", "SKIP; s_mov_b64 s[4:5], -1; END; v_cndmask_b32 v1, 0, 1, s[4:5]", |_| 1),
        ("comparison in a skipped region", "s_mov_b64 s[4:5], -1; SKIP; v_cmp_ge_u32 s[4:5], v5, v0; END; v_cndmask_b32 v1, 0, 1, s[4:5]", |i| i % 2),
        ("lane written in a skipped region", "SKIP; v_writelane_b32 v1, s0, 4; END", |i| if i == 4 { 3 } else { 0 }),
        ("end in a skipped region", "SKIP; s_endpgm; END; v_mov_b32 v1, 1", |_| 0),
        ("passes of a divergent loop", "v_and_b32 v2, 7, v0; loop:; s_add_u32 s4, s4, 1; v_cmpx_le_u32 vcc, s4, v2; s_cbranch_execnz loop;
            s_mov_b64 exec, -1; v_mov_b32 v1, s4", |_| 8),
        ("scalar from the last pass's region", "loop:; v_add_u32 v1, s0, v1; SKIP; s_add_u32 s0, s0, 1; END;
            s_add_u32 s4, s4, 1; s_cmp_lt_u32 s4, 2; s_cbranch_scc1 loop", |_| 7),
        ("loop until all are done", "loop:; v_add_u32 v1, 1, v1; v_cmp_lt_u32 vcc, v1, v0; s_cbranch_vccnz loop", |_| 63),
    ]);
}

#[test]
#[rustfmt::skip]
fn turning_inactive_lanes_on_is_exact() {
    check_assembly(64, Mapping::Exact, &[
        ("all", "SKIP; s_mov_b64 exec, -1; v_mov_b32 v1, 1; END", |_| 1),
        ("the others", "SKIP; s_not_b64 exec, exec; v_mov_b32 v1, 1; END", |i| 1 - i % 2),
        ("to store", "SKIP; s_mov_b64 exec, -1; global_store_dword v5, v0, s[2:3]; END; global_load_dword v1, v5, s[2:3]", |i| i),
        ("after their loop", "loop:; s_mov_b64 exec, -1; v_add_u32 v1, 1, v1; v_cmpx_lt_u32 vcc, v1, v0; s_cbranch_execnz loop", |_| 63),
    ]);
}

#[test]
#[rustfmt::skip]
fn spare_lanes_that_do_something_are_exact() {
    check_assembly(40, Mapping::Exact, &[
        ("counted", "s_not_b64 s[4:5], exec; s_bcnt1_i32_b64 s4, s[4:5]; v_mov_b32 v1, s4", |_| 24),
        ("voting", "s_not_b64 vcc, exec; s_cbranch_vccz end; v_mov_b32 v1, 1; end:", |_| 1),
        ("adding", "v_mov_b32 v2, 0; ds_write_b32 v5, v2; s_barrier; s_or_saveexec_b64 s[8:9], -1; v_mov_b32 v2, 0; v_mov_b32 v3, 1;
            ds_add_u32 v2, v3; s_mov_b64 exec, s[8:9]; s_barrier; ds_read_b32 v1, v2", |_| 64),
    ]);
}

#[test]
#[rustfmt::skip]
fn memory_shared_in_lockstep_is_exact() {
    check_assembly(64, Mapping::Exact, &[
        ("write, read", "v_xor_b32 v6, 252, v5; ds_write_b32 v5, v0; ds_read_b32 v1, v6", |i| 63 - i),
        ("read, write", "v_xor_b32 v6, 252, v5; ds_write_b32 v5, v0; s_barrier; ds_read_b32 v1, v6; ds_write_b32 v5, v5", |i| 63 - i),
        ("write, write", "ds_write_b32 v5, v5 offset:4; ds_write_b32 v5, v0; s_barrier; ds_read_b32 v1, v5", |i| i),
        ("one byte in common", "ds_write_b8 v5, v0 offset:4; ds_write_b32 v5, v1; s_barrier; ds_read_b32 v1, v5", |_| 0),
        ("only the farthest lanes", "ds_write_b32 v5, v1; s_barrier; ds_write_b32 v5, v0 offset:252; ds_write_b32 v5, v5; s_barrier; ds_read_b32 v1, v5", |i| 4 * i),
        ("second of a pair", "ds_write_b32 v5, v1 offset:4; s_barrier; ds_write_b32 v5, v0; ds_read2_b32 v[2:3], v5 offset1:1; v_mov_b32 v1, v3", |i| (i + 1) % 64),
        ("across passes of a loop", "v_xor_b32 v6, 252, v5; ds_write_b32 v5, v1; s_barrier; loop:; ds_read_b32 v1, v6; s_barrier; ds_write_b32 v5, v0;
            s_sub_u32 s0, s0, 2; s_cbranch_scc0 loop", |i| 63 - i),
        ("an offset that a loop moves", "loop:; v_add_u32 v6, s4, v5; v_mov_b32 v2, s4; ds_write_b32 v6, v2; s_add_u32 s4, s4, 4; s_sub_u32 s0, s0, 1;
            s_cbranch_scc0 loop; s_barrier; ds_read_b32 v1, v5", |i| 4 * i.min(3)),
        ("a barrier on the other path", "v_xor_b32 v6, 252, v5; ds_write_b32 v5, v0; s_cmp_eq_u32 s0, 3; s_cbranch_scc1 end; s_barrier; end:; ds_read_b32 v1, v6", |i| 63 - i),
        ("sum, read", "ds_write_b32 v5, v1; s_barrier; ds_add_u32 v1, v0; ds_read_b32 v1, v1", |_| 2016),
        ("atomics that do not commute", "ds_write_b32 v5, v1; s_barrier; ds_add_u32 v1, v0; ds_and_b32 v1, v0; s_barrier; ds_read_b32 v1, v1", |_| 0),
        ("a masked barrier", "v_xor_b32 v6, 4, v5; ds_write_b32 v5, v0; SKIP; s_barrier; END; ds_read_b32 v1, v6", |i| i ^ 1),
        ("global write, read", "v_xor_b32 v6, 252, v5; global_store_dword v5, v0, s[2:3]; s_waitcnt vmcnt(0); global_load_dword v1, v6, s[2:3]", |i| 63 - i),
        ("global read, write", "global_load_dword v1, v5, s[2:3]; s_waitcnt vmcnt(0); global_store_dword v5, v0, s[2:3] offset:4", |_| 0),
        ("scalar read, write", "s_load_dword s4, s[2:3], 4; s_waitcnt lgkmcnt(0); global_store_dword v5, v0, s[2:3]; v_mov_b32 v1, s4", |_| 0),
        ("flat write, LDS read", "s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v6, s5; flat_store_dword v[5:6], v0; s_waitcnt vmcnt(0) lgkmcnt(0);
            v_xor_b32 v6, 252, v5; ds_read_b32 v1, v6", |i| 63 - i),
    ]);
}

#[test]
#[rustfmt::skip]
fn assembly_that_cannot_tell_is_narrow() {
    check_assembly(100, Mapping::Narrow, &[
        ("masked region", "SKIP; v_mov_b32 v1, v0; END", |i| i % 2 * i),
        ("scalar that dies with its region", "SKIP; s_add_u32 s0, s0, 4; v_mov_b32 v1, s0; END", |i| i % 2 * 7),
        ("divergent loop with a scalar counter", "s_mov_b64 s[8:9], exec; v_and_b32 v2, 7, v0; loop:; s_add_u32 s4, s4, 1; v_mov_b32 v1, s4;
            v_cmpx_le_u32 vcc, s4, v2; s_cbranch_execnz loop; END", |i| i % 8 + 1),
        ("mask gathered around a loop", "v_and_b32 v2, 7, v0; s_mov_b64 s[8:9], 0; loop:; v_cmp_eq_u32 vcc, s4, v2; s_andn2_b64 s[8:9], s[8:9], vcc;
            v_cmp_gt_u32 vcc, s4, v2; s_or_b64 s[8:9], s[8:9], vcc; s_add_u32 s4, s4, 1; s_cmp_lt_u32 s4, 5; s_cbranch_scc1 loop;
            v_cndmask_b32 v1, 0, 1, s[8:9]", |i| (i % 8 < 4).into()),
        ("uniform branch through vcc", "s_cmp_eq_u32 s0, 3; s_cselect_b64 s[4:5], -1, 0; s_and_b64 vcc, exec, s[4:5]; s_cbranch_vccz end; v_mov_b32 v1, 1; end:", |_| 1),
        ("lane number", "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1", |i| i % 64),
        ("constant mask", "s_mov_b64 vcc, 6; v_cndmask_b32 v1, 0, 1, vcc", |i| (1..3).contains(&(i % 64)).into()),
        ("spilled scalar", "v_writelane_b32 v2, s0, 7; s_mov_b32 s0, 0; v_readlane_b32 s4, v2, 7; v_mov_b32 v1, s4", |_| 3),
        ("own word", "ds_write_b32 v5, v0; ds_add_u32 v5, v5; ds_read_b32 v1, v5", |i| 5 * i),
        ("across a barrier", "v_xor_b32 v6, 12, v5; ds_write_b32 v5, v0; s_waitcnt lgkmcnt(0); s_barrier; ds_read_b32 v1, v6", |i| i ^ 3),
        ("sums in any order", "ds_write_b32 v5, v1; s_barrier; ds_add_u32 v1, v0; ds_add_u32 v1, v5; s_barrier; ds_read_b32 v1, v1", |_| 5 * 4950),
    ]);
}

/// A kernel of `mapping.cl`, and what a work-item writes given the lanes in a wave.
type Kernel = (&'static str, fn(u32, u32) -> u32);

/// Runs one workgroup of each kernel, whose size is `block` of the lanes in a wave.
fn check_kernels(mapping: &str, block: fn(u32) -> u32, kernels: &[Kernel]) {
    let mut failures = Vec::new();
    for (index, machine) in Machine::ALL.into_iter().enumerate() {
        let (folder, lanes) = (Folder::new(), machine.lanes as u32);
        let wave = if lanes == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let (source, block) = (tests().join("running/mapping.cl"), block(lanes));
        let flags = [wave, &format!("-DLANES={lanes}"), &format!("-DBLOCK={block}")];
        folder.write("code.co", compile_opencl(&source, machine.target.name(), &flags).unwrap());
        folder.write("in", bytes(0..256));
        for (number, &(name, expected)) in kernels.iter().enumerate() {
            // A device's compiler is the cost, so there each kernel takes one machine.
            for device in devices().into_iter().take(if number % 3 == index { 2 } else { 1 }) {
                let arguments = format!("--arg out:out:{} --arg in:in", 4 * block);
                let line =
                    format!("run code.co --kernel {name} --grid 1 --block {block} {arguments}");
                let report: Value =
                    folder.wavelift(&format!("{line} --mapping auto --json {device}")).json();
                if report["mapping"] != mapping {
                    failures.push(format!(
                        "{name} on {machine} is not {mapping}: {}",
                        report["why_exact"]
                    ));
                }
                if folder.read("out") != bytes((0..block).map(|item| expected(item, lanes))) {
                    failures.push(format!("{name} on {machine} is wrong with `{device}`"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[rustfmt::skip]
fn kernels_that_use_their_wave_are_exact() {
    check_kernels("exact", |lanes| 2 * lanes, &[
        ("count_votes", |_, lanes| lanes / 4),
        ("broadcast", |item, lanes| item / lanes * lanes),
        ("butterfly", |item, lanes| (0..lanes).map(|lane| item / lanes * lanes + lane).sum()),
        ("scan_in_lockstep", |item, lanes| (item / lanes * lanes..=item).sum()),
        ("scan_with_one_barrier", |item, lanes| (item / lanes * lanes..=item).sum()),
        ("reduce_last_wave_in_lockstep", |_, lanes| (0..2 * lanes).sum()),
        ("any_large", |item, lanes| (item >= lanes).into()),
    ]);
}

/// clang leaves no `s_barrier` in these.
#[test]
#[rustfmt::skip]
fn barriers_dropped_for_one_wave_are_exact() {
    check_kernels("exact", |lanes| lanes, &[
        ("reverse_lds", |item, lanes| lanes - 1 - item),
        ("reverse_global", |item, lanes| lanes - 1 - item),
        ("reduce", |_, lanes| (0..lanes).sum()),
    ]);
}

#[test]
#[rustfmt::skip]
fn ordinary_kernels_are_narrow() {
    check_kernels("narrow", |_| 100, &[
        ("reverse_lds", |item, _| 99 - item),
        ("reverse_global", |item, _| 99 - item),
        ("histogram", |item, _| (0..100).filter(|it| it % 7 == item % 7).count() as u32),
        ("nested_loops", |item, _| (0..item % 5).map(|i| (0..item % 7).take_while(|j| i + j != 4).sum::<u32>()).sum()),
        ("early_exit", |item, _| if item % 3 == 0 { 0 } else { item * item }),
        ("private_array", |item, _| (item + 3) % 32 * item),
        ("calls", |item, _| if item % 2 == 0 { item } else { 9 * item + 4 }),
    ]);
}

#[test]
#[rustfmt::skip]
fn trees_with_a_barrier_at_each_level_are_narrow() {
    check_kernels("narrow", |_| 128, &[
        ("reduce", |_, _| (0..128).sum()),
        ("reduce_any_size", |_, _| (0..128).sum()),
        ("scan", |item, _| (0..=item).sum()),
        ("scan_any_size", |item, _| (0..=item).sum()),
    ]);
}
