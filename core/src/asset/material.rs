//! glTF's metallic-roughness materials.

use glam::{Affine2, Vec3, Vec4};

use super::ShaderVariant;
use crate::AssetId;

/// A metallic-roughness material, with glTF's meanings and defaults. Colours are linear.
///
/// `T` names a texture: an [`AssetId`] in a world, and the baker's own index in its input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material<T = AssetId> {
    /// Multiplies the vertex colour and the base colour texture.
    pub base_color: Vec4,
    /// Multiplies the emission texture.
    pub emission: Vec3,
    /// From 0 for a dielectric to 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
    /// Scales the normal texture's slope.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is, lit by its lightmap or not at all.
    pub unlit: bool,
    /// Whether it casts shadows, which blended surfaces never do. Default: yes.
    pub casts_shadows: bool,
    /// Whether shadows fall on it. Default: yes.
    pub receives_shadows: bool,
    /// How its lightmap's texels stand for light.
    pub lightmap_encoding: LightmapEncoding,
    /// Multiplies the lightmap.
    pub lightmap_intensity: f32,
    /// Up to four, the finest first. With none it has [the standard ones](ShaderVariant::STANDARD).
    pub variants: Vec<ShaderVariant>,
    /// The highest LOD of a variant that it may use. Default: any.
    pub max_shader_lod: u16,
    /// The textures, indexed by [`TextureSlot`]. Later releases may have more slots.
    pub textures: [Option<TextureUse<T>>; TextureSlot::ALL.len()],
}

impl<T> Default for Material<T> {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            emission: Vec3::ZERO,
            metallic: 1.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            casts_shadows: true,
            receives_shadows: true,
            lightmap_encoding: LightmapEncoding::Srgb,
            lightmap_intensity: 1.0,
            variants: Vec::new(),
            max_shader_lod: u16::MAX,
            textures: Default::default(),
        }
    }
}

impl<T> Material<T> {
    /// The texture in a slot.
    pub fn texture(&self, slot: TextureSlot) -> Option<&TextureUse<T>> {
        self.textures[slot as usize].as_ref()
    }

    /// Whether it has baked light, in a texture or in its vertices.
    pub fn is_lightmapped(&self) -> bool {
        self.texture(TextureSlot::Lightmap).is_some()
            || self.lightmap_encoding == LightmapEncoding::Vertices
    }

    /// The light that a decoded texel of 1 in its lightmap stands for.
    pub fn lightmap_scale(&self) -> f32 {
        self.lightmap_encoding.range() * self.lightmap_intensity
    }

    /// Puts a texture in a slot.
    pub fn set_texture(&mut self, slot: TextureSlot, texture: TextureUse<T>) {
        self.textures[slot as usize] = Some(texture);
    }

    /// The same material with its textures named another way.
    pub fn map_textures<U>(&self, mut rename: impl FnMut(TextureSlot, &T) -> U) -> Material<U> {
        Material {
            base_color: self.base_color,
            emission: self.emission,
            metallic: self.metallic,
            roughness: self.roughness,
            normal_scale: self.normal_scale,
            occlusion_strength: self.occlusion_strength,
            alpha_mode: self.alpha_mode,
            double_sided: self.double_sided,
            unlit: self.unlit,
            casts_shadows: self.casts_shadows,
            receives_shadows: self.receives_shadows,
            lightmap_encoding: self.lightmap_encoding,
            lightmap_intensity: self.lightmap_intensity,
            variants: self.variants.clone(),
            max_shader_lod: self.max_shader_lod,
            textures: std::array::from_fn(|index| {
                let slot = TextureSlot::ALL[index];
                self.texture(slot).map(|old| TextureUse {
                    texture: rename(slot, &old.texture),
                    sampler: old.sampler,
                    second_uv_set: old.second_uv_set,
                    uv_transform: old.uv_transform,
                })
            }),
        }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface exists only where alpha reaches this cut-off.
    Mask(f32),
    /// The surface is blended over what is behind it.
    Blend,
}

/// How a lightmap stores light that may be brighter than white. Its colours are sRGB in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LightmapEncoding {
    /// As they are.
    #[default]
    Srgb,
    /// Times 4.59, which is twice as bright in sRGB.
    DoubleLdr,
    /// Times 34.49, and times alpha to the power of 2.2.
    Rgbm,
    /// There is no texture: each vertex has [its light](super::Vertex::light). Far proxies do this.
    Vertices,
}

impl LightmapEncoding {
    /// The power to which RGBM raises alpha.
    pub const RGBM_EXPONENT: f32 = 2.2;

    /// The light that a white, opaque texel stands for.
    pub fn range(self) -> f32 {
        match self {
            Self::Srgb | Self::Vertices => 1.0,
            Self::DoubleLdr => 4.59,
            Self::Rgbm => 34.49,
        }
    }
}

/// The role of a texture in a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TextureSlot {
    /// sRGB colour, and alpha.
    BaseColor,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// A tangent-space normal's X in red and Y in green. Z follows from them.
    Normal,
    /// Ambient occlusion in red.
    Occlusion,
    /// sRGB emitted colour.
    Emission,
    /// Baked light, which replaces the ambient light and the harmonic lights. It is usually on the
    /// second set of texture coordinates.
    Lightmap,
}

impl TextureSlot {
    /// Every slot, in the order of [`Material::textures`].
    pub const ALL: &[Self] = &[
        Self::BaseColor,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emission,
        Self::Lightmap,
    ];
}

/// A texture, and how a material reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureUse<T = AssetId> {
    /// The texture.
    pub texture: T,
    /// How it is filtered and wrapped.
    pub sampler: Sampler,
    /// Whether it is read through the mesh's second set of texture coordinates.
    pub second_uv_set: bool,
    /// Applied to the coordinates before reading.
    pub uv_transform: Affine2,
}

impl<T> TextureUse<T> {
    /// A repeating, filtered texture on the first set of coordinates.
    pub fn new(texture: T) -> Self {
        let sampler = Sampler::default();
        Self { texture, sampler, second_uv_set: false, uv_transform: Affine2::IDENTITY }
    }
}

/// How a texture is filtered and wrapped. Minification always blends mipmaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Along U and V.
    pub wrap: [Wrap; 2],
    /// When a texel is larger than a pixel.
    pub magnify: Filter,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Its edge.
    Clamp,
}

/// How texels are magnified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Filter {
    /// Blended with their neighbours.
    #[default]
    Linear,
    /// As sharp squares.
    Nearest,
}
