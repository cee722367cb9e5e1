//! Fills in a kernel's argument segment.

use wavelift_objects::{self as objects, ArgumentKind};
use wavelift_translator::{Layout, MAX_LDS_BYTES, Optimizations};

use super::geometry::volume;
use super::runtime::{Filling, Runtime};
use super::{Geometry, Kernel, WIDEST_LOAD};
use crate::{Buffer, Error, Memory};

/// Real runtimes allow 4 KiB.
const MAX_SEGMENT_BYTES: u32 = 1 << 20;

/// The kernel that a loader runs first, for variables that have constructors.
const CONSTRUCTORS: &str = "amdgcn.device.init";

/// An explicit argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// A value's bytes, in memory order.
    Value(Vec<u8>),
    /// A pointer to a buffer that starts with these bytes.
    Buffer(Vec<u8>),
    /// A null pointer.
    Null,
    /// This many bytes of dynamic LDS.
    Local(u32),
}

/// A kernel with its arguments: all that one dispatch needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bound {
    /// What to translate the image's words under.
    pub layout: Layout,
    /// The arguments, their buffers and the code object's own variables.
    pub memory: Memory,
    /// Each explicit argument's buffer, if it has one.
    pub buffers: Vec<Option<Buffer>>,
}

impl Kernel<'_> {
    /// Prepares one dispatch.
    pub fn bind(&self, geometry: &Geometry, arguments: Vec<Argument>) -> Result<Bound, Error> {
        let metadata = self.metadata()?;
        let mut layout = self.layout(geometry)?;
        let expected = metadata.explicit_arguments().count();
        if arguments.len() != expected {
            let (given, plural) = (arguments.len(), if expected == 1 { "" } else { "s" });
            return Err(
                self.misuse(format!("the kernel takes {expected} argument{plural}, not {given}"))
            );
        }
        if metadata.kernarg_size > MAX_SEGMENT_BYTES {
            return Err(Error::Limit(format!("the arguments take over {MAX_SEGMENT_BYTES} bytes")));
        }
        if let Some(first) = self.constructors() {
            return Err(Error::Unmodelled(format!(
                "the code object has constructors, and running `{first}` first is not modelled"
            )));
        }

        let mut segment = Segment {
            bytes: vec![0; (metadata.kernarg_size as usize).next_multiple_of(WIDEST_LOAD)],
            lds_bytes: layout.lds_bytes.into(),
        };
        let mut memory = Memory::new(&vec![0; self.kernel.descriptor.user_sgpr_count as usize]);
        let (mut buffers, mut pointers, mut separate) = (Vec::new(), Vec::new(), Vec::new());
        for (number, (slot, argument)) in (1..).zip(metadata.explicit_arguments().zip(arguments)) {
            let name = match &slot.name {
                Some(name) => format!("argument {number} (`{name}`)"),
                None => format!("argument {number}"),
            };
            if matches!(argument, Argument::Buffer(_) | Argument::Null) {
                separate.push(slot.offset);
            }
            let contents =
                segment.put(slot, argument).map_err(|why| self.misuse(format!("{name} {why}")))?;
            let buffer = contents.map(|bytes| memory.add(name, bytes));
            pointers.extend(buffer.map(|buffer| (slot.offset, buffer)));
            buffers.push(buffer);
        }
        layout.lds_bytes = segment.lds_bytes as u32;
        (layout.separate_buffers, layout.optimizations) =
            (self.separate(separate), Optimizations::ALL);

        let runtime = Runtime::new(*self, geometry, &layout, &mut memory);
        for slot in &metadata.arguments {
            let ArgumentKind::Hidden(hidden) = &slot.kind else { continue };
            match runtime.hidden(hidden, &mut memory)? {
                Filling::Number(number) => segment.put_number(slot, number),
                Filling::Pointer(buffer) if slot.size == 8 => pointers.push((slot.offset, buffer)),
                Filling::Pointer(_) => {}
            }
        }
        let segment = memory.add("the arguments", segment.bytes);
        for (offset, buffer) in pointers {
            memory.point(segment, offset as usize, buffer);
        }
        runtime.finish(segment, &mut memory);
        self.image.load(&mut memory);
        Ok(Bound { layout, memory, buffers })
    }

    /// The name of a kernel that a loader would run before any other.
    fn constructors(&self) -> Option<&str> {
        let object = self.image.object;
        let kind = |kernel| object.metadata(kernel).ok().and_then(|it| it.kind.as_deref());
        let mut kernels = object.kernels().iter();
        kernels.find(|it| it.name == CONSTRUCTORS || kind(it) == Some("init")).map(|it| &*it.name)
    }

    /// The compiler has assumed the metadata's sizes, so any other could give wrong answers.
    pub(super) fn check_block(&self, block: [u32; 3]) -> Result<(), Error> {
        let Ok(metadata) = self.metadata() else { return Ok(()) };
        let size = match (metadata.required_workgroup_size, metadata.max_workgroup_size) {
            (Some(required @ [x, y, z]), _) if required != block => format!("{x},{y},{z}"),
            (_, Some(most)) if volume(block) > most.into() => format!("at most {most} work-items"),
            _ => return Ok(()),
        };
        Err(self.misuse(format!("the kernel was compiled for workgroups of {size}")))
    }

    fn misuse(&self, problem: String) -> Error {
        let arguments = self.metadata().into_iter().flat_map(|it| it.explicit_arguments());
        let arguments: Vec<_> = arguments.map(ToString::to_string).collect();
        Error::Usage(format!("{problem}\n  {}({})", self.kernel.name, arguments.join(", ")))
    }
}

