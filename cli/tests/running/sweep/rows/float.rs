//! Floating-point arithmetic, in all three formats.

use std::cmp::Ordering;

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Quad;

use crate::sweep::real::{F32, Float, Format, NEAREST, Rules, product, sum, wide};
use crate::sweep::row::{In, Out, Quirk, Row, row};

/// A result that may be any NaN. It is quiet, unless a device passes a signalling source through.
pub fn any_nan(x: In, result: Float) -> Out {
    let format = result.format;
    let passes = x.raw().iter().any(|source| source.is_signalling());
    let open = format.sign() | (format.quiet() - 1) | if passes { format.quiet() } else { 0 };
    Out { open: if result.is_nan() { open.into() } else { 0 }, ..result.into() }
}

/// A source's NaN as the result. Outside IEEE mode gfx1100 does not quiet it, and no capture says
/// whether earlier cards do.
pub fn same_nan(x: In, nan: Float) -> Out {
    if keeps_signalling(x) {
        return nan.into();
    }
    let is_open = nan.is_signalling() && !x.mode.is_ieee();
    Out { open: if is_open { nan.format.quiet().into() } else { 0 }, ..nan.quieted().into() }
}

pub fn keeps_signalling(x: In) -> bool {
    x.machine.major() == 11 && !x.mode.is_ieee()
}

/// A row that rounds its model's exact answer.
fn rounded(signature: impl AsRef<str>, model: fn(In, [Float; 3]) -> Quad) -> Row {
    row(signature, move |x| any_nan(x, x.round(model(x, x.floats()))))
}

fn plus(x: In, a: Quad, b: Float) -> Quad {
    sum(a, b.wide(), x.rules().round)
}

fn fma(x: In, [a, b, c]: [Float; 3]) -> Quad {
    plus(x, product(a, b), c)
}

/// Direct3D 9's rule: zero times anything is +0.
fn legacy_product(a: Float, b: Float) -> Quad {
    if a.is_zero() || b.is_zero() { Quad::ZERO } else { product(a, b) }
}

/// With a zero factor, RDNA 2's manual adds +0, and RDNA 3's gives the addend, even if it is -0.
fn legacy_fma(x: In, [a, b, c]: [Float; 3]) -> Quad {
    let skips_sum = x.reading == 1 && (a.is_zero() || b.is_zero());
    if skips_sum { c.wide() } else { plus(x, legacy_product(a, b), c) }
}

/// On gfx1100 it has no denormals in any mode, and rocjitsu adds the +0.
fn flushing_legacy_fma(x: In) -> Out {
    let sum = legacy_fma(x, x.raw().map(Float::flushed));
    any_nan(x, F32.round(sum, Rules { flush: true, ..x.rules() }))
}

/// Rounds the product to `format`, and flushes at every step in every mode.
fn mad(x: In, format: Format, multiply: fn(Float, Float) -> Quad) -> Out {
    let [a, b, c] = x.raw().map(Float::flushed);
    let round =
        |format: Format, value| format.round(value, Rules { flush: true, ..x.mode.rules(format) });
    let total = sum(round(format, multiply(a, b)).wide(), c.wide(), x.mode.rules(format).round);
    any_nan(x, round(x.format, round(format, total).wide()))
}

fn mullit(_: In, [a, b, c]: [Float; 3]) -> Quad {
    let least = f64::from(f32::MIN);
    if b.host() > least && c.host() > 0.0 { legacy_product(a, b) } else { wide(least) }
}

/// Of two NaNs, older manuals give the second, and that of RDNA 3 the first.
fn pick(x: In, a: Float, b: Float, wanted: Ordering) -> Float {
    match () {
        () if x.mode.is_ieee() && a.is_signalling() => a.quieted(),
        () if x.mode.is_ieee() && b.is_signalling() => b.quieted(),
        () if a.is_nan() && b.is_nan() && (x.reading == 1 || x.machine.major() == 11) => a,
        () if a.is_nan() => b,
        () if b.is_nan() || a.host().total_cmp(&b.host()) == wanted => a,
        () => b,
    }
}

/// Before gfx9, a choice among floats never flushes them.
fn candidates(x: In) -> [Float; 3] {
    if x.machine.major() < 9 { x.raw() } else { x.floats() }
}

/// The first two by `first`, and that and the third the other way.
fn clamping(x: In, first: Ordering) -> Float {
    let [a, b, c] = candidates(x);
    pick(x, pick(x, a, b, first), c, first.reverse())
}

/// Direct3D 9's: the second source, unless the first passes the test.
fn legacy_choice(x: In, test: fn(&f64, &f64) -> bool) -> Float {
    let [a, b, _] = candidates(x);
    if test(&a.host(), &b.host()) { a } else { b }
}

