//! Stores each distinct mesh with its LOD chain, cut into pieces if it is huge.

use farfield_core::asset::Asset;
use farfield_core::file::{FileError, PackedAsset, Role};
use farfield_core::{AssetId, Bounds};

use super::{BATCH, Baker, Writer};
use crate::lod::{Chain, Recipe};
use crate::report::Meter;
use crate::scene::Distinct;
use crate::surface::{self, Surface};
use crate::{BakeOptions, Batcher, InputError, Scene, SourceMesh, Stage};

/// In metres. Beyond it, the squared areas of a proxy's triangles would overflow.
const MAX_WORLD_SIZE: f64 = 1e9;

/// A stored mesh, or one piece of it.
pub(super) struct Piece {
    pub(super) chain: Chain,
    pub(super) asset: AssetId,
}

/// A piece that is yet to get its chain.
#[derive(Default)]
struct Draft {
    mesh: usize,
    /// `None` for a whole mesh, which is read only when its turn comes.
    cut_out: Option<Surface>,
    /// The pieces of a mesh share a grid, so that they meet exactly.
    grid_step: f32,
}

/// How many objects place each mesh, with copies counted for the first of them.
pub(super) fn count_uses(scene: &Scene, distinct: &Distinct) -> Result<Vec<usize>, InputError> {
    let bounds_of = |mesh: &SourceMesh| {
        Bounds::around(
            mesh.levels()
                .flatten()
                .flat_map(|primitive| &primitive.positions)
                .map(|point| point.as_dvec3()),
        )
    };
    let bounds = Vec::from_iter(scene.meshes.iter().map(bounds_of));
    let (mut uses, mut world) = (vec![0; scene.meshes.len()], Bounds::EMPTY);
    for (id, object) in scene.objects.iter().enumerate() {
        uses[distinct.meshes[object.mesh.index()].index()] += 1;
        let own = bounds[object.mesh.index()];
        world = world.union(own.transformed(object.world_from_mesh));
        if world.size().max(own.size()).max_element() > MAX_WORLD_SIZE {
            let cause =
                format!("with it the scene is over {MAX_WORLD_SIZE:e} m wide; move or shrink it");
            return Err(InputError::new(format_args!("object {id} {:?}", object.name), cause));
        }
    }
    Ok(uses)
}

impl Baker<'_> {
    /// Returns the pieces of each mesh: none for one that is unused or a copy.
    pub(super) fn store_meshes(
        &self,
        uses: &[usize],
        writer: &mut Writer,
    ) -> Result<Vec<Vec<Piece>>, FileError> {
        let used = Vec::from_iter((0..uses.len()).filter(|&mesh| uses[mesh] > 0));
        let mut drafts = Vec::from_iter(
            self.jobs.map(&used, |&mesh| self.drafts(mesh, uses[mesh])).into_iter().flatten(),
        );
        let meter = Meter::start(Stage::Meshes, drafts.len(), self.progress);
        let mut pieces = Vec::from_iter(uses.iter().map(|_| Vec::new()));
        while !drafts.is_empty() {
            let batch = drafts.split_off(drafts.len().saturating_sub(BATCH));
            let made =
                self.jobs.map(&batch, |draft| meter.count(self.finish(draft, uses[draft.mesh])));
            for (draft, (chain, packed)) in batch.iter().zip(made) {
                pieces[draft.mesh].push(Piece { chain, asset: writer.add(packed?, Role::Source)? });
            }
        }
        Ok(pieces)
    }

    fn drafts(&self, mesh: usize, uses: usize) -> Vec<Draft> {
        let (source, limit) = (&self.scene.meshes[mesh], self.options.piece_triangles);
        // Pieces would multiply the instances of a repeated mesh, so it is cut only if it must be.
        let whole_up_to = if uses == 1 {
            (4 * limit).min(BakeOptions::MAX_PIECE_TRIANGLES)
        } else {
            BakeOptions::MAX_PIECE_TRIANGLES
        };
        if source.triangle_count() <= whole_up_to || !source.authored_lods.is_empty() {
            return vec![Draft { mesh, ..Draft::default() }];
        }
        let pieces = Surface::from_primitives(&source.primitives, &self.palette).cut(limit);
        let joined = pieces.iter().filter(|piece| piece.is_cut());
        let grid_step = joined.map(Surface::size).fold(0.0, f32::max) / 65_000.0;
        pieces.into_iter().map(|piece| Draft { mesh, cut_out: Some(piece), grid_step }).collect()
    }

    fn finish(&self, draft: &Draft, uses: usize) -> (Chain, Result<PackedAsset, FileError>) {
        let mesh = &self.scene.meshes[draft.mesh];
        let read = |primitives: &Vec<_>| Surface::from_primitives(primitives, &self.palette);
        let source = draft.cut_out.clone().unwrap_or_else(|| read(&mesh.primitives));
        let recipe = Recipe { uses, paint: self.options.batcher == Batcher::Auto };
        let mut chain = Chain::new(
            source,
            mesh.authored_lods.iter().map(read).collect(),
            recipe,
            &self.palette,
        );
        let mesh = surface::encode(&chain.stored_levels(), draft.grid_step, |skin, finish| {
            self.material(skin, finish)
        });
        chain.drop_source();
        (chain, PackedAsset::new(&Asset::Mesh(mesh)))
    }
}
