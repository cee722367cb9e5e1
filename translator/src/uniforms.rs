//! What a host works out once for a dispatch, so that no invocation has to.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::interface::{PAGE_BYTES, Parameters, Word};
use crate::ir::{Function, Input, Op, Root, Window};
use crate::{Layout, Optimization, Optimizations};

/// Every device has room for a uniform buffer of 16 KiB.
const MAX_WORDS: usize = 4096;

/// The contents of the uniform buffer that a module with [`Optimization::Bounds`] binds:
/// arguments, and the ends of the buffers that they point to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniforms {
    inputs: Vec<Input>,
    /// The pointers that the module takes to be aligned.
    roots: Vec<Root>,
}

impl Uniforms {
    pub(crate) fn of(function: &Function, layout: &Layout) -> Self {
        let inputs = function.values().filter_map(|(_, node)| match node.op {
            Op::Input(
                it
                @ (Input::UserData(_) | Input::Argument { .. } | Input::Window(..) | Input::Zero),
            ) => Some(it),
            _ => None,
        });
        let mut inputs: Vec<_> = inputs.collect();
        // Neighbours stay together, so that a driver can read them at once.
        inputs.sort_by_key(|input| match *input {
            Input::Window(Window { root, bytes, granule, alignment, shift }, word) => {
                (0, Some((root, bytes, granule, alignment, shift)), u32::from(word))
            }
            Input::Argument { block, word } => (1 + u32::from(block), None, word),
            Input::UserData(word) => (u32::MAX, None, word),
            _ => (u32::MAX, None, u32::MAX),
        });
        Uniforms { inputs, roots: layout.roots().chain([Root::Image]).collect() }
    }

    /// The buffer's size: a multiple of 16, and never zero.
    pub fn bytes(&self) -> usize {
        4 * self.inputs.len().max(1).next_multiple_of(4)
    }

    /// The buffer for one dispatch. `read` gives the word at a device address, as it is before the
    /// dispatch. It is asked for the user data, the constant blocks and the page table, which is then at
    /// [`Parameters::page_table`] wherever its place is. The error is a bet that these arguments lose at
    /// once: the image and the separate buffers have to start at multiples of 16.
    pub fn words(
        &self,
        parameters: &Parameters,
        read: impl Fn(u64) -> Option<u32>,
    ) -> Result<Vec<u32>, Optimizations> {
        let host = Host::new(parameters, read);
        if !self.are_aligned(&host) {
            return Err(Optimization::Bounds.into());
        }
        let mut words: Vec<_> = self.inputs.iter().map(|&it| host.input(it).unwrap_or(0)).collect();
        words.resize(self.bytes() / 4, 0);
        Ok(words)
    }

    pub(crate) fn are_aligned(&self, host: &Host<impl Fn(u64) -> Option<u32>>) -> bool {
        self.roots.iter().all(|&root| host.pointer(root).is_multiple_of(Root::ALIGNMENT.into()))
    }

    pub(crate) fn fit(&self) -> bool {
        self.inputs.len() <= MAX_WORDS
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        &self.inputs
    }
}

/// A dispatch, as its host sees it. Memory that cannot be read counts as zero.
pub(crate) struct Host<'a, R> {
    parameters: &'a Parameters,
    read: R,
    rooms: RefCell<FxHashMap<Root, u64>>,
}

impl<'a, R: Fn(u64) -> Option<u32>> Host<'a, R> {
    pub fn new(parameters: &'a Parameters, read: R) -> Self {
        Host { parameters, read, rooms: RefCell::default() }
    }

    /// `None` for one that differs between waves.
    pub fn input(&self, input: Input) -> Option<u32> {
        Some(match input {
            Input::Parameter(word) => self.parameters.words()[word as usize],
            Input::UserData(word) => self.word(self.parameters.user_data, word.into()),
            Input::Argument { block, word } => {
                let start = join(
                    [0, 1]
                        .map(|half| self.word(self.parameters.user_data, u64::from(block) + half)),
                );
                self.word(start, word.into())
            }
            Input::Window(window, word) => self.window(window)[usize::from(word)],
            Input::Zero => 0,
            _ => return None,
        })
    }

    fn word(&self, start: u64, index: u64) -> u32 {
        (self.read)(start.wrapping_add(4 * index)).unwrap_or(0)
    }

    fn pointer(&self, root: Root) -> u64 {
        join(root.words().map(|word| self.input(word).unwrap_or(0)))
    }

    fn window(&self, Window { root, bytes, granule, alignment, shift }: Window) -> [u32; 4] {
        let pointer = self.pointer(root);
        let room = *self.rooms.borrow_mut().entry(root).or_insert_with(|| self.room(pointer));
        let room =
            if room == 0 { 0 } else { (pointer + room).next_multiple_of(granule.into()) - pointer };
        let Some(last) = room.checked_sub(bytes.into()) else {
            let sink = self.parameters.control + 4 * Word::Sink as u64;
            return [sink as u32, (sink >> 32) as u32, 0, 0];
        };
        let last = last.min(u64::from(u32::MAX - 1)) as u32;
        [
            pointer as u32,
            (pointer >> 32) as u32,
            (last >> shift) + 1,
            (last & !(u32::from(alignment) - 1)) >> shift,
        ]
    }

    /// How many bytes from an address on the page table allows, up to what a window can hold.
    fn room(&self, address: u64) -> u64 {
        let Parameters { window, page_table, pages, .. } = *self.parameters;
        let (offset, mut end) = (address.wrapping_sub(window), 0);
        for page in (offset / PAGE_BYTES..pages.into()).take(1 << 21) {
            let valid = u64::from(self.word(page_table, page));
            end = page * PAGE_BYTES + valid;
            if valid <= PAGE_BYTES {
                break;
            }
        }
        end.saturating_sub(offset)
    }
}

fn join([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
