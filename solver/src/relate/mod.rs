//! Finds how a processor stands to the solved targets. `docs/processors.md` describes the method.

mod additions;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use wavelift_encoding::table::{Changes, FORMAT_VERSION, Pick, Relation, Selection, Tables};
use wavelift_encoding::{Bits, Instruction};
use wavelift_probes::forms::FormList;
use wavelift_probes::{Answer, Encoded, Oracle};

use self::trials::{Place, Trials, confirms};
use crate::SolveError;

/// A relative has at least this many in a hundred of its solved target's forms.
const KINSHIP: usize = 85;
/// Random instances of each form of that target.
const FEW: usize = 6;
/// Those of each form that may be borrowed, or whose family has shown a narrower one.
const MANY: usize = 32;

/// A solved target.
pub struct Solved {
    /// Its tables.
    pub tables: Tables,
    /// The forms that they were solved from.
    pub list: FormList,
    /// Its assembler.
    pub oracle: Box<dyn Oracle + Send>,
}

impl Solved {
    fn examples(&self) -> impl Iterator<Item = Instruction<'_>> {
        self.tables.examples(self.tables.common.wave)
    }
}

/// A lender's index among the solved targets, and the place of one of its forms.
type Loan = (usize, Place);

/// Whether `read` is all that the assembler meant by these bytes.
fn is_whole(read: &Instruction<'_>, encoded: &Encoded) -> bool {
    // LLVM puts two spaces after some mnemonics.
    let text = read.to_string();
    read.unexplained().is_empty() && text.split_whitespace().eq(encoded.echo.split_whitespace())
}

fn decode(tables: &Tables, bits: Bits) -> Option<Instruction<'_>> {
    tables.decode(&bits.to_bytes(), tables.common.wave).ok()
}

/// How the source numbering and the structured immediates of `oracle` differ from the nearest's.
fn common_changes(oracle: &dyn Oracle, nearest: &Solved) -> Result<Changes, SolveError> {
    let (own, theirs) = (crate::solve::common(&nearest.list, oracle)?, &nearest.tables.common);
    if own.literal_bits != theirs.literal_bits {
        return Err(SolveError::Relation("its literals have other bits".to_owned()));
    }
    let notations = own.notations.iter().filter(|it| theirs.notation(&it.name) != Some(it));
    Ok(Changes {
        sources: if own.sources == theirs.sources { Vec::new() } else { own.sources.to_vec() }
            .into(),
        notations: notations.cloned().collect(),
        ..Changes::default()
    })
}

/// Asks `oracle` for every form of every solved target, and finds whose tables can serve it.
pub fn relate(oracle: &dyn Oracle, solved: &[Solved]) -> Result<Relation, SolveError> {
    let texts = solved.iter().flat_map(Solved::examples).map(|it| it.to_string());
    let texts = Vec::from_iter(BTreeSet::from_iter(texts));
    let answers: BTreeMap<&String, Answer> =
        texts.iter().zip(oracle.assemble(&texts, None)?).collect();
    let shares = solved.iter().enumerate().map(|(at, target)| {
        let shared = target.examples().filter(|it| confirms(&answers[&it.to_string()], it));
        (at, shared.count(), target.examples().count())
    });
    let (home, shared, forms) = shares
        .max_by(|(_, a, of_a), (_, b, of_b)| (a * of_b).cmp(&(b * of_a)))
        .ok_or_else(|| SolveError::Relation("no target is solved".to_owned()))?;
    let nearest = solved[home].list.target.clone();
    let found = if 100 * shared < KINSHIP * forms {
        Err(SolveError::Relation(format!("it has only {shared} of its {forms} forms")))
    } else {
        let examples = Vec::from_iter(answers.into_values().filter_map(Answer::encoded));
        differences(oracle, solved, home, &examples)
    };
    let ((changes, unread), unrelated) = match found {
        Ok(found) => (found, None),
        Err(SolveError::Relation(why)) => {
            (Default::default(), Some(format!("the nearest is {nearest}, and {why}")))
        }
        Err(error) => return Err(error),
    };
    let (target, assembler) = (oracle.target().to_owned(), oracle.version().to_owned());
    Ok(Relation { version: FORMAT_VERSION, target, assembler, nearest, unrelated, changes, unread })
}

