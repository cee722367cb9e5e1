//! The fragment stage.

use super::{Interpolation, Number, check_bits};
use crate::ir::{Function, Given, Input, Missing, Op};
use crate::mode::Field;

// The fields of SPI_PS_INPUT_CNTL_n. With the top bit of the first, the attribute is a constant.
const PARAMETER: Field = Field::new(0, 5);
const IS_CONSTANT: Field = Field::new(5, 1);
const CONSTANT: Field = Field::new(8, 2);
const IS_FLAT: Field = Field::new(10, 1);

// Those of SPI_BARYC_CNTL.
/// Zero for the pixel's centre, and two for the sample that is being shaded.
const POSITION_AT_SAMPLE: Field = Field::new(17, 1);
const POSITION_AT_CORNER: Field = Field::new(20, 1);
const FACE_IS_INTEGER: Field = Field::new(24, 1);

// Those of DB_SHADER_CONTROL.
const EXPORTS_DEPTH: Field = Field::new(0, 1);
const EXPORTS_MASK: Field = Field::new(8, 1);
const TESTS_FIRST: Field = Field::new(12, 1);
const KEEPS_COVERAGE: Field = Field::new(11, 1);
/// The exports of stencil values, and of coverage as a mask; ordered pixel shading; and a coverage that
/// the depth test has already cut.
const UNMODELLED_CONTROL: u32 = 0x0081_0086;

// Those of SPI_PS_INPUT_ENA.
const AT_SAMPLES: u32 = 0x11;

/// What a fragment shader's surroundings are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fragment {
    /// `SPI_PS_INPUT_ENA`: the vector registers that are loaded.
    pub input_enable: u32,
    /// `SPI_PS_INPUT_ADDR`: those that room is left for. At first the same.
    pub input_address: u32,
    /// `SPI_PS_INPUT_CNTL_0` and on. An attribute beyond them is the parameter of its own number.
    pub attributes: Vec<u32>,
    /// `SPI_BARYC_CNTL`. At first zero.
    pub barycentric_control: u32,
    /// `SPI_SHADER_COL_FORMAT`. Without it, as at first, a colour is four words, or four `f16` if
    /// its export is compressed.
    pub color_formats: Option<u32>,
    /// `DB_SHADER_CONTROL`. Without it, as at first, every export counts.
    pub depth_control: Option<u32>,
    /// `CB_SHADER_MASK`. Exports go in turn to the targets that have a component in it. Without it, as at
    /// first, each goes whole to the target of its own number.
    pub target_mask: Option<u32>,
    /// The first bit of `DB_ALPHA_TO_MASK`: the host's pipeline has `alphaToCoverageEnable`. At first not.
    pub alpha_to_mask: bool,
    /// The host's pipeline is known to have one sample, which is at the pixel's centre. At first not.
    pub has_one_sample: bool,
    /// What each colour target holds, by its number, which is its location. Exports beyond
    /// them are dropped. At first there are eight, of floats.
    pub targets: Vec<Number>,
    /// A bit for each of those that is known to be [coarse](crate::TexelFormat::is_coarse) and to have
    /// no blending. Its halves are then quicker to export. At first none.
    pub coarse_targets: u32,
}

/// What a vector register starts with.
#[derive(Clone, Copy)]
pub(crate) enum Pixel {
    Barycentric(Interpolation, u8),
    Position(u8),
    Face,
    Coverage,
    FixedPosition,
    Missing(Missing),
}

#[derive(Clone, Copy)]
pub(crate) enum Attribute {
    Parameter { number: u8, is_flat: bool },
    Constant([f32; 4]),
}

/// How a colour is exported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColorFormat {
    /// A word for each of the components in this mask.
    Words(u8),
    RedAndAlpha,
    Halves,
    Normalized {
        is_signed: bool,
    },
    Shorts {
        is_signed: bool,
    },
}

impl Fragment {
    /// With `SPI_PS_INPUT_ENA`.
    pub fn new(input_enable: u32) -> Self {
        Fragment {
            input_enable,
            input_address: input_enable,
            attributes: Vec::new(),
            barycentric_control: 0,
            color_formats: None,
            depth_control: None,
            target_mask: None,
            alpha_to_mask: false,
            has_one_sample: false,
            targets: vec![Number::Float; 8],
            coarse_targets: 0,
        }
    }

    /// For each vector register from `v0` on, what it is loaded with.
    pub(crate) fn registers(&self) -> Vec<Option<Pixel>> {
        use Interpolation::*;
        let pair = |way| vec![Pixel::Barycentric(way, 0), Pixel::Barycentric(way, 1)];
        let groups = [
            pair(PerspectiveSample),
            pair(PerspectiveCenter),
            pair(PerspectiveCentroid),
            vec![Pixel::Missing(Missing::PullModel); 3],
            pair(LinearSample),
            pair(LinearCenter),
            pair(LinearCentroid),
            vec![Pixel::Missing(Missing::LineStipple)],
        ];
        let last = [
            Pixel::Face,
            Pixel::Missing(Missing::Ancillary),
            Pixel::Coverage,
            Pixel::FixedPosition,
        ];
        let singles = (0..4).map(Pixel::Position).chain(last).map(|it| vec![it]);
        let all = (0..).zip(groups.into_iter().chain(singles));
        all.filter(|(bit, _)| self.input_address >> bit & 1 != 0)
            .flat_map(|(bit, group): (u32, _)| {
                group.into_iter().map(move |it| (self.input_enable >> bit & 1 != 0).then_some(it))
            })
            .collect()
    }

