//! One job of a selection. It handles a range of keys, from walking each placement's top block to
//! writing out node ids.
//!
//! Jobs share nothing that they write. When two jobs divide one placement, each tests the ancestors
//! of its own nodes itself. That repeats the work of a few groups, but no job waits for another.

use std::cell::RefCell;
use std::ops::Range;
use std::slice;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::{Level, Simd, dispatch};

use super::block::Block;
use super::coherence::WalkedBlock;
use super::cursor::PreviousCutCursor;
use super::forest::Forest;
use super::kernel::{BlockView, BlockViews};
use super::mask::{self, GROUP, LANES, Mask, SetBits};
use super::options::OpenRule;
use super::placed_view::{PlacedView, WorldView};
use super::prefetch::prefetch;
use super::stored_cut::{
    BlockLabel, BlockResults, Checkpoint, GroupResult, JobOutput, SelectionKey, StoredCut, Validity,
};
use super::walk::{TopRange, Walk, WalkStats};
use crate::file::MAX_NODES;
use crate::{Placement, PlacementId};

/// How many subtrees ahead a walk prefetches. Between frames the rest of a game empties the caches,
/// and walking a subtree takes about as long as one cache miss.
const PREFETCH_DISTANCE: usize = 3;

/// Writing out this many ids counts as one step of work.
const IDS_PER_STEP: usize = 32;

/// In a top block with at most this many groups, the ancestors of any range of nodes cover most of
/// the block. So the first job records the whole block, and each other thread walks it once for all
/// its jobs.
const SMALL_TOP_GROUPS: usize = 128;

/// A job adds to the shared count of nodes only after this many, because all jobs write the same
/// counter.
const REPORT_NODES: usize = 1 << 16;

/// The inputs that all jobs of one viewer's selection share.
#[derive(Clone, Copy)]
pub(super) struct JobContext<'a> {
    pub(super) level: Level,
    pub(super) rule: OpenRule,
    pub(super) views: &'a [WorldView],
    /// The previous cut.
    pub(super) before: &'a StoredCut,
    /// How far the cameras have moved since the previous cut, in metres. If this is infinite,
    /// nothing of that cut is reused.
    pub(super) moved: f32,
    pub(super) list_ids: bool,
    /// The steps of work between two checkpoints.
    pub(super) checkpoint_work: usize,
    /// A unique id for this selection, if it is divided into several jobs.
    pub(super) selection_id: Option<u64>,
    /// The number of nodes in the cut that the jobs have reported so far, in steps of at least
    /// [`REPORT_NODES`].
    pub(super) reported: &'a AtomicUsize,
}

/// One placement of a forest.
#[derive(Clone, Copy)]
pub(super) struct ForestInstance<'a> {
    pub(super) slot: u32,
    pub(super) id: PlacementId,
    pub(super) forest_index: u32,
    pub(super) forest: &'a Forest,
    pub(super) placement: &'a Placement,
    /// Whether the placement has moved since the previous cut.
    pub(super) has_moved: bool,
}

impl ForestInstance<'_> {
    fn label(&self, node: u32, subtree: u32, validity: Validity) -> BlockLabel {
        let key = SelectionKey::new(self.slot, node);
        BlockLabel { key, placement: self.id, forest: self.forest_index, subtree, validity }
    }
}

/// A thread's working memory.
#[derive(Default)]
struct Scratch {
    placed_views: Vec<PlacedView>,
    block_views: Vec<BlockView>,
    pending: Vec<Mask>,
    top: TopScratch,
}

#[derive(Default)]
struct TopScratch {
    groups: Vec<Range<usize>>,
    /// The results of `groups` in the previous cut. `now` has their results in this cut.
    before: Vec<GroupResult>,
    now: Vec<GroupResult>,
    /// This is set if `now` holds the results for the whole of a small top block.
    whole_of: Option<WholeTop>,
}

