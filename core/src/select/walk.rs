//! The traversal of one block.
//!
//! The work list is a bit set of the nodes whose parents have opened. Children come after their
//! parents, so one pass over it visits them all, in the order of memory. Neighbours' children are
//! neighbours, so a run of opened nodes adds one range of bits.

use std::mem;

use fearless_simd::{Level, Simd, dispatch};

use super::block::Block;
use super::cut::{Frame, Part, Span, Visit};
use super::kernel::{Aim, Trial, judge};
use super::mask::{self, GROUP, LANES, Mask, Runs, SetBits, whole_packets};
use super::options::Rule;
use super::prefetch::prefetch;
use super::sight::Sight;
use super::{CutStats, Forest};

/// How many subtrees ahead the memory of a walk is asked for. Between frames the rest of a game
/// empties the caches, and a subtree takes about as long as one miss.
const LOOK_AHEAD: usize = 3;

/// What all blocks of one selection share.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) level: Level,
    pub(super) rule: Rule,
    pub(super) sights: &'a [Sight],
    pub(super) forest: &'a Forest,
    /// The previous cut.
    pub(super) before: &'a Frame,
}

/// One block to walk.
#[derive(Clone, Copy)]
struct Leg<'a> {
    block: &'a Block,
    /// Zero for the top block, whose first level are the forest's roots.
    first_slot: u32,
    /// The block's share of the previous cut.
    before: &'a [Visit],
}

impl<'a> Query<'a> {
    #[inline(always)]
    fn leg(&self, part: &Part) -> Option<Leg<'a>> {
        let subtree = &self.forest.subtrees[part.subtree as usize];
        let (block, before) = (subtree.block.as_ref()?, self.before.at(&part.span));
        Some(Leg { block, first_slot: subtree.first_slot, before })
    }

    /// Asks for a far part's block, and for what a nearer one read a frame ago.
    #[inline(always)]
    fn look_ahead<S: Simd>(&self, simd: S, parts: &[Part]) {
        if let Some(far) = parts.get(2 * LOOK_AHEAD) {
            prefetch(simd, &self.forest.subtrees, far.subtree as usize);
            prefetch(simd, self.before.at(&far.span), 0);
        }
        let Some(near) = parts.get(LOOK_AHEAD).and_then(|part| self.leg(part)) else { return };
        for visit in near.before {
            let first = (visit.slot - near.first_slot) as usize;
            prefetch(simd, &near.block.summaries, first / GROUP);
            for node in SetBits(visit.read.into()).map(|packet| first + packet * LANES) {
                prefetch(simd, &near.block.packets, node / LANES);
                if visit.opened != 0 {
                    prefetch(simd, &near.block.first_child, node);
                }
            }
        }
    }
}

/// What some walks found, and what they cost.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) stats: CutStats,
    /// In steps of about 20 ns: one for a group, one for a packet that is read, two for a block.
    pub(super) work: usize,
}

impl Tally {
    pub(super) fn plus(self, other: Self) -> Self {
        Self { stats: self.stats.plus(other.stats), work: self.work + other.work }
    }
}

/// One thread's working memory, and its share of the cut.
#[derive(Debug, Default)]
pub(super) struct Walker {
    /// Its position among the walkers.
    index: u32,
    visits: Vec<Visit>,
    tally: Tally,
    /// The words of [`Pending`].
    pending: Vec<Mask>,
    aims: Vec<Aim>,
}

impl Walker {
    /// Takes over a buffer for its visits.
    pub(super) fn begin(&mut self, index: u32, buffer: &mut Vec<Visit>) {
        (self.index, self.visits) = (index, mem::take(buffer));
        self.visits.clear();
    }

    /// Hands the visits back, and counts them.
    pub(super) fn end(&mut self, buffer: &mut Vec<Visit>) -> Tally {
        *buffer = mem::take(&mut self.visits);
        mem::take(&mut self.tally)
    }

    /// Appends the top block's part of the cut to the visits.
    pub(super) fn walk_top(&mut self, query: Query<'_>) {
        let leg = Leg { block: &query.forest.top, first_slot: 0, before: &query.before.top };
        dispatch!(query.level, simd => self.walk(simd, query, leg));
    }

