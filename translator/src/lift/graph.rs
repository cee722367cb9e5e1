//! Decodes the reachable instructions, and finds where blocks start.

use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_decoder::{DecodeError, Decoder, Instruction, Opcode};

use super::limits;
use crate::{Layout, Reason, Refusal};

/// Bytes from the start of the code.
pub(crate) type Offset = u32;

pub(super) struct Graph<'a> {
    words: &'a [u32],
    decoder: Decoder<'static>,
    pub instructions: FxHashMap<Offset, Result<Instruction<'static>, DecodeError>>,
    pub leaders: FxHashSet<Offset>,
}

impl<'a> Graph<'a> {
    /// With what direct branches reach from the entry.
    pub fn new(words: &'a [u32], layout: &Layout) -> Self {
        let decoder = Decoder::new(layout.target).with_wave(layout.wave);
        let (instructions, leaders) = Default::default();
        let mut graph = Graph { words, decoder, instructions, leaders };
        graph.explore(layout.entry);
        graph
    }

    /// Starts a block at `start`, and adds what direct branches reach from there. It stops just
    /// past the limit on instructions.
    pub fn explore(&mut self, start: Offset) {
        // Each offset waits with whether it starts a block.
        let mut waiting = vec![(start, true)];
        while let Some((offset, leads)) = waiting.pop() {
            if self.instructions.len() > limits::INSTRUCTIONS.most {
                return;
            }
            if offset >= self.end() || !offset.is_multiple_of(4) {
                continue;
            }
            let is_known = self.instructions.contains_key(&offset);
            if leads || is_known {
                self.leaders.insert(offset);
            }
            if is_known {
                continue;
            }
            let decoded = self.decode(offset);
            if let Ok(instruction) = &decoded {
                let (following, target) = successors(offset, instruction);
                let branches = instruction.branch_offset().is_some();
                waiting.extend([target, following].into_iter().flatten().map(|to| (to, branches)));
            }
            self.instructions.insert(offset, decoded);
        }
    }

    fn decode(&self, offset: Offset) -> Result<Instruction<'static>, DecodeError> {
        /// More words than any instruction has.
        const LONGEST: usize = 8;
        let (words, mut bytes) = (&self.words[offset as usize / 4..], [[0; 4]; LONGEST]);
        bytes.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        self.decoder.decode(bytes[..words.len().min(LONGEST)].as_flattened())
    }

    pub fn end(&self) -> Offset {
        4 * self.words.len() as Offset
    }

    pub fn refusal(&self, offset: Offset, reason: Reason) -> Refusal {
        let (mnemonic, text) = match self.instructions.get(&offset) {
            Some(Ok(instruction)) => (Some(instruction.mnemonic().into()), instruction.to_string()),
            Some(Err(_)) => (None, format!(".long {:#010x}", self.words[offset as usize / 4])),
            None => (None, String::new()),
        };
        Refusal { offset, mnemonic, text, reason }
    }

    pub fn has_images(&self) -> bool {
        self.decoded().any(|it| it.family() == "mimg")
    }

    pub fn decoded(&self) -> impl Iterator<Item = &Instruction<'static>> {
        self.instructions.values().flatten()
    }
}

/// Whether it is a call, a return or a computed jump, whose targets [`super::calls`] finds.
pub(super) fn is_transfer(instruction: &Instruction) -> bool {
    matches!(instruction.opcode(), Some(Opcode::SSetpcB64 | Opcode::SSwappcB64 | Opcode::SCallB64))
}

/// The runtime's handler ends the dispatch for every trap but the debugger's.
pub(super) fn is_fatal_trap(instruction: &Instruction) -> bool {
    const DEBUG_TRAP: wavelift_decoder::Value = wavelift_decoder::Value::Immediate(3);
    instruction.opcode() == Some(Opcode::STrap)
        && instruction.operand(0).is_none_or(|number| number.value != DEBUG_TRAP)
}

/// The instruction after this one if execution goes on there, and the target of a branch.
pub(super) fn successors(
    at: Offset,
    instruction: &Instruction,
) -> (Option<Offset>, Option<Offset>) {
    if is_transfer(instruction) || is_fatal_trap(instruction) {
        return (None, None);
    }
    let goes_on = !matches!(instruction.opcode(), Some(Opcode::SBranch | Opcode::SEndpgm));
    (goes_on.then(|| at + instruction.size() as Offset), branch_target(at, instruction))
}

pub(super) fn branch_target(at: Offset, instruction: &Instruction) -> Option<Offset> {
    instruction.branch_offset().and_then(|by| (i64::from(at) + by).try_into().ok())
}
