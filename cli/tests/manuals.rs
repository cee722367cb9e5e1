//! Checks a sample of every family against AMD's own descriptions, which owe nothing to LLVM.
//!
//! `docs/oddities.md` names the source for each target and explains the differences.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde::Deserialize;

/// Runs of terms that several formats share.
const GROUPS: &str = "
$vop1     op:9-16 vdst:17-24
$vop2     op:25-30 vdst:17-24
$sources  src0:32-40 src1:41-49 src2:50-58
$vectors  src0:32-40~32-39 src1:41-49~41-48 src2:50-58~50-57
$neg      src0_neg:61 src1_neg:62 src2_neg:63
$vop3     vdst:0-7 src0_abs:8 src1_abs:9 src2_abs:10 omod:59-60 $neg
$vop3p    op:16-22 vdst:0-7 neg_hi:8-10 op_sel:11-13 op_sel_hi:14,59-60 clamp:15 neg_lo:61-63
$mfma     op:16-22 23-31=110100111 vdst:0-7 cbsz:8-10 abid:11-14 blgp:61-63 vdst_acc:15
          src2_acc:15 src0_acc:59 src1_acc:60 src0:32-40~32-39 src1:41-49~41-48 src2:50-58
$sdwa0    src0_sel:48-50 src0_neg:52 src0_abs:53
$sdwa1    src1_sel:56-58 src1_neg:60 src1_abs:61
$sdwad    dst_sel:40-42 dst_unused:43-44 clamp:45
$is_sdwa  0-8=011111001
$dpp0     src0:32-39 dpp_ctrl:40-48 bound_ctrl:51 src0_neg:52 src0_abs:53 bank_mask:56-59
          row_mask:60-63
$dpp1     src1:9-16 src1_neg:54 src1_abs:55
$dpp8     src0:32-39 dpp8:40-63 fi:~0-1
$dpp64    src0:64-71 dpp_ctrl:72-80 fi:82 bound_ctrl:83 bank_mask:88-91 row_mask:92-95
$dpp8_64  src0:64-71 dpp8:72-95 fi:~32-33
$ds       26-31=110110 offset0:0-7 offset1:8-15 addr:32-39 data0:40-47 data1:48-55
$buffer   offset:0-11 vaddr:32-39 vdata:40-47 srsrc:48-52 soffset:56-63
$buffer7  $buffer offen:12 idxen:13
$buffer11 $buffer slc:12 dlc:13 glc:14 offen:54 idxen:55
$buffer12 26-31=110001 op:14-21 soffset:0-6 nv:7 vdata:32-39 srsrc:41-49~43-47 cache_policy:50-54
          offen:62 idxen:63 vaddr:64-71 offset:72-95~72-94
$image    26-31=111100 dmask:8-11 vaddr:32-39 vdata:40-47 srsrc:48-52
$image7   $image unorm:12 glc:13 lwe:17 slc:25 ssamp:53-57
$image12  op:14-21 dim:0-2 r128:4 d16:5 a16:6 nv:7 dmask:22-25 vdata:32-39 srsrc:41-49~43-47
          cache_policy:50-54 vaddr:64-71 vaddr1:72-79
$flat     26-31=110111 op:18-24 vdst:56-63
$flat12   op:14-21 nv:7 vdst:32-39 cache_policy:50-54 vaddr:64-71 offset:72-95 scale_offset:~48
$exp      vsrc0_off:0 vsrc1_off:1 vsrc2_off:2 vsrc3_off:3 done:11 vsrc0:32-39 vsrc1:40-47
          vsrc2:48-55 vsrc3:56-63
";

/// One sample a row: `family mnemonic | targets | terms`. An indented line continues its row.
///
/// A target is followed by `=` and the opcode, where that was read in its source. gfx900 stands for
/// gfx906 too, for which Linux's driver uses the same headers. The terms:
///
/// - `op:BITS` is AMD's opcode field, lowest bit first.
/// - `BITS=BINARY` is a prefix or another fixed field.
/// - `NAME:BITS` is a field with AMD's bits, under the tables' name for it.
/// - `NAME:BITS~SOLVED` is a known difference. Either side is empty where it has no such field.
///
/// Every field of the solved form must be listed, so a row leaves out only those of AMD's fields
/// that its instruction does not use.
const SAMPLES: &str = "
sop1 s_not_b32 | 700=7 803=4 900=4 90a=4 942=4 1010=7 1030 1100=30 1200=30
    | 23-31=101111101 op:8-15 ssrc0:0-7 sdst:16-22
