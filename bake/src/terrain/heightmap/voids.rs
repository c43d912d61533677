//! Fills voids with a smooth surface that meets their rims.
//!
//! This is cascadic multigrid for Laplace's equation: a void takes its first heights from a raster
//! of half the size, which is filled in the same way, and is then relaxed. It holds a few bands of
//! rows at a time, however large the void, and the result does not depend on where they divide.

use std::io;
use std::ops::Range;

use glam::{USizeVec2, Vec2};

use super::raster::Raster;

/// How often each void sample becomes the mean of its neighbours, at each size. A band is read with
/// this many more rows on each side, so it must not pass a band's height.
const SWEEPS: usize = 8;

/// Fills every void. Some sample must have a height, and none may be infinite.
pub(super) fn fill(raster: &mut Raster) -> io::Result<()> {
    let (mut coarse, has_voids) = halved(raster)?;
    if has_voids {
        fill(&mut coarse)?;
    }
    // A band is written only after the next has been read, which must still see its voids.
    let (size, mut waiting) = (raster.size, None::<(usize, Vec<f32>)>);
    for band in raster.bands() {
        let rows = band.start.saturating_sub(SWEEPS)..size.y.min(band.end + SWEEPS);
        let mut heights = raster.read(rows.clone())?.into_owned();
        if let Some((first, filled)) = waiting.take() {
            raster.write_run(first, &filled)?;
        }
        let own = (band.start - rows.start) * size.x..(band.end - rows.start) * size.x;
        if heights[own.clone()].iter().any(|height| height.is_nan()) {
            fill_rows(&mut heights, rows, size.x, &coarse)?;
            waiting = Some((band.start * size.x, heights[own].to_vec()));
        }
    }
    waiting.map_or(Ok(()), |(first, filled)| raster.write_run(first, &filled))
}

/// The mean of the known heights in each square of four, and whether some square has none.
fn halved(raster: &Raster) -> io::Result<(Raster, bool)> {
    let (mut coarse, mut has_voids) = (Raster::void((raster.size + 1) / 2)?, false);
    let (columns, coarse_columns) = (raster.size.x, coarse.size.x);
    for band in raster.bands() {
        let mut means = Vec::with_capacity(band.len().div_ceil(2) * coarse_columns);
        for pair in raster.read(band.clone())?.chunks(2 * columns) {
            // A last row or column with no partner counts twice, which leaves the mean as it is.
            let (north, south) = (&pair[..columns], &pair[pair.len() - columns..]);
            means.extend((0..columns).step_by(2).map(|west| {
                let east = (west + 1).min(columns - 1);
                let four = [north[west], north[east], south[west], south[east]];
                let known = four.into_iter().filter(|height| !height.is_nan());
                (known.clone().map(f64::from).sum::<f64>() / known.count() as f64) as f32
            }));
        }
        has_voids |= means.iter().any(|mean| mean.is_nan());
        coarse.write_run(band.start / 2 * coarse_columns, &means)?;
    }
    Ok((coarse, has_voids))
}

fn fill_rows(
    heights: &mut [f32],
    rows: Range<usize>,
    columns: usize,
    coarse: &Raster,
) -> io::Result<()> {
    let coarse_rows = (rows.start / 2).saturating_sub(1)..coarse.size.y.min(rows.end / 2 + 1);
    let (guesses, coarse_last) = (coarse.read(coarse_rows.clone())?, coarse.size - 1);
    let guess = |x: usize, y: usize| guesses[(y - coarse_rows.start) * coarse.size.x + x];
    // The runs of voids in each row, as their row and their columns.
    let mut runs: Vec<(usize, Range<usize>)> = Vec::new();
    for (y, row) in heights.chunks_mut(columns).enumerate() {
        for (x, height) in row.iter_mut().enumerate().filter(|(_, height)| height.is_nan()) {
            let at = USizeVec2::new(x, rows.start + y).as_vec2() / 2.0 - 0.25;
            let at = at.clamp(Vec2::ZERO, coarse_last.as_vec2());
            let (low, share) = (at.as_usizevec2(), at.fract());
            let high = (low + 1).min(coarse_last);
            let along = |y| guess(low.x, y) * (1.0 - share.x) + guess(high.x, y) * share.x;
            *height = along(low.y) * (1.0 - share.y) + along(high.y) * share.y;
            match runs.last_mut() {
                Some((row, run)) if (*row, run.end) == (y, x) => run.end += 1,
                _ => runs.push((y, x..x + 1)),
            }
        }
    }
    let mut means = Vec::new();
    for _ in 0..SWEEPS {
        means.clear();
        for (y, run) in &runs {
            // Beyond the edge, a sample is its own neighbour.
            let [north, own, south] = [y.saturating_sub(1), *y, (y + 1).min(rows.len() - 1)]
                .map(|y| &heights[y * columns..][..columns]);
            means.extend(run.clone().map(|x| {
                let (west, east) = (own[x.saturating_sub(1)], own[(x + 1).min(columns - 1)]);
                (north[x] * 0.25 + south[x] * 0.25) + (west * 0.25 + east * 0.25)
            }));
        }
        let mut rest = &means[..];
        for (y, run) in &runs {
            let own;
            (own, rest) = rest.split_at(run.len());
            heights[y * columns..][run.clone()].copy_from_slice(own);
        }
    }
    Ok(())
}
