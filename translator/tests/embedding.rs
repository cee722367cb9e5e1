//! What an embedder is promised: bindings, features, modes and cache keys.

use std::collections::HashSet;

use wavelift_translator::{
    Addressing, CacheKey, Error, Features, Layout, Mapping, Mode, Module, Optimizations, Place,
    Profile, Program, Register, Resource, Rounding, Source, Target, translate,
};

/// `global_load_ubyte v1, v0, s[0:1]`, `global_store_dword v0, v1, s[0:1]` and `s_endpgm`.
const CODE: [u32; 5] = [0xdc40_8000, 0x0100_0000, 0xdc70_8000, 0x0000_0100, 0xbf81_0000];

fn layout(change: impl FnOnce(&mut Layout)) -> Layout {
    let mut layout = Layout::new(Target::Gfx900);
    layout.inputs.extend([0, 1].map(|n| (Register::Scalar(n), Source::UserData(4 + u32::from(n)))));
    change(&mut layout);
    layout
}

fn module(change: impl FnOnce(&mut Layout)) -> Result<Module, Error> {
    translate(&CODE, &layout(change), &Profile::cautious(32))
}

fn bindings(change: impl FnOnce(&mut Layout)) -> Vec<(Resource, Place, u32)> {
    module(change).unwrap().bindings.iter().map(|it| (it.resource, it.place, it.bytes)).collect()
}

#[test]
fn a_module_lists_what_it_reads() {
    let parameters = (Resource::Parameters, Place::PushConstants { offset: 0 }, 72);
    let table = (Resource::PageTable, Place::Address, 4);
    assert_eq!(bindings(|_| ()), [parameters, (Resource::UserData, Place::Address, 24), table]);
    let place = Place::UniformBuffer { set: 2, binding: 7 };
    let unchecked = bindings(|it| (it.checked, it.places.user_data) = (false, place));
    assert_eq!(unchecked, [parameters, (Resource::UserData, place, 32)]);
}

#[test]
fn a_module_names_the_features_that_it_uses() {
    let has = |mapping, name| module(|it| it.mapping = mapping).unwrap().features.contains(&name);
    assert!(
        has(Mapping::Exact, "storageBuffer8BitAccess")
            && has(Mapping::Exact, "computeFullSubgroups")
    );
    assert!(
        !has(Mapping::Exact, "storageBuffer16BitAccess") && !has(Mapping::Exact, "shaderFloat64")
    );
}

#[test]
fn impossible_layouts_are_named() {
    const BUFFER: Place = Place::StorageBuffer { set: 0, binding: 0 };
    type Mistake = fn(&mut Layout);
    let mistakes: [(Mistake, &str); 9] = [
        (|it| it.places.parameters = Place::Address, "Parameters, in Address, cannot"),
        (|it| it.places.page_table = Place::PushConstants { offset: 72 }, "PageTable"),
        (|it| it.places.user_data = Place::PushConstants { offset: 74 }, "multiple of four"),
        (|it| it.places.user_data = Place::PushConstants { offset: 68 }, "overlap"),
        (|it| it.places.parameters = Place::PushConstants { offset: u32::MAX - 3 }, "room"),
        (|it| (it.places.page_table, it.optimizations) = (BUFFER, Optimizations::ALL), "overlap"),
        (|it| (it.places.user_data, it.outputs) = (BUFFER, vec![(Register::M0, 0)]), "its address"),
        (|it| it.inputs.push((Register::M0, Source::UserData(u32::MAX))), "at most"),
        (|it| it.inputs.push((Register::Scalar(1), Source::WorkgroupId(0))), "s1 is among"),
    ];
    for (mistake, part) in mistakes {
        assert!(
            matches!(module(mistake), Err(Error::Layout(text)) if text.contains(part)),
            "{part}"
        );
    }
}

/// The manual's MODE: rounding in bits 3 to 0, denormals in 7 to 4, DX10_CLAMP in 8 and IEEE in 9.
#[test]
fn a_mode_comes_from_its_register() {
    let mode = Mode::from_bits(0x2c0 | 0b0011).unwrap();
    assert_eq!(
        (mode.single.rounding, mode.half_and_double.rounding),
        (Rounding::TowardZero, Rounding::NearestEven)
    );
    assert!(
        mode.single.flush_sources
            && mode.single.flush_results
            && !mode.half_and_double.flush_results
    );
    assert!(mode.ieee && !mode.dx10_clamp);
    assert!((0..1024).all(|bits| Mode::from_bits(bits).unwrap().bits() == bits));
    assert!(Mode::from_bits(1 << 12).is_err());
}

#[test]
fn a_key_follows_every_argument() {
    let changes: [fn(&mut Layout); 9] = [
        |_| (),
        |it| it.target = Target::Gfx1030,
        |it| it.inputs[0].1 = Source::Constant(4),
        |it| it.mode.ieee = true,
        |it| it.places.user_data = Place::UniformBuffer { set: 0, binding: 1 },
        |it| it.places.user_data = Place::UniformBuffer { set: 1, binding: 0 },
        |it| it.addressing = Addressing::Paged { page_bits: 12 },
        |it| it.addressing = Addressing::Paged { page_bits: 14 },
        |it| it.debug_lines = true,
    ];
    let mut lavapipe = Features::new(32);
    lavapipe.is_cpu = true;
    let gpu = Profile::cautious(32);
    let profiles = [gpu, gpu.fast(), Profile::cautious(64), Profile::new(&lavapipe)];
    let mut keys = HashSet::new();
    for words in [&CODE[..], &CODE[2..]] {
        for (change, profile) in changes.iter().flat_map(|it| profiles.map(|profile| (it, profile)))
        {
            let key = || CacheKey::new(words, &layout(change), &profile);
            assert!(keys.insert(key()) && keys.contains(&key()));
        }
    }
}

#[test]
fn threads_may_share_everything() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Layout, Profile, Program, Module, Error)>();
    let program = Program::lift(&CODE, &layout(|_| ())).unwrap();
    let theirs =
        std::thread::scope(|scope| scope.spawn(|| program.to_spirv(&Profile::cautious(32))).join());
    assert_eq!(theirs.unwrap().ok(), module(|_| ()).ok());
}
