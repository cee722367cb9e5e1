//! Traces descriptors back to the user data.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::descriptor;
use crate::image::{self, Dimension, Named};
use crate::ir::{Function, Input, Op, Value};
use crate::lift::{self, Generation, Plan, Site};
use crate::preamble::{Guest, Invariants, Preamble, Step, Unreadable};
use crate::{Error, Layout, Optimization, Optimizations, Reason, Refusal, Refused, passes};

/// Pointers that an [`Origin`] follows at most.
const MAX_DEPTH: usize = 16;

/// What a descriptor describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DescriptorKind {
    /// An image, in eight words. An instruction with `r128` has zeros for the last four.
    Image,
    /// A sampler, in four words.
    Sampler,
    /// A buffer that a vector instruction uses, in four words.
    Buffer,
}

impl DescriptorKind {
    /// For messages.
    pub fn name(self) -> &'static str {
        match self {
            DescriptorKind::Image => "image",
            DescriptorKind::Sampler => "sampler",
            DescriptorKind::Buffer => "buffer",
        }
    }
}

/// Where a word comes from. Code may then change some of its bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// It is a constant of the code.
    Code,
    /// It is this word of the user data.
    UserData(u32),
    /// It is in a table.
    #[non_exhaustive]
    Table {
        /// Where the low word of the table's address comes from.
        pointer: Box<Origin>,
        /// In bytes.
        offset: u32,
    },
    /// It follows from those in some other way, as with an index that is itself loaded.
    Computed,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Origin::Code => f.write_str("the code"),
            Origin::UserData(word) => write!(f, "word {word} of the user data"),
            Origin::Table { pointer, offset } => {
                write!(f, "byte {offset} of the table whose address is from {pointer}")
            }
            Origin::Computed => f.write_str("a computation"),
        }
    }
}

/// A descriptor that is the same throughout a draw or a dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// What it describes.
    pub kind: DescriptorKind,
    /// Of its first word.
    pub origin: Origin,
    /// Of the first instruction that uses it, in bytes.
    pub offset: u32,
    /// The code writes the image, through this descriptor or through one of the same origin.
    pub is_written: bool,
    steps: Vec<usize>,
    typical: [u32; 8],
}

/// The descriptors that some code uses. A translation depends on what they hold, so a host reads
/// them first:
///
/// ```
/// # use wavelift_translator::*;
/// # fn prepare(words: &[u32], mut layout: Layout, guest: &Guest) -> Result<(), Box<dyn std::error::Error>> {
/// let survey = Survey::of(words, &layout)?;   // once for a shader
/// let contents = survey.read(guest)?;         // for each draw
/// survey.specialize(&mut layout, &contents);  // now the layout has its cache key
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survey {
    descriptors: Vec<Descriptor>,
    preamble: Preamble,
    pub(crate) plan: Plan,
}

impl Survey {
    /// Whether the code has image instructions, and so cannot be translated without one.
    pub fn is_needed(words: &[u32], layout: &Layout) -> bool {
        lift::has_images(words, layout)
    }

    /// An image or a sampler that cannot be traced is refused. A buffer is only left out.
    pub fn of(words: &[u32], layout: &Layout) -> Result<Self, Error> {
        let needed = [Optimization::Identities, Optimization::Masks, Optimization::Arguments];
        let plain = Layout {
            optimizations: needed.into_iter().fold(Optimizations::NONE, Optimizations::with),
            constant_blocks: Vec::new(),
            separate_buffers: None,
            outputs: Vec::new(),
            unaligned: false,
            is_traced: false,
            is_fast: false,
            ..layout.clone()
        };
        layout.check().map_err(Error::Layout)?;
        let (function, summary) = lift::lift(words, &plain, lift::Tracing::Noting)?;
        Survey::trace(&passes::tidy(&function, &plain), &summary.resources.sites)
            .map_err(|refusals| Refused { refusals, instructions: summary.instructions }.into())
    }

