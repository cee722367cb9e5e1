//! `wavelift doctor`: what is installed, what is not, and what follows from that.

use std::io::{self, Write};
use std::process::Command;

use serde::Serialize;
use wavelift_probes::tools::{PREFERRED_LLVM, Tool, version_of};
use wavelift_probes::{LlvmMc, Oracle};
use wavelift_runner::{Cache, Device, DeviceOptions, Error};

use crate::input::DEFAULT_TARGET;
use crate::outcome::Outcome;
use crate::output::{self, Format};

pub const HELP: &str = "Example: wavelift doctor";

/// How to get the commands that need Z3.
#[cfg(not(feature = "solver"))]
pub const GET_SOLVER: &str = "install Z3 (on Debian, `apt install libz3-dev`), and install \
                              wavelift again without `--no-default-features`";

const ON_A_DEVICE: &str = "run and exec without --device cpu, translate without --subgroup-size, \
                           and census --compile";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// It is there, with a drawback.
    Limited,
    Missing,
}

/// What one check found.
#[derive(Serialize)]
struct Finding {
    status: Status,
    detail: String,
    remedy: Option<String>,
}

impl Finding {
    fn ok(detail: impl Into<String>) -> Self {
        Finding { status: Status::Ok, detail: detail.into(), remedy: None }
    }

    fn limited(detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Finding { status: Status::Limited, ..Finding::missing(detail, remedy) }
    }

    fn missing(detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Finding { status: Status::Missing, detail: detail.into(), remedy: Some(remedy.into()) }
    }

    fn of_vulkan(error: Error) -> Self {
        match error {
            Error::Missing { what, remedy } => Finding::missing(what, format!("install {remedy}")),
            other => {
                Finding::missing(other.to_string(), "update the driver, or use `--device cpu`")
            }
        }
    }
}

