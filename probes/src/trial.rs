//! The probes of one form, and the samples that they gave.

use wavelift_encoding::{Bits, File, Half};

use crate::shape::{Setting, Shape, SlotKind};
use crate::syntax::{Atom, Line};
use crate::{Answer, Encoded, Oracle, OracleError};

/// A probe that the assembler echoed unchanged, and its bytes.
#[derive(Clone, Debug)]
pub struct Sample {
    /// One for each slot.
    pub settings: Box<[Setting]>,
    /// The bytes.
    pub bits: Bits,
    /// How many there are.
    pub size: u8,
}

impl Sample {
    /// Whether any operand is the high half of a register.
    pub(crate) fn has_high_half(&self) -> bool {
        self.settings
            .iter()
            .any(|setting| setting.source().is_some_and(|it| it.half == Some(Half::High)))
    }

    /// Whether any operand is an accumulator register.
    pub fn has_accumulator(&self) -> bool {
        let mut files = self.settings.iter().filter_map(|setting| setting.source()?.atom.file());
        files.any(|file| file == File::Accumulator)
    }
}

/// What has been tried in one slot.
#[derive(Clone, Debug, Default)]
pub struct Tried {
    /// The settings that have been asked for.
    pub asked: Vec<Setting>,
    /// The settings that occur in samples.
    pub accepted: Vec<Setting>,
    /// The settings on which the assembler crashed or hung.
    pub unanswered: Vec<Setting>,
    /// Numbers that the assembler printed, each with whether it used hex.
    pub printed: Vec<(i64, bool)>,
}

#[derive(Clone, Debug)]
struct Probe {
    settings: Box<[Setting]>,
    /// It repeats the assembler's spelling of an earlier probe.
    is_echo: bool,
}

/// One form under investigation. Its first sample, if it has any, is the example.
#[derive(Clone, Debug)]
pub struct Trial<'a> {
    /// The form's slots.
    pub shape: Shape<'a>,
    /// What the assembler has answered.
    pub samples: Vec<Sample>,
    /// What has been tried in each slot.
    pub tried: Vec<Tried>,
    /// The steps of probing that have been taken, by name and slot.
    steps: Vec<(&'static str, usize)>,
    pending: Vec<Probe>,
}

impl<'a> Trial<'a> {
    /// Starts with the example as the only probe.
    pub fn new(shape: Shape<'a>) -> Self {
        let tried =
            shape.base.iter().map(|&it| Tried { asked: vec![it], ..Tried::default() }).collect();
        let pending = vec![Probe { settings: shape.base.as_slice().into(), is_echo: false }];
        Trial { shape, samples: Vec::new(), tried, steps: Vec::new(), pending }
    }

    /// Queues the example with one slot changed, unless that has been asked before.
    pub fn ask(&mut self, at: usize, setting: impl Into<Setting>) {
        let setting = setting.into();
        if !self.tried[at].asked.contains(&setting) {
            self.tried[at].asked.push(setting);
            let mut settings = self.shape.base.clone();
            settings[at] = setting;
            // The two halves of a dual-issue instruction share one literal.
            if !self.shape.line.second.is_empty() && matches!(setting, Setting::Number(_)) {
                let numbers =
                    settings.iter_mut().filter(|other| matches!(other, Setting::Number(_)));
                numbers.for_each(|other| *other = setting);
            }
            self.ask_all(settings);
        }
    }

    /// Queues a probe that sets every slot.
    pub fn ask_all(&mut self, settings: Vec<Setting>) {
        self.pending.push(Probe { settings: settings.into(), is_echo: false });
    }

    /// Whether this step is new for this slot. From now on it is not.
    pub(crate) fn begin(&mut self, step: &'static str, at: usize) -> bool {
        let is_new = !self.steps.contains(&(step, at));
        self.steps.extend(is_new.then_some((step, at)));
        is_new
    }

