//! Vector integer instructions. A result is exact, and the harness wraps or saturates it.

use crate::support::Machine;
use crate::sweep::row::{In, Quirk, Row, exact, row};
use crate::sweep::values::{ones, signed};

/// A sum or a difference, and whether it lies outside a word.
pub fn carried(sum: i128) -> (i128, bool) {
    (sum, u32::try_from(sum).is_err())
}

/// `width` bits of an endlessly extended number, extended themselves if `is_signed`.
pub fn field(x: i128, start: u32, width: u32, is_signed: bool) -> i128 {
    let bits = (x >> start) & ones(width) as i128;
    if is_signed && width > 0 { signed(bits, width) } else { bits }
}

/// The position of the first bit that is as wanted, or -1.
pub fn find(x: i128, width: u32, wanted: bool) -> i128 {
    (0..width).find(|n| (x >> n & 1 == 1) == wanted).map_or(-1, i128::from)
}

pub fn reversed(x: i128, width: u32) -> i128 {
    (0..width).map(|n| (x >> n & 1) << (width - 1 - n)).sum()
}

/// The parts of a word, lowest first.
fn parts(x: i128, width: u32, is_signed: bool) -> impl Iterator<Item = i128> {
    (0..32 / width).map(move |n| field(x, n * width, width, is_signed))
}

fn pairs(a: i128, b: i128, width: u32, is_signed: bool) -> impl Iterator<Item = (i128, i128)> {
    parts(a, width, is_signed).zip(parts(b, width, is_signed))
}

fn join(parts: impl Iterator<Item = i128>, width: u32) -> i128 {
    (0..).zip(parts).fold(0, |all, (n, part)| all | field(part, 0, width, false) << (n * width))
}

fn sad(a: i128, b: i128, width: u32) -> i128 {
    pairs(a, b, width, false).map(|(a, b)| (a - b).abs()).sum()
}

/// A zero in the reference masks its byte.
fn masked_sad(a: i128, b: i128, width: u32) -> i128 {
    pairs(a, b, width, false).filter(|&(_, b)| b != 0).map(|(a, b)| (a - b).abs()).sum()
}

/// Four windows, each a byte further into `a`, with an accumulator of `width` bits for each.
fn quad_sad(signature: &str, sad: fn(i128, i128, u32) -> i128, width: u32) -> Row {
    let window =
        move |[a, b, c]: [i128; 3], n| sad(a >> (8 * n), b, 8) + field(c, n * width, width, false);
    exact(signature, move |all| join((0..4).map(|n| window(all, n)), width))
        .with(Quirk::Apart)
        .with(Quirk::Unclamped)
}

fn permute([a, b, c]: [i128; 3]) -> i128 {
    let byte = |n: i128| field(a << 32 | b, 8 * n as u32, 8, true);
    let pick = |selector| match selector {
        0..8 => byte(selector),
        8..12 => byte(2 * (selector - 8) + 1) >> 8,
        12 => 0,
        _ => 0xff,
    };
    join(parts(c, 8, false).map(pick), 8)
}

fn lerp([a, b, c]: [i128; 3]) -> i128 {
    join(pairs(a, b, 8, false).zip(parts(c, 8, false)).map(|((a, b), c)| (a + b + (c & 1)) / 2), 8)
}

/// The set bits of the first source that belong to lower lanes, plus the second source.
fn count_below(x: In, first_lane: u32) -> i128 {
    let below = (ones(x.lane as u32) >> first_lane) as i128;
    i128::from((x.numbers[0] & below).count_ones()) + x.numbers[1]
}

fn sorted(mut three: [i128; 3]) -> [i128; 3] {
    three.sort();
    three
}

