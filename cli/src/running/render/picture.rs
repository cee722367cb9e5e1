//! Pictures as files, and the differences between two.

use std::io::{self, Cursor, Write};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use npyz::TypeChar;
use serde_json::{Value, json};
use wavelift_runner::draw::Texels;
use wavelift_translator::Number;

use crate::running::run::element::Element;
use crate::running::run::npy::{self, Array};

/// The steps of an 8-bit channel.
const STEPS: f64 = 255.0;
/// That of the largest texture.
const MAX_PNG_BYTES: usize = 1 << 30;
/// Differing pixels that a report lists.
const SHOWN: usize = 5;

pub struct Picture {
    pub size: [u32; 2],
    pixels: Vec<[f64; 4]>,
    number: Number,
    /// It has been through eight bits a channel.
    is_rounded: bool,
}

pub fn is_named(path: &Path) -> bool {
    npy::is_named(path) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"))
}

/// Its size, and four bytes for each pixel.
pub fn decode_png(file: &[u8]) -> anyhow::Result<([u32; 2], Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let pixels = u64::from(reader.info().width) * u64::from(reader.info().height);
    ensure!(
        pixels <= MAX_PNG_BYTES as u64 / 4,
        "it has more than the limit of {} pixels",
        MAX_PNG_BYTES / 4
    );
    let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
    let info = reader.next_frame(&mut bytes)?;
    let pixels =
        bytes[..info.buffer_size()].chunks(info.color_type.samples()).flat_map(
            |pixel| match *pixel {
                [grey] => [grey, grey, grey, u8::MAX],
                [grey, alpha] => [grey, grey, grey, alpha],
                [red, green, blue] => [red, green, blue, u8::MAX],
                _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
            },
        );
    Ok(([info.width, info.height], pixels.collect()))
}

