//! The tiles that cover the lowland: fields and lanes, with a village or a piece of town on some.

pub(super) mod border;
mod farms;
mod occupancy;
mod parcels;
mod polygon;
mod village;
mod zoning;

use farfield_core::glam::{IVec2, Vec2, Vec3, ivec2, vec2};

use self::farms::Farmer;
pub(super) use self::farms::{FIELD_LEVEL, Farming};
use self::occupancy::{LANE_WIDTH, Occupancy};
use self::parcels::Parcels;
use self::village::Village;
pub(super) use self::zoning::Tile;
use crate::city::kit::{self, Cover, Kind, Kit};
use crate::city::layout::{District, Instance, Lot, Site};
use crate::city::outline::Outline;

impl Tile {
    /// Places the tile's objects about the origin. Each field is a model of its own, which is added
    /// to the kit.
    pub(super) fn lay_out(self, kit: &mut Kit, side: f32, seed: u64) -> Vec<Instance> {
        let mut site = Site::new(kit, seed);
        let district = District::new(side, seed, |at| self.use_at(at / side, seed));
        district.build(&mut site);

        let parcels = Parcels { side, towns: self.town_corners(), seed };
        let is_farmland = matches!(self, Self::Farmland(_));
        let hub = if is_farmland {
            ivec2(site.rng.i32(-1..=1), site.rng.i32(-1..=1))
        } else {
            IVec2::ZERO
        };
        let mut occupancy = Occupancy::new(district, parcels.lanes(hub));
        let village = (self == Self::Village).then(|| Village::new(&parcels, hub));
        village.iter().for_each(|village| village.build(&mut site, &mut occupancy));
        pave_lanes(&mut site, &occupancy);

        let (style, mut plots) = (self.farming().style(), Vec::new());
        for parcel in parcels.outlines() {
            for field in polygon::divide(parcel, style.field_area, &mut site.rng) {
                if is_built_over(&field, &occupancy.district) {
                    continue;
                }
                let is_in_village = village.as_ref().is_some_and(|village| {
                    polygon::centre(&field).distance(village.centre) < 0.75 * village.radius
                });
                let cover =
                    if is_in_village { Cover::Meadow(0) } else { style.choose_cover(&mut site) };
                Farmer { site: &mut site, occupancy: &mut occupancy, style: &style }
                    .furnish(&field, cover);
                plots.push((cover, field));
            }
        }
        let mut instances = site.instances;
        for (cover, field) in plots {
            let centre = polygon::centre(&field);
            let plot = kit::plot(cover, &field.moved(-centre.x, -centre.y));
            instances.push(Instance::of_new(kit, plot, Vec3::new(centre.x, FIELD_LEVEL, centre.y)));
        }
        instances
    }
}

fn pave_lanes(site: &mut Site, occupancy: &Occupancy) {
    for (index, &lane) in occupancy.lanes.iter().enumerate() {
        // Lanes overlap where they meet, so each has a height of its own.
        let level = FIELD_LEVEL * (0.6 - 0.05 * (index % 7) as f32);
        let strip = Lot::along(lane, LANE_WIDTH).shrunk(vec2(-1.5, 0.0)).raised(level);
        if !(0..=16)
            .all(|step| occupancy.district.is_near(lane[0].lerp(lane[1], step as f32 / 16.0), 0.0))
        {
            site.cover(Kind::Lane, strip);
        }
    }
}

/// Whether streets and blocks hide all of a field.
fn is_built_over(field: &Outline, district: &District) -> bool {
    const STEPS: u8 = 16;
    let shares = (0..=STEPS).map(|step| f32::from(step) / f32::from(STEPS));
    let corners: &[Vec2] = &field.0;
    shares.clone().all(|along| {
        let (near, far) = (corners[0].lerp(corners[1], along), corners[3].lerp(corners[2], along));
        shares.clone().all(|across| district.is_near(near.lerp(far, across), -1.0))
    })
}
