//! `bench traversal`: selection against plain recursion, across sizes and thread counts.

mod flight;
pub(super) mod scenes;

use std::path::Path;

use farfield_core::select::reference::RecursiveSelector;
use flight::{Flight, Times, Variant, WARM_UP_FRAMES};
use scenes::{STANDARD_NODES, Scene};

use super::{Goal, Pace, Report, Run, Settings};

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 5;

/// The timed frames of one round, up to the standard size. Larger forests get fewer.
const FRAMES: usize = 24;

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

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Recursive,
    Fast,
    Listed,
}

pub(super) fn run(
    settings: &Settings,
    world: Option<&Path>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let size = settings.nodes.unwrap_or(STANDARD_NODES);
    let mut workloads: Vec<Workload<'_>> = match world {
        Some(path) => vec![("world", Shape::World(path), 0)],
        None => vec![
            ("forest", Shape::Forest, size),
            ("forest-dense", Shape::Dense, size),
            ("city", Shape::City, size),
        ],
    };
    if world.is_none() && settings.nodes.is_none() {
        workloads.extend([
            ("forest-x10", Shape::TenForests, size),
            ("dense-10k", Shape::Dense, 10_000),
            ("dense-100k", Shape::Dense, 100_000),
            ("dense-10m", Shape::Dense, 10_000_000),
        ]);
    }
    let workloads = settings.chosen(workloads, |workload| workload.0)?;
    let mut most_bytes_per_node = 0.0_f64;
    for &(name, shape, nodes) in &workloads {
        eprintln!("measuring {name}");
        let scene = match shape {
            Shape::Forest => Scene::forest(nodes, 0, false),
            Shape::TenForests => Scene::forest(nodes, 9, false),
            Shape::Dense => Scene::forest(nodes, 0, true),
            Shape::City => Scene::city(nodes),
            Shape::World(path) => Scene::world(path),
        };
        let frames = (FRAMES * STANDARD_NODES / nodes.max(1)).clamp(4, FRAMES);
        let mut flight = Flight::record(scene?, WARM_UP_FRAMES + frames)?;
        let bytes_per_node = flight.memory_bytes as f64 / flight.forest().len() as f64;
        most_bytes_per_node = most_bytes_per_node.max(bytes_per_node);
        measure(name, &mut flight, bytes_per_node, settings, report)?;
    }
    judge(&workloads, report);
    report.target("bytes a node, at most", most_bytes_per_node, Goal::AtMost(48.0));
    Ok(())
}

fn measure(
    name: &str,
    flight: &mut Flight,
    bytes_per_node: f64,
    settings: &Settings,
    report: &mut Report,
) -> anyhow::Result<()> {
    let mut recursive = RecursiveSelector::new(flight.forest());
    let mut thread_counts = settings.thread_counts();
    let teams = Vec::from_iter(thread_counts.drain(..).map(|threads| settings.jobs(threads)));
    let mut plan = vec![(Kind::Recursive, Pace::BackToBack, &teams[0])];
    plan.push((Kind::Listed, Pace::BackToBack, &teams[0]));
    for pace in [Pace::BackToBack, Pace::Display] {
        plan.extend(teams.iter().map(|jobs| (Kind::Fast, pace, jobs)));
    }

    let mut times = Vec::from_iter(plan.iter().map(|_| Times::default()));
    for round in 0..=ROUNDS {
        for (&(kind, pace, jobs), times) in plan.iter().zip(&mut times) {
            let variant = match kind {
                Kind::Recursive => Variant::Recursive(&mut recursive),
                Kind::Fast => Variant::Fast(jobs),
                Kind::Listed => Variant::Listed(jobs),
            };
            match round {
                0 => flight.replay(variant, Pace::BackToBack, true, &mut Times::default())?,
                _ => flight.replay(variant, pace, false, times)?,
            }
        }
    }

    let [tested, selected, residency_changes] = flight.medians();
    for ((kind, pace, jobs), times) in plan.into_iter().zip(times) {
        let (variant, threads) = match kind {
            Kind::Recursive => (pace.name("recursive"), 1),
            Kind::Fast => (pace.name("fast"), jobs.threads()),
            Kind::Listed => (pace.name("fast-listed"), jobs.threads()),
        };
        let mut run = Run::new(name, &variant, threads, &times.frame)
            .with("nodes", flight.forest().len())
            .with("tested", tested)
            .with("selected", selected)
            .with("residency_changes", residency_changes);
        let time = run.median_us;
        run = run.with("nodes_per_second", (tested as f64 / time * 1e6) as u64);
        if kind == Kind::Fast {
            run = run
                .with("bytes_per_node", bytes_per_node)
                .with_efficiency(report.median_us(name, &variant, 1))
                .with("serial_share", times.serial.quantile_us(0.5) / time);
        }
        report.push(run);
    }
    Ok(())
}

fn judge(workloads: &[Workload<'_>], report: &mut Report) {
    let mut target = |name: &str, slow, fast, goal| {
        report.target(name, report.ratio(slow, fast), goal);
    };
    for (name, times) in [("forest", 10.0), ("city", 5.0)] {
        let title = format!("{name}: speed over recursion, 1 thread");
        target(&title, (name, "recursive", 1), (name, "fast", 1), Goal::AtLeast(times));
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
