//! `bench memory`: how much of a tight budget the GPU's pools fill with assets, in a long flight.

use std::f64::consts::TAU;
use std::path::PathBuf;

use anyhow::Context;
use farfield_core::file::World;
use farfield_core::glam::{DVec3, UVec2};
use farfield_core::stream::{StreamError, StreamOptions, StreamStats};
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{Error, Gpu, Offscreen, RenderOptions, Renderer, Scene, Shadows};

use super::{Goal, Report, Run, Samples, Settings, baked};
use crate::city;
use crate::device_args::DeviceArgs;
use crate::output::tell;

const VIEWPORT: UVec2 = UVec2::new(1920, 1080);

/// Two minutes at 60 Hz.
const FRAMES: usize = 7200;

/// The height of the flight above the ground, in metres.
const HEIGHT: f64 = 25.0;

/// The boulders' count, unless `--nodes` says otherwise. Each has a texture of its own, 1,024 texels
/// a side.
const BOULDERS: u32 = 400;
const MAX_BOULDERS: usize = 2500;

/// Each budget's name, and its share of the assets that the flight keeps on average with whole
/// textures and all the room that it wants.
const BUDGETS: [(&str, f64); 3] = [("roomy", f64::INFINITY), ("tight", 0.9), ("starved", 0.4)];

const VARIANTS: [(&str, bool); 2] = [("whole-textures", false), ("streamed-mipmaps", true)];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Fly over this baked world in place of the generated ones
    #[arg(long, value_name = "FILE", conflicts_with = "nodes")]
    world: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(super) fn run(args: &Args, settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    let (gpu, jobs) = (Gpu::new(&args.device.options())?, Jobs::default());
    report.machine.name_gpu(&gpu);
    let names = if args.world.is_some() { vec!["file"] } else { vec!["city", "boulders"] };
    let names = settings.chosen(names, |name| name)?;
    let has_boulders = names.contains(&"boulders");
    settings.limit_nodes(if has_boulders { MAX_BOULDERS } else { city::MAX_OBJECTS as usize })?;
    for name in names {
        let objects = |usual| settings.nodes.map_or(usual, |objects| objects as u32);
        let world = match (&args.world, name) {
            (Some(file), _) => {
                World::open(file).with_context(|| format!("cannot open {}", file.display()))?
            }
            (None, "city") => baked(&city::generate(objects(city::DEFAULT_OBJECTS), 1)?, &jobs)?,
            (None, _) => {
                baked(&super::bake_scenes::boulders(objects(BOULDERS), 1024)?.scene, &jobs)?
            }
        };
        measure(name, &world, &gpu, &jobs, report)?;
    }
    report.note(
        "A flight of two minutes at 1920x1080, 25 m above the ground, with cross-fades. Reads take \
         one frame. Figures are means over the second half, and the fill is taken in those of its \
         frames in which something waits or is starved. Times are of the scene's update. Draw calls \
         are those of the last frame, without shadows.",
    );
    Ok(())
}

/// Flies over a world under each budget, with and without streamed mipmaps.
fn measure(
    name: &str,
    world: &World,
    gpu: &Gpu,
    jobs: &Jobs,
    report: &mut Report,
) -> anyhow::Result<()> {
    let (mut options, mut wanted_bytes) = (StreamOptions::default(), f64::INFINITY);
    options.cross_fade_seconds = 0.25;
    for (budget, share) in BUDGETS {
        let workload = format!("{name}-{budget}");
        tell!("measuring {workload}");
        options.budget_bytes = ((wanted_bytes * share) as u64).min(4 << 30);
        for (variant, streams_mipmaps) in VARIANTS {
            options.stream_mipmaps = streams_mipmaps;
            let flight = Flight::fly(gpu, jobs, world, options)?;
            let fills = flight.fills().filter(|_| share.is_finite());
            report.push(flight.run(&workload, variant, jobs.threads(), fills));
            let title = |figure| format!("{workload}, {variant}: {figure}");
            if share.is_finite() {
                let peak = flight.last.peak_bytes as f64 / flight.budget_bytes as f64;
                report.target(&title("peak over budget"), peak, Goal::AtMost(1.0));
            } else if !streams_mipmaps {
                wanted_bytes = flight.mean(|stats| stats.asset_bytes as f64);
            }
            if let Some((mean, _)) = fills {
                report.target(&title("share of the budget in assets"), mean, Goal::AtLeast(0.75));
            }
        }
    }
    Ok(())
}

