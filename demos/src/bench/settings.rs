//! The flags that all benchmarks share.

use std::iter;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::output::tell;
use clap::builder::RangedU64ValueParser;
use core_affinity::CoreId;
use farfield_core::file::MAX_NODES;
use farfield_jobs::Jobs;

const MAX_THREADS: u64 = 1024;

/// The number of threads available. It is read once, because a pinned thread sees only its own
/// core.
static MACHINE_THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
static CORES: LazyLock<Vec<CoreId>> =
    LazyLock::new(|| core_affinity::get_core_ids().unwrap_or_default());

/// How to measure, and where the results go.
#[derive(clap::Args, Debug)]
pub(super) struct Settings {
    /// Print JSON in place of the table
    #[arg(long, global = true)]
    pub(super) json: bool,
    /// Thread counts [default: the powers of two up to this machine's, and that]
    #[arg(long, global = true, value_name = "1,2,4", value_delimiter = ',',
        value_parser = count(MAX_THREADS))]
    threads: Vec<usize>,
    /// One size for all workloads, in place of the sweep
    #[arg(long, global = true, value_name = "N", value_parser = count(MAX_NODES as u64))]
    pub(super) nodes: Option<usize>,
    /// Keep each thread on one core
    #[arg(long, global = true)]
    pub(super) pin: bool,
    /// Only these workloads
    #[arg(long, global = true, value_name = "NAME,NAME", value_delimiter = ',')]
    workload: Vec<String>,
    /// Put the results in this machine's JSON file in DIR, and an SVG chart beside it
    #[arg(long, global = true, value_name = "DIR")]
    pub(super) save: Option<PathBuf>,
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most)
}

/// Makes a usage error, on which [`Bench::run`](super::Bench::run) ends the program as for any
/// other bad flag.
fn wrong_usage(message: String) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, message + "\n").into()
}

impl Settings {
    /// The threads that this process may use, which is what [`Jobs::default`] takes.
    pub(super) fn machine_threads() -> usize {
        *MACHINE_THREADS
    }

    /// The thread counts to measure, rising.
    pub(super) fn thread_counts(&self) -> Vec<usize> {
        let mut counts = self.threads.clone();
        if counts.is_empty() {
            let most = Self::machine_threads();
            counts.extend(iter::successors(Some(1), |&n| (n < most).then(|| most.min(2 * n))));
        }
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// Workers for one thread count, pinned if the user asked.
    pub(super) fn jobs(&self, threads: usize) -> Jobs {
        let place = self.thread_pinner();
        place(0);
        Jobs::with_setup(threads, place)
    }

    /// Returns a function that pins the calling thread to a core by the thread's number, if the
    /// user asked for pinning.
    pub(super) fn thread_pinner(&self) -> impl Fn(usize) + Send + Sync + use<> {
        let cores = if self.pin { &CORES[..] } else { &[] };
        move |thread| {
            if let Some(&core) = cores.iter().cycle().nth(thread)
                && !core_affinity::set_for_current(core)
            {
                tell!("warning: thread {thread} could not be pinned");
            }
        }
    }

    /// Refuses a size beyond a benchmark's own limit.
    pub(super) fn limit_nodes(&self, most: usize) -> anyhow::Result<()> {
        if self.nodes > Some(most) {
            return Err(wrong_usage(format!("this benchmark takes --nodes up to {most}")));
        }
        Ok(())
    }

    /// Returns those of a benchmark's workloads that the user asked for.
    pub(super) fn chosen<T>(
        &self,
        mut all: Vec<T>,
        name: impl Fn(&T) -> &str,
    ) -> anyhow::Result<Vec<T>> {
        let names = Vec::from_iter(all.iter().map(&name));
        if let Some(asked) = self.workload.iter().find(|asked| !names.contains(&asked.as_str())) {
            return Err(wrong_usage(format!(
                "no workload is named {asked}: try {}",
                names.join(", ")
            )));
        }
        all.retain(|one| self.workload.is_empty() || self.workload.iter().any(|w| w == name(one)));
        Ok(all)
    }
}
