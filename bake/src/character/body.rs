//! A skinned surface: triangles whose corners have bone weights.

use ahash::AHashMap;
use bytemuck::{Pod, Zeroable};
use farfield_core::Bounds;
use farfield_core::character::Influences;
use glam::{Affine3A, U16Vec3, Vec3, Vec3A};

use crate::Primitive;
use crate::surface::{Corner, MaterialTable, Surface};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct SkinnedCorner(Corner, Influences);

/// One level of detail of a character, in bind space.
#[derive(Clone, Debug, Default)]
pub(super) struct SkinnedSurface {
    pub(super) surface: Surface,
    /// The bone weights of each corner.
    pub(super) influences: Vec<Influences>,
}

impl SkinnedSurface {
    pub(super) fn from_primitives<'a>(
        bound: impl IntoIterator<Item = &'a (Primitive, Vec<Influences>)>,
        material_table: &MaterialTable,
    ) -> Self {
        let mut corners = Vec::new();
        for (primitive, influences) in bound {
            let surface = Surface::from_primitives(std::slice::from_ref(primitive), material_table);
            assert_eq!(
                surface.indices().len(),
                primitive.indices.len(),
                "triangles keep their order"
            );
            let join = |(&corner, &vertex): (&u32, &u32)| {
                (surface.corners[corner as usize], influences[vertex as usize])
            };
            corners.extend(surface.indices().iter().zip(&primitive.indices).map(join));
        }
        Self::from_corners(corners)
    }

    /// Makes a triangle of each three corners, and welds those that are equal.
    pub(super) fn from_corners(corners: impl IntoIterator<Item = (Corner, Influences)>) -> Self {
        let all =
            Vec::from_iter(corners.into_iter().map(|(corner, bones)| SkinnedCorner(corner, bones)));
        if all.is_empty() {
            return Self::default();
        }
        let (count, indices) = meshopt::generate_vertex_remap(&all, None);
        let welded = meshopt::remap_vertex_buffer(&all, count, &indices);
        let (corners, influences) = welded.iter().map(|joined| (joined.0, joined.1)).unzip();
        Self { surface: Surface { corners, triangles: indices.as_chunks().0.to_vec() }, influences }
    }

    pub(super) fn triangles(&self) -> usize {
        self.surface.triangles.len()
    }

    pub(super) fn is_double_sided(
        &self,
        triangle: [u32; 3],
        material_table: &MaterialTable,
    ) -> bool {
        material_table
            .material(self.surface.material_key(triangle))
            .is_some_and(|it| it.double_sided)
    }

    /// The bone that moves a corner most.
    pub(super) fn main_bone(&self, corner: u32) -> u16 {
        self.influences[corner as usize].iter().next().map_or(0, |(bone, _)| bone)
    }

    /// Keeps only the heaviest bones of each corner.
    pub(super) fn limit_influences(&mut self, most: usize) {
        for bones in &mut self.influences {
            *bones = Influences::new(bones.iter().take(most)).expect("a corner has a bone");
        }
    }

    /// Returns the corners' positions for welding. Each is offset slightly by its bone, so that
    /// limbs which touch in bind space but move apart are not welded together.
    pub(super) fn weld_points(&self) -> Vec<Vec3> {
        let gap = self.surface.size() * 1e-6;
        let apart = |(point, bones): (Vec3, Influences)| {
            let bone = bones.iter().filter(|it| it.1 > 0.3).map(|it| it.0).min().unwrap_or(0);
            point + U16Vec3::new(bone % 16, bone / 16 % 16, bone / 256).as_vec3() * gap
        };
        self.vertices().map(apart).collect()
    }

    /// For each corner, the index of the first corner with the same [weld
    /// point](Self::weld_points).
    pub(super) fn weld_ids(&self) -> Vec<u32> {
        let mut firsts = AHashMap::new();
        let first = |(at, point): (usize, Vec3)| {
            *firsts.entry(point.to_array().map(f32::to_bits)).or_insert(at as u32)
        };
        self.weld_points().into_iter().enumerate().map(first).collect()
    }

    /// Each corner's position, with its bones.
    pub(super) fn vertices(&self) -> impl Iterator<Item = (Vec3, Influences)> {
        self.surface
            .corners
            .iter()
            .map(|corner| corner.position)
            .zip(self.influences.iter().copied())
    }
}

/// Skins a point of bind space into a pose.
pub(super) fn skin(point: Vec3, influences: Influences, pose: &[Affine3A]) -> Vec3 {
    let mut sum = Vec3A::ZERO;
    for (bone, weight) in influences.iter() {
        sum += pose[usize::from(bone)].transform_point3a(point.into()) * weight;
    }
    sum.into()
}

/// For each bone, the box in bind space around the vertices that it moves, if there are any.
pub(super) fn bone_bounds(
    vertices: impl IntoIterator<Item = (Vec3, Influences)>,
    bones: usize,
) -> Vec<Option<Bounds>> {
    let mut boxes = vec![Bounds::EMPTY; bones];
    for (point, influences) in vertices {
        for (bone, _) in influences.iter() {
            let reach = &mut boxes[usize::from(bone)];
            *reach = reach.union(Bounds::around([point.as_dvec3()]));
        }
    }
    boxes.into_iter().map(|reach| reach.is_valid().then_some(reach)).collect()
}
