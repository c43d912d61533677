//! Compiles pipelines on background threads, before any frame needs them.

use std::collections::VecDeque;
use std::sync::Arc;

use farfield_jobs::Jobs;
use parking_lot::{Mutex, RwLock};

use super::shared_pipelines::SharedPipeline;
use crate::error::Result;

/// The most background tasks that compile at once. The other background threads stay free to read.
const MAX_TASKS: usize = 4;

pub(crate) struct BackgroundCompiler {
    jobs: Jobs,
    /// The pipelines to compile and to keep.
    pipelines: Vec<Arc<SharedPipeline>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    /// A task holds this for reading as long as it holds a pipeline, and with it the device.
    holding: RwLock<()>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Arc<SharedPipeline>>,
    /// The number of tasks that have been spawned and have not ended.
    tasks: usize,
}

impl BackgroundCompiler {
    pub(crate) fn new(jobs: &Jobs) -> Self {
        Self { jobs: jobs.clone(), pipelines: Vec::new(), shared: Arc::default() }
    }

    /// Starts to compile these pipelines in their order, in place of those that it was given before.
    pub(crate) fn start(&mut self, pipelines: Vec<Arc<SharedPipeline>>) {
        let mut queue = self.shared.queue.lock();
        queue.waiting = pipelines.iter().filter(|it| !it.is_compiled()).cloned().collect();
        // Half of the processor is left to the frames.
        let tasks = (self.jobs.threads() / 2).clamp(1, MAX_TASKS).min(queue.waiting.len());
        let added = tasks.saturating_sub(queue.tasks);
        queue.tasks += added;
        drop(queue);
        self.pipelines = pipelines;
        for shared in std::iter::repeat_n(self.shared.clone(), added) {
            self.jobs.spawn_background(move || while shared.compile_next() {});
        }
    }

    /// Compiles whatever is left, on the threads that run loops too.
    pub(crate) fn finish(&self) -> Result<()> {
        let left = Vec::from_iter(self.pipelines.iter().filter(|it| !it.is_compiled()).cloned());
        self.shared.queue.lock().waiting.clear();
        SharedPipeline::compile_all(&left, &self.jobs)
    }
}

impl Shared {
    /// Returns false if none is left, and the task must end.
    fn compile_next(&self) -> bool {
        let _holding = self.holding.read();
        let mut queue = self.queue.lock();
        let Some(pipeline) = queue.waiting.pop_front() else {
            queue.tasks -= 1;
            return false;
        };
        drop(queue);
        // A frame that needs the pipeline tries again, and reports the error.
        _ = pipeline.compile();
        true
    }
}

impl Drop for BackgroundCompiler {
    /// Waits for the pipelines that are being compiled, so that the device can be closed next.
    fn drop(&mut self) {
        self.shared.queue.lock().waiting.clear();
        drop(self.shared.holding.write());
    }
}
