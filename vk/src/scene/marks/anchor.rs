//! Where a mark is.

use farfield_core::crowd::UnitId;
use glam::{DVec3, Vec3};

use super::records::{AnchorRecord, MARK_ON_UNIT};
use super::require;
use crate::error::Result;

/// Where a decal, a bar or an icon is. A position and a [`UnitId`] both convert into one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Anchor {
    /// A position in the world.
    World(DVec3),
    /// A unit's origin as it is drawn, plus an offset in metres along the world's axes.
    ///
    /// The GPU places the mark, so a unit that moves costs no upload. The mark is seen only by the
    /// cameras that see the unit's layers, and the first update without the unit removes it.
    Unit(UnitId, Vec3),
}

impl From<DVec3> for Anchor {
    fn from(position: DVec3) -> Self {
        Self::World(position)
    }
}

impl From<UnitId> for Anchor {
    fn from(unit: UnitId) -> Self {
        Self::Unit(unit, Vec3::ZERO)
    }
}

impl Anchor {
    pub(super) fn unit(self) -> Option<UnitId> {
        match self {
            Self::World(_) => None,
            Self::Unit(unit, _) => Some(unit),
        }
    }

    pub(super) fn check(self) -> Result<()> {
        require(Vec3::from(self.record().position).is_finite(), "a mark's position must be finite")
    }

    pub(super) fn flags(self) -> usize {
        if self.unit().is_some() { MARK_ON_UNIT } else { 0 }
    }

    pub(super) fn record(self) -> AnchorRecord {
        match self {
            Self::World(position) => {
                let [rounded, rest] = split(position);
                AnchorRecord { position: rounded, rest: rest.map(f32::to_bits) }
            }
            Self::Unit(unit, offset) => {
                AnchorRecord { position: offset.into(), rest: [unit.index() as u32, 0, 0] }
            }
        }
    }
}

/// A position rounded to `f32`, and what that lacks.
pub(super) fn split(position: DVec3) -> [[f32; 3]; 2] {
    let rounded = position.as_vec3();
    [rounded.into(), (position - rounded.as_dvec3()).as_vec3().into()]
}
