//! Writes a file so that it appears only once it is whole.

use std::fs::File;
use std::io;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use farfield_core::file::FileError;

/// Lets `write` fill a file beside `path`, and then renames that. A failure leaves `path` as it was.
///
/// On Linux the file has no name until it is whole, so not even a killed process leaves it behind.
pub(crate) fn save<T, E: From<FileError>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    let output = begin(path).map_err(FileError::Io)?;
    let result = write(output.as_file())?;
    output.commit().map_err(FileError::Io)?;
    Ok(result)
}

/// Checks that a world or character could be written at `path`, and leaves nothing there. Call it
/// before a long import.
///
/// # Errors
/// If the folder is missing or cannot be written to, or the path is that of a folder or a device.
pub fn check_writable(path: impl AsRef<Path>) -> io::Result<()> {
    begin(path.as_ref())?.discard()
}

fn begin(path: &Path) -> io::Result<AtomicWriteFile> {
    if path.exists() && !path.is_file() {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    AtomicWriteFile::open(path)
}
