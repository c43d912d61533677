//! Dynamic objects: meshes that a game adds, moves and removes while it runs.
//!
//! A [`Model`] is what an object looks like. It is made from triangles in memory, or
//! [read](crate::file::World::read_model) from a world file. [`DynamicObjects`] holds models and the
//! objects that show them, and notes what changes, so that a renderer uploads only that.
//!
//! ```
//! use farfield_core::asset::Material;
//! use farfield_core::dynamic::{DynamicObjects, Model, ModelPart};
//! use farfield_core::glam::{DAffine3, DVec3, Vec3};
//!
//! let wall = Model::new(&[ModelPart::cuboid(Vec3::new(4.0, 3.0, 1.0), Material::default())])?;
//! let mut objects = DynamicObjects::new();
//! let wall = objects.add_model(wall);
//! let built = objects.add(wall, DAffine3::from_translation(DVec3::new(20.0, 1.5, 0.0)))?;
//! objects.set_transform(built, DAffine3::from_translation(DVec3::new(24.0, 1.5, 0.0)))?;
//! # Ok::<(), farfield_core::dynamic::DynamicError>(())
//! ```

mod error;
mod lifting;
#[doc(hidden)]
pub mod mirror;
mod model;
mod objects;
mod part;
mod slots;
#[cfg(test)]
mod tests;
mod texture;

pub use error::DynamicError;
pub use lifting::PlacedModel;
pub use model::Model;
pub(crate) use model::{ModelMesh, Piece};
pub use objects::{DynamicId, DynamicObjects, ModelId};
pub use part::{ModelLod, ModelPart};
pub use texture::ModelTexture;
