//! The rules in which targets differ. Each is one program with its outcomes worked out by hand, so
//! a target that is given its neighbour's rule fails.

use serde_json::{Value, json};

use super::bench::scratch_words;
use super::interpret;
use crate::support::{Machine, check_cases, setting};

/// Bytes count up from 0x10.
const WORDS: [u32; 6] =
    [0x1312_1110, 0x1716_1514, 0x1b1a_1918, 0x1f1e_1d1c, 0x2322_2120, 0x2726_2524];
const MISALIGNED: &str = "misaligned";
const UNMODELLED: &str = "in a way that is not modelled";

struct Cases {
    machine: Machine,
    /// 700 for gfx700.
    number: u32,
    lines: Vec<String>,
}

impl Cases {
    /// The outcome is registers or a failure's text. `s[0:1]` points to [`WORDS`].
    fn add(&mut self, name: &str, asm: &[&str], inputs: Value, outcome: Value) {
        let mut case = json!({
            "name": name, "wave": self.machine.lanes, "asm": asm, "in": inputs,
            "lds": 16, "scratch": 16, "buffers": {"s0": {"in": WORDS}},
        });
        // A load of the LDS that nothing reads is dropped, and its fault with it.
        case["out"] = json!({"v1": 0});
        let key = if outcome.is_string() { "fails" } else { "out" };
        case[key] = outcome;
        self.lines.push(format!("{case}\n"));
    }

    /// `s[0:3]` becomes a descriptor with these words, which has the bits of `second` too.
    fn buffer(&mut self, name: &str, asm: &[&str], [second, third, fourth]: [u32; 3], it: Value) {
        let inputs = json!({"s2": third, "s3": fourth, "s4": second, "v0": 1, "v1": -1, "v2": -1});
        self.add(name, &[&["s_or_b32 s1, s1, s4"], asm].concat(), inputs, it);
    }

    /// A descriptor's last word, for unsigned words. Only gfx10 and later have the range rule.
    fn fourth(&self, rule: u32) -> u32 {
        match self.number {
            ..1000 => 0x2_4fac,
            1100 => 0x1_4fac | rule << 28,
            _ => 0x101_4fac | rule << 28,
        }
    }

    fn before_gfx9(&self, old: Value, new: Value) -> Value {
        if self.number < 900 { old } else { new }
    }
}

fn scalar(it: &mut Cases) {
    let word = WORDS[if it.number == 700 { 4 } else { 1 }];
    let asm = ["s_load_dword s2, s[0:1], 4", "s_load_dword s3, s[0:1], s4"];
    let outcome = json!({"s2": word, "s3": WORDS[1]});
    it.add("only_a_constant_counts_words", &asm, json!({"s4": 4}), outcome);
    if it.number == 700 {
        let asm = ["s_sub_u32 s1, s1, 2", "s_load_dword s2, s[0:1], 0x80000001"];
        it.add("a_literal_offset_is_unsigned", &asm, json!({}), json!({"s2": WORDS[1]}));
    } else if it.number >= 900 {
        let asm = ["s_load_dword s2, s[0:1], s4 offset:-8"];
        it.add("an_offset_may_be_negative", &asm, json!({"s4": 12}), json!({"s2": WORDS[1]}));
    }
}

fn local(it: &mut Cases) {
    let inputs = || json!({"m0": -1, "v2": WORDS[0], "v3": WORDS[1], "v7": 0x10000});
    let fill = "ds_write_b64 v0, v[2:3]";

    let asm = [fill, "s_mov_b32 m0, 4", "ds_read_b32 v1, v0", "ds_read_b64 v[2:3], v0"];
    let outcome = it.before_gfx9(json!({"v1": WORDS[0], "v2": 0}), json!({"v2": WORDS[0]}));
    it.add("m0_ends_the_lds", &asm, inputs(), outcome);

    let asm = [fill, "s_mov_b32 m0, 0", "flat_load_dword v1, v[6:7]"];
    it.add("a_flat_load_ignores_m0", &asm, inputs(), json!({"v1": WORDS[0]}));

    let outcome = it.before_gfx9(json!({"v1": WORDS[0]}), json!({"v1": 0x1413_1211}));
    it.add(
        "an_unaligned_word_of_the_lds",
        &[fill, "ds_read_b32 v1, v0 offset:1"],
        inputs(),
        outcome,
    );

    let outcome = it.before_gfx9(json!(MISALIGNED), json!({"v1": 0x1413_1211}));
    let asm = [fill, "v_mov_b32 v6, 1", "flat_load_dword v1, v[6:7]"];
    it.add("an_unaligned_flat_word_of_the_lds", &asm, inputs(), outcome);

    let asm = ["ds_write_b32 v0, v2 offset:512", "ds_read_b32 v3, v0 offset:512"];
    let word = if it.number < 1030 { 0 } else { WORDS[0] };
    it.add("the_size_of_a_block_of_lds", &asm, inputs(), json!({"v3": word}));

    if it.number >= 900 {
        let is_refused = it.number == 1010;
        let outcome =
            if is_refused { json!("may ignore its offset") } else { json!({"v1": WORDS[1]}) };
        it.add("a_flat_offset", &[fill, "flat_load_dword v1, v[6:7] offset:4"], inputs(), outcome);
    }
}

