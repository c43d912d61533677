//! The bytes behind a document: files, data URIs, buffers and their views, read on first use.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::document::Document;
use super::files::{find_named, read_file};
use super::items::{extension, lookup};
use super::meshopt_view::CompressedView;
use crate::InputError;

/// The most that one file may expand to, in geometry and images together.
const MAX_DECODED_BYTES: u64 = 8 << 30;

/// Why a URI was not read.
pub(super) struct UriError {
    pub(super) error: InputError,
    /// Whether it names a file that is not there.
    pub(super) is_missing: bool,
}

impl From<InputError> for UriError {
    fn from(error: InputError) -> Self {
        Self { error, is_missing: false }
    }
}

pub(super) struct Resources<'a> {
    pub(super) document: &'a Document,
    binary: Option<&'a [u8]>,
    folder: &'a Path,
    /// The files that were read or missed.
    files: &'a RefCell<BTreeSet<PathBuf>>,
    buffers: Vec<OnceCell<Cow<'a, [u8]>>>,
    decompressed_views: Vec<OnceCell<Vec<u8>>>,
    decoded_bytes: Cell<u64>,
}

impl<'a> Resources<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        folder: &'a Path,
        files: &'a RefCell<BTreeSet<PathBuf>>,
    ) -> Self {
        Self {
            document,
            binary,
            folder,
            files,
            buffers: vec![OnceCell::new(); document.buffers.len()],
            decompressed_views: vec![OnceCell::new(); document.buffer_views.len()],
            decoded_bytes: Cell::new(0),
        }
    }

    /// Counts memory that is about to be allocated, so that a small file cannot ask for all of it.
    pub(super) fn reserve(&self, count: usize, bytes_each: usize) -> Result<(), InputError> {
        let bytes = (count as u64).saturating_mul(bytes_each as u64);
        self.decoded_bytes.set(self.decoded_bytes.get().saturating_add(bytes));
        if self.decoded_bytes.get() > MAX_DECODED_BYTES {
            let cause = format!("the file would expand to over {} GiB", MAX_DECODED_BYTES >> 30);
            return Err(InputError::new("its size", cause));
        }
        Ok(())
    }

    /// The content of a data URI, or of a file beside the document.
    pub(super) fn read_uri(&self, uri: &str) -> Result<Vec<u8>, UriError> {
        if let Ok(data) = data_url::DataUrl::process(uri) {
            let decoded = data.decode_to_vec();
            return Ok(decoded.map_err(|error| InputError::new("its data URI", error))?.0);
        }
        let item = format!("{uri:?}");
        if uri.contains("://") {
            let error = InputError::new(item, "only data URIs and relative paths are read");
            return Err(UriError { error, is_missing: true });
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8();
        // Exporters on Windows write their own separator.
        let name = name.map_err(|error| InputError::new(&item, error))?.replace('\\', "/");
        let found = find_named(self.folder, name.as_ref());
        let path = found.as_ref().map_or_else(|_| self.folder.join(&name), PathBuf::clone);
        self.files.borrow_mut().insert(path);
        found.and_then(|path| read_file(&path)).map_err(|cause| UriError {
            is_missing: cause.is_missing(),
            error: InputError::new(self.folder.join(name).display(), cause),
        })
    }

    /// The bytes of a buffer view, decompressed.
    pub(super) fn view(&self, index: usize) -> Result<&[u8], InputError> {
        let view = lookup(&self.document.buffer_views, "buffer view", index)?;
        let read = || {
            let extensions = view.extensions.as_ref().map(|all| &all.others);
            let compressed = extension::<CompressedView>(extensions, "EXT_meshopt_compression")?
                .or(extension(extensions, "KHR_meshopt_compression")?);
            let Some(compressed) = compressed else {
                let offset = view.byte_offset.map_or(0, |offset| offset.0);
                return self.buffer_range(view.buffer.value(), offset, view.byte_length.0);
            };
            let decode = || {
                let CompressedView { buffer, byte_offset, byte_length, .. } = compressed;
                self.reserve(compressed.count, compressed.byte_stride)?;
                compressed.decode(self.buffer_range(buffer, byte_offset, byte_length)?)
            };
            cached(&self.decompressed_views[index], decode).map(Vec::as_slice)
        };
        read().map_err(|error| error.within(format_args!("buffer view {index}")))
    }

    pub(super) fn buffer_range(
        &self,
        index: usize,
        offset: u64,
        length: u64,
    ) -> Result<&[u8], InputError> {
        let buffer = lookup(&self.document.buffers, "buffer", index)?;
        let item = format!("buffer {index}");
        let bytes = cached(&self.buffers[index], || match (&buffer.uri, self.binary) {
            (Some(uri), _) => {
                self.read_uri(uri).map(Cow::Owned).map_err(|it| it.error.within(&item))
            }
            (None, Some(binary)) if index == 0 => Ok(Cow::Borrowed(binary)),
            (None, _) => Err(InputError::new(&item, "it has neither a URI nor a binary chunk")),
        })?;
        let end = offset.saturating_add(length);
        bytes.get(offset as usize..end as usize).ok_or_else(|| {
            InputError::new(
                item,
                format_args!("it has {} bytes, and {end} are needed", bytes.len()),
            )
        })
    }
}

fn cached<T>(
    cell: &OnceCell<T>,
    load: impl FnOnce() -> Result<T, InputError>,
) -> Result<&T, InputError> {
    match cell.get() {
        Some(value) => Ok(value),
        None => load().map(|value| cell.get_or_init(|| value)),
    }
}
