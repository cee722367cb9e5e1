//! An image's descriptor: eight words, laid out as "Image Resource" in the ISA manuals says.

use std::ops::Range;

use super::{Named, TexelFormat};
use crate::Target;
use crate::lift::Generation;

const DIM: &str = "dim:SQ_RSRC_IMG_";

/// Word 0 has the address from this bit on.
const ADDRESS_SHIFT: u32 = 8;
const ADDRESS_HIGH: Named = Named::new("BASE_ADDRESS", 1, 0, 8);
/// For each component, three bits as in a buffer's descriptor.
pub(crate) const SELECTORS: Named = Named::new("DST_SEL", 3, 0, 12);
pub(crate) const BASE_LEVEL: Named = Named::new("BASE_LEVEL", 3, 12, 4);
/// In a multisampled image, the logarithm of the count of samples.
pub(crate) const LAST_LEVEL: Named = Named::new("LAST_LEVEL", 3, 16, 4);
pub(crate) const TYPE: Named = Named::new("TYPE", 3, 28, 4);
const HEIGHT: Named = Named::new("HEIGHT", 2, 14, 14);
const DEPTH: Named = Named::new("DEPTH", 4, 0, 13);
const MIN_LOD: Named = Named::new("MIN_LOD", 1, 8, 12);
const CORNER_SAMPLES: Named = Named::new("CORNER_SAMPLES", 5, 23, 1);
const LINKED_RESOURCE: Named = Named::new("LINKED_RESOURCE", 5, 24, 1);

/// The fields that move between generations. Sizes are one less than they mean.
#[derive(Clone, Copy)]
pub(crate) struct ImageFields {
    pub format: Named,
    /// Its pieces, the lowest first.
    pub width: &'static [Named],
    pub height: Named,
    pub depth: Named,
    pub base_array: Named,
    pub last_array: Named,
    /// What a driver has to set, and which changes nothing here.
    required: &'static [Named],
    /// What changes how a host's image is read, and is not modelled.
    unmodelled: &'static [Named],
    /// Likewise in a sampler's descriptor, beyond what every generation has.
    pub(super) unmodelled_sampling: &'static [Named],
    /// In a volume, it makes the view one of some slices.
    pub slices: Option<Named>,
}

impl ImageFields {
    pub const GFX7: Self = ImageFields {
        format: Named::new("FORMAT", 1, 20, 10),
        width: &[Named::new("WIDTH", 2, 0, 14)],
        height: HEIGHT,
        depth: DEPTH,
        base_array: Named::new("BASE_ARRAY", 5, 0, 13),
        last_array: Named::new("LAST_ARRAY", 5, 13, 13),
        required: &[],
        unmodelled: &[MIN_LOD],
        unmodelled_sampling: &[],
        slices: None,
    };
    pub const GFX9: Self = ImageFields { last_array: DEPTH, ..Self::GFX7 };
    pub const GFX10: Self = ImageFields {
        format: Named::new("FORMAT", 1, 20, 9),
        width: &[Named::new("WIDTH", 1, 30, 2), Named::new("WIDTH", 2, 0, 12)],
        base_array: Named::new("BASE_ARRAY", 4, 16, 13),
        required: &[Named::new("RESOURCE_LEVEL", 2, 31, 1)],
        unmodelled: &[MIN_LOD, CORNER_SAMPLES, LINKED_RESOURCE],
        unmodelled_sampling: &[
            Named::new("SKIP_DEGAMMA", 0, 31, 1),
            Named::new("DERIV_ADJUST_EN", 2, 31, 1),
        ],
        slices: Some(Named::new("ARRAY_PITCH", 5, 0, 4)),
        ..Self::GFX9
    };
    pub const GFX11: Self = ImageFields {
        format: Named::new("FORMAT", 1, 20, 8),
        required: &[],
        unmodelled: &[
            CORNER_SAMPLES,
            LINKED_RESOURCE,
            Named::new("MIN_LOD", 5, 27, 5),
            Named::new("MIN_LOD", 6, 0, 7),
        ],
        ..Self::GFX10
    };
}

/// The kinds of image, with the numbers of a descriptor's `TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are the manuals'")]
pub enum Dimension {
    D1 = 8,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Multisampled,
    D2MultisampledArray,
}

impl Dimension {
    /// Each, with the name that an instruction has for it.
    const ALL: [(Dimension, &str); 8] = [
        (Dimension::D1, "1D"),
        (Dimension::D2, "2D"),
        (Dimension::D3, "3D"),
        (Dimension::Cube, "CUBE"),
        (Dimension::D1Array, "1D_ARRAY"),
        (Dimension::D2Array, "2D_ARRAY"),
        (Dimension::D2Multisampled, "2D_MSAA"),
        (Dimension::D2MultisampledArray, "2D_MSAA_ARRAY"),
    ];

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Self::ALL.into_iter().map(|row| row.0).find(|&it| it as u32 == code)
    }

    /// Those of a `dim` modifier.
    pub(crate) fn spellings() -> impl Iterator<Item = String> {
        Self::ALL.into_iter().map(|row| format!("{DIM}{}", row.1))
    }

    /// From the spelling of a `dim` modifier.
    pub(crate) fn spelled(text: &str) -> Option<Self> {
        let name = text.strip_prefix(DIM)?;
        Self::ALL.into_iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The coordinates of a texel within a layer or a face.
    pub fn axes(self) -> usize {
        match self {
            Dimension::D1 | Dimension::D1Array => 1,
            Dimension::D3 => 3,
            _ => 2,
        }
    }

    /// Whether one more coordinate chooses a layer or a face.
    pub fn has_layers(self) -> bool {
        use Dimension::*;
        matches!(self, Cube | D1Array | D2Array | D2MultisampledArray)
    }

    /// Whether its texels have several samples, and it has no levels.
    pub fn is_multisampled(self) -> bool {
        matches!(self, Dimension::D2Multisampled | Dimension::D2MultisampledArray)
    }

    /// Its twin with or without layers, if it has one.
    pub(crate) fn with_layers(self, has_layers: bool) -> Self {
        use Dimension::*;
        let pairs = [[D1, D1Array], [D2, D2Array], [D2Multisampled, D2MultisampledArray]];
        pairs.iter().find(|it| it.contains(&self)).map_or(self, |it| it[usize::from(has_layers)])
    }
}

