//! The DS encoding.

use super::addresses::Span;
use super::atomics::{self, number};
use super::bench::{Bench, Cells, SIZE, words};
use super::names::operation;
use super::transfers::{Transfer, lds_words};

/// Where the LDS ends. Before gfx9, the low 17 bits of M0 may end it sooner.
fn limit(bench: &mut Bench) -> usize {
    let lower = 16 * bench.rng.u32(40..64);
    bench.m0 = bench.rng.u32(..) << 17 | bench.choose(&[lower, lower, 0x1_0000, 0x1_ffff]);
    if bench.generation < 9 { SIZE.min(bench.m0 as usize & 0x1_ffff) } else { SIZE }
}

/// From the limit on, reads give zero and writes are dropped.
fn cells(span: Span, place: usize, limit: usize) -> Cells {
    (0..span.bytes).map(|byte| (place < limit).then_some(SIZE + place + byte)).collect()
}

/// Before gfx9, the low bits of an address are ignored.
fn excess(bench: &mut Bench, span: Span) -> u32 {
    if bench.generation < 9 { bench.rng.u32(..span.alignment as u32) } else { 0 }
}

/// Places, a few of them beyond the LDS, and a register that is an offset short of them.
fn addresses(bench: &mut Bench, span: Span) -> (Vec<Option<Cells>>, String, String) {
    let (span, limit) = (span.on_chip(bench), limit(bench));
    let (offset, mut places) = (bench.rng.u32(..300), span.places(bench, SIZE));
    places.iter_mut().step_by(9).for_each(|place| *place += SIZE);
    let shift = excess(bench, span).wrapping_sub(offset);
    let register = bench.vector(places.iter().map(|&place| shift.wrapping_add(place as u32)));
    let all = places.into_iter().map(|place| Some(cells(span, place, limit))).collect();
    (all, register.to_string(), format!("offset:{offset}"))
}

pub fn access(bench: &mut Bench, mnemonic: &str) {
    bench.has_lds = true;
    let (verb, transfer) = (mnemonic.split('_').nth(1).unwrap(), Transfer::of(mnemonic));
    let (lanes, bytes) = (bench.machine.lanes, transfer.bytes);
    let name = operation(verb, &mnemonic[mnemonic.len() - 3..]);
    match verb {
        "append" | "consume" => count(bench, mnemonic),
        _ if mnemonic.contains("src2") => from_memory(bench, &name, bytes),
        _ if verb.trim_end_matches("st64").ends_with('2') && verb != "condxchg32" => {
            pair(bench, mnemonic, bytes)
        }
        "read" | "write" => {
            let span = transfer.span(bench);
            let (all, register, offset) = match mnemonic.contains("addtid") {
                true => (
                    lds_words(bench, 24).into_iter().map(Some).collect(),
                    String::new(),
                    "offset:24".into(),
                ),
                false => addresses(bench, span),
            };
            let mut data = bench.random(lanes, transfer.words());
            transfer.run(bench, verb == "write", &mut data, all);
            let data = data.to_string();
            let operands = if verb == "write" { [&*register, &data] } else { [&*data, &register] };
            bench.subject(&operands, &[&offset]);
        }
        _ => atomic(bench, mnemonic, &name, bytes),
    }
}

fn atomic(bench: &mut Bench, mnemonic: &str, name: &str, bytes: usize) {
    let (all, register, offset) = addresses(bench, Span { bytes, alignment: bytes });
    let (lanes, compares) = (bench.machine.lanes, name.contains("cmpst"));
    let mut rows = bench.random_rows(lanes, bytes / 4);
    for (row, cells) in rows.iter_mut().zip(&all).step_by(3) {
        *row = words(&bench.read(cells.as_ref().unwrap()));
    }
    let first = bench.registers(rows);
    let [second, mut result] = [(); 2].map(|()| bench.random(lanes, bytes / 4));
    for (lane, cells) in bench.admit(all) {
        let [a, b] = [&first, &second].map(|it| number(&it.bytes(lane)));
        result.set(
            lane,
            0,
            &atomics::apply(bench, name, &cells, if compares { [b, a] } else { [a, b] }),
        );
    }
    let mut operands = vec![register, first.to_string()];
    if compares || name == "mskor" || name == "wrap" {
        // `ds_cmpst` has the value expected first, and `ds_cmpstore` the new one.
        operands.insert(if name.contains("cmpstore") { 1 } else { 2 }, second.to_string());
    }
    if mnemonic.contains("rtn") {
        bench.expect(&result);
        operands.insert(0, result.to_string());
    }
    bench.subject(&[&operands.join(", ")], &[&offset]);
}

