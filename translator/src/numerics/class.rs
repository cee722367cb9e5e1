//! The classes of floats, as `v_cmp_class` tests them.

use super::Floats;
use crate::ir::Value;

/// The mask's bits are, from the lowest: signalling NaN, quiet NaN, then -∞, negative normal,
/// negative denormal, -0, and the positive four in the opposite order.
pub(super) fn is_in_class(fp: Floats, [x, mask]: [Value; 2]) -> Value {
    let ir = fp.ir;
    if let Some(mask) = ir.as_constant(mask) {
        return is_in_ranges(fp, x, mask);
    }
    let (small, large) = (ir.bit(ir.not(fp.is_zero(x))), ir.add(ir.bit(fp.is_infinite(x)), 2));
    let size = ir.select(fp.is_zero_or_denormal(x), small, large);
    let number = ir.select(fp.is_negative(x), ir.sub(ir.u32(5), size), ir.add(size, 6));
    let class = ir.select(fp.is_nan(x), ir.bit(ir.not(fp.is_signalling(x))), number);
    ir.ne(ir.and(ir.shr(mask, class), 1), 0)
}

/// For a mask that is known. Each class is a range of bit patterns, and neighbours join.
fn is_in_ranges(fp: Floats, x: Value, mask: u64) -> Value {
    let (ir, format) = (fp.ir, fp.format);
    let infinity = format.infinity();
    let starts = [
        0,
        1,
        format.smallest_normal(),
        infinity,
        infinity + 1,
        infinity | format.quiet(),
        format.sign(),
    ];
    let chosen = |bits: [u32; 6]| bits.map(|bit| mask >> bit & 1 != 0);
    let (positive, negative) = (chosen([6, 7, 8, 9, 0, 1]), chosen([5, 4, 3, 2, 0, 1]));
    let among = |x, classes: [bool; 6]| {
        let (mut first, mut any) = (0, ir.bool(false));
        for run in classes.chunk_by(bool::eq) {
            let (start, end) = (starts[first], starts[first + run.len()]);
            if run[0] {
                any = ir.or(any, ir.lt(ir.sub(x, fp.bits(start)), fp.bits(end - start)));
            }
            first += run.len();
        }
        any
    };
    if positive == negative {
        return among(fp.magnitude(x), positive);
    }
    ir.or(among(x, positive), among(fp.negated(x), negative))
}
