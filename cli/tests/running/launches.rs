//! What a kernel is started with, and what happens when it misbehaves.

use crate::builds::{GFX900, Reach, WAVE32, WAVE64, run};
use crate::job::Job;
use crate::support::{Folder, bytes, profile};

const SOURCE: &str = "running/launches.cl";

/// What an endless loop ends with. A driver that cuts loops may get there before the time is up.
pub const ENDLESS: &str = r"did not finish in 0\.3 s|cut a loop short";

fn folder() -> Folder {
    Folder::with_code(SOURCE, &[])
}

#[test]
fn work_items_know_where_they_are_in_workgroups_of_any_shape() {
    let all = |[x, y, z]: [u32; 3]| (0..x * y * z).map(move |n| [n % x, n / x % y, n / x / y]);
    for (block @ [x, y, z], build) in [([5, 7, 3], WAVE32), ([16, 8, 8], GFX900), ([1; 3], WAVE64)]
    {
        let digits = |[x, y, z]: [u32; 3]| x << 16 | y << 8 | z;
        let places = all([2, 3, 2])
            .flat_map(|group| all(block).map(move |item| digits(group) << 4 | digits(item)));
        let job = Job::new("positions", "2,3,2", format!("{x},{y},{z}"));
        build.check(SOURCE, &format!("positions_{x}"), &job.output(&Vec::from_iter(places)));
    }
}

#[test]
fn the_dispatch_packet_and_hidden_arguments_describe_the_launch() {
    let expected = [2 << 16 | 2, 4 << 16 | 8, 1, 24, 20, 1, 48, 112, 3, 5, 1, 2];
    let job = Job::new("runtime", "3,5", "8,4").output(&expected).values("lds:96");
    GFX900.check_only(SOURCE, "runtime", &job.flags("--lds 16 --stack 48"));
}

#[test]
fn arguments_of_every_size_reach_the_kernel() {
    let job = Job::new("scalars", 1, 1).output(&[-3, 0x1234, 5, 0x4000_0000, 1]);
    GFX900.check(SOURCE, "scalars", &job.values("i8:-3 hex:3412 u64:0x500000006 f32:2 null"));
}

#[test]
fn a_grid_may_be_larger_than_one_dispatch() {
    let job = Job::new("group_numbers", 70_000, 1).output(&Vec::from_iter(0..70_000));
    WAVE32.check_only(SOURCE, "group_numbers", &job);
}

#[test]
fn the_descriptor_decides_what_becomes_of_denormals() {
    let flushing = GFX900.with(&["-cl-denorms-are-zero"]);
    for (build, expected) in [(GFX900, [0x40_0000, 0x8000_0003]), (flushing, [0, 0x8000_0000])] {
        let job = Job::new("halve", 1, 2).changes(&[0x80_0000u32, 0x8000_0006], &expected);
        build.check_only(SOURCE, "denormals", &job.flags("--repeat 2"));
    }
}

#[test]
fn compiled_square_roots_and_integer_divisions_are_exact() {
    let mut rng = fastrand::Rng::with_seed(12);
    let values: Vec<u32> = (0..65536).map(|_| rng.u32(..0x7f80_0000)).collect();
    let roots = Vec::from_iter(values.iter().map(|&bits| f32::from_bits(bits).sqrt().to_bits()));
    GFX900.check_only(SOURCE, "roots", &Job::new("exact_root", 256, 256).changes(&values, &roots));
    let quotients = (0..).zip(&values).map(|(index, value)| value / (7 + index % 256));
    let job = Job::new("quotients", 256, 256).changes(&values, &Vec::from_iter(quotients));
    GFX900.check_only(SOURCE, "quotients", &job.values("u32:7"));
}

#[test]
fn fast_and_unchecked_give_the_same_answer_for_plain_values() {
    let folder = folder();
    folder.write("in", bytes([3f32.to_bits()]));
    folder
        .wavelift(
            "run code.co --kernel halve --grid 1 --block 1 --arg inout:in:out --fast --unchecked",
        )
        .succeeds();
    assert_eq!(folder.read("out"), 1.5f32.to_le_bytes());
}

