//! Processors that take the generation of their solved target. The assembler shows only that they
//! encode alike, so each is listed here once its effects have been compared too.

use wavelift_decoder::Instruction;
use wavelift_decoder::Target::{self, *};

/// gfx600 to gfx602 are missing: their LDS offsets and `v_div_scale` are not gfx700's.
#[rustfmt::skip]
const COMPARED: &[Target] = &[
    Gfx701, Gfx702, Gfx703, Gfx704, Gfx705,
    Gfx801, Gfx802, Gfx805, Gfx810,
    Gfx902, Gfx904, Gfx908, Gfx909, Gfx90c, Gfx9Generic,
    Gfx1011, Gfx1012, Gfx1013, Gfx10_1Generic,
    Gfx1031, Gfx1032, Gfx1033, Gfx1034, Gfx1035, Gfx1036, Gfx10_3Generic,
    Gfx1101, Gfx1102, Gfx1103, Gfx1150, Gfx1151, Gfx1152, Gfx1153, Gfx11Generic,
];

/// The target whose generation `target` has, if that has one.
pub(super) fn model(target: Target) -> Target {
    if COMPARED.contains(&target) { target.solved() } else { target }
}

/// Why an instruction is refused on a relative, whatever the rows would make of it.
pub(crate) fn departure(target: Target, instruction: &Instruction) -> Option<&'static str> {
    let (name, family) = (instruction.mnemonic(), instruction.family());
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    Some(match target {
        // It packs `d16` components and signs a two-bit alpha as gfx900 does, with gfx803's descriptor.
        Gfx810 if name.contains("_format_") => {
            "converts formats partly as gfx803 does and partly as gfx900, and that is not modelled"
        }
        Gfx908 if starts(&["v_accvgpr_"]) => "uses accumulator registers, which are not modelled",
        Gfx908
            if starts(&["v_pk_fmac_"])
                || family != "vop2" && starts(&["v_dot2c_", "v_dot4c_", "v_dot8c_"]) =>
        {
            "is modelled only as gfx10 has it, in other encodings"
        }
        Gfx1150 | Gfx1151 | Gfx1152 | Gfx1153
            if starts(&["s_"]) && (name.contains("_f16") || name.contains("_f32")) =>
        {
            "computes with floats in the scalar unit, and that is not modelled"
        }
        _ => return None,
    })
}