/// What a descriptor says of an image, apart from how its texels lie in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// A multiple of 256, in 48 bits. A driver may have put a tiled image's swizzle in its low bits.
    pub address: u64,
    /// Its kind.
    pub dimension: Dimension,
    /// Of its texels.
    pub format: TexelFormat,
    /// Of level zero. Only a volume has a depth.
    pub size: [u32; 3],
    /// Those that it shows.
    pub levels: Range<u32>,
    /// Likewise. Each face of a cube counts.
    pub layers: Range<u32>,
    /// In each texel.
    pub samples: u32,
    /// For each component: 0 and 1 are themselves, and 4 to 7 name one of the texel's.
    pub selectors: [u32; 4],
}

impl View {
    /// The bits of an address that a descriptor has.
    pub const ADDRESS_MASK: u64 = (1 << 48) - 1;

    /// The error says what is wrong with the words.
    pub fn read(target: Target, words: &[u32; 8]) -> Result<View, String> {
        let generation = Generation::known(target)?;
        let (fields, code) = (generation.graphics.images, TYPE.read(words));
        let dimension =
            Dimension::from_code(code).ok_or(format!("its TYPE is {code}, which is no image's"))?;
        let code = fields.format.read(words);
        let format = TexelFormat::from_code(generation.buffers.formats, code)
            .ok_or(format!("its FORMAT is {code}, which is not modelled"))?;
        let slices = fields.slices.iter().filter(|_| dimension == Dimension::D3);
        fields.unmodelled.iter().chain(slices).try_for_each(|it| it.require_zero(words))?;
        let width =
            fields.width.iter().rev().fold(0, |high, it| high << it.slot.1.width | it.read(words));
        let depth = if dimension == Dimension::D3 { fields.depth.read(words) } else { 0 };
        let (levels, samples) = match (dimension.is_multisampled(), LAST_LEVEL.read(words)) {
            (true, last) => (0..1, 1 << last),
            (false, last) => (BASE_LEVEL.read(words)..last + 1, 1),
        };
        let first = if dimension == Dimension::D3 { 0 } else { fields.base_array.read(words) };
        let last = if dimension.has_layers() { fields.last_array.read(words) } else { first };
        Ok(View {
            address: (u64::from(ADDRESS_HIGH.read(words)) << 32 | u64::from(words[0]))
                << ADDRESS_SHIFT,
            dimension,
            format,
            size: [width, fields.height.read(words), depth].map(|last| last + 1),
            levels,
            layers: first..last + 1,
            samples,
            selectors: [0, 1, 2, 3].map(|component| SELECTORS.read(words) >> (3 * component) & 7),
        })
    }

    /// The error says what no descriptor can hold.
    pub fn words(&self, target: Target) -> Result<[u32; 8], String> {
        let generation = Generation::known(target)?;
        let (fields, address) =
            (generation.graphics.images, (self.address & Self::ADDRESS_MASK) >> ADDRESS_SHIFT);
        let format = self
            .format
            .code(generation.buffers.formats)
            .ok_or_else(|| format!("{target} has no images of {}", self.format.name))?;
        let [mut width, height, depth] = self.size.map(|size| size.wrapping_sub(1));
        let last_level =
            if self.samples > 1 { self.samples.ilog2() } else { self.levels.end.wrapping_sub(1) };
        let mut values = vec![
            (ADDRESS_HIGH, (address >> 32) as u32),
            (TYPE, self.dimension as u32),
            (fields.format, format),
            (fields.height, height),
            (SELECTORS, self.selectors.iter().rev().fold(0, |high, it| high << 3 | it & 7)),
            (BASE_LEVEL, self.levels.start),
            (LAST_LEVEL, last_level),
            (fields.base_array, self.layers.start),
            (fields.last_array, self.layers.end.wrapping_sub(1)),
        ];
        values.extend((self.dimension == Dimension::D3).then_some((fields.depth, depth)));
        values.extend(fields.required.iter().map(|&it| (it, 1)));
        for (index, &piece) in fields.width.iter().enumerate() {
            let is_last = index + 1 == fields.width.len();
            values.push((piece, if is_last { width } else { width & piece.slot.1.read(u32::MAX) }));
            width >>= piece.slot.1.width;
        }
        let mut words = [address as u32, 0, 0, 0, 0, 0, 0, 0];
        values.into_iter().try_for_each(|(field, value)| field.write(&mut words, value))?;
        Ok(words)
    }
}
