//! Makes a proxy ready to store: chooses its batcher, then quantizes and compresses it.

use std::collections::BTreeSet;
use std::slice;

use farfield_core::AssetId;
use farfield_core::asset::{Asset, Mesh};
use farfield_core::file::{FileError, PackedAsset, PlacedMesh, Role};
use glam::{DAffine3, DVec3};

use super::border::{self, Fit};
use super::{Baker, Writer};
use crate::atlas::{self, Atlas, Limits};
use crate::surface::{self, Level, Surface};
use crate::texture::Storage;
use crate::{Batcher, LodReport};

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
    assets: ProxyAssets,
    /// The proxy's error, including what quantizing and the atlas add.
    pub(super) error: f32,
    world_from_mesh: DAffine3,
    /// A report on each LOD. It is empty unless the proxy was packed as a chain.
    pub(super) lods: Vec<LodReport>,
}

enum ProxyAssets {
    /// Everything in the proxy is too small to draw.
    Empty,
    Plain(PackedAsset),
    /// A mesh that names its textures by their places in the list, since they have no ids yet.
    Atlas(Mesh, Vec<PackedAsset>),
}

impl Baker<'_> {
    /// Packs a proxy of one level. `level` is relative to `origin`, and `limit` is the error that
    /// it aimed at. An automatic atlas takes at most `share` of the bytes of the textures that it
    /// replaces, and at most `share` of the `own_bytes` that no other node uses.
    pub(super) fn pack(
        &self,
        mut level: Level,
        origin: DVec3,
        limit: f32,
        own_bytes: f32,
        share: f32,
    ) -> Result<PackedProxy, FileError> {
        if level.triangles() == 0 {
            return Ok(PackedProxy::new(ProxyAssets::Empty, level.error, DAffine3::IDENTITY));
        }
        let mut step = level.error / STEPS_PER_ERROR;
        let keeps_layers = self.keeps_terrain_layers(&mut level, limit);
        // A grid's step is rounded up to a power of two.
        level.surface.lift_overlays(2.0 * step);
        if level.surface.has_seam() {
            let overlap = level.surface.size() * OVERLAP_SHARE;
            level.surface.overlap_seams(overlap);
            (level.error, step) = (level.error + overlap, 0.0);
        }
        let fit = border::fit(slice::from_mut(&mut level), origin, self.bounds, step);
        let level = &level;
        let allowed_bytes = match self.options.batcher {
            _ if keeps_layers => 0.0,
            Batcher::Auto => own_bytes.min(self.texture_bytes(&level.surface)) * share,
            Batcher::Atlas => f32::INFINITY,
            Batcher::Materials => 0.0,
        };
        if allowed_bytes > 0.0
            && let Some(packed) = self.pack_with_atlas(level, limit, &fit, allowed_bytes)?
        {
            return Ok(packed);
        }
        let mesh = match keeps_layers {
            true => self.encode_with_terrain_layers(&[level], fit.step),
            false => surface::encode(&[level], fit.step, |key, finish| self.material(key, finish)),
        };
        let error = level.error + mesh.grid_step;
        Ok(PackedProxy::new(
            ProxyAssets::Plain(PackedAsset::new(&Asset::Mesh(mesh))?),
            error,
            fit.world_from_mesh,
        ))
    }

    /// Packs painted levels as the LODs of one proxy. They are relative to `origin`, the finest
    /// first.
    pub(super) fn pack_chain(
        &self,
        mut levels: Vec<Level>,
        origin: DVec3,
    ) -> Result<PackedProxy, FileError> {
        if levels[0].triangles() == 0 {
            let lods = vec![LodReport { triangles: 0, materials: 0, error: levels[0].error }];
            return Ok(PackedProxy {
                lods,
                ..PackedProxy::new(ProxyAssets::Empty, levels[0].error, DAffine3::IDENTITY)
            });
        }
        let fit = border::fit(&mut levels, origin, self.bounds, 0.0);
        let mut mesh =
            surface::encode(&Vec::from_iter(&levels), fit.step, |material_key, finish| {
                self.material(material_key, finish)
            });
        mesh.lods.iter_mut().for_each(|lod| lod.error += mesh.grid_step);
        let lods = Vec::from_iter(mesh.lods.iter().map(|lod| LodReport {
            triangles: lod.triangles(),
            materials: lod.parts.len() as u32,
            error: lod.error,
        }));
        let assets = ProxyAssets::Plain(PackedAsset::new(&Asset::Mesh(mesh))?);
        Ok(PackedProxy { assets, error: lods[0].error, world_from_mesh: fit.world_from_mesh, lods })
    }

    fn pack_with_atlas(
        &self,
        level: &Level,
        limit: f32,
        fit: &Fit,
        allowed_bytes: f32,
    ) -> Result<Option<PackedProxy>, FileError> {
        let limits = Limits {
            texel: limit.max(level.error) / TEXELS_PER_ERROR,
            max_side: self.options.max_atlas_side,
            max_texels: (allowed_bytes * MAX_TEXELS_PER_BYTE) as u64,
        };
        let Some(atlas) = Atlas::new(&level.surface, &self.material_table, limits) else {
            return Ok(None);
        };
        let storage =
            Storage { max_side: limits.max_side, max_mips: atlas::MIPS, ..self.storage() };
        let textures = atlas.images.iter().map(|(image, content)| {
            PackedAsset::new(&Asset::Texture(storage.encode(image, *content)))
        });
        let textures = textures.collect::<Result<Vec<_>, _>>()?;
        if textures.iter().map(PackedAsset::stored_bytes).sum::<usize>() as f32 > allowed_bytes {
            return Ok(None);
        }
        let blur = if textures.is_empty() { 0.0 } else { atlas.texel * TEXELS_PER_ERROR };
        let level = Level { surface: atlas.surface, error: level.error.max(blur) };
        let mesh = surface::encode(&[&level], fit.step, |material_key, _| {
            let merged = material_key.material().expect("an atlas leaves no paint");
            atlas.materials[merged.index()].map_textures(|_, &image| AssetId(image as u32))
        });
        let error = level.error + mesh.grid_step;
        Ok(Some(PackedProxy::new(ProxyAssets::Atlas(mesh, textures), error, fit.world_from_mesh)))
    }

    /// The textures that a surface needs, as indices into the material table's.
    pub(super) fn textures_of(&self, surface: &Surface) -> BTreeSet<usize> {
        let materials = surface
            .material_keys()
            .into_iter()
            .filter_map(|material_key| self.material_table.material(material_key));
        materials
            .flat_map(|material| material.textures.iter().flatten())
            .map(|used| used.texture)
            .collect()
    }

    fn texture_bytes(&self, surface: &Surface) -> f32 {
        self.textures_of(surface)
            .into_iter()
            .map(|texture| self.textures[texture].bytes as f32)
            .sum()
    }
}

