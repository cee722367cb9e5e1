//! `wavelift census`, which translates every kernel, beside `llvm-objdump -d` printing them.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use serde_json::Value;

use crate::{Options, heading, library, process, row};

pub fn run(options: &Options, folder: &Path) -> anyhow::Result<()> {
    let (path, report) = (library::path("ROCSPARSE")?, folder.join("report"));
    heading(
        "`census` of rocSPARSE, one run. The goal is at most 2× LLVM's time, in under 1,000 MB.",
        &[
            "Target",
            "Code objects",
            "Kernels",
            "Wall, s",
            "LLVM's",
            "Ratio",
            "CPU, s",
            "LLVM's",
            "Ratio",
            "MB besides mapped files",
        ],
    );
    for target in &options.targets {
        let (mut files, mut kernels) = (Vec::new(), 0);
        let objects = library::objects(&path, target)?;
        let total = objects.len();
        let count = options.objects.map_or(total, |most| most.get().min(total));
        for object in (0..count).map(|index| &objects[index * total / count]) {
            files.push(library::extract(object, folder)?);
            kernels += object.kernels().len();
        }
        let mut census = Command::new(&options.wavelift);
        census.args(["census", "--json", "--target", target]);
        census.args(if count == total { std::slice::from_ref(&path) } else { &files });
        let (ours, memory) = process::run_watched(&mut census, &report)?;
        let counts = &serde_json::from_slice::<Value>(&fs::read(&report)?)?["kernels"];
        let is_whole = counts["total"] == kernels && counts["complete"] == kernels;
        ensure!(is_whole, "{target} has {kernels} kernels, and the census says {counts}");
        let peer = process::run(&mut library::objdump(&files)?, process::NOWHERE.as_ref())?;
        files.iter().try_for_each(fs::remove_file)?;

        let mut cells = vec![target.clone(), format!("{count} of {total}"), kernels.to_string()];
        for (ours, peer) in [(ours.wall, peer.wall), (ours.cpu, peer.cpu)] {
            cells.extend([
                format!("{ours:.2}"),
                format!("{peer:.2}"),
                format!("{:.2}×", ours / peer),
            ]);
        }
        cells.push(format!("{:.0}", memory / 1e6));
        row(&cells);
    }
    Ok(())
}
