//! `wavelift devices`.

use std::io::Write;

use clap::Args;
use serde_json::{Value, json};
use wavelift_runner::{Device, DeviceOptions, Listing, list_devices};
use wavelift_translator::{Denormals, Profile};

use crate::outcome::Outcome;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Devices {
    /// Show what `--strict` would emulate
    #[arg(long)]
    strict: bool,
}

impl Devices {
    pub fn run(self, format: Format) -> anyhow::Result<Outcome> {
        // The interpreter is there even when Vulkan is not.
        let listings = list_devices().unwrap_or_else(|error| {
            eprintln!("note: {error}");
            Vec::new()
        });
        let measured: Vec<_> = (0..listings.len()).map(|index| self.measure(index)).collect();
        let devices = listings.iter().zip(&measured).enumerate();
        let mut out = output::stdout();
        if format == Format::Json {
            let vulkan =
                devices.map(|(index, (listing, profile))| as_json(index, listing, profile));
            let interpreter = json!({"name": Device::INTERPRETER, "emulated": []});
            output::json_line(&mut out, &vulkan.chain([interpreter]).collect::<Vec<_>>())?;
        } else {
            for (index, (Listing { name, driver, .. }, profile)) in devices {
                writeln!(out, "{index:<4}{name}, driver {driver}")?;
                describe(profile).iter().try_for_each(|line| writeln!(out, "      {line}"))?;
            }
            writeln!(
                out,
                "{:<4}the interpreter, in the host's exact arithmetic",
                Device::INTERPRETER
            )?;
        }
        out.flush()?;
        Ok(Outcome::Done)
    }

    fn measure(&self, index: usize) -> Result<Profile, String> {
        let mut options = DeviceOptions::default();
        options.strict = self.strict;
        let device =
            Device::open(Some(&index.to_string()), options).map_err(|error| error.to_string())?;
        device.profile().copied().ok_or_else(|| "it is not a Vulkan device".into())
    }
}

fn emulated(profile: &Profile) -> Vec<&'static str> {
    let all = [
        (!profile.fused_mul_add, "fused multiply-add"),
        (profile.denormals == Denormals::Flushed, "f32 denormals"),
        (!profile.fused_mul_add64, "f64 fused multiply-add"),
        (!profile.keeps_denormals64, "f64 denormals"),
        (profile.folds_zeros, "arithmetic with a constant zero"),
        (!profile.exact_division, "f32 division"),
        (!profile.exact_division64, "f64 division"),
        (!profile.exact_root, "f32 square root"),
        (!profile.exact_root64, "f64 square root"),
    ];
    all.into_iter().filter_map(|(is_emulated, what)| is_emulated.then_some(what)).collect()
}

fn describe(profile: &Result<Profile, String>) -> Vec<String> {
    let profile = match profile {
        Ok(profile) => profile,
        Err(error) => return vec![format!("unusable: {error}")],
    };
    let mut lines = vec![
        format!("subgroups of {}", profile.subgroup_size),
        format!("emulated: {}", emulated(profile).join(", ")),
    ];
    if profile.denormals == Denormals::KeptWhenDeclared {
        lines.push("keeps f32 denormals when a shader declares DenormPreserve".into());
    }
    if profile.cuts_loops {
        lines.push("cuts long loops short; a run in which that happens is an error".into());
    }
    if !profile.subgroup_barriers {
        lines.push("has no barriers for one subgroup; accesses are volatile instead".into());
    }
    lines
}

pub fn profile_json(profile: &Profile) -> Value {
    json!({
        "subgroup_size": profile.subgroup_size,
        "fused_mul_add": profile.fused_mul_add,
        "fuses_normals": profile.fuses_normals,
        "exact_division": profile.exact_division,
        "exact_division64": profile.exact_division64,
        "exact_root": profile.exact_root,
        "exact_root64": profile.exact_root64,
        "denormals": match profile.denormals {
            Denormals::Kept => "kept",
            Denormals::KeptWhenDeclared => "kept when declared",
            _ => "flushed",
        },
        "fused_mul_add64": profile.fused_mul_add64,
        "keeps_denormals64": profile.keeps_denormals64,
        "folds_zeros": profile.folds_zeros,
        "float64": profile.float64,
        "cuts_loops": profile.cuts_loops,
        "subgroup_barriers": profile.subgroup_barriers,
        "shared_bytes": profile.shared_bytes,
        "atomics64": profile.atomics64,
        "maximal_reconvergence": profile.maximal_reconvergence,
        "fast": profile.is_fast,
    })
}

fn as_json(index: usize, listing: &Listing, profile: &Result<Profile, String>) -> Value {
    let mut device = json!({"index": index, "name": listing.name, "driver": listing.driver});
    match profile {
        Ok(profile) => {
            device["profile"] = profile_json(profile);
            device["emulated"] = json!(emulated(profile));
        }
        Err(error) => device["error"] = json!(error),
    }
    device
}
