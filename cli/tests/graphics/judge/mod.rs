//! GLSL scenes, as a device draws them directly and as it draws them through ACO and wavelift.

mod aco;
pub mod assets;
mod catalogue;
mod frames;
mod scene;
pub mod tools;

pub use self::aco::CHIPS;
pub use self::catalogue::SCENES;
pub use self::frames::{Frames, Mode, differences};
pub use self::scene::Scene;