    pub(crate) fn attribute(&self, number: u8) -> Attribute {
        let control = self.attributes.get(usize::from(number)).copied().unwrap_or(number.into());
        if IS_CONSTANT.read(control) == 0 {
            let is_flat = IS_FLAT.read(control) != 0;
            return Attribute::Parameter { number: PARAMETER.read(control) as u8, is_flat };
        }
        let [color, alpha] = [1, 0].map(|bit| (CONSTANT.read(control) >> bit & 1) as f32);
        Attribute::Constant([color, color, color, alpha])
    }

    /// `None` for a code that is reserved.
    pub(crate) fn color_format(&self, target: u8, is_compressed: bool) -> Option<ColorFormat> {
        let Some(formats) = self.color_formats else {
            return Some(if is_compressed { ColorFormat::Halves } else { ColorFormat::Words(0xf) });
        };
        Some(match formats >> (4 * target) & 0xf {
            0 => ColorFormat::Words(0),
            1 => ColorFormat::Words(0x1),
            2 => ColorFormat::Words(0x3),
            3 => ColorFormat::RedAndAlpha,
            4 => ColorFormat::Halves,
            code @ (5 | 6) => ColorFormat::Normalized { is_signed: code == 6 },
            code @ (7 | 8) => ColorFormat::Shorts { is_signed: code == 8 },
            9 => ColorFormat::Words(0xf),
            _ => return None,
        })
    }

    /// The target that an export goes to, with a bit for each component that it takes.
    pub(crate) fn target(&self, export: u8) -> Option<(u8, u32)> {
        let each = (0..8).map(|it| (it, self.target_mask.unwrap_or(u32::MAX) >> (4 * it) & 0xf));
        each.filter(|it| it.1 != 0).nth(export.into())
    }

    /// Whether its alpha drops samples, which the depth test then has to wait for.
    pub(crate) fn masks_by_alpha(&self) -> bool {
        self.alpha_to_mask && self.depth_control.is_none_or(|it| KEEPS_COVERAGE.read(it) == 0)
    }

    /// Whether it wants the pixel's position where Vulkan may give the sample's.
    pub(crate) fn needs_centre(&self) -> bool {
        self.input_enable & AT_SAMPLES != 0
            && !self.has_one_sample
            && POSITION_AT_SAMPLE.read(self.barycentric_control) == 0
    }

    /// Vulkan runs a shader for each sample only if it interpolates there. Compilers also enable the
    /// sample's pair where none is needed.
    pub(crate) fn check_depth(&self, function: &Function) -> Result<(), String> {
        use Interpolation::{LinearSample, PerspectiveSample};
        let reads = |is_it: fn(Given) -> bool| {
            let operands = function.values().flat_map(|(_, node)| node.arguments());
            let passed = function.reverse_postorder().into_iter().flat_map(|block| {
                function[block].terminator.edges().iter().flat_map(|it| &it.arguments)
            });
            (operands.chain(passed))
                .any(|&it| matches!(function[it].op, Op::Input(Input::Given(it)) if is_it(it)))
        };
        if self.needs_centre()
            && reads(|it| matches!(it, Given::Position(2 | 3)))
            && reads(|it| matches!(it, Given::Parameter(_, PerspectiveSample | LinearSample)))
        {
            return Err(
                "Vulkan does not give Z or W at the pixel's centre to a shader of each sample"
                    .into(),
            );
        }
        Ok(())
    }

    pub(crate) fn has_position_at_corner(&self) -> bool {
        POSITION_AT_CORNER.read(self.barycentric_control) != 0
    }

    /// Whether the face is one or zero. Otherwise it is 1.0 or -1.0.
    pub(crate) fn has_integer_face(&self) -> bool {
        FACE_IS_INTEGER.read(self.barycentric_control) != 0
    }

    pub(crate) fn takes_depth(&self) -> bool {
        self.depth_control.is_none_or(|it| EXPORTS_DEPTH.read(it) != 0) && !self.tests_first()
    }

    pub(crate) fn takes_mask(&self) -> bool {
        self.depth_control.is_none_or(|it| EXPORTS_MASK.read(it) != 0)
    }

    /// Whether the depth is tested and written before the shader runs, whatever it does.
    pub(crate) fn tests_first(&self) -> bool {
        self.depth_control.is_some_and(|it| TESTS_FIRST.read(it) != 0)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let all = |fields: &[Field]| fields.iter().fold(0, |all, it| all | it.mask());
        check_bits("SPI_PS_INPUT_ADDR", self.input_address, u16::MAX.into())?;
        if self.input_enable & !self.input_address != 0 {
            return Err("SPI_PS_INPUT_ENA has a bit that SPI_PS_INPUT_ADDR lacks".into());
        }
        for (number, &control) in self.attributes.iter().enumerate() {
            let modelled = all(&[PARAMETER, IS_CONSTANT, CONSTANT, IS_FLAT]);
            check_bits(&format!("SPI_PS_INPUT_CNTL_{number}"), control, modelled)?;
            if IS_CONSTANT.read(control) & IS_FLAT.read(control) != 0 {
                return Err(format!(
                    "SPI_PS_INPUT_CNTL_{number} passes the three vertices through, which is not modelled"
                ));
            }
        }
        let modelled = all(&[POSITION_AT_SAMPLE, POSITION_AT_CORNER, FACE_IS_INTEGER]);
        check_bits("SPI_BARYC_CNTL", self.barycentric_control, modelled)?;
        check_bits("DB_SHADER_CONTROL", self.depth_control.unwrap_or(0), !UNMODELLED_CONTROL)
    }
}
