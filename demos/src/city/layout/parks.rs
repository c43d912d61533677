//! The trees and seats of parks, around the paths of their tile.

use farfield_core::glam::{Vec2, vec2};

use super::lot::Lot;
use super::site::Site;
use crate::city::kit::{KERB, Kind, PARK_RING, spread};
use crate::city::noise::{RandomChoice, smooth};
use crate::city::outline::heading;

pub(super) fn build(site: &mut Site, block: Lot, tile: Kind) {
    site.cover(tile, block);
    let (land, half) = (block.raised(KERB), block.size / 2.0);
    let along = |length: f32| spread(length - 8.0, (length / 9.5) as u32);
    let seed = site.rng.u64(..);
    for at in along(land.size.x).flat_map(|x| along(land.size.y).map(move |z| vec2(x, z))) {
        let is_lawn = (at / half).length() > 1.22 * PARK_RING && at.abs().min_element() > 4.0;
        // Trees stand in groups, with glades between them.
        if is_lawn && site.rng.chance(0.7 + 0.9 * smooth(at / 35.0, seed)) {
            site.tree(land.part(at, Vec2::splat(5.0)), 1.35);
        }
    }
    for turns in spread(1.0, 4 * (half.x / 40.0).round() as u32) {
        let at = heading(turns) * half * 1.15 * PARK_RING;
        let facing = land.part(at, Vec2::ONE).turned(if at.y > 0.0 { 2 } else { 0 });
        site.stand(Kind::Bench, facing, Vec2::ZERO);
        site.stand(Kind::StreetLamp, facing, vec2(2.0, 0.0));
    }
}
