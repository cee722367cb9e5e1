//! Runs one case on a device.

use std::time::Duration;

use anyhow::ensure;
use wavelift_runner::{Device, Launch, Memory};
use wavelift_translator::{Layout, Module, Register, Source};

use super::case::Case;
use crate::running::device::run_failure;

/// A register or a buffer after the run.
pub struct Observation<'a> {
    pub name: String,
    /// What its words are numbered by; `None` for a scalar register.
    pub unit: Option<&'static str>,
    pub got: Vec<u32>,
    pub expected: &'a [u32],
}

/// Every input goes through the user data, so that neither translator nor driver can fold the
/// case away. `dump` is given the SPIR-V before it runs.
pub fn run<'a>(
    case: &'a Case,
    code: &[u8],
    device: &Device,
    timeout: Duration,
    dump: impl FnOnce(&Module),
) -> anyhow::Result<Vec<Observation<'a>>> {
    let (words, rest) = code.as_chunks();
    ensure!(rest.is_empty(), "the code is not a whole number of 32-bit words");
    let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();

    let Plan { layout, user_data, pointers } = plan(case);
    let mut memory = Memory::new(&user_data);
    let mut buffers = Vec::new();
    for (buffer, word) in case.buffers.iter().zip(pointers) {
        let name = format!("the buffer at s{}", buffer.first_register);
        let id =
            memory.add(name, buffer.before.iter().flat_map(|word| word.to_le_bytes()).collect());
        memory.point(Memory::USER_DATA, 4 * word as usize, id);
        buffers.push((buffer, id));
    }

    let mut shader = device.prepare(&words, &layout)?;
    if let Some(module) = shader.module() {
        dump(module);
    }
    let mut launch = Launch::new([1; 3]);
    launch.timeout = timeout;
    shader.run(&mut memory, &launch).map_err(|error| run_failure(error, &words, &layout))?;

    let user_data = memory.words(Memory::USER_DATA);
    let registers =
        case.outputs.iter().zip(&layout.outputs).map(|((name, register, expected), (_, word))| {
            let got = user_data[*word as usize..][..expected.len()].to_vec();
            Observation {
                name: name.clone(),
                unit: register.is_vector().then_some("lane"),
                got,
                expected,
            }
        });
    let buffers = buffers.into_iter().filter_map(|(buffer, id)| {
        let (name, expected) = (format!("[s{}]", buffer.first_register), buffer.after.as_ref()?);
        Some(Observation { name, unit: Some("word"), got: memory.words(id), expected })
    });
    Ok(registers.chain(buffers).collect())
}

struct Plan {
    layout: Layout,
    user_data: Vec<u32>,
    /// The word of the user data where each buffer's address goes.
    pointers: Vec<u32>,
}

fn plan(case: &Case) -> Plan {
    let (mut layout, mut user_data, mut pointers) = (case.layout.clone(), Vec::new(), Vec::new());
    let mut append = |words: &[u32]| {
        user_data.extend_from_slice(words);
        (user_data.len() - words.len()) as u32
    };
    for (&register, words) in &case.inputs {
        let source = if register.is_vector() { Source::LaneData } else { Source::UserData };
        layout.inputs.push((register, source(append(words))));
    }
    for buffer in &case.buffers {
        let word = append(&[0; 2]);
        let half = |n: u8| {
            (Register::Scalar(buffer.first_register + n), Source::UserData(word + u32::from(n)))
        };
        layout.inputs.extend([half(0), half(1)]);
        pointers.push(word);
    }
    for (_, register, expected) in &case.outputs {
        layout.outputs.push((*register, append(&vec![UNWRITTEN; expected.len()])));
    }
    Plan { layout, user_data, pointers }
}

/// What an output holds until the wave saves it; unlike zero, it is nobody's right answer.
const UNWRITTEN: u32 = 0xbad0_bad0;
