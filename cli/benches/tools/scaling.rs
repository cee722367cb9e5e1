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
            for mapping in ["auto", "exact"] {
                let (costs, got) = measure(options, shape, target, mapping, folder)
                    .with_context(|| format!("{}, {target}, --mapping {mapping}", shape.name))?;
                let names = [shape.name.into(), target.clone(), got];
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

/// The costs of an empty kernel, the short one and the long one, and the mapping that they got.
fn measure(
    options: &Options,
    shape: &Shape,
    target: &str,
    mapping: &str,
    folder: &Path,
) -> anyhow::Result<([Cost; 3], String)> {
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
        command.args(["--mapping", mapping]);
        anyhow::Ok(command)
    };
    let mut commands = [translate(0)?, translate(repeats)?, translate(FACTOR * repeats)?];
    let mut costs = process::race(commands.each_mut(), process::NOWHERE.as_ref(), options.runs)?;
    for (cost, command) in costs.iter_mut().zip(&commands) {
        cost.memory = process::peak_memory(command)?;
    }
    let module = |repeats: usize| {
        let description: Value = serde_json::from_slice(&fs::read(file(repeats, "spv.json"))?)?;
        let got = description["mapping"].as_str().context("the description has no mapping")?;
        anyhow::Ok((fs::metadata(file(repeats, "spv"))?.len(), got.to_owned()))
    };
    let ((short, first), (long, second)) = (module(repeats)?, module(FACTOR * repeats)?);
    ensure!(
        long > 2 * short,
        "most of the kernel was left out: {short} and {long} bytes of SPIR-V"
    );
    let got = if first == second { first } else { format!("{first}, {second}") };
    Ok((costs, if mapping == "auto" { format!("auto: {got}") } else { got }))
}
