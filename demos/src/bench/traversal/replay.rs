//! Times a contender over recorded frames, and checks that it gives the recorded cuts.

use std::time::Instant;

use anyhow::ensure;
use farfield_core::NodeId;
use farfield_core::select::{SelectOptions, SelectionCost, View};

use super::lists::{Counts, Digests};
use super::variant::{Entry, Variant};
use crate::bench::{Pace, Samples};

/// In the first frames, which are not timed, buffers grow and jobs find their sizes.
pub(super) const WARM_UP_FRAMES: usize = 16;

/// One way to select. It is made for one replay, and starts with no node open.
pub(super) trait Contender: Send {
    fn set_resident(&mut self, node: NodeId, resident: bool);

    /// Selects for the cameras of a frame. Only this is timed.
    fn select(&mut self, frame: usize) -> anyhow::Result<()>;

    fn counts(&self) -> Counts;

    fn digests(&self) -> Digests;

    /// What the last selection cost, if it knows.
    fn selection_cost(&self) -> SelectionCost {
        SelectionCost::default()
    }
}

/// A workload's frames, which each variant plays in turn.
pub(super) trait Recording {
    fn frames(&self) -> &[Frame];

    fn nodes(&self) -> usize;

    /// The memory of the forest and a selector together, for each node. It is `None` unless there
    /// is one of each.
    fn bytes_per_node(&self) -> Option<f64> {
        None
    }

    fn has(&self, _: Variant) -> bool {
        true
    }

    /// Has a variant play all frames. See [`Replay::thorough`].
    fn replay(&mut self, entry: Entry<'_>, thorough: bool, times: &mut Times)
    -> anyhow::Result<()>;

    /// The median of something that is counted in every frame.
    fn median(&self, count: fn(&Frame) -> usize) -> usize {
        let mut values = Vec::from_iter(self.frames().iter().map(count));
        values.sort_unstable();
        values[values.len() / 2]
    }
}

/// What the contenders of a workload with one camera select for.
pub(super) struct Cameras {
    /// The view of each frame.
    pub(super) views: Vec<View>,
    pub(super) options: SelectOptions,
}

#[derive(Default)]
pub(super) struct Frame {
    /// The nodes that are loaded (`true`) or evicted (`false`) just before the frame.
    pub(super) residency: Vec<(NodeId, bool)>,
    pub(super) counts: Counts,
    pub(super) digests: Digests,
}

#[derive(Clone, Default)]
pub(super) struct Times {
    pub(super) frame: Samples,
    /// The part of the frame's time that no other thread could share.
    pub(super) serial: Samples,
    pub(super) longest_job: Samples,
    /// The time of all jobs together.
    pub(super) busy: Samples,
    /// The nodes that were tested anew, in all these frames.
    pub(super) retested: u64,
}

/// One pass over the frames.
#[derive(Clone, Copy)]
pub(super) struct Replay<'a> {
    pub(super) frames: &'a [Frame],
    pub(super) pace: Pace,
    /// Whether every frame's ids are checked. Otherwise only the last frame's are, with the counts
    /// of the others, because reading every id between frames would spoil the caches and let
    /// workers fall asleep.
    pub(super) thorough: bool,
}

impl Replay<'_> {
    /// Plays all frames, and leaves the residency as it was at first.
    pub(super) fn run(
        self,
        mut contender: impl Contender,
        times: &mut Times,
    ) -> anyhow::Result<()> {
        for (index, frame) in self.frames.iter().enumerate() {
            for &(node, resident) in &frame.residency {
                contender.set_resident(node, resident);
            }
            let start = Instant::now();
            contender.select(index)?;
            let time = start.elapsed();
            let read_ids = self.thorough || index + 1 == self.frames.len();
            ensure!(
                contender.counts() == frame.counts
                    && (!read_ids || contender.digests() == frame.digests),
                "it gave another cut in frame {index}, which is a bug in Farfield"
            );
            if index >= WARM_UP_FRAMES {
                let selection_cost = contender.selection_cost();
                times.frame.extend([time]);
                times.serial.extend([time.saturating_sub(selection_cost.in_loop)]);
                times.longest_job.extend([selection_cost.longest_job]);
                times.busy.extend([selection_cost.busy]);
                times.retested += selection_cost.retested;
            }
            self.pace.wait(start);
        }
        rewind(self.frames, |node, resident| contender.set_resident(node, resident));
        Ok(())
    }
}

/// Undoes the loads and evictions of all frames.
pub(super) fn rewind(frames: &[Frame], mut set_resident: impl FnMut(NodeId, bool)) {
    let changes = frames.iter().flat_map(|frame| &frame.residency);
    changes.rev().for_each(|&(node, resident)| set_resident(node, !resident));
}
