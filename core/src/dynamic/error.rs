//! What can go wrong with models and dynamic objects.

use super::DynamicObjects;

/// Why a model could not be made, or a call on [`DynamicObjects`] was refused. A refused call
/// changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DynamicError {
    /// The object has been removed.
    #[error("that dynamic object has been removed")]
    UnknownObject,
    /// The model has been removed.
    #[error("that model has been removed")]
    UnknownModel,
    /// A model cannot be removed while objects show it.
    #[error("{0} objects still show that model; remove them first")]
    ModelInUse(usize),
    /// The objects would have more than [`DynamicObjects::MAX`] pieces.
    #[error("there can be at most {} dynamic objects", DynamicObjects::MAX)]
    TooManyObjects,
    /// The object was added, and so has no place in a world to go back to.
    #[error("that dynamic object was not lifted out of a world")]
    NotLifted,
    /// A transform, a tint or a value is not a number, or is too large.
    #[error("{0}")]
    OutOfRange(&'static str),
    /// The triangles, the materials or the textures of a model are inconsistent or beyond a limit.
    #[error("cannot make the model: {0}")]
    BadModel(&'static str),
}

/// Returns [`DynamicError::BadModel`] with the message `otherwise`, unless the condition holds.
pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), DynamicError> {
    if holds { Ok(()) } else { Err(DynamicError::BadModel(otherwise)) }
}
