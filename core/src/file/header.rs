//! The header that worlds, characters and saved crowds start with.

use std::io;

use bytemuck::{Pod, Zeroable};

use super::chunk::{ChunkRef, read_range};
use super::{FORMAT_VERSION, FileError, Source};

/// What a file holds.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    World,
    Character,
    Crowd,
}

impl Kind {
    fn magic(self) -> [u8; 8] {
        match self {
            Self::World => *b"FFWORLD\0",
            Self::Character => *b"FFCHAR\0\0",
            Self::Crowd => *b"FFCROWD\0",
        }
    }

    fn mismatch(self) -> FileError {
        match self {
            Self::World => FileError::NotAWorld,
            Self::Character => FileError::NotACharacter,
            Self::Crowd => FileError::NotACrowd,
        }
    }
}

/// The first 40 bytes of a file.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    magic: [u8; 8],
    pub(super) version: u32,
    reserved: u32,
    /// The top chunk, which is the last in the file and leads to all the others.
    pub(super) top: ChunkRef,
}

impl Header {
    pub(super) fn new(kind: Kind, version: u32, top: ChunkRef) -> Self {
        Self { magic: kind.magic(), version, reserved: 0, top }
    }

    /// Reads the header and the decompressed content of the top chunk.
    pub(super) fn read_with_top(
        source: &dyn Source,
        kind: Kind,
    ) -> Result<(Self, Vec<u8>), FileError> {
        let header = Self::read(source, kind)?;
        header.top.check()?;
        // No checksum covers the header, so check that the top chunk's last byte exists before
        // allocating memory for the chunk.
        let end = header.top.end();
        read_range(source, end.saturating_sub(1)..end, end)?;
        Ok((header, header.top.read(source, end)?))
    }

    fn read(source: &dyn Source, kind: Kind) -> Result<Self, FileError> {
        let mut header = Self::zeroed();
        match source.read_at(0, bytemuck::bytes_of_mut(&mut header)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(kind.mismatch()),
            Err(error) => Err(error.into()),
            Ok(()) if header.magic != kind.magic() || header.version == 0 => Err(kind.mismatch()),
            Ok(()) if header.version > FORMAT_VERSION => {
                Err(FileError::NewerVersion(header.version))
            }
            Ok(()) => Ok(header),
        }
    }
}
