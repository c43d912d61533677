//! What the animated morph targets add to each corner, in bind space.
//!
//! A corner holds only indices into one table, so that it keeps its offsets through collapses and
//! welding.

use std::collections::BTreeMap;

use ahash::AHashMap;
use bytemuck::{Pod, Zeroable};
use farfield_core::character::MorphOffset;
use glam::{Affine3A, Vec3};

use super::skeleton::BoundPrimitive;

/// A shorter offset of a unit normal is an exporter's rounding.
const MIN_NORMAL_OFFSET: f32 = 1e-3;

/// A list in a [`MorphTable`], which may be negated. The default is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct OffsetsId(u32);

impl OffsetsId {
    const NEGATED: u32 = 1 << 31;

    pub(super) fn index(self) -> usize {
        (self.0 & !Self::NEGATED) as usize
    }

    /// The factor for the list's offsets.
    pub(super) fn sign(self) -> f32 {
        if self.0 & Self::NEGATED == 0 { 1.0 } else { -1.0 }
    }

    /// The same offsets the other way, as the normal of a back face needs them.
    pub(super) fn negated(self) -> Self {
        if self == Self::default() { self } else { Self(self.0 ^ Self::NEGATED) }
    }
}

/// The offsets of one corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CornerMorph {
    pub(super) position: OffsetsId,
    pub(super) normal: OffsetsId,
}

/// Distinct lists of offsets, each offset with the bone that holds its weight.
pub(super) struct MorphTable {
    lists: Vec<Vec<(u16, Vec3)>>,
    ids: AHashMap<Vec<(u16, [u32; 3])>, OffsetsId>,
}

impl MorphTable {
    pub(super) fn new() -> Self {
        Self { lists: vec![Vec::new()], ids: [(Vec::new(), OffsetsId::default())].into() }
    }

    /// Adds a primitive's offsets, and returns those of the corner at each of its indices.
    pub(super) fn add(&mut self, bound: &BoundPrimitive) -> Vec<CornerMorph> {
        let BoundPrimitive { primitive, targets, .. } = bound;
        if targets.is_empty() {
            return vec![CornerMorph::default(); primitive.indices.len()];
        }
        let at = |stream: &[Vec3], vertex: usize| stream.get(vertex).copied().unwrap_or_default();
        let of_vertex = |vertex: usize| {
            let positions = targets.iter().map(|(bone, it)| (*bone, at(&it.positions, vertex)));
            let normals = targets.iter().map(|(bone, it)| (*bone, at(&it.normals, vertex)));
            CornerMorph {
                position: self.id(positions, 0.0),
                normal: self.id(normals, MIN_NORMAL_OFFSET),
            }
        };
        let vertices = Vec::from_iter((0..primitive.positions.len()).map(of_vertex));
        let mut corners = Vec::with_capacity(primitive.indices.len());
        for triangle in primitive.indices.as_chunks::<3>().0 {
            let triangle = triangle.map(|vertex| vertex as usize);
            let flat_normal = |offsets: &[Vec3]| {
                let [a, b, c] = triangle.map(|it| primitive.positions[it] + at(offsets, it));
                (b - a).cross(c - a).try_normalize()
            };
            for vertex in triangle {
                let mut morph = vertices[vertex];
                if at(&primitive.normals, vertex) == Vec3::ZERO {
                    let at_rest = flat_normal(&[]).unwrap_or(Vec3::Y);
                    let turns = targets.iter().filter_map(|(bone, target)| {
                        Some((*bone, flat_normal(&target.positions)? - at_rest))
                    });
                    morph.normal = self.id(turns, MIN_NORMAL_OFFSET);
                }
                corners.push(morph);
            }
        }
        corners
    }

    /// The id of the list of those offsets that are longer than `least`.
    fn id(&mut self, offsets: impl Iterator<Item = (u16, Vec3)>, least: f32) -> OffsetsId {
        // Adding zero makes negative zero positive.
        let kept = offsets.filter(|(_, it)| it.length() > least).map(|(bone, it)| (bone, it + 0.0));
        let list = Vec::from_iter(kept);
        let bits = list.iter().map(|&(bone, it)| (bone, it.to_array().map(f32::to_bits)));
        *self.ids.entry(bits.collect()).or_insert_with(|| {
            self.lists.push(list);
            OffsetsId(self.lists.len() as u32 - 1)
        })
    }

    /// The offsets of a list, without its [sign](OffsetsId::sign).
    pub(super) fn list(&self, id: OffsetsId) -> &[(u16, Vec3)] {
        &self.lists[id.index()]
    }

    /// The sum of each list, by the weights of a pose.
    pub(super) fn sums(&self, pose: &[Affine3A]) -> Vec<Vec3> {
        self.lists.iter().map(|list| sum(list, pose)).collect()
    }

    /// A corner's offsets as a character stores them.
    pub(super) fn packed(&self, morph: CornerMorph) -> impl Iterator<Item = MorphOffset> {
        let mut by_bone = BTreeMap::<u16, [Vec3; 2]>::new();
        for (kind, id) in [morph.position, morph.normal].into_iter().enumerate() {
            self.list(id)
                .iter()
                .for_each(|&(bone, it)| by_bone.entry(bone).or_default()[kind] = it * id.sign());
        }
        by_bone
            .into_iter()
            .map(|(bone, [position, normal])| MorphOffset::new(bone, position, normal))
    }
}

/// The sum of some offsets, by the weights of a pose.
pub(super) fn sum(offsets: &[(u16, Vec3)], pose: &[Affine3A]) -> Vec3 {
    offsets.iter().map(|&(bone, offset)| offset * pose[usize::from(bone)].translation.x).sum()
}
