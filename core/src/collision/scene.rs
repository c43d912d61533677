//! The placements of worlds, with their hidden objects, and the game's bodies.

use glam::{DAffine3, DMat3};

use super::line::Line;
use super::movable::{Key, Movable};
use super::{Bodies, Body, CollisionError, CollisionWorld};
use crate::{Bounds, ObjectId, Placement, PlacementId};

/// Everything that can be hit: placements of worlds, and bodies.
///
/// A query reads no file, takes no lock and allocates nothing, so any number of threads can ask at
/// once. It sees every change that was made before it.
#[derive(Clone, Debug, Default)]
pub struct CollisionScene {
    pub(super) placements: Movable<PlacedWorld>,
    pub(super) bodies: Bodies,
}

#[derive(Clone, Debug)]
pub(super) struct PlacedWorld {
    pub(super) world: CollisionWorld,
    pub(super) placement: Placement,
    pub(super) rotation: DMat3,
    /// A bit for each object, up to the last that was ever hidden.
    hidden: Vec<u64>,
}

impl CollisionScene {
    /// A scene with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Places a world. All its placements share its memory.
    ///
    /// # Errors
    /// If the placement is degenerate, or there are [too many](PlacementId::MAX).
    pub fn add_placement(
        &mut self,
        world: &CollisionWorld,
        placement: Placement,
    ) -> Result<PlacementId, CollisionError> {
        let id = self.placements.vacant_key().into();
        self.insert_placement(id, world, placement)?;
        Ok(id)
    }

    /// Places a world under an id that exists already. That serves two purposes:
    ///
    /// - With an id of this scene, it swaps in another region of the same world. The hidden objects
    ///   stay hidden.
    /// - With an id from a streamer or from placed forests, it makes hits name the placements as
    ///   they do. All ids of the scene must then come from there.
    ///
    /// # Errors
    /// If the id has been removed from this scene or a later id has replaced it, the placement is
    /// degenerate, or there are [too many](PlacementId::MAX).
    pub fn insert_placement(
        &mut self,
        id: PlacementId,
        world: &CollisionWorld,
        placement: Placement,
    ) -> Result<(), CollisionError> {
        placement.check().map_err(|_| CollisionError::Placement)?;
        if id.index() >= PlacementId::MAX {
            return Err(CollisionError::TooMany(PlacementId::MAX));
        }
        if self.placements.is_stale(id.into()) {
            return Err(CollisionError::UnknownPlacement);
        }
        let hidden = self.placements.remove(id.into()).map(|old| old.hidden).unwrap_or_default();
        let rotation = rotation_of(&placement);
        let placed = PlacedWorld { world: world.clone(), placement, rotation, hidden };
        let bounds = placed.bounds();
        self.placements.insert(id.into(), placed, bounds);
        Ok(())
    }

    /// Moves a placement.
    ///
    /// # Errors
    /// If the placement has been removed, or `to` is degenerate.
    pub fn move_placement(&mut self, id: PlacementId, to: Placement) -> Result<(), CollisionError> {
        to.check().map_err(|_| CollisionError::Placement)?;
        let placed = self.placements.get_mut(id.into()).ok_or(CollisionError::UnknownPlacement)?;
        (placed.placement, placed.rotation) = (to, rotation_of(&to));
        let bounds = placed.bounds();
        self.placements.set_bounds(id.into(), bounds);
        Ok(())
    }

    /// Removes a placement, and returns whether it existed.
    pub fn remove_placement(&mut self, id: PlacementId) -> bool {
        self.placements.remove(id.into()).is_some()
    }

    /// A placement's world and transform, or `None` if it has been removed.
    pub fn placement(&self, id: PlacementId) -> Option<(&CollisionWorld, &Placement)> {
        self.placements.get(id.into()).map(|placed| (&placed.world, &placed.placement))
    }

    /// The ids of the placements, in the order of their indices.
    pub fn placements(&self) -> impl Iterator<Item = PlacementId> {
        self.placements.iter().map(|(key, _)| key.into())
    }

