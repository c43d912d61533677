//! Finds and reads files on disk.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;

/// The most that is read into memory at once.
pub(super) const MAX_FILE_BYTES: u64 = 4 << 30;

/// How the text starts that Git leaves in place of a large file which it has not fetched.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

/// A pointer is shorter than this.
const LFS_POINTER_BYTES: u64 = 1024;

/// Why a file was not read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("it cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("it is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`")]
    LfsPointer,
    #[error("it is not a regular file")]
    NotRegular,
    #[error("it is larger than {} GiB; split it", MAX_FILE_BYTES >> 30)]
    TooLarge,
    #[error("it became shorter while it was read; try again once it is saved")]
    Shrank,
    #[error("it could be {0:?} or {1:?}, which differ only in letter case; rename one")]
    Ambiguous(PathBuf, PathBuf),
}

impl ReadError {
    /// Whether the file's content is simply not there.
    pub(super) fn is_missing(&self) -> bool {
        use std::io::ErrorKind::{NotADirectory, NotFound};
        match self {
            Self::Io(error) => matches!(error.kind(), NotFound | NotADirectory),
            other => matches!(other, Self::LfsPointer),
        }
    }
}

/// Opens a regular file of any size, and returns its length too.
pub(crate) fn open_file(path: &Path) -> Result<(File, u64), ReadError> {
    // Opening a pipe would wait for a writer, so the kind of file is checked first.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ReadError::NotRegular);
    }
    let (file, mut start) = (File::open(path)?, [0; LFS_POINTER.len()]);
    let may_be_pointer = metadata.len() < LFS_POINTER_BYTES;
    if may_be_pointer && file.read_exact_at(0, &mut start).is_ok() && start == LFS_POINTER {
        return Err(ReadError::LfsPointer);
    }
    Ok((file, metadata.len()))
}

/// Reads a regular file of at most [`MAX_FILE_BYTES`].
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    let (file, len) = open_file(path)?;
    if len > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    let mut bytes = vec![0; len as usize];
    file.read_exact_at(0, &mut bytes)?;
    Ok(bytes)
}

/// Finds a file that a document in `folder` names. If there is none of exactly that name, it is
/// the one whose path differs only in letter case, as on Windows and macOS. If there is no such
/// file either, it is the exact path.
pub(super) fn find_named(folder: &Path, name: &Path) -> Result<PathBuf, ReadError> {
    let exact = folder.join(name);
    if exact.exists() {
        return Ok(exact);
    }
    let mut found = vec![Path::new(".").join(folder)];
    for part in name {
        found = found.iter().flat_map(|folder| entries_named(folder, part.as_ref())).collect();
    }
    found.sort();
    match &found[..] {
        [] => Ok(exact),
        [path] => Ok(path.clone()),
        [one, other, ..] => Err(ReadError::Ambiguous(one.clone(), other.clone())),
    }
}

/// The entries of a folder that have this name, in any letter case.
fn entries_named(folder: &Path, name: &Path) -> Vec<PathBuf> {
    let Some(name) = name.file_name() else { return vec![folder.join(name)] };
    let lower = name.to_string_lossy().to_lowercase();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let same = entries.filter(|it| it.file_name().to_string_lossy().to_lowercase() == lower);
    same.map(|entry| entry.path()).collect()
}
