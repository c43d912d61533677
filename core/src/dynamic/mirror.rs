//! What a renderer needs in order to keep a copy of the dynamic objects. It is no part of the API.
//!
//! The copy has an instance for each *slot*, which holds one piece of one object or nothing.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DAffine3, Mat3, Vec3, Vec4};

pub use super::model::{ModelMesh, Piece};
use super::objects::{Object, Slot};
use super::{DynamicId, DynamicObjects};
use crate::Bounds;

/// What shaders know of an object beside its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// See [`DynamicObjects::set_tint`].
    pub tint: Vec4,
    /// See [`DynamicObjects::set_value`].
    pub value: Vec4,
}

impl Default for Look {
    fn default() -> Self {
        Self { tint: Vec4::ONE, value: Vec4::ZERO }
    }
}

/// An object's transform at the previous update, minus its transform now. The difference is small
/// wherever the object is, so single precision holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    /// The difference of the matrices.
    pub axes: Mat3,
    /// The difference of the translations.
    pub offset: Vec3,
}

impl Motion {
    pub(super) const NONE: Self = Self { axes: Mat3::ZERO, offset: Vec3::ZERO };

    pub(super) fn add_step(&mut self, from: &DAffine3, to: &DAffine3) {
        self.axes += (from.matrix3 - to.matrix3).as_mat3();
        self.offset += (from.translation - to.translation).as_vec3();
    }
}

/// What a slot holds.
#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    /// The index of the piece's object.
    pub object: u32,
    /// It differs between the objects that have had that index.
    pub generation: u64,
    /// The index of the object's model: see [`Mirror::models`].
    pub model: usize,
    /// The index of the piece in the model.
    pub piece: usize,
    /// The transform of the model.
    pub transform: &'a DAffine3,
    /// How the object moved for the last update. `None` if it did not, or jumped.
    pub motion: Option<&'a Motion>,
    /// The object's layers.
    pub layers: u32,
}

/// What has changed since a renderer last asked.
#[derive(Debug, Default)]
pub struct Changes {
    /// Whether models have come or gone.
    pub models: bool,
    /// Whether the number of objects of any model has changed.
    pub users: bool,
    /// The runs of slots whose instances have changed.
    pub instances: Vec<Range<usize>>,
    /// The runs of slots whose looks have changed.
    pub looks: Vec<Range<usize>>,
}

/// Which objects a renderer has a copy of. The default is that of a renderer that has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Snapshot {
    reader: u64,
    updates: u64,
    generations: u64,
}

impl Snapshot {
    /// The object that had an index at the time of the snapshot, if it still exists.
    pub fn object(&self, objects: &DynamicObjects, slot: u32) -> Option<DynamicId> {
        let Some(&Slot::Object(Object { generation, .. })) = objects.slots.get(slot) else {
            return None;
        };
        (objects.reader == self.reader && generation <= self.generations)
            .then_some(DynamicId { generation, slot })
    }
}

/// Dynamic objects, as a renderer sees them.
#[derive(Clone, Copy, Debug)]
pub struct Mirror<'a>(pub &'a DynamicObjects);

impl<'a> Mirror<'a> {
    /// Begins an update: writes what has changed since `known`, and returns the new snapshot.
    /// Everything has changed if the objects are others, or another renderer has asked meanwhile.
    pub fn take_changes(
        objects: &mut DynamicObjects,
        known: Snapshot,
        changes: &mut Changes,
    ) -> Snapshot {
        static NEXT_READER: AtomicU64 = AtomicU64::new(1);
        let slots = objects.slots.len();
        objects.dirty.take_runs(slots, &mut changes.instances);
        objects.dirty_looks.take_runs(slots, &mut changes.looks);
        changes.models = std::mem::take(&mut objects.has_new_models);
        changes.users = std::mem::take(&mut objects.has_new_users);
        if known.reader == 0 || (known.reader, known.updates) != (objects.reader, objects.updates) {
            objects.reader = NEXT_READER.fetch_add(1, Ordering::Relaxed);
            (changes.models, changes.users) = (true, true);
            for runs in [&mut changes.instances, &mut changes.looks] {
                runs.clear();
                runs.extend((slots > 0).then_some(0..slots));
            }
        }
        objects.updates += 1;
        let DynamicObjects { reader, updates, generations, .. } = *objects;
        Snapshot { reader, updates, generations }
    }

    /// The number of slots, including free ones.
    pub fn slots(self) -> usize {
        self.0.slots.len()
    }

    /// Whether any object has ever had a look of its own.
    pub fn has_looks(self) -> bool {
        !self.0.looks.is_empty()
    }

    /// Each model's index, its pieces, and the number of its objects.
    pub fn models(self) -> impl Iterator<Item = (usize, &'a [Piece], usize)> {
        self.0.models.iter().map(|(slot, entry)| (slot as usize, &*entry.model.pieces, entry.users))
    }

    /// What a slot holds, or `None` if it is free.
    #[inline]
    pub fn instance(self, slot: usize) -> Option<Instance<'a>> {
        let (slot, piece) = match *self.0.slots.get(slot as u32)? {
            Slot::Object(_) => (slot as u32, 0),
            Slot::Piece { of, index } => (of, index as usize),
        };
        let Slot::Object(object) = self.0.slots.get(slot)? else { return None };
        Some(Instance {
            object: slot,
            generation: object.generation,
            model: object.model as usize,
            piece,
            transform: &object.transform,
            motion: object.motion.as_ref().filter(|_| object.moved_in == self.0.updates),
            layers: object.layers,
        })
    }

    /// The look of an instance's object.
    pub fn look(self, instance: &Instance) -> Look {
        self.0.look(instance.object)
    }

    /// A box around an instance's object, which is empty if the object is in no layer.
    #[inline]
    pub fn bounds(self, instance: &Instance) -> Bounds {
        let entry = self.0.models.get(instance.model as u32).filter(|_| instance.layers != 0);
        entry.map_or(Bounds::EMPTY, |entry| entry.model.bounds().transformed(*instance.transform))
    }
}
