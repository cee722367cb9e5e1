//! The formats of texels that both a card and Vulkan have.

use spirv::ImageFormat::{self, *};

use crate::Number;
use crate::lift::{Formats, format_code};

// The number formats, as descriptors have them before gfx10.
const UNORM: u32 = 0;
const SNORM: u32 = 1;
const USCALED: u32 = 2;
const SSCALED: u32 = 3;
const UINT: u32 = 4;
const SINT: u32 = 5;
const FLOAT: u32 = 7;
const SRGB: u32 = 9;

/// The bits of the data format, above which an old descriptor has the number format.
const DATA_BITS: u32 = 6;
const FIRST_BLOCK_FORMAT: u32 = 35;

/// A format of an image's texels, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TexelFormat {
    /// Its components from the lowest bits up, and their kind, as in `rgba8_unorm`.
    pub name: &'static str,
    /// Its `VkFormat`.
    pub vulkan: u32,
    /// Of a texel, or of a block.
    pub bytes: u32,
    /// How many components it has.
    pub channels: u32,
    pair: (u32, u32),
    /// What a storage image declares.
    pub(crate) storage: ImageFormat,
}

const fn row(
    name: &'static str,
    pair: (u32, u32),
    [bytes, channels]: [u32; 2],
    vulkan: u32,
    storage: ImageFormat,
) -> TexelFormat {
    TexelFormat { name, vulkan, bytes, channels, pair, storage }
}

