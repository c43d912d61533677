//! The vector tests: which nodes a view sees, and which it wants open.
//!
//! Each lane does the arithmetic of [`reference`](super::reference) in the same order, with no
//! fused multiply-add, so the cut is the same at every vector width. Everything here is inlined
//! into one function for each instruction set, which a closure would prevent.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, u32x16};
use glam::Vec3;

use super::block::{Block, Length, ObjectLengths, Packet, Summary};
use super::mask::{self, GROUP, LANES, Mask, PACKET, PACKETS, SetBits, packet_starts};
use super::options::{NodeDetail, Rule};
use super::sight::{PLANE_LANES, Sight};

/// What a view makes of one block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aim {
    pub(super) eye: Vec3,
    /// No node's squared distance is less.
    pub(super) gap_squared: f32,
    /// A point of the block is inside a plane where `dot(normal, point) >= offset`.
    offsets: [f32; PLANE_LANES],
    /// The planes that pass through the block. Most blocks have none, and need no culling.
    pub(super) cutting: u8,
    /// The whole block is outside a plane.
    pub(super) outside: bool,
}

/// What all views make of one block, and the rule that they go by.
#[derive(Clone, Copy)]
pub(super) struct BlockViews<'a> {
    pub(super) rule: Rule,
    pub(super) sights: &'a [Sight],
    pub(super) aims: &'a [Aim],
}

impl<'a> BlockViews<'a> {
    /// `aims` has room for one of each view.
    #[inline(always)]
    pub(super) fn new<S: Simd>(
        simd: S,
        rule: Rule,
        sights: &'a [Sight],
        aims: &'a mut [Aim],
        block: &Block,
    ) -> Self {
        for (aim, sight) in aims.iter_mut().zip(sights) {
            *aim = Aim::new(simd, sight, block);
        }
        Self { rule, sights, aims }
    }
}

/// The nodes of one group to test.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub(super) block: &'a Block,
    pub(super) group: usize,
    pub(super) nodes: Mask,
    pub(super) was_open: Mask,
    /// Those that may vanish.
    pub(super) roots: Mask,
}

/// Those of a trial's nodes that are seen, and those of them that want to open.
pub(super) struct Verdict {
    pub(super) seen: Mask,
    pub(super) wants: Mask,
    /// The nodes whose boxes were read.
    pub(super) read: Mask,
}

impl Aim {
    /// Rounding never reverses the order of two sums or products. So where the block's box is on
    /// one side of a plane, the test of each node within it would give that same side. Likewise,
    /// no node's distance comes out below the box's.
    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, sight: &Sight, block: &Block) -> Self {
        let eye = sight.eye(block.origin);
        let x = f32x8::load_array(simd, sight.planes[0]);
        let y = f32x8::load_array(simd, sight.planes[1]);
        let z = f32x8::load_array(simd, sight.planes[2]);
        let offsets = x * eye.x + y * eye.y + z * eye.z - f32x8::load_array(simd, sight.planes[3]);
        let (x0, y0, z0) = (x * block.min.x, y * block.min.y, z * block.min.z);
        let (x1, y1, z1) = (x * block.max.x, y * block.max.y, z * block.max.z);
        let least = x0.min(x1) + y0.min(y1) + z0.min(z1);
        let most = x0.max(x1) + y0.max(y1) + z0.max(z1);
        let gap = eye.max(block.min).min(block.max) - eye;
        let by_distance = sight.detail.is_some_and(|detail| detail.by_distance);
        Self {
            eye,
            gap_squared: if by_distance { gap.length_squared() } else { 1.0 },
            offsets: offsets.to_array(),
            cutting: (!least.simd_ge(offsets)).to_bitmask() as u8,
            outside: most.simd_lt(offsets).any_true(),
        }
    }
}

impl Trial<'_> {
    /// The packet that starts at a node of the group.
    #[inline(always)]
    fn packet(&self, start: usize) -> usize {
        (self.group * GROUP + start) / LANES
    }
}

/// Tests nodes against every view.
#[inline(always)]
pub(super) fn judge<S: Simd>(simd: S, views: BlockViews<'_>, trial: Trial<'_>) -> Verdict {
    let BlockViews { rule, sights, aims } = views;
    let [mut casts, mut read] = [0; 2];
    for (sight, aim) in sights.iter().zip(aims) {
        if aim.cutting != 0 && !aim.outside {
            read = trial.nodes;
        }
        if sight.detail.is_none() {
            casts |= group_seen(simd, sight, aim, Trial { nodes: trial.nodes & !casts, ..trial });
        }
    }
    let summary = &trial.block.summaries[trial.group];
    let [mut pictured, mut wanted_by_seer, mut wanted_by_any] = [0; 3];
    for (sight, aim) in sights.iter().zip(aims) {
        let Some(detail) = &sight.detail else { continue };
        let sees = group_seen(simd, sight, aim, trial);
        let near = in_reach(simd, rule, detail, aim, summary) | trial.was_open;
        for start in packet_starts((sees | casts) & near) {
            let test = Opening::new(simd, rule, detail, aim.eye, trial.block, trial.packet(start));
            let wants = test.wants(trial.was_open >> start) << start;
            wanted_by_seer |= wants & sees;
            wanted_by_any |= wants;
        }
        pictured |= sees;
        read |= (sees | casts) & near;
    }
    let mut seen = pictured | casts;
    if seen & trial.roots != 0 {
        seen &= !vanishing(simd, views, Trial { nodes: seen & trial.roots, ..trial });
    }
    let always = if rule == Rule::Always { Mask::MAX } else { summary.always };
    Verdict { seen, wants: seen & (wanted_by_seer | (wanted_by_any & !pictured) | always), read }
}

