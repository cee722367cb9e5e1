//! The commands' own behaviour: reports, exit statuses, and missing tools.

use serde_json::{Value, json};

use crate::support::{Folder, bytes, spirv_val, tests};

const CASE: &str = r#"{"name": "sum", "asm": ["v_add_u32 v0, s0, v1"], "in": {"s0": "0x10", "v1": [1, 2]}, "out": {"v0": ["0x11", "0x12"], "s0": "0x10"}}"#;

const EXPORTING_KERNEL: &str = "
.globl paint
.p2align 8
.type paint,@function
paint:
    v_mov_b32 v0, 1.0
    exp mrt0 v0, v0, v0, v0 done vm
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel paint
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: paint, .symbol: paint.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: 1, .vgpr_count: 1, .max_flat_workgroup_size: 1024}
.end_amdgpu_metadata
";

/// A compute kernel has no render target, so this stays refused for good.
#[test]
fn an_export_in_a_compute_kernel_is_refused_with_its_place_and_reason() {
    let folder = Folder::new();
    folder.write("paint.s", EXPORTING_KERNEL);
    folder.write("paint.spv", "earlier");
    let parts =
        ["paint", "at 0x4 (paint+0x4)", "exp mrt0 v0, v0, v0, v0 done vm", "needs a render target"];
    folder.wavelift("translate paint.s -o paint.spv").fails(1, &parts);
    folder.wavelift("run paint.s --grid 1 --block 64").fails(1, &parts);
    assert_eq!(folder.read("paint.spv"), b"earlier");
}

#[test]
fn what_a_descriptor_or_a_linker_would_change_is_refused() {
    let folder = Folder::new();
    let harmless =
        EXPORTING_KERNEL.replace("exp mrt0 v0, v0, v0, v0 done vm", "v_add_f32 v0, v0, v0");
    let directive = |text| format!("{text}\n.end_amdhsa_kernel");
    for (from, to, message) in [
        (
            ".end_amdhsa_kernel",
            directive(".amdhsa_exception_fp_ieee_div_zero 1"),
            "exceptions trap",
        ),
        ("1.0", "elsewhere@abs32@lo".into(), "the address of `elsewhere`"),
        ("1.0", "paint@abs32@lo".into(), "as R_AMDGPU_ABS32_LO"),
        ("v0, v0, v0", "v0, v3, v4".into(), "v4 is beyond the registers"),
        ("s_endpgm", "s_mov_b32 s15, s16\ns_endpgm".into(), "s16 is beyond the registers"),
        ("s_endpgm", String::new(), "execution would leave the code"),
    ] {
        folder.write("paint.s", harmless.replace(from, &to));
        folder.wavelift("translate paint.s -o paint.spv --subgroup-size 32").fails(1, &[message]);
    }
}

#[test]
fn translate_writes_the_same_valid_module_every_time_and_describes_it() {
    let folder = Folder::with_code("running/launches.cl", &[]);
    let translate = |out| {
        format!(
            "translate code.co --kernel exact_root --block 96,2 --subgroup-size 8 --mapping exact -o {out}"
        )
    };
    let description = folder.wavelift(&translate("a.spv --json")).json();
    assert!(
        folder.wavelift(&translate("b.spv")).succeeds().contains("v_sqrt_f32 is correctly rounded")
    );
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));
    spirv_val(&folder.path("a.spv"));

    assert_eq!(serde_json::from_slice::<Value>(&folder.read("a.spv.json")).unwrap(), description);
    assert_eq!(description["workgroup_size"], json!([96, 2, 1]));
    assert_eq!(description["subgroups"], 3);
    assert_eq!(description["kernel"]["arguments"][0]["type"], "float*");
    assert!(folder.wavelift(&translate("c.spv --ir")).succeeds().contains("F32 = SquareRoot $"));
}

