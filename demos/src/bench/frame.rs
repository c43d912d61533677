//! `bench frame`: all that the CPU does in a frame, on the continent with a moving crowd.

use std::collections::BTreeMap;
use std::slice;
use std::time::{Duration, Instant};

use farfield_core::Camera;
use farfield_core::character::Character;
use farfield_core::crowd::Crowd;
use farfield_core::glam::{DVec3, UVec2};
use farfield_core::stream::StreamOptions;
use farfield_jobs::Jobs;
use farfield_vk::reference::{record_only, wait_for_updates};
use farfield_vk::{FrameStats, Gpu, Offscreen, RenderOptions, Renderer, Scene};

use super::crowd::{BREED, Walks, running};
use super::{Goal, Pace, Report, Run, RunKey, Samples, Settings};
use crate::continent::{Continent, Size};
use crate::device_args::DeviceArgs;
use crate::output::tell;

const WORKLOAD: &str = "continent";

/// The number of units, unless `--nodes` says otherwise.
const UNITS: usize = 100_000;

const VIEWPORT: UVec2 = UVec2::new(1920, 1080);
const STEP: Duration = Duration::from_nanos(16_666_667);
const METRES_A_SECOND: f64 = 30.0;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 8;

/// The frames of one turn, in which the camera drives down the street and back.
const FRAMES: usize = 40;
const WARM_UP_FRAMES: usize = 4;

/// The most threads at which `fast-copies` is measured, since each copy has the continent in the
/// GPU's memory.
const MOST_COPIES: usize = 8;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    size: Size,
    #[command(flatten)]
    device: DeviceArgs,
}

pub(super) fn run(args: &Args, settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    settings.limit_nodes(Crowd::MAX_UNITS)?;
    settings.chosen(vec![WORKLOAD], |name| name)?;
    let (counts, units) = (settings.thread_counts(), settings.nodes.unwrap_or(UNITS) as u32);
    let baking = Jobs::default();
    let (mut continent, character) =
        (Continent::load(args.size, &baking)?, BREED.character(&baking)?);
    drop(baking);

    tell!("measuring {WORKLOAD}");
    let open = || Gpu::new(&args.device.options());
    let mut game = |jobs: &Jobs| Game::new(open()?, &mut continent, &character, units, jobs);
    let (mut games_by_threads, mut copies) = (Vec::new(), Vec::new());
    for &threads in &counts {
        let jobs = settings.jobs(threads);
        games_by_threads.push(GameRuns { game: game(&jobs)?, jobs, times: Default::default() });
    }
    for _ in 0..counts.iter().copied().filter(has_copies).max().unwrap_or(0) {
        copies.push(game(&Jobs::new(1))?);
    }
    for _ in 0..ROUNDS {
        for GameRuns { game, jobs, times: [fast, paced, together] } in &mut games_by_threads {
            fast.take_turn(slice::from_mut(game), jobs, Pace::BackToBack)?;
            paced.take_turn(slice::from_mut(game), jobs, Pace::Display)?;
            if has_copies(&jobs.threads()) {
                together.take_turn(&mut copies[..jobs.threads()], jobs, Pace::BackToBack)?;
            }
        }
    }
    report.machine.name_gpu(&games_by_threads[0].game.gpu);
    games_by_threads.iter().for_each(|runs| runs.report(report));
    add_targets(report);
    Ok(())
}

fn has_copies(threads: &usize) -> bool {
    (2..=MOST_COPIES).contains(threads)
}

fn add_targets(report: &mut Report) {
    report.target_ceiling(WORKLOAD, "fast");
    for variant in ["fast", "fast-paced"] {
        let time =
            report.ratio(RunKey::new(WORKLOAD, variant, 2), RunKey::new(WORKLOAD, variant, 1));
        let title = format!("{WORKLOAD}: time of {variant}, 2 threads over 1");
        report.target(&title, time, Goal::AtMost(1.05));
    }
    report.note(
        "A frame moves every unit, streams, selects for the camera and its shadows, stages and \
         submits the uploads, and records all commands, at 1920x1080. The camera drives down a \
         street of the capital at 30 m/s. The commands are not submitted, since a software driver \
         would take the cores that are measured, and such a driver's copying of the uploads is \
         waited for and not counted. In fast-copies each thread makes whole frames of \
         a scene of its own: its efficiency is what the hardware allows. Stages overlap, so their \
         sum may exceed the frame's time.",
    );
}

/// The game that is played at one thread count, and its times as `fast`, `fast-paced` and
/// `fast-copies`.
struct GameRuns {
    jobs: Jobs,
    game: Game,
    times: [Times; 3],
}