/// Identifies a small top block that this thread has walked whole.
#[derive(Clone, Copy, PartialEq)]
struct WholeTop {
    selection_id: u64,
    /// The slot of the placement.
    slot: u32,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The memory that this thread keeps for its jobs.
pub(super) fn scratch_bytes() -> usize {
    SCRATCH.with_borrow(|Scratch { placed_views, block_views, pending, top }| {
        placed_views.capacity() * size_of::<PlacedView>()
            + block_views.capacity() * size_of::<BlockView>()
            + pending.capacity() * size_of::<Mask>()
            + top.groups.capacity() * size_of::<Range<usize>>()
            + (top.before.capacity() + top.now.capacity()) * size_of::<GroupResult>()
    })
}

pub(super) struct Job<'a> {
    pub(super) query: &'a JobContext<'a>,
    pub(super) keys: Range<SelectionKey>,
    output: &'a mut JobOutput,
    /// The job's position among the subtrees of the previous cut.
    earlier: PreviousCutCursor<'a>,
    /// The job's position among the top blocks of the previous cut.
    earlier_tops: PreviousCutCursor<'a>,
    next_checkpoint: usize,
    retested: u64,
    /// How much this job has added to [`JobContext::reported`].
    reported: usize,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        query: &'a JobContext<'a>,
        keys: Range<SelectionKey>,
        output: &'a mut JobOutput,
    ) -> Self {
        output.tops.clear(query.list_ids);
        output.subtrees.clear(query.list_ids);
        output.checkpoints.clear();
        output.work = 0;
        let before = query.before.outputs_with(keys.clone());
        let earlier = PreviousCutCursor::new(before, keys.start, |output| &output.subtrees);
        let earlier_tops = PreviousCutCursor::new(before, keys.start, |output| &output.tops);
        Self {
            query,
            keys,
            output,
            earlier,
            earlier_tops,
            next_checkpoint: query.checkpoint_work,
            retested: 0,
            reported: 0,
        }
    }

    /// Completes the job's output, and returns the number of nodes that it tested rather than
    /// reused.
    pub(super) fn finish(self) -> u64 {
        self.output.stats = self.output.tops.total().stats.plus(self.output.subtrees.total().stats);
        self.retested
    }

    /// Whether the cut of all jobs together is already known to be too large, so that this job
    /// should stop.
    pub(super) fn has_overflowed(&mut self) -> bool {
        let stats = self.output.tops.total().stats.plus(self.output.subtrees.total().stats);
        let unreported = stats.nodes() - self.reported;
        if unreported >= REPORT_NODES {
            self.reported += unreported;
            self.query.reported.fetch_add(unreported, Relaxed);
        }
        self.query.reported.load(Relaxed) > MAX_NODES
    }

    /// Whether the whole placement in `slot` belongs to this job.
    pub(super) fn has_all_of(&self, slot: u32) -> bool {
        self.keys.start <= SelectionKey::new(slot, 0) && slot < self.keys.end.slot()
    }

    /// Adds a precomputed cut as the result of a placement.
    pub(super) fn copy(&mut self, placed: &ForestInstance<'_>, cut: &JobOutput) {
        self.record_checkpoint(SelectionKey::new(placed.slot, 0), 0);
        let relabel = |label: &mut BlockLabel| {
            *label = placed.label(label.key.node(), label.subtree, Validity::default());
        };
        self.output.tops.copy(&cut.tops, 0..cut.tops.list.len(), relabel);
        self.output.subtrees.copy(&cut.subtrees, 0..cut.subtrees.list.len(), relabel);
        self.output.work += 2;
    }

    /// Selects in the part of a placement that belongs to this job.
    pub(super) fn walk(&mut self, placed: &ForestInstance<'_>) {
        let node_of =
            |key: SelectionKey, other| if key.slot() == placed.slot { key.node() } else { other };
        let count = (placed.forest.top.summaries.len() * GROUP) as u32;
        let nodes = node_of(self.keys.start, 0)..node_of(self.keys.end, count).min(count);
        if nodes.is_empty() || self.keys.start.slot() > placed.slot {
            return;
        }
        let moved = self.query.moved / placed.placement.scale;
        let moved = if placed.has_moved { f32::INFINITY } else { moved };
        SCRATCH.with_borrow_mut(|Scratch { placed_views, block_views, pending, top }| {
            PlacedView::place(placed_views, placed.placement, self.query.views.iter());
            block_views.resize(placed_views.len(), BlockView::default());
            let mut walker = Walker { placed, nodes, moved, pending, job: self };
            // This dispatches to four functions, since a single one would run out of registers. In
            // the two for a single view, the loops over views are compiled away.
            let level = walker.job.query.level;
            if let [placed_view] = &placed_views[..] {
                let block_view = BlockView::default();
                let work = dispatch!(level, simd => walker.start(simd, slice::from_ref(placed_view), &mut [block_view], top));
                let top = OpenedTop { group_results: &top.now, work };
                dispatch!(level, simd => walker.walk_subtrees(simd, slice::from_ref(placed_view), &mut [block_view], top));
            } else {
                let work = dispatch!(level, simd => walker.start(simd, placed_views, block_views, top));
                let top = OpenedTop { group_results: &top.now, work };
                dispatch!(level, simd => walker.walk_subtrees(simd, placed_views, block_views, top));
            }
        });
    }

    /// Records a checkpoint at `key`, if one is due. `ahead` is the part of the work done so far
    /// that belongs to later keys.
    #[inline(always)]
    fn record_checkpoint(&mut self, key: SelectionKey, ahead: usize) {
        let work = self.output.work - ahead;
        if work >= self.next_checkpoint {
            self.output.checkpoints.push(Checkpoint { key, work });
            self.next_checkpoint = work + self.query.checkpoint_work;
        }
    }

    #[inline(always)]
    fn count(&mut self, walk_stats: WalkStats) {
        let ids = (walk_stats.stats.proxies + walk_stats.stats.opened) as usize;
        self.output.work +=
            walk_stats.work + if self.query.list_ids { ids / IDS_PER_STEP } else { 0 };
        self.retested += u64::from(walk_stats.stats.tested);
    }
}

