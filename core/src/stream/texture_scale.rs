//! Measures how large textures lie on meshes. With the distance, that gives the mipmaps they need.

use std::collections::BTreeMap;

use glam::{DAffine3, Vec2};

use crate::asset::{Filter, InstanceList, Mesh, MipmapMode, Part, TextureUse};
use crate::{AssetId, Bounds};

/// A texture may be stretched further than its scale says on this share of a part's area. Without
/// it, one badly mapped triangle would keep every mipmap in memory.
const IGNORED_SHARE: f32 = 0.05;

/// Lengths are counted in a histogram with this many buckets for each doubling, around a length of 1.
const BUCKETS_PER_OCTAVE: f32 = 4.0;
const BUCKETS: usize = 256;

/// How large a texture is on a mesh, or on the instances of a list.
#[derive(Clone, Copy, Debug)]
pub(super) struct TextureScale {
    pub(super) texture: AssetId,
    /// A box around all that shows the texture.
    pub(super) bounds: Bounds,
    /// The lengths that the texture's width and height have on the surface, where they are longest.
    /// They are infinite if the largest mipmap is read at any distance.
    pub(super) size: Vec2,
}

impl TextureScale {
    /// A scale for each texture of each material.
    pub(super) fn of_mesh(mesh: &Mesh) -> Vec<Self> {
        if mesh.textures().next().is_none() {
            return Vec::new();
        }
        let (bounds, mut scales) = (mesh.bounds(), Vec::new());
        // A material's coarser parts are mapped much as its finest is.
        let mut is_measured = vec![false; mesh.materials.len()];
        for part in mesh.parts() {
            if std::mem::replace(&mut is_measured[part.material as usize], true) {
                continue;
            }
            let material = &mesh.materials[part.material as usize];
            for used in material.textures.iter().flatten() {
                // Sharp texels are a style that no smaller mipmap has when it is magnified, and an
                // impostor's coordinates are made by its shader.
                let needs_all = used.sampler.mipmaps == MipmapMode::Off
                    || used.sampler.magnify == Filter::Nearest
                    || material.is_impostor;
                let size = if needs_all { Vec2::INFINITY } else { size_on(mesh, part, used) };
                scales.push(Self { texture: used.texture, bounds, size });
            }
        }
        scales
    }

    /// A scale for each texture, in the world's space. `of_mesh` gives the scales of a mesh.
    pub(super) fn of_list<'a>(
        list: &InstanceList,
        of_mesh: impl Fn(AssetId) -> &'a [Self],
    ) -> Vec<Self> {
        let mut all = BTreeMap::<AssetId, Self>::new();
        for instance in &list.instances {
            for scale in instance.mesh().map_or(&[][..], &of_mesh) {
                let transform = instance.origin_from_mesh();
                let axes = transform.matrix3;
                let longest = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.length());
                let size = scale.size * longest.into_iter().fold(f32::MIN_POSITIVE, f32::max);
                let world_from_mesh =
                    DAffine3::from_translation(list.origin) * transform.as_daffine3();
                let bounds = scale.bounds.transformed(world_from_mesh);
                let sum = all.entry(scale.texture).or_insert(Self { bounds, size, ..*scale });
                (sum.bounds, sum.size) = (sum.bounds.union(bounds), sum.size.max(size));
            }
        }
        all.into_values().collect()
    }
}

/// The lengths of a texture's sides on a part's surface.
fn size_on(mesh: &Mesh, part: &Part, used: &TextureUse) -> Vec2 {
    let uvs = &mesh.uvs[usize::from(used.second_uv_set)];
    if uvs.is_empty() {
        return Vec2::INFINITY;
    }
    let (mut areas, mut total) = ([[0.0; BUCKETS]; 2], 0.0);
    let indices = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| mesh.position(&mesh.vertices[index as usize]));
        let [from, to_b, to_c] = triangle.map(|index| uvs[index as usize]);
        let [ab, ac] = [to_b, to_c].map(|to| used.uv_transform.matrix2 * (to - from));
        let area = (b - a).cross(c - a).length();
        let along = [(b - a) * ac.y - (c - a) * ab.y, (c - a) * ab.x - (b - a) * ac.x];
        for (areas, along) in areas.iter_mut().zip(along) {
            let octaves = (along.length() / ab.perp_dot(ac).abs()).log2();
            let bucket = (octaves * BUCKETS_PER_OCTAVE).ceil() + BUCKETS as f32 / 2.0;
            // A triangle with one coordinate for all its corners gives NaN, which `min` drops.
            areas[bucket.min(BUCKETS as f32 - 1.0) as usize] += area;
        }
        total += area;
    }
    Vec2::from(areas.map(|areas| {
        let mut longer = 0.0;
        let bucket = areas.iter().rposition(|area| {
            longer += area;
            longer > total * IGNORED_SHARE
        });
        bucket.filter(|&bucket| bucket < BUCKETS - 1).map_or(f32::INFINITY, |bucket| {
            ((bucket as f32 - BUCKETS as f32 / 2.0) / BUCKETS_PER_OCTAVE).exp2()
        })
    }))
}
