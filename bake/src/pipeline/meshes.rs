//! Stores each distinct mesh with its LOD chain. A huge mesh is split into pieces first.

use std::collections::BTreeSet;

use farfield_core::asset::Asset;
use farfield_core::file::{FileError, PackedAsset, Role};
use farfield_core::{AssetId, Bounds};

use super::seams::{self, Seam};
use super::usage::Usage;
use super::{BATCH, Baker, Writer};
use crate::lod::{Chain, Recipe};
use crate::proxy::compound;
use crate::report::Meter;
use crate::scene::Distinct;
use crate::surface::{self, Surface};
use crate::{BakeOptions, Batcher, InputError, Primitive, Scene, Stage};

/// The widest world, in metres. Beyond it, the squared areas of a proxy's triangles would overflow.
const MAX_WORLD_SIZE: f64 = 1e9;

/// The number of quantization steps along a piece. It is a little under the 16-bit range, since a
/// grid starts on a multiple of its step.
const GRID_STEPS: f32 = 65_000.0;

/// A stored mesh, or one piece of it.
pub(super) struct Piece {
    pub(super) chain: Chain,
    pub(super) asset: AssetId,
    /// The textures that the piece needs, as indices into the material table's.
    pub(super) textures: BTreeSet<usize>,
}

/// A piece that is yet to get its chain.
struct Draft {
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
    CutOut(Surface),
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
pub(super) fn usages(scene: &Scene, distinct: &Distinct) -> Result<Vec<Usage>, InputError> {
    let bounds = Vec::from_iter(scene.meshes.iter().map(|mesh| bounds(mesh.levels().flatten())));
    let (mut usages, mut world) = (vec![Usage::default(); scene.meshes.len()], Bounds::EMPTY);
    for (id, object) in scene.objects.iter().enumerate() {
        let usage = &mut usages[distinct.meshes[object.mesh.index()].index()];
        *usage = Usage { count: usage.count + 1, world_from_mesh: object.world_from_mesh };
        let own = bounds[object.mesh.index()];
        world = world.union(own.transformed(object.world_from_mesh));
        if world.size().max(own.size()).max_element() > MAX_WORLD_SIZE {
            let cause =
                format!("with it the scene is over {MAX_WORLD_SIZE:e} m wide; move or shrink it");
            return Err(InputError::new(format_args!("object {id} {:?}", object.name), cause));
        }
    }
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
        let drafts =
            self.jobs.map(&used, |&mesh| self.drafts(mesh, usages[mesh].count, &seams[mesh]));
        let mut drafts = Vec::from_iter(drafts.into_iter().flatten());
        let meter = Meter::start(Stage::Meshes, drafts.len(), self.progress);
        let mut pieces = Vec::from_iter(usages.iter().map(|_| Vec::new()));
        while !drafts.is_empty() {
            let batch = drafts.split_off(drafts.len().saturating_sub(BATCH));
            let made = self.jobs.map(&batch, |draft| {
                meter.count(self.finish(draft, usages[draft.mesh], &seams[draft.mesh]))
            });
            for (draft, (chain, textures, packed)) in batch.iter().zip(made) {
                pieces[draft.mesh].push(Piece {
                    chain,
                    textures,
                    asset: writer.add(packed?, Role::Source)?,
                });
            }
        }
        Ok(pieces)
    }

    fn drafts(&self, mesh: usize, uses: usize, seam: &Seam) -> Vec<Draft> {
        let (source, limit) = (&self.scene.meshes[mesh], self.options.piece_triangles);
        // Pieces would multiply the instances of a repeated mesh, so such a mesh is split only if
        // it must be.
        let whole_up_to = if uses == 1 {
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
            let draft = |chunk| Draft {
                mesh,
                extent: Extent::Primitive(chunk),
                grid_step: size as f32 / GRID_STEPS,
            };
            (0..source.primitives.len()).map(draft).collect()
        } else if source.triangle_count() <= whole_up_to || !source.authored_lods.is_empty() {
            vec![Draft { mesh, extent: Extent::Whole, grid_step: 0.0 }]
        } else {
            let pieces =
                seam.mark(Surface::from_primitives(&source.primitives, &self.palette)).cut(limit);
            let joined = pieces.iter().filter(|piece| piece.is_cut());
            let shared_step = joined.map(Surface::size).fold(0.0, f32::max) / GRID_STEPS;
            let draft = |piece: Surface| Draft {
                mesh,
                grid_step: if piece.is_cut() { shared_step } else { 0.0 },
                extent: Extent::CutOut(piece),
            };
            pieces.into_iter().map(draft).collect()
        }
    }

    fn finish(
        &self,
        draft: &Draft,
        usage: Usage,
        seam: &Seam,
    ) -> (Chain, BTreeSet<usize>, Result<PackedAsset, FileError>) {
        let mesh = &self.scene.meshes[draft.mesh];
        let read = |primitives: &[Primitive]| Surface::from_primitives(primitives, &self.palette);
        let source = match &draft.extent {
            Extent::Whole => seam.mark(read(&mesh.primitives)),
            &Extent::Primitive(chunk) => read(&mesh.primitives[chunk..=chunk]).cut_along_border(),
            Extent::CutOut(piece) => piece.clone(),
        };
        let textures = self.textures_of(&source);
        let recipe = Recipe {
            uses: usage.count,
            keep_materials: self.options.batcher != Batcher::Auto,
            by_bodies: Some(compound::levels),
            up: Some(usage.up()),
        };
        let mut chain =
            Chain::new(source, mesh.levels().skip(1).map(read).collect(), recipe, &self.palette);
        let mesh =
            surface::encode(&chain.stored_levels(), draft.grid_step, |material_key, finish| {
                self.material(material_key, finish)
            });
        chain.drop_source();
        (chain, textures, PackedAsset::new(&Asset::Mesh(mesh)))
    }
}
