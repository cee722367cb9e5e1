//! The operations that stay whole in the IR for a while.

use super::{Floats, Format, Rounding, class, division};
use crate::ir::{Compound, Op, Type, Value};

impl Floats<'_> {
    /// The operation as one node if the IR has it for this format and mode, and else its parts.
    pub fn compound(&self, it: Compound, operands: &[Value]) -> Value {
        if self.format == Format::Half
            || self.rounding != Rounding::NearestEven
            || self.flush_results
        {
            return self.expand(it, operands);
        }
        let ty = match it {
            Compound::DivisionFlag | Compound::Class => Type::Bool,
            Compound::Exponent => Type::U32,
            _ => self.format.ty(),
        };
        self.ir.op(Op::Compound(it), ty, operands)
    }

    /// The operation in plain ones.
    pub fn expand(&self, it: Compound, operands: &[Value]) -> Value {
        let three = || [operands[0], operands[1], operands[2]];
        match it {
            Compound::DivisionScale => division::scale(*self, three()),
            Compound::DivisionFlag => {
                let [is_large, is_small] = division::extremes(*self, [operands[0], operands[1]]);
                self.ir.or(is_large, is_small)
            }
            Compound::DivisionScaleBack => division::scale_back(*self, three(), operands[3]),
            Compound::DivisionFixUp => division::fix_up(*self, three()),
            Compound::Class => class::is_in_class(*self, [operands[0], operands[1]]),
            Compound::Ldexp => self.ldexp(operands[0], operands[1]),
            Compound::Fraction => self.unless_nan(operands[0], self.frexp(operands[0]).0),
            Compound::Exponent => self.frexp(operands[0]).1,
        }
    }
}
