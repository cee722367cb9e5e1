//! Tries a solved target's forms on another processor.

use std::collections::BTreeSet;

use wavelift_encoding::table::{Common, Tables};
use wavelift_encoding::{Instruction, WaveSize};
use wavelift_probes::{Answer, Oracle, OracleError};

use super::Solved;
use crate::verify::{agrees, depends_on_wave, instance};

/// The indices of a family and of a form within it.
pub(super) type Place = [usize; 2];

/// A solved target's families, read with the other processor's sources and notations.
pub(super) struct Trials<'a> {
    pub tables: Tables,
    owner: &'a dyn Oracle,
    other: &'a dyn Oracle,
}

/// The forms of which the other processor does not have every instance.
#[derive(Default)]
pub(super) struct Faults {
    /// It rejects the example, or gives it other bytes.
    pub missing: BTreeSet<Place>,
    /// It has the example.
    pub narrowed: BTreeSet<Place>,
}

pub(super) fn confirms(answer: &Answer, instruction: &Instruction<'_>) -> bool {
    matches!(answer, Answer::Encoded(encoded) if agrees(instruction, encoded))
}

impl<'a> Trials<'a> {
    pub fn new(solved: &'a Solved, common: &Common, other: &'a dyn Oracle) -> Self {
        let tables = Tables { common: common.clone(), families: solved.tables.families.clone() };
        Trials { tables, owner: &*solved.oracle, other }
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        let families = self.tables.families.iter().enumerate();
        families.flat_map(|(at, family)| (0..family.forms.len()).map(move |form| [at, form]))
    }

    pub fn example(&self, place: Place) -> Option<Instruction<'_>> {
        self.example_in(place, self.tables.common.wave)
    }

    fn example_in(&self, place: Place, wave: WaveSize) -> Option<Instruction<'_>> {
        let family = &self.tables.families[place[0]];
        let form = &family.forms[place[1]];
        self.tables.decode_as(place, form.bits ^ family.layout(form).example, wave).ok()
    }

    /// The form here that a borrowed one stands in for, because it reads the same example.
    pub fn superseded(&self, lender: &Trials<'_>, lent: Place) -> Option<Place> {
        let family = &lender.tables.families[lent[0]];
        let form = &family.forms[lent[1]];
        let own = self
            .places()
            .filter(|&[at, index]| self.tables.families[at].forms[index].mnemonic == form.mnemonic);
        own.into_iter().find(|&place| {
            self.example(place).is_some_and(|ours| {
                let bytes: Vec<u8> = ours.bytes().collect();
                let theirs = lender.tables.decode(&bytes, self.tables.common.wave);
                theirs.is_ok_and(|it| it.place() == lent && it.to_string() == ours.to_string())
            })
        })
    }

    /// Tries the example of each form, and then `count` random instances of it, which are the same
    /// in every run.
    pub fn faults(
        &self,
        forms: impl Iterator<Item = Place>,
        count: usize,
    ) -> Result<Faults, OracleError> {
        let forms: Vec<Place> = forms.collect();
        let wave = self.tables.common.wave;
        let mut faults = Faults::default();
        let mut cases = Vec::new();
        for &place in &forms {
            match self.example(place) {
                Some(example) => cases.push(example),
                None => _ = faults.missing.insert(place),
            }
        }
        faults.missing.extend(self.denied(&cases, None)?.iter().map(Instruction::place));

        let (mut cases, mut wide) = (Vec::new(), Vec::new());
        for &place in forms.iter().filter(|it| !faults.missing.contains(*it)) {
            let family = &self.tables.families[place[0]];
            let form = &family.forms[place[1]];
            let mut random = fastrand::Rng::with_seed((place[0] << 16 | place[1]) as u64);
            let instances =
                (0..count).filter_map(|_| instance(&self.tables, family, form, wave, &mut random));
            cases.extend(instances.filter(|it| it.place() == place));
            if wave == WaveSize::Wave32 && depends_on_wave(family, form) {
                wide.extend(self.example_in(place, WaveSize::Wave64));
            }
        }
        // Random operands often break a rule that the owner has too.
        for (cases, wave) in [(cases, None), (wide, Some(WaveSize::Wave64))] {
            let denied = self.denied(&cases, wave)?;
            let texts: Vec<String> = denied.iter().map(ToString::to_string).collect();
            let answers = denied.iter().zip(self.owner.assemble(&texts, wave)?);
            let own = answers.filter(|(case, answer)| confirms(answer, case));
            faults.narrowed.extend(own.map(|(case, _)| case.place()));
        }
        Ok(faults)
    }

    /// The cases whose bytes the other processor's assembler does not give for their text.
    pub fn denied<'t>(
        &self,
        cases: &[Instruction<'t>],
        wave: Option<WaveSize>,
    ) -> Result<Vec<Instruction<'t>>, OracleError> {
        let texts: Vec<String> = cases.iter().map(ToString::to_string).collect();
        let answers = cases.iter().zip(self.other.assemble(&texts, wave)?);
        Ok(answers.filter(|(case, answer)| !confirms(answer, case)).map(|it| *it.0).collect())
    }
}
