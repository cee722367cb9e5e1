//! Trials of dual-issue instructions. The two halves share a few registers, so that one often
//! writes what the other reads.

use std::array::from_fn;

use fastrand::Rng;

use super::case::Case;
use super::dpp::Fetch;
use super::lanes::is_active;
use super::output::Output;
use super::row::Row;
use super::source::Source;
use super::vector::Answers;
use super::{Custom, rows};

pub const TRIALS: &[(&str, Custom)] = &[("v_dual_*", trial)];

const BLOCK: usize = 6;

/// The row of the instruction that a half is by itself.
fn row_of(half: &str, case: &Case) -> Row {
    thread_local! {
        static ALL: Vec<Row> = [rows::float::all(), rows::dot::all(), rows::integer::all()].concat();
    }
    let name = half.replace("v_dual_", "v_");
    let fits = |row: &&Row| (row.only)(case.machine) && row.names.split('|').any(|it| it == name);
    ALL.with(|all| all.iter().find(fits).expect(half).clone())
}

/// For each half, where in the block its destination and its three sources are. They keep to the
/// manual's rules for banks.
fn places(rows: &[Row; 2], rng: &mut Rng) -> [[usize; 4]; 2] {
    loop {
        let mut all: [[usize; 4]; 2] = from_fn(|_| from_fn(|_| rng.usize(..BLOCK)));
        for (places, _) in all.iter_mut().zip(rows).filter(|(_, row)| row.has("D")) {
            places[3] = places[0];
        }
        if (0..4).zip([2, 4, 4, 2]).all(|(n, banks)| all[0][n] % banks != all[1][n] % banks) {
            return all;
        }
    }
}

fn trial(mnemonic: &str, case: &mut Case, rng: &mut Rng) {
    let (machine, names) = (case.machine, <[_; 2]>::from(mnemonic.split_once(" :: ").unwrap()));
    let rows = names.map(|name| row_of(name, case));
    case.change_mode(rng);
    let (exec, _) = case.change_exec(rng);
    let mask = rng.u32(..);
    let vcc = case.scalar(1, mask.into());
    case.copy(1, "vcc_lo", vcc);

    let kinds: Vec<_> = rows.iter().flat_map(|row| &row.sources).map(|(kind, _)| *kind).collect();
    let block: [_; BLOCK] = from_fn(|_| {
        let kind = kinds[rng.usize(..kinds.len())];
        let lanes: Vec<_> = (0..machine.lanes).map(|_| kind.sample(rng)).collect();
        (case.vector(1, &lanes), lanes)
    });
    // No inline constant has these bits.
    let literal = kinds[0].sample(rng) & !0x200 | 0x100;
    let has_constant =
        rows.iter().flat_map(|row| &row.sources).any(|(_, is_constant)| *is_constant);
    let mut bus = 2 - u8::from(has_constant) - u8::from(rows.iter().any(|row| row.has("K")));

    let (mut texts, mut results) = (Vec::new(), Vec::new());
    for ((name, row), [to, from @ ..]) in names.iter().zip(&rows).zip(places(&rows, rng)) {
        let mut sources = Vec::new();
        for (index, &(kind, is_constant)) in row.sources.iter().enumerate() {
            let uniform = |(text, value)| Source::new(kind, text, vec![value; machine.lanes]);
            let choice = if index == 0 { rng.u8(..8) } else { u8::MAX };
            let uses_bus = matches!(choice, 1 | 2) && bus > 0;
            bus -= u8::from(uses_bus);
            sources.push(match choice {
                0 => uniform(kind.constant(machine, kind.is_packed, rng)),
                1 if uses_bus => {
                    let value = kind.sample(rng);
                    uniform((case.scalar(1, value).to_string(), value))
                }
                _ if uses_bus || is_constant => uniform((format!("{literal:#x}"), literal)),
                _ => {
                    let (register, lanes) = &block[from[index]];
                    Source::new(kind, register.to_string(), lanes.clone())
                }
            });
        }
        let (destination, old) = &block[to];
        let operands: Vec<_> = sources.iter().map(Source::spell).collect();
        texts.push(format!("{name} {destination}, {}", operands.join(", ")));
        let fetch = |lane| if is_active(exec, lane) { Fetch::Lane(lane) } else { Fetch::Off };
        let fetches: Vec<_> = (0..machine.lanes).map(fetch).collect();
        let answers =
            Answers::of(row, (sources, &fetches), (&Output::PLAIN, old), mask.into(), case);
        results.push((*destination, answers));
    }
    case.line(texts.join(" :: "));
    results.into_iter().for_each(|(destination, answers)| answers.expect(destination, case));
}
