//! Farfield's runtime without a GPU: world files, HLOD selection and streaming.
//!
//! | Module | Holds |
//! |---|---|
//! | [`asset`] | Meshes, materials, textures and instances as plain data, ready to upload |
//! | [`mod@file`] | The world file: its reader, its writer and the sources it is read from |
//!
//! Space is right-handed with +Y up and lengths in metres, as in glTF.

#![forbid(unsafe_code)]

pub mod asset;
mod bounds;
pub mod file;
mod ids;

pub use bounds::Bounds;
pub use glam;
pub use ids::{AssetId, NodeId, ObjectId};
