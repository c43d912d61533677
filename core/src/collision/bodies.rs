//! Shapes that a game adds, moves and removes while it runs.

use glam::DAffine3;

use super::movable::{Key, Movable};
use super::{CollisionError, Instance, Shape};

/// One body of a collision scene. The id of a removed body never refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub(super) Key);

impl BodyId {
    /// A number below [`Bodies::MAX`], for indexing a game's own arrays. Indices count from zero,
    /// and the index of a removed body is reused.
    pub const fn index(self) -> usize {
        self.0.index as usize
    }
}

/// A shape at a place in the scene, such as a wall that a player has built. It is hit and walked on
/// like a baked object. Nothing moves it but the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Body {
    /// The body's triangles.
    pub shape: Shape,
    /// The transform from the shape's space to the scene's. It may be any affine transform, even
    /// one that mirrors or shears.
    pub transform: DAffine3,
    /// One bit for each layer that the body is in.
    pub layers: u32,
}

impl Body {
    /// A body in the first layer.
    pub fn new(shape: &Shape, transform: DAffine3) -> Self {
        Self { shape: shape.clone(), transform, layers: 1 }
    }

    /// The same body in other layers.
    #[must_use]
    pub fn in_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }
}

/// The bodies of a [`CollisionScene`](super::CollisionScene). The next query sees every change.
#[derive(Clone, Debug, Default)]
pub struct Bodies(pub(super) Movable<PlacedBody>);

#[derive(Clone, Debug)]
pub(super) struct PlacedBody {
    body: Body,
    pub(super) instance: Instance,
}

impl Bodies {
    /// The most bodies that can exist at once.
    pub const MAX: usize = 1 << 24;

    /// Adds a body.
    ///
    /// # Errors
    /// If its transform is not finite or is out of range, or there are [too many](Self::MAX).
    pub fn add(&mut self, body: Body) -> Result<BodyId, CollisionError> {
        if self.len() == Self::MAX {
            return Err(CollisionError::TooMany(Self::MAX));
        }
        let (key, instance) =
            (self.0.vacant_key(), place(&body.shape, body.transform, body.layers)?);
        let bounds = instance.bounds();
        self.0.insert(key, PlacedBody { body, instance }, bounds);
        Ok(BodyId(key))
    }

    /// Moves a body.
    ///
    /// # Errors
    /// If the body has been removed, or the transform is not finite or is out of range. The body
    /// then stays where it was.
    pub fn set_transform(&mut self, id: BodyId, transform: DAffine3) -> Result<(), CollisionError> {
        let PlacedBody { body, instance } =
            self.0.get_mut(id.0).ok_or(CollisionError::UnknownBody)?;
        (*instance, body.transform) = (place(&body.shape, transform, body.layers)?, transform);
        let bounds = instance.bounds();
        self.0.set_bounds(id.0, bounds);
        Ok(())
    }

    /// Puts a body in other layers. In none, nothing hits it.
    ///
    /// # Errors
    /// If the body has been removed.
    pub fn set_layers(&mut self, id: BodyId, layers: u32) -> Result<(), CollisionError> {
        let PlacedBody { body, instance } =
            self.0.get_mut(id.0).ok_or(CollisionError::UnknownBody)?;
        (body.layers, instance.layers) = (layers, layers);
        Ok(())
    }

    /// Removes a body, and returns it if it existed.
    pub fn remove(&mut self, id: BodyId) -> Option<Body> {
        Some(self.0.remove(id.0)?.body)
    }

    /// A body, or `None` if it has been removed.
    pub fn get(&self, id: BodyId) -> Option<&Body> {
        Some(&self.0.get(id.0)?.body)
    }

    /// The bodies, in the order of their [indices](BodyId::index).
    pub fn iter(&self) -> impl Iterator<Item = (BodyId, &Body)> {
        self.0.iter().map(|(key, placed)| (BodyId(key), &placed.body))
    }

    /// The number of bodies.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no bodies.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

fn place(shape: &Shape, transform: DAffine3, layers: u32) -> Result<Instance, CollisionError> {
    let mut instance = Instance::new(shape, transform, 0.0).ok_or(CollisionError::Transform)?;
    instance.layers = layers;
    Ok(instance)
}
