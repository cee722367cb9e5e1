//! Finds the name that a mistyped one was meant to be.

use clap::ArgMatches;
use clap::error::{ContextKind, ContextValue};
use wavelift_decoder::Target;
use wavelift_runner::{Device, list_devices};
use wavelift_translator::Optimizations;

use crate::input::DEFAULT_TARGET;

/// The names in order of their likeness to `typed`: first by the slips that lead from one to the
/// other, and then by how much they share from the start.
pub fn ranked<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|&name| {
        let unlikeness = 1.0 - strsim::jaro_winkler(&typed, &name.to_lowercase());
        (slips(&typed, name), unlikeness.to_bits(), name)
    });
    names.dedup();
    names
}

/// The first of [`ranked`], unless more than half of it would have to change.
pub fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let best = *ranked(typed, names).first()?;
    (2 * slips(&typed.to_lowercase(), best) <= typed.len().max(best.len())).then_some(best)
}

fn slips(typed: &str, name: &str) -> usize {
    strsim::osa_distance(typed, &name.to_lowercase())
}

/// What an argument names. It is the same in every command.
#[derive(Clone, Copy)]
pub enum Kind {
    Target,
    Family,
    Device,
    Optimization,
}

impl Kind {
    pub fn of(argument: &str) -> Option<Kind> {
        Some(match argument {
            "target" | "targets" | "from" | "to" => Kind::Target,
            "family" => Kind::Family,
            "device" => Kind::Device,
            "without" => Kind::Optimization,
            _ => return None,
        })
    }

    /// The names that are known to be good, with the families of these targets. It asks Vulkan for
    /// the devices.
    pub fn names(self, targets: &[Target]) -> Vec<String> {
        let mut names = Vec::new();
        match self {
            Kind::Target => {
                names.extend(Target::ALL.iter().chain(Target::RELATIVES).map(Target::to_string));
            }
            Kind::Family => {
                for family in targets.iter().flat_map(|target| target.tables().families.iter()) {
                    names.push(family.name.to_string());
                    names.extend(family.name.split_once('_').map(|(_, it)| it.to_owned()));
                }
                names.sort();
                names.dedup();
            }
            Kind::Device => {
                names.push(Device::INTERPRETER.into());
                for listing in list_devices().unwrap_or_default() {
                    let words = listing.name.split(|c: char| !c.is_alphanumeric());
                    names.extend(words.filter(|word| word.len() > 2).map(String::from));
                }
            }
            Kind::Optimization => {
                names.extend(["all", "bets"].map(String::from));
                names.extend(Optimizations::ALL.iter().map(|it| it.to_string()));
            }
        }
        names
    }

    /// For the first name in `text` that is not known, if `error` is about it.
    fn hint(self, text: &str, targets: &[Target], error: &str) -> Option<String> {
        let error = error.to_lowercase();
        text.split(',').find_map(|typed| {
            // A target may have features after its name.
            let typed = typed.split(':').next()?.trim().to_lowercase();
            error
                .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                .find(|it| *it == typed)?;
            let names = self.names(targets);
            let name = nearest(&typed, names.iter().map(String::as_str))?;
            let kind = match self {
                Kind::Target => "built-in target",
                Kind::Family => "family",
                Kind::Device => "device",
                Kind::Optimization => "optimization",
            };
            let is_good = match self {
                Kind::Device => name.to_lowercase().contains(&typed),
                _ => name == typed,
            };
            (!is_good).then(|| format!("the nearest {kind} is `{name}`"))
        })
    }
}

/// For a command that failed with `error`. The libraries say which name they do not know, each in
/// its own words, so the suggestion is made here, once for all commands.
pub fn for_failure(arguments: &ArgMatches, error: &str) -> Option<String> {
    let (_, arguments) = arguments.subcommand()?;
    let values = |id: &str| {
        let values = arguments.try_get_raw(id).ok().flatten();
        values.into_iter().flatten().filter_map(|value| value.to_str())
    };
    let target = values("target").next().unwrap_or(DEFAULT_TARGET).parse::<Target>();
    let targets = target.as_ref().map_or(Target::ALL, std::slice::from_ref);
    arguments.ids().find_map(|id| {
        let kind = Kind::of(id.as_str())?;
        values(id.as_str()).find_map(|text| kind.hint(text, targets, error))
    })
}

/// Adds the suggestion to clap's refusal of a flag's value.
pub fn amend(mut error: clap::Error) -> clap::Error {
    let hint = || {
        let flag = error.get(ContextKind::InvalidArg)?.to_string();
        let text = error.get(ContextKind::InvalidValue)?.to_string();
        Kind::of(flag.strip_prefix("--")?.split(' ').next()?)?.hint(&text, Target::ALL, &text)
    };
    if let Some(hint) = hint() {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![hint.into()]));
    }
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_finds_its_name_and_nonsense_finds_none() {
        let names = ["gfx900", "gfx90a", "gfx1010", "gfx1030", "gfx1100"];
        assert_eq!(nearest("GFX1003", names), Some("gfx1030"));
        assert_eq!(nearest("gfx1031", names), Some("gfx1030"));
        assert_eq!(nearest("1030", names), Some("gfx1030"));
        assert_eq!(nearest("sm_90", names), None);
    }
}
