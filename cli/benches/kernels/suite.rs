//! The kernels, each with its inputs and the host's answer.

use std::array::from_fn;

use wavelift_runner::Argument;

use crate::answer::Answer;
use crate::answer::Element::{F32, F64, U32};
use crate::workload::{Size, Workload, buffer, noise, unit, value, zeros};

pub struct Kernel {
    /// Also the name of its twin in `sources`.
    pub name: &'static str,
    /// With none, it is compiled from the source of its name.
    pub library: Option<Library>,
    pub workload: fn(Size) -> Workload,
}

pub struct Library {
    /// The environment variable that names its file.
    pub variable: &'static str,
    pub symbol: &'static str,
}

impl Kernel {
    pub fn symbol(&self) -> &'static str {
        self.library.as_ref().map_or(self.name, |library| library.symbol)
    }
}

const fn compiled(name: &'static str, workload: fn(Size) -> Workload) -> Kernel {
    Kernel { name, library: None, workload }
}

pub const SUITE: [Kernel; 12] = [
    compiled("triad", triad),
    compiled("stencil", stencil),
    compiled("matmul", matmul),
    compiled("nbody", nbody),
    compiled("reduce", reduce),
    compiled("scan", scan),
    compiled("histogram", histogram),
    compiled("collatz", collatz),
    compiled("chebyshev", chebyshev),
    compiled("weiszfeld", weiszfeld),
    Kernel { name: "philox", library: Some(PHILOX), workload: philox },
    Kernel { name: "csrmv", library: Some(CSRMV), workload: csrmv },
];

const PHILOX: Library = Library {
    variable: "ROCRAND",
    symbol: "_ZN12rocrand_host6detailL15generate_kernelIj20uniform_distributionIjEEEv\
             NS0_27philox4x32_10_device_engineEPT_mT0_",
};

/// In single precision, with sixteen lanes to a row.
const CSRMV: Library = Library {
    variable: "ROCSPARSE",
    symbol: "_ZL21csrmvn_general_kernelILj512ELj16EiiffEvbT2_T4_PKT1_PKS0_PKT3_S9_S1_PS7_\
             21rocsparse_index_base_",
};

const GROUP: u32 = 256;

/// A launch along one axis, whose first argument is the result.
fn linear(items: u32, arguments: Vec<Argument>, answer: Answer) -> Workload {
    Workload { grid: [items.div_ceil(GROUP), 1], block: [GROUP, 1], arguments, output: 0, answer }
}

fn random(stream: u32, count: u32) -> Argument {
    buffer(count, |index| unit(stream, index))
}

/// An element of [`random`].
fn real(stream: u32, index: u32) -> f64 {
    unit(stream, index).into()
}

/// A `float4` of [`random`].
fn vector(stream: u32, index: u32) -> [f64; 4] {
    from_fn(|axis| real(stream, 4 * index + axis as u32))
}

fn squared_distance(a: [f64; 4], b: [f64; 4]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}

fn triad(size: Size) -> Workload {
    let n: u32 = size.pick(4_000_000, 64_000_000);
    let arguments = vec![zeros::<f32>(n), random(1, n), random(2, n), value(3f32), value(n)];
    linear(n, arguments, Answer::new(F32(3e-7), |i| real(1, i) + 3.0 * real(2, i)))
}

fn stencil(size: Size) -> Workload {
    let side: u32 = size.pick(1600, 8192);
    let n = side * side;
    let arguments = vec![zeros::<f32>(n), random(1, n), value(side), value(side), value(0.125f32)];
    let answer = Answer::new(F32(5e-7), move |i| {
        if [i % side, i / side].iter().any(|&at| at == 0 || at == side - 1) {
            return real(1, i);
        }
        let around: f64 = [i - 1, i + 1, i - side, i + side].map(|j| real(1, j)).iter().sum();
        real(1, i) + 0.125 * (around - 4.0 * real(1, i))
    });
    Workload { grid: [side / 32, side / 8], block: [32, 8], arguments, output: 0, answer }
}

