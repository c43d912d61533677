//! A shape at a place, and the search for a line's first contact with it.

use glam::{DAffine3, DMat3, DVec3, Mat3, Mat3A, Vec3, Vec3A, Vec4};

use super::Shape;
use super::bvh::BoxRay;
use super::contact::{Packet, sweep};
use super::line::{Goal, Line, ROUNDING};
use super::shape::ShapeBuilder;
use super::wide::{Vec3x4, lanes};
use crate::{Bounds, ObjectId};

/// How far from the origin an instance may reach, in metres along each axis.
const MAX_COORDINATE: f64 = 1e15;

/// A transform that shrinks one direction this many times more than another counts as flattening.
const MAX_DISTORTION: f64 = 1e6;

/// An object, a piece or a collider of one, or a body. 128 bytes.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct Instance {
    pub(super) shape: Shape,
    /// Where the shape's centre is.
    centre: DVec3,
    linear: Mat3,
    inverse: Mat3,
    /// No vertex is farther from the centre than this, in metres.
    reach: f32,
    /// How far rounding may have moved a vertex, in metres. Rays that pass an edge within this
    /// distance hit it, which closes the seams between instances.
    slack: f32,
    /// Likewise for ground, where it also covers the baker's quantization. Tiles that met in the
    /// source then leave no crack to fall through.
    ground_slack: f32,
    /// A body has none, and leaves it zero.
    pub(super) object: ObjectId,
    pub(super) layers: u32,
}

/// Where a line first touches an instance.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    /// If a sphere overlaps at the start, this is minus the depth.
    pub(super) distance: f64,
    /// It has unit length, and points to the side that the line comes from.
    pub(super) normal: DVec3,
}

impl Instance {
    /// Places a shape, unless that would put it out of range. `position_error` is how far rounding
    /// may already have moved the transform, in metres.
    pub(crate) fn new(shape: &Shape, transform: DAffine3, position_error: f32) -> Option<Self> {
        let (linear, bounds) = (transform.matrix3, shape.bounds().transformed(transform));
        if !Self::is_in_range(bounds, transform) {
            return None;
        }
        let largest = |matrix: DMat3| (matrix.abs() * DVec3::ONE).max_element();
        let inverse = linear.inverse();
        if !(inverse.as_mat3().is_finite() && largest(linear) * largest(inverse) < MAX_DISTORTION) {
            // A line cannot be brought into the shape's space, so the triangles come out of it.
            let mut flat = ShapeBuilder::default();
            flat.append(shape, DAffine3::from_mat3(linear), Bounds::EVERYWHERE);
            let moved = DAffine3::from_translation(transform.translation);
            return Self::new(&flat.finish(), moved, position_error);
        }
        let reach = (bounds.size().length() / 2.0) as f32;
        let slack = reach * 2.0 * ROUNDING + position_error + f32::MIN_POSITIVE;
        let ground_slack = slack + shape.0.grid_step * largest(linear) as f32;
        Some(Self {
            shape: shape.clone(),
            centre: transform.transform_point3(shape.0.centre),
            linear: linear.as_mat3(),
            inverse: inverse.as_mat3(),
            reach: reach + ground_slack,
            slack,
            ground_slack,
            object: ObjectId(0),
            layers: 1,
        })
    }

    /// Whether there can be an instance with this transform, which gives it these bounds.
    pub(crate) fn is_in_range(bounds: Bounds, transform: DAffine3) -> bool {
        let is_near = |point: DVec3| point.abs().cmple(DVec3::splat(MAX_COORDINATE)).all();
        is_near(bounds.min) && is_near(bounds.max) && transform.matrix3.as_mat3().is_finite()
    }

    pub(crate) fn of_object(self, object: ObjectId, layers: u32) -> Self {
        Self { object, layers, ..self }
    }

    pub(super) fn transform(&self) -> DAffine3 {
        let linear = self.linear.as_dmat3();
        DAffine3::from_mat3_translation(linear, self.centre - linear * self.shape.0.centre)
    }

    /// The box around all that can be hit.
    pub(crate) fn bounds(&self) -> Bounds {
        self.shape.bounds().transformed(self.transform()).grown(2.0 * f64::from(self.ground_slack))
    }

