//! Solves the shared source numbering: which code means `s3`, `vcc_lo`, `1.0`, a literal or `v7`.

use wavelift_encoding::table::{Common, Kind, Meaning, Positions, Source as Run, Sources, Text};
use wavelift_encoding::{Bits, File, Value};
use wavelift_probes::syntax::{Atom, FLOATS, Line, SPECIALS, Source};
use wavelift_probes::variants::WIDE_LITERAL;
use wavelift_probes::{Encoded, Oracle};

use crate::SolveError;
use crate::columns::{Columns, Point, Reading};
use crate::decide::{Hypothesis, readings};

/// Instructions whose last operand takes every source of one and of two registers.
const HOSTS: [&str; 2] = ["v_mov_b32_e32 v0, ", "v_cvt_f32_f64_e32 v0, "];
/// More registers than any file has, and more integers than are inline on either side of zero.
const SEARCHED: u16 = 260;

fn failed(reason: &str) -> SolveError {
    SolveError::Numbering(reason.to_owned())
}

/// The atoms that the assembler takes unchanged in `host`, with their bytes.
fn probe(
    oracle: &dyn Oracle,
    host: &str,
    atoms: &[Atom],
) -> Result<Vec<(Atom, Encoded)>, SolveError> {
    let lines: Vec<String> = atoms.iter().map(|atom| format!("{host}{atom}")).collect();
    let answers = atoms.iter().zip(oracle.assemble(&lines, None)?).filter_map(|(&atom, answer)| {
        let encoded = answer.encoded()?;
        let echoed = Source::parse(Line::parse(&encoded.echo).operands.last()?.text)?;
        (echoed.atom == atom).then_some((atom, encoded))
    });
    Ok(answers.collect())
}

/// The only reading of a plain number.
pub(crate) fn only_reading(
    points: impl Iterator<Item = (i64, Bits)>,
    positions: Bits,
) -> Option<Reading> {
    let points = points.enumerate().map(|(sample, (value, bits))| Point { value, bits, sample });
    let columns = Columns::new(&points.collect::<Vec<_>>(), positions)?;
    let mut found = readings(&[Hypothesis::new(Kind::Unsigned, columns)]);
    found.pop().filter(|_| found.is_empty())
}

/// The runs of codes, and the bits of a literal within its word.
pub(crate) fn solve(oracle: &dyn Oracle) -> Result<(Sources, Positions), SolveError> {
    let register = |file, index, count| Atom::Register { file, index, count };
    let files = [File::Scalar, File::Trap, File::Vector].into_iter();
    let names = (0..SPECIALS.len() as u8)
        .map(Atom::Special)
        .chain((0..FLOATS.len() as u8).map(Atom::Float));
    let mut atoms: Vec<Atom> =
        files.flat_map(|file| (0..SEARCHED).map(move |at| register(file, at, 1))).collect();
    atoms.extend((-i32::from(SEARCHED)..SEARCHED.into()).map(Atom::Integer).chain(names.clone()));
    atoms.extend(
        [WIDE_LITERAL]
            .into_iter()
            .chain((0..32).map(|bit| WIDE_LITERAL ^ 1 << bit))
            .map(Atom::Literal),
    );
    let singles = probe(oracle, HOSTS[0], &atoms)?;
    let pairs = probe(
        oracle,
        HOSTS[1],
        &[register(File::Scalar, 0, 2)].into_iter().chain(names).collect::<Vec<_>>(),
    )?;
    let (Some((_, origin)), Some((_, pair_origin))) = (singles.first(), pairs.first()) else {
        return Err(failed("the assembler takes no scalar register as a source"));
    };

    // A vector register's index gives the low bits their weights. Whatever else moves lies above.
    let word = Bits::first_bytes(origin.size.into());
    let indices =
        singles.iter().filter_map(|(atom, it)| Some((atom.vector_index()?.into(), it.bits)));
    let index = only_reading(indices, word).and_then(|reading| reading.field().ok());
    let index = index.ok_or_else(|| failed("a vector register's index has no single reading"))?;
    let moving =
        singles.iter().fold(Bits::NONE, |all, (_, it)| all | (it.bits ^ origin.bits)) & word;
    let positions: Vec<u8> =
        index.bits.iter().copied().chain((moving & !Bits::of(&index.bits)).ones()).collect();

    let literals = singles.iter().filter_map(|(atom, it)| match atom {
        Atom::Literal(value) => {
            Some((i64::from(*value), Bits::from_bytes(&it.bits.to_bytes()[origin.size.into()..])))
        }
        _ => None,
    });
    let literal =
        only_reading(literals, Bits::first_bytes(4)).and_then(|reading| reading.field().ok());
    let literal = literal.filter(|field| field.bits.len() == 32 && field.inverted == 0);
    let literal = literal.ok_or_else(|| failed("a literal has no single reading"))?;

    let coded = |answers: &[(Atom, Encoded)], origin: &Encoded| -> Vec<(u16, Atom)> {
        answers
            .iter()
            .map(|(atom, it)| ((it.bits ^ origin.bits).gather(&positions) as u16, *atom))
            .collect()
    };
    Ok((runs(coded(&singles, origin), &coded(&pairs, pair_origin))?.into(), literal.bits))
}

