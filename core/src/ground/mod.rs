//! The height of terrain at a point, for whatever walks on it.
//!
//! ```no_run
//! use farfield_core::file::World;
//! use farfield_core::glam::DVec3;
//!
//! let ground = World::open("hills.ffworld")?.read_ground()?;
//! if let Some(foot) = ground.at(DVec3::new(120.0, 0.0, -45.0)) {
//!     println!("{} m up, facing {}", foot.position.y, foot.normal);
//! }
//! # Ok::<(), farfield_core::file::FileError>(())
//! ```

mod batch;
#[cfg(test)]
mod batch_tests;
mod grid;
mod rect;
mod spans;
mod terrain;

use std::fmt;
use std::sync::Arc;

use glam::{DMat3, DVec2, DVec3, UVec2, Vec3, Vec3Swizzles};

pub(crate) use self::batch::PointBatch;
pub(crate) use self::grid::GridRange;
pub use self::grid::TerrainGrid;
pub(crate) use self::rect::Rect;
use self::terrain::Surface;
pub(crate) use self::terrain::Terrain;
use crate::select_error::SelectError;
use crate::{ObjectId, Placement};

/// A point on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundPoint {
    /// The point's position, with the world's placement applied.
    pub position: DVec3,
    /// The unit normal of the triangle at the point, with the world's placement applied.
    pub normal: Vec3,
    /// The terrain object that the point is on.
    pub object: ObjectId,
}

/// The finest triangles of a world's terrains, from
/// [`World::read_ground`](crate::file::World::read_ground).
///
/// A query reads nothing, takes no lock and allocates nothing, so any number of threads can ask at
/// once. Clones share the heights, and each has its own placement.
#[derive(Clone)]
pub struct Ground {
    lookup: Arc<TerrainIndex>,
    translation: DVec3,
    rotation: DMat3,
    /// The inverse of the placement's rotation and scale.
    own_from_placed: DMat3,
    scale: f64,
}

/// The terrains, and a uniform grid over them so that a query tests only those nearby.
struct TerrainIndex {
    terrains: Vec<Terrain>,
    /// The region that was read. Queries outside it find nothing.
    region: Rect,
    corner: DVec2,
    squares_per_metre: DVec2,
    squares_across: u32,
    /// The terrains that reach into each square.
    squares: Vec<Vec<u32>>,
}

impl TerrainIndex {
    #[inline]
    fn square(&self, point: DVec2) -> UVec2 {
        let square = ((point - self.corner) * self.squares_per_metre).as_uvec2();
        square.min(UVec2::splat(self.squares_across - 1))
    }
}

impl Ground {
    pub(crate) fn new(terrains: Vec<Terrain>, region: Rect) -> Self {
        let all = terrains.iter().map(|terrain| terrain.extent).fold(Rect::EMPTY, Rect::union);
        let across = (4 * terrains.len()).isqrt().clamp(1, 64) as u32;
        let mut lookup = TerrainIndex {
            terrains,
            region,
            corner: all.min,
            squares_per_metre: f64::from(across) / (all.max - all.min),
            squares_across: across,
            squares: vec![Vec::new(); across.pow(2) as usize],
        };
        for (terrain, index) in lookup.terrains.iter().zip(0..) {
            let (min, max) = (lookup.square(terrain.extent.min), lookup.square(terrain.extent.max));
            for (x, y) in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (x, y))) {
                lookup.squares[(y * across + x) as usize].push(index);
            }
        }
        let (rotation, own_from_placed) = (DMat3::IDENTITY, DMat3::IDENTITY);
        Self {
            lookup: lookup.into(),
            translation: DVec3::ZERO,
            rotation,
            own_from_placed,
            scale: 1.0,
        }
    }

    /// Gives the ground the placement of its world.
    ///
    /// # Errors
    /// If the placement fails its [check](Placement::check). The ground then stays where it was.
    pub fn set_placement(&mut self, placement: Placement) -> Result<(), SelectError> {
        placement.check()?;
        self.translation = placement.translation;
        self.rotation = DMat3::from_quat(placement.rotation.as_dquat().normalize());
        self.scale = placement.scale.into();
        self.own_from_placed = self.rotation.transpose() / self.scale;
        Ok(())
    }

    /// Finds the ground above or beneath a point. Where terrains overlap, it finds the highest. The
    /// search runs along the world's own up axis, so only y changes unless the placement tilts the
    /// world.
    ///
    /// Returns `None` if there is no terrain there, that region was not read, or the point is not
    /// finite.
    pub fn at(&self, point: DVec3) -> Option<GroundPoint> {
        let own = self.own_from_placed * (point - self.translation);
        let (lookup, xz) = (&*self.lookup, own.xz());
        if !(own.is_finite() && lookup.region.contains(xz)) {
            return None;
        }
        let nearby =
            &lookup.squares[lookup.square(xz).dot([1, lookup.squares_across].into()) as usize];
        let mut highest: Option<(Surface, ObjectId)> = None;
        for terrain in nearby.iter().map(|&index| &lookup.terrains[index as usize]) {
            if let Some(surface) = terrain.surface(xz)
                && highest.is_none_or(|(other, _)| surface.height > other.height)
            {
                highest = Some((surface, terrain.object));
            }
        }
        let (Surface { height, slope }, object) = highest?;
        // Removing the point's own height first keeps the result exact, however far above the
        // ground the point was.
        let up = self.rotation.y_axis;
        let level = point - up * up.dot(point);
        Some(GroundPoint {
            position: level + up * (up.dot(self.translation) + height * self.scale),
            normal: (self.rotation * DVec3::new(-slope.x, 1.0, -slope.y).normalize()).as_vec3(),
            object,
        })
    }
}

impl fmt::Debug for Ground {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terrains = Vec::from_iter(self.lookup.terrains.iter().map(|terrain| terrain.object));
        formatter.debug_struct("Ground").field("terrains", &terrains).finish_non_exhaustive()
    }
}
