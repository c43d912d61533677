//! How a cut is stored: as the bit masks that the traversal produces, where each job wrote them.
//!
//! ```text
//! Frame ─► a Chunk for each job ─► Parts for top blocks, Parts for subtrees ─► a Visit for each group
//! ```
//!
//! Everything is in the order of its [`Key`], so two frames are compared in one pass.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::mask::{GROUP, LANES, Mask, Runs};
use super::stats::{CutStats, Effort};
use crate::{NodeId, PlacementId};

/// A position in the order of selection: a placement's slot, then a node of its forest's top block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

impl Key {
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
    pub(super) fn mask(self, visit: &Visit) -> Mask {
        [visit.proxies, visit.opened, visit.wanted][self as usize]
    }

    #[inline(always)]
    pub(super) fn count(self, stats: CutStats) -> usize {
        [stats.proxies, stats.opened, stats.wanted][self as usize] as usize
    }
}

/// The result of selection for one group of 64 nodes, as bit masks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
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
    /// A bit for each view that has the block wholly outside. The others have it wholly inside.
    pub(super) outside: u32,
    /// The block's version, which changes with the residency of its nodes.
    pub(super) version: u32,
}

/// Says which block of which placement a result is for, and when it can be reused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Label {
    /// The key's node is the subtree's root. For a top block, it is the start of the job's range.
    pub(super) key: Key,
    pub(super) placement: PlacementId,
    pub(super) forest: u32,
    /// The subtree's index in its forest, or zero for the top block.
    pub(super) subtree: u32,
    pub(super) validity: Validity,
}

/// Running totals over some block results.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    visits: u32,
    pub(super) stats: CutStats,
}

/// The result of selection for one block in one placement. 56 bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) label: Label,
    /// The totals of this block result and all before it.
    end: Counts,
}

/// Block results in the order of their keys, with their group results and node ids in shared
/// arrays.
#[derive(Debug, Default)]
pub(super) struct Parts {
    pub(super) list: Vec<Part>,
    /// The group results of all blocks. Any after those of the last finished block belong to the
    /// block that is being walked.
    pub(super) visits: Vec<Visit>,
    /// The node ids of each [`List`]. The vectors are longer than their contents, so that vector
    /// writes may overshoot.
    ids: [Vec<NodeId>; 3],
    pub(super) has_ids: bool,
}

impl Parts {
    pub(super) const NONE: &Self = &Self {
        list: Vec::new(),
        visits: Vec::new(),
        ids: [const { Vec::new() }; _],
        has_ids: false,
    };

    pub(super) fn clear(&mut self, has_ids: bool) {
        self.list.clear();
        self.visits.clear();
        self.has_ids = has_ids;
    }

    /// The totals of the block results before the index `part`.
    #[inline(always)]
    fn before(&self, part: usize) -> Counts {
        self.list.get(part.wrapping_sub(1)).map_or_else(Counts::default, |part| part.end)
    }

    #[inline(always)]
    pub(super) fn total(&self) -> Counts {
        self.before(self.list.len())
    }

    #[inline(always)]
    pub(super) fn visits_of(&self, part: usize) -> &[Visit] {
        &self.visits[self.before(part).visits as usize..self.list[part].end.visits as usize]
    }

    /// The ids in one list of some block results. Call this only if [`has_ids`](Self::has_ids) is
    /// set.
    #[inline(always)]
    pub(super) fn ids_of(&self, parts: Range<usize>, list: List) -> &[NodeId] {
        let [start, end] = [parts.start, parts.end].map(|at| list.count(self.before(at).stats));
        &self.ids[list as usize][start..end]
    }

    /// Finishes a block result from the group results that were added since the last one. `ids`
    /// maps the forest's slots to node ids.
    #[inline(always)]
    pub(super) fn push(&mut self, label: Label, stats: CutStats, ids: &[NodeId]) {
        let start = self.total();
        let end = Counts { visits: self.visits.len() as u32, stats: start.stats.plus(stats) };
        self.list.push(Part { label, end });
        for list in List::ALL {
            if self.has_ids && list.count(stats) > 0 {
                let room = room(&mut self.ids[list as usize], list.count(end.stats));
                let visits = &self.visits[start.visits as usize..];
                write_ids(visits, list, ids, &mut room[list.count(start.stats)..]);
            }
        }
    }

    /// Appends copies of a range of the block results in `from`, and applies `edit` to each copy's
    /// label.
    #[inline(always)]
    pub(super) fn copy(&mut self, from: &Self, parts: Range<usize>, edit: impl Fn(&mut Label)) {
        if parts.is_empty() {
            return;
        }
        let (here, first, last) = (self.total(), from.before(parts.start), from.before(parts.end));
        self.visits.extend_from_slice(&from.visits[first.visits as usize..last.visits as usize]);
        for list in List::ALL {
            if self.has_ids && list.count(last.stats) > list.count(first.stats) {
                let (start, ids) = (list.count(here.stats), from.ids_of(parts.clone(), list));
                let room = room(&mut self.ids[list as usize], start + ids.len());
                room[start..][..ids.len()].copy_from_slice(ids);
            }
        }
        self.list.extend(from.list[parts].iter().map(|&Part { mut label, end }| {
            edit(&mut label);
            let visits = here.visits + (end.visits - first.visits);
            Part {
                label,
                end: Counts { visits, stats: here.stats.plus(end.stats.minus(first.stats)) },
            }
        }));
    }

