//! Through a descriptor, each word of an access has a check of its own. The words nearly always lie
//! together in one buffer, and in range or out of it as one. So a GPU asks that first, loads them
//! from one address, and branches past the rest.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Ledger;
use super::{Setting, guard};
use crate::Optimization;
use crate::interface::Word as Control;
use crate::ir::{Access, Edge, Extent, Flow, Function, Op, Space, Type, Value, Width};
use crate::passes::rebuild::Copy;

/// As many as the control block has zeros, which are read in place of words out of range.
const MAX_WORDS: usize = Control::Status as usize - Control::Zeros as usize;

/// Builds an old load as an access, given whether it is allowed and the guest's address.
pub(super) type Load<'a> = &'a dyn Fn(Value, Access, [Value; 2]) -> Value;

#[derive(Clone, Copy)]
struct Word {
    check: Value,
    /// Its load, if nothing with an effect comes between the run's start and that.
    load: Option<(Value, Access)>,
}

/// The words of one instruction, whose operands all come before the first.
struct Run {
    extent: Extent,
    words: Vec<Word>,
    /// For each word, what its check gives and what its load does.
    results: OnceCell<Vec<[Value; 2]>>,
}

pub(super) struct Runs<'a> {
    function: &'a Function,
    setting: Setting<'a>,
    all: Vec<Run>,
    /// For each check and load, its run and its word.
    places: FxHashMap<Value, (usize, usize)>,
}

impl<'a> Runs<'a> {
    pub fn of(function: &'a Function, flow: &Flow, setting: Setting<'a>) -> Self {
        let mut this = Runs { function, setting, all: Vec::new(), places: FxHashMap::default() };
        // A processor runs both arms of a branch, and in a whole wave some lane is often astray.
        if setting.layout.applies(Optimization::Accesses)
            && !setting.bets.has(Optimization::Bounds)
            && !setting.profile.is_processor
            && function.lanes() == 1
        {
            flow.order.iter().for_each(|&block| this.find(&function[block].body));
        }
        this
    }

    fn find(&mut self, body: &[Value]) {
        let (mut open, mut since) = (None::<Run>, FxHashSet::default());
        let mut is_quiet = true;
        for &value in body {
            let node = &self.function[value];
            match (node.op, node.arguments()) {
                (Op::Check(extent @ Extent { space: Space::Global, bytes: 4, .. }), operands) => {
                    let is_ready = !operands.iter().any(|it| since.contains(it));
                    if let Some(run) = open.take_if(|it| it.extent != extent || !is_ready) {
                        self.add(run);
                    }
                    let run = open.get_or_insert_with(|| {
                        is_quiet = true;
                        since.clear();
                        Run { extent, words: Vec::new(), results: OnceCell::new() }
                    });
                    run.words.push(Word { check: value, load: None });
                }
                (
                    Op::GuestLoad(it @ Access { width: Width::Word, offset: 0, .. }),
                    &[check, at],
                ) => {
                    let mut words = open.iter_mut().flat_map(|run| &mut run.words);
                    if let Some(word) = words.find(|word| word.check == check)
                        && is_quiet
                        && self.function[check].arguments()[1] == at
                    {
                        word.load.get_or_insert((value, it));
                    }
                }
                (op, _) => is_quiet &= !op.has_effect(),
            }
            if open.is_some() {
                since.insert(value);
            }
        }
        open.into_iter().for_each(|run| self.add(run));
    }

    fn add(&mut self, run: Run) {
        if (2..=MAX_WORDS).contains(&run.words.len()) {
            for (at, word) in run.words.iter().enumerate() {
                let values = word.load.map(|it| it.0).into_iter().chain([word.check]);
                self.places.extend(values.map(|it| (it, (self.all.len(), at))));
            }
            self.all.push(run);
        }
    }