impl Picture {
    pub fn of(texels: &Texels) -> anyhow::Result<Self> {
        let pixels = texels.numbers().with_context(|| {
            format!("a texture of {} can be saved only as its bytes", texels.format.name)
        })?;
        Ok(Picture { size: texels.size, pixels, number: texels.format.number(), is_rounded: false })
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            ensure!(
                is_named(path) && path.metadata()?.is_file(),
                "a picture is a file whose name ends in .png or .npy"
            );
            let file = std::fs::read(path)?;
            if !npy::is_named(path) {
                let (size, bytes) = decode_png(&file)?;
                return Ok(Picture::of_numbers(
                    size,
                    bytes.iter().map(|&it| f64::from(it) / STEPS),
                    true,
                ));
            }
            let (Array { element, shape }, bytes) = npy::decode(file)?;
            let &[height @ 1..=0xffff_ffff, width @ 1..=0xffff_ffff, 4] = &*shape else {
                bail!("its shape is {shape:?}, and not height × width × 4")
            };
            let words = || bytes.as_chunks().0.iter().copied();
            let numbers: Vec<f64> = match (element.kind, element.size) {
                (TypeChar::Float, 2) => bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&it| half::f16::from_le_bytes(it).into())
                    .collect(),
                (TypeChar::Float, 4) => words().map(|it| f32::from_le_bytes(it).into()).collect(),
                (TypeChar::Float, 8) => {
                    bytes.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)).collect()
                }
                (TypeChar::Uint, 1) => bytes.iter().map(|&it| f64::from(it) / STEPS).collect(),
                (TypeChar::Uint, 4) => words().map(|it| u32::from_le_bytes(it).into()).collect(),
                (TypeChar::Int, 4) => words().map(|it| i32::from_le_bytes(it).into()).collect(),
                _ => bail!("it holds neither floats, nor bytes, nor integers of 32 bits"),
            };
            Ok(Picture::of_numbers([width as u32, height as u32], numbers, element.size == 1))
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn of_numbers(
        size: [u32; 2],
        numbers: impl IntoIterator<Item = f64>,
        is_rounded: bool,
    ) -> Self {
        let pixels = Vec::from_iter(numbers).as_chunks().0.to_vec();
        Picture { size, pixels, number: Number::Float, is_rounded }
    }

    /// A float is clamped to a unit, and an integer to a byte. A NaN is zero.
    fn byte(&self, number: f64) -> u8 {
        (if self.number == Number::Float { number * STEPS } else { number }).round() as u8
    }

    /// As the file `path` should hold it.
    pub fn encode(&self, path: &Path) -> anyhow::Result<Vec<u8>> {
        let (numbers, [width, height]) = (self.pixels.as_flattened().iter().copied(), self.size);
        if npy::is_named(path) {
            let (kind, word): (_, fn(f64) -> u32) = match self.number {
                Number::Unsigned => (TypeChar::Uint, |it| it as u32),
                Number::Signed => (TypeChar::Int, |it| it as i32 as u32),
                _ => (TypeChar::Float, |it| (it as f32).to_bits()),
            };
            let array = Array {
                element: Element { kind, size: 4 },
                shape: vec![height.into(), width.into(), 4],
            };
            let bytes = Vec::from_iter(numbers.flat_map(|it| word(it).to_le_bytes()));
            return Ok(npy::encode(path, &bytes, Some(array), None).into());
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&Vec::from_iter(numbers.map(|it| self.byte(it))))?;
        writer.finish()?;
        Ok(file)
    }

    /// Against a reference of bytes, this is first rounded as it would be saved.
    pub fn compare(&self, reference: &Picture, tolerance: f64) -> anyhow::Result<Comparison> {
        let ([width, height], [wanted_width, wanted_height]) = (self.size, reference.size);
        ensure!(
            self.size == reference.size,
            "the picture is {width}x{height}, and the reference {wanted_width}x{wanted_height}"
        );
        let steps = |got: f64, wanted: f64| match self.number {
            _ if reference.is_rounded => self.byte(got).abs_diff(reference.byte(wanted)).into(),
            // A saved float has 32 bits.
            Number::Float if got as f32 == wanted as f32 || got.is_nan() && wanted.is_nan() => 0.0,
            _ if (got - wanted).is_nan() => f64::INFINITY,
            Number::Float => (got - wanted).abs() * STEPS,
            _ => (got - wanted).abs(),
        };
        let (mut first, mut differing, mut largest, mut marked) = (Vec::new(), 0, 0f64, Vec::new());
        for (place, (got, wanted)) in (0..).zip(self.pixels.iter().zip(&reference.pixels)) {
            let most = got.iter().zip(wanted).fold(0f64, |most, (&a, &b)| most.max(steps(a, b)));
            let grey =
                got[..3].iter().map(|&it| f64::from(self.byte(it))).sum::<f64>() / (12.0 * STEPS);
            largest = largest.max(most);
            // A step of a format with eight bits is not exactly one.
            if most > tolerance * (1.0 + 1e-4) {
                differing += 1;
                first.extend((first.len() < SHOWN).then_some((
                    [place % width, place / width],
                    *got,
                    *wanted,
                )));
                marked.extend([1.0, 0.0, 0.0, 1.0]);
            } else {
                marked.extend([grey, grey, if most > 0.0 { 1.0 } else { grey }, 1.0]);
            }
        }
        Ok(Comparison {
            differing,
            largest,
            first,
            picture: Picture::of_numbers(self.size, marked, true),
        })
    }
}

pub struct Comparison {
    pub differing: usize,
    /// In steps.
    largest: f64,
    /// Each with its place, its value and the reference's.
    first: Vec<([u32; 2], [f64; 4], [f64; 4])>,
    /// Red beyond the tolerance, blue within it, and elsewhere the picture in dark grey.
    pub picture: Picture,
}

impl Comparison {
    pub fn json(&self, path: &Path) -> Value {
        let first = self
            .first
            .iter()
            .map(|([x, y], got, wanted)| json!({"x": x, "y": y, "got": got, "expected": wanted}));
        json!({"pixels": self.picture.pixels.len(), "differing": self.differing, "largest_steps": self.largest, "first": Vec::from_iter(first), "difference": path.display().to_string()})
    }

    pub fn write(&self, out: &mut impl Write, path: &Path) -> io::Result<()> {
        let (all, largest) = (self.picture.pixels.len(), self.largest as f32);
        writeln!(
            out,
            "{} of {all} pixels differ; the largest difference is {largest} steps of 255, and {} shows where",
            self.differing,
            path.display()
        )?;
        self.first.iter().try_for_each(|([x, y], got, wanted)| {
            let [got, wanted] = [got, wanted].map(|pixel| pixel.map(|it| it as f32));
            writeln!(out, "  {x},{y}: {got:?}, and not {wanted:?}")
        })
    }
}
