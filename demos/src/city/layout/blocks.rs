//! What stands on the blocks of each zone of the town.

use farfield_core::glam::{IVec2, Vec2, vec2};

use super::lot::Lot;
use super::parks;
use super::plan::{COMMON, Plan, Zone};
use super::site::Site;
use crate::city::kit::{BLOCK, DRIVE, FOOTPATH, KERB, Kind, PAVEMENT, TERRACE_DEPTH};
use crate::city::noise::RandomChoice;

/// Fills a cell whose zone is part of the town.
pub(super) fn build(site: &mut Site, plan: &Plan, cell: IVec2) {
    let lot = plan.block([cell; 2], 0.0);
    match plan.zone(cell) {
        Zone::Park => parks::build(site, lot, Kind::Park),
        Zone::Common if cell == COMMON[0] => {
            parks::build(site, plan.block(COMMON, 0.0), Kind::Common)
        }
        Zone::Common => {}
        zone => built_up(site, lot, zone),
    }
}

fn built_up(site: &mut Site, block: Lot, zone: Zone) {
    let ground = match zone {
        Zone::Downtown | Zone::Landmark(_) => Kind::PavedBlock,
        Zone::Industry => Kind::Yard,

        Zone::Suburb => Kind::GardenBlock,
        _ => Kind::GreenBlock,
    };
    let block = block.turned(site.rng.pick(&[0, 2]));
    site.cover(ground, block);
    let pavement = if zone == Zone::Suburb { FOOTPATH } else { PAVEMENT };
    let land = block.shrunk(pavement * block.size / BLOCK).raised(KERB);
    match zone {
        Zone::Downtown => downtown(site, land),
        Zone::OldTown => courtyard(site, land, Kind::HighTerrace, Kind::HighCorner),
        Zone::Terraces => courtyard(site, land, Kind::LowTerrace, Kind::LowCorner),
        Zone::Estate => estate(site, land),
        Zone::Industry => industry(site, land),

        Zone::Landmark(kind) => square(site, land, kind),
        _ => suburb(site, land),
    }
}

fn downtown(site: &mut Site, land: Lot) {
    // The skyline rises towards the middle of the town.
    let centrality = (-land.point(Vec2::ZERO).length() / 260.0).exp();
    for half in land.row(land.size.x / 2.0) {
        if site.rng.chance((1.4 * centrality - 0.1).max(0.25)) {
            let lot = half.shrunk(vec2(0.8, 3.0)).turned(site.rng.pick(&[0, 2]));
            let height = site.rng.within(0.7..0.9) + 0.5 * centrality;
            let lot = site.either_way(lot);
            site.build(Kind::Tower, lot, height);
        } else {
            for quarter in half.halves() {
                let lot = site.either_way(quarter.shrunk(Vec2::splat(0.6)));
                let height = site.rng.within(0.92..1.15);
                site.build(Kind::Office, lot, height);
            }
        }
    }
}

/// Terraces along all four streets, around trees.
fn courtyard(site: &mut Site, land: Lot, terrace: Kind, corner: Kind) {
    // The buildings cover the edge of the lawn.
    let land = land.shrunk(Vec2::splat(-0.1));
    for side in land.sides() {
        let strip = side.front(TERRACE_DEPTH);
        site.line(terrace, strip.shrunk(vec2(TERRACE_DEPTH, 0.0)));
        let end = vec2((strip.size.x - TERRACE_DEPTH) / 2.0, 0.0);
        let height = site.rng.within(0.97..1.08);
        site.build(corner, strip.part(end, Vec2::splat(TERRACE_DEPTH)), height);
    }
    for spot in land.shrunk(Vec2::splat(TERRACE_DEPTH + 4.0)).row(11.0) {
        site.tree(spot, 1.15);
    }
}

fn estate(site: &mut Site, land: Lot) {
    for half in land.halves() {
        for lot in half.shrunk(Vec2::splat(3.0)).front(15.0).row(land.size.x / 2.0) {
            site.cover(Kind::Flats, lot.shrunk(vec2(3.0, 0.0)));
        }
    }
    for spot in land.shrunk(vec2(2.0, 22.0)).row(9.0) {
        site.tree(spot, 1.1);
    }
}

fn suburb(site: &mut Site, land: Lot) {
    for half in land.halves() {
        let width = site.rng.within(15.0..18.5);
        for plot in half.row(width) {
            let plot = site.either_way(plot);
            if site.rng.chance(0.05) {
                site.tree(plot.shrunk(Vec2::splat(3.0)), 1.3);
                continue;
            }
            let height = site.rng.within(0.95..1.1);
            site.build(Kind::House, plot, height);
            if site.rng.chance(0.4) {
                site.stand(
                    Kind::Car,
                    plot.part(DRIVE * plot.size, Vec2::ONE).turned(1).raised(0.06),
                    Vec2::ZERO,
                );
            }
            if site.rng.chance(0.95) {
                site.tree(plot.part(vec2(-0.2, -0.36) * plot.size, Vec2::splat(4.0)), 1.25);
            }
            if site.rng.chance(0.2) {
                site.plant(Kind::Broadleaf, plot, vec2(0.11, 0.41) * plot.size, 0.5);
            }
        }
    }
}

fn industry(site: &mut Site, land: Lot) {
    for lot in land.turned(2).front(land.size.y - 12.0).turned(2).row(land.size.x / 2.0) {
        let lot = site.either_way(lot.shrunk(Vec2::ONE));
        site.cover(Kind::Works, lot);
    }
    for bay in land.front(11.0).row(5.0) {
        if site.rng.chance(0.4) {
            let kind = site.rng.pick(&[Kind::Lorry, Kind::Car]);
            site.stand(kind, bay.turned(3), Vec2::ZERO);
        }
    }
}

/// A landmark, with a forecourt on the side of the main avenue if it leaves room for one.
fn square(site: &mut Site, land: Lot, landmark: Kind) {
    match landmark {
        Kind::Stadium => return site.cover(landmark, land),
        Kind::Skyscraper => return site.cover(landmark, land.part(Vec2::ZERO, Vec2::splat(52.0))),
        _ => {}
    }
    let faces_away = land.point(Vec2::Y).z.abs() > land.point(Vec2::ZERO).z.abs();
    let land = land.turned(if faces_away { 2 } else { 0 });
    site.stand(landmark, land, vec2(0.0, 18.0 - land.size.y / 2.0));
    let forecourt = land.front(land.size.y - 38.0);
    site.stand(Kind::Fountain, forecourt, Vec2::ZERO);
    for side in [-1.0, 1.0] {
        site.stand(Kind::Bench, forecourt, vec2(9.0 * side, -3.0));
        let terrace = forecourt.part(vec2(19.0 * side, 0.0), vec2(13.0, 9.0));
        for table in terrace.grid(4.4) {
            site.plant(Kind::CafeTable, table, Vec2::ZERO, 1.0);
        }
        for z in [-4.5, 4.5] {
            site.plant(Kind::StreetTree, forecourt, vec2(31.0 * side, z), 0.9);
        }
    }
}