/// The state of a job while it walks one placement.
struct Walker<'a, 'job> {
    job: &'a mut Job<'job>,
    placed: &'a ForestInstance<'a>,
    /// The nodes of the top block that belong to the job, together with the subtrees beneath them.
    nodes: Range<u32>,
    /// How far the cameras have moved, in the forest's units.
    moved: f32,
    pending: &'a mut Vec<Mask>,
}

impl Walker<'_, '_> {
    /// Walks the top block, and returns the work that this took.
    #[inline(always)]
    fn start<S: Simd>(
        &mut self,
        simd: S,
        placed_views: &[PlacedView],
        block_views: &mut [BlockView],
        top: &mut TopScratch,
    ) -> usize {
        let (rule, key) =
            (self.job.query.rule, SelectionKey::new(self.placed.slot, self.nodes.start));
        self.job.record_checkpoint(key, 0);
        let work_before = self.job.output.work;
        self.walk_top(
            simd,
            BlockViews::new(simd, rule, placed_views, block_views, &self.placed.forest.top),
            top,
        );
        let work = self.job.output.work - work_before;
        if work >= self.job.query.checkpoint_work {
            self.job.output.checkpoints.push(Checkpoint { key, work: work_before });
        }
        work
    }

    #[inline(always)]
    fn walk_subtrees<S: Simd>(
        &mut self,
        simd: S,
        placed_views: &[PlacedView],
        block_views: &mut [BlockView],
        top: OpenedTop<'_>,
    ) {
        let (forest, rule, slot) = (self.placed.forest, self.job.query.rule, self.placed.slot);
        let Range { start, end } = self.nodes;
        // Checkpoints treat the work of the top block as spread evenly over its nodes.
        let work_per_node = top.work as f32 / (end - start) as f32;
        let mut kept = 0..0;
        for group_result in
            top.group_results.iter().filter(|it| it.slot + GROUP as u32 > start && it.slot < end)
        {
            let subtree_roots = forest.subtree_roots[group_result.slot as usize / GROUP];
            let below = |node: u32| mask::first(node.saturating_sub(group_result.slot) as usize);
            for node in
                SetBits(group_result.opened & subtree_roots.roots & below(end) & !below(start))
            {
                let root = group_result.slot + node as u32;
                if self.job.output.work >= self.job.next_checkpoint {
                    let ahead = (work_per_node * (end - root - 1) as f32) as usize;
                    self.job.record_checkpoint(SelectionKey::new(slot, root), ahead.min(top.work));
                }
                let index = subtree_roots.first_subtree
                    + (subtree_roots.roots & mask::first(node)).count_ones();
                let Some(block) = &forest.subtrees[index as usize].block else { continue };
                let views = BlockViews::new(simd, rule, placed_views, block_views, block);
                self.walk_subtree(simd, views, Subtree { root, index, block }, &mut kept);
            }
        }
        self.copy_kept(&mut kept);
        self.job.record_checkpoint(SelectionKey::new(slot, end), 0);
    }

