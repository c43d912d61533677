//! Reads what can be hit in a world: its objects' finest meshes, its colliders and its heights.

use std::collections::BTreeMap;
use std::sync::Arc;

use ahash::AHashMap;
use farfield_jobs::Jobs;
use glam::{DAffine3, Vec3Swizzles};

use super::block::{AssetRef, Block};
use super::colliders::{self, Collider, ColliderIndex};
use super::error::require;
use super::sections::Sections;
use super::{FileError, World, terrain};
use crate::asset::Asset;
use crate::collision::{CollisionWorld, HeightTile, Instance, Shape};
use crate::ground::Rect;
use crate::{AssetId, Bounds, ObjectId};

/// A mesh of an object, or of a piece of one, at its place.
struct MeshUse {
    object: ObjectId,
    layers: u32,
    world_from_mesh: DAffine3,
    /// How far storing the transform may have moved it, in metres.
    position_error: f32,
}

/// The reading of one region.
struct Reader<'a> {
    world: &'a World,
    jobs: &'a Jobs,
    region: Bounds,
}

impl World {
    /// Reads everything that can be hit, and builds its trees on the threads of `jobs`. Each
    /// distinct mesh is held once, and no texture or proxy is read.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_collision(&self, jobs: &Jobs) -> Result<CollisionWorld, FileError> {
        self.read_collision_within(jobs, Bounds::EVERYWHERE)
    }

    /// Reads only what reaches into a box in the world's own space, which may be infinite. Within
    /// the box, queries give exactly what they would give for the whole world.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_collision_within(
        &self,
        jobs: &Jobs,
        region: Bounds,
    ) -> Result<CollisionWorld, FileError> {
        // Seams are closed by reaching a little beyond a mesh's box, at most by a step of its grid.
        let region = region.grown(self.info().bounds.size().max_element() / 16_384.0);
        let reader = Reader { world: self, jobs, region };
        let index = match &self.top.colliders {
            Some(chunk) => ColliderIndex::decode(Sections(&self.read_chunk(chunk)?))?,
            None => ColliderIndex::default(),
        };
        let is_passable = |object: ObjectId| index.passable.binary_search(&object).is_ok();

        // A terrain is hit through its heights, and its drawn chunks only tell its layers.
        let mut terrain_layers =
            AHashMap::from_iter(self.top.terrains.iter().map(|it| (it.object, 0)));
        let mut by_mesh = BTreeMap::<AssetId, (AssetRef, Vec<MeshUse>)>::new();
        for (mesh, used) in reader.objects()?.into_iter().filter(|it| !is_passable(it.1.object)) {
            match terrain_layers.get_mut(&used.object) {
                Some(layers) => *layers |= used.layers,
                None => by_mesh.entry(mesh.id).or_insert((mesh, Vec::new())).1.push(used),
            }
        }
        let drawn = reader.gather(&Vec::from_iter(by_mesh.into_values()), |(mesh, uses)| {
            let Asset::Mesh(mesh) = mesh.decode(&self.read_chunk(&mesh.chunk)?)? else {
                return Err(FileError::Damaged("an object's mesh is not a mesh"));
            };
            let shape =
                || Shape::of_mesh(&mesh).map_err(|_| FileError::Damaged("a mesh is unusable"));
            reader.place(mesh.bounds(), uses, shape)
        })?;

        let (mut instances, colliders) = (drawn, reader.colliders(&index)?);
        instances.extend(reader.place_colliders(&index, &colliders)?);
        instances.extend(reader.terrains(&terrain_layers)?);
        let frames = colliders.iter().map(|it| (it.object, it.world_from_object)).collect();
        Ok(CollisionWorld::new(instances, self.info().objects, frames))
    }
}

