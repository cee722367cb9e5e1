//! Numbers and bytes as people type them.

use anyhow::{Context, ensure};

use crate::input::hex::{self, Order};

/// Decimal, or hexadecimal after `0x`, with an optional sign.
pub fn parse_integer(text: &str) -> anyhow::Result<i128> {
    let lower = text.trim().to_ascii_lowercase().replace('_', "");
    let (sign, rest) = match lower.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, lower.strip_prefix('+').unwrap_or(&lower)),
    };
    let (radix, digits) = rest.strip_prefix("0x").map_or((10, rest), |digits| (16, digits));
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
    let magnitude = magnitude.with_context(|| format!("`{text}` is not a whole number"))?;
    ensure!(
        radix == 16 || magnitude < 8 || !digits.starts_with('0'),
        "`{text}` could be hex, octal or decimal; start it with 0x, or with no zero"
    );
    Ok(sign * i128::from(magnitude))
}

/// Bytes in memory order, in any spelling that `decode` takes, on any number of lines.
pub fn parse_hex(text: &str) -> anyhow::Result<Vec<u8>> {
    let lines = text.split(['\n', '\r']).map(|line| hex::bytes(line, Order::Memory));
    Ok(lines.collect::<Result<Vec<_>, _>>().map_err(anyhow::Error::msg)?.concat())
}

/// A count of bytes.
pub fn parse_size(text: &str) -> anyhow::Result<u32> {
    parse_integer(text)?.try_into().ok().with_context(|| format!("{text} is not a size in bytes"))
}
