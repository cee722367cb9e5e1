//! What a device does, as far as it changes the SPIR-V that is right for it.

/// What a device does with `f32` denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denormals {
    /// It keeps them without being asked.
    Kept,
    /// It keeps them if the module declares `DenormPreserve`.
    KeptWhenDeclared,
    /// It may flush them, so arithmetic is emulated.
    Flushed,
}

/// A device's width and arithmetic. The translator uses a native operation where the profile says
/// that it is exact, and an exact emulation elsewhere. [`crate::calibration`] measures the
/// arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The subgroup size that the pipeline will have: a power of two, up to 128.
    pub subgroup_size: u32,
    /// `Fma` rounds an `f32` once, and keeps denormals if the other operations do.
    pub fused_mul_add: bool,
    /// What becomes of `f32` denormals.
    pub denormals: Denormals,
    /// `Fma` rounds an `f64` once.
    pub fused_mul_add64: bool,
    /// Every operation keeps `f64` denormals, without being asked.
    pub keeps_denormals64: bool,
    /// The driver simplifies `x + 0` and `x * 0` whatever the module declares, which loses signs
    /// and NaNs. Operands are then hidden from it.
    pub folds_zeros: bool,
    /// The device has `f64` with round to nearest even, signed zeros, infinities and NaNs. The
    /// emulations and the elementary functions need it.
    pub float64: bool,
    /// The driver leaves long loops early without saying so.
    pub cuts_loops: bool,
    /// A subgroup's barrier, and a memory barrier, leave the other subgroups alone. lavapipe takes
    /// them for a workgroup's, and ends all subgroups when the first has ended. Its subgroups run in
    /// lockstep on a coherent processor, so volatile accesses serve there.
    pub subgroup_barriers: bool,
    /// Bytes of shared memory that a workgroup may have. More LDS than that goes to device memory.
    pub shared_bytes: u32,
    /// `shaderBufferInt64Atomics` is enabled.
    pub atomics64: bool,
    /// `VK_KHR_shader_maximal_reconvergence` is enabled.
    pub maximal_reconvergence: bool,
    /// Exactness is traded for speed; see [`Profile::fast`].
    pub is_fast: bool,
}

impl Profile {
    /// Trusts nothing but `f64`, 64-bit atomics and barriers: right on any GPU of this width. On
    /// lavapipe, clear [`Profile::subgroup_barriers`].
    pub fn cautious(subgroup_size: u32) -> Self {
        Profile {
            subgroup_size,
            fused_mul_add: false,
            denormals: Denormals::Flushed,
            fused_mul_add64: false,
            keeps_denormals64: false,
            folds_zeros: true,
            float64: true,
            cuts_loops: true,
            subgroup_barriers: true,
            shared_bytes: 16 * 1024,
            atomics64: true,
            maximal_reconvergence: false,
            is_fast: false,
        }
    }

    /// Trusts everything: the device fuses, and keeps denormals when told to. Few do, so this is a
    /// candidate for calibration and not a default.
    pub fn ideal(subgroup_size: u32) -> Self {
        Profile {
            fused_mul_add: true,
            denormals: Denormals::KeptWhenDeclared,
            fused_mul_add64: true,
            keeps_denormals64: true,
            folds_zeros: false,
            cuts_loops: false,
            shared_bytes: 48 * 1024,
            ..Profile::cautious(subgroup_size)
        }
    }

    /// Takes the device's arithmetic as it comes. Results may then differ from the guest's:
    ///
    /// - a fused multiply-add may round twice, and denormals may become zero, in `f32` and `f64`;
    /// - arithmetic with a constant zero may lose a sign or a NaN;
    /// - under a mode that flushes, a product just short of the smallest normal number may round
    ///   up to it;
    /// - `exp`, `log`, `sin` and `cos` of an `f32` are the device's, with its errors and its
    ///   special cases.
    ///
    /// Reciprocals and roots stay correctly rounded, because compiled integer division needs that.
    #[must_use]
    pub fn fast(self) -> Self {
        let is_emulated = self.denormals == Denormals::Flushed;
        let denormals = if is_emulated { Denormals::Kept } else { self.denormals };
        Profile {
            fused_mul_add: true,
            denormals,
            fused_mul_add64: true,
            keeps_denormals64: true,
            folds_zeros: false,
            is_fast: true,
            ..self
        }
    }
}
