//! Reads register and source operands.

use wavelift_encoding::table::{Field, Fold, Instead, Kind, List, LiteralRule, Registers};
use wavelift_encoding::{Bits, File, Half};
use wavelift_probes::shape::Setting;
use wavelift_probes::syntax::{self, Atom, FLOATS, Source};
use wavelift_probes::variants::{PLAIN_LITERAL, WIDE_LITERAL, fold_witness};

use super::{Evidence, Finding};
use crate::decide::Hypothesis;
use crate::numbering::code_of;

impl Evidence<'_> {
    pub(super) fn source(&self, finding: &mut Finding) {
        let base = self.trial.shape.base[self.at].source().unwrap_or(Atom::Off.into());
        if base.atom == Atom::Off {
            finding.registers = Some(Registers::default());
            return;
        }
        let mut instead = syntax::is_export(self.trial.shape.line.mnemonic).then_some(Atom::Off);
        self.decide(&self.hypotheses(None), finding);
        // An SDWA compare has a bit that says "vcc", beside the field for every other destination.
        let is_vcc = |atom: &Atom| atom.to_string().starts_with("vcc");
        if finding.reading.is_none()
            && let Some(vcc) = self.atoms().find(is_vcc)
        {
            (instead, finding.failure) = (Some(vcc), None);
            self.decide(&self.hypotheses(instead), finding);
        }
        let literal = self.literal_rule(finding);
        // No float's own spelling gives a constant that fills both halves.
        let has_pairs = literal.as_ref().is_some_and(|rule| rule.folds.contains(&Fold::F16Pair));
        let mut toggle = |state: &dyn Fn(Source) -> Option<bool>| {
            self.toggle(false, |setting| setting.source().and_then(state), finding)
        };
        let if_vector = |source: Source, state| source.atom.vector_index().map(|_| state);
        let instead = instead.map(|word| Instead {
            code: code_of(self.common, word).map(|code| code as u16),
            toggle: toggle(&|source| Some(source.atom == word)),
        });
        let registers = Registers {
            count: base.atom.count(),
            vector_step: self.step(File::is_vector),
            vector_limit: self.vector_limit(),
            scalar_step: self.step(|file| file == File::Scalar),
            only: self.only(),
            integers: self.atoms().any(|atom| matches!(atom, Atom::Integer(_))),
            floats: has_pairs || self.atoms().any(|atom| matches!(atom, Atom::Float(_))),
            double: self.atoms().any(|atom| atom == Atom::Float(FLOATS.len() as u8 - 1)),
            literal,
            neg: toggle(&|source| Some(source.neg)),
            abs: toggle(&|source| Some(source.abs)),
            sext: toggle(&|source| Some(source.sext)),
            accumulator: toggle(&|source| {
                if_vector(source, source.atom.file() == Some(File::Accumulator))
            }),
            high: base
                .half
                .map(|_| toggle(&|source| if_vector(source, source.half == Some(Half::High)))),
            instead,
            ..Registers::default()
        };
        finding.registers = Some(registers);
    }

    /// While only vector registers have been seen, the field may be their index, or their code
    /// in the shared numbering with its top bit never yet moved.
    pub(super) fn hypotheses(&self, apart: Option<Atom>) -> Vec<Hypothesis> {
        // The high half of a register can borrow a bit of the field.
        let counts = |setting: Setting| {
            setting.source().is_some_and(|it| Some(it.atom) != apart && it.half != Some(Half::High))
        };
        let mut hypotheses: Vec<Hypothesis> = self
            .columns(Kind::Source, counts)
            .map(|it| Hypothesis::new(Kind::Source, it))
            .into_iter()
            .collect();
        if self.atoms().all(|atom| atom.vector_index().is_some() || atom == Atom::Off) {
            let first_vector = self.common.registers(File::Vector).map_or(0, |run| run.code);
            hypotheses.iter_mut().for_each(|shared| shared.weights |= u64::from(first_vector));
            hypotheses.splice(
                0..0,
                self.columns(Kind::Vector, counts).map(|it| Hypothesis::new(Kind::Vector, it)),
            );
        }
        hypotheses
    }

    /// What all accepted indices of these files are multiples of. Zero if there are none.
    fn step(&self, is_file: impl Fn(File) -> bool) -> u8 {
        let indices = self.atoms().filter_map(|atom| match atom {
            Atom::Register { file, index, .. } if is_file(file) => Some(index),
            _ => None,
        });
        match indices.reduce(|all, index| all | index) {
            None => 0,
            Some(0) => 1,
            Some(all) => 1 << all.trailing_zeros().min(7),
        }
    }

    /// The named registers of an operand that takes constants and no numbered register.
    fn only(&self) -> Option<List<u16>> {
        let is_narrow =
            self.atoms().all(|atom| atom.file().is_none()) && self.atoms().any(Atom::is_number);
        let codes = self
            .atoms()
            .filter(|atom| !atom.is_number())
            .filter_map(|atom| code_of(self.common, atom));
        is_narrow.then(|| codes.map(|code| code as u16).collect())
    }

    /// The top bit of an index that the assembler never takes may mean something else, such as a
    /// register's high half. The family's wider field must not make it part of the index.
    fn vector_limit(&self) -> Option<u16> {
        let greatest = self.atoms().filter_map(Atom::vector_index).max()?;
        let length = self.common.registers(File::Vector)?.length;
        Some((greatest + 1).next_power_of_two()).filter(|&limit| limit < length)
    }

    fn literal_rule(&self, finding: &mut Finding) -> Option<LiteralRule> {
        let takes = |literal| self.accepts(Atom::Literal(literal).into());
        let (_, sample) = self.settings().find(|it| it.0 == Atom::Literal(PLAIN_LITERAL).into())?;
        // Some forms take a literal, write its code and leave its word out.
        let last_word = Bits::from_bytes(&sample.bits.to_bytes()[usize::from(sample.size) - 4..]);
        if last_word.gather(&self.common.literal_bits) != PLAIN_LITERAL {
            let is_literal =
                |it: Setting| matches!(it.source().map(|it| it.atom), Some(Atom::Literal(_)));
            let literals = self.settings().enumerate().filter(|(_, it)| is_literal(it.0));
            finding.discarded.extend(literals.map(|(sample, _)| sample));
            return None;
        }
        let width = if takes(WIDE_LITERAL) { 32 } else { 16 };
        let folds = Fold::ALL.into_iter().filter(|&fold| {
            let witness = fold_witness(fold);
            u64::from(witness) >> width == 0 && !takes(witness)
        });
        Some(LiteralRule { word: sample.size / 4 - 1, width, folds: folds.collect() })
    }
}

impl Finding {
    /// The field of an operand that is always `off`.
    pub(crate) fn no_field() -> Field {
        Field::new(Kind::Vector, Default::default())
    }
}
