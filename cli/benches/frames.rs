//! Times the test scenes through ACO and wavelift, beside the same GLSL drawn directly.
//!
//! `make bench-frames` runs it, and `--help` lists its flags.

#[path = "../tests/graphics/judge/mod.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod judge;

use std::time::{Duration, Instant};

use anyhow::ensure;
use clap::Parser;
use clap::builder::PossibleValuesParser;
use wavelift_runner::draw::Renderer;
use wavelift_runner::{Device, DeviceOptions};

use crate::judge::{CHIPS, Frames, Mode, SCENES, Scene, differences};

const TIMEOUT: Duration = Duration::from_secs(60);
const WARMING: Duration = Duration::from_millis(30);

/// Times the test scenes through ACO and wavelift, beside the same GLSL drawn directly.
#[derive(Parser)]
struct Options {
    /// The scenes to take [default: all]
    #[arg(value_parser = PossibleValuesParser::new(SCENES.iter().map(|it| it.0)))]
    scenes: Vec<String>,
    /// The processors whose code is translated [default: all]
    #[arg(long, value_delimiter = ',', value_parser = CHIPS.map(|it| it.target))]
    target: Vec<String>,
    /// An index, or part of a name [default: the best Vulkan device]
    #[arg(long)]
    device: Option<String>,
    /// The frame's width and height [default: 1920,1080 on a discrete GPU, and else 640,360]
    #[arg(long, value_name = "W,H", value_delimiter = ',')]
    size: Vec<u32>,
    /// Timed turns of each pair of frames
    #[arg(long, value_name = "N", default_value = "9", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The direct frame's time and the translated one's, in the turn with the median ratio.
fn measure(mut both: [&mut Renderer; 2], runs: u32) -> anyhow::Result<[Duration; 2]> {
    let mut turn = || anyhow::Ok([both[0].render(TIMEOUT)?, both[1].render(TIMEOUT)?]);
    turn()?;
    let start = Instant::now();
    while start.elapsed() < WARMING {
        turn()?;
    }
    let mut turns = (0..runs).map(|_| turn()).collect::<Result<Vec<_>, _>>()?;
    turns.sort_by(|a, b| ratio(*a).total_cmp(&ratio(*b)));
    Ok(turns[turns.len() / 2])
}

fn ratio([direct, translated]: [Duration; 2]) -> f64 {
    translated.div_duration_f64(direct)
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let open = |fast| {
        let mut settings = DeviceOptions::default();
        settings.fast = fast;
        Device::open(options.device.as_deref(), settings)
    };
    let (exact, fast) = (open(false)?, open(true)?);
    let size = match *options.size {
        [] if exact.is_discrete() => [1920, 1080],
        [] => [640, 360],
        [width, height] => [width, height],
        _ => anyhow::bail!("--size takes a width and a height"),
    };
    let is_among =
        |wanted: &[String], name| wanted.is_empty() || wanted.iter().any(|it| it == name);
    let chips = Vec::from_iter(CHIPS.into_iter().filter(|it| is_among(&options.target, it.target)));
    let modes = [("default", &exact, Mode::Default), ("fast", &fast, Mode::Unchecked)];
    let titles = modes
        .iter()
        .flat_map(|mode| chips.iter().map(|it| format!(" {}, {} |", it.target, mode.0)));
    let titles = Vec::from_iter(titles);
    println!("{} at {}x{}\n", exact.name(), size[0], size[1]);
    println!("| Scene | Direct, ms |{}\n|---|--:|{}", titles.concat(), "--:|".repeat(titles.len()));

    let (mut rows, mut failures) = (Vec::new(), 0);
    for (name, fill) in SCENES.iter().filter(|it| is_among(&options.scenes, it.0)) {
        let (scene, mut row) = (fill(Scene::new(size)), Vec::new());
        let all = Vec::from_iter(chips.iter().map(|&chip| Frames::compile(&scene, chip)));
        for (label, device, mode) in modes {
            let mut direct = Renderer::new(device, all[0].direct())?;
            for (chip, frames) in chips.iter().zip(&all) {
                let mut translated = Renderer::new(device, frames.translated(mode))?;
                row.push(measure([&mut direct, &mut translated], options.runs)?);
                for problem in differences(&scene, [&direct, &translated]) {
                    eprintln!("error: {name} on {}, {label}: {problem}", chip.target);
                    failures += 1;
                }
            }
        }
        let cells = String::from_iter(row.iter().map(|&it| format!(" {:.2}× |", ratio(it))));
        println!("| {name} | {:.3} |{cells}", row[0][0].as_secs_f64() * 1e3);
        rows.push(row);
    }
    let mean = |column: usize| {
        let sum: f64 = rows.iter().map(|row| ratio(row[column]).ln()).sum();
        format!(" {:.2}× |", (sum / rows.len() as f64).exp())
    };
    println!("| Geometric mean | |{}", String::from_iter((0..titles.len()).map(mean)));
    ensure!(failures == 0, "some frames differ ({failures})");
    Ok(())
}
