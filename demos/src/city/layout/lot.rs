//! Pieces of land, and the ways to divide them.

use std::f32::consts::FRAC_PI_2;

use farfield_core::glam::{Affine3A, Quat, Vec2, Vec2Swizzles, Vec3, vec2, vec3};

use crate::city::kit::spread;

/// A rectangle that is centred in its own frame, with its front towards +z. In the world it is a
/// parallelogram wherever the streets lean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lot {
    pub world_from_lot: Affine3A,
    /// Width and depth.
    pub size: Vec2,
}

impl Lot {
    /// The level strip between two (x, z) points, with its x axis from the first to the second.
    pub(crate) fn along([from, to]: [Vec2; 2], depth: f32) -> Self {
        let (along, centre) = (to - from, from.midpoint(to));
        let turn = Quat::from_rotation_y(-along.to_angle());
        let world_from_lot =
            Affine3A::from_rotation_translation(turn, vec3(centre.x, 0.0, centre.y));
        Self { world_from_lot, size: vec2(along.length(), depth) }
    }

    /// A point of the world as a lot, for what needs no room of its own.
    pub(crate) fn spot(at: Vec3) -> Self {
        Self { world_from_lot: Affine3A::from_translation(at), size: Vec2::ZERO }
    }

    /// Where an (x, z) point of the lot is in the world.
    pub(crate) fn point(self, at: Vec2) -> Vec3 {
        self.world_from_lot.transform_point3(vec3(at.x, 0.0, at.y))
    }

    pub(crate) fn part(self, centre: Vec2, size: Vec2) -> Self {
        let translation = self.point(centre).into();
        Self { world_from_lot: Affine3A { translation, ..self.world_from_lot }, size }
    }

    pub(crate) fn shrunk(self, margin: Vec2) -> Self {
        Self { size: self.size - 2.0 * margin, ..self }
    }

    pub(crate) fn raised(mut self, height: f32) -> Self {
        self.world_from_lot.translation.y += height;
        self
    }

    /// The same land, with its front turned counter-clockwise by `quarters` quarter turns.
    pub(crate) fn turned(self, quarters: u8) -> Self {
        let turn = Affine3A::from_rotation_y(f32::from(quarters) * FRAC_PI_2);
        let size = if quarters.is_multiple_of(2) { self.size } else { self.size.yx() };
        Self { world_from_lot: self.world_from_lot * turn, size }
    }

    /// The same land, with left and right exchanged.
    pub(super) fn mirrored(self) -> Self {
        let mirror = Affine3A::from_scale(vec3(-1.0, 1.0, 1.0));
        Self { world_from_lot: self.world_from_lot * mirror, ..self }
    }

    /// A lot of the same size and centre that faces +z.
    pub(super) fn upright(self) -> Self {
        Self { world_from_lot: Affine3A::from_translation(self.point(Vec2::ZERO)), ..self }
    }

    /// The lot as it faces each of its four sides.
    pub(super) fn sides(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarters| self.turned(quarters))
    }

    /// The strip along the lot's front.
    pub(crate) fn front(self, depth: f32) -> Self {
        self.part(vec2(0.0, (self.size.y - depth) / 2.0), self.size.with_y(depth))
    }

    /// The lot's front and back halves, each facing outwards.
    pub(super) fn halves(self) -> [Self; 2] {
        [0, 2].map(|quarters| self.turned(quarters).front(self.size.y / 2.0))
    }

    /// Equal lots side by side, each about `width` wide.
    pub(crate) fn row(self, width: f32) -> impl Iterator<Item = Self> {
        let count = (self.size.x / width).round().max(1.0);
        let size = self.size.with_x(self.size.x / count);
        spread(self.size.x, count as u32).map(move |x| self.part(vec2(x, 0.0), size))
    }

    /// Equal lots in rows and columns, each about `side` square.
    pub(super) fn grid(self, side: f32) -> impl Iterator<Item = Self> {
        self.row(side).flat_map(move |column| column.turned(1).row(side))
    }
}
