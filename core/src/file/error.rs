//! What can go wrong with a world or character file.

use super::FORMAT_VERSION;

/// Why a file could not be read or written. The message names the file only if that could not be
/// opened; otherwise the caller should add its name.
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
    /// The file is truncated, fails a checksum or is inconsistent.
    #[error("the file is damaged: {0}; copy or bake it again")]
    Damaged(&'static str),
    /// The writer was given something that the format cannot hold.
    #[error("cannot be stored: {0}")]
    Unwritable(&'static str),
    /// The bytes do not start as a saved crowd does.
    #[error("not a saved Farfield crowd; `Crowd::to_bytes` makes one")]
    NotACrowd,
}

/// Returns [`FileError::Damaged`] with the message `otherwise`, unless the condition holds.
pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), FileError> {
    if holds { Ok(()) } else { Err(FileError::Damaged(otherwise)) }
}
