//! The listing as JSON, one object a line.

use std::io::Write;

use serde::Serialize;
use wavelift_objects::Place;

use super::listing::{Content, Line, Listing, Plain, Sink};

#[derive(Default, Serialize)]
struct Row<'a> {
    object: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    compressed_bundle: Option<u64>,
    address: u64,
    size: usize,
    bytes: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unexplained: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    branch_target: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relocations: Vec<Relocation<'a>>,
}

#[derive(Serialize)]
struct Relocation<'a> {
    address: u64,
    kind: String,
    symbol: &'a str,
    addend: i64,
}

pub struct Json<'a, W> {
    pub out: &'a mut W,
    /// Where the code object is.
    pub place: Place,
}

impl<W: Write> Json<'_, W> {
    fn write(&mut self, address: u64, bytes: &[u8], mut row: Row) -> anyhow::Result<()> {
        (row.object, row.compressed_bundle) = (self.place.offset, self.place.compressed_bundle);
        (row.address, row.size) = (address, bytes.len());
        row.bytes.reserve(2 * bytes.len());
        let digits = bytes.iter().flat_map(|byte| [byte / 16, byte % 16]);
        row.bytes.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
        Ok(crate::output::json_line(self.out, &row)?)
    }
}

impl<W: Write> Sink for Json<'_, W> {
    fn plain(&mut self, _: &Listing, line: Plain) -> anyhow::Result<()> {
        let Plain { address, known, memo, branch_target } = line;
        let (text, unexplained) = (Some(memo.text(known)), Some(Vec::new()));
        let row = Row { text, unexplained, branch_target, ..Row::default() };
        self.write(
            address,
            &known.words().map(u32::to_le_bytes).as_flattened()[..known.size()],
            row,
        )
    }

    fn line(&mut self, _: &Listing, line: &Line) -> anyhow::Result<()> {
        let (text, unexplained, error) = match &line.content {
            Content::Instruction(it, bits) => {
                (Some(it.to_string()), Some(bits.ones().collect()), None)
            }
            Content::Undecoded(error) => (None, None, Some(error.to_string())),
            Content::Data => (None, None, None),
        };
        let relocations = line.relocations.iter().map(|row| Relocation {
            address: row.address,
            kind: row.kind.to_string(),
            symbol: &row.symbol,
            addend: row.addend,
        });
        let row = Row {
            symbols: line.symbols.iter().map(|symbol| &*symbol.name).collect(),
            text: text.as_deref(),
            unexplained,
            error,
            branch_target: line.branch_target(),
            relocations: relocations.collect(),
            ..Row::default()
        };
        self.write(line.address, line.bytes, row)
    }
}
