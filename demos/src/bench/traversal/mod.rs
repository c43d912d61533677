//! `bench traversal`: selection against its baselines, across sizes and thread counts.

mod baselines;
mod fast;
mod flight;
mod lists;
mod replay;
pub(super) mod scenes;
mod targets;
mod variant;
mod viewers;

use std::path::Path;

use anyhow::{Context, ensure};
use farfield_jobs::Jobs;
use flight::Flight;
use replay::{Recording, Times, WARM_UP_FRAMES};
use scenes::{DRIVE_FRAMES, STANDARD_NODES, Scene};
use variant::{Entry, Threads, Variant};
use viewers::ManyViewers;

use super::{Goal, Machine, Pace, Report, Run, Settings};
use crate::city;
use crate::output::tell;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

/// The timed frames of one round, up to the standard size. Larger forests get fewer.
const FRAMES: usize = 16;

/// The peak memory for generating a node and holding it for every variant.
const BYTES_PER_NODE: u64 = 400;

/// The objects of the city that `viewers` places, at the standard size or more.
const CITY_OBJECTS: usize = 100_000;

#[derive(Clone, Copy)]
enum SceneKind<'a> {
    Forest,
    /// The standard forest, with nine more behind the camera.
    TenForests,
    Dense,
    /// The standard forest, from a camera that moves and turns steadily.
    Drive,
    City,
    Viewers,
    World(&'a Path),
}

struct Workload<'a> {
    name: &'static str,
    kind: SceneKind<'a>,
    nodes: usize,
}

pub(super) fn run(
    settings: &Settings,
    world: Option<&Path>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut workloads =
        settings.chosen(workloads(settings.nodes, world), |workload| workload.name)?;
    workloads.retain(fits_in_memory);
    ensure!(!workloads.is_empty(), "no workload fits in memory: lower --nodes");
    let threads = settings.thread_counts().into_iter().map(|count| Threads::new(settings, count));
    let threads = threads.collect::<anyhow::Result<Vec<_>>>()?;
    let plan = Entry::all(&threads);

    let mut bytes_per_node = Vec::new();
    // The two workloads that are compared with each other take turns too.
    for together in workloads.chunk_by(|_, next| matches!(next.kind, SceneKind::TenForests)) {
        let mut flights = together.iter().map(record).collect::<anyhow::Result<Vec<_>>>()?;
        let mut times = vec![vec![Times::default(); plan.len()]; flights.len()];
        for round in 0..=ROUNDS {
            for (flight, times) in flights.iter_mut().zip(&mut times) {
                for (&entry, times) in plan.iter().zip(times) {
                    match (round, entry.pace) {
                        _ if !flight.has(entry.variant) => Ok(()),
                        (0, Pace::BackToBack) => flight.replay(entry, true, &mut Times::default()),
                        (0, Pace::Display) => Ok(()),
                        _ if round > rounds(together[0].kind, entry.pace) => Ok(()),
                        _ => flight.replay(entry, false, times),
                    }
                    .with_context(|| format!("cannot measure {}", entry.name()))?;
                }
            }
        }
        for ((workload, flight), times) in together.iter().zip(&flights).zip(&times) {
            for (&entry, times) in plan.iter().zip(times).filter(|it| flight.has(it.0.variant)) {
                report.push(row(workload.name, &**flight, entry, times, report));
            }
            bytes_per_node.extend(flight.bytes_per_node());
        }
    }
    let names = Vec::from_iter(workloads.iter().map(|workload| workload.name));
    targets::add_targets(&names, threads[threads.len() - 1].jobs.threads(), report);
    let most_bytes = bytes_per_node.into_iter().reduce(f64::max);
    report.target("bytes a node, at most", most_bytes, Goal::AtMost(48.0));
    report.note(
        "fast leaves the cut as bit masks, and fast-listed also writes out every id, as the \
         baselines do. Both select from scratch. fast-coherent writes every id too, and keeps what \
         the camera's move cannot have changed. recursive-masked tests a node only against the \
         planes that cut its parent, rayon is the same inside a rayon pool, and flat-scan is one \
         vector pass over the nodes. Those three serve one camera and one metric. In fast-copies \
         each thread makes the whole selection alone: its efficiency is what the hardware allows. \
         serial_share is of the frame's time, and longest_job_share of all jobs' time together.",
    );
    Ok(())
}

