//! Farfield's offline baker: scenes in, streamable worlds out.
//!
//! Space is right-handed with +Y up and lengths in metres, as in glTF.

#![forbid(unsafe_code)]

mod error;
mod partition;
mod scene;

pub use error::InputError;
pub use partition::{Assignment, Cell, PartitionOptions, Tree, partition};
pub use scene::{Image, ImageId, MaterialId, MeshId, Object, Primitive, Scene, SourceMesh};
