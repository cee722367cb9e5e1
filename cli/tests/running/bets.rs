//! Ordinary kernels win their bets. Where an input loses one, the answer or the fault is still right.

use std::sync::OnceLock;
use std::time::Duration;

use wavelift_objects::CodeObject;
use wavelift_probes::compile::compile_opencl;
use wavelift_runner::{Argument, Device, DeviceOptions, Error, Geometry, Image, Kernel, Launch};
use wavelift_translator::Optimization::{Bounds, Loops, Magnitudes, Normals};
use wavelift_translator::{Mapping, Optimizations};

use crate::builds::random_words;
use crate::job::Bytes;
use crate::support::{Machine, tests};

/// The interpreter under both mappings, and the device under whichever the code gets.
pub fn places() -> [(Device, Mapping); 3] {
    let cpu = Some(Device::INTERPRETER);
    [(cpu, Mapping::Exact), (cpu, Mapping::Narrow), (None, Mapping::Narrow)]
        .map(|(name, mapping)| (Device::open(name, DeviceOptions::default()).unwrap(), mapping))
}

fn buffer<T>(contents: &[T]) -> Argument
where
    [T]: Bytes,
{
    Argument::Buffer(contents.bytes())
}

fn word(value: u32) -> Argument {
    Argument::Value(value.to_le_bytes().into())
}

/// A launch of a kernel of `bets.cl`.
struct Call {
    kernel: &'static str,
    /// Workgroups, and work-items in each.
    size: [u32; 2],
    arguments: Vec<Argument>,
    timeout: Duration,
}

struct Ran {
    /// The first buffer afterwards.
    outcome: Result<Vec<u8>, Error>,
    lost: Optimizations,
    mapping: Mapping,
}

fn call(kernel: &'static str, size: [u32; 2], arguments: &[Argument]) -> Call {
    Call { kernel, size, arguments: arguments.into(), timeout: Duration::from_secs(20) }
}

impl Call {
    /// gfx900 has the exact mapping, and gfx1030, which drivers compile faster, has the other.
    fn run(&self, (device, mapping): &(Device, Mapping)) -> Ran {
        static CODES: [OnceLock<Vec<u8>>; 2] = [const { OnceLock::new() }; 2];
        let index = usize::from(*mapping == Mapping::Narrow);
        let (source, target) = (tests().join("running/bets.cl"), Machine::ALL[index].target);
        let code =
            CODES[index].get_or_init(|| compile_opencl(&source, target.name(), &[]).unwrap());
        let object = CodeObject::parse(code.clone()).unwrap();
        let image = Image::new(&object).unwrap();
        let kernel = object.kernels().iter().find(|it| it.name == self.kernel).unwrap();
        let geometry = Geometry::new(&self.size[..1], &self.size[1..]).unwrap();
        let mut bound =
            Kernel::new(&image, kernel).bind(&geometry, self.arguments.clone()).unwrap();
        bound.layout.mapping = *mapping;
        let mut shader = device.prepare(image.words(), &bound.layout).unwrap();
        let mut launch = Launch::new(geometry.grid);
        launch.timeout = self.timeout;
        let outcome = shader.run(&mut bound.memory, &launch);
        Ran {
            outcome: outcome.map(|_| bound.memory.bytes(bound.buffers[0].unwrap()).into()),
            lost: Optimizations::ALL.without(shader.layout().optimizations),
            mapping: shader.program().mapping(),
        }
    }
}

impl Ran {
    #[track_caller]
    fn gives<T>(&self, expected: &[T]) -> &Self
    where
        [T]: Bytes,
    {
        assert_eq!(self.outcome.as_ref().unwrap(), &expected.bytes());
        self
    }

    #[track_caller]
    fn faults(&self, part: &str) -> &Self {
        let error = self.outcome.as_ref().unwrap_err();
        assert!(
            matches!(error, Error::Fault { .. }) && error.to_string().contains(part),
            "{error}"
        );
        self
    }

    #[track_caller]
    fn loses(&self, bets: impl Into<Optimizations>) -> &Self {
        assert_eq!(self.lost, bets.into());
        self
    }
}

const NOTHING: Optimizations = Optimizations::NONE;

fn scale(x: &[f32], count: u32) -> Call {
    call("scale", [3, 64], &[buffer(x), word(0.75f32.to_bits()), word(count)])
}

fn ramp(count: u16) -> Vec<f32> {
    (0..count).map(f32::from).collect()
}

fn add_rows(rows: Argument, width: u32) -> Call {
    call("add_rows", [2, 40], &[buffer(&[1u32; 80]), rows, word(width)])
}

/// Whether the device needs a bet to leave out the emulation of denormals.
fn flushes(device: &Device) -> bool {
    device.profile().is_some_and(|it| it.facts().contains(&("keeps_denormals", false)))
}

