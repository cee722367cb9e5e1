//! Boolean formulas as binary decision diagrams, in which equal formulas are the same node.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// Past either of these every answer is void, and [`Formulas::is_exhausted`] says so.
const MAX_STEPS: usize = 1 << 20;
const MAX_DEPTH: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Formula(u32);

pub(super) const NEVER: Formula = Formula(0);
pub(super) const ALWAYS: Formula = Formula(1);

/// A test of a variable. Later variables are tested first, and the constants have variable zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    variable: u32,
    then: Formula,
    otherwise: Formula,
}

pub(super) struct Formulas(RefCell<Tables>);

struct Tables {
    tests: Vec<Test>,
    unique: FxHashMap<Test, Formula>,
    choices: FxHashMap<[Formula; 3], Formula>,
    /// For each variable, whether all lanes share it.
    is_uniform: Vec<bool>,
    in_some_lane: FxHashMap<Formula, Formula>,
    is_exhausted: bool,
}

impl Formulas {
    pub fn new() -> Self {
        let constant = |it| Test { variable: 0, then: it, otherwise: it };
        Formulas(RefCell::new(Tables {
            tests: vec![constant(NEVER), constant(ALWAYS)],
            unique: FxHashMap::default(),
            choices: FxHashMap::default(),
            is_uniform: vec![true],
            in_some_lane: FxHashMap::default(),
            is_exhausted: false,
        }))
    }

    pub fn is_exhausted(&self) -> bool {
        self.0.borrow().is_exhausted
    }

    pub fn variable(&self, is_uniform: bool) -> Formula {
        let tables = &mut *self.0.borrow_mut();
        tables.is_uniform.push(is_uniform);
        tables.test(tables.is_uniform.len() as u32 - 1, ALWAYS, NEVER)
    }

    pub fn choose(&self, condition: Formula, then: Formula, otherwise: Formula) -> Formula {
        self.0.borrow_mut().choose([condition, then, otherwise], 0)
    }

    pub fn not(&self, a: Formula) -> Formula {
        self.choose(a, NEVER, ALWAYS)
    }

    pub fn and(&self, a: Formula, b: Formula) -> Formula {
        self.choose(a, b, NEVER)
    }

    pub fn or(&self, a: Formula, b: Formula) -> Formula {
        self.choose(a, ALWAYS, b)
    }

    pub fn xor(&self, a: Formula, b: Formula) -> Formula {
        self.choose(a, self.not(b), b)
    }

    pub fn exclude_each_other(&self, a: Formula, b: Formula) -> bool {
        self.and(a, b) == NEVER
    }

    /// The value that `formula` has wherever `given` holds, if there is one.
    pub fn decide(&self, given: Formula, formula: Formula) -> Option<bool> {
        match self.and(given, formula) {
            NEVER => Some(false),
            both => (both == given).then_some(true),
        }
    }

    /// What the uniform variables must be for a formula to hold in some lane.
    pub fn in_some_lane(&self, formula: Formula) -> Formula {
        self.0.borrow_mut().in_some_lane(formula, 0)
    }
}

impl Tables {
    fn test(&mut self, variable: u32, then: Formula, otherwise: Formula) -> Formula {
        if then == otherwise {
            return then;
        }
        let test = Test { variable, then, otherwise };
        *self.unique.entry(test).or_insert_with(|| {
            self.tests.push(test);
            Formula(self.tests.len() as u32 - 1)
        })
    }

    fn gives_up(&mut self, depth: u32) -> bool {
        self.is_exhausted |= depth > MAX_DEPTH || self.choices.len() > MAX_STEPS;
        self.is_exhausted
    }

    fn choose(&mut self, parts: [Formula; 3], depth: u32) -> Formula {
        match parts {
            [ALWAYS, it, _] | [NEVER, _, it] | [it, ALWAYS, NEVER] => return it,
            [_, then, otherwise] if then == otherwise || self.gives_up(depth) => return then,
            _ => {}
        }
        if let Some(&known) = self.choices.get(&parts) {
            return known;
        }
        let tests = parts.map(|part| self.tests[part.0 as usize]);
        let variable = tests.iter().fold(0, |last, test| test.variable.max(last));
        let [then, otherwise] = [true, false].map(|holds| {
            let given = |index: usize| match tests[index] {
                test if test.variable != variable => parts[index],
                test if holds => test.then,
                test => test.otherwise,
            };
            self.choose([0, 1, 2].map(given), depth + 1)
        });
        let result = self.test(variable, then, otherwise);
        self.choices.insert(parts, result);
        result
    }

    fn in_some_lane(&mut self, formula: Formula, depth: u32) -> Formula {
        let Test { variable, then, otherwise } = self.tests[formula.0 as usize];
        if variable == 0 || self.gives_up(depth) {
            return formula;
        }
        if let Some(&known) = self.in_some_lane.get(&formula) {
            return known;
        }
        let [then, otherwise] = [then, otherwise].map(|part| self.in_some_lane(part, depth + 1));
        let result = match self.is_uniform[variable as usize] {
            true => self.test(variable, then, otherwise),
            false => self.choose([then, ALWAYS, otherwise], depth),
        };
        self.in_some_lane.insert(formula, result);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Over five variables a formula is also a truth table of 32 bits. The last two are uniform.
    #[test]
    fn formulas_are_equal_exactly_when_their_truth_tables_are() {
        let (all, mut rng) = (Formulas::new(), fastrand::Rng::with_seed(6));
        let column = |bit: u32| (0..32).filter(|row| row >> bit & 1 == 1).map(|row| 1 << row).sum();
        let mut pool: Vec<(Formula, u32)> =
            (0..5).map(|n| (all.variable(n >= 3), column(n))).collect();
        for _ in 0..600 {
            let [a, b] = [(); 2].map(|()| pool[rng.usize(..pool.len())]);
            let spread =
                |table: u32| u32::from_le_bytes(table.to_le_bytes().map(|it| 255 * it.min(1)));
            let made = match rng.u8(..9) {
                0 => (all.in_some_lane(a.0), spread(a.1)),
                1 | 2 => (all.not(a.0), !a.1),
                3 | 4 => (all.and(a.0, b.0), a.1 & b.1),
                5 | 6 => (all.or(a.0, b.0), a.1 | b.1),
                _ => (all.xor(a.0, b.0), a.1 ^ b.1),
            };
            pool.iter().for_each(|other| assert_eq!(other.0 == made.0, other.1 == made.1));
            pool.push(made);
        }
        assert!(!all.is_exhausted());
    }
}
