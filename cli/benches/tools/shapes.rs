//! Kernels of any length, made by repeating a few instructions whose results all matter.

use wavelift_decoder::{Target, WaveSize};

/// In `text`, `#` is the number of the repeat. `MASK`, `SAVED`, `VCC` and `EXEC` are spelled for the
/// wave size.
///
/// `v0` is the work-item's number and `v1` four times that; `v2` is its offset into the input at
/// `s[4:5]` and the output at `s[6:7]`. `v3` and `v4` carry the result.
pub struct Shape {
    pub name: &'static str,
    text: &'static str,
}

pub const SHAPES: [Shape; 5] = [
    Shape {
        name: "arithmetic",
        text: "v_mul_f32 v5, v3, v4
            v_add_f32 v3, #, v5
            v_xor_b32 v4, v3, v4
            v_mul_lo_u32 v5, v4, v3
            v_lshrrev_b32 v6, 3, v5
            v_fma_f32 v4, v6, v3, v4
            s_mul_i32 s8, s8, s9
            v_xor_b32 v3, s8, v3",
    },
    Shape {
        name: "memory",
        text: "v_and_b32 v5, 0xfffc, v3
            global_load_dword v6, v5, s[4:5]
            global_load_dwordx2 v[8:9], v5, s[4:5] offset:16
            s_waitcnt vmcnt(0)
            v_xor_b32 v3, v3, v6
            v_add3_u32 v4, v4, v8, v9
            global_store_dword v2, v4, s[6:7]",
    },
    Shape {
        name: "diamonds",
        text: "v_cmp_lt_u32 VCC, v3, v4
            s_and_saveexec_MASK SAVED, VCC
            s_xor_MASK SAVED, EXEC, SAVED
            s_cbranch_execz .Lelse#
            v_mul_lo_u32 v3, v3, v4
            v_xor_b32 v4, #, v4
            .Lelse#: s_or_saveexec_MASK SAVED, SAVED
            s_xor_MASK EXEC, EXEC, SAVED
            s_cbranch_execz .Ljoin#
            v_mul_lo_u32 v4, v4, v3
            v_xor_b32 v3, #, v3
            .Ljoin#: s_or_MASK EXEC, EXEC, SAVED",
    },
    Shape {
        name: "loops",
        text: "v_or_b32 v5, #, v3
            s_mov_MASK SAVED, 0
            .Lloop#: v_mul_lo_u32 v4, v4, v5
            v_xor_b32 v3, v3, v4
            v_lshrrev_b32 v5, 4, v5
            v_cmp_eq_u32 VCC, 0, v5
            s_or_MASK SAVED, VCC, SAVED
            s_andn2_MASK EXEC, EXEC, SAVED
            s_cbranch_execnz .Lloop#
            s_or_MASK EXEC, EXEC, SAVED",
    },
    Shape {
        name: "barriers",
        text: "ds_write_b32 v1, v3
            s_waitcnt lgkmcnt(0)
            s_barrier
            v_xor_b32 v5, 0x3fc, v1
            ds_read_b32 v6, v5
            s_waitcnt lgkmcnt(0)
            s_barrier
            v_add3_u32 v3, v3, v6, v4",
    },
];

const START: &str = "
    .text
    .globl kernel
    .p2align 8
    .type kernel,@function
kernel:
    s_load_dwordx4 s[4:7], s[0:1], 0
    s_load_dwordx2 s[8:9], s[0:1], 16
    v_lshlrev_b32 v1, 2, v0
    v_lshl_add_u32 v2, s2, 10, v1
    s_waitcnt lgkmcnt(0)
    global_load_dword v3, v2, s[4:5]
    s_waitcnt vmcnt(0)
    v_mul_lo_u32 v4, v3, v0
";

const END: &str = "
    v_xor_b32 v3, v3, v4
    global_store_dword v2, v3, s[6:7]
    s_endpgm

    .rodata
    .p2align 6
    .amdhsa_kernel kernel
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_kernarg_size 24
        .amdhsa_group_segment_fixed_size 1024
        .amdhsa_next_free_vgpr 10
        .amdhsa_next_free_sgpr 12
    .end_amdhsa_kernel

    .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: kernel
    .symbol: kernel.kd
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 1024
    .private_segment_fixed_size: 0
    .wavefront_size: LANES
    .sgpr_count: 12
    .vgpr_count: 10
    .max_flat_workgroup_size: 256
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 16, .size: 8, .value_kind: by_value }
    .end_amdgpu_metadata
";

impl Shape {
    /// In one repeat.
    pub fn instructions(&self) -> usize {
        self.text.lines().count()
    }

    /// The assembly of a whole kernel.
    pub fn kernel(&self, target: &str, repeats: usize) -> anyhow::Result<String> {
        let wave = target.parse::<Target>()?.default_wave();
        let spellings = match wave {
            WaveSize::Wave32 => ["b32", "s10", "vcc_lo", "exec_lo"],
            WaveSize::Wave64 => ["b64", "s[10:11]", "vcc", "exec"],
        };
        let names = ["MASK", "SAVED", "VCC", "EXEC"].into_iter().zip(spellings);
        let text =
            names.fold(format!("{}\n", self.text), |text, (from, to)| text.replace(from, to));
        let body = String::from_iter((0..repeats).map(|it| text.replace('#', &it.to_string())));
        Ok([START, &body, &END.replace("LANES", &wave.lanes().to_string())].concat())
    }
}
