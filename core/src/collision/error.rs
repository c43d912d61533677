//! Input that collision cannot work with.

use crate::ObjectId;

/// Why a collision scene refused a change, or why a query would find nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CollisionError {
    /// The triangles make no shape. The text says what is wrong with them.
    #[error("the shape is unusable: {0}")]
    Shape(&'static str),
    /// A ray or a search for ground is degenerate. The text says what is wrong with it.
    #[error("the query is unusable: {0}")]
    Query(&'static str),
    /// A body's transform is not a number, or is out of range.
    #[error("a body's transform must be finite, and leave it within 1e15 m of the origin")]
    Transform,
    /// A degenerate placement.
    #[error("a placement needs a finite translation, a unit rotation and a scale above zero")]
    Placement,
    /// There are too many placements or bodies.
    #[error("there can be at most {0} of these")]
    TooMany(usize),
    /// The placement has been removed, or was never added.
    #[error("that placement is not in the collision scene")]
    UnknownPlacement,
    /// A drawn scene has no such world, or was given what was read from another.
    #[error("the scene has no such world, or the collision data was read from another")]
    WrongWorld,
    /// The body has been removed.
    #[error("that body has been removed")]
    UnknownBody,
    /// The world has fewer objects.
    #[error("the world has no object {0}")]
    UnknownObject(ObjectId),
    /// The object has no triangles that collide, or none in the region that was read.
    #[error("object {0} does not collide, or lies outside the region that was read")]
    NoShape(ObjectId),
}
