//! Arbitrary code in arbitrary layouts, for the property test and for the fuzzer.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fastrand::Rng;
use wavelift_decoder::{Decoder, Instruction, Opcode, Value};
use wavelift_translator::interface::Parameters;
use wavelift_translator::{
    Addressing, ConstantBlock, Dispatch, Error, Features, Fragment, Interpolation, Interrupted,
    Layout, Mapping, Optimization, Optimizations, Place, Profile, Program, Register, Rounding,
    SeparateBuffers, Source, Stage, Survey, Target, Varying, Vertex, WaveSize,
};

const MACHINES: [(Target, WaveSize); 10] = [
    (Target::Gfx900, WaveSize::Wave64),
    (Target::Gfx1030, WaveSize::Wave32),
    (Target::Gfx1030, WaveSize::Wave64),
    (Target::Gfx700, WaveSize::Wave64),
    (Target::Gfx803, WaveSize::Wave64),
    (Target::Gfx906, WaveSize::Wave64),
    (Target::Gfx1010, WaveSize::Wave32),
    (Target::Gfx1010, WaveSize::Wave64),
    (Target::Gfx1100, WaveSize::Wave32),
    (Target::Gfx1100, WaveSize::Wave64),
];

/// Code names so few registers that one instruction often reads what another wrote.
const REGISTERS: u8 = 8;

/// Everything but the code.
pub struct Setting {
    pub layout: Layout,
    pub profile: Profile,
    machine: usize,
}

impl Setting {
    /// How many bytes make one. Each decides one thing, so that a small change has a small effect.
    pub const BYTES: usize = 13;

    pub fn new(bytes: [u8; Self::BYTES]) -> Self {
        let [machine, flags, group, mode, memory, registers, rest @ ..] = bytes.map(usize::from);
        let [width, passes, left_out, entry, mapping, host, stage] = rest;
        let (machine, flag) = (machine % MACHINES.len(), |bit: u8| flags >> bit & 1 != 0);
        let (target, wave) = MACHINES[machine];
        let mut layout = Layout::new(target);
        layout.wave = wave;
        layout.workgroup_size =
            [[64, 1, 1], [32, 1, 1], [1, 1, 1], [256, 1, 1], [7, 5, 3], [32, 32, 1]][group % 6];
        layout.mapping = if mapping % 8 == 7 { Mapping::Exact } else { Mapping::Narrow };
        (layout.unaligned, layout.checked) = (flag(0) && flag(1), !(flag(2) && flag(3) && flag(4)));
        layout.open_ended = true;
        layout.entry = 4 * entry.saturating_sub(240) as u32;
        layout.lds_bytes = [1024, 0, 4, 65536][memory % 4];
        layout.scratch_bytes = [64, 0, 4, 16384][memory / 4 % 4];
        layout.vector_registers = [256, 256, 32, 12][registers % 4];
        layout.scalar_registers = [106, 106, 48, 16][registers / 4 % 4];
        layout.optimizations = match passes % 4 {
            0 => Optimizations::ALL,
            1 => Optimizations::ALL.without(Optimizations::BETS),
            2 => Optimizations::ALL.without(Optimization::ALL[left_out % Optimization::ALL.len()]),
            _ => Optimizations::NONE,
        };
        set_mode(&mut layout, mode);
        set_registers(&mut layout, flag(5), flag(6));
        set_host(&mut layout, host, flag(5));
        set_stage(&mut layout, stage);
        let mut features = Features::new([32, 64, 32, 16, 32, 128, 64, 8][width % 8]);
        (features.is_cpu, features.denorm_preserve) = (width / 8 % 4 == 1, width / 8 % 4 == 2);
        let profile = Profile::new(&features);
        Setting { layout, profile: if flag(7) { profile.fast() } else { profile }, machine }
    }

