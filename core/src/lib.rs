//! Farfield's runtime without a GPU: files, HLOD selection, streaming and crowds.
//!
//! | Module | Holds |
//! |---|---|
//! | [`asset`] | Meshes, materials, textures and instances as plain data, ready to upload |
//! | [`character`] | Skinned meshes with their sampled clips |
//! | [`collision`] | Rays, sphere sweeps and walkable ground |
//! | [`crowd`] | Units of those characters: where they are and what they play |
//! | [`dynamic`] | Models, and the objects that a game adds, moves and removes |
//! | [`mod@file`] | World and character files, and the sources they are read from |
//! | [`ground`] | The height of terrain at a point |
//! | [`light`] | Lights, light probes and the lighting paths |
//! | [`select`] | Selection: the cut through a forest of nodes for some cameras |
//! | [`stream`] | Streaming: which nodes are in memory, under a hard budget |
//!
//! Space is right-handed with +Y up and lengths in metres, as in glTF.

#![forbid(unsafe_code)]

pub mod asset;
mod bounds;
mod camera;
pub mod character;
pub mod collision;
pub mod crowd;
pub mod dynamic;
mod environment;
pub mod file;
pub mod ground;
mod ids;
pub mod light;
mod lighting_path;
pub mod select;
mod select_error;
pub mod stream;

pub use bounds::Bounds;
pub use camera::{Camera, Placement, Projection};
pub use environment::Environment;
pub use glam;
pub use ids::{AssetId, ClipId, JointId, NodeId, ObjectId, PlacementId};
