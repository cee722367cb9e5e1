//! The approximate instructions. All ignore the rounding mode.

use std::f64::consts::TAU;

use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Quad;

use super::float::keeps_signalling;
use crate::sweep::real::{F16, Float, NEAREST, Rules, reciprocal, wide};
use crate::sweep::row::{In, Quirk, Row, row};

/// Two of Newton's steps from the host's answer leave an error far below a double's last place.
fn inverse_root(a: f64) -> Quad {
    let mut root = wide(1.0 / a.sqrt());
    for _ in (0..2).filter(|_| a > 0.0 && a.is_finite()) {
        let square = (root * root).value;
        let error = (-square).mul_add(wide(a), wide(1.0)).value;
        root = root.scalbn(-1).mul_add(error, root).value;
    }
    root
}

/// The sine of `turns`, plus some quarter turns. Reducing in turns is exact.
fn sine(x: In, turns: f64, quarters: f64) -> f64 {
    // Before gfx9, what is beyond 256 turns counts as zero.
    let is_beyond = x.machine.major() < 9 && turns.is_finite() && turns.abs() > 256.0;
    let turns = if is_beyond { 0.0 } else { turns };
    let part = turns % 1.0;
    let nearest = (4.0 * part).round();
    let (sin, cos) = (TAU * (part - nearest / 4.0)).sin_cos();
    match [sin, cos, -sin, -cos][(nearest + quarters).rem_euclid(4.0) as usize] {
        // Only the sine of -0 is -0.
        0.0 if turns == 0.0 => turns,
        result => result + 0.0,
    }
}

/// The host's answer, or one just beside it. After rounding, the three cover an error of less than
/// one unit in the last place of an `f32`, and 0.51 of an `f16`: the manuals' bounds.
fn within_bound(x: In, answer: f64) -> Quad {
    let slack = if x.format == F16 { 2f64.powi(-18) } else { 2f64.powi(-25) };
    wide(answer * [1.0, 1.0 - slack, 1.0 + slack][x.reading % 3])
}

fn approximate(name: &str, t: &str, model: fn(In, f64) -> Quad) -> Row {
    // In `f32`, only the sine and cosine handle denormals.
    let always_flushes = t == "f32" && !["sin", "cos"].contains(&name);
    let (is_clamped, is_zeroed) =
        (name.ends_with("clamp"), ["rcp_legacy", "rsq_legacy"].contains(&name));
    let only_below = name == "log_clamp";
    let row = row(format!("v_{name}_{t} {t} = {t}"), move |x| -> Float {
        let a = if always_flushes { x.raw()[0].flushed() } else { x.floats()[0] };
        let rules = Rules { round: NEAREST, flush: always_flushes || x.rules().flush, ..x.rules() };
        match x.format.round(model(x, a.host()), rules) {
            _ if a.is_nan() && keeps_signalling(x) => a,
            _ if a.is_nan() => a.quieted(),
            pole if pole.is_infinite() && is_zeroed => pole.zeroed(),
            pole if pole.is_infinite() && is_clamped && (pole.is_negative() || !only_below) => {
                x.format.with_bits(pole.bits - 1)
            }
            // On cards, a pole counts as an overflow.
            pole if pole.is_infinite() && a.is_finite() => {
                x.format.overflow(pole.is_negative(), rules)
            }
            result => result,
        }
    });
    let row = row.with(Quirk::RoundsToNearest).with(Quirk::Readings);
    match name {
        _ if !always_flushes => row,
        _ if name.contains('_') => row.with(Quirk::MayAlwaysScale),
        _ => row.with(Quirk::AlwaysScales),
    }
}

pub fn all() -> Vec<Row> {
    let mut rows = Vec::new();
    for t in ["f16", "f32", "f64"] {
        for name in ["rcp", "rcp_iflag", "rcp_clamp", "rcp_legacy"] {
            rows.push(approximate(name, t, |_, a| reciprocal(wide(a))));
        }
        for name in ["exp", "exp_legacy"] {
            rows.push(approximate(name, t, |x, a| within_bound(x, a.exp2())));
        }
        for name in ["log", "log_legacy", "log_clamp"] {
            rows.push(approximate(name, t, |x, a| within_bound(x, a.log2())));
        }
        for name in ["rsq", "rsq_clamp", "rsq_legacy"] {
            rows.push(approximate(name, t, |_, a| inverse_root(a)));
        }
        rows.extend([
            approximate("sqrt", t, |_, a| wide(a.sqrt())),
            approximate("sin", t, |x, a| within_bound(x, sine(x, a, 0.0))),
            approximate("cos", t, |x, a| within_bound(x, sine(x, a, 1.0))),
        ]);
    }
    rows
}
