//! Runs a shader that the translator did not write. It needs a Vulkan driver, the validation layer
//! and `spirv-as`.

use std::process::Command;

use wavelift_runner::{Device, DeviceOptions, ForeignShader, Launch, Memory};

fn accumulate() -> Vec<u32> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/accumulate.spvasm");
    let assembled =
        Command::new("spirv-as").args(["--target-env", "vulkan1.2", source, "-o", "-"]).output();
    let assembled = assembled.expect("spirv-as is missing: install spirv-tools");
    assert!(assembled.status.success(), "{}", String::from_utf8_lossy(&assembled.stderr));
    assembled.stdout.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}

fn bytes(words: [u32; 3]) -> Vec<u8> {
    words.map(u32::to_le_bytes).concat()
}

fn device() -> Device {
    let mut options = DeviceOptions::default();
    (options.strict, options.validate) = (true, true);
    Device::open(None, options).unwrap()
}

#[test]
fn each_run_starts_from_the_same_output() {
    let (device, mut memory) = (device(), Memory::new(&[]));
    let terms = memory.add("terms", bytes([1, 2, 3]));
    let sums = memory.add("sums", bytes([100, 200, 300]));
    let shader = ForeignShader::new(&device, &accumulate(), 2).unwrap();
    let mut loaded =
        shader.load(&memory, &[sums, terms], &[9, 7], &Launch::new([3, 1, 1])).unwrap();
    for _ in 0..3 {
        loaded.run(sums).unwrap();
        assert_eq!(loaded.read(sums).unwrap(), bytes([107, 214, 321]));
    }
}

#[test]
fn inputs_that_do_not_fit_are_errors() {
    let (device, mut memory) = (device(), Memory::new(&[]));
    let [full, empty] = [bytes([0; 3]), Vec::new()].map(|bytes| memory.add("", bytes));
    let shader = ForeignShader::new(&device, &accumulate(), 2).unwrap();
    let error = |buffers: &[_], constants: &[u32]| {
        shader.load(&memory, buffers, constants, &Launch::new([1; 3])).err().unwrap().to_string()
    };
    assert!(error(&[full], &[]).contains("binds 2 buffers, not 1"));
    assert!(error(&[full, empty], &[]).contains("has 0 bytes"));
    assert!(error(&[full; 2], &[0; 33]).contains("over 128 bytes"));
    let interpreter = Device::open(Some(Device::INTERPRETER), DeviceOptions::default()).unwrap();
    assert!(ForeignShader::new(&interpreter, &accumulate(), 2).is_err());
}
