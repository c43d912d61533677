//! Bakes the blend of a terrain's layers into textures that are stretched over all of it.
//!
//! That *blend* is the terrain's material for everything in the baker, so proxies, atlases and the
//! whole world get its colours as they would any other's. The layers are added to a mesh only as
//! it is stored.

use std::f32::consts::SQRT_2;

use farfield_core::asset::{Material, Sampler, TerrainLayerFactors, TextureSlot, Wrap};
use glam::{UVec2, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{TerrainLayer, stretched, weights};
use crate::scene::SceneImage;
use crate::texture::{Content, Pyramid, common_size, resample};
use crate::workspace::Workspace;
use crate::{Image, ImageId, Scene, WorkspaceError};

/// The blend has this many texels for each cell of the heightmap, up to [`MAX_FINE_SIDE`]. The
/// finer it is, the nearer it can take over from the layers.
const TEXELS_PER_CELL: u32 = 4;

/// The blend is larger than this only to match the heightmap or the weight maps.
const MAX_FINE_SIDE: u32 = 2048;

/// The blend of a small heightmap is still finer than the proxy of the whole world.
const MIN_SIDE: u32 = 256;

/// A terrain's layers, ready to be stored.
#[derive(Clone, Debug)]
pub(crate) struct LayerSet {
    /// The layers, without their weight maps.
    layers: Vec<TerrainLayer>,
    /// The [normalized](weights::normalized) weights.
    weights: Vec<Image>,
    /// The terrain's lengths along X and Z.
    pub(crate) metres: Vec2,
}

/// One slice of an array, which is yet to be brought to the array's size.
#[derive(Serialize, Deserialize)]
pub(crate) struct Slice {
    pub(crate) image: SceneImage,
    kind: SliceKind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum SliceKind {
    /// Two of the image's channels, from this one on.
    Weights(usize),
    /// The image with this tint.
    Color([f32; 3]),
    Normal,
}

impl LayerSet {
    pub(super) fn new(layers: &[TerrainLayer], metres: Vec2) -> Self {
        let bare = |layer: &TerrainLayer| TerrainLayer {
            color: layer.color.clone(),
            normal: layer.normal.clone(),
            weights: None,
            ..*layer
        };
        Self {
            layers: layers.iter().map(bare).collect(),
            weights: weights::normalized(layers),
            metres,
        }
    }

    pub(crate) fn factors(&self) -> Vec<TerrainLayerFactors> {
        self.layers.iter().map(TerrainLayer::factors).collect()
    }

    /// The slices of each slot that has any.
    pub(crate) fn arrays(
        &self,
        workspace: &Workspace,
    ) -> impl Iterator<Item = (TextureSlot, Vec<Slice>)> {
        let slice =
            |image: &Image, kind| Slice { image: SceneImage::new(image.clone(), workspace), kind };
        let firsts = (0..self.layers.len()).step_by(2);
        let weights =
            firsts.map(|first| slice(&self.weights[first / 4], SliceKind::Weights(first % 4)));
        let colors =
            self.layers.iter().map(|it| slice(&it.color, SliceKind::Color(it.tint.into())));
        let normals =
            self.layers.iter().flat_map(|it| &it.normal).map(|it| slice(it, SliceKind::Normal));
        let arrays: [(_, Vec<_>); 3] = [
            (TerrainLayerFactors::WEIGHTS, weights.collect()),
            (TerrainLayerFactors::COLORS, colors.collect()),
            (TerrainLayerFactors::NORMALS, normals.collect()),
        ];
        arrays.into_iter().filter(|(_, slices)| !slices.is_empty())
    }

    /// Bakes the blend for a heightmap of so many `cells`, and gives it to a material.
    pub(super) fn bake_into(
        &self,
        material: &mut Material<ImageId>,
        cells: UVec2,
        scene: &mut Scene,
    ) {
        let fine = (cells * TEXELS_PER_CELL).map(|side| side.clamp(MIN_SIDE, MAX_FINE_SIDE));
        let weight_size = [self.weights[0].width, self.weights[0].height];
        let size = UVec2::from(common_size([cells.into(), fine.into(), weight_size]));

        let colors = self.layers.iter().map(|layer| Pyramid::new(&layer.color, Content::Color));
        let colors = Vec::from_iter(colors);
        // Rounding the mipmap up keeps small tiles from beating against the blend's texels.
        let texel_metres = (self.metres / size.as_vec2()).max_element() * SQRT_2;
        let color = self.blend(size, Content::Color, |index, uv| {
            let TerrainLayer { tile_metres, tint, .. } = self.layers[index];
            let in_tile = (uv.as_dvec2() * self.metres.as_dvec2() / f64::from(tile_metres)).fract();
            let side = texel_metres / tile_metres;
            colors[index].mean(Sampler::default(), in_tile.as_vec2(), side).truncate() * tint
        });
        material.set_texture(TextureSlot::BaseColor, stretched(scene.add_image(color)));

        if self.layers.iter().all(|layer| layer.roughness == self.layers[0].roughness) {
            material.roughness = self.layers[0].roughness;
        } else {
            let roughness = |index: usize, _| Vec3::splat(self.layers[index].roughness);
            let image = self.blend(weight_size.into(), Content::Data, roughness);
            material.set_texture(TextureSlot::MetallicRoughness, stretched(scene.add_image(image)));
        }
    }

    /// An image of the weighted mean of the layers' values. `value` takes a layer's index and a point
    /// of the terrain, from 0 to 1.
    fn blend(&self, size: UVec2, content: Content, value: impl Fn(usize, Vec2) -> Vec3) -> Image {
        let maps = Vec::from_iter(self.weights.iter().map(|it| Pyramid::new(it, Content::Data)));
        let sampler = stretched(()).sampler;
        Image::from_fn(size.into(), |uv| {
            let weights = maps.iter().flat_map(|map| map.mean(sampler, uv, 0.0).to_array());
            let shown = weights.enumerate().filter(|&(_, weight)| weight > 0.0);
            let sum: Vec4 =
                shown.map(|(index, weight)| value(index, uv).extend(1.0) * weight).sum();
            content.encode(sum / sum.w)
        })
    }
}

impl Slice {
    pub(crate) fn content(&self) -> Content {
        match self.kind {
            SliceKind::Weights(_) => Content::Weights,
            SliceKind::Color(_) => Content::Color,
            SliceKind::Normal => Content::Normal,
        }
    }

    /// The slice's texels at a size.
    pub(crate) fn texels(
        &self,
        size: [u32; 2],
        workspace: &Workspace,
    ) -> Result<Image, WorkspaceError> {
        let content = self.content();
        let wrap = if content == Content::Weights { Wrap::Clamp } else { Wrap::Repeat };
        let mut image = resample(&self.image.load(workspace)?, size, content, wrap);
        for texel in &mut image.texels {
            *texel = match self.kind {
                SliceKind::Weights(first) => [texel[first], texel[first + 1], 0, 255],
                SliceKind::Color(tint) => content
                    .encode((content.decode(*texel).truncate() * Vec3::from(tint)).extend(1.0)),
                SliceKind::Normal => *texel,
            };
        }
        Ok(image)
    }
}