sop2 s_and_b32 | 700 803 900=12 90a=12 942=12 1010=14 1030 1100=22 1200=22
    | 30-31=10 op:23-29 ssrc0:0-7 ssrc1:8-15 sdst:16-22
sopc s_cmp_lt_u32 | 700=10 803 900=10 90a=10 942=10 1010=10 1030 1100=10 1200=10
    | 23-31=101111110 op:16-22 ssrc0:0-7 ssrc1:8-15
sopk s_mulk_i32 | 700=16 803=15 900=15 90a=15 942=15 1010=16 1030 1100=16 1200=16
    | 28-31=1011 op:23-27 simm16:0-15 sdst:16-22
sopp s_sleep | 700=14 803=14 900=14 90a=14 942=14 1010=14 1030 1100=3 1200=3
    | 23-31=101111111 op:16-22 simm16:0-15

smem s_load_dwordx2 | 700=1 | 27-31=11000 op:22-26 8=1 offset:0-7 sbase:9-14 sdata:15-21
smem s_load_dwordx2 | 803=1
    | 26-31=110000 op:18-25 17=1 sbase:0-5 sdata:6-12 glc:16 offset:32-51
smem s_load_dwordx2 | 900=1 90a=1 942=1 | 26-31=110000 op:18-25 14=1 17=1 sbase:0-5
    sdata:6-12 nv:15~ glc:16 offset:32-52 soffset:57-63
smem s_load_dwordx2 | 1010=1 1030
    | 26-31=111101 op:18-25 sbase:0-5 sdata:6-12 dlc:14 glc:16 offset:32-52 soffset:57-63
smem s_load_b64 | 1100=1
    | 26-31=111101 op:18-25 sbase:0-5 sdata:6-12 dlc:13 glc:14 offset:32-52 soffset:57-63
smem s_load_b64 | 1200=1 | 26-31=111101 op:13-18 sbase:0-5 sdata:6-12 nv:20 cache_policy:21-24
    offset:32-55 soffset:57-63 scale_offset:~56

vop1 v_rcp_f32_e32 | 700=42 803=34 900=34 90a=34 942=34 1010=42 1030 1100=42
    | 25-31=0111111 $vop1 src0:0-8
vop1 v_cvt_f32_i32_e32 | 1200=5 | 25-31=0111111 op:9-15 vdst:17-24 src0:0-8
vop2 v_mul_f32_e32 | 700=8 803 900=5 90a=5 942=5 1100=8 1200 | 31=0 $vop2 src0:0-8 src1:9-16
vop2 v_mul_f32_e32 | 1010 1030 | $vop2 src0:0-8 src1:9-16
vopc v_cmp_lt_f32_e32 | 700=1 803=65 900=65 90a=65 942=65 1010=1 1030 1100=17 1200=17
    | 25-31=0111110 op:17-24 src0:0-8 src1:9-16
vop3 v_fma_f32 | 700=331 | 26-31=110100 op:17-25 $vop3 $sources clamp:11
vop3 v_fma_f32 | 803 900=459 90a=459 942 | 26-31=110100 op:16-25 $vop3 $sources clamp:15
vop3 v_fma_f32 | 1010 1030 1100=531 1200=531 | 26-31=110101 op:16-25 $vop3 $sources clamp:15
vop3 v_div_scale_f32 | 700=365
    | 26-31=110100 op:17-25 vdst:0-7 sdst:8-14 omod:59-60 $sources $neg
vop3 v_div_scale_f32 | 803 900=480 90a=480
    | 26-31=110100 op:16-25 vdst:0-7 sdst:8-14 clamp:15 omod:59-60 $sources $neg
vop3 v_div_scale_f32 | 1010 1030 1100=764 1200=764
    | 26-31=110101 op:16-25 vdst:0-7 sdst:8-14 clamp:15 omod:59-60 $sources $neg
