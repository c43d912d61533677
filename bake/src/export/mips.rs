//! The mipmap of each texture that a tile needs.
//!
//! Some viewers decode a texture again for each tile that names it, and keep every coarser tile
//! above those that they show. With full textures in all of them, a small town fills their cache.

use std::collections::BTreeMap;

use farfield_core::AssetId;
use farfield_core::asset::{Mesh, MipmapMode, Part, Texture, TextureUse};
use farfield_core::file::FileError;
use glam::{UVec2, Vec2};

use super::document::Mips;
use super::materials;
use super::tileset::{Content, MeshKey};

/// A tile is refined when its error reaches two pixels, so a texel is then one pixel.
const TEXELS_PER_ERROR: f64 = 2.0;

/// This share of a part's area may be blurred, so that a few stretched triangles do not decide.
const STRETCHED_SHARE: f32 = 0.05;

pub(super) struct MipChooser<'a> {
    meshes: &'a BTreeMap<AssetId, Mesh>,
    textures: &'a BTreeMap<AssetId, Texture>,
    /// For each mesh LOD, the textures that it uses, each with the length of a texel in the mesh's
    /// own units.
    texels: BTreeMap<MeshKey, Vec<(AssetId, f32)>>,
}

impl<'a> MipChooser<'a> {
    pub(super) fn new(
        meshes: &'a BTreeMap<AssetId, Mesh>,
        textures: &'a BTreeMap<AssetId, Texture>,
    ) -> Result<Self, FileError> {
        let mut uses = meshes.values().flat_map(|it| &it.materials).flat_map(materials::textures);
        if !uses.all(|(_, used)| textures.contains_key(&used.texture)) {
            return Err(FileError::Damaged("a material's texture is missing"));
        }
        Ok(Self { meshes, textures, texels: BTreeMap::new() })
    }

    pub(super) fn choose(&mut self, content: &Content) -> Mips {
        let (mut mips, textures) = (Mips::new(), self.textures);
        for placed in &content.placed {
            let (mesh, lod) = (&self.meshes[&placed.mesh.id], placed.mesh.lod);
            let texels = self.texels.entry(placed.mesh).or_insert_with(|| {
                let uses = mesh.lods[lod].parts.iter().flat_map(|part| {
                    let material = &mesh.materials[part.material as usize];
                    materials::textures(material).map(move |(_, used)| (part, used))
                });
                let length = |part, used: &TextureUse| {
                    let size = UVec2::from(textures[&used.texture].shape.mip_size(0));
                    texel_length(mesh, part, used, size.as_vec2())
                };
                uses.map(|(part, used)| (used.texture, length(part, used))).collect()
            });
            for &(id, length) in &*texels {
                let spare = content.error / TEXELS_PER_ERROR / (f64::from(length) * placed.scale());
                let mip = (spare.log2() as u32).min(textures[&id].shape.mips - 1);
                mips.entry(id).and_modify(|finest| *finest = mip.min(*finest)).or_insert(mip);
            }
        }
        mips
    }
}

/// The length of a texel on a part, along the edges where it is longest. It is infinite where one
/// texel of a palette texture covers a face, and for a sampler that reads no mipmaps, so that both
/// get the full texture.
fn texel_length(mesh: &Mesh, part: &Part, used: &TextureUse, size: Vec2) -> f32 {
    if used.sampler.mipmaps == MipmapMode::Off {
        return f32::INFINITY;
    }
    let uvs = &mesh.uvs[usize::from(used.second_uv_set)];
    let measure = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|at| {
            let uv = uvs.get(at as usize).copied().unwrap_or_default();
            (mesh.position(&mesh.vertices[at as usize]), used.uv_transform.matrix2 * uv * size)
        });
        let edges = [(a, b), (b, c), (c, a)];
        let lengths = edges.map(|(from, to)| from.0.distance(to.0) / from.1.distance(to.1));
        (lengths.into_iter().fold(0.0, f32::max), (b.0 - a.0).cross(c.0 - a.0).length())
    };
    let indices = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
    let mut triangles = Vec::from_iter(indices.as_chunks().0.iter().map(measure));
    triangles.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut spare = triangles.iter().map(|&(_, area)| area).sum::<f32>() * STRETCHED_SHARE;
    let first_sharp = triangles.into_iter().find(|&(_, area)| {
        spare -= area;
        spare < 0.0
    });
    first_sharp.map_or(f32::INFINITY, |(length, _)| length)
}
