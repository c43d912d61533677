//! The pipelines that all passes and renderers of a device share.
//!
//! Asking for a pipeline only describes it. It is compiled later, by whichever thread needs it first.

use std::sync::{Arc, OnceLock, Weak};

use ash::vk::{self, ShaderStageFlags};
use farfield_jobs::Jobs;
use parking_lot::Mutex;

use super::pipeline::{GraphicsState, Program, Settings};
use super::shader::ShaderRef;
use super::{Device, Owned};
use crate::error::Result;

/// A pipeline that may not have been compiled yet.
pub(crate) struct SharedPipeline {
    program: Arc<Program>,
    constants: Vec<u32>,
    colors: Vec<vk::Format>,
    state: Option<GraphicsState>,
    compiled: OnceLock<Owned<vk::Pipeline>>,
    /// Held by the thread that is compiling it.
    compiling: Mutex<()>,
}

impl SharedPipeline {
    pub(super) fn settings(&self) -> Settings<'_> {
        Settings { constants: &self.constants, colors: &self.colors, state: self.state }
    }

    pub(crate) fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    /// # Panics
    /// If it has not been compiled.
    pub(super) fn raw(&self) -> vk::Pipeline {
        self.compiled.get().expect("pipelines are compiled before they are recorded").raw
    }

    /// Compiles it, or waits for the thread that is doing so. After an error it can be tried again.
    pub(crate) fn compile(&self) -> Result<()> {
        let _compiling = self.compiling.lock();
        if !self.is_compiled() {
            let compiled = self.program.compile(self.settings())?;
            self.compiled.get_or_init(|| compiled);
        }
        Ok(())
    }

    /// Compiles pipelines side by side, on the threads of `jobs`.
    pub(crate) fn compile_all(pipelines: &[Arc<Self>], jobs: &Jobs) -> Result<()> {
        jobs.with_min_batch(1).map(pipelines, |pipeline| pipeline.compile()).into_iter().collect()
    }
}

/// Finds the programs and pipelines that something still holds. It does not keep them alive, since
/// they keep the device alive.
#[derive(Default)]
pub(crate) struct SharedPipelines {
    programs: Mutex<Vec<Weak<Program>>>,
    pipelines: Mutex<Vec<Weak<SharedPipeline>>>,
}

impl SharedPipelines {
    /// All pipelines, in the order in which they were first asked for.
    pub(crate) fn all(&self) -> Vec<Arc<SharedPipeline>> {
        self.pipelines.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn program(
        &self,
        device: &Arc<Device>,
        shaders: &[(ShaderStageFlags, ShaderRef)],
    ) -> Result<Arc<Program>> {
        let key = Program::key_of(shaders);
        find_or_add(&self.programs, |known| known.key == key, || Program::new(device, shaders))
    }

    pub(super) fn pipeline(
        &self,
        program: &Arc<Program>,
        settings: Settings,
    ) -> Result<Arc<SharedPipeline>> {
        let is_wanted = |known: &SharedPipeline| {
            Arc::ptr_eq(&known.program, program) && known.settings() == settings
        };
        find_or_add(&self.pipelines, is_wanted, || {
            Ok(SharedPipeline {
                program: program.clone(),
                constants: settings.constants.to_vec(),
                colors: settings.colors.to_vec(),
                state: settings.state,
                compiled: OnceLock::new(),
                compiling: Mutex::new(()),
            })
        })
    }
}

fn find_or_add<T>(
    all: &Mutex<Vec<Weak<T>>>,
    is_wanted: impl Fn(&T) -> bool,
    make: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    let mut all = all.lock();
    if let Some(known) = all.iter().filter_map(Weak::upgrade).find(|known| is_wanted(known)) {
        return Ok(known);
    }
    all.retain(|known| known.strong_count() > 0);
    let new = Arc::new(make()?);
    all.push(Arc::downgrade(&new));
    Ok(new)
}
