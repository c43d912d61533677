//! Cameras, and the placement of a world.

use glam::{DAffine3, DQuat, DVec2, DVec3, Quat, UVec2, Vec3};

use crate::collision::Ray;
use crate::lighting_path::LightingPath;
use crate::select_error::SelectError;

/// Beyond this many metres, squared distances would overflow an `f32`.
const MAX_COORDINATE: f64 = 1e18;

/// How a camera maps space to its picture. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// A pinhole camera with no far plane.
    Perspective {
        /// The vertical field of view in radians, between 0 and π.
        fov_y: f32,
        /// The distance to the near plane, above zero.
        near: f32,
    },
    /// A parallel projection.
    Orthographic {
        /// The height of the view volume.
        height: f32,
        /// The distance to the near plane, which may be behind the eye.
        near: f32,
        /// The distance to the far plane.
        far: f32,
    },
}

/// Where a picture is taken from. Start with [`looking_at`](Self::looking_at) and set the fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The position, in metres.
    pub eye: DVec3,
    /// The rotation from camera space, which looks down -Z with +Y up, to world space.
    pub orientation: Quat,
    /// The perspective or orthographic projection.
    pub projection: Projection,
    /// The size of the picture in pixels.
    pub viewport: UVec2,
    /// One bit for each layer that the camera sees.
    pub layers: u32,
    /// The lighting path for this camera. With `None`, the renderer's default is used.
    pub path: Option<LightingPath>,
}

impl Camera {
    /// An upright camera with a vertical field of view of 60° and a near plane at 0.1 m, which sees
    /// every layer.
    ///
    /// When the camera looks straight down, the top of the picture is -Z. If the target is at the
    /// eye, the camera has no direction and fails its [`check`](Self::check).
    pub fn looking_at(eye: DVec3, target: DVec3, viewport: UVec2) -> Self {
        let forward = (target - eye).normalize();
        let level = forward.x.hypot(forward.z);
        let yaw = if level == 0.0 { 0.0 } else { f64::atan2(-forward.x, -forward.z) };
        let turn = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(forward.y.atan2(level));
        let projection = Projection::Perspective { fov_y: 60_f32.to_radians(), near: 0.1 };
        Self {
            eye,
            orientation: turn.as_quat(),
            projection,
            viewport,
            layers: u32::MAX,
            path: None,
        }
    }

    /// The direction in which the camera looks.
    pub fn forward(&self) -> Vec3 {
        self.orientation * Vec3::NEG_Z
    }

    /// The picture's width over its height.
    pub fn aspect(&self) -> f32 {
        self.viewport.x as f32 / self.viewport.y as f32
    }

    /// The ray through a point of the picture, such as the cursor, in the camera's layers. Pixels
    /// count from the top left corner, so the middle of the first is (0.5, 0.5). The ray starts at
    /// the eye or, in a parallel projection, on the near plane.
    pub fn ray_through(&self, pixel: DVec2) -> Ray {
        let offset = (pixel - self.viewport.as_dvec2() / 2.0) * self.pixel_size();
        let (origin, direction) = match self.projection {
            Projection::Perspective { .. } => (DVec3::ZERO, offset.extend(-1.0).normalize()),
            Projection::Orthographic { near, .. } => (offset.extend((-near).into()), DVec3::NEG_Z),
        };
        let turn = self.orientation.as_dquat().normalize();
        Ray::new(self.eye + turn * origin, turn * direction).in_layers(self.layers)
    }

    /// Where a point is seen, in the pixels of [`ray_through`](Self::ray_through). That may be outside
    /// the picture. It is `None` for a point that is not beyond the near plane.
    pub fn pixel_of(&self, point: DVec3) -> Option<DVec2> {
        let seen = self.orientation.as_dquat().normalize().inverse() * (point - self.eye);
        let (offset, near) = match self.projection {
            Projection::Perspective { near, .. } => (seen.truncate() / -seen.z, near),
            Projection::Orthographic { near, .. } => (seen.truncate(), near),
        };
        (-seen.z > near.into()).then(|| offset / self.pixel_size() + self.viewport.as_dvec2() / 2.0)
    }

