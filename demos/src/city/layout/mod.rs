//! Where everything stands: a plan of streets and zones, filled in block by block.

mod blocks;
mod circuits;
mod country;
mod district;
mod height_grid;
mod hills;
pub(crate) mod land_cover;
mod lot;
mod parks;
mod plan;
mod site;
mod streets;

use farfield_core::glam::{Vec3Swizzles, vec2};

pub use self::circuits::Circuit;
pub(crate) use self::district::{District, LandUse};
pub(crate) use self::height_grid::HeightGrid;
pub use self::hills::Ground;
pub(crate) use self::lot::Lot;
use self::plan::{Plan, Zone};
pub(crate) use self::site::{Instance, Site};
use super::kit::{Kit, Role};

/// A tile is left out if it lies this many metres deep, where even coarse hills cover its place.
const BURIED_TILE: f32 = 8.0;

/// Lays out a town of about `radius` metres, and the country and hills around it.
pub(super) fn lay_out(kit: &Kit, radius: f32, seed: u64) -> (Vec<Instance>, Ground) {
    let plan = Plan::new(radius, seed);
    let mut site = Site::new(kit, seed);
    streets::build(&mut site, &plan);
    for cell in plan.cells() {
        let lot = plan.block([cell; 2], 0.0);
        match plan.zone(cell) {
            Zone::Farmland => country::farmland(&mut site, lot),
            Zone::Woods => country::woods(&mut site, lot, plan.block([cell; 2], 14.0)),
            _ => blocks::build(&mut site, &plan, cell),
        }
    }
    let ground = Ground::around(plan, seed);
    site.instances.retain(|instance| !is_buried(kit, instance, &ground));
    (site.instances, ground)
}

/// Whether the hills cover an object, so that it is left out. A tile may run on under the foot of
/// the hills, which hides its edge. Nothing else may touch them.
fn is_buried(kit: &Kit, instance: &Instance, ground: &Ground) -> bool {
    let model = &kit.models[instance.model];
    let points = [-0.5, 0.0, 0.5].into_iter().flat_map(|x| [-0.5, 0.0, 0.5].map(|z| vec2(x, z)));
    let heights = points.map(|share| {
        let point = (share * model.shape.footprint).extend(0.0).xzy();
        ground.height(instance.world_from_model.transform_point3(point).xz())
    });
    if model.role <= Role::Land {
        heights.fold(f32::MAX, f32::min) > BURIED_TILE
    } else {
        heights.fold(0.0, f32::max) > 0.0
    }
}
