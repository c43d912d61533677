//! What grows and stands on the fields of a tile.

use farfield_core::glam::{Vec2, Vec3Swizzles, vec2, vec3};

use super::occupancy::Occupancy;
use super::polygon::{centre, depth, edges};
use crate::city::kit::{Cover, Kind};
use crate::city::layout::{Lot, Site};
use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;

/// The y of the fields. Lanes and the streets of towns lie over them.
pub(in crate::continent) const FIELD_LEVEL: f32 = -0.2;

/// The crops of the kit, by how they look.
const GREEN_CROPS: [usize; 5] = [1, 2, 4, 6, 8];
const RIPE_CROPS: [usize; 6] = [0, 5, 7, 7, 0, 3];

/// How a stretch of country is farmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::continent) enum Farming {
    /// Small meadows between hedges.
    Pasture,
    Mixed,
    /// Wide fields, many of them ripe.
    Arable,
}

/// The field size and the probabilities that make up a way of farming.
pub(super) struct FarmingStyle {
    /// The usual area of a field, in square metres.
    pub field_area: f32,
    meadow: f32,
    /// The probability that a crop is ripe.
    ripe: f32,
    copse: f32,
    /// The probability that a boundary has a hedge.
    hedge: f32,
}

impl Farming {
    pub(super) fn style(self) -> FarmingStyle {
        match self {
            Self::Pasture => {
                FarmingStyle { field_area: 2.2e4, meadow: 0.5, ripe: 0.2, copse: 0.06, hedge: 0.6 }
            }
            Self::Mixed => FarmingStyle {
                field_area: 2.6e4,
                meadow: 0.3,
                ripe: 0.33,
                copse: 0.05,
                hedge: 0.45,
            },
            Self::Arable => {
                FarmingStyle { field_area: 3.2e4, meadow: 0.16, ripe: 0.5, copse: 0.04, hedge: 0.3 }
            }
        }
    }
}

impl FarmingStyle {
    pub(super) fn choose_cover(&self, site: &mut Site) -> Cover {
        let rng = &mut site.rng;
        if rng.chance(self.copse) {
            Cover::Undergrowth
        } else if rng.chance(self.meadow) {
            Cover::Meadow(rng.u8(..).into())
        } else {
            let crops: &[usize] = if rng.chance(self.ripe) { &RIPE_CROPS } else { &GREEN_CROPS };
            Cover::Crop(rng.pick(crops))
        }
    }
}

/// Puts the trees, buildings and hedges on fields.
pub(super) struct Farmer<'a, 'kit> {
    pub site: &'a mut Site<'kit>,
    pub occupancy: &'a mut Occupancy,
    pub style: &'a FarmingStyle,
}

impl Farmer<'_, '_> {
    pub(super) fn furnish(&mut self, field: &Outline, cover: Cover) {
        let middle = Lot::along([field.0[0], field.0[1]], 0.0);
        let middle = moved_to(middle, centre(field));
        let has_room = depth(field, centre(field)) > 45.0;
        match (cover, self.site.rng.f32()) {
            (Cover::Undergrowth, _) => self.plant_rows(field, middle, Planting::COPSE),
            (Cover::Meadow(_), ..0.06) => self.plant_rows(field, middle, Planting::ORCHARD),
            (Cover::Meadow(_), ..0.18) if has_room && self.occupancy.take(centre(field), 32.0) => {
                self.site.stand(Kind::Farm, middle, Vec2::ZERO);
                self.plant_rows(field, middle, Planting::SHADE);
            }
            (Cover::Meadow(_), _) => self.plant_rows(field, middle, Planting::SHADE),
            (Cover::Crop(_), _) => {}
        }
        // Of two fields that share a boundary, only one has it running towards +x.
        for edge in edges(field).filter(|[from, to]| from.x < to.x) {
            if self.site.rng.chance(self.style.hedge) {
                self.hedge(edge);
            }
        }
    }

    fn hedge(&mut self, edge: [Vec2; 2]) {
        let strip = Lot::along(edge, 4.0).raised(FIELD_LEVEL);
        // The hedge stands far enough into the field to clear a lane.
        for length in strip.part(vec2(0.0, -7.0), strip.size).shrunk(vec2(6.0, 0.0)).row(60.0) {
            let points =
                (-3..=3).map(|step| length.point(Vec2::X * length.size * step as f32 / 6.0));
            if points.into_iter().all(|point| self.occupancy.is_free(point.xz(), 3.0)) {
                let length = self.site.either_way(length);
                self.site.cover(Kind::Hedgerow, length);
            }
        }
    }

    /// Plants trees on a grid over a field. `middle` gives the rows their direction.
    fn plant_rows(&mut self, field: &Outline, middle: Lot, planting: Planting) {
        let Planting { spacing, stray, share, size } = planting;
        let reach = (field.extent().size.length() / 2.0 / spacing) as i32 + 2;
        for step in
            (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |z| vec2(x as f32, z as f32)))
        {
            let rng = &mut self.site.rng;
            let at = (step + (vec2(rng.f32(), rng.f32()) - 0.5) * stray) * spacing;
            let point = middle.point(at).xz();
            if rng.chance(share) && depth(field, point) > 3.0 && self.occupancy.is_free(point, 4.0)
            {
                self.site.plant(Kind::ForestTree, middle, at, size);
            }
        }
    }
}

/// How trees are set out on a grid.
#[derive(Clone, Copy)]
struct Planting {
    /// The distance between the grid's points, in metres.
    spacing: f32,
    /// How far from its point a tree may be, in spacings.
    stray: f32,
    /// The share of the points that have a tree.
    share: f32,
    size: f32,
}

impl Planting {
    const COPSE: Self = Self { spacing: 11.0, stray: 0.9, share: 0.95, size: 1.1 };
    const ORCHARD: Self = Self { spacing: 11.0, stray: 0.05, share: 0.96, size: 0.5 };
    const SHADE: Self = Self { spacing: 30.0, stray: 1.0, share: 0.1, size: 1.0 };
}

/// A lot that faces as another does, on the fields.
fn moved_to(mut lot: Lot, at: Vec2) -> Lot {
    lot.world_from_lot.translation = vec3(at.x, FIELD_LEVEL, at.y).into();
    lot
}
