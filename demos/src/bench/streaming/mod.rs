//! `farfield bench streaming`: tours over a world ten times its budget, on a simulated disk.

mod contenders;
mod disk;
mod flight;
mod test_world;

use anyhow::{Context, ensure};
use contenders::{Fifo, Streamed};
use farfield_core::stream::{StreamMode, StreamOptions};
use flight::{Log, TOURS};
use test_world::TestWorld;

use super::{Goal, Report, Run, Settings};

const FRAME_SECONDS: f64 = 1.0 / 60.0;
const DEFAULT_NODES: usize = 5461;
/// The most nodes, since the world takes 150 kB for each in the temporary folder.
const MAX_NODES: usize = 21_845;

/// Each workload's name, and how many times larger than the budget the world is. In the second, the
/// detail that the camera asks for does not fit.
const WORKLOADS: [(&str, u64); 2] = [("tours", 10), ("starved", 40)];

const MODES: [(&str, StreamMode); 3] = [
    ("load-then-unload", StreamMode::LoadThenUnload),
    ("unload-at-once", StreamMode::UnloadAtOnce),
    ("all-resident", StreamMode::AllResident),
];

pub(super) fn run(settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    let workloads = settings.chosen(WORKLOADS.into(), |(name, _)| name)?;
    let nodes = settings.nodes.unwrap_or(DEFAULT_NODES);
    ensure!(
        nodes <= MAX_NODES,
        "this benchmark takes at most {MAX_NODES} nodes, which fill 3.4 GB"
    );
    let levels = ((3 * nodes + 1).ilog(4) - 1).max(3);
    let file =
        tempfile::NamedTempFile::new().context("cannot make a temporary file; set TMPDIR")?;
    let test_world = TestWorld::write(levels, file.path())
        .with_context(|| format!("cannot write {}; set TMPDIR", file.path().display()))?;
    let (info, threads) = (test_world.world.info(), settings.thread_counts()[0]);
    let jobs = settings.jobs(threads);

    for (workload, share) in workloads {
        for (variant, mode) in MODES {
            let mut options = StreamOptions::default();
            (options.mode, options.budget_bytes) = (mode, info.bytes.total / share);
            let log = Log::fly(&mut Streamed::new(&test_world, options, &jobs)?, &test_world)?;
            report.push(
                row(workload, variant, threads, &log).with("budget_bytes", options.budget_bytes),
            );
            add_targets(report, &format!("{workload}, {variant}"), &options, &log);
        }
        if workload == "tours" {
            report.push(row(
                workload,
                "fifo",
                threads,
                &Log::fly(&mut Fifo::new(&test_world, &jobs)?, &test_world)?,
            ));
        }
    }
    report.note(&format!(
        "{TOURS} tours over {} nodes and {} MB, from a simulated disk of 100 MB/s and 5 ms a request. Times are \
         of the frame's thread. `fifo` has no budget and moves no data. A blank time to full detail means \
         that a teleport never reached it.",
        info.nodes,
        info.bytes.total / 1_000_000,
    ));
    Ok(())
}

fn add_targets(report: &mut Report, run: &str, options: &StreamOptions, log: &Log) {
    let mut at_most = |name, measured: Option<f64>, limit| {
        report.target(&format!("{run}: {name}"), measured, Goal::AtMost(limit));
    };
    at_most(
        "peak over budget",
        Some(log.last.peak_bytes as f64 / options.budget_bytes as f64),
        1.0,
    );
    if options.mode == StreamMode::LoadThenUnload {
        at_most("frames with a hole", Some(log.hole_frames.into()), 0.0);
        at_most("process memory after the last tour over the first", memory_growth(log), 1.1);
        at_most(
            "slowest teleport over its ideal",
            run.starts_with("tours").then(|| slowest_teleport(log)),
            1.25,
        );
    }
}

fn row(workload: &str, variant: &str, threads: usize, log: &Log) -> Run {
    let mean_ms = |sum: f64| sum * 1e3 / log.teleports.len() as f64;
    Run::new(workload, variant, threads, &log.times)
        .with("hole_frames", log.last.has_hole.map(|_| log.hole_frames))
        .with("peak_bytes", log.last.peak_bytes)
        .with("loads", log.loads)
        .with("reloads", log.reloads)
        .with("bytes_read", log.last.bytes_read)
        .with(
            "full_detail_ms",
            log.teleports.iter().map(|it| it.seconds).sum::<Option<f64>>().map(mean_ms),
        )
        .with("ideal_ms", mean_ms(log.teleports.iter().map(|it| it.ideal_seconds).sum()))
        .with("memory_growth", memory_growth(log))
}

/// A teleport that never reached full detail is infinitely slow.
fn slowest_teleport(log: &Log) -> f64 {
    let ratios = log
        .teleports
        .iter()
        .map(|it| it.seconds.map_or(f64::INFINITY, |seconds| seconds / it.ideal_seconds));
    ratios.fold(0.0, f64::max)
}

fn memory_growth(log: &Log) -> Option<f64> {
    Some((*log.memory.last()?)? as f64 / log.memory[0]? as f64)
}
