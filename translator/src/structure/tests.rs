use super::*;
use crate::ir::{Builder, Input};

/// Block `n` leads to the blocks in `edges[n]`.
fn function(edges: &[Vec<usize>]) -> Function {
    let ir = Builder::new(64);
    let blocks: Vec<_> =
        [BlockId::ENTRY].into_iter().chain(edges[1..].iter().map(|_| ir.new_block())).collect();
    for (&block, targets) in blocks.iter().zip(edges) {
        ir.switch_to(block);
        match **targets {
            [to] => ir.jump(blocks[to]),
            [a, b] => ir.branch(ir.eq(ir.input(Input::Wave), 0), blocks[a], blocks[b]),
            _ if block.index() % 2 == 1 => ir.terminate(Terminator::Stop),
            _ => {}
        }
    }
    ir.finish()
}

/// Runs statements with random branches, and checks that each block is the one the last edge named.
struct Walk<'a> {
    function: &'a Function,
    rng: fastrand::Rng,
    next: Option<BlockId>,
    steps: usize,
}

const ENOUGH_STEPS: usize = 300;

impl Walk<'_> {
    /// Gives the statement that left these, if one did.
    fn run<'s>(&mut self, statements: &'s [Statement]) -> Option<&'s Statement> {
        statements.iter().find_map(|statement| match statement {
            _ if self.steps > ENOUGH_STEPS => Some(&Statement::Return),
            Statement::Block { block, arms } => {
                assert_eq!(self.next, Some(*block), "{}", self.function);
                self.steps += 1;
                let targets: Vec<_> = self.function[*block].successors().collect();
                let arm = self.rng.usize(..targets.len().max(1));
                self.next = targets.get(arm).copied();
                self.run(&arms[arm])
            }
            Statement::Guard { entries, body } => self.is_at(entries).then(|| self.run(body))?,
            Statement::Loop { body } => loop {
                match self.run(body).expect("a loop's body says how it ends") {
                    Statement::Continue => {}
                    Statement::Break => break None,
                    other => break Some(other),
                }
            },
            leaving => Some(leaving),
        })
    }

    fn is_at(&self, entries: &[BlockId]) -> bool {
        self.next.is_some_and(|next| entries.contains(&next))
    }
}

fn outline(statements: &[Statement]) -> String {
    let each = statements.iter().map(|statement| match statement {
        Statement::Block { block, arms } if arms.iter().all(Vec::is_empty) => {
            block.index().to_string()
        }
        Statement::Block { block, arms: [a, b] } => {
            format!("{}({}|{})", block.index(), outline(a), outline(b))
        }
        Statement::Guard { body, .. } => format!("guard({})", outline(body)),
        Statement::Loop { body, .. } => format!("loop({})", outline(body)),
        leaving => format!("{leaving:?}"),
    });
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn ordinary_code_needs_no_guards() {
    let edges = [vec![1, 2], vec![3], vec![3], vec![4, 5], vec![5], vec![3, 6], vec![]];
    assert_eq!(
        outline(&structure(&function(&edges), false)),
        "0(1|2) loop(3(4|) 5(Continue|Break) Continue) 6(Return|)"
    );
    let stopping = [vec![1], vec![3, 2], vec![1, 4], vec![], vec![]];
    let expected = "0 loop(1(3(Return|)|) 2(Continue|Break) Continue) 4(Return|)";
    assert_eq!(outline(&structure(&function(&stopping), false)), expected);
}

#[test]
fn a_cycle_with_two_entries_becomes_a_dispatch_loop() {
    let edges = [vec![1, 2], vec![2], vec![1, 3], vec![]];
    let outline = outline(&structure(&function(&edges), false));
    assert!(outline.starts_with("0 loop(guard("), "{outline}");
}

#[test]
fn nesting_is_bounded() {
    let early_exits = (0..2000).map(|block| vec![block + 1, 2000]).chain([vec![]]);
    let nested_loops = (0..200).map(|b| if b < 100 { vec![b + 1] } else { vec![b + 1, 200 - b] });
    for edges in [early_exits.collect::<Vec<_>>(), nested_loops.chain([vec![]]).collect()] {
        let mut depth = 0;
        for character in outline(&structure(&function(&edges), false)).chars() {
            depth += i32::from(character == '(') - i32::from(character == ')');
            assert!(depth <= 40);
        }
    }
}

#[test]
fn random_graphs_keep_their_paths() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..2000 {
        let count = rng.usize(2..60);
        let reach = rng.usize(1..count);
        let edges: Vec<Vec<usize>> = (0..count)
            .map(|block| {
                let near = block.saturating_sub(reach).max(1)..(block + reach + 1).min(count);
                let targets = if rng.u8(..20) == 0 { 0 } else { rng.usize(1..4).min(2) };
                (0..targets).map(|_| rng.usize(near.clone())).collect()
            })
            .collect();
        let function = function(&edges);
        let statements = structure(&function, false);
        for _ in 0..5 {
            let next = Some(BlockId::ENTRY);
            let mut walk = Walk { function: &function, rng: rng.fork(), next, steps: 0 };
            walk.run(&statements);
            assert!(walk.next.is_none() || walk.steps > ENOUGH_STEPS, "{function}");
        }
    }
}
