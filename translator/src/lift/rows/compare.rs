//! Comparisons. Their names are regular, so the rows are one for each predicate and one for each
//! type, not one for each of the hundreds of combinations.

use super::bits::Order;
use crate::ir::{Builder, Compound, Value};
use crate::lift::context::{Context, Lifted};
use crate::lift::kind::{B32, B64, F16, F32, F64, I16, I32, I64, Kind, U16};
use crate::lift::wave::EXEC;
use crate::numerics::Floats;
use crate::{Reason, Register};

pub(super) fn row(cx: &mut Context) -> Option<Lifted> {
    let (rest, type_name) = cx.opcode.name().rsplit_once('_')?;
    let (shape, predicate) = rest.rsplit_once('_')?;
    let kind = match type_name {
        "u16" => U16,
        "i16" => I16,
        "u32" => B32,
        "i32" => I32,
        "u64" => B64,
        "i64" => I64,
        "f16" => F16,
        "f32" => F32,
        "f64" => F64,
        _ => return None,
    };
    let comparison = Comparison { predicate, kind };
    Some(match shape {
        "v_cmp" => comparison.vector(cx).map(drop),
        "v_cmpx" => comparison.vector(cx).map(|mask| cx.wave.set_mask(EXEC, mask)),
        "s_cmp" => cx.sources(0, [kind; 2]).and_then(|sources| comparison.scalar(cx, sources)),
        "s_cmpk" => comparison.with_constant(cx),
        _ => return None,
    })
}

struct Comparison {
    predicate: &'static str,
    kind: Kind,
}

impl Comparison {
    /// Gives the mask. From gfx10 on, `v_cmpx` has no destination for it but EXEC.
    fn vector(&self, cx: &mut Context) -> Lifted<Value> {
        let first = cx.operand_count().saturating_sub(2);
        // It makes any NaN raise an exception, and none traps here.
        cx.modifiers.accept("clamp");
        let holds = match (self.predicate, self.kind.format()) {
            ("class", Some(format)) => {
                let classes = if self.kind == F16 { U16 } else { B32 };
                let sources = cx.sources(first, [Kind::Unflushed(format), classes])?;
                Floats::new(cx.ir, format).compound(Compound::Class, &sources)
            }
            _ => self.test(cx.ir, cx.sources(first, [self.kind; 2])?)?,
        };
        let mask = cx.mask_of(holds);
        if first > 0 {
            cx.write_mask(0, mask)?;
        }
        Ok(mask)
    }

    fn scalar(&self, cx: &mut Context, sources: [Value; 2]) -> Lifted {
        cx.wave.set(Register::Scc, self.test(cx.ir, sources)?);
        Ok(())
    }

    fn with_constant(&self, cx: &mut Context) -> Lifted {
        let constant = cx.ir.u32(cx.immediate(1)? as u32);
        let extended = cx.ir.piece(constant, 0, 16, self.kind.is_signed());
        let register = cx.read(0, B32)?;
        self.scalar(cx, [register, extended])
    }

    fn test(&self, ir: &Builder, [a, b]: [Value; 2]) -> Lifted<Value> {
        if let Some(format) = self.kind.format() {
            return test_floats(Floats::new(ir, format), self.predicate, a, b);
        }
        let order = if self.kind.is_signed() { Order::Signed } else { Order::Unsigned };
        Ok(match self.predicate {
            "f" => ir.bool(false),
            "t" => ir.bool(true),
            "eq" => ir.eq(a, b),
            "ne" | "lg" => ir.ne(a, b),
            "lt" => order.less(ir, a, b),
            "gt" => order.less(ir, b, a),
            "ge" => ir.not(order.less(ir, a, b)),
            "le" => ir.not(order.less(ir, b, a)),
            _ => return Err(Reason::Opcode),
        })
    }
}

/// A predicate that starts with `n` is the negation of another, and so holds for a NaN.
fn test_floats(fp: Floats, predicate: &str, a: Value, b: Value) -> Lifted<Value> {
    let ir = fp.ir;
    Ok(match predicate {
        "f" => ir.bool(false),
        "t" | "tru" => ir.bool(true),
        "eq" => fp.equal(a, b),
        "lt" => fp.less(a, b),
        "gt" => fp.less(b, a),
        "le" => ir.or(fp.less(a, b), fp.equal(a, b)),
        "ge" => ir.or(fp.less(b, a), fp.equal(a, b)),
        "lg" => ir.or(fp.less(a, b), fp.less(b, a)),
        "u" => ir.or(fp.is_nan(a), fp.is_nan(b)),
        "o" => ir.not(test_floats(fp, "u", a, b)?),
        _ => ir.not(test_floats(fp, predicate.strip_prefix('n').ok_or(Reason::Opcode)?, a, b)?),
    })
}
