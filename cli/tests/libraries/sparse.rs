//! rocSPARSE's own kernels, against dense arithmetic.

use std::collections::BTreeSet;

use crate::job::{Bytes, Job};
use crate::{check, small};

const SIZE: usize = 200;

/// A square matrix, with its entries by row.
struct Matrix(Vec<(usize, usize, f32)>);

impl Matrix {
    /// Rows run from empty to `densest` full.
    fn new(seed: u64, densest: f32) -> Self {
        let (mut rng, values) = (fastrand::Rng::with_seed(seed), small(seed, SIZE * SIZE));
        let densities = Vec::from_iter((0..SIZE).map(|_| rng.f32().powi(2) * densest));
        let kept = (0..SIZE * SIZE).filter(|n| rng.f32() < densities[n / SIZE]);
        Matrix(kept.map(|n| (n / SIZE, n % SIZE, values[n])).collect())
    }

    fn starts(&self) -> Vec<u32> {
        (0..=SIZE).map(|row| self.0.partition_point(|entry| entry.0 < row) as u32).collect()
    }

    fn rows(&self) -> Vec<u32> {
        self.0.iter().map(|entry| entry.0 as u32).collect()
    }

    fn columns(&self) -> Vec<u32> {
        self.0.iter().map(|entry| entry.1 as u32).collect()
    }

    fn values<T: From<f32>>(&self) -> Vec<T> {
        self.0.iter().map(|entry| entry.2.into()).collect()
    }

    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        self.0.iter().filter(move |entry| entry.0 == row).map(|entry| (entry.1, entry.2))
    }

    /// 2·A·x + `beta`·y.
    fn product(&self, x: &[f32], beta: f32, y: &[f32]) -> Vec<f32> {
        let dot = |row| self.row(row).fold(0.0, |sum, (column, value)| sum + value * x[column]);
        (0..SIZE).map(|row| 2.0 * dot(row) + beta * y[row]).collect()
    }
}

