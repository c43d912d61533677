//! How a cut is stored: as the bit masks that the traversal produces, where each job wrote them.
//!
//! ```text
//! StoredCut ─► a JobOutput for each job ─► a BlockResult for each top block and each subtree
//!           ─► a GroupResult for each group of 64 nodes
//! ```
//!
//! Everything is in the order of its [`SelectionKey`], so two frames are compared in one pass.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::mask::{GROUP, LANES, Mask, Runs};
use super::stats::{CutStats, SelectionCost};
use crate::{NodeId, PlacementId};

/// A position in the order of selection: a placement's slot, then a node of its forest's top block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SelectionKey(u64);

impl SelectionKey {
    pub(super) const END: Self = Self(u64::MAX);

    #[inline(always)]
    pub(super) fn new(slot: u32, node: u32) -> Self {
        Self(u64::from(slot) << 32 | u64::from(node))
    }

    #[inline(always)]
    pub(super) fn slot(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn node(self) -> u32 {
        self.0 as u32
    }
}

/// The three sets of nodes in a cut.
#[derive(Clone, Copy, Debug)]
pub(super) enum List {
    Proxies,
    Opened,
    Wanted,
}

impl List {
    const ALL: [Self; 3] = [Self::Proxies, Self::Opened, Self::Wanted];

    #[inline(always)]
    pub(super) fn mask(self, group_result: &GroupResult) -> Mask {
        [group_result.proxies, group_result.opened, group_result.wanted][self as usize]
    }

    #[inline(always)]
    pub(super) fn count(self, stats: CutStats) -> usize {
        [stats.proxies, stats.opened, stats.wanted][self as usize] as usize
    }
}

/// The result of selection for one group of 64 nodes, as bit masks.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupResult {
    /// The slot of the group's first node.
    pub(super) slot: u32,
    pub(super) proxies: Mask,
    pub(super) opened: Mask,
    pub(super) wanted: Mask,
    /// One bit for each packet that was read, and so will probably be read in the next frame.
    pub(super) read: u8,
}

/// The conditions under which a block's result can be reused without a test. The default never
/// allows reuse.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Validity {
    /// How much farther any camera may move, in the forest's units.
    pub(super) margin: f32,
    /// One bit for each view that has the block wholly outside. The other views have it wholly
    /// inside.
    pub(super) outside: u32,
    /// The block's version, which changes with the residency of its nodes.
    pub(super) version: u32,
}

/// Says which block of which placement a result is for, and when it can be reused.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockLabel {
    /// The key's node is the subtree's root. For a top block, it is the start of the job's range.
    pub(super) key: SelectionKey,
    pub(super) placement: PlacementId,
    pub(super) forest: u32,
    /// The subtree's index in its forest, or zero for the top block.
    pub(super) subtree: u32,
    pub(super) validity: Validity,
}

/// Running totals over some block results.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    group_results: u32,
    pub(super) stats: CutStats,
}

/// The result of selection for one block in one placement. 56 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockResult {
    pub(super) label: BlockLabel,
    /// The totals of this block result and all before it.
    end: Counts,
}

/// Block results in the order of their keys, with their group results and node ids in shared
/// arrays.
#[derive(Debug, Default)]
pub(super) struct BlockResults {
    pub(super) list: Vec<BlockResult>,
    /// The group results of all blocks. Any after those of the last finished block belong to the
    /// block that is being walked.
    pub(super) group_results: Vec<GroupResult>,
    /// The node ids of each [`List`]. The vectors are longer than their contents, so that vector
    /// writes may overshoot.
    ids: [Vec<NodeId>; 3],
    pub(super) has_ids: bool,
}

impl BlockResults {
    pub(super) const NONE: &Self = &Self {
        list: Vec::new(),
        group_results: Vec::new(),
        ids: [const { Vec::new() }; _],
        has_ids: false,
    };

    pub(super) fn clear(&mut self, has_ids: bool) {
        self.list.clear();
        self.group_results.clear();
        self.has_ids = has_ids;
    }

    /// The totals of the block results before the index `block_result`.
    #[inline(always)]
    fn before(&self, block_result: usize) -> Counts {
        self.list
            .get(block_result.wrapping_sub(1))
            .map_or_else(Counts::default, |block_result| block_result.end)
    }

    #[inline(always)]
    pub(super) fn total(&self) -> Counts {
        self.before(self.list.len())
    }

    #[inline(always)]
    pub(super) fn groups_of(&self, block_result: usize) -> &[GroupResult] {
        &self.group_results[self.before(block_result).group_results as usize
            ..self.list[block_result].end.group_results as usize]
    }

    /// The ids in one list of some block results. Call this only if [`has_ids`](Self::has_ids) is
    /// set.
    #[inline(always)]
    pub(super) fn ids_of(&self, block_results: Range<usize>, list: List) -> &[NodeId] {
        let [start, end] =
            [block_results.start, block_results.end].map(|at| list.count(self.before(at).stats));
        &self.ids[list as usize][start..end]
    }

