//! What buffers and user data are made of.

use std::fmt;

use half::f16;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use wavelift_translator::interface::scratch_descriptor;
use wavelift_translator::{WaveSize, buffer_descriptor};

use super::values::{self, Word, Words};
use super::{Files, ImageItem, SamplerItem, wrong};
use crate::Error;
use crate::draw::Frame;

const MAX_BYTES: usize = 1 << 30;

/// Some bytes. In a file it is a [`Word`], or an object with one key.
#[derive(Clone, Debug, Deserialize)]
#[serde(remote = "Self", rename_all = "snake_case")]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub enum Item {
    U32(Vec<Word>),
    U16(Vec<u16>),
    U8(Vec<u8>),
    F32(Vec<f32>),
    F16(Vec<f32>),
    File(String),
    Zeros(u32),
    At(u32),
    Pointer(String),
    Pointer32(String),
    Buffer(BufferItem),
    Image(ImageItem),
    Sampler(SamplerItem),
    Scratch(u32),
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Items)
    }
}

struct Items;

impl<'de> Visitor<'de> for Items {
    type Value = Item;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with one key, or ").and_then(|()| Words.expecting(f))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Item, E> {
        Words.visit_u64(number).map(|it| Item::U32(vec![it]))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Item, E> {
        Words.visit_i64(number).map(|it| Item::U32(vec![it]))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Item, E> {
        Words.visit_str(text).map(|it| Item::U32(vec![it]))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Item, A::Error> {
        let item = Item::deserialize(MapAccessDeserializer::new(&mut map))?;
        match map.next_key::<String>()? {
            Some(key) => {
                Err(de::Error::custom(format_args!("an item has one key, and `{key}` is a second")))
            }
            None => Ok(item),
        }
    }
}

/// A buffer's descriptor.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct BufferItem {
    pub name: String,
    #[serde(default)]
    pub offset: u32,
    #[serde(default)]
    pub stride: u32,
    pub format: Option<String>,
    pub records: Option<u32>,
}

impl BufferItem {
    fn words(&self, frame: &Frame) -> Result<[u32; 4], Error> {
        let place = frame.buffer(&self.name, self.offset)?;
        let (format, bytes) = (
            values::format(self.format.as_deref().unwrap_or("rgba32_float"))?,
            (place.end - place.start) as u32,
        );
        // The last record needs room for its element, or with no format for a word.
        let element = if self.format.is_some() { format.bytes } else { 4 };
        let records = match self.stride {
            0 => bytes,
            stride => bytes.checked_sub(element).map_or(0, |room| room / stride + 1),
        };
        buffer_descriptor(
            frame.target,
            (place.start, self.stride, self.records.unwrap_or(records)),
            format,
        )
        .or_else(wrong)
    }
}

/// Items as bytes, with zeros where addresses will go.
pub(super) struct Laid<'a> {
    pub bytes: Vec<u8>,
    later: Vec<(usize, &'a Item)>,
}

pub(super) fn lay_out<'a>(items: &'a [Item], files: &dyn Files) -> Result<Laid<'a>, Error> {
    let (mut bytes, mut later) = (Vec::new(), Vec::new());
    for item in items {
        let start = bytes.len();
        let mut defer = |words: usize| {
            later.push((start, item));
            4 * words
        };
        let zeros = match item {
            Item::Zeros(count) => *count as usize,
            Item::At(offset) => match (*offset as usize).checked_sub(start) {
                Some(gap) => gap,
                None => return wrong(format!("there are {start} bytes before `at` {offset}")),
            },
            Item::Pointer32(_) => defer(1),
            Item::Pointer(_) => defer(2),
            Item::Buffer(_) | Item::Sampler(_) | Item::Scratch(_) => defer(4),
            Item::Image(_) => defer(8),
            _ => 0,
        };
        match item {
            Item::U32(all) => bytes.extend(all.iter().flat_map(|it| it.0.to_le_bytes())),
            Item::U16(all) => bytes.extend(all.iter().flat_map(|it| it.to_le_bytes())),
            Item::U8(all) => bytes.extend(all),
            Item::F32(all) => bytes.extend(all.iter().flat_map(|it| it.to_le_bytes())),
            Item::F16(all) => {
                bytes.extend(all.iter().flat_map(|&it| f16::from_f32(it).to_le_bytes()))
            }
            Item::File(name) => bytes.extend(files.data(name).or_else(wrong)?),
            _ => {}
        }
        if bytes.len().saturating_add(zeros) > MAX_BYTES {
            return wrong(format!("it has more than the limit of {} MiB", MAX_BYTES >> 20));
        }
        bytes.resize(bytes.len() + zeros, 0);
    }
    Ok(Laid { bytes, later })
}

impl Laid<'_> {
    pub fn finish(mut self, frame: &Frame) -> Result<Vec<u8>, Error> {
        for (start, item) in self.later {
            let address = |name| {
                frame.buffer(name, 0).map(|it| vec![it.start as u32, (it.start >> 32) as u32])
            };
            let words = match item {
                Item::Pointer(name) => address(name)?,
                Item::Pointer32(name) => address(name)?[..1].into(),
                Item::Buffer(it) => it.words(frame)?.into(),
                Item::Image(it) => it.view(frame)?.words(frame.target).or_else(wrong)?.into(),
                Item::Sampler(it) => it.sampler()?.words().or_else(wrong)?.into(),
                Item::Scratch(lanes) => scratch_descriptor(frame.target, wave_size(*lanes)?).into(),
                _ => Vec::new(),
            };
            let bytes = words.into_iter().flat_map(u32::to_le_bytes);
            self.bytes[start..].iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
        }
        Ok(self.bytes)
    }
}

pub(super) fn wave_size(lanes: u32) -> Result<WaveSize, Error> {
    match lanes {
        32 => Ok(WaveSize::Wave32),
        64 => Ok(WaveSize::Wave64),
        _ => wrong(format!("a wave has 32 or 64 lanes, not {lanes}")),
    }
}
