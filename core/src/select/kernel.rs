//! The vector tests: which of a packet's 16 nodes a view sees, and which it wants open.
//!
//! Each lane does the arithmetic of [`reference`](super::reference) in the same order, with no
//! fused multiply-add, so the cut is the same at every vector width. Everything here is inlined
//! into one function for each instruction set, which a closure would prevent.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, u32x16};
use glam::Vec3;

use super::block::{Block, Lanes, ObjectLengths, Packet, SetBits, Summary};
use super::options::{NodeDetail, Rule};
use super::sight::{PLANE_LANES, Sight};

/// What a view makes of one block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aim {
    pub(super) eye: Vec3,
    /// No node's squared distance is less.
    gap_squared: f32,
    /// A point of the block is inside a plane where `dot(normal, point) >= offset`.
    offsets: [f32; PLANE_LANES],
    /// The planes that pass through the block. Most blocks have none, and need no culling.
    cutting: Lanes,
    /// The whole block is outside a plane.
    outside: bool,
}

/// One bit for each node of a packet.
pub(super) struct Verdict {
    pub(super) seen: Lanes,
    pub(super) wants: Lanes,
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
            cutting: (!least.simd_ge(offsets)).to_bitmask() as Lanes,
            outside: most.simd_lt(offsets).any_true(),
        }
    }
}

/// Tests a packet against every view. `roots` are its nodes that may vanish.
#[inline(always)]
pub(super) fn judge<S: Simd>(
    simd: S,
    rule: Rule,
    (sights, aims): (&[Sight], &[Aim]),
    (block, index): (&Block, usize),
    was_open: Lanes,
    roots: Lanes,
) -> Verdict {
    let summary = &block.summaries[index];
    let [mut seen, mut seen_by_camera, mut wanted_by_seer, mut wanted_by_any] = [0; 4];
    let (mut large_enough, mut has_camera) = (0, false);
    for (sight, aim) in sights.iter().zip(aims) {
        let sees = sees(simd, sight, aim, block, index);
        seen |= sees;
        if let Some(detail) = &sight.detail {
            let wants = if is_out_of_reach(rule, detail, aim, summary, was_open) {
                0
            } else {
                wants(simd, rule, detail, aim.eye, (block, index), was_open)
            };
            seen_by_camera |= sees;
            wanted_by_seer |= wants & sees;
            wanted_by_any |= wants;
            if roots != 0 {
                has_camera = true;
                large_enough |= !vanishes(simd, detail, aim.eye, &block.packets[index]);
            }
        }
    }
    let always = if rule == Rule::Always { Lanes::MAX } else { summary.always };
    Verdict {
        seen: if has_camera { seen & (large_enough | !roots) } else { seen },
        wants: wanted_by_seer | (wanted_by_any & !seen_by_camera) | always,
    }
}

/// Whether the block is too far for any node of a packet to open. Most nodes that are reached are
/// in the last level, where this holds, and their boxes are then never read.
#[inline(always)]
fn is_out_of_reach(
    rule: Rule,
    detail: &NodeDetail,
    aim: &Aim,
    most: &Summary,
    was_open: Lanes,
) -> bool {
    let reach = match rule {
        Rule::Error => most.error.metres() * detail.factor,
        Rule::Height => most.side.metres() * detail.factor,
        Rule::Objects => {
            most.object_error.metres() * detail.factor + most.object_size.metres() * detail.overhang
        }
        Rule::Always => return false,
    };
    was_open == 0 && aim.gap_squared >= reach * reach
}

#[inline(always)]
pub(super) fn sees<S: Simd>(
    simd: S,
    sight: &Sight,
    aim: &Aim,
    block: &Block,
    index: usize,
) -> Lanes {
    if aim.outside {
        return 0;
    }
    let mut seen = Lanes::MAX;
    if sight.layers & block.shared_layers == 0 {
        let Some(layers) = block.layers.get(index) else { return 0 };
        let common = u32x16::load_array_ref(simd, layers) & sight.layers;
        seen = !common.simd_eq(0).to_bitmask() as Lanes;
    }
    for plane in SetBits(aim.cutting) {
        let packet = &block.packets[index];
        // The corner of each box that lies farthest along the normal.
        let normal = sight.normal(plane);
        let x = side(simd, packet, if normal.x < 0.0 { 0 } else { 3 });
        let y = side(simd, packet, if normal.y < 0.0 { 1 } else { 4 });
        let z = side(simd, packet, if normal.z < 0.0 { 2 } else { 5 });
        let along = x * normal.x + y * normal.y + z * normal.z;
        seen &= along.simd_ge(aim.offsets[plane]).to_bitmask() as Lanes;
    }
    seen
}

#[inline(always)]
fn wants<S: Simd>(
    simd: S,
    rule: Rule,
    detail: &NodeDetail,
    eye: Vec3,
    (block, index): (&Block, usize),
    was_open: Lanes,
) -> Lanes {
    let packet = &block.packets[index];
    let reach = match rule {
        Rule::Error => f32x16::load_array_ref(simd, &packet.error) * detail.factor,
        Rule::Height => longest_side(simd, packet) * detail.factor,
        Rule::Objects => {
            let lengths = u32x16::load_array_ref(simd, &block.objects[index]);
            f32x16::from_bits(lengths & ObjectLengths::ERROR_BITS) * detail.factor
                + f32x16::from_bits(lengths << 16) * detail.overhang
        }
        Rule::Always => return Lanes::MAX,
    };
    let distance_squared = match (detail.by_distance, rule) {
        (false, _) => f32x16::splat(simd, 1.0),
        (true, Rule::Height) => squared_to_centre(simd, packet, eye),
        (true, _) => squared_to_box(simd, packet, eye),
    };
    let kept = reach * detail.stretch + detail.slack;
    let opens = distance_squared.simd_lt(reach * reach).to_bitmask() as Lanes;
    let stays = distance_squared.simd_lt(kept * kept).to_bitmask() as Lanes;
    opens | (stays & was_open)
}

#[inline(always)]
fn vanishes<S: Simd>(simd: S, detail: &NodeDetail, eye: Vec3, packet: &Packet) -> Lanes {
    let distance_squared = if detail.by_distance {
        squared_to_box(simd, packet, eye)
    } else {
        f32x16::splat(simd, 1.0)
    };
    let range = longest_side(simd, packet) * detail.cull_factor;
    distance_squared.simd_gt(range * range).to_bitmask() as Lanes
}

#[inline(always)]
fn squared_to_box<S: Simd>(simd: S, packet: &Packet, eye: Vec3) -> f32x16<S> {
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
fn longest_side<S: Simd>(simd: S, packet: &Packet) -> f32x16<S> {
    let x = side(simd, packet, 3) - side(simd, packet, 0);
    let y = side(simd, packet, 4) - side(simd, packet, 1);
    let z = side(simd, packet, 5) - side(simd, packet, 2);
    x.max(y).max(z)
}

#[inline(always)]
pub(super) fn side<S: Simd>(simd: S, packet: &Packet, side: usize) -> f32x16<S> {
    f32x16::load_array_ref(simd, &packet.bounds[side])
}