    /// The step from one pixel to the next along the camera's X and Y, a metre ahead.
    fn pixel_size(&self) -> DVec2 {
        let height = match self.projection {
            Projection::Perspective { fov_y, .. } => 2.0 * (f64::from(fov_y) / 2.0).tan(),
            Projection::Orthographic { height, .. } => height.into(),
        };
        DVec2::new(height, -height) / f64::from(self.viewport.y)
    }

    /// Checks that the camera can take a picture.
    ///
    /// # Errors
    /// If a field is not a number or is out of its range.
    pub fn check(&self) -> Result<(), SelectError> {
        let require = |holds: bool, fault| holds.then_some(()).ok_or(SelectError::Camera(fault));
        require(is_point(self.eye), "its eye is not a point within 1e18 m")?;
        require(is_rotation(self.orientation), "it has no direction: is its target at its eye?")?;
        require(self.viewport.min_element() > 0, "its viewport is empty")?;
        match self.projection {
            Projection::Perspective { fov_y, near } => {
                let is_angle = is_positive(fov_y) && fov_y < std::f32::consts::PI;
                require(is_angle, "its field of view is not between 0 and π radians")?;
                require(is_positive(near), "its near plane is not in front of its eye")
            }
            Projection::Orthographic { height, near, far } => {
                require(is_positive(height), "its height is not above zero")?;
                require(is_positive(far - near), "its far plane is not beyond its near plane")
            }
        }
    }
}

/// The transform of a world: it is scaled, then rotated, then translated. The default is the
/// identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// Where the world's origin goes, in metres.
    pub translation: DVec3,
    /// The rotation about the world's origin.
    pub rotation: Quat,
    /// A uniform scale, above zero.
    pub scale: f32,
}

impl Placement {
    /// The transform from the world's own space to the space that cameras are in.
    pub fn to_affine(&self) -> DAffine3 {
        let (scale, rotation) = (DVec3::splat(self.scale.into()), self.rotation.as_dquat());
        DAffine3::from_scale_rotation_translation(scale, rotation.normalize(), self.translation)
    }

    /// Checks that the placement can be inverted.
    ///
    /// # Errors
    /// If a field is not a number or is out of its range.
    pub fn check(&self) -> Result<(), SelectError> {
        let fits = is_point(self.translation) && is_rotation(self.rotation);
        (fits && is_positive(self.scale)).then_some(()).ok_or(SelectError::Placement)
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 }
    }
}

/// Whether a value is above zero, finite, and large enough to divide by.
pub(crate) fn is_positive(value: f32) -> bool {
    value.is_normal() && value > 0.0
}

pub(crate) fn is_point(point: DVec3) -> bool {
    point.abs().cmple(DVec3::splat(MAX_COORDINATE)).all()
}

/// Whether a quaternion has unit length, allowing for the drift of one that is multiplied every
/// frame.
pub(crate) fn is_rotation(rotation: Quat) -> bool {
    (rotation.length_squared() - 1.0).abs() < 0.01
}

#[test]
fn a_corner_of_the_picture_and_a_point_on_its_edge_of_the_view_find_each_other() {
    // The camera looks along +X, so +Z is to its right. Ten metres ahead, both views are 40 by 20.
    let eye = DVec3::new(5.0, 0.0, 0.0);
    let mut camera = Camera::looking_at(eye, eye + DVec3::X, UVec2::new(200, 100));
    let (top_right, point) = (DVec2::new(200.0, 0.0), DVec3::new(15.0, 10.0, 20.0));
    for (projection, start) in [
        (Projection::Perspective { fov_y: 90_f32.to_radians(), near: 1.0 }, eye),
        (Projection::Orthographic { height: 20.0, near: 1.0, far: 99.0 }, point.with_x(6.0)),
    ] {
        camera.projection = projection;
        let ray = camera.ray_through(top_right);
        assert!(ray.origin.abs_diff_eq(start, 1e-4), "{ray:?}");
        assert!(ray.direction.abs_diff_eq((point - start).normalize(), 1e-6), "{ray:?}");
        assert!(camera.pixel_of(point).unwrap().abs_diff_eq(top_right, 1e-3));
        assert_eq!(camera.pixel_of(point.with_x(5.5)), None);
        assert_eq!(camera.pixel_of(DVec3::NAN), None);
    }
}
