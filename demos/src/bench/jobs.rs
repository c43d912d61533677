//! `bench jobs`: what a parallel loop costs, beside rayon's and beside one task for each item.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::ensure;
use bevy_tasks::{TaskPool, TaskPoolBuilder};
use farfield_jobs::{Executor, Graph, JobId, Jobs, Task};
use rayon::prelude::*;

use super::{Goal, Pace, Report, Run, RunKey, Samples, Settings};
use crate::output::tell;

const ITEMS: usize = 2048;

/// A task for each of more items than this takes too long and too much memory.
const MAX_ITEMS: usize = 1 << 20;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

/// The jobs in each of a graph's three stages.
const GRAPH_WIDTH: usize = 8;

struct Workload {
    name: &'static str,
    items: usize,
    /// The steps of work in an item, given its place from 0 to 1. A step takes about 2 ns.
    steps: fn(f64) -> u32,
}

const WORKLOADS: [Workload; 5] = [
    Workload { name: "empty", items: ITEMS, steps: |_| 0 },
    Workload { name: "even", items: ITEMS, steps: |_| 256 },
    Workload { name: "skewed", items: ITEMS, steps: skewed },
    Workload { name: "even-128", items: 128, steps: |_| 256 },
    Workload { name: "even-32k", items: 32_768, steps: |_| 256 },
];

/// A sixteenth of the items, all in one place, hold nine tenths of the work.
fn skewed(place: f64) -> u32 {
    if (0.25..0.3125).contains(&place) { 3686 } else { 27 }
}

/// A game's rayon pool, lent to Farfield.
struct RayonHost {
    pool: rayon::ThreadPool,
    workers: usize,
}

impl Executor for RayonHost {
    fn workers(&self) -> usize {
        self.workers
    }

    fn spawn(&self, task: Task) {
        self.pool.spawn(task);
    }

