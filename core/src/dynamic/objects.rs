//! The models and dynamic objects of a scene, and what has changed about them.

use std::fmt;

use glam::{DAffine3, Vec4};

use super::lifting::Lifted;
use super::mirror::{Look, Motion};
use super::slots::{DirtySlots, Slots};
use super::{DynamicError, Model};
use crate::Bounds;
use crate::camera::is_point;

/// No element of a tint, or of a transform's matrix, may be larger than this.
const MAX_MAGNITUDE: f64 = 1e9;

/// Identifies a dynamic object. The id of a removed object never refers to another, and objects that
/// are added later have greater ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DynamicId {
    pub(super) generation: u64,
    pub(super) slot: u32,
}

impl DynamicId {
    /// A number below [`DynamicObjects::MAX`], for indexing a game's own arrays. The index of a
    /// removed object is reused.
    pub const fn index(self) -> usize {
        self.slot as usize
    }
}

/// Identifies a model among those of one [`DynamicObjects`]. The id of a removed model never refers
/// to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelId {
    pub(super) generation: u64,
    pub(super) slot: u32,
}

pub(super) struct ModelEntry {
    pub(super) model: Model,
    pub(super) generation: u64,
    /// The number of objects that show the model.
    pub(super) users: usize,
    /// Whether the model goes with the last of those objects.
    pub(super) is_temporary: bool,
}

/// Each slot is one instance for a renderer.
pub(super) enum Slot {
    /// An object, and the first piece of its model.
    Object(Object),
    /// A further piece of the object in the slot `of`.
    Piece { of: u32, index: u32 },
}

pub(super) struct Object {
    pub(super) generation: u64,
    /// The slot of the object's model.
    pub(super) model: u32,
    pub(super) layers: u32,
    pub(super) transform: DAffine3,
    /// The last update for which the transform was set.
    pub(super) moved_in: u64,
    /// The motion for that update. It is `None` if the object was added or teleported.
    pub(super) motion: Option<Motion>,
    /// The slots of its further pieces.
    pieces: Box<[u32]>,
}

/// Models, and the objects that show them. An object has a transform, layers, a tint and a value for
/// the game's own shaders.
///
/// The same calls in the same order give the same ids.
#[derive(Default)]
pub struct DynamicObjects {
    pub(super) models: Slots<ModelEntry>,
    pub(super) slots: Slots<Slot>,
    /// The look of the object in each slot. It ends after the last slot that has ever had one set.
    pub(super) looks: Vec<Look>,
    pub(super) lifted: Lifted,
    count: usize,
    /// The number of objects and models that have ever been added.
    pub(super) generations: u64,
    /// The number of times that a renderer has taken the changes.
    pub(super) updates: u64,
    /// What the renderer that last took them knows these objects by, or zero.
    pub(super) reader: u64,
    /// The slots whose instances have changed since then, and those whose looks have.
    pub(super) dirty: DirtySlots,
    pub(super) dirty_looks: DirtySlots,
    /// Whether models have come or gone since then, and whether any model's number of users changed.
    pub(super) has_new_models: bool,
    pub(super) has_new_users: bool,
}

impl DynamicObjects {
    /// The most objects that can exist at once. An object counts once for each piece of its model.
    pub const MAX: usize = 1 << 20;

    /// No models and no objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a model. A scene uploads all of it in its next update.
    pub fn add_model(&mut self, model: Model) -> ModelId {
        let generation = self.next_generation();
        self.has_new_models = true;
        let entry = ModelEntry { model, generation, users: 0, is_temporary: false };
        ModelId { generation, slot: self.models.insert(entry) }
    }

    /// Removes a model, and returns it. A scene frees its memory in its next update.
    ///
    /// # Errors
    /// If there is no such model, or objects still show it.
    pub fn remove_model(&mut self, id: ModelId) -> Result<Model, DynamicError> {
        let users = self.entry(id)?.users;
        if users > 0 {
            return Err(DynamicError::ModelInUse(users));
        }
        self.has_new_models = true;
        Ok(self.models.remove(id.slot).expect("it was just found").model)
    }

