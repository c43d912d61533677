//! The results of selection, in one placement and in many.

use super::mask::{Mask, SetBits};
use super::stats::CutStats;
use super::stored_cut::{self, BlockResultRef, GroupResult, List, StoredCut};
use crate::{NodeId, PlacementId};

/// What to draw of one placed forest: the proxies of closed nodes, and the objects of opened ones.
///
/// Every object that a view may see has exactly one owner here. Nodes come in a fixed order with
/// parents before children, whatever the thread count or the processor.
#[derive(Debug, Default)]
pub struct Cut(pub(super) PlacedCut);

impl Cut {
    /// The nodes that are visible and closed. Each one's proxy stands for everything beneath it.
    pub fn proxies(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.proxies().map(|(_, node)| node)
    }

    /// The nodes that are visible and open. Each shows its own objects.
    pub fn opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.opened().map(|(_, node)| node)
    }

    /// Appends the [`proxies`](Self::proxies) to a list. It copies whole runs of neighbouring nodes
    /// at a time.
    pub fn append_proxies(&self, list: &mut Vec<NodeId>) {
        self.append(list, List::Proxies);
    }

    /// Appends the [`opened`](Self::opened) nodes to a list. It copies whole runs of neighbouring
    /// nodes at a time.
    pub fn append_opened(&self, list: &mut Vec<NodeId>) {
        self.append(list, List::Opened);
    }

    /// The [`proxies`](Self::proxies) whose nodes want to open but are not resident.
    pub fn wanted(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.wanted().map(|(_, node)| node)
    }

    /// The cut's ids as slices, if they were asked for: see [`PlacedCut::lists`].
    pub fn lists(&self) -> Option<impl Iterator<Item = IdLists<'_>> + Clone> {
        self.0.lists()
    }

    /// The nodes that the last selection added to [`proxies`](Self::proxies).
    pub fn shown(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.shown().map(|(_, node)| node)
    }

    /// The nodes that the last selection removed from [`proxies`](Self::proxies).
    pub fn hidden(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.hidden().map(|(_, node)| node)
    }

    /// The nodes that the last selection added to [`opened`](Self::opened).
    pub fn newly_opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.newly_opened().map(|(_, node)| node)
    }

    /// The nodes that the last selection removed from [`opened`](Self::opened), because they closed
    /// or went out of view.
    pub fn no_longer_opened(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.0.no_longer_opened().map(|(_, node)| node)
    }

    /// The node counts of the selection that made this cut.
    pub fn stats(&self) -> CutStats {
        self.0.stats
    }

    /// False if the last selection kept the cut without testing a node, because its input was
    /// unchanged.
    pub fn changed(&self) -> bool {
        self.0.changed
    }

    fn append(&self, out: &mut Vec<NodeId>, list: List) {
        let (frame, mut count) = (&self.0.now, out.len());
        let room = stored_cut::room(out, count + list.count(self.stats()));
        let outputs = frame.outputs().iter();
        for block_results in
            outputs.clone().map(|it| &it.tops).chain(outputs.map(|it| &it.subtrees))
        {
            count += stored_cut::write_ids(
                &block_results.group_results,
                list,
                frame.numbering(0),
                &mut room[count..],
            );
        }
        out.truncate(count);
    }
}

/// The ids of some nodes of a cut, all in one placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdLists<'a> {
    /// The placement that the nodes are in. It has no meaning in the [`Cut`] of a single placement.
    pub placement: PlacementId,
    /// The nodes that are visible and closed.
    pub proxies: &'a [NodeId],
    /// The nodes that are visible and open.
    pub opened: &'a [NodeId],
    /// The proxies whose nodes want to open but are not resident.
    pub wanted: &'a [NodeId],
}

/// One [`Viewer`](super::Viewer)'s cut through many placements. Within each placement it equals the
/// [`Cut`] that a [`Selector`](super::Selector) would find there.
///
/// Nodes come in a fixed order with parents before children, whatever the thread count or the
/// processor. The nodes of one placement need not be adjacent.
#[derive(Debug, Default)]
pub struct PlacedCut {
    pub(super) now: StoredCut,
    pub(super) before: StoredCut,
    pub(super) stats: CutStats,
    pub(super) changed: bool,
}

impl PlacedCut {
    /// The nodes that are visible and closed. Each one's proxy stands for everything beneath it.
    pub fn proxies(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.list(List::Proxies)
    }

    /// The nodes that are visible and open. Each shows its own objects.
    pub fn opened(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.list(List::Opened)
    }

    /// The [`proxies`](Self::proxies) whose nodes want to open but are not resident.
    pub fn wanted(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.list(List::Wanted)
    }