    fn heap_bytes(&self) -> usize {
        self.list.capacity() * size_of::<Part>()
            + self.visits.capacity() * size_of::<Visit>()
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
pub(super) fn write_ids(visits: &[Visit], list: List, ids: &[NodeId], out: &mut [NodeId]) -> usize {
    let mut count = 0;
    for visit in visits {
        for run in Runs(list.mask(visit)) {
            let (mut slot, mut at) = (visit.slot as usize + run.start, count);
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
pub(super) struct Milestone {
    pub(super) key: Key,
    pub(super) work: usize,
}

/// What one job selected. It is aligned to a pair of cache lines, which processors fetch together.
#[derive(Debug, Default)]
#[repr(align(128))]
pub(super) struct Chunk {
    pub(super) stats: CutStats,
    pub(super) effort: Effort,
    pub(super) work: usize,
    pub(super) milestones: Vec<Milestone>,
    pub(super) tops: Parts,
    pub(super) subtrees: Parts,
}

impl Chunk {
    pub(super) fn heap_bytes(&self) -> usize {
        let milestones = self.milestones.capacity() * size_of::<Milestone>();
        milestones + self.tops.heap_bytes() + self.subtrees.heap_bytes()
    }
}

/// The id of the node in each slot, for each forest whose ids differ from its slots.
pub(super) type Numberings = Arc<BTreeMap<u32, Arc<[NodeId]>>>;

/// A reference to one block result of a stored cut.
#[derive(Clone, Copy)]
pub(super) struct PartRef<'a> {
    pub(super) parts: &'a Parts,
    pub(super) index: usize,
    pub(super) is_subtree: bool,
}

impl<'a> PartRef<'a> {
    #[inline(always)]
    pub(super) fn label(self) -> &'a Label {
        &self.parts.list[self.index].label
    }

    #[inline(always)]
    pub(super) fn visits(self) -> &'a [Visit] {
        self.parts.visits_of(self.index)
    }

    pub(super) fn ids(self, list: List) -> &'a [NodeId] {
        self.parts.ids_of(self.index..self.index + 1, list)
    }
}

/// The stored result of one selection.
#[derive(Debug, Default)]
pub(super) struct Frame {
    /// The first key of each job's range. The first job starts at the lowest possible key.
    pub(super) starts: Vec<Key>,
    /// The output of each job, followed by spare outputs that keep their memory for reuse.
    pub(super) pool: Vec<Chunk>,
    pub(super) numberings: Option<Numberings>,
}

impl Frame {
    pub(super) fn chunks(&self) -> &[Chunk] {
        &self.pool[..self.starts.len()]
    }

    /// The outputs of the jobs whose ranges overlap `keys`.
    #[inline(always)]
    pub(super) fn chunks_with(&self, keys: Range<Key>) -> &[Chunk] {
        let first = self.starts.partition_point(|&start| start <= keys.start).saturating_sub(1);
        &self.pool[first..self.starts.partition_point(|&start| start < keys.end).max(first)]
    }

    /// Replaces `visits` with the results of some groups of a placement's top block.
    pub(super) fn gather_top(&self, slot: u32, groups: &[Range<usize>], visits: &mut Vec<Visit>) {
        visits.clear();
        for groups in groups {
            let [start, end] = [groups.start, groups.end].map(|group| (group * GROUP) as u32);
            for Chunk { tops, .. } in self.chunks_with(Key::new(slot, start)..Key::new(slot, end)) {
                let first = tops.list.partition_point(|part| part.label.key.slot() < slot);
                let is_here = |&at: &usize| tops.list[at].label.key.slot() == slot;
                for index in (first..tops.list.len()).take_while(is_here) {
                    let all = tops.visits_of(index);
                    let from = &all[all.partition_point(|visit| visit.slot < start)..];
                    visits.extend(from.iter().take_while(|visit| visit.slot < end));
                }
            }
        }
    }

    /// The number of pieces that the block results come in: each job's top blocks, then each job's
    /// subtrees.
    pub(super) fn piece_count(&self) -> usize {
        2 * self.starts.len()
    }

    pub(super) fn piece(&self, piece: usize) -> impl Iterator<Item = PartRef<'_>> + Clone {
        let (chunk, is_subtree) =
            (&self.pool[piece % self.starts.len()], piece >= self.starts.len());
        let parts = if is_subtree { &chunk.subtrees } else { &chunk.tops };
        (0..parts.list.len()).map(move |index| PartRef { parts, index, is_subtree })
    }

    /// All block results. The top blocks come first, so parents come before their children.
    pub(super) fn parts(&self) -> impl Iterator<Item = PartRef<'_>> + Clone {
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
        let key = |label: &Label| {
            Key::new(slot_of(label.placement).unwrap_or(u32::MAX), label.key.node())
        };
        let mut parts = Vec::from_iter(self.parts());
        parts.sort_by_cached_key(|part| key(part.label()));
        let mut chunk = Chunk::default();
        for PartRef { parts, index, is_subtree } in parts {
            let to = if is_subtree { &mut chunk.subtrees } else { &mut chunk.tops };
            to.has_ids = parts.has_ids;
            to.copy(parts, index..index + 1, |label| label.key = key(label));
        }
        (self.starts, self.pool) = (vec![Key::default()], vec![chunk]);
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.starts.capacity() * size_of::<Key>()
            + self.pool.capacity() * size_of::<Chunk>()
            + self.pool.iter().map(Chunk::heap_bytes).sum::<usize>()
    }
}