    /// Likewise for some subtrees, and tells each where its visits are.
    pub(super) fn walk_subtrees(&mut self, query: Query<'_>, parts: &mut [Part]) {
        dispatch!(query.level, simd => self.walk_each(simd, query, parts));
    }

    #[inline(always)]
    fn walk_each<S: Simd>(&mut self, simd: S, query: Query<'_>, parts: &mut [Part]) {
        for index in 0..parts.len() {
            query.look_ahead(simd, &parts[index..]);
            let first = self.visits.len() as u32;
            if let Some(leg) = query.leg(&parts[index]) {
                self.walk(simd, query, leg);
            }
            parts[index].span =
                Span { walker: self.index, visits: first..self.visits.len() as u32 };
        }
    }

    #[inline(always)]
    fn walk<S: Simd>(&mut self, simd: S, query: Query<'_>, leg: Leg<'_>) {
        // The same code twice. With a single view its loops vanish, and its state is in registers.
        if let [sight] = query.sights {
            let aim = Aim::new(simd, sight, leg.block);
            return self.descend(simd, query.rule, (std::slice::from_ref(sight), &[aim]), leg);
        }
        let mut aims = mem::take(&mut self.aims);
        aims.clear();
        for sight in query.sights {
            aims.push(Aim::new(simd, sight, leg.block));
        }
        self.descend(simd, query.rule, (query.sights, &aims), leg);
        self.aims = aims;
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, rule: Rule, views: (&[Sight], &[Aim]), leg: Leg<'_>) {
        let Leg { block, first_slot, mut before } = leg;
        let root_count = if first_slot == 0 { block.root_count as usize } else { 0 };
        let mut pending = Pending::roots_of(block, &mut self.pending);
        let Tally { mut stats, mut work } = self.tally;
        while let Some((group, mut fresh)) = pending.take_first() {
            let (slot, summary) = (first_slot + (group * GROUP) as u32, &block.summaries[group]);
            let was_open = opened_at(&mut before, slot);
            let roots = mask::first(root_count.saturating_sub(group * GROUP));
            let [mut reached, mut judged, mut seen, mut wants, mut read] = [0; 5];
            // Children may be in the same group as their parents.
            while fresh != 0 {
                let nodes = whole_packets(fresh) & !judged;
                let verdict =
                    judge(simd, rule, views, Trial { block, group, nodes, was_open, roots });
                (reached, judged) = (reached | fresh, judged | nodes);
                (seen, wants, read) =
                    (seen | verdict.seen, wants | verdict.wants, read | verdict.read);
                pending.add_children(
                    block,
                    group,
                    fresh & wants & summary.resident & summary.parents,
                );
                fresh = mem::take(&mut pending.words[group]);
            }
            let opened = reached & wants & summary.resident;
            let proxies = reached & seen & !opened;
            let visit =
                Visit { slot, proxies, opened, wanted: proxies & wants, read: mask::gather(read) };
            stats.count(reached, visit);
            work += 1 + visit.read.count_ones() as usize;
            if reached & seen != 0 {
                self.visits.push(visit);
            }
        }
        self.tally = Tally { stats, work: work + 2 };
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.pending.capacity() * size_of::<Mask>() + self.aims.capacity() * size_of::<Aim>()
    }
}

/// Skips the visits before a group, and gives that group's opened nodes.
#[inline(always)]
fn opened_at(visits: &mut &[Visit], slot: u32) -> Mask {
    while let Some((visit, rest)) = visits.split_first()
        && visit.slot <= slot
    {
        *visits = rest;
        if visit.slot == slot {
            return visit.opened;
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
}

impl<'a> Pending<'a> {
    #[inline(always)]
    fn roots_of(block: &Block, words: &'a mut Vec<Mask>) -> Self {
        let needed = block.summaries.len() + 1;
        if words.len() < needed {
            words.resize(needed, 0);
        }
        let mut pending = Self { words, first: 0, last: 0 };
        pending.add(0, block.root_count as usize);
        pending
    }

    #[inline(always)]
    fn add_children(&mut self, block: &Block, group: usize, parents: Mask) {
        for run in Runs(parents) {
            let first_child = |node| block.first_child[group * GROUP + node] as usize;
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
