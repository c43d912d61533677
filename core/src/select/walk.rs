//! The traversal of one block.
//!
//! The work list is a bit set of the nodes whose parents have opened. Children come after their
//! parents, so one pass over it visits them all, in the order of memory. Neighbours' children are
//! neighbours, so a run of opened nodes, with any leaves between them, adds one range of bits.

use std::mem;
use std::ops::Range;

use fearless_simd::Simd;

use super::block::Block;
use super::kernel::{BlockViews, NodeBatch, UnclippedCamera, test_nodes};
use super::mask::{self, GROUP, Mask, Runs, whole_packets};
use super::stats::CutStats;
use super::stored_cut::GroupResult;

/// One block to walk.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub(super) block: &'a Block,
    pub(super) first_slot: u32,
    /// The block's group results in the previous cut.
    pub(super) before: &'a [GroupResult],
    /// The part of a top block to walk, or `None` for a subtree, which is walked whole.
    pub(super) top: Option<TopRange<'a>>,
}

/// The part of a top block that one job walks. A top block's first level holds the forest's roots.
#[derive(Clone, Copy)]
pub(super) struct TopRange<'a> {
    /// The groups of the job's own nodes and of their ancestors, in rising order.
    pub(super) groups: &'a [Range<usize>],
    /// Groups that start before this node are counted by another job.
    pub(super) first_node: u32,
}

/// What a walk found, and what it cost.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WalkStats {
    pub(super) stats: CutStats,
    /// The work in steps of about 20 ns: one for each group, one for each packet that is read, and
    /// two for the block.
    pub(super) work: usize,
}

impl Walk<'_> {
    /// Walks the block, and appends a result for each group in which any node is visible. `words`
    /// is scratch memory, and must be all zeros.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        self,
        simd: S,
        views: BlockViews<'_>,
        words: &mut Vec<Mask>,
        group_results: &mut Vec<GroupResult>,
    ) -> WalkStats {
        let Self { block, first_slot, mut before, top } = self;
        let root_count = top.map_or(0, |_| block.root_count as usize);
        let mut needed = top.map(|top| top.groups);
        let mut pending = Pending::roots_of(block, needed, words);
        let (mut stats, mut work) = (CutStats::default(), 2);
        let unclipped_camera = UnclippedCamera::of(views, block).filter(|_| top.is_none());
        while let Some((group, mut fresh)) = pending.take_first() {
            if needed.as_mut().is_some_and(|needed| !is_among(needed, group)) {
                continue;
            }
            let (slot, summary) = (first_slot + (group * GROUP) as u32, &block.summaries[group]);
            let was_open = opened_at(&mut before, slot);
            // Most groups are wholly in view and too far to open.
            if let Some(view) = unclipped_camera
                && fresh & (was_open | view.may_want(simd, summary)) == 0
            {
                let count = fresh.count_ones();
                (stats.tested, stats.proxies) = (stats.tested + count, stats.proxies + count);
                group_results.push(GroupResult {
                    slot,
                    proxies: fresh,
                    opened: 0,
                    wanted: 0,
                    read: 0,
                });
                work += 1;
                continue;
            }
            let roots = mask::first(root_count.saturating_sub(group * GROUP));
            let [mut reached, mut tested, mut seen, mut wants, mut read] = [0; 5];
            // Children may be in the same group as their parents.
            while fresh != 0 {
                let nodes = whole_packets(fresh) & !tested;
                let masks =
                    test_nodes(simd, views, NodeBatch { block, group, nodes, was_open, roots });
                (reached, tested) = (reached | fresh, tested | nodes);
                (seen, wants, read) = (seen | masks.seen, wants | masks.wants, read | masks.read);
                let opening = fresh & wants & summary.resident & summary.parents;
                if opening != 0 {
                    pending.add_children(block, group, mask::bridged(opening, !summary.parents));
                }
                fresh = mem::take(&mut pending.words[group]);
            }
            let opened = reached & wants & summary.resident;
            let proxies = reached & seen & !opened;
            let group_result = GroupResult {
                slot,
                proxies,
                opened,
                wanted: proxies & wants,
                read: mask::gather(read),
            };
            if top.is_none_or(|top| slot >= top.first_node) {
                stats.tested += reached.count_ones();
                stats.proxies += group_result.proxies.count_ones();
                stats.opened += group_result.opened.count_ones();
                stats.wanted += group_result.wanted.count_ones();
                work += 1 + group_result.read.count_ones() as usize;
            }
            if reached & seen != 0 {
                group_results.push(group_result);
            }
        }
        WalkStats { stats, work }
    }
}

/// Skips the ranges that end before a group, and tells whether the next one holds it.
#[inline(always)]
fn is_among(ranges: &mut &[Range<usize>], group: usize) -> bool {
    while let Some((first, rest)) = ranges.split_first() {
        if group < first.end {
            return group >= first.start;
        }
        *ranges = rest;
    }
    false
}

/// Skips the results before the group at `slot`, and returns that group's opened nodes.
#[inline(always)]
fn opened_at(group_results: &mut &[GroupResult], slot: u32) -> Mask {
    while let Some((group_result, rest)) = group_results.split_first()
        && group_result.slot <= slot
    {
        *group_results = rest;
        if group_result.slot == slot {
            return group_result.opened;
        }
    }
    0
}

/// The nodes that wait to be tested. Between blocks, every bit is clear.
struct Pending<'a> {
    words: &'a mut [Mask],
    /// No bit is set outside `words[first..=last]`.
    first: usize,
    last: usize,
    /// Nodes from here on are left to other jobs.
    limit: usize,
}

impl<'a> Pending<'a> {
    /// Starts with a block's first level, or with the part of that level which lies in `groups`.
    #[inline(always)]
    fn roots_of(block: &Block, groups: Option<&[Range<usize>]>, words: &'a mut Vec<Mask>) -> Self {
        let needed = block.summaries.len() + 1;
        if words.len() < needed {
            words.resize(needed, 0);
        }
        let root_count = block.root_count as usize;
        let mut pending = Self { words, first: 0, last: 0, limit: usize::MAX };
        let Some(groups) = groups else {
            pending.add(0, root_count);
            return pending;
        };
        pending.limit = groups.last().map_or(0, |last| last.end * GROUP);
        pending.first = groups.first().map_or(0, |first| first.start);
        pending.last = pending.first;
        for range in groups.iter().take_while(|range| range.start * GROUP < root_count) {
            pending.add(range.start * GROUP, root_count.min(range.end * GROUP));
        }
        pending
    }

    #[inline(always)]
    fn add_children(&mut self, block: &Block, group: usize, parents: Mask) {
        let limit = self.limit;
        for run in Runs(parents) {
            let first_child = |node| limit.min(block.first_child[group * GROUP + node] as usize);
            self.add(first_child(run.start), first_child(run.end));
        }
    }

    /// Adds nodes that come after all those added so far.
    #[inline(always)]
    fn add(&mut self, start: usize, end: usize) {
        let (mut word, mut bits) = (start / GROUP, Mask::MAX << (start % GROUP));
        self.last = end / GROUP;
        while word < self.last {
            self.words[word] |= bits;
            (word, bits) = (word + 1, Mask::MAX);
        }
        self.words[word] |= bits & !(Mask::MAX << (end % GROUP));
    }

    /// Takes the first group that has waiting nodes, and those nodes.
    #[inline(always)]
    fn take_first(&mut self) -> Option<(usize, Mask)> {
        while self.words[self.first] == 0 {
            if self.first == self.last {
                return None;
            }
            self.first += 1;
        }
        Some((self.first, mem::take(&mut self.words[self.first])))
    }
}
