//! `farfield export`: a world in, 3D Tiles out.

use std::path::PathBuf;

use anyhow::Context;
use farfield_bake::{ExportOptions, export_tiles};
use farfield_core::file::World;
use farfield_core::glam::DVec3;
use indicatif::HumanBytes;

use crate::output::{print, tell};
use crate::usage::{opened, wrong_usage};

/// The arguments of `farfield export`.
#[derive(clap::Args)]
pub struct Args {
    /// A baked world (.ffworld)
    world: PathBuf,
    /// The folder for tileset.json and its content
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Put the world's origin on the globe, in degrees and metres, with +X east and -Z north
    #[arg(long, value_name = "LAT,LON,HEIGHT", allow_hyphen_values = true, value_parser = crate::viewer::point)]
    location: Option<DVec3>,
    /// Multiplies geometric errors; with 8, a viewer's usual limit of 16 pixels shows two
    #[arg(long, value_name = "X", default_value_t = ExportOptions::default().error_scale)]
    error_scale: f64,
    /// Use GPU instancing and compress the meshes, for far smaller files and fewer draw calls
    #[arg(long)]
    instanced: bool,
}

impl Args {
    /// Exports the world and prints a summary.
    pub fn run(self) -> anyhow::Result<()> {
        let mut options = ExportOptions::default();
        (options.location, options.error_scale) = (self.location.map(Into::into), self.error_scale);
        options.instanced = self.instanced;
        options.check().unwrap_or_else(|error| wrong_usage(error));
        let failure = || format!("cannot export {}", self.world.display());
        let world = opened(&self.world, World::open(&self.world))?;
        let report = export_tiles(&world, &options, &self.output).with_context(failure)?;
        report.warnings.iter().for_each(|warning| tell!("warning: {warning}"));
        let (path, bytes) = (self.output.join("tileset.json"), HumanBytes(report.bytes));
        print(format_args!("{}: {bytes}, tiles: {}", path.display(), report.tiles))
    }
}
