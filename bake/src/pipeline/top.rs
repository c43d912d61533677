//! The node at the top of the tree, which stands for the whole world with a chain of LODs.

use farfield_core::asset::Mesh;
use farfield_core::file::FileError;
use farfield_core::{Bounds, ObjectId};

use super::Baker;
use super::nodes::{Branch, Proxy, SHARE_OF_REPLACED, TRIANGLES_PER_OBJECT};
use crate::lod::MAX_KEPT_SHARE;
use crate::proxy::PieceInstance;
use crate::surface::{Level, Owners};
use crate::whole::WholeWorld;

/// A world that costs no more than this many triangles from afar needs no node.
const MAX_CHEAP_TRIANGLES: usize = 256;

/// The finest error is at least the world's size over this, so that the LODs reach down to a pixel.
const MAX_RESOLUTION: u32 = 1 << (Mesh::MAX_LODS - 1);

impl Baker<'_> {
    /// Makes the whole world's proxy, starting from the first LOD that saves enough, if any does.
    /// `merged` is every instance beneath the branch, and `bounds` is the box around them.
    pub(super) fn make_top_proxy(
        &self,
        bounds: Bounds,
        branch: &Branch,
        instances: &[PieceInstance],
        merged: &[&PieceInstance],
    ) -> Result<Option<Proxy>, FileError> {
        let size = bounds.size().max_element() as f32;
        let resolution = (2 * self.options.proxy_resolution).min(MAX_RESOLUTION);
        let finest = (size / resolution as f32).max(branch.node_error).max(1e-9);
        // Objects share triangles only when the error reaches their size, which `Owners` rounds up,
        // so the error is rounded up the same way.
        let finest = Owners::of(ObjectId(0), finest).size();
        let coarser = (1..Mesh::MAX_LODS as i32).map(|lod| finest * 2.0_f32.powi(lod));
        let limits = Vec::from_iter([finest].into_iter().chain(coarser.filter(|&it| it <= size)));
        let replaced = |limit: f32| {
            let cost = |&at: &usize| instances[at].triangles_within(limit) + TRIANGLES_PER_OBJECT;
            branch.node_triangles + branch.instances.iter().map(cost).sum::<usize>()
        };
        // A single object has a chain of its own.
        if merged.len() == 1 || replaced(size) <= MAX_CHEAP_TRIANGLES {
            return Ok(None);
        }

        let whole = WholeWorld {
            instances: merged,
            contents: &branch.contents,
            min_object_metres: self.options.min_object_metres,
            material_table: &self.material_table,
            jobs: self.jobs,
        };
        let mut levels = whole.levels(&limits);
        levels.sort_by(|a, b| a.error.total_cmp(&b.error).then(a.triangles().cmp(&b.triangles())));
        let mut chain = Vec::<Level>::new();
        for level in levels {
            let budget = match chain.last() {
                Some(finer) if finer.triangles() == 0 => break,
                Some(finer) => (finer.triangles() as f32 * MAX_KEPT_SHARE) as usize,
                None => ((replaced(level.error) as f32 * SHARE_OF_REPLACED) as usize)
                    .min(branch.max_triangles())
                    .min(Mesh::MAX_VERTICES / 3 / Mesh::MAX_LODS),
            };
            if level.triangles() <= budget {
                chain.push(level);
            }
        }
        let Some(first) = chain.first() else { return Ok(None) };
        let (limit, triangles) = (first.error, first.triangles());
        Ok(Some(Proxy { packed: self.pack_chain(chain, bounds.centre())?, limit, triangles }))
    }
}
