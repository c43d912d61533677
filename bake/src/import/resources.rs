//! The bytes behind a document: files, data URIs, buffers and their views, found on first use.

use std::cell::{Cell, OnceCell};
use std::path::Path;

use data_url::DataUrl;

use super::document::Document;
use super::files::find_named;
use super::items::lookup;
use super::meshopt_view::CompressedView;
use super::storage::{Encoded, Extent, Storage};
use crate::InputError;

/// The geometry and images that a file of any size may expand to. No single item may be larger.
const BASE_DECODED_BYTES: u64 = 8 << 30;

/// What it may expand to besides, for each of its bytes and those of the files that it names.
const MAX_EXPANSION: u64 = 256;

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
    pub(super) storage: &'a Storage,
    /// The binary chunk of a `.glb`.
    binary: Option<Extent>,
    folder: &'a Path,
    /// For each buffer that is a file.
    buffer_files: Vec<OnceCell<Extent>>,
    decoded_bytes: Cell<u64>,
}

impl<'a> Resources<'a> {
    pub(super) fn new(
        document: &'a Document,
        storage: &'a Storage,
        binary: Option<Extent>,
        folder: &'a Path,
    ) -> Self {
        let buffer_files = vec![OnceCell::new(); document.buffers.len()];
        Self { document, storage, binary, folder, buffer_files, decoded_bytes: Cell::new(0) }
    }

    /// Counts data that is about to be decoded, so that a small file cannot fill the memory or the
    /// disk.
    pub(super) fn reserve(&self, count: usize, bytes_each: usize) -> Result<(), InputError> {
        let bytes = (count as u64).saturating_mul(bytes_each as u64);
        self.decoded_bytes.set(self.decoded_bytes.get().saturating_add(bytes));
        let input = self.storage.input_bytes();
        let limit = input.saturating_mul(MAX_EXPANSION).saturating_add(BASE_DECODED_BYTES);
        let cause = if self.decoded_bytes.get() > limit {
            format!("the file's {input} bytes would expand to over {} GiB", limit >> 30)
        } else if bytes > BASE_DECODED_BYTES {
            format!("it alone would expand to over {} GiB", BASE_DECODED_BYTES >> 30)
        } else {
            return Ok(());
        };
        Err(InputError::new("its size", cause))
    }

    /// The content of a data URI, or of a file beside the document.
    pub(super) fn read_uri(&self, uri: &str) -> Result<Vec<u8>, UriError> {
        match DataUrl::process(uri) {
            Ok(data) => Ok(decode_data(&data)?),
            Err(_) => Ok(self.storage.read_all(&self.open(uri)?)?),
        }
    }

    fn open(&self, uri: &str) -> Result<Extent, UriError> {
        let item = format_args!("{uri:?}");
        if uri.contains("://") {
            let error = InputError::new(item, "only data URIs and relative paths are read");
            return Err(UriError { error, is_missing: true });
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8();
        // Exporters on Windows write their own separator.
        let name = name.map_err(|error| InputError::new(item, error))?.replace('\\', "/");
        let exact = self.folder.join(&name);
        let found =
            find_named(self.folder, name.as_ref()).inspect_err(|_| self.storage.note(&exact));
        found.and_then(|path| self.storage.open(&path)).map_err(|cause| UriError {
            is_missing: cause.is_missing(),
            error: InputError::new(exact.display(), cause),
        })
    }

    /// The bytes of a buffer view, decompressed.
    pub(super) fn view(&self, index: usize) -> Result<Extent, InputError> {
        let view = lookup(&self.document.buffer_views, "buffer view", index)?;
        let extent = match view.compressed() {
            None => self.buffer_range(view.buffer, view.byte_offset.unwrap_or(0), view.byte_length),
            Some(compressed) => self.storage.decoded(Encoded::CompressedView(index), || {
                let CompressedView { buffer, byte_offset, byte_length, .. } = *compressed;
                let encoded = self.buffer_range(buffer, byte_offset, byte_length)?;
                self.reserve(compressed.count, compressed.byte_stride)?;
                compressed.decode(&self.storage.read_all(&encoded)?)
            }),
        };
        extent.map_err(|error| error.within(format_args!("buffer view {index}")))
    }

    /// Reads the whole of a buffer view.
    pub(super) fn read_view(&self, index: usize) -> Result<Vec<u8>, InputError> {
        let bytes = self.storage.read_all(&self.view(index)?);
        bytes.map_err(|error| error.within(format_args!("buffer view {index}")))
    }

    fn buffer_range(&self, index: usize, offset: u64, length: u64) -> Result<Extent, InputError> {
        let item = format_args!("buffer {index}");
        let whole = match (&lookup(&self.document.buffers, "buffer", index)?.uri, &self.binary) {
            (Some(uri), _) => self.buffer_at(uri, index).map_err(|error| error.within(item))?,
            (None, Some(binary)) if index == 0 => binary.clone(),
            (None, _) => {
                return Err(InputError::new(item, "it has neither a URI nor a binary chunk"));
            }
        };
        whole.part(offset, length).map_err(|cause| InputError::new(item, cause))
    }

    fn buffer_at(&self, uri: &str, index: usize) -> Result<Extent, InputError> {
        if let Some(file) = self.buffer_files[index].get() {
            Ok(file.clone())
        } else if let Ok(data) = DataUrl::process(uri) {
            self.storage.decoded(Encoded::DataUri(index), || decode_data(&data))
        } else {
            let file = self.open(uri).map_err(|it| it.error)?;
            Ok(self.buffer_files[index].get_or_init(|| file).clone())
        }
    }
}

fn decode_data(data: &DataUrl) -> Result<Vec<u8>, InputError> {
    Ok(data.decode_to_vec().map_err(|error| InputError::new("its data URI", error))?.0)
}
