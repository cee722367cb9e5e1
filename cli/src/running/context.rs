//! What follows an error in guest code: the instructions around the culprit, and what to do next.

use std::collections::VecDeque;

use wavelift_decoder::Decoder;
use wavelift_objects::SymbolKind;
use wavelift_runner::Image;
use wavelift_translator::interface::{Fault, FaultKind};
use wavelift_translator::{Layout, Reason, Refusal, Stage, Target};

/// Instructions shown before the culprit, and after it.
const BEFORE: usize = 3;
const AFTER: usize = 2;

/// The size and the text of the instruction at `offset`. A word that starts none stands for itself.
fn decode(words: &[u32], layout: &Layout, offset: u64) -> Option<(u64, String)> {
    /// More words than any instruction has.
    const LONGEST: usize = 8;
    let rest = words.get(offset as usize / 4..)?;
    let first = rest.first()?;
    let bytes = Vec::from_iter(rest.iter().take(LONGEST).flat_map(|word| word.to_le_bytes()));
    Some(match Decoder::new(layout.target).with_wave(layout.wave).decode(&bytes) {
        Ok(instruction) => (instruction.size() as u64, instruction.to_string()),
        Err(_) => (4, format!(".long {first:#010x}")),
    })
}

/// The text of the instruction at `offset`.
pub fn instruction(words: &[u32], layout: &Layout, offset: u32) -> String {
    decode(words, layout, offset.into()).map(|(_, text)| text).unwrap_or_default()
}

/// A few lines of the function at `offset`, with that instruction marked.
pub fn listing(image: &Image, layout: &Layout, offset: u32) -> Option<String> {
    let (object, culprit) = (image.object(), u64::from(offset));
    let mut code = object.section_at(culprit).filter(|it| it.executable)?.addresses.clone();
    for function in object.symbols().iter().filter(|it| it.kind == SymbolKind::Function) {
        let end = function.address.saturating_add(function.size);
        if function.address <= culprit {
            code.start = code.start.max(function.address);
        }
        for boundary in [function.address, end].into_iter().filter(|&it| it > culprit) {
            code.end = code.end.min(boundary);
        }
    }
    let words = image.words().get(..code.end.div_ceil(4) as usize)?;
    let from = |mut next: u64| {
        std::iter::from_fn(move || {
            let (size, text) = decode(words, layout, next)?;
            next += size;
            Some((next - size..next, text))
        })
    };
    // Code can only be read forwards. If that passes over the culprit, it was not all code.
    let mut lines = VecDeque::new();
    for line in from(code.start).take_while(|(place, _)| place.start < culprit) {
        lines.push_back(line);
        lines.drain(..lines.len().saturating_sub(BEFORE));
    }
    if lines.back().is_some_and(|(place, _)| place.end != culprit) {
        lines.clear();
    }
    lines.extend(from(culprit).take(1 + AFTER));
    let width = format!("{:#x}", lines.back()?.0.start).len();
    let lines = lines.iter().map(|(place, text)| {
        let mark = if place.start == culprit { "-->" } else { "" };
        format!("  {mark:3} {:#width$x}  {text}", place.start)
    });
    Some(Vec::from_iter(lines).join("\n"))
}

pub fn after_leaving(layout: &Layout) -> String {
    let epilog = match layout.stage {
        Stage::Compute => "",
        _ => "; a shader that returns its results needs the driver's epilog, which exports them",
    };
    format!(
        "every path needs an `s_endpgm`, and every function that is called has to be linked in{epilog}"
    )
}

pub fn after_refusal(refusal: &Refusal, layout: &Layout) -> String {
    let target = layout.target;
    match (&refusal.reason, &refusal.mnemonic) {
        (Reason::LeavesCode, _) => after_leaving(layout),
        (Reason::Undecodable(_), _) => format!(
            "the code was read as {target} with waves of {}; --target and --wave choose otherwise",
            layout.wave.lanes()
        ),
        (Reason::UnexplainedBits(_), Some(mnemonic)) => {
            format!("`wavelift explain {mnemonic} --target {target}` draws its bits")
        }
        (Reason::Unallocated(_), _) => {
            "raise the descriptor's `.amdhsa_next_free_vgpr` or `.amdhsa_next_free_sgpr`".into()
        }
        (Reason::NeedsRenderTarget, _) => "`wavelift render` runs vertex and fragment shaders".into(),
        (Reason::Untraced { .. }, _) => {
            "a descriptor has to be the same throughout a draw, and come from scalar loads outside any loop".into()
        }
        (Reason::ConstantBus, _) => "move one of the scalar values to a vector register".into(),
        _ => format!(
            "`wavelift census FILE` says how many of a file's kernels translate, and `wavelift \
             census --all --target {target}` lists the instructions that do not"
        ),
    }
}

/// Where the hidden arguments of code object version 5 have the apertures.
const APERTURE_ARGUMENTS: [u64; 2] = [0xc0, 0xc4];

pub fn after_fault(fault: &Fault, layout: &Layout) -> &'static str {
    let reads_apertures = [Target::Gfx700, Target::Gfx803].contains(&layout.target.solved());
    match fault.kind {
        FaultKind::OutsideBuffers
            if reads_apertures && APERTURE_ARGUMENTS.contains(&fault.address) =>
        {
            "a card would fault too: before gfx9, LLVM 22 compiles a function that makes a flat pointer \
             to read the aperture through a null pointer; -mcode-object-version=4 avoids that"
        }
        FaultKind::OutsideBuffers => {
            "check the buffers' sizes against --grid, --block and any counts among the arguments; \
             `wavelift kernels FILE` shows what the kernel takes"
        }
        FaultKind::Misaligned => "check the offsets that the kernel adds to this pointer",
        FaultKind::OutsideScratch => "if the kernel recurses, give it more with --stack",
        FaultKind::OutsideLds => "--lds and `--arg lds:SIZE` give the kernel more local memory",
        FaultKind::Trap => "the kernel stopped itself; the branch that leads here says why",
        _ => "`wavelift disasm FILE --kernel NAME` shows where the operands come from",
    }
}
