//! What a query asks, and what it finds.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_3};

use glam::{DVec3, Vec3};

use super::{BodyId, CollisionError};
use crate::camera::is_point;
use crate::{ObjectId, PlacementId};

/// The largest radius of a swept sphere, in metres.
const MAX_RADIUS: f64 = 1e9;

/// A ray, a segment or, with a radius, the sweep of a sphere along either.
///
/// ```
/// # use farfield_core::{collision::Ray, glam::DVec3};
/// # let (position, velocity, seconds) = (DVec3::ZERO, DVec3::X, 0.02);
/// let boulder = Ray::between(position, position + velocity * seconds).with_radius(0.4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// Where the ray starts.
    pub origin: DVec3,
    /// The direction. Its length does not matter.
    pub direction: DVec3,
    /// How far the ray goes, in metres. It may be infinite.
    pub max_distance: f64,
    /// The radius of the sphere that is swept, in metres, or zero for a thin ray.
    pub radius: f64,
    /// The ray hits only what is in one of these layers.
    pub layers: u32,
    /// An object or a body that the ray passes through, such as the one that it is shot from.
    pub ignored: Option<Target>,
}

impl Ray {
    /// A thin, endless ray in all layers.
    pub fn new(origin: DVec3, direction: DVec3) -> Self {
        let (max_distance, layers) = (f64::INFINITY, u32::MAX);
        Self { origin, direction, max_distance, radius: 0.0, layers, ignored: None }
    }

    /// The segment from one point to another. With a radius and the same point twice, it finds what
    /// a sphere overlaps.
    pub fn between(from: DVec3, to: DVec3) -> Self {
        Self::new(from, to - from).up_to(from.distance(to))
    }

    /// The same ray, ending after so many metres.
    #[must_use]
    pub fn up_to(self, max_distance: f64) -> Self {
        Self { max_distance, ..self }
    }

    /// The sweep of a sphere whose centre moves along this ray.
    #[must_use]
    pub fn with_radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// The same ray, hitting only what is in one of these layers.
    #[must_use]
    pub fn in_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The same ray, passing through one object or body.
    #[must_use]
    pub fn ignoring(self, target: impl Into<Target>) -> Self {
        Self { ignored: Some(target.into()), ..self }
    }

    /// Checks the ray. One that fails hits nothing.
    ///
    /// # Errors
    /// Describes the first field that is not a number or is out of range.
    pub fn check(&self) -> Result<(), CollisionError> {
        let has_direction = self.direction != DVec3::ZERO || self.max_distance == 0.0;
        require(is_point(self.origin), "a ray's origin must be finite")?;
        require(self.direction.is_finite() && has_direction, "a ray needs a finite direction")?;
        require(self.max_distance >= 0.0, "a ray's length must be zero or more")?;
        require((0.0..=MAX_RADIUS).contains(&self.radius), "a radius must be from 0 to 1e9")
    }
}

/// What counts as ground, and how far to look for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Walkable {
    /// The steepest slope that is ground, in radians from 0 to π/2. The search passes through
    /// steeper surfaces. The default is 60°.
    pub max_slope: f32,
    /// How far above the point the ground may be, in metres, so that a walker climbs ramps and
    /// steps. It must be less than the headroom under any bridge. The default is 0.5.
    pub step_height: f64,
    /// How far beneath the point the ground may be, in metres. The default is infinity.
    pub max_drop: f64,
    /// Only what is in one of these layers is ground. The default is all.
    pub layers: u32,
}

impl Default for Walkable {
    fn default() -> Self {
        Self { max_slope: FRAC_PI_3, step_height: 0.5, max_drop: f64::INFINITY, layers: u32::MAX }
    }
}

impl Walkable {
    /// Checks the fields. If they fail, no ground is found.
    ///
    /// # Errors
    /// Describes the first field that is not a number or is out of range.
    pub fn check(&self) -> Result<(), CollisionError> {
        let is_step = self.step_height >= 0.0 && self.step_height.is_finite();
        require((0.0..=FRAC_PI_2).contains(&self.max_slope), "a slope must be from 0° to 90°")?;
        require(is_step, "the step height must be finite, and zero or more")?;
        require(self.max_drop >= 0.0, "the drop must be zero or more")
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), CollisionError> {
    holds.then_some(()).ok_or(CollisionError::Query(rule))
}

/// Something that can be hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    /// An object or a terrain of a placed world.
    Object(PlacementId, ObjectId),
    /// One of the game's bodies.
    Body(BodyId),
}

impl From<BodyId> for Target {
    fn from(body: BodyId) -> Self {
        Self::Body(body)
    }
}

/// Where a query met something.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The point on the surface. A swept sphere's centre is `distance` along the ray.
    pub position: DVec3,
    /// The triangle's unit normal, on the side that the ray came from. For a sphere, it points from
    /// `position` to the centre.
    pub normal: Vec3,
    /// How far the ray or the sphere went, in metres. For ground, it is how far beneath the point
    /// that is, and negative for a step up.
    pub distance: f64,
    /// What was hit.
    pub target: Target,
    /// One bit for each layer that the target is in.
    pub layers: u32,
}

impl Hit {
    /// The object that was hit, or `None` for a body.
    pub fn object(&self) -> Option<ObjectId> {
        if let Target::Object(_, object) = self.target { Some(object) } else { None }
    }

    /// The placement of the object that was hit, or `None` for a body.
    pub fn placement(&self) -> Option<PlacementId> {
        if let Target::Object(placement, _) = self.target { Some(placement) } else { None }
    }

    /// The body that was hit, or `None` for an object.
    pub fn body(&self) -> Option<BodyId> {
        if let Target::Body(body) = self.target { Some(body) } else { None }
    }
}
