//! Where a world's bytes come from.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The bytes of a world file, wherever a game keeps them.
///
/// Once a world is open, only background threads read it, several at once, so a read may block.
/// A `Vec<u8>` or a `&'static [u8]` is a source in memory.
pub trait Source: Send + Sync + 'static {
    /// Fills `buffer` with the bytes from `offset` on.
    ///
    /// # Errors
    /// Any failure, and [`io::ErrorKind::UnexpectedEof`] if there are too few bytes.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// A world file on disk. It stays open, so a new bake renamed over it does not disturb the reader.
#[derive(Debug)]
pub struct FileSource(File);

impl FileSource {
    /// Opens the file for reading.
    ///
    /// # Errors
    /// The operating system's.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        File::open(path).map(Self)
    }
}

impl Source for FileSource {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        positioned_io::ReadAt::read_exact_at(&self.0, offset, buffer)
    }
}

fn read_slice(bytes: &[u8], offset: u64, buffer: &mut [u8]) -> io::Result<()> {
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