fn scratch(it: &mut Cases) {
    let [_, second, third, fourth] = scratch_words(it.machine);
    let inputs = |v0: i32| json!({"s9": second, "s10": third, "s11": fourth, "v0": v0, "v1": 0x20000, "v2": WORDS[0], "v3": WORDS[1]});
    let fill = "buffer_store_dwordx2 v[2:3], off, s[8:11], 0";

    for (name, load) in [
        ("an_unaligned_word_of_scratch_memory", "buffer_load_dword v4, v0, s[8:11], 0 offen"),
        ("an_unaligned_flat_word_of_scratch_memory", "flat_load_dword v4, v[0:1]"),
    ] {
        let outcome = it.before_gfx9(json!(MISALIGNED), json!({"v4": 0x1413_1211}));
        it.add(name, &[fill, load], inputs(1), outcome);
    }

    let asm = [fill, "buffer_load_format_x v4, v0, s[8:11], 0 offen"];
    let outcome = if it.number / 100 == 9 { json!({"v4": 0x1413_1211}) } else { json!(MISALIGNED) };
    it.add("an_unaligned_element_of_scratch_memory", &asm, inputs(1), outcome);

    let asm = [fill, "buffer_load_dword v4, v0, s[8:11], 0 offen offset:8"];
    let outcome = it.before_gfx9(json!("private address 0xfffffffc"), json!({"v4": WORDS[1]}));
    it.add("a_negative_offset_register", &asm, inputs(-4), outcome);

    // On gfx11 it would be the first lane's memory.
    let asm = [fill, "buffer_load_dword v4, v0, s[8:11], 0 idxen"];
    let outcome = if it.number == 1100 { json!(UNMODELLED) } else { json!({"v4": WORDS[0]}) };
    it.add("an_index_of_zero_in_scratch_memory", &asm, inputs(0), outcome);

    if it.number < 1000 {
        let asm = ["s_mov_b64 s[4:5], flat_scratch"];
        let outcome = json!({"s4": if it.number < 900 { 16 } else { 0 }, "s5": 0});
        it.add("flat_scratch_has_a_size", &asm, json!({"s4": 9, "s5": 9}), outcome);
    }
}

