//! Compares an output with the twin's, and the twin's with the host's.

use anyhow::{bail, ensure};
use rayon::prelude::*;

/// An output's type. A float may be off by this fraction of the largest that is expected.
#[derive(Clone, Copy)]
pub enum Element {
    U32,
    F32(f64),
    F64(f64),
}

pub struct Answer {
    element: Element,
    /// How many elements the host computes, evenly spread from the first to the last.
    pub samples: usize,
    host: Box<dyn Fn(u32) -> f64 + Sync>,
}

impl Answer {
    pub fn new(element: Element, host: impl Fn(u32) -> f64 + Sync + 'static) -> Self {
        Answer { element, samples: 200, host: Box::new(host) }
    }

    /// Takes an output as the reference for others, if the host agrees with it.
    pub fn accept(&self, bytes: Vec<u8>) -> anyhow::Result<Reference> {
        let (element, count) = (self.element, bytes.len() / self.element.size());
        let places =
            (0..self.samples).into_par_iter().map(|n| n * (count - 1) / (self.samples - 1));
        let expected: Vec<_> = places.map(|index| (index, (self.host)(index as u32))).collect();
        let largest = expected.iter().map(|(_, value)| value.abs()).fold(0.0, f64::max);
        let slack = match element {
            Element::U32 => 0.0,
            Element::F32(tolerance) | Element::F64(tolerance) => tolerance * largest,
        };
        for (index, value) in expected {
            let got = element.get(&bytes, index);
            ensure!((got - value).abs() <= slack, "element {index} is {got}; the host has {value}");
        }
        Ok(Reference { element, bytes, slack })
    }
}

pub struct Reference {
    element: Element,
    bytes: Vec<u8>,
    slack: f64,
}

impl Reference {
    /// Compares every element. A NaN agrees with nothing.
    pub fn check(&self, output: &[u8]) -> anyhow::Result<()> {
        ensure!(output.len() == self.bytes.len(), "the output has another size than the twin's");
        let pair = |index| [output, &self.bytes].map(|bytes| self.element.get(bytes, index));
        let agrees = |[got, twin]: [f64; 2]| (got - twin).abs() <= self.slack;
        let indices = (0..output.len() / self.element.size()).into_par_iter();
        if let Some(index) = indices.find_first(|&index| !agrees(pair(index))) {
            let [got, twin] = pair(index);
            bail!("element {index} is {got}; the twin has {twin}");
        }
        Ok(())
    }
}

impl Element {
    fn size(self) -> usize {
        if matches!(self, Element::F64(_)) { 8 } else { 4 }
    }

    fn get(self, bytes: &[u8], index: usize) -> f64 {
        match self {
            Element::U32 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Element::F32(_) => f32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Element::F64(_) => f64::from_le_bytes(bytes.as_chunks().0[index]),
        }
    }
}