impl PackedProxy {
    fn new(assets: ProxyAssets, error: f32, world_from_mesh: DAffine3) -> Self {
        Self { assets, error, world_from_mesh, lods: Vec::new() }
    }

    pub(super) fn has_atlas(&self) -> bool {
        matches!(&self.assets, ProxyAssets::Atlas(_, textures) if !textures.is_empty())
    }

    /// Writes the proxy, and adds its size to `bytes`. Returns its mesh, unless it is empty.
    pub(super) fn store(
        self,
        writer: &mut Writer,
        bytes: &mut u64,
    ) -> Result<Option<PlacedMesh>, FileError> {
        let mut add = |asset: PackedAsset| {
            *bytes += asset.stored_bytes() as u64;
            writer.add(asset, Role::Proxy)
        };
        let mesh = match self.assets {
            ProxyAssets::Empty => return Ok(None),
            ProxyAssets::Plain(mesh) => add(mesh)?,
            ProxyAssets::Atlas(mut mesh, textures) => {
                let ids = textures.into_iter().map(&mut add).collect::<Result<Vec<_>, _>>()?;
                for material in &mut mesh.materials {
                    *material = material.map_textures(|_, place| ids[place.index()]);
                }
                add(PackedAsset::new(&Asset::Mesh(mesh))?)?
            }
        };
        Ok(Some(PlacedMesh::new(mesh, self.world_from_mesh)))
    }
}
