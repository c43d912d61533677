//! A skeleton and a skinned mesh under construction. Figures stand on y = 0 and face +z.

use std::f32::consts::{PI, TAU};

use farfield_core::glam::{Vec2, Vec3, vec2};

/// Marks a colour as one that a unit's tint multiplies.
const TINTED: u32 = 1 << 24;
/// The colour of cloth, which takes the colour of its wearer's team, and a darker shade of it.
pub(super) const CLOTH: u32 = TINTED | 0xffffff;
pub(super) const DARK_CLOTH: u32 = TINTED | 0x707070;

/// An index into [`Figure::bones`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Joint(pub(super) usize);

/// A bone of a figure. At rest no bone is rotated, so its origin is all that places it.
pub(super) struct Bone {
    pub(super) name: String,
    pub(super) parent: Option<Joint>,
    pub(super) origin: Vec3,
}

/// A cross-section of a [tube](Figure::tube).
#[derive(Clone, Copy)]
pub(super) struct Ring {
    centre: Vec3,
    /// The radius across the figure, and the radius at right angles to that.
    radii: Vec2,
    /// The joints that the ring follows, with equal weights.
    joints: [Joint; 2],
    /// The sRGB colour from this ring to the next.
    color: u32,
}

pub(super) fn ring(centre: Vec3, radius: f32, joint: Joint, color: u32) -> Ring {
    oval(centre, [radius; 2], joint, color)
}

pub(super) fn oval(centre: Vec3, radii: [f32; 2], joint: Joint, color: u32) -> Ring {
    Ring { centre, radii: radii.into(), joints: [joint; 2], color }
}

impl Ring {
    pub(super) fn shared_with(self, joint: Joint) -> Self {
        Self { joints: [self.joints[0], joint], ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    /// The colour, in linear RGB.
    pub(super) color: Vec3,
    pub(super) joints: [Joint; 2],
    pub(super) is_cloth: bool,
}

/// A part of a figure that each unit may show or hide.
pub(super) struct Variant {
    pub(super) name: &'static str,
    pub(super) corners: Vec<Vertex>,
}

#[derive(Default)]
pub(super) struct Figure {
    /// The bones, with parents before their children.
    pub(super) bones: Vec<Bone>,
    /// The vertices that are always shown, three for each triangle.
    pub(super) corners: Vec<Vertex>,
    pub(super) variants: Vec<Variant>,
}

impl Figure {
    pub(super) fn joint(&mut self, name: &str, parent: Option<Joint>, origin: Vec3) -> Joint {
        self.bones.push(Bone { name: name.into(), parent, origin });
        Joint(self.bones.len() - 1)
    }

    /// Three joints, each the child of the last.
    pub(super) fn limb(&mut self, name: &str, mut parent: Joint, origins: [Vec3; 3]) -> [Joint; 3] {
        std::array::from_fn(|part| {
            parent = self.joint(&format!("{name} {part}"), Some(parent), origins[part]);
            parent
        })
    }

    pub(super) fn origin(&self, joint: Joint) -> Vec3 {
        self.bones[joint.0].origin
    }

    /// Adds a smooth surface over rings. A ring with a radius of zero closes an end.
    pub(super) fn tube(&mut self, sides: usize, rings: &[Ring]) {
        let last = rings.len() - 1;
        let is_crosswise = (rings[last].centre - rings[0].centre).normalize().x.abs() > 0.7;
        let across = if is_crosswise { Vec3::Z } else { Vec3::X };
        let axis = |at: usize| {
            (rings[(at + 1).min(last)].centre - rings[at.saturating_sub(1)].centre).normalize()
        };
        let point = |at: usize, side: f32| {
            let (right, Ring { centre, radii, .. }) = (across.reject_from(axis(at)), rings[at]);
            let offset = Vec2::from_angle(TAU * side / sides as f32) * radii;
            centre + right.normalize() * offset.x + axis(at).cross(right).normalize() * offset.y
        };
        let vertex = |at: usize, side: usize, color: u32| {
            let side = (side % sides) as f32;
            let round = point(at, side + 0.5) - point(at, side - 0.5);
            let along = point((at + 1).min(last), side) - point(at.saturating_sub(1), side);
            let normal = round.cross(along).try_normalize();
            let normal = normal.unwrap_or(if at == 0 { -axis(at) } else { axis(at) });
            let is_cloth = color & TINTED != 0;
            // Darker undersides stand in for the shade of the body itself.
            let color = linear(color) * (0.85 + 0.15 * normal.y);
            Vertex { position: point(at, side), normal, color, joints: rings[at].joints, is_cloth }
        };
        for (at, side) in (0..last).flat_map(|at| (0..sides).map(move |side| (at, side))) {
            let [a, b, c, d] = [(at, side), (at, side + 1), (at + 1, side + 1), (at + 1, side)]
                .map(|(ring, side)| vertex(ring, side, rings[at].color));
            for (end, triangle) in [(at, [a, b, c]), (at + 1, [a, c, d])] {
                if rings[end].radii != Vec2::ZERO {
                    self.corners.extend(triangle);
                }
            }
        }
    }

    /// Adds an ellipsoid. A larger one gets more faces.
    pub(super) fn ball(&mut self, centre: Vec3, radii: impl Into<Vec3>, joint: Joint, color: u32) {
        let radii: Vec3 = radii.into();
        let (sides, bands) = match radii.element_sum() / 3.0 {
            ..0.06 => (5, 3),
            ..0.15 => (6, 4),
            _ => (10, 6),
        };
        let rings = Vec::from_iter((0..=bands).map(|band| {
            let (sin, cos) = (PI * band as f32 / bands as f32).sin_cos();
            let width = vec2(radii.x, radii.z) * if band == bands { 0.0 } else { sin };
            oval(centre - Vec3::Y * radii.y * cos, width.into(), joint, color)
        }));
        self.tube(sides, &rings);
    }

    /// A cone whose base is open, and so belongs inside something.
    pub(super) fn spike(&mut self, base: Vec3, reach: Vec3, radius: f32, joint: Joint, color: u32) {
        self.tube(4, &[ring(base, radius, joint, color), ring(base + reach, 0.0, joint, color)]);
    }

    /// A curved spike, which goes one way and then another.
    pub(super) fn horn(
        &mut self,
        base: Vec3,
        ways: [Vec3; 2],
        radius: f32,
        joint: Joint,
        color: u32,
    ) {
        let rings =
            [(base, radius), (base + ways[0], radius * 0.75), (base + ways[0] + ways[1], 0.0)];
        self.tube(5, &rings.map(|(centre, radius)| ring(centre, radius, joint, color)));
    }
}

fn linear(color: u32) -> Vec3 {
    let [_, channels @ ..] = color.to_be_bytes();
    Vec3::from(channels.map(|channel| (f32::from(channel) / 255.0).powf(2.2)))
}
