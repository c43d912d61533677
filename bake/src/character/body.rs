//! A skinned surface: triangles whose corners have bone weights, morph offsets and tint shares.

use ahash::AHashMap;
use bytemuck::{Pod, Zeroable};
use farfield_core::Bounds;
use farfield_core::character::Influences;
use glam::{Affine3A, U16Vec3, Vec3, Vec3A};

use super::morphs::{CornerMorph, MorphTable};
use super::skeleton::BoundPrimitive;
use crate::surface::{Corner, MaterialTable, Surface};

/// What moves a corner.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Deformation {
    pub(super) bones: Influences,
    pub(super) morph: CornerMorph,
}

impl Deformation {
    /// The bone that moves the corner most.
    pub(super) fn main_bone(self) -> u16 {
        self.bones.iter().next().map_or(0, |(bone, _)| bone)
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SkinnedCorner {
    pub(super) corner: Corner,
    pub(super) deformation: Deformation,
    pub(super) tinted: Vec3,
}

impl SkinnedCorner {
    /// The three corners of each triangle of a primitive.
    pub(super) fn all_of(
        bound: &BoundPrimitive,
        is_tinted: bool,
        morphs: &mut MorphTable,
        material_table: &MaterialTable,
    ) -> Vec<Self> {
        let BoundPrimitive { primitive, influences, .. } = bound;
        let surface = Surface::from_primitives(std::slice::from_ref(primitive), material_table);
        assert_eq!(surface.indices().len(), primitive.indices.len(), "triangles keep their order");
        let join = |((&corner, &vertex), morph): ((&u32, &u32), _)| Self {
            corner: surface.corners[corner as usize],
            deformation: Deformation { bones: influences[vertex as usize], morph },
            tinted: Vec3::splat(is_tinted.into()),
        };
        surface.indices().iter().zip(&primitive.indices).zip(morphs.add(bound)).map(join).collect()
    }
}

/// One level of detail of a character, in bind space.
#[derive(Clone, Debug, Default)]
pub(super) struct SkinnedSurface {
    pub(super) surface: Surface,
    /// What moves each corner.
    pub(super) deformations: Vec<Deformation>,
    /// The share of each corner's red, green and blue that takes a unit's tint.
    pub(super) tinted: Vec<Vec3>,
}

impl SkinnedSurface {
    /// Makes a triangle of each three corners, and welds those that are equal.
    pub(super) fn from_corners(corners: impl IntoIterator<Item = SkinnedCorner>) -> Self {
        let (all, mut body) = (Vec::from_iter(corners), Self::default());
        if !all.is_empty() {
            let (count, indices) = meshopt::generate_vertex_remap(&all, None);
            meshopt::remap_vertex_buffer(&all, count, &indices)
                .into_iter()
                .for_each(|it| body.push(it));
            body.surface.triangles = indices.as_chunks().0.to_vec();
        }
        body
    }

    pub(super) fn push(&mut self, SkinnedCorner { corner, deformation, tinted }: SkinnedCorner) {
        self.surface.corners.push(corner);
        self.deformations.push(deformation);
        self.tinted.push(tinted);
    }

    pub(super) fn corner(&self, at: u32) -> SkinnedCorner {
        let at = at as usize;
        SkinnedCorner {
            corner: self.surface.corners[at],
            deformation: self.deformations[at],
            tinted: self.tinted[at],
        }
    }

    /// The share of the colour that takes a unit's tint, at a point of a triangle.
    pub(super) fn tinted_at(
        &self,
        triangle: [u32; 3],
        barycentrics: Vec3,
        material_table: &MaterialTable,
    ) -> Vec3 {
        let [a, b, c] = triangle.map(|corner| self.tinted[corner as usize]);
        let mask = material_table.point_on(&self.surface, triangle, barycentrics).tint_mask();
        (a + (b - a) * barycentrics.y + (c - a) * barycentrics.z) * mask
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
        self.deformations[corner as usize].main_bone()
    }

    /// Keeps only the heaviest bones of each corner.
    pub(super) fn limit_influences(&mut self, most: usize) {
        for Deformation { bones, .. } in &mut self.deformations {
            *bones = Influences::new(bones.iter().take(most)).expect("a corner has a bone");
        }
    }

    /// Returns the corners' positions for welding. Each is offset slightly by its bone and its morph
    /// offsets, so that limbs or lips which touch in bind space but move apart are not welded together.
    pub(super) fn weld_points(&self) -> Vec<Vec3> {
        let gap = self.surface.size() * 1e-6;
        let apart = |(point, Deformation { bones, morph }): (Vec3, Deformation)| {
            let bone = bones.iter().filter(|it| it.1 > 0.3).map(|it| it.0).min().unwrap_or(0);
            let step = (bone ^ (morph.position.index() as u16).wrapping_mul(2731)) % 4096;
            point + U16Vec3::new(step % 16, step / 16 % 16, step / 256).as_vec3() * gap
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

    /// Each corner's position, with what moves it.
    pub(super) fn vertices(&self) -> impl Iterator<Item = (Vec3, Deformation)> {
        self.surface
            .corners
            .iter()
            .map(|corner| corner.position)
            .zip(self.deformations.iter().copied())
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
