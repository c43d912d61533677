//! A forest's coarsest cut, which all its far placements share.
//!
//! It is the roots, or the children of those without a proxy. A placement that is wholly in view
//! and too far for any of them to open gets a copy, with no test of its nodes.

use fearless_simd::Level;
use glam::DVec3;

use super::block::ObjectLengths;
use super::forest::Forest;
use super::job::{Job, Placed, Query};
use super::mask::{LANES, SetBits};
use super::options::{Rule, SelectOptions};
use super::placed_view::WorldView;
use super::record::{Chunk, Frame, Key};
use super::view::View;
use crate::{Placement, PlacementId};

/// The longest of some closed nodes' lengths, in their forest's units.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lengths {
    error: f32,
    side: f32,
    object_error: f32,
    object_size: f32,
}

impl Lengths {
    const ENDLESS: Self = Self {
        error: f32::INFINITY,
        side: f32::INFINITY,
        object_error: f32::INFINITY,
        object_size: 0.0,
    };

    /// A length that no node's exceeds. `overhang` is the share of an object's size that counts.
    pub(super) fn under(self, rule: Rule, overhang: f32) -> f32 {
        match rule {
            Rule::Error => self.error,
            Rule::Height => self.side,
            Rule::Objects => self.object_error + self.object_size * overhang,
            Rule::Always => f32::INFINITY,
        }
    }

    /// The longest of these and of `other` times `factor`.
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
pub(super) struct Coarsest {
    pub(super) cut: Chunk,
    /// Endless where the cut is never known without a walk.
    pub(super) lengths: Lengths,
    /// The longest side of the smallest root.
    pub(super) smallest_root: f32,
    /// The layers that all its nodes are in, and those that any is in.
    shared_layers: u32,
    any_layers: u32,
}

impl Coarsest {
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
        for visit in tops.visits.iter().chain(&subtrees.visits) {
            for slot in SetBits(visit.proxies | visit.opened).map(|it| visit.slot + it as u32) {
                let (block, node) = forest.block_at(slot).expect("it was just walked");
                let (packet, lane) = (node / LANES, node % LANES);
                let (bounds, error) = (block.bounds(node), block.packets[packet].error[lane]);
                let (side, objects) = (bounds.size().max_element() as f32, block.objects[packet]);
                let (objects, is_root) =
                    (ObjectLengths(objects[lane]), slot < forest.top.root_count);
                let lengths = match error {
                    _ if outer.union(bounds) != outer => Lengths::ENDLESS,
                    f32::INFINITY if is_root => Lengths::default(),
                    f32::INFINITY => Lengths::ENDLESS,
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

    /// Whether each of its nodes is in one of these layers.
    pub(super) fn is_within(&self, layers: u32) -> bool {
        self.shared_layers & layers != 0 || self.any_layers & !layers == 0
    }
}

/// With a view that sees everything and asks for no detail, only nodes without a proxy open.
fn select_without_cameras(forest: &Forest) -> Chunk {
    let everything = View::shadow(DVec3::ZERO, &[], u32::MAX);
    let query = Query {
        level: Level::new(),
        rule: Rule::Error,
        views: &[WorldView::new(&everything, &SelectOptions::default())],
        before: &Frame::default(),
        moved: f32::INFINITY,
        list_ids: true,
        milestone_work: usize::MAX,
        division: None,
        reported: &Default::default(),
    };
    let (mut chunk, placement) = (Chunk::default(), &Placement::default());
    let mut job = Job::new(&query, Key::default()..Key::END, &mut chunk);
    let id = PlacementId::LONE;
    job.walk(&Placed { slot: 0, id, forest_index: 0, forest, placement, has_moved: true });
    chunk
}
