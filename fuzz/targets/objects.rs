//! Any file gives code objects or an error, and so do their metadata and their loaded images.

#![no_main]

use std::process::Command;

use wavelift_fuzz::{files, project};
use wavelift_objects::{CodeObject, Container};
use wavelift_probes::compile::{compile_opencl_object, link};
use wavelift_probes::tools::Tool;

/// Larger images are legal, and only slow the fuzzer down.
const IMAGE_BYTES: u64 = 1 << 24;

fn hip(flags: &[&str], compressed_version: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("output");
    let status = Command::new(Tool::Compiler.find().unwrap())
        .args(["-x", "hip", "-nogpulib", "-nogpuinc", "-O2", "-c", "--offload-arch=gfx90a:xnack-"])
        .args(flags)
        .args([project("objects/tests/sources/scale.hip"), "-o".into(), output.clone()])
        .env("COMPRESSED_BUNDLE_FORMAT_VERSION", compressed_version)
        .status();
    assert!(status.unwrap().success());
    std::fs::read(output).unwrap()
}

fn pal() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["source.ll", "output"].map(|name| folder.path().join(name));
    let functions = ["vs", "ps", "cs", "gs"]
        .map(|it| format!("define amdgpu_{it} void @{it}() {{ ret void }}\n"));
    std::fs::write(&source, functions.concat()).unwrap();
    let mut clang = Command::new(Tool::Compiler.find().unwrap());
    clang.args(["-c", "-target", "amdgcn--amdpal", "-mcpu=gfx1010", "-nogpulib"]);
    assert!(clang.args([source, "-o".into(), output.clone()]).status().unwrap().success());
    std::fs::read(output).unwrap()
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![hip(&["--offload-device-only"], "3"), hip(&[], "3")];
    for version in ["2", "3"] {
        seeds.push(hip(&["--offload-device-only", "--offload-compress"], version));
    }
    // Version 1 is version 2 without the total size.
    seeds.push([b"CCOB\x01\0", &seeds[2][6..8], &seeds[2][12..]].concat());
    seeds.push(pal());
    let mut sources = files("objects/tests/sources", "cl");
    sources.push(project("cli/tests/fixtures/digit_names.cl"));
    sources.push(project("cli/tests/running/calls.cl"));
    for source in sources {
        for (target, version) in [("gfx900", 4), ("gfx1030", 5), ("gfx1200", 6)] {
            let flag = format!("-mcode-object-version={version}");
            let object = compile_opencl_object(&source, target, &[&flag]).unwrap();
            seeds.extend([link(&[&object]).unwrap(), object]);
        }
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let Some(container) = told(Container::parse(input.to_vec())) else { return };
    for target in container.targets() {
        assert!(!container.entries_for(target).is_empty(), "{target}");
    }
    container.entries().iter().filter_map(|entry| told(entry.load())).for_each(check);
});

fn told<T>(result: Result<T, wavelift_objects::Error>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().is_empty())).ok()
}

fn check(object: CodeObject) {
    assert!(object.sections().is_sorted_by(|a, b| a.addresses.end <= b.addresses.start));
    for symbol in object.symbols() {
        let section = &object.sections()[symbol.section].addresses;
        assert!((section.start..=section.end).contains(&symbol.address));
    }
    for shader in told(object.pipeline()).unwrap_or_default().shaders {
        assert!(shader.code.start <= object.image_size(), "{shader:?}");
    }
    for kernel in object.kernels() {
        assert!(object.bytes(kernel.code.clone()).is_some());
        let Some(metadata) = told(object.metadata(kernel)) else { continue };
        for argument in &metadata.arguments {
            assert!(argument.offset + argument.size <= metadata.kernarg_size, "{argument}");
        }
    }
    if object.image_size() > IMAGE_BYTES {
        return;
    }
    if let Some(image) = told(object.image(u64::MAX - 0xfff)) {
        assert_eq!(image.len() as u64, object.image_size());
    }
    if let Some(image) = told(object.movable_image(|_| 0)) {
        assert!(image.pointers.iter().all(|&(at, _)| at + 8 <= image.bytes.len() as u64));
    }
}
