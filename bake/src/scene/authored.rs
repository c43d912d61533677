//! Nodes of a hierarchy that came with the input, as the replaced tiles of a tileset do.

use std::ops::Range;

use glam::DAffine3;

use super::MeshId;

/// Coarse content that stands for some of the scene's objects. The baker makes it the proxy of
/// their node if it proves sound.
///
/// In a scene's list, a node comes after those beneath it, whose objects are among its own.
#[derive(Clone, Debug)]
pub(crate) struct AuthoredNode {
    /// What the bake's report calls it.
    pub(crate) name: String,
    /// The indices of the objects that it stands for.
    pub(crate) objects: Range<usize>,
    /// The number of nodes beneath it, at any depth. They come just before it.
    pub(crate) descendants: usize,
    /// Its meshes, each with its transform into the world.
    pub(crate) content: Vec<(MeshId, DAffine3)>,
    /// The geometric error that its author states, in metres.
    pub(crate) error: f64,
    /// The largest that the author states for the content which replaces it.
    pub(crate) error_beneath: f64,
}

impl AuthoredNode {
    pub(crate) fn has_falling_error(&self) -> bool {
        self.error > self.error_beneath.max(0.0)
    }
}
