//! Lists the JSON files beside this script for `src/lib.rs` to include.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn rows(folder: &Path, prefix: &str, found: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() && (name.starts_with("gfx") || name == "processors") {
            rows(&path, &format!("{name}/"), found)?;
        } else if name.ends_with(".json") && !prefix.is_empty() {
            found.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n"));
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let mut found = Vec::new();
    rows(Path::new("."), "", &mut found)?;
    found.sort();
    let out = PathBuf::from(env::var("OUT_DIR")?).join("files.rs");
    Ok(fs::write(out, format!("&[\n{}]", found.concat()))?)
}
