//! One file of heights, in any format: what its header says, and its rows.

use std::fmt::Display;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use glam::{DVec2, USizeVec2};

use super::position::Position;
use super::{check_size, png, raw, tiff};
use crate::import::open_file;
use crate::{ImportError, InputError};

/// The most bytes that a file may need decoded at once to give one row.
pub(super) const MAX_DECODED_BYTES: usize = 192 << 20;

/// The size of a heightmap, unless the options say otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::terrain) struct Scale {
    /// The metres between columns and between rows.
    pub(in crate::terrain) spacing: DVec2,
    /// The height of one unit if the source states none, as a share of the terrain's longer side.
    pub(in crate::terrain) unit_share: Option<f64>,
}

impl Scale {
    /// The scale of an image, whose samples go from 0 to 65,535.
    pub(super) const OF_IMAGE: Self =
        Self { spacing: DVec2::ONE, unit_share: Some(1.0 / 8.0 / u16::MAX as f64) };

    pub(super) fn metres(spacing: DVec2) -> Self {
        Self { spacing, unit_share: None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Header {
    pub(super) size: USizeVec2,
    pub(super) scale: Scale,
    pub(super) position: Option<Position>,
}

/// Fills its argument with the next row, from north to south. NaN is a void.
pub(super) type Rows = Box<dyn FnMut(&mut [f32]) -> Result<(), InputError>>;

/// A file whose header has been read. It is not kept open, since a set may have thousands.
pub(super) struct HeightFile {
    pub(super) path: PathBuf,
    pub(super) header: Header,
}

impl HeightFile {
    pub(super) fn open(path: &Path) -> Result<Self, ImportError> {
        match start(path) {
            Ok((header, _)) => Ok(Self { path: path.to_owned(), header }),
            Err(cause) => Err(ImportError::new(path, cause)),
        }
    }

    /// Calls `visit` with the number and the heights of each row, from north to south.
    pub(super) fn read_rows(
        &self,
        mut visit: impl FnMut(usize, &[f32]) -> Result<(), InputError>,
    ) -> Result<(), ImportError> {
        let mut read = || {
            let (header, mut rows) = start(&self.path)?;
            if header != self.header {
                return Err(refusal("it changed while it was being read"));
            }
            let mut heights = vec![0.0; header.size.x];
            (0..header.size.y).try_for_each(|row| {
                rows(&mut heights)?;
                visit(row, &heights)
            })
        };
        read().map_err(|cause| self.error(cause))
    }

    pub(super) fn error(&self, cause: InputError) -> ImportError {
        ImportError::new(&self.path, cause)
    }

    /// An error for a tile that does not fit into its set.
    pub(super) fn misfit(&self, cause: impl Display) -> ImportError {
        self.error(InputError::new("the set of tiles", cause))
    }
}

pub(super) fn refusal(cause: impl Display) -> InputError {
    InputError::new("the file", cause)
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn start(path: &Path) -> Result<(Header, Rows), InputError> {
    let (file, bytes) = open_file(path).map_err(refusal)?;
    let file = BufReader::new(file);
    let (header, rows) = match &*extension(path) {
        "tif" | "tiff" => tiff::start(file, path),
        "png" => png::start(file),
        "raw" | "r16" => raw::start(file, bytes),
        "hgt" => raw::start_srtm(file, bytes, path),
        _ => Err(refusal("a heightmap is a .tif, .png, .raw, .r16 or .hgt")),
    }?;
    check_size(header.size)?;
    Ok((header, rows))
}
