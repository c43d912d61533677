//! The passes of the four lighting paths.
//!
//! ```text
//! deferred             G-buffer ─► lighting ────────────────┐
//! light pre-pass       normals ──► lighting ─► materials ───┼─► forward
//! forward, vertex-lit  ─────────────────────────────────────┘
//! ```

mod deferred;
mod forward;
mod g_buffer;
mod inputs;
mod pre_pass;

pub(crate) use deferred::DeferredPass;
pub(crate) use forward::ForwardPass;
pub(crate) use g_buffer::{G_BUFFER_FORMATS, GBuffer, GBufferPass};
pub(crate) use inputs::LightingInputs;
pub(crate) use pre_pass::{LIGHT_BUFFER_FORMATS, PrePass};
