//! The streamer's placements: adding, moving and removing them, and selecting from them.

use farfield_jobs::Jobs;

use super::Streamer;
use crate::select::{Scene, Scope, SelectOptions, SelectionCost, Viewer, select_viewers};
use crate::stream::lights::LightQuery;
use crate::stream::{BakedLights, StreamError, StreamedWorld, WorldId};
use crate::{Bounds, Camera, Placement, PlacementId};

/// With up to this many placements, [`Streamer::bounds`] computes the exact box at each call.
const FEW_PLACEMENTS: usize = 64;

impl Streamer {
    /// Adds another placement of a world. It shares the world's nodes and assets, so it adds to the
    /// budget only the detail that cameras near it need.
    ///
    /// # Errors
    /// If there is no such world, the placement is degenerate, or there are
    /// [too many](PlacementId::MAX).
    pub fn add_placement(
        &mut self,
        world: WorldId,
        placement: Placement,
    ) -> Result<PlacementId, StreamError> {
        self.change_world(world)?;
        Ok(self.placements.add(world.0, placement)?)
    }

    /// Moves a placement.
    ///
    /// # Errors
    /// If the placement has been removed, or `to` is degenerate.
    pub fn move_placement(&mut self, id: PlacementId, to: Placement) -> Result<(), StreamError> {
        self.placements.set(id, to)?;
        let world = self.placements.get(id).expect("it has just moved").forest;
        let world = self.change_world(WorldId(world))?;
        if world.first_placement == id {
            world.placement = to;
        }
        Ok(())
    }

    /// Moves a world's [first placement](StreamedWorld::first_placement).
    ///
    /// # Errors
    /// If there is no such world, that placement has been removed, or the new one is degenerate.
    pub fn set_placement(&mut self, id: WorldId, placement: Placement) -> Result<(), StreamError> {
        placement.check()?;
        let first = self.world(id).ok_or(StreamError::UnknownWorld)?.first_placement;
        self.move_placement(first, placement)
    }

    /// Removes a placement, and returns whether it existed. A world without placements keeps its
    /// coarsest level in memory.
    pub fn remove_placement(&mut self, id: PlacementId) -> bool {
        self.stats_are_stale = true;
        self.placements.remove(id).is_some()
    }

    /// A placement's world and transform, or `None` if it has been removed.
    pub fn placement(&self, id: PlacementId) -> Option<(&StreamedWorld, &Placement)> {
        let entry = self.placements.get(id)?;
        Some((self.world(WorldId(entry.forest))?, &entry.placement))
    }

    /// The placements of a world, in no particular order. It looks at those of all worlds.
    pub fn placements_of(&self, world: WorldId) -> impl Iterator<Item = PlacementId> {
        self.placements.iter().filter(move |entry| entry.forest == world.0).map(|entry| entry.id)
    }

    /// A box around all placements, which is not valid if there are none.
    pub fn bounds(&self) -> Bounds {
        if self.placements.len() > FEW_PLACEMENTS {
            return self.placements.bounds();
        }
        let boxes = self.placements.iter().map(|entry| {
            let world = &self.residency.worlds[&WorldId(entry.forest)];
            world.file().info().bounds.transformed(entry.placement.to_affine())
        });
        boxes.filter(|bounds| bounds.is_valid()).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Updates each viewer's cut through all placements from the nodes that are resident, on as
    /// many threads as are worthwhile. `options` should equal
    /// [`select_options`](Self::select_options), except for `list_ids`.
    ///
    /// # Errors
    /// As for [`PlacedForests::select`](crate::select::PlacedForests::select).
    pub fn select(
        &self,
        jobs: &Jobs,
        viewers: &mut [Viewer],
        options: &SelectOptions,
    ) -> Result<SelectionCost, StreamError> {
        let scene = Scene {
            placements: &self.placements,
            forests: &self.residency.worlds,
            scope: Scope::All,
        };
        Ok(select_viewers(jobs, scene, viewers, options)?)
    }

    /// The cost of the selection that the last update ran to find what to load.
    pub fn selection_cost(&self) -> SelectionCost {
        self.demand.selection_cost
    }

    /// Replaces `lights` with the worlds' baked lights that these cameras need.
    ///
    /// A world that has only its first placement contributes all its lights. Any other world
    /// contributes its directional lights once, rotated as its first placement is or last was. It
    /// also contributes the spot and point lights of each placement where they may light more than
    /// a pixel or two for some camera. These placements are added from the largest on screen down,
    /// until there are `limit` lights.
    ///
    /// # Errors
    /// If a camera is degenerate.
    pub fn gather_lights(
        &self,
        cameras: &[Camera],
        limit: usize,
        lights: &mut BakedLights,
    ) -> Result<(), StreamError> {
        let (worlds, placements, bias) =
            (&self.residency.worlds, &self.placements, self.select.bias);
        Ok(lights.gather(&LightQuery { worlds, placements, cameras, bias, limit })?)
    }

    /// Tells the placements which nodes have been loaded or evicted, and notes which worlds have
    /// several placements.
    pub(super) fn refresh_placements(&mut self) {
        for world in self.residency.worlds.values_mut() {
            world.is_shared = self.placements.count_of(world.id.0) > 1;
            self.placements.refresh(world.id.0, &world.forest);
        }
    }
}