    /// The first contact within about `limit`. `rotation` is the [line's](Line::rotation).
    ///
    /// The result depends only on the line and the instance, and not on what else is in the scene.
    pub(super) fn cast(&self, line: &Line, rotation: &Mat3A, limit: f64) -> Option<Contact> {
        let (shape, near) = (&*self.shape.0, line.approach(self.centre, self.reach));
        let slack = if let Goal::Ground(_) = line.goal { self.ground_slack } else { self.slack };
        let width = line.radius as f32 * (1.0 + 4.0 * ROUNDING) + slack;

        let inverse = Mat3A::from(self.inverse);
        let boxes = BoxRay::new(
            (inverse * near.origin).into(),
            (inverse * line.direction.as_vec3a()).into(),
            (inverse.abs() * Vec3A::splat(width + 2.0 * slack)).into(),
        );
        let frame = LineFrame::new(*rotation * Mat3A::from(self.linear), *rotation * near.origin);

        let first = First { distance: near.limit(limit, slack).into(), normal: None };
        let mut cast = Cast { instance: self, line, rotation, frame, width, slack, first };
        let first_limit = cast.limit();
        let test_leaf = |leaf, _| {
            shape.corners_in(leaf, |corners, double_sided| cast.test(corners, double_sided));
            cast.limit()
        };
        shape.bvh.search(first_limit, 0.0, |node| node.entries(&boxes), test_leaf);
        let normal = cast.first.normal?.normalize_or(-line.direction);
        Some(Contact { distance: near.skipped + cast.first.distance, normal })
    }

    /// A normal of any length on the side of a triangle that a line comes from, or `None` if the
    /// line's goal lets it pass.
    #[inline]
    fn normal(&self, [a, b, c]: [Vec3; 3], is_double_sided: bool, line: &Line) -> Option<DVec3> {
        let (a, b, c) = (a.as_dvec3(), b.as_dvec3(), c.as_dvec3());
        let front = self.inverse.as_dmat3().transpose() * (b - a).cross(c - a);
        let facing = -front.dot(line.direction);
        if let Goal::Ground(min_cosine) = line.goal {
            let upward = if is_double_sided { facing.abs() } else { facing };
            if upward <= min_cosine * front.length() {
                return None;
            }
        }
        Some(if facing < 0.0 { -front } else { front })
    }
}

/// One line's way through one instance.
struct Cast<'a> {
    instance: &'a Instance,
    line: &'a Line,
    rotation: &'a Mat3A,
    frame: LineFrame,
    /// Triangles farther than this from the line cannot be touched.
    width: f32,
    slack: f32,
    first: First,
}

impl Cast<'_> {
    /// Boxes that begin beyond this distance need no visit.
    #[inline]
    fn limit(&self) -> f32 {
        match self.first.normal {
            Some(_) if self.line.goal == Goal::Any => f32::NEG_INFINITY,
            _ => self.first.distance.max(0.0) as f32 + self.slack,
        }
    }

    /// Tests four triangles. `double_sided` has a bit for each.
    #[inline(always)]
    fn test(&mut self, corners: &[[Vec3; 3]; 4], double_sided: u8) {
        let packet = self.frame.packet(corners);
        let nearby = packet.near_axis(self.width);
        if nearby == 0 {
            return;
        } else if self.line.radius > 0.0 {
            return self.sweep(&packet, nearby);
        }
        let (crossed, distances) = packet.crossings(self.slack);
        // A surface just behind the start counts. Otherwise, of two segments that join on it, each
        // could round it to the other's side.
        let ahead = distances.cmpge(Vec4::splat(-self.slack)).bitmask();
        for lane in lanes(nearby & crossed & ahead) {
            let is_double_sided = double_sided >> lane & 1 != 0;
            let normal = || self.instance.normal(corners[lane], is_double_sided, self.line);
            self.first.offer(distances[lane].max(0.0).into(), normal);
        }
    }

    #[inline(never)]
    fn sweep(&mut self, packet: &Packet, nearby: u32) {
        for touch in lanes(nearby).filter_map(|it| sweep(packet.triangle(it), self.line.radius)) {
            let normal = || Some(self.rotation.transpose().as_dmat3() * touch.normal);
            self.first.offer(touch.distance, normal);
        }
    }
}

/// The nearest contact so far.
struct First {
    distance: f64,
    normal: Option<DVec3>,
}

impl First {
    /// Takes a contact if it is nearer and has a normal.
    #[inline(always)]
    fn offer(&mut self, distance: f64, normal: impl FnOnce() -> Option<DVec3>) {
        if distance < self.distance
            && let Some(normal) = normal()
        {
            *self = Self { distance, normal: Some(normal) };
        }
    }
}

/// The transform from a shape's vertices to the frame in which a line runs from the origin along +Z.
struct LineFrame {
    rows: [Vec3x4; 3],
    origin: Vec3x4,
}

impl LineFrame {
    #[inline(always)]
    fn new(linear: Mat3A, origin: Vec3A) -> Self {
        let row = |row| Vec3x4::splat(linear.row(row).into());
        Self { rows: [row(0), row(1), row(2)], origin: Vec3x4::splat(origin.into()) }
    }

    #[inline(always)]
    fn packet(&self, [a, b, c, d]: &[[Vec3; 3]; 4]) -> Packet {
        let corner = |at: usize| {
            let (points, [x, y, z]) = (Vec3x4::new([a[at], b[at], c[at], d[at]]), self.rows);
            Vec3x4([x.dot(points), y.dot(points), z.dot(points)]) - self.origin
        };
        Packet([corner(0), corner(1), corner(2)])
    }
}