fn runs(mut singles: Vec<(u16, Atom)>, pairs: &[(u16, Atom)]) -> Result<Vec<Run>, SolveError> {
    singles.sort_by_key(|&(code, _)| code);
    singles
        .dedup_by(|a, b| a.0 == b.0 && matches!((a.1, b.1), (Atom::Literal(_), Atom::Literal(_))));
    let mut runs: Vec<Run> = Vec::new();
    for (code, atom) in singles {
        let last = runs.last_mut().filter(|run| run.code + run.length >= code);
        if last.as_ref().is_some_and(|run| run.code + run.length > code) {
            return Err(failed(&format!("`{atom}` has the code of another source")));
        }
        if last.is_some_and(|run| extend(run, atom)) {
            continue;
        }
        let pair =
            pairs.iter().find(|pair| pair.0 == code).map(|pair| Text::from(pair.1.to_string()));
        let single = Text::from(atom.to_string());
        let meaning = match atom {
            Atom::Register { file, index: 0, .. } => Meaning::Registers { file },
            Atom::Integer(first) => Meaning::Integers { first, step: 1 },
            Atom::Float(_) => {
                let double = pair.unwrap_or_else(|| single.clone());
                Meaning::Float { value: double.parse().unwrap_or_default(), single, double }
            }
            Atom::Special(_) => Meaning::Special { single, pair },
            Atom::Literal(_) => Meaning::Literal,
            Atom::Register { .. } | Atom::Off => {
                return Err(failed(&format!("`{atom}` is out of its file's order")));
            }
        };
        runs.push(Run { code, length: 1, meaning });
    }
    Ok(runs)
}

/// Adds the next code to a run, if its atom continues it.
fn extend(run: &mut Run, atom: Atom) -> bool {
    let continues = match (&mut run.meaning, atom) {
        (Meaning::Registers { file }, Atom::Register { index, .. }) => {
            atom.file() == Some(*file) && index == run.length
        }
        (Meaning::Integers { first, step }, Atom::Integer(value)) => {
            if run.length == 1 && value == *first - 1 {
                *step = -1;
            }
            value == *first + *step * i32::from(run.length)
        }
        _ => false,
    };
    run.length += u16::from(continues);
    continues
}

/// The code of a source, if the processor has it.
pub(crate) fn code_of(common: &Common, atom: Atom) -> Option<u32> {
    common.code_of(match atom {
        Atom::Register { file, index, count } => Value::Register { file, index, count },
        Atom::Special(at) => Value::Special { name: SPECIALS[usize::from(at)], count: atom.count() },
        Atom::Integer(value) => Value::Integer(value),
        Atom::Float(at) => {
            let spelling = FLOATS[usize::from(at)];
            let is_it = |run: &&Run| {
                matches!(&run.meaning, Meaning::Float { single, double, .. } if [&**single, double].contains(&spelling))
            };
            return common.sources.iter().find(is_it).map(|run| run.code.into());
        }
        Atom::Literal(value) => Value::Literal(value),
        Atom::Off => return None,
    })
}
