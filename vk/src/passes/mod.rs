//! The passes of a frame, in a folder for each feature, with their shaders beside them.
//!
//! A pass is a struct that owns its pipelines, buffers and images. Its function takes the
//! [`Frame`](frame::Frame) and the outputs of earlier passes, and returns its own outputs.
//! `frame/passes.rs` calls them in order, and `docs/passes.md` shows how to add one.

pub(crate) mod blending;
pub(crate) mod crowd;
pub(crate) mod culling;
pub(crate) mod fading;
pub(crate) mod frame;
pub(crate) mod game;
pub(crate) mod geometry;
pub(crate) mod lighting;
pub(crate) mod lights;
pub(crate) mod marks;
pub(crate) mod motion;
pub(crate) mod picking;
pub(crate) mod post;
pub(crate) mod records;
pub(crate) mod resources;
pub(crate) mod shadows;
pub(crate) mod splats;
pub(crate) mod targets;
pub(crate) mod technique;
pub(crate) mod views;
