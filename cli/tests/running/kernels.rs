//! Fixture kernels from clang, unmodified, against the same computation on the host.

use crate::builds::{Build, GFX900, WAVE32, WAVE64, random_words};
use crate::job::{Bytes, Job};
use crate::support::{Folder, configurations};

/// Not a multiple of any wave or workgroup, so that the last wave is partly masked.
const COUNT: usize = 1000;

/// Numbers of both signs, with a denormal among every few.
fn samples(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (rng.f32() - 0.5) * if rng.u8(..8) == 0 { 1e-38 } else { 8.0 }).collect()
}

/// `job` gives the arguments to a launch of [`COUNT`] work-items.
fn check(build: Build, name: &str, block: usize, job: impl FnOnce(Job) -> Job) {
    check_job(build, name, job(Job::new(name, COUNT.div_ceil(block), block)));
}

fn check_job(build: Build, name: &str, job: Job) {
    build.check(&format!("fixtures/{name}.cl"), name, &job);
}

#[test]
fn copy() {
    let words = random_words(0, COUNT);
    check(WAVE64, "copy", 250, |job| job.output(&words).input(&words));
}

#[test]
fn vector_add() {
    let (a, b) = (samples(1, COUNT), samples(2, COUNT));
    let sums = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a + b));
    check(WAVE32, "vector_add", 256, |job| {
        job.output(&sums).input(&a).input(&b).values("u32:1000")
    });
}

#[test]
fn blend_rounds_once() {
    let (a, b) = (samples(3, COUNT), samples(4, COUNT));
    let fused = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| 0.3f32.mul_add(b - a, *a)));
    assert_ne!(fused, Vec::from_iter(a.iter().zip(&b).map(|(a, b)| 0.3 * (b - a) + a)));
    check(WAVE32, "blend", 100, |job| {
        job.output(&fused).input(&a).input(&b).values("f32:0.3 u32:1000")
    });
}

#[test]
fn leaky_relu() {
    let x = samples(5, COUNT);
    let expected = Vec::from_iter(x.iter().map(|&x| if x > 0.0 { x } else { -x.abs() * 0.1 }));
    check(GFX900, "leaky_relu", 200, |job| {
        job.output(&expected).input(&x).values("f32:0.1 u32:1000")
    });
}

#[test]
fn cubic() {
    let x = samples(6, 4 * COUNT);
    let expected = Vec::from_iter(x.iter().map(|x| ((2.0 * x - 3.5) * x + 0.5) * x + 7.0));
    check(WAVE64, "cubic", 256, |job| job.output(&expected).input(&x).values("u32:1000"));
}

#[test]
fn row_sums_are_in_double_precision() {
    let matrix = samples(12, 5 * COUNT);
    let sum = |row: &[f32]| row.iter().fold(0.0, |sum, &x| sum + f64::from(x));
    let sums = Vec::from_iter(matrix.chunks(5).map(sum));
    check(GFX900, "row_sums", 100, |job| job.output(&sums).input(&matrix).values("u32:1000 u32:5"));
}

#[test]
fn mix_bits() {
    let expected = Vec::from_iter((0..COUNT as u64).map(|i| {
        let wide = (0xffff_ff00 + i).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let x = ((wide >> 32) as u32 ^ wide as u32).rotate_left(13).wrapping_mul(0x2c1b_3c6d);
        x ^ x >> 15
    }));
    check(GFX900, "mix_bits", 200, |job| job.output(&expected).values("u64:0xffffff00 u32:1000"));
}

#[test]
fn collatz() {
    let next = |&x: &u64| (x != 1).then(|| if x & 1 == 1 { 3 * x + 1 } else { x / 2 });
    let steps = |start| std::iter::successors(Some(start), next).count() as u32 - 1;
    let expected = Vec::from_iter((1..=COUNT as u64).map(steps));
    check(WAVE32, "collatz", 100, |job| job.output(&expected).values("u32:1000"));
}

#[test]
fn sparse_product() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut starts = vec![0];
    (0..COUNT).for_each(|row| starts.push(starts[row] + rng.u32(..9)));
    let columns: Vec<_> = (0..starts[COUNT]).map(|_| rng.u32(..50)).collect();
    let (values, x) = (samples(9, columns.len()), samples(10, 50));
    let term = |k: u32| values[k as usize] * x[columns[k as usize] as usize];
    let sums = starts.windows(2).map(|row| (row[0]..row[1]).fold(0.0, |sum, k| sum + term(k)));
    check(GFX900, "sparse_product", 256, |job| {
        let job = job.output(&Vec::from_iter(sums)).input(&starts).input(&columns);
        job.input(&values).input(&x).values("u32:1000")
    });
}