vop3p v_pk_fma_f16 | 900=14 90a=14 | 23-31=110100111 $vop3p $sources
vop3p v_pk_fma_f16 | 1010 1030=14 1100=14 1200=14 | 24-31=11001100 $vop3p $sources
vop3p v_mfma_f32_4x4x1f32 | 90a=66 | $mfma
vop3p v_mfma_f32_4x4x1_16b_f32 | 942=66 | $mfma
vopd v_dual_mul_f32 :: v_dual_add_f32 | 1100 1200=100 | 26-31=110010 op:17-25 src0x:0-8
    src1x:9-16 src0y:32-40 src1y:41-48 vdsty:49-55~49-56 vdstx:56-63

vop1_sdwa v_rcp_f32_sdwa | 803=34 | $is_sdwa $vop1 $sdwad $sdwa0 src0:32-39
vop2_sdwa v_mul_f32_sdwa | 803 | $is_sdwa $vop2 $sdwad $sdwa0 $sdwa1 src0:32-39 src1:9-16
vopc_sdwa v_cmp_lt_f32 | 803=65 | $is_sdwa op:17-24 clamp:45 $sdwa0 $sdwa1 src0:32-39 src1:9-16
vop1_sdwa v_rcp_f32_sdwa | 900=34 90a=34 942=34
    | $is_sdwa $vop1 $sdwad $sdwa0 omod:46-47 src0:32-39,55
vop1_sdwa v_rcp_f32_sdwa | 1010=42 1030 | $vop1 $sdwad $sdwa0 omod:46-47 src0:32-39,55
vop2_sdwa v_mul_f32_sdwa | 900=5 90a=5 942=5 1010 1030
    | $vop2 $sdwad $sdwa0 $sdwa1 omod:46-47 src0:32-39,55 src1:9-16,63
vopc_sdwa v_cmp_lt_f32_sdwa | 900=65 90a=65 942=65 1010=1 1030
    | op:17-24 sdst:40-46 sdst_vcc:47 $sdwa0 $sdwa1 src0:32-39,55 src1:9-16,63

vop1_dpp v_rcp_f32_dpp | 803=34 | $vop1 $dpp0
vop1_dpp v_rcp_f32_dpp | 900=34 90a=34 942=34 | 0-8=011111010 $vop1 $dpp0
vop2_dpp v_mul_f32_dpp | 803 900=5 90a=5 942=5 | $vop2 $dpp0 $dpp1
vop1_dpp v_rcp_f32_dpp | 1010=42 1030 1100=42 1200 | $vop1 $dpp0 fi:50
vop2_dpp v_mul_f32_dpp | 1010 1030 1100=8 1200 | $vop2 $dpp0 $dpp1 fi:50
vopc_dpp v_cmp_lt_f32 | 1100=17 1200=17 | op:17-24 $dpp0 $dpp1 fi:50
vop3_dpp v_fma_f32_e64_dpp | 1200=531 | op:16-25 $vop3 $dpp64 clamp:15 src1:41-49 src2:50-58
vop3p_dpp v_dot2_f32_f16_e64_dpp | 1200=19 | $vop3p $dpp64 src1:41-49 src2:50-58
vop1_dpp8 v_rcp_f32_dpp | 1010=42 1030 1100=42 1200 | $vop1 $dpp8
vop2_dpp8 v_mul_f32_dpp | 1010 1030 1100=8 1200 | $vop2 $dpp8 src1:9-16
vopc_dpp8 v_cmp_lt_f32 | 1100=17 1200=17 | op:17-24 $dpp8 src1:9-16
vop3_dpp8 v_fma_f32_e64_dpp | 1200=531
    | op:16-25 $vop3 clamp:15 src1:41-49 src2:50-58 $dpp8_64
vop3p_dpp8 v_dot2_f32_f16_e64_dpp | 1200=19 | $vop3p src1:41-49 src2:50-58 $dpp8_64

