//! What a device does, as far as it changes the SPIR-V that is right for it.

use crate::numerics::Format;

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
    /// `Fma` rounds an `f32` once, whatever it does with denormals.
    pub fuses_normals: bool,
    /// `FDiv` rounds an `f32` correctly, and keeps denormals if the other operations do.
    pub exact_division: bool,
    /// And an `f64`.
    pub exact_division64: bool,
    /// `Sqrt` rounds an `f32` correctly.
    pub exact_root: bool,
    /// And an `f64`.
    pub exact_root64: bool,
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
    /// The driver may leave long loops early without saying so.
    pub cuts_loops: bool,
    /// It has been seen to, so no loop is endless.
    pub is_sure_to_cut_loops: bool,
    /// A subgroup's barrier, and a memory barrier, leave the other subgroups alone. lavapipe takes
    /// them for a workgroup's, and ends all subgroups when the first has ended. Its subgroups run in
    /// lockstep on a coherent processor, so volatile accesses serve there.
    pub subgroup_barriers: bool,
    /// It is a processor, which runs both arms of a branch. This changes only what is faster.
    pub is_processor: bool,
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
    /// The interpreter's.
    pub(crate) const HOST: Profile = Profile::ideal(1);

    /// Trusts nothing but `f64`, 64-bit atomics and barriers: right on any GPU of this width. On
    /// lavapipe, clear [`Profile::subgroup_barriers`].
    pub const fn cautious(subgroup_size: u32) -> Self {
        Profile {
            subgroup_size,
            fused_mul_add: false,
            fuses_normals: false,
            exact_division: false,
            exact_division64: false,
            exact_root: false,
            exact_root64: false,
            denormals: Denormals::Flushed,
            fused_mul_add64: false,
            keeps_denormals64: false,
            folds_zeros: true,
            float64: true,
            cuts_loops: true,
            is_sure_to_cut_loops: false,
            subgroup_barriers: true,
            is_processor: false,
            shared_bytes: 16 * 1024,
            atomics64: true,
            maximal_reconvergence: false,
            is_fast: false,
        }
    }

    /// Trusts everything: the device fuses, and keeps denormals when told to. Few do, so this is a
    /// candidate for calibration and not a default.
    pub const fn ideal(subgroup_size: u32) -> Self {
        Profile {
            fused_mul_add: true,
            fuses_normals: true,
            exact_division: true,
            exact_division64: true,
            exact_root: true,
            exact_root64: true,
            denormals: Denormals::KeptWhenDeclared,
            fused_mul_add64: true,
            keeps_denormals64: true,
            folds_zeros: false,
            cuts_loops: false,
            shared_bytes: 48 * 1024,
            ..Profile::cautious(subgroup_size)
        }
    }

    pub(crate) fn divides_exactly(&self, format: Format) -> bool {
        if format == Format::Single { self.exact_division } else { self.exact_division64 }
    }

    pub(crate) fn takes_roots_exactly(&self, format: Format) -> bool {
        if format == Format::Single { self.exact_root } else { self.exact_root64 }
    }

    /// Takes the device's arithmetic as it comes. Results may then differ from the guest's:
    ///
    /// - a fused multiply-add may round twice, and denormals may become zero, in `f32` and `f64`;
    /// - arithmetic with a constant zero may lose a sign or a NaN;
    /// - under a mode that flushes, a product just short of the smallest normal number may round
    ///   up to it;
    /// - `exp`, `log`, `sin` and `cos` of an `f32` are the device's, with its errors and its
    ///   special cases;
    /// - so are roots and compiled divisions, and a scaling by a power of two may round twice, or
    ///   fall short if it leads from one end of the format past the other.
    ///
    /// A reciprocal by itself stays within an ulp, because compiled integer division needs that.
    #[must_use]
    pub fn fast(self) -> Self {
        Profile {
            fused_mul_add: true,
            // A GPU divides with care only because the module declares a rounding mode.
            exact_division: self.exact_division && self.is_processor,
            denormals: Denormals::Kept,
            fused_mul_add64: true,
            keeps_denormals64: true,
            folds_zeros: false,
            is_fast: true,
            ..self
        }
    }
}
