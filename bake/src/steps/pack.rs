//! Makes a proxy ready to store: chooses its batcher, then quantizes and compresses it.

use std::slice;

use farfield_core::asset::Mesh;
use farfield_core::file::FileError;
use glam::DAffine3;

use super::PackedMesh;
use super::border::{self, Fit};
use super::branch::Branch;
use super::packed_mesh::{Packed, pack_textures};
use crate::atlas::{Atlas, Limits};
use crate::surface::{self, Level};
use crate::{BakeError, Batcher};

/// A proxy's grid has at least this many steps to its error.
const STEPS_PER_ERROR: f32 = 64.0;

/// A proxy overlaps its seams by this share of its size, which is 8 to 16 steps of its grid. Its
/// neighbours are on other grids, and would otherwise leave pinholes.
const OVERLAP_SHARE: f32 = 1.0 / 4096.0;

/// The error is about this many pixels wide when a proxy is replaced by its detail, so a texel is
/// then one pixel.
const TEXELS_PER_ERROR: f32 = 1.5;

/// A compressed texture rarely takes less than one byte for this many texels, so an atlas that is
/// too large by this measure is not tried.
const MAX_TEXELS_PER_BYTE: f32 = 8.0;

pub(super) struct PackedProxy {
    /// It is `None` if everything in the proxy is too small to draw.
    pub(super) mesh: Option<PackedMesh>,
    /// The proxy's error, including what quantizing and the atlas add.
    pub(super) error: f32,
    pub(super) world_from_mesh: DAffine3,
    /// The triangles, materials and error of each LOD, if the proxy was packed as a chain.
    pub(super) lods: Vec<(u64, u32, f32)>,
}

impl PackedProxy {
    fn empty(error: f32) -> Self {
        Self { mesh: None, error, world_from_mesh: DAffine3::IDENTITY, lods: Vec::new() }
    }
}

impl Branch<'_> {
    /// Packs a proxy of one level. `level` is relative to the cell's middle, and `limit` is the error
    /// that it aimed at. An automatic atlas takes at most `share` of the bytes of the textures that it
    /// replaces, and at most `share` of the `own_bytes` that no other node uses.
    pub(super) fn pack(
        &self,
        mut level: Level,
        limit: f32,
        own_bytes: f32,
        share: f32,
    ) -> Result<PackedProxy, BakeError> {
        if level.triangles() == 0 {
            return Ok(PackedProxy::empty(level.error));
        }
        let (materials, batcher) = (self.materials, self.step.options.batcher);
        let mut step = level.error / STEPS_PER_ERROR;
        let keeps_layers = materials.keeps_terrain_layers(&mut level, limit, batcher);
        // A grid's step is rounded up to a power of two.
        level.surface.lift_overlays(2.0 * step);
        if level.surface.has_seam() {
            let overlap = level.surface.size() * OVERLAP_SHARE;
            level.surface.overlap_seams(overlap);
            (level.error, step) = (level.error + overlap, 0.0);
        }
        let fit = self.fit(slice::from_mut(&mut level), step);
        let level = &level;
        let allowed_bytes = match batcher {
            _ if keeps_layers => 0.0,
            Batcher::Auto => {
                own_bytes.min(materials.texture_bytes(&level.surface, self.graph)?) * share
            }
            Batcher::Atlas => f32::INFINITY,
            Batcher::Materials => 0.0,
        };
        if allowed_bytes > 0.0
            && let Some(packed) = self.pack_with_atlas(level, limit, &fit, allowed_bytes)?
        {
            return Ok(packed);
        }
        let mesh = match keeps_layers {
            true => materials.encode_with_terrain_layers(&[level], fit.step),
            false => surface::encode(&[level], fit.step, |key, it| materials.material(key, it)),
        };
        Ok(self.finish(mesh, Vec::new(), level.error, &fit)?)
    }

    /// Packs an authored proxy with its own materials. Its grid is the finest, since surfaces in it
    /// may lie just above each other.
    pub(super) fn pack_unchanged(&self, mut level: Level) -> Result<PackedProxy, FileError> {
        let fit = self.fit(slice::from_mut(&mut level), 0.0);
        let mesh = surface::encode(&[&level], fit.step, |key, it| self.materials.material(key, it));
        self.finish(mesh, Vec::new(), level.error, &fit)
    }

    /// Packs painted levels as the LODs of one proxy. They are relative to the cell's middle, the
    /// finest first.
    pub(super) fn pack_chain(&self, mut levels: Vec<Level>) -> Result<PackedProxy, FileError> {
        let error = levels[0].error;
        if levels[0].triangles() == 0 {
            return Ok(PackedProxy { lods: vec![(0, 0, error)], ..PackedProxy::empty(error) });
        }
        let fit = self.fit(&mut levels, 0.0);
        let material = |key, finish| self.materials.material(key, finish);
        let mut mesh = surface::encode(&Vec::from_iter(&levels), fit.step, material);
        mesh.lods.iter_mut().for_each(|lod| lod.error += mesh.grid_step);
        let lods = mesh.lods.iter().map(|lod| (lod.triangles(), lod.parts.len() as u32, lod.error));
        Ok(PackedProxy { lods: lods.collect(), ..self.finish(mesh, Vec::new(), error, &fit)? })
    }

    fn pack_with_atlas(
        &self,
        level: &Level,
        limit: f32,
        fit: &Fit,
        allowed_bytes: f32,
    ) -> Result<Option<PackedProxy>, FileError> {
        let storage = self.step.options.storage;
        let limits = Limits {
            texel: limit.max(level.error) / TEXELS_PER_ERROR,
            max_side: storage.max_side,
            max_texels: (allowed_bytes * MAX_TEXELS_PER_BYTE) as u64,
        };
        let read_texel = self.materials.reduced_texel(&level.surface);
        if read_texel > limits.texel && self.step.options.batcher == Batcher::Auto {
            return Ok(None);
        }
        let Some(atlas) = Atlas::new(&level.surface, &self.materials.table, limits) else {
            return Ok(None);
        };
        let textures = pack_textures(
            atlas.images.iter().map(|(image, content)| storage.encode(image, *content)),
        )?;
        if textures.iter().map(|texture| texture.0.len()).sum::<usize>() as f32 > allowed_bytes {
            return Ok(None);
        }
        let blur = if textures.is_empty() { 0.0 } else { atlas.texel * TEXELS_PER_ERROR };
        let level = Level {
            surface: atlas.surface,
            error: level.error.max(blur).max(read_texel * TEXELS_PER_ERROR),
        };
        let mesh = surface::encode(&[&level], fit.step, |material_key, _| {
            let merged = material_key.material().expect("an atlas leaves no paint");
            atlas.materials[merged.index()].map_textures(|_, &at| self.materials.own_texture(at))
        });
        self.finish(mesh, textures, level.error, fit).map(Some)
    }

    fn fit(&self, levels: &mut [Level], min_step: f32) -> Fit {
        border::fit(levels, self.step.bounds.centre(), self.step.border, min_step)
    }

    fn finish(
        &self,
        mesh: Mesh,
        textures: Vec<Packed>,
        error: f32,
        fit: &Fit,
    ) -> Result<PackedProxy, FileError> {
        Ok(PackedProxy {
            error: error + mesh.grid_step,
            mesh: Some(PackedMesh::new(mesh, textures, self.materials)?),
            world_from_mesh: fit.world_from_mesh,
            lods: Vec::new(),
        })
    }
}
