//! Grids of heights, and the files that they come in.

use std::fmt;
use std::io::Cursor;
use std::path::Path;

use glam::DVec2;

use crate::import::read_file;
use crate::{ImportError, InputError};

/// The length of a degree of latitude.
const METRES_PER_DEGREE: f64 = 111_195.0;

/// What an SRTM tile holds where the radar saw nothing.
const VOID: i16 = i16::MIN;

/// Heights on a grid, in rows from north (−Z) to south, and from west (−X) to east in each.
#[derive(Clone, PartialEq)]
pub struct Heightmap {
    pub(super) columns: usize,
    pub(super) rows: usize,
    pub(super) heights: Vec<f32>,
    /// The distances between columns and between rows, unless the options say otherwise.
    pub(super) spacing: DVec2,
    /// The height of one unit if the source states none, as a share of the terrain's longer side.
    pub(super) unit_share: Option<f64>,
}

impl Heightmap {
    /// The most samples along a side.
    pub const MAX_SIDE: usize = 4097;

    /// Heights in metres, one metre apart. NaN marks a void, which is filled from around it.
    ///
    /// # Errors
    /// If a side is under 2 or over [`Self::MAX_SIDE`], the heights do not fill the grid, or all
    /// are void.
    pub fn new(columns: usize, rows: usize, mut heights: Vec<f32>) -> Result<Self, InputError> {
        check_size(columns, rows)?;
        let refuse =
            |cause: String| Err(InputError::new(format_args!("{columns}×{rows} heightmap"), cause));
        if heights.len() != columns * rows {
            return refuse(format!("it was given {} heights", heights.len()));
        } else if heights.iter().all(|height| height.is_nan()) {
            return refuse("every sample is a void".into());
        }
        fill_voids(&mut heights, columns);
        Ok(Self { columns, rows, heights, spacing: DVec2::ONE, unit_share: None })
    }

    /// Whether a file's extension is one that [`open`](Self::open) reads.
    pub fn reads(path: impl AsRef<Path>) -> bool {
        ["png", "raw", "r16", "hgt"].contains(&&*extension(path.as_ref()))
    }

    /// Reads a grey `.png`, a square little-endian 16-bit `.raw` or `.r16`, or an SRTM `.hgt`.
    ///
    /// An SRTM tile has its true size, if its name starts with its latitude as in `N44W072.hgt`.
    /// The other formats state no size: see [`TerrainOptions`](super::TerrainOptions).
    ///
    /// # Errors
    /// If the file is missing, of another kind, damaged or too large.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        let path = path.as_ref();
        let read = || {
            let bytes = read_file(path).map_err(|cause| InputError::new("the file", cause))?;
            match &*extension(path) {
                "png" => Self::from_png(&bytes),
                "raw" | "r16" => {
                    Self::from_square(&bytes, |sample| u16::from_le_bytes(sample).into())
                        .map(Self::unscaled)
                }
                "hgt" => Self::from_srtm(&bytes, latitude(path)),
                _ => Err(InputError::new("the file", "a heightmap is a .png, .raw, .r16 or .hgt")),
            }
        };
        read().map_err(|cause| ImportError::new(path, cause))
    }

    fn from_png(bytes: &[u8]) -> Result<Self, InputError> {
        let refuse = |error| InputError::new("the image", error);
        let reader =
            || image::ImageReader::with_format(Cursor::new(bytes), image::ImageFormat::Png);
        let (columns, rows) = reader().into_dimensions().map_err(refuse)?;
        check_size(columns as usize, rows as usize)?;
        let image = reader().decode().map_err(refuse)?.into_rgb16();
        let texels = image.as_chunks::<3>().0;
        if texels.iter().any(|&[red, green, blue]| red != green || red != blue) {
            return Err(InputError::new("the image", "it is in colour, and a heightmap is grey"));
        }
        Self::new(
            columns as usize,
            rows as usize,
            texels.iter().map(|texel| texel[0].into()).collect(),
        )
        .map(Self::unscaled)
    }

    fn from_srtm(bytes: &[u8], latitude: f64) -> Result<Self, InputError> {
        let height = |sample| {
            Some(i16::from_be_bytes(sample))
                .filter(|&height| height != VOID)
                .map_or(f32::NAN, f32::from)
        };
        let tile = Self::from_square(bytes, height)?;
        let between_rows = METRES_PER_DEGREE / (tile.rows - 1) as f64;
        Ok(Self { spacing: DVec2::new(latitude.to_radians().cos(), 1.0) * between_rows, ..tile })
    }

    fn from_square(bytes: &[u8], height: impl Fn([u8; 2]) -> f32) -> Result<Self, InputError> {
        let side = (bytes.len() / 2).isqrt();
        if side * side * 2 != bytes.len() {
            let cause = format!(
                "its {} bytes are not a square of 16-bit samples; save it as a 16-bit PNG",
                bytes.len()
            );
            return Err(InputError::new("the file", cause));
        }
        check_size(side, side)?;
        Self::new(side, side, bytes.as_chunks().0.iter().copied().map(height).collect())
    }

    fn unscaled(self) -> Self {
        Self { unit_share: Some(1.0 / 8.0 / f64::from(u16::MAX)), ..self }
    }
}

impl fmt::Debug for Heightmap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Heightmap({}×{})", self.columns, self.rows)
    }
}

fn check_size(columns: usize, rows: usize) -> Result<(), InputError> {
    if [columns, rows].iter().all(|side| (2..=Heightmap::MAX_SIDE).contains(side)) {
        return Ok(());
    }
    let cause = format!("each side must be from 2 to {} samples", Heightmap::MAX_SIDE);
    Err(InputError::new(format_args!("{columns}×{rows} heightmap"), cause))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The latitude of the middle of an SRTM tile, which is named for its south-west corner. It is zero
/// if the name states none.
fn latitude(path: &Path) -> f64 {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    match (name.get(..1), name.get(1..3).and_then(|degrees| degrees.parse::<u8>().ok())) {
        (Some("N"), Some(degrees @ 0..90)) => f64::from(degrees) + 0.5,
        (Some("S"), Some(degrees @ 1..=90)) => 0.5 - f64::from(degrees),
        _ => 0.0,
    }
}

/// Fills voids from their rims inwards, each sample with the mean of its known neighbours.
fn fill_voids(heights: &mut [f32], columns: usize) {
    let count = heights.len();
    let neighbours = |at: usize| {
        let beside = [at.checked_sub(1), Some(at + 1)]
            .map(|next| next.filter(|next| next / columns == at / columns));
        beside
            .into_iter()
            .chain([at.checked_sub(columns), Some(at + columns)])
            .flatten()
            .filter(move |&next| next < count)
    };
    let on_rim =
        |&at: &usize| heights[at].is_nan() && neighbours(at).any(|next| !heights[next].is_nan());
    let mut rim = Vec::from_iter((0..count).filter(on_rim));
    while !rim.is_empty() {
        let mean = |&at: &usize| {
            let known = neighbours(at).map(|next| heights[next]).filter(|height| !height.is_nan());
            known.clone().sum::<f32>() / known.count() as f32
        };
        let means = Vec::from_iter(rim.iter().map(mean));
        // Opposite infinities have no mean. The scene refuses them later.
        rim.iter().zip(means).for_each(|(&at, mean)| heights[at] = mean.min(f32::MAX));
        rim = rim.into_iter().flat_map(neighbours).filter(|&next| heights[next].is_nan()).collect();
        rim.sort_unstable();
        rim.dedup();
    }
}