    /// Finishes a block result from the group results that were added since the last one. `ids`
    /// maps the forest's slots to node ids.
    #[inline(always)]
    pub(super) fn push(&mut self, label: BlockLabel, stats: CutStats, ids: &[NodeId]) {
        let start = self.total();
        let end = Counts {
            group_results: self.group_results.len() as u32,
            stats: start.stats.plus(stats),
        };
        self.list.push(BlockResult { label, end });
        for list in List::ALL {
            if self.has_ids && list.count(stats) > 0 {
                let room = room(&mut self.ids[list as usize], list.count(end.stats));
                let group_results = &self.group_results[start.group_results as usize..];
                write_ids(group_results, list, ids, &mut room[list.count(start.stats)..]);
            }
        }
    }

    /// Appends copies of a range of the block results in `from`, and applies `edit` to each copy's
    /// label.
    #[inline(always)]
    pub(super) fn copy(
        &mut self,
        from: &Self,
        block_results: Range<usize>,
        edit: impl Fn(&mut BlockLabel),
    ) {
        if block_results.is_empty() {
            return;
        }
        let (here, first, last) =
            (self.total(), from.before(block_results.start), from.before(block_results.end));
        self.group_results.extend_from_slice(
            &from.group_results[first.group_results as usize..last.group_results as usize],
        );
        for list in List::ALL {
            if self.has_ids && list.count(last.stats) > list.count(first.stats) {
                let (start, ids) =
                    (list.count(here.stats), from.ids_of(block_results.clone(), list));
                let room = room(&mut self.ids[list as usize], start + ids.len());
                room[start..][..ids.len()].copy_from_slice(ids);
            }
        }
        self.list.extend(from.list[block_results].iter().map(|&BlockResult { mut label, end }| {
            edit(&mut label);
            let group_results = here.group_results + (end.group_results - first.group_results);
            BlockResult {
                label,
                end: Counts { group_results, stats: here.stats.plus(end.stats.minus(first.stats)) },
            }
        }));
    }

    fn heap_bytes(&self) -> usize {
        self.list.capacity() * size_of::<BlockResult>()
            + self.group_results.capacity() * size_of::<GroupResult>()
            + self.ids.iter().map(Vec::capacity).sum::<usize>() * size_of::<NodeId>()
    }
}

/// Makes a list long enough for [`write_ids`] to fill it up to `count`.
#[inline(always)]
pub(super) fn room(list: &mut Vec<NodeId>, count: usize) -> &mut [NodeId] {
    if list.len() < count + LANES {
        list.resize(count + LANES, NodeId(0));
    }
    list
}

/// Writes the ids of a list's nodes to `out` and returns their number. It may write up to [`LANES`]
/// meaningless ids after them. `ids` has the id for each slot, or is empty if ids and slots are the
/// same.
#[inline(always)]
pub(super) fn write_ids(
    group_results: &[GroupResult],
    list: List,
    ids: &[NodeId],
    out: &mut [NodeId],
) -> usize {
    let mut count = 0;
    for group_result in group_results {
        for run in Runs(list.mask(group_result)) {
            let (mut slot, mut at) = (group_result.slot as usize + run.start, count);
            count += run.len();
            // A copy of fixed length is a few vector moves, with no call and no branch.
            while at < count {
                let out = &mut out[at..at + LANES];
                match ids.get(slot..slot + LANES) {
                    Some(ids) => out.copy_from_slice(ids),
                    None if ids.is_empty() => {
                        (slot as u32..).zip(out).for_each(|(slot, id)| *id = NodeId(slot));
                    }
                    None => out[..ids.len() - slot].copy_from_slice(&ids[slot..]),
                }
                (slot, at) = (slot + LANES, at + LANES);
            }
        }
    }
    count
}

/// How much work a job had done when it reached a key, in steps of about 20 ns.
#[derive(Clone, Copy, Debug)]
pub(super) struct Checkpoint {
    pub(super) key: SelectionKey,
    pub(super) work: usize,
}

/// What one job selected. It is aligned to a pair of cache lines, which processors fetch together.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct JobOutput {
    pub(super) stats: CutStats,
    pub(super) selection_cost: SelectionCost,
    pub(super) work: usize,
    pub(super) checkpoints: Vec<Checkpoint>,
    pub(super) tops: BlockResults,
    pub(super) subtrees: BlockResults,
}

impl JobOutput {
    pub(super) fn heap_bytes(&self) -> usize {
        let checkpoints = self.checkpoints.capacity() * size_of::<Checkpoint>();
        checkpoints + self.tops.heap_bytes() + self.subtrees.heap_bytes()
    }
}

/// The id of the node in each slot, for each forest whose ids differ from its slots.
pub(super) type Numberings = Arc<BTreeMap<u32, Arc<[NodeId]>>>;