    fn trace(function: &Function, sites: &[Site]) -> Result<Self, Vec<Refusal>> {
        let mut noted = vec![[None::<Value>; 8]; sites.len()];
        for &value in function.reverse_postorder().iter().flat_map(|&it| &function[it].body) {
            if let Op::Note { site, word } = function[value].op {
                noted[site as usize][usize::from(word)] = Some(function[value].arguments()[0]);
            }
        }
        let mut order =
            Vec::from_iter(sites.iter().zip(noted).filter(|(_, words)| words[0].is_some()));
        order.sort_by_key(|(site, _)| (site.key.point.offset, site.key.point.copy));
        let (mut invariants, mut refusals) = (Invariants::of(function, true), Vec::new());
        let (mut descriptors, mut plan) = (Vec::<Descriptor>::new(), Plan::default());
        let mut places = FxHashMap::default();
        for (site, words) in order {
            let (kind, words) = (site.key.kind, Vec::from_iter(words.into_iter().flatten()));
            if !words.iter().all(|&it| invariants.has(it)) {
                refusals.extend((kind != DescriptorKind::Buffer).then(|| Refusal {
                    offset: site.key.point.offset,
                    mnemonic: Some(site.instruction.mnemonic().into()),
                    text: site.instruction.to_string(),
                    reason: Reason::Untraced {
                        what: kind.name(),
                        registers: site.registers.clone(),
                    },
                }));
                continue;
            } else if kind == DescriptorKind::Buffer && function.as_constant(words[3]).is_some() {
                continue;
            }
            let steps: Vec<_> = words.iter().map(|&it| invariants.step(it)).collect();
            let place = *places.entry((kind, steps.clone())).or_insert_with(|| {
                let (origin, offset) =
                    (origin(&invariants.preamble.0, steps[0], 0), site.key.point.offset);
                descriptors.push(Descriptor {
                    kind,
                    origin,
                    offset,
                    is_written: false,
                    steps,
                    typical: site.typical,
                });
                descriptors.len() - 1
            });
            descriptors[place].is_written |= site.writes;
            plan.places.insert(site.key, place);
        }
        // The first word is the address.
        let written: Vec<_> =
            descriptors.iter().filter(|it| it.is_written).map(|it| it.steps[0]).collect();
        descriptors.iter_mut().for_each(|it| it.is_written |= written.contains(&it.steps[0]));
        plan.written = descriptors.iter().map(|it| it.is_written).collect();
        refusals.dedup_by_key(|it| it.offset);
        let preamble = invariants.preamble;
        if refusals.is_empty() { Ok(Survey { descriptors, preamble, plan }) } else { Err(refusals) }
    }

    /// In the order of their first use in the code.
    pub fn descriptors(&self) -> &[Descriptor] {
        &self.descriptors
    }

    /// What each descriptor holds when the code uses it. The shorter ones end in zeros.
    pub fn read(&self, guest: &Guest) -> Result<Vec<[u32; 8]>, Unreadable> {
        let results = self.preamble.run(guest)?;
        let words = |it: &Descriptor| {
            std::array::from_fn(|word| it.steps.get(word).map_or(0, |&step| results[step] as u32))
        };
        Ok(self.descriptors.iter().map(words).collect())
    }

    /// Gives a layout the descriptors' contents, without the bits that no translation depends on. So
    /// images that differ only in their address or their size give the same [`crate::CacheKey`].
    pub fn specialize(&self, layout: &mut Layout, contents: &[[u32; 8]]) {
        let Some(generation) = Generation::of(layout.target) else { return };
        let fields = generation.graphics.images;
        let reduced = |(it, words): (&Descriptor, &[u32; 8])| {
            let mut kept: Vec<Named> = match it.kind {
                DescriptorKind::Image => vec![
                    image::TYPE,
                    fields.format,
                    image::SELECTORS,
                    image::BASE_LEVEL,
                    image::LAST_LEVEL,
                ],
                DescriptorKind::Sampler => vec![image::FORCES_UNNORMALIZED, image::MIP_FILTER],
                DescriptorKind::Buffer => descriptor::ARRANGEMENT.into(),
            };
            if it.kind == DescriptorKind::Image && image::TYPE.read(words) == Dimension::Cube as u32
            {
                kept.extend([fields.base_array, fields.last_array]);
            }
            let mask = |word| {
                kept.iter().filter(|it| it.slot.0 == word).fold(0, |all, it| all | it.slot.1.mask())
            };
            std::array::from_fn(|word| words[word] & mask(word))
        };
        layout.descriptors = self.descriptors.iter().zip(contents).map(reduced).collect();
    }

    /// Contents that suit the instructions, for code that is translated and not run.
    #[doc(hidden)]
    pub fn typical(&self) -> Vec<[u32; 8]> {
        self.descriptors.iter().map(|it| it.typical).collect()
    }
}

fn origin(steps: &[Step], at: usize, depth: usize) -> Origin {
    let Step { op, operands: [first, second, _], .. } = steps[at];
    let is_constant = |at: usize| matches!(steps[at].op, Op::Constant(_));
    match op {
        _ if depth > MAX_DEPTH => Origin::Computed,
        Op::Constant(_) => Origin::Code,
        Op::Input(Input::UserData(word)) => Origin::UserData(word),
        // A sampler is masked with a word of its image.
        Op::And => origin(steps, first, depth + 1),
        Op::Or if is_constant(second) => origin(steps, first, depth + 1),
        Op::GuestLoad(access) => table(steps, second, access.offset.into(), depth + 1),
        _ => Origin::Computed,
    }
}

/// For the word so many bytes from the address that a step computes.
fn table(steps: &[Step], at: usize, offset: u32, depth: usize) -> Origin {
    let Step { op, operands: [first, second, _], .. } = steps[at];
    match (op, steps[second].op) {
        _ if depth > MAX_DEPTH => Origin::Computed,
        (Op::Add, Op::Constant(more)) => {
            table(steps, first, offset.wrapping_add(more as u32), depth + 1)
        }
        (Op::And, Op::Constant(_)) => table(steps, first, offset, depth + 1),
        (Op::Pack, _) => Origin::Table { pointer: origin(steps, first, depth).into(), offset },
        _ => Origin::Computed,
    }
}
