//! A shader that bets on its bounds moves a stray access to some harmless place. It must notice
//! each time, and touch nothing else.

use std::time::Duration;

use wavelift_probes::compile::{Wave, assemble_snippets};
use wavelift_runner::{Error, Launch, Memory};
use wavelift_translator::interface::{CONTROL_BYTES, Ending, PAGE_BYTES, Parameters, page_table};
use wavelift_translator::{
    ConstantBlock, Dispatch, Layout, Mapping, Optimization, Optimizations, Program, Register,
    SeparateBuffers, Source, Target,
};

use crate::bets::places;
use crate::support::bytes;

/// For one work-item. `s[2:3]` is a buffer, `v0` is the argument after it, and `v1` is 0x04030201.
fn snippet(text: &str) -> (Vec<u32>, Layout) {
    let start = "s_load_dwordx2 s[2:3], s[0:1], 0; s_load_dword s4, s[0:1], 8; v_mov_b32 v0, s4; v_mov_b32 v1, 0x04030201";
    let text = format!("{start}; {text}; s_endpgm").replace(';', "\n");
    let code = assemble_snippets(&[text], "gfx900", Wave::Native).unwrap().remove(0).unwrap();
    let mut layout = Layout::new(Target::Gfx900);
    (layout.workgroup_size, layout.lds_bytes, layout.scratch_bytes) = ([1; 3], 512, 70_000);
    layout.inputs.extend([0, 1].map(|n| (Register::Scalar(n), Source::UserData(n.into()))));
    layout.constant_blocks.push(ConstantBlock::new(0, 12));
    layout.separate_buffers = Some(SeparateBuffers::new(0, vec![0]));
    layout.optimizations = Optimizations::ALL;
    (code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(), layout)
}

/// The buffer starts as zeros.
#[track_caller]
fn check(text: &str, number: u32, expected: &[u8], lost: Optimizations) {
    let (words, mut layout) = snippet(text);
    layout.scratch_bytes *= u32::from(text.contains("scratch_"));
    for (device, mapping) in places() {
        layout.mapping = mapping;
        let mut memory = Memory::new(&[0, 0]);
        let [block, buffer] =
            [bytes([0, 0, number]), vec![0; expected.len()]].map(|it| memory.add("", it));
        memory.point(Memory::USER_DATA, 0, block);
        memory.point(block, 0, buffer);
        let mut shader = device.prepare(&words, &layout).unwrap();
        shader.run(&mut memory, &Launch::new([1; 3])).unwrap();
        assert_eq!(memory.bytes(buffer), expected, "on {}", device.name());
        assert_eq!(Optimizations::ALL.without(shader.layout().optimizations), lost);
    }
}

#[test]
fn a_misaligned_store_to_a_buffers_last_bytes_lands_there() {
    let (store, lost) = ("global_store_dword v0, v1, s[2:3]", Optimization::Bounds.into());
    check(store, 4, &[0, 0, 0, 0, 1, 2, 3, 4, 0, 0], Optimizations::NONE);
    check(store, 6, &[0, 0, 0, 0, 0, 0, 1, 2, 3, 4], lost);
}

#[test]
fn the_lds_gives_zero_past_its_end() {
    let once = "v_mov_b32 v2, 0; ds_write_b32 v2, v1 offset:508; ds_read_b32 v1, v0; global_store_dword v2, v1, s[2:3]";
    check(once, 508, &[1, 2, 3, 4], Optimizations::NONE);
    check(once, 512, &[0; 4], Optimization::Bounds.into());
    let in_a_loop = "v_mov_b32 v2, 0; v_mov_b32 v4, 0; s_mov_b32 s5, 0; loop:; ds_write_b32 v0, v1; ds_read_b32 v3, v0;
        v_add_u32 v4, v3, v4; v_add_u32 v0, 4, v0; s_add_u32 s5, s5, 1; s_cmp_lt_u32 s5, 3; s_cbranch_scc1 loop;
        global_store_dword v2, v4, s[2:3]";
    let in_a_loop = format!("v_and_b32 v0, -4, v0; {in_a_loop}");
    check(&in_a_loop, 500, &[3, 6, 9, 12], Optimizations::NONE);
    let both = Optimizations::from(Optimization::Bounds).with(Optimization::Loops);
    check(&in_a_loop, 504, &[2, 4, 6, 8], both);
}

