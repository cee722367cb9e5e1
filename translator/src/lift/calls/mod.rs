//! Finds where calls, returns and computed jumps can lead.
//!
//! Each call gets its own copy of the function, so a return has one place to go. A function that is
//! already being called shares the copy in progress, and its returns then choose among their
//! callers; that is all that recursion needs.
//!
//! What is found here is only a guess. The code compares the real address with it, and faults if
//! they differ.

mod hints;

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavelift_decoder::{Instruction, Opcode};

use self::hints::{Hint, Hints, first_register};
use super::graph::{self, Graph, Offset};
use crate::{Layout, Register};

/// Once the copies hold this many instructions, calls share those that exist.
const MAX_COPIED: usize = 100_000;

/// An instruction in one copy of a function. The kernel itself is copy zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Point {
    pub copy: usize,
    pub offset: Offset,
}

/// The places that each call, return and computed jump may lead to.
pub(super) type Targets = FxHashMap<Point, Vec<Point>>;

/// Adds what it reaches to the graph.
pub(super) fn resolve(graph: &mut Graph, layout: &Layout) -> Targets {
    if !graph.decoded().any(graph::is_transfer) {
        return Targets::default();
    }
    let mut search = Search {
        graph,
        layout,
        copies: vec![Copy::new(layout.entry, None, None)],
        called: FxHashMap::default(),
        hints: FxHashMap::default(),
        waiting: BTreeSet::new(),
        escaped: layout.pointers.iter().map(|&(_, target)| target).collect(),
        blind: BTreeSet::new(),
        targets: Targets::default(),
    };
    search.arrive(Point { copy: 0, offset: layout.entry }, Rc::default());
    let mut seen = 0;
    while let Some(point) = search.waiting.pop_first() {
        search.visit(point);
        if search.waiting.is_empty() && search.escaped.len() > seen {
            seen = search.escaped.len();
            search.waiting.extend(&search.blind);
        }
    }
    search.targets
}

struct Copy {
    function: Offset,
    caller: Option<usize>,
    /// Where the first call left the return address.
    link: Option<Register>,
    /// Where its calls go on, and what they knew. A function is taken to leave that alone.
    continuations: FxHashMap<Point, Rc<Hints>>,
    returns: BTreeSet<Point>,
}

impl Copy {
    fn new(function: Offset, caller: Option<usize>, link: Option<Register>) -> Self {
        let (continuations, returns) = Default::default();
        Copy { function, caller, link, continuations, returns }
    }
}

struct Search<'a, 'w> {
    graph: &'a mut Graph<'w>,
    layout: &'a Layout,
    copies: Vec<Copy>,
    /// The copy that a call has of a function.
    called: FxHashMap<(Point, Offset), usize>,
    /// What holds before each instruction.
    hints: FxHashMap<Point, Rc<Hints>>,
    waiting: BTreeSet<Point>,
    /// Addresses that have gone where hints do not follow.
    escaped: BTreeSet<Offset>,
    /// The transfers that may lead to any of those.
    blind: BTreeSet<Point>,
    targets: Targets,
}

impl Search<'_, '_> {
    fn arrive(&mut self, point: Point, hints: Rc<Hints>) {
        let merged = match self.hints.get(&point) {
            None => Some(hints),
            Some(earlier) => earlier.common(&hints, &mut self.escaped).map(Rc::new),
        };
        if let Some(merged) = merged {
            self.hints.insert(point, merged);
            self.waiting.insert(point);
        }
    }

    fn visit(&mut self, at: Point) {
        let Some(&Ok(instruction)) = self.graph.instructions.get(&at.offset) else { return };
        let mut hints = self.hints[&at].clone();
        if graph::is_transfer(&instruction) {
            return self.transfer(at, &instruction, hints);
        }
        hints.follow(at.offset, &instruction, self.layout, &mut self.escaped);
        let (following, target) = graph::successors(at.offset, &instruction);
        for offset in [following, target].into_iter().flatten() {
            self.arrive(Point { offset, ..at }, hints.clone());
        }
    }

    fn transfer(&mut self, at: Point, instruction: &Instruction, hints: Rc<Hints>) {
        let is_call = instruction.opcode() != Some(Opcode::SSetpcB64);
        let register = first_register(instruction, usize::from(is_call));
        let direct = graph::branch_target(at.offset, instruction).map(Hint::Code);
        let hint = direct.or_else(|| hints.of(register?));
        let may_return = !is_call && !matches!(hint, Some(Hint::Code(_)));
        let functions: Vec<_> = match hint {
            Some(Hint::Code(function)) => vec![function],
            Some(Hint::Return) => Vec::new(),
            None if may_return && register == self.copies[at.copy].link => Vec::new(),
            None => {
                self.blind.insert(at);
                self.escaped.range(self.layout.text.clone()).copied().collect()
            }
        };
        if may_return && self.copies[at.copy].returns.insert(at) {
            self.go_back(at.copy);
        }
        for offset in functions {
            if is_call {
                self.call(at, instruction, offset, &hints);
            } else {
                self.lead(at, Point { offset, ..at }, hints.clone());
            }
        }
    }

    fn call(&mut self, at: Point, instruction: &Instruction, function: Offset, hints: &Rc<Hints>) {
        let link = first_register(instruction, 0);
        let copy = match self.called.get(&(at, function)) {
            Some(&copy) => copy,
            None => self.shared_copy(at.copy, function).unwrap_or_else(|| {
                self.copies.push(Copy::new(function, Some(at.copy), link));
                self.copies.len() - 1
            }),
        };
        self.called.insert((at, function), copy);
        self.lead(at, Point { copy, offset: function }, Rc::new(hints.for_callee(link)));
        let after = Point { offset: at.offset + instruction.size() as Offset, ..at };
        self.copies[copy].continuations.insert(after, Rc::new(hints.without(link)));
        self.go_back(copy);
    }

    fn shared_copy(&self, caller: usize, function: Offset) -> Option<usize> {
        let is_of_function = |&copy: &usize| self.copies[copy].function == function;
        let mut in_progress = std::iter::successors(Some(caller), |&copy| self.copies[copy].caller);
        let is_large = self.hints.len() > MAX_COPIED;
        in_progress
            .find(is_of_function)
            .or_else(|| (0..self.copies.len()).filter(|_| is_large).find(is_of_function))
    }

    /// Leads each of a copy's returns to each of its callers.
    fn go_back(&mut self, copy: usize) {
        let Copy { continuations, returns, .. } = &self.copies[copy];
        let ways =
            |&from: &Point| continuations.iter().map(move |(&to, hints)| (from, to, hints.clone()));
        for (from, to, hints) in returns.iter().flat_map(ways).collect::<Vec<_>>() {
            self.lead(from, to, hints);
        }
    }

    fn lead(&mut self, from: Point, to: Point, hints: Rc<Hints>) {
        let targets = self.targets.entry(from).or_default();
        if let Err(place) = targets.binary_search(&to) {
            targets.insert(place, to);
            self.graph.explore(to.offset);
        }
        self.arrive(to, hints);
    }
}