impl GameRuns {
    fn report(&self, report: &mut Report) {
        let (threads, stream) = (self.jobs.threads(), self.game.scene.streamer().stats());
        let [fast, paced, together] = &self.times;
        for (variant, times) in [("fast", fast), ("fast-paced", paced)] {
            let run = Run::new(WORKLOAD, variant, threads, &times.frame)
                .with_efficiency(report.median_us(WORKLOAD, variant, 1))
                .with("placements", stream.placements)
                .with("placed_objects", stream.placed_objects)
                .with("units", self.game.scene.crowd.len())
                .with("nodes_tested", times.last.nodes_tested)
                .with("select_threads", times.last.selection.threads());
            report.push(times.last.stages.iter().fold(run, |run, (stage, _)| {
                run.with(&format!("{stage}_us"), times.stages[stage].quantile_us(0.5).round())
            }));
        }
        if has_copies(&threads) {
            let in_turn = report.median_us(WORKLOAD, "fast", 1).map(|us| us * threads as f64);
            let run = Run::new(WORKLOAD, "fast-copies", threads, &together.frame);
            report.push(run.with_efficiency(in_turn));
        }
    }
}

#[derive(Default)]
struct Times {
    frame: Samples,
    stages: BTreeMap<&'static str, Samples>,
    last: FrameStats,
}

impl Times {
    /// Plays one round of frames in all the games at once, and records their times.
    fn take_turn(&mut self, games: &mut [Game], jobs: &Jobs, pace: Pace) -> anyhow::Result<()> {
        for frame in FRAMES - WARM_UP_FRAMES..2 * FRAMES {
            let start = Instant::now();
            let updating = side_by_side(games, jobs, |game| game.update(frame % FRAMES))?;
            // A software driver copies the uploads on one of the cores that are measured.
            if games[0].gpu.is_software() {
                games.iter().try_for_each(|game| wait_for_updates(&game.scene))?;
            }
            let recording = side_by_side(games, jobs, |game| game.record(frame % FRAMES))?;
            if frame >= FRAMES {
                self.frame.extend([updating + recording]);
                self.last.clone_from(&games[0].last);
                for (stage, time) in self.last.stages.iter() {
                    self.stages.entry(stage).or_default().extend([time]);
                }
            }
            pace.wait(start);
        }
        Ok(())
    }
}

/// Runs `step` on all games in parallel, and returns the elapsed time.
fn side_by_side(
    games: &mut [Game],
    jobs: &Jobs,
    step: impl Fn(&mut Game) -> anyhow::Result<()> + Sync,
) -> anyhow::Result<Duration> {
    let mut outcomes = Vec::from_iter(games.iter_mut().map(|game| (game, Ok(()))));
    let start = Instant::now();
    jobs.for_each_mut(&mut outcomes, |_, (game, outcome)| *outcome = step(game));
    let time = start.elapsed();
    outcomes.into_iter().try_for_each(|(_, outcome)| outcome).map(|()| time)
}

/// The continent and a crowd, on a device of their own.
struct Game {
    scene: Scene,
    renderer: Renderer,
    picture: Offscreen,
    gpu: Gpu,
    jobs: Jobs,
    walks: Walks,
    /// Where the drive starts.
    start: Camera,
    last: FrameStats,
}

impl Game {
    /// Sets up a game, and streams in all that the drive needs.
    fn new(
        gpu: Gpu,
        continent: &mut Continent,
        character: &Character,
        units: u32,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let framing = continent.framing();
        let (mut scene, mut stream) = (Scene::new(&gpu, jobs)?, StreamOptions::default());
        stream.budget_bytes = 1 << 30;
        scene.set_stream_options(stream)?;
        continent.add_to(&mut scene, None)?;
        scene.crowd = running(character, units)?.crowd;
        let mut game = Self {
            scene,
            renderer: Renderer::new(&gpu, jobs, RenderOptions::default())?,
            picture: Offscreen::new(&gpu, VIEWPORT)?,
            gpu,
            jobs: jobs.clone(),
            walks: Walks::new(units),
            start: framing.camera(framing.tour(0.0, VIEWPORT), VIEWPORT),
            last: FrameStats::default(),
        };
        for frame in 0..FRAMES {
            game.scene.settle(&[game.camera(frame)])?;
        }
        Ok(game)
    }

    fn camera(&self, frame: usize) -> Camera {
        let metres = METRES_A_SECOND * STEP.as_secs_f64() * frame.min(FRAMES - frame) as f64;
        let mut camera = self.start;
        camera.eye += DVec3::from(camera.forward()).with_y(0.0).normalize() * metres;
        camera
    }

    fn update(&mut self, frame: usize) -> anyhow::Result<()> {
        Ok(self.scene.update_with(&[self.camera(frame)], STEP.as_secs_f32(), |state| {
            state.crowd.advance(STEP);
            self.walks.step(state.crowd, &self.jobs);
        })?)
    }

    fn record(&mut self, frame: usize) -> anyhow::Result<()> {
        let camera = self.camera(frame);
        self.last = record_only(&mut self.renderer, &self.scene, &camera, &mut self.picture)?;
        Ok(())
    }
}
