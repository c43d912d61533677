//! Compiles a game's own GLSL for the Farfield renderer.
//!
//! A game's build script can use this crate, so that the game itself links no compiler:
//!
//! ```no_run
//! let wind = farfield_shader_compiler::compile("shaders/wind.glsl")?;
//! for source in &wind.sources {
//!     println!("cargo::rerun-if-changed={}", source.display());
//! }
//! std::fs::write(std::env::var("OUT_DIR")? + "/wind.ffshader", wind.bytes)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod game;
mod glsl;
mod includes;
mod records;
#[doc(hidden)]
pub mod shipped;

use std::path::PathBuf;

pub use game::compile;

/// A game's shader, compiled into each of the renderer's shaders that may run it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// What `farfield_vk::ShaderCode::from_bytes` takes. Only the same version of the renderer can.
    pub bytes: Vec<u8>,
    /// The shader's file, and the files that it includes.
    pub sources: Vec<PathBuf>,
}

/// Why a shader does not compile.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct CompileError {
    /// A line for each error, as `file:line: cause`.
    pub message: String,
    /// The files that were read, or looked for, before the error. A change to one may mend it.
    pub sources: Vec<PathBuf>,
}
