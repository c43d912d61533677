//! What a crowd refuses.

use super::Crowd;
use crate::character::Character;
use crate::{ClipId, JointId};

/// Why a change to a [`Crowd`] was refused. A refused change leaves the crowd as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CrowdError {
    /// The crowd already has [`Crowd::MAX_UNITS`] units.
    #[error("a crowd holds at most {} units", Crowd::MAX_UNITS)]
    Full,
    /// There is no room for the character.
    #[error(
        "a crowd holds at most {} characters, with {} bone matrices between them; bake fewer clips",
        Crowd::MAX_CHARACTERS,
        Character::MAX_MATRICES
    )]
    TooManyCharacters,
    /// The character fails its [check](Character::check).
    #[error("the character cannot be used: {0}")]
    BadCharacter(&'static str),
    /// The character has been removed.
    #[error("the character is not in the crowd")]
    UnknownCharacter,
    /// The unit has been removed.
    #[error("the unit is not in the crowd")]
    UnknownUnit,
    /// The character has no clip with this id.
    #[error("the character has no clip {0}")]
    UnknownClip(ClipId),
    /// The character has no joint with this id.
    #[error("the character has no joint {0}")]
    UnknownJoint(JointId),
    /// A number is out of range. The message states the range.
    #[error("{0}")]
    OutOfRange(&'static str),
}
