//! Runs generated cases, and traces each wrong word back to its trial.

use std::fmt::Write;

use serde_json::Value;

use super::case::{Case, READINGS, Trial};
use crate::support::{Folder, Machine};

/// Named cases, as `exec` reads them.
pub fn as_lines(cases: &[(String, Case)]) -> String {
    cases.iter().map(|(name, case)| format!("{}\n", case.as_json(name))).collect()
}

fn words(got: &Value) -> Vec<u32> {
    let items = got.as_array().map_or(std::slice::from_ref(got), Vec::as_slice);
    let word = |item: &Value| u32::from_str_radix(&item.as_str().unwrap()[2..], 16).unwrap();
    items.iter().map(word).collect()
}

/// Runs the cases, and describes each trial that fails. Where a lane had a choice of answers, the
/// one that it gave becomes the only one, so that every later device must give the same bits.
pub fn run(machine: Machine, cases: &mut [(String, Case)], flags: &str) -> Vec<String> {
    if cases.is_empty() {
        return Vec::new();
    }
    let folder = Folder::new();
    folder.write("cases.jsonl", as_lines(cases));
    let target = machine.target.name();
    let finished = folder.wavelift(&format!("exec cases.jsonl --target {target} --json {flags}"));
    assert_eq!(finished.out.lines().count(), cases.len(), "{}", finished.errors);

    let mut failures = Vec::new();
    for ((name, case), line) in cases.iter_mut().zip(finished.out.lines()) {
        let answer: Value = serde_json::from_str(line).unwrap();
        let complaints = match answer["error"].as_str() {
            Some(error) => vec![format!("{error}\n    in {name}")],
            None => case.trials.iter_mut().filter_map(|t| settle(t, &answer["got"])).collect(),
        };
        failures.extend(complaints.iter().map(|text| format!("{machine} `{flags}`: {text}")));
    }
    failures
}

fn settle(trial: &mut Trial, got: &Value) -> Option<String> {
    let mut wrong = Vec::new();
    for (name, place, lanes) in &mut trial.outputs {
        for (lane, (allowed, word)) in lanes.iter_mut().zip(words(&got[&*name])).enumerate() {
            if allowed.contains(&word) {
                *allowed = [word; READINGS];
                continue;
            }
            // If a scalar register is a mask, its first wrong bit is the lane.
            let bit = *place + (word ^ allowed[0]).trailing_zeros() as usize;
            let lane = if name.starts_with('s') { bit } else { lane };
            wrong.push((name.clone(), lane, word, allowed.to_vec()));
        }
    }
    let count = wrong.len();
    let (name, lane, word, mut allowed) = wrong.into_iter().next()?;
    allowed.dedup();
    let mut text = format!("{}\n    {name} is {word:#x}, not {allowed:x?}", trial.asm.join("; "));
    write!(text, "; {count} words differ\n    lane {lane} began with").unwrap();
    for (name, words) in &trial.inputs {
        write!(text, " {name}={:#x}", words[lane % words.len()]).unwrap();
    }
    Some(format!("{text}\n    {}", trial.mode.as_json()))
}
