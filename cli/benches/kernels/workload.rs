//! One launch: what a kernel and its twin are both given, and what they should make of it.

use clap::ValueEnum;
use rayon::prelude::*;
use wavelift_runner::Argument;

use crate::answer::Answer;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Size {
    /// Tens of milliseconds on lavapipe
    Small,
    /// About a millisecond on a large GPU
    Large,
}

impl Size {
    pub fn pick<T>(self, small: T, large: T) -> T {
        if self == Size::Small { small } else { large }
    }
}

pub struct Workload {
    pub grid: [u32; 2],
    pub block: [u32; 2],
    /// The twin binds the buffers in order, and has the values as push constants, in whole words.
    pub arguments: Vec<Argument>,
    /// The argument that holds the result.
    pub output: usize,
    pub answer: Answer,
}

impl Workload {
    /// A copy, made on every core, because copying takes far longer than a GPU's runs do.
    pub fn arguments(&self) -> Vec<Argument> {
        const PIECE: usize = 4 << 20;
        let copy = |argument: &Argument| {
            let Argument::Buffer(bytes) = argument else { return argument.clone() };
            let mut copy = vec![0; bytes.len()];
            let pieces = copy.par_chunks_mut(PIECE).zip(bytes.par_chunks(PIECE));
            pieces.for_each(|(to, from)| to.copy_from_slice(from));
            Argument::Buffer(copy)
        };
        self.arguments.iter().map(copy).collect()
    }
}

pub trait Scalar: Copy + Send {
    type Bytes: Copy + Send + AsRef<[u8]>;
    fn bytes(self) -> Self::Bytes;
}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Scalar for $type {
            type Bytes = [u8; size_of::<$type>()];
            fn bytes(self) -> Self::Bytes {
                self.to_le_bytes()
            }
        }
    )*};
}
scalars!(u8 u32 u64 f32 f64);

pub fn value(value: impl Scalar) -> Argument {
    Argument::Value(value.bytes().as_ref().into())
}

/// A buffer of `count` elements.
pub fn buffer<T: Scalar>(count: u32, element: impl Fn(u32) -> T + Sync) -> Argument {
    let mut bytes = vec![0; count as usize * size_of::<T>()];
    let places = bytes.par_chunks_exact_mut(size_of::<T>()).enumerate();
    places.for_each(|(index, to)| to.copy_from_slice(element(index as u32).bytes().as_ref()));
    Argument::Buffer(bytes)
}

pub fn zeros<T>(count: u32) -> Argument {
    Argument::Buffer(vec![0; count as usize * size_of::<T>()])
}

/// Random bits that depend on nothing else, so that the host's answers need no copy of the inputs.
pub fn noise(stream: u32, index: u32) -> u32 {
    fastrand::Rng::with_seed(u64::from(stream) << 32 | u64::from(index)).u32(..)
}

/// As [`noise`], from 0 up to 1.
pub fn unit(stream: u32, index: u32) -> f32 {
    (noise(stream, index) >> 8) as f32 / (1 << 24) as f32
}
