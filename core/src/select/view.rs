//! What looks at a forest: cameras, and the volumes of shadow maps.

use std::f32::consts::FRAC_PI_2;

use glam::{DVec3, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::{SelectError, SelectOptions};
use crate::camera::is_point;
use crate::{Camera, Projection};

pub(super) const MAX_PLANES: usize = 6;

/// A plane that excludes nothing.
const OPEN: Vec4 = Vec4::W;

/// One view of a forest. A node is in the cut if any view sees it.
///
/// A node's detail is set by the cameras that see it. If only shadow views see a node, all cameras
/// set its detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    kind: Kind,
    /// How far the view sees beyond its planes, in metres.
    margin: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Camera { camera: Camera, culls: bool },
    Shadow(Volume),
    TooManyPlanes,
}

/// A convex volume: `p` is inside where `dot(xyz, p - origin) + w >= 0` for every plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Volume {
    pub(super) origin: DVec3,
    /// The planes, each with a unit normal or equal to [`OPEN`].
    pub(super) planes: [Vec4; MAX_PLANES],
    pub(super) layers: u32,
}

impl Volume {
    /// The planes that exclude anything.
    pub(super) fn bounding_planes(&self) -> impl Iterator<Item = Vec4> {
        self.planes.into_iter().filter(|plane| plane.xyz() != Vec3::ZERO)
    }
}

impl View {
    fn new(kind: Kind) -> Self {
        Self { kind, margin: 0.0 }
    }

    /// A view that sees what the camera sees, and sets the detail.
    pub fn camera(camera: &Camera) -> Self {
        Self::new(Kind::Camera { camera: *camera, culls: true })
    }

    /// A view that sets the detail exactly as the camera would, but sees in every direction. It
    /// suits prefetching and cube maps.
    pub fn around(camera: &Camera) -> Self {
        Self::new(Kind::Camera { camera: *camera, culls: false })
    }

    /// A view that sees what is inside up to six planes, and sets no detail.
    ///
    /// A point `p` is inside a plane where `dot(plane.xyz, p - origin) + plane.w >= 0`. Normals may
    /// have any length but zero. Bad planes are reported by [`select`](super::Selector::select).
    pub fn shadow(origin: DVec3, planes: &[Vec4], layers: u32) -> Self {
        if planes.len() > MAX_PLANES {
            return Self::new(Kind::TooManyPlanes);
        }
        // In `f32`, the squared length of a very long or short normal would be infinite or zero.
        let unit = |plane: &Vec4| (plane.as_dvec4() / plane.xyz().as_dvec3().length()).as_vec4();
        let planes = padded(planes.iter().map(unit));
        Self::new(Kind::Shadow(Volume { origin, planes, layers }))
    }

    /// The view, but also seeing what is up to `metres` outside it, as is needed where a shader
    /// moves vertices. A margin that is negative or not finite counts as zero.
    #[must_use]
    pub fn with_margin(self, metres: f32) -> Self {
        Self { margin: if metres.is_finite() { metres.max(0.0) } else { 0.0 }, ..self }
    }

    pub(super) fn check(&self) -> Result<(), SelectError> {
        match &self.kind {
            Kind::Camera { camera, .. } => camera.check(),
            Kind::Shadow(Volume { origin, planes, .. })
                if is_point(*origin) && planes.iter().all(|plane| plane.is_finite()) =>
            {
                Ok(())
            }
            _ => Err(SelectError::ShadowView),
        }
    }

    pub(super) fn as_camera(&self) -> Option<&Camera> {
        if let Kind::Camera { camera, .. } = &self.kind { Some(camera) } else { None }
    }

    /// A volume around everything that the view can see until it has moved by `metres` or turned by
    /// `radians`.
    pub(super) fn volume(&self, metres: f32, radians: f32) -> Volume {
        let mut volume = match &self.kind {
            Kind::Camera { camera, culls } => Volume {
                origin: camera.eye,
                planes: if *culls { frustum(camera, radians) } else { padded([]) },
                layers: camera.layers,
            },
            Kind::Shadow(volume) => *volume,
            Kind::TooManyPlanes => unreachable!("views are checked first"),
        };
        volume.planes.iter_mut().for_each(|plane| plane.w += metres + self.margin);
        volume
    }