impl Reader<'_> {
    /// The objects of the nodes that overlap the region, each with its mesh.
    fn objects(&self) -> Result<Vec<(AssetRef, MeshUse)>, FileError> {
        let top = &self.world.top;
        let overlaps = |block: &Block, node: usize| block.bounds(node).overlaps(self.region);
        let subtrees = top.subtrees.iter().filter(|it| overlaps(&top.block, it.root.index()));
        let subtrees =
            self.gather(&Vec::from_iter(subtrees), |it| Ok(vec![self.world.read_subtree(it)?]))?;
        let nodes = [&*top.block].into_iter().chain(&subtrees).flat_map(|block| {
            (0..block.nodes.len()).filter(move |&it| overlaps(block, it)).map(move |it| (block, it))
        });
        self.gather(&Vec::from_iter(nodes), |&(block, node)| self.objects_of(block, node))
    }

    fn objects_of(
        &self,
        block: &Block,
        node: usize,
    ) -> Result<Vec<(AssetRef, MeshUse)>, FileError> {
        let list = block.needs_of(node).next_back().expect("a block is checked when read");
        let Asset::Instances(list) = list.decode(&self.world.read_chunk(&list.chunk)?)? else {
            unreachable!("a block is checked when read");
        };
        let needs = AHashMap::from_iter(block.needs_of(node).map(|asset| (asset.id, *asset)));
        let object = |instance: &crate::asset::Instance| {
            let mesh = instance.mesh().and_then(|mesh| needs.get(&mesh));
            let object = instance.object().filter(|object| object.0 < self.world.info().objects);
            let (&mesh, object) =
                mesh.zip(object).ok_or(FileError::Damaged("an object or its mesh is unknown"))?;
            let relative = instance.origin_from_mesh();
            let used = MeshUse {
                object,
                layers: instance.layers(),
                world_from_mesh: DAffine3::from_translation(list.origin) * relative.as_daffine3(),
                position_error: relative.translation.length() * f32::EPSILON / 2.0,
            };
            Ok((mesh, used))
        };
        list.objects().iter().map(object).collect()
    }

    /// The colliders of the pages that overlap the region.
    fn colliders(&self, index: &ColliderIndex) -> Result<Vec<Collider>, FileError> {
        let pages = index.pages.iter().filter(|page| page.bounds().overlaps(self.region));
        self.gather(&Vec::from_iter(pages), |page| {
            let content = self.world.read_chunk(&page.chunk)?;
            index.decode_page(Sections(&content), self.world.info().objects)
        })
    }

    fn place_colliders(
        &self,
        index: &ColliderIndex,
        colliders: &[Collider],
    ) -> Result<Vec<Instance>, FileError> {
        let mut by_mesh = BTreeMap::<usize, Vec<MeshUse>>::new();
        for &Collider { object, mesh, world_from_mesh, layers, .. } in colliders {
            let used = MeshUse { object, layers, world_from_mesh, position_error: 0.0 };
            by_mesh.entry(mesh).or_default().push(used);
        }
        self.gather(&Vec::from_iter(by_mesh), |(mesh, uses)| {
            let mesh = &index.meshes[*mesh];
            let shape = || colliders::decode_mesh(Sections(&self.world.read_chunk(&mesh.chunk)?));
            self.place(mesh.bounds(), uses, shape)
        })
    }

    /// The tiles beneath the region, of the terrains that are in any layer.
    fn terrains(&self, layers: &AHashMap<ObjectId, u32>) -> Result<Vec<Instance>, FileError> {
        let rect = Rect { min: self.region.min.xz(), max: self.region.max.xz() };
        let mut instances = Vec::new();
        for terrain in self.world.top.terrains.iter().filter(|it| layers[&it.object] != 0) {
            let read = terrain::read(terrain, rect, |chunk| self.world.read_chunk(chunk))?;
            let (grid, heights) = read.into_tiles();
            let (grid, object) = (Arc::new(grid), terrain.object);
            let world_from_mesh = DAffine3::from_translation(grid.origin);
            let used =
                MeshUse { object, layers: layers[&object], world_from_mesh, position_error: 0.0 };
            let tiles = grid.tiles().zip(heights).filter(|(_, heights)| !heights.is_empty());
            instances.extend(self.gather(&Vec::from_iter(tiles), |(samples, heights)| {
                let tile = HeightTile::new(grid.clone(), *samples, heights.clone());
                Ok(vec![used.instance(&Shape::of_heights(tile))?])
            })?);
        }
        Ok(instances)
    }

    /// Places a mesh wherever its box overlaps the region. If that is nowhere, no shape is made.
    fn place(
        &self,
        bounds: Bounds,
        uses: &[MeshUse],
        shape: impl FnOnce() -> Result<Shape, FileError>,
    ) -> Result<Vec<Instance>, FileError> {
        require(bounds.is_valid(), "a mesh's bounds are not numbers")?;
        let overlaps = |it: &&MeshUse| bounds.transformed(it.world_from_mesh).overlaps(self.region);
        let mut uses = uses.iter().filter(overlaps).peekable();
        if uses.peek().is_none() {
            return Ok(Vec::new());
        }
        let shape = shape()?;
        uses.map(|used| used.instance(&shape)).collect()
    }

    /// Reads items in parallel, and joins the results in the items' order.
    fn gather<T: Sync, R: Send>(
        &self,
        items: &[T],
        read: impl Fn(&T) -> Result<Vec<R>, FileError> + Sync,
    ) -> Result<Vec<R>, FileError> {
        let mut all = Vec::new();
        for part in self.jobs.map(items, read) {
            all.extend(part?);
        }
        Ok(all)
    }
}

impl MeshUse {
    fn instance(&self, shape: &Shape) -> Result<Instance, FileError> {
        let instance = Instance::new(shape, self.world_from_mesh, self.position_error);
        let instance = instance.ok_or(FileError::Damaged("an object is out of range"))?;
        Ok(instance.of_object(self.object, self.layers))
    }
}
