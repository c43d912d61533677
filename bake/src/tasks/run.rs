//! Runs tasks on this machine's threads, within its bound on memory.

use std::cmp::Reverse;
use std::fmt::Display;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use farfield_jobs::Jobs;

use super::{Graph, Task, Wave};
use crate::report::ProgressCounter;
use crate::workspace::locked;
use crate::{BakeError, InputError, Stage};

/// The tasks of a wave that have not started, and what those that have are using.
struct Queue {
    /// The longest task is the last.
    waiting: Vec<usize>,
    used_bytes: u64,
    failure: Option<BakeError>,
}

/// Gives a task's memory back when it ends, even by a panic.
struct Reservation<'a> {
    queue: &'a (Mutex<Queue>, Condvar),
    bytes: u64,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        locked(&self.queue.0).used_bytes -= self.bytes;
        self.queue.1.notify_all();
    }
}

impl Graph<'_> {
    /// The number of all tasks, and of the times that one was run here.
    pub(crate) fn task_counts(&self) -> (u64, u64) {
        (self.tasks.len() as u64, self.runs.load(Ordering::Relaxed))
    }

    /// The memory that tasks may use together.
    fn free_bytes(&self) -> u64 {
        self.workspace.memory_bytes.unwrap_or(u64::MAX).saturating_sub(self.held_bytes)
    }

    /// Refuses work that would pass the bound on memory even if it ran alone.
    pub(crate) fn check_memory(&self, bytes: u64, item: impl Display) -> Result<(), InputError> {
        if bytes <= self.free_bytes() {
            return Ok(());
        }
        let needed = (bytes + self.held_bytes).div_ceil(1 << 20);
        let cause = format!("baking it takes about {needed} MiB of memory; raise the bound");
        Err(InputError::new(item, cause))
    }

    /// Runs what the cache lacks of some waves, one after another.
    pub(crate) fn run(
        &self,
        waves: &[(Stage, Wave)],
        jobs: &Jobs,
        progress: &ProgressCounter,
    ) -> Result<(), BakeError> {
        self.workspace.check()?;
        let missing = Vec::from_iter(waves.iter().map(|(_, wave)| self.missing(wave, jobs)));
        let tasks = missing.iter().flatten().map(|&task| &self.tasks[task]);
        progress.expect(tasks.map(|task| task.estimate.microseconds).sum());
        let mut entered = None;
        for (&(stage, ref wave), missing) in waves.iter().zip(missing) {
            if entered.replace(stage) != Some(stage) {
                let of_stage = waves.iter().filter(|other| other.0 == stage);
                progress.enter(stage, self.step_count(of_stage.flat_map(|other| other.1.clone())));
            }
            let cached = self.step_count(wave.clone()) - self.step_count(missing.iter().copied());
            progress.advance(cached, 0);
            self.run_wave(missing, jobs, progress)?;
        }
        Ok(())
    }

    fn step_count(&self, tasks: impl Iterator<Item = usize>) -> usize {
        tasks.map(|task| self.tasks[task].steps.len()).sum()
    }

    /// Looks for tasks in the cache, and returns those that it lacks.
    pub(super) fn missing(&self, wave: &Wave, jobs: &Jobs) -> Vec<usize> {
        let is_found = jobs.map(&self.tasks[wave.clone()], |task: &Task| {
            let mut output = locked(&task.output);
            *output = output.take().or_else(|| self.workspace.cached(task.key()).map(Arc::new));
            output.is_some()
        });
        wave.clone().zip(is_found).filter(|(_, is_found)| !is_found).map(|it| it.0).collect()
    }

    fn run_wave(
        &self,
        mut waiting: Vec<usize>,
        jobs: &Jobs,
        progress: &ProgressCounter,
    ) -> Result<(), BakeError> {
        let run = |task: usize, jobs| {
            self.output(task, None, jobs)?;
            progress.advance(self.tasks[task].steps.len(), self.tasks[task].estimate.microseconds);
            Ok(())
        };
        // Only a task that is alone may use the threads itself. Otherwise a thread that helps out
        // while it waits could come to wait for the memory that it holds.
        if let [task] = waiting[..] {
            return run(task, Some(jobs));
        }
        waiting.sort_by_key(|&task| (self.tasks[task].estimate.microseconds, Reverse(task)));
        let turns = vec![(); waiting.len()];
        let queue = (Mutex::new(Queue { waiting, used_bytes: 0, failure: None }), Condvar::new());
        // Each thread empties the queue, whichever share of the loop it was given.
        jobs.for_each(&turns, |()| {
            while let Some((task, _reservation)) = self.next(&queue) {
                if let Err(error) = run(task, None) {
                    let mut queue = locked(&queue.0);
                    queue.waiting.clear();
                    queue.failure.get_or_insert(error);
                }
            }
        });
        locked(&queue.0).failure.take().map_or(Ok(()), Err)
    }

    /// Takes the longest task, as soon as there is memory for it.
    fn next<'a>(&self, queue: &'a (Mutex<Queue>, Condvar)) -> Option<(usize, Reservation<'a>)> {
        let bytes_of = |task: usize| self.tasks[task].estimate.memory_bytes;
        let must_wait = |queue: &mut Queue| {
            let is_over = |&task| queue.used_bytes + bytes_of(task) > self.free_bytes();
            queue.used_bytes > 0 && queue.waiting.last().is_some_and(is_over)
        };
        let mut state =
            queue.1.wait_while(locked(&queue.0), must_wait).unwrap_or_else(PoisonError::into_inner);
        let task = state.waiting.pop()?;
        state.used_bytes += bytes_of(task);
        Some((task, Reservation { queue, bytes: bytes_of(task) }))
    }
}
