//! Solves a processor's families: what they share first, then the forms in parallel batches.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use wavelift_encoding::store::UnknownFamily;
use wavelift_encoding::table::{Common, FORMAT_VERSION, Family, Log, Tables};
use wavelift_encoding::{File, WaveSize};
use wavelift_probes::forms::{FamilySyntax, FormExample, FormList};
use wavelift_probes::shape::Shape;
use wavelift_probes::syntax::{Line, Source};
use wavelift_probes::trial::Trial;
use wavelift_probes::variants::Context;
use wavelift_probes::{Answer, Oracle, OracleError};

use crate::family::{Journal, reconcile};
use crate::form::{Draft, probe};
use crate::{notations, numbering, overlap};

/// A batch of more forms saves nothing on starting the assembler, and costs memory.
const LARGEST_BATCH: usize = 1800;

/// What to solve, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The names of the families; all if there are none.
    pub families: Vec<String>,
    /// Gives vector sources only vector registers and asks no separating probes.
    pub registers_only: bool,
}

/// The outcome of a solve.
#[derive(Clone, Debug)]
pub struct Solution {
    /// What the families share.
    pub common: Common,
    /// The families, by name.
    pub families: Vec<SolvedFamily>,
    /// How many probes it took.
    pub probes: usize,
}

/// One family's table and log.
#[derive(Clone, Debug)]
pub struct SolvedFamily {
    /// The forms that were solved.
    pub table: Family,
    /// What else there is to say.
    pub log: Log,
}

/// Nothing could be solved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SolveError {
    /// The assembler cannot be used.
    #[error(transparent)]
    Oracle(#[from] OracleError),
    /// Every family needs the source numbering.
    #[error("the source numbering cannot be solved: {0}")]
    Numbering(String),
    /// A solved target's tables cannot be made to serve another processor.
    #[error("{0}")]
    Relation(String),
    /// There is no such family.
    #[error(transparent)]
    UnknownFamily(#[from] UnknownFamily),
}

/// An oracle that keeps count.
struct Counting<'a> {
    oracle: &'a dyn Oracle,
    probes: AtomicUsize,
    progress: &'a (dyn Fn(usize) + Sync),
}

impl Oracle for Counting<'_> {
    fn target(&self) -> &str {
        self.oracle.target()
    }

    fn version(&self) -> &str {
        self.oracle.version()
    }

    fn assemble(
        &self,
        lines: &[String],
        wave: Option<WaveSize>,
    ) -> Result<Vec<Answer>, OracleError> {
        let answers = self.oracle.assemble(lines, wave)?;
        (self.progress)(self.probes.fetch_add(lines.len(), Ordering::Relaxed) + lines.len());
        Ok(answers)
    }
}

