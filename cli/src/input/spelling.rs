//! Turns assembly as people paste and type it into what LLVM's assembler reads, line for line.
//!
//! The assembler takes a mnemonic in upper case, but takes `V1` for the name of a symbol.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use wavelift_decoder::{Opcode, Target};
use wavelift_encoding::table::{Field, Meaning, operation};

/// The text with `llvm-objdump`'s headings as labels, and with registers, modifiers and directives
/// in lower case. A name that the text uses outside instructions keeps its case.
pub fn respell(source: &str) -> String {
    let mut names = HashSet::new();
    for line in source.lines().map(Line::of) {
        names.extend(words(line.labels));
        if !line.is_instruction() {
            names.extend(words(line.operands));
            names.extend(line.operands.trim_start().starts_with('=').then_some(line.first));
        }
    }
    // What another file defines cannot be known here.
    let folds = !source.contains(".include");
    let mut text = String::with_capacity(source.len());
    for line in source.lines() {
        match heading(line) {
            Some(label) => text += &label,
            None if folds => Line::of(line).write(&names, &mut text),
            None => text += line,
        }
        text.push('\n');
    }
    text
}

/// Whether it is spelled as a register is, in either case.
pub fn is_register(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let file = word.trim_end_matches(|it: char| it.is_ascii_digit());
    (file != word && FILES.contains(&file)) || SPECIAL.contains(&*word)
}

const FILES: [&str; 4] = ["v", "s", "a", "ttmp"];

static SPECIAL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let sources = Target::ALL.iter().flat_map(|target| target.tables().common.sources.iter());
    let names = sources.flat_map(|source| match &source.meaning {
        Meaning::Special { single, pair } => [Some(&**single), pair.as_deref()],
        _ => [None; 2],
    });
    names.flatten().collect()
});

/// The other words that operands and modifiers are spelled with.
static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let choices = |field: &'static Field| field.choices.iter().map(|choice| &*choice.1);
    let mut texts = vec!["neg abs sext lit off"];
    for tables in Target::ALL.iter().map(|target| target.tables()) {
        for spelling in tables.common.notations.iter().flat_map(|it| it.spellings.iter()) {
            texts.push(&spelling.before);
            texts.extend(spelling.parts.iter().map(|part| &*part.before));
        }
        for family in tables.families.iter() {
            texts.extend(family.operands.iter().flat_map(|operand| choices(&operand.field)));
            for modifier in family.modifiers.iter() {
                texts.push(&modifier.before);
                texts.extend(modifier.field().into_iter().flat_map(choices));
            }
        }
    }
    texts.into_iter().flat_map(words).chain(FILES).collect()
});

fn is_name_char(it: char) -> bool {
    it.is_ascii_alphanumeric() || "_.$@\\".contains(it)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_name_char(it)).filter(|word| !word.is_empty())
}

fn is_opcode(word: &str) -> bool {
    Opcode::from_name(operation(&word.to_ascii_lowercase())).is_some()
}

/// What stands for a line of `llvm-objdump` that is not an instruction.
fn heading(line: &str) -> Option<Cow<'static, str>> {
    let line = line.trim();
    if line.starts_with("Disassembly of section ") || line.ends_with("file format elf64-amdgpu") {
        return Some("".into());
    }
    let (address, name) = line.strip_suffix(">:")?.split_once(" <")?;
    address.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| format!("\"{name}\":").into())
}

/// The parts of a line, which together are all of it.
struct Line<'a> {
    labels: &'a str,
    first: &'a str,
    operands: &'a str,
    /// A comment, or a string and all after it.
    rest: &'a str,
}

impl<'a> Line<'a> {
    fn of(line: &'a str) -> Self {
        let end = line.find([';', '"']).into_iter().chain(line.find("//")).min();
        let (code, rest) = line.split_at(end.unwrap_or(line.len()));
        let mut statement = code.trim_start();
        while let Some(after) = statement.trim_start_matches(is_name_char).strip_prefix(':') {
            statement = after.trim_start();
        }
        let operands = statement.trim_start_matches(is_name_char);
        let (labels, first) =
            (&code[..code.len() - statement.len()], &statement[..statement.len() - operands.len()]);
        Line { labels, first, operands, rest }
    }

    fn is_instruction(&self) -> bool {
        is_opcode(self.first)
    }

    fn write(&self, names: &HashSet<&str>, text: &mut String) {
        let start = text.len();
        text.extend([self.labels, self.first, self.operands]);
        let mut fold = |word: &str, is_known: &dyn Fn(&str) -> bool| {
            let is_upper = word.contains(|it: char| it.is_ascii_uppercase());
            if is_upper && !names.contains(word) && is_known(&word.to_ascii_lowercase()) {
                let at = start + (word.as_ptr().addr() - self.labels.as_ptr().addr());
                text[at..at + word.len()].make_ascii_lowercase();
            }
        };
        fold(self.first, &|word| word.starts_with('.') || is_opcode(word));
        if self.is_instruction() {
            for word in words(self.operands) {
                fold(word, &|word| {
                    let whole = word.strip_suffix(".l").or(word.strip_suffix(".h")).unwrap_or(word);
                    is_register(whole) || KEYWORDS.contains(word) || is_opcode(word)
                });
            }
        }
        // Web pages indent with spaces that do not break.
        if text[start..].contains('\u{a0}') {
            let plain = text[start..].replace('\u{a0}', " ");
            text.replace_range(start.., &plain);
        }
        *text += self.rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_assemblers_own_words_change_case() {
        for (typed, read) in [
            (
                "\u{a0}Top: V_ADD_F32 V0, -ABS(S1), V2 CLAMP ; V3",
                " Top: v_add_f32 v0, -abs(s1), v2 clamp ; V3",
            ),
            ("S_MOV_B64 S[0:1], EXEC\n.LONG 1", "s_mov_b64 s[0:1], exec\n.long 1"),
            ("S_WAITCNT VMCNT(0)", "s_waitcnt vmcnt(0)"),
            ("S_GETREG_B32 S0, HWREG(HW_REG_MODE)", "s_getreg_b32 s0, hwreg(HW_REG_MODE)"),
            ("0000000000001600 <add>:", "\"add\":"),
        ] {
            assert_eq!(respell(typed).trim_end(), read);
        }
        for kept in [
            "V1: s_branch V1\n",
            ".set OFFSET, 4\nds_read_b32 v0, v0 offset:OFFSET\n",
            ".LEN = 4\nA0 = 1\ns_add_u32 s0, A0, S1@rel32@lo\n",
            ".include \"names.s\"\ns_mov_b32 s0, OFFSET\n",
            ".ascii \"V1\u{a0}\"\n",
        ] {
            assert_eq!(respell(kept), kept);
        }
    }
}
