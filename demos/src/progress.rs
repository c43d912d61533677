//! Shows how far a bake has come, and how long it will still take.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Context;
use farfield_bake::{BakeOptions, BakeReport, Progress, Scene};
use farfield_jobs::Jobs;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::tell;

/// A log gets a line of progress this often.
const SECONDS_PER_LINE: u64 = 30;

/// Progress on standard error: a bar on a terminal, and otherwise a line now and then.
pub(crate) struct Display {
    bar: ProgressBar,
    lines: AtomicU64,
}

impl Display {
    pub(crate) fn new() -> anyhow::Result<Self> {
        let style =
            ProgressStyle::with_template("{prefix:15} {wide_bar} {pos}/{len} {elapsed}{msg}")?;
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, lines: AtomicU64::new(0) })
    }

    #[cfg(feature = "full")]
    pub(crate) fn reading(&self, done: usize, files: usize) {
        self.show("reading files".into(), done as u64, files as u64, String::new());
    }

    pub(crate) fn baking(&self, progress: Progress) {
        let left = progress.time_left.map(|time| format!(", about {} left", HumanDuration(time)));
        self.show(
            format!("baking {}", progress.stage),
            progress.done,
            progress.total,
            left.unwrap_or_default(),
        );
    }

    /// Hides the bar while something else is printed.
    #[cfg(feature = "full")]
    pub(crate) fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    fn show(&self, doing: String, done: u64, total: u64, left: String) {
        let due = self.bar.elapsed().as_secs() / SECONDS_PER_LINE;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            tell!("{doing}: {done}/{total}{left}");
        }
        self.bar.set_prefix(doing);
        self.bar.set_message(left);
        self.bar.set_length(total);
        self.bar.set_position(done);
    }
}

/// Bakes a scene, and shows its progress.
pub(crate) fn bake_with_progress(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
    path: &Path,
) -> anyhow::Result<BakeReport> {
    let display = Display::new()?;
    let baked = farfield_bake::bake(scene, options, jobs, path, |it| display.baking(it));
    baked.with_context(|| format!("cannot bake {}", path.display()))
}
