//! `farfield-city`: a flight over the generated city.

use farfield_bake::BakeOptions;
use farfield_core::file::World;
use farfield_jobs::Jobs;

use crate::cache::CacheEntry;
use crate::city::{self, Hour, Town};
use crate::output::tell;
use crate::progress::bake_with_progress;
use crate::viewer::{Demo, Framing, ViewArgs};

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
        let demo = demo("city", &Town::new(Hour::Day, *objects, *seed), &jobs)?;
        demo.run(Vec::new(), view, &jobs)
    }
}

/// A tour of a generated city, which is baked unless it is in the cache.
pub(super) fn demo(program: &str, town: &Town, jobs: &Jobs) -> anyhow::Result<Demo> {
    let entry = CacheEntry::named(&town.name())?;
    let world = entry.open().map_or_else(|| bake(town, &entry, jobs), Ok)?;
    let basin = town.ground.basin();
    let mut demo = Demo::new(program, entry.path, world, Framing::new(basin));
    demo.environment.haze_per_metre =
        (2_f64.ln() / (HAZE_WIDTHS * basin.size().max_element())) as f32;
    demo.tours = true;
    Ok(demo)
}

fn bake(town: &Town, entry: &CacheEntry, jobs: &Jobs) -> anyhow::Result<World> {
    tell!("Baking the city into {}, for later runs too.", entry.path.display());
    entry.make_folder()?;
    bake_with_progress(&town.scene()?, &BakeOptions::default(), jobs, &entry.path)?;
    Ok(World::open(&entry.path)?)
}