fn extreme(x: In, count: usize, wanted: Ordering) -> Float {
    candidates(x).into_iter().take(count).reduce(|a, b| pick(x, a, b, wanted)).unwrap()
}

/// gfx1030 puts -0 below +0. Earlier cards are not captured, and their manuals take them as equal.
fn median(x: In) -> Float {
    let mut all @ [a, b, c] = candidates(x);
    if all.iter().any(|source| source.is_nan()) {
        return extreme(x, 3, Ordering::Less);
    }
    all.sort_by(|a, b| a.host().total_cmp(&b.host()));
    match all[2].host() {
        _ if x.reading == 0 || x.machine.major() >= 10 => all[1],
        most if most == a.host() => pick(x, b, c, Ordering::Greater),
        most if most == b.host() => pick(x, a, c, Ordering::Greater),
        _ => pick(x, a, b, Ordering::Greater),
    }
}

/// A row of one float, and perhaps an integer, that hands a NaN on.
fn unary(signature: String, model: fn(In, Float) -> Float) -> Row {
    row(signature, move |x| match x.floats()[0] {
        a if a.is_nan() => same_nan(x, a),
        a => model(x, a).into(),
    })
}

/// It stays below one, and an integer gives +0 in every rounding mode.
fn fract(x: In, a: Float) -> Float {
    let floor = a.host().floor();
    let below_one = x.format.with_bits(x.format.nearest(1.0).bits - 1);
    match x.round(plus(x, wide(-floor), a)) {
        result if result.is_zero() => result.abs(),
        result if result.host() == 1.0 => below_one,
        result => result,
    }
}

fn frexp(a: Float) -> (Float, i128) {
    if a.is_zero() || !a.is_finite() {
        return (a, 0);
    }
    let exponent = a.wide().ilogb() + 1;
    (a.format.narrow(a.wide().scalbn(-exponent), NEAREST), exponent.into())
}

fn ldexp(x: In, a: Float) -> Float {
    x.round(a.wide().scalbn(x.numbers[1].clamp(-5000, 5000) as i32))
}

/// The face, its two coordinates, and twice the major axis. Ties go to Z, and then to Y. Denormals
/// compare as zero in every mode, but a coordinate is copied as it is.
fn cube(x: In, which: usize) -> Float {
    let [a, b, c] = x.raw();
    let size = |axis: Float| axis.flushed().abs().host();
    let (axis, major) = match () {
        () if size(c) >= size(a) && size(c) >= size(b) => (2, c),
        () if size(b) >= size(a) => (1, b),
        () => (0, a),
    };
    let is_back = major.flushed().host() < 0.0;
    let flip = |x: Float| if is_back { x.negated() } else { x };
    let [s, t] = [[flip(c).negated(), b.negated()], [a, flip(c)], [flip(a), b.negated()]][axis];
    let face = F32.nearest((2 * axis + usize::from(is_back)) as f64);
    // Only rounding down keeps a negative zero, as if +0 were added.
    let twice = plus(x, major.flushed().wide().scalbn(1), F32.with_bits(0));
    let twice = if major.is_nan() { major } else { x.round(twice) };
    let result = [face, s, t, twice][which];
    if result.is_nan() && x.mode.is_ieee() { result.quieted() } else { result }
}

