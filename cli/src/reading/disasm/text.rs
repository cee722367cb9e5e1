//! The readable listing. It is valid input to `llvm-mc`, and its columns are `llvm-objdump`'s.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::io::{self, Write as _};

use wavelift_objects::{CodeObject, Section, SymbolKind};

use super::listing::{Content, Line, Listing, Plain, Sink};
use super::memo::TEXT_BLOCK;
use super::page::{Page, ROOM};
use crate::input::demangle;

/// The text is padded with these, so that comments line up.
const PADDING: &str = "                                                          ";

const WORD_COLUMNS: usize = " 01234567".len();

pub fn heading(out: &mut impl io::Write, object: &CodeObject, section: &Section) -> io::Result<()> {
    let (name, target, place) = (section.name.escape_debug(), object.target(), object.place());
    match place == Default::default() {
        true => writeln!(out, "// Section {name}, for {target}"),
        false => writeln!(out, "\n// Section {name} of the code object at {place}, for {target}"),
    }
}

pub struct Text<'a, W> {
    page: &'a mut Page<W>,
    scratch: String,
}

impl<'a, W> Text<'a, W> {
    pub fn new(page: &'a mut Page<W>) -> Self {
        Text { page, scratch: String::new() }
    }
}

impl<W: io::Write> Sink for Text<'_, W> {
    #[inline(always)]
    fn plain(&mut self, listing: &Listing, line: Plain) -> anyhow::Result<()> {
        let Plain { address, known, memo, branch_target } = line;
        if listing.is_label(address) {
            self.page.room(|room| {
                let end = put_label(room, 0, address);
                put(room, end, b":\n")
            })?;
        }
        let length = known.fixed_length();
        if length > TEXT_BLOCK {
            write!(self.page, "\t{}", &memo.text(known)[..length])?;
            return Ok(self.page.room(|room| {
                let end = branch_target.map_or(0, |target| put_label(room, 0, target));
                put_comment(room, end, line)
            })?);
        }
        Ok(self.page.room(|room| {
            let start = put(room, 0, b"\t");
            put(room, start, memo.block(known));
            let end =
                branch_target.map_or(start + length, |it| put_label(room, start + length, it));
            put(room, end, PADDING.as_bytes());
            put_comment(room, end.max(start + PADDING.len()), line)
        })?)
    }

    #[inline(never)]
    fn line(&mut self, listing: &Listing, line: &Line) -> anyhow::Result<()> {
        self.scratch.clear();
        write_line(&mut self.scratch, listing, line)?;
        Ok(self.page.write_all(self.scratch.as_bytes())?)
    }
}

/// Puts `bytes` at `at`, and gives their end.
#[inline(always)]
fn put(room: &mut [u8; ROOM], at: usize, bytes: &[u8]) -> usize {
    room[at..at + bytes.len()].copy_from_slice(bytes);
    at + bytes.len()
}

fn put_label(room: &mut [u8; ROOM], at: usize, address: u64) -> usize {
    let at = put(room, at, b".L");
    let unused = (address | 1).leading_zeros() / 4;
    let digits = address << (4 * unused);
    let middle = put(room, at, &hex((digits >> u32::BITS) as u32));
    put(room, middle, &hex(digits as u32)) - unused as usize
}

#[inline(always)]
fn put_comment(room: &mut [u8; ROOM], at: usize, Plain { address, known, .. }: Plain) -> usize {
    let colon = put(room, at, b" // 000000000000");
    put(room, colon - 8, &hex(address as u32));
    if address > u32::MAX.into() {
        put(room, colon - 12, &hex((address >> u32::BITS) as u32)[4..]);
    }
    let start = put(room, colon, b":");
    let mut put_word = |index: usize| {
        let at = put(room, start + index * WORD_COLUMNS, b" ");
        put(room, at, &hex(known.words()[index]));
    };
    // A second word too many costs less than a wrong guess at whether there is one.
    let count = known.size() / 4;
    (0..2).for_each(&mut put_word);
    (2..count).for_each(put_word);
    put(room, start + count * WORD_COLUMNS, b"\n")
}

