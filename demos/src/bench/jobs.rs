//! `bench jobs`: what a parallel loop costs, beside rayon's and beside one task for each item.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use anyhow::ensure;
use bevy_tasks::{TaskPool, TaskPoolBuilder};
use farfield_jobs::{Graph, JobId, Jobs};
use rayon::prelude::*;

use super::{Goal, Pace, Report, Run, Samples, Settings};

const ITEMS: usize = 2048;

/// Variants take turns this often, so that a busy moment of the machine falls on all of them.
const ROUNDS: usize = 10;

/// The jobs in each of a graph's three stages.
const GRAPH_WIDTH: usize = 8;

struct Workload {
    name: &'static str,
    /// The steps of work in an item, given its place from 0 to 1. A step takes about 2 ns.
    steps: fn(f64) -> u32,
}

const WORKLOADS: [Workload; 3] = [
    Workload { name: "empty", steps: |_| 0 },
    Workload { name: "even", steps: |_| 256 },
    // A sixteenth of the items, all in one place, hold nine tenths of the work.
    Workload { name: "skewed", steps: |at| if (0.25..0.3125).contains(&at) { 3686 } else { 27 } },
];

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
            self.grind();
        }
    }

    /// Not inlined, so that all variants run the very same instructions.
    #[inline(never)]
    fn grind(&mut self) {
        let step = |value: u64, _| (value ^ value >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.value = (0..self.steps).fold(self.value, step) >> 1;
    }
}

enum Variant {
    Serial,
    Loop(Jobs),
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
        let rayon = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let (place, started) = (settings.placer(), Arc::new(std::sync::Mutex::new(1..)));
        let number = move || started.lock().ok().and_then(|mut next| next.next()).unwrap_or(0);
        let tasks = TaskPoolBuilder::new().num_threads(threads - 1);
        Ok(vec![
            Self::Loop(jobs.clone()),
            Self::Graph(jobs, graph, ids),
            Self::Rayon(rayon.start_handler(settings.placer()).build()?),
            Self::TaskPerItem(tasks.on_thread_spawn(move || place(number())).build()),
        ])
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Loop(_) => "farfield",
            Self::Graph(..) => "farfield-graph",
            Self::Rayon(_) => "rayon",
            Self::TaskPerItem(_) => "task-per-item",
        }
    }

    fn visit(&self, items: &mut [Item]) {
        match self {
            Self::Serial => items.iter_mut().for_each(Item::work),
            Self::Loop(jobs) => jobs.for_each_mut(items, |_, item| item.work()),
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
    let count = settings.nodes.unwrap_or(ITEMS);
    let thread_counts = settings.thread_counts();
    for workload in settings.chosen(WORKLOADS.into(), |workload| workload.name)? {
        eprintln!("measuring {}", workload.name);
        let item = |n| Item { steps: (workload.steps)(n as f64 / count as f64), value: n as u64 };
        let items = Vec::from_iter((0..count).map(item));
        measure(workload.name, &items, &[Variant::Serial], 1, report)?;
        for &threads in &thread_counts {
            measure(workload.name, &items, &Variant::all(settings, threads)?, threads, report)?;
        }
        let (name, most) = (workload.name, thread_counts[thread_counts.len() - 1]);
        let ratio = report.ratio((name, "farfield", most), (name, "rayon", most));
        report.target(
            &format!("{name}: time over rayon's, {most} threads"),
            ratio,
            Goal::AtMost(1.0),
        );
    }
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
        let frames = (frames * ITEMS / items.len()).clamp(1, frames);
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
            // The share that would explain the time by Amdahl's law (Karp and Flatt 1990).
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
