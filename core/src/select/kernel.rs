//! The vector tests: which nodes a view sees, and which it wants open.
//!
//! Each lane does the arithmetic of [`reference`](super::reference) in the same order, with no
//! fused multiply-add, so the cut is the same at every vector width. Everything here is inlined
//! into one function for each instruction set, which a closure would prevent.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, u32x16};
use glam::Vec3;

use super::block::{Block, GroupSummary, Length, ObjectLengths, Packet};
use super::mask::{self, GROUP, LANES, Mask, PACKET, PACKETS, SetBits, packet_starts};
use super::options::{OpenFactors, OpenRule};
use super::placed_view::{PLANE_LANES, PlacedView};

/// One view, prepared for testing the nodes of one block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockView {
    pub(super) eye: Vec3,
    /// A lower bound on the squared distance from the eye to any node of the block.
    pub(super) gap_squared: f32,
    /// A point of the block is inside a plane where `dot(normal, point) >= offset`.
    offsets: [f32; PLANE_LANES],
    /// One bit for each plane that the block is not wholly inside. Most blocks have none, and need
    /// no culling.
    pub(super) cutting: u8,
    /// Whether the whole block is outside one of the planes.
    pub(super) outside: bool,
}

/// All views, prepared for one block, and the rule that decides when a node opens.
#[derive(Clone, Copy)]
pub(super) struct BlockViews<'a> {
    pub(super) rule: OpenRule,
    pub(super) placed_views: &'a [PlacedView],
    pub(super) block_views: &'a [BlockView],
}

impl<'a> BlockViews<'a> {
    /// Prepares every view for a block. `block_views` must have one element for each view.
    #[inline(always)]
    pub(super) fn new<S: Simd>(
        simd: S,
        rule: OpenRule,
        placed_views: &'a [PlacedView],
        block_views: &'a mut [BlockView],
        block: &Block,
    ) -> Self {
        for (block_view, placed_view) in block_views.iter_mut().zip(placed_views) {
            *block_view = BlockView::new(simd, placed_view, block);
        }
        Self { rule, placed_views, block_views }
    }
}

/// The nodes of one group to test.
#[derive(Clone, Copy)]
pub(super) struct NodeBatch<'a> {
    pub(super) block: &'a Block,
    pub(super) group: usize,
    pub(super) nodes: Mask,
    pub(super) was_open: Mask,
    /// The nodes that are roots of the forest, and so may vanish when they are too small.
    pub(super) roots: Mask,
}

/// The result of testing a batch: the nodes that are visible, and the visible nodes that want to
/// open.
pub(super) struct NodeMasks {
    pub(super) seen: Mask,
    pub(super) wants: Mask,
    /// The nodes whose boxes were read.
    pub(super) read: Mask,
}

impl BlockView {
    /// Tests the block's box against the view. Rounding never reverses the order of two sums or
    /// products. So if the box is on one side of a plane, testing any node within it would give the
    /// same side, and no node's distance comes out below the box's.
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, placed_view: &PlacedView, block: &Block) -> Self {
        let eye = placed_view.eye(block.origin);
        let x = f32x8::load_array(simd, placed_view.planes[0]);
        let y = f32x8::load_array(simd, placed_view.planes[1]);
        let z = f32x8::load_array(simd, placed_view.planes[2]);
        let offsets =
            x * eye.x + y * eye.y + z * eye.z - f32x8::load_array(simd, placed_view.planes[3]);
        let (x0, y0, z0) = (x * block.min.x, y * block.min.y, z * block.min.z);
        let (x1, y1, z1) = (x * block.max.x, y * block.max.y, z * block.max.z);
        let least = x0.min(x1) + y0.min(y1) + z0.min(z1);
        let most = x0.max(x1) + y0.max(y1) + z0.max(z1);
        let gap = eye.max(block.min).min(block.max) - eye;
        let by_distance = placed_view.detail.is_some_and(|detail| detail.by_distance);
        Self {
            eye,
            gap_squared: if by_distance { gap.length_squared() } else { 1.0 },
            offsets: offsets.to_array(),
            cutting: (!least.simd_ge(offsets)).to_bitmask() as u8,
            outside: most.simd_lt(offsets).any_true(),
        }
    }
}

impl NodeBatch<'_> {
    /// The index in the block of the packet that starts at node `start` of the group.
    #[inline(always)]
    fn packet(&self, start: usize) -> usize {
        (self.group * GROUP + start) / LANES
    }
}