const ALL: &[TexelFormat] = &[
    row("r8_unorm", (1, UNORM), [1, 1], 9, R8),
    row("r8_snorm", (1, SNORM), [1, 1], 10, R8Snorm),
    row("r8_uscaled", (1, USCALED), [1, 1], 11, Unknown),
    row("r8_sscaled", (1, SSCALED), [1, 1], 12, Unknown),
    row("r8_uint", (1, UINT), [1, 1], 13, R8ui),
    row("r8_sint", (1, SINT), [1, 1], 14, R8i),
    row("r8_srgb", (1, SRGB), [1, 1], 15, Unknown),
    row("r16_unorm", (2, UNORM), [2, 1], 70, R16),
    row("r16_snorm", (2, SNORM), [2, 1], 71, R16Snorm),
    row("r16_uscaled", (2, USCALED), [2, 1], 72, Unknown),
    row("r16_sscaled", (2, SSCALED), [2, 1], 73, Unknown),
    row("r16_uint", (2, UINT), [2, 1], 74, R16ui),
    row("r16_sint", (2, SINT), [2, 1], 75, R16i),
    row("r16_float", (2, FLOAT), [2, 1], 76, R16f),
    row("rg8_unorm", (3, UNORM), [2, 2], 16, Rg8),
    row("rg8_snorm", (3, SNORM), [2, 2], 17, Rg8Snorm),
    row("rg8_uscaled", (3, USCALED), [2, 2], 18, Unknown),
    row("rg8_sscaled", (3, SSCALED), [2, 2], 19, Unknown),
    row("rg8_uint", (3, UINT), [2, 2], 20, Rg8ui),
    row("rg8_sint", (3, SINT), [2, 2], 21, Rg8i),
    row("rg8_srgb", (3, SRGB), [2, 2], 22, Unknown),
    row("r32_uint", (4, UINT), [4, 1], 98, R32ui),
    row("r32_sint", (4, SINT), [4, 1], 99, R32i),
    row("r32_float", (4, FLOAT), [4, 1], 100, R32f),
    row("rg16_unorm", (5, UNORM), [4, 2], 77, Rg16),
    row("rg16_snorm", (5, SNORM), [4, 2], 78, Rg16Snorm),
    row("rg16_uscaled", (5, USCALED), [4, 2], 79, Unknown),
    row("rg16_sscaled", (5, SSCALED), [4, 2], 80, Unknown),
    row("rg16_uint", (5, UINT), [4, 2], 81, Rg16ui),
    row("rg16_sint", (5, SINT), [4, 2], 82, Rg16i),
    row("rg16_float", (5, FLOAT), [4, 2], 83, Rg16f),
    row("rg11b10_float", (6, FLOAT), [4, 3], 122, R11fG11fB10f),
    row("rgb10a2_unorm", (9, UNORM), [4, 4], 64, Rgb10A2),
    row("rgb10a2_snorm", (9, SNORM), [4, 4], 65, Unknown),
    row("rgb10a2_uscaled", (9, USCALED), [4, 4], 66, Unknown),
    row("rgb10a2_sscaled", (9, SSCALED), [4, 4], 67, Unknown),
    row("rgb10a2_uint", (9, UINT), [4, 4], 68, Rgb10a2ui),
    row("rgb10a2_sint", (9, SINT), [4, 4], 69, Unknown),
    row("rgba8_unorm", (10, UNORM), [4, 4], 37, Rgba8),
    row("rgba8_snorm", (10, SNORM), [4, 4], 38, Rgba8Snorm),
    row("rgba8_uscaled", (10, USCALED), [4, 4], 39, Unknown),
    row("rgba8_sscaled", (10, SSCALED), [4, 4], 40, Unknown),
    row("rgba8_uint", (10, UINT), [4, 4], 41, Rgba8ui),
    row("rgba8_sint", (10, SINT), [4, 4], 42, Rgba8i),
    row("rgba8_srgb", (10, SRGB), [4, 4], 43, Unknown),
    row("rg32_uint", (11, UINT), [8, 2], 101, Rg32ui),
    row("rg32_sint", (11, SINT), [8, 2], 102, Rg32i),
    row("rg32_float", (11, FLOAT), [8, 2], 103, Rg32f),
    row("rgba16_unorm", (12, UNORM), [8, 4], 91, Rgba16),
    row("rgba16_snorm", (12, SNORM), [8, 4], 92, Rgba16Snorm),
    row("rgba16_uscaled", (12, USCALED), [8, 4], 93, Unknown),
    row("rgba16_sscaled", (12, SSCALED), [8, 4], 94, Unknown),
    row("rgba16_uint", (12, UINT), [8, 4], 95, Rgba16ui),
    row("rgba16_sint", (12, SINT), [8, 4], 96, Rgba16i),
    row("rgba16_float", (12, FLOAT), [8, 4], 97, Rgba16f),
    row("rgb32_uint", (13, UINT), [12, 3], 104, Unknown),
    row("rgb32_sint", (13, SINT), [12, 3], 105, Unknown),
    row("rgb32_float", (13, FLOAT), [12, 3], 106, Unknown),
    row("rgba32_uint", (14, UINT), [16, 4], 107, Rgba32ui),
    row("rgba32_sint", (14, SINT), [16, 4], 108, Rgba32i),
    row("rgba32_float", (14, FLOAT), [16, 4], 109, Rgba32f),
    row("r5g6b5_unorm", (16, UNORM), [2, 3], 5, Unknown),
    row("rgb9e5_float", (34, FLOAT), [4, 3], 123, Unknown),
    row("bc1_unorm", (35, UNORM), [8, 4], 133, Unknown),
    row("bc1_srgb", (35, SRGB), [8, 4], 134, Unknown),
    row("bc2_unorm", (36, UNORM), [16, 4], 135, Unknown),
    row("bc2_srgb", (36, SRGB), [16, 4], 136, Unknown),
    row("bc3_unorm", (37, UNORM), [16, 4], 137, Unknown),
    row("bc3_srgb", (37, SRGB), [16, 4], 138, Unknown),
    row("bc4_unorm", (38, UNORM), [8, 1], 139, Unknown),
    row("bc4_snorm", (38, SNORM), [8, 1], 140, Unknown),
    row("bc5_unorm", (39, UNORM), [16, 2], 141, Unknown),
    row("bc5_snorm", (39, SNORM), [16, 2], 142, Unknown),
    row("bc6_ufloat", (40, UNORM), [16, 3], 143, Unknown),
    row("bc6_sfloat", (40, SNORM), [16, 3], 144, Unknown),
    row("bc7_unorm", (41, UNORM), [16, 4], 145, Unknown),
    row("bc7_srgb", (41, SRGB), [16, 4], 146, Unknown),
];