    pub fn decoder(&self) -> Decoder<'static> {
        Decoder::new(self.layout.target).with_wave(self.layout.wave)
    }

    /// The words of one instruction. Most are legal.
    pub fn piece(&self, rng: &mut Rng) -> Vec<u32> {
        let forms = &FORMS[self.machine];
        let pool = match rng.u8(..10) {
            0 => &forms.branches,
            1 | 2 => &forms.common,
            3..=5 if self.layout.stage != Stage::Compute => {
                &forms.graphics[rng.usize(..forms.graphics.len())]
            }
            _ => &forms.families[rng.usize(..forms.families.len())],
        };
        let mut instruction = pool[rng.usize(..pool.len())];
        for index in 0..instruction.operands().count() {
            let changed = redrawn(instruction, index, rng);
            instruction = changed.unwrap_or(instruction);
        }
        let mut words = instruction.words().to_vec();
        if rng.u8(..4) == 0 {
            let index = rng.usize(..words.len());
            words[index] ^= 1 << rng.u32(..32);
        }
        words
    }

    /// With descriptors that suit the instructions, apart from a few bits that depend on the code.
    pub fn lift(&self, words: &[u32]) -> Result<Program, Error> {
        let mut layout = self.layout.clone();
        if Survey::is_needed(words, &layout) {
            let survey = Survey::of(words, &layout)?;
            let (mut contents, mut rng) = (survey.typical(), Rng::with_seed(words[0].into()));
            for descriptor in &mut contents {
                (0..rng.u8(..6)).for_each(|_| descriptor[rng.usize(..5)] ^= 1 << rng.u32(..32));
            }
            survey.specialize(&mut layout, &contents);
        }
        Program::lift_for(words, &layout, &self.profile)
    }

    /// Lifts the code, with `s_nop` in place of whatever is refused. One refusal would otherwise
    /// keep all the rest from the passes and the back end.
    pub fn lift_mended(&self, words: &mut [u32]) -> Option<Program> {
        for _ in 0..4 {
            let refused = match self.lift(words) {
                Ok(program) => return Some(program),
                Err(Error::Refused(refused)) => refused,
                Err(error) => {
                    assert!(error.to_string().contains("limit"), "{error}");
                    return None;
                }
            };
            assert!(!refused.refusals.is_empty() && !refused.to_string().is_empty());
            for refusal in refused.refusals {
                let rest = words.get_mut(refusal.offset as usize / 4..)?;
                let bytes: Vec<u8> = rest.iter().take(8).flat_map(|it| it.to_le_bytes()).collect();
                let size = self.decoder().decode(&bytes).map_or(1, |it| it.words().len());
                rest.iter_mut().take(size).for_each(|word| *word = FORMS[self.machine].nothing);
            }
        }
        None
    }
}

fn set_mode(layout: &mut Layout, bits: usize) {
    use Rounding::*;
    let (mode, flag) = (&mut layout.mode, |bit: u8| bits >> bit & 1 != 0);
    (mode.single.flush_sources, mode.single.flush_results) = (flag(0), flag(1));
    (mode.half_and_double.flush_sources, mode.half_and_double.flush_results) = (flag(2), flag(2));
    (mode.ieee, mode.dx10_clamp) = (flag(3), !flag(4));
    mode.single.rounding = [NearestEven, Up, Down, TowardZero][(bits >> 5).saturating_sub(4)];
    mode.half_and_double.rounding = mode.single.rounding;
}

