//! `bench traversal`: selection against its baselines, across sizes and thread counts.

mod baselines;
mod fast;
mod flight;
mod lists;
mod replay;
pub(super) mod scenes;
mod variant;

use std::path::Path;

use anyhow::ensure;
use flight::Flight;
use replay::{Times, WARM_UP_FRAMES};
use scenes::{DRIVE_FRAMES, STANDARD_NODES, Scene};
use variant::{Entry, Threads, Variant};

use super::{Goal, Machine, Pace, Report, Run, Settings};
use crate::commands::output::tell;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

/// The timed frames of one round, up to the standard size. Larger forests get fewer.
const FRAMES: usize = 16;

/// The peak for generating a node, and holding it for every variant.
const BYTES_PER_NODE: u64 = 400;

#[derive(Clone, Copy)]
enum Shape<'a> {
    Forest,
    /// The same forest, with nine more behind the camera.
    TenForests,
    Dense,
    /// The same forest, from a camera that moves and turns steadily.
    Drive,
    City,
    World(&'a Path),
}

type Workload<'a> = (&'static str, Shape<'a>, usize);

pub(super) fn run(
    settings: &Settings,
    world: Option<&Path>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut workloads = settings.chosen(workloads(settings.nodes, world), |workload| workload.0)?;
    workloads.retain(fits_in_memory);
    ensure!(!workloads.is_empty(), "no workload fits in memory: lower --nodes");
    let threads = settings.thread_counts().into_iter().map(|count| Threads::new(settings, count));
    let threads = threads.collect::<anyhow::Result<Vec<_>>>()?;
    let plan = Entry::all(&threads);

    let mut most_bytes_per_node = 0.0_f64;
    // The two workloads that are compared with each other take turns too.
    for together in workloads.chunk_by(|_, next| matches!(next.1, Shape::TenForests)) {
        let mut flights = together.iter().map(record).collect::<anyhow::Result<Vec<_>>>()?;
        let mut times = vec![vec![Times::default(); plan.len()]; flights.len()];
        for round in 0..=ROUNDS {
            for (flight, times) in flights.iter_mut().zip(&mut times) {
                for (&entry, times) in plan.iter().zip(times) {
                    match (round, entry.pace) {
                        (0, Pace::BackToBack) => {
                            flight.replay(entry, true, &mut Times::default())?
                        }
                        (0, Pace::Display) => {}
                        _ if round > rounds(together[0].1, entry.pace) => {}
                        _ => flight.replay(entry, false, times)?,
                    }
                }
            }
        }
        for ((workload, flight), times) in together.iter().zip(&flights).zip(&times) {
            for (&entry, times) in plan.iter().zip(times) {
                report.push(row(workload.0, flight, entry, times, report));
            }
            most_bytes_per_node = most_bytes_per_node.max(flight.bytes_per_node);
        }
    }
    judge(&workloads, threads[threads.len() - 1].jobs.threads(), report);
    report.target("bytes a node, at most", most_bytes_per_node, Goal::AtMost(48.0));
    report.note(
        "fast leaves the cut as bit masks, and fast-listed also writes out every id, as the \
         baselines do. recursive-masked tests a node only against the planes that cut its parent, \
         rayon is the same inside a rayon pool, and flat-scan is one vector pass over the nodes. \
         Those three serve one camera and one metric. In fast-copies each thread makes the whole selection alone: its efficiency is what \
         the hardware allows.",
    );
    Ok(())
}

fn workloads(nodes: Option<usize>, world: Option<&Path>) -> Vec<Workload<'_>> {
    match (world, nodes) {
        (Some(path), _) => vec![("world", Shape::World(path), STANDARD_NODES)],
        (None, Some(nodes)) => vec![
            ("forest", Shape::Forest, nodes),
            ("forest-dense", Shape::Dense, nodes),
            ("forest-drive", Shape::Drive, nodes),
            ("city", Shape::City, nodes),
        ],
        (None, None) => vec![
            ("forest", Shape::Forest, STANDARD_NODES),
            ("forest-x10", Shape::TenForests, STANDARD_NODES),
            ("forest-dense", Shape::Dense, STANDARD_NODES),
            ("forest-drive", Shape::Drive, STANDARD_NODES),
            ("city", Shape::City, STANDARD_NODES),
            ("dense-10k", Shape::Dense, 10_000),
            ("dense-100k", Shape::Dense, 100_000),
            ("dense-10m", Shape::Dense, 10_000_000),
        ],
    }
}

