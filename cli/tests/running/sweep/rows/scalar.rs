//! Scalar instructions.

use super::compare::{INTEGER, holds};
use super::integer::{carried, field, find, reversed};
use crate::sweep::row::{Quirk, Row, exact, row};
use crate::sweep::values::{ones, signed};

type Logic = fn(i128, i128) -> i128;

const LOGIC: [(&str, Logic); 10] = [
    ("and", |a, b| a & b),
    ("or", |a, b| a | b),
    ("xor", |a, b| a ^ b),
    ("andn1|and_not0", |a, b| !a & b),
    ("andn2|and_not1", |a, b| a & !b),
    ("orn1|or_not0", |a, b| !a | b),
    ("orn2|or_not1", |a, b| a | !b),
    ("nand", |a, b| !(a & b)),
    ("nor", |a, b| !(a | b)),
    ("xnor", |a, b| !(a ^ b)),
];

pub fn all() -> Vec<Row> {
    let mut rows = [words(), of_width(32), of_width(64)].concat();
    for count in 1..=4 {
        let signature = format!("s_lshl{count}_add_u32 u32 = u32 u32");
        rows.push(exact(signature, move |[a, b, _]| carried((a << count) + b)));
    }
    for (predicate, name) in INTEGER.into_iter().enumerate() {
        let name = name.replace("ne", "lg");
        let test = move |[a, b, _]: [i128; 3]| holds(predicate, a.partial_cmp(&b));
        for kind in ["u32", "i32", "u64"] {
            rows.push(exact(format!("s_cmp_{name}_{kind} = {kind} {kind}"), test));
            rows.push(exact(format!("s_cmpk_{name}_{kind} = {kind} #{}16", &kind[..1]), test));
        }
    }
    rows
}

fn overflowed(sum: i128) -> (i128, bool) {
    (sum, i32::try_from(sum).is_err())
}

fn nonzero(value: i128, width: u32) -> (i128, bool) {
    (value, value as u128 & ones(width) != 0)
}

#[rustfmt::skip]
fn words() -> Vec<Row> {
    vec![
        exact("s_movk_i32 i32 = #i16", |[k, ..]| k),
        row("s_cmovk_i32 i32 = #i16 D", |x| x.numbers[usize::from(!x.k)]),
        exact("s_add_u32 u32 = u32 u32", |[a, b, _]| carried(a + b)),
        exact("s_sub_u32 u32 = u32 u32", |[a, b, _]| carried(a - b)),
        row("s_addc_u32 u32 = u32 u32", |x| carried(x.numbers[0] + x.numbers[1] + i128::from(x.k))),
        row("s_subb_u32 u32 = u32 u32", |x| carried(x.numbers[0] - x.numbers[1] - i128::from(x.k))),
        exact("s_add_i32 i32 = i32 i32", |[a, b, _]| overflowed(a + b)),
        exact("s_sub_i32 i32 = i32 i32", |[a, b, _]| overflowed(a - b)),
        exact("s_addk_i32 i32 = #i16 D", |[k, d, _]| overflowed(d + k)),
        exact("s_mul_i32 i32 = i32 i32", |[a, b, _]| a * b),
        exact("s_mulk_i32 i32 = #i16 D", |[k, d, _]| d * k),
        exact("s_mul_hi_u32 u32 = u32 u32", |[a, b, _]| (a * b) >> 32),
        exact("s_mul_hi_i32 i32 = i32 i32", |[a, b, _]| (a * b) >> 32),
        exact("s_abs_i32 i32 = i32", |[a, ..]| nonzero(a.abs(), 32)),
        exact("s_absdiff_i32 i32 = i32 i32", |[a, b, _]| nonzero(signed(a - b, 32).abs(), 32)),
        exact("s_min_i32 i32 = i32 i32", |[a, b, _]| (a.min(b), a < b)),
        exact("s_min_u32 u32 = u32 u32", |[a, b, _]| (a.min(b), a < b)),
        exact("s_max_i32 i32 = i32 i32", |[a, b, _]| (a.max(b), a > b)),
        exact("s_max_u32 u32 = u32 u32", |[a, b, _]| (a.max(b), a > b)),
        exact("s_sext_i32_i8 i32 = b32", |[a, ..]| signed(a, 8)),
        exact("s_sext_i32_i16 i32 = b32", |[a, ..]| signed(a, 16)),
        exact("s_pack_ll_b32_b16 b32 = b32 b32", |[a, b, _]| b << 16 | a & 0xffff),
        exact("s_pack_lh_b32_b16 b32 = b32 b32", |[a, b, _]| b & !0xffff | a & 0xffff),
        exact("s_pack_hl_b32_b16 b32 = b32 b32", |[a, b, _]| b << 16 | a >> 16),
        exact("s_pack_hh_b32_b16 b32 = b32 b32", |[a, b, _]| b & !0xffff | a >> 16),
        exact("s_flbit_i32|s_cls_i32 i32 = i32", |[a, ..]| find(reversed(a, 32), 32, a >= 0)),
        exact("s_flbit_i32_i64|s_cls_i32_i64 i32 = i64", |[a, ..]| find(reversed(a, 64), 64, a >= 0)),
        exact("s_bitreplicate_b64_b32 b64 = b32", |[a, ..]| (0..64).map(|n| (a >> (n / 2) & 1) << n).sum::<i128>()),
    ]
}

