//! What an artist would supply: the valley with its keep, and the things that the game adds to it.
//!
//! The river runs along X, and the bridge crosses it at the origin. The keep is to the north, at -Z.

mod land;
mod models;

use std::collections::BTreeMap;

use farfield_bake::{BakeOptions, MaterialId, MeshId, Object, Scene, SourceMesh};
use farfield_core::asset::Material;
use farfield_core::dynamic::{Model, ModelPart};
use farfield_core::file::World;
use farfield_core::glam::{DAffine3, DQuat, DVec3, dvec3};
use farfield_jobs::Jobs;

pub(super) use self::land::{LAND_SIDE, WATER_LEVEL};
pub(super) use self::models::{ICON_SIDE, ICONS, WALL_SIZE};
use crate::cache::CacheEntry;
use crate::city::Hour;
use crate::city::kit::{Kind, Kit};
use crate::city::shape::Shape;
use crate::city::surface::Surface;
use crate::output::tell;
use crate::progress::bake_with_progress;

/// The layer of what can be walked on: the terrain and the bridge's deck.
pub(super) const GROUND: u32 = 1;
/// The layer of the keep, the gate, the bridge's parapets and the walls that are built.
pub(super) const BUILDINGS: u32 = 2;
pub(super) const TREES: u32 = 4;

/// Where the player's soldiers start.
pub(super) const CAMP: DVec3 = dvec3(-18.0, 0.0, 26.0);
/// The middle of the gateway.
pub(super) const GATE: DVec3 = dvec3(0.0, 0.0, -36.0);
/// The middle of the courtyard.
pub(super) const BANNER: DVec3 = dvec3(0.0, 0.0, -48.0);
/// Clearings in which the raiders wait.
pub(super) const LAIRS: [DVec3; 2] = [dvec3(42.0, 0.0, -26.0), dvec3(-44.0, 0.0, -30.0)];
/// A tree beside the camp.
pub(super) const LONE_TREE: DVec3 = dvec3(-8.0, 0.0, 31.0);

/// Opens the valley, which is baked unless it is in the cache.
pub(crate) fn valley(trees: u32, jobs: &Jobs) -> anyhow::Result<(CacheEntry, World)> {
    let entry = CacheEntry::named(&format!("keep-{}-{trees}", env!("CARGO_PKG_VERSION")))?;
    if let Some(world) = entry.open() {
        return Ok((entry, world));
    }
    tell!("Baking the valley into {}, for later runs too.", entry.path.display());
    entry.make_folder()?;
    bake_with_progress(&scene(trees)?, &BakeOptions::default(), jobs, &entry.path)?;
    let world = World::open(&entry.path)?;
    Ok((entry, world))
}

fn scene(trees: u32) -> anyhow::Result<Scene> {
    let mut valley = Valley { scene: Scene::new(), materials: BTreeMap::new() };
    let kit = Kit::new();
    let (broadleaves, conifers) = (kit.variants(Kind::Broadleaf), kit.variants(Kind::Conifer));
    let kinds = [broadleaves.start + 1, broadleaves.start + 2, broadleaves.start + 5];
    let mut meshes = Vec::new();
    for kind in kinds.into_iter().chain(conifers) {
        meshes.push(valley.add_mesh(&kit.models[kind].shape)?);
    }
    // Each added tree comes first, and so changes the ids of all objects, as an artist's edit might.
    for tree in Vec::from_iter(land::trees().take(trees as usize)).into_iter().rev() {
        let kind = if tree.is_conifer { 3 + tree.variant % 2 } else { tree.variant % 5 / 2 };
        let (scale, turn) = (DVec3::splat(tree.scale), DQuat::from_rotation_y(tree.turn));
        let transform = DAffine3::from_scale_rotation_translation(scale, turn, tree.foot);
        valley.add_object("Tree", meshes[kind], transform, TREES)?;
    }

    for (name, shape, position, layers) in [
        ("Bridge", models::deck(), DVec3::ZERO, GROUND),
        ("Parapets", models::parapets(), DVec3::ZERO, BUILDINGS),
        ("Keep", models::keep(), BANNER, BUILDINGS),
        ("Tents", models::tents(), CAMP, BUILDINGS),
    ] {
        let mesh = valley.add_mesh(&shape)?;
        valley.add_object(name, mesh, DAffine3::from_translation(position), layers)?;
    }
    // The gate's leaves mirror each other, so the same turn about their hinges opens both.
    let leaf = valley.add_mesh(&models::gate_leaf())?;
    for side in [1.0, -1.0] {
        let hinge = DAffine3::from_translation(GATE - DVec3::X * side * f64::from(models::LEAF));
        let transform = hinge * DAffine3::from_scale(dvec3(side, 1.0, 1.0));
        valley.add_object("Gate", leaf, transform, BUILDINGS)?;
    }
    let mut river = Object::new(valley.add_mesh(&land::river())?, DAffine3::IDENTITY);
    river.collides = false;
    valley.scene.add_object(river.named("River"))?;
    land::add_terrain(&mut valley.scene)?;
    Ok(valley.scene)
}

struct Valley {
    scene: Scene,
    materials: BTreeMap<Surface, MaterialId>,
}

impl Valley {
    fn add_mesh(&mut self, shape: &Shape) -> anyhow::Result<MeshId> {
        let mut primitives = Vec::new();
        for (&surface, part) in &shape.parts {
            primitives.push(part.primitive(self.material(surface)?));
        }
        Ok(self.scene.add_mesh(SourceMesh::new("", primitives))?)
    }

    /// One of the town's materials. Foliage and water name the game's shaders.
    fn material(&mut self, surface: Surface) -> anyhow::Result<MaterialId> {
        if let Some(&material) = self.materials.get(&surface) {
            return Ok(material);
        }
        let mut material = match surface {
            Surface::Water => Surface::Gloss.bare_material(),
            _ => surface.material(&mut self.scene, Hour::Day)?,
        };
        material.shader = match surface {
            Surface::Leaves | Surface::Sprays => Some("wind".into()),
            Surface::Water => Some("water".into()),
            _ => None,
        };
        material.casts_shadows = surface != Surface::Water;
        let material = self.scene.add_material(material)?;
        self.materials.insert(surface, material);
        Ok(material)
    }

    fn add_object(
        &mut self,
        name: &str,
        mesh: MeshId,
        transform: DAffine3,
        layers: u32,
    ) -> anyhow::Result<()> {
        let mut object = Object::new(mesh, transform).named(name);
        object.layers = layers;
        Ok(self.scene.add_object(object).map(drop)?)
    }
}

/// A length of palisade along X, which stands on the origin.
pub(super) fn wall() -> anyhow::Result<Model> {
    model(&models::palisade())
}

/// An arrow that flies towards +Z, with its tip at the origin.
pub(super) fn arrow() -> anyhow::Result<Model> {
    model(&models::arrow())
}

fn model(shape: &Shape) -> anyhow::Result<Model> {
    let parts = shape.parts.iter().map(|(surface, part)| {
        let (vertices, material): (_, Material<_>) = (&part.vertices, surface.bare_material());
        let positions = vertices.iter().map(|vertex| vertex.position).collect();
        let mut part = ModelPart::new(positions, part.indices.clone(), material);
        part.normals = vertices.iter().map(|vertex| vertex.normal).collect();
        part.colors = vertices.iter().map(|vertex| vertex.color.extend(1.0)).collect();
        part
    });
    Ok(Model::new(&Vec::from_iter(parts))?)
}
