//! A case's `mode`.

use serde::Deserialize;
use wavelift_translator::{Mode, Precision, Rounding};

/// A misspelt key here would run the case in the wrong mode, so it is not ignored.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModeLine {
    denorm32: Denormals,
    denorm16_64: Denormals,
    round32: Direction,
    round16_64: Direction,
    ieee: bool,
    dx10_clamp: Option<bool>,
    fp16_overflow: bool,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Denormals {
    #[default]
    Keep,
    Flush,
    FlushSources,
    FlushResults,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Direction {
    #[default]
    Nearest,
    Up,
    Down,
    Zero,
}

fn precision(denormals: Denormals, direction: Direction) -> Precision {
    let mut precision = Precision::default();
    precision.flush_sources = matches!(denormals, Denormals::Flush | Denormals::FlushSources);
    precision.flush_results = matches!(denormals, Denormals::Flush | Denormals::FlushResults);
    precision.rounding = match direction {
        Direction::Nearest => Rounding::NearestEven,
        Direction::Up => Rounding::Up,
        Direction::Down => Rounding::Down,
        Direction::Zero => Rounding::TowardZero,
    };
    precision
}

impl From<ModeLine> for Mode {
    fn from(line: ModeLine) -> Mode {
        let mut mode = Mode::default();
        mode.single = precision(line.denorm32, line.round32);
        mode.half_and_double = precision(line.denorm16_64, line.round16_64);
        mode.ieee = line.ieee;
        mode.dx10_clamp = line.dx10_clamp.unwrap_or(mode.dx10_clamp);
        mode.half_saturates = line.fp16_overflow;
        mode
    }
}
