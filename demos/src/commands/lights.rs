//! `farfield-lights`: the generated city at night.

use clap::value_parser;
use farfield_core::light::{Light, LightingPath};

use crate::city::{Hour, Town};
use crate::night::{Night, moonlight};
use crate::viewer::ViewArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The number of lights besides the moon: street lamps, cars' lamps, torches and lanterns
    #[arg(long, value_name = "N", default_value_t = 1024,
        value_parser = value_parser!(u32).range(0..=Light::MAX as i64))]
    lights: u32,
    /// The creatures in the procession, as far as its route has room
    #[arg(long, value_name = "N", default_value_t = 2000)]
    units: u32,
    /// The size of the city
    #[arg(long, value_name = "N", default_value_t = 6000,
        value_parser = value_parser!(u32).range(1..=100_000))]
    objects: u32,
    /// Which city of that size
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { lights, units, objects, seed, view } = self;
        let (jobs, town) = (view.jobs(), Town::new(Hour::Night, objects, seed));
        let night = Night::new(lights, units, &town, &jobs)?;
        let mut demo = super::city::demo("lights", &town, &jobs)?;
        drop(town);
        demo.framing = night.framing.clone();
        moonlight(&mut demo.environment);
        (demo.render.path, demo.render.msaa) = (LightingPath::Deferred, false);
        // The forward path gets local shadows too, so that the pictures of all paths can be
        // compared.
        demo.render.forward_local_shadows = true;
        demo.run(vec![Box::new(night)], &view, &jobs)
    }
}
