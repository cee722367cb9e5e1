//! Opcodes that are others under a new name. Rows go by gfx900's names, or else by the oldest.
//!
//! One name can stand for two things: `v_add_u32` has a carry on gfx803 and none on gfx900, and so
//! has `v_add_i32` on gfx700.

use wavelift_decoder::Opcode;

/// A generation's own spelling, and that of the row. `*` stands for the same text in both. The
/// first pair that gives some opcode's name applies.
pub(super) type Renames = &'static [(&'static str, &'static str)];

pub(super) fn apply(renames: Renames, opcode: Opcode) -> Opcode {
    let name = opcode.name();
    let renamed = |&(own, row): &(&str, &str)| {
        let Some((start, end)) = own.split_once('*') else {
            return (name == own).then(|| Opcode::from_name(row))?;
        };
        Opcode::from_name(&row.replace('*', name.strip_prefix(start)?.strip_suffix(end)?))
    };
    // Most pairs are for another kind of instruction, which the first letter tells.
    let may_fit = |(own, _): &&(&str, &str)| match own.as_bytes()[0] {
        b'*' => !name.starts_with('v'),
        first => first == name.as_bytes()[0],
    };
    renames.iter().filter(may_fit).find_map(renamed).unwrap_or(opcode)
}

pub(super) const GFX7: Renames = &[
    ("v_add_i32", "v_add_co_u32"),
    ("v_sub_i32", "v_sub_co_u32"),
    ("v_subrev_i32", "v_subrev_co_u32"),
    ("v_addc_u32", "v_addc_co_u32"),
    ("v_subb*_u32", "v_subb*_co_u32"),
    ("v_mul_lo_i32", "v_mul_lo_u32"),
    // These also raise an exception for a quiet NaN, and none traps or can be read here.
    ("v_cmps*", "v_cmp*"),
];

pub(super) const GFX8: Renames =
    &[("v_add*_u32", "v_add*_co_u32"), ("v_sub*_u32", "v_sub*_co_u32")];

pub(super) const GFX10: Renames = &[
    ("v_add_nc_*", "v_add_*"),
    ("v_sub_nc_*", "v_sub_*"),
    ("v_subrev_nc_u32", "v_subrev_u32"),
    ("v_add_co_ci_u32", "v_addc_co_u32"),
    ("v_sub_co_ci_u32", "v_subb_co_u32"),
    ("v_subrev_co_ci_u32", "v_subbrev_co_u32"),
    ("v_mul_lo_i32", "v_mul_lo_u32"),
];

/// The halves of a dual-issue instruction.
pub(super) const DUAL: Renames =
    &[("v_dual_dot2acc_f32_bf16", "v_dot2_f32_bf16"), ("v_dual_*", "v_*")];