#[test]
fn loops_that_end_with_their_buffers_lose_nothing() {
    let rows = random_words(1, 80 * 13);
    let fold = |row: &[u32]| row.iter().fold(1u32, |sum, it| sum.wrapping_mul(3).wrapping_add(*it));
    for place in &places() {
        let scaled = Vec::from_iter(ramp(1000).iter().map(|x| x * 0.75));
        let ran = scale(&ramp(1000), 1000).run(place);
        assert_eq!(ran.gives(&scaled).loses(NOTHING).mapping, place.1);
        let ran = add_rows(buffer(&rows), 13).run(place);
        assert_eq!(
            ran.gives(&Vec::from_iter(rows.chunks(13).map(fold))).loses(NOTHING).mapping,
            place.1
        );
        add_rows(Argument::Null, 0).run(place).gives(&[1u32; 80]).loses(NOTHING);
    }
}

#[test]
fn a_stride_that_may_be_short_keeps_the_lockstep() {
    let mut expected = [1; 40];
    for start in (0..40).step_by(5) {
        (0..).zip(expected[start..].iter_mut().take(32)).for_each(|(item, x)| *x = 3 * *x + item);
    }
    for place in &places()[..2] {
        let ran =
            call("add_by_step", [1, 32], &[buffer(&[1u32; 40]), word(5), word(40)]).run(place);
        assert_eq!(ran.gives::<u32>(&expected).mapping, Mapping::Exact);
    }
}

#[test]
fn one_element_too_many_is_a_fault() {
    let both = Optimizations::from(Bounds).with(Loops);
    for place in &places() {
        let ran = scale(&ramp(1000), 1001).run(place);
        ran.faults("work-item 40 of workgroup 0,0,0").faults("byte 4000 of argument 1");
        let ran = add_rows(buffer(&[0u32; 80 * 13 - 1]), 13).run(place);
        ran.faults("work-item 39 of workgroup 1,0,0").faults("byte 4156 of argument 2").loses(both);
    }
}

#[test]
fn null_and_empty_buffers_fault() {
    for place in &places()[..2] {
        add_rows(Argument::Null, 1).run(place).faults("accessed 0x0, outside every buffer");
        add_rows(Argument::Buffer(Vec::new()), 1).run(place).faults("which has 0 bytes");
    }
}

#[test]
fn a_denormal_in_the_last_workgroup_does_not_scale_the_rest_twice() {
    let mut x = ramp(192);
    x[191] = 1e-40;
    for place in &places() {
        let ran = scale(&x, 192).run(place);
        ran.gives(&Vec::from_iter(x.iter().map(|x| x * 0.75)));
        assert!(ran.lost.has(Normals) || !flushes(&place.0), "{:?}", ran.lost);
    }
}

#[test]
fn tiny_factors_give_their_exact_sum() {
    for place in &places() {
        for (x, is_tiny) in [([1.5f32, -0.3, 7.0], false), ([1e-20, 3e-21, 2e-22], true)] {
            let ran = call("dot", [1, 4], &[buffer(&[0f32; 4]), buffer(&x), word(3)]).run(place);
            ran.gives(&[x.iter().fold(0f32, |sum, x| x.mul_add(*x, sum)); 4]);
            let has_lost = ran.lost.has(Magnitudes) || ran.lost.has(Normals);
            assert!(has_lost == is_tiny || is_tiny && !flushes(&place.0), "{:?}", ran.lost);
        }
    }
}

#[test]
fn a_very_long_loop_is_not_paid_for_ahead() {
    let laps = (1 << 22) + 1;
    let expected = (0..laps).fold(5u32, |word, i| word.wrapping_mul(word).wrapping_add(i));
    let ran = call("stir", [1, 1], &[buffer(&[5u32]), word(laps)]).run(&places()[1]);
    ran.gives(&[expected]).loses(Loops);
}

#[test]
fn counted_loops_inside_an_endless_one_hide_neither_a_fault_nor_the_timeout() {
    let seek =
        |step: u32| call("seek", [1, 1], &[buffer(&[0, step]), buffer(&[0u32; 2]), word(5000)]);
    let [_, interpreter, device] = &places();
    for place in [interpreter, device] {
        seek(1).run(place).faults("byte 8 of argument 2");
        let ran = Call { timeout: Duration::from_millis(100), ..seek(0) }.run(place);
        assert!(
            matches!(ran.outcome, Err(Error::TimedOut(_) | Error::LoopCut)),
            "{:?}",
            ran.outcome
        );
    }
}

#[test]
fn private_words_that_are_far_apart_stay_apart() {
    for place in &places()[..2] {
        let ran = call("far_apart", [1, 1], &[buffer(&[1u32, 2, 3]), word(0)]).run(place);
        ran.gives(&[321u32, 2, 3]).loses(NOTHING);
    }
}