    /// The model with this id, or `None` if it has been removed.
    pub fn model(&self, id: ModelId) -> Option<&Model> {
        self.entry(id).ok().map(|entry| &entry.model)
    }

    /// All models.
    pub fn models(&self) -> impl Iterator<Item = (ModelId, &Model)> {
        self.models
            .iter()
            .map(|(slot, it)| (ModelId { generation: it.generation, slot }, &it.model))
    }

    /// Adds an object in the first layer. `transform` takes the model's space to the space that
    /// cameras are in. It may be any affine transform, including a mirrored or sheared one.
    ///
    /// # Errors
    /// If there is no such model, the transform is not finite, or there are [too many](Self::MAX)
    /// objects.
    pub fn add(&mut self, model: ModelId, transform: DAffine3) -> Result<DynamicId, DynamicError> {
        check_transform(&transform)?;
        self.check_room(model, 0)?;
        let (generation, moved_in) = (self.next_generation(), self.updates + 1);
        let (motion, pieces) = Default::default();
        let object = Object {
            generation,
            model: model.slot,
            layers: 1,
            transform,
            moved_in,
            motion,
            pieces,
        };
        let id = DynamicId { generation, slot: self.slots.insert(Slot::Object(object)) };
        if let Some(look) = self.looks.get_mut(id.index()) {
            *look = Look::default();
        }
        self.count += 1;
        self.attach_model(id, model.slot);
        Ok(id)
    }

    /// Removes an object, and returns whether it existed. If it was lifted out of a world, the baked
    /// object stays hidden.
    pub fn remove(&mut self, id: DynamicId) -> bool {
        let Ok(model) = self.object(id).map(|object| object.model) else { return false };
        self.free_pieces(id);
        self.release_model(model);
        self.slots.remove(id.slot);
        self.lifted.remove(id);
        self.count -= 1;
        true
    }

