//! Processors that take their tables from a solved target. Bytes and texts are LLVM's.

use wavelift_decoder::Target::{self, *};
use wavelift_decoder::{Decoder, WaveSize};

fn text(target: Target, hex: &str) -> Option<String> {
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let bytes: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
    let read = Decoder::new(target).decode(&bytes).ok();
    read.filter(|it| it.unexplained().is_empty()).map(|it| it.to_string())
}

#[test]
fn a_relative_has_its_own_instructions_and_not_those_that_it_lacks() {
    let (mix, dot) = ("0000a0d301050e04", "004016cc01050e1c");
    for (target, hex, expected) in [
        (Gfx902, mix, Some("v_mad_mix_f32 v0, v1, v2, v3")),
        (Gfx904, mix, Some("v_fma_mix_f32 v0, v1, v2, v3")),
        (Gfx9Generic, mix, None),
        (Gfx1011, dot, Some("v_dot4_i32_i8 v0, v1, v2, v3")),
        (Gfx1013, dot, None),
        (Gfx1151, "010200a0", Some("s_add_f32 s0, s1, s2")),
        (Gfx1102, "010200a0", None),
        (Gfx701, "000030dc02000000", Some("flat_load_dword v0, v[2:3]")),
        (Gfx600, "000030dc02000000", None),
        (Gfx801, "680080be", Some("s_mov_b32 s0, xnack_mask_lo")),
        (Gfx802, "680080be", None),
        (Gfx810, "000024e000000080", Some("buffer_load_format_d16_xy v0, off, s[0:3], 0")),
        (Gfx805, "000024e000000080", Some("buffer_load_format_d16_xy v[0:1], off, s[0:3], 0")),
    ] {
        assert_eq!(text(target, hex).as_deref(), expected, "{target}");
    }
}

#[test]
fn every_relative_has_its_name_and_reads_each_example_as_what_it_is() {
    for &target in Target::RELATIVES {
        assert_eq!(target.name().parse(), Ok(target));
        assert_eq!(*target.tables().common.target, *target.name());
        assert!(Target::ALL.contains(&target.solved()));
        let (decoder, forms) = (Decoder::new(target), target.tables().forms().count());
        assert!(forms > 1000 && target.examples().count() == forms, "{target}");
        for example in target.examples() {
            assert!(example.mnemonic().starts_with(example.opcode().unwrap().name()));
            let read = decoder.decode(&Vec::from_iter(example.bytes()));
            assert_eq!(read.map(|it| it.size()), Ok(example.size()), "{target}: {example}");
        }
    }
    assert_eq!((Gfx1013.solved(), Gfx1013.default_wave()), (Gfx1010, WaveSize::Wave32));
}

#[test]
fn a_processor_that_is_no_relative_is_told_from_a_name_that_is_none() {
    let error = |name: &str| name.parse::<Target>().unwrap_err().to_string();
    assert!(
        error("gfx1250:xnack-").contains("no relative of a solved one: the nearest is gfx1200")
    );
    assert!(error("gfx1037").contains("there are for gfx700, gfx803"));
}
