//! The files of a tileset, which may be compressed with gzip as a web server stores them.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::import::Content;
use crate::import::files::{find_named, read_file};
use crate::import::whole_numbers::as_integers;
use crate::{ImportError, InputError};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The most that a file may decompress to. A tile's header cannot state more.
const MAX_UNZIPPED_BYTES: u64 = 4 << 30;

/// A file of up to this size is read whole. A larger one is read in parts.
const SMALL_FILE_BYTES: u64 = 1 << 20;

/// What a URI names.
#[derive(Clone)]
pub(super) struct Resource {
    /// The file or, for a data URI, the file that holds the URI.
    pub(super) path: PathBuf,
    embedded: Option<Vec<u8>>,
}

impl Resource {
    pub(super) fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), embedded: None }
    }

    /// Resolves a URI that stands in the file `base`.
    pub(super) fn new(base: &Path, uri: &str) -> Result<Self, ImportError> {
        let refuse = |item: &dyn Display, cause: &dyn Display| {
            ImportError::new(base, InputError::new(item, cause))
        };
        if let Ok(data) = data_url::DataUrl::process(uri) {
            let (bytes, _) = data.decode_to_vec().map_err(|it| refuse(&"a data URI", &it))?;
            return Ok(Self { path: base.to_owned(), embedded: Some(bytes) });
        }
        let item = format!("{uri:?}");
        // A copy of a hosted tileset keeps the queries in its URIs, but not in its file names.
        let name = uri.split(['?', '#']).next().unwrap_or(uri);
        if name.contains("://") || name.starts_with("//") {
            let cause = "it is not a relative path; download the whole tileset into one folder";
            return Err(refuse(&item, &cause));
        }
        let name = percent_encoding::percent_decode_str(name).decode_utf8();
        let name = name.map_err(|error| refuse(&item, &error))?.replace('\\', "/");
        let path = find_named(base.parent().unwrap_or(Path::new("")), name.as_ref());
        Ok(Self::at(&path.map_err(|error| refuse(&item, &error))?))
    }

    pub(super) fn is_embedded(&self) -> bool {
        self.embedded.is_some()
    }

    /// Opens it, and notes its path among the `files` on which the import depends.
    pub(super) fn open(&self, files: &mut BTreeSet<PathBuf>) -> Result<TileFile, ImportError> {
        files.insert(self.path.clone());
        let data = Data::open(self).map_err(|cause| fault(&self.path, "the file", cause))?;
        Ok(TileFile { path: self.path.clone(), data })
    }
}

enum Data {
    Memory(Vec<u8>),
    Disk { file: File, length: u64 },
}

impl Data {
    fn open(resource: &Resource) -> Result<Self, Box<dyn std::error::Error>> {
        let path = &resource.path;
        let bytes = match (&resource.embedded, path.metadata()) {
            (Some(bytes), _) => bytes.clone(),
            (None, Ok(metadata)) if metadata.is_file() && metadata.len() > SMALL_FILE_BYTES => {
                let (mut file, mut magic) = (File::open(path)?, [0; 2]);
                file.read_exact(&mut magic)?;
                if magic != GZIP_MAGIC {
                    return Ok(Self::Disk { file, length: metadata.len() });
                }
                read_file(path)?
            }
            (None, _) => read_file(path)?,
        };
        if !bytes.starts_with(&GZIP_MAGIC) {
            return Ok(Self::Memory(bytes));
        }
        let mut unzipped = Vec::new();
        (flate2::read::GzDecoder::new(&bytes[..]).take(MAX_UNZIPPED_BYTES))
            .read_to_end(&mut unzipped)
            .map_err(|error| format!("it is a damaged gzip file ({error}); download it again"))?;
        if unzipped.len() as u64 == MAX_UNZIPPED_BYTES {
            return Err("it is a gzip file that expands to 4 GiB or more".into());
        }
        Ok(Self::Memory(unzipped))
    }
}

/// An open file, after any decompression.
pub(super) struct TileFile {
    pub(super) path: PathBuf,
    data: Data,
}

impl TileFile {
    pub(super) fn whole(&self) -> Range<u64> {
        match &self.data {
            Data::Memory(bytes) => 0..bytes.len() as u64,
            Data::Disk { length, .. } => 0..*length,
        }
    }

    pub(super) fn fault(&self, item: impl Display, cause: impl Display) -> ImportError {
        fault(&self.path, item, cause)
    }

    /// Splits off the first `length` bytes of a part of the file.
    pub(super) fn split(
        &self,
        rest: &mut Range<u64>,
        length: u64,
    ) -> Result<Range<u64>, ImportError> {
        if length > rest.end - rest.start {
            return Err(self.fault("the file", "it is cut short or damaged; download it again"));
        }
        rest.start += length;
        Ok(rest.start - length..rest.start)
    }

    /// Reads a part that comes from [`whole`](Self::whole) or [`split`](Self::split).
    pub(super) fn read(&self, part: Range<u64>) -> Result<Vec<u8>, ImportError> {
        match &self.data {
            Data::Memory(bytes) => Ok(bytes[part.start as usize..part.end as usize].to_vec()),
            Data::Disk { file, .. } => {
                let (mut file, mut bytes) = (file, vec![0; (part.end - part.start) as usize]);
                (file.seek(SeekFrom::Start(part.start)).and_then(|_| file.read_exact(&mut bytes)))
                    .map_err(|error| self.fault("the file", error))?;
                Ok(bytes)
            }
        }
    }

    /// Splits off a header's field, or several of one type.
    pub(super) fn field<T: bytemuck::Pod>(&self, rest: &mut Range<u64>) -> Result<T, ImportError> {
        let bytes = self.read(self.split(rest, size_of::<T>() as u64)?)?;
        Ok(bytemuck::pod_read_unaligned(&bytes))
    }

    /// The first four bytes of a part, which tell its format, or zeros if it is shorter.
    pub(super) fn magic(&self, part: &Range<u64>) -> [u8; 4] {
        self.field(&mut part.clone()).unwrap_or_default()
    }

    /// Parses a part, which should be `what`, as JSON.
    pub(super) fn json<T: DeserializeOwned>(
        &self,
        part: Range<u64>,
        what: &str,
    ) -> Result<T, ImportError> {
        let refuse =
            |error: &dyn Display| self.fault("the file", format_args!("it is not {what}: {error}"));
        let text = String::from_utf8(self.read(part)?).map_err(|error| refuse(&error))?;
        // Some writers pad with zeros instead of spaces.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        serde_json::from_slice(&as_integers(text.into())).map_err(|error| refuse(&error))
    }

    /// A part that holds glTF, as its importer takes it.
    pub(super) fn gltf(&self, part: Range<u64>) -> Result<Content, ImportError> {
        match self.data {
            Data::Memory(_) => self.read(part).map(Content::Bytes),
            Data::Disk { .. } => Ok(Content::Range(part)),
        }
    }
}

pub(super) fn fault(path: &Path, item: impl Display, cause: impl Display) -> ImportError {
    ImportError::new(path, InputError::new(item, cause))
}