fn matmul(size: Size) -> Workload {
    let n: u32 = size.pick(192, 2048);
    let arguments = vec![zeros::<f32>(n * n), random(1, n * n), random(2, n * n), value(n)];
    let answer = Answer::new(F32(1e-5), move |i| {
        (0..n).map(|k| real(1, i / n * n + k) * real(2, k * n + i % n)).sum()
    });
    Workload { grid: [n / 16; 2], block: [16; 2], arguments, output: 0, answer }
}

fn nbody(size: Size) -> Workload {
    const SOFTENING: f32 = 0.01;
    let n: u32 = size.pick(2048, 65_536);
    let arguments = vec![zeros::<f32>(4 * n), random(1, 4 * n), value(n), value(SOFTENING)];
    let answer = Answer::new(F32(size.pick(1e-5, 1e-4)), move |i| {
        let (here, axis) = (vector(1, i / 4), i as usize % 4);
        let pull = |other: [f64; 4]| {
            let squared = squared_distance(other, here) + f64::from(SOFTENING);
            (other[axis] - here[axis]) * other[3] / (squared * squared.sqrt())
        };
        if axis == 3 { 0.0 } else { (0..n).map(|j| pull(vector(1, j))).sum() }
    });
    linear(n, arguments, answer)
}

fn reduce(size: Size) -> Workload {
    let (n, groups): (u32, u32) = size.pick((8_000_000, 1024), (192_000_000, 8192));
    let arguments = vec![zeros::<f32>(groups), random(1, n), value(n)];
    let answer = Answer::new(F32(1e-6), move |group| {
        let starts = (group * GROUP..n).step_by((groups * GROUP) as usize);
        starts.flat_map(|start| start..n.min(start + GROUP)).map(|i| real(1, i)).sum()
    });
    linear(groups * GROUP, arguments, answer)
}

fn scan(size: Size) -> Workload {
    let n: u32 = size.pick(1_000_000, 64_000_000);
    let arguments = vec![zeros::<u32>(n), buffer(n, |i| noise(1, i)), value(n)];
    let answer = Answer::new(U32, |i| {
        (i - i % GROUP..=i).map(|j| noise(1, j)).fold(0, u32::wrapping_add).into()
    });
    linear(n, arguments, answer)
}

fn histogram(size: Size) -> Workload {
    let (n, groups): (u32, u32) = size.pick((2_000_000, 512), (128_000_000, 4096));
    let arguments = vec![zeros::<u32>(GROUP), buffer(n, |i| noise(1, i)), value(n)];
    let mut answer = Answer::new(U32, move |bin| {
        let count = |i| noise(1, i).to_le_bytes().map(|byte| u32::from(byte == bin as u8));
        (0..n).map(|i| count(i).iter().sum::<u32>()).sum::<u32>().into()
    });
    answer.samples = 4;
    linear(groups * GROUP, arguments, answer)
}

fn collatz(size: Size) -> Workload {
    const LIMIT: u32 = 1000;
    let (n, start): (u32, _) = (size.pick(200_000, 16_000_000), |i| noise(1, i) >> 12);
    let arguments = vec![zeros::<u32>(n), buffer(n, start), value(n), value(LIMIT)];
    let next = |&x: &u32| Some(if x % 2 == 0 { x / 2 } else { x.wrapping_mul(3).wrapping_add(1) });
    let answer = Answer::new(U32, move |i| {
        let path = std::iter::successors(Some(start(i)), next).take_while(|&x| x > 1);
        path.take(LIMIT as usize).count() as f64
    });
    linear(n, arguments, answer)
}

fn chebyshev(size: Size) -> Workload {
    let (n, degree): (u32, u32) = size.pick((100_000, 200), (8_000_000, 1000));
    let point = |i| 1.9 * real(1, i) - 0.95;
    let coefficient = |k| (real(2, k) - 0.5) / f64::from(k + 1);
    let mut arguments = vec![zeros::<f64>(n), buffer(n, point), buffer(degree + 1, coefficient)];
    arguments.extend([value(n), value(degree)]);
    let answer = Answer::new(F64(1e-12), move |i| {
        (0..=degree).map(|k| coefficient(k) * (f64::from(k) * point(i).acos()).cos()).sum()
    });
    linear(n, arguments, answer)
}

