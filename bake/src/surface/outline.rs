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
        let edges = self.triangles.iter().flat_map(|&[a, b, c]| {
            let [a, b, c] = [ids[a as usize], ids[b as usize], ids[c as usize]];
            [[a, b], [b, c], [c, a]]
        });
        // Around an inner point, the edges lead to the same points that they come from, so that
        // the hashes of those points cancel. Only the edges between other points can be open.
        let hash = |id: u32| {
            (u64::from(id) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_pow(3)
        };
        let mut balances = vec![0_u64; ids.len()];
        for [from, to] in edges.clone() {
            balances[from as usize] = balances[from as usize].wrapping_add(hash(to));
            balances[to as usize] = balances[to as usize].wrapping_sub(hash(from));
        }
        let edges =
            Vec::from_iter(edges.filter(|edge| edge.iter().all(|&id| balances[id as usize] != 0)));
        let (all, mut turns) = (AHashSet::from_iter(&edges), vec![Vec3::ZERO; ids.len()]);
        for edge in edges.iter().filter(|&&[from, to]| !all.contains(&[to, from])) {
            let [from, to] = edge.map(|corner| corner as usize);
            let along =
                (self.corners[to].position - self.corners[from].position).normalize_or_zero();
            turns[from] += along;
            turns[to] -= along;
        }
        (0..).zip(turns).filter(|(_, turn)| turn.length() > MIN_BEND).map(|(at, _)| at).collect()
    }
}
