//! The stage of a pipeline that code is for.

use std::ptr::null;

use wavelift_translator::{
    Interpolation, Layout, Number, Stage, StageKind, StageRegisters, Target, Varying,
};

use crate::boundary::{Result, array, invalid};

/// A kernel, or a compute shader.
pub const WAVELIFT_STAGE_COMPUTE: u32 = 0;
/// The VS stage, with no geometry or tessellation before it.
pub const WAVELIFT_STAGE_VERTEX: u32 = 1;
/// The PS stage.
pub const WAVELIFT_STAGE_FRAGMENT: u32 = 2;

/// A shader sees floats, as it does of normalized formats too.
pub const WAVELIFT_NUMBER_FLOAT: u32 = 0;
/// It sees unsigned integers.
pub const WAVELIFT_NUMBER_UNSIGNED: u32 = 1;
/// It sees signed ones.
pub const WAVELIFT_NUMBER_SIGNED: u32 = 2;

/// Joins a colour target's number if that target has no blending, and is normalized in at most ten
/// bits a component. Its halves are then quicker to export.
pub const WAVELIFT_TARGET_COARSE: u32 = 1 << 8;

pub(crate) const NUMBERS: [Number; 3] = [Number::Float, Number::Unsigned, Number::Signed];

/// In the order of `WaveliftVarying`'s numbers.
const WAYS: [Interpolation; 7] = {
    use Interpolation::*;
    [
        Flat,
        PerspectiveCenter,
        PerspectiveCentroid,
        PerspectiveSample,
        LinearCenter,
        LinearCentroid,
        LinearSample,
    ]
};

/// One of the hardware's registers.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftRegister {
    /// Its byte address over four, such as 0xa1b3 for `SPI_PS_INPUT_ENA`. docs/graphics.md lists those
    /// that are read.
    pub number: u32,
    /// What it holds.
    pub value: u32,
}

/// What passes from a vertex shader to a fragment shader at one location.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftVarying {
    /// The number of the vertex shader's parameter export.
    pub parameter: u32,
    /// Zero is flat, and of unsigned integers. 1 to 3 are with perspective, at the centre, the centroid
    /// and the sample. 4 to 6 are likewise, without.
    pub interpolation: u32,
    /// From 1 to 4.
    pub components: u32,
}

/// The part of a layout that says what surrounds a shader. It never grows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WaveliftStage {
    /// A `WAVELIFT_STAGE_*`.
    pub kind: u32,
    /// Zero.
    pub reserved: u32,
    /// A later value replaces an earlier one. A vertex or a fragment shader needs at least its `PGM_RSRC1`.
    pub registers: *const WaveliftRegister,
    /// How many.
    pub register_count: usize,
    /// For a fragment shader, the `WAVELIFT_NUMBER_*` of each colour target, perhaps with
    /// `WAVELIFT_TARGET_COARSE`. Exports beyond them are dropped. NULL, as at first, means eight of floats.
    pub targets: *const u32,
    /// How many.
    pub target_count: usize,
    /// For a vertex shader, those of its fragment shader's module. Other parameters are dropped.
    pub varyings: *const WaveliftVarying,
    /// How many.
    pub varying_count: usize,
}

pub(crate) fn stage_kind(number: u32) -> Result<StageKind> {
    choose("stage", &[StageKind::Compute, StageKind::Vertex, StageKind::Fragment], number)
}

fn choose<T: Copy>(what: &str, all: &[T], number: u32) -> Result<T> {
    all.get(number as usize).copied().ok_or_else(|| invalid(format!("{number} is no {what}")))
}

pub(crate) fn place_among<T: PartialEq>(all: &[T], it: T) -> u32 {
    all.iter().take_while(|&other| *other != it).count() as u32
}

impl From<&Varying> for WaveliftVarying {
    fn from(&Varying { parameter, interpolation, components, .. }: &Varying) -> Self {
        WaveliftVarying { parameter, interpolation: place_among(&WAYS, interpolation), components }
    }
}

impl WaveliftStage {
    pub(crate) fn new(
        kind: u32,
        registers: *const WaveliftRegister,
        register_count: usize,
    ) -> Self {
        WaveliftStage {
            kind,
            reserved: 0,
            registers,
            register_count,
            targets: null(),
            target_count: 0,
            varyings: null(),
            varying_count: 0,
        }
    }

    /// Its pointers are null or valid.
    pub(crate) unsafe fn read(&self, target: Target) -> Result<Layout> {
        // SAFETY: as the caller promises.
        let (registers, targets, varyings) = unsafe {
            (
                array("registers", self.registers, self.register_count)?,
                array("targets", self.targets, self.target_count)?,
                array("varyings", self.varyings, self.varying_count)?,
            )
        };
        let (kind, given) = (
            stage_kind(self.kind)?,
            StageRegisters::from_iter(registers.iter().map(|it| (it.number, it.value))),
        );
        let mut layout = match kind {
            _ if self.reserved != 0 => return Err(invalid("the stage's `reserved` is not zero")),
            StageKind::Compute if registers.is_empty() => Layout::new(target),
            _ if given.describe(kind) => given.layout(target, kind)?,
            _ => {
                return Err(invalid(format!(
                    "the registers lack the {} stage's PGM_RSRC1",
                    kind.name()
                )));
            }
        };
        match (&mut layout.stage, targets, varyings) {
            (Stage::Fragment(fragment), _, []) if !self.targets.is_null() => {
                fragment.targets = targets
                    .iter()
                    .map(|&it| choose("kind of number", &NUMBERS, it & !WAVELIFT_TARGET_COARSE))
                    .collect::<Result<_>>()?;
                let coarse =
                    (0..u32::BITS).zip(targets).filter(|it| it.1 & WAVELIFT_TARGET_COARSE != 0);
                fragment.coarse_targets = coarse.map(|(at, _)| 1 << at).sum();
            }
            (Stage::Vertex(vertex), [], _) => {
                let read = |it: &WaveliftVarying| {
                    Ok(Varying::new(
                        it.parameter,
                        choose("interpolation", &WAYS, it.interpolation)?,
                        it.components,
                    ))
                };
                vertex.varyings = varyings.iter().map(read).collect::<Result<_>>()?;
            }
            (_, [], []) => {}
            _ => {
                return Err(invalid(
                    "only a fragment shader is given targets, and only a vertex shader varyings",
                ));
            }
        }
        Ok(layout)
    }
}