/// A reference to one block result of a stored cut.
#[derive(Clone, Copy)]
pub(super) struct BlockResultRef<'a> {
    pub(super) block_results: &'a BlockResults,
    pub(super) index: usize,
    pub(super) is_subtree: bool,
}

impl<'a> BlockResultRef<'a> {
    #[inline(always)]
    pub(super) fn label(self) -> &'a BlockLabel {
        &self.block_results.list[self.index].label
    }

    #[inline(always)]
    pub(super) fn group_results(self) -> &'a [GroupResult] {
        self.block_results.groups_of(self.index)
    }

    pub(super) fn ids(self, list: List) -> &'a [NodeId] {
        self.block_results.ids_of(self.index..self.index + 1, list)
    }
}

/// The stored result of one selection.
#[derive(Debug, Default)]
pub(super) struct StoredCut {
    /// The first key of each job's range. The first job starts at the lowest possible key.
    pub(super) starts: Vec<SelectionKey>,
    /// The output of each job, followed by spare outputs that keep their memory for reuse.
    pub(super) pool: Vec<JobOutput>,
    pub(super) numberings: Option<Numberings>,
}

impl StoredCut {
    pub(super) fn outputs(&self) -> &[JobOutput] {
        &self.pool[..self.starts.len()]
    }

    /// The outputs of the jobs whose ranges overlap `keys`.
    #[inline(always)]
    pub(super) fn outputs_with(&self, keys: Range<SelectionKey>) -> &[JobOutput] {
        let first = self.starts.partition_point(|&start| start <= keys.start).saturating_sub(1);
        &self.pool[first..self.starts.partition_point(|&start| start < keys.end).max(first)]
    }

    /// Replaces `group_results` with the results of some groups of a placement's top block.
    pub(super) fn gather_top(
        &self,
        slot: u32,
        groups: &[Range<usize>],
        group_results: &mut Vec<GroupResult>,
    ) {
        group_results.clear();
        for groups in groups {
            let [start, end] = [groups.start, groups.end].map(|group| (group * GROUP) as u32);
            for JobOutput { tops, .. } in
                self.outputs_with(SelectionKey::new(slot, start)..SelectionKey::new(slot, end))
            {
                let first =
                    tops.list.partition_point(|block_result| block_result.label.key.slot() < slot);
                let is_here = |&at: &usize| tops.list[at].label.key.slot() == slot;
                for index in (first..tops.list.len()).take_while(is_here) {
                    let all = tops.groups_of(index);
                    let from =
                        &all[all.partition_point(|group_result| group_result.slot < start)..];
                    group_results
                        .extend(from.iter().take_while(|group_result| group_result.slot < end));
                }
            }
        }
    }

    /// The number of pieces that the block results come in: each job's top blocks, then each job's
    /// subtrees.
    pub(super) fn piece_count(&self) -> usize {
        2 * self.starts.len()
    }

    pub(super) fn piece(&self, piece: usize) -> impl Iterator<Item = BlockResultRef<'_>> + Clone {
        let (output, is_subtree) =
            (&self.pool[piece % self.starts.len()], piece >= self.starts.len());
        let block_results = if is_subtree { &output.subtrees } else { &output.tops };
        (0..block_results.list.len()).map(move |index| BlockResultRef {
            block_results,
            index,
            is_subtree,
        })
    }

    /// All block results. The top blocks come first, so parents come before their children.
    pub(super) fn block_results(&self) -> impl Iterator<Item = BlockResultRef<'_>> + Clone {
        (0..self.piece_count()).flat_map(|piece| self.piece(piece))
    }

    /// The id of the node in each of a forest's slots, or an empty slice if ids and slots are the
    /// same.
    pub(super) fn numbering(&self, forest: u32) -> &[NodeId] {
        let numbering = self.numberings.as_ref().and_then(|all| all.get(&forest));
        numbering.map_or(&[], |ids| ids)
    }

    /// Sorts the block results by their placements' new slots, and stores them as the output of a
    /// single job.
    pub(super) fn reorder(&mut self, slot_of: impl Fn(PlacementId) -> Option<u32>) {
        // Removed placements go last, where nothing in a later frame matches them.
        let key = |label: &BlockLabel| {
            SelectionKey::new(slot_of(label.placement).unwrap_or(u32::MAX), label.key.node())
        };
        let mut block_results = Vec::from_iter(self.block_results());
        block_results.sort_by_cached_key(|block_result| key(block_result.label()));
        let mut output = JobOutput::default();
        for BlockResultRef { block_results, index, is_subtree } in block_results {
            let to = if is_subtree { &mut output.subtrees } else { &mut output.tops };
            to.has_ids = block_results.has_ids;
            to.copy(block_results, index..index + 1, |label| label.key = key(label));
        }
        (self.starts, self.pool) = (vec![SelectionKey::default()], vec![output]);
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.starts.capacity() * size_of::<SelectionKey>()
            + self.pool.capacity() * size_of::<JobOutput>()
            + self.pool.iter().map(JobOutput::heap_bytes).sum::<usize>()
    }
}
