//! Works out which bytes of the LDS each work-item touches, by trying them all.
//!
//! That decides what sums cannot: tiles, halos, and trees whose levels a loop counts. An address
//! may depend on the work-item, on constants, and on the counters of one loop that the whole
//! workgroup shares. Conditions that depend on more are taken to hold.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::addresses::Addresses;
use crate::Layout;
use crate::ir::{
    BlockId, Extent, Flow, Function, Incoming, Input, Op, Space, Terminator, Type, Value, evaluate,
};

const MAX_LAPS: usize = 40;

/// Operations in one address or condition, and branches to look back over.
const MAX_STEPS: usize = 64;

/// For each lap, the first byte of each work-item that may make an access, in order of the bytes.
type Laps = Vec<Vec<(u32, u32)>>;

struct Touched {
    /// The loop, if the access depends on one.
    header: Option<BlockId>,
    laps: Laps,
}

pub(super) struct Trials<'a> {
    function: &'a Function,
    flow: &'a Flow,
    incoming: &'a Incoming<'a>,
    addresses: &'a Addresses<'a>,
    layout: &'a Layout,
    /// For each header, the parameters that can be followed, with their value in each lap.
    loops: FxHashMap<BlockId, Vec<Vec<(Value, u64)>>>,
    touched: FxHashMap<Value, Option<Rc<Touched>>>,
    steps_left: usize,
}

/// An access, its block and its size.
pub(super) type Tried = (Value, BlockId, u32);

impl<'a> Trials<'a> {
    pub fn new(
        function: &'a Function,
        flow: &'a Flow,
        incoming: &'a Incoming,
        addresses: &'a Addresses,
        layout: &'a Layout,
    ) -> Self {
        let (loops, touched) = Default::default();
        let steps_left = 2_000_000 + 200 * function.value_count();
        Trials { function, flow, incoming, addresses, layout, loops, touched, steps_left }
    }

    /// Whether no two lanes of a wave have bytes in common, one through each access. With
    /// `in_one_lap`, no loop repeats between the two.
    pub fn are_apart(&mut self, a: Tried, b: Tried, in_one_lap: bool) -> bool {
        let (Some(first), Some(second)) = (self.touched(a), self.touched(b)) else { return false };
        let in_step = in_one_lap && first.header == second.header;
        let all = (0..first.laps.len())
            .flat_map(|one| (0..second.laps.len()).map(move |other| (one, other)));
        all.filter(|(one, other)| !in_step || one == other).all(|(one, other)| {
            let (one, other) = (&first.laps[one], &second.laps[other]);
            one.iter().all(|&(start, item)| {
                let from = other
                    .partition_point(|&(it, _)| u64::from(it) + u64::from(b.2) <= start.into());
                let overlapping = other[from..]
                    .iter()
                    .take_while(|&&(it, _)| u64::from(it) < u64::from(start) + u64::from(a.2));
                let lanes = self.layout.wave.lanes();
                let meets = |&(_, it): &(u32, u32)| it != item && it / lanes == item / lanes;
                self.spend(overlapping.clone().count() + 1).is_some()
                    && !overlapping.into_iter().any(meets)
            })
        })
    }

    /// Whether a value is a check of the LDS that no work-item fails, though its address may.
    pub fn always_passes(&mut self, value: Value, block: BlockId) -> bool {
        let (node, facts) = (&self.function[value], &self.addresses.facts);
        let Op::Check(Extent { space: Space::Local, bytes, alignment, .. }) = node.op else {
            return false;
        };
        let last = self.layout.footprint().lds_bytes.checked_sub(bytes.into());
        let fits = |&(start, _): &(u32, u32)| {
            Some(start) <= last && start.is_multiple_of(alignment.into())
        };
        last.is_some_and(|last| facts.most(node.arguments()[1]) > last.into())
            && self
                .try_all(value, block)
                .is_some_and(|touched| touched.laps.iter().flatten().all(fits))
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        (self.steps_left > 0).then_some(())
    }