fn weiszfeld(size: Size) -> Workload {
    let (n, sites): (u32, u32) = size.pick((50_000, 100), (4_000_000, 400));
    let mut arguments = vec![zeros::<f32>(4 * n), random(1, 4 * n), random(2, 4 * sites)];
    arguments.extend([value(n), value(sites)]);
    let answer = Answer::new(F32(size.pick(1e-5, 5e-5)), move |i| {
        let (here, axis) = (vector(1, i / 4), i as usize % 4);
        let (mut sum, mut total) = (0.0, 0.0);
        for site in (0..sites).map(|j| vector(2, j)) {
            let weight = site[3] / squared_distance(site, here).sqrt();
            (sum, total) = (sum + weight * site[axis], total + weight);
        }
        if axis == 3 { total / f64::from(sites) } else { sum / total }
    });
    linear(n, arguments, answer)
}

/// From Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
fn philox_block(counter: u32, key: [u32; 2]) -> [u32; 4] {
    (0..10u32).fold([counter, 0, 0, 0], |[a, b, c, d], round| {
        let [first, second] = [0xd251_1f53 * u64::from(a), 0xcd9e_8d57 * u64::from(c)];
        let k0 = key[0].wrapping_add(round.wrapping_mul(0x9e37_79b9));
        let k1 = key[1].wrapping_add(round.wrapping_mul(0xbb67_ae85));
        [(second >> 32) as u32 ^ b ^ k0, second as u32, (first >> 32) as u32 ^ d ^ k1, first as u32]
    })
}

/// With the grid that rocRAND gives it.
fn philox(size: Size) -> Workload {
    const KEY: [u32; 2] = [0x1234_5678, 0x9abc_def0];
    let n: u32 = size.pick(16_000_000, 128_000_000);
    // The counter, the block that it gives, the key, and the position in the block.
    let engine = [&[0; 4][..], &philox_block(0, KEY), &KEY, &[0; 2]].concat();
    let engine = Argument::Value(engine.iter().flat_map(|word| word.to_le_bytes()).collect());
    let arguments = vec![engine, zeros::<u32>(n), value(u64::from(n)), value(0u8)];
    let answer = Answer::new(U32, |i| philox_block(i / 4, KEY)[i as usize % 4].into());
    Workload { output: 1, ..linear(1024 * GROUP, arguments, answer) }
}

/// A banded matrix with 16 to 31 entries a row, and the grid that rocSPARSE gives it.
fn csrmv(size: Size) -> Workload {
    const BAND: u32 = 2048;
    let rows: u32 = size.pick(100_000, 3_000_000);
    let mut starts = vec![0];
    (0..rows).for_each(|row| starts.push(starts[row as usize] + 16 + noise(1, row) % 16));
    let column = move |row: u32, first: u32, entry: u32| {
        let spacing = BAND / 32;
        row.min(rows - BAND) + (entry - first) * spacing + noise(2, entry) % spacing
    };
    let by_row = (0..).zip(starts.windows(2));
    let columns = Vec::from_iter(by_row.flat_map(|(row, bounds)| {
        (bounds[0]..bounds[1]).map(move |entry| column(row, bounds[0], entry))
    }));
    let entries = columns.len() as u32;
    let mut arguments = vec![value(0u8), value(rows), value(2f32)];
    arguments.push(buffer(rows + 1, |row| starts[row as usize]));
    arguments.push(buffer(entries, |entry| columns[entry as usize]));
    arguments.extend([random(3, entries), random(4, rows)]);
    arguments.extend([value(-3f32), random(5, rows), value(0u32)]);
    let answer = Answer::new(F32(1e-6), move |row| {
        let [first, end] = [row, row + 1].map(|row| starts[row as usize]);
        let products = (first..end).map(|j| real(3, j) * real(4, column(row, first, j)));
        2.0 * products.sum::<f64>() - 3.0 * real(5, row)
    });
    Workload { grid: [rows.div_ceil(512), 1], block: [512, 1], arguments, output: 8, answer }
}