#[test]
fn an_overrun_names_the_instruction_and_the_work_item_and_writes_nothing() {
    let parts = [
        r"halve\+0x.*_store_(dword|b32)",
        "work-item 99 of workgroup 2,0,0",
        "byte 1196 of argument 1",
    ];
    WAVE32.check(SOURCE, "overrun", &Job::new("halve", 3, 100).output(&[0u8; 1198]).fails(&parts));
    let job = Job::new("copy", 1, 1).output(&[0u32]).values("null");
    GFX900.check("fixtures/copy.cl", "null", &job.fails(&["accessed 0x0, outside every buffer"]));
}

#[test]
fn a_fault_has_the_address_that_disasm_shows() {
    let folder = folder();
    let listing = folder.wavelift("disasm code.co --kernel halve").succeeds();
    let address =
        |line: &str| u32::from_str_radix(&line.split("// ").nth(1).unwrap()[..12], 16).unwrap();
    let find = |start| address(listing.lines().find(|line| line.starts_with(start)).unwrap());
    let (entry, load) = (find("\t"), find("\tglobal_load_dword"));
    let place = format!("at {load:#x} (halve+{:#x}), `global_load_dword", load - entry);
    folder
        .wavelift("run code.co --kernel halve --grid 1 --block 1 --arg null --device cpu")
        .fails(1, &[&place]);
}

#[test]
fn an_endless_loop_ends_in_an_error() {
    let job = Job::new("search", 500, 64).output(&vec![0u32; 32_000]).values("u32:0");
    GFX900.check_only(SOURCE, "endless", &job.flags("--timeout 0.3").fails(&[ENDLESS]));
}

#[test]
fn a_long_loop_gives_the_right_answer_or_an_error() {
    let job = |steps: u32| {
        let last = (0..steps).fold(1u32, |state, _| state.wrapping_mul(1_664_525).wrapping_add(2));
        Job::new("search", 1, 1).output(&[steps]).values(&format!("u32:{last}"))
    };
    GFX900.check_only(SOURCE, "loop", &job(60_000));
    let is_cut = profile()["cuts_loops"] == true;
    // What is kept for other machines is the right answer.
    let script = GFX900.script(SOURCE, "long_loop", &job(200_000));
    if is_cut {
        let (folder, job) = (folder(), job(200_000).fails(&["cut a loop short"]));
        let script = job.write(&folder.path("cut"), "../code.co");
        ["", "--mapping exact"].into_iter().for_each(|flags| _ = script.run(flags));
    } else {
        run(&script, Reach::Everywhere);
    }
}

#[test]
fn a_launch_that_does_not_fit_the_kernel_is_bad_usage() {
    let folder = folder();
    for (line, message) in [
        ("--grid 1 --block 1", "takes 2 arguments, not 0\n  quotients(uint*"),
        ("--grid 1 --block 1 --arg null --arg u64:1", "has 4 bytes, not 8"),
        ("--grid 1 --block 1 --arg null --arg null", "is not a pointer"),
        ("--grid 1 --block 1 --arg lds:4 --arg u32:1", "is not local memory"),
        ("--grid 1 --block 512 --arg null --arg u32:1", "at most 256 work-items"),
        ("--grid 0 --block 1", "none of them zero"),
        ("--grid 1,1,1,1 --block 1", "one to three sizes"),
        ("--grid 4294967295 --block 2", "2^32"),
        ("--grid 1 --block 1 --arg in:absent --arg u32:1", "cannot read absent"),
        ("--grid 1 --block 1 --arg out:no/out:4 --arg u32:1", "folder does not exist"),
        ("--grid 1 --block 1 --arg out:a:4 --arg out:a:4", "two buffers"),
        ("--grid 1 --block 1 --arg null --arg u32:1 --device abacus", "no device matches `abacus`"),
    ] {
        folder.wavelift(&format!("run code.co --kernel quotients {line}")).fails(2, &[message]);
    }
}

#[test]
fn a_widened_load_may_finish_the_last_word_and_no_more() {
    let job = |count| {
        Job::new("sum_of_three", 1, 2).output(&[6, 18]).input(&[1u16, 2, 3, 4, 5, 6, 7][..count])
    };
    GFX900.check_only(SOURCE, "widened_load", &job(7));
    GFX900.check_only(SOURCE, "too_wide_load", &job(6).fails(&["outside every buffer"]));
}