/// A vertex or a pixel has only the scalar inputs, and no outputs.
fn set_stage(layout: &mut Layout, bits: usize) {
    let mut fragment = Fragment::new([0x302, 0x7777, 0xffff, 0x22][bits / 8 % 4]);
    fragment.barycentric_control =
        if fragment.input_enable & 0x400 != 0 { 2 << 16 } else { 1 << 20 };
    fragment.color_formats = (bits / 32 > 3).then_some(0x1111_1111 * (bits as u32 / 32));
    let varyings = [
        (0, Interpolation::Flat, 4),
        (0, Interpolation::LinearCentroid, 1),
        (1, Interpolation::PerspectiveCenter, 3),
    ];
    let mut vertex = Vertex::new(
        varyings.map(|(parameter, way, count)| Varying::new(parameter, way, count)).into(),
    );
    vertex.out_control = [0, 0xe1_30c5][bits / 8 % 2];
    layout.stage = match bits % 8 {
        _ if layout.target == Target::Gfx1100 => return,
        5 => Stage::Vertex(vertex),
        6 | 7 => Stage::Fragment(fragment),
        _ => return,
    };
    layout.inputs.retain(|it| matches!(it, (Register::Scalar(_), Source::UserData(_))));
    (layout.outputs, layout.lds_bytes) = (Vec::new(), 0);
    layout.scratch_bytes = layout.scratch_bytes.min(64);
}

fn set_host(layout: &mut Layout, bits: usize, is_kernel: bool) {
    let flag = |bit: u8| bits >> bit & 1 != 0;
    layout.debug_lines = flag(0);
    if flag(1) && flag(2) {
        layout.addressing = Addressing::Paged { page_bits: 14 };
    }
    if flag(1) && flag(7) {
        layout.addressing = Addressing::Shifted;
    }
    if flag(3) {
        layout.places.page_table = Place::StorageBuffer { set: 1, binding: 0 };
    }
    if flag(4) {
        layout.places.parameters = Place::UniformBuffer { set: 1, binding: 1 };
    }
    if flag(5) && flag(6) && is_kernel {
        layout.places.user_data = Place::PushConstants { offset: 72 };
    }
}

/// As a kernel has them, with its arguments behind `s[4:5]`, or as a case does.
fn set_registers(layout: &mut Layout, is_kernel: bool, has_separate_buffers: bool) {
    for index in 0..REGISTERS {
        let word = u32::from(index);
        let (scalar, vector) = match (is_kernel, word) {
            (true, 0..3) => (Source::UserData(word), Source::WorkitemId(word)),
            (true, 6) => (Source::WorkgroupId(0), Source::Constant(1)),
            (true, 7) => (Source::WorkgroupInfo, Source::UserData(word)),
            (true, _) => (Source::UserData(word), Source::WorkitemId(0)),
            _ => (Source::UserData(word), Source::LaneData(word)),
        };
        layout.inputs.push((Register::Scalar(index), scalar));
        layout.inputs.push((Register::Vector(index), vector));
        if !is_kernel {
            layout.outputs.push((Register::Scalar(index), 2048 + word));
            layout.outputs.push((Register::Vector(index), 3072 + 1024 * word));
        }
    }
    if is_kernel {
        layout.constant_blocks.push(ConstantBlock::new(4, 64));
        let separate = SeparateBuffers::new(4, vec![0, 8, 16]);
        layout.separate_buffers = has_separate_buffers.then_some(separate);
    } else {
        layout.outputs.extend([(Register::Scc, 2060), (Register::VccLo, 2061)]);
    }
}

fn redrawn(
    instruction: Instruction<'static>,
    index: usize,
    rng: &mut Rng,
) -> Option<Instruction<'static>> {
    let mut operand = instruction.operand(index)?;
    let mut with = |value| {
        operand.value = value;
        instruction.with_operand(index, operand).ok()
    };
    match instruction.operand(index)?.value {
        Value::Immediate(_) if instruction.branch_offset().is_some() => {
            let words = rng.i64(-12..12);
            with(Value::Immediate(words)).or_else(|| with(Value::Immediate(words & 0xffff)))
        }
        Value::Register { file, count, .. } => {
            let other = match rng.u8(..16) {
                0 => with(Value::Integer(rng.i32(-2..=64))),
                1 => with(Value::Literal(rng.u32(..) >> rng.u32(..32))),
                2 => with(Value::Special {
                    name: if count == 1 { "exec_lo" } else { "exec" },
                    count,
                }),
                3 => with(Value::Special { name: if count == 1 { "m0" } else { "vcc" }, count }),
                _ => None,
            };
            let index = u16::from(rng.u8(..REGISTERS));
            let mut register = |index| with(Value::Register { file, index, count });
            other.or_else(|| register(index)).or_else(|| register(index & !3))
        }
        _ => None,
    }
}

