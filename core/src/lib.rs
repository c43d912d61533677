//! Farfield's runtime without a GPU: world files, HLOD selection and streaming.
//!
//! | Module | Holds |
//! |---|---|
//! | [`asset`] | Meshes, materials, textures and instances as plain data, ready to upload |
//! | [`mod@file`] | The world file: its reader, its writer and the sources it is read from |
//! | [`select`] | Selection: the cut through a forest of nodes for some cameras |
//! | [`stream`] | Streaming: which nodes are in memory, under a hard budget |
//!
//! Space is right-handed with +Y up and lengths in metres, as in glTF.

#![forbid(unsafe_code)]

pub mod asset;
mod bounds;
mod camera;
mod environment;
pub mod file;
mod ids;
pub mod select;
pub mod stream;

pub use bounds::Bounds;
pub use camera::{Camera, Placement, Projection};
pub use environment::Environment;
pub use glam;
pub use ids::{AssetId, NodeId, ObjectId};
