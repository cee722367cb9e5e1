//! Buffer accesses that convert. What a format's number means comes from LLVM's name for it.

use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use wavelift_decoder::{ModifierValue, Target};

use super::addresses::Span;
use super::bench::Bench;
use super::buffers;
use super::descriptors::Element;
use super::transfers::lds_words;

struct Format {
    code: u32,
    /// From the lowest bit up. Names list them from the highest down.
    widths: Vec<u32>,
    number: String,
}

fn convert<A: Float + FloatConvert<B>, B: Float>(x: u32, round: Round) -> u32 {
    A::from_bits(x.into()).convert_r(round, &mut false).value.to_bits() as u32
}

fn widen(half: u32) -> u32 {
    convert::<Half, Single>(half, Round::TowardZero)
}

impl Format {
    fn random(bench: &mut Bench, stores: bool) -> Format {
        let mut examples = bench.machine.target.examples();
        let example = examples.find(|example| example.family() == "mtbuf").unwrap();
        let ModifierValue::Structured(notation) = example.modifier("format").unwrap().value else {
            panic!("a format has a name");
        };
        loop {
            let code = bench.rng.u32(
                1..match bench.generation {
                    ..10 => 128,
                    10 => 78,
                    _ => 64,
                },
            );
            // The text leaves out the defaults, `8` and `UNORM`.
            let name = notation.with_raw(code.into()).map(|it| it.to_string());
            let name = name.filter(|it| it.contains('[')).unwrap_or_default();
            let words: Vec<_> = name.split(['_', ',', '[', ']']).collect();
            let mut widths: Vec<u32> =
                words.iter().rev().filter_map(|it| it.parse().ok()).collect();
            widths.extend(widths.is_empty().then_some(8));
            let is_number = |word: &&&str| {
                ["NORM", "SCALED", "INT", "FLOAT"].iter().any(|it| word.ends_with(it))
            };
            let number = words.iter().find(is_number).unwrap_or(&"UNORM").to_string();
            let (is_float, is_scaled) = (number == "FLOAT", number.ends_with("SCALED"));
            let is_dropped = widths.contains(&11) && !is_float || widths[0] == 2 && is_scaled;
            let is_undefined = name.contains("INVALID")
                || name.contains("RESERVED")
                || name.contains("OGL")
                || widths[0] == 32 && !(is_float || number.ends_with("INT"))
                || is_float && widths.iter().any(|&width| width < 10)
                || is_dropped && bench.machine.target == Target::Gfx1030;
            if !(is_undefined || stores && is_scaled) {
                return Format { code, widths, number };
            }
        }
    }

    fn is_integer(&self) -> bool {
        self.number.ends_with("INT")
    }