#[rustfmt::skip]
fn of_format(t: &str) -> Vec<Row> {
    let format = Format(t[1..].parse().unwrap());
    let (two, three) = (format!("{t} = {t} {t}"), format!("{t} = {t} {t} {t}"));
    let integer = if t == "f16" { "i16" } else { "i32" };
    let unfused = |signature: String| row(signature, move |x| mad(x, format, product));
    let integral = |name: &str, to: fn(f64) -> f64| {
        row(format!("v_{name}_{t} {t} = {t}"), move |x| any_nan(x, format.nearest(to(x.floats()[0].host()))))
    };
    let mut rows = vec![
        rounded(format!("v_sub_{t} {two}"), |x, [a, b, _]| plus(x, a.wide(), b.negated())),
        rounded(format!("v_subrev_{t} {two}"), |x, [a, b, _]| plus(x, b.wide(), a.negated())),
        rounded(format!("v_fmac_{t} {two} D"), fma),
        rounded(format!("v_fmaak_{t} {two} #{t}"), fma),
        rounded(format!("v_fmamk_{t} {t} = {t} #{t} {t}"), fma),
        unfused(format!("v_mad_{t} {three}")),
        unfused(format!("v_mac_{t} {two} D")).with(Quirk::KeepsHalf),
        unfused(format!("v_madak_{t} {two} #{t}")).with(Quirk::KeepsHalf),
        unfused(format!("v_madmk_{t} {t} = {t} #{t} {t}")).with(Quirk::KeepsHalf),
        row(format!("v_min3_{t} {three}"), |x| extreme(x, 3, Ordering::Less)).with(Quirk::Readings),
        row(format!("v_max3_{t} {three}"), |x| extreme(x, 3, Ordering::Greater)).with(Quirk::Readings),
        row(format!("v_minmax_{t} {three}"), |x| clamping(x, Ordering::Less)).with(Quirk::Readings),
        row(format!("v_maxmin_{t} {three}"), |x| clamping(x, Ordering::Greater)).with(Quirk::Readings),
        row(format!("v_med3_{t} {three}"), median).with(Quirk::Readings),
        integral("floor", f64::floor),
        integral("ceil", f64::ceil),
        integral("trunc", f64::trunc),
        integral("rndne", f64::round_ties_even),
        unary(format!("v_fract_{t} {t} = {t}"), fract),
        unary(format!("v_ldexp_{t} {t} = {t} {integer}"), ldexp),
        unary(format!("v_frexp_mant_{t} {t} = {t}"), |_, a| frexp(a).0),
        row(format!("v_frexp_exp_{integer}_{t} {integer} = {t}"), |x| frexp(x.floats()[0]).1),
    ];
    for (stem, e) in [("v", t.to_owned()), ("v_pk", format!("2{t}"))] {
        rows.extend([
            rounded(format!("{stem}_add_{t} {e} = {e} {e}"), |x, [a, b, _]| plus(x, a.wide(), b)),
            rounded(format!("{stem}_mul_{t} {e} = {e} {e}"), |_, [a, b, _]| product(a, b)),
            rounded(format!("{stem}_fma_{t} {e} = {e} {e} {e}"), fma),
            row(format!("{stem}_min_{t} {e} = {e} {e}"), |x| extreme(x, 2, Ordering::Less)).with(Quirk::Readings),
            row(format!("{stem}_max_{t} {e} = {e} {e}"), |x| extreme(x, 2, Ordering::Greater)).with(Quirk::Readings),
        ]);
    }
    rows
}

#[rustfmt::skip]
pub fn all() -> Vec<Row> {
    let packed_fmac = rounded("v_pk_fmac_f16 2f16 = 2f16 2f16 D", fma).with(Quirk::NoSigns);
    let mut rows = vec![
        rounded("v_mul_legacy_f32|v_mul_dx9_zero_f32 f32 = f32 f32", |_, [a, b, _]| legacy_product(a, b)),
        rounded("v_fma_legacy_f32 f32 = f32 f32 f32", legacy_fma).with(Quirk::Readings),
        rounded("v_fmac_legacy_f32 f32 = f32 f32 D", legacy_fma).with(Quirk::Readings),
        row("v_fma_dx9_zero_f32 f32 = f32 f32 f32", flushing_legacy_fma).with(Quirk::AlwaysScales),
        row("v_fmac_dx9_zero_f32 f32 = f32 f32 D", flushing_legacy_fma).with(Quirk::AlwaysScales),
        row("v_min_legacy_f32 f32 = f32 f32", |x| legacy_choice(x, f64::lt)),
        row("v_max_legacy_f32 f32 = f32 f32", |x| legacy_choice(x, f64::ge)),
        row("v_mac_legacy_f32 f32 = f32 f32 D", |x| mad(x, F32, legacy_product)),
        rounded("v_mullit_f32 f32 = f32 f32 f32", mullit),
        row("v_mad_legacy_f32 f32 = f32 f32 f32", |x| mad(x, F32, legacy_product)),
        // These two are legacy only in that they zero the high half.
        row("v_mad_legacy_f16 f16 = f16 f16 f16", |x| mad(x, x.format, product)),
        rounded("v_fma_legacy_f16 f16 = f16 f16 f16", fma),
        packed_fmac.clone().on(|machine| machine.major() < 11),
        packed_fmac.with(Quirk::RepeatsConstants).on(|machine| machine.major() == 11),
    ];
    for (name, t) in [("mix", "f32"), ("mixlo", "f16"), ("mixhi", "f16")] {
        let both = [
            rounded(format!("v_fma_{name}_{t} {t} = f32 f32 f32"), fma),
            row(format!("v_mad_{name}_{t} {t} = f32 f32 f32"), |x| mad(x, F32, product)),
        ];
        let both = both.map(|row| row.with(Quirk::Mixed));
        rows.extend(both.map(|row| if name == "mixhi" { row.with(Quirk::WritesHigh) } else { row }));
    }
    for (which, name) in ["id", "sc", "tc", "ma"].into_iter().enumerate() {
        rows.push(row(format!("v_cube{name}_f32 f32 = f32 f32 f32"), move |x| cube(x, which)).with(Quirk::AlwaysScales));
    }
    rows.extend(["f16", "f32", "f64"].into_iter().flat_map(of_format));
    rows
}
