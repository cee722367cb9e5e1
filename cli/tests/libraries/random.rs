//! rocRAND's generators, against their published definitions.

use crate::check;
use crate::job::{Bytes, Job};

const COUNT: usize = 10_003;

/// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
fn philox_block(counter: u32, mut key: [u32; 2]) -> [u32; 4] {
    (0..10).fold([counter, 0, 0, 0], |[a, b, c, d], _| {
        let [first, second] = [0xd251_1f53 * u64::from(a), 0xcd9e_8d57 * u64::from(c)];
        let [k0, k1] = key;
        key = [k0.wrapping_add(0x9e37_79b9), k1.wrapping_add(0xbb67_ae85)];
        [(second >> 32) as u32 ^ b ^ k0, second as u32, (first >> 32) as u32 ^ d ^ k1, first as u32]
    })
}

#[test]
fn philox() {
    assert_eq!(philox_block(0, [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    let key = [0x1234_5678, 0x9abc_def0];
    let numbers = Vec::from_iter((0..).flat_map(|n| philox_block(n, key)).take(COUNT));
    // The counter, the block that it gives, the key, and the position in the block.
    let engine = [&[0; 4], &numbers[..4], &key, &[0; 2]].concat();
    check("ROCRAND", "philox", |_| {
        let job = Job::new(
            "<unsigned int, uniform_distribution<unsigned int>>(rocrand_host::detail::philox",
            4,
            256,
        );
        job.structure(&engine.bytes()).output(&numbers).values(&format!("u64:{COUNT} u8:0"))
    });
}

/// The shift register of Marsaglia's xorwow.
type Register = [u32; 5];

fn step([x, y, z, w, v]: Register) -> Register {
    let t = x ^ x >> 2;
    [y, z, w, v, v ^ v << 4 ^ t ^ t << 1]
}

/// A linear map is given by what it makes of each single bit.
fn apply(map: &[Register], register: Register) -> Register {
    let set = map.iter().enumerate().filter(|(bit, _)| register[bit / 32] >> (bit % 32) & 1 == 1);
    set.fold([0; 5], |sum, (_, image)| std::array::from_fn(|n| sum[n] ^ image[n]))
}

/// Engines are 2^67 steps apart. The kernel gets there with tables among its constants.
#[test]
fn xorwow_jumps_ahead() {
    let unit = |bit: usize| std::array::from_fn(|n| u32::from(n == bit / 32) << (bit % 32));
    let once = Vec::from_iter((0..160).map(|bit| step(unit(bit))));
    let jump = (0..67).fold(once, |map, _| map.iter().map(|&image| apply(&map, image)).collect());
    // How rocRAND mixes the seed, here 7, into Marsaglia's starting state.
    let [a, b] = [(7 ^ 0x2c7f_967f, 1_228_688_033), (0xa036_97cb, 2_073_658_381)]
        .map(|(x, y): (u32, u32)| x.wrapping_mul(y));
    let first = [
        a.wrapping_add(123_456_789),
        a ^ 362_436_069,
        b.wrapping_add(521_288_629),
        b ^ 88_675_123,
        a.wrapping_add(5_783_321),
    ];
    let counter = a.wrapping_add(b).wrapping_add(6_615_241);
    let registers = std::iter::successors(Some(first), |&register| Some(apply(&jump, register)));
    let engines = Vec::from_iter(registers.take(16).flat_map(|it| [counter].into_iter().chain(it)));
    check("ROCRAND", "xorwow_jumps", |_| {
        let job = Job::new("init_engines_kernel(rocrand_device::xorwow", 2, 8);
        job.output(&engines).values("u32:0 u64:7 u64:0")
    });
}

#[test]
fn xorwow() {
    let mut rng = fastrand::Rng::with_seed(1);
    let before = Vec::from_iter((0..512 * 6).map(|_| rng.u32(..)));
    let mut after = before.clone();
    let numbers = Vec::from_iter((0..COUNT).map(|n| {
        let engine = &mut after[n % 512 * 6..][..6];
        let register = step(engine[1..].try_into().unwrap());
        engine[0] = engine[0].wrapping_add(362_437);
        engine[1..].copy_from_slice(&register);
        engine[0].wrapping_add(register[4])
    }));
    check("ROCRAND", "xorwow", |_| {
        let job = Job::new(
            "<unsigned int, uniform_distribution<unsigned int>>(rocrand_device::xorwow",
            2,
            256,
        );
        job.changes(&before, &after)
            .values("u32:0")
            .output(&numbers)
            .values(&format!("u64:{COUNT} u8:0"))
    });
}

/// A Sobol point is the sum of the direction vectors that the Gray code of its number selects.
#[test]
fn sobol() {
    let mut rng = fastrand::Rng::with_seed(2);
    let directions = Vec::from_iter((0..3 * 32).map(|_| rng.u32(..)));
    let point = |vectors: &[u32], n: usize| {
        (0..32).filter(|bit| (n ^ n >> 1) >> bit & 1 == 1).fold(0, |sum, bit| sum ^ vectors[bit])
    };
    let points =
        directions.chunks(32).flat_map(|vectors| (77..3077).map(move |n| point(vectors, n)));
    let points = Vec::from_iter(points);
    check("ROCRAND", "sobol", |_| {
        let job = Job::new("generate_kernel<1u, unsigned int, sobol_uniform", "2,3", 256);
        job.output(&points).values("u64:3000").input(&directions).values("u32:77 u8:0")
    });
}
