//! Edge collapses and remeshing, by meshoptimizer.

use glam::{Vec3, Vec4};
use meshopt::{RemeshOptions, SimplifyOptions, SimplifyVertex};

use super::{Appearance, Corner, Layer, Surface};

/// A triangle count and an error. Simplification stops at whichever it reaches first.
#[derive(Clone, Copy)]
pub(crate) struct SimplifyTarget {
    pub(crate) triangles: usize,
    pub(crate) error: f32,
}

/// Caps the weight of texture coordinates, which a palette texture packs into almost no area.
const MAX_UV_WEIGHT: f32 = 8.0;

impl Surface {
    /// Simplifies the surface without moving its corners. Also returns an estimate of the error.
    ///
    /// A change of colour or normal counts as its contrast times the width of the area that it
    /// affects. Hard edges may collapse, which flat-shaded meshes need, but seams between materials,
    /// owners or texture charts only shorten. The `held` corners stay.
    pub(crate) fn simplified_around(&self, held: &[u32], goal: SimplifyTarget) -> (Self, f32) {
        let mut vertex_locks = self.vertex_locks();
        held.iter().for_each(|&corner| vertex_locks[corner as usize] |= SimplifyVertex::Lock);
        let (attributes, weights) = self.varying_attributes();
        let mut error = 0.0;
        let indices = meshopt::simplify_with_attributes_and_locks(
            self.indices(),
            &self.positions(),
            attributes.as_flattened(),
            &weights,
            size_of_val(&weights),
            &vertex_locks,
            goal.triangles * 3,
            goal.error,
            SimplifyOptions::ErrorAbsolute
                | SimplifyOptions::Permissive
                | SimplifyOptions::ErrorClamped,
            Some(&mut error),
        );
        (self.subset(indices.as_chunks().0.iter().copied()), error)
    }

    /// Each corner's normal, colour and texture coordinates, and their weights. The simplifier's time
    /// grows with their number, so those that are the same everywhere get no weight.
    fn varying_attributes(&self) -> (Vec<[f32; 9]>, [f32; 9]) {
        let attributes = Vec::from_iter(self.corners.iter().map(|corner| {
            let ([r, g, b, a], normal, uv) =
                (Vec4::from(corner.color).sqrt().to_array(), corner.normal, corner.uvs[0]);
            [normal.x, normal.y, normal.z, r, g, b, a, uv.x, uv.y]
        }));
        let varies = |at: usize| attributes.iter().any(|it| it[at] != attributes[0][at]);
        let (normal, color) = (Appearance::NORMAL_CONTRAST, 3.0_f32.sqrt().recip());
        let uv = if varies(7) && varies(8) { self.uv_weight() } else { 0.0 };
        let weights = [normal, normal, normal, color, color, color, color, uv, uv];
        let weights = std::array::from_fn(|at| if varies(at) { weights[at] } else { 0.0 });
        (attributes, weights)
    }

    /// Simplifies a [`shape`](Self::shape) to about this many triangles, and moves its corners to
    /// fit the original.
    pub(crate) fn reshaped(&self, triangles: usize) -> Self {
        let mut points =
            Vec::from_iter(self.corners.iter().map(|corner| corner.position.to_array()));
        let mut indices = self.indices().to_vec();
        let count = meshopt::simplify_with_update(
            &mut indices,
            &mut points,
            &mut [],
            &[],
            0,
            None,
            triangles * 3,
            1.0,
            SimplifyOptions::Prune,
            None,
        );
        let (bounds, kept) = (self.bounds(), &indices[..count]);
        let mut moved = self.subset(kept.as_chunks().0.iter().copied());
        for (&new, &old) in moved.triangles.as_flattened().iter().zip(kept) {
            moved.corners[new as usize].position =
                Vec3::from(points[old as usize]).clamp(bounds.min.as_vec3(), bounds.max.as_vec3());
        }
        moved
    }

    /// The outside of the surface as one closed shell, from a grid with this many cells along its side.
    pub(crate) fn remeshed(&self, resolution: u32) -> Self {
        Self::from_points(&meshopt::remesh(
            self.indices(),
            &self.positions(),
            resolution,
            RemeshOptions::Solve,
        ))
    }

    pub(crate) fn vertex_locks(&self) -> Vec<SimplifyVertex> {
        let vertex_lock = |(corner, first): (&Corner, u32)| {
            let first = &self.corners[first as usize];
            let mut vertex_lock = SimplifyVertex::None;
            vertex_lock
                .set(SimplifyVertex::Lock, corner.on_seam != 0 || corner.layer == Layer::MIDDLE);
            let side = |corner: &Corner| (corner.material_key, corner.owners, corner.uvs);
            vertex_lock.set(SimplifyVertex::Protect, side(corner) != side(first));
            vertex_lock
        };
        self.corners.iter().zip(self.position_ids()).map(vertex_lock).collect()
    }

    /// The simplifier's weight for texture coordinates. It makes a texture that slides by some
    /// distance cost that distance, on triangles an eighth as wide as the surface.
    pub(crate) fn uv_weight(&self) -> f32 {
        let (mut area, mut uv_area) = (0.0, 0.0);
        for &triangle in &self.triangles {
            let [a, b, c] = triangle.map(|at| self.corners[at as usize].uvs[0]);
            area += self.area_vector(triangle).length();
            uv_area += (b - a).perp_dot(c - a).abs() / 2.0;
        }
        if uv_area > 0.0 {
            ((area / uv_area).sqrt() * 8.0 / self.size()).min(MAX_UV_WEIGHT)
        } else {
            0.0
        }
    }
}
