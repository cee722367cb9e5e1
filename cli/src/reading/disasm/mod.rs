//! `wavelift disasm`: lists machine code in LLVM's syntax.

mod json;
mod listing;
mod memo;
mod page;
mod survey;
mod text;

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use wavelift_decoder::{Decoder, Target};
use wavelift_objects::{CodeObject, Section};

use self::json::Json;
use self::listing::{Doubts, Listing};
use self::page::Page;
use self::text::Text;
use crate::input::{Input, InputOptions};
use crate::outcome::{Outcome, not_done};
use crate::output::Format;

#[derive(Args)]
pub struct Disasm {
    /// A code object, an offload bundle, a program or library that embeds some, or assembly (.s)
    file: PathBuf,
    #[command(flatten)]
    input: InputOptions,
    /// List only this kernel: its name, or any unambiguous part of it
    #[arg(long)]
    kernel: Option<String>,
}

impl Disasm {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        let input = self.input.open(&self.file)?;
        let target: Target = input.target().processor.parse().map_err(not_done)?;
        let mut printer = Printer {
            out: Page::new(std::io::stdout().lock()),
            format,
            input: &input,
            decoder: Decoder::new(target),
            doubts: Doubts::default(),
            found_code: false,
        };
        let printed = if self.kernel.is_some() {
            let found = input.kernel(self.kernel.as_deref())?;
            printer.object(&found.object, found.kernel.code)
        } else {
            input.objects().try_for_each(|object| printer.object(&*object?, 0..u64::MAX))
        };
        // What came before a damaged code object is still printed.
        let flushed = printer.out.flush();
        printed.and(flushed.map_err(Into::into))?;
        if !printer.found_code {
            eprintln!("warning: {} has no instructions", self.file.display());
        }
        let Doubts { undecoded, unexplained } = printer.doubts;
        if undecoded > 0 {
            eprintln!("warning: words that are no {target} instruction: {undecoded}");
        }
        if unexplained > 0 {
            eprintln!(
                "warning: instructions with bits that their text does not show: {unexplained}"
            );
        }
        Ok(Outcome::Done)
    }
}

struct Printer<'a, W> {
    out: Page<W>,
    format: Format,
    input: &'a Input,
    decoder: Decoder<'a>,
    doubts: Doubts,
    found_code: bool,
}

impl<W: Write> Printer<'_, W> {
    /// Prints the object's code that lies within `wanted`.
    fn object(&mut self, object: &CodeObject, wanted: Range<u64>) -> anyhow::Result<()> {
        for section in object.sections().iter().filter(|section| section.executable) {
            let start = section.addresses.start;
            let range =
                wanted.start.max(start)..wanted.end.min(start + section.bytes().len() as u64);
            if !range.is_empty() {
                self.found_code = true;
                self.section(object, section, range)?;
            }
        }
        Ok(())
    }

    fn section(
        &mut self,
        object: &CodeObject,
        section: &Section,
        range: Range<u64>,
    ) -> anyhow::Result<()> {
        let offset = |address: u64| (address - section.addresses.start) as usize;
        let code = &section.bytes()[offset(range.start)..offset(range.end)];
        let lanes = self.input.lanes_in(object);
        let listing = Listing::new(object, range.start, code, self.decoder, lanes);
        let (out, doubts) = (&mut self.out, &mut self.doubts);
        match self.format {
            Format::Text => {
                text::heading(out, object, section)?;
                listing.print(&mut Text::new(out), doubts)
            }
            Format::Json => listing.print(&mut Json { out, place: object.place() }, doubts),
        }
    }
}
