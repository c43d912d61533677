//! A square piece of town that joins others on any side, with the town's own streets and blocks.

use farfield_core::glam::{IVec2, Vec2};

use super::plan::{COMMON, Plan, Zone};
use super::site::Site;
use super::{blocks, streets};
use crate::city::kit::{Kind, STREET_WIDTH};
use crate::city::noise::{smooth, white};

/// The least side of a district that has room for the great park, in metres.
const ROOM_FOR_COMMON: f32 = 1000.0;

/// What a place in a district is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LandUse {
    /// Housing, by its relative distance from the centre: towers near 0, then terraces, and houses
    /// with gardens from about 0.6 on.
    Homes(f32),
    /// Like `Homes`, with the landmarks and the great park.
    Centre(f32),
    Industry,
    /// Land that the district leaves empty.
    Country,
}

/// A square piece of town, centred on the origin, with its roads at y = 0 and an avenue along each
/// axis.
pub(crate) struct District {
    plan: Plan,
}

impl District {
    /// Plans a district. `use_at` is called with the middle of each block.
    pub(crate) fn new(side: f32, seed: u64, use_at: impl Fn(Vec2) -> LandUse) -> Self {
        let zone = |cell: IVec2, at: Vec2| {
            let random = white(cell, seed ^ 1);
            let is_common = side >= ROOM_FOR_COMMON && cell == cell.clamp(COMMON[0], COMMON[1]);
            let out = match use_at(at) {
                LandUse::Country => return Zone::Farmland,
                LandUse::Industry => return Zone::Industry,
                LandUse::Centre(_) if is_common => return Zone::Common,
                LandUse::Centre(_) if let Some(zone) = Zone::reserved(cell) => return zone,
                LandUse::Centre(out) | LandUse::Homes(out) => out,
            };
            match out {
                _ if out < 0.21 + 0.08 * random => Zone::Downtown,
                _ if random < 0.045 => Zone::Park,
                _ if random < 0.056 => Zone::Landmark(Kind::Church),
                ..0.46 => Zone::OldTown,
                ..0.7 if smooth(at / 200.0, seed ^ 6) > 0.45 => Zone::Estate,
                _ if out < 0.54 + 0.1 * random => Zone::Terraces,
                _ => Zone::Suburb,
            }
        };
        Self { plan: Plan::district(side, seed, zone) }
    }

    pub(crate) fn build(&self, site: &mut Site) {
        streets::build(site, &self.plan);
        self.town_cells().for_each(|cell| blocks::build(site, &self.plan, cell));
    }

    /// Whether a point is within `margin` metres of a block, or of the street around one.
    pub(crate) fn is_near(&self, at: Vec2, margin: f32) -> bool {
        let reach = margin + STREET_WIDTH / 2.0;
        let cells = [at - reach, at + reach].map(|corner| self.plan.cell_at(corner));
        (cells[0].y..=cells[1].y)
            .any(|z| (cells[0].x..=cells[1].x).any(|x| self.plan.zone(IVec2::new(x, z)).is_town()))
    }

    fn town_cells(&self) -> impl Iterator<Item = IVec2> {
        self.plan.cells().filter(|&cell| self.plan.zone(cell).is_town())
    }
}
