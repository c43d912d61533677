//! `recursive`: plain recursion over boxed nodes, which is also the oracle of the tests.

use farfield_core::select::reference::RecursiveSelector;
use farfield_core::{NodeId, Placement};

use crate::bench::traversal::lists::{Counts, Digests};
use crate::bench::traversal::replay::{Cameras, Contender};

pub(in crate::bench::traversal) struct Plain<'a> {
    selector: &'a mut RecursiveSelector,
    cameras: &'a Cameras,
}

impl<'a> Plain<'a> {
    pub(in crate::bench::traversal) fn new(
        selector: &'a mut RecursiveSelector,
        cameras: &'a Cameras,
    ) -> Self {
        selector.forget();
        Self { selector, cameras }
    }

    fn lists(&self) -> [&[NodeId]; 3] {
        let cut = self.selector.cut();
        [&cut.proxies, &cut.opened, &cut.wanted]
    }
}

impl Contender for Plain<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.selector.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let Cameras { views, options } = self.cameras;
        self.selector.select(&Placement::default(), &views[frame..=frame], options)?;
        Ok(())
    }

    fn counts(&self) -> Counts {
        let [proxies, opened, wanted] = self.lists().map(<[_]>::len);
        Counts { tested: self.selector.cut().tested as usize, proxies, opened, wanted }
    }

    fn digests(&self) -> Digests {
        Digests::of_lists(self.lists())
    }
}
