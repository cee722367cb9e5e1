//! What a lane that runs alone knows: each boolean as a formula, and what holds in each block.
//!
//! Alone, a lane takes `Any` of its own condition. So inside a masked region its mask is true.

use rustc_hash::FxHashSet;

use super::Observes;
use super::bdd::{ALWAYS, Formula, Formulas, NEVER};
use crate::ir::{BlockId, Edge, Flow, Function, Input, Node, Op, Scope, Scopes, Type, Value};

/// Rounds of guessing which parameters of loops never change, before guessing that all do.
const MAX_GUESSES: usize = 6;

pub(super) struct View<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub scopes: &'a Scopes,
    pub workitems: u32,
    pub all: Formulas,
    /// For each boolean value.
    formulas: Vec<Formula>,
    /// For each block, what holds whenever the lane is there.
    paths: Vec<Formula>,
}

impl<'a> View<'a> {
    pub fn of(
        function: &'a Function,
        flow: &'a Flow,
        scopes: &'a Scopes,
        workitems: u32,
    ) -> Result<Self, Observes> {
        let mut changing = FxHashSet::default();
        for guesses in 1.. {
            let constant =
                |(_, node): (_, &Node)| if node.op == Op::Constant(1) { ALWAYS } else { NEVER };
            let formulas = function.values().map(constant).collect();
            let paths = vec![ALWAYS; function.block_count()];
            let mut view =
                View { function, flow, scopes, workitems, all: Formulas::new(), formulas, paths };
            let is_changing = |parameter| guesses > MAX_GUESSES || changing.contains(&parameter);
            flow.order.iter().for_each(|&block| view.enter(block, is_changing));

            let mut wrong = Vec::new();
            for (from, index, edge) in view.back_edges() {
                if !flow.dominates(edge.target, from) {
                    return Err(Observes::Irreducible);
                }
                let guessed = view.booleans(edge).filter(|&(parameter, _)| !is_changing(parameter));
                let path = view.edge_path(from, index);
                let differs =
                    |&(to, from): &(_, _)| !view.agree(path, view.formula(to), view.formula(from));
                wrong.extend(guessed.filter(differs).map(|(parameter, _)| parameter));
            }
            if wrong.is_empty() {
                return Ok(view);
            }
            changing.extend(wrong);
        }
        Err(Observes::TooComplex)
    }

    pub fn formula(&self, value: Value) -> Formula {
        self.formulas[value.index()]
    }

    pub fn path(&self, block: BlockId) -> Formula {
        self.paths[block.index()]
    }

    pub fn edge_path(&self, from: BlockId, index: usize) -> Formula {
        let Some(condition) = self.function[from].terminator.condition() else {
            return self.path(from);
        };
        let holds = self.formula(condition);
        self.all.and(self.path(from), if index == 0 { holds } else { self.all.not(holds) })
    }

    /// Each with its block and its place among that block's edges.
    pub fn edges_into(
        &self,
        block: BlockId,
    ) -> impl Iterator<Item = (BlockId, usize, &'a Edge)> + use<'a> {
        let (function, sources) = (self.function, &self.flow.predecessors[block.index()]);
        sources.chunk_by(|a, b| a == b).flat_map(move |same| {
            let edges = function[same[0]].terminator.edges().iter().enumerate();
            edges
                .filter(move |(_, edge)| edge.target == block)
                .map(|(index, edge)| (same[0], index, edge))
        })
    }

    pub fn back_edges(&self) -> impl Iterator<Item = (BlockId, usize, &'a Edge)> {
        let all = self.flow.order.iter().flat_map(|&block| self.edges_into(block));
        all.filter(|(from, _, edge)| self.flow.leads_back(*from, edge.target))
    }

    /// Whether it tests that the lane has a work-item, as a partly filled wave's first EXEC does.
    pub fn is_presence(&self, node: &Node) -> bool {
        let test = [Op::Input(Input::Workitem), Op::Constant(self.workitems.into())];
        node.op == Op::Less && node.arguments().iter().map(|&it| self.function[it].op).eq(test)
    }

    /// Whether lanes that are in `block` together can disagree about a condition.
    pub fn can_differ(&self, block: BlockId, condition: Value) -> bool {
        let (all, holds) = (&self.all, self.formula(condition));
        let [some, others] =
            [holds, all.not(holds)].map(|it| all.in_some_lane(all.and(self.path(block), it)));
        !all.exclude_each_other(some, others)
    }

    fn booleans(&self, edge: &'a Edge) -> impl Iterator<Item = (Value, Value)> {
        self.function.bindings(edge).filter(|&(to, _)| self.function[to].ty == Type::Bool)
    }

    fn agree(&self, given: Formula, a: Formula, b: Formula) -> bool {
        self.all.exclude_each_other(given, self.all.xor(a, b))
    }

    fn unknown(&self, value: Value) -> Formula {
        self.all.variable(self.scopes[value] == Scope::Wave)
    }

    fn enter(&mut self, block: BlockId, is_changing: impl Fn(Value) -> bool) {
        let (function, flow) = (self.function, self.flow);
        let (back, ways): (Vec<_>, Vec<_>) =
            self.edges_into(block).partition(|&(from, ..)| flow.leads_back(from, block));
        let ways: Vec<_> =
            ways.iter().map(|&(from, index, edge)| (self.edge_path(from, index), edge)).collect();
        self.paths[block.index()] = match *ways {
            [(path, _)] => path,
            _ => self.path(flow.dominator(block)),
        };
        for (index, &parameter) in function[block].parameters.iter().enumerate() {
            if function[parameter].ty != Type::Bool {
                continue;
            }
            let passed =
                ways.iter().map(|&(path, edge)| (path, self.formula(edge.arguments[index])));
            let mut candidates =
                [ALWAYS, NEVER].into_iter().chain(passed.clone().map(|(_, it)| it));
            let fits = |&candidate: &Formula| {
                passed.clone().all(|(path, it)| self.agree(path, it, candidate))
            };
            let known = (back.is_empty() || !is_changing(parameter)).then(|| candidates.find(fits));
            self.formulas[parameter.index()] =
                known.flatten().unwrap_or_else(|| self.unknown(parameter));
        }
        for &value in function[block].body.iter().filter(|&&it| function[it].ty == Type::Bool) {
            let (node, all) = (&function[value], &self.all);
            let operand = |index: usize| self.formula(node.arguments()[index]);
            self.formulas[value.index()] = match node.op {
                Op::Not => all.not(operand(0)),
                Op::And => all.and(operand(0), operand(1)),
                Op::Or => all.or(operand(0), operand(1)),
                Op::Xor => all.xor(operand(0), operand(1)),
                Op::Select => all.choose(operand(0), operand(1), operand(2)),
                Op::Any => operand(0),
                Op::Check(_) => all.and(operand(0), self.unknown(value)),
                _ if self.is_presence(node) => ALWAYS,
                _ => self.unknown(value),
            };
        }
    }
}