/// Tests nodes against every view.
#[inline(always)]
pub(super) fn test_nodes<S: Simd>(
    simd: S,
    views: BlockViews<'_>,
    batch: NodeBatch<'_>,
) -> NodeMasks {
    let BlockViews { rule, placed_views, block_views } = views;
    let [mut seen_by_shadow, mut read] = [0; 2];
    for (placed_view, block_view) in placed_views.iter().zip(block_views) {
        if block_view.cutting != 0 && !block_view.outside {
            read = batch.nodes;
        }
        if placed_view.detail.is_none() {
            seen_by_shadow |= group_seen(
                simd,
                placed_view,
                block_view,
                NodeBatch { nodes: batch.nodes & !seen_by_shadow, ..batch },
            );
        }
    }
    let summary = &batch.block.summaries[batch.group];
    let [mut seen_by_camera, mut wanted_by_seeing_camera, mut wanted_by_any] = [0; 3];
    for (placed_view, block_view) in placed_views.iter().zip(block_views) {
        let Some(detail) = &placed_view.detail else { continue };
        let sees = group_seen(simd, placed_view, block_view, batch);
        let near = in_reach(simd, rule, detail, block_view, summary) | batch.was_open;
        for start in packet_starts((sees | seen_by_shadow) & near) {
            let test =
                OpenTest::new(simd, rule, detail, block_view.eye, batch.block, batch.packet(start));
            let wants = test.wants(batch.was_open >> start) << start;
            wanted_by_seeing_camera |= wants & sees;
            wanted_by_any |= wants;
        }
        seen_by_camera |= sees;
        read |= (sees | seen_by_shadow) & near;
    }
    let mut seen = seen_by_camera | seen_by_shadow;
    if seen & batch.roots != 0 {
        seen &= !vanishing(simd, views, NodeBatch { nodes: seen & batch.roots, ..batch });
    }
    let always = if rule == OpenRule::Always { Mask::MAX } else { summary.always };
    NodeMasks {
        seen,
        wants: seen & (wanted_by_seeing_camera | (wanted_by_any & !seen_by_camera) | always),
        read,
    }
}

/// The fast case, in which the only view is a camera that sees every node of a block.
#[derive(Clone, Copy)]
pub(super) struct UnclippedCamera<'a> {
    rule: OpenRule,
    detail: &'a OpenFactors,
    block_view: &'a BlockView,
}

impl<'a> UnclippedCamera<'a> {
    #[inline(always)]
    pub(super) fn of(views: BlockViews<'a>, block: &Block) -> Option<Self> {
        let BlockViews { rule, placed_views: [placed_view], block_views: [block_view] } = views
        else {
            return None;
        };
        let sees_all = block_view.cutting == 0 && placed_view.layers & block.shared_layers != 0;
        let detail =
            placed_view.detail.as_ref().filter(|_| sees_all && rule != OpenRule::Always)?;
        Some(Self { rule, detail, block_view })
    }

    /// The nodes of a group that might want to open, assuming that they are closed now.
    #[inline(always)]
    pub(super) fn may_want<S: Simd>(self, simd: S, summary: &GroupSummary) -> Mask {
        in_reach(simd, self.rule, self.detail, self.block_view, summary) | summary.always
    }
}

/// The nodes of the packets in which some node could open if it were at the block's nearest point.
/// Most nodes that a walk reaches are in the last level, where none could, so their boxes are never
/// read.
#[inline(always)]
fn in_reach<S: Simd>(
    simd: S,
    rule: OpenRule,
    detail: &OpenFactors,
    block_view: &BlockView,
    most: &GroupSummary,
) -> Mask {
    let reach = packet_reach(simd, rule, detail, most);
    !mask::spread((reach * reach).simd_le(block_view.gap_squared).to_bitmask())
}

/// For each packet of a group, a distance beyond which none of its nodes opens by the metric.
#[inline(always)]
pub(super) fn packet_reach<S: Simd>(
    simd: S,
    rule: OpenRule,
    detail: &OpenFactors,
    most: &GroupSummary,
) -> f32x4<S> {
    match rule {
        OpenRule::Error => metres(simd, most.error) * detail.factor,
        OpenRule::Height => metres(simd, most.side) * detail.factor,
        OpenRule::Objects => {
            metres(simd, most.object_error) * detail.factor
                + metres(simd, most.object_size) * detail.overhang
        }
        OpenRule::Always => f32x4::splat(simd, 0.0),
    }
}

#[inline(always)]
fn metres<S: Simd>(simd: S, [a, b, c, d]: [Length; PACKETS]) -> f32x4<S> {
    f32x4::load_array(simd, [a.metres(), b.metres(), c.metres(), d.metres()])
}

#[inline(always)]
fn group_seen<S: Simd>(
    simd: S,
    placed_view: &PlacedView,
    block_view: &BlockView,
    batch: NodeBatch<'_>,
) -> Mask {
    if block_view.cutting == 0 && placed_view.layers & batch.block.shared_layers != 0 {
        return batch.nodes;
    }
    let mut seen = 0;
    for start in packet_starts(batch.nodes) {
        seen |= sees(simd, placed_view, block_view, batch.block, batch.packet(start)) << start;
    }
    seen & batch.nodes
}

