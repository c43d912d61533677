//! Where a world's bytes come from.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The bytes of a world file, wherever a game keeps them.
///
/// Once a world is open, only background threads read its source, several at once, so a read may
/// block. A `Vec<u8>` or a `&'static [u8]` is a source in memory.
pub trait Source: Send + Sync + 'static {
    /// Fills `buffer` with the bytes from `offset` on.
    ///
    /// # Errors
    /// If the read fails. The error must be [`io::ErrorKind::UnexpectedEof`] if there are too few
    /// bytes.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Called when bytes fail their checksum, before the file is reported as damaged. A source
    /// whose file can be replaced while it is open can give that as the cause instead.
    ///
    /// # Errors
    /// If the file is no longer the one that was opened, or the source cannot tell now.
    fn check_unchanged(&self) -> io::Result<()> {
        Ok(())
    }
}

/// A world file on disk. The file stays open, so renaming a new bake over it does not disturb the
/// reader.
#[derive(Debug)]
pub struct FileSource(File);

impl FileSource {
    /// Opens the file for reading.
    ///
    /// # Errors
    /// If the operating system cannot open the file. The message names the path.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let open = || match File::open(path)? {
            // Unix opens a folder, and fails only when it is read.
            file if file.metadata()?.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            file => Ok(Self(file)),
        };
        open()
            .map_err(|it: io::Error| io::Error::new(it.kind(), format!("{}: {it}", path.display())))
    }
}

impl Source for FileSource {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        positioned_io::ReadAt::read_exact_at(&self.0, offset, buffer)
    }
}

pub(super) fn read_slice(bytes: &[u8], offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
    rest.unwrap_or_default().read_exact(buffer)
}

impl Source for Vec<u8> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_slice(self, offset, buffer)
    }
}

impl Source for &'static [u8] {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_slice(self, offset, buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_the_path_and_keeps_its_kind() {
        let error = FileSource::open("no such town.ffworld").unwrap_err();
        assert!(error.to_string().starts_with("no such town.ffworld: "), "{error}");
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
        assert!(FileSource::open("src").unwrap_err().to_string().starts_with("src: "));
    }
}
