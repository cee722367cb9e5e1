//! Conversions. A source is flushed by its own format's mode, and a result rounded by its own.

use rustc_apfloat::{Float as _, Round};

use super::float::same_nan;
use crate::sweep::real::{F16, F32, Float, Format, Rules, wide};
use crate::sweep::row::{In, Out, Quirk, Row, row};
use crate::sweep::values::{Type, signed};

/// A NaN keeps its sign and the top of its payload. Narrowing always quiets it.
fn convert(x: In, a: Float, to: Format, rules: Rules) -> Out {
    if !a.is_nan() {
        return to.round(a.wide(), rules).into();
    }
    let payload = (a.bits << (64 - a.format.fraction())) >> (64 - to.fraction());
    let nan = to.with_bits(to.infinity().bits | payload).signed(a.is_negative());
    if to.0 > a.format.0 { same_nan(x, nan) } else { nan.quieted().into() }
}

/// The host's cast saturates, and turns a NaN into zero.
fn integer(x: f64, kind: &str) -> i128 {
    Type::parse(kind).saturate(x as i128)
}

/// On cards these two send a NaN to the limit of its sign, though the manuals say zero.
fn floor(x: In, bias: f64) -> i128 {
    let a = x.floats()[0];
    let number = if a.is_nan() { F32.infinity().signed(a.is_negative()) } else { a }.host();
    integer((number + bias).floor(), "i32")
}

/// Rounds by the mode, as captured on cards, and replaces one byte of the third source.
fn insert_byte(x: In) -> i128 {
    let rounded = x.floats()[0].wide().round_to_integral(x.mode.rules(F32).round).value;
    let (byte, shift) =
        (integer(F32.narrow(rounded, Round::TowardZero).host(), "u8"), x.numbers[1] % 4 * 8);
    x.numbers[2] & !(0xff << shift) | byte << shift
}

fn normalized(a: Float, kind: &str) -> i128 {
    let (least, scale) = if kind == "i16" { (-1.0, 32767.0) } else { (0.0, 65535.0) };
    integer((a.host().clamp(least, 1.0) * scale).round_ties_even(), kind)
}

/// A row that puts a half of each source into one word.
fn pair(signature: impl AsRef<str>, half: impl Fn(In, Float) -> Out + 'static) -> Row {
    row(signature, move |x| {
        let [low, high] = [0, 1].map(|index| half(x, x.floats()[index]));
        let value = high.value << 16 | low.value & 0xffff;
        Out { value, open: high.open << 16 | low.open, flag: None }
    })
}

#[rustfmt::skip]
pub fn all() -> Vec<Row> {
    let truncating = |x: In| Rules { round: Round::TowardZero, ..x.mode.rules(F16) };
    let mut rows = vec![
        row("v_cvt_flr_i32_f32|v_cvt_floor_i32_f32 i32 = f32", |x| floor(x, 0.0)),
        row("v_cvt_rpi_i32_f32|v_cvt_nearest_i32_f32 i32 = f32", |x| floor(x, 0.5)),
        row("v_cvt_off_f32_i4 f32 = b32", |x| F32.nearest(signed(x.numbers[0], 4) as f64 / 16.0)),
        row("v_cvt_pk_u8_f32 b32 = f32 u32 b32", insert_byte),
        row("v_cvt_pkaccum_u8_f32 b32 = f32 u32 D", insert_byte),
        pair("v_cvt_pkrtz_f16_f32 b32 = f32 f32", move |x, a| convert(x, a, F16, truncating(x))).with(Quirk::Unclamped),
        pair("v_cvt_pk_rtz_f16_f32 b32 = f32 f32", move |x, a| convert(x, a, F16, truncating(x))).with(Quirk::Unclamped).with(Quirk::IgnoresOmod),
        pair("v_pack_b32_f16 b32 = f16 f16", |x, a| if a.is_nan() { same_nan(x, a) } else { a.into() }).with(Quirk::Unclamped),
    ];
    for (to, from) in [("f16", "f32"), ("f32", "f16"), ("f32", "f64"), ("f64", "f32")] {
        rows.push(row(format!("v_cvt_{to}_{from} {to} = {from}"), |x| convert(x, x.floats()[0], x.format, x.rules())));
    }
    for (f, i) in [("f16", "i16"), ("f16", "u16"), ("f32", "i32"), ("f32", "u32"), ("f64", "i32"), ("f64", "u32")] {
        rows.push(row(format!("v_cvt_{f}_{i} {f} = {i}"), |x| x.round(wide(x.numbers[0] as f64))));
        rows.push(row(format!("v_cvt_{i}_{f} {i} = {f}"), move |x| integer(x.floats()[0].host(), i)));
    }
    for i in ["i16", "u16"] {
        rows.push(row(format!("v_cvt_norm_{i}_f16 {i} = f16"), move |x| normalized(x.floats()[0], i)));
        rows.push(pair(format!("v_cvt_pk_{i}_f32 b32 = f32 f32"), move |_, a| integer(a.host(), i).into()));
        rows.push(row(format!("v_cvt_{}32_{i} b32 = {i}", &i[..1]), |x| x.numbers[0]));
        rows.extend(["f16", "f32"].map(|f| pair(format!("v_cvt_pknorm_{i}_{f}|v_cvt_pk_norm_{i}_{f} b32 = {f} {f}"), move |_, a| normalized(a, i).into())));
    }
    for byte in 0..4 {
        rows.push(row(format!("v_cvt_f32_ubyte{byte} f32 = b32"), move |x| F32.nearest((x.numbers[0] >> (8 * byte) & 0xff) as f64)));
    }
    rows
}
