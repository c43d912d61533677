//! Which objects a proxy's triangles stand for, so that a game can hide and pick them.

use bytemuck::{Pod, Zeroable};
use farfield_core::ObjectId;
use farfield_core::asset::Mesh;

use crate::Scene;

const ID_BITS: u32 = Scene::MAX_OBJECTS.ilog2();

/// Sizes are rounded up to a quarter of an octave, from a nanometre on.
const STEPS_PER_OCTAVE: f32 = 4.0;
const SMALLEST_OCTAVE: f32 = -30.0;

/// The largest few objects of a set, the largest first. A source mesh's triangles have no owners.
///
/// Each entry holds a quantized size above the reversed bits of an object's id, so that ties are
/// broken evenly across objects that were placed in rows. Zero is an empty entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Owners([u32; Mesh::OWNERS]);

impl Owners {
    /// A set of one object, which may share triangles at an error of `size` metres.
    pub(crate) fn of(object: ObjectId, size: f32) -> Self {
        let step = ((size.log2() - SMALLEST_OCTAVE) * STEPS_PER_OCTAVE).ceil() as u8;
        let mut owners = Self::default();
        owners.0[0] = u32::from(step.max(1)) << ID_BITS | object.0.reverse_bits() >> (32 - ID_BITS);
        owners
    }

    pub(crate) fn union(mut self, other: Self) -> Self {
        for key in other.0 {
            if let Err(place) = self.0.binary_search_by(|own| key.cmp(own))
                && place < Mesh::OWNERS
            {
                self.0[place..].rotate_right(1);
                self.0[place] = key;
            }
        }
        self
    }

    /// The size of the largest object, in metres.
    pub(crate) fn size(self) -> f32 {
        size_of_key(self.0[0])
    }

    /// The error that a proxy gets from these objects sharing triangles. It is zero for a single
    /// object.
    pub(crate) fn shared_size(self) -> f32 {
        if self.0[1] == 0 { 0.0 } else { self.size() }
    }

    /// Returns the ids as a mesh stores them. Objects under half the size of the largest are left
    /// out, or they would keep a hidden neighbour visible.
    pub(crate) fn objects(self) -> [ObjectId; Mesh::OWNERS] {
        self.0.map(|key| {
            let key =
                if key != 0 && size_of_key(key) >= self.size() / 2.0 { key } else { self.0[0] };
            ObjectId((key << (32 - ID_BITS)).reverse_bits())
        })
    }
}

fn size_of_key(key: u32) -> f32 {
    ((key >> ID_BITS) as f32 / STEPS_PER_OCTAVE + SMALLEST_OCTAVE).exp2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_keeps_the_four_largest_once_each_and_leaves_out_specks() {
        let last = Scene::MAX_OBJECTS as u32 - 1;
        let all = |objects: &[(u32, f32)]| {
            let each = objects.iter().map(|&(id, size)| Owners::of(ObjectId(id), size));
            each.fold(Owners::default(), Owners::union)
        };
        let many = all(&[(1, 5.0), (0, 8.0), (7, 4.1), (0, 8.0), (last, 6.0), (9, 3.0)]);
        assert_eq!(many.objects().map(|id| id.0), [0, last, 1, 7]);
        assert_eq!((many.size(), many.shared_size()), (8.0, 8.0));
        assert_eq!(all(&[(3, 0.5), (2, 4.0)]).objects(), [ObjectId(2); 4]);
        assert_eq!(all(&[(2, 4.0), (2, 4.0)]).shared_size(), 0.0);
    }
}
