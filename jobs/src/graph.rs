//! Jobs with dependencies. A graph is built once, and run with fresh closures every frame.

use std::collections::VecDeque;
use std::fmt;

use crate::Jobs;
use crate::fork::Fork;
use crate::sync::Mutex;

/// A job of one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(usize);

/// Why a dependency was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The dependency would make a cycle. Each of the named jobs would wait for the one before, and
    /// the first for the last.
    #[error("these jobs would wait for each other in a circle: {}", .0.join(", "))]
    Cycle(Vec<&'static str>),
}

#[derive(Clone, Debug)]
struct Job {
    name: &'static str,
    waits_for: usize,
    dependents: Vec<usize>,
}

/// Named jobs, and which must end before which.
///
/// The graph holds no closures. Each run brings its own, so they can borrow that frame's data.
///
/// ```
/// use farfield_jobs::{Graph, Jobs};
/// use std::sync::Mutex;
///
/// let mut frame = Graph::new();
/// let simulate = frame.add("simulate", &[]);
/// let select = frame.add("select", &[]);
/// let draw = frame.add("draw", &[simulate, select]);
///
/// let (jobs, log) = (Jobs::default(), Mutex::new(Vec::new()));
/// frame
///     .bind(simulate, || log.lock().unwrap().push("units"))
///     .bind(select, || log.lock().unwrap().push("cut"))
///     .bind(draw, || log.lock().unwrap().push("picture"))
///     .run(&jobs);
/// assert_eq!(log.into_inner().unwrap()[2], "picture");
/// ```
///
/// # Panics
///
/// A [`JobId`] from another graph names the wrong job, or panics.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    jobs: Vec<Job>,
}

impl Graph {
    /// A graph without jobs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a job that starts once those in `after` have ended. Its name appears in traces.
    pub fn add(&mut self, name: &'static str, after: &[JobId]) -> JobId {
        let job = self.jobs.len();
        after.iter().for_each(|first| self.jobs[first.0].dependents.push(job));
        self.jobs.push(Job { name, waits_for: after.len(), dependents: Vec::new() });
        JobId(job)
    }

    /// Makes `then` wait for `first`.
    ///
    /// # Errors
    /// If that would make a cycle. The graph then stays as it was.
    pub fn order(&mut self, first: JobId, then: JobId) -> Result<(), GraphError> {
        if let Some(path) = self.path(then.0, first.0) {
            return Err(GraphError::Cycle(path));
        }
        self.jobs[first.0].dependents.push(then.0);
        self.jobs[then.0].waits_for += 1;
        Ok(())
    }

    /// Begins a run of the graph by giving one job its closure.
    pub fn bind<'a>(&'a self, job: JobId, work: impl FnOnce() + Send + 'a) -> GraphRun<'a> {
        GraphRun { graph: self, work: self.jobs.iter().map(|_| None).collect() }.bind(job, work)
    }

    /// The names along a shortest chain of dependencies.
    fn path(&self, from: usize, to: usize) -> Option<Vec<&'static str>> {
        let mut reached_from = vec![None; self.jobs.len()];
        let mut queue = VecDeque::from([from]);
        while let Some(job) = queue.pop_front() {
            if job == to {
                let back = std::iter::successors(Some(to), |&job| reached_from[job]);
                let mut names: Vec<_> = back.map(|job| self.jobs[job].name).collect();
                names.reverse();
                return Some(names);
            }
            for &dependent in &self.jobs[job].dependents {
                if reached_from[dependent].is_none() {
                    reached_from[dependent] = Some(job);
                    queue.push_back(dependent);
                }
            }
        }
        None
    }
}

type Work<'a> = Option<Box<dyn FnOnce() + Send + 'a>>;

/// One run of a [`Graph`]. A job that is given no closure does nothing, but its dependencies still
/// apply.
#[must_use = "nothing happens before `run`"]
pub struct GraphRun<'a> {
    graph: &'a Graph,
    work: Vec<Work<'a>>,
}

impl<'a> GraphRun<'a> {
    /// Gives a job its closure, replacing any that it had.
    pub fn bind(mut self, job: JobId, work: impl FnOnce() + Send + 'a) -> Self {
        self.work[job.0] = Some(Box::new(work));
        self
    }

    /// Runs every job, on this thread and on workers. Jobs may run loops and graphs of their own.
    ///
    /// If a job panics, those that wait for it do not run, and the panic reaches the caller.
    pub fn run(self, jobs: &Jobs) {
        let shape = &self.graph.jobs;
        let ready: VecDeque<_> = (0..shape.len()).filter(|&j| shape[j].waits_for == 0).collect();
        let helpers = ready.len().saturating_sub(1);
        let waits_for = shape.iter().map(|job| job.waits_for).collect();
        let progress = Mutex::new(Progress { ready, waits_for, work: self.work });
        jobs.scheduler.fork(helpers, &|fork: &Fork| {
            loop {
                let Some((job, work)) = progress.lock().next() else { return };
                if let Some(work) = work {
                    tracing::info_span!("job", name = shape[job].name).in_scope(work);
                }
                let released = progress.lock().release(&shape[job].dependents);
                jobs.scheduler.invite(fork, released.saturating_sub(1));
            }
        });
    }
}

impl fmt::Debug for GraphRun<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("GraphRun").field("graph", self.graph).finish_non_exhaustive()
    }
}

struct Progress<'a> {
    ready: VecDeque<usize>,
    waits_for: Vec<usize>,
    work: Vec<Work<'a>>,
}

impl<'a> Progress<'a> {
    fn next(&mut self) -> Option<(usize, Work<'a>)> {
        self.ready.pop_front().map(|job| (job, self.work[job].take()))
    }

    /// Tells a finished job's dependents that it has ended, and returns how many of them can now
    /// start.
    fn release(&mut self, dependents: &[usize]) -> usize {
        let before = self.ready.len();
        for &dependent in dependents {
            self.waits_for[dependent] -= 1;
            if self.waits_for[dependent] == 0 {
                self.ready.push_back(dependent);
            }
        }
        self.ready.len() - before
    }
}
