//! All that can be hit in one world, in the world's own space.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ahash::{AHashMap, AHashSet};
use glam::DAffine3;

use super::box_tree::BoxTree;
use super::shape::ShapeBuilder;
use super::{Body, CollisionError, Instance};
use crate::{Bounds, ObjectId};

/// The objects and terrain of a world, or of a region of it, ready to be hit. It comes from
/// [`World::read_collision`](crate::file::World::read_collision), and is queried once it is placed
/// in a [`CollisionScene`](super::CollisionScene).
///
/// It never changes, and clones share its memory. They are equal to each other and to no other.
#[derive(Clone)]
pub struct CollisionWorld(pub(super) Arc<WorldData>);

pub(super) struct WorldData {
    pub(super) tree: BoxTree,
    /// In the order of the tree's leaves.
    pub(super) instances: Vec<Instance>,
    /// The number of objects in the file.
    pub(super) objects: u32,
    bounds: Bounds,
    /// The transforms of the objects that have colliders, whose instances have other transforms.
    frames: AHashMap<ObjectId, DAffine3>,
    /// Indices into `instances`, sorted by object. Only a game that makes bodies of objects needs
    /// them.
    by_object: OnceLock<Vec<u32>>,
}

impl CollisionWorld {
    pub(crate) fn new(
        instances: Vec<Instance>,
        objects: u32,
        frames: AHashMap<ObjectId, DAffine3>,
    ) -> Self {
        let boxes = Vec::from_iter(instances.iter().map(Instance::bounds));
        let (tree, order) = BoxTree::new(boxes.iter().copied());
        let bounds = boxes.into_iter().fold(Bounds::EMPTY, Bounds::union);
        let instances = order.iter().map(|&index| instances[index as usize].clone()).collect();
        let by_object = OnceLock::new();
        Self(Arc::new(WorldData { tree, instances, objects, bounds, frames, by_object }))
    }

    /// The number of objects in the whole world, whether or not they collide.
    pub fn objects(&self) -> u32 {
        self.0.objects
    }

    /// The box around all that was read, in the world's own space. It is not valid if that is
    /// nothing.
    pub fn bounds(&self) -> Bounds {
        self.0.bounds
    }

    /// The memory that the triangles, the heights and their trees take.
    pub fn memory_bytes(&self) -> usize {
        let WorldData { tree, instances, frames, .. } = &*self.0;
        let shapes = AHashSet::from_iter(instances.iter().map(|instance| &instance.shape));
        let shapes: usize = shapes.iter().map(|shape| shape.memory_bytes()).sum();
        let frames = frames.capacity() * size_of::<(ObjectId, DAffine3)>();
        tree.memory_bytes() + size_of_val(&instances[..]) + shapes + frames
    }

    /// A body with an object's shape, layers and place in the world's own space. Its transform is
    /// that of the object's drawn mesh, so that one transform can move both.
    ///
    /// Of an object in several pieces, such as a terrain, it has those that were read.
    ///
    /// # Errors
    /// If there is no such object, or it has nothing that collides in the region that was read.
    pub fn body_of(&self, object: ObjectId) -> Result<Body, CollisionError> {
        let WorldData { instances, objects, frames, by_object, .. } = &*self.0;
        if object.0 >= *objects {
            return Err(CollisionError::UnknownObject(object));
        }
        let object_at = |&index: &u32| instances[index as usize].object;
        let by_object = by_object.get_or_init(|| {
            let mut indices = Vec::from_iter(0..instances.len() as u32);
            indices.sort_by_key(object_at);
            indices
        });
        let from_first = &by_object[by_object.partition_point(|it| object_at(it) < object)..];
        let own = from_first.iter().take_while(|it| object_at(it) == object);
        let pieces = Vec::from_iter(own.map(|&index| &instances[index as usize]));
        let first = pieces.first().ok_or(CollisionError::NoShape(object))?;

        let frame = frames.get(&object).filter(|frame| frame.inverse().is_finite());
        let transform = frame.copied().unwrap_or_else(|| first.transform());
        let shape = if frame.is_none() && pieces.len() == 1 {
            first.shape.clone()
        } else {
            let (mut whole, inverse) = (ShapeBuilder::default(), transform.inverse());
            for piece in &pieces {
                whole.append(&piece.shape, inverse * piece.transform(), Bounds::EVERYWHERE);
            }
            whole.finish()
        };
        Ok(Body { shape, transform, layers: first.layers })
    }
}

impl PartialEq for CollisionWorld {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for CollisionWorld {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("CollisionWorld"))
            .field("instances", &self.0.instances.len())
            .field("bounds", &self.0.bounds)
            .finish_non_exhaustive()
    }
}
