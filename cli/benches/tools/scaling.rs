//! `wavelift translate` of a kernel, beside the same for one ten times as long.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;
use wavelift_probes::compile::{self, Wave};

use crate::process::{self, Cost};
use crate::shapes::{SHAPES, Shape};
use crate::{Options, heading, row};

const FACTOR: usize = 10;

/// The value of `--mapping`, and the mapping that has to come of it.
const MAPPINGS: [(&str, &str); 2] = [("auto", "narrow"), ("exact", "exact")];

pub fn run(options: &Options, folder: &Path) -> anyhow::Result<()> {
    let shapes = Vec::from_iter(SHAPES.iter().filter(|it| it.name.contains(&options.shape)));
    let names = Vec::from_iter(SHAPES.iter().map(|shape| shape.name)).join(", ");
    ensure!(!shapes.is_empty(), "no shape matches `{}`; there are: {names}", options.shape);
    let (short, long) = (options.instructions, FACTOR * options.instructions);
    heading(
        &format!(
            "`translate` of {short} and of {long} instructions, best of {}. The goal is at most 12×. \
             A net ratio leaves out what an empty kernel costs.",
            options.runs
        ),
        &[
            "Shape", "Target", "Mapping", "Wall, ms", "Ratio", "CPU, ms", "Ratio", "Net",
            "Peak MB", "Ratio", "Net",
        ],
    );
    for shape in shapes {
        for target in &options.targets {
            for mapping in MAPPINGS {
                let names = [shape.name, target, mapping.1].map(String::from);
                let costs =
                    measure(options, shape, target, mapping, folder).context(names.join(", "))?;
                let figures = |figure: fn(Cost) -> f64| {
                    let [empty, short, long] = costs.map(figure);
                    let net = (long - empty) / (short - empty);
                    [
                        format!("{short:.0}, {long:.0}"),
                        format!("{:.1}×", long / short),
                        format!("{net:.1}×"),
                    ]
                };
                let (wall, cpu) = (figures(|it| it.wall * 1e3), figures(|it| it.cpu * 1e3));
                row(&[&names, &wall[..2], &cpu, &figures(|it| it.memory / 1e6)].concat());
            }
        }
    }
    Ok(())
}

/// The costs of an empty kernel, the short one and the long one.
fn measure(
    options: &Options,
    shape: &Shape,
    target: &str,
    (flag, mapping): (&str, &str),
    folder: &Path,
) -> anyhow::Result<[Cost; 3]> {
    let repeats = options.instructions.div_ceil(shape.instructions());
    let file = |repeats: usize, extension: &str| folder.join(format!("{repeats}.{extension}"));
    let translate = |repeats: usize| {
        let source = shape.kernel(target, repeats)?;
        fs::write(
            file(repeats, "co"),
            compile::assemble(&source, shape.name.as_ref(), target, Wave::Native)?,
        )?;
        let mut command = Command::new(&options.wavelift);
        command.arg("translate").arg(file(repeats, "co")).arg("--output").arg(file(repeats, "spv"));
        command.args(["--block", "256", "--subgroup-size", "32", "--separate-buffers"]);
        command.args(["--mapping", flag]);
        anyhow::Ok(command)
    };
    let mut commands = [translate(0)?, translate(repeats)?, translate(FACTOR * repeats)?];
    let costs = process::race(commands.each_mut(), process::NOWHERE.as_ref(), options.runs)?;
    let module_bytes = |repeats: usize| {
        let description: Value = serde_json::from_slice(&fs::read(file(repeats, "spv.json"))?)?;
        let got = &description["mapping"];
        ensure!(got == mapping, "the kernel got the mapping {got}");
        Ok(fs::metadata(file(repeats, "spv"))?.len())
    };
    let (short, long) = (module_bytes(repeats)?, module_bytes(FACTOR * repeats)?);
    ensure!(
        long > 2 * short,
        "most of the kernel was left out: {short} and {long} bytes of SPIR-V"
    );
    Ok(costs)
}
