//! Matches what a user typed against kernels' names.

use std::collections::HashSet;

use anyhow::bail;
use cpp_demangle::{DemangleOptions, Symbol};

use crate::suggest;

/// How many names an error lists.
const SHOWN: usize = 8;

/// A C++ symbol as its source spells it. Any other name is returned as it is.
pub fn demangle(symbol: &str) -> String {
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let mut text = Bounded(String::with_capacity(2 * symbol.len()));
    match parsed.map(|parsed| parsed.structured_demangle(&mut text, &DemangleOptions::new())) {
        Some(Ok(())) => with_suffixes(&text.0),
        _ => symbol.to_owned(),
    }
}

/// `256u` for `(unsigned int)256`, as `c++filt` and profilers write it.
fn with_suffixes(name: &str) -> String {
    const SUFFIXES: [(&str, &str); 5] = [
        ("unsigned int)", "u"),
        ("long)", "l"),
        ("unsigned long)", "ul"),
        ("long long)", "ll"),
        ("unsigned long long)", "ull"),
    ];
    let (mut text, mut pieces) = (String::with_capacity(name.len()), name.split('('));
    text.extend(pieces.next());
    for piece in pieces {
        let suffixed = SUFFIXES.into_iter().find_map(|(cast, suffix)| {
            let piece = piece.strip_prefix(cast)?;
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
            (rest.len() < piece.len()).then(|| [&piece[..piece.len() - rest.len()], suffix, rest])
        });
        text.extend(suffixed.unwrap_or(["(", piece, ""]));
    }
    text
}

/// Tools differ in where they put spaces.
fn contains(readable: &str, part: &str) -> bool {
    readable.replace(' ', "").contains(&part.replace(' ', ""))
}

/// A symbol's function, with no namespace, template arguments or parameters.
pub fn short_name(symbol: &str) -> String {
    Name { symbol, readable: demangle(symbol) }.function().into()
}

/// Whether `part` is in a symbol or in its demangled form.
pub fn matches(symbol: &str, part: &str) -> bool {
    let part = part.trim_end_matches(".kd");
    symbol.contains(part) || contains(&demangle(symbol), part)
}

/// Back-references let a short symbol stand for an exponentially long name.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 1 << 16 { Err(std::fmt::Error) } else { Ok(()) }
    }
}

struct Name<'a> {
    symbol: &'a str,
    readable: String,
}

impl Name<'_> {
    /// `scale` of `void lib::scale<float>(float*)`.
    fn function(&self) -> &str {
        let name = self.readable.trim_start_matches("void ");
        let name = name.trim_start_matches("(anonymous namespace)::");
        let name = name.split(['<', '(']).next().unwrap_or(name);
        name.rsplit("::").next().unwrap_or(name)
    }
}

/// The one symbol that `wanted` means. A function's whole name wins over a part of another's.
pub fn choose<'a>(wanted: Option<&str>, symbols: &'a [String]) -> anyhow::Result<&'a str> {
    let mut seen = HashSet::new();
    let distinct = symbols.iter().filter(|&symbol| seen.insert(symbol));
    let all: Vec<Name> =
        distinct.map(|symbol| Name { symbol, readable: demangle(symbol) }).collect();
    if all.is_empty() {
        bail!("it has no kernels");
    }
    let part = wanted.unwrap_or_default().trim_end_matches(".kd");
    let mut found: Vec<&Name> =
        all.iter().filter(|name| name.readable == part || name.function() == part).collect();
    if found.is_empty() {
        found.extend(
            all.iter().filter(|name| name.symbol.contains(part) || contains(&name.readable, part)),
        );
    }
    match (&found[..], wanted) {
        ([only], _) => Ok(only.symbol),
        ([], _) => {
            let nearest = suggest::ranked(part, all.iter().map(Name::function));
            bail!("no kernel matches `{part}`; the nearest are:{}", list(&nearest, |name| name))
        }
        (_, None) => {
            bail!(
                "it has {} kernels; choose one with --kernel:{}",
                found.len(),
                list(&found, |name| &name.readable)
            )
        }
        (_, Some(_)) => {
            bail!("{} kernels match `{part}`:{}", found.len(), list(&found, |name| &name.readable))
        }
    }
}

fn list<T>(names: &[T], text: impl Fn(&T) -> &str) -> String {
    let mut text: String =
        names.iter().take(SHOWN).map(|name| format!("\n  {}", text(name))).collect();
    if names.len() > SHOWN {
        text += &format!("\n  and {} more", names.len() - SHOWN);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pick(wanted: Option<&str>) -> Result<String, String> {
        let symbols = [
            "_ZN3lib5scaleIfEEvPT_",
            "_ZN3lib5scaleIdEEvPT_",
            "_Z4scanPi",
            "scan_rows",
            "_Z4scanPi",
        ];
        choose(wanted, &symbols.map(String::from))
            .map(String::from)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn any_unambiguous_part_of_either_spelling_chooses() {
        assert_eq!(pick(Some("scale<double>")).unwrap(), "_ZN3lib5scaleIdEEvPT_");
        assert_eq!(pick(Some("scaleIf")).unwrap(), "_ZN3lib5scaleIfEEvPT_");
        assert_eq!(pick(Some("rows")).unwrap(), "scan_rows");
    }

    #[test]
    fn a_whole_name_wins_over_a_part_and_repeats_count_once() {
        assert_eq!(pick(Some("scan")).unwrap(), "_Z4scanPi");
    }

    #[test]
    fn numbers_are_spelled_as_cxxfilt_spells_them() {
        assert_eq!(demangle("_Z1fILj256ELln2ELm3EEvj"), "void f<256u, -2l, 3ul>(unsigned int)");
    }

    #[test]
    fn doubt_lists_the_candidates() {
        assert_eq!(
            pick(Some("scale")).unwrap_err(),
            "2 kernels match `scale`:\n  void lib::scale<float>(float*)\n  void lib::scale<double>(double*)"
        );
        assert!(pick(None).unwrap_err().starts_with("it has 4 kernels"));
        assert!(pick(Some("scan_rwos")).unwrap_err().contains("the nearest are:\n  scan_rows\n"));
    }
}
