//! Upper bounds on the parts that a view draws, from which a frame sizes its lists.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

use farfield_core::asset::{AlphaMode, Lod, Mesh, Part};

/// The most parts that some instances can draw in one view, at one LOD each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PartCounts {
    pub(crate) all: u64,
    pub(crate) blended: u64,
}

impl PartCounts {
    /// The counts for one instance of a mesh.
    pub(crate) fn of(mesh: &Mesh) -> Self {
        let is_blended =
            |part: &&Part| mesh.materials[part.material as usize].alpha_mode == AlphaMode::Blend;
        let most = |count: &dyn Fn(&Lod) -> usize| mesh.lods.iter().map(count).fold(0, usize::max);
        Self {
            all: most(&|lod| lod.parts.len()) as u64,
            blended: most(&|lod| lod.parts.iter().filter(is_blended).count()) as u64,
        }
    }
}

impl AddAssign for PartCounts {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.blended += other.blended;
    }
}

impl Mul<u64> for PartCounts {
    type Output = Self;

    fn mul(self, instances: u64) -> Self {
        Self { all: self.all * instances, blended: self.blended * instances }
    }
}

impl Sum for PartCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        counts.for_each(|each| total += each);
        total
    }
}
