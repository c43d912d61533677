//! The seams between the pieces of a split mesh.
//!
//! The corners on the *seam* between two pieces are locked until both pieces are in the same proxy.

use ahash::AHashSet;
use glam::Vec3;

use super::Surface;

impl Surface {
    /// Marks the surface's whole open border as a seam.
    pub(crate) fn with_border_as_seam(mut self) -> Self {
        self.corners.iter_mut().for_each(|corner| corner.on_seam = 1);
        self.unlock_joined_seams();
        self
    }

    /// Unlocks the corners of seams whose two sides are both in this surface again.
    pub(crate) fn unlock_joined_seams(&mut self) {
        if self.has_seam() {
            let ids = self.position_ids();
            let open = AHashSet::from_iter(
                self.open_seam_edges(&ids).into_iter().flat_map(|(edge, _)| edge),
            );
            self.corners
                .iter_mut()
                .zip(&ids)
                .for_each(|(corner, id)| corner.on_seam = open.contains(id).into());
        }
    }

    /// Moves each seam outwards along the surface, so that it overlaps the neighbouring piece.
    pub(crate) fn overlap_seams(&mut self, distance: f32) {
        let ids = self.position_ids();
        let mut outwards = vec![Vec3::ZERO; ids.len()];
        for (edge, triangle) in self.open_seam_edges(&ids) {
            let [from, to] = edge.map(|at| &self.corners[at as usize]);
            // A sliver along the seam may stand upright, so the source's normals count for more
            // than the triangle's.
            let normal =
                from.normal + to.normal + self.area_vector(triangle).normalize_or_zero() * 0.1;
            let outward = (to.position - from.position).cross(normal).normalize_or_zero();
            edge.iter().for_each(|&at| outwards[at as usize] += outward);
        }
        for (corner, id) in self.corners.iter_mut().zip(ids) {
            corner.position += outwards[id as usize].normalize_or_zero() * distance;
        }
    }

    /// Returns the seam edges that have a triangle on one side only, each as two `ids` and with
    /// that triangle.
    fn open_seam_edges(&self, ids: &[u32]) -> Vec<([u32; 2], [u32; 3])> {
        let edges = self.triangles.iter().flat_map(|&triangle @ [a, b, c]| {
            [[a, b], [b, c], [c, a]].map(|edge| (edge, triangle))
        });
        let on_seams =
            edges.filter(|(edge, _)| edge.iter().all(|&at| self.corners[at as usize].on_seam != 0));
        let mut seam_edges = Vec::from_iter(
            on_seams.map(|(edge, triangle)| (edge.map(|at| ids[at as usize]), triangle)),
        );
        let all = AHashSet::from_iter(seam_edges.iter().map(|&(edge, _)| edge));
        seam_edges.retain(|&([from, to], _)| !all.contains(&[to, from]));
        seam_edges
    }
}