    /// Walks the job's groups of the top block and their ancestors, and leaves the results in
    /// `top.now`.
    #[inline(always)]
    fn walk_top<S: Simd>(&mut self, simd: S, views: BlockViews<'_>, top: &mut TopScratch) {
        let (ForestInstance { forest, slot, .. }, moved) = (*self.placed, self.moved);
        let (block, count) = (&forest.top, (forest.top.summaries.len() * GROUP) as u32);
        let is_small = block.summaries.len() <= SMALL_TOP_GROUPS;
        let whole_of = self
            .job
            .query
            .selection_id
            .filter(|_| is_small)
            .map(|selection_id| WholeTop { selection_id, slot });
        // `own` is the range of nodes whose results go into this job's output.
        let own = match self.nodes.start {
            _ if !is_small => self.nodes.clone(),
            0 => 0..count,
            _ if whole_of.is_some() && top.whole_of == whole_of => return,
            _ => count..count,
        };
        top.whole_of = whole_of;
        let is_whole = own == (0..count);
        if is_whole
            && let Some((block_results, index)) =
                self.job.earlier_tops.find(SelectionKey::new(slot, 0))
            && block_results.list[index].label.validity.holds(block, views, moved)
        {
            self.job
                .output
                .tops
                .copy(block_results, index..index + 1, |it| it.validity.spend(moved));
            self.job.output.work += 4;
            return block_results.groups_of(index).clone_into(&mut top.now);
        }
        block.groups_above(if is_small { 0..count } else { own.clone() }, &mut top.groups);
        match is_whole.then(|| self.job.earlier_tops.whole_placement(slot)).flatten() {
            Some(group_results) => group_results.clone_into(&mut top.before),
            None => self.job.query.before.gather_top(slot, &top.groups, &mut top.before),
        }
        top.now.clear();
        let range = Some(TopRange { groups: &top.groups, first_node: own.start });
        let walk = Walk { block, first_slot: 0, before: &top.before, top: range };
        let walk_stats = walk.run(simd, views, self.pending, &mut top.now);
        if own.is_empty() {
            return;
        }
        let walked = WalkedBlock { block, first_slot: 0, group_results: &top.now };
        let validity = walked.validity(simd, views, if is_whole { moved } else { f32::INFINITY });

        let tops = &mut self.job.output.tops;
        tops.group_results
            .extend(top.now.iter().filter(|group_result| group_result.slot >= own.start));
        tops.push(self.placed.label(own.start, 0, validity), walk_stats.stats, forest.numbering());
        self.job.count(WalkStats { work: walk_stats.work + 4, ..walk_stats });
    }

