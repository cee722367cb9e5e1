//! What the fuzz targets share.

use std::fs;
use std::path::{Path, PathBuf};

use wavelift_decoder::Instruction;

/// A path from the project's root.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The files with this extension in one of the project's folders.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|it| it.extension() == Some(extension.as_ref())).collect();
    paths.sort();
    paths
}

/// Writes a target's first inputs into the folder that `WAVELIFT_SEEDS` names, if it names one.
pub fn sow(seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let Some(folder) = std::env::var_os("WAVELIFT_SEEDS").map(PathBuf::from) else { return };
    for (number, seed) in seeds().into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// Asks an instruction all that it can tell, and writes each of its values into each place.
pub fn exercise(instruction: Instruction<'_>) {
    let _ = (format!("{instruction:?}"), instruction.opcode(), instruction.second_opcode());
    let _ = (instruction.branch_offset(), instruction.unexplained_outside_spare());
    let count = instruction.operands().count().min(8);
    for (index, operand) in instruction.operands().enumerate().take(count) {
        let _ = instruction.whole_literal(index);
        for place in 0..count {
            if let Ok(changed) = instruction.with_operand(place, operand) {
                assert_eq!(changed.operand(place).map(|it| it.value), Some(operand.value));
            }
        }
    }
    for (modifier, other) in instruction.modifiers().zip(instruction.modifiers().skip(1)).take(16) {
        let _ = instruction.with_modifier(modifier.name, other.value);
        let _ = instruction.with_modifier(other.name, other.value);
    }
}