pub fn all() -> Vec<Row> {
    let mut rows = [sums(), products(), bits()].concat();
    for t in ["i16", "u16", "i32", "u32"] {
        for (stem, t2) in [("v", t.to_owned()), ("v_pk", format!("2{t}"))] {
            rows.push(exact(format!("{stem}_min_{t} {t2} = {t2} {t2}"), |[a, b, _]| a.min(b)));
            rows.push(exact(format!("{stem}_max_{t} {t2} = {t2} {t2}"), |[a, b, _]| a.max(b)));
        }
        let three = format!("{t} = {t} {t} {t}");
        rows.push(exact(format!("v_minmax_{t} {three}"), |[a, b, c]| a.min(b).max(c)));
        rows.push(exact(format!("v_maxmin_{t} {three}"), |[a, b, c]| a.max(b).min(c)));
        for (rank, name) in ["min3", "med3", "max3"].into_iter().enumerate() {
            rows.push(exact(format!("v_{name}_{t} {three}"), move |all| sorted(all)[rank]));
        }
    }
    for (sign, is_signed) in [("i", true), ("u", false)] {
        let dot = move |width| {
            move |[a, b, c]: [i128; 3]| {
                pairs(a, b, width, is_signed).map(|(a, b)| a * b).sum::<i128>() + c
            }
        };
        let t = format!("{sign}32");
        rows.push(exact(format!("v_dot2_{t}_{sign}16 {t} = 2{sign}16 2{sign}16 {t}"), dot(16)));
        rows.push(exact(format!("v_dot4_{t}_{sign}8 {t} = b32 b32 {t}"), dot(8)));
        rows.push(exact(format!("v_dot4c_{t}_{sign}8 {t} = b32 b32 D"), dot(8)));
        rows.push(exact(format!("v_dot8_{t}_{sign}4 {t} = b32 b32 {t}"), dot(4)));
    }
    for width in [4, 8] {
        let signature = format!("v_dot{}_i32_iu{width} i32 = b32 b32 i32", 32 / width);
        let dot = move |x: In| {
            let [a, b] = [0, 1].map(|n| parts(x.numbers[n], width, x.signed[n]));
            a.zip(b).map(|(a, b)| a * b).sum::<i128>() + x.numbers[2]
        };
        rows.push(row(signature, dot).with(Quirk::ListsSignedness));
    }
    rows
}

#[rustfmt::skip]
fn sums() -> Vec<Row> {
    let is_early = |machine: Machine| machine.major() < 9;
    let with_carry = |signature, model: fn([i128; 3], i128) -> i128| row(signature, move |x| carried(model(x.numbers, x.k.into())));
    let mut rows = vec![
        exact("v_add_co_u32 u32 M = u32 u32", |[a, b, _]| carried(a + b)),
        exact("v_sub_co_u32 u32 M = u32 u32", |[a, b, _]| carried(a - b)),
        exact("v_subrev_co_u32 u32 M = u32 u32", |[a, b, _]| carried(b - a)),
        // Before gfx9 these names have a carry.
        exact("v_add_i32|v_add_u32 u32 M = u32 u32", |[a, b, _]| carried(a + b)).on(is_early),
        exact("v_sub_i32|v_sub_u32 u32 M = u32 u32", |[a, b, _]| carried(a - b)).on(is_early),
        exact("v_subrev_i32|v_subrev_u32 u32 M = u32 u32", |[a, b, _]| carried(b - a)).on(is_early),
        with_carry("v_addc_u32|v_addc_co_u32|v_add_co_ci_u32 u32 M = u32 u32 K", |[a, b, _], k| a + b + k),
        with_carry("v_subb_u32|v_subb_co_u32|v_sub_co_ci_u32 u32 M = u32 u32 K", |[a, b, _], k| a - b - k),
        with_carry("v_subbrev_u32|v_subbrev_co_u32|v_subrev_co_ci_u32 u32 M = u32 u32 K", |[a, b, _], k| b - a - k),
        exact("v_add3_u32 b32 = u32 u32 u32", |[a, b, c]| a + b + c),
        exact("v_lshl_add_u32 b32 = u32 u32 u32", |[a, b, c]| (a << (b % 32)) + c),
        exact("v_add_lshl_u32 b32 = u32 u32 u32", |[a, b, c]| (a + b) << (c % 32)),
        exact("v_xad_u32 b32 = u32 u32 u32", |[a, b, c]| (a ^ b) + c),
        exact("v_lerp_u8 b32 = b32 b32 b32", lerp),
        exact("v_sad_u8 u32 = b32 b32 u32", |[a, b, c]| sad(a, b, 8) + c),
        exact("v_sad_hi_u8 u32 = b32 b32 u32", |[a, b, c]| (sad(a, b, 8) << 16) + c),
        exact("v_sad_u16 u32 = b32 b32 u32", |[a, b, c]| sad(a, b, 16) + c),
        exact("v_sad_u32 u32 = u32 u32 u32", |[a, b, c]| sad(a, b, 32) + c),
        exact("v_msad_u8 u32 = b32 b32 u32", |[a, b, c]| masked_sad(a, b, 8) + c),
        quad_sad("v_qsad_pk_u16_u8 b64 = b64 b32 b64", sad, 16),
        quad_sad("v_mqsad_pk_u16_u8 b64 = b64 b32 b64", masked_sad, 16),
        quad_sad("v_mqsad_u32_u8 b128 = b64 b32 b128", masked_sad, 32),
    ];
    for t in ["i16", "u16", "i32", "u32"] {
        let only: fn(Machine) -> bool = if t.ends_with("32") { |it| it.major() >= 9 } else { |_| true };
        rows.extend([
            exact(format!("v_add_{t}|v_add_nc_{t} {t} = {t} {t}"), |[a, b, _]| a + b),
            exact(format!("v_sub_{t}|v_sub_nc_{t} {t} = {t} {t}"), |[a, b, _]| a - b),
            exact(format!("v_subrev_{t}|v_subrev_nc_{t} {t} = {t} {t}"), |[a, b, _]| b - a),
            exact(format!("v_pk_add_{t} 2{t} = 2{t} 2{t}"), |[a, b, _]| a + b),
            exact(format!("v_pk_sub_{t} 2{t} = 2{t} 2{t}"), |[a, b, _]| a - b),
        ].map(|row| row.on(only)));
    }
    rows
}

