//! glTF's metallic-roughness materials.

use glam::{Affine2, Vec3, Vec4};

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
    /// Whether the base colour is shown as it is, without lighting.
    pub unlit: bool,
    /// The textures, indexed by [`TextureSlot`].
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
            textures: Default::default(),
        }
    }
}

impl<T> Material<T> {
    /// The texture in a slot.
    pub fn texture(&self, slot: TextureSlot) -> Option<&TextureUse<T>> {
        self.textures[slot as usize].as_ref()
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
            textures: TextureSlot::ALL.map(|slot| {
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
}

impl TextureSlot {
    /// Every slot, in the order of [`Material::textures`].
    pub const ALL: &[Self; 5] =
        &[Self::BaseColor, Self::MetallicRoughness, Self::Normal, Self::Occlusion, Self::Emission];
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
