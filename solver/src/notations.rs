//! Solves structured immediates down to their parts, each on one instruction that has it.

use std::collections::HashMap;

use wavelift_encoding::table::{Choice, Notation, Part, Spelling, Style};
use wavelift_encoding::{Bits, Structured};
use wavelift_probes::forms::FormList;
use wavelift_probes::shape::{notation_of_modifier, structured_operand};
use wavelift_probes::syntax::{
    self, Line, NOTATIONS, NotationSyntax, PartSyntax, Template, Values, classify,
};
use wavelift_probes::variants::spelled_values;
use wavelift_probes::{Oracle, OracleError};

use crate::numbering::only_reading;

/// An instruction's text around the place of a structured immediate.
struct Host {
    before: String,
    after: String,
}

const PLACE: &str = "\0";

impl Host {
    /// The form with the shortest mnemonic that has this notation.
    fn find(forms: &FormList, name: &str) -> Option<Host> {
        let hosts = forms.forms.iter().filter_map(|form| {
            let family = forms.families.iter().find(|family| family.name == form.family)?;
            let mut line = Line::parse(&form.example);
            let modifier = family.modifiers.iter().find_map(|modifier| {
                let (notation, before) = notation_of_modifier(line.mnemonic, modifier)?;
                (notation == name).then(|| (modifier.name.as_str(), before + PLACE))
            });
            match (structured_operand(&line), &modifier) {
                (Some((at, notation)), _) if notation == name => line.operands[at].text = PLACE,
                (_, Some((modifier, text))) => {
                    let own = line.modifiers.iter().position(|it| classify(it).0 == *modifier);
                    line.modifiers.splice(own.map_or(0..0, |at| at..at + 1), [text.as_str()]);
                }
                _ => return None,
            }
            Some((line.mnemonic.len(), line.to_string()))
        });
        let (_, text) = hosts.min()?;
        text.split_once(PLACE)
            .map(|(before, after)| Host { before: before.to_owned(), after: after.to_owned() })
    }
}

/// The bytes and the echo of each text that the assembler took.
type Answers = HashMap<String, (Bits, String)>;

/// Asks for some texts in each host, all in one batch.
fn ask(
    questions: Vec<(&Host, Vec<String>)>,
    oracle: &dyn Oracle,
) -> Result<Vec<Answers>, OracleError> {
    let lines = questions.iter().flat_map(|(host, texts)| {
        texts.iter().map(|text| format!("{}{text}{}", host.before, host.after))
    });
    let mut answers = oracle.assemble(&lines.collect::<Vec<_>>(), None)?.into_iter();
    let per_host = questions.into_iter().map(|(host, texts)| {
        let taken = texts.into_iter().zip(answers.by_ref()).filter_map(|(text, answer)| {
            let encoded = answer.encoded()?;
            let echo =
                encoded.echo.strip_prefix(&host.before).and_then(|it| it.strip_suffix(&host.after));
            Some((text, (encoded.bits, echo.unwrap_or_default().to_owned())))
        });
        taken.collect()
    });
    Ok(per_host.collect())
}

/// A notation whose spellings have yet to be confirmed.
struct Proposal<'h> {
    host: &'h Host,
    positions: Vec<u8>,
    notation: Notation,
    /// For each spelling, some values and their texts.
    printed: Vec<Vec<(u32, String)>>,
}

/// Every notation that some form of the processor has.
pub(crate) fn solve(forms: &FormList, oracle: &dyn Oracle) -> Result<Vec<Notation>, OracleError> {
    let hosts: Vec<(&NotationSyntax, Host)> = NOTATIONS
        .iter()
        .filter_map(|syntax| Some((syntax, Host::find(forms, syntax.name)?)))
        .collect();
    let answers = ask(hosts.iter().map(|(syntax, host)| (host, probes(syntax))).collect(), oracle)?;
    let proposals: Vec<Proposal<'_>> = hosts
        .iter()
        .zip(answers)
        .filter_map(|((syntax, host), it)| propose(syntax, host, &it))
        .collect();
    let texts =
        |it: &Proposal<'_>| it.printed.iter().flatten().map(|(_, text)| text.clone()).collect();
    let answers = ask(proposals.iter().map(|it| (it.host, texts(it))).collect(), oracle)?;
    Ok(proposals.into_iter().zip(answers).map(|(it, answers)| confirmed(it, &answers)).collect())
}

fn numbers() -> impl Iterator<Item = u32> {
    std::iter::once(0)
        .chain((0..32).map(|bit| 1 << bit))
        .chain((0..16).map(|bit| (!(1u16 << bit)).into()))
}

fn values(part: &PartSyntax) -> Vec<String> {
    let from =
        |least: u32| (least..=64).chain([127, 128, 255]).map(|number| number.to_string()).collect();
    match part.values {
        Values::Numbers(least) => from(least),
        Values::NamedNumbers => from(0),
        Values::Words(words) => words.iter().map(|word| (*word).to_owned()).collect(),
        Values::Echoes(end, _) => (0..end).map(|number| number.to_string()).collect(),
    }
}

