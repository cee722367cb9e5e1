//! Says early if Z3 is missing, and chooses how the binary is linked.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "solver")]
    if is_z3_missing() {
        println!(
            "cargo::error=Z3 was not found. Install it (on Debian, `apt install libz3-dev`), or \
             add `--no-default-features` to do without discover, solve, relate, generate and verify."
        );
    }
    // The decoder's tables hold some 60,000 pointers, and patching them at every start takes longer
    // than listing a small code object does. So the binary has a fixed address on Linux.
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|actual| actual == value);
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

/// Looks where `z3-sys` does. That crate leaves the complaint to the linker, at the very end of the
/// build. In any doubt the answer is no, and the linker still has its say.
#[cfg(feature = "solver")]
fn is_z3_missing() -> bool {
    let is_excused = ["Z3_LIBRARY_PATH_OVERRIDE", "DOCS_RS"].map(env::var_os) != [None, None];
    let is_listed = || pkg_config::Config::new().cargo_metadata(false).probe("z3").is_ok();
    env::var_os("CARGO_CFG_UNIX").is_some()
        && !is_excused
        && !is_listed()
        && links(&["-lz3"]) == Some(false)
        && links(&[]) == Some(true)
}

/// Whether an empty program links with these flags, besides those of the build.
#[cfg(feature = "solver")]
fn links(flags: &[&str]) -> Option<bool> {
    let source = std::path::Path::new(&env::var_os("OUT_DIR")?).join("empty.rs");
    std::fs::write(&source, "fn main() {}").ok()?;
    let mut rustc = std::process::Command::new(env::var_os("RUSTC")?);
    rustc.arg(&source).arg("--out-dir").arg(source.parent()?).args(flags);
    rustc.arg("--target").arg(env::var_os("TARGET")?);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    Some(rustc.output().ok()?.status.success())
}
