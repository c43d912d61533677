//! The tree over placements' boxes. A packet holds 16 boxes, and a box of the level above holds them.
//!
//! Its tests only spare work. Each errs on the side of doubt by more than any rounding, and a
//! placement in doubt is walked. So the cut does not depend on the tree's shape or its precision.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};
use glam::{DVec3, Vec3, Vec4Swizzles};

use super::block::Packet;
use super::kernel::{side, squared_to_box};
use super::mask::{LANES, Mask, SetBits};
use super::placed_view::WorldView;
use crate::Bounds;

/// Bounds the rounding of a plane test or a distance, as a share of the coordinates in it.
const ROUNDING: f32 = 4e-6;

/// Likewise for products of lengths and factors.
const SAFETY: f32 = 1.001;

/// The square of twice this is still finite.
const FARTHEST: f32 = 4e18;

/// A packet's `error` is here the longest diagonal of a placement in the box, or negative for none.
const EMPTY: Packet = {
    let (min, max) = ([FARTHEST; LANES], [-FARTHEST; LANES]);
    Packet { bounds: [min, min, min, max, max, max], error: [-1.0; LANES] }
};

#[derive(Debug, Default)]
pub(super) struct BoxTree {
    /// From the placements' own boxes up to a single packet.
    levels: Vec<Vec<Packet>>,
}

/// What to look for.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) level: Level,
    pub(super) views: &'a [WorldView],
    /// Boxes count as larger on each side by this share of a placement's diagonal.
    pub(super) overhang: f32,
    /// If set, a placement is left out where this share of its diagonal is within the tolerance.
    pub(super) least_length: Option<f32>,
}

/// What the views make of a placement that they may see. Lengths are in metres.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) slot: u32,
    /// The layers of the views that have it wholly inside.
    pub(super) inside_layers: u32,
    /// No camera opens a node whose length is less, or keeps it open.
    pub(super) tolerance: f32,
    /// No root vanishes whose longest side is at least this.
    pub(super) lasting_side: f32,
}

/// A [`Found`] for each box of a packet.
struct FoundLanes {
    found: Mask,
    inside_layers: [u32; LANES],
    tolerance: [f32; LANES],
    lasting_side: [f32; LANES],
}

impl BoxTree {
    /// Gives some slots their boxes, or none.
    pub(super) fn set(&mut self, first: usize, boxes: impl Iterator<Item = Option<Bounds>>) {
        let mut changed = first..first;
        for bounds in boxes {
            let (min, max, diagonal) = bounds.map_or_else(|| union(&EMPTY), padded);
            self.write(0, changed.end, min, max, diagonal);
            changed.end += 1;
        }
        let mut level = 0;
        while self.levels.get(level).is_some_and(|packets| packets.len() > 1) {
            let is_new = level + 1 == self.levels.len();
            changed = if is_new { 0 } else { changed.start / LANES }..changed.end.div_ceil(LANES);
            for packet in changed.clone() {
                let (min, max, diagonal) = union(&self.levels[level][packet]);
                self.write(level + 1, packet, min, max, diagonal);
            }
            level += 1;
        }
    }

    fn write(&mut self, level: usize, index: usize, min: Vec3, max: Vec3, diagonal: f32) {
        self.levels.resize_with(self.levels.len().max(level + 1), Vec::new);
        let packets = &mut self.levels[level];
        packets.resize(packets.len().max(index / LANES + 1), EMPTY);
        let (packet, lane) = (&mut packets[index / LANES], index % LANES);
        let sides = min.to_array().into_iter().chain(max.to_array());
        packet.bounds.iter_mut().zip(sides).for_each(|(row, side)| row[lane] = side);
        packet.error[lane] = diagonal;
    }

    /// The box around all, which is not valid if there are none.
    pub(super) fn bounds(&self) -> Bounds {
        let (min, max, _) = union(self.levels.last().map_or(&EMPTY, |top| &top[0]));
        Bounds { min: min.into(), max: max.into() }
    }

    /// Shows `visit` each of some slots that the views may see, in rising order.
    pub(super) fn search(&self, search: &Search, slots: Range<u64>, visit: &mut impl FnMut(Found)) {
        if let Some(top) = self.levels.len().checked_sub(1) {
            self.descend(search, &slots, top, 0, visit);
        }
    }

    fn descend(
        &self,
        search: &Search,
        slots: &Range<u64>,
        level: usize,
        index: usize,
        visit: &mut impl FnMut(Found),
    ) {
        let (lanes, width) = (search.test(&self.levels[level][index]), LANES.pow(level as u32));
        for lane in SetBits(lanes.found) {
            let child = index * LANES + lane;
            if ((child + 1) * width) as u64 <= slots.start || (child * width) as u64 >= slots.end {
                continue;
            }
            match level.checked_sub(1) {
                Some(beneath) => self.descend(search, slots, beneath, child, visit),
                None => visit(Found {
                    slot: child as u32,
                    inside_layers: lanes.inside_layers[lane],
                    tolerance: lanes.tolerance[lane],
                    lasting_side: lanes.lasting_side[lane],
                }),
            }
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.levels.iter().map(Vec::capacity).sum::<usize>() * size_of::<Packet>()
    }
}

/// The corners of a box with room for rounding, and its diagonal.
fn padded(bounds: Bounds) -> (Vec3, Vec3, f32) {
    let room = bounds.min.abs().max(bounds.max.abs()).element_sum() * f64::from(ROUNDING);
    let narrow =
        |point: DVec3| point.as_vec3().clamp(-Vec3::splat(FARTHEST), Vec3::splat(FARTHEST));
    let (min, max) = (narrow(bounds.min - room), narrow(bounds.max + room));
    (min, max, min.distance(max))
}

/// The corners of the box around a packet's, and the longest diagonal in it.
fn union(packet: &Packet) -> (Vec3, Vec3, f32) {
    let most = |row: &[f32; LANES]| row.iter().copied().fold(f32::MIN, f32::max);
    let min = [0, 1, 2].map(|side| packet.bounds[side].into_iter().fold(f32::MAX, f32::min));
    let max = [3, 4, 5].map(|side| most(&packet.bounds[side]));
    (min.into(), max.into(), most(&packet.error))
}

impl Search<'_> {
    fn test(&self, packet: &Packet) -> FoundLanes {
        dispatch!(self.level, simd => self.test_with(simd, packet))
    }

    #[inline(always)]
    fn test_with<S: Simd>(&self, simd: S, packet: &Packet) -> FoundLanes {
        let diagonal = f32x16::load_array_ref(simd, &packet.error);
        let (overhang, most) = (diagonal * self.overhang, f32x16::splat(simd, f32::MAX));
        let (mut seen, mut inside_layers) = (0, u32x16::splat(simd, 0));
        let (mut tolerance, mut vanishing_side, mut lasting_side) = (most, most, most);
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
            vanishing_side = vanishing_side.min(nearest * (side_per_metre / SAFETY));
            lasting_side = lasting_side.min(farthest * (side_per_metre * SAFETY));
            has_camera = true;
        }
        let mut found = seen;
        if has_camera {
            found &= !diagonal.simd_lt(vanishing_side).to_bitmask();
        }
        if let Some(share) = self.least_length {
            found &= !(diagonal * share).simd_lt(tolerance).to_bitmask();
        }
        FoundLanes {
            found,
            inside_layers: inside_layers.to_array(),
            tolerance: tolerance.to_array(),
            lasting_side: if has_camera { lasting_side.to_array() } else { [0.0; LANES] },
        }
    }
}
