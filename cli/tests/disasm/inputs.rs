use wavelift_probes::compile;

use crate::*;

fn fixture(name: &str, target: &str) -> Vec<u8> {
    compile::compile_opencl(&fixtures().join(name).with_extension("cl"), target, &[]).unwrap()
}

/// Code objects between other bytes, as in a host program.
fn library(objects: &[(&str, &str)]) -> File {
    let parts = objects
        .iter()
        .map(|(name, target)| [b"host code".to_vec(), fixture(name, target)].concat());
    File::new("library.so", parts.collect::<Vec<_>>().concat())
}

#[test]
fn a_kernel_is_chosen_by_part_of_its_name_and_listed_alone() {
    let file = library(&[("copy", "gfx900"), ("row_sums", "gfx900"), ("group_sums", "gfx900")]);
    let code = file.code(&["--kernel", "row"]);
    assert_eq!(
        code,
        File::new("one.co", fixture("row_sums", "gfx900")).code(&["--kernel", "row_sums"])
    );
    let symbols: Vec<_> =
        code.iter().filter(|line| line.ends_with(':') && !line.starts_with(".L")).collect();
    assert_eq!(symbols, ["row_sums:"]);
    assert!(
        file.error(&["--kernel", "sums"])
            .ends_with("2 kernels match `sums`:\n  row_sums\n  group_sums\n")
    );
    assert!(file.error(&["--kernel", "cpoy"]).contains("the nearest are:\n  copy\n"));
}

#[test]
fn the_target_comes_from_the_file_and_a_wrong_one_is_an_error() {
    let file = library(&[("copy", "gfx803"), ("copy", "gfx900:xnack-")]);
    let run = file.disasm(&[]);
    assert!(run.out.contains("global_load_dword") && !run.out.contains("flat_load_dword"));
    assert_eq!(
        run.messages,
        "note: reading the code for gfx900:xnack-; --target chooses among gfx803, gfx900:xnack-\n"
    );
    assert!(
        file.error(&["--target", "gfx1030"])
            .ends_with("no code for gfx1030, only for gfx803, gfx900:xnack-\n")
    );
}

#[test]
fn a_processor_with_no_tables_is_refused_and_never_read_as_its_neighbour() {
    let run = File::new("new.co", fixture("copy", "gfx1250")).disasm(&[]);
    assert_eq!((run.status, &*run.out), (1, ""));
    assert!(run.messages.contains("\"gfx1250\", which is no relative"), "{}", run.messages);
}

#[test]
fn assembly_reads_the_same_however_it_was_saved() {
    let text = "start:\r\n\r\n  v_add_f32 v0, v1, v2 ; sum\r\n  s_endpgm";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
        assert_eq!(
            File::new("SHADER.S", bytes).code(&[]),
            ["start:", "v_add_f32_e32 v0, v1, v2", "s_endpgm"]
        );
    }
}

#[test]
fn unreadable_input_says_what_is_wrong() {
    assert!(
        File::new("code.bin", [0, 0, 0x81, 0xbf])
            .error(&[])
            .contains("bare machine code needs --raw")
    );
    assert!(
        File::new("cut.co", &fixture("copy", "gfx900")[..999]).error(&[]).contains("is cut short")
    );
    assert!(
        File::new("typo.s", "s_nop 0\ns_endpmg")
            .error(&[])
            .contains("typo.s:2:1: error: invalid instruction")
    );
    assert!(
        File::new("narrow.s", "s_nop 0")
            .error(&["--wave", "32"])
            .contains("gfx900 has only waves of 64 lanes")
    );
    let other = File::new("other.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"");
    assert!(other.error(&["--target", "gfx900"]).contains("no code for gfx900, only for gfx1030"));
}

#[test]
fn an_empty_listing_is_explained() {
    let run = File::new("blank.s", "; nothing yet").disasm(&[]);
    assert!(run.status == 0 && run.messages.ends_with("blank.s has no instructions\n"));
}