#[rustfmt::skip]
fn products() -> Vec<Row> {
    let mut rows = vec![
        exact("v_mul_lo_u32|v_mul_lo_i32 b32 = u32 u32", |[a, b, _]| a * b),
        exact("v_mul_lo_u16 b16 = u16 u16", |[a, b, _]| a * b).with(Quirk::Unclamped),
        exact("v_pk_mul_lo_u16 2b16 = 2u16 2u16", |[a, b, _]| a * b).with(Quirk::Unclamped),
        // The flag is the 65th bit of the result.
        exact("v_mad_u64_u32 u64 M = u32 u32 u64", |[a, b, c]| (a * b + c, (a * b + c) >> 64 != 0)),
        exact("v_mad_i64_i32 i64 M = i32 i32 i64", |[a, b, c]| (a * b + c, a * b + c < 0)),
    ];
    for (s, is_signed) in [("i", true), ("u", false)] {
        let short = move |a, b| field(a, 0, 24, is_signed) * field(b, 0, 24, is_signed);
        let mad = |[a, b, c]: [i128; 3]| a * b + c;
        rows.extend([
            exact(format!("v_mul_hi_{s}32 {s}32 = {s}32 {s}32"), |[a, b, _]| (a * b) >> 32),
            exact(format!("v_mul_{s}32_{s}24 {s}32 = b32 b32"), move |[a, b, _]| short(a, b)),
            exact(format!("v_mul_hi_{s}32_{s}24 b32 = b32 b32"), move |[a, b, _]| short(a, b) >> 32),
            exact(format!("v_mad_{s}32_{s}24 {s}32 = b32 b32 {s}32"), move |[a, b, c]| short(a, b) + c),
            exact(format!("v_mad_{s}16|v_mad_legacy_{s}16 {s}16 = {s}16 {s}16 {s}16"), mad),
            exact(format!("v_mad_{s}32_{s}16 {s}32 = {s}16 {s}16 {s}32"), mad),
            exact(format!("v_pk_mad_{s}16 2{s}16 = 2{s}16 2{s}16 2{s}16"), mad),
        ]);
    }
    rows
}

