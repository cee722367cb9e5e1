//! What a device does, as far as it changes the SPIR-V that is right for it.

use crate::numerics::Format;

/// What a device does with `f32` denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Denormals {
    /// It keeps them without being asked.
    Kept,
    /// It keeps them if the module declares `DenormPreserve`.
    KeptWhenDeclared,
    /// It may flush them, so arithmetic is emulated.
    Flushed,
}

/// What a Vulkan device says of itself, and has enabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Features {
    /// The subgroup size that pipelines will have: a power of two, up to 128.
    pub subgroup_size: u32,
    /// Its type is `VK_PHYSICAL_DEVICE_TYPE_CPU`. lavapipe runs a GPU's shaders wrongly.
    pub is_cpu: bool,
    /// `shaderFloat64`, with round to nearest even, signed zeros, infinities and NaNs. The emulations
    /// and the elementary functions need it.
    pub float64: bool,
    /// `shaderBufferInt64Atomics`.
    pub atomics64: bool,
    /// `shaderDenormPreserveFloat32`, for that width alone. NVIDIA's driver honours it unadvertised,
    /// so it may be set there if the profile is then measured.
    pub denorm_preserve: bool,
    /// `shaderMaximalReconvergence`.
    pub maximal_reconvergence: bool,
    /// `maxComputeSharedMemorySize`. More LDS than that goes to device memory.
    pub shared_bytes: u32,
}

impl Features {
    /// A GPU with `f64`, 64-bit atomics and 16 KiB of shared memory.
    pub const fn new(subgroup_size: u32) -> Self {
        Features {
            subgroup_size,
            is_cpu: false,
            float64: true,
            atomics64: true,
            denorm_preserve: false,
            maximal_reconvergence: false,
            shared_bytes: 16 * 1024,
        }
    }
}

/// A device's features, and how far its arithmetic can be trusted. The translator uses a native
/// operation where the profile says that it is exact, and an exact emulation elsewhere.
/// [`Profile::new`] trusts nothing, and [`crate::calibration`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// This and the other fields that [`Features`] has are as there.
    pub(crate) subgroup_size: u32,
    /// `Fma` rounds an `f32` once, and keeps denormals if the other operations do.
    pub(crate) fused_mul_add: bool,
    /// `Fma` rounds an `f32` once, whatever it does with denormals.
    pub(crate) fuses_normals: bool,
    /// `Fma` of `f32` flushes its operands and its result, as a card does under a mode that flushes.
    pub(crate) abrupt_mul_add: bool,
    /// `FDiv` rounds an `f32` correctly, and keeps denormals if the other operations do.
    pub(crate) exact_division: bool,
    /// And an `f64`.
    pub(crate) exact_division64: bool,
    /// `Sqrt` rounds an `f32` correctly.
    pub(crate) exact_root: bool,
    /// And an `f64`.
    pub(crate) exact_root64: bool,
    /// What becomes of `f32` denormals.
    pub(crate) denormals: Denormals,
    /// `Fma` rounds an `f64` once.
    pub(crate) fused_mul_add64: bool,
    /// Every operation keeps `f64` denormals, without being asked.
    pub(crate) keeps_denormals64: bool,
    /// Comparisons and roundings respect NaNs and infinities. Vulkan promises that only
    /// of arithmetic, but no driver is known to fail.
    pub(crate) keeps_special_values: bool,
    /// The driver simplifies `x + 0` and `x * 0` whatever the module declares, which loses signs
    /// and NaNs. Operands are then hidden from it.
    pub(crate) folds_zeros: bool,
    pub(crate) float64: bool,
    /// The driver may leave long loops early without saying so.
    pub(crate) cuts_loops: bool,
    /// It has been seen to, so no loop is endless.
    pub(crate) is_sure_to_cut_loops: bool,
    /// A subgroup's barrier, and a memory barrier, leave the other subgroups alone. lavapipe takes
    /// them for a workgroup's, and ends all subgroups when the first has ended. Its subgroups run in
    /// lockstep on a coherent processor, so volatile accesses serve there.
    pub(crate) subgroup_barriers: bool,
    pub(crate) is_processor: bool,
    pub(crate) shared_bytes: u32,
    pub(crate) atomics64: bool,
    pub(crate) maximal_reconvergence: bool,
    /// Exactness is traded for speed; see [`Profile::fast`].
    pub(crate) is_fast: bool,
}

impl Profile {
    /// The interpreter's, which has every operation.
    pub(crate) const HOST: Profile = Profile { abrupt_mul_add: true, ..Profile::ideal(1) };

