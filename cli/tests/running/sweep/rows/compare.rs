//! Vector comparisons. A predicate is the set of outcomes for which it holds.

use std::cmp::Ordering;

use crate::sweep::real::Float;
use crate::sweep::row::{Quirk, Row, exact, row};

/// In the order that counts in binary over less, equal, greater and unordered.
const FLOAT: [&str; 16] = [
    "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt",
    "tru",
];
pub const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

pub fn holds(predicate: usize, outcome: Option<Ordering>) -> bool {
    predicate >> outcome.map_or(3, |ordering| ordering as i8 + 1) & 1 == 1
}

/// The bit of a class mask. It sees denormals in every mode.
fn class(x: Float) -> i128 {
    let size = match x.exponent() {
        _ if x.is_nan() => return (!x.is_signalling()).into(),
        _ if x.is_zero() => 0,
        _ if x.is_infinite() => 3,
        0 => 1,
        _ => 2,
    };
    if x.is_negative() { 5 - size } else { 6 + size }
}

fn of_shape(shape: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for t in ["u16", "i16", "u32", "i32", "u64", "i64"] {
        for (predicate, name) in INTEGER.into_iter().enumerate() {
            let test = move |[a, b, _]: [i128; 3]| holds(predicate, a.partial_cmp(&b));
            rows.push(exact(format!("{shape}_{name}_{t} M = {t} {t}"), test));
        }
    }
    for (t, mask) in [("f16", "b16"), ("f32", "b32"), ("f64", "b32")] {
        for (predicate, name) in FLOAT.into_iter().enumerate() {
            // gfx700's `v_cmps` differs only in its exceptions, and gfx1100 says `t` for `tru`.
            let (signalling, short) = (shape.replace("cmp", "cmps"), name.replace("tru", "t"));
            let mut names = vec![format!("{shape}_{short}_{t}"), format!("{shape}_{name}_{t}")];
            names.dedup();
            rows.push(row(
                format!("{}|{signalling}_{name}_{t} M = {t} {t}", names.join("|")),
                move |x| {
                    let [a, b, _] = x.floats();
                    holds(predicate, a.host().partial_cmp(&b.host()))
                },
            ));
        }
        let signature = format!("{shape}_class_{t} M = {t} {mask}");
        rows.push(row(signature, |x| x.numbers[1] >> class(x.raw()[0]) & 1 == 1));
    }
    rows
}

pub fn all() -> Vec<Row> {
    let into_exec = of_shape("v_cmpx").into_iter().map(|row| row.with(Quirk::WritesExec));
    of_shape("v_cmp").into_iter().chain(into_exec).collect()
}
