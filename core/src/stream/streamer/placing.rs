//! The streamer's placements: adding, moving and removing them, and selecting from them.

use farfield_jobs::Jobs;

use super::Streamer;
use crate::select::{Effort, Landscape, Scope, SelectOptions, Viewer, select_viewers};
use crate::stream::lights::LightQuery;
use crate::stream::{BakedLights, StreamError, StreamedWorld, WorldId};
use crate::{Bounds, Camera, Placement, PlacementId};

/// The box around up to so many placements is worked out exactly at each call.
const FEW_PLACEMENTS: usize = 64;

impl Streamer {
    /// Places a world once more. The new placement shares the world's index and assets, and costs
    /// nothing in the budget but the detail that its own surroundings need.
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
    /// If it has been removed, or the new one is degenerate.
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

    /// Removes a placement, and says whether it was there. A world without placements keeps its
    /// coarsest level in memory.
    pub fn remove_placement(&mut self, id: PlacementId) -> bool {
        self.unseen_change = true;
        self.placements.remove(id).is_some()
    }

    /// Which world a placement is of, and where it is.
    pub fn placement(&self, id: PlacementId) -> Option<(&StreamedWorld, &Placement)> {
        let entry = self.placements.get(id)?;
        Some((self.world(WorldId(entry.forest))?, &entry.placement))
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

    /// Brings each viewer's cut through all placements up to date with what is resident, on as many
    /// threads as pay. The options should be [its own](Self::select_options), but for `list_ids`.
    ///
    /// # Errors
    /// As for [`PlacedForests::select`](crate::select::PlacedForests::select).
    pub fn select(
        &self,
        jobs: &Jobs,
        viewers: &mut [Viewer],
        options: &SelectOptions,
    ) -> Result<Effort, StreamError> {
        let landscape = Landscape {
            placements: &self.placements,
            forests: &self.residency.worlds,
            scope: Scope::All,
        };
        Ok(select_viewers(jobs, landscape, viewers, options)?)
    }

    /// What the last update's own selection cost.
    pub fn select_effort(&self) -> Effort {
        self.demand.effort
    }

    /// Replaces `lights` with the worlds' own, for these cameras.
    ///
    /// A world that has only its first placement gives all its lights. Any other gives its
    /// directional lights once, turned as its first placement is or last was, and the spots and points of each placement in whose light a
    /// camera may see more than a pixel or two. Those are added from the largest on screen, until
    /// there are `limit` lights.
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

    /// Shows the placements what has become resident or been evicted, and each world whether it has
    /// several.
    pub(super) fn refresh_placements(&mut self) {
        for world in self.residency.worlds.values_mut() {
            world.is_shared = self.placements.count_of(world.id.0) > 1;
            self.placements.refresh(world.id.0, &world.forest);
        }
    }
}
