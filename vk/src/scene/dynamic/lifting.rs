//! Turns baked objects into dynamic ones, and back.

use farfield_core::dynamic::{DynamicId, PlacedModel};
use farfield_core::select::SelectError;
use farfield_core::stream::{StreamError, StreamedWorld};
use farfield_core::{ObjectId, Placement, PlacementId};

use crate::error::{Error, Result};
use crate::scene::Scene;

impl Scene {
    /// Lifts a baked object out of a placement: hides it there, and adds a dynamic object with the
    /// same look, place and layers. Both take effect in the next update, whether or not the object is
    /// in memory. If it has been lifted already, this returns the same id again.
    ///
    /// It blocks while it [reads](farfield_core::file::World::read_model) the object from the world's
    /// source. To read ahead or on another thread, use [`lift_model`](Self::lift_model).
    ///
    /// # Errors
    /// If the scene has no such placement, its world has no such object, the object has no mesh, the
    /// source fails, or there are too many dynamic objects.
    pub fn lift(&mut self, placement: PlacementId, object: ObjectId) -> Result<DynamicId> {
        let (world, _) = self.placement_of(placement, object)?;
        if let Some(lifted) = self.objects.lifted_as(placement, object) {
            return self.set_hidden_in(placement, object, true).map(|()| lifted);
        }
        let read = world.file().read_model(object);
        let read = read.map_err(|cause| Error::UnreadableObject(object, cause.to_string()))?;
        let baked = read.ok_or(Error::NoMesh(object))?;
        self.lift_model(placement, &baked)
    }

    /// Like [`lift`](Self::lift), for an object that has been read from the placement's world. It
    /// reads nothing.
    ///
    /// # Errors
    /// If the scene has no such placement, its world has no such object, or there are too many dynamic
    /// objects.
    pub fn lift_model(&mut self, placement: PlacementId, baked: &PlacedModel) -> Result<DynamicId> {
        let (_, &transform) = self.placement_of(placement, baked.object)?;
        let lifted = self.objects.add_lifted(placement, &transform, baked)?;
        self.set_hidden_in(placement, baked.object, true)?;
        Ok(lifted)
    }

    /// Removes a [lifted](Self::lift) object and shows the baked one again, both in the next update.
    /// If its placement has been removed, the object just goes.
    ///
    /// # Errors
    /// If the object has been removed, or was not lifted.
    pub fn put_back(&mut self, lifted: DynamicId) -> Result<()> {
        let (placement, object) = self.objects.remove_lifted(lifted)?;
        match self.streamer.placement(placement) {
            Some(_) => self.set_hidden_in(placement, object, false),
            None => Ok(()),
        }
    }

    /// The device memory that models and dynamic objects took after the last update, with the unused
    /// room in their pages and their staging buffers. It is not part of the streaming budget.
    pub fn dynamic_bytes(&self) -> u64 {
        self.gpu_dynamic.bytes()
    }

    /// A placement's world and transform, if that world has the object.
    pub(in crate::scene) fn placement_of(
        &self,
        placement: PlacementId,
        object: ObjectId,
    ) -> Result<(&StreamedWorld, &Placement)> {
        let unknown = StreamError::from(SelectError::UnknownPlacement);
        let (world, transform) = self.streamer.placement(placement).ok_or(unknown)?;
        let has_object = object.0 < world.file().info().objects;
        has_object.then_some((world, transform)).ok_or(Error::UnknownObject(object))
    }
}
