//! Grids of heights, and the files that they come in.
//!
//! Files are decoded row by row into a [`Raster`], which is on disk if it is large. Everything
//! after that works on bands of rows, so memory does not grow with a heightmap's area.

mod file;
mod geo_tags;
mod mosaic;
mod numbered;
mod png;
mod position;
mod raster;
mod raw;
mod tiff;
mod voids;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use glam::{DVec2, USizeVec2};

use self::file::{HeightFile, Scale, extension};
use self::raster::Raster;
use crate::{ImportError, InputError};

/// Heights on a grid, in rows from north (−Z) to south, and from west (−X) to east in each.
///
/// A large one that was read from files is kept in the system's temporary folder, at four bytes a
/// sample, until it and its clones are dropped.
#[derive(Clone, PartialEq)]
pub struct Heightmap {
    pub(super) raster: Arc<Raster>,
    pub(super) scale: Scale,
    pub(super) lowest: f32,
    pub(super) highest: f32,
    /// The number of samples that were void.
    filled: usize,
}

impl Heightmap {
    /// The most samples along a side, of one file or of a set of tiles.
    pub const MAX_SIDE: usize = farfield_core::ground::TerrainGrid::MAX_SIDE;

    /// Heights in metres, one metre apart. NaN marks a void, which is filled from around it.
    ///
    /// # Errors
    /// If a side is under 2 or over [`Self::MAX_SIDE`], the heights do not fill the grid, or all
    /// are void.
    pub fn new(columns: usize, rows: usize, heights: Vec<f32>) -> Result<Self, InputError> {
        let size = USizeVec2::new(columns, rows);
        check_size(size)?;
        if heights.len() != columns * rows {
            return Err(refusal(size, format!("it was given {} heights", heights.len())));
        }
        Self::from_raster(Raster::in_memory(size, heights), Scale::metres(DVec2::ONE))
    }

    /// Whether a file's extension is one that [`open`](Self::open) reads.
    pub fn reads(path: impl AsRef<Path>) -> bool {
        ["tif", "tiff", "png", "raw", "r16", "hgt"].contains(&&*extension(path.as_ref()))
    }

    /// Whether a file's name is one that a tile of a [set](Self::open_tiles) can have.
    pub fn may_be_tile(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let has_position = ["tif", "tiff", "hgt"].contains(&&*extension(path));
        has_position || (Self::reads(path) && numbered::number(path).is_some())
    }

    /// Reads a GeoTIFF or a plain `.tif`, a grey `.png`, a square little-endian 16-bit `.raw` or
    /// `.r16`, or an SRTM `.hgt`.
    ///
    /// A GeoTIFF has its true size, and so has an SRTM tile whose name starts with its latitude, as
    /// in `N44W072.hgt`. The other formats state no size: see
    /// [`TerrainOptions`](super::TerrainOptions).
    ///
    /// # Errors
    /// If the file is missing, of another kind, damaged or too large.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        Self::open_tiles([path])
    }

    /// Joins files that are the tiles of one heightmap.
    ///
    /// GeoTIFFs and SRTM tiles go where they say they are, at the resolution of the finest. Where
    /// they overlap the finer wins, or else the later, and what none covers is filled like a void.
    /// Other files must be numbered, as in `hills_x0_y1.png`, and fill a rectangle.
    ///
    /// # Errors
    /// If there is no file, one cannot be [opened](Self::open), they do not fit together, or the
    /// whole is too large.
    pub fn open_tiles(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self, ImportError> {
        let files = paths.into_iter().map(|path| HeightFile::open(path.as_ref()));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        let mosaic = match &files[..] {
            [] => {
                let cause = InputError::new("the heightmap", "it has no tiles");
                return Err(ImportError::new(Path::new(""), cause));
            }
            [file] => mosaic::Mosaic::of_one(file),
            _ if files.iter().any(|file| file.header.position.is_some()) => {
                mosaic::Mosaic::of_georeferenced(&files)?
            }
            _ => numbered::arrange(&files)?,
        };
        Self::from_raster(mosaic.read()?, mosaic.scale).map_err(|cause| files[0].error(cause))
    }

    /// The number of columns and of rows.
    pub fn size(&self) -> [usize; 2] {
        self.raster.size.into()
    }

    /// The share of the samples, from 0 to 1, that had no height and were filled from around them.
    pub fn filled_share(&self) -> f64 {
        self.filled as f64 / self.raster.size.element_product() as f64
    }

    fn from_raster(mut raster: Raster, scale: Scale) -> Result<Self, InputError> {
        let (mut lowest, mut highest, mut filled) = (f32::INFINITY, f32::NEG_INFINITY, 0);
        for rows in raster.bands() {
            for &height in raster.read(rows).map_err(temporary_file_error)?.iter() {
                (lowest, highest) = (lowest.min(height), highest.max(height));
                filled += usize::from(height.is_nan());
            }
        }
        if filled == raster.size.element_product() {
            return Err(refusal(raster.size, "every sample is a void"));
        }
        // Opposite infinities have no mean. The scene refuses them later.
        if filled > 0 && lowest.is_finite() && highest.is_finite() {
            voids::fill(&mut raster).map_err(temporary_file_error)?;
        }
        Ok(Self { raster: raster.into(), scale, lowest, highest, filled })
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Heightmap({}×{})", self.raster.size.x, self.raster.size.y)
    }
}

pub(super) fn temporary_file_error(error: io::Error) -> InputError {
    let folder = std::env::temp_dir();
    let cause = format!(
        "its temporary file in {} failed: {error}; make room there, or set TMPDIR",
        folder.display()
    );
    InputError::new("the heightmap", cause)
}

fn refusal(size: USizeVec2, cause: impl fmt::Display) -> InputError {
    InputError::new(format_args!("{}×{} heightmap", size.x, size.y), cause)
}

fn check_size(size: USizeVec2) -> Result<(), InputError> {
    if size.min_element() >= 2 && size.max_element() <= Heightmap::MAX_SIDE {
        return Ok(());
    }
    Err(refusal(size, format!("each side must be from 2 to {} samples", Heightmap::MAX_SIDE)))
}
