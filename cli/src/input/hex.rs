//! Reads instruction bytes as people and tools write them.

/// What a line's digits are, unless the line itself says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Bytes, first in memory first.
    Memory,
    /// Words of 32 bits, each with its most significant digit first.
    Words,
}

/// The bytes of one line, in memory order: `01050002`, `01 05 00 02` or `[0x01,0x05,0x00,0x02]`.
/// A line of a listing gives the bytes in its comment, and a heading or a label gives none.
pub fn bytes(line: &str, order: Order) -> Result<Vec<u8>, String> {
    let line = line.trim_start_matches('\u{feff}').to_ascii_lowercase();
    let (code, comment) = split_comment(&line);
    let code = code.trim();
    if let Some(listed) = listed(comment) {
        return Ok(listed);
    }
    if let Some((_, list)) = line.split_once("encoding:") {
        if groups(list).any(|group| group.len() == 1 || group.len() == 10) {
            return Err(
                "some of its bytes are fixups, which the assembler has yet to fill in".into()
            );
        }
        return digits(list, Order::Memory);
    }
    match code.split_once(char::is_whitespace).unwrap_or((code, "")) {
        (".long", list) => numbers(list, Order::Words),
        (".byte", list) => numbers(list, Order::Memory),
        (".text" | ".amdgcn_target", _) => Ok(Vec::new()),
        _ if is_heading(code) => Ok(Vec::new()),
        (first, _) if first.len() > 3 && first.strip_suffix(':').is_some_and(is_hex) => {
            Err(format!("{} could be an address or bytes; leave out an address", shown(first)))
        }
        _ => digits(code, order),
    }
}

/// A comment starts the line or follows a space, so that `01;05` is not taken for one byte.
fn split_comment(line: &str) -> (&str, &str) {
    let starts = |&at: &usize| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    let marks = line.match_indices([';', '#']).map(|(at, _)| at).find(starts);
    line.split_at(marks.into_iter().chain(line.find("//")).min().unwrap_or(line.len()))
}