    fn touched(&mut self, (access, block, _): Tried) -> Option<Rc<Touched>> {
        if !self.touched.contains_key(&access) {
            let touched = self.try_all(access, block).map(Rc::new);
            self.touched.insert(access, touched);
        }
        self.touched[&access].clone()
    }

    fn try_all(&mut self, access: Value, block: BlockId) -> Option<Touched> {
        let node = &self.function[access];
        let address = Slice::of(self.function, node.arguments()[1])?;
        let mut conditions = self.conditions(block, vec![(node.arguments()[0], true)]);
        let first = address.parameters().chain(conditions.iter().flat_map(|it| it.0.parameters()));
        let headers: Vec<_> = first.map(|it| (it, self.incoming.place(it).0)).collect();
        let header = headers
            .into_iter()
            .find(|&(it, header)| self.laps(header)[0].iter().any(|known| known.0 == it));
        let header = header.map(|(_, header)| header);
        let laps = header.map_or(vec![Vec::new()], |header| self.laps(header).to_vec());
        let is_known =
            |slice: &Slice| slice.parameters().all(|it| laps[0].iter().any(|known| known.0 == it));
        conditions.retain(|(slice, _)| is_known(slice));
        let (items, offset) = (self.layout.workitems(), node.op.access().map_or(0, |it| it.offset));
        is_known(&address).then_some(())?;
        let steps =
            conditions.iter().fold(address.steps.len(), |steps, it| steps + it.0.steps.len());
        self.spend(steps * items as usize * laps.len())?;

        let each = |known: &Vec<(Value, u64)>| {
            let acts = |&item: &u32| {
                conditions.iter().all(|(it, holds)| it.run(item, known) != Some(u64::from(!holds)))
            };
            let start =
                |item| Some(((address.run(item, known)? as u32).checked_add(offset.into())?, item));
            let mut starts: Vec<_> = (0..items).filter(acts).map(start).collect::<Option<_>>()?;
            starts.sort_unstable();
            Some(starts)
        };
        Some(Touched { header, laps: laps.iter().map(each).collect::<Option<_>>()? })
    }

    /// What holds in a block by the branches that lead there, besides what is `given`.
    fn conditions(&self, mut block: BlockId, mut given: Vec<(Value, bool)>) -> Vec<(Slice, bool)> {
        for _ in 0..MAX_STEPS {
            if let &[(from, _)] = self.incoming.edges(block) {
                given.extend(self.taken(from, block));
            }
            block = self.flow.dominator(block);
        }
        let mut conditions = Vec::new();
        for _ in 0..MAX_STEPS {
            let Some((condition, holds)) = given.pop() else { break };
            match (self.function[condition].op, self.function[condition].arguments(), holds) {
                (Op::Not, &[inner], _) => given.push((inner, !holds)),
                (Op::And, &[a, b], true) | (Op::Or, &[a, b], false) => {
                    given.extend([(a, holds), (b, holds)])
                }
                (Op::Check(_), &[inner, _], true) => given.push((inner, true)),
                _ => conditions.extend(Slice::of(self.function, condition).map(|it| (it, holds))),
            }
        }
        conditions
    }

    fn taken(&self, from: BlockId, to: BlockId) -> Option<(Value, bool)> {
        let Terminator::Branch(condition, [first, second]) = &self.function[from].terminator else {
            return None;
        };
        (first.target != second.target).then_some((*condition, first.target == to))
    }

    /// One lap with no parameters, if the loop cannot be followed.
    fn laps(&mut self, header: BlockId) -> &[Vec<(Value, u64)>] {
        if !self.loops.contains_key(&header) {
            let laps = self.follow(header).unwrap_or_else(|| vec![Vec::new()]);
            self.loops.insert(header, laps);
        }
        &self.loops[&header]
    }

