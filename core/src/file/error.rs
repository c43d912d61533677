//! What can go wrong with a world or character file.

use super::FORMAT_VERSION;

/// Why a file could not be read or written. The caller knows the file's name, and adds it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The source or the output failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The bytes do not start as a world file does.
    #[error("not a Farfield world; `farfield bake` makes one from a glTF scene")]
    NotAWorld,
    /// The bytes do not start as a character file does.
    #[error("not a Farfield character; `farfield bake-character` makes one from a glTF model")]
    NotACharacter,
    /// A later release wrote the file.
    #[error(
        "the file has format version {0} and this release reads up to {FORMAT_VERSION}; upgrade Farfield"
    )]
    NewerVersion(u32),
    /// The file is cut short, fails a checksum or contradicts itself.
    #[error("the file is damaged: {0}; copy or bake it again")]
    Damaged(&'static str),
    /// The writer was given something that the format cannot hold.
    #[error("cannot be stored: {0}")]
    Unwritable(&'static str),
}

/// Fails as damaged unless the condition holds.
pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), FileError> {
    if holds { Ok(()) } else { Err(FileError::Damaged(otherwise)) }
}