    /// Hides an object in one placement, so that queries pass through it, or shows it again.
    ///
    /// # Errors
    /// If the scene has no such placement, or its world has no such object.
    pub fn set_hidden_in(
        &mut self,
        placement: PlacementId,
        object: ObjectId,
        hidden: bool,
    ) -> Result<(), CollisionError> {
        let placed = self.placements.get_mut(placement.into());
        let placed = placed.ok_or(CollisionError::UnknownPlacement)?;
        if object.0 >= placed.world.0.objects {
            return Err(CollisionError::UnknownObject(object));
        }
        if placed.is_hidden(object) != hidden {
            let word = object.index() / 64;
            placed.hidden.resize(placed.hidden.len().max(word + 1), 0);
            placed.hidden[word] ^= 1 << (object.0 % 64);
        }
        Ok(())
    }

    /// Whether an object has been [hidden](Self::set_hidden_in) in a placement.
    pub fn is_hidden_in(&self, placement: PlacementId, object: ObjectId) -> bool {
        self.placements.get(placement.into()).is_some_and(|placed| placed.is_hidden(object))
    }

    /// The objects that are hidden in a placement, in the order of their ids.
    pub fn hidden_objects(&self, placement: PlacementId) -> impl Iterator<Item = ObjectId> {
        let words = self.placements.get(placement.into()).map_or(&[][..], |it| &it.hidden);
        words.iter().zip(0..).filter(|(word, _)| **word != 0).flat_map(|(&word, index)| {
            (0..64)
                .filter(move |bit| word >> bit & 1 != 0)
                .map(move |bit| ObjectId(64 * index + bit))
        })
    }

    /// A body with an object's shape and layers, at the object's place in the scene. To make the
    /// object movable, hide it and [add](Bodies::add) the body.
    ///
    /// # Errors
    /// If the scene has no such placement, or as for [`CollisionWorld::body_of`].
    pub fn body_of(
        &self,
        placement: PlacementId,
        object: ObjectId,
    ) -> Result<Body, CollisionError> {
        let placed =
            self.placements.get(placement.into()).ok_or(CollisionError::UnknownPlacement)?;
        let body = placed.world.body_of(object)?;
        Ok(Body { transform: placed.scene_from_world() * body.transform, ..body })
    }

    /// The game's own bodies.
    pub fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    /// The game's own bodies, to add, move and remove.
    pub fn bodies_mut(&mut self) -> &mut Bodies {
        &mut self.bodies
    }
}

impl PlacedWorld {
    #[inline]
    pub(super) fn is_hidden(&self, object: ObjectId) -> bool {
        self.hidden.get(object.index() / 64).is_some_and(|word| word >> (object.0 % 64) & 1 != 0)
    }

    pub(super) fn scene_from_world(&self) -> DAffine3 {
        self.placement.to_affine()
    }

    /// A line of the scene in the world's own space, where lengths are divided by the scale.
    #[inline]
    pub(super) fn own_line(&self, line: &Line) -> Line {
        let (back, scale) = (self.rotation.transpose(), f64::from(self.placement.scale));
        Line {
            origin: back * (line.origin - self.placement.translation) / scale,
            direction: back * line.direction,
            radius: line.radius / scale,
            goal: line.goal,
        }
    }

    /// A world of which nothing was read is a point.
    fn bounds(&self) -> Bounds {
        let placed = self.world.bounds().transformed(self.scene_from_world());
        if placed.is_valid() { placed } else { Bounds::around([self.placement.translation]) }
    }
}

fn rotation_of(placement: &Placement) -> DMat3 {
    DMat3::from_quat(placement.rotation.as_dquat().normalize())
}

impl From<PlacementId> for Key {
    fn from(PlacementId { index, generation }: PlacementId) -> Self {
        Self { index, generation }
    }
}

impl From<Key> for PlacementId {
    fn from(Key { index, generation }: Key) -> Self {
        Self { index, generation }
    }
}
