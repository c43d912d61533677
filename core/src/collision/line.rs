//! A query's path in one space: the scene's, or a placed world's own.

use glam::{DVec3, Mat3A, Vec3A};

/// The error that a few operations in single precision may add, as a share of their largest value.
pub(super) const ROUNDING: f32 = 1.0 / (1 << 21) as f32;

/// A search that is given this as its limit ends at once.
pub(super) const STOP: f64 = f64::NEG_INFINITY;

/// The line along which a point or a sphere moves.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) origin: DVec3,
    /// It has unit length.
    pub(super) direction: DVec3,
    pub(super) radius: f64,
    pub(super) goal: Goal,
}

/// What a query looks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Nearest,
    Any,
    /// The nearest surface whose front faces the line, at an angle with at least this cosine.
    Ground(f64),
}

/// A line that has been moved up to a sphere, so that single precision is enough from there on.
pub(super) struct Approach {
    /// The distance along the line that was skipped.
    pub(super) skipped: f64,
    /// The new origin, relative to the sphere's centre.
    pub(super) origin: Vec3A,
}

impl Line {
    /// Skips the part of the line that cannot touch anything within `reach` of `centre`.
    #[inline]
    pub(super) fn approach(&self, centre: DVec3, reach: f32) -> Approach {
        let to_centre = centre - self.origin;
        let skipped = (to_centre.dot(self.direction) - f64::from(reach) - self.radius).max(0.0);
        Approach { skipped, origin: (self.direction * skipped - to_centre).as_vec3a() }
    }

    /// The rotation that turns the line's direction to +Z.
    #[inline]
    pub(super) fn rotation(&self) -> Mat3A {
        let z = self.direction.as_vec3a();
        let x = z.any_orthonormal_vector();
        Mat3A::from_cols(x, z.cross(x), z).transpose()
    }
}

impl Approach {
    /// A limit on the distance along the whole line as one from the new origin, rounded well up.
    #[inline]
    pub(super) fn limit(&self, limit: f64, margin: f32) -> f32 {
        (limit - self.skipped) as f32 * (1.0 + 4.0 * ROUNDING) + margin
    }
}