#[test]
fn scratch_accesses_more_than_64_kib_apart_do_not_meet() {
    let text = "v_add_u32 v2, 0x10000, v0; v_mov_b32 v3, 0; scratch_store_dword v0, v1, off; scratch_store_dword v2, v3, off;
        scratch_load_dword v1, v0, off; global_store_dword v3, v1, s[2:3]";
    check(text, 8, &[1, 2, 3, 4], Optimizations::NONE);
}

#[test]
fn a_scalar_load_ignores_the_low_bits_of_its_base_at_a_buffers_end() {
    let text = "v_mov_b32 v2, 0; global_store_dword v2, v1, s[2:3] offset:4; s_waitcnt vmcnt(0); s_add_u32 s6, s2, s4; s_addc_u32 s7, s3, 0;
        s_load_dword s5, s[6:7], 4; v_mov_b32 v1, s5; global_store_dword v2, v1, s[2:3]";
    check(text, 1, &[1, 2, 3, 4, 1, 2, 3, 4], Optimization::Bounds.into());
}

/// How it fails in each place, with a null pointer for its buffer.
fn failures(text: &str) -> [Error; 3] {
    let (words, mut layout) = snippet(text);
    places().map(|(device, mapping)| {
        (layout.mapping, layout.scratch_bytes) = (mapping, 0);
        let mut memory = Memory::new(&[0, 0]);
        let block = memory.add("", vec![0; 12]);
        memory.point(Memory::USER_DATA, 0, block);
        let mut launch = Launch::new([1; 3]);
        launch.timeout = Duration::from_millis(if text.contains("global_") { 20_000 } else { 50 });
        device.prepare(&words, &layout).unwrap().run(&mut memory, &launch).unwrap_err()
    })
}

#[test]
fn a_loop_with_no_way_out_never_counts_as_finished() {
    // Only a driver can see that the second never ends.
    for text in [
        "loop:; s_branch loop",
        "loop:; s_add_u32 s5, s5, 1; s_not_b32 s6, s5; s_and_b32 s6, s6, s5; s_cbranch_scc0 loop",
    ] {
        for error in failures(text) {
            assert!(matches!(error, Error::TimedOut(_) | Error::LoopCut), "{error}");
        }
    }
    for error in failures("loop:; global_load_dword v1, v0, s[2:3]; s_branch loop") {
        assert!(matches!(error, Error::Fault { .. }), "{error}");
    }
}

#[test]
fn a_lane_with_no_work_item_can_fault() {
    for error in failures("s_not_b64 exec, exec; global_load_dword v1, v0, s[2:3]") {
        assert!(error.to_string().starts_with("work-item 1 "), "{error}");
    }
}

/// Pages of the interpreter's memory, which ends with the buffer.
const USER_DATA: usize = 1;
const TABLE: usize = 2;
const ARGUMENTS: usize = 3;
const BUFFER: usize = 5;

/// Runs once, with no second try. Gives how that ended, having seen that nothing else was touched.
fn run_among_guards(program: &Program, number: u32, size: usize) -> Ending {
    let (base, page) = (0x7f00_0000_0000, PAGE_BYTES as usize);
    let address = |number: usize| base + (number * page) as u64;
    // Loads may go on to the end of their last word.
    let mut memory = vec![0x55; BUFFER * page + size.next_multiple_of(4)];
    let mut put =
        |at: usize, bytes: &[u8]| memory[at * page..][..bytes.len()].copy_from_slice(bytes);
    put(0, &[0; CONTROL_BYTES + 4]);
    put(USER_DATA, &address(ARGUMENTS).to_le_bytes());
    let buffers = [(ARGUMENTS, 12), (BUFFER, size as u64)];
    put(
        TABLE,
        &bytes(page_table(
            6,
            buffers.map(|(at, size)| address(at) - base..address(at) - base + size),
        )),
    );
    put(ARGUMENTS, &[&address(BUFFER).to_le_bytes()[..], &number.to_le_bytes()].concat());
    let mut parameters = Parameters::default();
    (parameters.control, parameters.window, parameters.image) = (base, base, base);
    (parameters.user_data, parameters.abort) = (address(USER_DATA), base + CONTROL_BYTES as u64);
    (parameters.page_table, parameters.pages) = (address(TABLE), 6);

    let before = memory.clone();
    let dispatch = Dispatch { parameters, grid: [1; 3], memory: &mut memory, base, deadline: None };
    program.interpret(dispatch).unwrap();
    for guard in [CONTROL_BYTES..BUFFER * page, BUFFER * page + size..memory.len()] {
        assert!(memory[guard.clone()] == before[guard], "{number:#x} with {size} bytes");
    }
    Ending::read(memory.first_chunk().unwrap())
}

