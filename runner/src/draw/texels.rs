//! Texels as numbers, for the files that a frame's textures are saved in.

use half::f16;
use wavelift_translator::TexelFormat;

/// The first level of a texture.
#[derive(Clone, Debug, PartialEq)]
pub struct Texels {
    /// Of each.
    pub format: TexelFormat,
    /// Layers and slices follow each other downwards.
    pub size: [u32; 2],
    /// Row by row.
    pub bytes: Vec<u8>,
}

/// The widths of a format's channels, if they are plain bit fields with red the lowest.
fn widths(format: TexelFormat) -> Option<Vec<u32>> {
    match format.name.split('_').next()? {
        "rgb10a2" => Some(vec![10, 10, 10, 2]),
        "rg11b10" => Some(vec![11, 11, 10]),
        "r5g6b5" => Some(vec![5, 6, 5]),
        name if name == "rgb9e5" || format.block() > 1 => None,
        _ => Some(vec![8 * format.bytes / format.channels; format.channels as usize]),
    }
}

fn kind(format: TexelFormat) -> &'static str {
    format.name.rsplit('_').next().unwrap_or_default()
}

impl Texels {
    /// Red, green, blue and alpha of each, as a shader would read them, except that sRGB stays
    /// encoded. `None` for a compressed format.
    pub fn numbers(&self) -> Option<Vec<[f64; 4]>> {
        let (widths, kind) = (widths(self.format)?, kind(self.format));
        let texel = |bytes: &[u8]| {
            let (mut bits, mut all) = (
                bytes.iter().rev().fold(0, |high, &it| high << 8 | u128::from(it)),
                [0.0, 0.0, 0.0, 1.0],
            );
            for (number, &width) in all.iter_mut().zip(&widths) {
                let (spare, most) = (32 - width, u32::MAX >> (32 - width));
                let (raw, signed) = (bits as u32 & most, ((bits as u32) << spare) as i32 >> spare);
                *number = match (kind, width) {
                    ("unorm" | "srgb", _) => f64::from(raw) / f64::from(most),
                    ("snorm", _) => (f64::from(signed) / f64::from(most / 2)).max(-1.0),
                    ("sint" | "sscaled", _) => signed.into(),
                    ("float", 32) => f32::from_bits(raw).into(),
                    ("float", _) => f16::from_bits((raw << (15 - width.min(15))) as u16).into(),
                    _ => raw.into(),
                };
                bits >>= width;
            }
            all
        };
        Some(self.bytes.chunks_exact(self.format.bytes as usize).map(texel).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texels_are_what_vulkans_formats_say() {
        let rows: [(&str, &[u8], [f64; 4]); 6] = [
            ("rgba8_unorm", &[0, 51, 255, 102], [0.0, 0.2, 1.0, 0.4]),
            ("rg16_sint", &[0xfe, 0xff, 3, 0], [-2.0, 3.0, 0.0, 1.0]),
            ("r16_float", &[0, 0xc1], [-2.5, 0.0, 0.0, 1.0]),
            ("rgb10a2_uint", &[1, 8, 0x30, 0x80], [1.0, 2.0, 3.0, 2.0]),
            ("rg11b10_float", &[0xc0, 0x03, 0x20, 0x70], [1.0, 2.0, 0.5, 1.0]),
            ("r8_snorm", &[0x81], [-1.0, 0.0, 0.0, 1.0]),
        ];
        for (name, bytes, numbers) in rows {
            let format = TexelFormat::named(name).unwrap();
            assert_eq!(
                Texels { format, size: [1, 1], bytes: bytes.into() }.numbers().unwrap(),
                [numbers],
                "{name}"
            );
        }
    }
}