struct Flight {
    times: Samples,
    /// The statistics of each frame in the second half.
    frames: Vec<StreamStats>,
    last: StreamStats,
    budget_bytes: u64,
    draw_calls: u32,
}

impl Flight {
    fn fly(
        gpu: &Gpu,
        jobs: &Jobs,
        world: &World,
        mut options: StreamOptions,
    ) -> anyhow::Result<Self> {
        let mut scene = Scene::new(gpu, jobs)?;
        scene.add_world(world.clone(), Placement::default())?;
        if let Err(Error::Stream(StreamError::BudgetTooSmall { minimum_bytes, .. })) =
            scene.set_stream_options(options)
        {
            options.budget_bytes = minimum_bytes;
            scene.set_stream_options(options)?;
        }
        let (bounds, ground) = (world.info().bounds, world.read_ground()?);
        let point = |frame: usize| {
            let turn = frame as f64 / FRAMES as f64 * TAU;
            let offset = DVec3::new((2.0 * turn).sin(), 0.0, (3.0 * turn).sin());
            let point = bounds.centre() + offset * bounds.size() * 0.3;
            point.with_y(ground.at(point).map_or(bounds.min.y, |foot| foot.position.y) + HEIGHT)
        };
        let camera = |frame, size| Camera::looking_at(point(frame), point(frame + 30), size);
        let (mut times, mut frames) = (Samples::default(), Vec::new());
        for frame in 0..FRAMES {
            scene.wait_for_reads();
            times.time(|| scene.update(&[camera(frame, VIEWPORT)], 1.0 / 60.0))?;
            frames.extend((frame >= FRAMES / 2).then_some(*scene.streamer().stats()));
        }

        // The number of draw calls follows what is in memory, and not the picture's size.
        let (size, mut render) = (VIEWPORT / 30, RenderOptions::default());
        render.shadows = Shadows::Off;
        let mut renderer = Renderer::new(gpu, jobs, render)?;
        renderer.render(&scene, &camera(FRAMES, size), &mut Offscreen::new(gpu, size)?)?;
        let draw_calls = renderer.finish()?.map_or(0, |stats| stats.draw_calls);
        let (last, budget_bytes) = (*scene.streamer().stats(), scene.streamer().budget_bytes());
        Ok(Self { times, frames, last, budget_bytes, draw_calls })
    }

    fn mean(&self, figure: impl Fn(&StreamStats) -> f64) -> f64 {
        self.frames.iter().map(figure).sum::<f64>() / self.frames.len() as f64
    }

    /// The mean and the least share of the budget in assets, while memory is short.
    fn fills(&self) -> Option<(f64, f64)> {
        let is_short =
            |it: &&StreamStats| it.waiting_nodes + it.starved_nodes + it.starved_textures > 0;
        let fill = |stats: &StreamStats| stats.asset_bytes as f64 / self.budget_bytes as f64;
        let fills = Vec::from_iter(self.frames.iter().filter(is_short).map(fill));
        let least = fills.iter().copied().reduce(f64::min)?;
        Some((fills.iter().sum::<f64>() / fills.len() as f64, least))
    }

    fn run(&self, workload: &str, variant: &str, threads: usize, fills: Option<(f64, f64)>) -> Run {
        let (fill, least_fill) = fills.unzip();
        Run::new(workload, variant, threads, &self.times)
            .with("budget_bytes", self.budget_bytes)
            .with("asset_bytes", self.mean(|stats| stats.asset_bytes as f64).round() as u64)
            .with("fill", fill)
            .with("least_fill", least_fill)
            .with("resident_nodes", self.mean(|stats| stats.resident_nodes.into()))
            .with("loads", self.last.loads)
            .with("draw_calls", self.draw_calls)
    }
}
