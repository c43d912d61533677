//! A town generated from a seed: towers, terraces, suburbs and works on a river, among fields
//! and hills.
//!
//! `texture` paints the `surface`s, `kit` builds models of them as `shape`s, and `layout` places
//! the models.

mod kit;
mod layout;
mod night;
mod noise;
mod outline;
pub mod props;
mod shape;
mod surface;
#[cfg(test)]
mod tests;
mod texture;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use farfield_bake::{InputError, MaterialId, MeshId, Object, Primitive, Scene, SourceMesh};
use farfield_core::glam::Vec3;
use fastrand::Rng;

use self::kit::{Kit, Model, Role};
use self::layout::Placement;
pub use self::layout::{Circuit, Ground};
pub use self::night::street_lamps;
use self::shape::Shape;
use self::surface::Surface;

/// The surfaces that a scene has so far.
struct Materials {
    hour: Hour,
    added: BTreeMap<Surface, MaterialId>,
}

/// When a town is seen.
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

/// A town of exactly `objects` objects, each named for its kind, such as `StreetLamp`. The
/// last is the `Terrain`.
///
/// It is centred on the origin, with its roads at y = 0. An avenue follows the x axis from hill
/// to hill, and is clear from 2 m up for 4 m to either side.
///
/// # Errors
/// If a scene cannot hold that many objects.
pub fn generate(objects: u32, seed: u64) -> Result<Scene, InputError> {
    generate_at(Hour::Day, objects, seed)
}

/// The town of [`generate`], which at night lacks some of its cars.
///
/// # Errors
/// As for [`generate`].
pub fn generate_at(hour: Hour, objects: u32, seed: u64) -> Result<Scene, InputError> {
    let mut kit = Kit::new();
    let mut scene = Scene::new();
    let mut materials = Materials { hour, added: BTreeMap::new() };
    let mut meshes = vec![None; kit.models.len()];
    let (mut placements, ground) = place(&kit, objects, seed);
    if hour == Hour::Night {
        night::light_lamps(&mut kit);
        night::clear_lanes(&kit, &mut placements, &ground);
    }
    for Placement { model, world_from_model } in placements {
        let mesh = match meshes[model] {
            Some(mesh) => mesh,
            None => {
                *meshes[model].insert(add_mesh(&mut scene, &kit.models[model], &mut materials)?)
            }
        };
        let object = Object::new(mesh, world_from_model.as_daffine3());
        scene.add_object(object.named(kit.models[model].name))?;
    }
    ground.add_to(&mut scene)?;
    Ok(scene)
}

/// The ground of the town that [`generate`] makes from the same arguments.
pub fn ground(objects: u32, seed: u64) -> Ground {
    place(&Kit::new(), objects, seed).1
}

/// Shows `visit` each triangle of the same town that reaches below the height `top`, and whether it
/// is water. They are counter-clockwise from outside. The terrain is left out.
pub fn low_triangles(objects: u32, seed: u64, top: f32, mut visit: impl FnMut([Vec3; 3], bool)) {
    let kit = Kit::new();
    for Placement { model, world_from_model } in place(&kit, objects, seed).0 {
        let is_mirrored = world_from_model.matrix3.determinant() < 0.0;
        for (&surface, part) in &kit.models[model].shape.parts {
            for &[a, b, c] in part.indices.as_chunks().0 {
                let corners = if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|at| {
                    world_from_model.transform_point3(part.vertices[at as usize].position)
                });
                if corners.iter().any(|corner| corner.y < top) {
                    visit(corners, surface == Surface::Water);
                }
            }
        }
    }
}

/// Grows the town until it has enough `objects`, of which its ground is one, then drops those that
/// it has too many.
fn place(kit: &Kit, objects: u32, seed: u64) -> (Vec<Placement>, Ground) {
    /// A little more than the town has, per square metre of its radius squared.
    const DENSITY: f32 = 0.036;
    let count = (objects as usize).saturating_sub(1);
    let mut radius = (count.max(1) as f32 / DENSITY).sqrt();
    let (mut placements, mut ground) = layout::lay_out(kit, radius, seed);
    while placements.len() < count {
        radius *= (count as f32 / placements.len() as f32).sqrt() * 1.01;
        (placements, ground) = layout::lay_out(kit, radius, seed);
    }
    // Details thin out evenly. Only the smallest towns lose more, and that from the outside in.
    let mut rng = Rng::with_seed(seed);
    placements.sort_by_cached_key(|placement| match kit.models[placement.model].role {
        Role::Detail => (true, rng.u32(..)),
        _ => (false, placement.world_from_model.translation.length() as u32),
    });
    if placements.drain(count..).any(|dropped| kit.models[dropped.model].role <= Role::Land) {
        ground.fill_basin();
    }
    (placements, ground)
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
