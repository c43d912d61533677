//! Where everything stands: a plan of streets and zones, filled in block by block.

mod blocks;
mod country;
mod lot;
mod parks;
mod plan;
mod site;
mod streets;

use self::plan::{COMMON, Plan, Zone};
pub(super) use self::site::Placement;
use self::site::Site;
use super::kit::{Kind, Kit, Role};

/// Lays out a town of about `radius` metres, and the country around it.
pub(super) fn lay_out(kit: &Kit, radius: f32, seed: u64) -> Vec<Placement> {
    let plan = Plan::new(radius, seed);
    let mut site = Site::new(kit, seed);
    streets::build(&mut site, &plan);
    for cell in plan.cells() {
        let lot = plan.block([cell; 2], 0.0);
        match plan.zone(cell) {
            Zone::Farmland => country::farmland(&mut site, lot),
            Zone::Woods => country::woods(&mut site, lot, plan.block([cell; 2], 14.0)),
            Zone::Park => parks::build(&mut site, lot, Kind::Park),
            Zone::Common if cell == COMMON[0] => {
                parks::build(&mut site, plan.block(COMMON, 0.0), Kind::Common)
            }
            Zone::Common => {}
            zone => blocks::build(&mut site, lot, zone),
        }
    }
    // Tours follow the middle of the bounds, which a tree over the edge would move off the avenue.
    site.placements.retain(|placement| {
        kit.models[placement.model].role != Role::Detail
            || placement.world_from_model.translation.z.abs() < plan.edge() - 40.0
    });
    site.placements
}
