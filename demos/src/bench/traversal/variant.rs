//! The variants, and the threads and the pace at which each is measured.

use farfield_core::select::SelectOptions;
use farfield_jobs::Jobs;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::bench::{Pace, Settings};

/// What selects the cut.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    Recursive,
    Masked,
    Rayon,
    FlatScan,
    Fast,
    Listed,
    Coherent,
    Copies,
}

impl Variant {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Recursive => "recursive",
            Self::Masked => "recursive-masked",
            Self::Rayon => "rayon",
            Self::FlatScan => "flat-scan",
            Self::Fast => "fast",
            Self::Listed => "fast-listed",
            Self::Coherent => "fast-coherent",
            Self::Copies => "fast-copies",
        }
    }

    pub(super) fn is_baseline(self) -> bool {
        matches!(self, Self::Recursive | Self::Masked | Self::Rayon | Self::FlatScan)
    }

    /// A workload's options, as one of Farfield's variants selects with them.
    pub(super) fn options(self, mut options: SelectOptions) -> SelectOptions {
        options.coherence = self == Self::Coherent;
        options.list_ids = matches!(self, Self::Listed | Self::Coherent);
        options
    }
}

/// A Farfield job pool and a rayon pool with the same number of threads.
pub(super) struct Threads {
    pub(super) jobs: Jobs,
    pub(super) rayon: ThreadPool,
}

impl Threads {
    pub(super) fn new(settings: &Settings, count: usize) -> anyhow::Result<Self> {
        let rayon =
            ThreadPoolBuilder::new().num_threads(count).start_handler(settings.thread_pinner());
        Ok(Self { jobs: settings.jobs(count), rayon: rayon.build()? })
    }
}

/// One row of a workload's results.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) variant: Variant,
    pub(super) pace: Pace,
    pub(super) threads: &'a Threads,
}

impl<'a> Entry<'a> {
    /// Lists all rows. `counts` must be in rising order of threads.
    pub(super) fn all(counts: &'a [Threads]) -> Vec<Self> {
        let (fewest, several) =
            (&counts[..1], &counts[usize::from(counts[0].jobs.threads() == 1)..]);
        let plan = [
            (Variant::Recursive, Pace::BackToBack, fewest),
            (Variant::Masked, Pace::BackToBack, fewest),
            (Variant::FlatScan, Pace::BackToBack, fewest),
            (Variant::Rayon, Pace::BackToBack, counts),
            (Variant::Listed, Pace::BackToBack, counts),
            (Variant::Coherent, Pace::BackToBack, counts),
            (Variant::Fast, Pace::BackToBack, counts),
            (Variant::Copies, Pace::BackToBack, several),
            (Variant::Fast, Pace::Display, counts),
        ];
        let mut entries = Vec::new();
        for (variant, pace, counts) in plan {
            entries.extend(counts.iter().map(|threads| Self { variant, pace, threads }));
        }
        entries
    }

    pub(super) fn name(self) -> String {
        self.pace.name(self.variant.name())
    }

    /// The threads that it may use.
    pub(super) fn thread_count(self) -> usize {
        match self.variant {
            Variant::Recursive | Variant::Masked | Variant::FlatScan => 1,
            _ => self.threads.jobs.threads(),
        }
    }
}
