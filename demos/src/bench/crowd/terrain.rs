//! The `terrain` workload: what it costs the CPU to move every unit over hills, and upload them.

use std::slice;
use std::time::{Duration, Instant};

use anyhow::ensure;
use farfield_core::character::Character;
use farfield_core::crowd::{Crowd, Spawn};
use farfield_core::glam::DVec3;
use farfield_core::ground::Ground;
use farfield_jobs::Jobs;
use farfield_vk::reference::wait_for_updates;
use farfield_vk::{Gpu, Scene};

use super::Walks;
use crate::bench::queries::{self, CROWDED_METRES};
use crate::bench::{Goal, Report, Run, RunKey, Samples, Settings, test_bed};

pub(super) const WORKLOAD: &str = "terrain";

/// The cells along the terrain's side, each a metre wide. The units stand in its middle.
const CELLS: usize = 640;
const STEP: Duration = Duration::from_nanos(16_666_667);

/// The frames of one turn. Variants take turns, so that a busy moment of the machine falls on all
/// of them.
const FRAMES: usize = 12;
const WARM_UP_FRAMES: usize = 3;

/// The most threads at which `fast-copies` is measured, since each copy has a device of its own.
const MOST_COPIES: usize = 8;

/// A way to move every unit over the ground.
type Mover = fn(&Walks, &mut Crowd, &Ground, &Jobs);

pub(super) fn run(
    args: &test_bed::Args,
    character: &Character,
    units: u32,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    let ground = queries::terrain(CELLS, hills)?;
    let army = |jobs: &Jobs| Army::new(args, character, units, &ground, jobs);
    for threads in settings.thread_counts() {
        let jobs = settings.jobs(threads);
        let has_copies = (2..=MOST_COPIES).contains(&threads);
        // Each copy has one thread, so the first alone gives the time that the others are judged by.
        let copies = (0..if has_copies { threads } else { 0 }).map(|_| army(&Jobs::new(1)));
        let (mut own, mut copies) = (army(&jobs)?, copies.collect::<Result<Vec<_>, _>>()?);
        let [mut plain, mut fast, mut alone, mut together] = <[Samples; 4]>::default();
        for _ in 0..args.frames {
            take_turn(slice::from_mut(&mut own), move_each, &jobs, &mut plain)?;
            take_turn(slice::from_mut(&mut own), move_in_batches, &jobs, &mut fast)?;
            if has_copies {
                take_turn(&mut copies[..1], move_in_batches, &jobs, &mut alone)?;
                take_turn(&mut copies, move_in_batches, &jobs, &mut together)?;
            }
        }
        ensure!(own.stands(), "a unit is off the ground, which is a bug in Farfield");
        report.machine.name_gpu(&own.gpu);

        let alone_us = has_copies.then(|| alone.quantile_us(0.5));
        let run = |variant, times| Run::new(WORKLOAD, variant, threads, times).with("units", units);
        let plain_us = report.median_us(WORKLOAD, "one-by-one", 1);
        report.push(run("one-by-one", &plain).with_efficiency(plain_us));
        let fast_us = alone_us.or(report.median_us(WORKLOAD, "fast", 1));
        report.push(run("fast", &fast).with_efficiency(fast_us));
        if let Some(alone_us) = alone_us {
            let in_turn = alone_us * threads as f64;
            report.push(run("fast-copies", &together).with_efficiency(Some(in_turn)));
        }
    }
    let [fast, plain] = ["fast", "one-by-one"].map(|variant| RunKey::new(WORKLOAD, variant, 1));
    let title = format!("{WORKLOAD}: time of fast over one-by-one, 1 thread");
    report.target(&title, report.ratio(fast, plain), Goal::AtMost(0.333));
    report.target_ceiling(WORKLOAD, "fast");
    report.note(
        "In `terrain`, a frame moves every unit over hills and runs Scene::update, and draws \
         nothing. The units are in no order, within a square of 500 m. one-by-one asks Ground::at \
         for each unit, and fast calls Crowd::move_all_on. In fast-copies each thread moves a crowd \
         of its own: its efficiency is what the hardware allows. The device's copying of the \
         uploads is waited for and not counted.",
    );
    Ok(())
}

fn hills(x: f64, z: f64) -> f64 {
    12.0 * (x / 41.0).sin() * (z / 57.0).cos() + 0.4 * (x / 2.3 + z / 3.1).sin()
}

fn move_each(walks: &Walks, crowd: &mut Crowd, ground: &Ground, jobs: &Jobs) {
    crowd.write_all(jobs, |unit| {
        let (step, heading) = walks.0[unit.id().index()];
        let next = unit.position() + step;
        let foot = ground.at(next.as_dvec3());
        unit.move_to(foot.map_or(next, |foot| foot.position.as_vec3()), heading);
    });
}

fn move_in_batches(walks: &Walks, crowd: &mut Crowd, ground: &Ground, jobs: &Jobs) {
    crowd.move_all_on(jobs, ground, |unit| {
        let (step, heading) = walks.0[unit.id().index()];
        Some(((unit.position() + step).as_dvec3(), heading))
    });
}

/// Times some frames of all armies side by side.
fn take_turn(
    armies: &mut [Army],
    mover: Mover,
    jobs: &Jobs,
    times: &mut Samples,
) -> anyhow::Result<()> {
    for frame in 0..WARM_UP_FRAMES + FRAMES {
        let mut outcomes = Vec::from_iter(armies.iter_mut().map(|army| (army, Ok(()))));
        let start = Instant::now();
        jobs.for_each_mut(&mut outcomes, |_, (army, outcome)| *outcome = army.frame(mover));
        times.extend((frame >= WARM_UP_FRAMES).then_some(start.elapsed()));
        for (army, outcome) in outcomes {
            // A software driver would copy the uploads on one of the cores that are measured.
            outcome?;
            wait_for_updates(&army.scene)?;
        }
    }
    Ok(())
}

/// A crowd on the ground, on a device of its own.
struct Army {
    scene: Scene,
    gpu: Gpu,
    ground: Ground,
    walks: Walks,
    jobs: Jobs,
}

impl Army {
    fn new(
        args: &test_bed::Args,
        character: &Character,
        units: u32,
        ground: &Ground,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let gpu = Gpu::new(&args.device.options())?;
        let (mut scene, mut rng) = (Scene::new(&gpu, jobs)?, fastrand::Rng::with_seed(2));
        let character = scene.crowd.add_character(character.clone())?;
        let corner = DVec3::new(1.0, 0.0, 1.0) * (CELLS as f64 - CROWDED_METRES) / 2.0;
        for _ in 0..units {
            let position = corner + DVec3::new(rng.f64(), 0.0, rng.f64()) * CROWDED_METRES;
            scene.crowd.spawn(Spawn::new(character, position.as_vec3()))?;
        }
        Ok(Self {
            scene,
            gpu,
            ground: ground.clone(),
            walks: Walks::new(units),
            jobs: jobs.clone(),
        })
    }

    fn frame(&mut self, mover: Mover) -> anyhow::Result<()> {
        self.scene.crowd.advance(STEP);
        mover(&self.walks, &mut self.scene.crowd, &self.ground, &self.jobs);
        Ok(self.scene.update(&[], STEP.as_secs_f32())?)
    }

    /// Whether every unit is on the hills, as nearly as their flat triangles allow.
    fn stands(&self) -> bool {
        let mut positions = self.scene.crowd.units().map(|(_, unit)| unit.precise_position());
        positions.all(|at| (at.y - hills(at.x, at.z)).abs() < 0.05)
    }
}
