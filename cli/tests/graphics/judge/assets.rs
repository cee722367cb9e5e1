//! Meshes, textures and uniforms, all computed.

use std::f32::consts::TAU;

use serde_json::{Value, json};

type Vector = [f32; 3];

pub fn floats(all: impl IntoIterator<Item = f32>) -> Vec<u8> {
    all.into_iter().flat_map(f32::to_le_bytes).collect()
}

pub fn noise(seed: u64, count: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u8(..)).collect()
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn normalized(it: Vector) -> Vector {
    it.map(|part| part / dot(it, it).sqrt())
}

/// A perspective from `eye` towards the origin, by columns.
fn camera(eye: Vector, aspect: f32) -> impl Iterator<Item = f32> {
    let (ahead, right) = (normalized(eye.map(|it| -it)), normalized([eye[2], 0.0, -eye[0]]));
    let down = [0, 1, 2].map(|at| {
        ahead[(at + 1) % 3] * right[(at + 2) % 3] - ahead[(at + 2) % 3] * right[(at + 1) % 3]
    });
    let row = |axis: Vector, scale: f32, shift: f32| {
        [axis[0] * scale, axis[1] * scale, axis[2] * scale, shift - dot(axis, eye) * scale]
    };
    let rows = [
        row(right, 2.2 / aspect, 0.0),
        row(down, 2.2, 0.0),
        row(ahead, 1.02, -1.02),
        row(ahead, 1.0, 0.0),
    ];
    (0..16).map(move |at| rows[at % 4][at / 4])
}

/// The block `View` of `common.glsl`.
pub fn view([width, height]: [u32; 2]) -> Vec<u8> {
    let (eye, lamp, size) = ([2.3, 2.4, 3.3], [-2.5, 5.0, 1.5], [width as f32, height as f32]);
    let matrices = camera(eye, size[0] / size[1]).chain(camera(lamp, 1.4));
    floats(matrices.chain(eye).chain([1.0]).chain(lamp).chain([1.0]).chain(size).chain([0.0; 2]))
}

/// The formats of a mesh's position, normal and texture coordinates.
pub const VERTEX: [&str; 3] = ["rgb32_float", "rgb32_float", "rg32_float"];

/// The vertices and the 16-bit indices of a knot that floats above a floor.
pub fn knot() -> [Vec<u8>; 2] {
    const STEPS: [u16; 2] = [96, 16];
    let curve = |turn: f32| {
        let radius = 1.0 + 0.4 * (3.0 * turn).cos();
        [radius * (2.0 * turn).cos(), 0.45 * (3.0 * turn).sin() + 0.2, radius * (2.0 * turn).sin()]
    };
    let cross = |a: Vector, b: Vector| {
        normalized(
            [0, 1, 2]
                .map(|at| a[(at + 1) % 3] * b[(at + 2) % 3] - a[(at + 2) % 3] * b[(at + 1) % 3]),
        )
    };
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for (along, around) in
        (0..=STEPS[0]).flat_map(|along| (0..=STEPS[1]).map(move |around| (along, around)))
    {
        let [u, v] =
            [f32::from(along) / f32::from(STEPS[0]), f32::from(around) / f32::from(STEPS[1])];
        let (centre, next) = (curve(TAU * u), curve(TAU * u + 0.01));
        let tangent = [0, 1, 2].map(|at| next[at] - centre[at]);
        let side = cross(tangent, [0.0, 1.0, 0.0]);
        let normal = [0, 1, 2]
            .map(|at| side[at] * (TAU * v).cos() + cross(side, tangent)[at] * (TAU * v).sin());
        vertices.extend(
            [0, 1, 2]
                .map(|at| centre[at] + 0.26 * normal[at])
                .into_iter()
                .chain(normal)
                .chain([12.0 * u, v]),
        );
        if along < STEPS[0] && around < STEPS[1] {
            let (first, row) = (along * (STEPS[1] + 1) + around, STEPS[1] + 1);
            indices.extend([0, row, 1, 1, row, row + 1].map(|it| first + it));
        }
    }
    indices.extend([0, 2, 1, 1, 2, 3].map(|it| (vertices.len() / 8) as u16 + it));
    for [x, z] in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]] {
        vertices.extend([2.4 * x, -0.7, 2.4 * z, 0.0, 1.0, 0.0, 1.5 * x, 1.5 * z]);
    }
    [floats(vertices), indices.into_iter().flat_map(u16::to_le_bytes).collect()]
}

/// A texture of `rgba8_unorm`. `color` takes a point in the unit cube, the layer and the level.
pub fn painted(
    kind: &str,
    size: &[u32],
    [layers, levels]: [u32; 2],
    color: impl Fn(Vector, f32, f32) -> [f32; 4],
) -> (Value, Vec<u8>) {
    let mut texels = Vec::new();
    for (level, layer) in (0..levels).flat_map(|level| (0..layers).map(move |layer| (level, layer)))
    {
        let [width, height, depth] =
            [0, 1, 2].map(|axis| (size.get(axis).unwrap_or(&1) >> level).max(1));
        for at in 0..width * height * depth {
            let point =
                [(at % width, width), (at / width % height, height), (at / width / height, depth)];
            let point = point.map(|(it, count)| (it as f32 + 0.5) / count as f32);
            texels.extend(
                color(point, layer as f32, level as f32).map(|it| (255.0 * it).round() as u8),
            );
        }
    }
    (
        json!({"format": "rgba8_unorm", "type": kind, "size": size, "layers": layers, "levels": levels}),
        texels,
    )
}

/// Colours that change gently, and differently along each axis, layer and level. So a slightly
/// different coordinate stays within a step, and a wrong one does not.
pub fn waves(kind: &str, size: &[u32], counts: [u32; 2]) -> (Value, Vec<u8>) {
    painted(kind, size, counts, |[x, y, z], layer, level| {
        let phases = [x + 0.07 * layer, y + 0.04 * level, z + x - y + 0.02 * layer, x + y];
        phases.map(|it| 0.5 + 0.3 * (TAU * it).sin())
    })
}

pub fn tiles() -> (Value, Vec<u8>) {
    painted("2d", &[64, 64], [1, 7], |[x, y, _], _, level| {
        let share =
            0.5 + 0.5 * (2.5 * (TAU * x).sin() * (TAU * y).sin()).tanh() * (1.0 - level / 6.0);
        [0.25 + 0.7 * share, 0.55, 0.75 - 0.5 * share, 1.0]
    })
}
