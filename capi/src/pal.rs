//! The shaders of a PAL code object.

use std::ffi::{CString, c_char, c_void};

use wavelift_objects::{CodeObject, HardwareStage};
use wavelift_translator::{StageKind, StageRegisters, Target};

use crate::boundary::{self, Result, WaveliftStatus, array, c_string, invalid, make};
use crate::layout::WaveliftPointer;
use crate::stage::{WaveliftRegister, stage_kind};

/// Offsets in the code have to fit a fault's report.
const MAX_IMAGE_BYTES: u64 = 1 << 29;

/// One shader of a PAL code object, with what its layout needs. Only the library makes one, and it owns
/// all that this points to. It may grow at its end.
#[repr(C)]
pub struct WaveliftPalShader {
    /// The processor.
    pub target: *const c_char,
    /// The whole object as it is loaded, with its constants.
    pub words: *const u32,
    /// How many.
    pub word_count: usize,
    /// For `wavelift_layout_init_stage`. `llc` by itself counts no user SGPRs for a vertex or a pixel, so
    /// the layout's `inputs` then have to give those.
    pub registers: *const WaveliftRegister,
    /// How many.
    pub register_count: usize,
    /// For the layout's field of this name.
    pub entry: u32,
    /// Likewise.
    pub text: [u32; 2],
    /// Likewise.
    pub scratch_bytes: u32,
    /// Likewise.
    pub pointers: *const WaveliftPointer,
    /// Likewise.
    pub pointer_count: usize,
}

#[repr(C)]
struct OwnedShader {
    seen: WaveliftPalShader,
    lists: (CString, Vec<u32>, Vec<WaveliftRegister>, Vec<WaveliftPointer>),
}

fn read(file: &[u8], kind: StageKind, address: u64) -> Result<OwnedShader> {
    let object = CodeObject::parse(file.to_vec()).map_err(invalid)?;
    let (pipeline, text) = (object.pipeline().map_err(invalid)?, object.text());
    let target: Target = object.target().processor.parse().map_err(invalid)?;
    // An object with a geometry shader is refused for that, and not for lacking a plain vertex shader.
    StageRegisters::from_iter(pipeline.registers.clone()).layout(target, kind)?;
    let shader = pipeline.shader(match kind {
        StageKind::Vertex => HardwareStage::Vs,
        StageKind::Fragment => HardwareStage::Ps,
        _ => HardwareStage::Cs,
    });
    let shader =
        shader.ok_or_else(|| invalid(format!("the file has no PAL {} shader", kind.name())))?;
    if object.image_size() > MAX_IMAGE_BYTES {
        return Err(invalid(format!("the code takes over {} MiB", MAX_IMAGE_BYTES >> 20)));
    }
    let mut bytes = object.image(address).map_err(invalid)?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let registers = Vec::from_iter(
        pipeline.registers.iter().map(|(&number, &value)| WaveliftRegister { number, value }),
    );
    let pointers = Vec::from_iter(
        object.pointers().map(|(from, to)| WaveliftPointer { from: from as u32, to: to as u32 }),
    );
    let name = c_string(target.name());
    let seen = WaveliftPalShader {
        target: name.as_ptr(),
        words: words.as_ptr(),
        word_count: words.len(),
        registers: registers.as_ptr(),
        register_count: registers.len(),
        entry: shader.code.start as u32,
        text: [text.start as u32, text.end as u32],
        scratch_bytes: shader.scratch_bytes,
        pointers: pointers.as_ptr(),
        pointer_count: pointers.len(),
    };
    Ok(OwnedShader { seen, lists: (name, words, registers, pointers) })
}

/// Reads the shader for a `WAVELIFT_STAGE_*` from the bytes of an ELF file. `address` is where the guest
/// has the object, as the `image` of the `WaveliftParameters`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_pal_shader(
    file: *const c_void,
    bytes: usize,
    stage: u32,
    address: u64,
    result: *mut *mut WaveliftPalShader,
) -> WaveliftStatus {
    // SAFETY: the header's rules.
    unsafe {
        make(result, || read(array("file", file.cast(), bytes)?, stage_kind(stage)?, address))
    }
}

/// NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavelift_pal_shader_free(shader: *mut WaveliftPalShader) {
    // SAFETY: the header's rules, and every shader is the start of an `OwnedShader`.
    unsafe { boundary::free(shader.cast::<OwnedShader>()) }
}