fn is_heading(code: &str) -> bool {
    let is_label = code.ends_with(':')
        && !code.contains(char::is_whitespace)
        && code.matches(':').count() == 1;
    is_label
        || code.ends_with(">:")
        || code.starts_with("disassembly of section ")
        || code.contains("file format elf")
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The comment of `llvm-objdump` and `disasm`: an address, whole words, and any odd bytes.
fn listed(comment: &str) -> Option<Vec<u8>> {
    let (address, rest) = comment.strip_prefix("//")?.trim_start().split_once(':')?;
    let mut bytes = Vec::new();
    for group in rest.split_whitespace().take_while(|it| is_hex(it) && matches!(it.len(), 2 | 8)) {
        bytes.extend(&u32::from_str_radix(group, 16).ok()?.to_le_bytes()[..group.len() / 2]);
    }
    (is_hex(address) && address.len() >= 8 && !bytes.is_empty()).then_some(bytes)
}

fn groups(list: &str) -> impl Iterator<Item = &str> {
    let list = list.strip_prefix("b'").or_else(|| list.strip_prefix("b\"")).unwrap_or(list);
    let parts = list.split(|it: char| it.is_whitespace() || ",;:[]{}()'\"\\".contains(it));
    parts.filter(|it| !it.is_empty())
}

/// What follows `0x`, or the `x` of `\x`.
fn prefixed(group: &str) -> Option<&str> {
    group.strip_prefix("0x").or_else(|| group.strip_prefix('x'))
}

fn shown(group: &str) -> String {
    format!("{:?}", group.chars().take(40).collect::<String>())
}

/// To the assembler, a number with no `0x` is decimal.
fn numbers(list: &str, order: Order) -> Result<Vec<u8>, String> {
    match groups(list).find(|group| prefixed(group).is_none()) {
        Some(group) => Err(format!("{} is not hex; write it with 0x", shown(group))),
        None => digits(list, order),
    }
}

fn digits(list: &str, order: Order) -> Result<Vec<u8>, String> {
    let has_prefix = groups(list).any(|group| prefixed(group).is_some());
    let mut bytes = Vec::new();
    for group in groups(list) {
        let digits = prefixed(group).unwrap_or(group);
        let fault = |why: &str| Err(format!("{} {why}", shown(group)));
        let number = |digits| u32::from_str_radix(digits, 16).unwrap_or_default();
        match (order, digits.len()) {
            _ if !is_hex(digits) => return fault("is not hex"),
            // In a list for C or Python, it is decimal.
            _ if has_prefix && digits == group && group != "0" => {
                return fault("has no 0x where others have, so it could be hex or decimal");
            }
            (Order::Words, count) if count == 8 || has_prefix && count < 8 => {
                bytes.extend(number(digits).to_le_bytes());
            }
            (Order::Words, _) => return fault("is not a word of eight digits"),
            (Order::Memory, 1 | 2) if has_prefix => bytes.push(number(digits) as u8),
            (Order::Memory, _) if has_prefix => {
                return fault(
                    "could be a number or bytes in memory order, which are each other's reverse; \
                     write bytes without 0x, or a 32-bit word after .long",
                );
            }
            (Order::Memory, count) if count % 2 == 1 => {
                return fault("has an odd number of digits");
            }
            (Order::Memory, count) => {
                bytes.extend((0..count).step_by(2).map(|at| number(&digits[at..at + 2]) as u8));
            }
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_gives_the_same_bytes() {
        for line in [
            "0105000a",
            "\u{feff}0105000A\r",
            " 01\u{a0}05\t00 0a ",
            "0105 000a # a note: 12",
            "0105000a // add: 12",
            "01:05;00,0a",
            "[0x01,0x05,0x00,0x0a]",
            "{0x1, 0X5, 0, 0xA};",
            r"b'\x01\x05\x00\x0a'",
            ".long 0xa000501",
            ".byte 0x01, 0x05, 0x00, 0x0a ; bytes",
            "v_mul_f32_e32 v0, v1, v2 ; encoding: [0x01,0x05,0x00,0x0a]",
            "\tv_mul_f32_e32 v0, v1, v2  // 000000001604: 0A000501 <kernel+0x4>",
            "\t.long 0x0a000501  // 000000001604: 0A000501 reserved value",
        ] {
            assert_eq!(bytes(line, Order::Memory).unwrap(), [1, 5, 0, 10], "{line}");
        }
        for line in ["0A000501", "0xa000501,", "; encoding: [0x01,0x05,0x00,0x0a]"] {
            assert_eq!(bytes(line, Order::Words).unwrap(), [1, 5, 0, 10], "{line}");
        }
    }

    #[test]
    fn the_other_lines_of_a_listing_have_no_bytes() {
        let lines = "a.co:\tfile format elf64-amdgpu|Disassembly of section .text:|face:|.L10:|\
            0000000000001600 <add(int, int)>:|// Section .text, for gfx900|\t.text|; %bb.0:";
        for line in lines.split('|') {
            assert_eq!(bytes(line, Order::Memory), Ok(Vec::new()), "{line}");
        }
    }

    #[test]
    fn a_fault_names_the_text_and_the_cause() {
        for (line, fault) in [
            ("01 0g", "\"0g\" is not hex"),
            ("0105000", "\"0105000\" has an odd number of digits"),
            ("0x02000501", "\"0x02000501\" could be a number or bytes"),
            ("0x01, 0x05, 0, 10", "\"10\" has no 0x"),
            (".long 12345678", "\"12345678\" is not hex"),
            ("00000000: 0105 0002", "\"00000000:\" could be an address"),
            ("s_branch x ; encoding: [A,A,0x82,0xbf]", "some of its bytes are fixups"),
        ] {
            assert!(bytes(line, Order::Memory).unwrap_err().starts_with(fault), "{line}");
        }
    }
}