vintrp v_interp_p2_f32 | 700=1 | 26-31=110010 op:16-17 vsrc:0-7 attr:8-15 vdst:18-25
vintrp v_interp_p2_f32_e32 | 803=1 900=1 | 26-31=110101 op:16-17 vsrc:0-7 attr:8-15 vdst:18-25
vintrp v_interp_p2_f32_e32 | 1010 1030 | op:16-17 vsrc:0-7 attr:8-15 vdst:18-25
vinterp v_interp_p2_f32 | 1100=1
    | 24-31=11001101 op:16-22 vdst:0-7 wait_exp:8-10 clamp:15 $neg $vectors
vinterp v_interp_p2_f32 | 1200=1
    | 24-31=11001101 op:16-20 vdst:0-7 wait_exp:8-10 clamp:15 $neg $vectors
ldsdir lds_param_load | 1100 | 24-31=11001110 op:20-21 vdst:0-7 attr:8-15 wait_vdst:16-19
ldsdir ds_param_load | 1200=0
    | 24-31=11001110 op:20-21 vdst:0-7 attr:8-15 wait_va_vdst:16-19 wait_vm_vsrc:23
exp exp | 700 | 26-31=111110 $exp target:4-9 vm:12
exp exp | 803 900 | 26-31=110001 $exp target:4-9 vm:12
exp exp | 1010 1030 | $exp target:4-9 vm:12
exp exp | 1100 | 26-31=111110 $exp target:4-9~4-8 row_en:13
exp export | 1200 | 26-31=111110 $exp target:4-9~4-8 row_en:13

ds ds_write2_b32 | 700=14 1010 1030=14 | $ds gds:17 op:18-25
ds ds_write2_b32 | 803 900=14 | $ds gds:16 op:17-24
ds ds_write2_b32 | 90a=14 942=14 | $ds gds:16~ op:17-24 data0_acc:25 data1_acc:25
ds ds_store_2addr_b64 | 1100=78 | $ds gds:17 op:18-25
ds ds_store_2addr_b64 | 1200=78 | $ds op:18-25

mubuf buffer_load_dword | 700=12 | 26-31=111000 op:18-24 $buffer7 glc:14 addr64:15 slc:54 tfe:55
mubuf buffer_load_dword | 803 900=20 | 26-31=111000 op:18-24 $buffer7 glc:14 slc:17 tfe:55
mubuf buffer_load_dword | 90a=20
    | 26-31=111000 op:18-24 $buffer7 glc:14 scc:~15 slc:17 vdata_acc:55
mubuf buffer_load_dword | 942=20
    | 26-31=111000 op:18-24 $buffer7 sc0:14 sc1:15 nt:17 vdata_acc:55
mubuf buffer_load_dword | 1010=12 1030=12
    | 26-31=111000 op:18-25 $buffer7 glc:14 dlc:15 slc:54 tfe:55
mubuf buffer_load_b32 | 1100=20 | 26-31=111000 op:18-25 $buffer11 tfe:53
mubuf buffer_load_b32 | 1200=20 | $buffer12 tfe:22
mtbuf tbuffer_store_format_x | 700=4
    | 26-31=111010 op:16-18 $buffer7 glc:14 addr64:15 format:19-25 slc:54
mtbuf tbuffer_store_format_x | 803=4 900=4
    | 26-31=111010 op:15-18 $buffer7 glc:14 format:19-25 slc:54
mtbuf tbuffer_store_format_x | 90a=4
    | 26-31=111010 op:15-18 $buffer7 glc:14 format:19-25 scc:~53 slc:54 vdata_acc:55
mtbuf tbuffer_store_format_x | 942=4
    | 26-31=111010 op:15-18 $buffer7 sc0:14 format:19-25 sc1:53 nt:54 vdata_acc:55
mtbuf tbuffer_store_format_d16_x | 1010=12 1030
    | 26-31=111010 op:16-18,53 $buffer7 glc:14 dlc:15 format:19-25 slc:54
mtbuf tbuffer_store_format_x | 1100=4 | 26-31=111010 op:15-18 $buffer11 format:19-25
mtbuf tbuffer_store_format_x | 1200=132 | $buffer12 format:55-61

