//! A town generated from a seed: towers, terraces, suburbs and works on a river, among fields
//! and hills.
//!
//! `texture` paints the `surface`s, `kit` builds models of them as `shape`s, and `layout` places
//! the models.

pub(crate) mod kit;
pub(crate) mod layout;
mod night;
pub(crate) mod noise;
pub(crate) mod outline;
pub mod props;
pub(crate) mod shape;
pub(crate) mod surface;
#[cfg(test)]
mod tests;
mod texture;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use farfield_bake::{InputError, MaterialId, MeshId, Object, Primitive, Scene, SourceMesh};
use farfield_core::ObjectId;
use farfield_core::glam::{Affine3A, Vec3};
use fastrand::Rng;

use self::kit::{Kit, Model, Role};
use self::layout::Instance;
pub use self::layout::{Circuit, Ground};
use self::shape::Shape;
use self::surface::Surface;
pub(crate) use self::texture::rgb;

/// The material of each surface that has been added to a scene so far.
struct Materials {
    hour: Hour,
    added: BTreeMap<Surface, MaterialId>,
}

/// The time of day at which a town is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hour {
    Day,
    /// Windows and lamps glow, and no car stands in the way of a [`Circuit`].
    Night,
}

/// The size of the town that the demos show unless told otherwise.
pub const DEFAULT_OBJECTS: u32 = 30_000;

/// The most objects that a caller should ask for. Memory and time grow in step with them.
pub const MAX_OBJECTS: u32 = 1_000_000;

/// Where everything in a town stands.
///
/// It is centred on the origin, with its roads at y = 0. An avenue follows the x axis from hill
/// to hill, and is clear from 2 m up for 4 m to either side.
pub struct Town {
    pub ground: Ground,
    hour: Hour,
    seed: u64,
    /// The number of objects that was asked for.
    objects: u32,
    kit: Kit,
    instances: Vec<Instance>,
}

impl Town {
    /// Lays out a town with exactly `objects` objects by day. At night it lacks some of its cars.
    pub fn new(hour: Hour, objects: u32, seed: u64) -> Self {
        let mut kit = Kit::new();
        let (mut instances, ground) = place(&kit, objects, seed);
        if hour == Hour::Night {
            night::light_lamps(&mut kit);
            night::clear_lanes(&kit, &mut instances, &ground);
        }
        Self { ground, hour, seed, objects, kit, instances }
    }

    /// A name that is different for every town, for the cache.
    pub fn name(&self) -> String {
        let kind = if self.hour == Hour::Day { "city" } else { "night" };
        format!("{kind}-{}-{}-{}", env!("CARGO_PKG_VERSION"), self.objects, self.seed)
    }

    /// Its objects, each named for its kind, such as `StreetLamp`. The last is the `Terrain`.
    ///
    /// # Errors
    /// If a scene cannot hold that many objects.
    pub fn scene(&self) -> Result<Scene, InputError> {
        let mut scene = assemble(&self.kit, &self.instances, self.hour)?;
        self.ground.add_to(&mut scene)?;
        Ok(scene)
    }

    /// The primitives of each distinct mesh of the town's [`scene`](Self::scene), except the terrain.
    pub(crate) fn distinct_primitives(&self) -> Result<Vec<Primitive>, InputError> {
        let (mut scene, mut all) = (Scene::new(), Vec::new());
        let mut materials = Materials { hour: self.hour, added: BTreeMap::new() };
        for model in BTreeSet::from_iter(self.instances.iter().map(|instance| instance.model)) {
            all.extend(primitives(&mut scene, &self.kit.models[model].shape, &mut materials)?);
        }
        Ok(all)
    }

    /// The objects of the town's [`scene`](Self::scene), except the terrain.
    pub fn things(&self) -> impl Iterator<Item = Thing<'_>> {
        (0..).zip(&self.instances).map(|(id, instance)| Thing {
            id: ObjectId(id),
            model: &self.kit.models[instance.model],
            world_from_model: instance.world_from_model,
        })
    }
}

/// One object of a [`Town`].
#[derive(Clone, Copy)]
pub struct Thing<'a> {
    pub id: ObjectId,
    model: &'a Model,
    world_from_model: Affine3A,
}

