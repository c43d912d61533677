//! A forest's coarsest cut, which all its distant placements share.
//!
//! The cut consists of the roots, or of the children of roots that have no proxy. A placement that
//! is wholly in view, and too far away for any of these nodes to open, gets a copy of this cut
//! without a test of its nodes.

use fearless_simd::Level;
use glam::DVec3;

use super::block::ObjectLengths;
use super::forest::Forest;
use super::job::{ForestInstance, Job, JobContext};
use super::mask::{LANES, SetBits};
use super::options::{OpenRule, SelectOptions};
use super::placed_view::WorldView;
use super::stored_cut::{JobOutput, SelectionKey, StoredCut};
use super::view::View;
use crate::{Placement, PlacementId};

/// The maximum of each kind of length over some closed nodes, in their forest's units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lengths {
    error: f32,
    side: f32,
    object_error: f32,
    object_size: f32,
}

impl Lengths {
    const INFINITE: Self = Self {
        error: f32::INFINITY,
        side: f32::INFINITY,
        object_error: f32::INFINITY,
        object_size: 0.0,
    };

    /// An upper bound on the length that `rule` tests for any of the nodes. `overhang` is the
    /// fraction of an object's size that is added to its error.
    pub(super) fn under(self, rule: OpenRule, overhang: f32) -> f32 {
        match rule {
            OpenRule::Error => self.error,
            OpenRule::Height => self.side,
            OpenRule::Objects => self.object_error + self.object_size * overhang,
            OpenRule::Always => f32::INFINITY,
        }
    }

    /// The maximum of each of these lengths and the same length of `other` times `factor`.
    pub(super) fn max(self, other: Self, factor: f32) -> Self {
        Self {
            error: self.error.max(other.error * factor),
            side: self.side.max(other.side * factor),
            object_error: self.object_error.max(other.object_error * factor),
            object_size: self.object_size.max(other.object_size * factor),
        }
    }
}

#[derive(Debug)]
pub(super) struct CoarsestCut {
    pub(super) cut: JobOutput,
    /// The largest lengths of the cut's nodes. They are infinite if the cut can never be reused
    /// without a walk.
    pub(super) lengths: Lengths,
    /// The longest side of the smallest root.
    pub(super) smallest_root: f32,
    /// The layers that every node of the cut is in. `any_layers` are those that at least one node
    /// is in.
    shared_layers: u32,
    any_layers: u32,
}

impl CoarsestCut {
    pub(super) fn new(forest: &Forest) -> Self {
        let mut coarsest = Self {
            cut: select_without_cameras(forest),
            lengths: Lengths::default(),
            smallest_root: f32::INFINITY,
            shared_layers: u32::MAX,
            any_layers: 0,
        };
        let (tops, subtrees) = (&coarsest.cut.tops, &coarsest.cut.subtrees);
        let outer = forest.outer_bounds();
        for group_result in tops.group_results.iter().chain(&subtrees.group_results) {
            for slot in SetBits(group_result.proxies | group_result.opened)
                .map(|it| group_result.slot + it as u32)
            {
                let (block, node) = forest.block_at(slot).expect("it was just walked");
                let (packet, lane) = (node / LANES, node % LANES);
                let (bounds, error) = (block.bounds(node), block.packets[packet].error[lane]);
                let (side, objects) = (bounds.size().max_element() as f32, block.objects[packet]);
                let (objects, is_root) =
                    (ObjectLengths(objects[lane]), slot < forest.top.root_count);
                let lengths = match error {
                    _ if outer.union(bounds) != outer => Lengths::INFINITE,
                    f32::INFINITY if is_root => Lengths::default(),
                    f32::INFINITY => Lengths::INFINITE,
                    _ => Lengths {
                        error,
                        side,
                        object_error: objects.error(),
                        object_size: objects.size(),
                    },
                };
                coarsest.lengths = coarsest.lengths.max(lengths, 1.0);
                if is_root {
                    coarsest.smallest_root = coarsest.smallest_root.min(side);
                }
                let layers = block.layers.get(packet).map_or(block.shared_layers, |it| it[lane]);
                coarsest.shared_layers &= layers;
                coarsest.any_layers |= layers;
            }
        }
        coarsest
    }

    /// Whether every node of the cut is in at least one of these layers.
    pub(super) fn is_within(&self, layers: u32) -> bool {
        self.shared_layers & layers != 0 || self.any_layers & !layers == 0
    }
}

/// Selects with a view that sees everything and asks for no detail, so that only nodes without a
/// proxy open.
fn select_without_cameras(forest: &Forest) -> JobOutput {
    let everything = View::shadow(DVec3::ZERO, &[], u32::MAX);
    let query = JobContext {
        level: Level::new(),
        rule: OpenRule::Error,
        views: &[WorldView::new(&everything, &SelectOptions::default())],
        before: &StoredCut::default(),
        moved: f32::INFINITY,
        list_ids: true,
        checkpoint_work: usize::MAX,
        selection_id: None,
        reported: &Default::default(),
    };
    let (mut output, placement) = (JobOutput::default(), &Placement::default());
    let mut job = Job::new(&query, SelectionKey::default()..SelectionKey::END, &mut output);
    let id = PlacementId::STANDALONE;
    job.walk(&ForestInstance { slot: 0, id, forest_index: 0, forest, placement, has_moved: true });
    output
}
