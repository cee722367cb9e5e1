//! Buffer loads and stores that convert. A typed instruction names its own format. The others take
//! it from the descriptor, with selectors that say which channel each register is.

use super::buffer::Address;
use super::operation::{gather, scatter};
use super::texel::Texel;
use super::{Shape, WORD, choose, local};
use crate::ir::{Builder, Value};
use crate::lift::context::{Context, Lifted};
use crate::{Reason, descriptor};

/// The selector of the first channel.
const X: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Formatted {
    stores: bool,
    components: usize,
    /// The components are halves of registers, from this half on.
    first_half: Option<usize>,
    /// So many halves lie from one such component to the next.
    step: usize,
}

impl Formatted {
    /// From a mnemonic without its first word.
    pub fn parse(cx: &Context, name: &str) -> Option<Formatted> {
        let (verb, rest) = name.split_once("_format_")?;
        let (size, letters) = rest.rsplit_once('_').unwrap_or(("", rest));
        let first_half = size.starts_with("d16").then(|| size.ends_with("_hi").into());
        let step = if cx.wave.generation.buffers.packs_halves { 1 } else { 2 };
        Some(Formatted { stores: verb == "store", components: letters.len(), first_half, step })
    }

    fn registers(self) -> usize {
        self.place(self.components - 1).0 + 1
    }

    /// A component's register, and its first bit there if it is a half.
    fn place(self, component: usize) -> (usize, Option<u32>) {
        let half = self.first_half.map(|first| first + self.step * component);
        half.map_or((component, None), |half| (half / 2, Some(half as u32 % 2 * 16)))
    }

    pub fn run(self, cx: &mut Context) -> Lifted {
        let (ir, address) = (cx.ir, Address::read(cx, true)?);
        let (it, own) = (address.descriptor, cx.modifiers.structured("format"));
        let code = own.map_or_else(|| it.format(), |format| ir.u32(format.raw() as u32));
        let texel = Texel::of(ir, it.rules.formats, code);
        let selectors = [0, 1, 2, 3].map(|component| match own {
            Some(_) => ir.u32(X + component),
            None => it.get(descriptor::selector(component)),
        });
        // The manuals have the scaled formats as ones to read.
        let is_unknown = ir.eq(texel.bytes(), 0);
        let mut is_open = ir.or(is_unknown, ir.and(texel.is_scaled(), ir.bool(self.stores)));
        if own.is_none() {
            is_open = ir.or(is_open, self.has_open_selector(ir, texel, selectors));
        } else if ir.as_constant(is_open) == Some(1) {
            return Err(Reason::NoMeaning("the manuals do not define its format for this access"));
        }
        it.reject(cx, ir.and(address.is_bound(), is_open));

        let parts = address.element(cx, texel.bytes());
        if self.stores {
            let channels = self.channels(cx, texel, selectors)?;
            scatter(cx, &parts, &texel.pack(channels));
            return Ok(());
        }
        let words = gather(cx, Shape { pieces: 4, ..WORD }, &parts);
        let [zero, one] = [ir.u32(0), ir.select(is_unknown, ir.u32(0), texel.one())];
        let alpha = if it.rules.has_unsigned_alpha { texel.with_unsigned_alpha() } else { texel };
        let channels = [(0, texel), (1, texel), (2, texel), (3, alpha)]
            .map(|(channel, texel)| texel.unpack(&words, channel));
        let choices = [[zero, one, zero, zero], channels].concat();
        self.deliver(cx, texel, selectors.map(|selector| choose(ir, selector, &choices)))
    }

    /// A load may ask for a reserved selector or for a channel that the format lacks, and cards
    /// differ in what they give. A store's selectors might be read in either direction, so they
    /// have to mean the same in both.
    fn has_open_selector(self, ir: &Builder, texel: Texel, selectors: [Value; 4]) -> Value {
        let is_open = |(index, &selector): (usize, &Value)| {
            let (channel, is_channel) = (ir.and(selector, 3), ir.gt(selector, X - 1));
            if self.stores {
                let is_mutual = ir.eq(choose(ir, channel, &selectors), X + index as u32);
                ir.and(ir.ne(texel.widths[index], 0), ir.not(ir.and(is_channel, is_mutual)))
            } else {
                let is_absent = ir.eq(choose(ir, channel, &texel.widths), 0);
                ir.select(is_channel, is_absent, ir.gt(selector, 1))
            }
        };
        let used = &selectors[..if self.stores { 4 } else { self.components }];
        used.iter().enumerate().map(is_open).fold(ir.bool(false), |any, it| ir.or(any, it))
    }

    /// What a store writes. A component that the instruction lacks is zero.
    fn channels(self, cx: &mut Context, texel: Texel, selectors: [Value; 4]) -> Lifted<[Value; 4]> {
        let (ir, words) = (cx.ir, cx.data("vdata", self.registers())?);
        let components = [0, 1, 2, 3].map(|component| match self.place(component) {
            _ if component >= self.components => ir.u32(0),
            (register, Some(start)) => texel.widened(words[register], start),
            (register, None) => words[register],
        });
        Ok(selectors.map(|selector| choose(ir, ir.and(selector, 3), &components)))
    }

    fn deliver(self, cx: &mut Context, texel: Texel, components: [Value; 4]) -> Lifted {
        if cx.modifiers.flag("lds") {
            cx.wave.store(local::by_lane(cx), &components[..1]);
            return Ok(());
        }
        let mut words = cx.other_halves("vdata", self.registers())?;
        for (component, &value) in components[..self.components].iter().enumerate() {
            let (register, start) = self.place(component);
            let half =
                |start| cx.ir.replace_piece(words[register], start, 16, texel.narrowed(value));
            words[register] = start.map_or(value, half);
        }
        cx.set_data("vdata", &words)
    }
}
