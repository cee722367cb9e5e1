//! The part of a shader that is the same throughout a draw or a dispatch, as a program for the host.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interface::Parameter;
use crate::ir::{
    Extent, Function, Input, Node, Op, Scope, Sharing, Space, Type, Value, Width, evaluate,
};

/// What the host knows of a guest before its shader runs.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Guest<'a> {
    /// The words that [`crate::Source::UserData`] counts. Those beyond are zero.
    pub user_data: &'a [u32],
    /// As [`crate::interface::Parameters::image`]. At first zero.
    pub image: u64,
    /// Gives the word at an address of the guest's, a multiple of four, if it has one there.
    pub read: &'a dyn Fn(u64) -> Option<u32>,
}

impl<'a> Guest<'a> {
    /// With its user data and its memory.
    pub fn new(user_data: &'a [u32], read: &'a dyn Fn(u64) -> Option<u32>) -> Self {
        Guest { user_data, image: 0, read }
    }
}

impl fmt::Debug for Guest<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Guest");
        fields
            .field("user_data", &self.user_data)
            .field("image", &self.image)
            .finish_non_exhaustive()
    }
}

/// The shader reads a word that the guest does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it reads the address {address:#x}, where the guest has no word")]
#[non_exhaustive]
pub struct Unreadable {
    /// Of that word.
    pub address: u64,
}

/// An operation, with the type of its first operand and the places of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub op: Op,
    ty: Type,
    pub operands: [usize; 3],
}

/// Each step follows its operands, and no two are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Preamble(pub Vec<Step>);

impl Preamble {
    /// The value of each step.
    pub fn run(&self, guest: &Guest) -> Result<Vec<u64>, Unreadable> {
        let mut results: Vec<u64> = Vec::with_capacity(self.0.len());
        for &Step { op, ty, operands } in &self.0 {
            let all @ [first, second, _] = operands.map(|at| results.get(at).copied().unwrap_or(0));
            results.push(match op {
                Op::Constant(bits) => bits,
                Op::Input(Input::UserData(word)) => {
                    guest.user_data.get(word as usize).copied().unwrap_or(0).into()
                }
                Op::Input(Input::Parameter(word)) => {
                    guest.image >> (32 * (word - Parameter::Image as u32)) & Type::U32.all_ones()
                }
                Op::GuestLoad(_) if first == 0 => 0,
                Op::GuestLoad(access) => {
                    let address = second.wrapping_add(access.offset.into());
                    let word = address.is_multiple_of(4).then(|| (guest.read)(address)).flatten();
                    word.ok_or(Unreadable { address })?.into()
                }
                _ => evaluate(op, ty, all).unwrap_or(0),
            });
        }
        Ok(results)
    }
}

/// Finds the values that follow from the user data and from scalar loads, and copies them out.
pub(crate) struct Invariants<'a> {
    function: &'a Function,
    is_invariant: Vec<bool>,
    places: FxHashMap<Value, usize>,
    known: FxHashMap<Step, usize>,
    pub preamble: Preamble,
}

impl<'a> Invariants<'a> {
    /// The function has been swept. Without `with_loads`, memory may change.
    pub fn of(function: &'a Function, with_loads: bool) -> Self {
        // A load that stays in the shader, as one with `glc` does, keeps its check.
        let mut kept = FxHashSet::default();
        loop {
            let (this, count) = (Invariants::but(function, with_loads, &kept), kept.len());
            let stays = |(value, node): &(Value, &Node)| {
                matches!(node.op, Op::GuestLoad(_)) && !this.has(*value)
            };
            let loads = function.values().filter(stays);
            let mut conditions = Vec::from_iter(loads.map(|(_, node)| node.arguments()[0]));
            let mut seen = FxHashSet::default();
            while let Some(condition) = conditions.pop() {
                match function[condition].op {
                    Op::Check(_) => kept.extend(this.has(condition).then_some(condition)),
                    Op::And if seen.insert(condition) => {
                        conditions.extend(function[condition].arguments())
                    }
                    _ => {}
                }
            }
            if kept.len() == count {
                return this;
            }
        }
    }