/// The template with `value` in one part. The others have their first value, or are left out.
fn spell(template: &Template, changed: Option<(usize, &str)>) -> String {
    let parts = template.parts.iter().enumerate().filter_map(|(at, part)| {
        let value = match (changed, part.values) {
            (Some((place, value)), _) if place == at => value.to_owned(),
            _ if template.optional_parts => return None,
            (_, Values::Numbers(least)) => least.to_string(),
            (_, Values::Words(words)) => words[0].to_owned(),
            _ => "0".to_owned(),
        };
        Some(format!("{}{value}{}", part.before, part.after))
    });
    format!(
        "{}{}{}",
        template.before,
        parts.collect::<Vec<_>>().join(template.between),
        template.after
    )
}

fn probes(syntax: &NotationSyntax) -> Vec<String> {
    let mut texts: Vec<String> =
        numbers().filter(|_| syntax.takes_number).map(|it| it.to_string()).collect();
    for template in syntax.templates {
        texts.extend(template.parts.is_empty().then(|| spell(template, None)));
        for (at, part) in template.parts.iter().enumerate() {
            texts.extend(values(part).iter().map(|value| spell(template, Some((at, value)))));
        }
    }
    texts
}

fn propose<'h>(syntax: &NotationSyntax, host: &'h Host, answers: &Answers) -> Option<Proposal<'h>> {
    let positions = field_positions(syntax, answers)?;
    let solver = Parts { answers, positions: &positions };
    let is_decimal =
        |echo: &str| !echo.contains("0x") && syntax::number(echo).is_some_and(|it| it > 64);
    let style = if answers.values().any(|(_, echo)| is_decimal(echo)) {
        Style::Decimal
    } else {
        Style::Hex
    };
    let spellings: Vec<Spelling> =
        syntax.templates.iter().filter_map(|it| solver.spelling(it)).collect();
    let printed = spellings.iter().map(printed).collect();
    let number = syntax.takes_number.then_some(style);
    let notation = Notation { name: syntax.name.into(), number, spellings: spellings.into() };
    Some(Proposal { host, positions, notation, printed })
}

/// Each value of each part of a spelling, and some mixtures, with their texts.
fn printed(spelling: &Spelling) -> Vec<(u32, String)> {
    let mut random = fastrand::Rng::with_seed(1);
    let alone =
        Notation { name: "".into(), number: None, spellings: vec![spelling.clone()].into() };
    let in_parts = spelling.parts.iter().fold(0, |all, part| all | Bits::of(&part.bits).0[0]);
    let mixed = (0..32).map(|_| spelling.fixed | (random.u32(..) & in_parts));
    let raws = spelled_values(&alone).into_iter().chain(mixed);
    raws.filter_map(|raw| Some((raw, Structured::new(&alone, raw)?.to_string()))).collect()
}

/// Where the host has the field. Without bare numbers, its order is that of the positions.
fn field_positions(syntax: &NotationSyntax, answers: &Answers) -> Option<Vec<u8>> {
    if syntax.takes_number {
        let points = numbers().filter_map(|it| Some((it.into(), answers.get(&it.to_string())?.0)));
        return Some(only_reading(points, !Bits::NONE)?.field().ok()?.bits.to_vec());
    }
    let origin = answers.values().next()?.0;
    let moving = answers.values().fold(Bits::NONE, |all, (bits, _)| all | (*bits ^ origin));
    (moving.count() <= u32::BITS).then(|| moving.ones().collect())
}

struct Parts<'a> {
    answers: &'a Answers,
    positions: &'a [u8],
}

