//! Writes a file so that it appears only once it is whole.

use std::fs::File;
use std::io;
use std::path::Path;

use farfield_core::file::FileError;

/// Lets `write` fill a file beside `path`, and then renames that. A failure leaves `path` as it was.
pub(crate) fn save<T, E: From<FileError>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    if path.exists() && !path.is_file() {
        return Err(FileError::Io(io::Error::other("it exists and is not a regular file")).into());
    }
    // The file is created with `File::create_new`, since `tempfile` would make it private to its
    // owner.
    let folder = path.parent().unwrap_or(Path::new(""));
    let output = (tempfile::Builder::new().prefix(".baking-"))
        .make_in(folder, |path| File::create_new(path))
        .map_err(FileError::Io)?;
    let result = write(output.as_file())?;
    output.as_file().sync_all().map_err(FileError::Io)?;
    output.persist(path).map_err(|failure| FileError::Io(failure.error))?;
    Ok(result)
}