/// An example of each form that has a meaning.
struct Forms {
    families: Vec<Vec<Instruction<'static>>>,
    branches: Vec<Instruction<'static>>,
    /// What the passes look for.
    common: Vec<Instruction<'static>>,
    /// What only vertices and pixels have, or have much of.
    graphics: Vec<Vec<Instruction<'static>>>,
    nothing: u32,
}

static FORMS: LazyLock<[Forms; MACHINES.len()]> = LazyLock::new(|| {
    let common = "s_mov_b32 s_mov_b64 s_add_u32 s_addc_u32 s_cmp_lt_u32 s_and_saveexec_b32 \
        s_and_saveexec_b64 s_or_b64 s_andn2_b64 s_getpc_b64 s_setpc_b64 s_swappc_b64 s_barrier \
        s_load_dwordx2 v_mov_b32 v_cmp_lt_u32 v_add_co_u32 v_lshlrev_b64 v_cndmask_b32 v_mul_f32 \
        global_load_dword global_store_dword ds_read_b32 ds_write_b32 v_readfirstlane_b32";
    MACHINES.map(|(target, wave)| {
        let all: Vec<_> = Decoder::new(target).with_wave(wave).examples().collect();
        let those = |is_wanted: &dyn Fn(&Instruction) -> bool| {
            all.iter().copied().filter(is_wanted).collect::<Vec<_>>()
        };
        let mut layout = Layout::new(target);
        (layout.wave, layout.open_ended, layout.mapping) = (wave, true, Mapping::Exact);
        let families = all.chunk_by(|a, b| a.family() == b.family()).filter(|family| {
            let lifts = |it: &Instruction| {
                matches!(Program::lift(it.words(), &layout), Ok(_) | Err(Error::Descriptors { .. }))
            };
            family.iter().any(lifts)
        });
        let name = |it: &Instruction| it.opcode().map_or("", Opcode::name);
        let export = |it: &Instruction<'static>| {
            ["mrt0", "mrt1", "mrtz", "pos0", "pos1", "pos2", "param0", "param1"]
                .map(|target| it.with_operand(0, Value::Word(target)).ok())
        };
        let mut graphics =
            vec![those(&|it| it.family() == "exp").iter().flat_map(export).flatten().collect()];
        graphics.extend(
            ["image_", "v_interp_", "s_wqm_", "ds_swizzle"]
                .map(|start| those(&|it| name(it).starts_with(start))),
        );
        Forms {
            graphics,
            families: families.map(<[_]>::to_vec).collect(),
            branches: those(&|it| it.branch_offset().is_some()),
            common: those(&|it| common.split_whitespace().any(|known| known == name(it))),
            nothing: those(&|it| it.opcode() == Some(Opcode::SNop))[0].words()[0],
        }
    })
});

/// Runs it with no pages, so that every checked access faults and none may leave this memory.
pub fn interpret(program: &Program, layout: &Layout) {
    let (parameters, memory) = (Parameters::default(), &mut vec![0; 1 << 16][..]);
    let deadline = Some(Instant::now() + Duration::from_millis(2));
    let outcome =
        program.interpret(Dispatch { parameters, grid: [1; 3], memory, base: 0, deadline });
    let is_confined = layout.checked && layout.constant_blocks.is_empty();
    let is_harmless =
        matches!(outcome, Ok(()) | Err(Interrupted::Deadline | Interrupted::NeedsDevice));
    assert!(!is_confined || is_harmless, "{outcome:?}");
}

/// What `spirv-val` has against a module.
pub fn validate(module: &[u8]) -> Result<(), String> {
    let mut child = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.3", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("spirv-val is not installed");
    child.stdin.take().unwrap().write_all(module).unwrap();
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}
