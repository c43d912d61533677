//! Where everything stands: a plan of streets and zones, filled in block by block.

mod blocks;
mod country;
mod lot;
mod plan;
mod site;
mod streets;

use self::plan::{Plan, Zone};
pub(super) use self::site::Placement;
use self::site::Site;
use super::kit::Kit;

/// Lays out a town of about `radius` metres, and the country around it.
pub(super) fn lay_out(kit: &Kit, radius: f32, seed: u64) -> Vec<Placement> {
    let plan = Plan::new(radius, seed);
    let mut site = Site::new(kit, seed);
    streets::build(&mut site, &plan);
    for cell in plan.cells() {
        let lot = plan.block(cell);
        match plan.zone(cell) {
            Zone::Farmland => country::farmland(&mut site, lot),
            Zone::Woods => country::woods(&mut site, lot),
            zone => blocks::build(&mut site, lot, zone),
        }
    }
    site.placements
}
