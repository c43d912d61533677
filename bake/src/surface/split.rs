//! Splits a huge surface into pieces that stream and simplify on their own.
//!
//! The corners on the *seam* between two pieces are locked until both pieces are in the same proxy.

use ahash::AHashSet;
use farfield_core::Bounds;
use glam::Vec3;

use super::Surface;

impl Surface {
    /// Splits the surface into pieces of at most `limit` triangles, each compact in space.
    ///
    /// Parts that are not connected, such as the houses of a merged town, stay whole if they fit.
    pub(crate) fn split(&self, limit: usize) -> Vec<Self> {
        let ids = self.position_ids();
        let components = self.components(&ids);
        let lumps =
            components.iter().flat_map(|all| all.chunks(if all.len() > limit { 1 } else { limit }));
        let mut lumps =
            Vec::from_iter(lumps.map(|triangles| (self.centroid(triangles[0]), triangles)));
        let (mut pending, mut groups) = (vec![&mut lumps[..]], Vec::new());
        while let Some(lumps) = pending.pop() {
            let triangles = lumps.iter().flat_map(|(_, triangles)| *triangles).copied();
            if triangles.clone().nth(limit).is_none() {
                groups.push(triangles.collect());
            } else {
                pending.extend(halves(lumps));
            }
        }
        self.pieces(&groups, &ids)
    }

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

    /// Makes a surface of each group of triangles, with a seam wherever it meets another.
    fn pieces(&self, groups: &[Vec<[u32; 3]>], ids: &[u32]) -> Vec<Self> {
        let (mut owners, mut shared) = (vec![None; ids.len()], vec![false; ids.len()]);
        for (group, triangles) in groups.iter().enumerate() {
            for id in triangles.as_flattened().iter().map(|&corner| ids[corner as usize] as usize) {
                shared[id] |= *owners[id].get_or_insert(group) != group;
            }
        }
        let piece = |triangles: &Vec<[u32; 3]>| {
            let mut piece = self.subset(triangles.iter().copied());
            for (&new, &old) in piece.triangles.as_flattened().iter().zip(triangles.as_flattened())
            {
                piece.corners[new as usize].on_seam |=
                    u32::from(shared[ids[old as usize] as usize]);
            }
            piece
        };
        groups.iter().map(piece).collect()
    }
}

/// Splits at the median along the longest axis.
fn halves<T>(items: &mut [(Vec3, T)]) -> [&mut [(Vec3, T)]; 2] {
    let axis = Bounds::around(items.iter().map(|(at, _)| at.as_dvec3())).size().max_position();
    let key = |at: Vec3| [0, 1, 2].map(|next| at[(axis + next) % 3]);
    let middle = items.len() / 2;
    items.select_nth_unstable_by(middle, |a, b| {
        key(a.0).partial_cmp(&key(b.0)).expect("positions are finite")
    });
    items.split_at_mut(middle).into()
}
