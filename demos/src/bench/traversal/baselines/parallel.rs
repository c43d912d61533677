//! `rayon`: the arena's recursion, with large groups of siblings halved by `rayon::join`. Each
//! thread keeps its own lists from frame to frame, and they are never joined.

use std::sync::{Mutex, MutexGuard};

use farfield_core::NodeId;

use super::arena::{Arena, LocalCamera, Siblings, Traversal};
use crate::bench::traversal::lists::{Counts, Digests, Lists};
use crate::bench::traversal::replay::{Cameras, Contender};

/// Tasks are many, because most of a forest is far or out of view and only a few of them hold any
/// work.
const TASKS_PER_THREAD: usize = 64;

/// Fewer nodes than this, of which most are never reached, do not repay a `join`.
const LEAST_GRAIN: usize = 2048;

/// One thread's lists, aligned to a pair of cache lines, which processors fetch together.
#[derive(Default)]
#[repr(align(128))]
struct ThreadLists(Mutex<Lists>);

impl ThreadLists {
    fn lock(&self) -> MutexGuard<'_, Lists> {
        self.0.lock().expect("a panic ends the benchmark")
    }
}

/// The `rayon` baseline. It must be made and used inside one rayon pool.
pub(in crate::bench::traversal) struct Parallel<'a> {
    arena: &'a mut Arena,
    cameras: &'a Cameras,
    tasks: Tasks,
}

struct Tasks {
    /// For each node, the total size of its branch and of the branches of all later nodes. The sums
    /// may wrap, but their differences among siblings do not.
    sizes_from: Vec<u32>,
    /// The most nodes in the branches of one task.
    grain: usize,
    lists: Vec<ThreadLists>,
}

impl<'a> Parallel<'a> {
    pub(in crate::bench::traversal) fn new(arena: &'a mut Arena, cameras: &'a Cameras) -> Self {
        arena.forget();
        let mut sizes_from = vec![0_u32; arena.len() + 1];
        for node in (0..arena.len()).rev() {
            let children = arena.children(node);
            let beneath = sizes_from[children.start].wrapping_sub(sizes_from[children.end]);
            sizes_from[node] = sizes_from[node + 1].wrapping_add(1 + beneath);
        }
        let threads = rayon::current_num_threads();
        let grain = (arena.len() / (TASKS_PER_THREAD * threads)).max(LEAST_GRAIN);
        let lists = (0..threads).map(|_| ThreadLists::default()).collect();
        Self { arena, cameras, tasks: Tasks { sizes_from, grain, lists } }
    }
}

impl Tasks {
    fn share(&self, traversal: &Traversal<'_>, siblings: Siblings, local: &LocalCamera) {
        let [from_first, from_end] =
            [siblings.nodes.start, siblings.nodes.end].map(|node| self.sizes_from[node as usize]);
        if from_first.wrapping_sub(from_end) as usize <= self.grain {
            traversal.visit(siblings, local, &mut self.own_lists());
        } else if siblings.nodes.len() > 1 {
            let [left, right] = siblings.halves();
            rayon::join(
                || self.share(traversal, left, local),
                || self.share(traversal, right, local),
            );
        } else {
            // The lists must be unlocked before a `join`, in which this thread may take other tasks.
            let mut beneath = None;
            traversal.test(siblings, local, &mut self.own_lists(), |children, local, _| {
                beneath = Some((children, *local));
            });
            if let Some((children, local)) = beneath {
                self.share(traversal, children, &local);
            }
        }
    }

    fn own_lists(&self) -> MutexGuard<'_, Lists> {
        self.lists[rayon::current_thread_index().expect("this runs inside the pool")].lock()
    }
}

impl Contender for Parallel<'_> {
    fn set_resident(&mut self, node: NodeId, resident: bool) {
        self.arena.set_resident(node, resident);
    }

    fn select(&mut self, frame: usize) -> anyhow::Result<()> {
        let traversal = self.arena.begin(self.cameras, frame)?;
        let (roots, local) = traversal.roots();
        self.tasks.lists.iter().for_each(|lists| lists.lock().clear());
        self.tasks.share(&traversal, roots, &local);
        Ok(())
    }

    fn counts(&self) -> Counts {
        let parts = self.tasks.lists.iter().map(|lists| lists.lock().counts());
        parts.fold(Counts::default(), Counts::plus)
    }

    fn digests(&self) -> Digests {
        let parts = self.tasks.lists.iter().map(|lists| lists.lock().digests());
        parts.fold(Digests::default(), Digests::plus)
    }
}
