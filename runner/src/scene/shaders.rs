//! Shaders: their code, their registers and their user data.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use wavelift_decoder::{Decoder, File, Instruction, Opcode, Value};
use wavelift_objects::{Abi, CodeObject, HardwareStage};
use wavelift_translator::interface::scratch_descriptor;
use wavelift_translator::{Layout, Optimization, Register, Source, StageRegisters, Target};

use super::items::{self, wave_size};
use super::{Files, Item, Word, unknown, wrong};
use crate::Error;
use crate::draw::{Frame, Shader, StageKind};

const COMPUTE_INPUTS: &str = "COMPUTE_PGM_RSRC2";
const MAX_USER_WORDS: usize = 32;
/// Offsets in the code have to fit a fault's report.
const MAX_CODE_BYTES: u64 = 1 << 29;

/// A shader.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "docs/scenes.md has them")]
pub struct ShaderEntry {
    pub file: String,
    #[serde(default)]
    pub raw: bool,
    pub wave: Option<u32>,
    #[serde(default)]
    pub registers: BTreeMap<String, Word>,
    #[serde(default)]
    pub user_data: Vec<Item>,
    pub fetch: Option<FetchEntry>,
    pub block: Option<[u32; 3]>,
    pub scratch: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FetchEntry {
    file: String,
    #[serde(default)]
    raw: bool,
    #[serde(default)]
    register: u8,
}

/// The layout of an object's shader for a stage, with `given` in place of the object's own registers.
/// Code that is no PAL object has only those, and starts at its first word.
pub fn stage_layout(
    object: &CodeObject,
    kind: StageKind,
    given: &[(u32, u32)],
) -> Result<Layout, Error> {
    let target =
        object.target().processor.parse::<Target>().or_else(|error| wrong(error.to_string()))?;
    let (pipeline, text) = (object.pipeline()?, object.text());
    let registers = StageRegisters::from_iter(
        pipeline.registers.clone().into_iter().chain(given.iter().copied()),
    );
    let mut layout =
        registers.layout(target, kind).map_err(|error| Error::Unmodelled(error.to_string()))?;
    let own = pipeline.shader(match kind {
        StageKind::Vertex => HardwareStage::Vs,
        StageKind::Fragment => HardwareStage::Ps,
        _ => HardwareStage::Cs,
    });
    let entry = match own {
        Some(shader) => shader.code.start,
        None if object.abi() == Abi::Pal && !pipeline.shaders.is_empty() => {
            return wrong(format!("its file has no {} shader", kind.name()));
        }
        None if !object.kernels().is_empty() => {
            return wrong("its file has kernels, which `wavelift run` is for");
        }
        None if !registers.describe(kind) && object.abi() == Abi::Pal => {
            return wrong(
                "its file has no PAL metadata in MessagePack, and the older list of registers is not read; a scene's `registers` can give them",
            );
        }
        None if !registers.describe(kind) => {
            return wrong(
                "its file is no PAL object, so `registers` has to give the stage's PGM_RSRC1, with its float mode",
            );
        }
        None => text.start,
    };
    if object.image_size() > MAX_CODE_BYTES {
        return Err(Error::Limit(format!("the code takes over {} MiB", MAX_CODE_BYTES >> 20)));
    }
    (layout.entry, layout.text) = (entry as u32, text.start as u32..text.end as u32);
    layout.pointers = object.pointers().map(|(from, to)| (from as u32, to as u32)).collect();
    layout.scratch_bytes = own.map_or(0, |it| it.scratch_bytes);
    Ok(layout)
}

/// Whether a shader starts by making a pointer of its program counter and its first word of user data.
/// `llc` loads the scratch descriptor so before any call, even if nothing has a stack.
fn points_at_table(object: &CodeObject, layout: &Layout) -> bool {
    let (decoder, entry) = (Decoder::new(layout.target), u64::from(layout.entry));
    let code = object
        .section_at(entry)
        .and_then(|it| it.bytes().get((entry - it.addresses.start) as usize..));
    let mut rest = code.unwrap_or_default();
    let next = || decoder.decode(rest).ok().inspect(|it| rest = &rest[it.size()..]);
    let scalar = |it: &Instruction, at| match it.operand(at)?.value {
        Value::Register { file: File::Scalar, index, .. } => Some(index),
        _ => None,
    };
    let mut start = std::iter::from_fn(next).take(8);
    let pointer =
        start.find(|it| it.opcode() == Some(Opcode::SGetpcB64)).and_then(|it| scalar(&it, 0));
    start.any(|it| {
        it.opcode() == Some(Opcode::SMovB32)
            && pointer.is_some()
            && [scalar(&it, 0), scalar(&it, 1)] == [pointer, Some(0)]
    })
}

/// `llc` enables only the ids that code takes through intrinsics, and not those that are its arguments.
/// They would be read as zeros.
fn check_ids(layout: &Layout, grid: [u32; 3]) -> Result<(), Error> {
    let has = |wanted| layout.inputs.iter().any(|it| it.1 == wanted);
    // A driver's registers count user SGPRs, and mean what they say.
    if has(Source::UserData(0)) {
        return Ok(());
    }
    for (axis, name) in (0..).zip(["x", "y", "z"]) {
        let is_packed = (axis + 1..=3).any(|axes| has(Source::PackedWorkitemId(axes)));
        let ids = [
            (grid, has(Source::WorkgroupId(axis)), "workgroup"),
            (layout.workgroup_size, is_packed || has(Source::WorkitemId(axis)), "work-item"),
        ];
        if let Some((.., of)) = ids.iter().find(|it| it.0[axis as usize] > 1 && !it.1) {
            return wrong(format!(
                "its object does not enable the {of}'s id along {name}; `registers` has to give {COMPUTE_INPUTS}, which is 0x1380 with all ids"
            ));
        }
    }
    Ok(())
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .chunks(4)
        .map(|word| word.iter().rev().fold(0, |high, &it| high << 8 | u32::from(it)))
        .collect()
}

impl ShaderEntry {
    pub(super) fn object(
        &self,
        target: Option<Target>,
        files: &dyn Files,
    ) -> Result<Arc<CodeObject>, Error> {
        files.code(&self.file, target.map(Target::name), self.raw, self.wave).or_else(wrong)
    }

