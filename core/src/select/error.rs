//! What selection refuses.

use crate::file::MAX_NODES;
use crate::{NodeId, ObjectId};

/// Input that selection cannot work with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// A degenerate camera, and what is wrong with it.
    #[error("the camera is unusable: {0}")]
    Camera(&'static str),
    /// A degenerate shadow view.
    #[error("a shadow view needs a finite origin and at most 6 finite planes with normals")]
    ShadowView,
    /// A degenerate placement.
    #[error("a placement needs a finite translation, a unit rotation and a scale above zero")]
    Placement,
    /// An option out of its range, and the range.
    #[error("a selection option is out of range: {0}")]
    Options(&'static str),
    /// One of the caller's nodes, and what is wrong with it.
    #[error("node {0} is unusable: {1}")]
    Node(NodeId, &'static str),
    /// One of the caller's objects, and what is wrong with it.
    #[error("object {0} is unusable: {1}")]
    Object(ObjectId, &'static str),
    /// More than [`MAX_NODES`] nodes.
    #[error("a forest holds at most {MAX_NODES} nodes")]
    TooManyNodes,
}
