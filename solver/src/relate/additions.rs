//! Looks for instructions that a processor has and its nearest target has not.

use wavelift_encoding::table::Tables;
use wavelift_encoding::{File, Instruction, ModifierValue};
use wavelift_probes::syntax::{Atom, Line, Source};
use wavelift_probes::variants::WIDE_LITERAL;
use wavelift_probes::{Answer, Encoded, Oracle, OracleError};

use super::{decode, is_whole};

/// For each of the processor's `examples`, the first variant that it takes and `tables` do not read.
/// `owner` is the assembler of the target that they were solved for.
pub(super) fn beyond(
    tables: &Tables,
    owner: &dyn Oracle,
    examples: &[Encoded],
    oracle: &dyn Oracle,
) -> Result<Vec<Encoded>, OracleError> {
    let numbered = examples.iter().enumerate();
    let (origins, texts): (Vec<usize>, Vec<String>) = numbered
        .flat_map(|(at, example)| variants(&example.echo).into_iter().map(move |it| (at, it)))
        .unzip();
    let unread: Vec<(usize, Encoded)> = (origins.into_iter().zip(oracle.assemble(&texts, None)?))
        .filter_map(|(origin, answer)| Some((origin, answer.encoded()?)))
        .filter(|(_, it)| !decode(tables, it.bits).is_some_and(|read| is_whole(&read, it)))
        .collect();
    // Tables leave a few of their own target's texts aside, such as aliases.
    let texts: Vec<String> = unread.iter().map(|(_, it)| it.echo.clone()).collect();
    let mut adds: Vec<(usize, Encoded)> = (unread.into_iter().zip(owner.assemble(&texts, None)?))
        .filter(|((_, own), theirs)| !matches!(theirs, Answer::Encoded(it) if it == own))
        .map(|(add, _)| add)
        .collect();
    adds.dedup_by_key(|(origin, _)| *origin);
    Ok(adds.into_iter().map(|(_, add)| add).collect())
}

/// The text, and then the same with each other sort of source in each place.
fn variants(example: &str) -> Vec<String> {
    let line = Line::parse(example);
    let mut texts = vec![example.to_owned()];
    for (at, operand) in line.operands.iter().enumerate() {
        let Some(source) = Source::parse(operand.text) else { continue };
        let count = source.atom.count().max(1);
        let register = |file| Atom::Register { file, index: 0, count };
        let registers = [File::Scalar, File::Vector, File::Accumulator].map(register);
        let sorts = registers.into_iter().chain([Atom::Integer(1), Atom::Literal(WIDE_LITERAL)]);
        for atom in sorts.filter(|atom| atom.is_number() || atom.file() != source.atom.file()) {
            let text = atom.to_string();
            let mut line = line.clone();
            line.operands[at].text = &text;
            texts.push(line.to_string());
        }
    }
    texts
}

pub(super) fn with_each_flag(example: Instruction<'_>) -> Vec<Instruction<'_>> {
    let flags = example.modifiers().filter(|flag| flag.value == ModifierValue::Flag(false));
    flags.filter_map(|it| example.with_modifier(it.name, ModifierValue::Flag(true)).ok()).collect()
}

/// What the assembler makes of those of the instructions' texts that it takes.
pub(super) fn taken<'t>(
    instructions: impl Iterator<Item = Instruction<'t>>,
    oracle: &dyn Oracle,
) -> Result<Vec<Encoded>, OracleError> {
    let texts: Vec<String> = instructions.map(|it| it.to_string()).collect();
    Ok(oracle.assemble(&texts, None)?.into_iter().filter_map(Answer::encoded).collect())
}
