//! `farfield compare`: how far a view differs from the same view at full detail, to the eye.

use std::path::{Path, PathBuf};

use anyhow::Context;
use flip_rs::{DEFAULT_PPD, ErrorMap, RgbImage, ldr_flip};
use image::buffer::ConvertBuffer;
use image::{Rgb32FImage, RgbaImage};
use indicatif::HumanCount;
use serde_json::json;

use super::view;
use crate::output::print;
use crate::usage::wrong_usage;
use crate::viewer::{LastFrame, save_png};

/// The side of a tile, in pixels.
const TILE: usize = 16;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Write both pictures and a heat map of their difference to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    shown: view::Shown,
}

/// A square of the picture, and its mean error.
struct Tile {
    /// The top left pixel, as column and row.
    at: [usize; 2],
    error: f64,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let (view, jobs) = (&self.shown.view, self.shown.view.jobs());
        if view.full_detail {
            wrong_usage("compare draws with and without --full-detail, so leave it out");
        }
        if let Some(folder) = &self.out {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        let subject = self.shown.open(&jobs)?;
        let draw = |view| {
            let (demo, simulations) = self.shown.demo(&subject, &jobs)?;
            demo.draw(simulations, view, &jobs)
        };
        let reference = view.reference();
        let (drawn, full) = (draw(view)?, draw(&reference)?);
        let errors = ldr_flip(&rgb(&full.picture)?, &rgb(&drawn.picture)?, DEFAULT_PPD)?;
        if let Some(folder) = &self.out {
            save_pictures(folder, &drawn, &full, &errors)?;
        }

        let (mean, worst) = (mean(errors.pixels().iter()), worst_tile(&errors));
        if self.json {
            return print(serde_json::to_string_pretty(&json!({
                "error": { "mean": mean, "worst_tile": worst.error, "worst_tile_at": worst.at },
                "triangles": { "drawn": drawn.triangles, "full": full.triangles },
            }))?);
        }
        print(format_args!(
            "FLIP error: {mean:.4} on average, {:.4} in the worst tile, at pixel {},{}\n\
             Triangles:  {} of {} ({:.1}%)",
            worst.error,
            worst.at[0],
            worst.at[1],
            HumanCount(drawn.triangles),
            HumanCount(full.triangles),
            drawn.triangles as f64 * 100.0 / full.triangles.max(1) as f64
        ))
    }
}

fn rgb(picture: &RgbaImage) -> anyhow::Result<RgbImage<u8>> {
    let opaque: image::RgbImage = picture.convert();
    Ok(RgbImage::new(picture.width() as usize, picture.height() as usize, opaque.into_raw())?)
}

fn save_pictures(
    folder: &Path,
    drawn: &LastFrame,
    full: &LastFrame,
    errors: &ErrorMap,
) -> anyhow::Result<()> {
    let (width, height) = drawn.picture.dimensions();
    let heat_map = Rgb32FImage::from_raw(width, height, errors.colorize()?.into_pixels())
        .expect("the errors are as many as the pixels");
    save_png(&drawn.picture, &folder.join("drawn.png"))?;
    save_png(&full.picture, &folder.join("full.png"))?;
    save_png(&heat_map.convert(), &folder.join("heat-map.png"))
}

fn mean<'a>(errors: impl Iterator<Item = &'a f32> + Clone) -> f64 {
    errors.clone().map(|&error| f64::from(error)).sum::<f64>() / errors.count() as f64
}

/// The tile of a grid over the picture whose mean error is highest. The last tile of a row or
/// column overlaps the one before it, so that it is whole.
fn worst_tile(errors: &ErrorMap) -> Tile {
    let (width, height) = (errors.width(), errors.height());
    let starts =
        |side: usize| (0..side).step_by(TILE).map(move |at| at.min(side.saturating_sub(TILE)));
    let tile = |x: usize, y: usize| {
        let rows = errors.pixels().chunks(width).skip(y).take(TILE);
        Tile { at: [x, y], error: mean(rows.flat_map(|row| row[x..].iter().take(TILE))) }
    };
    let tiles = starts(height).flat_map(|y| starts(width).map(move |x| tile(x, y)));
    tiles.max_by(|a, b| a.error.total_cmp(&b.error)).expect("a picture has a pixel")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_tile_is_whole_also_at_the_edge_and_in_a_tiny_picture() {
        let in_corner = |at: usize| f32::from(at % 40 >= 36 && at / 40 >= 16);
        let worst = worst_tile(&ErrorMap::new(40, 20, (0..800).map(in_corner).collect()).unwrap());
        assert_eq!((worst.at, worst.error), ([24, 4], 16.0 / 256.0));
        let tiny = worst_tile(&ErrorMap::new(2, 1, vec![0.25, 0.75]).unwrap());
        assert_eq!((tiny.at, tiny.error), ([0, 0], 0.5));
    }
}
