//! Surfaces that lie like ground, and the outlines along which they meet their neighbours.

use ahash::AHashSet;
use glam::Vec3;

use super::Surface;

/// An outline that turns by fewer radians than this is straight.
const MIN_BEND: f32 = 0.01;

impl Surface {
    /// The surface's signed area as seen against a direction, divided by its whole area. It is one
    /// for a sheet that faces that way and zero for a closed body.
    pub(crate) fn share_facing(&self, direction: Vec3) -> f32 {
        let areas = self.triangles.iter().map(|&triangle| self.area_vector(triangle));
        areas.clone().sum::<Vec3>().dot(direction) / areas.map(Vec3::length).sum::<f32>()
    }

    /// One corner for each point at which an open border turns.
    pub(crate) fn bends(&self) -> Vec<u32> {
        let ids = self.position_ids();
        let edges = self.triangles.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(|corner| ids[corner as usize]);
            [[a, b], [b, c], [c, a]]
        });
        let (all, mut turns) = (AHashSet::from_iter(edges.clone()), vec![Vec3::ZERO; ids.len()]);
        for edge in edges.filter(|&[from, to]| !all.contains(&[to, from])) {
            let [from, to] = edge.map(|corner| corner as usize);
            let along =
                (self.corners[to].position - self.corners[from].position).normalize_or_zero();
            turns[from] += along;
            turns[to] -= along;
        }
        (0..).zip(turns).filter(|(_, turn)| turn.length() > MIN_BEND).map(|(at, _)| at).collect()
    }
}
