//! Runs of bytes in memory or in files, which are checked whenever they are read back.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use positioned_io::{ReadAt, WriteAt};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{WorkspaceError, locked};

/// The most files that are kept open. A bake reads far more than a process may have open.
const MAX_OPEN_FILES: usize = 64;

/// Where a blob is in its file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Extent {
    offset: u64,
    pub(super) length: u64,
    checksum: u64,
}

impl Extent {
    pub(super) fn of(bytes: &[u8], offset: u64) -> Self {
        Self { offset, length: bytes.len() as u64, checksum: xxh3_64(bytes) }
    }

    pub(super) fn read(self, file: &File) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        file.read_exact_at(self.offset, &mut bytes)?;
        let is_whole = xxh3_64(&bytes) == self.checksum;
        is_whole.then_some(bytes).ok_or_else(|| io::Error::other("it fails its checksum"))
    }
}

#[derive(Clone)]
pub(crate) enum Blob {
    Memory(Arc<Vec<u8>>),
    Scratch(Arc<Scratch>, Extent),
    File(Arc<Path>, Extent),
}

impl Blob {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::Scratch(_, extent) | Self::File(_, extent) => extent.length as usize,
        }
    }

    pub(super) fn read(&self, open: &OpenFiles) -> Result<Cow<'_, [u8]>, WorkspaceError> {
        let (bytes, path) = match self {
            Self::Memory(bytes) => return Ok(Cow::Borrowed(bytes)),
            Self::Scratch(scratch, extent) => (extent.read(&scratch.reader), &*scratch.folder),
            Self::File(path, extent) => (open.get(path).and_then(|it| extent.read(&it)), &**path),
        };
        bytes.map(Cow::Owned).map_err(WorkspaceError::at(path))
    }
}

/// A temporary file that only grows. It has no name, so not even a killed process leaves it behind.
pub(crate) struct Scratch {
    folder: PathBuf,
    reader: File,
    /// The same file, and its length.
    writer: Mutex<(File, u64)>,
}

impl Scratch {
    pub(super) fn new(folder: &Path) -> Result<Arc<Self>, WorkspaceError> {
        let open = || {
            let reader = tempfile::tempfile_in(folder)?;
            let writer = Mutex::new((reader.try_clone()?, 0));
            Ok(Arc::new(Self { folder: folder.to_owned(), reader, writer }))
        };
        open().map_err(WorkspaceError::at(folder))
    }

    pub(super) fn append(self: &Arc<Self>, bytes: &[u8]) -> Result<Blob, WorkspaceError> {
        let mut extent = Extent::of(bytes, 0);
        let (file, length) = &mut *locked(&self.writer);
        file.write_all_at(*length, bytes).map_err(WorkspaceError::at(&self.folder))?;
        extent.offset = *length;
        *length += extent.length;
        Ok(Blob::Scratch(Arc::clone(self), extent))
    }
}

/// The files that were opened last.
#[derive(Default)]
pub(super) struct OpenFiles(Mutex<VecDeque<(Arc<Path>, Arc<File>)>>);

impl OpenFiles {
    /// Paths are compared by identity, so a file that was written anew is opened anew.
    fn get(&self, path: &Arc<Path>) -> io::Result<Arc<File>> {
        if let Some((_, file)) = locked(&self.0).iter().find(|it| Arc::ptr_eq(&it.0, path)) {
            return Ok(Arc::clone(file));
        }
        let file = Arc::new(File::open(path)?);
        let mut files = locked(&self.0);
        files.truncate(MAX_OPEN_FILES - 1);
        files.push_front((Arc::clone(path), Arc::clone(&file)));
        Ok(file)
    }
}

/// Writes a file of blobs, which ends in an index of them, its length and its checksum.
pub(crate) struct BlobWriter<W> {
    output: W,
    length: u64,
}

impl<W: Write> BlobWriter<W> {
    pub(crate) fn new(output: W) -> Self {
        Self { output, length: 0 }
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        let extent = Extent::of(bytes, self.length);
        self.output.write_all(bytes)?;
        self.length += extent.length;
        Ok(extent)
    }

    pub(crate) fn finish(mut self, index: &[u8]) -> io::Result<W> {
        let Extent { length, checksum, .. } = self.append(index)?;
        self.output.write_all(bytemuck::bytes_of(&[length, checksum]))?;
        self.output.flush()?;
        Ok(self.output)
    }
}

/// Reads the index of a file that a [`BlobWriter`] wrote.
pub(crate) fn read_index(file: &File) -> io::Result<Vec<u8>> {
    let cut_short = || io::Error::other("it is cut short");
    let end = file.metadata()?.len().checked_sub(16).ok_or_else(cut_short)?;
    let mut footer = [0_u64; 2];
    file.read_exact_at(end, bytemuck::bytes_of_mut(&mut footer))?;
    let [length, checksum] = footer;
    Extent { offset: end.checked_sub(length).ok_or_else(cut_short)?, length, checksum }.read(file)
}
