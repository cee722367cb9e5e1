//! Through a descriptor, each word of an access has a check of its own. The words nearly always lie
//! together in one buffer, so a GPU asks that first, and branches past their checks.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::Ledger;
use super::{Setting, guard};
use crate::Optimization;
use crate::ir::{Edge, Extent, Flow, Function, Op, Space, Type, Value};
use crate::passes::rebuild::Copy;

/// The checks of one instruction, whose operands all come before the first.
struct Run {
    checks: Vec<(Value, Extent)>,
    results: OnceCell<Vec<Value>>,
}

pub(super) struct Runs<'a> {
    function: &'a Function,
    setting: Setting<'a>,
    all: Vec<Run>,
    /// For each check, its run and its place there.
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
        let (mut checks, mut since) = (Vec::<(Value, Extent)>::new(), FxHashSet::default());
        for &value in body {
            let node = &self.function[value];
            if let Op::Check(extent @ Extent { space: Space::Global, bytes: 4, .. }) = node.op {
                let is_ready = || !node.arguments().iter().any(|it| since.contains(it));
                if checks.first().is_some_and(|it| it.1 != extent || !is_ready()) {
                    self.add(std::mem::take(&mut checks));
                    since.clear();
                }
                checks.push((value, extent));
            }
            if !checks.is_empty() {
                since.insert(value);
            }
        }
        self.add(checks);
    }

    fn add(&mut self, checks: Vec<(Value, Extent)>) {
        if checks.len() > 1 && u8::try_from(4 * checks.len()).is_ok() {
            let places = checks.iter().enumerate().map(|(at, it)| (it.0, (self.all.len(), at)));
            self.places.extend(places);
            self.all.push(Run { checks, results: OnceCell::new() });
        }
    }

    /// Whether the access is to be made, if its check is in a run.
    pub fn check(&self, copy: &Copy, ledger: &Ledger, old: Value) -> Option<Value> {
        let (run, place) = self.places.get(&old).map(|&(run, place)| (&self.all[run], place))?;
        Some(run.results.get_or_init(|| self.build(copy, ledger, &run.checks))[place])
    }

    fn build(&self, copy: &Copy, ledger: &Ledger, checks: &[(Value, Extent)]) -> Vec<Value> {
        let (ir, extent) = (&copy.ir, checks[0].1);
        let operands =
            |it: &(Value, _)| [0, 1].map(|at| copy.get(self.function[it.0].arguments()[at]));
        let all = Vec::from_iter(checks.iter().map(operands));
        let first = all[0][1];
        let mut is_plain = ir.eq(ir.and(ir.low(first), u32::from(extent.alignment) - 1), 0);
        if self.setting.checks {
            let whole = Extent { bytes: 4 * all.len() as u8, ..extent };
            is_plain = ir.and(is_plain, self.setting.pages.allow(ir, whole, first));
        }
        for (place, &[_, address]) in (0..).zip(&all) {
            is_plain = ir.and(is_plain, ir.eq(address, ir.add(first, 4 * place)));
        }

        ledger.end_block(ir);
        let (singly, target) = (ir.new_block(), ir.new_block());
        let results = all.iter().map(|_| ir.add_parameter(target, Type::Bool)).collect();
        let conditions = all.iter().map(|it| it[0]).collect();
        ir.branch(is_plain, Edge { target, arguments: conditions }, singly);
        ir.switch_to(singly);
        let allowed = all.iter().map(|&it| guard::check(ir, (self.setting, ledger), extent, it));
        let arguments = allowed.collect();
        ledger.end_block(ir);
        ir.jump(Edge { target, arguments });
        ir.switch_to(target);
        results
    }
}
