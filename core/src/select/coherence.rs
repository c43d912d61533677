//! Temporal coherence: decides when a block's result from the last selection can be reused.
//!
//! A result can be reused while three things hold. No node of the block has changed its residency.
//! Each view still has the block wholly inside or wholly outside. And no camera has moved as far as
//! the *margin*, which is the smallest gap between a node's distance and the distance at which that
//! node would change.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16};
use glam::Vec3;

use super::block::Block;
use super::kernel::{self, BlockView, BlockViews};
use super::mask::{self, GROUP, LANES, Mask, PACKET, packet_starts};
use super::options::{OpenFactors, OpenRule};
use super::placed_view::WorldView;
use super::stored_cut::{GroupResult, Validity};

/// An upper bound on the rounding error of a distance in `f32`, as a fraction of the coordinates
/// that go into it.
const ROUNDING: f32 = 1e-5;

/// An upper bound on the relative rounding error of transforming an eye into a placement, which is
/// done in `f64`.
const FINE_ROUNDING: f64 = 1e-14;

/// A margin is seldom wider than this fraction of its block's size, so no margin is computed when a
/// camera moves farther than that between selections.
const USEFUL_STEP: f32 = 0.25;

/// The farthest that any camera has moved, or infinity if the views differ in more than their
/// poses.
pub(super) fn movement(now: &[WorldView], before: &[WorldView]) -> f32 {
    let moved = |(now, before): (&WorldView, &WorldView)| match now.detail {
        _ if (now.detail, now.volume.layers) != (before.detail, before.volume.layers) => {
            f32::INFINITY
        }
        Some(_) => now.volume.origin.distance(before.volume.origin) as f32 * (1.0 + ROUNDING),
        None => 0.0,
    };
    let if_still = if now.len() == before.len() { 0.0 } else { f32::INFINITY };
    now.iter().zip(before).map(moved).fold(if_still, f32::max)
}

impl Validity {
    /// Whether the block's result is still valid after the cameras have moved by `moved`, in the
    /// forest's units.
    #[inline(always)]
    pub(super) fn holds(&self, block: &Block, views: BlockViews<'_>, moved: f32) -> bool {
        self.margin > moved
            && self.version == block.version
            && outside(block, views) == Some(self.outside)
    }

    /// Subtracts a camera movement from the margin, rounding down.
    #[inline(always)]
    pub(super) fn spend(&mut self, moved: f32) {
        self.margin = (self.margin - moved) * (1.0 - ROUNDING);
    }
}

/// A block that has just been walked.
#[derive(Clone, Copy)]
pub(super) struct WalkedBlock<'a> {
    pub(super) block: &'a Block,
    /// The slot of the block's first node. It is zero for a top block, whose roots may also vanish.
    pub(super) first_slot: u32,
    pub(super) group_results: &'a [GroupResult],
}

