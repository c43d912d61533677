//! Finds the nodes that the cameras need, by one selection over all placements in every direction.
//!
//! A world's placements share its nodes, so a node is needed when any of them needs it.

use ahash::AHashMap;
use farfield_jobs::Jobs;
use glam::{DVec3, UVec2};

use super::rank::Observer;
use super::residency::Worlds;
use super::{StreamMode, WorldId};
use crate::select::{
    Placements, Scene, Scope, SelectError, SelectOptions, SelectionCost, View, Viewer,
    select_viewers,
};
use crate::{Camera, NodeId, PlacementId};

/// A node that is open in a placement, or would be if it were resident.
#[derive(Clone, Copy, Debug)]
pub(super) struct NeededNode {
    pub(super) world: WorldId,
    pub(super) node: NodeId,
    pub(super) placement: PlacementId,
}

/// The inputs of [`Demand::select`].
pub(super) struct DemandInput<'a> {
    pub(super) worlds: &'a Worlds,
    pub(super) placements: &'a Placements,
    pub(super) observers: &'a [Observer],
    pub(super) select: SelectOptions,
    pub(super) mode: StreamMode,
}

/// The nodes that the cameras need, with the viewer that selects them.
#[derive(Debug, Default)]
pub(super) struct Demand {
    viewer: Viewer,
    views: Vec<View>,
    pub(super) opened: Vec<NeededNode>,
    pub(super) wanted: Vec<NeededNode>,
    pub(super) selection_cost: SelectionCost,
    /// At full detail only one placement of each world is selected: the one nearest to a camera.
    /// This lists those placements.
    nearest: Vec<PlacementId>,
    /// Scratch memory for `find_nearest`: the new list, and each world's nearest placement so far
    /// with its squared distance.
    next_nearest: Vec<PlacementId>,
    best: AHashMap<u32, Nearest>,
}

/// A placement, and the squared distance from its centre to the nearest camera.
#[derive(Clone, Copy, Debug)]
struct Nearest {
    id: PlacementId,
    distance_squared: f64,
}

impl Demand {
    pub(super) fn select(
        &mut self,
        jobs: &Jobs,
        input: &DemandInput<'_>,
    ) -> Result<(), SelectError> {
        let mut options = SelectOptions { list_ids: true, ..input.select };
        self.views.clear();
        if input.mode == StreamMode::AllResident {
            options.full_detail = true;
            self.views.push(View::around(&Camera::looking_at(DVec3::ZERO, DVec3::X, UVec2::ONE)));
        } else {
            self.views
                .extend(input.observers.iter().map(|observer| View::around(&observer.camera)));
        }
        self.viewer.set_views(&self.views)?;
        // A world's root is always loaded, so placements that are far away add no demand. At full
        // detail all placements of a world need the same nodes, so one is enough.
        let scope = if options.full_detail {
            self.find_nearest(input);
            Scope::Only(&self.nearest)
        } else {
            Scope::Near
        };
        let scene = Scene { placements: input.placements, forests: input.worlds, scope };
        self.selection_cost =
            select_viewers(jobs, scene, std::slice::from_mut(&mut self.viewer), &options)?;

        if self.viewer.cut().changed() {
            self.opened.clear();
            self.wanted.clear();
            for lists in self.viewer.cut().lists().into_iter().flatten() {
                let entry = input.placements.get(lists.placement).expect("it was just selected");
                let (world, placement) = (WorldId(entry.forest), entry.id);
                let need = |&node| NeededNode { world, node, placement };
                self.opened.extend(lists.opened.iter().map(need));
                self.wanted.extend(lists.wanted.iter().map(need));
            }
        }
        Ok(())
    }

    /// Whether the last selection found other nodes than the one before.
    pub(super) fn has_changed(&self) -> bool {
        self.viewer.cut().changed()
    }

    /// Finds, for each world, the placement whose centre is nearest to a camera.
    fn find_nearest(&mut self, input: &DemandInput<'_>) {
        // The choice affects only the order of loading, so a valid list is kept once all is loaded.
        let placed = input.worlds.keys().filter(|world| input.placements.count_of(world.0) > 0);
        let slots = self.nearest.iter().map(|&id| input.placements.slot_of(id));
        let is_valid = slots.clone().flatten().count() == self.nearest.len() && slots.is_sorted();
        if self.wanted.is_empty() && is_valid && placed.count() == self.nearest.len() {
            return;
        }
        self.best.clear();
        for entry in input.placements.iter() {
            let centre = input.worlds[&WorldId(entry.forest)].file().info().bounds.centre();
            let centre = entry.placement.to_affine().transform_point3(centre);
            let distances = input.observers.iter().map(|it| it.camera.eye.distance_squared(centre));
            let found =
                Nearest { id: entry.id, distance_squared: distances.fold(f64::MAX, f64::min) };
            let best = self.best.entry(entry.forest).or_insert(found);
            *best = if found.distance_squared < best.distance_squared { found } else { *best };
        }
        self.next_nearest.clear();
        self.next_nearest.extend(self.best.values().map(|best| best.id));
        self.next_nearest.sort_unstable_by_key(|&id| input.placements.slot_of(id));
        if self.next_nearest != self.nearest {
            std::mem::swap(&mut self.next_nearest, &mut self.nearest);
            self.viewer.mark_stale();
        }
    }
}
