//! What can go wrong with a scene or a bake.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use farfield_core::file::FileError;

/// Why an item cannot be part of a [`Scene`](crate::Scene).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{item}: {cause}")]
#[non_exhaustive]
pub struct InputError {
    /// What is at fault, such as `mesh "Roof", primitive 2`.
    pub item: String,
    /// What is wrong with it.
    pub cause: String,
}

impl InputError {
    pub(crate) fn new(item: impl Display, cause: impl Display) -> Self {
        Self { item: item.to_string(), cause: cause.to_string() }
    }

    /// Puts the name of the enclosing item before this error's item.
    pub(crate) fn within(self, outer: impl Display) -> Self {
        Self { item: format!("{outer}, {}", self.item), ..self }
    }
}

/// Why a file cannot be added to a [`Scene`](crate::Scene).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct ImportError {
    /// The file.
    pub path: PathBuf,
    /// The item in it that is at fault, and why.
    pub cause: InputError,
    /// The files that the import had read or missed by then, as in
    /// [`ImportReport::files`](crate::ImportReport::files).
    pub files: Vec<PathBuf>,
}

impl ImportError {
    pub(crate) fn new(path: &Path, cause: InputError) -> Self {
        Self { path: path.to_owned(), cause, files: vec![path.to_owned()] }
    }
}

/// Why a bake failed. The message lacks the output file's name, which the caller should add.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// An option is out of range. The text states the range.
    #[error("a baking option is out of range: {0}")]
    Options(&'static str),
    /// The scene is empty or too wide, or something in it needs more memory than is allowed.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The world cannot be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The cache, the temporary file or a saved plan cannot be used.
    #[error(transparent)]
    Workspace(#[from] crate::WorkspaceError),
}
