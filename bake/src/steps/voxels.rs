//! Points on the surfaces of objects, at most one in each cube of a grid.

use ahash::AHashMap;
use glam::{IVec3, Vec3};

use crate::surface::Owners;

/// Stands in for any number of triangles, in memory that depends only on their extent.
pub(super) struct Voxels {
    side: f32,
    points: AHashMap<IVec3, (Vec3, Owners)>,
}

impl Voxels {
    pub(super) fn new(side: f32) -> Self {
        Self { side, points: AHashMap::new() }
    }

    /// Samples a triangle in rows that run parallel to its shortest edge.
    pub(super) fn add(&mut self, mut corners: [Vec3; 3], owners: Owners) {
        let length = |from: usize| corners[from].distance_squared(corners[(from + 1) % 3]);
        let shortest = (0..3).min_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or(0);
        corners.rotate_left(shortest);
        let ([left, right, tip], side) = (corners, self.side);
        let middles = |length: f32| {
            let count = ((length / side).ceil() as u32).max(1);
            (0..count).map(move |at| (at as f32 + 0.5) / count as f32)
        };
        for along in middles(tip.distance(left).max(tip.distance(right))) {
            let (from, to) = (left.lerp(tip, along), right.lerp(tip, along));
            for point in middles(from.distance(to)).map(|across| from.lerp(to, across)) {
                let cube = self.cube(point);
                self.points.entry(cube).or_insert((point, owners));
            }
        }
    }

    /// They come in no fixed order.
    pub(super) fn points(&self) -> impl Iterator<Item = Vec3> {
        self.points.values().map(|&(point, _)| point)
    }

    /// The owners of a point that is about the nearest. There is one if any surface is within
    /// `reach`.
    pub(super) fn owners_near(&self, point: Vec3, reach: f32) -> Option<Owners> {
        let middle = self.cube(point);
        (1..=(reach / self.side).ceil() as i32 + 1).find_map(|radius| {
            let steps = move || -radius..=radius;
            let offsets = steps()
                .flat_map(|z| steps().flat_map(move |y| steps().map(move |x| IVec3::new(x, y, z))));
            let near = offsets.filter_map(|offset| self.points.get(&middle.wrapping_add(offset)));
            let distance = |sample: &(Vec3, Owners)| sample.0.distance_squared(point);
            near.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|&(_, owners)| owners)
        })
    }

    fn cube(&self, point: Vec3) -> IVec3 {
        (point / self.side).floor().as_ivec3()
    }
}
