//! Any words are refused, or become a program that can be written out and interpreted. Debug
//! builds validate the IR at every stage, so an ill-typed row fails here. `WAVELIFT_STREAMS` and
//! `WAVELIFT_SEED` choose the streams that `spirv-val` sees.

mod streams;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use wavelift_translator::interface::Parameters;
use wavelift_translator::{
    Dispatch, Error, Interrupted, Layout, Mapping, Optimization, Profile, Program, Reason,
    Register, Source, Target, Unsuited,
};

use self::streams::Setting;

fn layout() -> Layout {
    let mut layout = Layout::new(Target::Gfx900);
    layout.open_ended = true;
    for index in 0..4 {
        layout.inputs.push((Register::Vector(index), Source::LaneData(index.into())));
        layout.inputs.push((Register::Scalar(index), Source::UserData(index.into())));
    }
    layout.outputs = vec![(Register::Vector(0), 0), (Register::Scalar(0), 64), (Register::Scc, 65)];
    layout
}

#[test]
fn mutated_instructions_are_refused_or_translated() {
    let (layout, mut rng) = (layout(), fastrand::Rng::with_seed(4));
    let forms = Target::Gfx900.examples().map(|example| example.words().to_vec());
    let forms: Vec<_> = forms.filter(|words| Program::lift(words, &layout).is_ok()).collect();
    let (mut translated, mut refused) = (0, 0);
    for _ in 0..6000 {
        let mut words: Vec<u32> =
            (0..4).flat_map(|_| rng.choice(&forms).unwrap().clone()).collect();
        for _ in 0..rng.u8(..8) {
            let index = rng.usize(..words.len());
            words[index] ^= 1 << rng.u32(..32);
        }
        let program = match Program::lift(&words, &layout) {
            Ok(program) => program,
            Err(error) => {
                assert!(
                    matches!(error, Error::Refused(_) | Error::Descriptors { .. }),
                    "{words:08x?}: {error}"
                );
                refused += 1;
                continue;
            }
        };
        program.to_spirv(&Profile::cautious(32)).unwrap();
        // With no pages every guest access faults, and so none may leave this memory.
        let (parameters, memory) = (Parameters::default(), &mut [0; 512]);
        let deadline = Some(Instant::now() + Duration::from_millis(5));
        let outcome =
            program.interpret(Dispatch { parameters, grid: [1; 3], memory, base: 0, deadline });
        assert!(
            matches!(outcome, Ok(()) | Err(Interrupted::Deadline)),
            "{words:08x?}: {outcome:?}"
        );
        translated += 1;
    }
    assert!(translated > 1000 && refused > 1000, "{translated} translated, {refused} refused");
}

#[test]
fn any_code_is_refused_or_becomes_valid_spirv() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (number("WAVELIFT_SEED", 0), number("WAVELIFT_STREAMS", 400));
    let (mut valid, mut refused) = (BTreeMap::<_, u64>::new(), 0);
    for seed in first..first + count {
        let mut rng = fastrand::Rng::with_seed(seed);
        let setting = Setting::new(std::array::from_fn(|_| rng.u8(..)));
        let mut words: Vec<u32> =
            (0..rng.u8(3..20)).flat_map(|_| setting.piece(&mut rng)).collect();
        words.extend((seed % 4 == 0).then(|| rng.u32(..)));
        refused += u64::from(setting.lift(&words).is_err());
        let Some(program) = setting.lift_mended(&mut words) else { continue };
        let module = match program.to_spirv(&setting.profile) {
            Err(Unsuited::NeedsExactMapping) => continue,
            other => other.unwrap(),
        };
        if let Err(complaint) = streams::validate(&module.bytes()) {
            let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/invalid.spv");
            std::fs::write(path, module.bytes()).unwrap();
            panic!("{program}\nseed {seed}, {words:08x?}, kept in {path}: {complaint}");
        }
        streams::interpret(&program, &setting.layout);
        let bets = setting.layout.optimizations.has(Optimization::Bounds);
        let kind = (setting.layout.stage.kind().name(), program.mapping() == Mapping::Narrow, bets);
        *valid.entry(kind).or_default() += u64::from(program.instructions() >= 4);
    }
    assert!(refused > count / 4 && valid.values().sum::<u64>() > count / 2, "{refused} {valid:?}");
    assert!(valid.len() == 12 && valid.values().all(|&it| it >= count / 400), "{valid:?}");
}

#[test]
fn loops_over_memory_that_has_no_bytes_are_valid() {
    for mnemonic in ["ds_rsub_u32", "ds_inc_u32", "flat_atomic_inc", "ds_max_f64"] {
        let example = Target::Gfx900.examples().find(|it| it.mnemonic() == mnemonic).unwrap();
        let program = Program::lift(example.words(), &layout()).unwrap();
        let module = program.to_spirv(&Profile::cautious(32)).unwrap();
        assert_eq!(streams::validate(&module.bytes()), Ok(()), "{mnemonic}");
    }
}

#[test]
fn no_code_at_all_is_refused() {
    let Err(Error::Refused(refused)) = Program::lift(&[], &Layout::new(Target::Gfx900)) else {
        panic!("empty code was accepted");
    };
    assert_eq!(refused.refusals[0].reason, Reason::LeavesCode);
}

#[test]
fn a_layout_that_contradicts_itself_is_an_error() {
    let changes: [fn(&mut Layout); 4] = [
        |layout| layout.workgroup_size = [0, 1, 1],
        |layout| layout.workgroup_size = [1 << 16; 3],
        |layout| layout.inputs.push((Register::Scalar(0), Source::WorkitemId(0))),
        |layout| layout.inputs.push((Register::Vector(0), Source::WorkgroupId(3))),
    ];
    for change in changes {
        let mut layout = layout();
        change(&mut layout);
        assert!(matches!(Program::lift(&[], &layout), Err(Error::Layout(_))), "{layout:?}");
    }
}
