//! Stores each distinct mesh with its LOD chain. A huge mesh is split into pieces first.

use std::collections::BTreeSet;

use farfield_core::asset::{Asset, Mesh};
use farfield_core::file::{FileError, PackedAsset, Role};
use farfield_core::{AssetId, Bounds};
use farfield_jobs::Jobs;

use super::seams::{self, Seam};
use super::usage::Usage;
use super::{BATCH, Baker, Writer};
use crate::lod::{ChainOptions, Impostor, LodChain};
use crate::proxy::compound;
use crate::report::ProgressCounter;
use crate::scene::Distinct;
use crate::surface::{self, MaterialKey, Surface};
use crate::{BakeOptions, Batcher, InputError, Primitive, Scene, Stage};

/// The widest world, in metres. Beyond it, the squared areas of a proxy's triangles would overflow.
const MAX_WORLD_SIZE: f64 = 1e9;

/// The number of quantization steps along a piece. It is a little under the 16-bit range, since a
/// grid starts on a multiple of its step.
const GRID_STEPS: f32 = 65_000.0;

/// A stored mesh, or one piece of it.
pub(super) struct Piece {
    pub(super) chain: LodChain,
    pub(super) asset: AssetId,
    /// The textures that the piece needs, as indices into the material table's.
    pub(super) textures: BTreeSet<usize>,
}

/// A piece's mesh, ready to store.
enum PackedMesh {
    Plain(PackedAsset),
    /// The impostor names its textures by their places in the list, since they have no ids yet.
    WithImpostor(Mesh, Vec<PackedAsset>),
}

/// A piece that is yet to get its chain.
struct PendingPiece {
    mesh: usize,
    extent: Extent,
    /// The pieces of a mesh share a grid, so that they meet exactly.
    grid_step: f32,
}

/// Which part of its mesh a pending piece is. Primitives are read only when their turn comes, to
/// save memory.
enum Extent {
    Whole,
    Primitive(usize),
    Split(Surface),
}

fn bounds<'a>(primitives: impl IntoIterator<Item = &'a Primitive>) -> Bounds {
    Bounds::around(
        primitives
            .into_iter()
            .flat_map(|primitive| &primitive.positions)
            .map(|point| point.as_dvec3()),
    )
}

/// Returns how each mesh is used. Fails if the scene is too wide.
pub(super) fn usages(
    scene: &Scene,
    distinct: &Distinct,
    jobs: &Jobs,
) -> Result<Vec<Usage>, InputError> {
    let bounds = Vec::from_iter(scene.meshes.iter().map(|mesh| bounds(mesh.levels().flatten())));
    let (mut usages, mut world) = (vec![Usage::default(); scene.meshes.len()], Bounds::EMPTY);
    for (id, object) in scene.drawn_objects() {
        let usage = &mut usages[distinct.meshes[object.mesh.index()].index()];
        *usage =
            Usage { count: usage.count + 1, world_from_mesh: object.world_from_mesh, ..*usage };
        let own = bounds[object.mesh.index()];
        world = world.union(own.transformed(object.world_from_mesh));
        if world.size().max(own.size()).max_element() > MAX_WORLD_SIZE {
            let cause =
                format!("with it the scene is over {MAX_WORLD_SIZE:e} m wide; move or shrink it");
            return Err(InputError::new(format_args!("object {id} {:?}", object.name), cause));
        }
    }
    let layers = super::layers::find(scene, distinct, &bounds, jobs);
    usages.iter_mut().zip(layers).for_each(|(usage, layer)| usage.layer = layer);
    Ok(usages)
}