fn doubles(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

/// Sixteen lanes share a row, and sum across the wave.
#[test]
fn csr_product_in_double_precision() {
    let (a, x, y) = (Matrix::new(1, 0.6), small(2, SIZE), small(3, SIZE));
    check("ROCSPARSE", "csrmv", |_| {
        let job = Job::new("csrmvn_general_kernel<512u, 16u, int, int, double, double>", 2, 512);
        let job = job.values("u8:0 i32:200 f64:2").input(&a.starts()).input(&a.columns());
        let job = job.input(&a.values::<f64>()).input(&doubles(&x)).values("f64:-3");
        job.changes(&doubles(&y), &doubles(&a.product(&x, -3.0, &y))).values("i32:0")
    });
}

#[test]
fn transposed_product_with_float_atomics() {
    let (a, x, y) = (Matrix::new(4, 0.3), small(5, SIZE), small(6, SIZE));
    let turned = Matrix(a.0.iter().map(|&(row, column, value)| (column, row, value)).collect());
    check("ROCSPARSE", "csrmv_transposed", |_| {
        let job = Job::new("csrmvt_general_kernel<256u, 8u, int, int, float, float>", 3, 256);
        let job = job.values("u8:0 i32:200 f32:2").input(&a.starts()).input(&a.columns());
        let job = job.input(&a.values::<f32>()).input(&x);
        job.changes(&y, &turned.product(&x, 1.0, &y)).values("i32:0")
    });
}

#[test]
fn coordinate_product_with_a_segmented_reduction() {
    let (a, x, y) = (Matrix::new(7, 0.3), small(8, SIZE), small(9, SIZE));
    check("ROCSPARSE", "coomv", |_| {
        let job = Job::new(
            "coomvn_atomic_loops<256u, 1u, int, float, float>",
            a.0.len().div_ceil(256),
            256,
        );
        let job =
            job.values(&format!("i32:{} f32:2", a.0.len())).input(&a.rows()).input(&a.columns());
        job.input(&a.values::<f32>()).input(&x).changes(&y, &a.product(&x, 1.0, &y)).values("i32:0")
    });
}

#[test]
fn complex_scatter() {
    let (x, y): (Vec<f32>, Vec<f32>) = (small(10, 2 * 300), small(11, 2 * 1000));
    let (places, mut sums) = (Vec::from_iter((0..300).map(|n| n * 7 % 1000)), y.clone());
    for (&place, x) in places.iter().zip(x.chunks(2)) {
        sums[2 * place as usize] += 2.0 * x[0] - 0.25 * x[1];
        sums[2 * place as usize + 1] += 2.0 * x[1] + 0.25 * x[0];
    }
    check("ROCSPARSE", "axpyi", |_| {
        let kernel =
            "axpyi_kernel<256u, int, rocsparse_complex_num<float>, rocsparse_complex_num<float>>";
        let job = Job::new(kernel, 2, 256).values("i32:300").structure(&[2.0f32, 0.25].bytes());
        job.input(&x).input::<u32>(&places).changes(&y, &sums).values("i32:0")
    });
}

/// A wave packs a row by counting the lanes that have an entry.
#[test]
fn dense_to_sparse() {
    let (a, mut dense) = (Matrix::new(12, 0.8), vec![0.0; SIZE * SIZE]);
    a.0.iter().for_each(|&(row, column, value)| dense[column * SIZE + row] = value);
    check("ROCSPARSE", "dense2csr", |lanes| {
        let kernel = format!("dense2csr_kernel<16, {lanes}, int, int, float>");
        let job =
            Job::new(&kernel, SIZE.div_ceil(16), 16 * lanes).values("i32:0 i32:1 i32:200 i32:200");
        let job = job.input(&dense).values("i32:200").output(&a.values::<f32>());
        job.input(&a.starts()).output(&a.columns())
    });
}

/// Each row's distinct columns are counted in a hash table in LDS.
#[test]
fn entries_of_a_product_of_matrices() {
    let (a, b) = (Matrix::new(13, 0.06), Matrix::new(14, 0.05));
    let count = |row| {
        let columns = a.row(row).flat_map(|(middle, _)| b.row(middle).map(|entry| entry.0));
        BTreeSet::from_iter(columns).len() as u32
    };
    let counts = Vec::from_iter((0..SIZE).map(count));
    assert!(counts.iter().all(|&count| count < 64));
    check("ROCSPARSE", "csrgemm_nnz", |_| {
        let job = Job::new(
            "csrgemm_nnz_wf_per_row<256u, 8u, 64u, 79u, int, int>",
            SIZE.div_ceil(32),
            256,
        );
        let job = job.values("i32:200").input(&[0u32]).input(&Vec::from_iter(0..SIZE as u32));
        let job = job.input(&a.starts()).input(&a.columns()).input(&b.starts()).input(&b.columns());
        job.values("null null").output(&counts).values("i32:0 i32:0 i32:0 u8:1 u8:0")
    });
}

/// A wave solves a row, and spins until those that it needs are done. They come earlier, in its own
/// workgroup or another.
#[test]
fn triangular_solve() {
    let mut a = Matrix::new(15, 0.2);
    a.0.retain(|&(row, column, _)| column < row);
    a.0.extend((0..SIZE).map(|row| (row, row, 4.0)));
    a.0.sort_by_key(|&(row, column, _)| (row, column));
    let solution = small(16, SIZE);
    let right = a.product(&solution, 0.0, &solution);
    check("ROCSPARSE", "csrsv", |lanes| {
        let kernel = format!("csrsv_kernel<1024u, {lanes}u, false, int, int, float, float>");
        let job = Job::new(&kernel, SIZE.div_ceil(1024 / lanes), 1024).values("i32:200 f32:0.5");
        let job =
            job.input(&a.starts()).input(&a.columns()).input(&a.values::<f32>()).input(&right);
        let job =
            job.output(&solution).output(&[1u32; SIZE]).input(&Vec::from_iter(0..SIZE as u32));
        job.values("i32:0").changes(&[i32::MAX], &[i32::MAX]).values("i32:0 i32:0 i32:0")
    });
}