impl Thing<'_> {
    pub fn is_building(&self) -> bool {
        self.model.role == Role::Building
    }

    /// Its triangles, counter-clockwise from outside, and whether each is water.
    pub fn triangles(&self) -> impl Iterator<Item = ([Vec3; 3], bool)> {
        let is_mirrored = self.world_from_model.matrix3.determinant() < 0.0;
        self.model.shape.parts.iter().flat_map(move |(&surface, part)| {
            part.indices.as_chunks().0.iter().map(move |&[a, b, c]| {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|at| {
                    self.world_from_model.transform_point3(part.vertices[at as usize].position)
                });
                (corners, surface == Surface::Water)
            })
        })
    }
}

/// The [`scene`](Town::scene) of a town by day.
///
/// # Errors
/// If a scene cannot hold that many objects.
pub fn generate(objects: u32, seed: u64) -> Result<Scene, InputError> {
    Town::new(Hour::Day, objects, seed).scene()
}

/// The ground of the town that [`generate`] makes from the same arguments.
pub fn ground(objects: u32, seed: u64) -> Ground {
    Town::new(Hour::Day, objects, seed).ground
}

/// Grows the town until it has at least `objects` objects, counting its ground as one, and then
/// drops the surplus.
fn place(kit: &Kit, objects: u32, seed: u64) -> (Vec<Instance>, Ground) {
    /// The objects for each square metre of the town's radius squared. It is a little more than a
    /// town really has.
    const DENSITY: f32 = 0.036;
    let count = (objects as usize).saturating_sub(1);
    let mut radius = (count.max(1) as f32 / DENSITY).sqrt();
    let (mut instances, mut ground) = layout::lay_out(kit, radius, seed);
    while instances.len() < count {
        radius *= (count as f32 / instances.len() as f32).sqrt() * 1.01;
        (instances, ground) = layout::lay_out(kit, radius, seed);
    }
    // Details are dropped first, at random. Only the smallest towns lose other objects, and those
    // from the outside in.
    let mut rng = Rng::with_seed(seed);
    instances.sort_by_cached_key(|instance| match kit.models[instance.model].role {
        Role::Detail => (true, rng.u32(..)),
        _ => (false, instance.world_from_model.translation.length() as u32),
    });
    if instances.drain(count..).any(|dropped| kit.models[dropped.model].role <= Role::Land) {
        ground.fill_basin();
    }
    (instances, ground)
}

/// A scene with an object for each instance, and only the meshes and materials that those need.
pub(crate) fn assemble(kit: &Kit, instances: &[Instance], hour: Hour) -> Result<Scene, InputError> {
    let mut scene = Scene::new();
    let mut materials = Materials { hour, added: BTreeMap::new() };
    let mut meshes = vec![None; kit.models.len()];
    for instance in instances {
        let (model, mesh) = (&kit.models[instance.model], &mut meshes[instance.model]);
        let mesh = match *mesh {
            Some(mesh) => mesh,
            None => *mesh.insert(add_mesh(&mut scene, model, &mut materials)?),
        };
        let object = Object::new(mesh, instance.world_from_model.as_daffine3());
        scene.add_object(object.named(model.name))?;
    }
    Ok(scene)
}

fn add_mesh(
    scene: &mut Scene,
    model: &Model,
    materials: &mut Materials,
) -> Result<MeshId, InputError> {
    let mut mesh = SourceMesh::new(model.name, primitives(scene, &model.shape, materials)?);
    // Tiles come with their own far shapes, which keep kerbs and banks where their neighbours are.
    if model.role <= Role::Land {
        let coarse = model.shape.coarse.as_deref().unwrap_or(&model.shape);
        mesh.authored_lods.push(primitives(scene, coarse, materials)?);
    }
    scene.add_mesh(mesh)
}

fn primitives(
    scene: &mut Scene,
    shape: &Shape,
    materials: &mut Materials,
) -> Result<Vec<Primitive>, InputError> {
    let mut primitives = Vec::new();
    for (&surface, part) in &shape.parts {
        let material = match materials.added.entry(surface) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(surface.add_to(scene, materials.hour)?),
        };
        primitives.push(part.primitive(material));
    }
    Ok(primitives)
}