#[test]
fn a_lost_bet_touches_nothing_else() {
    let indexed = "v_ashrrev_i32 v5, 31, v0; v_mov_b32 v4, v0; v_lshlrev_b64 v[4:5], 2, v[4:5]; v_mov_b32 v6, s3;
        v_add_co_u32 v4, vcc, s2, v4; v_addc_co_u32 v5, vcc, v6, v5, vcc; global_store_dwordx2 v[4:5], v[0:1], off";
    let counted = "v_lshlrev_b32 v0, 2, v0; loop:; global_store_dword v0, v1, s[2:3]; v_add_u32 v0, -4, v0; s_add_u32 s5, s5, 1;
        s_cmp_lt_u32 s5, 3; s_cbranch_scc1 loop";
    // The index starts just short of a wrap, and the pointer makes up for that.
    let wrapping = "s_add_u32 s2, s2, 32; s_addc_u32 s3, s3, -4; v_add_u32 v0, -8, v0; v_mov_b32 v6, s3; loop:; v_mov_b32 v4, v0;
        v_mov_b32 v5, 0; v_lshlrev_b64 v[4:5], 2, v[4:5]; v_add_co_u32 v4, vcc, s2, v4; v_addc_co_u32 v5, vcc, v6, v5, vcc;
        global_store_dword v[4:5], v1, off; v_add_u32 v0, 1, v0; s_add_u32 s5, s5, 1; s_cmp_lt_u32 s5, 3; s_cbranch_scc1 loop";
    // Each with the bytes that it needs, given the number, if it is aligned and not before the start.
    type Case<'a> = (&'a str, fn(u32) -> Option<u64>);
    let cases: [Case; 6] = [
        ("global_store_dwordx4 v0, v[0:3], s[2:3]", |n| (n % 4 == 0).then_some(u64::from(n) + 16)),
        ("global_atomic_add_x2 v0, v[0:1], s[2:3]", |n| (n % 8 == 0).then_some(u64::from(n) + 8)),
        (
            "global_load_ushort v1, v0, s[2:3] offset:-2; global_store_short v0, v1, s[2:3] offset:6",
            |n| (n % 2 == 0 && n > 0).then_some(u64::from(n) + 8),
        ),
        (indexed, |n| Some(4 * u64::try_from(n as i32).ok()? + 8)),
        (wrapping, |n| (n < 6).then_some(4 * u64::from(n) + 12)),
        (counted, |n| (n << 2 >= 8).then_some(u64::from(n << 2) + 4)),
    ];
    for ((text, needs), mapping) in
        cases.into_iter().flat_map(|it| [(it, Mapping::Exact), (it, Mapping::Narrow)])
    {
        let (words, mut layout) = snippet(text);
        (layout.mapping, layout.scratch_bytes) = (mapping, 0);
        let program = Program::lift(&words, &layout).unwrap();
        for number in (0..12).chain([4096, 1 << 30, 1 << 31, u32::MAX - 3, u32::MAX]) {
            for size in [0, 3, 8, 15, 16, 19, 23, 24, 40] {
                let ending = run_among_guards(&program, number, size);
                let fits = needs(number).is_some_and(|bytes| bytes <= size as u64);
                let is_right = if fits {
                    ending == Ending::Finished
                } else {
                    matches!(ending, Ending::Lost(_))
                };
                // Loops are checked before they start.
                let is_early = ending == Ending::Lost(Optimization::Loops.into());
                assert_eq!(is_early, !fits && text.contains("loop"), "{text}");
                assert!(is_right, "{ending:?} for {number:#x} with {size} bytes: {text}");
            }
        }
    }
}