    /// Whether the access is to be made, if its check is in a run.
    pub fn check(&self, copy: &Copy, ledger: &Ledger, old: Value, load: Load) -> Option<Value> {
        let (run, place) = self.places.get(&old).map(|&(run, place)| (&self.all[run], place))?;
        Some(run.results.get_or_init(|| self.build(copy, ledger, run, load))[place][0])
    }

    /// What a load gives, if it was built with its run.
    pub fn loaded(&self, old: Value) -> Option<Value> {
        let &(run, place) = self.places.get(&old)?;
        Some(self.all[run].results.get()?[place][1])
    }

    fn build(&self, copy: &Copy, ledger: &Ledger, run: &Run, load: Load) -> Vec<[Value; 2]> {
        let (ir, Run { extent, words, .. }) = (&copy.ir, run);
        let operands = |word: &Word| [0, 1].map(|at| self.function[word.check].arguments()[at]);
        let old_first = operands(&words[0])[1];
        let first = copy.get(old_first);
        let operands = |(place, word): (u32, &Word)| {
            let [condition, address] = operands(word);
            let follows = distance(self.function, old_first, address) == Some(4 * u64::from(place));
            [
                copy.get(condition),
                if follows { ir.add(first, 4 * place) } else { copy.get(address) },
            ]
        };
        let all = Vec::from_iter((0..).zip(words).map(operands));
        let loaded = || words.iter().zip(&all).filter(|it| it.0.load.is_some()).map(|it| it.1[0]);
        let shared = loaded().next().unwrap_or(all[0][0]);

        let mut is_plain = ir.eq(ir.and(ir.low(first), u32::from(extent.alignment) - 1), 0);
        if self.setting.checks {
            let whole = Extent { bytes: 4 * all.len() as u8, ..*extent };
            is_plain = ir.and(is_plain, self.setting.pages.allow(ir, whole, first));
        }
        for (place, &[_, address]) in (0..).zip(&all) {
            is_plain = ir.and(is_plain, ir.eq(address, ir.add(first, 4 * place)));
        }
        is_plain = loaded().fold(is_plain, |all, it| ir.and(all, ir.not(ir.xor(it, shared))));

        ledger.end_block(ir);
        let [together, singly, target] = [(); 3].map(|()| ir.new_block());
        let add = |_| [Type::Bool, Type::U32].map(|ty| ir.add_parameter(target, ty));
        let results = all.iter().map(add).collect();
        ir.branch(is_plain, together, singly);
        for arm in [together, singly] {
            ir.switch_to(arm);
            let word = |((place, word), &own): ((u16, &Word), &[Value; 2])| {
                let (allowed, offset, operands) = if arm == together {
                    (own[0], 4 * place, [shared, first])
                } else {
                    let allowed = guard::check(ir, (self.setting, ledger), *extent, own);
                    (allowed, 0, [allowed, own[1]])
                };
                let load = |(old, access)| load(old, Access { offset, ..access }, operands);
                [allowed, word.load.map_or(ir.u32(0), load)]
            };
            let arguments = (0..).zip(words).zip(&all).flat_map(word).collect();
            ledger.end_block(ir);
            ir.jump(Edge { target, arguments });
        }
        ir.switch_to(target);
        results
    }
}

/// How far one address is past another, if both are sums that differ only in their constants.
fn distance(function: &Function, from: Value, to: Value) -> Option<u64> {
    fn gather(function: &Function, value: Value, depth: u32, terms: &mut Vec<Value>) -> u64 {
        match function.operands::<2>(value, Op::Add).filter(|_| depth > 0) {
            Some([a, b]) => {
                let [a, b] = [a, b].map(|it| gather(function, it, depth - 1, terms));
                a.wrapping_add(b)
            }
            None => function.as_constant(value).unwrap_or_else(|| {
                terms.push(value);
                0
            }),
        }
    }
    let [(start, these), (end, those)] = [from, to].map(|address| {
        let mut terms = Vec::new();
        let constant = gather(function, address, 5, &mut terms);
        terms.sort();
        (constant, terms)
    });
    (these == those).then(|| end.wrapping_sub(start))
}
