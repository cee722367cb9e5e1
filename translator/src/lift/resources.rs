//! Descriptors, while code is lifted. A first lifting notes their words, so that a
//! [`crate::Survey`] can trace them. The second knows what they hold, and lists what it needs bound.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavelift_decoder::{self as decoder, Instruction};

use super::calls::Point;
use super::context::{Context, Lifted};
use super::wave::Wave;
use crate::image::Named;
use crate::ir::{Op, Type, Value};
use crate::{Dependency, DescriptorKind, ImageBinding, SamplerBinding};

/// What a lifting does about descriptors.
#[derive(Clone, Copy)]
pub(crate) enum Tracing<'a> {
    /// The code has no images, and the layout says nothing of its buffers.
    Off,
    Noting,
    Known(&'a Plan),
}

/// What a survey has found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Plan {
    /// Each use of a descriptor, with that descriptor's place.
    pub places: FxHashMap<SiteKey, usize>,
    /// For each descriptor.
    pub written: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SiteKey {
    pub point: Point,
    pub kind: DescriptorKind,
}

/// A use of a descriptor.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub key: SiteKey,
    pub instruction: Instruction<'static>,
    /// As the instruction spells them.
    pub registers: String,
    pub writes: bool,
    /// Contents that would suit the instruction.
    pub typical: [u32; 8],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Resources {
    pub sites: Vec<Site>,
    /// Their sets and bindings are not chosen yet.
    pub images: Vec<ImageBinding>,
    pub samplers: Vec<SamplerBinding>,
    pub dependencies: BTreeSet<Dependency>,
}

/// A descriptor whose contents are known.
#[derive(Clone, Copy)]
pub(super) struct Contents<'a> {
    wave: &'a Wave<'a>,
    pub place: usize,
}

impl Contents<'_> {
    /// The translation then depends on the field.
    pub fn get(self, field: Named) -> u32 {
        let (words, (word, bits)) = (&self.wave.layout.descriptors[self.place], field.slot);
        let (descriptor, mask, name) = (self.place, bits.mask(), field.name);
        let dependency = Dependency { descriptor, word, mask, bits: words[word] & mask, name };
        self.wave.resources.borrow_mut().dependencies.insert(dependency);
        field.read(words)
    }

    /// Whether the code writes this image, or with `or_any` any.
    pub fn is_written(self, or_any: bool) -> bool {
        let Tracing::Known(plan) = self.wave.tracing else { return false };
        plan.written[self.place] || or_any && plan.written.contains(&true)
    }
}

/// How an instruction uses a descriptor.
pub(super) struct Use<'a> {
    pub kind: DescriptorKind,
    pub operand: &'static str,
    pub words: &'a [Value],
    pub writes: bool,
    pub typical: [u32; 8],
}

impl<'a> Context<'a> {
    /// `None` while descriptors are noted, for a buffer that was not traced, and in code that is
    /// never reached.
    pub(super) fn contents(&mut self, it: Use) -> Lifted<Option<Contents<'a>>> {
        let wave = self.wave;
        let key =
            SiteKey { point: Point { copy: wave.copy.get(), offset: self.offset }, kind: it.kind };
        match wave.tracing {
            Tracing::Off => return Ok(None),
            Tracing::Known(plan) => {
                return Ok(plan.places.get(&key).map(|&place| Contents { wave, place }));
            }
            Tracing::Noting => {}
        }
        let registers = match self.take(self.named(it.operand)?)? {
            decoder::Value::Register { index, count, .. } => {
                format!("s[{index}:{}]", index + u16::from(count) - 1)
            }
            _ => it.operand.into(),
        };
        let sites = &mut wave.resources.borrow_mut().sites;
        for (word, &value) in (0..).zip(it.words) {
            self.ir.op(Op::Note { site: sites.len() as u32, word }, Type::Void, &[value]);
        }
        sites.push(Site {
            key,
            instruction: *self.instruction(),
            registers,
            writes: it.writes,
            typical: it.typical,
        });
        Ok(None)
    }
}

/// The place of an item in a list, to which it is added if it is new. A list that outgrows the
/// result is refused as too large.
pub(super) fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u16 {
    let place = list.iter().position(|it| *it == item).unwrap_or(list.len());
    if place == list.len() && place <= super::limits::BINDINGS.most {
        list.push(item);
    }
    place as u16
}
