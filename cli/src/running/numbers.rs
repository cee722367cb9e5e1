//! Numbers and bytes as people type them.

use anyhow::{Context, ensure};

/// Decimal, or hexadecimal after `0x`, with an optional sign.
pub fn parse_integer(text: &str) -> anyhow::Result<i128> {
    let lower = text.trim().to_ascii_lowercase().replace('_', "");
    let (sign, rest) = lower.strip_prefix('-').map_or((1, &*lower), |rest| (-1, rest));
    let (radix, digits) = rest.strip_prefix("0x").map_or((10, rest), |digits| (16, digits));
    let magnitude = u64::from_str_radix(digits, radix).ok();
    Ok(sign * i128::from(magnitude.with_context(|| format!("`{text}` is not a whole number"))?))
}

/// Bytes in memory order, as `01050002`, `01 05 00 02` or `[0x01,0x05,0x00,0x02]`.
pub fn parse_hex(text: &str) -> anyhow::Result<Vec<u8>> {
    let lower = text.to_ascii_lowercase();
    let mut bytes = Vec::new();
    for group in lower.split(|c: char| c.is_whitespace() || ",[]".contains(c)) {
        let digits = group.strip_prefix("0x").unwrap_or(group);
        ensure!(
            digits == group || digits.len() == 2,
            "`{group}` looks like a number; write its bytes in memory order, without 0x"
        );
        let nibbles: Option<Vec<u32>> = digits.chars().map(|digit| digit.to_digit(16)).collect();
        let nibbles = nibbles.filter(|nibbles| nibbles.len() % 2 == 0);
        let nibbles = nibbles.with_context(|| format!("`{group}` is not pairs of hex digits"))?;
        bytes.extend(nibbles.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8));
    }
    Ok(bytes)
}

/// A count of bytes.
pub fn parse_size(text: &str) -> anyhow::Result<u32> {
    parse_integer(text)?.try_into().ok().with_context(|| format!("{text} is not a size in bytes"))
}
