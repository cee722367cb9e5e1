use wavelift_objects::Error;

use crate::*;

const BASE: u64 = 0x7f12_fff0_0000;

const POINTERS: &str = "
    .globl shared
    .weak absent
    direct:   s_add_u32 s0, s0, value@rel32@lo+4
              s_addc_u32 s1, s1, value@rel32@hi+12
    indirect: s_add_u32 s0, s0, shared@gotpcrel32@lo+4
              s_addc_u32 s1, s1, shared@gotpcrel32@hi+12
    .rodata
              .quad 0
    value:    .quad 0x1111
    .data
    shared:   .quad 0x2222
    pointers: .quad value + 3, shared, absent
    .bss
    zeroes:   .zero 64
";

fn address(object: &CodeObject, name: &str) -> u64 {
    object.symbols().iter().find(|symbol| symbol.name == name).unwrap().address
}

fn number<const N: usize>(image: &[u8], address: u64) -> u64 {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(&image[address as usize..][..N]);
    u64::from_le_bytes(bytes)
}

#[test]
fn pointers_lead_to_their_data_with_and_without_a_linker() {
    let relocatable = assemble(POINTERS, "gfx900");
    for object in [parse(compile::link(&[&relocatable]).unwrap()), parse(relocatable)] {
        let image = object.image(BASE).unwrap();
        assert_eq!(image.len() as u64, object.image_size());
        let at = |name| address(&object, name);
        let load = |pointer: u64| number::<8>(&image, pointer - BASE);
        // What the two additions make of the program counter at their start.
        let sum = |code: u64| {
            (BASE + code)
                .wrapping_add(number::<4>(&image, code + 4) | number::<4>(&image, code + 12) << 32)
        };
        assert_eq!(load(sum(at("direct"))), 0x1111);
        assert_eq!(load(load(sum(at("indirect")))), 0x2222);
        let pointers = [0, 8, 16].map(|offset| load(BASE + at("pointers") + offset));
        assert_eq!(pointers, [BASE + at("value") + 3, BASE + at("shared"), 0]);
        assert_eq!(image[at("zeroes") as usize..][..64], [0; 64]);
        assert!(object.section_at(at("zeroes")).unwrap().writable);
        assert!(!object.section_at(at("value")).unwrap().writable);
    }
}

#[test]
fn a_movable_image_with_its_pointers_moved_is_the_image_at_that_address() {
    let relocatable = assemble(POINTERS, "gfx900");
    for object in [parse(compile::link(&[&relocatable]).unwrap()), parse(relocatable)] {
        let mut movable = object.movable_image(|_| 0).unwrap();
        assert!(movable.unmovable.is_empty() && movable.pointers.len() == 3);
        for (slot, target) in movable.pointers {
            movable.bytes[slot as usize..][..8].copy_from_slice(&(BASE + target).to_le_bytes());
        }
        assert_eq!(movable.bytes, object.image(BASE).unwrap());
    }
    let half = parse(assemble("here: s_mov_b32 s0, here@abs32@lo", "gfx900"));
    assert_eq!(half.movable_image(|_| 0).unwrap().unmovable, [&half.relocations()[0]]);
}

#[test]
fn a_branch_to_another_section_is_patched_as_the_assembler_would_write_it() {
    let apart = parse(assemble(
        "s_branch far\ns_nop 0\n.section .text.far,\"ax\"\nfar: s_endpgm",
        "gfx900",
    ));
    let together = parse(assemble("s_branch far\ns_nop 0\nfar: s_endpgm", "gfx900"));
    assert_eq!(apart.relocations().len(), 1);
    assert_eq!(apart.image(BASE).unwrap(), together.image(BASE).unwrap());
}

#[test]
fn an_undefined_symbol_matters_only_if_something_uses_it() {
    assert!(parse(assemble(".globl unused\ns_endpgm", "gfx900")).image(0).is_ok());
    let error =
        parse(assemble("s_nop 0\ns_mov_b32 s0, missing@abs32@lo", "gfx900")).image(0).unwrap_err();
    assert!(matches!(error, Error::Undefined { symbol, address: 8 } if symbol == "missing"));
}

#[test]
fn an_address_that_does_not_fit_is_refused() {
    let object = parse(assemble(".data\nhere: .long here", "gfx900"));
    assert_eq!(object.image(0x1000).unwrap(), [0, 0x10, 0, 0]);
    assert!(object.image(BASE).unwrap_err().to_string().ends_with("does not fit"));
}