impl Parts<'_> {
    /// The field's value and the echo, for a text that the assembler took.
    fn answer(&self, text: &str) -> Option<(u32, &str)> {
        self.answers.get(text).map(|(bits, echo)| (bits.gather(self.positions), echo.as_str()))
    }

    /// `None` if the processor lacks the template, or its parts share bits.
    fn spelling(&self, template: &Template) -> Option<Spelling> {
        let mut parts: Vec<Part> = Vec::new();
        let mut origins = Vec::new();
        for (at, syntax) in template.parts.iter().enumerate() {
            let answered = values(syntax).into_iter().filter_map(|value| {
                self.answer(&spell(template, Some((at, &value))))
                    .map(|(raw, echo)| (value, raw, echo))
            });
            let samples: Vec<(String, u32, &str)> = answered.collect();
            if samples.is_empty() && template.optional_parts {
                continue;
            }
            origins.push(samples.first()?.1);
            parts.push(self.part(template, syntax, &samples)?);
        }
        let in_parts = parts.iter().fold(Bits::NONE, |all, part| all | Bits::of(&part.bits));
        if parts.iter().map(|part| part.bits.len()).sum::<usize>() != in_parts.count() as usize {
            return None;
        }
        if template.optional_parts {
            // A probe of one part shows the defaults of the others.
            for (part, origin) in parts.iter_mut().zip(origins.iter().cycle().skip(1)) {
                part.omitted = Some(Bits::from_word(*origin).gather(&part.bits));
            }
        }
        let origin =
            origins.first().copied().or_else(|| Some(self.answer(&spell(template, None))?.0))?;
        Some(Spelling {
            fixed: origin & !in_parts.0[0],
            before: template.before.into(),
            between: template.between.into(),
            after: template.after.into(),
            parts: parts.into(),
        })
    }

    fn part(
        &self,
        template: &Template,
        syntax: &PartSyntax,
        samples: &[(String, u32, &str)],
    ) -> Option<Part> {
        let mut part = Part {
            name: syntax.name.into(),
            before: syntax.before.into(),
            after: syntax.after.into(),
            ..Part::default()
        };
        let named: Vec<(u32, &str)> = match syntax.values {
            Values::Words(_) => {
                let moving = samples.iter().fold(0, |all, sample| all | (sample.1 ^ samples[0].1));
                part.bits = Bits::from_word(moving).ones().collect();
                samples.iter().map(|(word, raw, _)| (*raw, word.as_str())).collect()
            }
            Values::Echoes(_, start) => {
                part.bits = (0..self.positions.len() as u8).collect();
                samples.iter().filter(|it| it.2.starts_with(start)).map(|it| (it.1, it.2)).collect()
            }
            Values::Numbers(_) => {
                place_number(&mut part, samples)?;
                Vec::new()
            }
            Values::NamedNumbers => {
                place_number(&mut part, samples)?;
                let names = samples.iter().filter_map(|(_, raw, echo)| {
                    Some((*raw, echo.strip_prefix(template.before)?.split([',', ')']).next()?))
                });
                names.filter(|(_, name)| syntax::number(name).is_none()).collect()
            }
        };
        let mut names: Vec<Choice> = named
            .into_iter()
            .map(|(raw, name)| Choice(Bits::from_word(raw).gather(&part.bits), name.into()))
            .collect();
        names.sort_by_key(|name| name.0);
        names.dedup_by_key(|name| name.0);
        part.names = names.into();
        Some(part)
    }
}

/// Finds a numeric part's bits, bias and range. Some store their number less one.
fn place_number(part: &mut Part, samples: &[(String, u32, &str)]) -> Option<()> {
    let numbers: Vec<(u32, u32)> =
        samples.iter().filter_map(|it| Some((it.0.parse().ok()?, it.1))).collect();
    let fits = [0, 1].into_iter().filter(|&bias| numbers.iter().all(|it| it.0 >= bias)).filter_map(
        |bias| {
            let points =
                numbers.iter().map(|&(number, raw)| ((number - bias).into(), Bits::from_word(raw)));
            let reading = only_reading(points, Bits::first_bytes(4))?;
            let field =
                reading.field().ok().filter(|field| field.inverted == 0 && field.scale == 1)?;
            Some((reading.columns.discarded, bias + field.bias, field.bits.to_vec().into()))
        },
    );
    let (discarded, bias, bits) = fits.min_by_key(|fit| fit.0.len())?;
    let greatest = numbers.iter().enumerate().rfind(|(at, _)| !discarded.contains(at))?.1.0;
    (part.bias, part.bits, part.range) = (bias, bits, Some([numbers[0].0, greatest]));
    Some(())
}

/// Drops each spelling whose texts gave other bits when they were assembled again. Names that came
/// from an echo may be the printer's alone, and are dropped one by one.
fn confirmed(proposal: Proposal<'_>, answers: &Answers) -> Notation {
    let Proposal { positions, notation, printed, .. } = proposal;
    let gives = |text: &String| answers.get(text).map(|(bits, _)| bits.gather(&positions));
    let kept =
        notation.spellings.iter().cloned().zip(printed).filter_map(|(mut spelling, printed)| {
            let wrong: Vec<&(u32, String)> =
                printed.iter().filter(|(raw, text)| gives(text) != Some(*raw)).collect();
            let is_named_in = |part: &Part, name: &Choice, (raw, text): &(u32, String)| {
                Bits::from_word(*raw).gather(&part.bits) == name.0 && text.contains(&*name.1)
            };
            let (mut parts, mut excused) = (spelling.parts.to_vec(), vec![false; wrong.len()]);
            for part in parts
                .iter_mut()
                .filter(|part| part.range.is_some() || part.bits.len() == positions.len())
            {
                let mut is_sound = |name: &&Choice| {
                    let faults = wrong
                        .iter()
                        .zip(&mut excused)
                        .filter(|(it, _)| is_named_in(part, name, it));
                    faults.map(|(_, excused)| *excused = true).count() == 0
                };
                part.names = part.names.iter().filter(&mut is_sound).cloned().collect();
            }
            spelling.parts = parts.into();
            excused.iter().all(|&excused| excused).then_some(spelling)
        });
    Notation { spellings: kept.collect(), ..notation }
}
