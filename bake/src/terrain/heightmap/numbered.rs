//! Sets of tiles that only their names place, as terrain tools export them: `hills_x0_y1.png`.
//!
//! Tools differ in whether y counts north or south, and in whether neighbours both hold the samples
//! on their border. Neither is recorded, so both are found from how well the edges match.

use std::collections::BTreeMap;
use std::path::Path;

use glam::USizeVec2;

use super::file::HeightFile;
use super::mosaic::{Mosaic, Tile, checked_size};
use crate::ImportError;

/// The x and y in a file's name.
pub(super) fn number(path: &Path) -> Option<[usize; 2]> {
    let stem = path.file_stem()?.to_string_lossy().to_lowercase();
    stem.rmatch_indices('x').find_map(|(at, _)| {
        let (x, rest) = leading_number(&stem[at + 1..])?;
        let (y, _) = leading_number(rest.trim_start_matches(['_', '-']).strip_prefix('y')?)?;
        Some([x, y])
    })
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse::<u16>().ok()?.into(), rest))
}

/// Lays out two or more files.
pub(super) fn arrange(files: &[HeightFile]) -> Result<Mosaic<'_>, ImportError> {
    let (count, ordered) = in_rows(files)?;
    let tile_size = files[0].header.size;
    checked_size(count * (tile_size - 1) + 1, &files[0])?;
    let edges = ordered.iter().map(|file| Edges::read(file)).collect::<Result<Vec<_>, _>>()?;
    let beside = (1..edges.len()).filter(|at| at % count.x != 0).map(|at| (at - 1, at));
    let across = Fit::of(beside.map(|(a, b)| (&edges[a].east, &edges[b].west)));
    let next_rows = || edges.iter().zip(&edges[count.x..]);
    let southwards = Fit::of(next_rows().map(|(a, b)| (&a.south, &b.north)));
    let northwards = Fit::of(next_rows().map(|(a, b)| (&a.north, &b.south)));
    let counts_north = northwards.between < southwards.between;
    let down = if counts_north { northwards } else { southwards };

    let (between, within) = (across.between + down.between, across.within + down.within);
    let shares_borders = if between < within / 2.0 {
        true
    } else if between < within * 2.0 {
        false
    } else {
        // The edges are flat or do not match. Tiles that share borders mostly have 2ⁿ + 1 samples.
        tile_size.x % 2 == 1
    };
    let stride = tile_size - usize::from(shares_borders);
    let tiles = ordered.into_iter().enumerate().map(|(at, file)| {
        let (x, y) = (at % count.x, at / count.x);
        Tile::at(file, USizeVec2::new(x, if counts_north { count.y - 1 - y } else { y }) * stride)
    });
    let size = checked_size((count - 1) * stride + tile_size, &files[0])?;
    Ok(Mosaic { size, scale: files[0].header.scale, tiles: tiles.collect() })
}

/// The number of tiles along x and y, and the tiles in order of y and then of x.
fn in_rows(files: &[HeightFile]) -> Result<(USizeVec2, Vec<&HeightFile>), ImportError> {
    let (mut by_number, model) = (BTreeMap::new(), &files[0]);
    for file in files {
        let Some([x, y]) = number(&file.path) else {
            return Err(file.misfit(
                "this one does not say where it lies, so they would lie on top of each other; use \
                 GeoTIFFs, or number them like hills_x0_y1.png",
            ));
        };
        if file.header != model.header {
            return Err(file.misfit(format_args!(
                "this one differs from {} in its size or its kind of samples; export them alike",
                model.path.display()
            )));
        }
        if let Some(other) = by_number.insert((y, x), file) {
            let other = other.path.display();
            return Err(file.misfit(format_args!("{other} is x{x}_y{y} too; leave one out")));
        }
    }
    let numbers = by_number.keys().map(|&(y, x)| USizeVec2::new(x, y));
    let least = numbers.clone().fold(USizeVec2::MAX, USizeVec2::min);
    let most = numbers.fold(USizeVec2::ZERO, USizeVec2::max);
    let mut all = (least.y..=most.y).flat_map(|y| (least.x..=most.x).map(move |x| (y, x)));
    if let Some((y, x)) = all.find(|number| !by_number.contains_key(number)) {
        return Err(model.misfit(format_args!("x{x}_y{y} is missing; they must fill a rectangle")));
    }
    Ok((most - least + 1, by_number.into_values().collect()))
}

/// The most points along one edge that are compared, which bounds the memory for a large set.
const MAX_EDGE_POINTS: usize = 64;

/// For points along an edge, the outermost height and the one inside it.
type Edge = Vec<[f32; 2]>;

#[derive(Default)]
struct Edges {
    north: Edge,
    south: Edge,
    west: Edge,
    east: Edge,
}

impl Edges {
    fn read(file: &HeightFile) -> Result<Self, ImportError> {
        let (mut edges, last) = (Self::default(), file.header.size - 1);
        let stride = last / MAX_EDGE_POINTS + 1;
        let points = last.x / stride.x + 1;
        (edges.north, edges.south) = (vec![[0.0; 2]; points], vec![[0.0; 2]; points]);
        file.read_rows(|y, row| {
            if y % stride.y == 0 {
                edges.west.push([row[0], row[1]]);
                edges.east.push([row[last.x], row[last.x - 1]]);
            }
            for (edge, depth) in [(&mut edges.north, y), (&mut edges.south, last.y - y)] {
                if depth < 2 {
                    let heights = row.iter().step_by(stride.x);
                    edge.iter_mut().zip(heights).for_each(|(point, &it)| point[depth] = it);
                }
            }
            Ok(())
        })?;
        Ok(edges)
    }
}

/// The summed differences in height between pairs of edges, and over one step within the tiles.
#[derive(Clone, Copy, Default)]
struct Fit {
    between: f64,
    within: f64,
}

impl Fit {
    fn of<'a>(pairs: impl Iterator<Item = (&'a Edge, &'a Edge)>) -> Self {
        let mut sum = Self::default();
        for (a, b) in pairs.flat_map(|(a, b)| a.iter().zip(b)) {
            let within = ((a[0] - a[1]).abs() + (b[0] - b[1]).abs()) / 2.0;
            if within.is_finite() {
                sum.between += f64::from((a[0] - b[0]).abs());
                sum.within += f64::from(within);
            }
        }
        sum
    }
}
