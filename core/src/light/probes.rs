//! Ambient light that changes from place to place.

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, UVec3, Vec3};

use super::{Harmonics, LightError, require};
use crate::camera::{is_point, is_positive};

/// Light probes on a regular grid, which replace the sky's ambient light. Between them the light is
/// interpolated, and within one spacing beyond the outermost it fades back to the sky's.
///
/// Clones share the probes, and a grid is equal only to its clones.
#[derive(Clone)]
pub struct ProbeGrid {
    first: DVec3,
    spacing: Vec3,
    counts: UVec3,
    probes: Arc<[Harmonics]>,
}

impl ProbeGrid {
    /// The most probes along each axis.
    pub const MAX_SIDE: u32 = 256;
    /// The most probes in all, which take 72 bytes each on a GPU.
    pub const MAX_PROBES: u32 = 1 << 20;

    /// Creates a grid whose lowest corner is at `first`. `probe` gives the light at each probe's
    /// position.
    ///
    /// # Errors
    /// If a count is zero or too large, the spacing is not above zero, or a number is not finite.
    pub fn new(
        first: DVec3,
        spacing: Vec3,
        counts: UVec3,
        mut probe: impl FnMut(DVec3) -> Harmonics,
    ) -> Result<Self, LightError> {
        let fits = counts.max_element() <= Self::MAX_SIDE
            && (1..=Self::MAX_PROBES).contains(&counts.element_product());
        require(fits, "a grid has from 1 to 256 probes along each axis, and 1,048,576 at most")?;
        let is_spaced = is_point(first) && spacing.to_array().into_iter().all(is_positive);
        require(is_spaced, "a grid of probes needs a finite corner and a spacing above zero")?;
        let cells = (0..counts.element_product()).map(|index| {
            UVec3::new(index, index / (counts.x * counts.z), index / counts.x) % counts
        });
        let probes: Arc<[_]> =
            cells.map(|cell| probe(first + cell.as_dvec3() * spacing.as_dvec3())).collect();
        let is_half_float = |term: &Vec3| term.abs().cmple(Vec3::splat(65_000.0)).all();
        let in_range = probes.iter().flat_map(|probe| &probe.0).all(is_half_float);
        require(in_range, "a probe's light is not a number, or is above 65,000")?;
        Ok(Self { first, spacing, counts, probes })
    }

    /// The position of the first probe.
    pub fn first(&self) -> DVec3 {
        self.first
    }

    /// The distance between neighbouring probes along each axis, in metres.
    pub fn spacing(&self) -> Vec3 {
        self.spacing
    }

    /// The number of probes along each axis.
    pub fn counts(&self) -> UVec3 {
        self.counts
    }

    /// All probes, with X varying fastest, then Z, then Y.
    pub fn probes(&self) -> &[Harmonics] {
        &self.probes
    }
}

impl PartialEq for ProbeGrid {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.probes, &other.probes)
    }
}

impl fmt::Debug for ProbeGrid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ProbeGrid").field("counts", &self.counts).finish_non_exhaustive()
    }
}
