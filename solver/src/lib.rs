//! Turns an assembler's answers into encoding tables, checks tables, and writes the decoder's copy.
//!
//! `docs/solver.md` describes the method. In the order of the work:
//! `numbering` and `notations` solve what all families share; `form` finds each form's fields,
//! by way of `columns` and `decide`; `family` reconciles the forms and tells them apart.

mod columns;
mod decide;
mod family;
mod form;
pub mod generate;
mod notations;
mod numbering;
mod overlap;
pub mod relate;
mod solve;
mod verify;

pub use solve::{Options, Solution, SolveError, SolvedFamily, solve};
pub use verify::{Difference, Verdict, verify};

/// The release of Z3 that is linked, such as `4.8.12.0`.
pub fn z3_version() -> &'static str {
    z3::full_version()
}