mimg image_sample | 700=32 | op:18-24 $image7 da:14 r128:15 tfe:16
mimg image_sample | 803=32 | op:18-24 $image7 da:14 r128:15 tfe:16 d16:63
mimg image_sample | 900=32 | op:18-24,0 $image7 da:14 a16:15 tfe:16 d16:63
mimg image_sample | 90a=32 | op:18-24,0 $image7 da:14 a16:15 scc:~7 vdata_acc:16 d16:63
mimg image_sample | 1010=32 1030 | op:18-24,0 $image7 dim:3-5 dlc:7 r128:15 tfe:16 a16:62 d16:63
mimg image_sample | 1100=27 | op:18-25 $image dim:2-4 unorm:7 slc:12 dlc:13 glc:14 r128:15 a16:16
    d16:17 tfe:53 lwe:54 ssamp:58-62
vimage image_load_mip | 1200=1 | 26-31=110100 $image12 tfe:55
vsample image_sample | 1200=27 | 26-31=111001 $image12 tfe:3 unorm:13 lwe:40 ssamp:55-63~57-61

flat flat_load_dword | 700=12 803 | $flat vaddr:32-39 glc:16 slc:17 tfe:55~
flat flat_load_dword | 900=20 | $flat vaddr:32-39 14-15=00 offset:0-11 glc:16 slc:17 nv:55~
flat flat_load_dword | 90a=20
    | $flat vaddr:32-39~33-39 14-15=00 offset:0-11 glc:16 slc:17 scc:~25 vdst_acc:55
flat flat_load_dword | 942=20
    | $flat vaddr:32-39~33-39 14-15=00 offset:0-11 sc0:16 nt:17 sc1:25 vdst_acc:55
flat flat_load_dword | 1010=12 1030 | $flat vaddr:32-39 offset:0-11~0-10 dlc:12 glc:16 slc:17
flat flat_load_b32 | 1100=20 | $flat vaddr:32-39 16-17=00 offset:0-12~0-11 dlc:13 glc:14 slc:15
flat flat_load_b32 | 1200=20 | $flat12
global global_load_dword | 900=20
    | $flat vaddr:32-39 14-15=10 offset:0-12 glc:16 slc:17 saddr:48-54~49-54 nv:55~
global global_load_dword | 90a=20
    | $flat vaddr:32-39 14-15=10 offset:0-12 glc:16 slc:17 scc:~25 saddr:48-54~49-54 vdst_acc:55
global global_load_dword | 942=20
    | $flat vaddr:32-39 14-15=10 offset:0-12 sc0:16 nt:17 sc1:25 saddr:48-54~49-54 vdst_acc:55
global global_load_dword | 1010 1030
    | $flat vaddr:32-39 offset:0-11 dlc:12 glc:16 slc:17 saddr:48-54
global global_load_b32 | 1100=20
    | $flat vaddr:32-39 16-17=10 offset:0-12 dlc:13 glc:14 slc:15 saddr:48-54~49-54
global global_load_b32 | 1200=20 | $flat12 saddr:0-6~1-6
scratch scratch_load_dword | 900=20 | $flat vaddr:32-39 14-15=01 offset:0-12 glc:16 slc:17 nv:55~
scratch scratch_load_dword | 90a=20
    | $flat vaddr:32-39 14-15=01 48-54=1111111 offset:0-12 glc:16 slc:17 scc:~25 vdst_acc:55
scratch scratch_load_dword | 942=20
    | $flat vaddr:32-39 14-15=01 offset:0-12 sc0:16 nt:17 sc1:25 saddr:48-54 vdst_acc:55
scratch scratch_load_dword | 1010 1030 | $flat vaddr:32-39 offset:0-11 dlc:12 glc:16 slc:17
scratch scratch_load_b32 | 1100=20
    | $flat vaddr:32-39 16-17=01 offset:0-12 dlc:13 glc:14 slc:15 saddr:48-54
scratch scratch_load_b32 | 1200=20 | $flat12 saddr:0-6
";

type Bits = BTreeSet<u32>;

/// What `explain --json` says of one form.
#[derive(Deserialize)]
struct Shape {
    family: String,
    fields: Vec<Field>,
    identity: Bits,
    ones: Bits,
    #[serde(default)]
    other_shapes: Vec<Shape>,
}

#[derive(Deserialize)]
struct Field {
    name: String,
    bits: Bits,
}