fn ranges(it: &mut Cases) {
    let [structured, raw] = [0, 3].map(|rule| it.fourth(rule));

    // Two records of six bytes, or on gfx803 two bytes.
    let asm = [
        "buffer_load_ubyte v1, v0, s[0:3], 0 idxen offset:6",
        "buffer_load_dword v2, v0, s[0:3], 0 idxen offset:4",
    ];
    let (beyond, across) = match it.number {
        803 | 1100 => (0, 0),
        700 | 1030 => (0, 0x1d1c_1b1a),
        _ => (0x1c, 0x1d1c_1b1a),
    };
    let outcome = json!({"v1": beyond, "v2": across});
    it.buffer("the_end_of_a_record", &asm, [6 << 16, 2, structured], outcome);

    let asm = ["buffer_load_dword v1, off, s[0:3], 0 offset:8"];
    let outcome = json!({"v1": if it.number == 700 { WORDS[2] } else { 0 }});
    it.buffer("a_stride_without_an_index", &asm, [4 << 16, 8, raw], outcome);

    let asm = ["buffer_load_dword v1, off, s[0:3], 0 offset:4"];
    let outcome = json!({"v1": if it.number == 700 { WORDS[1] } else { 0 }});
    it.buffer("a_word_that_starts_in_range", &asm, [0, 5, raw], outcome);

    // Lane 1 alone, with the base as far back as a data format of 4 would take it forward.
    let back = if matches!(it.number, 803 | 900 | 906) { 4 << 14 } else { 0 };
    let asm = [
        &format!("s_sub_u32 s0, s0, {back}"),
        "s_subb_u32 s1, s1, 0",
        &format!("s_mov_b{} {}, 2", it.machine.lanes, it.machine.exec()),
        "buffer_load_dword v1, off, s[0:3], 0",
        "v_readfirstlane_b32 s5, v1",
    ];
    let words = [8 << 16, u32::MAX, it.fourth(1) | 1 << 23];
    it.buffer("the_data_format_lengthens_a_stride", &asm, words, json!({"s5": WORDS[2]}));

    let asm = ["buffer_load_dword v1, off, s[0:3], 0"];
    let outcome = it.before_gfx9(json!(UNMODELLED), json!({"v1": WORDS[0]}));
    it.buffer("a_heap", &asm, [0, 4, raw | 1 << 26], outcome);
    let outcome = if it.number == 1100 { json!(UNMODELLED) } else { json!({"v1": WORDS[0]}) };
    it.buffer("a_reserved_way_to_swizzle", &asm, [1 << 31, 4, raw | 1 << 19], outcome);

    if it.number == 700 {
        let asm = ["buffer_load_dword v1, v[4:5], s[0:3], 0 addr64"];
        it.buffer("addr64_does_not_swizzle", &asm, [1 << 31, 4, raw], json!(UNMODELLED));
    }
}

fn formats(it: &mut Cases) {
    let words = [0, 24, it.fourth(3)];

    // 2_10_10_10_SINT, 10_10_10_2_SINT, and 3 at the top and the bottom of a word.
    let [top, bottom] = match it.number {
        ..1000 => [0x59, 0x58],
        1100 => [41, 35],
        _ => [55, 49],
    };
    let asm = [
        "v_mov_b32 v1, 0xc0000003",
        "buffer_store_dword v1, off, s[0:3], 0",
        &format!("tbuffer_load_format_xyzw v[4:7], off, s[0:3], 0 format:{top}"),
        &format!("tbuffer_load_format_x v8, off, s[0:3], 0 format:{bottom}"),
    ];
    let outcome = json!({"v7": if it.number < 900 { 3 } else { -1 }, "v8": -1});
    it.buffer("the_sign_of_a_small_alpha", &asm, words, outcome);

    if it.number > 1000 {
        let outcome = match it.number {
            1010 => json!({"v1": (0x110 as f32 / 2047.0).to_bits()}),
            1030 => json!("do not define its format"),
            _ => json!({"v1": (1.25f32 / 2048.0).to_bits()}),
        };
        let asm = ["tbuffer_load_format_x v1, off, s[0:3], 0 format:30"];
        it.buffer("a_format_that_was_dropped", &asm, words, outcome);
    }

    let asm = ["buffer_load_format_x v1, off, s[0:3], 0 offset:2"];
    let outcome = if it.number < 1000 { json!({"v1": 0x1514_1312}) } else { json!(MISALIGNED) };
    it.buffer("an_unaligned_element", &asm, words, outcome);

    if it.number > 700 {
        let outcome = it.before_gfx9(json!({"v1": 0x1110}), json!({"v1": 0xffff_1110u32}));
        let asm = ["buffer_load_format_d16_x v1, off, s[0:3], 0"];
        it.buffer("the_other_half_of_a_register", &asm, words, outcome);
    }
}

#[test]
fn each_target_has_its_own() {
    for machine in Machine::EVERY {
        let number = machine.target.name()[3..].parse().unwrap();
        let mut cases = Cases { machine, number, lines: Vec::new() };
        [scalar, local, scratch, ranges, formats].iter().for_each(|add| add(&mut cases));
        if setting("WAVELIFT_SCALE", 1) > 1 {
            check_cases(machine.target, &format!("rules_{machine}"), &cases.lines.concat());
        } else {
            interpret(machine, &cases.lines, ["".into(), "--without all".into()].into_iter());
        }
    }
}