    fn spawn_background(&self, task: Task) {
        std::thread::spawn(task);
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Item {
    steps: u32,
    value: u64,
}

impl Item {
    /// Every visit changes the value, so one that is lost or repeated shows in the result.
    fn work(&mut self) {
        self.value = black_box(self.value) + 1;
        if self.steps > 0 {
            self.compute();
        }
    }

    /// Does the item's steps of arithmetic. It is not inlined, so that all variants run the very
    /// same instructions.
    #[inline(never)]
    fn compute(&mut self) {
        let step = |value: u64, _| (value ^ value >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.value = (0..self.steps).fold(self.value, step) >> 1;
    }
}

enum Variant {
    Serial,
    Loop(Jobs),
    Hosted(Jobs),
    /// Three stages of jobs, each waiting for the whole stage before.
    Graph(Jobs, Graph, Vec<JobId>),
    Rayon(rayon::ThreadPool),
    TaskPerItem(TaskPool),
}

impl Variant {
    fn all(settings: &Settings, threads: usize) -> anyhow::Result<Vec<Self>> {
        let (mut graph, mut ids) = (Graph::new(), Vec::new());
        for stage in 0..3_usize {
            let before = ids[stage.saturating_sub(1) * GRAPH_WIDTH..].to_vec();
            ids.extend((0..GRAPH_WIDTH).map(|_| graph.add("stage", &before)));
        }
        let jobs = settings.jobs(threads);
        let rayon = |first: usize| {
            let (place, pool) = (settings.thread_pinner(), rayon::ThreadPoolBuilder::new());
            let pool = pool.num_threads((threads - first).max(1));
            pool.start_handler(move |worker| place(first + worker)).build()
        };
        let (place, started) = (settings.thread_pinner(), AtomicUsize::new(1));
        let tasks = TaskPoolBuilder::new().num_threads(threads - 1);
        let tasks = tasks.on_thread_spawn(move || place(started.fetch_add(1, Ordering::Relaxed)));
        Ok(vec![
            Self::Loop(jobs.clone()),
            Self::Rayon(rayon(0)?),
            Self::Hosted(Jobs::with_executor(RayonHost { pool: rayon(1)?, workers: threads - 1 })),
            Self::Graph(jobs, graph, ids),
            Self::TaskPerItem(tasks.build()),
        ])
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Loop(_) => "farfield",
            Self::Hosted(_) => "farfield-on-rayon",
            Self::Graph(..) => "farfield-graph",
            Self::Rayon(_) => "rayon",
            Self::TaskPerItem(_) => "task-per-item",
        }
    }

    fn visit(&self, items: &mut [Item]) {
        match self {
            Self::Serial => items.iter_mut().for_each(Item::work),
            Self::Loop(jobs) | Self::Hosted(jobs) => {
                jobs.for_each_mut(items, |_, item| item.work())
            }
            Self::Graph(jobs, graph, ids) => {
                let shares = ids.iter().zip(items.chunks_mut(items.len().div_ceil(ids.len())));
                let run = shares.fold(graph.bind(ids[0], || ()), |run, (&job, share)| {
                    run.bind(job, || share.iter_mut().for_each(Item::work))
                });
                run.run(jobs);
            }
            Self::Rayon(_) => items.par_iter_mut().for_each(Item::work),
            Self::TaskPerItem(pool) => {
                pool.scope(|scope| {
                    items.iter_mut().for_each(|item| scope.spawn(async { item.work() }));
                });
            }
        }
    }

    fn play(&self, items: &mut [Item], frames: usize, pace: Pace, times: &mut Samples) {
        let mut play = || {
            for _ in 0..frames {
                let start = Instant::now();
                times.time(|| self.visit(items));
                pace.wait(start);
            }
        };
        // Inside its pool rayon is at its best: the caller works too, and hands nothing over.
        if let Self::Rayon(pool) = self { pool.install(play) } else { play() }
    }
}

pub(super) fn run(settings: &Settings, report: &mut Report) -> anyhow::Result<()> {
    settings.limit_nodes(MAX_ITEMS)?;
    let mut workloads = Vec::from(WORKLOADS);
    workloads.retain(|workload| settings.nodes.is_none() || workload.items == ITEMS);
    let thread_counts = settings.thread_counts();
    for workload in settings.chosen(workloads, |workload| workload.name)? {
        tell!("measuring {}", workload.name);
        let count = settings.nodes.unwrap_or(workload.items);
        let item = |n| Item { steps: (workload.steps)(n as f64 / count as f64), value: n as u64 };
        let items = Vec::from_iter((0..count).map(item));
        measure(workload.name, &items, &[Variant::Serial], 1, report)?;
        for &threads in &thread_counts {
            measure(workload.name, &items, &Variant::all(settings, threads)?, threads, report)?;
        }
        let (name, most) = (workload.name, thread_counts[thread_counts.len() - 1]);
        let ratio = report
            .ratio(RunKey::new(name, "farfield", most), RunKey::new(name, "rayon", most))
            .filter(|_| count == ITEMS);
        report.target(
            &format!("{name}: time over rayon's, {most} threads"),
            ratio,
            Goal::AtMost(1.0),
        );
        let all = Settings::machine_threads();
        let paced = report.ratio(
            RunKey::new(name, "farfield-paced", all),
            RunKey::new(name, "farfield-paced", 1),
        );
        let title = format!("{name}: paced time of {all} threads over 1");
        report.target(&title, paced, Goal::AtMost(1.1));
    }
    report.note(
        "rayon is called from inside its pool, where the caller works too. farfield-on-rayon is the \
         same loop on rayon's threads, farfield-graph runs the items as three stages of eight jobs, \
         and task-per-item is a plain bevy_tasks scope.",
    );
    Ok(())
}

fn measure(
    workload: &str,
    items: &[Item],
    variants: &[Variant],
    threads: usize,
    report: &mut Report,
) -> anyhow::Result<()> {
    for (pace, frames) in [(Pace::BackToBack, 30), (Pace::Display, 5)] {
        let frames = (frames * ITEMS / items.len()).clamp(2, frames);
        let mut expected = items.to_vec();
        (0..frames).for_each(|_| Variant::Serial.visit(&mut expected));
        let is_loop = |variant: &&Variant| matches!(variant, Variant::Loop(_) | Variant::Rayon(_));
        let variants =
            variants.iter().filter(|variant| pace == Pace::BackToBack || is_loop(variant));
        let mut runs = Vec::from_iter(variants.map(|variant| (variant, Samples::default())));
        for _ in 0..ROUNDS {
            for (variant, times) in &mut runs {
                let mut items = items.to_vec();
                variant.play(&mut items, frames, pace, times);
                ensure!(items == expected, "{} gave a wrong result for {workload}", variant.name());
            }
        }
        for (variant, times) in runs {
            let name = pace.name(variant.name());
            let run = Run::new(workload, &name, threads, &times).with("items", items.len());
            let (time, alone) = (run.median_us, report.median_us(workload, &name, 1));
            // The serial share is the one that would explain the time by Amdahl's law (Karp and
            // Flatt 1990).
            let count = threads as f64;
            let serial_share = alone.map(|alone| (time / alone * count - 1.0) / (count - 1.0));
            report.push(
                run.with("items_per_second", (items.len() as f64 / time * 1e6) as u64)
                    .with_efficiency(alone)
                    .with("serial_share", serial_share.map(|share| share.clamp(0.0, 1.0))),
            );
        }
    }
    Ok(())
}
