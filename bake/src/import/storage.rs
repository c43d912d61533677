//! Reads ranges of an import's files and of its decoded data, with bounded memory and few open
//! files.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ahash::AHashMap;
use positioned_io::{ReadAt, WriteAt};

use super::cache::Cache;
use super::files::{MAX_FILE_BYTES, ReadError, open_file};
use crate::InputError;

/// Shorter reads go through a cache of blocks of this size, so that neighbours share a system call.
const BLOCK_BYTES: u64 = 16 << 10;

const MAX_OPEN_FILES: usize = 8;

/// A range of bytes in a file or in memory.
#[derive(Clone)]
pub(super) struct Extent {
    origin: Origin,
    start: u64,
    pub(super) len: u64,
}

#[derive(Clone)]
enum Origin {
    /// An index into [`Inner::files`].
    File(usize),
    Memory(Rc<Vec<u8>>),
}

impl Extent {
    pub(super) fn of(bytes: impl Into<Rc<Vec<u8>>>) -> Self {
        let bytes = bytes.into();
        Self { start: 0, len: bytes.len() as u64, origin: Origin::Memory(bytes) }
    }

    /// A part of the extent, or the reason why there is no such part.
    pub(super) fn part(&self, offset: u64, len: u64) -> Result<Self, String> {
        let end = offset.saturating_add(len);
        if end > self.len {
            return Err(format!("it has {} bytes, and {end} are needed", self.len));
        }
        Ok(Self { origin: self.origin.clone(), start: self.start + offset, len })
    }
}

/// An item of a document that can only be decoded as a whole, with its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Encoded {
    DataUri(usize),
    CompressedView(usize),
    SparseAccessor(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Block { file: usize, number: u64 },
    Decoded(Encoded),
}

/// The files of one import, and what it has decoded from them.
#[derive(Default)]
pub(super) struct Storage(RefCell<Inner>);

#[derive(Default)]
struct Inner {
    /// Every path that was asked for, and its index in `files` if it could be opened.
    paths: AHashMap<PathBuf, Option<usize>>,
    files: Vec<KnownFile>,
    /// The indices of the input files that are open, with the one that was used last at the end.
    open: Vec<usize>,
    input_bytes: u64,
    cache: Cache<Key>,
    /// The index of the temporary file, which takes decoded items that are shared and that the
    /// cache cannot hold.
    scratch: Option<usize>,
    spilled: AHashMap<Encoded, Extent>,
}

struct KnownFile {
    path: PathBuf,
    len: u64,
    handle: Option<File>,
}

impl Storage {
    /// The whole of a file.
    pub(super) fn open(&self, path: &Path) -> Result<Extent, ReadError> {
        self.note(path);
        let inner = &mut *self.0.borrow_mut();
        let index = match inner.paths[path] {
            Some(index) => index,
            None => {
                let ((handle, len), index) = (open_file(path)?, inner.files.len());
                inner.files.push(KnownFile { path: path.to_owned(), len, handle: Some(handle) });
                inner.paths.insert(path.to_owned(), Some(index));
                inner.input_bytes += len;
                inner.keep_open(index);
                index
            }
        };
        Ok(Extent { origin: Origin::File(index), start: 0, len: inner.files[index].len })
    }

    /// Takes the content of a file that has already been read.
    pub(super) fn adopt(&self, path: &Path, bytes: Vec<u8>) -> Extent {
        self.note(path);
        self.0.borrow_mut().input_bytes += bytes.len() as u64;
        Extent::of(bytes)
    }

    /// Adds a file to the [`paths`](Self::paths) without opening it.
    pub(super) fn note(&self, path: &Path) {
        self.0.borrow_mut().paths.entry(path.to_owned()).or_default();
    }

