//! The result of selection, kept as the bit masks that the traversal produces.

use std::ops::Range;
use std::sync::Arc;

use super::mask::{LANES, Mask, Runs, SetBits};
use crate::NodeId;

/// Counts of one selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutStats {
    /// The roots and the children of opened nodes.
    pub tested: u32,
    /// The length of [`Cut::proxies`].
    pub proxies: u32,
    /// The length of [`Cut::opened`].
    pub opened: u32,
    /// The length of [`Cut::wanted`].
    pub wanted: u32,
}

impl CutStats {
    #[inline(always)]
    pub(super) fn count(&mut self, tested: Mask, visit: Visit) {
        self.tested += tested.count_ones();
        self.proxies += visit.proxies.count_ones();
        self.opened += visit.opened.count_ones();
        self.wanted += visit.wanted.count_ones();
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            tested: self.tested + other.tested,
            proxies: self.proxies + other.proxies,
            opened: self.opened + other.opened,
            wanted: self.wanted + other.wanted,
        }
    }
}

/// One group's part of a cut.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    /// The slot of the group's first node.
    pub(super) slot: u32,
    pub(super) proxies: Mask,
    pub(super) opened: Mask,
    pub(super) wanted: Mask,
    /// The packets that were read, and so probably will be in the next frame.
    pub(super) read: u8,
}

/// Where one block's visits are.
#[derive(Clone, Debug, Default)]
pub(super) struct Span {
    pub(super) walker: u32,
    pub(super) visits: Range<u32>,
}

/// A subtree whose root has opened.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) subtree: u32,
    /// Until the subtree is walked, its visits in the previous frame. Then, those in this one.
    pub(super) span: Span,
}

/// One selection. Each thread's visits stay where it wrote them, and `parts` gives their order.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub(super) top: Vec<Visit>,
    pub(super) parts: Vec<Part>,
    pub(super) by_walker: Vec<Vec<Visit>>,
}

impl Frame {
    pub(super) fn at(&self, span: &Span) -> &[Visit] {
        let Some(visits) = self.by_walker.get(span.walker as usize) else { return &[] };
        &visits[span.visits.start as usize..span.visits.end as usize]
    }

    /// In the order of slots.
    fn visits(&self) -> impl Iterator<Item = &Visit> + Clone {
        self.top.iter().chain(self.parts.iter().flat_map(|part| self.at(&part.span)))
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let visits: usize = self.by_walker.iter().chain([&self.top]).map(Vec::capacity).sum();
        visits * size_of::<Visit>() + self.parts.capacity() * size_of::<Part>()
    }
}

/// What to draw: the proxies of closed nodes, and the objects of opened ones.
///
/// Every object that a view may see has exactly one owner here. Nodes come in a fixed order with
/// parents before children, whatever the thread count or the processor.
#[derive(Debug, Default)]
pub struct Cut {
    pub(super) now: Frame,
    pub(super) before: Frame,
    pub(super) ids: Option<Arc<[NodeId]>>,
    pub(super) stats: CutStats,
    pub(super) changed: bool,
}

impl Cut {
    /// The nodes that are seen and closed. Each one's proxy stands for everything beneath it.
    pub fn proxies(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes(self.now.visits().map(|visit| (visit.slot, visit.proxies)))
    }

    /// The nodes that are seen and open. Each shows its own objects.
    pub fn opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes(self.now.visits().map(|visit| (visit.slot, visit.opened)))
    }

    /// Adds the [`proxies`](Self::proxies) to a list, a run of neighbours at a time.
    pub fn append_proxies(&self, list: &mut Vec<NodeId>) {
        self.append(list, self.stats.proxies, |visit| visit.proxies);
    }

    /// Likewise for the [`opened`](Self::opened) nodes.
    pub fn append_opened(&self, list: &mut Vec<NodeId>) {
        self.append(list, self.stats.opened, |visit| visit.opened);
    }

    /// Those of the [`proxies`](Self::proxies) that want to open and are not resident.
    pub fn wanted(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes(self.now.visits().map(|visit| (visit.slot, visit.wanted)))
    }

    /// The nodes that the last call added to [`proxies`](Self::proxies).
    pub fn shown(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.difference(&self.now, &self.before, |visit| visit.proxies)
    }

    /// The nodes that the last call removed from [`proxies`](Self::proxies).
    pub fn hidden(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.difference(&self.before, &self.now, |visit| visit.proxies)
    }

    /// The nodes that the last call added to [`opened`](Self::opened).
    pub fn newly_opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.difference(&self.now, &self.before, |visit| visit.opened)
    }

    /// The nodes that the last call removed from [`opened`](Self::opened): closed, or out of sight.
    pub fn no_longer_opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.difference(&self.before, &self.now, |visit| visit.opened)
    }

    /// Counts of the selection that made this cut.
    pub fn stats(&self) -> CutStats {
        self.stats
    }

    /// False if the last call kept the cut without looking at a node, as its input was unchanged.
    pub fn changed(&self) -> bool {
        self.changed
    }

    fn append(&self, list: &mut Vec<NodeId>, count: u32, mask: impl Fn(&Visit) -> Mask) {
        list.reserve(count as usize + LANES);
        let ids = self.ids.as_deref().unwrap_or_default();
        for part in [None].into_iter().chain(self.now.parts.iter().map(Some)) {
            for visit in part.map_or(&self.now.top[..], |part| self.now.at(&part.span)) {
                for run in Runs(mask(visit)) {
                    let (first, end) = (visit.slot as usize + run.start, list.len() + run.len());
                    // A copy of fixed length is a few vector moves, with no call and no branch.
                    while list.len() < end {
                        let slot = first + run.len() - (end - list.len());
                        match ids.get(slot..).and_then(<[_]>::first_chunk::<LANES>) {
                            Some(ids) => list.extend_from_slice(ids),
                            None if ids.is_empty() => {
                                list.extend((0..LANES).map(|lane| NodeId((slot + lane) as u32)))
                            }
                            None => list.extend_from_slice(&ids[slot..]),
                        }
                    }
                    list.truncate(end);
                }
            }
        }
    }

    fn difference<'a>(
        &'a self,
        these: &'a Frame,
        others: &'a Frame,
        mask: impl Fn(&Visit) -> Mask + Copy,
    ) -> impl Iterator<Item = NodeId> + Clone {
        let mut others = others.visits().peekable();
        let only_here = move |visit: &Visit| {
            while others.next_if(|other| other.slot < visit.slot).is_some() {}
            let shared = others.next_if(|other| other.slot == visit.slot).map_or(0, mask);
            (visit.slot, mask(visit) & !shared)
        };
        self.nodes(these.visits().take_while(|_| self.changed).map(only_here))
    }

    fn nodes(
        &self,
        groups: impl Iterator<Item = (u32, Mask)> + Clone,
    ) -> impl Iterator<Item = NodeId> + Clone {
        let ids = self.ids.as_deref().unwrap_or_default();
        let slots = groups.flat_map(|(slot, mask)| SetBits(mask).map(move |n| slot as usize + n));
        slots.map(|slot| ids.get(slot).copied().unwrap_or(NodeId(slot as u32)))
    }
}
