//! `wavelift disasm` beside `llvm-objdump -d`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use wavelift_objects::CodeObject;

use crate::{Options, heading, library, process, row};

/// The size of a code object at which starting the process still counts.
const MODEST_BYTES: usize = 1 << 20;

pub fn run(options: &Options, folder: &Path) -> anyhow::Result<()> {
    let (sparse, random) = (library::path("ROCSPARSE")?, library::path("ROCRAND")?);
    let output = if options.to_file { "a file" } else { process::NOWHERE };
    heading(
        &format!("`disasm` to {output}, best of {}. The goal is 20× faster.", options.runs),
        &[
            "Code object",
            "Target",
            "MB",
            "Instructions",
            "Wall, ms",
            "LLVM's",
            "Faster",
            "CPU, ms",
            "LLVM's",
            "Faster",
        ],
    );
    for target in &options.targets {
        let (sparse, random) =
            (library::objects(&sparse, target)?, library::objects(&random, target)?);
        let modest = sparse.iter().min_by_key(|object| object.file().len().abs_diff(MODEST_BYTES));
        let chosen = [
            ("rocSPARSE, most code", sparse.iter().max_by_key(code_bytes)),
            ("rocSPARSE, nearest 1 MB", modest),
            ("rocRAND", random.iter().max_by_key(code_bytes)),
        ];
        for (name, object) in chosen {
            let object = object.context("there is no code object")?;
            let figures = measure(options, object, folder).context(format!("{name}, {target}"))?;
            row(&[vec![name.into(), target.clone()], figures].concat());
        }
    }
    Ok(())
}

fn code_bytes(object: &&CodeObject) -> usize {
    object.sections().iter().filter(|it| it.executable).map(|it| it.bytes().len()).sum()
}

fn measure(options: &Options, object: &CodeObject, folder: &Path) -> anyhow::Result<Vec<String>> {
    let (file, listing) = (library::extract(object, folder)?, folder.join("listing"));
    let (mut ours, mut peer) =
        (Command::new(&options.wavelift), library::objdump(std::slice::from_ref(&file))?);
    ours.arg("disasm").arg(&file);
    let text = |command: &mut Command| {
        process::run(command, &listing)?;
        anyhow::Ok(fs::read_to_string(&listing)?)
    };
    let count = compare(&text(&mut ours)?, &text(&mut peer)?)?;
    let output = if options.to_file { &listing } else { Path::new(process::NOWHERE) };
    let [ours, peer] = process::race([&mut ours, &mut peer], output, options.runs)?;
    let mut cells = vec![format!("{:.1}", object.file().len() as f64 / 1e6), count.to_string()];
    for (ours, peer) in [(ours.wall, peer.wall), (ours.cpu, peer.cpu)] {
        cells.extend([
            format!("{:.1}", ours * 1e3),
            format!("{:.0}", peer * 1e3),
            format!("{:.1}×", peer / ours),
        ]);
    }
    Ok(cells)
}

/// An instruction's line, in either listing.
struct Line<'a> {
    text: &'a str,
    address: u64,
    words: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
        let (address, rest) = comment.split_once(':')?;
        let address = u64::from_str_radix(address.trim(), 16).ok()?;
        let words = rest.split([';', '<']).next()?.split_whitespace().collect();
        Some(Line { text: text.trim(), address, words })
    }

    /// The text with a branch's label as LLVM has it: a distance in words, in 16 bits.
    fn numbered(&self, labels: &HashMap<&str, u64>) -> String {
        let next = self.address + 4 * self.words.len() as u64;
        let branch = self.text.rsplit_once(' ').and_then(|(head, name)| {
            Some(format!("{head} {}", (labels.get(name)?.wrapping_sub(next) / 4) as u16))
        });
        branch.unwrap_or_else(|| self.text.into())
    }
}

/// Checks that both list the same instructions in the same words, and counts them.
fn compare(ours: &str, peer: &str) -> anyhow::Result<usize> {
    let (mut labels, mut address) = (HashMap::new(), 0);
    for line in ours.lines().rev() {
        match Line::parse(line) {
            Some(line) => address = line.address,
            None => labels.extend(line.strip_suffix(':').map(|name| (name, address))),
        }
    }
    // LLVM leaves out the zeros that pad functions.
    let lines =
        |text| str::lines(text).filter_map(Line::parse).filter(|it| it.words != ["00000000"]);
    let (mut ours, mut count) = (lines(ours), 0);
    for theirs in lines(peer) {
        let line = ours.next().context("our listing ends early")?;
        let got = (line.address, &line.words, &*line.numbered(&labels));
        let expected = (theirs.address, &theirs.words, theirs.text);
        ensure!(got == expected, "we list {got:x?} where LLVM lists {expected:x?}");
        count += 1;
    }
    ensure!(count > 0 && ours.next().is_none(), "LLVM's listing ends early");
    Ok(count)
}
