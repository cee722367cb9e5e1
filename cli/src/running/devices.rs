//! `wavelift devices`.

use std::io::Write;

use clap::Args;
use serde_json::{Value, json};
use wavelift_runner::{Device, DeviceOptions, Listing, list_devices};
use wavelift_translator::Profile;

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

/// Each is a fact of a profile, a value of it, and what that means.
type Findings = [(&'static str, bool, &'static str)];

const EMULATIONS: &Findings = &[
    ("fused_mul_add", false, "fused multiply-add"),
    ("keeps_denormals", false, "f32 denormals"),
    ("fused_mul_add64", false, "f64 fused multiply-add"),
    ("keeps_denormals64", false, "f64 denormals"),
    ("folds_zeros", true, "arithmetic with a constant zero"),
    ("exact_division", false, "f32 division"),
    ("exact_division64", false, "f64 division"),
    ("exact_root", false, "f32 square root"),
    ("exact_root64", false, "f64 square root"),
];

const HABITS: &Findings = &[
    ("declares_denormals", true, "keeps f32 denormals when a shader declares DenormPreserve"),
    ("keeps_special_values", false, "mishandles NaNs or infinities; floats need --fast"),
    ("cuts_loops", true, "cuts long loops short; a run in which that happens is an error"),
    ("subgroup_barriers", false, "has no barriers for one subgroup; accesses are volatile instead"),
];

fn found(profile: &Profile, findings: &Findings) -> Vec<&'static str> {
    let facts = profile.facts();
    findings
        .iter()
        .filter(|&&(fact, value, _)| facts.contains(&(fact, value)))
        .map(|it| it.2)
        .collect()
}

fn describe(profile: &Result<Profile, String>) -> Vec<String> {
    let profile = match profile {
        Ok(profile) => profile,
        Err(error) => return vec![format!("unusable: {error}")],
    };
    let mut lines = vec![
        format!("subgroups of {}", profile.subgroup_size()),
        format!("emulated: {}", found(profile, EMULATIONS).join(", ")),
    ];
    lines.extend(found(profile, HABITS).into_iter().map(String::from));
    lines
}

pub fn profile_json(profile: &Profile) -> Value {
    let sizes =
        [("subgroup_size", profile.subgroup_size()), ("shared_bytes", profile.shared_bytes())];
    let facts = profile.facts().into_iter().map(|(name, holds)| (name, json!(holds)));
    sizes.into_iter().map(|(name, size)| (name, json!(size))).chain(facts).collect()
}

fn as_json(index: usize, listing: &Listing, profile: &Result<Profile, String>) -> Value {
    let mut device = json!({"index": index, "name": listing.name, "driver": listing.driver});
    match profile {
        Ok(profile) => {
            device["profile"] = profile_json(profile);
            device["emulated"] = json!(found(profile, EMULATIONS));
        }
        Err(error) => device["error"] = json!(error),
    }
    device
}
