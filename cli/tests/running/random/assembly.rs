//! Random assembly in the shapes that compilers give masked code, often with a slip or two.

use fastrand::Rng;

use crate::support::Machine;

/// Templates, in groups that a program takes or leaves together, each with its chance in 16.
///
/// `$v`, `$s` and `$m` are any vector, scalar and mask register that holds data, `$n` is a small
/// number, `$o` a vector operation, `$l` logic on masks, `$c` a comparison and `$b` a body. Each
/// depth has its own masks `$A` and `$B`, vector and scalar counters `$I` and `$J`, and return
/// address `$R`. `$E` is EXEC, `$C` is VCC, `#` the width of a mask, and `@` makes a label unique.
/// `$a`, `$*`, `$+`, `$-` and `$X` are spelt differently on each target.
#[rustfmt::skip]
const GROUPS: &[(u8, &[&str])] = &[
    (16, &["$o $v, $v, $v", "$o $v, $s, $v", "$o $v, $n, $v", "v_mov_b32 $v, $s"]),
    (8, &["v_$c_u32 $m, $v, $v", "v_cndmask_b32 $v, $v, $v, $m", "v_$c_u32 $m, $s, $v; v_cndmask_b32 $v, $n, $v, $m"]),
    (6, &["$l_b# $m, $m, $m", "s_mov_b# $m, 0", "s_mov_b# $m, -1", "s_mov_b# $m, $E", "$l_b# $m, $m, $E",
        "v_$c_u32 $C, $v, $v; s_andn2_b# $M, $M, $E; s_and_b# $C, $C, $E; s_or_b# $M, $M, $C",
        "s_$c_u32 $s, $s; s_cselect_b# $m, -1, 0", "s_$c_u32 $s, $s; s_cselect_b# $m, $m, $m"]),
    (8, &["s_add_u32 $s, $s, $n", "s_xor_b32 $s, $s, $s", "s_mov_b32 $s, $n", "s_cselect_b32 $s, $s, $n",
        "s_add_u32 $S, $S, 1; $o $v, $S, $v", "s_mov_b32 $S, $n; $o $v, $S, $v"]),
    (12, &["v_$c_u32 $C, $v, $v; s_and_saveexec_b# $A, $C; s_cbranch_execz end@; $b; end@:; s_or_b# $E, $E, $A",
        "v_$c_u32 $C, $s, $v; s_and_saveexec_b# $A, $C; $b; s_mov_b# $E, $A",
        "s_and_saveexec_b# $A, $m; s_cbranch_execz end@; $b; end@:; s_or_b# $E, $E, $A",
        "s_mov_b# $A, $E; v_cmpx_lt_u32 $X$v, $v; s_cbranch_execz end@; $b; end@:; s_mov_b# $E, $A"]),
    (8, &["v_$c_u32 $C, $v, $v; s_and_saveexec_b# $A, $C; s_xor_b# $A, $E, $A; s_cbranch_execz else@; $b;
         else@:; s_andn2_saveexec_b# $A, $A; s_cbranch_execz end@; $b; end@:; s_or_b# $E, $E, $A",
        "v_$c_u32 $C, $v, $v; s_and_saveexec_b# $A, $C; s_xor_b# $A, $E, $A; s_cbranch_execnz then@; s_branch else@;
         then@:; $b; else@:; s_or_saveexec_b# $A, $A; $o $v, $v, $v; s_xor_b# $E, $E, $A; $b; s_or_b# $E, $E, $A"]),
    (9, &["v_and_b32 $I, 3, $v; s_mov_b# $A, 0; loop@:; $b; $- $I, 1, $I; v_cmp_gt_i32 $C, 0, $I;
         s_or_b# $A, $C, $A; s_andn2_b# $E, $E, $A; s_cbranch_execnz loop@; s_or_b# $E, $E, $A",
        "v_and_b32 $I, 3, $v; s_mov_b32 $J, 0; s_mov_b# $A, $E; loop@:; v_cmp_lt_u32 $C, $J, $I; s_and_b# $E, $E, $C;
         s_cbranch_execz end@; $b; s_add_u32 $J, $J, 1; $o $v, $J, $v; s_branch loop@; end@:; s_mov_b# $E, $A",
        "s_mov_b32 $J, 0; s_mov_b# $A, $E; loop@:; $b; v_$c_u32 $C, $v, $v; s_and_b# $E, $E, $C; s_cbranch_execz end@;
         s_add_u32 $J, $J, 1; s_cmp_lt_u32 $J, 3; s_cbranch_scc1 loop@; end@:; s_mov_b# $E, $A",
        "v_and_b32 $I, 3, $v; s_mov_b# $A, 0; s_branch loop@; latch@:; s_or_b# $E, $E, $B; v_cmp_gt_i32 $C, 0, $I;
         s_or_b# $A, $C, $A; s_andn2_b# $E, $E, $A; s_cbranch_execz end@; loop@:; $- $I, 1, $I; v_$c_u32 $C, $v, $v;
         s_and_saveexec_b# $B, $C; s_cbranch_execz latch@; $b; s_branch latch@; end@:; s_or_b# $E, $E, $A"]),
    (6, &["s_mov_b32 $J, 0; loop@:; $b; s_add_u32 $J, $J, 1; s_cmp_lt_u32 $J, 3; s_cbranch_scc1 loop@",
        "s_$c_u32 $s, $s; s_cbranch_scc1 end@; $b; end@:",
        "s_$c_u32 $s, $s; s_cbranch_scc0 else@; $b; s_branch end@; else@:; $b; end@:",
        "s_$c_u32 $s, $s; s_cselect_b# $A, -1, 0; s_and_b# $C, $E, $A; s_cbranch_vccz end@; $b; end@:",
        "v_$c_u32 $C, $s, $n; s_cbranch_vccnz end@; $b; end@:"]),
    (3, &["s_cbranch_execz end@; $b; end@:", "s_cbranch_execz done", "s_cbranch_execnz end@; $b; end@:",
        "v_$c_u32 $C, $v, $v; s_and_b# $E, $E, $C; s_cbranch_execz done",
        "v_$c_u32 $A, $v, $v; s_and_b# $C, $A, $E; s_cbranch_vccz end@; s_and_saveexec_b# $B, $A; $b; s_mov_b# $E, $B; end@:",
        "v_$c_u32 $A, $v, $v; s_and_saveexec_b# $A, $A; s_cbranch_scc0 end@; $b; end@:; s_mov_b# $E, $A"]),
    (2, &["v_$c_u32 $C, $v, $v; s_cbranch_vccz end@; $b; end@:", "s_and_b# $C, $m, $E; s_cbranch_vccnz end@; $b; end@:",
        "$l_b# $A, $m, $E; s_cselect_b32 $s, $n, $s", "$l_b# $A, $m, $m; s_cselect_b# $m, $m, 0",
        "s_mov_b32 $J, 0; v_and_b32 $I, 3, $v; loop@:; $b; s_add_u32 $J, $J, 1; v_cmp_lt_u32 $C, $J, $I; s_cbranch_vccnz loop@"]),
    (2, &["s_or_saveexec_b# $A, -1; $b; s_mov_b# $E, $A", "s_not_b# $E, $E; $b; s_not_b# $E, $E", "$l_b# $E, $E, $m",
        "s_mov_b# $A, $E; s_mov_b# $E, $m; $b; s_mov_b# $E, $A", "s_mov_b32 exec_lo, $s"]),
    (2, &["v_readfirstlane_b32 $s, $v", "v_readlane_b32 $s, $v, $n", "v_writelane_b32 $v, $s, $n", "s_bcnt1_i32_b# $s, $m",
        "v_mbcnt_lo_u32_b32 $v, exec_lo, 0", "v_mbcnt_lo_u32_b32 $v, -1, 0", "v_mov_b32 $v, vcc_lo", "s_mov_b32 vcc_lo, $s",
        "v_mov_b32_dpp $v, $v row_shr:1 row_mask:0xf bank_mask:0xf", "s_wqm_b# $m, $m", "s_cmp_eq_u32 exec_lo, 0"]),
    (2, &["v_writelane_b32 v7, $s, $n", "v_readlane_b32 $s, v7, $n", "v_writelane_b32 v7, $s, 1; $b; v_readlane_b32 $s, v7, 1"]),
    (2, &["$+ $v, $C, $v, $v, $C", "s_cmov_b# $m, $m", "s_cmp_lg_u32 vcc_lo, 0", "s_not_b# $m, $m", "s_cselect_b32 vcc_lo, vcc_lo, 0",
        "v_cndmask_b32 v8, 0, 1, $m; $b; v_cmp_ne_u32 $m, 0, v8", "v_mov_b32 v8, $s; $b; v_readfirstlane_b32 $s, v8",
        "v_$c_u32 $C, $v, $v; s_cbranch_vccz end@; s_and_saveexec_b# $A, $C; $b; s_endpgm; end@:",
        "s_call_b64 $R, callee@; s_branch end@; callee@:; $b; s_setpc_b64 $R; end@:; s_call_b64 $R, callee@"]),
    (4, &["v_add_co_u32 v1, $C, $v, v1; $* v2, $C, $v, v2, $C", "v_sub_co_u32 v3, $C, v3, $v; $+ v4, $C, v4, $v, $C",
        "v_add_co_u32 v1, $C, -3, v1; $* v2, $C, -1, v2, $C", "v_add_co_u32 v3, $A, v1, v3; $b; $* v4, $C, v2, v4, $A",
        "s_add_u32 s8, s8, $s; s_addc_u32 s9, s9, $s", "s_sub_u32 s8, s8, $n; s_subb_u32 s9, s9, 0; $o $v, s9, $v",
        "v_lshlrev_b64 v[1:2], $n, v[1:2]", "v_mad_u64_u32 v[3:4], $C, $v, $v, v[1:2]", "v_ashrrev_i32 v2, 31, v1",
        "v_mov_b32 v3, 0; v_ashrrev_i64 v[1:2], 30, v[3:4]", "v_$c_u64 $m, v[1:2], v[3:4]", "v_$c_i64 $m, s[8:9], v[1:2]",
        "s_mov_b32 $J, 0; loop@:; v_add_co_u32 v1, $C, v3, v1; $* v2, $C, v4, v2, $C; $b; s_add_u32 $J, $J, 1;
         s_cmp_lt_u32 $J, 3; s_cbranch_scc1 loop@"]),
    (5, &["global_store_dword v5, $v, s[2:3]", "global_load_dword $v, v5, s[2:3]", "global_store_dword v5, $v, s[4:5]",
        "global_load_dword $v, v6, s[4:5]", "global_atomic_add v6, $v, s[2:3] offset:1024", "global_store_byte v5, $v, s[2:3] offset:3"]),
    (5, &["ds_write_b32 v5, $v", "ds_read_b32 $v, v5", "ds_add_u32 v5, $v", "s_barrier", "ds_write_b16 v5, $v offset:2",
        "s_barrier; ds_read_b32 $v, v6; s_barrier", "ds_write_b32 v5, $v; s_barrier; ds_read_b32 $v, v6"]),
    (2, &["ds_read_b32 $v, v6", "ds_write_b32 v6, $v", "ds_add_u32 v6, $v", "ds_max_u32 v6, $v", "ds_inc_u32 v6, $v",
        "ds_add_rtn_u32 $v, v6, $v", "s_barrier", "ds_write_b32 v5, $v offset:1024", "ds_read_b32 $v, v6 offset:1024"]),
];

/// These may reach another wave's memory, so they are for workgroups of one wave.
#[rustfmt::skip]
const NEIGHBOURLY: &[&str] = &[
    "ds_read_b32 $v, v5 offset:4", "ds_write_b32 v5, $v offset:4", "ds_write_b32 v5, $v", "ds_read2_b32 v[1:2], v5 offset1:1",
    "ds_read_u8 $v, v5 offset:3", "ds_write_b8 v5, $v offset:4", "ds_read_b32 $v, v5 offset:252", "s_barrier",
    "global_load_dwordx2 v[3:4], v5, s[2:3]", "global_store_dword v5, $v, s[2:3] offset:4", "s_load_dword $s, s[2:3], 8",
    "v_and_b32 v8, 12, $v; ds_read_b32 $v, v8", "v_and_b32 v8, 12, $v; ds_add_u32 v8, $v",
    "s_mov_b32 m0, 0; ds_append $v offset:8", "s_mov_b32 m0, 0; ds_append v8; s_barrier", "s_store_dword $s, s[4:5], 4",
    "s_atomic_add $s, s[4:5], 8", "ds_write_b64 v5, v[1:2]", "ds_wrxchg_rtn_b32 $v, v5, $v", "ds_add_f32 v6, $v",
    "s_and_b32 s6, $s, 12; v_or_b32 v8, s6, v5; ds_read_b32 $v, v8",
];

/// Likewise. They move an address in `v9` between accesses, to try the reasoning about addresses.
#[rustfmt::skip]
const WANDERING: &[&str] = &[
    "ds_write_b32 v9, $v", "ds_read_b32 $v, v9", "ds_write_b8 v9, $v offset:$n", "ds_read_u8 $v, v9 offset:$n",
    "ds_write_b32 v9, $v; ds_read_b32 $v, v9", "ds_read_b32 $v, v9 offset:256", "ds_write_b32 v9, $v offset:252", "s_barrier",
    "v_lshlrev_b32 v9, 3, v0", "v_mul_u32_u24 v9, $n, v5", "v_and_b32 v9, 60, v5", "v_lshl_add_u32 v9, $s, 2, v5; v_and_b32 v9, 511, v9",
    "s_and_b32 s6, $s, 12", "s_add_u32 s6, s6, 4", "v_lshl_add_u32 v9, v0, 2, s6", "v_or_b32 v9, s6, v5", "v_add3_u32 v9, v9, 4, 0",
    "v_mov_b32 v8, s6", "v_cndmask_b32 v8, 0, 4, $m", "v_add3_u32 v9, v5, v8, 0", "v_mad_i32_i24 v9, v0, -4, 64; v_add3_u32 v9, v9, 64, 64; v_add3_u32 v9, v9, 64, 0",
];

/// Likewise. Counted loops whose addresses move by a stride `$k` from a start `$z`, at times through a
/// wrap. `$G` is a buffer, with halves `$g` and `$h`, and the lanes are two to the power `$w` bytes
/// apart. Each depth has a limit `$K`, a pair of vector registers `$W` with halves `$P` and `$Q`, and
/// one of scalar ones `$D` with halves `$d` and `$e`. `$u` accesses `$P` in `$G`, and `$U` accesses
/// `$W`. `$F` is just short of where a word wraps, signed or not.
#[rustfmt::skip]
const STRIDING: &[&str] = &[
    "v_lshlrev_b32 $P, $w, v0; $a $P, $z, $P; $u; $u",
    "v_lshlrev_b32 $P, $w, v0; $a $P, $z, $P; s_and_b32 $K, $s, 3; s_mov_b32 $J, 0; loop@:; $u; $b; $a $P, $k, $P;
     s_add_u32 $J, $J, 1; s_cmp_lt_u32 $J, $K; s_cbranch_scc1 loop@",
    "v_lshlrev_b32 $P, $w, v0; $a $P, $z, $P; v_mov_b32 $Q, $h; v_add_co_u32 $P, $C, $g, $P; $* $Q, $C, 0, $Q, $C; s_and_b32 $J, $s, 3;
     s_cbranch_scc0 end@; loop@:; $U; $U; v_mov_b32 v8, $k; v_add_co_u32 $P, $C, v8, $P; v_ashrrev_i32 v8, 31, v8;
     $* $Q, $C, v8, $Q, $C; s_add_i32 $J, $J, -1; s_cmp_lg_u32 $J, 0; s_cbranch_scc1 loop@; end@:",
    "v_lshlrev_b32 $P, $w, v0; s_mov_b# $A, 0; loop@:; $u; $a $P, 0x400, $P; v_cmp_lt_u32 $C, $z, $P;
     s_or_b# $A, $C, $A; s_andn2_b# $E, $E, $A; s_cbranch_execnz loop@; s_or_b# $E, $E, $A",
    "s_mov_b32 $d, $F; s_mov_b32 $e, 0; s_lshl_b64 $D, $D, $w; s_sub_u32 $d, $g, $d; s_subb_u32 $e, $h, $e; $a $I, $F, v0;
     s_and_b32 $J, $s, 7; loop@:; v_ashrrev_i32 $Q, 31, $I; v_and_b32 $Q, $i, $Q; v_mov_b32 $P, $I; v_lshlrev_b64 $W, $w, $W;
     v_mov_b32 v8, $e; v_add_co_u32 $P, $C, $d, $P; $* $Q, $C, v8, $Q, $C; $U; $a $I, 1, $I; s_sub_i32 $J, $J, 1; s_cmp_gt_i32 $J, 0;
     s_cbranch_scc1 loop@",
    "s_$c_u32 $s, $s; s_cselect_b32 $J, -1, -3; loop@:; $a $P, $J, v0; $a $P, $n, $P; v_ashrrev_i32 $Q, 31, $P; v_and_b32 $Q, $i, $Q;
     v_lshlrev_b64 $W, $w, $W; v_mov_b32 v8, $h; v_add_co_u32 $P, $C, $g, $P; $* $Q, $C, v8, $Q, $C; $U; s_add_u32 $J, $J, 1;
     s_cmp_lt_i32 $J, 2; s_cbranch_scc1 loop@",
    "s_add_u32 $d, $g, $z; s_addc_u32 $e, $h, 0; s_mov_b32 $J, 0; loop@:; s_load_dwordx2 s[8:9], $D, 8; s_load_dword s10, $D, 0;
     $o $v, $s, $v; s_add_u32 $d, $d, 12; s_addc_u32 $e, $e, 0; s_add_u32 $J, $J, 2; s_cmp_le_u32 $J, $n; s_cbranch_scc1 loop@",
];

/// `&` is an address and `%` its base. The last two need 16 bytes for each lane.
#[rustfmt::skip]
const ACCESSES: &[&str] = &[
    "global_load_dword $v, &, %", "global_store_dword &, $v, %", "global_load_dword $v, &, % offset:-4", "global_store_dword &, $v, % offset:8",
    "global_load_ubyte $v, &, % offset:$n", "global_store_short &, $v, % offset:2", "global_load_dwordx2 v[1:2], &, % offset:8",
    "global_load_dwordx4 v[1:4], &, %", "global_load_dwordx3 v[2:4], &, % offset:16", "global_atomic_add &, $v, %",
    "global_store_dwordx2 &, v[3:4], %", "global_store_dwordx4 &, v[1:4], %",
];

/// Likewise. Trees and scans in the LDS, in which `$y` is a barrier or not, and loops that may leave it.
#[rustfmt::skip]
const TREES: &[&str] = &[
    "ds_write_b32 v5, $v; $y; s_lshl_b32 $J, 1, $n; loop@:; v_cmp_gt_u32 $C, $J, v0; s_and_saveexec_b# $A, $C; s_cbranch_execz end@;
     v_lshl_add_u32 $P, $J, 2, v5; ds_read_b32 $P, $P; ds_read_b32 $Q, v5; $a $P, $P, $Q; ds_write_b32 v5, $P; end@:; s_or_b# $E, $E, $A;
     $y; s_lshr_b32 $J, $J, 1; s_cmp_lg_u32 $J, 0; s_cbranch_scc1 loop@; ds_read_b32 $v, v6; $y",
    "ds_write_b32 v5, $v; s_mov_b32 $J, 4; loop@:; $y; v_mov_b32 $Q, 0; v_cmp_le_u32 $C, $J, v5; s_and_saveexec_b# $A, $C; $- $P, $J, v5;
     ds_read_b32 $Q, $P; s_or_b# $E, $E, $A; $y; ds_add_u32 v5, $Q; s_lshl_b32 $J, $J, 1; s_cmp_lt_u32 $J, 64; s_cbranch_scc1 loop@;
     ds_read_b32 $v, v5",
    "s_mov_b32 $J, 1; loop@:; $y; s_lshl_b32 $K, $J, 3; v_mul_u32_u24 $P, $K, v0; v_cmp_gt_u32 $C, $z, $P; s_and_saveexec_b# $A, $C;
     v_lshl_add_u32 $Q, $J, 2, $P; ds_read_b32 $Q, $Q; $o $Q, $Q, $v; ds_write_b32 $P, $Q; s_or_b# $E, $E, $A; s_lshl_b32 $J, $J, 1;
     s_cmp_lt_u32 $J, 16; s_cbranch_scc1 loop@; $y; ds_read_b32 $v, v5",
    "$a $P, $z, v5; s_and_b32 $J, $s, 3; loop@:; ds_read_b32 $Q, $P offset:4; $o $Q, $Q, $v; ds_write_b32 $P, $Q; $o $v, $Q, $v; $y;
     $a $P, $k, $P; s_sub_i32 $J, $J, 1; s_cmp_gt_i32 $J, 0; s_cbranch_scc1 loop@",
];

/// A slip turns a word into another of its row.
#[rustfmt::skip]
const SIBLINGS: &[&[&str]] = &[
    &["execz", "execnz", "vccz", "vccnz", "scc0", "scc1"],
    &["s_and_", "s_or_", "s_xor_", "s_andn2_", "s_orn2_"],
    &["v1", "v2", "v3", "v4", "v0", "v10"],
    &["s8", "s9", "s10", "s40", "s41"],
    &["s[12:13]", "s[20:21]", "s[22:23]", "s[24:25]", "vcc", "exec"],
    &["s12", "s20", "s22", "s24", "vcc_lo", "exec_lo"],
];

/// `v0` is the work-item, `v1` to `v4` and `s8` to `s10` are data, and `s[0:1]` points to the
/// addresses of three buffers. `v5` becomes the offset of the lane's own word, and `v6` another's. At
/// the end the vector registers that are `stored` go to the third buffer.
pub fn program(rng: &mut Rng, machine: Machine, workitems: usize, stored: &[u8]) -> Vec<String> {
    let taken = GROUPS.iter().filter(|group| rng.u8(..16) < group.0);
    let mut groups: Vec<_> = taken.map(|group| group.1).collect();
    match rng.u8(..8) {
        0 if workitems <= machine.lanes => groups.push(NEIGHBOURLY),
        1 if workitems <= machine.lanes => groups.extend([WANDERING; 3]),
        2 | 3 if workitems <= machine.lanes => groups.extend([STRIDING; 2]),
        4 if workitems <= machine.lanes => groups.extend([TREES; 2]),
        _ => {}
    }
    let mut writer = Writer { left: rng.usize(3..14), rng, machine, groups, labels: 0 };
    let body = [writer.body(0), writer.body(0)].join(";");
    let mut lines: Vec<_> = body.split(';').map(|line| line.trim().to_owned()).collect();
    // A slip could make the lanes of one wide store overlap, and then any of them may win.
    let slips = [0, 0, 1, 1, 2, 3][rng.usize(..6)] * u8::from(!body.contains("store_dwordx"));
    for _ in 0..slips {
        slip(rng, &mut lines);
    }
    let start = format!(
        "v_lshlrev_b32 v5, 2, v0; v_mov_b32 v9, v5; v_xor_b32 v6, {}, v5",
        4 * rng.u8(1..32)
    );
    let loads = ["s[2:3]", "s[4:5]", " s2,", " s4,"].iter().any(|it| body.contains(it));
    let start = start.split("; ").chain(loads.then_some("s_load_dwordx2 s[2:3], s[0:1], 0"));
    let start = start.chain(loads.then_some("s_load_dwordx2 s[4:5], s[0:1], 8"));
    let (exec, first, width) = (machine.exec(), mask(machine, 90), machine.lanes);
    let mut end = vec!["done:".to_owned()];
    if !stored.is_empty() {
        lines.insert(0, format!("s_mov_b{width} {first}, {exec}"));
        end.push(format!("s_mov_b{width} {exec}, {first}"));
        end.extend(
            ["s_load_dwordx2 s[2:3], s[0:1], 16", "v_lshlrev_b32 v5, 4, v0"].map(String::from),
        );
        let store = |n: &u8| format!("global_store_dword v5, v{n}, s[2:3] offset:{}", 4 * (n - 1));
        end.extend(stored.iter().map(store));
    }
    start.map(String::from).chain(lines).chain(end).collect()
}

fn mask(machine: Machine, first: usize) -> String {
    if machine.lanes == 32 { format!("s{first}") } else { pair('s', first) }
}

fn pair(file: char, first: usize) -> String {
    format!("{file}[{first}:{}]", first + 1)
}

fn slip(rng: &mut Rng, lines: &mut Vec<String>) {
    let [at, other] = [(); 2].map(|()| rng.usize(..lines.len()));
    let is_label = lines[at].ends_with(':');
    match rng.u8(..6) {
        0 if !is_label => lines[at] = "s_nop 0".into(),
        1 => {
            let next = (at + 1) % lines.len();
            lines.swap(at, next);
        }
        2 => {
            let line = lines.remove(at);
            lines.insert(other, line);
        }
        3 => {
            let (label, test) = (format!("stray{}", lines.len()), pick(rng, SIBLINGS[0]));
            lines.insert(at.max(other), format!("{label}:"));
            lines.insert(at.min(other), format!("s_cbranch_{test} {label}"));
        }
        _ => {
            let words = SIBLINGS.iter().flat_map(|row| row.iter().map(move |word| (word, row)));
            let found: Vec<_> = words.filter(|(word, _)| lines[at].contains(**word)).collect();
            if let Some((word, row)) = rng.choice(found) {
                lines[at] = lines[at].replacen(word, pick(rng, row), 1);
            }
        }
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

struct Writer<'a> {
    rng: &'a mut Rng,
    machine: Machine,
    groups: Vec<&'static [&'static str]>,
    labels: usize,
    /// Templates that may still be chosen freely.
    left: usize,
}

impl Writer<'_> {
    fn body(&mut self, depth: usize) -> String {
        let statement = |this: &mut Self| {
            let is_free = this.left > 0 && depth < 4;
            this.left = this.left.saturating_sub(1);
            let group = if is_free { pick(this.rng, &this.groups) } else { GROUPS[0].1 };
            let template = pick(this.rng, group);
            this.fill(template, depth)
        };
        (0..self.rng.usize(1..4)).map(|_| statement(self)).collect::<Vec<_>>().join(";")
    }

    fn mask(&self, first: usize) -> String {
        mask(self.machine, first)
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        self.labels += 1;
        let machine = self.machine;
        let template = template.replace('@', &self.labels.to_string());
        let template = template.replace('#', &machine.lanes.to_string());
        let (buffer, shift) = (pick(self.rng, &[2, 4]), pick(self.rng, &[2, 4]));
        let accesses = &ACCESSES[..ACCESSES.len() - if shift == 4 { 0 } else { 2 }];
        let mut template = template;
        for (hole, address, base) in [("$u", "$P", "$G"), ("$U", "$W", "off")].repeat(2) {
            let access = pick(self.rng, accesses).replace('&', address).replace('%', base);
            template = template.replacen(hole, &access, 1);
        }
        let edge = pick(self.rng, &[1 << 31, 0u32]).wrapping_sub(pick(self.rng, &[4, 34, 66, 80]));
        // These, `$M` and `$S` are the same throughout a template.
        let (mask, scalar) = (12 + 2 * self.rng.usize(..2), self.rng.u8(8..11));
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "v" => format!("v{}", self.rng.u8(1..5)),
                "s" => format!("s{}", self.rng.u8(8..11)),
                "S" => format!("s{scalar}"),
                "n" => self.rng.u8(..8).to_string(),
                "m" if self.rng.u8(..3) == 0 => machine.vcc().into(),
                "m" => {
                    let first = 12 + 2 * self.rng.usize(..2);
                    self.mask(first)
                }
                "M" => self.mask(mask),
                "o" if machine.is_gfx900() => pick(self.rng, &["v_xor_b32", "v_add_u32"]).into(),
                "o" => pick(self.rng, &["v_xor_b32", "v_add_nc_u32"]).into(),
                "-" if machine.is_gfx900() => "v_subrev_u32".into(),
                "-" => "v_subrev_nc_u32".into(),
                "+" if machine.is_gfx900() => "v_subb_co_u32".into(),
                "+" => "v_sub_co_ci_u32".into(),
                "a" if machine.is_gfx900() => "v_add_u32".into(),
                "a" => "v_add_nc_u32".into(),
                "*" if machine.is_gfx900() => "v_addc_co_u32".into(),
                "*" => "v_add_co_ci_u32".into(),
                "k" => pick(self.rng, &[4, 16, 256, 1024, -4, -16, -256, 0, 1, 2]).to_string(),
                "z" => {
                    pick(self.rng, &[0, 4, 8, 16, 48, 256, 512, 1536, 1792, 3072, 1]).to_string()
                }
                "i" => pick(self.rng, &["0", "-1"]).into(),
                "y" => pick(self.rng, &["s_barrier", "s_barrier", "s_barrier", "s_nop 0"]).into(),
                "w" => shift.to_string(),
                "F" => format!("{edge:#x}"),
                "G" => pair('s', buffer),
                "g" => format!("s{buffer}"),
                "h" => format!("s{}", buffer + 1),
                "W" => pair('v', 20 + 2 * depth),
                "P" => format!("v{}", 20 + 2 * depth),
                "Q" => format!("v{}", 21 + 2 * depth),
                "D" => pair('s', 70 + 2 * depth),
                "d" => format!("s{}", 70 + 2 * depth),
                "e" => format!("s{}", 71 + 2 * depth),
                "K" => format!("s{}", 60 + depth),
                "R" => pair('s', 50 + 2 * depth),
                "l" => pick(self.rng, SIBLINGS[1]).trim_end_matches('_').into(),
                "c" => pick(self.rng, &["cmp_lt", "cmp_ge", "cmp_gt", "cmp_eq"]).into(),
                "b" => self.body(depth + 1),
                "A" => self.mask(20 + 4 * depth),
                "B" => self.mask(22 + 4 * depth),
                "I" => format!("v{}", 10 + depth),
                "J" => format!("s{}", 40 + depth),
                "E" => machine.exec().into(),
                "C" => machine.vcc().into(),
                "X" if machine.is_gfx900() => "vcc, ".into(),
                "X" => String::new(),
                _ => panic!("`${hole}` is no hole"),
            };
            text += rest;
        }
        text
    }
}
