//! Follows one wave through the interpreter, an instruction at a time.

use std::ops::ControlFlow;

use crate::Register;

/// The wave to follow, and who hears of its steps. The run ends with its workgroup.
pub struct Trace<'a> {
    /// The workgroup's position in the grid.
    pub workgroup: [u32; 3],
    /// The wave's number in it.
    pub wave: u32,
    /// It may end the run.
    pub hear: &'a mut dyn FnMut(&Step) -> ControlFlow<()>,
}

/// What an instruction did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Its offset in the code; `None` for the state that the wave starts in.
    pub offset: Option<u32>,
    /// EXEC afterwards.
    pub exec: u64,
    /// The registers that it wrote, but for EXEC. A vector register has a value for each lane, active
    /// or not.
    pub written: Vec<(Register, Vec<u32>)>,
}