    /// Walks one subtree, or reuses its previous result. `kept` is a run of the previous cut's
    /// block results that are still valid, and have not been copied yet.
    #[inline(always)]
    fn walk_subtree<S: Simd>(
        &mut self,
        simd: S,
        views: BlockViews<'_>,
        Subtree { root, index, block }: Subtree<'_>,
        kept: &mut Range<usize>,
    ) {
        let (forest, key) = (self.placed.forest, SelectionKey::new(self.placed.slot, root));
        if !self.job.earlier.is_at(key) {
            self.copy_kept(kept);
            self.job.earlier.seek(key);
        }
        let PreviousCutCursor { block_results, next, .. } = self.job.earlier;
        self.prefetch_ahead(simd, block_results, next);
        let mut before = &[][..];
        if self.job.earlier.is_at(key) {
            self.job.earlier.next += 1;
            if block_results.list[next].label.validity.holds(block, views, self.moved) {
                *kept = if Range::is_empty(kept) { next } else { kept.start }..next + 1;
                self.job.output.work += 1;
                return;
            }
            before = block_results.groups_of(next);
        }
        self.copy_kept(kept);

        let (out, first_slot) =
            (&mut self.job.output.subtrees, forest.subtrees[index as usize].first_slot);
        let (first_result, walk) =
            (out.group_results.len(), Walk { block, first_slot, before, top: None });
        let walk_stats = walk.run(simd, views, self.pending, &mut out.group_results);
        let walked =
            WalkedBlock { block, first_slot, group_results: &out.group_results[first_result..] };
        let label = self.placed.label(root, index, walked.validity(simd, views, self.moved));
        out.push(label, walk_stats.stats, forest.numbering());
        self.job.count(walk_stats);
    }

    #[inline(always)]
    fn copy_kept(&mut self, kept: &mut Range<usize>) {
        if !Range::is_empty(kept) {
            let (from, moved) = (self.job.earlier.block_results, self.moved);
            let kept = std::mem::take(kept);
            self.job.output.subtrees.copy(from, kept, |label| label.validity.spend(moved));
        }
    }

    /// Prefetches the header of a subtree far ahead, and the data that a nearer subtree read in the
    /// previous frame.
    #[inline(always)]
    fn prefetch_ahead<S: Simd>(&self, simd: S, block_results: &BlockResults, next: usize) {
        let ForestInstance { forest, forest_index, .. } = *self.placed;
        let label = |ahead| {
            Some(&block_results.list.get::<usize>(next + ahead)?.label)
                .filter(|it| it.forest == forest_index)
        };
        if let Some(far) = label(2 * PREFETCH_DISTANCE) {
            prefetch(simd, &forest.subtrees, far.subtree as usize);
        }
        let Some(near) = label(PREFETCH_DISTANCE).filter(|it| it.validity.margin <= self.moved)
        else {
            return;
        };
        let subtree = &forest.subtrees[near.subtree as usize];
        let Some(block) = &subtree.block else { return };
        for group_result in block_results.groups_of(next + PREFETCH_DISTANCE) {
            let first = (group_result.slot - subtree.first_slot) as usize;
            prefetch(simd, &block.summaries, first / GROUP);
            for node in SetBits(group_result.read.into()).map(|packet| first + packet * LANES) {
                prefetch(simd, &block.packets, node / LANES);
            }
            if group_result.opened != 0 {
                let last = GROUP - group_result.opened.leading_zeros() as usize;
                for node in [group_result.opened.trailing_zeros() as usize, last] {
                    prefetch(simd, &block.first_child, first + node);
                }
            }
        }
    }
}

/// A top block that has been walked.
#[derive(Clone, Copy)]
struct OpenedTop<'a> {
    group_results: &'a [GroupResult],
    work: usize,
}

/// A subtree whose root has opened.
struct Subtree<'a> {
    root: u32,
    index: u32,
    block: &'a Block,
}
