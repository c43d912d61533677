//! Shows how far a bake has come.

use std::path::Path;

use anyhow::Context;
use farfield_bake::{BakeOptions, BakeReport, Scene};
use farfield_jobs::Jobs;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Bakes a scene, with a progress bar on standard error if that is a terminal.
pub(crate) fn bake_with_progress(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
    path: &Path,
) -> anyhow::Result<BakeReport> {
    let style = ProgressStyle::with_template("baking {msg:8} {wide_bar} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
    let baked = farfield_bake::bake(scene, options, jobs, path, |progress| {
        bar.set_message(progress.stage.to_string());
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    baked.with_context(|| format!("cannot bake {}", path.display()))
}