impl Baker<'_> {
    /// Returns the pieces of each mesh: none for one that is unused or a copy.
    pub(super) fn store_meshes(
        &self,
        usages: &[Usage],
        writer: &mut Writer,
    ) -> Result<Vec<Vec<Piece>>, FileError> {
        let used = Vec::from_iter((0..usages.len()).filter(|&mesh| usages[mesh].count > 0));
        let seams = seams::find(self.scene, usages, self.jobs);
        let pending_pieces =
            self.jobs.map(&used, |&mesh| self.pending_pieces(mesh, usages[mesh], &seams[mesh]));
        let mut pending_pieces = Vec::from_iter(pending_pieces.into_iter().flatten());
        let counter = ProgressCounter::start(Stage::Meshes, pending_pieces.len(), self.progress);
        let mut pieces = Vec::from_iter(usages.iter().map(|_| Vec::new()));
        while !pending_pieces.is_empty() {
            let batch = pending_pieces.split_off(pending_pieces.len().saturating_sub(BATCH));
            let made = self.jobs.map(&batch, |pending| {
                counter.count(self.finish(pending, usages[pending.mesh], &seams[pending.mesh]))
            });
            for (pending, (chain, textures, packed)) in batch.iter().zip(made) {
                pieces[pending.mesh].push(Piece { chain, textures, asset: packed?.store(writer)? });
            }
        }
        Ok(pieces)
    }

    fn pending_pieces(&self, mesh: usize, usage: Usage, seam: &Seam) -> Vec<PendingPiece> {
        let (source, limit) = (&self.scene.meshes[mesh], self.options.piece_triangles);
        // Pieces would multiply the instances of a repeated mesh, so such a mesh is split only if
        // it must be.
        let whole_up_to = if usage.count == 1 {
            (4 * limit).min(BakeOptions::MAX_PIECE_TRIANGLES)
        } else {
            BakeOptions::MAX_PIECE_TRIANGLES
        };
        if source.is_chunked {
            let size = source
                .primitives
                .iter()
                .map(|chunk| bounds([chunk]).size().max_element())
                .fold(0.0, f64::max);
            let pending = |chunk| PendingPiece {
                mesh,
                extent: Extent::Primitive(chunk),
                grid_step: size as f32 / GRID_STEPS,
            };
            (0..source.primitives.len()).map(pending).collect()
        } else if source.triangle_count() <= whole_up_to || !source.authored_lods.is_empty() {
            vec![PendingPiece { mesh, extent: Extent::Whole, grid_step: 0.0 }]
        } else {
            let pieces = seam
                .mark(Surface::from_primitives(&source.primitives, &self.material_table))
                .with_layers(usage.layer)
                .split(limit);
            let joined = pieces.iter().filter(|piece| piece.has_seam());
            let shared_step = joined.map(Surface::size).fold(0.0, f32::max) / GRID_STEPS;
            let pending = |piece: Surface| PendingPiece {
                mesh,
                grid_step: if piece.has_seam() { shared_step } else { 0.0 },
                extent: Extent::Split(piece),
            };
            pieces.into_iter().map(pending).collect()
        }
    }

    fn finish(
        &self,
        pending: &PendingPiece,
        usage: Usage,
        seam: &Seam,
    ) -> (LodChain, BTreeSet<usize>, Result<PackedMesh, FileError>) {
        let mesh = &self.scene.meshes[pending.mesh];
        let read =
            |primitives: &[Primitive]| Surface::from_primitives(primitives, &self.material_table);
        let source = match &pending.extent {
            Extent::Whole => seam.mark(read(&mesh.primitives)).with_layers(usage.layer),
            &Extent::Primitive(chunk) => {
                read(&mesh.primitives[chunk..=chunk]).with_border_as_seam().with_layers(usage.layer)
            }
            Extent::Split(piece) => piece.clone(),
        };
        let textures = self.textures_of(&source);
        let mut materials =
            source.material_keys().into_iter().flat_map(|key| self.material_table.material(key));
        let has_shader = materials.any(|material| material.shader.is_some());
        let chain_options = ChainOptions {
            uses: usage.count,
            keep_materials: self.options.batcher != Batcher::Auto || has_shader,
            has_shader,
            by_bodies: Some(compound::levels),
            up: Some(usage.up()),
            is_alone: self.scene.drawn_objects().nth(1).is_none(),
        };
        let mut chain = LodChain::new(
            source,
            mesh.levels().skip(1).map(read).collect(),
            chain_options,
            &self.material_table,
        );
        let packed =
            self.pack_mesh(&chain, chain_options, mesh.authored_lods.is_empty(), pending.grid_step);
        chain.drop_source();
        (chain, textures, packed)
    }

    /// Quantizes and compresses a chain. A `generated` one ends in an impostor if that pays.
    fn pack_mesh(
        &self,
        chain: &LodChain,
        options: ChainOptions,
        generated: bool,
        grid_step: f32,
    ) -> Result<PackedMesh, FileError> {
        let mut levels = chain.stored_levels();
        let finer = &levels[..levels.len().min(Mesh::MAX_LODS - 1)];
        let impostor = (generated && self.options.batcher == Batcher::Auto)
            .then(|| {
                Impostor::new(chain, finer, options.is_alone, &self.material_table, self.storage())
            })
            .flatten();
        let Some(Impostor { finer_levels, level, material, textures }) = impostor else {
            let mesh = self.encode_with_terrain_layers(&levels, grid_step);
            return Ok(PackedMesh::Plain(PackedAsset::new(&Asset::Mesh(mesh))?));
        };
        levels.splice(finer_levels.., [&level]);
        let mesh = surface::encode(&levels, grid_step, |key, finish| match key {
            MaterialKey::IMPOSTOR => material.map_textures(|_, &place| AssetId(place as u32)),
            _ => self.material(key, finish),
        });
        let textures =
            textures.into_iter().map(|texture| PackedAsset::new(&Asset::Texture(texture)));
        Ok(PackedMesh::WithImpostor(mesh, textures.collect::<Result<_, _>>()?))
    }
}

impl PackedMesh {
    fn store(self, writer: &mut Writer) -> Result<AssetId, FileError> {
        let packed = match self {
            Self::Plain(packed) => packed,
            Self::WithImpostor(mut mesh, textures) => {
                let ids = textures.into_iter().map(|it| writer.add(it, Role::Proxy));
                let ids = ids.collect::<Result<Vec<_>, _>>()?;
                for material in mesh.materials.iter_mut().filter(|it| it.is_impostor) {
                    *material = material.map_textures(|_, place| ids[place.index()]);
                }
                PackedAsset::new(&Asset::Mesh(mesh))?
            }
        };
        writer.add(packed, Role::Source)
    }
}
