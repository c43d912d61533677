//! Lays tiles out on one grid, and reads them into one raster.

use glam::{DVec2, FloatExt, USizeVec2};

use super::file::{HeightFile, Scale};
use super::position::{Position, System};
use super::raster::Raster;
use super::{Heightmap, temporary_file_error};
use crate::ImportError;

/// A sample this near to a point of the grid, in steps, is on it. Files round their coordinates.
const TOLERANCE: f64 = 0.02;

/// Tiles that cover less of the rectangle around them were hardly meant as one terrain.
const MIN_COVERED_SHARE: f64 = 0.1;

pub(super) struct Mosaic<'a> {
    pub(super) size: USizeVec2,
    pub(super) scale: Scale,
    /// Later tiles cover earlier ones, except with their voids.
    pub(super) tiles: Vec<Tile<'a>>,
}

pub(super) struct Tile<'a> {
    file: &'a HeightFile,
    /// The column and row of the mosaic at the tile's first sample, and at its last.
    first: DVec2,
    last: DVec2,
}

impl<'a> Mosaic<'a> {
    pub(super) fn of_one(file: &'a HeightFile) -> Self {
        let tiles = vec![Tile::at(file, USizeVec2::ZERO)];
        Self { size: file.header.size, scale: file.header.scale, tiles }
    }

    /// Lays out files of which at least one has a position, on the grid of the finest.
    pub(super) fn of_georeferenced(files: &'a [HeightFile]) -> Result<Self, ImportError> {
        let mut placed = positions(files)?;
        let step = placed.iter().map(|(_, it)| it.step).fold(DVec2::MAX, DVec2::min);
        // Rounding keeps tiles of nearly the same resolution in the order in which they were given.
        let coarseness =
            |it: &Position| ((it.step / step).element_product() * 100.0).round() as u64;
        placed.sort_by_key(|(_, position)| std::cmp::Reverse(coarseness(position)));
        let finest = &placed[placed.len() - 1].1;

        let southwards = step * DVec2::new(1.0, -1.0);
        let mut tiles = Vec::from_iter(placed.iter().map(|(file, position)| {
            let first = (position.north_west - finest.north_west) / southwards;
            let last = first + (file.header.size - 1).as_dvec2() * position.step / step;
            Tile { file, first: snapped(first), last: snapped(last) }
        }));
        let corner = tiles.iter().map(|tile| tile.first.ceil()).fold(DVec2::MAX, DVec2::min);
        for tile in &mut tiles {
            (tile.first, tile.last) = (tile.first - corner, tile.last - corner);
        }
        let size = tiles.iter().map(|tile| tile.last.floor()).fold(DVec2::ONE, DVec2::max) + 1.0;
        let areas = tiles.iter().map(|tile| (tile.last - tile.first + 1.0).element_product());
        if areas.sum::<f64>() < size.element_product() * MIN_COVERED_SHARE {
            return Err(files[0].misfit(
                "they are far apart, and cover under a tenth of the rectangle around them; add \
                 the tiles between them, or bake them separately",
            ));
        }
        let size = checked_size(size.as_usizevec2(), &files[0])?;
        let north_west = finest.north_west + corner * southwards;
        let whole = Position { system: finest.system.clone(), north_west, step };
        Ok(Self { size, scale: Scale::metres(whole.spacing(size.y)), tiles })
    }

    pub(super) fn read(&self) -> Result<Raster, ImportError> {
        let mut raster = Raster::void(self.size)
            .map_err(|error| self.tiles[0].file.error(temporary_file_error(error)))?;
        self.tiles.iter().try_for_each(|tile| tile.read_into(&mut raster))?;
        Ok(raster)
    }
}

/// Refuses a set that is too large. `file` is the one that the message names.
pub(super) fn checked_size(size: USizeVec2, file: &HeightFile) -> Result<USizeVec2, ImportError> {
    if size.max_element() <= Heightmap::MAX_SIDE {
        return Ok(size);
    }
    Err(file.misfit(format_args!(
        "at the resolution of the finest they make {}×{} samples, and a side may have {}; bake \
         fewer tiles, or coarser ones",
        size.x,
        size.y,
        Heightmap::MAX_SIDE
    )))
}

