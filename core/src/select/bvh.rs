//! A 16-wide bounding volume hierarchy over placements. A packet holds 16 boxes, and one box of the
//! level above encloses them.
//!
//! Its tests only save work. Each is conservative by more than any rounding error, and a placement
//! that a test cannot settle is walked. So the cut does not depend on the tree's shape or its
//! precision.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};
use glam::{DVec3, Vec3, Vec4Swizzles};

use super::block::Packet;
use super::kernel::{side, squared_to_box};
use super::mask::{LANES, Mask, SetBits};
use super::placed_view::WorldView;
use crate::Bounds;

/// An upper bound on the rounding error of a plane test or a distance, as a fraction of the
/// coordinates that go into it.
const ROUNDING: f32 = 4e-6;

/// The factor that covers the rounding error in a product of lengths and LOD factors.
const SAFETY: f32 = 1.001;

/// Coordinates are clamped to this. The square of twice this value is still finite.
const FARTHEST: f32 = 4e18;

/// A packet with no boxes. In this tree a packet's `error` holds the longest diagonal of any
/// placement in each box, and is negative for an empty box.
const EMPTY: Packet = {
    let (min, max) = ([FARTHEST; LANES], [-FARTHEST; LANES]);
    Packet { bounds: [min, min, min, max, max, max], error: [-1.0; LANES] }
};

#[derive(Debug, Default)]
pub(super) struct PlacementBvh {
    /// The levels of the tree, from the placements' own boxes up to a single packet.
    levels: Vec<Vec<Packet>>,
}

/// One box of the tree, which is one lane of a packet.
struct BvhBox {
    min: Vec3,
    max: Vec3,
    /// The longest diagonal of any placement in the box.
    diagonal: f32,
}

/// The views and thresholds of one search of the tree.
#[derive(Clone, Copy)]
pub(super) struct BvhQuery<'a> {
    pub(super) level: Level,
    pub(super) views: &'a [WorldView],
    /// Each box is enlarged on every side by this fraction of its placement's diagonal.
    pub(super) overhang: f32,
    /// If set, a placement is skipped when this fraction of its diagonal is shorter than
    /// [`BvhHit::tolerance`].
    pub(super) least_length: Option<f32>,
}

/// A placement that the views may see, and what the search learned about it. Lengths are in metres.
#[derive(Clone, Copy)]
pub(super) struct BvhHit {
    pub(super) slot: u32,
    /// The layers of the views that contain the whole placement.
    pub(super) inside_layers: u32,
    /// No camera opens a node of this placement, or keeps it open, if the length that the rule
    /// tests is less than this.
    pub(super) tolerance: f32,
    /// A root whose longest side is at least this is certainly not culled for being too small.
    pub(super) never_culled_side: f32,
}

/// A [`BvhHit`] for each box of a packet.
struct PacketHits {
    found: Mask,
    inside_layers: [u32; LANES],
    tolerance: [f32; LANES],
    never_culled_side: [f32; LANES],
}

impl PlacementBvh {
    /// Sets the boxes of the slots from `first` on, and refits the levels above. `None` empties a
    /// slot.
    pub(super) fn set(&mut self, first: usize, boxes: impl Iterator<Item = Option<Bounds>>) {
        let mut changed = first..first;
        for bounds in boxes {
            let entry = bounds.map_or_else(|| union(&EMPTY), padded);
            self.write(0, changed.end, entry);
            changed.end += 1;
        }
        let mut level = 0;
        while self.levels.get(level).is_some_and(|packets| packets.len() > 1) {
            let is_new = level + 1 == self.levels.len();
            changed = if is_new { 0 } else { changed.start / LANES }..changed.end.div_ceil(LANES);
            for packet in changed.clone() {
                let entry = union(&self.levels[level][packet]);
                self.write(level + 1, packet, entry);
            }
            level += 1;
        }
    }

    fn write(&mut self, level: usize, index: usize, entry: BvhBox) {
        let BvhBox { min, max, diagonal } = entry;
        self.levels.resize_with(self.levels.len().max(level + 1), Vec::new);
        let packets = &mut self.levels[level];
        packets.resize(packets.len().max(index / LANES + 1), EMPTY);
        let (packet, lane) = (&mut packets[index / LANES], index % LANES);
        let sides = min.to_array().into_iter().chain(max.to_array());
        packet.bounds.iter_mut().zip(sides).for_each(|(row, side)| row[lane] = side);
        packet.error[lane] = diagonal;
    }

    /// The box around all placements, which is not valid if there are none.
    pub(super) fn bounds(&self) -> Bounds {
        let BvhBox { min, max, .. } = union(self.levels.last().map_or(&EMPTY, |top| &top[0]));
        Bounds { min: min.into(), max: max.into() }
    }

    /// Calls `visit` for each slot in `slots` that the views may see, in rising order.
    pub(super) fn search(
        &self,
        search: &BvhQuery,
        slots: Range<u64>,
        visit: &mut impl FnMut(BvhHit),
    ) {
        if let Some(top) = self.levels.len().checked_sub(1) {
            self.descend(search, &slots, top, 0, visit);
        }
    }

