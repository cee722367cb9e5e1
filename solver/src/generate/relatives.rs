//! Writes what the decoder knows of the processors that have no tables of their own.

use std::fmt::Write;

use wavelift_encoding::table::{Changes, Relation};

use super::literal::Literal;
use super::{HEADER, variant};

/// The file `relatives.rs`. `relatives` are in the order of their variants, and `all` has the
/// unrelated processors too.
pub(super) fn source(relatives: &[&Relation], all: &[Relation]) -> String {
    let mut distinct: Vec<&Changes> = Vec::new();
    let mut rows = String::new();
    for Relation { target, nearest, changes, .. } in relatives {
        let at = distinct.iter().position(|it| *it == changes).unwrap_or_else(|| {
            distinct.push(changes);
            distinct.len() - 1
        });
        let solved = variant(nearest);
        let _ = writeln!(
            rows,
            "    Relative {{ name: {target:?}, solved: Target::{solved}, changes: &CHANGES_{at} }},"
        );
    }
    let others =
        Vec::from_iter(all.iter().filter_map(|it| Some((&it.target, it.unrelated.as_ref()?))));
    let mut source = format!(
        "{HEADER}
use crate::shorthand::*;
use crate::Target;
use crate::relatives::Relative;

/// In the order of their variants.
pub(crate) static RELATIVES: [Relative; {}] = [
{rows}];

/// The processors that no tables serve, with the reason.
pub(crate) static UNRELATED: [(&str, &str); {}] = [
{}];
",
        relatives.len(),
        others.len(),
        others.iter().map(|row| format!("    {row:?},\n")).collect::<String>(),
    );
    for (at, changes) in distinct.into_iter().enumerate() {
        let _ = write!(source, "\nstatic CHANGES_{at}: Changes = ");
        changes.write(&mut source);
        source.push_str(";\n");
    }
    source
}
