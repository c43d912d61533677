//! Dynamic objects that stand in for the baked objects of worlds.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::{DynamicError, DynamicId, DynamicObjects, Model, ModelId};
use crate::{ObjectId, Placement, PlacementId};

/// An object of a world as a model, which [`World::read_model`](crate::file::World::read_model)
/// reads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedModel {
    /// The object's id in its world.
    pub object: ObjectId,
    /// The object's mesh in its own space, without the rotation and the scale that the object has.
    pub model: Model,
    /// The transform from the model's space to the world's own.
    pub world_from_model: DAffine3,
    /// One bit for each layer that the object is in.
    pub layers: u32,
}

/// Which dynamic object stands in for which baked one, in both directions.
#[derive(Debug, Default)]
pub(super) struct Lifted {
    origins: BTreeMap<DynamicId, (PlacementId, ObjectId)>,
    stand_ins: BTreeMap<(PlacementId, ObjectId), DynamicId>,
}

impl Lifted {
    pub(super) fn remove(&mut self, id: DynamicId) {
        if let Some(origin) = self.origins.remove(&id) {
            self.stand_ins.remove(&origin);
        }
    }
}

impl DynamicObjects {
    /// Adds an object where a baked one is in the placement `id`, which is at `placement`. The caller
    /// hides the baked object; a scene's `lift` does both. The model goes with its last object.
    ///
    /// If the baked object has been lifted already, this returns the object that stands in for it.
    ///
    /// # Errors
    /// If the transform is not finite, or there are [too many](Self::MAX) objects.
    pub fn add_lifted(
        &mut self,
        id: PlacementId,
        placement: &Placement,
        baked: &PlacedModel,
    ) -> Result<DynamicId, DynamicError> {
        if let Some(lifted) = self.lifted_as(id, baked.object) {
            return Ok(lifted);
        }
        let model = self.temporary_model(&baked.model);
        let added = self.add(model, placement.to_affine() * baked.world_from_model);
        // A model that other objects show is not removed.
        let lifted = added.inspect_err(|_| _ = self.remove_model(model))?;
        self.set_layers(lifted, baked.layers)?;
        self.lifted.origins.insert(lifted, (id, baked.object));
        self.lifted.stand_ins.insert((id, baked.object), lifted);
        Ok(lifted)
    }

    /// Removes a lifted object, and returns the placement and the baked object that the caller is to
    /// show again. A scene's `put_back` does both.
    ///
    /// # Errors
    /// If the object has been removed, or was not lifted.
    pub fn remove_lifted(
        &mut self,
        id: DynamicId,
    ) -> Result<(PlacementId, ObjectId), DynamicError> {
        self.object(id)?;
        let origin = self.lifted_from(id).ok_or(DynamicError::NotLifted)?;
        self.remove(id);
        Ok(origin)
    }

    /// The placement and the baked object that a dynamic object was lifted from, if it was.
    pub fn lifted_from(&self, id: DynamicId) -> Option<(PlacementId, ObjectId)> {
        self.lifted.origins.get(&id).copied()
    }

    /// The dynamic object that stands in for a baked one, if there is one.
    pub fn lifted_as(&self, placement: PlacementId, object: ObjectId) -> Option<DynamicId> {
        self.lifted.stand_ins.get(&(placement, object)).copied()
    }

    /// Finds or adds a model that goes with its last object. A felled forest so has few models.
    fn temporary_model(&mut self, model: &Model) -> ModelId {
        let known = self.models.iter().find(|(_, it)| it.is_temporary && it.model.is_same(model));
        if let Some((slot, entry)) = known {
            return ModelId { generation: entry.generation, slot };
        }
        let id = self.add_model(model.clone());
        self.models.get_mut(id.slot).expect("it was just added").is_temporary = true;
        id
    }
}