impl WalkedBlock<'_> {
    /// Computes the conditions under which the block's result can be reused. `moved` is how far the
    /// cameras moved since the last selection.
    #[inline(always)]
    pub(super) fn validity<S: Simd>(self, simd: S, views: BlockViews<'_>, moved: f32) -> Validity {
        let block = self.block;
        let is_slow =
            moved < f32::INFINITY && moved < USEFUL_STEP * (block.max - block.min).max_element();
        let Some(outside) = (if is_slow { outside(block, views) } else { None }) else {
            return Validity::default();
        };
        // A wanted node is about to be loaded. And a node that is wanted only because of hysteresis
        // stops being wanted in the next selection. Either way the result will change.
        if self.group_results.iter().any(|group_result| group_result.wanted != 0) {
            return Validity::default();
        }
        let extent = block.min.abs().max(block.max.abs()).element_sum();
        let mut margin = f32::MAX;
        for (placed_view, block_view) in views.placed_views.iter().zip(views.block_views) {
            let Some(detail) = placed_view.detail.as_ref().filter(|it| it.by_distance) else {
                continue;
            };
            let mut least = self.opening_margin(simd, views.rule, detail, block_view);
            if self.first_slot == 0 {
                least = least.min(self.vanishing_margin(simd, detail, block_view.eye));
            }
            let rounding = ROUNDING * (extent + block_view.eye.abs().element_sum() + least)
                + (FINE_ROUNDING * placed_view.origin.abs().element_sum()) as f32;
            // `max` turns NaN into zero, so that NaN is never taken for a wide margin.
            margin = margin.min((least - rounding).max(0.0));
        }
        Validity { margin, outside, version: block.version }
    }

    #[inline(always)]
    fn opening_margin<S: Simd>(
        self,
        simd: S,
        rule: OpenRule,
        detail: &OpenFactors,
        block_view: &BlockView,
    ) -> f32 {
        let (mut least, mut lanes) = (f32::MAX, f32x16::splat(simd, f32::MAX));
        let gap = block_view.gap_squared.sqrt();
        for group_result in self.group_results.iter().take_while(|_| rule != OpenRule::Always) {
            let group = (group_result.slot - self.first_slot) as usize / GROUP;
            let most = kernel::packet_reach(simd, rule, detail, &self.block.summaries[group]);
            let (most, seen) = (most.to_array(), group_result.proxies | group_result.opened);
            for start in packet_starts(seen) {
                let (opened, reach) = (group_result.opened >> start & PACKET, most[start / LANES]);
                if opened == 0 && (reach == 0.0 || reach < gap) {
                    // The summary settles this packet without reading its boxes. A reach of zero
                    // means exact proxies, which never open.
                    least = if reach == 0.0 { least } else { least.min(gap - reach) };
                    continue;
                }
                let packet = (group * GROUP + start) / LANES;
                let test =
                    kernel::OpenTest::new(simd, rule, detail, block_view.eye, self.block, packet);
                let threshold = mask32x16::from_bitmask(simd, opened).select(test.kept, test.reach);
                lanes = lower_margins(lanes, seen >> start, test.distance_squared, threshold);
            }
        }
        least.min(lanes.reduce_min())
    }

    #[inline(always)]
    fn vanishing_margin<S: Simd>(self, simd: S, detail: &OpenFactors, eye: Vec3) -> f32 {
        let (mut lanes, roots) = (f32x16::splat(simd, f32::MAX), self.block.root_count as usize);
        for (first, packet) in (0..roots).step_by(LANES).zip(&self.block.packets) {
            let range = kernel::longest_side(simd, packet) * detail.cull_factor;
            let distance_squared = kernel::squared_to_box(simd, packet, eye);
            lanes = lower_margins(lanes, mask::first(roots - first), distance_squared, range);
        }
        lanes.reduce_min()
    }
}

/// Lowers the margin of each of `nodes` to the gap between its distance and its threshold. A
/// threshold that is NaN is never crossed.
#[inline(always)]
fn lower_margins<S: Simd>(
    margins: f32x16<S>,
    nodes: Mask,
    distance_squared: f32x16<S>,
    threshold: f32x16<S>,
) -> f32x16<S> {
    let gaps = (distance_squared.sqrt() - threshold).abs();
    let nodes = mask32x16::from_bitmask(margins.simd, nodes & PACKET);
    (nodes & gaps.simd_lt(margins)).select(gaps, margins)
}

/// One bit for each view that has the block wholly outside, or `None` if the block is partly inside
/// a view that matters.
#[inline(always)]
fn outside(block: &Block, views: BlockViews<'_>) -> Option<u32> {
    let views = views.placed_views.iter().zip(views.block_views);
    // Shadow views add nothing where a camera sees every node.
    let is_seen_by_camera = views.clone().any(|(placed_view, block_view)| {
        placed_view.detail.is_some()
            && block_view.cutting == 0
            && placed_view.layers & block.shared_layers != 0
    });
    let mut outside = 0;
    for (index, (placed_view, block_view)) in (0..).zip(views) {
        if block_view.cutting != 0 && (placed_view.detail.is_some() || !is_seen_by_camera) {
            outside |= 1_u32.checked_shl(index).filter(|_| block_view.outside)?;
        }
    }
    Some(outside)
}
