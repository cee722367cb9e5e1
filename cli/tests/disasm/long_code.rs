//! Code that repeats itself, fills many pages of output, and is shared among threads.

use std::fmt::Write;

use wavelift_decoder::{Decoder, Target};

use crate::*;

/// Every form that is no branch, twice over, each followed by a word of noise.
fn forms_and_noise(target: Target) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    let forms = target.examples().filter(|form| form.branch_offset().is_none());
    let code = forms.flat_map(|form| form.bytes().chain(random.u32(..).to_le_bytes()));
    Vec::from_iter(code).repeat(2)
}

#[test]
fn each_line_is_what_decoding_it_alone_gives() {
    for &target in Target::ALL {
        let code = forms_and_noise(target);
        let listing = File::new("code", &code).listing(&["--raw", "--target", target.name()]);
        let mut address = 0;
        for line in listing.lines().filter(|line| line.starts_with('\t')) {
            let decoded = Decoder::new(target).decode(&code[address..]);
            let size = decoded.map_or(4, |instruction| instruction.size());
            let words =
                code[address..][..size].as_chunks().0.iter().copied().map(u32::from_le_bytes);
            let words = String::from_iter(words.map(|word| format!(" {word:08X}")));
            let comment = format!(" // {address:012X}:{words}");
            match decoded {
                Ok(it) if it.branch_offset().is_none() && it.unexplained().is_empty() => {
                    assert_eq!(line, format!("\t{:58}{comment}", it.to_string()), "{target}")
                }
                Ok(_) => assert!(line.contains(&comment), "{target}: {line}"),
                Err(error) => assert!(line.ends_with(&format!("{comment} ; {error}")), "{line}"),
            }
            address += size;
        }
        assert_eq!(address, code.len());
    }
}

#[test]
fn branches_keep_their_labels_all_through_a_long_listing() {
    const FUNCTIONS: u32 = 128;
    const BYTES: u32 = 8192;
    let (mut source, mut expected) = (String::new(), Vec::new());
    for number in 0..FUNCTIONS {
        // Backwards, to its own symbol, and into the middle of the next function or the last but one.
        let other = if number + 1 < FUNCTIONS { number + 1 } else { number - 1 };
        let [own, far] = [number, other].map(|number| format!(".L{:X}", number * BYTES + 4));
        let lines = [
            format!("f{number}:"),
            "s_nop 1".into(),
            format!("{own}:"),
            format!("s_cbranch_scc0 {own}"),
            format!("s_cbranch_scc1 f{number}"),
            format!("s_branch {far}"),
        ];
        writeln!(source, "{}\n.rept {}\ns_nop 0\n.endr", lines.join("\n"), BYTES / 4 - 4).unwrap();
        expected.extend(lines);
    }
    let mut lines = File::new("long.s", source).code(&[]);
    assert_eq!(lines.len() as u32, FUNCTIONS * (BYTES / 4 + 2));
    lines.retain(|line| line != "s_nop 0");
    assert_eq!(lines, expected);
}
