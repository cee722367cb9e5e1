//! Random control-flow graphs, most of them irreducible, against a walk of the graph on the host.

use serde_json::json;
use wavelift_translator::Target;

use crate::support::check_cases;

/// Each block steps a generator in `s0`, and folds its own number into `s1` and into the lanes of
/// `v0` that the generator picks. Then it uses up one of the steps in `s2`, and branches on a bit.
#[test]
fn any_graph_takes_the_same_path() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut cases = String::new();
    for number in 0..10 {
        let count = rng.usize(3..10);
        let edges: Vec<[usize; 2]> =
            (0..count).map(|_| [rng.usize(..count), rng.usize(..count)]).collect();
        let (seed, steps) = (rng.u32(..), 100);
        let mut asm = Vec::new();
        for (block, [taken, other]) in edges.iter().enumerate() {
            asm.push(format!(
                "block{block}:\n s_mul_i32 s0, s0, 1664525\n s_add_u32 s0, s0, 1013904223
                 s_mul_i32 s1, s1, 31\n s_add_u32 s1, s1, {block}
                 s_mov_b32 exec_hi, s0\n v_mad_u32_u24 v0, v0, 3, {block}
                 s_sub_u32 s2, s2, 1\n s_cbranch_scc1 done
                 s_bitcmp1_b32 s0, 20\n s_cbranch_scc1 block{taken}\n s_branch block{other}"
            ));
        }
        asm.push("done:".into());

        let (mut state, mut path, mut lanes, mut block) = (seed, 0u32, vec![0u32; 64], 0);
        for _ in 0..=steps {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            path = path.wrapping_mul(31).wrapping_add(block as u32);
            for lane in (0..64).filter(|&lane| lane < 32 || state >> (lane - 32) & 1 == 1) {
                lanes[lane] = (lanes[lane] & 0xff_ffff) * 3 + block as u32;
            }
            block = edges[block][usize::from(state >> 20 & 1 == 0)];
        }
        let (before, after) = (json!({"s0": seed, "s2": steps}), json!({"s1": path, "v0": lanes}));
        cases += &format!(
            "{}\n",
            json!({"name": format!("graph_{number}"), "asm": asm, "in": before, "out": after})
        );
    }
    check_cases(Target::Gfx900, "graphs", &cases);
}
