//! The connected components of a surface.

use farfield_core::Bounds;
use glam::Vec3;

use super::Surface;

/// A part is a pole or a leg if it is at least this share of the whole surface's size, and its area
/// is at most this share of the square of its length.
const MIN_POLE_LENGTH: f32 = 0.2;
const MAX_POLE_AREA: f32 = 0.4;

/// A pole has been thinned if it keeps less than this share of its area.
const MIN_KEPT_AREA: f32 = 0.85;

impl Surface {
    /// Groups the triangles that share corners, where corners with equal `ids` count as one.
    pub(crate) fn components(&self, ids: &[u32]) -> Vec<Vec<[u32; 3]>> {
        let roots = component_roots(ids.to_vec(), &self.triangles);
        let mut groups = vec![Vec::new(); ids.len()];
        for &triangle in &self.triangles {
            groups[roots[triangle[0] as usize] as usize].push(triangle);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Finds the long, thin parts that lost area when the surface was simplified to `kept`. Returns
    /// the corners around their ends, which keep them as thick when they are locked. They are as
    /// many as about `most_triangles` can hold, the longest parts first.
    pub(crate) fn ends_of_thinned_parts(
        &self,
        ids: &[u32],
        kept: &[[u32; 3]],
        mut most_triangles: usize,
    ) -> Vec<u32> {
        let area = |triangle: &[u32; 3]| self.area_vector(*triangle).length();
        let mut kept_areas = vec![0.0; ids.len()];
        kept.iter()
            .for_each(|triangle| kept_areas[ids[triangle[0] as usize] as usize] += area(triangle));
        let (least_length, mut poles) = (self.size() * MIN_POLE_LENGTH, Vec::new());
        for part in self.components(ids) {
            let mut points = Vec::from_iter(part.as_flattened().iter().map(|&at| ids[at as usize]));
            points.sort_unstable();
            points.dedup();
            let positions = points.iter().map(|&id| self.corners[id as usize].position.as_dvec3());
            let length = Bounds::around(positions).size().length() as f32;
            let (own, left): (f32, f32) = (
                part.iter().map(area).sum(),
                points.iter().map(|&id| kept_areas[id as usize]).sum(),
            );
            if length >= least_length
                && own <= MAX_POLE_AREA * length * length
                && left < own * MIN_KEPT_AREA
            {
                poles.push((length, points));
            }
        }
        poles.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut is_held = vec![false; ids.len()];
        for (length, points) in poles {
            let position = |id: u32| self.corners[id as usize].position;
            let farthest = |from: Vec3| {
                points
                    .iter()
                    .map(|&id| position(id))
                    .max_by(|a, b| a.distance(from).total_cmp(&b.distance(from)))
                    .unwrap_or(from)
            };
            let start = farthest(position(points[0]));
            let tips = [start, farthest(start)];
            let is_at_end =
                |&&id: &&u32| tips.iter().any(|end| end.distance(position(id)) < length / 12.0);
            let ends = Vec::from_iter(points.iter().filter(is_at_end));
            // A closed shape has two triangles for each point.
            if let Some(left) = most_triangles.checked_sub(2 * ends.len()) {
                most_triangles = left;
                ends.into_iter().for_each(|&id| is_held[id as usize] = true);
            }
        }
        (0..).zip(ids).filter(|&(_, &id)| is_held[id as usize]).map(|(corner, _)| corner).collect()
    }
}

/// For each vertex, the first one that triangles connect it to. `parents` gives each vertex the first
/// one at its position.
pub(crate) fn component_roots(mut parents: Vec<u32>, triangles: &[[u32; 3]]) -> Vec<u32> {
    for triangle in triangles {
        let roots = triangle.map(|corner| root(&mut parents, corner));
        let least = roots[0].min(roots[1]).min(roots[2]);
        roots.iter().for_each(|&other| parents[other as usize] = least);
    }
    // A parent comes before its children, so it has its root by then.
    (0..parents.len()).for_each(|at| parents[at] = parents[parents[at] as usize]);
    parents
}

/// Follows a union-find forest to its root, and halves the path.
fn root(parents: &mut [u32], mut at: u32) -> u32 {
    while parents[at as usize] != at {
        parents[at as usize] = parents[parents[at as usize] as usize];
        at = parents[at as usize];
    }
    at
}