    fn but(function: &'a Function, with_loads: bool, kept: &FxHashSet<Value>) -> Self {
        let image = [0, 1].map(|half| Op::Input(Input::Parameter(Parameter::Image as u32 + half)));
        let is_given = |(_, node): (Value, &Node)| {
            matches!(node.op, Op::Constant(_) | Op::Input(Input::UserData(_)))
                || image.contains(&node.op)
        };
        let mut is_invariant: Vec<_> = function.values().map(is_given).collect();
        for &value in function.reverse_postorder().iter().flat_map(|&it| &function[it].body) {
            let node = &function[value];
            let is_scalar = |space, by| with_loads && (space, by) == (Space::Global, Scope::Wave);
            let is_known = || match node.op {
                Op::Check(it) => is_scalar(it.space, it.by) && !kept.contains(&value),
                Op::GuestLoad(it) => {
                    is_scalar(it.space, it.by)
                        && (it.width, it.sharing) == (Width::Word, Sharing::Wave)
                }
                op => {
                    (1..=3).contains(&node.arguments().len())
                        && evaluate(op, function[node.arguments()[0]].ty, [1; 3]).is_some()
                }
            };
            is_invariant[value.index()] =
                node.arguments().iter().all(|it| is_invariant[it.index()]) && is_known();
        }
        let (places, known, preamble) = Default::default();
        Invariants { function, is_invariant, places, known, preamble }
    }

    pub fn has(&self, value: Value) -> bool {
        self.is_invariant[value.index()]
    }

    /// The step that computes an invariant value.
    pub fn step(&mut self, wanted: Value) -> usize {
        let (function, mut waiting) = (self.function, vec![wanted]);
        while let Some(&value) = waiting.last() {
            let node = &function[value];
            if let Some(&missing) = node.arguments().iter().find(|it| !self.places.contains_key(it))
            {
                waiting.push(missing);
                continue;
            }
            let operands =
                [0, 1, 2].map(|at| node.arguments().get(at).map_or(0, |it| self.places[it]));
            let ty = node.arguments().first().map_or(node.ty, |&first| function[first].ty);
            // Checks differ by their instruction, which the host has no use for.
            let place = match node.op {
                Op::Check(_) => operands[0],
                op => self.add(Step { op, ty, operands }),
            };
            self.places.insert(value, place);
            waiting.pop();
        }
        self.places[&wanted]
    }

    fn add(&mut self, step: Step) -> usize {
        *self.known.entry(step).or_insert_with(|| {
            self.preamble.0.push(step);
            self.preamble.0.len() - 1
        })
    }
}

/// The contents of the buffer that a module with [`crate::Optimization::Constants`] binds: all that it
/// would compute from its user data and its scalar loads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constants {
    pub(crate) preamble: Preamble,
    /// Each word, as a step and the first bit of its result.
    pub(crate) words: Vec<(usize, u32)>,
    /// The steps that the module takes to be false.
    pub(crate) denied: Vec<usize>,
    /// The checks that it takes to pass, with the steps of their conditions and addresses. Nothing need
    /// use what they let it load.
    pub(crate) checks: Vec<(Extent, [usize; 2])>,
}

impl Constants {
    /// The buffer's size: a multiple of 16, and never zero.
    pub fn bytes(&self) -> usize {
        4 * (self.words.len() + 1).next_multiple_of(4)
    }

    /// The buffer for one draw, from memory as the draw will find it. With `None` the bet is lost: the
    /// shader may fault, and has to be translated without it to find out.
    pub fn words(&self, guest: &Guest) -> Option<Vec<u32>> {
        let results = self.preamble.run(guest).ok()?;
        let mut words: Vec<_> =
            self.words.iter().map(|&(step, bit)| (results[step] >> bit) as u32).collect();
        words.resize(self.bytes() / 4, 0);
        let passes = |&(extent, [condition, address]): &(Extent, [usize; 2])| {
            results[condition] == 0 || can_read(guest, extent, results[address])
        };
        let is_won = self.denied.iter().all(|&step| results[step] == 0);
        (is_won && self.checks.iter().all(passes)).then_some(words)
    }

    /// The place of a word that stays zero.
    pub(crate) fn zero(&self) -> u32 {
        self.words.len() as u32
    }
}

/// Whether the guest has an access's first word, and the first of its last granule.
fn can_read(guest: &Guest, Extent { bytes, granule, .. }: Extent, address: u64) -> bool {
    let last = address.wrapping_add(u64::from(bytes) - 1) & !(u64::from(granule.max(4)) - 1);
    address.is_multiple_of(4)
        && [address, last.max(address)].iter().all(|&it| (guest.read)(it).is_some())
}
