//! Each GLSL scene gives the same frame directly as through ACO and wavelift, on every target.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use rayon::prelude::*;
use wavelift_runner::draw::{Frame, Renderer};
use wavelift_runner::{Cache, Device, DeviceOptions};

use crate::judge::{CHIPS, Frames, Mode, SCENES, Scene, differences};
use crate::support::turn_to_draw;

const SIZE: [u32; 2] = [160, 120];

/// The validators may be older than the driver, so they see a device only if it needs no extension and
/// no unadvertised mode.
fn open(fast: bool) -> Device {
    let open = |validate| {
        let mut options = DeviceOptions::default();
        (options.fast, options.validate) = (fast, validate);
        let cache = Cache::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        Device::open_cached(None, options, Some(cache)).unwrap()
    };
    static IS_PLAIN: OnceLock<bool> = OnceLock::new();
    open(*IS_PLAIN.get_or_init(|| {
        let facts = open(false).profile().unwrap().facts();
        !["maximal_reconvergence", "declares_denormals"]
            .iter()
            .any(|&it| facts.contains(&(it, true)))
    }))
}

fn draw(device: &Device, frame: Frame) -> Result<Renderer<'_>, String> {
    let mut renderer = Renderer::new(device, frame).map_err(|error| error.to_string())?;
    renderer.render(Duration::from_secs(60)).map_err(|error| error.to_string())?;
    Ok(renderer)
}

/// Every target has the default mode. The others take turns, unless `WAVELIFT_SCALE` is set.
fn check(turn: usize, name: &str, scene: &Scene) -> Vec<String> {
    let all = CHIPS.map(|chip| Frames::compile(scene, chip));
    let _alone = turn_to_draw();
    let ([exact, fast], mut problems) = ([false, true].map(open), Vec::new());
    let direct = draw(&exact, all[0].direct()).unwrap();
    for (place, (chip, frames)) in CHIPS.iter().zip(&all).enumerate() {
        frames.save(
            &Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("scenes/{}/{name}", chip.target)),
        );
        let has_turn = |after| {
            std::env::var_os("WAVELIFT_SCALE").is_some() || (turn + after) % CHIPS.len() == place
        };
        let modes = [
            (&exact, Mode::Default, true),
            (&exact, Mode::Plain, has_turn(0)),
            (&fast, Mode::Unchecked, has_turn(1)),
        ];
        for (device, mode, _) in modes.into_iter().filter(|it| it.2) {
            let found = draw(device, frames.translated(mode))
                .map_or_else(|error| vec![error], |it| differences(scene, [&direct, &it]));
            problems.extend(
                found.iter().map(|it| format!("{name} on {}, {mode:?}: {it}", chip.target)),
            );
        }
    }
    problems
}

/// `WAVELIFT_SCENES` names some, with commas between.
#[test]
fn translated_frames_are_the_direct_ones() {
    let wanted = std::env::var("WAVELIFT_SCENES").ok();
    let is_wanted = |name| wanted.as_ref().is_none_or(|all| all.split(',').any(|it| it == name));
    let scenes = SCENES.par_iter().enumerate().filter(|(_, it)| is_wanted(it.0));
    let each = scenes.map(|(turn, (name, fill))| check(turn, name, &fill(Scene::new(SIZE))));
    let problems: Vec<_> = each.collect();
    assert!(!problems.is_empty(), "no scene has such a name");
    assert!(problems.concat().is_empty(), "{}", problems.concat().join("\n"));
}
