//! `farfield bench`. Each benchmark takes the [`Settings`] and fills a [`Report`].

mod bake;
mod bake_baseline;
mod bake_scenes;
mod chart;
mod crowd;
mod frame;
mod jobs;
mod large_bake;
mod lights;
mod machine;
mod memory;
mod objects;
mod peers;
mod queries;
mod report;
mod save;
mod settings;
mod streaming;
mod test_bed;
mod timing;
mod traversal;

use std::path::PathBuf;

use farfield_bake::{BakeOptions, Scene};
use farfield_core::file::World;
use farfield_jobs::Jobs;

use crate::output::{print, tell};
use machine::Machine;
use report::{Goal, Report, Run, RunKey};
use settings::Settings;
use timing::{Pace, Samples};

/// Measure speed and memory on this machine
#[derive(clap::Args)]
pub struct Bench {
    #[command(subcommand)]
    benchmark: Benchmark,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// HLOD selection, against recursion, rayon and a flat scan
    Traversal {
        /// Measure this baked world in place of the generated forests
        #[arg(long, value_name = "FILE", conflicts_with = "nodes")]
        world: Option<PathBuf>,
    },
    /// All that the CPU does in a frame, on the continent with 100,000 moving units
    Frame(frame::Args),
    /// Baking by objects and threads, and the size of proxies
    Bake(bake::Args),
    /// Baking 100 million triangles within a bound on memory, and baking again after one edit
    LargeBake(large_bake::Args),
    /// Parallel loops and job graphs, against rayon and plain bevy_tasks
    Jobs,
    /// Streaming under a budget from a simulated disk, against first in, first out
    Streaming,
    /// How much of a tight budget holds assets on the GPU, with and without streamed mipmaps
    Memory(memory::Args),
    /// Crowds, against CPU skeletons with a draw for each unit, and against meshes alone
    Crowd(crowd::Args),
    /// Each lighting path, from 1 to 4,096 lights
    Lights(test_bed::Args),
    /// Dynamic objects: draw calls, uploads and CPU time with none, 1% and all of them moving
    Objects(test_bed::Args),
    /// Ground heights for a crowd, and finding an object by name
    Queries,
    /// Selection against OpenSceneGraph, Bevy and 3d-tiles-renderer. `make bench-peers` builds them and runs this
    Peers(peers::Programs),
}

impl Bench {
    /// Runs the benchmark and prints its report.
    pub fn run(self) -> anyhow::Result<()> {
        let Self { benchmark, settings } = self;
        if cfg!(debug_assertions) {
            tell!("warning: this build has debug checks; for true figures use --release");
        }
        let mut report = Report::new(Machine::detect());
        let (name, outcome) = match benchmark {
            Benchmark::Traversal { world: None } => {
                ("traversal", traversal::run(&settings, None, &mut report))
            }
            Benchmark::Traversal { world } => {
                ("world", traversal::run(&settings, world.as_deref(), &mut report))
            }
            Benchmark::Peers(programs) => ("peers", peers::run(programs, &settings, &mut report)),
            Benchmark::Frame(args) => ("frame", frame::run(&args, &settings, &mut report)),
            Benchmark::Queries => ("queries", queries::run(&settings, &mut report)),
            Benchmark::Streaming => ("streaming", streaming::run(&settings, &mut report)),
            Benchmark::Memory(args) => ("memory", memory::run(&args, &settings, &mut report)),
            Benchmark::Bake(args) => ("bake", bake::run(&args, &settings, &mut report)),
            Benchmark::LargeBake(args) => {
                ("large-bake", large_bake::run(&args, &settings, &mut report))
            }
            Benchmark::Crowd(args) => ("crowd", crowd::run(&args, &settings, &mut report)),
            Benchmark::Lights(args) => ("lights", lights::run(&args, &settings, &mut report)),
            Benchmark::Objects(args) => ("objects", objects::run(&args, &settings, &mut report)),
            Benchmark::Jobs => ("jobs", jobs::run(&settings, &mut report)),
        };
        if let Some(usage) = outcome.as_ref().err().and_then(|e| e.downcast_ref::<clap::Error>()) {
            usage.exit();
        }
        outcome?;
        let text =
            if settings.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
        print(text)?;
        settings.save.map_or(Ok(()), |folder| report.save(&folder, name))
    }
}

/// A scene, baked into a world that is in memory.
pub(crate) fn baked(source: &Scene, jobs: &Jobs) -> anyhow::Result<World> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("bench.ffworld");
    farfield_bake::bake(source, &BakeOptions::default(), jobs, &path, |_| {})?;
    Ok(World::from_source(std::fs::read(path)?)?)
}
