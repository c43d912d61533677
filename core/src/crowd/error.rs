//! What a crowd refuses.

use super::Crowd;
use crate::character::Character;
use crate::{ClipId, JointId};

/// Why a change to a [`Crowd`] was refused. It is then as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CrowdError {
    /// It has [`Crowd::MAX_UNITS`] already.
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
    /// The character has fewer clips.
    #[error("the character has no clip {0}")]
    UnknownClip(ClipId),
    /// The character has fewer joints.
    #[error("the character has no joint {0}")]
    UnknownJoint(JointId),
    /// A number is out of its range, which is given.
    #[error("{0}")]
    OutOfRange(&'static str),
}