    /// The proxies, the opened nodes and the wanted nodes as slices of ids, in the same order as
    /// the iterators give them. Returns `None` unless the cut was selected with
    /// [`list_ids`](super::SelectOptions::list_ids).
    pub fn lists(&self) -> Option<impl Iterator<Item = IdLists<'_>> + Clone> {
        let has_ids = self.now.outputs().first().is_some_and(|output| output.tops.has_ids);
        has_ids.then(|| (0..self.piece_count()).flat_map(|piece| self.lists_of(piece)))
    }

    /// The number of pieces that [`lists`](Self::lists) comes in, for reading it in parallel.
    #[doc(hidden)]
    pub fn piece_count(&self) -> usize {
        self.now.piece_count()
    }

    /// One piece of [`lists`](Self::lists). The cut must have been selected with `list_ids`.
    #[doc(hidden)]
    pub fn lists_of(&self, piece: usize) -> impl Iterator<Item = IdLists<'_>> + Clone {
        self.now.piece(piece).filter(|block_result| !block_result.group_results().is_empty()).map(
            |block_result| IdLists {
                placement: block_result.label().placement,
                proxies: block_result.ids(List::Proxies),
                opened: block_result.ids(List::Opened),
                wanted: block_result.ids(List::Wanted),
            },
        )
    }

    /// The nodes that the last selection added to [`proxies`](Self::proxies).
    pub fn shown(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.difference(&self.now, &self.before, List::Proxies)
    }

    /// The nodes that the last selection removed from [`proxies`](Self::proxies).
    pub fn hidden(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.difference(&self.before, &self.now, List::Proxies)
    }

    /// The nodes that the last selection added to [`opened`](Self::opened).
    pub fn newly_opened(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.difference(&self.now, &self.before, List::Opened)
    }

    /// The nodes that the last selection removed from [`opened`](Self::opened), because they closed
    /// or went out of view, or their placement was removed.
    pub fn no_longer_opened(&self) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        self.difference(&self.before, &self.now, List::Opened)
    }

    /// The node counts of the selection that made this cut.
    pub fn stats(&self) -> CutStats {
        self.stats
    }

    /// False if the last selection kept the cut without testing a node, because its input was
    /// unchanged.
    pub fn changed(&self) -> bool {
        self.changed
    }

    /// Visits the nodes of [`newly_opened`](Self::newly_opened) and
    /// [`no_longer_opened`](Self::no_longer_opened), in one pass over both cuts.
    pub(crate) fn for_each_switch(&self, mut visit: impl FnMut(Switch)) {
        if !self.changed {
            return;
        }
        let mut cuts = [&self.now, &self.before].map(|cut| groups(cut).peekable());
        while let Some(order) = cuts.iter_mut().filter_map(|it| Some(it.peek()?.order())).min() {
            let [now, before] = cuts.each_mut().map(|it| it.next_if(|next| next.order() == order));
            for (opens, open, other) in [(true, now, before), (false, before, now)] {
                let Some(open) = open else { continue };
                let in_other = |list: List| other.map_or(0, |it| list.mask(it.group_result));
                let switched = List::Opened.mask(open.group_result) & !in_other(List::Opened);
                let proxies = in_other(List::Proxies);
                for (is_in_both_cuts, nodes) in [(true, proxies), (false, !proxies)] {
                    for (placement, node) in open.nodes(switched & nodes) {
                        visit(Switch { placement, node, opens, is_in_both_cuts });
                    }
                }
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.now.heap_bytes() + self.before.heap_bytes()
    }

    fn list(&self, list: List) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        let groups = groups(&self.now).take_while(move |_| list.count(self.stats) > 0);
        groups.flat_map(move |group| group.nodes(list.mask(group.group_result)))
    }

    fn difference<'a>(
        &'a self,
        these: &'a StoredCut,
        others: &'a StoredCut,
        list: List,
    ) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone {
        let mut others = groups(others).peekable();
        groups(these).take_while(|_| self.changed).flat_map(move |group| {
            while others.next_if(|other| other.order() < group.order()).is_some() {}
            let same = others.next_if(|other| other.order() == group.order());
            group.nodes(
                list.mask(group.group_result)
                    & !same.map_or(0, |same| list.mask(same.group_result)),
            )
        })
    }
}

/// A node that is open in only one of two consecutive cuts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Switch {
    pub(crate) placement: PlacementId,
    pub(crate) node: NodeId,
    /// Whether it is open in the later cut.
    pub(crate) opens: bool,
    /// Whether the other cut has its proxy. If not, it was out of view or beneath a closed node.
    pub(crate) is_in_both_cuts: bool,
}

/// One group's result, with what is needed to turn its bits into node ids.
#[derive(Clone, Copy)]
struct Group<'a> {
    block_result: BlockResultRef<'a>,
    group_result: &'a GroupResult,
    numbering: &'a [NodeId],
}

impl<'a> Group<'a> {
    fn order(&self) -> (bool, u32, u32) {
        (self.block_result.is_subtree, self.block_result.label().key.slot(), self.group_result.slot)
    }

    fn nodes(self, nodes: Mask) -> impl Iterator<Item = (PlacementId, NodeId)> + Clone + use<'a> {
        let (placement, first) =
            (self.block_result.label().placement, self.group_result.slot as usize);
        let id = move |slot| self.numbering.get(slot).copied().unwrap_or(NodeId(slot as u32));
        SetBits(nodes).map(move |node| (placement, id(first + node)))
    }
}

fn groups(frame: &StoredCut) -> impl Iterator<Item = Group<'_>> + Clone {
    frame.block_results().flat_map(|block_result| {
        let numbering = frame.numbering(block_result.label().forest);
        block_result.group_results().iter().map(move |group_result| Group {
            block_result,
            group_result,
            numbering,
        })
    })
}
