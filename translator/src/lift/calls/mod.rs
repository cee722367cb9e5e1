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
use super::limits;
use crate::{Error, Layout, Register};

/// Once the copies hold this many instructions, calls share those that exist.
const MAX_COPIED: usize = 100_000;

/// An instruction in one copy of a function. The kernel itself is copy zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Point {
    pub copy: usize,
    pub offset: Offset,
}

/// The places that each call, return and computed jump may lead to.
pub(super) type Targets = FxHashMap<Point, Vec<Point>>;

/// Adds what it reaches to the graph.
pub(super) fn resolve(graph: &mut Graph, layout: &Layout) -> Result<Targets, Error> {
    limits::INSTRUCTIONS.check(graph.instructions.len())?;
    if !graph.decoded().any(graph::is_transfer) {
        return Ok(Targets::default());
    }
    let mut search = Search {
        graph,
        layout,
        copies: vec![Copy::new(layout.entry, None, None)],
        called: FxHashMap::default(),
        first_copies: FxHashMap::from_iter([(layout.entry, 0)]),
        steps: 0,
        depth: 0,
        hints: FxHashMap::default(),
        waiting: BTreeSet::new(),
        escaped: layout.pointers.iter().map(|&(_, target)| target).collect(),
        blind: BTreeSet::new(),
        targets: Targets::default(),
    };
    search.arrive(Point { copy: 0, offset: layout.entry }, Rc::new(Hints::at_start(layout)));
    let mut seen = 0;
    while let Some(point) = search.waiting.pop_first() {
        search.visit(point);
        limits::INSTRUCTIONS.check(search.graph.instructions.len())?;
        limits::INLINED.check(search.hints.len())?;
        limits::CALL_DEPTH.check(search.depth)?;
        limits::CALL_STEPS.check(search.steps)?;
        if search.waiting.is_empty() && search.escaped.len() > seen {
            seen = search.escaped.len();
            search.waiting.extend(&search.blind);
        }
    }
    Ok(search.targets)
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
    first_copies: FxHashMap<Offset, usize>,
    /// How often anything has arrived anywhere, and a share of the hints that were copied.
    steps: usize,
    /// The longest chain of calls so far.
    depth: usize,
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
        self.steps += 1;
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
        if !Rc::ptr_eq(&hints, &self.hints[&at]) {
            self.steps += hints.count() / 4;
        }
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
            for (to, hints) in self.copies[at.copy].continuations.clone() {
                self.lead(at, to, hints);
            }
        }
        for offset in functions {
            if self.steps > limits::CALL_STEPS.most {
                return;
            } else if is_call {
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
                self.depth = self.depth.max(self.in_progress(at.copy).count());
                self.first_copies.entry(function).or_insert(self.copies.len() - 1);
                self.copies.len() - 1
            }),
        };
        self.called.insert((at, function), copy);
        self.lead(at, Point { copy, offset: function }, Rc::new(hints.for_callee(link)));
        let after = Point { offset: at.offset + instruction.size() as Offset, ..at };
        let kept = Rc::new(hints.without(link));
        self.copies[copy].continuations.insert(after, kept.clone());
        for from in self.copies[copy].returns.clone() {
            self.lead(from, after, kept.clone());
        }
    }

    /// A copy, and then its callers.
    fn in_progress(&self, copy: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(copy), |&copy| self.copies[copy].caller)
    }

    fn shared_copy(&self, caller: usize, function: Offset) -> Option<usize> {
        let is_large = self.hints.len() > MAX_COPIED;
        (self.in_progress(caller).find(|&copy| self.copies[copy].function == function))
            .or_else(|| self.first_copies.get(&function).copied().filter(|_| is_large))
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