#[test]
fn digit_names_calls_a_function_that_reads_a_table() {
    let names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];
    let numbers = Vec::from_iter(random_words(13, COUNT).into_iter().map(|x| x >> (x % 32)));
    let letters = |digit: u8| names[usize::from(digit - b'0')].len() as u32;
    let totals: Vec<u32> =
        numbers.iter().map(|x| x.to_string().bytes().map(letters).sum()).collect();
    check(GFX900, "digit_names", 96, |job| job.output(&totals).input(&numbers).values("u32:1000"));
}

#[test]
fn grayscale() {
    let rgb = &random_words(14, COUNT).bytes()[..3 * 37 * 21];
    let gray = |p: &[u8]| ((77 * p[0] as u32 + 150 * p[1] as u32 + 29 * p[2] as u32) >> 8) as u8;
    let job = Job::new("grayscale", "4,3", "10,9").output(&Vec::from_iter(rgb.chunks(3).map(gray)));
    check_job(WAVE64, "grayscale", job.input(rgb).values("u32:37 u32:21"));
}

#[test]
fn group_sums_use_dynamic_lds() {
    let words = random_words(15, COUNT);
    let sum = |group: &[u32]| group.iter().fold(0u32, |sum, &x| sum.wrapping_add(x));
    let sums = Vec::from_iter(words.chunks(128).map(sum));
    check(WAVE32, "group_sums", 128, |job| {
        job.output(&sums).input(&words).values("lds:512 u32:1000")
    });
}

#[test]
fn histogram() {
    let bytes = Vec::from_iter(random_words(16, COUNT).iter().map(|x| (x & x >> 8) as u8));
    let mut bins = [0u32; 256];
    bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
    check(GFX900, "histogram", 150, |job| job.output(&bins).input(&bytes).values("u32:1000"));
}

#[test]
fn normalize_pairs() {
    let pairs = Vec::from_iter(samples(17, 2 * COUNT).iter().map(|x| x + 0.125));
    let unit = |&[x, y]: &[f32; 2]| [x, y].map(|part| part / (x * x + y * y).sqrt());
    let expected = Vec::from_iter(pairs.as_chunks().0.iter().flat_map(unit));
    check(GFX900, "normalize_pairs", 64, |job| job.changes(&pairs, &expected).values("u32:1000"));
}

#[test]
fn sort_runs_in_scratch_memory() {
    let values = Vec::from_iter(random_words(18, 40 * 70).iter().map(|&x| x as i32));
    let mut sorted = values.clone();
    sorted.chunks_mut(40).for_each(<[i32]>::sort);
    let job = Job::new("sort_runs", 2, 48).changes(&values, &sorted).values("u32:70");
    check_job(WAVE32, "sort_runs", job);
}

#[test]
fn transpose() {
    let matrix = samples(19, 37 * 21);
    let turned = Vec::from_iter((0..37 * 21).map(|n| matrix[n % 21 * 37 + n / 21]));
    let job = Job::new("transpose", "3,2", "16,16").output(&turned).input(&matrix);
    check_job(WAVE64, "transpose", job.values("u32:37 u32:21"));
}

#[test]
fn keep_positive_counts_with_atomics_across_workgroups() {
    let values: Vec<i32> = samples(11, COUNT).into_iter().map(|x| (x * 1000.0) as i32).collect();
    let mut positive: Vec<_> = values.iter().filter_map(|&x| (x > 0).then_some(x as u32)).collect();
    positive.sort();
    let totals = [positive.len() as u32, positive[positive.len() - 1]];
    check(GFX900, "keep_positive", 128, |job| {
        let job = job.input(&vec![0u32; positive.len()]).output(&totals).input(&values);
        job.values("u32:1000").flags("--repeat 3")
    });

    // The order of what is kept differs from run to run.
    let folder = Folder::with_code("fixtures/keep_positive.cl", &[]);
    folder.write("in", values.bytes());
    for flags in configurations() {
        let size = 4 * positive.len();
        let arguments =
            format!("--arg out:kept:{size} --arg out:totals:8 --arg in:in --arg u32:1000");
        folder
            .wavelift(&format!("run code.co --grid 8 --block 128 {arguments} {flags}"))
            .succeeds();
        let mut kept: Vec<_> =
            folder.read("kept").as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        kept.sort();
        assert_eq!(kept, positive);
    }
}