fn fits_in_memory(&(name, shape, nodes): &Workload<'_>) -> bool {
    let forests = if matches!(shape, Shape::TenForests) { 10 } else { 1 };
    let bytes = forests * nodes as u64 * BYTES_PER_NODE;
    let fits = Machine::free_bytes().is_none_or(|free| bytes <= free);
    if !fits {
        tell!("warning: {name} is left out, as it needs {} MiB of free memory", bytes >> 20);
    }
    fits
}

fn record(&(name, shape, nodes): &Workload<'_>) -> anyhow::Result<Flight> {
    tell!("measuring {name}");
    let scene = match shape {
        Shape::Forest => Scene::forest(nodes, 0, false),
        Shape::TenForests => Scene::forest(nodes, 9, false),
        Shape::Dense => Scene::forest(nodes, 0, true),
        Shape::Drive => return Flight::record(Scene::drive(nodes)?, DRIVE_FRAMES),
        Shape::City => Scene::city(nodes),
        Shape::World(path) => Scene::world(path),
    };
    Flight::record(scene?, WARM_UP_FRAMES + (FRAMES * STANDARD_NODES / nodes).clamp(4, FRAMES))
}

/// How often a variant replays the flight.
fn rounds(shape: Shape<'_>, pace: Pace) -> usize {
    match (shape, pace) {
        // One drive has more frames than all rounds of another workload.
        (Shape::Drive, Pace::BackToBack) => 3,
        (Shape::Drive, Pace::Display) => 1,
        _ => ROUNDS,
    }
}

fn row(workload: &str, flight: &Flight, entry: Entry<'_>, times: &Times, report: &Report) -> Run {
    let (name, threads) = (entry.name(), entry.thread_count());
    let tested = flight.median(|frame| frame.counts.tested);
    let copies = if entry.variant == Variant::Copies { threads } else { 1 };
    let time = times.frame.quantile_us(0.5);
    let run = Run::new(workload, &name, threads, &times.frame)
        .with("nodes", flight.forest().len())
        .with("tested", tested)
        .with("selected", flight.median(|frame| frame.counts.proxies))
        .with("residency_changes", flight.median(|frame| frame.residency.len()))
        .with("nodes_per_second", ((copies * tested) as f64 / time * 1e6) as u64);
    let alone = |variant| report.median_us(workload, &Entry { variant, ..entry }.name(), 1);
    let serial_share = times.serial.quantile_us(0.5) / time;
    match entry.variant {
        Variant::Recursive | Variant::Masked | Variant::FlatScan => run,
        Variant::Rayon => run.with_efficiency(alone(Variant::Rayon)),
        Variant::Copies => run.with_efficiency(alone(Variant::Fast).map(|us| us * copies as f64)),
        Variant::Listed => {
            run.with_efficiency(alone(Variant::Listed)).with("serial_share", serial_share)
        }
        Variant::Fast => run
            .with_efficiency(alone(Variant::Fast))
            .with("serial_share", serial_share)
            .with("bytes_per_node", flight.bytes_per_node),
    }
}

fn judge(workloads: &[Workload<'_>], most_threads: usize, report: &mut Report) {
    let mut target = |name: &str, slow, fast, goal| {
        report.target(name, report.ratio(slow, fast), goal);
    };
    for (name, times) in [("forest", 10.0), ("city", 5.0)] {
        for fast in ["fast", "fast-listed"] {
            let title = format!("{name}: speed of {fast} over recursive, 1 thread");
            target(&title, (name, "recursive", 1), (name, fast, 1), Goal::AtLeast(times));
        }
    }
    for name in ["forest", "forest-dense", "forest-drive", "city", "world"] {
        for (baseline, threads) in
            [("recursive-masked", 1), ("flat-scan", 1), ("rayon", most_threads)]
        {
            let unit = if threads == 1 { "thread" } else { "threads" };
            let title = format!("{name}: speed of fast-listed over {baseline}, {threads} {unit}");
            let (slow, fast) = ((name, baseline, threads), (name, "fast-listed", threads));
            target(&title, slow, fast, Goal::AtLeast(1.0));
        }
    }
    for (name, threads, times) in [("forest-dense", 2, 1.7), ("dense-10m", 16, 10.0)] {
        let title = format!("{name}: speed of {threads} threads over 1");
        target(&title, (name, "fast", 1), (name, "fast", threads), Goal::AtLeast(times));
    }
    let all = Settings::machine_threads();
    for &(name, ..) in workloads {
        let title = format!("{name}: paced time of {all} threads over 1");
        target(&title, (name, "fast-paced", all), (name, "fast-paced", 1), Goal::AtMost(1.1));
    }
    let title = "ten times the nodes, the same in view: time";
    target(title, ("forest-x10", "fast", 1), ("forest", "fast", 1), Goal::AtMost(1.3));
}