/// The only view, if it is a camera that sees every node of a block.
#[derive(Clone, Copy)]
pub(super) struct WholeView<'a> {
    rule: Rule,
    detail: &'a NodeDetail,
    aim: &'a Aim,
}

impl<'a> WholeView<'a> {
    #[inline(always)]
    pub(super) fn of(views: BlockViews<'a>, block: &Block) -> Option<Self> {
        let BlockViews { rule, sights: [sight], aims: [aim] } = views else { return None };
        let sees_all = aim.cutting == 0 && sight.layers & block.shared_layers != 0;
        let detail = sight.detail.as_ref().filter(|_| sees_all && rule != Rule::Always)?;
        Some(Self { rule, detail, aim })
    }

    /// The nodes of a group that might want to open, were they closed.
    #[inline(always)]
    pub(super) fn may_want<S: Simd>(self, simd: S, summary: &Summary) -> Mask {
        in_reach(simd, self.rule, self.detail, self.aim, summary) | summary.always
    }
}

/// The packets in which some node could open, were it at the block's nearest point. Most nodes that
/// are reached are in the last level, where none could, and their boxes are then never read.
#[inline(always)]
fn in_reach<S: Simd>(simd: S, rule: Rule, detail: &NodeDetail, aim: &Aim, most: &Summary) -> Mask {
    let reach = packet_reach(simd, rule, detail, most);
    !mask::spread((reach * reach).simd_le(aim.gap_squared).to_bitmask())
}

/// For each packet of a group, a distance beyond which none of its nodes opens by the metric.
#[inline(always)]
pub(super) fn packet_reach<S: Simd>(
    simd: S,
    rule: Rule,
    detail: &NodeDetail,
    most: &Summary,
) -> f32x4<S> {
    match rule {
        Rule::Error => metres(simd, most.error) * detail.factor,
        Rule::Height => metres(simd, most.side) * detail.factor,
        Rule::Objects => {
            metres(simd, most.object_error) * detail.factor
                + metres(simd, most.object_size) * detail.overhang
        }
        Rule::Always => f32x4::splat(simd, 0.0),
    }
}

#[inline(always)]
fn metres<S: Simd>(simd: S, [a, b, c, d]: [Length; PACKETS]) -> f32x4<S> {
    f32x4::load_array(simd, [a.metres(), b.metres(), c.metres(), d.metres()])
}

#[inline(always)]
fn group_seen<S: Simd>(simd: S, sight: &Sight, aim: &Aim, trial: Trial<'_>) -> Mask {
    if aim.cutting == 0 && sight.layers & trial.block.shared_layers != 0 {
        return trial.nodes;
    }
    let mut seen = 0;
    for start in packet_starts(trial.nodes) {
        seen |= sees(simd, sight, aim, trial.block, trial.packet(start)) << start;
    }
    seen & trial.nodes
}

/// The nodes of a packet that a view sees.
#[inline(always)]
pub(super) fn sees<S: Simd>(
    simd: S,
    sight: &Sight,
    aim: &Aim,
    block: &Block,
    index: usize,
) -> Mask {
    if aim.outside {
        return 0;
    }
    let mut seen = PACKET;
    if sight.layers & block.shared_layers == 0 {
        let Some(layers) = block.layers.get(index) else { return 0 };
        seen ^= (u32x16::load_array_ref(simd, layers) & sight.layers).simd_eq(0).to_bitmask();
    }
    let packet = &block.packets[index];
    for plane in SetBits(aim.cutting.into()) {
        let (normal, [x, y, z]) = (sight.normal(plane), sight.corners[plane]);
        let x = side(simd, packet, x.into());
        let y = side(simd, packet, y.into());
        let z = side(simd, packet, z.into());
        let along = x * normal.x + y * normal.y + z * normal.z;
        seen &= along.simd_ge(aim.offsets[plane]).to_bitmask();
        if seen == 0 {
            break;
        }
    }
    seen
}

/// The test of whether the nodes of a packet want to open, for one camera.
pub(super) struct Opening<S: Simd> {
    pub(super) distance_squared: f32x16<S>,
    /// The distance within which a closed node opens.
    pub(super) reach: f32x16<S>,
    /// The distance within which an open node stays open.
    pub(super) kept: f32x16<S>,
}

impl<S: Simd> Opening<S> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        rule: Rule,
        detail: &NodeDetail,
        eye: Vec3,
        block: &Block,
        index: usize,
    ) -> Self {
        let packet = &block.packets[index];
        let reach = match rule {
            Rule::Error => f32x16::load_array_ref(simd, &packet.error) * detail.factor,
            Rule::Height => longest_side(simd, packet) * detail.factor,
            Rule::Objects => {
                let lengths = u32x16::load_array_ref(simd, &block.objects[index]);
                f32x16::from_bits(lengths & ObjectLengths::ERROR_BITS) * detail.factor
                    + f32x16::from_bits(lengths << 16) * detail.overhang
            }
            Rule::Always => f32x16::splat(simd, f32::INFINITY),
        };
        let distance_squared = match (detail.by_distance, rule) {
            (false, _) => f32x16::splat(simd, 1.0),
            (true, Rule::Height) => squared_to_centre(simd, packet, eye),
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

/// The nodes that are too small for every camera, if there is one.
#[inline(always)]
fn vanishing<S: Simd>(simd: S, views: BlockViews<'_>, trial: Trial<'_>) -> Mask {
    let mut small = None;
    for (sight, aim) in views.sights.iter().zip(views.aims) {
        let Some(detail) = &sight.detail else { continue };
        let small = small.get_or_insert(trial.nodes);
        for start in packet_starts(*small) {
            let packet = &trial.block.packets[trial.packet(start)];
            let distance_squared = if detail.by_distance {
                squared_to_box(simd, packet, aim.eye)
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
