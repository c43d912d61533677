//! Houses along the lanes around a church.

use farfield_core::glam::{IVec2, Vec2, Vec3Swizzles, vec2};

use super::farms::FIELD_LEVEL;
use super::occupancy::{LANE_WIDTH, Occupancy};
use super::parcels::Parcels;
use crate::city::kit::Kind;
use crate::city::layout::{Lot, Site};
use crate::city::noise::RandomChoice;

/// The size of a plot for a house and its garden, in metres.
const PLOT: Vec2 = vec2(17.0, 30.0);

pub(super) struct Village {
    pub centre: Vec2,
    pub radius: f32,
    /// The ends of the four ways that leave its centre, in turn.
    arms: [Vec2; 4],
}

impl Village {
    pub(super) fn new(parcels: &Parcels, hub: IVec2) -> Self {
        let arms =
            [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| parcels.point(hub + step));
        Self { centre: parcels.point(hub), radius: 0.24 * parcels.side, arms }
    }

    pub(super) fn build(&self, site: &mut Site, occupancy: &mut Occupancy) {
        // Back lanes join the arms.
        for arm in 0..4 {
            let is_there =
                |lane: &[Vec2; 2]| lane.contains(&self.centre) && lane.contains(&self.arms[arm]);
            if !occupancy.lanes.iter().any(is_there) {
                occupancy.lanes.push([self.centre, self.centre.lerp(self.arms[arm], 0.7)]);
            }
            for share in [0.33, 0.62] {
                if site.rng.chance(1.25 - share) {
                    let end = |arm: usize| {
                        self.centre.lerp(self.arms[arm % 4], share + site.rng.within(-0.05..0.05))
                    };
                    occupancy.lanes.push([arm, arm + 1].map(end));
                }
            }
        }
        let street = Lot::along([self.centre, self.arms[0]], 0.0).raised(FIELD_LEVEL);
        let mut sites = (0..8).flat_map(|step| {
            [-36.0, 36.0].map(|z| vec2(36.0 + 15.0 * step as f32 - street.size.x / 2.0, z))
        });
        if let Some(at) = sites.find(|&at| occupancy.take(street.point(at).xz(), 29.0)) {
            site.stand(Kind::Church, street, at);
        }
        for lane in occupancy.lanes.clone() {
            for side in [0, 2].map(|quarters| Lot::along(lane, 0.0).turned(quarters)) {
                let strip =
                    side.part(vec2(0.0, -(LANE_WIDTH + PLOT.y) / 2.0), side.size.with_y(PLOT.y));
                strip
                    .raised(FIELD_LEVEL)
                    .row(PLOT.x)
                    .for_each(|plot| self.settle(site, occupancy, plot));
            }
        }
    }

    /// Builds on a plot if it is free, and more likely near the centre.
    fn settle(&self, site: &mut Site, occupancy: &mut Occupancy, plot: Lot) {
        let [garden, back, house] = [-11.0, -2.0, 6.0].map(|z| plot.point(Vec2::Y * z).xz());
        let out = house.distance(self.centre) / self.radius;
        let is_free = occupancy.is_free(garden, 5.0) && occupancy.is_free(back, 6.0);
        if site.rng.chance(1.7 - 1.6 * out) && is_free && occupancy.take(house, 7.5) {
            occupancy.take(garden, 7.5);
            let (plot, height) = (site.either_way(plot), site.rng.within(0.95..1.1));
            site.build(Kind::House, plot, height);
            site.plant(Kind::ForestTree, plot, vec2(-3.0, -12.0), 0.7);
        }
    }
}
