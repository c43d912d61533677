//! What changes in the town at night, besides its windows.

use farfield_core::glam::{Vec2, Vec3, Vec3Swizzles};

use super::Town;
use super::kit::{Kind, Kit};
use super::layout::{Ground, Instance};
use super::surface::Surface;

/// The position of the bulb in a street lamp's own space.
const BULB: Vec3 = Vec3::new(0.0, 6.86, 1.6);
/// A car within this many metres of the middle of a circuit is in a traffic lane, and not parked.
const LANE_CLEARANCE: f32 = 2.0;

impl Town {
    /// Where the bulbs of its street lamps are.
    pub fn street_lamps(&self) -> Vec<Vec3> {
        let models = self.kit.variants(Kind::StreetLamp);
        let lamps = self.instances.iter().filter(|it| models.contains(&it.model));
        lamps.map(|lamp| lamp.world_from_model.transform_point3(BULB)).collect()
    }
}

pub(super) fn light_lamps(kit: &mut Kit) {
    for model in kit.variants(Kind::StreetLamp) {
        kit.models[model].shape.at(BULB.into(), 0.0, |shape| {
            shape.lathe(Surface::Bulb.untinted(), 6, &[(0.0, -0.08), (0.2, 0.0), (0.24, 0.14)]);
        });
    }
}

/// Takes away the cars that stand in the way of traffic.
pub(super) fn clear_lanes(kit: &Kit, instances: &mut Vec<Instance>, ground: &Ground) {
    let lines = Vec::from_iter(ground.circuits().iter().map(|circuit| circuit.line(0.5)));
    let is_in_lane = |at: Vec2| {
        let mut segments =
            lines.iter().flat_map(|line| line.iter().zip(line.iter().cycle().skip(1)));
        segments.any(|(&from, &to)| {
            let share = (at - from).dot(to - from) / from.distance_squared(to);
            from.lerp(to, share.clamp(0.0, 1.0)).distance(at) < LANE_CLEARANCE
        })
    };
    let cars = kit.variants(Kind::Car);
    instances.retain(|it| {
        !(cars.contains(&it.model) && is_in_lane(it.world_from_model.translation.xz()))
    });
}
