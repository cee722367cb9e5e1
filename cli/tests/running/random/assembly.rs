//! Random assembly in the shapes that compilers give masked code, often with a slip or two.

use fastrand::Rng;

use crate::support::Machine;

/// Templates, in groups that a program takes or leaves together, each with its chance in 16.
///
/// `$v`, `$s` and `$m` are any vector, scalar and mask register that holds data, `$n` is a small
/// number, `$o` a vector operation, `$l` logic on masks, `$c` a comparison and `$b` a body. Each
/// depth has its own masks `$A` and `$B`, vector and scalar counters `$I` and `$J`, and return
/// address `$R`. `$E` is EXEC, `$C` is VCC, `#` the width of a mask, and `@` makes a label unique.
/// `$+`, `$-` and `$X` are spelt differently on each target.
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
/// addresses of two buffers. `v5` becomes the offset of the lane's own word, and `v6` another's.
pub fn program(rng: &mut Rng, machine: Machine, workitems: usize) -> Vec<String> {
    let taken = GROUPS.iter().filter(|group| rng.u8(..16) < group.0);
    let mut groups: Vec<_> = taken.map(|group| group.1).collect();
    match rng.u8(..6) {
        0 if workitems <= machine.lanes => groups.push(NEIGHBOURLY),
        1 if workitems <= machine.lanes => groups.extend([WANDERING; 3]),
        _ => {}
    }
    let mut writer = Writer { left: rng.usize(3..14), rng, machine, groups, labels: 0 };
    let body = [writer.body(0), writer.body(0)].join(";");
    let mut lines: Vec<_> = body.split(';').map(|line| line.trim().to_owned()).collect();
    for _ in 0..[0, 0, 1, 1, 2, 3][rng.usize(..6)] {
        slip(rng, &mut lines);
    }
    let start = format!(
        "v_lshlrev_b32 v5, 2, v0; v_mov_b32 v9, v5; v_xor_b32 v6, {}, v5",
        4 * rng.u8(1..32)
    );
    let loads = body.contains("s[2:3]") || body.contains("s[4:5]");
    let start = start.split("; ").chain(loads.then_some("s_load_dwordx2 s[2:3], s[0:1], 0"));
    let start = start.chain(loads.then_some("s_load_dwordx2 s[4:5], s[0:1], 8"));
    start.map(String::from).chain(lines).chain(["done:".into()]).collect()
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
        match self.machine.lanes {
            32 => format!("s{first}"),
            _ => format!("s[{first}:{}]", first + 1),
        }
    }

    fn fill(&mut self, template: &str, depth: usize) -> String {
        self.labels += 1;
        let machine = self.machine;
        let template = template.replace('@', &self.labels.to_string());
        let template = template.replace('#', &machine.lanes.to_string());
        // `$M` and `$S` are the same register throughout a template.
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
                "R" => format!("s[{}:{}]", 50 + 2 * depth, 51 + 2 * depth),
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
