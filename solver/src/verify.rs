//! Checks tables against the assembler on fresh random instructions.

use rayon::prelude::*;
use serde::Serialize;
use wavelift_encoding::table::{Family, Form, Tables};
use wavelift_encoding::{Bits, Instruction, WaveSize};
use wavelift_probes::{Answer, Encoded, Oracle, OracleError};

/// What a check of one processor's tables found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// How many forms were checked.
    pub forms: usize,
    /// How many instructions the assembler gave the expected bytes for.
    pub agreed: usize,
    /// How many it rejected: random operands often break a rule between operands.
    pub illegal: usize,
    /// Where it disagreed with the tables.
    pub differences: Vec<Difference>,
}

/// An instruction whose text does not give its bytes back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The form.
    pub mnemonic: String,
    /// The text that the tables give.
    pub text: String,
    /// The bytes that they give it for, in hex.
    pub tables: String,
    /// The assembler's bytes in hex, or what it did instead.
    pub assembler: String,
}

fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Decodes `per_form` random instances of every form and assembles their text. The bytes may
/// differ only where the decoder says that they are unexplained. `progress` hears of forms done.
pub fn verify(
    tables: &Tables,
    oracle: &dyn Oracle,
    seed: u64,
    per_form: usize,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Verdict, OracleError> {
    let forms: Vec<(&Family, &Form)> = tables.forms().collect();
    let waves = [None, (tables.common.wave == WaveSize::Wave32).then_some(WaveSize::Wave64)];
    let batch = (40_000 / per_form.max(1)).clamp(1, 500);
    let verdicts = forms.par_chunks(batch).enumerate().map(|(at, forms)| {
        let mut random = fastrand::Rng::with_seed(seed ^ (at as u64) << 32);
        let mut verdict = Verdict { forms: forms.len(), ..Verdict::default() };
        for (pass, &wave) in
            waves.iter().enumerate().filter(|(pass, wave)| *pass == 0 || wave.is_some())
        {
            let size = wave.unwrap_or(tables.common.wave);
            let mut cases = Vec::new();
            for &(family, form) in
                forms.iter().filter(|it| pass == 0 || depends_on_wave(it.0, it.1))
            {
                let example = form.bits ^ family.layout(form).example;
                match tables.decode(&example.to_bytes(), size) {
                    Ok(instruction) => cases.push((instruction, true)),
                    Err(error) => verdict.differences.push(Difference {
                        mnemonic: form.mnemonic.to_string(),
                        text: error.to_string(),
                        tables: hex(example
                            .to_bytes()
                            .into_iter()
                            .take(family.layout(form).size.into())),
                        assembler: "not asked".to_owned(),
                    }),
                }
                let instances =
                    (0..per_form).filter_map(|_| instance(tables, family, form, size, &mut random));
                cases.extend(instances.map(|instruction| (instruction, false)));
            }
            let texts: Vec<String> =
                cases.iter().map(|(instruction, _)| instruction.to_string()).collect();
            let answers = oracle.assemble(&texts, wave)?;
            for (((instruction, is_example), text), answer) in
                cases.into_iter().zip(texts).zip(answers)
            {
                verdict.judge(instruction, text, answer, is_example);
            }
        }
        progress(forms.len());
        Ok(verdict)
    });
    let verdicts = verdicts.collect::<Result<Vec<_>, OracleError>>()?;
    Ok(verdicts.into_iter().fold(Verdict::default(), |mut all, part| {
        all.forms += part.forms;
        all.agreed += part.agreed;
        all.illegal += part.illegal;
        all.differences.extend(part.differences);
        all
    }))
}

pub(crate) fn depends_on_wave(family: &Family, form: &Form) -> bool {
    family
        .operands_of(family.layout(form))
        .any(|it| it.registers.as_ref().is_some_and(|it| it.wave64_count.is_some()))
}

/// The form's example with random values in some of its fields, and now and then a stray bit.
pub(crate) fn instance<'t>(
    tables: &'t Tables,
    family: &Family,
    form: &Form,
    wave: WaveSize,
    random: &mut fastrand::Rng,
) -> Option<Instruction<'t>> {
    let layout = family.layout(form);
    let own = Bits::first_bytes(layout.size.into());
    let operands = family.operands_of(layout).map(|operand| operand.positions());
    let groups: Vec<Bits> =
        operands.chain(family.modifiers_of(layout).map(|it| it.positions())).collect();
    let mut word = form.bits ^ layout.example;
    let mut found = None;
    let is_stray = random.u8(..8) == 0;
    let stray = Bits::of(&[random.u8(..8 * layout.size)])
        & if is_stray { !layout.mask } else { Bits::NONE };
    // One field at a time, so that a reserved value in one does not waste the others.
    for positions in groups.into_iter().chain([!own]) {
        let mut noise = || Bits(std::array::from_fn(|_| random.u32(..)));
        let noise =
            [noise(), noise() & noise() & noise(), !(noise() & noise()), word][random.usize(..4)];
        let candidate = (word & !positions) | (noise & positions);
        if let Ok(instruction) = tables.decode(&(candidate ^ stray).to_bytes(), wave) {
            (word, found) = (candidate, Some(instruction));
        }
    }
    found
}

/// Whether the assembler's bytes differ from the instruction's in just its unexplained bits.
pub(crate) fn agrees(instruction: &Instruction<'_>, encoded: &Encoded) -> bool {
    let ours = Bits::from_bytes(&instruction.bytes().collect::<Vec<_>>());
    let unexplained = instruction.unexplained();
    if usize::from(encoded.size) == instruction.size() {
        unexplained == encoded.bits ^ ours
    } else {
        !unexplained.is_empty()
    }
}

impl Verdict {
    fn judge(
        &mut self,
        instruction: Instruction<'_>,
        text: String,
        answer: Answer,
        must_assemble: bool,
    ) {
        let assembler = match answer {
            Answer::Rejected if !must_assemble => return self.illegal += 1,
            Answer::Rejected => "rejected".to_owned(),
            Answer::Failed(failure) => failure.to_string(),
            Answer::Encoded(encoded) => {
                if agrees(&instruction, &encoded) {
                    return self.agreed += 1;
                }
                hex(encoded.bits.to_bytes().into_iter().take(encoded.size.into()))
            }
        };
        let mnemonic = instruction.mnemonic().to_owned();
        self.differences.push(Difference {
            mnemonic,
            text,
            tables: hex(instruction.bytes()),
            assembler,
        });
    }
}