struct Segment {
    bytes: Vec<u8>,
    lds_bytes: u64,
}

impl Segment {
    /// Gives back a buffer's contents, since its address is not known yet. The error completes a
    /// sentence about the argument.
    fn put(
        &mut self,
        slot: &objects::Argument,
        argument: Argument,
    ) -> Result<Option<Vec<u8>>, String> {
        use ArgumentKind::{ByValue, DynamicSharedPointer, GlobalBuffer, Other};
        // HIP describes some pointers as plain values.
        let takes_pointer = slot.size == 8 && matches!(slot.kind, GlobalBuffer | ByValue);
        match (&slot.kind, argument) {
            (Other(kind), _) => {
                return Err(format!("is of the kind `{kind}`, which is not modelled"));
            }
            (DynamicSharedPointer, Argument::Local(size)) => {
                let alignment = slot.pointee_alignment.unwrap_or(1).max(1);
                let start = self.lds_bytes.next_multiple_of(alignment.into());
                self.lds_bytes = start + u64::from(size);
                if self.lds_bytes > MAX_LDS_BYTES.into() {
                    return Err(format!("takes the workgroup past {MAX_LDS_BYTES} bytes of LDS"));
                }
                self.put_number(slot, start);
            }
            (DynamicSharedPointer, _) => return Err("is local memory, and needs a size".into()),
            (_, Argument::Value(bytes)) if bytes.len() == slot.size as usize => {
                self.place(slot).copy_from_slice(&bytes);
            }
            (_, Argument::Value(bytes)) => {
                return Err(format!("has {} bytes, not {}", slot.size, bytes.len()));
            }
            (_, Argument::Buffer(contents)) if takes_pointer => return Ok(Some(contents)),
            (_, Argument::Null) if takes_pointer => {}
            (_, Argument::Local(_)) => return Err("is not local memory".into()),
            _ => return Err("is not a pointer".into()),
        }
        Ok(None)
    }

    fn put_number(&mut self, slot: &objects::Argument, number: u64) {
        self.place(slot).iter_mut().zip(number.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }

    /// The metadata reader has checked that every argument lies inside the segment.
    fn place(&mut self, slot: &objects::Argument) -> &mut [u8] {
        &mut self.bytes[slot.offset as usize..][..slot.size as usize]
    }
}
