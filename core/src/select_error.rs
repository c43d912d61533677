//! The errors of selection. The checks of cameras and placements return them too.

use crate::ids::MAX_NODES;
use crate::{NodeId, ObjectId, PlacementId};

/// Input that selection cannot work with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// A camera is degenerate. The text says what is wrong with it.
    #[error("the camera is unusable: {0}")]
    Camera(&'static str),
    /// A degenerate shadow view.
    #[error("a shadow view needs a finite origin and at most 6 finite planes with normals")]
    ShadowView,
    /// A degenerate placement.
    #[error("a placement needs a finite translation, a unit rotation and a scale above zero")]
    Placement,
    /// An option is out of range. The text states the range.
    #[error("a selection option is out of range: {0}")]
    Options(&'static str),
    /// One of the caller's nodes is invalid. The text says what is wrong with it.
    #[error("node {0} is unusable: {1}")]
    Node(NodeId, &'static str),
    /// One of the caller's objects is invalid. The text says what is wrong with it.
    #[error("object {0} is unusable: {1}")]
    Object(ObjectId, &'static str),
    /// More than [`MAX_NODES`] nodes.
    #[error("a forest holds at most {MAX_NODES} nodes")]
    TooManyNodes,
    /// More than [`PlacementId::MAX`] placements.
    #[error("there can be at most {} placements", PlacementId::MAX)]
    TooManyPlacements,
    /// A viewer's cut through all placements would have more than [`MAX_NODES`] nodes.
    #[error("a cut holds at most {MAX_NODES} nodes; ask for less detail, or have fewer placements")]
    CutTooLarge,
    /// The placement has been removed.
    #[error("that placement has been removed")]
    UnknownPlacement,
    /// The forest has been removed.
    #[error("that forest has been removed")]
    UnknownForest,
}
