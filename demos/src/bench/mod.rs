//! `farfield bench`. Each benchmark takes the [`Settings`] and fills a [`Report`].

mod chart;
mod jobs;
mod machine;
mod report;
mod settings;
mod timing;

use std::io::{self, Write};

pub use machine::Machine;
pub use report::{Goal, Report, Run};
pub use settings::Settings;
pub use timing::{Pace, Samples};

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
    /// Parallel loops and job graphs, against rayon and plain bevy_tasks
    Jobs,
}

impl Bench {
    /// Runs the benchmark and prints its report.
    pub fn run(self) -> anyhow::Result<()> {
        let Self { benchmark, settings } = self;
        if cfg!(debug_assertions) {
            eprintln!("warning: this build has debug checks; for true figures use --release");
        }
        let mut report = Report::new(Machine::detect());
        let (name, outcome) = match benchmark {
            Benchmark::Jobs => ("jobs", jobs::run(&settings, &mut report)),
        };
        outcome?;
        let text =
            if settings.json { serde_json::to_string_pretty(&report)? } else { report.to_string() };
        writeln!(io::stdout(), "{text}")?;
        settings.save.map_or(Ok(()), |folder| report.save(&folder, name))
    }
}
