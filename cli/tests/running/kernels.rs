//! Fixture kernels from clang, unmodified, against the same computation on the host.

use crate::support::{Folder, bytes, devices, spirv_val};

/// Not a multiple of any wave or workgroup, so that the last wave is partly masked.
const COUNT: usize = 1000;

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    bytes(values.into_iter().map(f32::to_bits))
}

/// Numbers of both signs, with a denormal among every few.
fn samples(seed: u64, count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| (rng.f32() - 0.5) * if rng.u8(..8) == 0 { 1e-38 } else { 8.0 }).collect()
}

/// `inputs` become the files `0`, `1` and so on, and the kernel's first argument is its output.
fn check(name: &str, inputs: &[Vec<u8>], arguments: &str, expected: &[u8]) {
    let folder = Folder::with_code(&format!("fixtures/{name}.cl"), &[]);
    for (index, contents) in inputs.iter().enumerate() {
        folder.write(&index.to_string(), contents);
    }
    let arguments = format!("out:result:{} {arguments}", expected.len());
    let arguments: String =
        arguments.split(' ').map(|argument| format!(" --arg {argument}")).collect();
    for (flags, block) in devices().into_iter().zip([256, 100, 200]) {
        let grid = COUNT.div_ceil(block);
        folder.write("result", "");
        folder
            .wavelift(&format!("run code.co --grid {grid} --block {block} {arguments} {flags}"))
            .succeeds();
        assert!(folder.read("result") == expected, "{name} is wrong with `{flags}`");
    }
    for size in [4, 32, 64, 128] {
        folder
            .wavelift(&format!("translate code.co -o code.spv --subgroup-size {size}"))
            .succeeds();
        spirv_val(&folder.path("code.spv"));
    }
}

#[test]
fn vector_add() {
    let (a, b) = (samples(1, COUNT), samples(2, COUNT));
    let sums = floats(a.iter().zip(&b).map(|(a, b)| a + b));
    check("vector_add", &[floats(a), floats(b)], "in:0 in:1 u32:1000", &sums);
}

#[test]
fn blend_rounds_once() {
    let (a, b) = (samples(3, COUNT), samples(4, COUNT));
    let fused = floats(a.iter().zip(&b).map(|(a, b)| 0.3f32.mul_add(b - a, *a)));
    assert_ne!(fused, floats(a.iter().zip(&b).map(|(a, b)| 0.3 * (b - a) + a)));
    check("blend", &[floats(a), floats(b)], "in:0 in:1 f32:0.3 u32:1000", &fused);
}

#[test]
fn leaky_relu() {
    let x = samples(5, COUNT);
    let expected = floats(x.iter().map(|&x| if x > 0.0 { x } else { -x.abs() * 0.1 }));
    check("leaky_relu", &[floats(x)], "in:0 f32:0.1 u32:1000", &expected);
}

#[test]
fn cubic() {
    let x = samples(6, 4 * COUNT);
    let expected = floats(x.iter().map(|x| ((2.0 * x - 3.5) * x + 0.5) * x + 7.0));
    check("cubic", &[floats(x)], "in:0 u32:1000", &expected);
}

#[test]
fn row_sums_are_in_double_precision() {
    let matrix = samples(12, 5 * COUNT);
    let sum = |row: &[f32]| row.iter().fold(0.0, |sum, &x| sum + f64::from(x));
    let expected: Vec<_> = matrix.chunks(5).flat_map(|row| sum(row).to_le_bytes()).collect();
    check("row_sums", &[floats(matrix)], "in:0 u32:1000 u32:5", &expected);
}

#[test]
fn mix_bits() {
    let expected = (0..COUNT as u64).map(|i| {
        let wide = (0xffff_ff00 + i).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let x = ((wide >> 32) as u32 ^ wide as u32).rotate_left(13).wrapping_mul(0x2c1b_3c6d);
        x ^ x >> 15
    });
    check("mix_bits", &[], "u64:0xffffff00 u32:1000", &bytes(expected));
}

#[test]
fn collatz() {
    let next = |&x: &u64| (x != 1).then(|| if x & 1 == 1 { 3 * x + 1 } else { x / 2 });
    let steps =
        (1..=COUNT as u64).map(|start| std::iter::successors(Some(start), next).count() as u32 - 1);
    check("collatz", &[], "u32:1000", &bytes(steps));
}

#[test]
fn sparse_product() {
    let mut rng = fastrand::Rng::with_seed(8);
    let mut starts = vec![0];
    (0..COUNT).for_each(|row| starts.push(starts[row] + rng.usize(..9)));
    let columns: Vec<_> = (0..starts[COUNT]).map(|_| rng.u32(..50)).collect();
    let (values, x) = (samples(9, columns.len()), samples(10, 50));
    let sum = |row: &[usize]| {
        (row[0]..row[1]).fold(0.0, |sum, k| sum + values[k] * x[columns[k] as usize])
    };
    let expected = floats(starts.windows(2).map(sum));
    let inputs = [
        bytes(starts.iter().map(|&start| start as u32)),
        bytes(columns),
        floats(values),
        floats(x),
    ];
    check("sparse_product", &inputs, "in:0 in:1 in:2 in:3 u32:1000", &expected);
}

#[test]
fn keep_positive_counts_with_atomics_across_workgroups() {
    let folder = Folder::with_code("fixtures/keep_positive.cl", &[]);
    let values: Vec<i32> = samples(11, COUNT).into_iter().map(|x| (x * 1000.0) as i32).collect();
    let mut positive: Vec<_> = values.iter().filter_map(|&x| (x > 0).then_some(x as u32)).collect();
    positive.sort();
    folder.write("in", bytes(values.into_iter().map(|x| x as u32)));
    for flags in devices() {
        let arguments = format!(
            "--arg out:kept:{} --arg out:totals:8 --arg in:in --arg u32:1000",
            4 * positive.len()
        );
        folder
            .wavelift(&format!("run code.co --grid 8 --block 128 --repeat 3 {arguments} {flags}"))
            .succeeds();
        assert_eq!(
            folder.read("totals"),
            bytes([positive.len() as u32, positive[positive.len() - 1]])
        );
        let mut kept: Vec<_> =
            folder.read("kept").as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        kept.sort();
        assert_eq!(kept, positive);
    }
}
