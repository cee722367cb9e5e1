//! The decoder and the encoder. Bytes and texts are LLVM's, and positions are the ISA manuals'.

use std::fmt::Write;

use wavelift_decoder::Target::*;
use wavelift_decoder::{
    Bits, DecodeError, Decoder, EncodeError, Fault, File, Half, Instruction, ModifierValue, Opcode,
    Operand, Target, Value, WaveSize,
};

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn try_decode(target: Target, hex: &str) -> Result<Instruction<'static>, DecodeError> {
    Decoder::new(target).decode(&bytes(hex))
}

fn decode(target: Target, hex: &str) -> Instruction<'static> {
    try_decode(target, hex).unwrap()
}

fn register(file: File, index: u16, count: u8) -> Value<'static> {
    Value::Register { file, index, count }
}

#[test]
fn text_is_llvms() {
    for line in include_str!("texts.txt").lines().filter(|line| !line.starts_with('#')) {
        let [target, hex, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let instruction = decode(target.parse().unwrap(), hex);
        assert_eq!((instruction.to_string(), instruction.size()), (text.to_owned(), hex.len() / 2));
        assert!(instruction.unexplained().is_empty(), "{line}");
    }
}

#[test]
fn errors_say_which_kind_they_are() {
    let error = |target, hex| try_decode(target, hex).unwrap_err();
    assert_eq!(error(Gfx900, "ffffffff"), DecodeError::Unknown);
    assert_eq!(error(Gfx900, "0105"), DecodeError::Truncated { needed: 4 });
    assert_eq!(error(Gfx900, "0000cbd1"), DecodeError::Truncated { needed: 8 });
    assert_eq!(error(Gfx900, "ff040002"), DecodeError::Truncated { needed: 8 });
    assert_eq!(error(Gfx900, "f9040002"), DecodeError::Truncated { needed: 8 });
    // VOP3 takes no literal before gfx10.
    assert_eq!(
        error(Gfx900, "000001d1ff040200"),
        DecodeError::Malformed { bit: 32, fault: Fault::WrongSort }
    );
    assert_eq!(
        error(Gfx900, "010180be"),
        DecodeError::Malformed { bit: 0, fault: Fault::Misaligned }
    );
    assert_eq!(
        error(Gfx900, "ff1f007e"),
        DecodeError::Malformed { bit: 0, fault: Fault::PastTheEnd }
    );
    assert_eq!(
        error(Gfx900, "d102007e"),
        DecodeError::Malformed { bit: 0, fault: Fault::Reserved }
    );
    // An odd scalar base is neither a pair of registers nor `off`.
    assert_eq!(error(Gfx900, "008050dc00000301"), DecodeError::Unknown);
    // The top bit of a 16-bit operand picks a half, which LLVM cannot spell for gfx1200.
    assert_eq!(
        error(Gfx1200, "81050064"),
        DecodeError::Malformed { bit: 0, fault: Fault::Reserved }
    );
}

#[test]
fn bits_that_the_text_drops_are_reported() {
    // op_sel on v_add_f32, and a value in the third source, which it does not read.
    let add = decode(Gfx900, "000801d101050e00");
    assert_eq!(add.to_string(), "v_add_f32_e64 v0, v1, v2");
    assert_eq!(add.unexplained(), Bits::of(&[11, 50, 51]));
    assert_eq!(add.unexplained_outside_spare(), Bits::of(&[11]));
    assert_eq!(add.words(), [0xd101_0800, 0x000e_0501]);
    // The high half of a 16-bit literal.
    assert_eq!(decode(Gfx900, "ff04003e34120100").unexplained(), Bits::of(&[48]));
    // The assembler loses sc1 from this atomic when its registers are accumulators.
    assert_eq!(decode(Gfx942, "000041df80ee8000").unexplained(), Bits::of(&[25]));
    // The assembler would shorten a small offset that has a word of its own.
    assert!(!decode(Gfx700, "ff0000c004000000").unexplained().is_empty());
    // gfx10's v_cmpx has no destination, and compilers leave values there.
    let compare = decode(Gfx1030, "000012d401050200");
    assert!(!compare.unexplained().is_empty() && compare.unexplained_outside_spare().is_empty());
}

#[test]
fn an_unread_source_that_announces_another_word_is_not_spare() {
    // The manuals give v_nop a source, whose codes 250 and 255 stand for DPP and a literal.
    for hex in ["fa00007effffffff", "ff00007e00000000"] {
        let nop = decode(Gfx900, hex);
        assert_eq!((nop.size(), nop.unexplained_outside_spare()), (4, nop.unexplained()), "{hex}");
    }
    assert!(decode(Gfx900, "0701007e").unexplained_outside_spare().is_empty());
    assert!(!decode(Gfx1030, "000003d50105fe03").unexplained_outside_spare().is_empty());
}

#[test]
fn operands_and_modifiers_are_typed() {
    let fma = decode(Gfx900, "0382cbd1f2040448");
    assert_eq!(fma.to_string(), "v_fma_f32 v3, 1.0, -|s2|, s1 clamp mul:2");
    assert_eq!((fma.opcode(), fma.family()), (Some(Opcode::VFmaF32), "vop3"));
    assert_eq!(fma.operand(1).unwrap().value, Value::Float(1.0));
    let second = fma.operand(2).unwrap();
    assert_eq!(
        (second.name, second.value, second.neg, second.abs),
        ("src1", register(File::Scalar, 2, 1), true, true)
    );
    assert_eq!(fma.modifier("omod").unwrap().value, ModifierValue::Choice("mul:2"));
    assert_eq!(decode(Gfx900, "feff82bf").branch_offset(), Some(-4));
    let dual = decode(Gfx1100, "010108ca02070000");
    assert_eq!(
        (dual.opcode(), dual.second_opcode()),
        (Some(Opcode::VDualMovB32), Some(Opcode::VDualAddF32))
    );
    assert_eq!(
        dual.operand(dual.second_half().unwrap()).unwrap().value,
        register(File::Vector, 1, 1)
    );
}

#[test]
fn structured_immediates_have_parts() {
    let part = |hex, operand, name| match decode(Gfx900, hex).operand(operand).unwrap().value {
        Value::Structured(value) => value.part(name),
        other => panic!("{other:?}"),
    };
    // vmcnt is split: its low four bits are lowest, and its top two highest.
    assert_eq!(part("75838cbf", 0, "vmcnt"), Some(37));
    assert_eq!(part("75838cbf", 0, "lgkmcnt"), Some(3));
    assert_eq!(
        ["id", "offset", "size"].map(|name| part("011980b8", 1, name)),
        [Some(1), Some(4), Some(4)]
    );
    assert_eq!(part("220190bf", 0, "stream"), Some(1));
}

#[test]
fn the_wave_size_sets_the_width_of_lane_masks() {
    let wave64 = Decoder::new(Gfx1030).with_wave(WaveSize::Wave64);
    assert_eq!(decode(Gfx1030, "0105027c").to_string(), "v_cmp_lt_f32_e32 vcc_lo, v1, v2");
    assert_eq!(
        wave64.decode(&bytes("0105027c")).unwrap().to_string(),
        "v_cmp_lt_f32_e32 vcc, v1, v2"
    );
    assert_eq!(
        wave64.decode(&bytes("040001d401050200")).unwrap().operand(0).unwrap().value,
        register(File::Scalar, 4, 2)
    );
}

#[test]
fn the_encoder_changes_one_thing_and_keeps_the_rest() {
    let encoded =
        |result: Result<Instruction<'_>, EncodeError>| result.unwrap().bytes().collect::<Vec<_>>();
    let add = decode(Gfx900, "000801d101050200");
    assert_eq!(
        encoded(add.with_operand(2, register(File::Scalar, 7, 1))),
        bytes("000801d1010f0000")
    );
    assert_eq!(
        encoded(add.with_modifier("clamp", ModifierValue::Flag(true))),
        bytes("008801d101050200")
    );
    assert_eq!(
        encoded(decode(Gfx900, "ff04000278563412").with_operand(1, Value::Integer(-1))),
        bytes("c1040002")
    );
    let high = decode(Gfx1100, "000862d704110200");
    let mut low = high.operand(1).unwrap();
    low.half = Some(Half::Low);
    assert_eq!(encoded(high.with_operand(1, low)), bytes("000062d704110200"));
    let load = decode(Gfx900, "001050e001000000").with_modifier("idxen", ModifierValue::Flag(true));
    assert_eq!(load.unwrap().to_string(), "buffer_load_dword v0, v[1:2], s[0:3], s0 idxen offen");
}

#[test]
fn the_encoder_refuses_what_it_cannot_write() {
    let add = decode(Gfx900, "01050002");
    let mut negated = Operand::from(register(File::Vector, 1, 1));
    negated.neg = true;
    for (index, operand) in
        [(2, register(File::Scalar, 1, 1).into()), (1, Value::Integer(65).into()), (1, negated)]
    {
        assert_eq!(add.with_operand(index, operand).unwrap_err(), EncodeError::DoesNotFit);
    }
    assert_eq!(
        add.with_operand(1, register(File::Vector, 1, 2)).unwrap_err(),
        EncodeError::DoesNotFit
    );
    assert_eq!(add.with_operand(3, Value::Off).unwrap_err(), EncodeError::Missing);
    assert_eq!(
        add.with_modifier("clamp", ModifierValue::Flag(true)).unwrap_err(),
        EncodeError::Missing
    );
    // The two destinations of a dual-issue instruction share their lowest bit.
    assert!(
        decode(Gfx1100, "010108ca02070000").with_operand(0, register(File::Vector, 3, 1)).is_err()
    );
}

#[test]
fn every_form_has_an_example_that_encodes_to_itself() {
    for &target in Target::ALL {
        assert_eq!(target.examples().count(), target.tables().forms().count());
        for example in target.examples() {
            assert!(example.mnemonic().starts_with(example.opcode().unwrap().name()));
            for (index, operand) in example.operands().enumerate() {
                assert_eq!(
                    example.with_operand(index, operand).map(|it| it.words().to_vec()),
                    Ok(example.words().to_vec()),
                    "{example}"
                );
            }
        }
    }
}

#[test]
fn no_bytes_make_it_panic_or_allocate() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::with_capacity(1000);
    for &target in Target::ALL {
        let examples: Vec<Bits> =
            target.examples().map(|it| Bits::from_bytes(&it.bytes().collect::<Vec<_>>())).collect();
        let mut decoded = 0;
        let counted = allocation_counter::measure(|| {
            for round in 0..60_000 {
                let noise = (0..=round % 4).fold(!Bits::NONE, |all, _| {
                    all & Bits(std::array::from_fn(|_| random.u32(..)))
                });
                let word = (examples[random.usize(..examples.len())] ^ noise).to_bytes();
                let length = random.usize(..=word.len());
                let Ok(instruction) = Decoder::new(target).decode(&word[..length]) else {
                    continue;
                };
                text.clear();
                write!(text, "{instruction}").unwrap();
                assert!(instruction.size() <= length && instruction.opcode().is_some());
                assert!(Bits::first_bytes(instruction.size()).contains(instruction.unexplained()));
                decoded += 1;
            }
        });
        assert!(decoded > 5000, "{target}: {decoded}");
        assert_eq!(counted.count_total, 0, "{target}");
    }
}