    /// Removes all objects. The models that were [added](Self::add_model) stay.
    pub fn clear(&mut self) {
        Vec::from_iter(self.ids()).into_iter().rev().for_each(|id| _ = self.remove(id));
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether an object still exists.
    pub fn contains(&self, id: DynamicId) -> bool {
        self.object(id).is_ok()
    }

    /// All objects, in the order of their [indices](DynamicId::index).
    pub fn ids(&self) -> impl Iterator<Item = DynamicId> {
        self.slots.iter().filter_map(|(slot, it)| match it {
            Slot::Object(object) => Some(DynamicId { generation: object.generation, slot }),
            Slot::Piece { .. } => None,
        })
    }

    /// An object's transform, exactly as it was set, or `None` if the object has been removed.
    pub fn transform(&self, id: DynamicId) -> Option<DAffine3> {
        self.object(id).ok().map(|object| object.transform)
    }

    /// Moves an object. Setting the transform that it has is no change, and uploads nothing.
    ///
    /// # Errors
    /// If the object has been removed, or the transform is not finite.
    pub fn set_transform(
        &mut self,
        id: DynamicId,
        transform: DAffine3,
    ) -> Result<(), DynamicError> {
        check_transform(&transform)?;
        let update = self.updates + 1;
        let object = self.object_mut(id)?;
        if object.transform == transform {
            return Ok(());
        }
        if std::mem::replace(&mut object.moved_in, update) != update {
            object.motion = Some(Motion::NONE);
        }
        if let Some(motion) = &mut object.motion {
            motion.add_step(&object.transform, &transform);
        }
        object.transform = transform;
        self.mark(id.slot, false);
        Ok(())
    }

    /// Like [`set_transform`](Self::set_transform) for a jump: the object has no motion vectors in
    /// the next frame.
    ///
    /// # Errors
    /// As for [`set_transform`](Self::set_transform).
    pub fn teleport(&mut self, id: DynamicId, transform: DAffine3) -> Result<(), DynamicError> {
        self.set_transform(id, transform)?;
        let update = self.updates + 1;
        let object = self.object_mut(id)?;
        (object.moved_in, object.motion) = (update, None);
        Ok(())
    }

    /// A box around an object, or `None` if it has been removed.
    pub fn bounds(&self, id: DynamicId) -> Option<Bounds> {
        let object = self.object(id).ok()?;
        Some(self.models.get(object.model)?.model.bounds().transformed(object.transform))
    }

    /// The model that an object shows, or `None` if the object has been removed.
    pub fn model_of(&self, id: DynamicId) -> Option<ModelId> {
        let slot = self.object(id).ok()?.model;
        Some(ModelId { generation: self.models.get(slot)?.generation, slot })
    }

    /// Makes an object show another model, as when a wall becomes a ruin. It keeps its id.
    ///
    /// # Errors
    /// If the object or the model has been removed, or there is no room for the model's pieces.
    pub fn set_model(&mut self, id: DynamicId, model: ModelId) -> Result<(), DynamicError> {
        let Object { model: old, ref pieces, .. } = *self.object(id)?;
        self.check_room(model, 1 + pieces.len())?;
        if old != model.slot {
            self.free_pieces(id);
            self.release_model(old);
            self.attach_model(id, model.slot);
        }
        Ok(())
    }

    /// One bit for each layer that an object is in, or `None` if it has been removed.
    pub fn layers(&self, id: DynamicId) -> Option<u32> {
        self.object(id).ok().map(|object| object.layers)
    }

    /// Sets an object's layers. In no layer it is not drawn, casts no shadow and cannot be picked.
    ///
    /// # Errors
    /// If the object has been removed.
    pub fn set_layers(&mut self, id: DynamicId, layers: u32) -> Result<(), DynamicError> {
        if std::mem::replace(&mut self.object_mut(id)?.layers, layers) != layers {
            self.mark(id.slot, false);
        }
        Ok(())
    }

    /// An object's [tint](Self::set_tint), or `None` if it has been removed.
    pub fn tint(&self, id: DynamicId) -> Option<Vec4> {
        self.contains(id).then(|| self.look(id.slot).tint)
    }

    /// Sets the linear colour and alpha that multiply an object's base colour. The alpha matters
    /// only to blended and cut-out materials. The default is white and opaque.
    ///
    /// # Errors
    /// If the object has been removed, or the tint is negative or not finite.
    pub fn set_tint(&mut self, id: DynamicId, tint: Vec4) -> Result<(), DynamicError> {
        if !(is_in_range(tint) && tint.min_element() >= 0.0) {
            return Err(DynamicError::OutOfRange("a tint must be from 0 to 1e9"));
        }
        self.set_look(id, Look { tint, ..self.look(id.slot) })
    }

    /// An object's [value](Self::set_value), or `None` if it has been removed.
    pub fn value(&self, id: DynamicId) -> Option<Vec4> {
        self.contains(id).then(|| self.look(id.slot).value)
    }

    /// Sets four numbers that the game's own shaders can read for an object, such as how far it has
    /// dissolved. The default is zero.
    ///
    /// # Errors
    /// If the object has been removed, or the value is not finite.
    pub fn set_value(&mut self, id: DynamicId, value: Vec4) -> Result<(), DynamicError> {
        if !value.is_finite() {
            return Err(DynamicError::OutOfRange("an object's value must be finite"));
        }
        self.set_look(id, Look { value, ..self.look(id.slot) })
    }

    pub(super) fn look(&self, slot: u32) -> Look {
        self.looks.get(slot as usize).copied().unwrap_or_default()
    }

    fn set_look(&mut self, id: DynamicId, look: Look) -> Result<(), DynamicError> {
        self.object(id)?;
        if self.look(id.slot) != look {
            self.looks.resize(self.looks.len().max(id.index() + 1), Look::default());
            self.looks[id.index()] = look;
            self.mark(id.slot, true);
        }
        Ok(())
    }

    fn next_generation(&mut self) -> u64 {
        self.generations += 1;
        self.generations
    }

    fn entry(&self, id: ModelId) -> Result<&ModelEntry, DynamicError> {
        let entry = self.models.get(id.slot).filter(|entry| entry.generation == id.generation);
        entry.ok_or(DynamicError::UnknownModel)
    }

    pub(super) fn object(&self, id: DynamicId) -> Result<&Object, DynamicError> {
        match self.slots.get(id.slot) {
            Some(Slot::Object(object)) if object.generation == id.generation => Ok(object),
            _ => Err(DynamicError::UnknownObject),
        }
    }

    fn object_mut(&mut self, id: DynamicId) -> Result<&mut Object, DynamicError> {
        match self.slots.get_mut(id.slot) {
            Some(Slot::Object(object)) if object.generation == id.generation => Ok(object),
            _ => Err(DynamicError::UnknownObject),
        }
    }

    /// Checks that an object of a model would fit, once `freed` slots have been given up.
    fn check_room(&self, model: ModelId, freed: usize) -> Result<(), DynamicError> {
        let fits = self.slots.used() - freed + self.entry(model)?.model.pieces.len() <= Self::MAX;
        fits.then_some(()).ok_or(DynamicError::TooManyObjects)
    }

    /// Notes a change to the looks of all an object's pieces, or else to their instances.
    fn mark(&mut self, slot: u32, is_look: bool) {
        let dirty = if is_look { &mut self.dirty_looks } else { &mut self.dirty };
        dirty.mark(slot);
        if let Some(Slot::Object(object)) = self.slots.get(slot) {
            object.pieces.iter().for_each(|&piece| dirty.mark(piece));
        }
    }

    /// Makes an object show a model, and gives it a slot for each further piece.
    fn attach_model(&mut self, id: DynamicId, model: u32) {
        let entry = self.models.get_mut(model).expect("the caller has found it");
        (entry.users, self.has_new_users) = (entry.users + 1, true);
        let further = 1..entry.model.pieces.len() as u32;
        let pieces =
            further.map(|index| self.slots.insert(Slot::Piece { of: id.slot, index })).collect();
        let object = self.object_mut(id).expect("the caller has found it");
        (object.model, object.pieces) = (model, pieces);
        self.mark(id.slot, false);
        self.mark(id.slot, true);
    }

    fn free_pieces(&mut self, id: DynamicId) {
        self.mark(id.slot, false);
        let object = self.object_mut(id).expect("the caller has found it");
        std::mem::take(&mut object.pieces).iter().for_each(|&piece| _ = self.slots.remove(piece));
    }

    fn release_model(&mut self, model: u32) {
        let entry = self.models.get_mut(model).expect("a model lasts as long as its objects");
        (entry.users, self.has_new_users) = (entry.users - 1, true);
        if entry.users == 0 && entry.is_temporary {
            self.models.remove(model);
            self.has_new_models = true;
        }
    }
}

impl fmt::Debug for DynamicObjects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("DynamicObjects"))
            .field("models", &self.models.used())
            .field("objects", &self.count)
            .finish_non_exhaustive()
    }
}

fn is_in_range(numbers: Vec4) -> bool {
    numbers.abs().cmple(Vec4::splat(MAX_MAGNITUDE as f32)).all()
}

fn check_transform(transform: &DAffine3) -> Result<(), DynamicError> {
    let elements = transform.matrix3.to_cols_array();
    let fits =
        elements.iter().all(|it| it.abs() <= MAX_MAGNITUDE) && is_point(transform.translation);
    fits.then_some(()).ok_or(DynamicError::OutOfRange(
        "a transform needs a position within 1e18 m, and a scale of at most 1e9",
    ))
}
