//! Why a kernel did not run to its end.

use std::time::Duration;

use wavelift_translator::interface::Fault;
use wavelift_translator::{Optimizations, Unreadable, Unsuited};

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request does not fit the kernel, or names no device.
    #[error("{0}")]
    Usage(String),
    /// The code object cannot be read.
    #[error(transparent)]
    Object(#[from] wavelift_objects::Error),
    /// The code was not translated.
    #[error(transparent)]
    Translation(#[from] wavelift_translator::Error),
    /// The kernel needs something besides its instructions that is not modelled.
    #[error("{0}")]
    Unmodelled(String),
    /// Vulkan's loader, a driver or a layer is not installed.
    #[error("{what}: install {remedy}")]
    Missing {
        /// What was not found.
        what: &'static str,
        /// The package that has it.
        remedy: &'static str,
    },
    /// The device lacks a feature, or the launch exceeds one of its limits.
    #[error("{0}")]
    Limit(String),
    /// The device cannot run this program exactly.
    #[error(transparent)]
    Unsuited(#[from] Unsuited),
    /// A Vulkan call failed.
    #[error("the Vulkan driver could not {action}: {code}")]
    Driver {
        /// What was asked of it.
        action: &'static str,
        /// The name of its error code.
        code: String,
    },
    /// The device is of no more use, and nothing that it computed is trusted.
    #[error(
        "the device was lost: its driver crashed, or reset it, as drivers do when a kernel runs \
         for more than a few seconds on a GPU that has a display"
    )]
    DeviceLost,
    /// The driver ran out of memory.
    #[error("the Vulkan driver could not {action}: the {of} is out of memory")]
    OutOfMemory {
        /// What was asked of it.
        action: &'static str,
        /// `device` or `host`.
        of: &'static str,
    },
    /// [`crate::halt`] was called.
    #[error("the run was interrupted")]
    Halted,
    /// The validation layer complained.
    #[error("the Vulkan validation layer reported: {0}")]
    Validation(String),
    /// The guest made an access that it may not.
    #[error("{fault}{}", .near.as_ref().map(|near| format!(" ({near})")).unwrap_or_default())]
    Fault {
        /// The access.
        fault: Fault,
        /// Where that is, relative to the nearest buffer.
        near: Option<String>,
    },
    /// The way to a shader's descriptors leads out of the guest's memory.
    #[error(
        "its descriptors cannot be read: {word}{}",
        .near.as_ref().map(|near| format!(" ({near})")).unwrap_or_default()
    )]
    Descriptors {
        /// What is missing.
        word: Unreadable,
        /// Where that is, relative to the nearest buffer.
        near: Option<String>,
    },
    /// What went wrong with one shader of a frame.
    #[error("the {stage} shader of pass {}: {error}", .pass + 1)]
    InShader {
        /// Its place among the frame's.
        pass: usize,
        /// `vertex`, `fragment` or `compute`.
        stage: &'static str,
        /// The cause.
        error: Box<Error>,
    },
    /// An unchecked access in the interpreter left all memory.
    #[error("an unchecked access to {0:#x} is outside all memory")]
    WildAccess(u64),
    /// The shader met a case that it had bet against. [`crate::Shader::run`] recovers from that.
    #[error("the shader lost its bets on {0}")]
    Lost(Optimizations),
    /// The kernel or the frame was stopped.
    #[error("the run did not finish in {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// The time ran out, and the device went on. It runs nothing more; see [`crate::has_given_up`].
    #[error("the time ran out, and the device did not stop when told to, so it was given up")]
    Stuck,
    /// The driver ended a loop before its time, so the results are wrong.
    #[error(
        "the driver cut a loop short: older versions of lavapipe allow a wave 65,535 passes in \
         all; use a newer Mesa, a GPU or the interpreter"
    )]
    LoopCut,
}