    pub(super) fn build(
        &self,
        (kind, grid): (StageKind, Option<[u32; 3]>),
        frame: &mut Frame,
        files: &dyn Files,
    ) -> Result<Shader, Error> {
        let mut given = Vec::new();
        for (name, value) in &self.registers {
            let Some(number) = StageRegisters::number(name) else {
                let names = Vec::from_iter(
                    StageRegisters::names().map(|it| it.0).take_while(|it| !it.ends_with("CNTL_1")),
                );
                return Err(unknown(
                    "register that is read",
                    name,
                    names.iter().map(String::as_str),
                ));
            };
            given.push((number, value.0));
        }
        let object = self.object(Some(frame.target), files)?;
        let mut layout = stage_layout(&object, kind, &given)?;
        layout.wave = self.wave.map_or(Ok(layout.wave), wave_size)?;
        layout.scratch_bytes = self.scratch.unwrap_or(layout.scratch_bytes);
        // A frame cannot run a pass again, and this bet is lost before it starts or not at all.
        layout.optimizations = layout.optimizations.with(Optimization::Constants);
        match (self.block, kind) {
            (Some(block), StageKind::Compute) => layout.workgroup_size = block,
            (Some(_), _) => return wrong("only a compute shader has a `block`"),
            (None, _) => {}
        }
        if let Some(grid) = grid
            && object.abi() == Abi::Pal
            && !self.registers.contains_key(COMPUTE_INPUTS)
        {
            check_ids(&layout, grid)?;
        }
        let user_data = self.user_data(&object, &mut layout, frame, files)?;

        let fetch = self.fetch.as_ref().map(|it| {
            let code = files
                .code(&it.file, Some(frame.target.name()), it.raw, Some(layout.wave.lanes()))
                .or_else(wrong)?;
            let text = code.sections().iter().find(|section| section.executable);
            Ok::<_, Error>((it.register, text.map(|it| it.bytes().to_vec()).unwrap_or_default()))
        });
        let (fetch, start) = (fetch.transpose()?, object.image_size().next_multiple_of(4));
        let size = start + fetch.as_ref().map_or(0, |it| it.1.len() as u64);
        let address = frame.space.reserve(&format!("the code of {}", self.file), size)?.start;
        let mut bytes = object.image(address)?;
        if let Some((register, code)) = fetch {
            bytes.resize(start as usize, 0);
            bytes.extend(code);
            layout.point_at_code(register, start as u32);
            layout.text.end = size as u32;
        }
        frame.space.write(address, &bytes);
        Ok(Shader { kind, object, words: words(&bytes), address, layout, user_data })
    }

    /// A compiler by itself leaves the count of user SGPRs at zero, so the words given make up for it.
    fn user_data(
        &self,
        object: &CodeObject,
        layout: &mut Layout,
        frame: &mut Frame,
        files: &dyn Files,
    ) -> Result<Vec<u32>, Error> {
        let mut all = words(&items::lay_out(&self.user_data, files)?.finish(frame)?);
        if all.len() > MAX_USER_WORDS {
            return wrong(format!(
                "its user data has {} words, and a stage has room for {MAX_USER_WORDS}",
                all.len()
            ));
        }
        // PAL's first word points to a table with the scratch descriptors of graphics and of compute.
        if object.abi() == Abi::Pal
            && (layout.scratch_bytes > 0 || points_at_table(object, layout))
            && all.first().is_none_or(|&it| it == 0)
        {
            let table = [scratch_descriptor(layout.target, layout.wave); 2];
            // For a shader with no scalar arguments, llc takes that word for the wave's offset too.
            let bytes = Vec::from_iter(table.as_flattened().iter().flat_map(|it| it.to_le_bytes()));
            let address = frame.space.add_lowest("the table of scratch descriptors", &bytes)?;
            all.splice(..all.len().min(1), [address as u32]);
        }
        let counted = layout.inputs.iter().filter(|it| matches!(it.1, Source::UserData(_))).count();
        if counted == 0 {
            for (register, _) in &mut layout.inputs {
                if let Register::Scalar(index) = register {
                    *index += all.len() as u8;
                }
            }
            layout.inputs.extend(
                (0..all.len() as u8).map(|it| (Register::Scalar(it), Source::UserData(it.into()))),
            );
        } else if all.len() > counted {
            return wrong(format!(
                "its user data has {} words, and its PGM_RSRC2 counts {counted}",
                all.len()
            ));
        }
        Ok(all)
    }
}
