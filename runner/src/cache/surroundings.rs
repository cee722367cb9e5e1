//! What can change a device's behaviour without changing how it describes itself.
//!
//! A stale calibration gives wrong results, and a missed one costs a fraction of a second, so
//! everything counts that is not known to be harmless.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use super::Key;

/// Variables that differ between shells or commands, and that no driver's compiler reads. A name
/// with an underscore after it stands for all that start so.
const HARMLESS: &[&str] = &[
    "_",
    "COLUMNS",
    "GNOME_TERMINAL_",
    "GPG_TTY",
    "KONSOLE_",
    "LINES",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
    "OLDPWD",
    "PWD",
    "RUST_",
    "SHLVL",
    "SSH_",
    "STY",
    "TMUX",
    "TMUX_",
    "WAVELIFT_",
    "WINDOWID",
    "XDG_SESSION_ID",
];

/// The machine since it last started, which covers the processor that lavapipe compiles for; the
/// files of the driver, its compiler and any layers; Mesa's settings; and the environment. There
/// is none where Linux's `/proc` is not there to tell.
pub(crate) fn surroundings() -> Option<Key> {
    let boot = fs::read("/proc/sys/kernel/random/boot_id").ok()?;
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let settings = [Some("/etc/drirc".into()), env::home_dir().map(|home| home.join(".drirc"))];
    let files = BTreeSet::from_iter(loaded_code(&maps).chain(settings.into_iter().flatten()));
    let versions = files.iter().filter_map(|path| {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(format!("{path:?} {} {:?}", metadata.len(), metadata.modified().ok()))
    });
    Some(Key::new([&boot, Key::new(versions).bytes(), environment(env::vars_os()).bytes()]))
}

fn loaded_code(maps: &str) -> impl Iterator<Item = PathBuf> {
    let is_code = |line: &&str| line.split(' ').nth(1).is_some_and(|rights| rights.contains('x'));
    maps.lines().filter(is_code).filter_map(|line| Some(line[line.find('/')?..].into()))
}

fn environment(variables: impl Iterator<Item = (OsString, OsString)>) -> Key {
    let is_harmless = |name: &str| {
        let is_prefix = |known: &str| known.len() > 1 && known.ends_with('_');
        HARMLESS.iter().any(|&known| name == known || is_prefix(known) && name.starts_with(known))
    };
    let counted = variables.filter(|(name, _)| !name.to_str().is_some_and(is_harmless));
    let sorted = BTreeSet::from_iter(counted).into_iter();
    Key::new(sorted.flat_map(|(name, value)| [name, value].map(OsString::into_encoded_bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_variables_are_left_out() {
        let key = |names: &[&str]| environment(names.iter().map(|&it| (it.into(), "1".into())));
        assert_eq!(key(&["A", "B"]), key(&["_", "B", "PWD", "SSH_TTY", "A"]));
        for name in ["LP_NATIVE_VECTOR_WIDTH", "__GL_NextGenCompiler", "PWDX", "A_FUTURE_DRIVER"] {
            assert_ne!(key(&[]), key(&[name]), "{name}");
        }
    }

    #[test]
    fn code_is_told_from_data() {
        let maps = "7f00-7f10 r-xp 00001000 08:01 12     /opt/a driver/libvulkan_lvp.so\n\
                    7f10-7f20 r--p 00000000 08:01 13     /tmp/kernels.hsaco\n\
                    7f20-7f30 r-xp 00000000 00:00 0      [vdso]\n";
        let driver = PathBuf::from("/opt/a driver/libvulkan_lvp.so");
        assert_eq!(Vec::from_iter(loaded_code(maps)), [driver]);
    }
}
