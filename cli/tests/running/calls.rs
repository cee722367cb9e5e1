//! Calls, function pointers, recursion, traps and undefined symbols.

use wavelift_probes::compile::compile_opencl_object;

use crate::builds::{GFX900, Reach, WAVE32, WAVE64, check_code, random_words, run};
use crate::job::Job;
use crate::support::tests;

const SOURCE: &str = "running/calls.cl";

fn triple(x: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(1)
}

fn fold(x: u32) -> u32 {
    x ^ x >> 7
}

fn mapping(kernel: &str, function: impl Fn(u32) -> u32) -> Job {
    let values = random_words(1, 140);
    Job::new(kernel, 2, 70).changes(&values, &Vec::from_iter(values.iter().map(|&x| function(x))))
}

fn nested() -> Job {
    let twice = |x| triple(triple(x));
    let either = |x: u32| if x & 1 == 1 { fold(x).wrapping_add(9) } else { twice(x) };
    mapping("nested", |x| either(twice(x) >> 1))
}

#[test]
fn nested_calls_and_tail_calls_return_to_their_callers() {
    WAVE64.check(SOURCE, "nested", &nested());
}

#[test]
fn each_lane_calls_through_its_own_pointer() {
    let job = mapping("pointers", |x| [triple(x), fold(x), x.rotate_left(5)][x as usize % 3]);
    WAVE32.check(SOURCE, "pointers", &job);
}

#[test]
fn a_call_to_no_function_is_a_fault() {
    let job = Job::new("wild_call", 1, 1).output(&[0u32]).values("u64:4");
    GFX900.check(SOURCE, "wild_call", &job.fails(&["s_swappc_b64", "no known function"]));
}

#[test]
fn recursion_goes_to_each_lanes_own_depth() {
    fn tree(depth: u32, x: u32) -> u32 {
        if depth == 0 {
            return x;
        }
        let left = tree(depth - 1, x.wrapping_add(depth));
        left.wrapping_mul(left) ^ tree(depth / 4, left) >> 1
    }
    let expected = Vec::from_iter((0..80).map(|id| tree(3 + id % 40 % 5, id)));
    WAVE32.check(
        SOURCE,
        "recursive",
        &Job::new("recursive", 2, 40).output(&expected).values("u32:3").flags("--stack 1024"),
    );
}

#[test]
fn a_stack_that_overflows_is_a_fault_and_can_be_made_larger() {
    let job = |depth| {
        let expected = (1..=depth).fold(1u32, |x, depth| x.rotate_left(5).wrapping_add(depth));
        Job::new("deep", 1, 1).output(&[expected]).values(&format!("u32:{depth}"))
    };
    run(&GFX900.script(SOURCE, "deep", &job(200)), Reach::Interpreter);
    run(&WAVE32.script(SOURCE, "deeper", &job(1500).flags("--stack 100000")), Reach::Interpreter);
    GFX900.check(SOURCE, "overflow", &job(6000).fails(&["the stack has overflowed", "--stack"]));
}

#[test]
fn a_trap_names_its_function_and_its_workgroup() {
    let job = |forbidden| Job::new("trapping", 3, 70).output(&[1u32; 210]).values(forbidden);
    let parts = [r"\(insist\+0x[0-9a-f]+\), `s_trap 2`", "workgroup 2,0,0 raised trap 2"];
    WAVE32.check(SOURCE, "trap", &job("u32:150").fails(&parts));
    run(&GFX900.script(SOURCE, "no_trap", &job("u32:210")), Reach::Interpreter);
}

#[test]
fn a_kernel_is_not_run_without_its_objects_constructors() {
    let job = nested().fails(&["has constructors"]);
    run(&GFX900.with(&["-DCONSTRUCTOR"]).script(SOURCE, "constructor", &job), Reach::Interpreter);
}

#[test]
fn an_undefined_symbol_is_named_by_the_kernel_that_uses_it_and_by_no_other() {
    let code = compile_opencl_object(&tests().join(SOURCE), "gfx900", &["-DUNDEFINED"]).unwrap();
    check_code("beside_undefined", &code, &nested(), Reach::Interpreter);
    for (kernel, symbol) in
        [("reads_absent", "absent_variable"), ("calls_absent", "absent_function")]
    {
        let complaint = format!("`{symbol}`, which the code object does not define");
        let job = Job::new(kernel, 1, 1).output(&[0u32]).fails(&[&complaint]);
        check_code(kernel, &code, &job, Reach::Device);
    }
}