/// What turns the tables of `solved[home]` into those of the processor that has these `examples`,
/// and the mnemonics that they then do not read.
fn differences(
    oracle: &dyn Oracle,
    solved: &[Solved],
    home: usize,
    examples: &[Encoded],
) -> Result<(Changes, Vec<String>), SolveError> {
    let mut changes = common_changes(oracle, &solved[home])?;
    let common = changes.common(oracle.target(), &solved[home].tables.common);
    let trials: Vec<Trials<'_>> =
        solved.iter().map(|it| Trials::new(it, &common, oracle)).collect();
    let base = &trials[home];
    let mut faults = base.faults(base.places(), FEW)?;
    let doubted: BTreeSet<usize> = faults.narrowed.iter().map(|place| place[0]).collect();
    let again = base.places().filter(|place| doubted.contains(&place[0]));
    faults.narrowed.extend(base.faults(again, MANY)?.narrowed);

    // A form that the processor has with other values is an addition like any other.
    let mut adds = additions::beyond(&base.tables, &*solved[home].oracle, examples, oracle)?;
    let narrowed = || faults.narrowed.iter().filter_map(|&place| base.example(place));
    adds.extend(additions::taken(narrowed(), oracle)?);
    let loans = loans(&adds, &trials, home)?;
    let mut drops: BTreeSet<Place> = faults.missing.union(&faults.narrowed).copied().collect();
    drops.extend(loans.iter().filter_map(|&(lender, at)| base.superseded(&trials[lender], at)));
    changes.drops = selections(solved, drops.iter().map(|&place| (home, place))).into();
    changes.borrows = selections(solved, loans).into();

    // What stands in for a narrowed form may lack a flag that the processor has.
    adds.extend(additions::taken(narrowed().flat_map(additions::with_each_flag), oracle)?);
    let lender = |name: &str| solved.iter().find(|it| it.list.target == name).map(|it| &it.tables);
    let tables = changes.apply(oracle.target(), &solved[home].tables, lender);
    let tables = tables.map_err(SolveError::Relation)?;

    // The bytes of a dropped form may fall to a less specific one.
    let dropped = drops.into_iter().filter_map(|place| base.example(place));
    let read =
        dropped.filter_map(|it| decode(&tables, Bits::from_bytes(&Vec::from_iter(it.bytes()))));
    if let Some(read) = base.denied(&Vec::from_iter(read), None)?.first() {
        return Err(SolveError::Relation(format!(
            "an instruction that it lacks would read as `{read}`"
        )));
    }
    Ok((changes, unread(&tables, &adds, oracle)?))
}

/// For each addition, the form of the closest solved target that reads it and that the processor
/// has with all of its values.
fn loans(
    adds: &[Encoded],
    trials: &[Trials<'_>],
    home: usize,
) -> Result<BTreeSet<Loan>, SolveError> {
    let mut lenders: Vec<usize> = (0..trials.len()).filter(|&at| at != home).collect();
    lenders.sort_by_key(|&at| (at.abs_diff(home), at < home));
    let (mut open, mut loans) = (Vec::from_iter(adds), BTreeSet::new());
    for at in lenders {
        let lender = &trials[at];
        let offer = |add: &Encoded| {
            decode(&lender.tables, add.bits).filter(|it| is_whole(it, add)).map(|it| it.place())
        };
        let offered: BTreeSet<Place> = open.iter().filter_map(|add| offer(add)).collect();
        let faults = lender.faults(offered.iter().copied(), MANY)?;
        let is_sound = |it: &Place| !faults.missing.contains(it) && !faults.narrowed.contains(it);
        open.retain(|add| !offer(add).is_some_and(|place| is_sound(&place)));
        loans.extend(offered.into_iter().filter(is_sound).map(|place| (at, place)));
    }
    Ok(loans)
}

fn selections(solved: &[Solved], forms: impl IntoIterator<Item = Loan>) -> Vec<Selection> {
    let mut groups: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
    for (target, [family, form]) in forms {
        groups.entry((target, family)).or_default().push(form);
    }
    let selections = groups.into_iter().map(|((target, family), forms)| {
        let tables = &solved[target].tables;
        let family = &tables.families[family];
        let pick = |at: usize| Pick(at as u16, family.forms[at].mnemonic.clone());
        Selection {
            target: tables.common.target.clone(),
            family: family.name.clone(),
            forms: forms.into_iter().map(pick).collect(),
        }
    });
    selections.collect()
}

/// The mnemonics of the additions that are errors, or that show bits unexplained. One that would pass
/// for another instruction ends the relation, unless the assembler holds the two to be the same.
fn unread(
    tables: &Tables,
    adds: &[Encoded],
    oracle: &dyn Oracle,
) -> Result<Vec<String>, SolveError> {
    let (mut unread, mut others, mut texts) = (BTreeSet::new(), Vec::new(), Vec::new());
    for add in adds {
        match decode(tables, add.bits) {
            Some(read) if is_whole(&read, add) => {}
            Some(read) if read.unexplained_outside_spare().is_empty() => {
                others.push(add);
                texts.push(read.to_string());
            }
            _ => unread.extend(add.echo.split_whitespace().next().map(str::to_owned)),
        }
    }
    for ((add, text), answer) in others.iter().zip(&texts).zip(oracle.assemble(&texts, None)?) {
        if !matches!(answer, Answer::Encoded(it) if (it.bits, it.size) == (add.bits, add.size)) {
            return Err(SolveError::Relation(format!("`{}` would read as `{text}`", add.echo)));
        }
    }
    Ok(unread.into_iter().collect())
}
