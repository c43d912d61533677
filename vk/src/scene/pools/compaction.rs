//! Closes the gaps in the pools, by emptying pages into the gaps of others and into a new page that
//! fits what is left.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Fit, Page, PageId, PageKind, PoolAllocation, PoolRequest, Pools};
use crate::error::Result;
use crate::scene::moves::Move;

/// Gaps are left alone, for later loads to fill, while they are under this part of the budget.
const TOLERATED_PART: u64 = 48;

/// One compaction copies no more than this part of the budget.
const MOVED_PART: u64 = 16;

/// Emptying pages is worth it if it frees this part of their memory.
const WORTHWHILE_PART: u64 = 32;

/// Each page adds draw calls, so this many small pages of one kind are merged even without gaps.
const MERGED_PAGES: usize = 4;

/// An allocation that has a new place.
pub(in crate::scene) struct Moved {
    pub(in crate::scene) request: PoolRequest,
    pub(in crate::scene) from: PoolAllocation,
    pub(in crate::scene) to: PoolAllocation,
    pub(in crate::scene) copy: Move,
}

impl Page {
    fn unused_bytes(&self) -> u64 {
        self.bytes * self.unused() / self.capacity()
    }

    fn used_bytes(&self) -> u64 {
        self.bytes - self.unused_bytes()
    }
}

impl Pools {
    /// Empties pages for as long as that is worth it and the new pages fit in `spare_bytes`.
    /// `moved` is called for each group of pages, whose copies must precede those of the next.
    pub(in crate::scene) fn compact(
        &mut self,
        mut spare_bytes: u64,
        mut moved: impl FnMut(&Self, Vec<Moved>),
    ) -> Result<()> {
        if self.is_compact {
            return Ok(());
        }
        let mut allowance = self.sizes.budget_bytes / MOVED_PART;
        self.is_compact = spare_bytes >= allowance;
        let mut kinds = Vec::from_iter(BTreeSet::from_iter(self.pages.values().map(|it| it.kind)));
        kinds.sort_by_cached_key(|&kind| Reverse(self.unused_bytes(Some(kind))));
        for kind in kinds {
            while let Some(group) = self.group_to_empty(kind, allowance) {
                let (before, freed_before) = (self.bytes, self.freed_bytes);
                let used: u64 = group.iter().map(|id| self.pages[id].used_bytes()).sum();
                let Some(moves) = self.empty(&group, spare_bytes)? else { break };
                spare_bytes -= self.bytes + (self.freed_bytes - freed_before) - before;
                (allowance, self.is_compact) = (allowance.saturating_sub(used), false);
                moved(self, moves);
            }
        }
        Ok(())
    }

    /// The unused memory in the pages of one kind, or in all.
    fn unused_bytes(&self, kind: Option<PageKind>) -> u64 {
        let pages = self.pages.values().filter(|page| kind.is_none_or(|kind| kind == page.kind));
        pages.map(Page::unused_bytes).sum()
    }

    /// The page with the most unused memory if the pools waste too much, and the smallest pages
    /// that fit in one with it. Together they hold at most `allowance` bytes.
    fn group_to_empty(&self, kind: PageKind, mut allowance: u64) -> Option<Vec<PageId>> {
        let is_movable = |page: &Page| page.kind == kind && !page.is_pinned;
        let mut pages = Vec::from_iter(self.pages.iter().filter(|(_, page)| is_movable(page)));
        pages.retain(|(_, page)| page.used_bytes() <= allowance);
        pages.sort_by_key(|(_, page)| page.used);
        let is_wasteful = self.unused_bytes(None) > self.sizes.budget_bytes / TOLERATED_PART;
        let emptiest = pages.iter().min_by_key(|(_, page)| Reverse(page.unused_bytes()));
        let usual = self.sizes.capacity(kind);
        let small = pages.iter().filter(|(_, page)| page.capacity() <= usual / 2);

        let (mut group, mut used) = (Vec::new(), 0);
        for &(&id, page) in emptiest.filter(|_| is_wasteful).into_iter().chain(small) {
            let fits = used + page.used <= usual && page.used_bytes() <= allowance;
            if group.is_empty() || (fits && !group.contains(&id)) {
                (used, allowance) = (used + page.used, allowance - page.used_bytes());
                group.push(id);
            }
        }
        (group.len() >= if is_wasteful { 1 } else { MERGED_PAGES }).then_some(group)
    }

    /// Moves everything out of some pages, unless that gains too little or needs too much room.
    fn empty(&mut self, group: &[PageId], spare_bytes: u64) -> Result<Option<Vec<Moved>>> {
        let mut residents = Vec::new();
        for &page in group {
            residents.extend(self.pages[&page].residents.iter().map(|(&start, &request)| {
                (request, PoolAllocation { page, range: start..start + request.amount })
            }));
        }
        // Large allocations go first, while the large gaps are still there.
        residents.sort_by_key(|(request, _)| Reverse(request.amount));
        let requests = Vec::from_iter(residents.iter().map(|(request, _)| *request));
        let bytes: u64 = group.iter().map(|id| self.pages[id].bytes).sum();
        let least_gain = if group.len() >= MERGED_PAGES { 0 } else { bytes / WORTHWHILE_PART + 1 };
        let spare_bytes = spare_bytes.min(bytes - least_gain);
        let Some(places) = self.try_allocate(&requests, Fit::Exact, group, spare_bytes)? else {
            return Ok(None);
        };
        let moved = residents.into_iter().zip(places).map(|((request, from), to)| {
            let copy = Move::new(self, &from, &to);
            self.free(from.clone());
            Moved { request, from, to, copy }
        });
        Ok(Some(moved.collect()))
    }
}
