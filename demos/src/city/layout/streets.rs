//! Roads, the river and its bridges, with their traffic and the furniture along them.

use farfield_core::glam::{IVec2, Vec2, vec2};

use super::lot::Lot;
use super::plan::{Link, Plan, Way, Zone};
use super::site::Site;
use crate::city::kit::{KERB, Kind, WATER_LEVEL};
use crate::city::noise::RandomChoice;

/// How far a road's loose end reaches under the land, which closes the sliver where a column bends.
const TUCK: f32 = 1.0;

pub(super) fn build(site: &mut Site, plan: &Plan) {
    for node in plan.nodes() {
        if is_crossing(plan, node) {
            crossing(site, plan, node);
        }
        for link in [0, 1].map(|axis| Link { from: node, axis }) {
            if plan.has(link) {
                stretch(site, plan, link);
            }
        }
    }
}

fn arms(plan: &Plan, node: IVec2, axis: usize) -> [bool; 2] {
    Link::at(node, axis).map(|link| plan.has(link))
}

fn is_crossing(plan: &Plan, node: IVec2) -> bool {
    [0, 1].iter().all(|&axis| arms(plan, node, axis).contains(&true))
}

fn crossing(site: &mut Site, plan: &Plan, node: IVec2) {
    let (row, column) = (plan.way(node, 0), plan.way(node, 1));
    let (centre, half) = (plan.position(node), vec2(column.width(), row.width()) / 2.0);
    let arms = [0, 1].map(|axis| arms(plan, node, axis));
    if column != Way::River {
        let reach =
            |end: usize| half + Vec2::from(arms.map(|arms| if arms[end] { 0.0 } else { TUCK }));
        site.cover(Kind::Junction, plan.lot(centre - reach(0), centre + reach(1)));
        return;
    }
    let lot = plan.lot(centre - half, centre + half);
    if arms[0] == [true; 2] && node.y % 3 == 0 {
        site.cover(if row == Way::Avenue { Kind::AvenueBridge } else { Kind::StreetBridge }, lot);
    } else {
        for (_, quarters) in arms[0].into_iter().zip([3, 1]).filter(|(has_road, _)| *has_road) {
            site.cover(Kind::Parapet, lot.turned(quarters).shrunk(vec2(-2.0, -0.6)).front(0.6));
        }
    }
}

fn stretch(site: &mut Site, plan: &Plan, link: Link) {
    let Link { from, axis } = link;
    let way = plan.way(from, axis);
    let trim = |node| match (way, is_crossing(plan, node), arms(plan, node, axis)) {
        (Way::River, ..) | (_, false, [true, true]) => 0.0,
        (_, true, _) => plan.way(node, 1 - axis).width() / 2.0,
        (_, false, _) if axis == 0 => -TUCK,
        _ => 0.0,
    };
    let (along, across) = (Vec2::AXES[axis], Vec2::AXES[1 - axis] * way.width() / 2.0);
    let min = plan.position(from) + along * trim(from) - across;
    let max = plan.position(link.to()) - along * trim(link.to()) + across;
    let lot = plan.lot(min, max).turned(axis as u8);
    // A turned column faces +x, as a row faces +z, so both face the second of their cells.
    let zones = link.cells().map(|cell| plan.zone(cell));
    let sides = [(lot.turned(2), zones[0]), (lot, zones[1])];
    if way == Way::River {
        river(site, lot, sides);
    } else {
        road(site, lot, way, sides);
    }
}

fn river(site: &mut Site, lot: Lot, banks: [(Lot, Zone); 2]) {
    let has_quays = banks.iter().any(|(_, zone)| zone.is_town());
    site.cover(if has_quays { Kind::Canal } else { Kind::River }, lot);
    for (bank, zone) in banks {
        let edge = bank.size.y / 2.0;
        let bank = bank.shrunk(vec2(9.5, 0.0));
        if zone.is_town() {
            site.cover(Kind::Parapet, bank.shrunk(vec2(0.0, -0.5)).front(0.5));
            pavement(site, bank, Way::River, zone);
            if site.rng.chance(0.5) {
                let at =
                    vec2(site.rng.within(-12.0..12.0), edge - site.rng.pick(&[4.0, 4.0, 14.0]));
                site.stand(Kind::Boat, bank.raised(WATER_LEVEL), at);
            }
        } else {
            for spot in bank.shrunk(vec2(-9.0, -5.0)).front(4.0).row(13.0) {
                if site.rng.chance(0.6) {
                    site.tree(spot.raised(KERB), 1.3);
                }
            }
        }
    }
}

