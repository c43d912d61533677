//! A bake as a graph of pure steps, which run in tasks.
//!
//! A *step* is a value that says all there is to know about a piece of work, and names its inputs
//! by their hashes. Its own hash is its key, so equal keys mean equal results. A *task* is a run
//! of steps that is worth a file in the cache, or a trip to another machine. Steps name each other
//! and never tasks, so how they are grouped changes no result.

mod run;
mod saved;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use ahash::AHashMap;
use farfield_jobs::Jobs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::saved::run_tasks;
use crate::steps::{ImageCache, Step, StepKey};
use crate::workspace::{Blob, Digest, Handle, TaskOutput, Workspace, codec, locked};
use crate::{BakeError, WorkspaceError};

/// A hash of the baker's source. It is a part of every task's key.
const BAKER: &str = env!("FARFIELD_BAKER_HASH");

/// Steps are grouped into tasks of about this many microseconds.
const TASK_MICROSECONDS: u64 = 30_000;

/// A result that cannot be read is made again this many times. A second time is for when another
/// bake trims the cache at that moment.
const MAX_REBUILDS: usize = 2;

/// What a step is expected to take.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub(crate) microseconds: u64,
    pub(crate) memory_bytes: u64,
}

pub(crate) struct PlannedStep {
    pub(crate) key: StepKey,
    pub(crate) estimate: Estimate,
    /// The steps that should be done first. They must have been added.
    pub(crate) needs: Vec<StepKey>,
}

#[derive(Default, Serialize, Deserialize)]
struct Task {
    steps: Vec<StepKey>,
    /// The indices of earlier tasks.
    needs: Vec<usize>,
    estimate: Estimate,
    #[serde(skip)]
    output: Mutex<Option<Arc<TaskOutput>>>,
}

impl Task {
    fn key(&self) -> Digest {
        Digest::of(&codec::encode(&(BAKER, &self.steps)))
    }
}

/// Tasks that need none of each other, as indices.
pub(crate) type Wave = Range<usize>;

pub(crate) struct Graph<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) images: ImageCache,
    tasks: Vec<Task>,
    /// The task of each step, and its place in that.
    places: AHashMap<StepKey, (usize, usize)>,
    /// The values that are a part of a step's result, and were not put into the workspace.
    products: AHashMap<Digest, (StepKey, usize)>,
    /// The memory that the bake holds beside its running tasks.
    pub(crate) held_bytes: u64,
    runs: AtomicU64,
}

impl<'a> Graph<'a> {
    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        let (tasks, places, products, runs) = Default::default();
        let images = ImageCache::new(workspace.memory_bytes);
        Self { workspace, images, tasks, places, products, held_bytes: 0, runs }
    }

    pub(crate) fn step(&self, step: &Step, estimate: Estimate, needs: Vec<StepKey>) -> PlannedStep {
        PlannedStep { key: self.workspace.put(step), estimate, needs }
    }

    /// Groups steps that need none of each other into tasks. A step that is known is skipped.
    ///
    /// Whether a task ends after a step depends on that step alone, so a step that changes, comes or
    /// goes leaves all but the one or two tasks around it as they were.
    pub(crate) fn add(&mut self, steps: impl IntoIterator<Item = PlannedStep>) -> Wave {
        let (first, mut task) = (self.tasks.len(), Task::default());
        for PlannedStep { key, estimate, needs } in steps {
            if self.places.contains_key(&key) {
                continue;
            }
            self.places.insert(key, (self.tasks.len(), task.steps.len()));
            task.steps.push(key);
            task.needs.extend(needs.iter().map(|need| self.places[need].0));
            task.estimate.microseconds += estimate.microseconds;
            task.estimate.memory_bytes = task.estimate.memory_bytes.max(estimate.memory_bytes);
            if (key.0.0 as u64 % TASK_MICROSECONDS) < estimate.microseconds {
                self.tasks.push(std::mem::take(&mut task));
            }
        }
        self.tasks.extend((!task.steps.is_empty()).then_some(task));
        for task in &mut self.tasks[first..] {
            task.needs.sort_unstable();
            task.needs.dedup();
        }
        first..self.tasks.len()
    }

    /// Lets [`get`](Self::get) find a value that is a part of a step's result. Steps that read it
    /// then depend on its content, and not on all that the other step read.
    pub(crate) fn add_product<T>(&mut self, value: Handle<T>, step: StepKey, part: usize) {
        self.products.insert(value.0, (step, part));
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, value: Handle<T>) -> Result<T, BakeError> {
        match self.products.get(&value.0) {
            Some(&(step, part)) => self.part(step, part),
            None => Ok(self.workspace.get(value)?),
        }
    }

    /// One part of a step's result.
    pub(crate) fn part<T: DeserializeOwned>(
        &self,
        step: StepKey,
        part: usize,
    ) -> Result<T, BakeError> {
        Ok(codec::decode(&self.part_bytes(step, part)?)?)
    }

    /// Like [`part`](Self::part), without decoding. If the result is missing or damaged, its task
    /// runs here and now.
    pub(crate) fn part_bytes(&self, step: StepKey, part: usize) -> Result<Vec<u8>, BakeError> {
        let (mut damaged, mut rebuilds) = (None, 0);
        loop {
            let (output, blob) = self.blob(step, part, damaged.as_ref())?;
            match self.workspace.read(&blob) {
                Ok(bytes) => return Ok(bytes.into_owned()),
                Err(error) if rebuilds == MAX_REBUILDS => return Err(error.into()),
                Err(_) => (damaged, rebuilds) = (Some(output), rebuilds + 1),
            }
        }
    }

    pub(crate) fn part_len(&self, step: StepKey, part: usize) -> Result<usize, BakeError> {
        Ok(self.blob(step, part, None)?.1.len())
    }

    fn blob(
        &self,
        step: StepKey,
        part: usize,
        damaged: Option<&Arc<TaskOutput>>,
    ) -> Result<(Arc<TaskOutput>, Blob), BakeError> {
        let &(task, place) = self.places.get(&step).ok_or_else(WorkspaceError::damaged)?;
        let output = self.output(task, damaged, None)?;
        let blob = output.get(place).and_then(|parts| parts.get(part)).cloned();
        Ok((output, blob.ok_or_else(WorkspaceError::damaged)?))
    }

    /// A task's result, from memory, from the cache or by running it. It is never the `damaged`
    /// one. Without `jobs`, the task runs on this thread alone.
    fn output(
        &self,
        task: usize,
        damaged: Option<&Arc<TaskOutput>>,
        jobs: Option<&Jobs>,
    ) -> Result<Arc<TaskOutput>, BakeError> {
        let task = &self.tasks[task];
        let mut known = locked(&task.output);
        match (&*known, damaged) {
            (Some(known), Some(damaged)) if Arc::ptr_eq(known, damaged) => {}
            (Some(known), _) => return Ok(Arc::clone(known)),
            (None, _) => {
                if let Some(cached) = self.workspace.cached(task.key()) {
                    return Ok(Arc::clone(known.insert(Arc::new(cached))));
                }
            }
        }
        let jobs = jobs.cloned().unwrap_or_else(|| Jobs::new(1));
        let steps = task.steps.iter().map(|&step| self.workspace.get(step)?.run(self, &jobs));
        let output = self.workspace.store_output(task.key(), steps)?;
        self.runs.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(Arc::clone(known.insert(Arc::new(output))))
    }
}
