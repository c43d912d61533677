//! A mesh under construction, and the solids that models are put together from.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::ops::Range;

use farfield_bake::{MaterialId, Primitive};
use farfield_core::glam::{Affine3A, Quat, Vec2, Vec3, vec2, vec3};

use super::noise;
use super::outline::{Outline, heading};
use super::surface::{Mapping, Paint, Surface};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: Vec3,
}

/// The triangles of one surface.
#[derive(Debug, Default)]
pub(crate) struct Part {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Part {
    pub(crate) fn primitive(&self, material: MaterialId) -> Primitive {
        let vertices = || self.vertices.iter();
        let positions = vertices().map(|vertex| vertex.position).collect();
        let mut primitive = Primitive::new(positions, self.indices.clone(), material);
        primitive.normals = vertices().map(|vertex| vertex.normal).collect();
        primitive.uvs[0] = vertices().map(|vertex| vertex.uv).collect();
        primitive.colors = vertices().map(|vertex| vertex.color.extend(1.0)).collect();
        primitive
    }
}

/// A model that stands on y = 0, centred on its footprint, with its front towards +z.
#[derive(Debug, Default)]
pub(crate) struct Shape {
    /// The width and depth of the ground that it claims. Eaves and awnings may reach over it.
    pub footprint: Vec2,
    pub parts: BTreeMap<Surface, Part>,
    /// The far LOD of a tile of ground. Without one, the shape is its own far LOD.
    pub coarse: Option<Box<Shape>>,
    /// The transform of whatever is added next. It only rotates and translates.
    frame: Affine3A,
}

impl Shape {
    pub(super) fn new(width: f32, depth: f32) -> Self {
        Self { footprint: vec2(width, depth), ..Self::default() }
    }

    /// Adds what `build` makes, turned counter-clockwise about y and then moved to `origin`.
    pub(crate) fn at(&mut self, origin: [f32; 3], turns: f32, build: impl FnOnce(&mut Self)) {
        self.tilted(origin, Quat::from_rotation_y(turns * TAU), build);
    }

    /// Adds what `build` makes, rotated and then moved to `origin`.
    pub(crate) fn tilted(&mut self, origin: [f32; 3], tilt: Quat, build: impl FnOnce(&mut Self)) {
        let outer = self.frame;
        self.frame = outer * Affine3A::from_rotation_translation(tilt, origin.into());
        build(self);
        self.frame = outer;
    }

    /// A convex polygon, counter-clockwise as seen from outside.
    pub(crate) fn polygon(&mut self, surface: Surface, vertices: impl IntoIterator<Item = Vertex>) {
        let part = self.parts.entry(surface).or_default();
        let first = part.vertices.len() as u32;
        part.vertices.extend(vertices.into_iter().map(|vertex| Vertex {
            position: self.frame.transform_point3(vertex.position),
            normal: self.frame.transform_vector3(vertex.normal),
            ..vertex
        }));
        let fan = first + 2..part.vertices.len() as u32;
        part.indices.extend(fan.flat_map(|last| [first, last - 1, last]));
    }

    /// A flat polygon. Its first edge is the foot of its texture.
    pub(crate) fn face(&mut self, paint: Paint, corners: &[Vec3]) {
        self.shaded_face(paint, corners, |_, flat| flat);
    }

    fn shaded_face(&mut self, paint: Paint, corners: &[Vec3], bend: impl Fn(Vec3, Vec3) -> Vec3) {
        let mut corners = corners.to_vec();
        corners.dedup_by(|a, b| a.distance(*b) < 1e-3);
        let [first, second, .., last] = corners[..] else { return };
        let right = (second - first).normalize();
        let flat = right.cross(last - first).normalize();
        let down = right.cross(flat);
        let on_plane = |corner: Vec3| vec2(corner.dot(right), corner.dot(down));
        let min = corners.iter().map(|&corner| on_plane(corner)).fold(Vec2::MAX, Vec2::min);
        let max = corners.iter().map(|&corner| on_plane(corner)).fold(Vec2::MIN, Vec2::max);
        let (scale, offset) = match paint.surface.mapping() {
            None => (Vec2::ZERO, Vec2::ZERO),
            Some(Mapping::Tiled(metres)) => (Vec2::splat(metres.recip()), Vec2::ZERO),
            Some(Mapping::Fitted { size, cells }) => {
                let scale = ((max - min) / size).round().max(Vec2::ONE) / (max - min) / cells;
                // Each wall starts at another bay, so that neighbours differ.
                let key = (max * 10.0 + paint.color.x * 1e3).as_ivec2();
                let start = vec2(noise::white(key, 1), noise::white(key, 2));
                (scale, (start * cells).floor() / cells - min * scale)
            }
        };
        let frame = self.frame;
        let vertices = corners.iter().map(|&position| {
            // Little of the sky reaches the foot of a wall.
            let is_foot = flat.y.abs() < 0.5 && frame.transform_point3(position).y < 0.01;
            let color = paint.color * if is_foot { 0.72 } else { 1.0 };
            let uv = on_plane(position) * scale + offset;
            Vertex { position, normal: bend(position, flat), uv, color }
        });
        self.polygon(paint.surface, vertices);
    }

