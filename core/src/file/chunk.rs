//! Chunks: independently compressed and checksummed ranges of the file.

use std::cell::RefCell;
use std::io::{self, Write};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::error::require;
use super::{FileError, Source};

/// The most bytes that a chunk may have, stored or decompressed.
const MAX_CHUNK_BYTES: u32 = 256 << 20;

/// Higher levels bake much more slowly, and shrink meshes and textures by only a few per cent.
const ZSTD_LEVEL: i32 = 3;

/// Where a chunk is, and what it must hash to. 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ChunkRef {
    pub(super) offset: u64,
    pub(super) stored_bytes: u32,
    pub(super) content_bytes: u32,
    /// XXH3 of the stored bytes.
    checksum: u64,
}

/// A compressed chunk that has not been written to a file yet.
#[derive(Clone, Debug)]
pub(super) struct PackedChunk {
    pub(super) stored: Vec<u8>,
    pub(super) content_bytes: u32,
}

impl PackedChunk {
    pub(super) fn new(content: &[u8]) -> Result<Self, FileError> {
        Self::unfinished(content, 0)
    }

    /// Compresses the start of a chunk, whose last `tail_bytes` are given to [`finish`](Self::finish).
    pub(super) fn unfinished(start: &[u8], tail_bytes: usize) -> Result<Self, FileError> {
        let content_bytes = start.len() + tail_bytes;
        let stored = if tail_bytes == 0 {
            compress(start)?
        } else {
            let mut encoder = zstd::Encoder::new(Vec::new(), ZSTD_LEVEL)?;
            encoder.set_pledged_src_size(Some(content_bytes as u64))?;
            encoder.write_all(start)?;
            encoder.flush()?;
            std::mem::take(encoder.get_mut())
        };
        if content_bytes.max(stored.len() + 2 * tail_bytes) > MAX_CHUNK_BYTES as usize {
            return Err(FileError::Unwritable("a chunk is larger than 256 MiB"));
        }
        Ok(Self { stored, content_bytes: content_bytes as u32 })
    }

    /// Ends the zstd frame with the tail in raw blocks (RFC 8878, section 3.1.1.2).
    pub(super) fn finish(mut self, tail: &[u8]) -> Self {
        /// No frame's window, which bounds its blocks, is smaller, unless its whole content is.
        const BLOCK_BYTES: usize = 1024;
        for (number, block) in (1..).zip(tail.chunks(BLOCK_BYTES)) {
            let is_last = number * BLOCK_BYTES >= tail.len();
            self.stored
                .extend(&((block.len() as u32) << 3 | u32::from(is_last)).to_le_bytes()[..3]);
            self.stored.extend(block);
        }
        self
    }

    pub(super) fn at(&self, offset: u64) -> ChunkRef {
        ChunkRef {
            offset,
            stored_bytes: self.stored.len() as u32,
            content_bytes: self.content_bytes,
            checksum: xxh3_64(&self.stored),
        }
    }
}

/// Setting up a compressor takes as long as compressing a small mesh, so each thread keeps one.
fn compress(content: &[u8]) -> io::Result<Vec<u8>> {
    thread_local! {
        static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    }
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(ZSTD_LEVEL)?;
        compressor.compress(content)
    })
}

impl ChunkRef {
    /// Checks the sizes, before anything is allocated for them.
    pub(super) fn check(&self) -> Result<(), FileError> {
        let fits = self.stored_bytes.max(self.content_bytes) <= MAX_CHUNK_BYTES;
        require(fits && self.offset < 1 << 62, "a chunk is larger than the format allows")
    }

    /// The offset of the first byte after the chunk.
    pub(super) fn end(&self) -> u64 {
        self.offset + u64::from(self.stored_bytes)
    }

    /// Reads, verifies and decompresses a chunk of a file that is `file_bytes` long.
    pub(super) fn read(&self, source: &dyn Source, file_bytes: u64) -> Result<Vec<u8>, FileError> {
        self.check()?;
        self.unpack(&read_range(source, self.offset..self.end(), file_bytes)?)
            .map_err(|error| cause_of(error, source))
    }

    /// Verifies and decompresses the chunk's stored bytes.
    pub(super) fn unpack(&self, stored: &[u8]) -> Result<Vec<u8>, FileError> {
        require(xxh3_64(stored) == self.checksum, "a chunk fails its checksum")?;
        let framed = zstd::zstd_safe::get_frame_content_size(stored).ok().flatten();
        require(
            framed == Some(self.content_bytes.into()),
            "a chunk's size differs from the index",
        )?;
        zstd::bulk::decompress(stored, self.content_bytes as usize)
            .map_err(|_| FileError::Damaged("a chunk cannot be decompressed"))
    }
}

/// Why a chunk that was read cannot be used: `error`, unless the source's file has changed.
pub(super) fn cause_of(error: FileError, source: &dyn Source) -> FileError {
    source.check_unchanged().map_or_else(FileError::Io, |()| error)
}

/// Reads part of a file that is `file_bytes` long.
pub(super) fn read_range(
    source: &dyn Source,
    range: Range<u64>,
    file_bytes: u64,
) -> Result<Vec<u8>, FileError> {
    require(range.end <= file_bytes, "a chunk lies outside the file")?;
    let mut bytes = vec![0; (range.end - range.start) as usize];
    source.read_at(range.start, &mut bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => FileError::Damaged("the file is cut short"),
        _ => error.into(),
    })?;
    Ok(bytes)
}