#[derive(Serialize)]
struct Check {
    name: String,
    needed_by: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

fn checks() -> Vec<Check> {
    let check = |name: &str, needed_by, finding| Check { name: name.into(), needed_by, finding };
    let compiling = "compiling kernels of your own; wavelift does not start it";
    let assembling = "discover, solve, verify, assembly files, and exec cases with no `code`";
    let mut checks = vec![
        check("llvm-mc", assembling, assembler()),
        check("clang", compiling, tool(Tool::Compiler)),
        check("ld.lld", compiling, tool(Tool::Linker)),
        check("Z3", "discover, solve, relate, generate and verify", solver()),
    ];
    let loader = wavelift_runner::loader_version().map_or_else(Finding::of_vulkan, Finding::ok);
    checks.push(check("Vulkan loader", ON_A_DEVICE, loader));
    match wavelift_runner::list_devices() {
        Err(error) => checks.push(check("Vulkan driver", ON_A_DEVICE, Finding::of_vulkan(error))),
        Ok(listings) => checks.extend(listings.iter().enumerate().map(|(index, listing)| {
            let name = format!("{}, driver {}", listing.name, listing.driver);
            check(&format!("device {index}"), "running on that device", device(index, name))
        })),
    }
    checks.extend([
        check("validation layer", "--validate", validation_layer()),
        check("spirv-val", "census --spirv-val", spirv_val()),
        check("cache", "a quicker start of run, exec and translate", cache()),
    ]);
    checks
}

fn tool(tool: Tool) -> Finding {
    let Ok(path) = tool.find() else {
        return Finding::missing("not found", tool.remedy());
    };
    match version_of(&mut Command::new(&path)) {
        Some(version) => Finding::ok(format!("{version}, {}", path.display())),
        None => Finding::missing(format!("{} does not work", path.display()), tool.remedy()),
    }
}

/// Not every build of LLVM has the AMDGPU target, so it is given an instruction to assemble.
fn assembler() -> Finding {
    let remedy = Tool::Assembler.remedy();
    let Ok(path) = Tool::Assembler.find() else { return Finding::missing("not found", remedy) };
    let assembler = match LlvmMc::new(Some(&path), DEFAULT_TARGET, LlvmMc::PATIENCE) {
        Ok(assembler) => assembler,
        Err(error) => return Finding::missing(error.to_string(), remedy),
    };
    let detail = format!("{}, {}", assembler.version(), path.display());
    if assembler.version().starts_with(&format!("LLVM {PREFERRED_LLVM}.")) {
        return Finding::ok(detail);
    }
    let drawback = format!("the built-in tables come from LLVM {PREFERRED_LLVM}, and may differ");
    Finding::limited(format!("{detail}; {drawback}"), remedy)
}

#[cfg(feature = "solver")]
fn solver() -> Finding {
    Finding::ok(wavelift_solver::z3_version().trim_start_matches("Z3 "))
}

#[cfg(not(feature = "solver"))]
fn solver() -> Finding {
    Finding::missing("this wavelift was built without the solver", GET_SOLVER)
}

/// Opening a device compiles and runs the probe, so one that opens works.
fn device(index: usize, name: String) -> Finding {
    match Device::open(Some(&index.to_string()), DeviceOptions::default()) {
        Err(error) => Finding::of_vulkan(error),
        Ok(device)
            if device.profile().is_some_and(|it| it.facts().contains(&("cuts_loops", true))) =>
        {
            Finding::limited(
                format!("{name}; it cuts long loops short, and such a run is an error"),
                "use a newer Mesa, a GPU or `--device cpu` for such kernels",
            )
        }
        Ok(_) => Finding::ok(name),
    }
}

fn validation_layer() -> Finding {
    if wavelift_runner::has_validation_layer() {
        return Finding::ok("VK_LAYER_KHRONOS_validation");
    }
    let remedy = "install it (on Debian, `apt install vulkan-validationlayers`)";
    Finding::missing("not found", remedy)
}

fn spirv_val() -> Finding {
    let remedy = "install SPIRV-Tools (on Debian, `apt install spirv-tools`)";
    version_of(&mut Command::new("spirv-val"))
        .map_or_else(|| Finding::missing("not found", remedy), Finding::ok)
}

fn cache() -> Finding {
    let remedy = "set WAVELIFT_CACHE to a folder that can be written";
    let Some(cache) = Cache::of_user() else {
        return Finding::missing("it is off, or there is no home folder", remedy);
    };
    let folder = cache.folder().display();
    match cache.check() {
        Ok(()) => Finding::ok(folder.to_string()),
        Err(error) => Finding::missing(format!("cannot write to {folder}: {error}"), remedy),
    }
}

fn write(out: &mut impl Write, checks: &[Check]) -> io::Result<()> {
    writeln!(out, "wavelift {}\n", env!("CARGO_PKG_VERSION"))?;
    for Check { name, needed_by, finding: Finding { status, detail, remedy } } in checks {
        let word = match status {
            Status::Ok => "ok",
            Status::Limited => "limited",
            Status::Missing => "MISSING",
        };
        writeln!(out, "{word:8} {name:17} {detail}")?;
        if *status == Status::Missing {
            writeln!(out, "{:8} needed by: {needed_by}", "")?;
        }
        remedy.iter().try_for_each(|remedy| writeln!(out, "{:8} to mend: {remedy}", ""))?;
    }
    writeln!(
        out,
        "\nDecoding, disassembling, the built-in tables and the interpreter need none of these."
    )
}

/// A report is no failure, whatever it says: few users need everything.
pub fn run(format: Format) -> anyhow::Result<Outcome> {
    let (checks, mut out) = (checks(), output::stdout());
    match format {
        Format::Text => write(&mut out, &checks)?,
        Format::Json => {
            let report =
                serde_json::json!({"version": env!("CARGO_PKG_VERSION"), "checks": checks});
            output::json_line(&mut out, &report)?;
        }
    }
    out.flush()?;
    Ok(Outcome::Done)
}