    fn descend(
        &self,
        search: &BvhQuery,
        slots: &Range<u64>,
        level: usize,
        index: usize,
        visit: &mut impl FnMut(BvhHit),
    ) {
        let (lanes, width) = (search.test(&self.levels[level][index]), LANES.pow(level as u32));
        for lane in SetBits(lanes.found) {
            let child = index * LANES + lane;
            if ((child + 1) * width) as u64 <= slots.start || (child * width) as u64 >= slots.end {
                continue;
            }
            match level.checked_sub(1) {
                Some(beneath) => self.descend(search, slots, beneath, child, visit),
                None => visit(BvhHit {
                    slot: child as u32,
                    inside_layers: lanes.inside_layers[lane],
                    tolerance: lanes.tolerance[lane],
                    never_culled_side: lanes.never_culled_side[lane],
                }),
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.levels.iter().map(Vec::capacity).sum::<usize>() * size_of::<Packet>()
    }
}

/// Converts a placement's box to `f32`, enlarged to cover rounding errors.
fn padded(bounds: Bounds) -> BvhBox {
    let room = bounds.min.abs().max(bounds.max.abs()).element_sum() * f64::from(ROUNDING);
    let narrow =
        |point: DVec3| point.as_vec3().clamp(-Vec3::splat(FARTHEST), Vec3::splat(FARTHEST));
    let (min, max) = (narrow(bounds.min - room), narrow(bounds.max + room));
    BvhBox { min, max, diagonal: min.distance(max) }
}

/// The box around all boxes of a packet, with the longest diagonal of any placement in them.
fn union(packet: &Packet) -> BvhBox {
    let most = |row: &[f32; LANES]| row.iter().copied().fold(f32::MIN, f32::max);
    let min = [0, 1, 2].map(|side| packet.bounds[side].into_iter().fold(f32::MAX, f32::min));
    let max = [3, 4, 5].map(|side| most(&packet.bounds[side]));
    BvhBox { min: min.into(), max: max.into(), diagonal: most(&packet.error) }
}

impl BvhQuery<'_> {
    fn test(&self, packet: &Packet) -> PacketHits {
        dispatch!(self.level, simd => self.test_with(simd, packet))
    }

    #[inline(always)]
    fn test_with<S: Simd>(&self, simd: S, packet: &Packet) -> PacketHits {
        let diagonal = f32x16::load_array_ref(simd, &packet.error);
        let (overhang, most) = (diagonal * self.overhang, f32x16::splat(simd, f32::MAX));
        let (mut seen, mut inside_layers) = (0, u32x16::splat(simd, 0));
        let (mut tolerance, mut always_culled_side, mut never_culled_side) = (most, most, most);
        let mut has_camera = false;
        for WorldView { volume, detail } in self.views {
            let eye = volume.origin.as_vec3();
            let eye_room = eye.abs().element_sum() * ROUNDING;
            let (mut touches, mut inside) = (diagonal.simd_ge(0.0), diagonal.simd_ge(0.0));
            for plane in volume.bounding_planes() {
                let (mut least, mut greatest) = (-overhang, overhang);
                for (axis, along) in plane.xyz().to_array().into_iter().enumerate() {
                    let low = side(simd, packet, axis) * along;
                    let high = side(simd, packet, axis + 3) * along;
                    (least, greatest) = (least + low.min(high), greatest + low.max(high));
                }
                let offset = plane.xyz().dot(eye) - plane.w;
                let room = eye_room + plane.w.abs() * ROUNDING;
                touches &= !greatest.simd_lt(offset - room);
                inside &= least.simd_ge(offset + room);
            }
            seen |= touches.to_bitmask();
            inside_layers = inside.select(inside_layers | volume.layers, inside_layers);

            let Some(detail) = detail else { continue };
            let (mut nearest, mut farthest) = (f32x16::splat(simd, 1.0), f32x16::splat(simd, 1.0));
            if detail.by_distance {
                let distance = squared_to_box(simd, packet, eye).sqrt();
                nearest = (distance - overhang - eye_room).max(0.0);
                farthest = distance + diagonal + eye_room;
            }
            let per_metre = (detail.factor * detail.stretch * SAFETY).recip().min(f32::MAX);
            let side_per_metre = detail.cull_factor.recip().min(f32::MAX);
            tolerance = tolerance.min((nearest - detail.slack * SAFETY) * per_metre);
            always_culled_side = always_culled_side.min(nearest * (side_per_metre / SAFETY));
            never_culled_side = never_culled_side.min(farthest * (side_per_metre * SAFETY));
            has_camera = true;
        }
        let mut found = seen;
        if has_camera {
            found &= !diagonal.simd_lt(always_culled_side).to_bitmask();
        }
        if let Some(share) = self.least_length {
            found &= !(diagonal * share).simd_lt(tolerance).to_bitmask();
        }
        PacketHits {
            found,
            inside_layers: inside_layers.to_array(),
            tolerance: tolerance.to_array(),
            never_culled_side: if has_camera { never_culled_side.to_array() } else { [0.0; LANES] },
        }
    }
}