/// The nodes of a packet that a view sees.
#[inline(always)]
pub(super) fn sees<S: Simd>(
    simd: S,
    placed_view: &PlacedView,
    block_view: &BlockView,
    block: &Block,
    index: usize,
) -> Mask {
    if block_view.outside {
        return 0;
    }
    let mut seen = PACKET;
    if placed_view.layers & block.shared_layers == 0 {
        let Some(layers) = block.layers.get(index) else { return 0 };
        seen ^= (u32x16::load_array_ref(simd, layers) & placed_view.layers).simd_eq(0).to_bitmask();
    }
    let packet = &block.packets[index];
    for plane in SetBits(block_view.cutting.into()) {
        let (normal, [x, y, z]) = (placed_view.normal(plane), placed_view.corners[plane]);
        let x = side(simd, packet, x.into());
        let y = side(simd, packet, y.into());
        let z = side(simd, packet, z.into());
        let along = x * normal.x + y * normal.y + z * normal.z;
        seen &= along.simd_ge(block_view.offsets[plane]).to_bitmask();
        if seen == 0 {
            break;
        }
    }
    seen
}

/// The test of whether the nodes of a packet want to open, for one camera.
pub(super) struct OpenTest<S: Simd> {
    pub(super) distance_squared: f32x16<S>,
    /// The distance within which a closed node opens.
    pub(super) reach: f32x16<S>,
    /// The distance within which an open node stays open.
    pub(super) kept: f32x16<S>,
}

impl<S: Simd> OpenTest<S> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        rule: OpenRule,
        detail: &OpenFactors,
        eye: Vec3,
        block: &Block,
        index: usize,
    ) -> Self {
        let packet = &block.packets[index];
        let reach = match rule {
            OpenRule::Error => f32x16::load_array_ref(simd, &packet.error) * detail.factor,
            OpenRule::Height => longest_side(simd, packet) * detail.factor,
            OpenRule::Objects => {
                let lengths = u32x16::load_array_ref(simd, &block.objects[index]);
                f32x16::from_bits(lengths & ObjectLengths::ERROR_BITS) * detail.factor
                    + f32x16::from_bits(lengths << 16) * detail.overhang
            }
            OpenRule::Always => f32x16::splat(simd, f32::INFINITY),
        };
        let distance_squared = match (detail.by_distance, rule) {
            (false, _) => f32x16::splat(simd, 1.0),
            (true, OpenRule::Height) => squared_to_centre(simd, packet, eye),
            (true, _) => squared_to_box(simd, packet, eye),
        };
        Self { distance_squared, reach, kept: reach * detail.stretch + detail.slack }
    }

    #[inline(always)]
    fn wants(&self, was_open: Mask) -> Mask {
        let opens = self.distance_squared.simd_lt(self.reach * self.reach).to_bitmask();
        let stays = self.distance_squared.simd_lt(self.kept * self.kept).to_bitmask();
        opens | (stays & was_open)
    }
}

/// The nodes that are too small on screen for every camera. With no camera, there are none.
#[inline(always)]
fn vanishing<S: Simd>(simd: S, views: BlockViews<'_>, batch: NodeBatch<'_>) -> Mask {
    let mut small = None;
    for (placed_view, block_view) in views.placed_views.iter().zip(views.block_views) {
        let Some(detail) = &placed_view.detail else { continue };
        let small = small.get_or_insert(batch.nodes);
        for start in packet_starts(*small) {
            let packet = &batch.block.packets[batch.packet(start)];
            let distance_squared = if detail.by_distance {
                squared_to_box(simd, packet, block_view.eye)
            } else {
                f32x16::splat(simd, 1.0)
            };
            let range = longest_side(simd, packet) * detail.cull_factor;
            *small &= !((PACKET ^ distance_squared.simd_gt(range * range).to_bitmask()) << start);
        }
    }
    small.unwrap_or(0)
}

#[inline(always)]
pub(super) fn squared_to_box<S: Simd>(simd: S, packet: &Packet, eye: Vec3) -> f32x16<S> {
    let x = side(simd, packet, 0).max(side(simd, packet, 3).min(eye.x)) - eye.x;
    let y = side(simd, packet, 1).max(side(simd, packet, 4).min(eye.y)) - eye.y;
    let z = side(simd, packet, 2).max(side(simd, packet, 5).min(eye.z)) - eye.z;
    x * x + y * y + z * z
}

#[inline(always)]
pub(super) fn squared_to_centre<S: Simd>(simd: S, packet: &Packet, eye: Vec3) -> f32x16<S> {
    let x = (side(simd, packet, 0) + side(simd, packet, 3)) * 0.5 - eye.x;
    let y = (side(simd, packet, 1) + side(simd, packet, 4)) * 0.5 - eye.y;
    let z = (side(simd, packet, 2) + side(simd, packet, 5)) * 0.5 - eye.z;
    x * x + y * y + z * z
}

#[inline(always)]
pub(super) fn longest_side<S: Simd>(simd: S, packet: &Packet) -> f32x16<S> {
    let x = side(simd, packet, 3) - side(simd, packet, 0);
    let y = side(simd, packet, 4) - side(simd, packet, 1);
    let z = side(simd, packet, 5) - side(simd, packet, 2);
    x.max(y).max(z)
}

#[inline(always)]
pub(super) fn side<S: Simd>(simd: S, packet: &Packet, side: usize) -> f32x16<S> {
    f32x16::load_array_ref(simd, &packet.bounds[side])
}
