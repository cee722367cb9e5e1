//! Runs glslang and RADV. Their answers are kept in `target/tmp/compiled` under a hash of the question,
//! so that a machine with neither can be given that folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

const LISTER: &str = include_str!("aco.c");

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/graphics")
}

/// The output of a program that has to succeed.
pub fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output();
    let output =
        output.unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup.sh --tests"));
    let texts = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?} failed:\n{}", texts.concat());
    output.stdout
}

/// The file that `make` writes, unless that has been done before.
pub fn remembered(question: impl Hash, make: impl FnOnce(&Path)) -> PathBuf {
    let (folder, mut hasher) =
        (Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled"), DefaultHasher::new());
    question.hash(&mut hasher);
    let path = folder.join(format!("{:016x}", hasher.finish()));
    if !path.exists() {
        fs::create_dir_all(&folder).unwrap();
        let unfinished = tempfile::tempdir_in(&folder).unwrap();
        make(&unfinished.path().join("file"));
        fs::rename(unfinished.path().join("file"), &path).unwrap();
    }
    path
}

/// The SPIR-V of the part of a source under `#if VERTEX`, `#if FRAGMENT` or `#if COMPUTE`.
pub fn glslang(source: &str, stage: &str) -> PathBuf {
    let read = |name: &str| fs::read_to_string(root().join(format!("glsl/{name}.glsl"))).unwrap();
    let text = format!(
        "#version 450\n#define {} 1\n{}#line 1\n{}",
        stage.to_uppercase(),
        read("common"),
        read(source)
    );
    remembered(&text, |path| {
        let file = path.with_file_name(format!("{source}.{}", &stage[..4]));
        fs::write(&file, &text).unwrap();
        run(Command::new("glslangValidator").arg("-V").arg(file).arg("-o").arg(path));
    })
}

/// What RADV says of a pipeline. `aco.c` explains the arguments.
pub fn radv(family: &str, arguments: &[String]) -> String {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    let build = |path: &Path| {
        _ = run(Command::new("cc")
            .arg(root().join("judge/aco.c"))
            .args(["-lvulkan", "-o"])
            .arg(path))
    };
    let listing = remembered((LISTER, family, arguments), |path| {
        let mut command = Command::new(PROGRAM.get_or_init(|| remembered(LISTER, build)));
        let driver = format!("/usr/share/vulkan/icd.d/radeon_icd.{}.json", env::consts::ARCH);
        command.env(
            "PATH",
            format!("{}:{}", root().join("judge").display(), env::var("PATH").unwrap()),
        );
        command.env_remove("VK_DRIVER_FILES").env("VK_ICD_FILENAMES", driver);
        command.env("RADV_FORCE_FAMILY", family).env("RADV_DEBUG", "nongg,nocache");
        fs::write(path, run(command.args(arguments))).unwrap();
    });
    fs::read_to_string(listing).unwrap()
}
