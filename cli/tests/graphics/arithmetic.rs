//! A pixel's singles under a mode that flushes, against the host's arithmetic. A driver compiles
//! each stage in its own way, so what holds for kernels has to be seen here too.

use serde_json::json;

use crate::studio::{Studio, words};
use crate::support::bytes;

const LEAST: f32 = f32::MIN_POSITIVE;

fn flushed(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

/// A card rounds to full precision before it judges a result.
fn rounded(x: f64) -> f32 {
    let doubled = (2.0 * x) as f32;
    if doubled.abs() < 2.0 * LEAST { 0f32.copysign(doubled) } else { x as f32 }
}

fn sum(a: f32, b: f32) -> f32 {
    flushed(a + b)
}

fn product(a: f32, b: f32) -> f32 {
    rounded(f64::from(a) * f64::from(b))
}

fn numbers() -> Vec<f32> {
    let step = f32::EPSILON;
    let sizes = [
        0.0,
        f32::from_bits(1),
        LEAST / 2.0,
        LEAST * (1.0 - step),
        LEAST,
        LEAST * (1.0 + step),
        LEAST * 1.5,
        LEAST * 3.0,
        1e-30,
        1e-19,
        1.1e-19,
        0.25,
        0.5,
        1.0 - step,
        1.0 - step / 2.0,
        1.0,
        1.0 + step,
        3.0,
        1e20,
        1.0 / LEAST,
        (1.0 + step) / LEAST,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    sizes.into_iter().flat_map(|it| [it, -it]).collect()
}

/// The code has a number for its column in `v10` and one for its row in `v11`, and sets `v[4:7]`.
#[track_caller]
fn check(code: &str, expected: impl Fn(f32, f32) -> [f32; 4]) {
    let (studio, numbers) = (Studio::new("gfx900"), numbers());
    let mut scene = studio.scene(&format!(
        "v_cvt_u32_f32 v10, v2
         v_cvt_u32_f32 v11, v3
         buffer_load_dword v10, v10, s[0:3], 0 idxen
         buffer_load_dword v11, v11, s[0:3], 0 idxen
         s_waitcnt vmcnt(0)
         {code}
         exp mrt0 v4, v5, v6, v7 done vm
         s_endpgm"
    ));
    studio.write("numbers", bytes(numbers.iter().map(|it| it.to_bits())));
    scene["textures"]["out"]["size"] = json!([numbers.len(), numbers.len()]);
    scene["buffers"] = json!({"numbers": [{"file": "numbers"}]});
    let fragment = &mut scene["passes"][0]["fragment"];
    fragment["user_data"] = json!([{"buffer": {"name": "numbers", "stride": 4}}]);
    fragment["registers"]["SPI_SHADER_PGM_RSRC1_PS"] = json!(0xc0 << 12 | 1 << 21);
    let alike = |it: f32| if it.is_nan() { u32::MAX } else { it.to_bits() };
    for flags in ["", "--strict"] {
        studio.render(&scene, &format!("{flags} --save out=out.bin")).succeeds();
        let got = words(&studio.read("out.bin"));
        let got = Vec::from_iter(got.into_iter().map(f32::from_bits).map(alike));
        studio.check(flags, &got, |x, y| {
            expected(flushed(numbers[x as usize]), flushed(numbers[y as usize])).map(alike)
        });
    }
}

#[test]
fn sums_and_products_flush() {
    check(
        "v_add_f32 v4, v10, v11\nv_sub_f32 v5, v10, v11\nv_mul_f32 v6, v10, v11\nv_mad_f32 v7, v10, v11, -v10",
        |a, b| [sum(a, b), sum(a, -b), product(a, b), sum(product(a, b), -a)],
    );
}

/// A driver could take these for a copy, or for its own product, which keeps denormals.
#[test]
fn constants_do_not_let_a_denormal_through() {
    check(
        "v_mul_f32 v4, 1.0, v10\nv_add_f32 v5, 0, v10\nv_mul_f32 v6, 0.5, v10\nv_fma_f32 v7, v10, 2.0, v11",
        |a, b| [a, sum(a, 0.0), product(a, 0.5), flushed(a.mul_add(2.0, b))],
    );
}

#[test]
fn results_stay_flushed_along_a_chain() {
    check(
        "v_mul_f32 v12, v10, v11
         v_sub_f32 v13, v10, v11
         v_mul_f32 v4, 0x7e000000, v12
         v_mul_f32 v5, |v13|, 4.0
         v_cmp_lt_f32 vcc, v12, v13
         v_cndmask_b32 v6, v12, v13, vcc
         v_cmp_eq_f32 vcc, v10, v11
         v_cndmask_b32 v7, 0, 1.0, vcc",
        |a, b| {
            let (p, d) = (product(a, b), sum(a, -b));
            let large = f32::from_bits(0x7e00_0000);
            [product(p, large), product(d.abs(), 4.0), if p < d { d } else { p }, f32::from(a == b)]
        },
    );
}

#[test]
fn an_output_modifier_scales_all_but_zeros() {
    let scaled = |x: f32, factor: f32| if x == 0.0 { 0.0 } else { product(x, factor) };
    check(
        "v_add_f32 v4, v10, v11 mul:2\nv_mul_f32 v5, v10, v11 mul:4\nv_add_f32 v6, v10, v11 div:2\nv_mul_f32 v7, 1.0, v10 mul:2",
        |a, b| {
            [
                scaled(sum(a, b), 2.0),
                scaled(product(a, b), 4.0),
                scaled(sum(a, b), 0.5),
                scaled(a, 2.0),
            ]
        },
    );
}

/// A driver's own minimum and maximum may give either zero.
#[test]
fn limits_keep_the_order_of_zeros() {
    let chooser = |is_max: bool| {
        move |a: f32, b: f32| match a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() == is_max {
            true => b,
            false => a,
        }
    };
    let (min, max) = (chooser(false), chooser(true));
    check(
        "v_max_f32 v4, -v10, 0\nv_min_f32 v5, -|v10|, 0.5\nv_med3_f32 v6, v10, 0, 1.0\nv_min_f32 v7, v10, v11",
        |a, b| [max(-a, 0.0), min(-a.abs(), 0.5), min(max(a, 0.0), 1.0), min(a, b)],
    );
}

#[test]
fn roots_and_reciprocals_are_correctly_rounded() {
    let all = |x: f32| {
        let wide = f64::from(x);
        [rounded(wide.recip()), x.sqrt(), rounded(wide.sqrt().recip()), x.floor()]
    };
    let code = "v_rcp_f32 v4, v10\nv_sqrt_f32 v5, v10\nv_rsq_f32 v6, v10\nv_floor_f32 v7, v10";
    check(code, |a, _| all(a));
    check(&format!("v_mul_f32 v10, v10, v11\n{code}"), |a, b| all(product(a, b)));
}
