//! A generated continent: thousands of placements of a few dozen baked worlds.
//!
//! `map` gives its broad shape, and `layout` puts `piece`s on it: `tile`s on the lowland, `upland`s
//! that rise through them, and the `ground` under both. `worlds` bakes the pieces.

mod cities;
mod ground;
mod haze;
mod layout;
mod map;
mod piece;
mod route;
#[cfg(test)]
mod tests;
mod tile;
mod upland;
mod worlds;

use std::time::Duration;

use anyhow::Context;
use farfield_core::Placement;
use farfield_core::glam::DVec3;
use farfield_core::stream::WorldId;
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, RenderOptions, Scene, SimulationState};

use self::layout::Layout;
use self::piece::Kind;
pub(crate) use self::piece::Size;
use self::tile::Tile;
use self::worlds::Baked;
use crate::viewer::{Demo, Framing, Simulation};

/// The ground sinks by this share of the camera's height. That is a small part of a pixel, and
/// keeps the depth buffer from confusing it with the fields that lie on it.
const GROUND_SINK: f64 = 1e-4;

/// The continent's layout and baked worlds. The middle of its capital is at the origin, and the
/// streets of all its towns are at y = 0.
pub(crate) struct Continent {
    layout: Layout,
    worlds: Vec<Baked>,
    /// The ground sheet, once the continent has been added to a scene.
    ground: Option<PlacedWorld>,
}

#[derive(Clone, Copy)]
struct PlacedWorld {
    id: WorldId,
    placement: Placement,
}

impl Continent {
    /// Lays the continent out, and bakes those of its worlds that are not in the cache.
    pub(crate) fn load(size: Size, jobs: &Jobs) -> anyhow::Result<Self> {
        let layout = Layout::new(size);
        Ok(Self { worlds: worlds::load(&layout, jobs)?, layout, ground: None })
    }

    /// The continent's tour, which starts in a street of the capital.
    pub(crate) fn framing(&self) -> Framing {
        route::framing(&self.layout)
    }

    /// Makes a demo of the capital's centre. The continent, as the demo's simulation, then adds all
    /// the other placements.
    pub(crate) fn demo(&self) -> Demo {
        let centre = self.worlds.iter().find(|baked| baked.piece.kind == Kind::Tile(Tile::Centre));
        let Baked { path, world, .. } = centre.expect("every land has a capital");
        let mut demo = Demo::new("continent", path.clone(), world.clone(), self.framing());
        demo.tours = true;
        demo
    }

    /// Adds every placement to a scene, except the capital's centre if that is there already.
    pub(crate) fn add_to(
        &mut self,
        scene: &mut Scene,
        centre: Option<WorldId>,
    ) -> anyhow::Result<()> {
        for Baked { piece, path, world } in &self.worlds {
            let mut shared = centre.filter(|_| piece.kind == Kind::Tile(Tile::Centre));
            let is_there = shared.is_some();
            let placements = self.layout.placements[piece].iter();
            for &placement in placements.filter(|it| !is_there || it.translation != DVec3::ZERO) {
                let id = match shared {
                    Some(id) => scene.add_placement(id, placement).map(|_| id),
                    None => scene.add_world(world.clone(), placement),
                };
                let id = id.with_context(|| format!("cannot place {}", path.display()))?;
                shared = Some(id);
                if piece.kind == Kind::Ground {
                    self.ground = Some(PlacedWorld { id, placement });
                }
            }
        }
        Ok(())
    }
}

impl Simulation for Continent {
    fn begin(&mut self, scene: &mut Scene, _: &Gpu) -> anyhow::Result<()> {
        let centre = scene.streamer().worlds().next().map(|world| world.id());
        self.add_to(scene, centre)
    }

    fn advance(&mut self, _: &mut SimulationState<'_>, _: Duration, _: &Jobs) {}

    fn follow_camera(
        &mut self,
        eye: DVec3,
        scene: &mut Scene,
        options: &mut RenderOptions,
    ) -> anyhow::Result<()> {
        let height = eye.y.max(0.0);
        scene.environment.haze_per_metre = haze::haze_per_metre(height, self.layout.size);
        options.shadow_distance = haze::shadow_distance(height);
        if let Some(PlacedWorld { id, mut placement }) = self.ground {
            placement.translation.y -= (GROUND_SINK * height).floor();
            scene.set_placement(id, placement)?;
        }
        Ok(())
    }
}
