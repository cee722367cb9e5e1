//! An output that has no room is an error that names it, and every file stays as it was.

use crate::{CASE, COPY, Folder};

/// Writes fail past 1 KiB, as they do on a full disk.
#[track_caller]
fn changes_nothing(folder: &Folder, line: &str, output: &str) {
    folder.write(output, "old");
    let before = folder.contents();
    folder.fails(
        &format!("ulimit -f 1; {line}"),
        2,
        &format!("cannot write {output}: File too large"),
    );
    assert_eq!(folder.contents(), before, "{line}");
}

#[test]
fn a_file_that_does_not_fit() {
    let folder = Folder::new();
    folder.write("small", "old");
    let case = CASE.replace(r#""asm": ["v_add_f32_e64 v0, v1, -v2"]"#, r#""code": "01050004""#);
    folder.write("code.jsonl", format!("{case}\n").repeat(20));
    for (line, output) in [
        (&*format!("{COPY} --arg out:small:8 --arg out:large:4096"), "large"),
        ("wavelift translate copy.co --subgroup-size 32 -o a.spv --image a.image", "a.spv"),
        ("wavelift exec code.jsonl --assemble all.jsonl", "all.jsonl"),
        ("wavelift census copy.co --dump dump", "dump/0-copy.spv"),
        ("wavelift kernels copy.co --extract objects", "objects/0.co"),
    ] {
        changes_nothing(&folder, line, output);
    }
}

#[test]
fn a_stream_that_is_full() {
    let folder = Folder::new();
    folder.write("kept", "old");
    let line = format!("{COPY} --arg out:kept:8 --arg out:/dev/full:8");
    folder.fails(&line, 2, "cannot write /dev/full: No space left");
    assert_eq!(folder.read("kept"), b"old");
    folder.fails(
        "ulimit -f 1; wavelift disasm copy.co --json > out",
        2,
        "cannot write to standard output",
    );
}

#[test]
fn the_file_behind_standard_output_is_written_and_not_replaced() {
    let folder = Folder::new();
    folder.write("all.jsonl", "earlier\n");
    folder.shell("wavelift exec case.jsonl --assemble /dev/stdout >> all.jsonl", 0);
    assert!(folder.read("all.jsonl").starts_with(b"earlier\n{"));
}