    fn range(&self, width: u32) -> (i64, i64) {
        let count = 1 << width;
        if self.number.starts_with('S') { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }

    /// Before gfx9, a last channel of two bits has no sign.
    fn unpack(&self, bytes: &[u8], generation: u32) -> Vec<u32> {
        let mut rest = bytes.iter().rev().fold(0, |above, &byte| above << 8 | u128::from(byte));
        let channel = |&width: &u32| {
            let is_unsigned = generation < 9 && width == 2 && self.widths[3] == 2;
            let most = if is_unsigned { 3 } else { self.range(width).1 };
            let raw = (rest % (1 << width)) as i64;
            rest >>= width;
            let integer = if raw > most { raw - (1 << width) } else { raw };
            match (&self.number[1..], width) {
                ("INT", _) | (_, 32) => integer as u32,
                ("NORM", _) => (integer as f32 / most as f32).max(-1.0).to_bits(),
                ("SCALED", _) => (integer as f32).to_bits(),
                (_, 16) => widen(raw as u32),
                _ => widen((raw as u32) << (15 - width)),
            }
        };
        self.widths.iter().map(channel).collect()
    }

    fn pack(&self, channels: [u32; 4]) -> [u8; 16] {
        let channel = |above: u128, (&width, x): (&u32, u32)| {
            let ((least, most), float) = (self.range(width), f64::from(f32::from_bits(x)));
            let half = convert::<Single, Half>(x, Round::TowardZero);
            let value = match (self.number.as_str(), width) {
                (_, 32) => x.into(),
                ("UINT", _) => i64::from(x).min(most),
                ("SINT", _) => i64::from(x as i32).clamp(least, most),
                ("FLOAT", 16) => half.into(),
                ("FLOAT", _) if float <= 0.0 => 0,
                ("FLOAT", _) => (half >> (15 - width)).into(),
                _ => {
                    (float.clamp(least.signum() as f64, 1.0) * most as f64).round_ties_even() as i64
                }
            };
            above << width | (value as u128 % (1 << width))
        };
        self.widths.iter().zip(channels).rev().fold(0, channel).to_le_bytes()
    }

    /// A value for a register, which mostly lies near the format's range.
    fn sample(&self, bench: &mut Bench) -> u32 {
        match bench.rng.u8(..4) {
            0 => bench.rng.u32(..),
            _ if self.is_integer() => (bench.rng.i32(..) >> bench.rng.u8(12..32)) as u32,
            _ => (bench.rng.f32() * 2.5 - 1.25).to_bits(),
        }
    }
}

pub fn access(bench: &mut Bench, mnemonic: &str) {
    let (stores, is_typed) = (mnemonic.contains("store"), mnemonic.starts_with('t'));
    let (format, count) =
        (Format::random(bench, stores), mnemonic.rsplit('_').next().unwrap().len());
    let channels = format.widths.len() as u32;
    let mut selectors = match (stores, channels) {
        (true, 4) => bench.choose(&[[4, 5, 6, 7], [6, 5, 4, 7], [7, 6, 5, 4]]),
        (true, _) => [0, 1, 2, 3].map(|it| if it < channels { 4 + it } else { it % 2 }),
        _ => [(); 4].map(|()| match bench.rng.u32(..8) {
            constant @ ..2 => constant,
            _ => 4 + bench.rng.u32(..channels),
        }),
    };
    let element = Element { format: if is_typed { 20 } else { format.code }, selectors };
    if is_typed {
        selectors = [4, 5, 6, 7];
    }
    let bytes = format.widths.iter().sum::<u32>() as usize / 8;
    let least = if bench.generation < 10 { 2 } else { 4 };
    let span = Span { bytes, alignment: bench.choose(&[4, 4, 4, least]).min(bytes) };
    let address = buffers::vector(bench, span, Some(element));

    let (size, start) =
        (if mnemonic.contains("d16") { 2 } else { 4 }, 2 * usize::from(mnemonic.contains("_hi")));
    // gfx803 gives each half a register to itself.
    let step = if bench.generation == 8 { 4 } else { size };
    let row =
        |bench: &mut Bench| (0..(count * step).div_ceil(4)).map(|_| format.sample(bench)).collect();
    let rows = bench.lanes().map(|_| row(bench)).collect();
    let mut data = bench.registers(rows);
    let into_lds = mnemonic == "buffer_load_format_x" && bench.generation < 11 && bench.rng.bool();
    let lds = into_lds.then(|| lds_words(bench, address.offset));
    for (lane, cells) in bench.admit(address.cells) {
        if stores {
            let all = data.bytes(lane);
            let mut components = [0; 4];
            for (component, bytes) in
                components.iter_mut().zip(all[start..].chunks(step).take(count))
            {
                let raw = super::atomics::number(&bytes[..size]) as u32;
                *component = match (size, format.number.as_str()) {
                    (4, _) | (_, "UINT") => raw,
                    (_, "SINT") => raw as i16 as u32,
                    _ => widen(raw),
                };
            }
            bench.write(&cells, &format.pack(selectors.map(|it| components[it as usize % 4])));
            continue;
        }
        let channels = format.unpack(&bench.read(&cells), bench.generation);
        for (component, selector) in selectors.into_iter().enumerate().take(count) {
            let value = match selector as usize {
                1 if address.is_null => 0,
                1 if !format.is_integer() => 1f32.to_bits(),
                ..4 => selector,
                channel => channels.get(channel - 4).copied().unwrap_or(0),
            };
            let value = match format.number.as_str() {
                _ if size == 4 || format.is_integer() => value,
                "FLOAT" => convert::<Single, Half>(value, Round::TowardZero),
                _ => convert::<Single, Half>(value, Round::NearestTiesToEven),
            };
            match &lds {
                Some(words) => bench.write(&words[lane], &value.to_le_bytes()),
                None => {
                    let value = if size == 2 { value & 0xffff } else { value };
                    data.set(lane, start + step * component, &value.to_le_bytes()[..step]);
                }
            }
        }
    }
    bench.expect(&data);
    let (data, lds) = if into_lds { (String::new(), "lds") } else { (data.to_string(), "") };
    let own = if is_typed { format!("format:{}", format.code) } else { String::new() };
    bench.subject(&[&data, &address.operands[1]], &[&own, &address.modifiers, lds]);
}
