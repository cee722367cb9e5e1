//! Registers that are named by a number known only when the code runs.
//!
//! Registers are SSA values, not memory, so a relative access chooses among all that it can
//! reach. Beyond the allocated registers, the hardware reads register zero and drops a write.

use super::graph::Offset;
use super::wave::Wave;
use crate::Register;
use crate::interface::FaultKind;
use crate::ir::Value;

/// Where one word of an operand is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Fixed(Register),
    /// So many registers after this numbered one.
    Relative(Register, Value),
    /// Reads as zero, and drops what is written.
    Null,
    /// A word of FLAT_SCRATCH for the instruction at this offset, and what it holds. To move or
    /// resize scratch memory is a fault.
    FlatScratch(Offset, u32),
}

/// Which lanes of a vector register an access is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    Active,
    All,
}

impl Wave<'_> {
    pub fn read(&self, place: Place, lanes: Lanes) -> Value {
        let ir = &self.ir;
        let get = |it| if lanes == Lanes::All { self.get(it) } else { self.get_active(it) };
        let (base, offset) = match place {
            Place::Fixed(register) => return get(register),
            Place::Null => return ir.u32(0),
            Place::FlatScratch(_, word) => return ir.u32(word),
            Place::Relative(base, offset) => (base, offset),
        };
        let first = if base.is_vector() { Register::Vector(0) } else { Register::Scalar(0) };
        let mut values: Vec<_> = self.reach(base, offset).map(|(_, it)| get(it)).collect();
        let is_inside = ir.lt(offset, values.len() as u32);
        // A tree on the offset's bits, in which equal neighbours fold.
        let mut bit = 1;
        while values.len() > 1 {
            let is_odd = ir.ne(ir.and(offset, bit), 0);
            let choose = |pair: &[Value]| ir.select(is_odd, pair[pair.len() - 1], pair[0]);
            (values, bit) = (values.chunks(2).map(choose).collect(), 2 * bit);
        }
        ir.select(is_inside, values[0], get(first))
    }

    pub fn write(&self, place: Place, lanes: Lanes, value: Value) {
        let set = |register, value| match lanes {
            Lanes::All => self.set(register, value),
            Lanes::Active => self.set_active(register, value),
        };
        match place {
            Place::Fixed(register) => set(register, value),
            Place::Null => {}
            Place::FlatScratch(offset, word) => {
                let (ir, site) = (&self.ir, (offset, FaultKind::Descriptor));
                ir.fault(site, ir.ne(value, word), ir.zero_extend(value));
            }
            Place::Relative(base, offset) => {
                for (distance, register) in self.reach(base, offset) {
                    let is_chosen = self.ir.eq(offset, distance);
                    if self.ir.as_constant(is_chosen) != Some(0) {
                        let old = self.read(Place::Fixed(register), lanes);
                        set(register, self.ir.select(is_chosen, value, old));
                    }
                }
            }
        }
    }

    /// `base`, and the allocated registers after it that the offset can reach.
    fn reach(&self, base: Register, offset: Value) -> impl Iterator<Item = (u32, Register)> {
        let most = self.ir.known(offset).most().min(u8::MAX.into()) as u8;
        let after = move |distance: u8| match base {
            Register::Vector(index) => index.checked_add(distance).map(Register::Vector),
            Register::Scalar(index) => index.checked_add(distance).map(Register::Scalar),
            _ => (distance == 0).then_some(base),
        };
        (0..).zip((0..=most).map_while(after).take_while(|&it| self.layout.allocates(it)))
    }
}
