//! HIP's code objects, the bundles that carry them, and `kernels`.

use std::process::Command;

use serde_json::{Value, json};
use wavelift_probes::tools::Tool;

use crate::builds::{Reach, check_code};
use crate::job::{Bytes, Job};
use crate::support::{Folder, tests};

/// A bundle with code for two builds of gfx900, and for gfx1030.
fn hip(flags: &str) -> Vec<u8> {
    let (folder, mut clang) = (Folder::new(), Command::new(Tool::Compiler.find().unwrap()));
    clang.args(["-x", "hip", "-nogpulib", "-nogpuinc", "--cuda-device-only", "-O2", "-c"]);
    clang.arg("--offload-arch=gfx900:xnack+,gfx900:xnack-,gfx1030").args(flags.split_whitespace());
    clang.arg(tests().join("running/objects.hip")).arg("-o").arg(folder.path("bundle"));
    assert!(clang.status().unwrap().success());
    folder.read("bundle")
}

fn points(sign: i32) -> Vec<i32> {
    (0..200).map(|x| 1000 + sign * (5 + 3 * (x / 100 * 100 + 99 - x % 100))).collect()
}

fn plot(kernel: &str) -> Job {
    let job = Job::new(kernel, 2, 100).output(&points(-1)).flags("--lds 800");
    job.structure(&[0xff, 3, 5, 0].bytes())
}

#[test]
fn hip_kernels_run_from_bundles_of_every_version() {
    for (version, flags, target, kernel, reach) in [
        (4, "", "gfx900:xnack-", "plot<128u, int>", Reach::Device),
        (5, "--offload-compress", "gfx1030", "plotILj128Ei", Reach::Device),
        (6, "", "gfx900:xnack+", "128u,int>(int*", Reach::Interpreter),
    ] {
        let bundle = hip(&format!("-mcode-object-version={version} {flags}"));
        let job = plot(kernel).flags(&format!("--target {target}"));
        check_code(&format!("hip-version{version}"), &bundle, &job, reach);
    }
}

#[test]
fn what_needs_the_runtime_says_so() {
    let bundle = hip("");
    for (word, service) in [(10, "for printf, assert or malloc"), (12, "calls malloc or new")] {
        let job = Job::new(&format!("service<{word}>"), 1, 1).output(&[0u32]).fails(&[service]);
        check_code(&format!("service{word}"), &bundle, &job, Reach::Interpreter);
    }
}

#[test]
fn kernels_are_listed_chosen_and_extracted() {
    let (folder, bundle) = (Folder::new(), hip(""));
    folder.write("library", [b"host code".as_slice(), &bundle, &bundle].concat());
    let listing = folder.wavelift("kernels library --target gfx1030 plot<128u,float>").succeeds();
    for part in [
        "void demo::plot<128u, float>(float*, demo::Line)\n",
        "arguments  pointer, 16 bytes\n",
        "at most 128, in waves of 32\n",
        "512 bytes of LDS (and dynamic)",
    ] {
        assert_eq!(listing.matches(part).count(), 2, "{part} in {listing}");
    }

    let lines =
        folder.wavelift("kernels library --target gfx900:xnack- --json --extract x").succeeds();
    let all: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(Vec::from_iter(all.iter().map(|it| &it["code_object"])), [0, 0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(all[0]["target"], "gfx900:xnack-");
    assert_eq!(
        all[0]["arguments"][1],
        json!({"name": null, "type": null, "kind": "value", "offset": 8, "size": 16})
    );
    assert!(folder.read("x/0.co").starts_with(b"\x7fELF"));
    let extracted = folder.wavelift("kernels x/0.co --json").succeeds();
    assert!(lines.starts_with(&extracted) && extracted.lines().count() == 4);
    folder.wavelift("kernels library plto").fails(1, &["no kernel matches `plto`", "  plot"]);

    let run = |rest: &str| {
        folder.wavelift(&format!("run library --device cpu --grid 1 --block 1 --kernel {rest}"))
    };
    run("plot").fails(2, &["2 kernels match", "demo::plot<128u, float>"]);
    let signature =
        "void demo::plot<128u, int>(int*, demo::Line)\n  that is, plot(pointer, 16 bytes)";
    run("plot<128u,int> --arg null --arg u64:1").fails(2, &["has 16 bytes, not 8", signature]);
    run("plot<128u,int> --lds 65536").fails(2, &["512 bytes of LDS and the launch adds 65536"]);
    let without_lds = run(&format!("plot<128u,int> --arg out:out:4 --arg hex:{:032}", 0));
    assert!(without_lds.errors.contains("--lds gives it some"), "{}", without_lds.errors);
}