impl TexelFormat {
    /// Each one.
    pub const ALL: &[TexelFormat] = ALL;

    /// The one of this name.
    pub fn named(name: &str) -> Option<Self> {
        ALL.iter().copied().find(|it| it.name == name)
    }

    /// What a shader sees of it.
    pub fn number(self) -> Number {
        number(self.pair.1)
    }

    /// The selectors that give its components in order, then zeros, and an alpha of one.
    pub fn selectors(self) -> [u32; 4] {
        [0, 1, 2, 3].map(|at| if at < self.channels { 4 + at } else { (at == 3).into() })
    }

    /// Whether it is normalized, in at most ten bits a component. All numbers below the least normal
    /// half are then stored alike, and so are all beyond the greatest.
    pub fn is_coarse(self) -> bool {
        matches!(self.pair.1, UNORM | SNORM | SRGB) && self.block() == 1 && self.width(0) <= 10
    }

    /// Texels along each side of a block.
    pub fn block(self) -> u32 {
        if self.pair.0 >= FIRST_BLOCK_FORMAT { 4 } else { 1 }
    }

    /// The bits of a channel, if it is an integer.
    pub(crate) fn width(self, channel: u32) -> u32 {
        match (self.name.starts_with("rgb10a2"), channel) {
            (true, 3) => 2,
            (true, _) => 10,
            (false, _) => 8 * self.bytes / self.channels,
        }
    }

    /// The format with the same bits, as integers.
    pub(crate) fn raw(self, is_signed: bool) -> Option<Self> {
        ALL.iter().copied().find(|it| it.pair == (self.pair.0, if is_signed { SINT } else { UINT }))
    }

    /// Its code in a buffer's descriptor, if buffers have it.
    pub(crate) fn buffer_code(self, numbering: Formats) -> Option<u32> {
        format_code(numbering, self.pair)
    }

    /// Its code in an image's. The formats that only images have follow those of buffers.
    pub(crate) fn code(self, numbering: Formats) -> Option<u32> {
        let (data, number) = self.pair;
        let [first_srgb, first_packed, first_block] = match numbering {
            Formats::Pairs => return Some(number << DATA_BITS | data),
            Formats::Listed | Formats::Thinned => [128, 132, 169],
            Formats::Renumbered => [64, 67, 109],
        };
        let place = |among: fn(&&TexelFormat) -> bool| {
            ALL.iter().filter(among).position(|it| *it == self).map(|place| place as u32)
        };
        match self.name {
            _ if self.block() > 1 => Some(first_block + place(|it| it.block() > 1)?),
            _ if number == SRGB => Some(first_srgb + place(|it| it.pair.1 == SRGB)?),
            "rgb9e5_float" => Some(first_packed),
            "r5g6b5_unorm" => Some(first_packed + 1),
            _ => self.buffer_code(numbering),
        }
    }

    pub(crate) fn from_code(numbering: Formats, code: u32) -> Option<Self> {
        ALL.iter().copied().find(|it| it.code(numbering) == Some(code))
    }

    /// What a shader sees of a format. That is known of more than [`Self::ALL`].
    pub(crate) fn number_of(numbering: Formats, code: u32) -> Option<Number> {
        let packed = match numbering {
            Formats::Pairs => {
                let kind = code >> DATA_BITS;
                return matches!(kind, UNORM..=SINT | FLOAT | SRGB).then(|| number(kind));
            }
            Formats::Listed | Formats::Thinned => 132,
            Formats::Renumbered => 67,
        };
        // Small packed formats, then depths: a clamped float, and 24 bits at either end of a word.
        let is_float = matches!(code.wrapping_sub(packed), 0..=5 | 8 | 9 | 11);
        is_float.then_some(Number::Float).or(Self::from_code(numbering, code).map(Self::number))
    }
}

fn number(kind: u32) -> Number {
    match kind {
        UINT => Number::Unsigned,
        SINT => Number::Signed,
        _ => Number::Float,
    }
}
