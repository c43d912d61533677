//! `farfield-city`: a flight over the generated city.

use std::fs;
use std::path::Path;

use anyhow::Context;
use farfield_bake::BakeOptions;
use farfield_core::file::World;
use farfield_jobs::Jobs;

use super::bake::bake_with_progress;
use super::output::tell;
use crate::city::{self, Hour, Town};
use crate::viewer::{Show, Stage, ViewArgs};

/// Haze takes half the light over this many times the width of the city.
const HAZE_WIDTHS: f64 = 2.0;

#[derive(clap::Args)]
pub struct Args {
    /// The size of the city
    #[arg(long, value_name = "N", default_value_t = city::DEFAULT_OBJECTS,
        value_parser = clap::value_parser!(u32).range(1..=i64::from(city::MAX_OBJECTS)))]
    objects: u32,
    /// Which city of that size
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let (Self { objects, seed, view }, jobs) = (&self, self.view.jobs());
        let show = show("city", &Town::new(Hour::Day, *objects, *seed), &jobs)?;
        show.run(Vec::new(), view, &jobs)
    }
}

/// A tour of a generated city, which is baked unless it is in the cache.
pub(super) fn show(program: &str, town: &Town, jobs: &Jobs) -> anyhow::Result<Show> {
    let cache =
        dirs::cache_dir().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
    let path = cache.join("farfield").join(town.name() + ".ffworld");
    let world = cached(&path).map_or_else(|| bake(town, &path, jobs), Ok)?;
    let basin = town.ground.basin();
    let mut show = Show::new(program, path, world, Stage::new(basin));
    show.environment.haze_per_metre =
        (2_f64.ln() / (HAZE_WIDTHS * basin.size().max_element())) as f32;
    show.tours = true;
    Ok(show)
}

fn bake(town: &Town, path: &Path, jobs: &Jobs) -> anyhow::Result<World> {
    tell!("Baking the city into {}, for later runs too.", path.display());
    (path.parent().map_or(Ok(()), fs::create_dir_all)).with_context(|| {
        format!("cannot make the folder for {}; set XDG_CACHE_HOME", path.display())
    })?;
    bake_with_progress(&town.scene()?, &BakeOptions::default(), jobs, path)?;
    Ok(World::open(path)?)
}

/// The cached city, unless it is damaged or this program was built since, and may make a better one.
fn cached(path: &Path) -> Option<World> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let is_fresh = modified(path)? >= modified(&std::env::current_exe().ok()?)?;
    World::open(path).ok().filter(|world| is_fresh && world.read_assets(|_, _| {}).is_ok())
}
