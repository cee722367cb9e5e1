//! Float arithmetic in three formats and four rounding directions, written in the IR.
//!
//! Every float is passed as its bit pattern: a `U32` for half and single precision, a `U64` for
//! double. What the host and a good device have an operation for is that operation, which
//! [`crate::passes::lower`] replaces where a device gets it wrong. The rest is built from
//! integers and from float operations that meet no denormal, which every device does alike.

mod approximate;
mod arithmetic;
mod bits;
mod class;
mod compound;
mod convert;
mod division;
mod dot;
mod exact;
mod format;
pub(crate) mod hard_cases;
mod round;
#[cfg(test)]
pub(crate) mod tests;
mod two_over_pi;

pub(crate) use dot::{DotFormat, aligned_dot};
pub(crate) use exact::{product_error, round_to_odd, sum_to_odd, two_sum};
pub(crate) use format::Format;
pub use format::Rounding;
pub(crate) use round::Unrounded;

use crate::ir::Builder;

/// The operations of one format under one mode. All keep denormal operands.
#[derive(Clone, Copy)]
pub(crate) struct Floats<'a> {
    pub ir: &'a Builder,
    pub format: Format,
    pub rounding: Rounding,
    /// A result becomes the zero of its sign if it is below the smallest normal number after
    /// rounding to full precision, as though the exponent had no lower bound.
    pub flush_results: bool,
    /// `MODE.FP16_OVFL`: a half that overflows gives the largest finite number.
    pub saturates: bool,
}

impl<'a> Floats<'a> {
    /// Rounds to nearest even, and keeps denormals.
    pub fn new(ir: &'a Builder, format: Format) -> Self {
        let rounding = Rounding::NearestEven;
        Floats { ir, format, rounding, flush_results: false, saturates: false }
    }

    /// Whether the device's own arithmetic will do.
    pub fn is_fast(&self) -> bool {
        self.ir.is_fast() && self.format == Format::Single
    }

    /// Another format, in the default mode.
    fn plain(&self, format: Format) -> Self {
        Floats::new(self.ir, format)
    }
}
