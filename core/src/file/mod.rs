//! World and character files: a header, an index, and compressed, checksummed chunks.
//!
//! [`World`] reads a world from a [`Source`], and [`WorldWriter`] writes one. A
//! [`Character`](crate::character::Character) is read and written whole. The layouts and their
//! limits are in `docs/file-formats.md`.

mod asset_codec;
pub(crate) mod block;
mod catalog;
mod character;
mod chunk;
mod codes;
mod colliders;
mod collision;
#[cfg(test)]
mod collision_tests;
pub(crate) mod crowd;
#[cfg(test)]
mod damage_tests;
mod error;
mod header;
mod hierarchy;
#[cfg(feature = "http")]
mod http;
mod keys;
mod light_codec;
mod material_codec;
mod models;
#[cfg(test)]
mod models_tests;
mod name_index;
#[cfg(test)]
mod name_index_tests;
mod object_index;
mod sections;
mod source;
mod streaming;
mod terrain;
#[cfg(test)]
pub(crate) mod test_files;
pub(crate) mod top;
mod tree;
mod version;
mod world;
mod writer;

pub use catalog::ObjectInfo;
pub use colliders::{Collider, Colliders};
pub use error::FileError;
pub use hierarchy::{Hierarchy, HierarchyNode, PlacedMesh};
#[cfg(feature = "http")]
pub use http::{HttpOptions, HttpSource};
pub use keys::{KeyScope, KeySource, ObjectKey, ObjectKeys};
pub use source::{FileSource, Source};
pub(crate) use streaming::{DecodedResource, NodeInfo, Resource, ResourceId, SubtreeNodes};
pub use top::{StoredBytes, WorldInfo};
pub use tree::StoredNode;
pub use world::World;
#[doc(hidden)]
pub use writer::portable;
pub use writer::{PackedAsset, Role, WorldWriter};

/// The latest version of the format that this release reads and writes. Each file is written with
/// the earliest version that can hold it, so that earlier releases open as many files as they can.
pub const FORMAT_VERSION: u32 = 3;

pub use crate::ids::MAX_NODES;

/// The most objects that a world may have.
pub const MAX_OBJECTS: usize = 1 << 27;

/// The most objects and children that one node may have together.
pub const MAX_NODE_INSTANCES: usize = 1 << 20;
