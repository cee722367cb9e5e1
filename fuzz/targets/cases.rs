//! Any text gives cases, hex, an argument or assembly, and any bytes a NumPy array, or an error.
//!
//! An input's first byte chooses the reader. They are the command line's own source files, under
//! the module names that they have there.

#![no_main]
#![allow(dead_code, reason = "only the readers are called")]

#[path = "../../cli/src/input"]
mod input {
    pub mod hex;
    pub mod spelling;
}

#[path = "../../cli/src/running"]
mod running {
    pub mod exec {
        pub mod case;
        mod json;
        mod mode;
    }
    pub mod numbers;
    pub mod run {
        pub mod argument;
        mod element;
        pub mod npy;
    }
}

use std::path::Path;

use input::hex::{self, Order};
use running::run::argument::Spec;
use running::run::npy;
use wavelift_encoding::store::read_text;
use wavelift_translator::{Program, Target};

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    let mut add = |reader: u8, bytes: &[u8]| seeds.push([&[reader], bytes].concat());
    for path in wavelift_fuzz::files("cli/tests/cases/gfx900", "jsonl") {
        std::fs::read_to_string(path).unwrap().lines().for_each(|line| add(0, line.as_bytes()));
    }
    let case = r#"{"code": "01050002", "in": {"v1": [1, "0x2"]}, "out": {"scc": 0}, "wave": 64}"#;
    let utf16 = "\u{feff}".encode_utf16().chain(case.encode_utf16()).flat_map(u16::to_le_bytes);
    add(0, &Vec::from_iter(utf16));
    for text in [
        "01 05 00 02 # note\n[0x01,0x05,0x00,0x02]\n.long 0x02000501\nb'\\x01'",
        "0000000000001600 <add>:\nv_add_f32 v0, v1, v2 // 000000001604: 02000501 <add+0x4>",
        "Top: V_ADD_F32 V0, -|S1|, V2 CLAMP ; encoding: [0x01,0x05,0x00,0x02]\n.set A0, 1",
        "f16:1.5e-3\ni64:-0x10\nhex:01ff\nout:a.npy:64\ninout:a:b\nlds:1_024\nnull",
    ] {
        add(1, text.as_bytes());
    }
    for (kind, order) in [("<f4", "False"), (">u2", "True"), (">c8", "True"), ("|b1", "False")] {
        let size: usize = kind[2..].parse().unwrap();
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (2, 3), }}\n");
        add(2, &[header.as_bytes(), &vec![0; 6 * size]].concat());
        let length = (header.len() as u32).to_le_bytes();
        add(3, &[npy::MAGIC, &[2, 0], &length, header.as_bytes(), &vec![0; 6 * size]].concat());
    }
    seeds
}

libfuzzer_sys::fuzz_target!(init: wavelift_fuzz::sow(seeds), |input: &[u8]| {
    let Some((reader, bytes)) = input.split_first() else { return };
    match (reader % 4, read_text(bytes, 1 << 20)) {
        (0, Ok(text)) => cases(&text),
        (1, Ok(text)) => lines(&text),
        (2, _) => {
            // With the header's length filled in, so that a change to the header gets further.
            let length = bytes.iter().position(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            array([npy::MAGIC, &[1, 0], &(length as u16).to_le_bytes(), bytes].concat());
        }
        (3, _) => array(bytes.into()),
        _ => {}
    }
});

fn cases(text: &str) {
    for case in running::exec::case::parse_all(text, Target::Gfx900).into_iter().flatten() {
        let _ = case.assembly.as_deref().map(input::spelling::respell);
        let _ = Program::lift(&[], &case.layout);
    }
}

fn lines(text: &str) {
    assert_eq!(input::spelling::respell(text).lines().count(), text.lines().count());
    for line in text.lines() {
        let _ = (line.parse::<Spec>(), hex::bytes(line, Order::Words));
        if let Ok(bytes) = hex::bytes(line, Order::Memory) {
            let plain: String = bytes.iter().map(|byte| format!("{byte:02X} ")).collect();
            assert_eq!(hex::bytes(&plain, Order::Memory), Ok(bytes));
        }
    }
}

fn array(file: Vec<u8>) {
    let Ok((array, bytes)) = npy::decode(file) else { return };
    let written = npy::encode(Path::new("a.npy"), &bytes, Some(array), None);
    assert_eq!(npy::decode(written.into()).unwrap().1, bytes);
}