fn write_line(out: &mut String, listing: &Listing, line: &Line) -> fmt::Result {
    labels(out, listing, line)?;
    out.push('\t');
    let start = out.len();
    let target = line.branch_target();
    let label = target.and_then(|target| label(listing, target));
    match &line.content {
        Content::Instruction(instruction, _) => {
            instruction.write_text(out, label.as_ref().map(|label| label as _))?
        }
        Content::Undecoded(_) | Content::Data => data(out, line.bytes)?,
    }
    out.push_str(PADDING.get(out.len() - start..).unwrap_or_default());
    out.push_str(" // ");
    push_hex(out, line.address, 12);
    out.push(':');
    for word in line.bytes.chunks(4) {
        out.push(' ');
        push_hex(
            out,
            word.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)),
            word.len() * 2,
        );
    }
    if let (Some(target), None) = (target, label) {
        write!(out, " ; leads to {target:#x}, where no listed instruction starts")?;
    }
    remarks(out, line)?;
    out.push('\n');
    Ok(())
}

/// The name by which branches call `address`, if a line starts there.
fn label<'a>(listing: &Listing<'a>, address: u64) -> Option<Cow<'a, str>> {
    listing.is_label(address).then(|| match listing.symbols_at(address).first() {
        Some(symbol) => spelling(&symbol.name),
        None => format!(".L{address:X}").into(),
    })
}

fn labels(out: &mut String, listing: &Listing, line: &Line) -> fmt::Result {
    if line.symbols.first().is_some_and(|symbol| symbol.kind != SymbolKind::Label) {
        out.push('\n');
    }
    for symbol in line.symbols {
        let readable = demangle(&symbol.name);
        if readable != symbol.name {
            let is_printable = all(&readable, |c| (b' '..=b'~').contains(&c));
            let shown =
                if is_printable { readable } else { readable.replace(char::is_control, " ") };
            writeln!(out, "// {shown}")?;
        }
        writeln!(out, "{}:", spelling(&symbol.name))?;
    }
    if line.symbols.is_empty() && listing.is_label(line.address) {
        writeln!(out, ".L{:X}:", line.address)?;
    }
    Ok(())
}

fn data(out: &mut String, bytes: &[u8]) -> fmt::Result {
    if let Ok(word) = bytes.try_into() {
        return write!(out, ".long {:#010x}", u32::from_le_bytes(word));
    }
    let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    write!(out, ".byte {}", bytes.join(", "))
}

fn remarks(out: &mut String, line: &Line) -> fmt::Result {
    match &line.content {
        Content::Instruction(_, unexplained) => {
            for (index, bit) in unexplained.ones().enumerate() {
                write!(out, "{}{bit}", if index == 0 { " ; unexplained bits: " } else { ", " })?;
            }
        }
        Content::Undecoded(error) => write!(out, " ; {error}")?,
        Content::Data => {}
    }
    for row in line.relocations {
        write!(out, " ; {} {}{:+}", row.kind, spelling(&row.symbol), row.addend)?;
    }
    Ok(())
}

/// A symbol as the assembler would take it. Quoting also keeps control characters off the terminal.
fn spelling(name: &str) -> Cow<'_, str> {
    let is_plain =
        all(name, |c| c.is_ascii_alphanumeric() | (c == b'_') | (c == b'.') | (c == b'$'));
    match is_plain && !name.starts_with(|c: char| c.is_ascii_digit()) {
        true => name.into(),
        false => format!("{name:?}").into(),
    }
}

/// Names are long, and with no early exit many bytes are tested at a time.
fn all(text: &str, holds: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |so_far, byte| so_far & holds(byte))
}

/// The last `digits` digits of `value`.
fn push_hex(out: &mut String, value: u64, digits: usize) {
    let all = [(value >> u32::BITS) as u32, value as u32].map(hex);
    out.extend(all.as_flattened()[16 - digits..].iter().copied().map(char::from));
}

#[inline(always)]
fn hex(word: u32) -> [u8; 8] {
    static PAIRS: [u16; 256] = {
        let (digits, mut pairs, mut byte) = (b"0123456789ABCDEF", [0; 256], 0);
        while byte < pairs.len() {
            pairs[byte] = u16::from_be_bytes([digits[byte / 16], digits[byte % 16]]);
            byte += 1;
        }
        pairs
    };
    let pairs = word.to_be_bytes().map(|byte| PAIRS[usize::from(byte)].to_be_bytes());
    std::array::from_fn(|at| pairs[at / 2][at % 2])
}