#[test]
fn translate_gives_a_host_the_image_and_the_sizes_of_memory() {
    let folder = Folder::with_code("running/spaces.cl", &[]);
    let translate = |rest| {
        let line = format!("translate code.co --subgroup-size 32 --json -o a.spv --kernel {rest}");
        folder.wavelift(&line).json()
    };
    let description = translate("variables --image image");
    let (image, bytes) = (&description["image"], folder.read("image"));
    assert_eq!(image["bytes"], bytes.len());
    let word = |at: &Value| {
        bytes[at.as_u64().unwrap() as usize..].first_chunk().map(|&it| u32::from_le_bytes(it))
    };
    let pointers = image["pointers"].as_array().unwrap();
    assert!(pointers.iter().all(|pair| pair[1] == word(&pair[0]).unwrap()));
    assert!(
        pointers
            .iter()
            .any(|pair| pair[1].as_u64() < image["bytes"].as_u64() && word(&pair[1]) == Some(22))
    );
    assert_eq!(
        image["entry"],
        folder.wavelift("kernels code.co variables --json").json()["address"]
    );

    let large = translate("big_scratch --block 64 --stack 1000 --lds 100 --unaligned");
    assert!(
        large["scratch_bytes"].as_u64() >= Some(5036)
            && large["spill_bytes"].as_u64() >= Some(64 * 5036)
    );
    assert!(large["lds_bytes"] == 100 && large["unaligned"] == true);
    assert_eq!(large["separate_buffers"], Value::Null);
    assert_eq!(translate("packed --separate-buffers")["separate_buffers"], json!([0, 8]));
}

#[test]
fn translate_keeps_to_the_block_that_was_compiled_for_and_spares_its_source() {
    let folder = Folder::with_code("running/launches.cl", &[]);
    let code = folder.read("code.co");
    for (line, message) in [
        ("translate code.co --kernel halve --block 257 -o a.spv", "at most 256 work-items"),
        ("translate code.co --kernel halve --subgroup-size 3 -o a.spv", "a power of two"),
        ("translate code.co --kernel halve -o ./code.co", "the code is read from it"),
        ("run code.co --kernel halve --grid 1 --block 1 --arg out:code.co:4", "is read from it"),
        ("run code.co --kernel halve --grid 1 --block 1 --arg out:.:4", "it is a folder"),
    ] {
        folder.wavelift(line).fails(2, &[message]);
    }
    assert_eq!(folder.read("code.co"), code);
}

#[test]
fn numbers_of_another_type_than_the_kernel_declares_get_a_warning() {
    let folder = Folder::with_code("running/launches.cl", &[]);
    npyz::to_file_1d(folder.path("wide.npy"), [1.0f64]).unwrap();
    npyz::to_file_1d(folder.path("signed.npy"), [1i32]).unwrap();
    let warnings = |arguments| {
        let line = format!("run code.co --grid 1 --block 1 --device cpu --kernel {arguments}");
        let run = folder.wavelift(&line);
        assert_eq!(run.status, 0, "{}", run.errors);
        run.errors
    };
    assert!(warnings("halve --arg in:wide.npy").contains("declared float* and given as float64"));
    let scalar = warnings("quotients --arg in:signed.npy --arg f32:2");
    assert!(scalar.contains("argument 2 is declared uint and given as float32"));
    assert_eq!(warnings("quotients --arg in:signed.npy --arg i32:2"), "");
}

#[test]
fn run_reports_its_times_and_writes_arrays() {
    let folder = Folder::with_code("fixtures/copy.cl", &[]);
    folder.write("in", bytes(0..64));
    let report = folder
        .wavelift("run code.co --grid 1 --block 64 --arg out:a.npy:256 --arg in:in --json")
        .json();
    assert!(
        ["translate_ms", "compile_ms", "run_ms"]
            .iter()
            .all(|key| report[key].as_f64().unwrap() >= 0.0)
    );
    let devices = folder.wavelift("devices --json").json();
    assert!(devices.as_array().unwrap().iter().any(|device| device["name"] == report["device"]));

    folder
        .wavelift("run code.co --grid 1 --block 64 --arg out:b.npy:256 --arg in:a.npy --device cpu")
        .succeeds();
    let array = folder.read("b.npy");
    assert_eq!(
        npyz::NpyFile::new(&*array).unwrap().into_vec::<u32>().unwrap(),
        Vec::from_iter(0..64)
    );
}

