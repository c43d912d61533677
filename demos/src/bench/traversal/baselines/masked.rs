//! `recursive-masked`: the arena's recursion on one thread.

use farfield_core::NodeId;

use super::arena::Arena;
use crate::bench::traversal::lists::{Counts, Digests, Lists};
use crate::bench::traversal::replay::{Cameras, Contender};

pub(in crate::bench::traversal) struct Masked<'a> {
    arena: &'a mut Arena,
    cameras: &'a Cameras,
    lists: Lists,
}

impl<'a> Masked<'a> {
    pub(in crate::bench::traversal) fn new(arena: &'a mut Arena, cameras: &'a Cameras) -> Self {
        arena.forget();
        Self { arena, cameras, lists: Lists::default() }
    }
}

impl Contender for Masked<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.arena.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let traversal = self.arena.begin(self.cameras, frame)?;
        let (roots, local) = traversal.roots();
        self.lists.clear();
        traversal.visit(roots, &local, &mut self.lists);
        Ok(())
    }

    fn counts(&self) -> Counts {
        self.lists.counts()
    }

    fn digests(&self) -> Digests {
        self.lists.digests()
    }
}
