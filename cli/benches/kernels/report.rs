//! The results, as Markdown tables.

use std::time::Duration;

use crate::{Mode, Options};

/// A time of the translated kernel's, and the same of its twin's.
#[derive(Clone, Copy)]
pub struct Pair {
    pub own: Duration,
    pub twin: Duration,
}

impl Pair {
    pub fn ratio(self) -> f64 {
        self.own.div_duration_f64(self.twin)
    }

    fn cells(self) -> String {
        format!("{} | {} | {:.2}×", milliseconds(self.own), milliseconds(self.twin), self.ratio())
    }
}

pub struct Row {
    pub kernel: &'static str,
    pub target: String,
    pub mode: Mode,
    pub is_narrow: bool,
    pub run: Pair,
    pub build: Pair,
    pub translate: Duration,
    pub pocl: Option<Duration>,
}

pub fn print(rows: &[Row], options: &Options) {
    let mut summary = Vec::new();
    for target in &options.target {
        for &mode in &options.mode {
            let rows =
                Vec::from_iter(rows.iter().filter(|r| r.target == *target && r.mode == mode));
            if !rows.is_empty() {
                println!("### {target}, {}\n", mode.name());
                print_kernels(&rows, options.pocl);
                let (run, build) = (spread(&rows, |row| row.run), spread(&rows, |row| row.build));
                let (mode, count) = (mode.name(), rows.len());
                summary.push(format!("| {target} | {mode} | {count} | {run} | {build} |"));
            }
        }
    }
    println!("### Geometric means of the ratios to the twins\n");
    println!("| Target | Mode | Kernels | Time | Worst | Build | Worst |");
    println!("|---|---|--:|--:|---|--:|---|\n{}", summary.join("\n"));
}

fn print_kernels(rows: &[&Row], has_pocl: bool) {
    let (title, rule) = if has_pocl { (" PoCL |", "--:|") } else { ("", "") };
    println!(
        "| Kernel | Mapping | Time | Twin | Ratio | Build | Twin | Ratio | Translate |{title}"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|{rule}");
    for row in rows {
        let mapping = if row.is_narrow { "narrow" } else { "exact" };
        let (run, build) = (row.run.cells(), row.build.cells());
        print!(
            "| {} | {mapping} | {run} | {build} | {} |",
            row.kernel,
            milliseconds(row.translate)
        );
        if has_pocl {
            print!(" {} |", row.pocl.map(milliseconds).unwrap_or_default());
        }
        println!();
    }
    println!();
}

/// The cells of the geometric mean and of the worst kernel.
fn spread(rows: &[&Row], pair: fn(&Row) -> Pair) -> String {
    let ratios = rows.iter().map(|row| (pair(row).ratio(), row.kernel));
    let mean = (ratios.clone().map(|(ratio, _)| ratio.ln()).sum::<f64>() / rows.len() as f64).exp();
    let (worst, kernel) = ratios.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    format!("{mean:.2}× | {kernel}, {worst:.2}×")
}

/// With at least three digits.
fn milliseconds(time: Duration) -> String {
    let value = time.as_secs_f64() * 1e3;
    let places = [100.0, 10.0, 1.0].iter().filter(|&&bound| value < bound).count();
    format!("{value:.places$}")
}
