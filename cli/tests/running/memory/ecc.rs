//! SRAM ECC, which only a code object can ask for.

use wavelift_probes::compile::compile_opencl;

use crate::builds::{Reach, check_code};
use crate::job::Job;
use crate::support::tests;

#[test]
fn a_load_of_half_a_register_clears_the_rest_only_under_ecc() {
    let kept = [0xaaaa_0011u32, 0x2211_bbbb, 0xaaaa_2211];
    for (name, target, expected) in [
        ("ecc-on", "gfx906:sramecc+", [0x11, 0x2211_0000, 0x2211]),
        ("ecc-off", "gfx906:sramecc-", kept),
        ("ecc-any", "gfx906", kept),
    ] {
        let code = compile_opencl(&tests().join("running/memory/ecc.cl"), target, &[]).unwrap();
        let job = Job::new("halves", 1, 1).input(&[0x4433_2211u32]).output(&expected);
        check_code(name, &code, &job, Reach::Interpreter);
    }
}