    /// The faces between two rings with as many points each.
    pub(crate) fn loft(&mut self, paint: Paint, lower: &[Vec3], upper: &[Vec3]) {
        for (a, b) in (0..lower.len()).map(|a| (a, (a + 1) % lower.len())) {
            self.face(paint, &[lower[a], lower[b], upper[b], upper[a]]);
        }
    }

    pub(crate) fn walls(&mut self, paint: Paint, plan: &Outline, ys: Range<f32>) {
        self.loft(paint, &plan.at(ys.start), &plan.at(ys.end));
    }

    /// A level face that is seen from above.
    pub(super) fn floor(&mut self, paint: Paint, plan: &Outline, y: f32) {
        self.face(paint, &plan.at(y));
    }

    /// A level face that is seen from below.
    pub(super) fn ceiling(&mut self, paint: Paint, plan: &Outline, y: f32) {
        self.face(paint, &Vec::from_iter(plan.at(y).into_iter().rev()));
    }

    /// Walls and a top, for what stands on something else.
    pub(crate) fn block(&mut self, paint: Paint, plan: &Outline, ys: Range<f32>) {
        self.floor(paint, plan, ys.end);
        self.walls(paint, plan, ys);
    }

    /// A block with an underside, for what juts out.
    pub(crate) fn slab(&mut self, paint: Paint, plan: &Outline, ys: Range<f32>) {
        self.ceiling(paint, plan, ys.start);
        self.block(paint, plan, ys);
    }

    /// An upright rectangle that faces +z.
    pub(crate) fn panel(&mut self, paint: Paint, xs: Range<f32>, ys: Range<f32>, z: f32) {
        let corners =
            [(xs.start, ys.start), (xs.end, ys.start), (xs.end, ys.end), (xs.start, ys.end)];
        self.face(paint, &corners.map(|(x, y)| vec3(x, y, z)));
    }

    /// A round solid about y, from (radius, height) pairs that run from the bottom up.
    pub(crate) fn lathe(&mut self, paint: Paint, sides: u8, profile: &[(f32, f32)]) {
        let spoke = |side: u8| heading(f32::from(side) / f32::from(sides));
        let point = |side, (radius, y): (f32, f32)| {
            let across = spoke(side) * radius;
            vec3(across.x, y, across.y)
        };
        for (pair, side) in profile.windows(2).flat_map(|pair| (0..sides).map(move |s| (pair, s))) {
            let (low, high) = (pair[0], pair[1]);
            let corners = [(side, low), (side + 1, low), (side + 1, high), (side, high)];
            let slope = vec2(high.1 - low.1, low.0 - high.0).normalize();
            self.shaded_face(paint, &corners.map(|(side, ring)| point(side, ring)), |at, flat| {
                let outwards = at.with_y(0.0).try_normalize();
                outwards.map_or(flat, |outwards| (outwards * slope.x).with_y(slope.y))
            });
        }
    }

    /// A tapering rod with open ends.
    pub(super) fn rod(&mut self, paint: Paint, ends: [Vec3; 2], radii: [f32; 2]) {
        let (direction, length) = (ends[1] - ends[0]).normalize_and_length();
        self.tilted(ends[0].into(), Quat::from_rotation_arc(Vec3::Y, direction), |shape| {
            shape.lathe(paint, 5, &[(radii[0], 0.0), (radii[1], length)]);
        });
    }
}
