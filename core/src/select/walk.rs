//! The traversal of one block.
//!
//! The work list is a bit set of the nodes whose parents have opened. Children come after their
//! parents, so one pass over it visits them all, in the order of memory. Neighbours' children are
//! neighbours, so a run of opened nodes adds one range of bits.

use std::mem;

use fearless_simd::{Level, Simd, dispatch};

use super::CutStats;
use super::block::{Block, LANES, Lanes};
use super::cut::Visit;
use super::kernel::{Aim, Verdict, judge};
use super::options::Rule;
use super::sight::Sight;

const WORD_BITS: usize = u64::BITS as usize;

/// What all blocks of one selection share.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) level: Level,
    pub(super) rule: Rule,
    pub(super) sights: &'a [Sight],
}

/// One block to walk.
#[derive(Clone, Copy)]
pub(super) struct Leg<'a> {
    pub(super) block: &'a Block,
    /// Zero for the top block, whose first level are the forest's roots.
    pub(super) first_slot: u32,
    /// The block's share of the previous cut.
    pub(super) before: &'a [Visit],
}

/// One thread's working memory, and its share of the cut.
#[derive(Debug, Default)]
pub(super) struct Walker {
    /// Its position among the walkers.
    pub(super) index: u32,
    pub(super) visits: Vec<Visit>,
    stats: CutStats,
    pending: Pending,
    aims: Vec<Aim>,
}

impl Walker {
    /// Takes over a buffer for its visits.
    pub(super) fn begin(&mut self, index: u32, buffer: &mut Vec<Visit>) {
        (self.index, self.visits) = (index, mem::take(buffer));
        self.visits.clear();
    }

    /// Hands the visits back, and counts them.
    pub(super) fn end(&mut self, buffer: &mut Vec<Visit>) -> CutStats {
        *buffer = mem::take(&mut self.visits);
        mem::take(&mut self.stats)
    }

    /// Appends a block's part of the cut to `visits`.
    pub(super) fn walk(&mut self, query: Query<'_>, leg: Leg<'_>) {
        dispatch!(query.level, simd => self.walk_with(simd, query, leg));
    }

    #[inline(always)]
    fn walk_with<S: Simd>(&mut self, simd: S, query: Query<'_>, leg: Leg<'_>) {
        let Leg { block, first_slot, mut before } = leg;
        self.aims.clear();
        for sight in query.sights {
            self.aims.push(Aim::new(simd, sight, block));
        }
        let root_count = if first_slot == 0 { block.root_count as usize } else { 0 };
        self.pending.start(block);
        while let Some(packet) = self.pending.first_packet() {
            let slot = first_slot + (packet * LANES) as u32;
            let was_open = opened_at(&mut before, slot);
            let roots =
                ((1_u32 << root_count.saturating_sub(packet * LANES).min(LANES)) - 1) as Lanes;
            let views = (query.sights, &*self.aims);
            let Verdict { seen, wants } =
                judge(simd, query.rule, views, (block, packet), was_open, roots);
            let flags = block.flags[packet];
            let opens = seen & wants & flags.resident;
            let reached = self.pending.descend(block, packet, opens & flags.parents);
            let proxies = reached & seen & !opens;
            let visit = Visit { slot, proxies, opened: reached & opens, wanted: proxies & wants };
            self.stats.count(reached, visit);
            self.visits.push(visit);
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.pending.words.capacity() * size_of::<u64>() + self.aims.capacity() * size_of::<Aim>()
    }
}

/// Skips the visits before a packet, and gives that packet's opened nodes.
#[inline(always)]
fn opened_at(visits: &mut &[Visit], slot: u32) -> Lanes {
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
#[derive(Debug, Default)]
struct Pending {
    words: Vec<u64>,
    /// No bit is set outside `words[first..=last]`.
    first: usize,
    last: usize,
}

impl Pending {
    #[inline(always)]
    fn start(&mut self, block: &Block) {
        let words = block.packets.len() * LANES / WORD_BITS + 1;
        if self.words.len() < words {
            self.words.resize(words, 0);
        }
        self.first = 0;
        self.add(0, block.root_count as usize);
    }

    /// Adds nodes that come after all those added so far.
    #[inline(always)]
    fn add(&mut self, start: usize, end: usize) {
        let (mut word, mut bits) = (start / WORD_BITS, u64::MAX << (start % WORD_BITS));
        self.last = end / WORD_BITS;
        while word < self.last {
            self.words[word] |= bits;
            (word, bits) = (word + 1, u64::MAX);
        }
        self.words[word] |= bits & !(u64::MAX << (end % WORD_BITS));
    }

    #[inline(always)]
    fn first_packet(&mut self) -> Option<usize> {
        while self.words[self.first] == 0 {
            if self.first == self.last {
                return None;
            }
            self.first += 1;
        }
        Some((self.first * WORD_BITS + self.words[self.first].trailing_zeros() as usize) / LANES)
    }

    /// Takes the first packet's nodes, and adds the children of those that are `opening`.
    /// Children may be in the same packet, and are then taken too.
    #[inline(always)]
    fn descend(&mut self, block: &Block, packet: usize, opening: Lanes) -> Lanes {
        let shift = packet * LANES % WORD_BITS;
        let mut reached = 0;
        loop {
            let fresh = (self.words[self.first] >> shift) as Lanes;
            self.words[self.first] ^= u64::from(fresh) << shift;
            reached |= fresh;
            let mut runs = u32::from(fresh & opening);
            if runs == 0 {
                return reached;
            }
            while runs != 0 {
                // Adding a run's lowest bit carries into the bit after it.
                let carried = runs + (runs & runs.wrapping_neg());
                let start = packet * LANES + runs.trailing_zeros() as usize;
                let end = packet * LANES + carried.trailing_zeros() as usize;
                self.add(block.first_child[start] as usize, block.first_child[end] as usize);
                runs &= carried;
            }
        }
    }
}
