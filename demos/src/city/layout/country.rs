//! The fields and woods around the town.

use farfield_core::glam::{Vec2, vec2};

use super::lot::Lot;
use super::site::Site;
use crate::city::kit::{KERB, Kind};
use crate::city::noise::RandomChoice;

pub(super) fn farmland(site: &mut Site, block: Lot) {
    let block = block.turned(site.rng.u8(..4));
    let land = block.raised(KERB);
    let is_pasture = site.rng.chance(0.3);
    site.cover(if is_pasture { Kind::Meadow } else { Kind::Field }, block);
    if is_pasture && site.rng.chance(0.14) {
        site.stand(Kind::Farm, land, Vec2::ZERO);
        for spot in land.part(vec2(0.0, -26.0), vec2(50.0, 3.0)).row(12.0) {
            site.tree(spot, 1.3);
        }
    } else if is_pasture {
        for _ in 0..site.rng.u8(..4) {
            site.tree(land.shrunk(Vec2::splat(8.0)), 1.5);
        }
    } else if land.size.min_element() > 140.0 && site.rng.chance(0.12) {
        // All wind turbines face the same way.
        site.stand(Kind::WindTurbine, land.upright(), Vec2::ZERO);
    }
    if site.rng.chance(0.7) {
        site.line(Kind::Hedgerow, land.shrunk(Vec2::splat(2.0)).front(4.0));
    }
}

/// Covers a block with woods. Trees grow only on the part of it that is `off_road`.
pub(super) fn woods(site: &mut Site, block: Lot, off_road: Lot) {
    site.cover(Kind::Undergrowth, block);
    for patch in off_road.raised(KERB).grid(37.0) {
        let at = site.anywhere(patch) * 0.35;
        site.plant(Kind::Grove, patch, at, 1.2);
    }
}
