//! The land of a tile that is taken, so that nothing stands on a road or in a house.

use farfield_core::glam::Vec2;

use crate::city::layout::District;

pub(super) const LANE_WIDTH: f32 = 7.0;

pub(super) struct Occupancy {
    pub district: District,
    pub lanes: Vec<[Vec2; 2]>,
    yards: Vec<Yard>,
}

/// The circle around a building.
struct Yard {
    centre: Vec2,
    radius: f32,
}

impl Occupancy {
    pub(super) fn new(district: District, lanes: Vec<[Vec2; 2]>) -> Self {
        Self { district, lanes, yards: Vec::new() }
    }

    pub(super) fn is_free(&self, at: Vec2, radius: f32) -> bool {
        let is_off = |&[from, to]: &[Vec2; 2]| {
            let share = ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            at.distance(from.lerp(to, share)) > radius + LANE_WIDTH / 2.0
        };
        self.lanes.iter().all(is_off)
            && self.yards.iter().all(|yard| yard.centre.distance(at) > yard.radius + radius)
            && !self.district.is_near(at, radius)
    }

    /// Takes a circle of land if it is free, and says whether it was.
    pub(super) fn take(&mut self, centre: Vec2, radius: f32) -> bool {
        let is_free = self.is_free(centre, radius);
        self.yards.extend(is_free.then_some(Yard { centre, radius }));
        is_free
    }
}