    /// The files that were asked for, sorted.
    pub(super) fn paths(self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.0.into_inner().paths.into_keys());
        paths.sort_unstable();
        paths
    }

    /// The size of the files that have been opened so far.
    pub(super) fn input_bytes(&self) -> u64 {
        self.0.borrow().input_bytes
    }

    /// Fills `out` from `offset` on. The range must lie within the extent.
    pub(super) fn read(
        &self,
        from: &Extent,
        offset: u64,
        out: &mut [u8],
    ) -> Result<(), InputError> {
        debug_assert!(offset + out.len() as u64 <= from.len);
        let start = from.start + offset;
        match from.origin {
            Origin::Memory(ref bytes) => {
                out.copy_from_slice(&bytes[start as usize..][..out.len()]);
                Ok(())
            }
            Origin::File(file) => {
                let inner = &mut *self.0.borrow_mut();
                let read = inner.read(file, start, out);
                read.map_err(|cause| InputError::new(inner.files[file].path.display(), cause))
            }
        }
    }

    pub(super) fn read_all(&self, from: &Extent) -> Result<Vec<u8>, InputError> {
        if from.len > MAX_FILE_BYTES {
            return Err(InputError::new("its data", ReadError::TooLarge));
        }
        let mut bytes = vec![0; from.len as usize];
        self.read(from, 0, &mut bytes).map(|()| bytes)
    }

    /// The decoded bytes of an item. However often it is asked for, `decode` runs only a few times.
    pub(super) fn decoded(
        &self,
        item: Encoded,
        decode: impl FnOnce() -> Result<Vec<u8>, InputError>,
    ) -> Result<Extent, InputError> {
        let key = Key::Decoded(item);
        if let Some(known) = self.0.borrow_mut().known(item) {
            return Ok(known);
        }
        let bytes = decode()?;
        let inner = &mut *self.0.borrow_mut();
        if inner.cache.grow_if_reloaded(key, bytes.len()) {
            return Ok(Extent::of(inner.cache.insert(key, Rc::new(bytes))));
        }
        let extent = inner.spill(&bytes).map_err(|error| {
            let cause = format!("a temporary file cannot be written there: {error}");
            InputError::new(std::env::temp_dir().display(), cause)
        })?;
        inner.spilled.insert(item, extent.clone());
        Ok(extent)
    }
}

impl Inner {
    fn known(&mut self, item: Encoded) -> Option<Extent> {
        let cached = self.cache.get(Key::Decoded(item)).map(Extent::of);
        cached.or_else(|| self.spilled.get(&item).cloned())
    }

    fn read(&mut self, file: usize, mut start: u64, mut out: &mut [u8]) -> Result<(), ReadError> {
        if out.len() as u64 >= BLOCK_BYTES {
            return self.read_uncached(file, start, out);
        }
        while !out.is_empty() {
            let block = self.block(file, start / BLOCK_BYTES)?;
            let rest = &block[(start % BLOCK_BYTES) as usize..];
            let (now, later) = out.split_at_mut(rest.len().min(out.len()));
            now.copy_from_slice(&rest[..now.len()]);
            (start, out) = (start + now.len() as u64, later);
        }
        Ok(())
    }

    fn block(&mut self, file: usize, number: u64) -> Result<Rc<Vec<u8>>, ReadError> {
        let (key, start) = (Key::Block { file, number }, number * BLOCK_BYTES);
        if let Some(block) = self.cache.get(key) {
            return Ok(block);
        }
        let mut block = vec![0; BLOCK_BYTES.min(self.files[file].len - start) as usize];
        self.read_uncached(file, start, &mut block)?;
        self.cache.grow_if_reloaded(key, block.len());
        Ok(self.cache.insert(key, Rc::new(block)))
    }

    fn read_uncached(&mut self, index: usize, start: u64, out: &mut [u8]) -> Result<(), ReadError> {
        if self.scratch != Some(index) {
            self.keep_open(index);
        }
        let file = &mut self.files[index];
        let handle = match &mut file.handle {
            Some(handle) => handle,
            closed => closed.insert(File::open(&file.path)?),
        };
        handle.read_exact_at(start, out).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => ReadError::Shrank,
            _ => error.into(),
        })
    }

    /// Counts a file as the one that was used last, and closes another if too many are open.
    fn keep_open(&mut self, index: usize) {
        self.open.retain(|&other| other != index);
        self.open.push(index);
        if self.open.len() > MAX_OPEN_FILES {
            self.files[self.open.remove(0)].handle = None;
        }
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        let index = match self.scratch {
            Some(index) => index,
            None => {
                let (path, handle) = (std::env::temp_dir(), Some(tempfile::tempfile()?));
                self.files.push(KnownFile { path, len: 0, handle });
                *self.scratch.insert(self.files.len() - 1)
            }
        };
        let file = &mut self.files[index];
        // Each item starts a block, since the last block of the one before may be in the cache.
        let (start, len) = (file.len.next_multiple_of(BLOCK_BYTES), bytes.len() as u64);
        let handle = file.handle.as_mut().expect("the temporary file stays open");
        handle.write_all_at(start, bytes)?;
        file.len = start + len;
        Ok(Extent { origin: Origin::File(index), start, len })
    }
}
