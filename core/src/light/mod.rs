//! Lights, ambient light and lighting paths, as plain data.
//!
//! A light's colour is linear, and is the brightness that the light gives a matt white surface that
//! faces it. For a point or spot light, that surface is one metre away. The colour equals
//! illuminance or intensity divided by π.

mod cookie;
mod harmonics;
mod probes;

use std::f32::consts::FRAC_PI_2;

pub use cookie::Cookie;
use glam::{DVec3, Quat, Vec3};
pub use harmonics::Harmonics;
pub use probes::ProbeGrid;

use crate::Placement;
use crate::camera::{is_point, is_positive, is_rotation};
pub use crate::lighting_path::LightingPath;

/// Why a light, a cookie or a grid of probes was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct LightError(&'static str);

fn require(holds: bool, rule: &'static str) -> Result<(), LightError> {
    holds.then_some(()).ok_or(LightError(rule))
}

/// How bright a linear colour looks. Lights are ranked by it.
pub fn luminance(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Shines from infinitely far away. The light's position only anchors its cookie, and its range
    /// is not used.
    Directional,
    /// Shines in all directions.
    Point,
    /// Shines in a cone, and fades between two angles. They are in radians from the cone's axis.
    Spot {
        /// The angle at which the fade starts, from zero to the outer angle.
        inner_angle: f32,
        /// The angle at which the light ends, above zero and up to π/2.
        outer_angle: f32,
    },
}

/// Whether the forward path computes a light for each pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Importance {
    /// The light is computed for each pixel on the objects where it is among the brightest.
    #[default]
    Auto,
    /// The light is always computed for each pixel.
    Important,
    /// The light is never computed for each pixel.
    NotImportant,
}

/// A light. Start with [`directional`](Self::directional), [`point`](Self::point) or
/// [`spot`](Self::spot), and set the fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Whether this is a directional, point or spot light.
    pub kind: LightKind,
    /// The light's position, in metres.
    pub position: DVec3,
    /// The rotation of the light's own space, in which it shines down -Z and the top of its cookie
    /// is +Y.
    pub orientation: Quat,
    /// The light's linear colour and brightness.
    pub color: Vec3,
    /// The distance at which the light ends, in metres. The light falls off by
    /// `(1 - (distance / range)⁴) / distance²`, as in glTF.
    pub range: f32,
    /// Whether the forward path computes the light for each pixel. Default: automatic.
    pub importance: Importance,
    /// The light affects objects that are in any of these layers. Default: all.
    pub layers: u32,
    /// Whether the light asks for shadows. Among directional lights, only the brightest gets them.
    /// Default: true only for a directional light.
    pub casts_shadows: bool,
    /// A picture that multiplies the light's colour.
    pub cookie: Option<Cookie>,
    /// The metres after which a directional light's cookie repeats. Default: 10.
    pub cookie_metres: f32,
}

impl Light {
    /// The most lights that a scene may have.
    pub const MAX: usize = 1 << 14;

    /// A light whose rays all go in one direction.
    pub fn directional(direction: Vec3, color: Vec3) -> Self {
        let orientation = facing(direction);
        let point = Self::point(DVec3::ZERO, color, 1.0);
        Self { kind: LightKind::Directional, orientation, casts_shadows: true, ..point }
    }

    /// A light that shines all around.
    pub fn point(position: DVec3, color: Vec3, range: f32) -> Self {
        Self {
            kind: LightKind::Point,
            position,
            orientation: Quat::IDENTITY,
            color,
            range,
            importance: Importance::Auto,
            layers: u32::MAX,
            casts_shadows: false,
            cookie: None,
            cookie_metres: 10.0,
        }
    }

    /// A cone that reaches `angle` radians from its direction, and fades over the last fifth.
    pub fn spot(position: DVec3, direction: Vec3, color: Vec3, range: f32, angle: f32) -> Self {
        let kind = LightKind::Spot { inner_angle: 0.8 * angle, outer_angle: angle };
        Self { kind, orientation: facing(direction), ..Self::point(position, color, range) }
    }

    /// The direction in which the light shines.
    pub fn direction(&self) -> Vec3 {
        self.orientation.normalize() * Vec3::NEG_Z
    }

    /// Transforms the light by a world's placement. Range and brightness are scaled so that the
    /// world is lit the same at any scale.
    #[must_use]
    pub fn placed(&self, placement: &Placement) -> Self {
        let scale = placement.scale;
        Self {
            position: placement.to_affine().transform_point3(self.position),
            orientation: (placement.rotation * self.orientation).normalize(),
            color: self.color
                * if self.kind == LightKind::Directional { 1.0 } else { scale * scale },
            range: self.range * scale,
            cookie_metres: self.cookie_metres * scale,
            ..self.clone()
        }
    }

    /// Checks that every field is valid.
    ///
    /// # Errors
    /// If a field is not a number or is out of its range. The error describes the first such field.
    pub fn check(&self) -> Result<(), LightError> {
        let is_color = self.color.is_finite() && self.color.min_element() >= 0.0;
        require(is_color, "its colour is negative or not finite")?;
        require(is_point(self.position), "its position is not a point within 1e18 m")?;
        require(is_rotation(self.orientation), "it has no direction")?;
        require((1e-6..=1e9).contains(&self.range), "its range is not from 1e-6 to 1e9 m")?;
        require(is_positive(self.cookie_metres), "its cookie's size is not above zero")?;
        if let LightKind::Spot { inner_angle, outer_angle } = self.kind {
            let is_cone = is_positive(outer_angle) && outer_angle <= FRAC_PI_2;
            require(is_cone, "its outer angle is not above zero and up to π/2")?;
            let is_inside = (0.0..=outer_angle).contains(&inner_angle);
            require(is_inside, "its inner angle is not from zero to its outer angle")?;
        }
        let fits = |cookie: &Cookie| cookie.is_cube() == (self.kind == LightKind::Point);
        require(
            self.cookie.iter().all(fits),
            "point lights take cube cookies, and others flat ones",
        )
    }
}

/// The orientation of an upright camera that looks in this direction.
fn facing(direction: Vec3) -> Quat {
    crate::Camera::looking_at(DVec3::ZERO, direction.as_dvec3(), glam::UVec2::ONE).orientation
}