fn workloads(nodes: Option<usize>, world: Option<&Path>) -> Vec<Workload<'_>> {
    let workload = |name, kind, nodes| Workload { name, kind, nodes };
    match (world, nodes) {
        (Some(path), _) => vec![workload("world", SceneKind::World(path), STANDARD_NODES)],
        (None, Some(nodes)) => vec![
            workload("forest", SceneKind::Forest, nodes),
            workload("forest-dense", SceneKind::Dense, nodes),
            workload("forest-drive", SceneKind::Drive, nodes),
            workload("city", SceneKind::City, nodes),
            workload("viewers", SceneKind::Viewers, nodes),
        ],
        (None, None) => vec![
            workload("forest", SceneKind::Forest, STANDARD_NODES),
            workload("forest-x10", SceneKind::TenForests, STANDARD_NODES),
            workload("forest-dense", SceneKind::Dense, STANDARD_NODES),
            workload("forest-drive", SceneKind::Drive, STANDARD_NODES),
            workload("city", SceneKind::City, STANDARD_NODES),
            workload("viewers", SceneKind::Viewers, STANDARD_NODES),
            workload("dense-10k", SceneKind::Dense, 10_000),
            workload("dense-100k", SceneKind::Dense, 100_000),
            workload("dense-10m", SceneKind::Dense, 10_000_000),
        ],
    }
}

fn fits_in_memory(&Workload { name, kind, nodes }: &Workload<'_>) -> bool {
    let forests = if matches!(kind, SceneKind::TenForests) { 10 } else { 1 };
    let bytes = forests * nodes as u64 * BYTES_PER_NODE;
    let fits = Machine::free_bytes().is_none_or(|free| bytes <= free);
    if !fits {
        tell!("warning: {name} is left out, as it needs {} MiB of free memory", bytes >> 20);
    }
    fits
}

fn record(&Workload { name, kind, nodes }: &Workload<'_>) -> anyhow::Result<Box<dyn Recording>> {
    tell!("measuring {name}");
    let frames = WARM_UP_FRAMES + (FRAMES * STANDARD_NODES / nodes).clamp(4, FRAMES);
    let (scene, frames) = match kind {
        SceneKind::Forest => (Scene::forest(nodes, 0, false), frames),
        SceneKind::TenForests => (Scene::forest(nodes, 9, false), frames),
        SceneKind::Dense => (Scene::forest(nodes, 0, true), frames),
        SceneKind::Drive => (Scene::drive(nodes), DRIVE_FRAMES),
        SceneKind::City => (Scene::city(nodes), frames),
        SceneKind::World(path) => (Scene::world(path), frames),
        SceneKind::Viewers => {
            let objects = (CITY_OBJECTS * nodes / STANDARD_NODES).clamp(1000, CITY_OBJECTS);
            let world = super::baked(&city::generate(objects as u32, 1)?, &Jobs::default())?;
            return Ok(Box::new(ManyViewers::record(world, nodes, frames)?));
        }
    };
    Ok(Box::new(Flight::record(scene?, frames)?))
}

/// How often a variant replays the flight.
fn rounds(kind: SceneKind<'_>, pace: Pace) -> usize {
    match (kind, pace) {
        // One drive has more frames than all rounds of another workload.
        (SceneKind::Drive, Pace::BackToBack) => 3,
        (SceneKind::Drive, Pace::Display) => 1,
        _ => ROUNDS,
    }
}

fn row(
    workload: &str,
    flight: &dyn Recording,
    entry: Entry<'_>,
    times: &Times,
    report: &Report,
) -> Run {
    let (name, threads) = (entry.name(), entry.thread_count());
    let tested = flight.median(|frame| frame.counts.tested);
    let copies = if entry.variant == Variant::Copies { threads } else { 1 };
    let time = times.frame.quantile_us(0.5);
    let run = Run::new(workload, &name, threads, &times.frame)
        .with("nodes", flight.nodes())
        .with("tested", tested)
        .with("selected", flight.median(|frame| frame.counts.proxies))
        .with("residency_changes", flight.median(|frame| frame.residency.len()))
        .with("nodes_per_second", ((copies * tested) as f64 / time * 1e6) as u64);
    let alone = |variant| report.median_us(workload, &Entry { variant, ..entry }.name(), 1);
    let run = match entry.variant {
        Variant::Recursive | Variant::Masked | Variant::FlatScan => return run,
        Variant::Rayon => return run.with_efficiency(alone(Variant::Rayon)),
        Variant::Copies => {
            return run.with_efficiency(alone(Variant::Fast).map(|us| us * copies as f64));
        }
        own => run.with_efficiency(alone(own)),
    };
    let longest_job = times.longest_job.quantile_us(0.5) / times.busy.quantile_us(0.5);
    let run = run
        .with("serial_share", times.serial.quantile_us(0.5) / time)
        .with("longest_job_share", longest_job);
    match entry.variant {
        Variant::Fast => run.with("bytes_per_node", flight.bytes_per_node()),
        Variant::Coherent => run.with("retested", times.retested / times.frame.len() as u64),
        _ => run,
    }
}