impl Shape {
    /// The number in `bits`, if the form fixes them all.
    fn constant(&self, bits: &[u32]) -> Option<u32> {
        bits.iter().rev().try_fold(0, |value, bit| {
            self.identity.contains(bit).then(|| value << 1 | u32::from(self.ones.contains(bit)))
        })
    }

    fn differences(&self, terms: &[String], opcode: Option<u32>) -> Vec<String> {
        let mut solved: BTreeMap<&str, &Bits> =
            self.fields.iter().map(|field| (field.name.as_str(), &field.bits)).collect();
        let mut differences = Vec::new();
        for term in terms {
            if let Some(place) = term.strip_prefix("op:") {
                let found = self.constant(&bits(place));
                if found.is_none() || opcode.is_some_and(|opcode| found != Some(opcode)) {
                    differences.push(format!("{term} holds {found:?}, not {opcode:?}"));
                }
            } else if let Some((place, value)) = term.split_once('=') {
                let found = self.constant(&bits(place));
                if found != Some(u32::from_str_radix(value, 2).unwrap()) {
                    differences.push(format!("{term} holds {found:?}"));
                }
            } else {
                let (name, place) = term.split_once(':').unwrap();
                let expected = place.split_once('~').map_or(place, |(_, known)| known);
                let found = solved.remove(name).cloned().unwrap_or_default();
                if found != Bits::from_iter(bits(expected)) {
                    differences.push(format!("{term} is solved as {found:?}"));
                }
            }
        }
        differences.extend(solved.iter().map(|(name, bits)| format!("{name} {bits:?} is extra")));
        differences
    }
}

/// Reads a list such as `18-24,0`.
fn bits(list: &str) -> Vec<u32> {
    list.split_terminator(',')
        .flat_map(|run| {
            let (low, high) = run.split_once('-').unwrap_or((run, run));
            low.parse().unwrap()..=high.parse().unwrap()
        })
        .collect()
}

fn rows(table: &str) -> Vec<String> {
    table.replace("\n ", " ").lines().filter(|row| !row.is_empty()).map(str::to_owned).collect()
}

fn expand(terms: &str) -> Vec<String> {
    let groups = rows(GROUPS);
    terms
        .split_whitespace()
        .flat_map(|term| {
            let group = groups.iter().find_map(|row| row.strip_prefix(term)?.strip_prefix(' '));
            group.map_or_else(|| vec![term.to_owned()], expand)
        })
        .collect()
}

fn shapes(target: &str, mnemonic: &str) -> Result<Vec<Shape>, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_wavelift"))
        .args(["explain", mnemonic, "--target", target, "--json"])
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let mut first: Shape = serde_json::from_slice(&output.stdout).unwrap();
    let mut shapes = std::mem::take(&mut first.other_shapes);
    shapes.insert(0, first);
    Ok(shapes)
}

#[test]
fn samples_differ_from_amds_formats_only_where_declared() {
    let mut failures = Vec::new();
    for row in rows(SAMPLES) {
        let [form, targets, terms] = row.split('|').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {row}");
        };
        let (family, mnemonic) = form.trim().split_once(' ').unwrap();
        let terms = expand(terms);
        let heirs = targets.split_whitespace().filter(|it| it.starts_with("900"));
        let heirs: Vec<String> = heirs.map(|it| it.replacen("900", "906", 1)).collect();
        for target in targets.split_whitespace().chain(heirs.iter().map(String::as_str)) {
            let (target, opcode) = match target.split_once('=') {
                Some((target, opcode)) => (target, Some(opcode.parse().unwrap())),
                None => (target, None),
            };
            // A mnemonic has several shapes, such as its addressing modes. A row describes one.
            let differences = match shapes(&format!("gfx{target}"), mnemonic) {
                Err(error) => vec![error],
                Ok(shapes) => shapes
                    .iter()
                    .filter(|shape| shape.family == family)
                    .map(|shape| shape.differences(&terms, opcode))
                    .min_by_key(Vec::len)
                    .unwrap_or_else(|| vec![format!("no shape in {family}")]),
            };
            if !differences.is_empty() {
                failures.push(format!("gfx{target} {mnemonic}: {}", differences.join("; ")));
            }
        }
    }
    assert!(failures.is_empty(), "{} samples differ:\n{}", failures.len(), failures.join("\n"));
}
