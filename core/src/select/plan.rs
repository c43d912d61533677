//! Divides a selection into jobs, based on where the previous selection spent its time.
//!
//! Each thread gets an equal share of the work, split into jobs that get smaller towards the end of
//! the share. So a thread starts few jobs, and a thread that runs out of work can still steal a
//! small one.

use std::iter;
use std::time::Duration;

use super::stored_cut::{Checkpoint, JobOutput, SelectionKey, StoredCut};

/// The target length of the first job in a thread's share. Its ratio to the whole share, clamped to
/// [`JOB_FRACTION_RANGE`], is the fraction of the remaining share that each job takes. A short
/// selection can afford only a few jobs.
const USUAL_JOB: Duration = Duration::from_micros(65);
const JOB_FRACTION_RANGE: [f32; 2] = [0.4, 0.75];

/// The shortest job worth making. Starting a job costs about a tenth of this.
const SHORTEST_JOB: Duration = Duration::from_micros(5);

/// Jobs need be no smaller than this fraction of a thread's share. It is also how far a job's start
/// may drift before it is moved.
const SMALLEST_SHARE: f32 = 1.0 / 32.0;

/// The cost must grow or shrink by this factor before the jobs are sized anew.
const COST_DRIFT: f32 = 1.5;

/// Jobs record this many checkpoints in a thread's share, but keep them at least
/// [`MIN_CHECKPOINT_WORK`] steps apart.
const CHECKPOINTS_PER_SHARE: usize = 32;
const MIN_CHECKPOINT_WORK: usize = 64;

/// How many threads a selection is divided for, and how long it is expected to take on one thread.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JobPlan {
    threads: usize,
    cost: Duration,
    /// Whether the jobs were out of balance in the selection before the last.
    was_uneven: bool,
}

impl JobPlan {
    /// The plan for the next selection. A small change in cost is ignored, because jobs with new
    /// ranges would find their previous results in another core's cache.
    pub(super) fn revised(self, threads: usize, cost: Duration) -> Self {
        let is_alike = (1.0 / COST_DRIFT..COST_DRIFT).contains(&cost.div_duration_f32(self.cost));
        Self { threads, cost: if is_alike { self.cost } else { cost }, ..self }
    }

    /// Replaces `starts` with the first key of each job. Returns the steps of work between
    /// checkpoints.
    pub(super) fn divide(&mut self, before: &StoredCut, starts: &mut Vec<SelectionKey>) -> usize {
        let time = |output: &JobOutput| output.selection_cost.busy.as_secs_f32();
        let total: f32 = before.outputs().iter().map(time).sum();
        let targets = self.job_starts().map(|share| share * total);
        let tolerance = SMALLEST_SHARE * total / self.threads as f32;
        let done = before.outputs().iter().scan(0.0, |done, output| {
            *done += time(output);
            Some(*done - time(output))
        });
        let is_uneven = done.zip(targets.clone()).any(|(done, to)| (done - to).abs() > tolerance);
        // Jobs that keep their ranges find their last results in their own core's cache. So ranges
        // move only after two unbalanced frames in a row, and not because a thread was interrupted
        // once.
        let stays =
            before.starts.len() == targets.clone().count() && !(is_uneven && self.was_uneven);
        self.was_uneven = is_uneven && stays;

        starts.clear();
        if stays {
            starts.extend(&before.starts);
        } else {
            let (mut job, mut done) = (0, 0.0);
            starts.push(SelectionKey::default());
            starts.extend(targets.skip(1).map(|target| {
                while let Some(output) = before.outputs().get(job) {
                    if target < done + time(output) && output.work > 0 {
                        let end = before.starts.get(job + 1).copied().unwrap_or(SelectionKey::END);
                        let work = ((target - done) / time(output) * output.work as f32) as usize;
                        return key_at(output, before.starts[job]..end, work.min(output.work - 1));
                    }
                    (job, done) = (job + 1, done + time(output));
                }
                SelectionKey::END
            }));
        }
        let work: usize = before.outputs().iter().map(|output| output.work).sum();
        (work / (self.threads * CHECKPOINTS_PER_SHARE)).max(MIN_CHECKPOINT_WORK)
    }

    /// The fraction of all work that comes before each job.
    fn job_starts(self) -> impl Iterator<Item = f32> + Clone {
        let threads = self.threads as f32;
        let shortest = SHORTEST_JOB.div_duration_f32(self.cost) * threads;
        let smallest = if self.threads == 1 { 1.0 } else { shortest.clamp(SMALLEST_SHARE, 0.25) };
        let job_fraction = (USUAL_JOB.div_duration_f32(self.cost) * threads)
            .clamp(JOB_FRACTION_RANGE[0], JOB_FRACTION_RANGE[1]);
        let within_share = iter::successors(Some(0.0_f32), move |done| {
            let left = 1.0 - done;
            (left >= 2.0 * smallest).then(|| done + (job_fraction * left).max(smallest))
        });
        (0..self.threads).flat_map(move |thread| {
            within_share.clone().map(move |done| (thread as f32 + done) / threads)
        })
    }
}

/// Estimates the key that a job over `keys` had reached after `work` steps, by interpolating
/// between its checkpoints.
fn key_at(output: &JobOutput, keys: std::ops::Range<SelectionKey>, work: usize) -> SelectionKey {
    let next = output.checkpoints.partition_point(|checkpoint| checkpoint.work <= work);
    let checkpoint = |index: usize| output.checkpoints.get(index).copied();
    let from = checkpoint(next.wrapping_sub(1)).unwrap_or(Checkpoint { key: keys.start, work: 0 });
    let to = checkpoint(next).unwrap_or(Checkpoint { key: keys.end, work: output.work });
    if from.key.slot() != to.key.slot() {
        return if work - from.work < to.work - work { from.key } else { to.key };
    }
    let nodes = (to.key.node() - from.key.node()) as usize;
    let along = nodes * (work - from.work) / (to.work - from.work);
    SelectionKey::new(from.key.slot(), from.key.node() + along as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::SelectionCost;

    #[test]
    fn the_second_thread_starts_where_half_the_work_was_done_and_jobs_shrink() {
        // Nine tenths of the work lay in the first 90 of 1,000 nodes.
        let checkpoints = [(90, 9000), (1000, 10_000)]
            .map(|(node, work)| Checkpoint { key: SelectionKey::new(0, node), work });
        let (work, selection_cost) = (10_000, SelectionCost::of_job(0, Duration::from_secs(1)));
        let output = JobOutput {
            work,
            selection_cost,
            checkpoints: checkpoints.into(),
            ..JobOutput::default()
        };
        let before = StoredCut {
            starts: vec![SelectionKey::default()],
            pool: vec![output],
            numberings: None,
        };
        let mut starts = Vec::new();
        JobPlan::default().revised(2, Duration::from_micros(50)).divide(&before, &mut starts);
        let nodes = Vec::from_iter(starts.iter().map(|key| key.node()));
        assert_eq!(nodes, [0, 37, 50, 87]);
    }
}
