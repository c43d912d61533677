//! glTF's metallic-roughness materials.

use glam::{Affine2, Vec3, Vec4};

use super::{ShaderVariant, TerrainLayerFactors};
use crate::AssetId;

/// A metallic-roughness material, with glTF's meanings and defaults. Colours are linear.
///
/// `T` identifies a texture. It is an [`AssetId`] in a world, and the baker's own index in the
/// baker's input.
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
    /// How the alpha of the base colour is used.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether the material ignores lights. Its base colour is then shown as it is, or lit only by
    /// its lightmap.
    pub unlit: bool,
    /// Whether the material casts shadows. Blended surfaces never do. Default: yes.
    pub casts_shadows: bool,
    /// Whether shadows fall on the material. Default: yes.
    pub receives_shadows: bool,
    /// How the lightmap's texels encode light.
    pub lightmap_encoding: LightmapEncoding,
    /// Multiplies the lightmap.
    pub lightmap_intensity: f32,
    /// Up to four shader variants, with the finest first. If this is empty, [the standard
    /// ones](ShaderVariant::STANDARD) are used.
    pub variants: Vec<ShaderVariant>,
    /// The highest [`ShaderVariant::lod`] that the material may use. Default: no limit.
    pub max_shader_lod: u16,
    /// Whether the material is that of an octahedral impostor, which only the baker makes.
    ///
    /// Its part is one quad, and its textures are atlases of [`Self::IMPOSTOR_FRAMES`] by as many
    /// frames. Each frame shows the sphere around the mesh's box from one direction, with +Y up. A
    /// frame's centre, as U and V from −1 to 1, is the octahedral encoding of that direction's X and
    /// Z. A renderer turns the quad to the frame that is nearest to its view. One that draws the quad
    /// as it is stored shows the mesh's front.
    pub is_impostor: bool,
    /// The name under which a game gives the renderer its own vertex and surface code for this
    /// material, of 1 to [`Self::MAX_SHADER_NAME`] bytes. Until it does, the material is drawn as usual.
    pub shader: Option<String>,
    /// The layers that tile a terrain up close, which only the baker makes. If there are any, three
    /// of the texture slots have [other meanings](TerrainLayerFactors).
    pub terrain_layers: Vec<TerrainLayerFactors>,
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
            is_impostor: false,
            shader: None,
            terrain_layers: Vec::new(),
            textures: Default::default(),
        }
    }
}

impl<T> Material<T> {
    /// The frames along each side of an [impostor](Self::is_impostor)'s atlases.
    pub const IMPOSTOR_FRAMES: u32 = 8;

    /// The most bytes in the name of a [shader](Self::shader).
    pub const MAX_SHADER_NAME: usize = 64;

    /// Whether the material has no [shader](Self::shader), or one whose name has an allowed length.
    pub fn has_valid_shader(&self) -> bool {
        self.shader.as_ref().is_none_or(|name| (1..=Self::MAX_SHADER_NAME).contains(&name.len()))
    }

    /// Whether all its factors and texture transforms are finite.
    pub fn is_finite(&self) -> bool {
        let Self { metallic, roughness, normal_scale, occlusion_strength, .. } = *self;
        let cutoff = if let AlphaMode::Mask(cutoff) = self.alpha_mode { cutoff } else { 0.0 };
        [metallic, roughness, normal_scale, occlusion_strength, self.lightmap_intensity, cutoff]
            .iter()
            .all(|factor| factor.is_finite())
            && self.base_color.is_finite()
            && self.emission.is_finite()
            && self.textures.iter().flatten().all(|used| used.uv_transform.is_finite())
    }

    /// The texture in a slot.
    pub fn texture(&self, slot: TextureSlot) -> Option<&TextureUse<T>> {
        self.textures[slot as usize].as_ref()
    }

    /// Whether the material has baked light, in a texture or in its vertices.
    pub fn is_lightmapped(&self) -> bool {
        self.texture(TextureSlot::Lightmap).is_some()
            || self.lightmap_encoding == LightmapEncoding::Vertices
    }

    /// The light that a decoded lightmap texel of 1 stands for.
    pub fn lightmap_scale(&self) -> f32 {
        self.lightmap_encoding.range() * self.lightmap_intensity
    }

    /// Puts a texture in a slot.
    pub fn set_texture(&mut self, slot: TextureSlot, texture: TextureUse<T>) {
        self.textures[slot as usize] = Some(texture);
    }

    /// A copy of the material in which `rename` has converted each texture's identifier.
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
            is_impostor: self.is_impostor,
            shader: self.shader.clone(),
            terrain_layers: self.terrain_layers.clone(),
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

/// How a material's alpha is used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// The surface exists only where alpha reaches this cut-off.
    Mask(f32),
    /// The surface is blended over what is behind it.
    Blend,
}

/// How a lightmap stores light that may be brighter than white. Texels are sRGB in every encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LightmapEncoding {
    /// The texel's colour is the light.
    #[default]
    Srgb,
    /// The texel's linear colour is multiplied by 4.59, which doubles it in sRGB.
    DoubleLdr,
    /// The texel's linear colour is multiplied by 34.49, and by alpha to the power of 2.2.
    Rgbm,
    /// There is no texture, and each vertex stores [its own light](super::Vertex::light). Distant
    /// proxies use this.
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
    /// How the texture is filtered and wrapped.
    pub sampler: Sampler,
    /// Whether the texture is sampled with the mesh's second set of texture coordinates.
    pub second_uv_set: bool,
    /// The transform that is applied to the texture coordinates before sampling.
    pub uv_transform: Affine2,
}

impl<T> TextureUse<T> {
    /// A repeating, filtered texture on the first set of coordinates.
    pub fn new(texture: T) -> Self {
        let sampler = Sampler::default();
        Self { texture, sampler, second_uv_set: false, uv_transform: Affine2::IDENTITY }
    }
}

/// How a texture is filtered and wrapped. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// The wrap modes along U and V.
    pub wrap: [Wrap; 2],
    /// The filter that is used when a texel is larger than a pixel.
    pub magnify: Filter,
    /// The filter that is used within a mipmap when a texel is smaller than a pixel.
    pub minify: Filter,
    /// Which mipmaps are read when a texel is smaller than a pixel.
    pub mipmaps: MipmapMode,
}

/// How coordinates beyond a texture's edge are sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wrap {
    /// The texture repeats.
    #[default]
    Repeat,
    /// The texture repeats, mirrored each time.
    Mirror,
    /// The texels at the edge are extended.
    Clamp,
}

/// How the texels around a point are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Filter {
    /// Texels are blended with their neighbours.
    #[default]
    Linear,
    /// Texels appear as sharp squares.
    Nearest,
}

/// How a sampler uses a texture's mipmaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MipmapMode {
    /// The two mipmaps whose texels are nearest to a pixel's size are blended.
    #[default]
    Linear,
    /// The one mipmap whose texels are nearest to a pixel's size is read.
    Nearest,
    /// Only the largest mipmap is read, at any distance.
    Off,
}
