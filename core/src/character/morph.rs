//! Morph targets that clips animate.
//!
//! Each target has a bone that no vertex is skinned to. The X of that bone's translation is the
//! target's weight, so weights are sampled, blended and faded as poses are.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// How morph targets move the vertices of a mesh, before they are skinned.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Morphs {
    /// For each vertex, the index of its first offset, followed by the number of all offsets. It is
    /// empty if no vertex morphs.
    pub starts: Vec<u32>,
    /// The offsets of each vertex in turn.
    pub offsets: Vec<MorphOffset>,
}

impl Morphs {
    /// The most offsets that a character may have.
    pub const MAX_OFFSETS: usize = 1 << 23;

    /// The offsets of one vertex.
    pub fn of_vertex(&self, vertex: usize) -> &[MorphOffset] {
        match self.starts.get(vertex..vertex + 2) {
            Some(&[start, end]) => &self.offsets[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// What one morph target adds to one vertex, at a weight of one. 20 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MorphOffset {
    position: Vec3,
    /// Half of the normal's offset, as signed normalized integers.
    normal: [i16; 3],
    bone: u16,
}

impl MorphOffset {
    /// Offsets in bind space, for the target whose weight is in `bone`. Each coordinate of `normal`
    /// is clamped to ±2.
    pub fn new(bone: u16, position: Vec3, normal: Vec3) -> Self {
        let half = (normal / 2.0).clamp(Vec3::NEG_ONE, Vec3::ONE);
        Self { position, normal: (half * 32767.0).round().as_i16vec3().into(), bone }
    }

    /// The bone whose translation along X is the target's weight.
    pub fn bone(&self) -> u16 {
        self.bone
    }

    /// The offset of the position.
    pub fn position(&self) -> Vec3 {
        self.position
    }

    /// The offset of the unit normal.
    pub fn normal(&self) -> Vec3 {
        Vec3::from(self.normal.map(f32::from)) * (2.0 / 32767.0)
    }
}
