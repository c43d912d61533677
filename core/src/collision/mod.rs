//! Rays, sphere sweeps and walkable ground on the CPU, with no GPU or streamer.
//!
//! A [`CollisionWorld`] holds what can be hit in one world file, or in a region of it. A
//! [`CollisionScene`] places any number of those, hides objects, holds the game's own [`Bodies`],
//! and answers the queries.
//!
//! ```no_run
//! use farfield_core::Placement;
//! use farfield_core::collision::{CollisionScene, Ray, Walkable};
//! use farfield_core::file::World;
//! use farfield_core::glam::DVec3;
//!
//! let town = World::open("town.ffworld")?.read_collision(&farfield_jobs::Jobs::default())?;
//! let mut scene = CollisionScene::new();
//! scene.add_placement(&town, Placement::default())?;
//!
//! let (archer, target) = (DVec3::new(0.0, 2.0, 0.0), DVec3::new(40.0, 1.0, 9.0));
//! if let Some(hit) = scene.cast(&Ray::between(archer, target)) {
//!     println!("{:?} is in the way, {} m on", hit.target, hit.distance);
//! }
//! let foot = scene.ground_below(archer, &Walkable::default());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bodies;
mod box_tree;
#[doc(hidden)]
pub mod bvh;
mod contact;
mod error;
mod height_tile;
mod instance;
mod line;
mod movable;
mod queries;
mod ray;
mod region;
mod scene;
mod shape;
#[cfg(test)]
mod tests;
mod wide;
mod world;

pub use self::bodies::{Bodies, Body, BodyId};
pub use self::error::CollisionError;
pub(crate) use self::height_tile::HeightTile;
pub(crate) use self::instance::Instance;
pub use self::ray::{Hit, Ray, Target, Walkable};
pub use self::region::{PlacedShape, RegionMesh};
pub use self::scene::CollisionScene;
pub use self::shape::Shape;
pub use self::world::CollisionWorld;