#[rustfmt::skip]
fn of_width(w: u32) -> Vec<Row> {
    let place = move |count: i128| count as u32 % w;
    let size = |control: i128| control as u32 >> 16 & 0x7f;
    let quads = move |a: i128| (0..w / 4).filter(move |quad| a >> (4 * quad) & 15 != 0);
    let set_bits = |a: i128| i128::from(a.count_ones());
    let mut rows = vec![
        exact(format!("s_mov_b{w} b{w} = b{w}"), |[a, ..]| a),
        row(format!("s_cmov_b{w} b{w} = b{w} D"), |x| x.numbers[usize::from(!x.k)]),
        row(format!("s_cselect_b{w} b{w} = b{w} b{w}"), |x| x.numbers[usize::from(!x.k)]),
        exact(format!("s_not_b{w} b{w} = b{w}"), move |[a, ..]| nonzero(!a, w)),
        exact(format!("s_lshl_b{w} b{w} = b{w} u32"), move |[a, b, _]| nonzero(a << place(b), w)),
        exact(format!("s_lshr_b{w} b{w} = b{w} u32"), move |[a, b, _]| nonzero(a >> place(b), w)),
        exact(format!("s_ashr_i{w} i{w} = i{w} u32"), move |[a, b, _]| nonzero(a >> place(b), w)),
        exact(format!("s_bfe_u{w} u{w} = u{w} u32"), move |[a, b, _]| nonzero(field(a, place(b), size(b), false), w)),
        exact(format!("s_bfe_i{w} i{w} = i{w} u32"), move |[a, b, _]| nonzero(field(a, place(b), size(b), true), w)),
        exact(format!("s_bfm_b{w} b{w} = u32 u32"), move |[a, b, _]| (ones(place(a)) << place(b)) as i128),
        exact(format!("s_brev_b{w} b{w} = b{w}"), move |[a, ..]| reversed(a, w)),
        exact(format!("s_bcnt0_i32_b{w} i32 = b{w}"), move |[a, ..]| nonzero(i128::from(w) - set_bits(a), 32)),
        exact(format!("s_bcnt1_i32_b{w} i32 = b{w}"), move |[a, ..]| nonzero(set_bits(a), 32)),
        exact(format!("s_ff0_i32_b{w} i32 = b{w}"), move |[a, ..]| find(a, w, false)),
        exact(format!("s_ff1_i32_b{w}|s_ctz_i32_b{w} i32 = b{w}"), move |[a, ..]| find(a, w, true)),
        exact(format!("s_flbit_i32_b{w}|s_clz_i32_u{w} i32 = b{w}"), move |[a, ..]| find(reversed(a, w), w, true)),
        exact(format!("s_bitset0_b{w} b{w} = u32 D"), move |[a, d, _]| d & !(1 << place(a))),
        exact(format!("s_bitset1_b{w} b{w} = u32 D"), move |[a, d, _]| d | 1 << place(a)),
        exact(format!("s_bitcmp0_b{w} = b{w} u32"), move |[a, b, _]| a >> place(b) & 1 == 0),
        exact(format!("s_bitcmp1_b{w} = b{w} u32"), move |[a, b, _]| a >> place(b) & 1 == 1),
        exact(format!("s_wqm_b{w} b{w} = b{w}"), move |[a, ..]| nonzero(quads(a).map(|quad| 15 << (4 * quad)).sum(), w)),
        exact(format!("s_quadmask_b{w} b{w} = b{w}"), move |[a, ..]| nonzero(quads(a).map(|quad| 1 << quad).sum(), w)),
    ];
    for (names, logic) in LOGIC {
        let spell = |end: &str| Vec::from_iter(names.split('|').map(|name| format!("s_{name}{end}_b{w}"))).join("|");
        let model = move |[a, b, _]: [i128; 3]| nonzero(logic(a, b), w);
        let of_exec = |kind| exact(format!("{} b{w} = b{w}", spell(kind)), model).with(Quirk::WritesExec);
        rows.push(exact(format!("{} b{w} = b{w} b{w}", spell("")), model));
        rows.extend([of_exec("_saveexec").with(Quirk::SavesExec), of_exec("_wrexec")]);
    }
    rows
}
