//! A cut as lists of ids, and the counts and hashes by which two cuts are compared.

use farfield_core::NodeId;
use farfield_core::select::Cut;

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
    pub(super) fn of(cut: &Cut) -> Self {
        let stats = cut.stats();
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
    pub(super) fn of(cut: &Cut) -> Self {
        Self([digest(cut.proxies()), digest(cut.opened()), digest(cut.wanted())])
    }

    /// Of the proxies, the opened nodes and the wanted ones.
    pub(super) fn of_lists(lists: [&[NodeId]; 3]) -> Self {
        Self(lists.map(|list| digest(list.iter().copied())))
    }

    /// The digests of two parts of a cut together.
    pub(super) fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|list| self.0[list].wrapping_add(other.0[list])))
    }
}

fn digest(nodes: impl Iterator<Item = NodeId>) -> u64 {
    nodes.map(|node| fastrand::Rng::with_seed(node.0.into()).u64(..)).fold(0, u64::wrapping_add)
}
