//! Floating-point arithmetic, in all three formats.

use std::cmp::Ordering;

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Quad;

use crate::sweep::real::{F16, F32, Float, Format, NEAREST, Rules, product, sum, wide};
use crate::sweep::row::{In, Out, Quirk, Row, row};

/// A result that may be any NaN. It is quiet, unless a device passes a signalling source through.
pub fn any_nan(x: In, result: Float) -> Out {
    let format = result.format;
    let passes = x.raw().iter().any(|source| source.is_signalling());
    let open = format.sign() | (format.quiet() - 1) | if passes { format.quiet() } else { 0 };
    Out { open: if result.is_nan() { open.into() } else { 0 }, ..result.into() }
}

/// A source's NaN as the result. Outside IEEE mode some cards quiet it, and some do not.
pub fn same_nan(x: In, nan: Float) -> Out {
    let is_open = nan.is_signalling() && !x.mode.is_ieee();
    Out { open: if is_open { nan.format.quiet().into() } else { 0 }, ..nan.quieted().into() }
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

/// Rounds the product to `format`, and flushes at every step in every mode.
fn mad(x: In, format: Format, multiply: fn(Float, Float) -> Quad) -> Out {
    let [a, b, c] = x.raw().map(Float::flushed);
    let round =
        |format: Format, value| format.round(value, Rules { flush: true, ..x.mode.rules(format) });
    let total = sum(round(format, multiply(a, b)).wide(), c.wide(), x.mode.rules(format).round);
    any_nan(x, round(x.format, round(format, total).wide()))
}

/// As on later cards, it ignores the mode: it rounds to nearest, keeps denormal halves, and flushes
/// singles. No capture gives the order of the sums: the manual's is left to right, LLVM takes it as
/// a chain of `fma`, and later cards round once.
fn dot(x: In) -> Out {
    let half = |word: i128, n: usize| F16.with_bits((word >> (16 * n)) as u64);
    let [low, high] = [0, 1].map(|n| product(half(x.numbers[0], n), half(x.numbers[1], n)));
    let round = |value| F32.round(value, Rules { round: NEAREST, flush: true, saturate: false });
    let (add, step) = (|a, b| sum(a, b, NEAREST), |value| round(value).wide());
    let c = x.raw()[2].flushed().wide();
    let sums = [add(step(add(low, high)), c), add(low, step(add(high, c))), add(add(low, high), c)];
    any_nan(x, round(sums[x.reading]))
}

fn mullit(_: In, [a, b, c]: [Float; 3]) -> Quad {
    let least = f64::from(f32::MIN);
    if b.host() > least && c.host() > 0.0 { legacy_product(a, b) } else { wide(least) }
}

/// Of two NaNs, older manuals give the second and newer ones the first.
fn pick(x: In, a: Float, b: Float, wanted: Ordering) -> Float {
    match () {
        () if x.mode.is_ieee() && a.is_signalling() => a.quieted(),
        () if x.mode.is_ieee() && b.is_signalling() => b.quieted(),
        () if a.is_nan() && b.is_nan() && x.reading == 1 => a,
        () if a.is_nan() => b,
        () if b.is_nan() || a.host().total_cmp(&b.host()) == wanted => a,
        () => b,
    }
}

fn extreme(x: In, count: usize, wanted: Ordering) -> Float {
    x.floats().into_iter().take(count).reduce(|a, b| pick(x, a, b, wanted)).unwrap()
}

/// gfx1030 puts -0 below +0. gfx900 is not captured, and its manual takes them as equal.
fn median(x: In) -> Float {
    let mut all @ [a, b, c] = x.floats();
    if all.iter().any(|source| source.is_nan()) {
        return extreme(x, 3, Ordering::Less);
    }
    all.sort_by(|a, b| a.host().total_cmp(&b.host()));
    match all[2].host() {
        _ if x.reading == 0 || !x.machine.is_gfx900() => all[1],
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
    let mut rows = vec![
        rounded("v_mul_legacy_f32 f32 = f32 f32", |_, [a, b, _]| legacy_product(a, b)),
        rounded("v_fma_legacy_f32 f32 = f32 f32 f32", legacy_fma).with(Quirk::Readings),
        rounded("v_fmac_legacy_f32 f32 = f32 f32 D", legacy_fma).with(Quirk::Readings),
        rounded("v_mullit_f32 f32 = f32 f32 f32", mullit),
        row("v_mad_legacy_f32 f32 = f32 f32 f32", |x| mad(x, F32, legacy_product)),
        row("v_dot2_f32_f16 f32 = 2f16 2f16 f32", dot).with(Quirk::Readings),
        row("v_dot2c_f32_f16 f32 = 2f16 2f16 D", dot).with(Quirk::Readings).with(Quirk::Plain),
        // These two are legacy only in that they zero the high half.
        row("v_mad_legacy_f16 f16 = f16 f16 f16", |x| mad(x, x.format, product)),
        rounded("v_fma_legacy_f16 f16 = f16 f16 f16", fma),
        rounded("v_pk_fmac_f16 2f16 = 2f16 2f16 D", fma).with(Quirk::Plain),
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
