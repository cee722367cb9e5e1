//! Whether each form translates, as the translator's census has it.

use std::collections::HashMap;

use serde::Serialize;
use wavelift_decoder::Target;
use wavelift_encoding::Instruction;
use wavelift_translator as translator;

#[derive(Clone, Serialize)]
#[serde(tag = "state", content = "reason", rename_all = "snake_case")]
pub enum Verdict {
    Translates,
    Refused(String),
    /// The translator was not asked about this form, for this reason.
    Unknown(String),
}

/// The census is of the built-in tables. A verdict holds for a form from elsewhere only if its
/// example has the same words and the same text.
type Example = (Vec<u32>, String);

fn identify(example: &Instruction) -> Example {
    (example.words().to_vec(), example.to_string())
}

/// One target's verdicts, or why it has none.
pub struct Verdicts(Result<HashMap<Example, Verdict>, String>);

impl Verdicts {
    pub fn of(target: &str) -> Verdicts {
        let Ok(known) = target.parse::<Target>() else {
            return Verdicts(Err(format!("{target} is not among the translator's targets")));
        };
        let census = translator::census(known).map_err(|error| error.to_string());
        Verdicts(census.map(|census| {
            let verdicts = census.into_iter().map(|(_, reason)| {
                reason.map_or(Verdict::Translates, |reason| Verdict::Refused(reason.to_string()))
            });
            known.examples().map(|example| identify(&example)).zip(verdicts).collect()
        }))
    }

    /// The verdict on the form that has this example, if it has one.
    pub fn on(&self, example: Option<&Instruction>) -> Verdict {
        match &self.0 {
            Err(reason) => Verdict::Unknown(reason.clone()),
            Ok(all) => {
                example.and_then(|it| all.get(&identify(it))).cloned().unwrap_or_else(|| {
                    Verdict::Unknown(
                        "the translator's built-in tables do not have this form".into(),
                    )
                })
            }
        }
    }
}