fn road(site: &mut Site, lot: Lot, way: Way, sides: [(Lot, Zone); 2]) {
    let is_busy = |zone: Zone| zone.is_town() && zone != Zone::Suburb;
    let zones = sides.map(|(_, zone)| zone);
    let kind = match (way, zones.iter().any(|zone| zone.is_town())) {
        (Way::Avenue, true) => Kind::Avenue,
        (Way::Avenue, false) => Kind::Highway,
        (_, true) if zones.into_iter().any(is_busy) => Kind::Street,
        (_, true) => Kind::Lane,
        (_, false) => Kind::Track,
    };
    site.cover(kind, lot);
    // Each lane's distance from the middle, and how full it is. Traffic keeps to the right.
    let lanes: &[(f32, f32)] = match kind {
        Kind::Avenue => &[(2.0, 0.07), (5.1, 0.12), (7.9, 0.22)],
        Kind::Street => &[(1.5, 0.06), (3.95, 0.25)],
        Kind::Lane => &[(1.5, 0.02), (3.95, 0.04)],
        Kind::Highway => &[(2.2, 0.04)],
        _ => &[],
    };
    for (side, zone) in sides {
        for &(z, fullness) in lanes {
            for space in side.shrunk(vec2(7.0, 0.0)).row(6.2) {
                if site.rng.chance(fullness) {
                    let at = vec2(site.rng.within(-0.5..0.5), z);
                    site.stand(Kind::Car, space, at);
                }
            }
        }
        if zone.is_town() {
            pavement(site, side, way, zone);
        } else if kind == Kind::Highway {
            for spot in side.row(24.0) {
                site.plant(Kind::Poplar, spot, vec2(0.0, 8.0), 1.1);
            }
        }
        if kind == Kind::Avenue && is_busy(zone) {
            let corner = side.size / 2.0 + vec2(-5.0, 0.7);
            site.stand(
                Kind::TrafficLight,
                side.part(corner, Vec2::ONE).turned(3).raised(KERB),
                Vec2::ZERO,
            );
        }
    }
}

/// Furnishes the pavement in front of a way.
fn pavement(site: &mut Site, way_side: Lot, way: Way, zone: Zone) {
    let length = way_side.size.x - 8.0;
    let kerbside = way_side.part(vec2(0.0, way_side.size.y / 2.0 + 1.1), vec2(length, 1.0));
    let kerbside = kerbside.turned(2).raised(KERB);
    let is_leafy = zone != Zone::Industry && (way != Way::Street || site.rng.chance(0.3));
    let is_central = matches!(zone, Zone::Downtown | Zone::OldTown | Zone::Landmark(_));
    let lamp_every = if way == Way::Street { 6 } else { 3 };
    for (index, spot) in kerbside.row(9.5).enumerate() {
        if index % lamp_every == 1 {
            site.stand(Kind::StreetLamp, spot, vec2(0.0, 0.5));
            if way == Way::Avenue && site.rng.chance(0.1) {
                site.stand(Kind::BusShelter, spot, vec2(3.2, -0.4));
            } else if is_central && site.rng.chance(0.5) {
                site.stand(Kind::Bench, spot, vec2(2.4, -0.2));
            }
        } else if is_leafy {
            site.plant(Kind::StreetTree, spot, Vec2::ZERO, 1.0);
        } else if is_central && site.rng.chance(0.1) {
            site.stand(Kind::CafeTable, spot, vec2(0.0, -0.5));
        }
    }
}