/// Solves the forms of `list`. `progress` hears how many probes have been answered.
pub fn solve(
    list: &FormList,
    oracle: &dyn Oracle,
    options: &Options,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Solution, SolveError> {
    let counting = Counting { oracle, probes: AtomicUsize::new(0), progress };
    let oracle = &counting;
    let families = list.select(&options.families)?;
    let family_of =
        |form: &FormExample| families.iter().position(|family| family.name == form.family);
    let forms: Vec<(usize, &FormExample)> =
        list.forms.iter().filter_map(|it| Some((family_of(it)?, it))).collect();
    let common = common(list, oracle)?;
    let context =
        Context { common: &common, has_accumulators: list.forms.iter().any(names_accumulator) };

    // Dealing the forms out like cards gives every batch the same mix of cheap and dear ones.
    let batches =
        forms.len().div_ceil(LARGEST_BATCH).next_multiple_of(rayon::current_num_threads());
    let batches = batches.min(forms.len().div_ceil(16));
    let drafted = (0..batches).into_par_iter().with_max_len(1).map(|batch| {
        let dealt: Vec<(usize, &FormExample, &FamilySyntax)> = forms
            .iter()
            .enumerate()
            .skip(batch)
            .step_by(batches)
            .map(|(at, it)| (at, it.1, families[it.0]))
            .collect();
        draft(&dealt, oracle, context, options)
    });
    let mut drafted: Vec<_> =
        drafted.collect::<Result<Vec<_>, OracleError>>()?.into_iter().flatten().collect();
    drafted.sort_by_key(|(at, _)| *at);
    tracing::info!(target = list.target, forms = forms.len(), "probed");

    let mut groups: Vec<(Vec<Draft<'_>>, Journal)> =
        families.iter().map(|_| Default::default()).collect();
    for (at, draft) in drafted {
        let (drafts, journal) = &mut groups[forms[at].0];
        match draft {
            Ok(draft) => drafts.push(draft),
            Err(reason) => journal.refuse_form(Line::parse(&forms[at].1.example).name(), reason),
        }
    }
    let solved =
        groups.into_par_iter().zip(&families).with_max_len(1).map(|((drafts, journal), family)| {
            let (table, log) = reconcile(&family.name, drafts, journal, &common, oracle)?;
            tracing::info!(
                family = family.name,
                forms = table.forms.len(),
                refused = log.refused.len(),
                "solved"
            );
            Ok(SolvedFamily { table, log })
        });
    let mut families = solved.collect::<Result<Vec<_>, OracleError>>()?;
    refuse_collisions(&common, &mut families);
    Ok(Solution { common, families, probes: counting.probes.into_inner() })
}

pub(crate) fn common(list: &FormList, oracle: &dyn Oracle) -> Result<Common, SolveError> {
    let (numbering, notations) =
        rayon::join(|| numbering::solve(oracle), || notations::solve(list, oracle));
    let (sources, literal_bits) = numbering?;
    let has_two_sizes = list.forms.iter().any(|form| form.wave64.is_some());
    Ok(Common {
        version: FORMAT_VERSION,
        target: list.target.as_str().into(),
        assembler: oracle.version().into(),
        wave: if has_two_sizes { WaveSize::Wave32 } else { WaveSize::Wave64 },
        literal_bits,
        sources,
        notations: notations?.into(),
    })
}

fn names_accumulator(form: &FormExample) -> bool {
    let files = Line::parse(&form.example)
        .operands
        .into_iter()
        .filter_map(|it| Source::parse(it.text)?.atom.file());
    files.into_iter().any(|file| file == File::Accumulator)
}

type Drafted<'a> = (usize, Result<Draft<'a>, String>);

/// Probes one batch of forms. Each has its index among all forms.
fn draft<'a>(
    forms: &[(usize, &'a FormExample, &'a FamilySyntax)],
    oracle: &dyn Oracle,
    context: Context<'a>,
    options: &Options,
) -> Result<Vec<Drafted<'a>>, OracleError> {
    let (mut drafted, mut indices, mut trials, mut wave64) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &(at, form, family) in forms {
        match Shape::new(form, family, context.common) {
            Ok(shape) => {
                indices.push(at);
                trials.push(Trial::new(shape));
                wave64.push(form.wave64.as_ref());
            }
            Err(reason) => drafted.push((at, Err(reason))),
        }
    }
    drafted.extend(indices.into_iter().zip(probe(
        trials,
        &wave64,
        oracle,
        context,
        !options.registers_only,
    )?));
    Ok(drafted)
}

/// Takes out the forms that another family's forms would be mistaken for.
fn refuse_collisions(common: &Common, families: &mut [SolvedFamily]) {
    let tables =
        Tables::new(common.clone(), families.iter().map(|family| family.table.clone()).collect());
    for (name, refusal) in overlap::across_families(&tables) {
        for SolvedFamily { table, log } in
            families.iter_mut().filter(|family| *family.table.name == *name)
        {
            table.forms = table
                .forms
                .iter()
                .filter(|form| *form.mnemonic != refusal.mnemonic)
                .cloned()
                .collect();
            table.aliases = Default::default();
            log.refused.push(refusal.clone());
        }
    }
}
