//! The scans, sorts and reductions of rocPRIM that rocSPARSE carries.

use crate::job::Job;
use crate::{check, small};

fn running_sums(values: &[i32]) -> Vec<i32> {
    let add = |sum: &mut i32, value| {
        *sum += value;
        Some(*sum)
    };
    values.iter().scan(0, add).collect()
}

const SCAN: &str =
    "<false, rocprim::detail::default_scan_config<0u, int>, int*, int*, rocprim::plus<int>, int";

#[test]
fn scan_in_one_workgroup() {
    let values = small(1, 1000);
    check("ROCSPARSE", "scan", |_| {
        let job = Job::new(&format!("single_scan_kernel{SCAN}>"), 1, 256).input(&values);
        job.values("u64:1000 i32:0").output(&running_sums(&values)).values("u8:0")
    });
}

/// Each workgroup takes a ticket, and waits for the sums of those with earlier ones.
#[test]
fn scan_across_workgroups() {
    let values = small(2, 20_000);
    check("ROCSPARSE", "lookback_scan", |lanes| {
        // A wave's worth of entries that are marked invalid comes before the workgroups' own.
        let states = [vec![0xffu64; lanes], vec![0; 5]].concat();
        let kernel =
            format!("lookback_scan_kernel{SCAN}, rocprim::detail::lookback_scan_state<int, false");
        let job = Job::new(&kernel, 5, 256).input(&values).output(&running_sums(&values));
        let job = job.values("u64:20000 i32:0 u8:0").input(&states).values("u32:5");
        job.output(&[5u32]).values("null null u8:0 u8:0")
    });
}

#[test]
fn radix_sort_is_stable() {
    let mut rng = fastrand::Rng::with_seed(3);
    let keys = Vec::from_iter((0..100).map(|_| rng.i32(-20..20) * 100_000_007));
    let (places, mut order) = (Vec::from_iter(0..100), Vec::from_iter(0..100));
    order.sort_by_key(|&place: &i32| keys[place as usize]);
    let sorted = Vec::from_iter(order.iter().map(|&place| keys[place as usize]));
    check("ROCSPARSE", "sort", |_| {
        let job = Job::new("sort_single_kernel<64u, 2u, false, int*, int*, int*, int*>", 1, 64);
        job.input(&keys)
            .output(&sorted)
            .input::<i32>(&places)
            .output(&order)
            .values("u32:100 u32:0 u32:32")
    });
}

#[test]
fn reduction() {
    let values: Vec<i32> = small(4, 777);
    check("ROCSPARSE", "reduction", |_| {
        let kernel = "block_reduce_kernel<true, rocprim::detail::default_reduce_config<0u, int>, int, int*, int*, int, rocprim::plus";
        let job = Job::new(kernel, 1, 256).input(&values).values("u64:777");
        job.output(&[5000 + values.iter().sum::<i32>()]).values("i32:5000 u8:0")
    });
}