    fn follow(&self, header: BlockId) -> Option<Vec<Vec<(Value, u64)>>> {
        let (function, &[(_, entry), (latch, back)]) = (self.function, self.incoming.edges(header))
        else {
            return None;
        };
        let counter = |((parameter, first), next): ((Value, Value), &Value)| {
            let is_shared =
                !self.addresses.uniformity.varies(parameter) && self.flow.leads_back(latch, header);
            Some((
                parameter,
                function.as_constant(first).filter(|_| is_shared)?,
                Slice::of(function, *next)?,
            ))
        };
        let mut counters: Vec<_> =
            function.bindings(entry).zip(&back.arguments).filter_map(counter).collect();
        let is_closed = |slice: &Slice, among: &[Value]| {
            !slice.has_workitem() && slice.parameters().all(|it| among.contains(&it))
        };
        let mut among = Vec::new();
        while among.len() != counters.len() {
            among = counters.iter().map(|it| it.0).collect();
            counters.retain(|(.., next)| is_closed(next, &among));
        }
        let mut conditions =
            self.conditions(latch, self.taken(latch, header).into_iter().collect());
        conditions.retain(|(slice, _)| is_closed(slice, &among));

        let mut laps =
            vec![Vec::from_iter(counters.iter().map(|&(parameter, first, _)| (parameter, first)))];
        while laps.len() <= MAX_LAPS {
            let last = &laps[laps.len() - 1];
            let next =
                counters.iter().map(|(parameter, _, next)| Some((*parameter, next.run(0, last)?)));
            let next: Vec<_> = next.collect::<Option<_>>()?;
            if laps.contains(&next)
                || conditions.iter().any(|(it, holds)| it.run(0, last) == Some(u64::from(!holds)))
            {
                return Some(laps);
            }
            laps.push(next);
        }
        None
    }
}

/// The integer operations that a value is made of, with the places of their operands among them.
struct Slice {
    steps: Vec<(Value, Op, Type, [usize; 3])>,
}

impl Slice {
    fn of(function: &Function, value: Value) -> Option<Slice> {
        let mut slice = Slice { steps: Vec::new() };
        slice.add(function, value, 0).map(|_| slice)
    }

    fn add(&mut self, function: &Function, value: Value, depth: usize) -> Option<usize> {
        let node = &function[value];
        let is_leaf =
            matches!(node.op, Op::Constant(_) | Op::Parameter(_) | Op::Input(Input::Workitem));
        if let Some(place) = self.steps.iter().position(|step| step.0 == value) {
            return Some(place);
        } else if !(is_leaf || node.op.is_integer_arithmetic())
            || depth + self.steps.len() >= MAX_STEPS
        {
            return None;
        }
        let mut places = [0; 3];
        for (place, &operand) in places.iter_mut().zip(node.arguments()) {
            *place = self.add(function, operand, depth + 1)?;
        }
        let ty = node.arguments().first().map_or(node.ty, |&first| function[first].ty);
        self.steps.push((value, node.op, ty, places));
        Some(self.steps.len() - 1)
    }

    fn parameters(&self) -> impl Iterator<Item = Value> {
        self.steps.iter().filter(|step| matches!(step.1, Op::Parameter(_))).map(|step| step.0)
    }

    fn has_workitem(&self) -> bool {
        self.steps.iter().any(|step| step.1 == Op::Input(Input::Workitem))
    }

    fn run(&self, workitem: u32, known: &[(Value, u64)]) -> Option<u64> {
        let mut results = [0; MAX_STEPS];
        for (index, &(value, op, ty, places)) in self.steps.iter().enumerate() {
            results[index] = match op {
                Op::Constant(bits) => bits,
                Op::Input(_) => workitem.into(),
                Op::Parameter(_) => known.iter().find(|it| it.0 == value)?.1,
                _ => evaluate(op, ty, places.map(|place| results[place]))?,
            };
        }
        Some(results[self.steps.len() - 1])
    }
}
