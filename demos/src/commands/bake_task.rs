//! `farfield bake-task`: a part of a planned bake, for a scheduler to run on any machine.

use std::path::PathBuf;

use farfield_bake::{WorkspaceOptions, run_tasks};
use farfield_jobs::Jobs;

/// The arguments of `farfield bake-task`.
#[derive(clap::Args)]
pub struct Args {
    /// The file that `farfield bake --plan` wrote
    #[arg(value_name = "PLAN.json")]
    plan: PathBuf,
    /// The tasks to run, one after another
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<String>,
    /// The bake's cache, which gets the results
    #[arg(long, value_name = "DIR")]
    cache: PathBuf,
    /// Threads for the few tasks that can use several [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Args {
    /// Runs the tasks, and prints nothing.
    pub fn run(self) -> anyhow::Result<()> {
        let mut options = WorkspaceOptions::default();
        options.cache = Some(self.cache);
        let jobs = self.threads.map_or_else(Jobs::default, |threads| Jobs::new(threads.into()));
        Ok(run_tasks(&self.plan, &self.keys, &options, &jobs)?)
    }
}
