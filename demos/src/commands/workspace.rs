//! The flags of `farfield bake` that say where its work is kept and done.

use std::io;
use std::path::{Path, PathBuf};

use farfield_bake::{BakeOptions, BakeReport, Plan, Scene, WorkspaceOptions};
use farfield_jobs::Jobs;

use crate::output::print;
use crate::progress::Display;
use crate::usage::{has_extension, wrong_usage};

/// The most MiB that a flag takes, so that its bytes cannot overflow.
const MAX_MB: u64 = 1 << 40;

#[derive(clap::Args)]
#[command(next_help_heading = "Large bakes")]
pub(super) struct WorkspaceFlags {
    /// Use at most this much memory, and keep the rest on disk [default: no bound]
    #[arg(long, value_name = "MIB",
        value_parser = clap::value_parser!(u64).range(WorkspaceOptions::MIN_MEMORY_BYTES >> 20..=MAX_MB))]
    memory_mb: Option<u64>,
    /// Where that rest waits [default: the cache, or else the output's folder]
    #[arg(long, value_name = "DIR", requires = "memory_mb")]
    scratch: Option<PathBuf>,
    /// Keep finished work in this folder, and redo only what has changed
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// After the bake, trim the cache to this size
    #[arg(long, value_name = "MIB", requires = "cache", value_parser = clap::value_parser!(u64).range(..=MAX_MB),
        default_value_t = WorkspaceOptions::default().cache_bytes >> 20)]
    cache_mb: u64,
    /// Write the tasks for `farfield bake-task` to run, instead of the world
    #[arg(long, value_name = "PLAN.json", requires = "cache")]
    plan: Option<PathBuf>,
    /// After the plan, wait until standard input is closed, and then finish the bake
    #[arg(long, requires = "plan")]
    wait: bool,
}

impl WorkspaceFlags {
    pub(super) fn options(&self, output: &Path) -> WorkspaceOptions {
        if let Some(plan) =
            self.plan.as_ref().filter(|it| !has_extension(it, &["json"]) || is_other_file(it))
        {
            wrong_usage(format_args!(
                "{} is not a plan; choose a new file that ends in .json",
                plan.display()
            ));
        }
        let mut options = WorkspaceOptions::default();
        options.memory_bytes = self.memory_mb.map(|size| size << 20);
        // The system's folder for temporary files is often in memory, or small.
        let beside_output = Path::new(".").join(output.parent().unwrap_or(output));
        options.scratch_folder =
            self.scratch.clone().or(self.cache.clone()).or(Some(beside_output));
        if let Some(folder) = options.scratch_folder.as_ref().filter(|_| self.memory_mb.is_some()) {
            // Large heightmaps and decompressed buffers wait in temporary files while they are read.
            _ = tempfile::env::override_temp_dir(folder);
        }
        (options.cache, options.cache_bytes) = (self.cache.clone(), self.cache_mb << 20);
        options
    }

    /// Bakes a scene. Returns `None` if only its plan was asked for.
    pub(super) fn bake(
        &self,
        scene: &Scene,
        options: &BakeOptions,
        jobs: &Jobs,
        output: &Path,
        display: Display,
    ) -> anyhow::Result<Option<BakeReport>> {
        let plan = Plan::new(scene, options, jobs, |progress| display.baking(progress))?;
        if let Some(path) = &self.plan {
            plan.save(jobs, path)?;
            display.suspend(|| -> anyhow::Result<()> {
                print(format_args!("The plan is in {}", path.display()))?;
                if self.wait {
                    io::copy(&mut io::stdin(), &mut io::sink())?;
                }
                Ok(())
            })?;
            if !self.wait {
                return Ok(None);
            }
        }
        Ok(Some(plan.bake(jobs, output, |progress| display.baking(progress))?))
    }
}

/// Whether a file exists and has no plan's data beside it, as a tileset that is named by mistake.
fn is_other_file(plan: &Path) -> bool {
    plan.metadata().is_ok_and(|file| file.len() > 0) && !plan.with_added_extension("data").exists()
}