    /// Whether any probe waits to be sent.
    pub fn is_waiting(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The registers, constants and literals that samples have in a slot.
    pub fn atoms(&self, at: usize) -> impl Iterator<Item = Atom> + Clone {
        self.tried[at].accepted.iter().filter_map(|setting| Some(setting.source()?.atom))
    }

    /// Keeps an answer as a sample if it spells what was sent. The assembler changes some probes
    /// without a word, and only asking for its own spelling shows whether that gives the bytes.
    fn hear(&mut self, probe: Probe, sent: &str, answer: Encoded) {
        let Encoded { bits, size, echo } = answer;
        if echo != sent {
            let Some(echoed) = self.shape.read(&echo, &probe.settings) else { return };
            if *echoed != *probe.settings {
                let is_known = self
                    .samples
                    .iter()
                    .any(|sample| sample.bits == bits && *sample.settings == *echoed);
                if !probe.is_echo && !is_known {
                    self.pending.push(Probe { settings: echoed.into(), is_echo: true });
                }
                return;
            }
        }
        let is_literal =
            |it: &Setting| matches!(it.source().map(|it| it.atom), Some(Atom::Literal(_)));
        let fits = match self.samples.first() {
            Some(example) => {
                size == example.size
                    || (size == example.size + 4 && probe.settings.iter().any(is_literal))
            }
            None => *probe.settings == *self.shape.base,
        };
        // A literal can become an inline constant and still be echoed. Its word is then missing.
        let has_its_word = |other: &Sample| {
            let mut slots = other.settings.iter().zip(&probe.settings);
            other.size > size && slots.any(|(theirs, ours)| is_literal(theirs) && is_literal(ours))
        };
        let is_folded =
            probe.settings.iter().any(is_literal) && self.samples.iter().any(has_its_word);
        if !fits || is_folded {
            return;
        }
        for (at, &setting) in probe.settings.iter().enumerate() {
            if self.tried[at].accepted.contains(&setting) {
                continue;
            }
            self.tried[at].accepted.push(setting);
            if let (Setting::Number(number), SlotKind::Number) =
                (setting, self.shape.slots[at].kind)
            {
                let line = Line::parse(&echo);
                let is_hex =
                    self.shape.values(&line).any(|it| it.0 == Some(at) && it.1.contains("0x"));
                self.tried[at].printed.push((number, is_hex));
            }
        }
        let sample = Sample { settings: probe.settings, bits, size };
        // A list may repeat what `.h` says, or be left out. The disassembler prints it.
        let terser = |other: &&mut Sample| other.bits == bits && other.has_high_half();
        let lists =
            |sample: &Sample| sample.settings.iter().any(|it| matches!(it, Setting::Flags { .. }));
        match (sample.has_high_half() && lists(&sample))
            .then(|| self.samples.iter_mut().find(terser))
        {
            Some(Some(known)) => *known = sample,
            _ => self.samples.push(sample),
        }
    }
}

/// Sends every queued probe of these forms, in as few batches as can be.
pub fn send(trials: &mut [Trial<'_>], oracle: &dyn Oracle) -> Result<(), OracleError> {
    while trials.iter().any(Trial::is_waiting) {
        let probes: Vec<Vec<Probe>> =
            trials.iter_mut().map(|trial| std::mem::take(&mut trial.pending)).collect();
        let texts = trials.iter().zip(&probes).flat_map(|(trial, probes)| {
            probes.iter().map(|probe| trial.shape.write(&probe.settings))
        });
        let texts: Vec<String> = texts.collect();
        let mut answers = oracle.assemble(&texts, None)?.into_iter().zip(&texts);
        for (trial, probes) in trials.iter_mut().zip(probes) {
            for (probe, (answer, sent)) in probes.into_iter().zip(answers.by_ref()) {
                match answer {
                    Answer::Encoded(encoded) => trial.hear(probe, sent, encoded),
                    Answer::Rejected => {}
                    Answer::Failed(_) => {
                        trial
                            .tried
                            .iter_mut()
                            .zip(probe.settings)
                            .for_each(|(it, setting)| it.unanswered.push(setting));
                    }
                }
            }
        }
    }
    Ok(())
}