/// The position of each file, in one system and on one side of the 180th meridian.
fn positions(files: &[HeightFile]) -> Result<Vec<(&HeightFile, Position)>, ImportError> {
    let mut placed: Vec<(&HeightFile, Position)> = Vec::new();
    for file in files {
        let Some(position) = &file.header.position else {
            return Err(file.misfit(
                "this one does not say where it lies, and others do; a tile must be a GeoTIFF, or \
                 an .hgt that is named like N44W072.hgt",
            ));
        };
        if let Some((other, _)) = placed.first().filter(|it| it.1.system != position.system) {
            return Err(file.misfit(format_args!(
                "this one is in another coordinate system than {}; reproject it with `gdalwarp`",
                other.path.display()
            )));
        }
        placed.push((file, position.clone()));
    }
    if placed[0].1.system == System::Degrees {
        // The set starts east of the widest span of longitudes that no tile covers.
        let mut spans = Vec::from_iter(placed.iter().map(|(file, it)| {
            [it.north_west.x, it.north_west.x + it.step.x * file.header.size.x as f64]
        }));
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let (mut reached, mut start) = (spans[0][1], spans[0][0]);
        let mut widest = start + 360.0 - spans.iter().map(|it| it[1]).fold(reached, f64::max);
        for [west, east] in spans {
            if west - reached > widest.max(1.0) {
                (widest, start) = (west - reached, west);
            }
            reached = reached.max(east);
        }
        for (_, position) in placed.iter_mut().filter(|it| it.1.north_west.x < start) {
            position.north_west.x += 360.0;
        }
    }
    Ok(placed)
}

fn snapped(at: DVec2) -> DVec2 {
    DVec2::select((at - at.round()).abs().cmple(DVec2::splat(TOLERANCE)), at.round(), at)
}

/// A line of the mosaic's grid within a tile: the tile's first line at or beyond it, and how far
/// back it lies from there towards the line before, from 0 to 1.
#[derive(Clone, Copy)]
struct Crossing {
    line: usize,
    back: f32,
}

impl Crossing {
    /// Interpolates. On a line, the line before does not count even if it is void.
    fn mix(self, at_line: f32, before: impl FnOnce() -> f32) -> f32 {
        if self.back == 0.0 { at_line } else { at_line.lerp(before(), self.back) }
    }
}

impl<'a> Tile<'a> {
    /// A tile with the mosaic's resolution.
    pub(super) fn at(file: &'a HeightFile, first: USizeVec2) -> Self {
        Self { file, first: first.as_dvec2(), last: (first + file.header.size - 1).as_dvec2() }
    }

    /// The mosaic's columns (axis 0) or rows (axis 1) within the tile, in order.
    fn crossings(&self, axis: usize) -> impl Iterator<Item = Crossing> {
        let (first, last) = (self.first[axis], self.last[axis]);
        let cells = (self.file.header.size[axis] - 1) as f64;
        (first.ceil() as usize..=last.floor() as usize).map(move |line| {
            let at = ((line as f64 - first) * cells / (last - first)).clamp(0.0, cells);
            Crossing { line: at.ceil() as usize, back: (at.ceil() - at) as f32 }
        })
    }

    /// Writes the samples of the mosaic that lie among the tile's. Those between two tiles that
    /// are off the grid stay void, and are filled from both sides.
    fn read_into(&self, raster: &mut Raster) -> Result<(), ImportError> {
        let (columns, mut rows) = (Vec::from_iter(self.crossings(0)), self.crossings(1).peekable());
        let mut index = self.first.ceil().as_usizevec2().dot(USizeVec2::new(1, raster.size.x));
        let [mut current, mut previous, mut mixed] = [const { Vec::<f32>::new() }; 3];
        self.file.read_rows(|number, heights| {
            std::mem::swap(&mut current, &mut previous);
            current.clear();
            current
                .extend(columns.iter().map(|it| it.mix(heights[it.line], || heights[it.line - 1])));
            while let Some(row) = rows.next_if(|row| row.line == number) {
                mixed.clear();
                mixed.extend((0..current.len()).map(|x| row.mix(current[x], || previous[x])));
                overlay(raster, index, &mut mixed).map_err(temporary_file_error)?;
                index += raster.size.x;
            }
            Ok(())
        })
    }
}

/// Writes a run of heights, but leaves the raster as it is beneath their voids.
fn overlay(raster: &mut Raster, first: usize, heights: &mut [f32]) -> std::io::Result<()> {
    if heights.iter().any(|height| height.is_nan()) {
        let beneath = raster.read_run(first..first + heights.len())?;
        let pairs = heights.iter_mut().zip(beneath.iter());
        pairs.filter(|(height, _)| height.is_nan()).for_each(|(height, old)| *height = *old);
    }
    raster.write_run(first, heights)
}
