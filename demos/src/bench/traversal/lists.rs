//! A cut as lists of ids, and the counts and hashes by which two cuts are compared.

use farfield_core::select::{Cut, CutStats, IdLists, PlacedCut};
use farfield_core::{NodeId, PlacementId};

/// The ids of a cut, or of a part of one, in any order.
#[derive(Default)]
pub(super) struct Lists {
    pub(super) proxies: Vec<NodeId>,
    pub(super) opened: Vec<NodeId>,
    pub(super) wanted: Vec<NodeId>,
    pub(super) tested: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Counts {
    pub(super) tested: usize,
    pub(super) proxies: usize,
    pub(super) opened: usize,
    pub(super) wanted: usize,
}

/// Hashes of the proxies, the opened nodes and the wanted ones. They do not depend on the order.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Digests([u64; 3]);

impl Lists {
    pub(super) fn clear(&mut self) {
        [&mut self.proxies, &mut self.opened, &mut self.wanted].into_iter().for_each(Vec::clear);
        self.tested = 0;
    }

    pub(super) fn counts(&self) -> Counts {
        let [proxies, opened, wanted] = self.all().map(<[_]>::len);
        Counts { tested: self.tested, proxies, opened, wanted }
    }

    pub(super) fn digests(&self) -> Digests {
        Digests::of_lists(self.all())
    }

    fn all(&self) -> [&[NodeId]; 3] {
        [&self.proxies, &self.opened, &self.wanted]
    }
}

impl Counts {
    pub(super) fn of(stats: CutStats) -> Self {
        let [tested, proxies, opened, wanted] =
            [stats.tested, stats.proxies, stats.opened, stats.wanted].map(|count| count as usize);
        Self { tested, proxies, opened, wanted }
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

impl Digests {
    /// Hashes a cut. If its jobs wrote out lists of ids, it hashes those.
    pub(super) fn of(cut: &Cut) -> Self {
        match cut.lists() {
            Some(lists) => lists.map(Self::of_written).fold(Self::default(), Self::plus),
            None => Self([digest(cut.proxies()), digest(cut.opened()), digest(cut.wanted())]),
        }
    }

    /// Like [`of`](Self::of), for the cut of one of many viewers.
    pub(super) fn of_placed(cut: &PlacedCut, viewer: usize) -> Self {
        if let Some(lists) = cut.lists() {
            let salted = lists.map(|it| Self::of_written(it).salted(viewer, it.placement.index()));
            return salted.fold(Self::default(), Self::plus);
        }
        let add = |sum: u64, (placement, node): (PlacementId, NodeId)| {
            sum.wrapping_add(hash(node.0.into()).wrapping_mul(salt(viewer, placement.index())))
        };
        Self([cut.proxies().fold(0, add), cut.opened().fold(0, add), cut.wanted().fold(0, add)])
    }

    /// The digests of the same nodes, as one viewer has them in one placement.
    pub(super) fn salted(self, viewer: usize, placement: usize) -> Self {
        Self(self.0.map(|digest| digest.wrapping_mul(salt(viewer, placement))))
    }

    fn of_written(lists: IdLists<'_>) -> Self {
        Self::of_lists([lists.proxies, lists.opened, lists.wanted])
    }

    /// Hashes the lists of proxies, opened nodes and wanted nodes, in that order.
    pub(super) fn of_lists(lists: [&[NodeId]; 3]) -> Self {
        Self(lists.map(|list| digest(list.iter().copied())))
    }

    /// The digests of two parts of a cut together.
    pub(super) fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|list| self.0[list].wrapping_add(other.0[list])))
    }
}

fn digest(nodes: impl Iterator<Item = NodeId>) -> u64 {
    nodes.map(|node| hash(node.0.into())).fold(0, u64::wrapping_add)
}

/// An odd factor, which loses nothing of a digest.
fn salt(viewer: usize, placement: usize) -> u64 {
    hash((viewer as u64) << 32 | placement as u64) | 1
}

fn hash(value: u64) -> u64 {
    fastrand::Rng::with_seed(value).u64(..)
}