pub(super) const GFX11: Renames = &[
    ("s_and_not0_*", "s_andn1_*"),
    ("s_and_not1_*", "s_andn2_*"),
    ("s_or_not0_*", "s_orn1_*"),
    ("s_or_not1_*", "s_orn2_*"),
    ("s_cls_*", "s_flbit_*"),
    ("s_clz_i32_u*", "s_flbit_i32_b*"),
    ("s_ctz_*", "s_ff1_*"),
    ("s_set_inst_prefetch_distance", "s_inst_prefetch"),
    ("v_cls_i32", "v_ffbh_i32"),
    ("v_clz_i32_u32", "v_ffbh_u32"),
    ("v_ctz_i32_b32", "v_ffbl_b32"),
    ("v_cvt_floor_i32_f32", "v_cvt_flr_i32_f32"),
    ("v_cvt_nearest_i32_f32", "v_cvt_rpi_i32_f32"),
    ("v_cvt_pk_norm_*", "v_cvt_pknorm_*"),
    ("v_cvt_pk_rtz_f16_f32", "v_cvt_pkrtz_f16_f32"),
    ("v_dot2acc_f32_f16", "v_dot2c_f32_f16"),
    ("v_*_dx9_zero_f32", "v_*_legacy_f32"),
    // `ds_cmpstore` is not `ds_cmpst`: its operands come in the other order.
    ("ds_load_2addr_stride64_*", "ds_read2st64_*"),
    ("ds_load_2addr_*", "ds_read2_*"),
    ("ds_load_*", "ds_read_*"),
    ("ds_store_2addr_stride64_*", "ds_write2st64_*"),
    ("ds_store_2addr_*", "ds_write2_*"),
    ("ds_store_*", "ds_write_*"),
    ("ds_storexchg_2addr_stride64_*", "ds_wrxchg2st64_*"),
    ("ds_storexchg_2addr_*", "ds_wrxchg2_*"),
    ("ds_storexchg_*", "ds_wrxchg_*"),
    ("*_addtid_b32", "*_dword_addtid"),
    ("*_load_u8", "*_load_ubyte"),
    ("*_load_i8", "*_load_sbyte"),
    ("*_load_u16", "*_load_ushort"),
    ("*_load_i16", "*_load_sshort"),
    ("*_store_b8", "*_store_byte"),
    ("*_store_b16", "*_store_short"),
    ("*_load_b32", "*_load_dword"),
    ("*_store_b32", "*_store_dword"),
    ("*_load_b64", "*_load_dwordx2"),
    ("*_store_b64", "*_store_dwordx2"),
    ("*_b96", "*_dwordx3"),
    ("*_b128", "*_dwordx4"),
    ("*_b256", "*_dwordx8"),
    ("*_b512", "*_dwordx16"),
    ("*_d16_u8", "*_ubyte_d16"),
    ("*_d16_i8", "*_sbyte_d16"),
    ("*_d16_b16", "*_short_d16"),
    ("*_d16_hi_u8", "*_ubyte_d16_hi"),
    ("*_d16_hi_i8", "*_sbyte_d16_hi"),
    ("*_d16_hi_b8", "*_byte_d16_hi"),
    ("*_d16_hi_b16", "*_short_d16_hi"),
    ("*_d16_hi_format_x", "*_format_d16_hi_x"),
    ("*_d16_format_x", "*_format_d16_x"),
    ("*_d16_format_xy", "*_format_d16_xy"),
    ("*_d16_format_xyz", "*_format_d16_xyz"),
    ("*_d16_format_xyzw", "*_format_d16_xyzw"),
    ("*_atomic_swap_b32", "*_atomic_swap"),
    ("*_atomic_swap_b64", "*_atomic_swap_x2"),
    ("*_atomic_cmpswap_b32", "*_atomic_cmpswap"),
    ("*_atomic_cmpswap_b64", "*_atomic_cmpswap_x2"),
    ("*_atomic_cmpswap_f32", "*_atomic_fcmpswap"),
    ("*_atomic_add_u32", "*_atomic_add"),
    ("*_atomic_add_u64", "*_atomic_add_x2"),
    ("*_atomic_sub_u32", "*_atomic_sub"),
    ("*_atomic_sub_u64", "*_atomic_sub_x2"),
    ("*_atomic_csub_u32", "*_atomic_csub"),
    ("*_atomic_inc_u32", "*_atomic_inc"),
    ("*_atomic_inc_u64", "*_atomic_inc_x2"),
    ("*_atomic_dec_u32", "*_atomic_dec"),
    ("*_atomic_dec_u64", "*_atomic_dec_x2"),
    ("*_atomic_min_i32", "*_atomic_smin"),
    ("*_atomic_min_i64", "*_atomic_smin_x2"),
    ("*_atomic_min_u32", "*_atomic_umin"),
    ("*_atomic_min_u64", "*_atomic_umin_x2"),
    ("*_atomic_min_f32", "*_atomic_fmin"),
    ("*_atomic_max_i32", "*_atomic_smax"),
    ("*_atomic_max_i64", "*_atomic_smax_x2"),
    ("*_atomic_max_u32", "*_atomic_umax"),
    ("*_atomic_max_u64", "*_atomic_umax_x2"),
    ("*_atomic_max_f32", "*_atomic_fmax"),
    ("*_atomic_and_b32", "*_atomic_and"),
    ("*_atomic_and_b64", "*_atomic_and_x2"),
    ("*_atomic_or_b32", "*_atomic_or"),
    ("*_atomic_or_b64", "*_atomic_or_x2"),
    ("*_atomic_xor_b32", "*_atomic_xor"),
    ("*_atomic_xor_b64", "*_atomic_xor_x2"),
];

#[cfg(test)]
mod tests {
    use wavelift_decoder::Target;
    use wavelift_probes::{Answer, LlvmMc, Oracle};

    use super::*;

    /// LLVM takes gfx10's mnemonics for gfx11's instructions.
    #[test]
    fn gfx11_has_llvms_aliases() {
        let (mut own, mut old) = (Vec::new(), Vec::new());
        for example in Target::Gfx1100.examples().filter(|it| it.second_half().is_none()) {
            let opcode = example.opcode().unwrap();
            let row = apply(GFX11, opcode);
            if row != opcode {
                own.push(example.to_string());
                old.push(example.to_string().replacen(opcode.name(), row.name(), 1));
            }
        }
        assert!(own.len() > 200, "only {} forms are renamed", own.len());
        let llvm = LlvmMc::new(None, "gfx1100", LlvmMc::PATIENCE).unwrap();
        let [own_answers, answers] = [&own, &old].map(|lines| llvm.assemble(lines, None).unwrap());
        assert!(own_answers.iter().all(|answer| matches!(answer, Answer::Encoded(_))));
        let differing: Vec<_> = (0..own.len())
            .filter(|&n| answers[n] != own_answers[n])
            .map(|n| old[n].split(' ').next().unwrap())
            .collect();
        assert_eq!(differing, [""; 0]);
    }
}