    /// [`Profile::new`] of [`Features::new`]: right on any GPU of this width, and not on lavapipe.
    pub const fn cautious(subgroup_size: u32) -> Self {
        Profile::new(&Features::new(subgroup_size))
    }

    /// Trusts only what Vulkan promises of such a device. Fused multiply-adds are then computed in
    /// `f64`, as is all arithmetic that has to keep denormals where the device may not.
    pub const fn new(features: &Features) -> Self {
        Profile {
            subgroup_size: features.subgroup_size,
            fused_mul_add: false,
            fuses_normals: false,
            abrupt_mul_add: false,
            exact_division: false,
            exact_division64: false,
            exact_root: false,
            exact_root64: false,
            denormals: if features.denorm_preserve {
                Denormals::KeptWhenDeclared
            } else {
                Denormals::Flushed
            },
            fused_mul_add64: false,
            keeps_denormals64: false,
            keeps_special_values: true,
            folds_zeros: true,
            float64: features.float64,
            cuts_loops: true,
            is_sure_to_cut_loops: false,
            subgroup_barriers: !features.is_cpu,
            is_processor: features.is_cpu,
            shared_bytes: features.shared_bytes,
            atomics64: features.atomics64,
            maximal_reconvergence: features.maximal_reconvergence,
            is_fast: false,
        }
    }

    /// A GPU that does everything right, as none does.
    #[doc(hidden)]
    pub const fn ideal(subgroup_size: u32) -> Self {
        let plain = Features::new(subgroup_size);
        Profile::hoped(&Features { denorm_preserve: true, shared_bytes: 48 * 1024, ..plain })
    }

    /// The best that a device may turn out to be.
    pub(crate) const fn hoped(features: &Features) -> Self {
        Profile {
            fused_mul_add: true,
            fuses_normals: true,
            exact_division: true,
            exact_division64: true,
            exact_root: true,
            exact_root64: true,
            denormals: if features.denorm_preserve {
                Denormals::KeptWhenDeclared
            } else {
                Denormals::Kept
            },
            fused_mul_add64: true,
            keeps_denormals64: true,
            folds_zeros: false,
            cuts_loops: false,
            subgroup_barriers: true,
            ..Profile::new(features)
        }
    }

    /// The size that subgroups must have under the exact mapping.
    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_size
    }

    /// The shared memory that a module may use.
    pub fn shared_bytes(&self) -> u32 {
        self.shared_bytes
    }

    /// What is taken to hold of the device and what is not, by name. Releases may add names.
    pub fn facts(&self) -> Vec<(&'static str, bool)> {
        vec![
            ("fused_mul_add", self.fused_mul_add),
            ("fuses_normals", self.fuses_normals),
            ("abrupt_mul_add", self.abrupt_mul_add),
            ("exact_division", self.exact_division),
            ("exact_division64", self.exact_division64),
            ("exact_root", self.exact_root),
            ("exact_root64", self.exact_root64),
            ("keeps_denormals", self.denormals != Denormals::Flushed),
            ("declares_denormals", self.denormals == Denormals::KeptWhenDeclared),
            ("fused_mul_add64", self.fused_mul_add64),
            ("keeps_denormals64", self.keeps_denormals64),
            ("keeps_special_values", self.keeps_special_values),
            ("folds_zeros", self.folds_zeros),
            ("float64", self.float64),
            ("cuts_loops", self.cuts_loops),
            ("subgroup_barriers", self.subgroup_barriers),
            ("cpu", self.is_processor),
            ("atomics64", self.atomics64),
            ("maximal_reconvergence", self.maximal_reconvergence),
            ("fast", self.is_fast),
        ]
    }

    pub(crate) fn divides_exactly(&self, format: Format) -> bool {
        if format == Format::Single { self.exact_division } else { self.exact_division64 }
    }

    pub(crate) fn takes_roots_exactly(&self, format: Format) -> bool {
        if format == Format::Single { self.exact_root } else { self.exact_root64 }
    }

    /// Gives up what was measured of the arithmetic. Vulkan 1.3 has no way to promise a fused `Fma`,
    /// exact division, or denormals without the declaration.
    #[must_use]
    pub fn strict(self) -> Self {
        let is_declared = self.denormals == Denormals::KeptWhenDeclared;
        Profile {
            fused_mul_add: false,
            fuses_normals: false,
            abrupt_mul_add: false,
            exact_division: false,
            exact_division64: false,
            exact_root: false,
            exact_root64: false,
            denormals: if is_declared { self.denormals } else { Denormals::Flushed },
            fused_mul_add64: false,
            keeps_denormals64: false,
            ..self
        }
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
            keeps_special_values: true,
            is_fast: true,
            ..self
        }
    }
}
