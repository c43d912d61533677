//! `farfield-horde`: the generated city under siege.

use std::path::PathBuf;

use anyhow::Context;
use farfield_core::glam::{Vec2, dvec3, vec3};

use super::bake_character::load;
use super::view::unit_count;
use crate::city::{Hour, Town};
use crate::horde::{DEFAULT_UNITS, Horde};
use crate::viewer::ViewArgs;

/// The most objects in the town. The flow field has a cell for each square metre, and this keeps it
/// to some millions.
const MAX_OBJECTS: i64 = 50_000;

#[derive(clap::Args)]
pub struct Args {
    /// The number of units: attackers, defenders and their banners
    #[arg(long, value_name = "N", default_value_t = DEFAULT_UNITS, value_parser = unit_count)]
    units: u32,
    /// Stop the simulation but not the animation, and hold the camera on the whole horde
    #[arg(long)]
    freeze: bool,
    /// A character or a glTF model that plays every creature
    #[arg(long, value_name = "FILE")]
    character: Option<PathBuf>,
    /// The size of the city
    #[arg(long, value_name = "N", default_value_t = 8000,
        value_parser = clap::value_parser!(u32).range(1..=MAX_OBJECTS))]
    objects: u32,
    /// Which city of that size; the default has open fields to its west
    #[arg(long, value_name = "N", default_value_t = 24)]
    seed: u64,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { units, freeze, character, objects, seed, view } = self;
        let jobs = view.jobs();
        let model = character.map(|path| load(&path, &Default::default(), &jobs)).transpose()?;
        let town = Town::new(Hour::Day, objects, seed);
        let mut demo = super::city::demo("horde", &town, &jobs)?;
        let terrain = (demo.world.read_ground())
            .with_context(|| format!("cannot read {}", demo.path.display()))?;
        // The basin's floor lies beneath the town's tiles, which the roads join at zero.
        let land = |at: Vec2| {
            let foot = terrain.at(dvec3(at.x.into(), 0.0, at.y.into()));
            foot.map_or(0.0, |foot| foot.position.y.max(0.0) as f32)
        };
        let mut horde = Horde::new(units, model, &town, land, &jobs)?;
        horde.is_frozen = freeze;
        drop((town, terrain));

        (demo.framing, demo.tours, demo.drags_select) = (horde.framing.clone(), !freeze, true);
        // An evening sun, whose long shadows show each creature from afar.
        demo.environment.to_sun = vec3(-0.35, 0.46, 0.82);
        demo.environment.sun_color = vec3(1.55, 1.22, 0.85);
        demo.environment.haze_per_metre *= 0.6;
        demo.render.shadow_distance = 2048.0;
        demo.run(vec![Box::new(horde)], &view, &jobs)
    }
}