#[test]
fn exec_reports_what_it_got_and_where_that_differs() {
    let folder = Folder::new();
    let unassembled = CASE.replace("v_add_u32", "v_imagine");
    folder.write("cases", [CASE, &CASE.replace("0x12", "0x13"), &unassembled].join("\n"));
    let parts =
        ["sum: v0 lane 1 is 0x00000012, not 0x00000013, and 31 more", "1 of 3 cases passed"];
    folder.wavelift("exec cases --device cpu").fails(1, &parts);

    let report = folder.wavelift("exec cases --device cpu --json").out;
    let lines: Vec<Value> =
        report.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let got = json!({"s0": "0x00000010", "v0": (["0x00000011", "0x00000012"].repeat(32))});
    assert_eq!(lines[0], json!({"name": "sum", "ok": true, "got": got}));
    assert_eq!(lines[1], json!({"name": "sum", "ok": false, "got": got}));
    assert!(lines[2]["error"].as_str().unwrap().contains("invalid instruction"));
}

#[test]
fn a_case_that_should_fail_does_not_pass_by_running() {
    let folder = Folder::new();
    folder.write("cases", CASE.replace("\"name\"", "\"fails\": \"not modelled\", \"name\""));
    folder.wavelift("exec cases --device cpu").fails(1, &["it ran, and should fail"]);
}

#[test]
fn cases_are_read_as_people_save_them_and_mistakes_name_their_line() {
    let folder = Folder::new();
    folder.write(
        "cases",
        format!("\u{feff}{CASE}\r\n\r\n  {}\r\n", CASE.replace("\"s0\": \"0x", "\"S0\": \"0X")),
    );
    assert!(folder.wavelift("exec cases --device cpu").succeeds().starts_with("2 of 2"));
    let units = || "\u{feff}".encode_utf16().chain(CASE.encode_utf16());
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write("cases", Vec::from_iter(units().flat_map(order)));
        assert!(folder.wavelift("exec cases --device cpu").succeeds().starts_with("1 of 1"));
    }
    for (from, to, message) in [
        ("\"name\"", "\"buffers\": {\"s0\": {\"in\": [1]}}, \"name\"", "s0 is given twice"),
        ("\"v1\"", "\"v256\"", "`v256` is not one of"),
        ("[1, 2]", "1.5", "give a float's bits"),
        ("[1, 2]", "\"0x100000000\"", "does not fit 32 bits"),
        ("\"0x10\",", "[1, 2],", "s0 has 2 values"),
        ("\"name\"", "\"mode\": {\"denorm\": \"flush\"}, \"name\"", "unknown field `denorm`"),
        ("\"out\"", "\"output\"", "it has no \"out\""),
        ("}}", "}", "one JSON object on one line"),
    ] {
        folder.write("cases", format!("{CASE}\n{}", CASE.replace(from, to)));
        folder.wavelift("exec cases --device cpu").fails(2, &["line 2", message]);
    }
}

#[test]
fn assembled_cases_need_no_llvm() {
    let folder = Folder::new();
    folder.write("cases", CASE);
    folder.wavelift("exec cases --assemble assembled").succeeds();
    let nowhere = folder.path("nowhere");
    let no_llvm = [("WAVELIFT_LLVM", nowhere.as_os_str())];
    assert!(folder.wavelift_with("exec assembled", &no_llvm).succeeds().starts_with("1 of 1"));
    folder.wavelift_with("exec cases", &no_llvm).fails(2, &["install LLVM"]);
}

#[test]
fn with_no_driver_the_interpreter_still_runs_and_the_error_says_what_to_install() {
    let folder = Folder::new();
    folder.write("cases", CASE);
    let nowhere = folder.path("nowhere.json");
    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, nowhere.as_os_str()));
    folder.wavelift_with("exec cases", &no_driver).fails(1, &["mesa-vulkan-drivers"]);
    folder.wavelift_with("exec cases --device cpu", &no_driver).succeeds();
    assert!(folder.wavelift_with("devices", &no_driver).succeeds().starts_with("cpu"));
}

/// lavapipe takes its width from this variable, and some versions then misreport it or crash.
/// Other drivers ignore it.
#[test]
fn other_widths_of_lavapipe_are_right_or_refused() {
    let folder = Folder::new();
    let cases = ["lanes", "float"].map(|name| tests().join(format!("cases/gfx900/{name}.jsonl")));
    folder.write("cases", cases.map(|path| std::fs::read(path).unwrap()).concat());
    for bits in ["128", "512", "1024"] {
        let run = folder.wavelift_with("exec cases", &[("LP_NATIVE_VECTOR_WIDTH", bits.as_ref())]);
        if bits == "128" || !run.errors.contains("unset LP_NATIVE_VECTOR_WIDTH") {
            run.succeeds();
        }
    }
}