fn pair(bench: &mut Bench, mnemonic: &str, bytes: usize) {
    let (span, lanes) = (Span { bytes, alignment: bytes }, bench.machine.lanes);
    let (unit, steps) = match mnemonic.contains("st64") {
        true => (64 * bytes, bench.choose(&[[1, 0], [0, 1]])),
        false => (bytes, [bench.rng.usize(5..9), bench.rng.usize(..5)]),
    };
    let (places, limit) = (span.places(bench, SIZE), limit(bench));
    let excess = excess(bench, span);
    let register = bench.vector(places.iter().map(|&place| place as u32 + excess)).to_string();
    let both =
        |place: &usize| Some(steps.map(|step| cells(span, place + step * unit, limit)).concat());
    let [first, second, mut result] = [4, 4, 2].map(|share| bench.random(lanes, bytes / share));
    let (reads, writes) = (!mnemonic.contains("write"), !mnemonic.contains("read"));
    for (lane, cells) in bench.admit(places.iter().map(both).collect()) {
        result.set(lane, 0, &bench.read(&cells[..if reads { 2 * bytes } else { 0 }]));
        if writes {
            bench.write(&cells, &[first.bytes(lane), second.bytes(lane)].concat());
        }
    }
    bench.expect(&result);
    let result = if reads { result.to_string() } else { String::new() };
    let data = if writes { format!("{first}, {second}") } else { String::new() };
    let offsets = format!("offset0:{} offset1:{}", steps[0], steps[1]);
    bench.subject(&[&result, &register, &data], &[&offsets]);
}

fn from_memory(bench: &mut Bench, name: &str, bytes: usize) {
    let (span, distance) = (Span { bytes, alignment: bytes }, bench.choose(&[-6, 10]));
    let (field, is_in_register) = (distance as u32 & 0x7fff, bench.rng.bool());
    let places: Vec<_> = span.places(bench, SIZE - 64).iter().map(|place| place + 24).collect();
    let top = if is_in_register { field << 17 } else { 0 };
    let register = bench.vector(places.iter().map(|&place| top | place as u32));
    let limit = limit(bench);
    let both = |&place: &usize| {
        let places = [place, place.wrapping_add_signed(4 * distance)];
        Some(places.map(|it| cells(span, it, limit)).concat())
    };
    for (_, cells) in bench.admit(places.iter().map(both).collect()) {
        let operand = number(&bench.read(&cells[bytes..]));
        atomics::apply(bench, name, &cells[..bytes], [operand, 0]);
    }
    let offset = format!("offset:{}", if is_in_register { 0x8005 } else { field });
    bench.subject(&[&register.to_string()], &[&offset]);
}

fn count(bench: &mut Bench, mnemonic: &str) {
    let (lanes, counter) = (bench.machine.lanes, cells(Span { bytes: 4, alignment: 4 }, 40, SIZE));
    let (running, mut result) =
        (bench.admit(vec![Some(Vec::new()); lanes]), bench.random(lanes, 1));
    let name = if mnemonic == "ds_append" { "add" } else { "sub" };
    let old = atomics::apply(bench, name, &counter, [running.len() as u64, 0]);
    running.iter().for_each(|(lane, _)| result.set(*lane, 0, &old));
    bench.expect(&result);
    bench.subject(&[&result.to_string()], &["offset:40"]);
}
