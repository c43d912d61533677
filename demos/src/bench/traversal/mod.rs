//! `bench traversal`: selection against plain recursion, across sizes and thread counts.

mod flight;
pub(super) mod scenes;

use std::path::Path;

use anyhow::ensure;
use farfield_jobs::Jobs;
use flight::{Flight, Times, Variant, WARM_UP_FRAMES};
use scenes::{STANDARD_NODES, Scene};

use super::{Goal, Machine, Pace, Report, Run, Settings};
use crate::commands::output::tell;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

/// The timed frames of one round, up to the standard size. Larger forests get fewer.
const FRAMES: usize = 16;

/// The peak for generating a node, and holding it for both variants.
const BYTES_PER_NODE: u64 = 350;

#[derive(Clone, Copy)]
enum Shape<'a> {
    Forest,
    /// The same forest, with nine more behind the camera.
    TenForests,
    Dense,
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
    let teams =
        Vec::from_iter(settings.thread_counts().into_iter().map(|count| settings.jobs(count)));
    let mut plan = vec![
        (Variant::Recursive, Pace::BackToBack, &teams[0]),
        (Variant::Listed, Pace::BackToBack, &teams[0]),
    ];
    plan.extend(teams.iter().map(|jobs| (Variant::Fast, Pace::BackToBack, jobs)));
    let several = teams.iter().filter(|jobs| jobs.threads() > 1);
    plan.extend(several.map(|jobs| (Variant::Copies, Pace::BackToBack, jobs)));
    plan.extend(teams.iter().map(|jobs| (Variant::Fast, Pace::Display, jobs)));

    let mut most_bytes_per_node = 0.0_f64;
    // The two workloads that are compared with each other take turns too.
    for together in workloads.chunk_by(|_, next| matches!(next.1, Shape::TenForests)) {
        let mut flights = together.iter().map(record).collect::<anyhow::Result<Vec<_>>>()?;
        let mut times = vec![vec![Times::default(); plan.len()]; flights.len()];
        for round in 0..=ROUNDS {
            for (flight, times) in flights.iter_mut().zip(&mut times) {
                for (&entry, times) in plan.iter().zip(times) {
                    match (round, entry.1) {
                        (0, Pace::BackToBack) => {
                            flight.replay(entry, true, &mut Times::default())?
                        }
                        (0, Pace::Display) => {}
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
    judge(&workloads, report);
    report.target("bytes a node, at most", most_bytes_per_node, Goal::AtMost(48.0));
    report.note(
        "fast leaves the cut as bit masks, and fast-listed also writes out every id, as recursive \
         does. In fast-copies each thread makes the whole selection alone: its efficiency is what \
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
            ("city", Shape::City, nodes),
        ],
        (None, None) => vec![
            ("forest", Shape::Forest, STANDARD_NODES),
            ("forest-x10", Shape::TenForests, STANDARD_NODES),
            ("forest-dense", Shape::Dense, STANDARD_NODES),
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
        Shape::City => Scene::city(nodes),
        Shape::World(path) => Scene::world(path),
    };
    Flight::record(scene?, WARM_UP_FRAMES + (FRAMES * STANDARD_NODES / nodes).clamp(4, FRAMES))
}

fn row(
    workload: &str,
    flight: &Flight,
    (variant, pace, jobs): (Variant, Pace, &Jobs),
    times: &Times,
    report: &Report,
) -> Run {
    let (name, [tested, selected, residency_changes]) =
        (pace.name(variant.name()), flight.medians());
    let threads = if variant == Variant::Recursive { 1 } else { jobs.threads() };
    let copies = if variant == Variant::Copies { threads } else { 1 };
    let time = times.frame.quantile_us(0.5);
    let run = Run::new(workload, &name, threads, &times.frame)
        .with("nodes", flight.forest().len())
        .with("tested", tested)
        .with("selected", selected)
        .with("residency_changes", residency_changes)
        .with("nodes_per_second", ((copies * tested) as f64 / time * 1e6) as u64);
    let alone = report.median_us(workload, &pace.name(Variant::Fast.name()), 1);
    match variant {
        Variant::Recursive | Variant::Listed => run,
        Variant::Copies => run.with_efficiency(alone.map(|time| time * copies as f64)),
        Variant::Fast => run
            .with_efficiency(alone)
            .with("serial_share", times.serial.quantile_us(0.5) / time)
            .with("bytes_per_node", flight.bytes_per_node),
    }
}

fn judge(workloads: &[Workload<'_>], report: &mut Report) {
    let mut target = |name: &str, slow, fast, goal| {
        report.target(name, report.ratio(slow, fast), goal);
    };
    for (name, times) in [("forest", 10.0), ("city", 5.0)] {
        for fast in ["fast", "fast-listed"] {
            let title = format!("{name}: speed of {fast} over recursive, 1 thread");
            target(&title, (name, "recursive", 1), (name, fast, 1), Goal::AtLeast(times));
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
