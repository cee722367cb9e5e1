//! Any bytes decode or are an error, for every target. What decodes has text, and encodes again.
//!
//! An input is a target, a wave size, a form, a length, and bytes to flip in that form's example.

#![no_main]

use std::sync::LazyLock;

use wavelift_decoder::{Bits, DecodeError, Decoder, Instruction, Target, WaveSize};

static EXAMPLES: LazyLock<Vec<Vec<Instruction<'static>>>> =
    LazyLock::new(|| Target::ALL.iter().map(|target| target.examples().collect()).collect());

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (target, examples) in (0..).zip(&*EXAMPLES) {
        for [low, high] in (0..examples.len() as u16).step_by(50).map(u16::to_le_bytes) {
            seeds.push([&[target, 0, low, high, 255][..], &[0; Bits::MAX_BYTES]].concat());
        }
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let &[target, wave, low, high, length, ref flips @ ..] = input else { return };
    let target = usize::from(target) % Target::ALL.len();
    let examples = &EXAMPLES[target];
    let example = examples[usize::from(u16::from_le_bytes([low, high])) % examples.len()];
    let example = Bits::from_bytes(&example.bytes().collect::<Vec<_>>());
    let bytes = (example ^ Bits::from_bytes(flips)).to_bytes();
    let wave = if wave % 2 == 0 { WaveSize::Wave64 } else { WaveSize::Wave32 };
    let decoder = Decoder::new(Target::ALL[target]).with_wave(wave);
    check(decoder, &bytes[..bytes.len().min(length.into())]);
});

fn check(decoder: Decoder<'_>, bytes: &[u8]) {
    let instruction = match decoder.decode(bytes) {
        Ok(instruction) => instruction,
        Err(DecodeError::Truncated { needed }) => return assert!(needed > bytes.len()),
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let own = &bytes[..instruction.size()];
    assert!(instruction.bytes().eq(own.iter().copied()) && instruction.opcode().is_some());
    assert!(Bits::first_bytes(own.len()).contains(instruction.unexplained()));
    if instruction.unexplained_outside_spare().is_empty() {
        assert_eq!(decoder.decode(own).map(|it| it.to_string()), Ok(instruction.to_string()));
    }
    if instruction.unexplained().is_empty() {
        for (index, operand) in instruction.operands().enumerate() {
            let written = instruction.with_operand(index, operand).map(|it| it.words().to_vec());
            assert_eq!(written, Ok(instruction.words().to_vec()), "{instruction:?}");
        }
    }
    wavelift_fuzz::exercise(instruction);
}