    /// Whether a cut that was selected for the view `earlier` can still be used for this view.
    pub(super) fn can_reuse_cut_of(&self, earlier: &Self, options: &SelectOptions) -> bool {
        let metres = f64::from(options.reevaluate_metres);
        match (&self.kind, &earlier.kind) {
            _ if self.margin != earlier.margin => false,
            (Kind::Camera { camera: now, culls }, Kind::Camera { camera: then, culls: culled }) => {
                let may_turn = match now.projection {
                    _ if !culls => f64::INFINITY,
                    Projection::Perspective { .. } => options.reevaluate_radians.into(),
                    Projection::Orthographic { .. } => 0.0,
                };
                let unmoved = Camera { eye: then.eye, orientation: then.orientation, ..*now };
                (culls, unmoved) == (culled, *then)
                    && now.eye.distance(then.eye) <= metres
                    && turn_between(now, then) <= may_turn
            }
            (Kind::Shadow(now), Kind::Shadow(then)) => {
                let is_near = |(new, old): (&Vec4, &Vec4)| {
                    let shift = new.xyz().as_dvec3().dot(then.origin - now.origin);
                    new.xyz() == old.xyz() && (shift + f64::from(new.w - old.w)).abs() <= metres
                };
                now.layers == then.layers && now.planes.iter().zip(&then.planes).all(is_near)
            }
            _ => false,
        }
    }
}

/// The angle between two orientations. Unlike an arc cosine, it is exact near zero.
fn turn_between(a: &Camera, b: &Camera) -> f64 {
    let [a, b] = [a, b].map(|camera| camera.orientation.as_dquat().normalize());
    4.0 * ((a - b).length().min((a + b).length()) / 2.0).asin()
}

fn padded(planes: impl IntoIterator<Item = Vec4>) -> [Vec4; MAX_PLANES] {
    let mut planes = planes.into_iter();
    std::array::from_fn(|_| planes.next().unwrap_or(OPEN))
}

/// A camera's planes relative to its eye, wide enough for a perspective one to turn by `radians`.
fn frustum(camera: &Camera, radians: f32) -> [Vec4; MAX_PLANES] {
    let half_size = |half_height: f32| Vec2::new(half_height * camera.aspect(), half_height);
    let planes = match camera.projection {
        Projection::Perspective { fov_y, near } => {
            let slopes = half_size((fov_y / 2.0).tan());
            let sides = |axis: Vec3, slope: f32| {
                // The corners are farther from the eye than a side's middle, and need more room.
                let to_corner = slopes.extend(1.0).length() / slope.hypot(1.0);
                let room = (radians.min(FRAC_PI_2).sin() * to_corner).min(1.0).asin();
                let (sin, cos) = (slope.atan() + room).sin_cos();
                let side = |axis: Vec3| (axis * cos + Vec3::NEG_Z * sin).extend(0.0);
                if cos > 0.0 { [side(axis), side(-axis)] } else { [OPEN; 2] }
            };
            let ([left, right], [bottom, top]) =
                (sides(Vec3::X, slopes.x), sides(Vec3::Y, slopes.y));
            let near = if radians == 0.0 { Vec3::NEG_Z.extend(-near) } else { OPEN };
            [left, right, bottom, top, near, OPEN]
        }
        Projection::Orthographic { height, near, far } => {
            let Vec2 { x, y } = half_size(height / 2.0);
            let (sides, ends) = ([(Vec3::X, x, x), (Vec3::Y, y, y)], [(Vec3::Z, far, -near)]);
            let pair = |(axis, a, b): (Vec3, f32, f32)| [axis.extend(a), (-axis).extend(b)];
            padded(sides.into_iter().chain(ends).flat_map(pair))
        }
    };
    let orientation = camera.orientation.normalize();
    planes.map(|plane| (orientation * plane.xyz()).extend(plane.w))
}
