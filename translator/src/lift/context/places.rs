//! The registers that an operand names.

use arrayvec::ArrayVec;
use wavelift_decoder::{self as decoder, File};

use super::{Context, Lifted};
use crate::interface::flat_scratch_init;
use crate::ir::Value;
use crate::lift::place::Place;
use crate::lift::wave::{EXEC, VCC, Wave};
use crate::mode::Field;
use crate::{Reason, Register};

/// The most registers in an operand of an instruction that is translated.
const MAX_WORDS: usize = 16;

type Words<T> = ArrayVec<T, MAX_WORDS>;

/// What is added to the numbers of the instruction's registers: its vector registers, or for a
/// scalar instruction its scalar ones.
#[derive(Clone, Copy, Default)]
pub(in crate::lift) struct Relative {
    pub sources: [Option<Value>; 3],
    pub destination: Option<Value>,
}

impl Relative {
    /// In M0, while MODE has indexing on.
    pub const INDEX: Field = Field::new(0, 8);
    /// A bit for each source, and then one for the destination.
    pub const INDEXED: Field = Field::new(12, 4);

    pub(super) fn by_index_mode(wave: &Wave) -> Self {
        let (ir, m0) = (&wave.ir, wave.get(Register::M0));
        let offset = |operand: u32| {
            let is_indexed = ir.ne(ir.and(m0, 1 << (Self::INDEXED.start + operand)), 0);
            Some(ir.select(is_indexed, ir.and(m0, Self::INDEX.mask()), 0))
        };
        Relative { sources: [0, 1, 2].map(offset), destination: offset(3) }
    }
}

impl Context<'_> {
    /// The registers of an operand that must have this many.
    fn registers(&mut self, index: usize, wanted: usize) -> Lifted<Words<Register>> {
        let run = |first: u16, count: u8, register: fn(u8) -> Register| {
            let numbers = (first..first + u16::from(count)).take(MAX_WORDS);
            numbers
                .map(|n| n.try_into().ok().map(register))
                .collect::<Option<_>>()
                .filter(|_| usize::from(count) == wanted)
        };
        let registers: Option<Words<_>> = match self.take(index)? {
            decoder::Value::Register { file: File::Vector, index, count } => {
                run(index, count, Register::Vector)
            }
            // The hardware does not say what a misaligned group of scalar registers means.
            decoder::Value::Register { file: File::Scalar, index, count }
                if index.is_multiple_of(count.min(4).into()) =>
            {
                run(index, count, Register::Scalar)
            }
            decoder::Value::Special { name: "vcc", .. } => Some(Words::from_iter(VCC)),
            decoder::Value::Special { name: "exec", .. } => Some(Words::from_iter(EXEC)),
            decoder::Value::Special { name, .. } => Register::named(name)
                .filter(|&one| one != Register::Scc)
                .map(|one| Words::from_iter([one])),
            _ => None,
        };
        let registers = registers.filter(|found| found.len() == wanted);
        let registers = registers.ok_or_else(|| self.bad_operand(index))?;
        match registers.iter().find(|&&register| !self.wave.layout.allocates(register)) {
            Some(&register) => Err(Reason::Unallocated(register)),
            None => Ok(registers),
        }
    }

    /// As `registers`, for an operand that may be `null` or have an offset.
    pub fn places(
        &mut self,
        index: usize,
        wanted: usize,
        offset: Option<Value>,
    ) -> Lifted<Words<Place>> {
        let all = |place| Ok(std::iter::repeat_n(place, wanted.min(MAX_WORDS)).collect());
        if let decoder::Value::Special { name, .. } = self.take(index)? {
            let [low, high] = self.flat_scratch();
            match (name, wanted) {
                ("null", _) => return all(Place::Null),
                ("flat_scratch", 2) => return Ok([low, high].into_iter().collect()),
                ("flat_scratch_lo", 1) => return all(low),
                ("flat_scratch_hi", 1) => return all(high),
                _ => {}
            }
        }
        let is_vector_alu = self.is_vector_alu();
        let place = |register: Register| match offset {
            Some(offset) if register.is_vector() == is_vector_alu => {
                Place::Relative(register, offset)
            }
            _ => Place::Fixed(register),
        };
        Ok(self.registers(index, wanted)?.into_iter().map(place).collect())
    }

    /// The two words of FLAT_SCRATCH.
    pub fn flat_scratch(&self) -> [Place; 2] {
        let [offset, size] = flat_scratch_init(self.wave.layout);
        [size, offset].map(|word| Place::FlatScratch(self.offset, word))
    }

    /// Refuses an operand that is not a numbered register of this file.
    pub fn require(&mut self, index: usize, wanted: File) -> Lifted {
        match self.take(index)? {
            decoder::Value::Register { file, .. } if file == wanted => Ok(()),
            _ => Err(self.bad_operand(index)),
        }
    }

    /// Refuses an operand that is a vector register.
    pub fn require_uniform(&mut self, index: usize) -> Lifted {
        match self.take(index)? {
            decoder::Value::Register { file: File::Vector, .. } => Err(self.bad_operand(index)),
            _ => Ok(()),
        }
    }

    /// One vector register.
    pub fn vector(&mut self, index: usize, offset: Option<Value>) -> Lifted<Place> {
        self.require(index, File::Vector)?;
        Ok(self.places(index, 1, offset)?[0])
    }
}