#[rustfmt::skip]
fn bits() -> Vec<Row> {
    let place = |count: i128| count as u32 % 32;
    let into_bytes = |[a, ..]: [i128; 3]| join(parts(a, 16, true).map(|half| half.clamp(0, 255)), 8);
    let mut rows = vec![
        exact("v_mov_b32 b32 = b32", |[a, ..]| a),
        // Its sources take the sign modifiers, but are never flushed.
        row("v_cndmask_b32 b32 = f32 f32 K", |x| x.numbers[usize::from(x.k)]),
        exact("v_mov_b16 b16 = b16", |[a, ..]| a).with(Quirk::NoInlineFloats),
        row("v_cndmask_b16 b16 = f16 f16 K", |x| x.numbers[usize::from(x.k)]).with(Quirk::NoInlineFloats),
        exact("v_not_b16 b16 = b16", |[a, ..]| !a),
        exact("v_and_b16 b16 = b16 b16", |[a, b, _]| a & b),
        exact("v_or_b16 b16 = b16 b16", |[a, b, _]| a | b),
        exact("v_xor_b16 b16 = b16 b16", |[a, b, _]| a ^ b),
        exact("v_not_b32 b32 = b32", |[a, ..]| !a),
        exact("v_and_b32 b32 = b32 b32", |[a, b, _]| a & b),
        exact("v_or_b32 b32 = b32 b32", |[a, b, _]| a | b),
        exact("v_xor_b32 b32 = b32 b32", |[a, b, _]| a ^ b),
        exact("v_xnor_b32 b32 = b32 b32", |[a, b, _]| !(a ^ b)),
        exact("v_or3_b32 b32 = b32 b32 b32", |[a, b, c]| a | b | c),
        exact("v_xor3_b32 b32 = b32 b32 b32", |[a, b, c]| a ^ b ^ c),
        exact("v_and_or_b32 b32 = b32 b32 b32", |[a, b, c]| a & b | c),
        exact("v_lshl_or_b32 b32 = b32 u32 b32", move |[a, b, c]| a << place(b) | c),
        exact("v_bfe_u32 b32 = u32 u32 u32", move |[a, b, c]| field(a, place(b), place(c), false)),
        exact("v_bfe_i32 b32 = i32 u32 u32", move |[a, b, c]| field(a, place(b), place(c), true)),
        exact("v_bfm_b32 b32 = u32 u32", move |[a, b, _]| (ones(place(a)) << place(b)) as i128),
        exact("v_bfi_b32 b32 = b32 b32 b32", |[a, b, c]| a & b | !a & c),
        exact("v_alignbit_b32 b32 = b32 b32 u16", move |[a, b, c]| (a << 32 | b) >> place(c)),
        exact("v_alignbyte_b32 b32 = b32 b32 u16", move |[a, b, c]| (a << 32 | b) >> place(8 * c)),
        exact("v_perm_b32 b32 = b32 b32 b32", permute),
        exact("v_bfrev_b32 b32 = b32", |[a, ..]| reversed(a, 32)),
        exact("v_bcnt_u32_b32 b32 = b32 u32", |[a, b, _]| i128::from(a.count_ones()) + b),
        row("v_mbcnt_lo_u32_b32 b32 = b32 u32", |x| count_below(x, 0)),
        row("v_mbcnt_hi_u32_b32 b32 = b32 u32", |x| count_below(x, 32)),
        exact("v_ffbl_b32|v_ctz_i32_b32 b32 = b32", |[a, ..]| find(a, 32, true)),
        exact("v_ffbh_u32|v_clz_i32_u32 b32 = u32", |[a, ..]| find(reversed(a, 32), 32, true)),
        exact("v_ffbh_i32|v_cls_i32 b32 = i32", |[a, ..]| find(reversed(a, 32), 32, a >= 0)),
        exact("v_sat_pk_u8_i16 b32 = b32", into_bytes).on(|machine| machine.major() < 11),
        exact("v_sat_pk_u8_i16 b16 = b32", into_bytes).on(|machine| machine.major() == 11),
        exact("v_cvt_pk_u16_u32 b32 = u32 u32", |[a, b, _]| join([a, b].into_iter().map(|x| x.min(0xffff)), 16)),
        exact("v_cvt_pk_i16_i32 b32 = i32 i32", |[a, b, _]| join([a, b].into_iter().map(|x| x.clamp(-0x8000, 0x7fff)), 16)),
    ];
    for (stem, p, w) in [("v", "", 16), ("v_pk", "2", 16), ("v", "", 32), ("v", "", 64)] {
        let count = format!("{p}u{}", w.min(32));
        let shifts = [
            exact(format!("{stem}_lshlrev_b{w} {p}b{w} = {count} {p}b{w}"), move |[a, b, _]| b << (a % w)).with(Quirk::Unclamped),
            exact(format!("{stem}_lshrrev_b{w} {p}b{w} = {count} {p}b{w}"), move |[a, b, _]| b >> (a % w)),
            exact(format!("{stem}_ashrrev_i{w} {p}b{w} = {count} {p}i{w}"), move |[a, b, _]| b >> (a % w)),
            exact(format!("{stem}_lshl_b{w} {p}b{w} = {p}b{w} {count}"), move |[a, b, _]| a << (b % w)),
            exact(format!("{stem}_lshr_b{w} {p}b{w} = {p}b{w} {count}"), move |[a, b, _]| a >> (b % w)),
            exact(format!("{stem}_ashr_i{w} {p}b{w} = {p}i{w} {count}"), move |[a, b, _]| a >> (b % w)),
        ];
        rows.extend(shifts.map(|shift| if w == 64 { shift.with(Quirk::OneScalar) } else { shift }));
    }
    rows
}
