//! The bits of a value that are the same in every run and every lane.

use super::{Input, Node, Op, Traits, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Known {
    pub zeros: u64,
    pub ones: u64,
}

impl Known {
    pub fn exactly(bits: u64) -> Self {
        Known { zeros: !bits, ones: bits }
    }

    pub fn unknown(self) -> u64 {
        !(self.zeros | self.ones)
    }

    pub fn value(self) -> Option<u64> {
        (self.unknown() == 0).then_some(self.ones)
    }

    /// What holds of both.
    pub fn common(self, other: Known) -> Self {
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// With what `other` says of the bits under `mask`.
    pub fn replace(self, mask: u64, other: Known) -> Self {
        let merge = |old: u64, new: u64| old & !mask | new & mask;
        Known { zeros: merge(self.zeros, other.zeros), ones: merge(self.ones, other.ones) }
    }

    fn shifted_left(self, count: u32) -> Self {
        Known { zeros: !(!self.zeros << count), ones: self.ones << count }
    }

    fn shifted_right(self, count: u32) -> Self {
        Known { zeros: !(!self.zeros >> count), ones: self.ones >> count }
    }

    /// A number that is at most `most`, and a multiple of 2 to the power `alignment`.
    pub fn bounded(most: Option<u64>, alignment: u32) -> Self {
        let above = most.map_or(0, |most| !u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0));
        Known { zeros: above | !u64::MAX.checked_shl(alignment).unwrap_or(0), ones: 0 }
    }

    /// The most that the value can be, unsigned.
    pub fn most(self) -> u64 {
        !self.zeros
    }

    /// How many of the lowest bits are zero.
    pub fn alignment(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn of(node: &Node, traits: Traits, known: impl Fn(Value) -> Known) -> Self {
        let argument = |index: usize| known(node.arguments()[index]);
        let pair = || (argument(0), argument(1));
        let count = || argument(1).value().map(|count| count as u32 % node.ty.bits());
        let Known { zeros, ones } = match node.op {
            Op::Constant(bits) => Known::exactly(bits),
            Op::Input(Input::Lane) => Known::bounded(Some((traits.lanes - 1).into()), 0),
            Op::Input(Input::Workitem) => Known::bounded(Some((traits.workitems - 1).into()), 0),
            Op::Not => Known { zeros: argument(0).ones, ones: argument(0).zeros },
            Op::And => {
                let (a, b) = pair();
                Known { zeros: a.zeros | b.zeros, ones: a.ones & b.ones }
            }
            Op::Or => {
                let (a, b) = pair();
                Known { zeros: a.zeros & b.zeros, ones: a.ones | b.ones }
            }
            Op::Xor => {
                let (a, b) = pair();
                let zeros = a.zeros & b.zeros | a.ones & b.ones;
                Known { zeros, ones: a.zeros & b.ones | a.ones & b.zeros }
            }
            Op::Add => {
                let (a, b) = pair();
                Known::bounded(a.most().checked_add(b.most()), a.alignment().min(b.alignment()))
            }
            Op::Sub => Known::bounded(None, argument(0).alignment().min(argument(1).alignment())),
            Op::Mul => {
                let (a, b) = pair();
                Known::bounded(a.most().checked_mul(b.most()), a.alignment() + b.alignment())
            }
            Op::Divide => {
                let (a, b) = pair();
                Known::bounded(Some(a.most() / b.ones.max(1)), 0)
            }
            Op::ShiftLeft => match count() {
                Some(by) => argument(0).shifted_left(by),
                None => Known::bounded(None, argument(0).alignment()),
            },
            Op::ShiftRightSigned => count().map_or_else(Known::default, |by| {
                let extend = |bits: u64| {
                    (bits << (64 - node.ty.bits())) as i64 >> (64 - node.ty.bits() + by)
                };
                Known {
                    zeros: extend(argument(0).zeros) as u64,
                    ones: extend(argument(0).ones) as u64,
                }
            }),
            Op::ShiftRight => match count() {
                Some(by) => argument(0).shifted_right(by),
                None => Known::bounded(Some(argument(0).most()), 0),
            },
            Op::Select => argument(1).common(argument(2)),
            Op::Pack => argument(0).replace(u64::MAX << 32, argument(1).shifted_left(32)),
            Op::Low | Op::Same => argument(0),
            Op::High => argument(0).shifted_right(32),
            Op::Load(access) | Op::GuestLoad(access) => {
                Known::bounded(Some(u64::MAX >> (64 - 8 * access.width.bytes())), 0)
            }
            _ => Known::default(),
        };
        let all = node.ty.all_ones();
        Known { zeros: zeros | !all, ones: ones & all }
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{Builder, Input, Op, Type, Value, evaluate};

    /// Builds random expressions of one unknown word, and computes each beside the builder with
    /// no folding. Whatever the builder makes of an expression must compute the same.
    #[test]
    fn folding_on_known_bits_keeps_every_value() {
        let mut rng = fastrand::Rng::with_seed(3);
        let ops = [Op::And, Op::Or, Op::Xor, Op::Add, Op::Sub, Op::Mul];
        let shifts = [Op::ShiftLeft, Op::ShiftRight, Op::ShiftRightSigned];
        let masks = [0, 1, 0xff, 0xffff, 0xffff_0000, 0xff00, 16, 1 << 31, u32::MAX];
        for _ in 0..4000 {
            let (ir, word) = (Builder::new(64), u64::from(rng.u32(..)));
            let mut pool = vec![(ir.input(Input::Wave), word)];
            for _ in 0..12 {
                let constant = |bits: u32| (ir.u32(bits), u64::from(bits));
                let a = pool[rng.usize(pool.len() / 2..pool.len())];
                let (op, b) = match rng.u8(..4) {
                    0 => (shifts[rng.usize(..3)], constant([8, 16, 24, 31][rng.usize(..4)])),
                    1 => (ops[rng.usize(..6)], pool[rng.usize(..pool.len())]),
                    _ => (ops[rng.usize(..6)], constant(masks[rng.usize(..masks.len())])),
                };
                let expected = evaluate(op, Type::U32, [a.1, b.1, 0]).unwrap();
                let value = ir.op(op, Type::U32, &[a.0, b.0]);
                assert_eq!(compute(&ir, value, word), expected, "{op:?}");
                let known = ir.known(value);
                assert_eq!((expected & known.zeros, !expected & known.ones), (0, 0), "{op:?}");
                let is_less = ir.lt(a.0, b.0);
                assert_eq!(compute(&ir, is_less, word), u64::from(a.1 < b.1));
                assert_eq!(compute(&ir, ir.eq(a.0, b.0), word), u64::from(a.1 == b.1));
                pool.push((value, expected));
            }
        }
    }

    fn compute(ir: &Builder, value: Value, word: u64) -> u64 {
        let node = ir.node(value);
        match (node.op, node.arguments()) {
            (Op::Constant(bits), _) => bits,
            (op, &[a, b]) => {
                evaluate(op, Type::U32, [compute(ir, a, word), compute(ir, b, word), 0]).unwrap()
            }
            _ => word,
        }
    }
}
