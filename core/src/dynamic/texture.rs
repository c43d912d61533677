//! Textures that models share.

use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};

use super::DynamicError;
use super::error::require;
use crate::asset::{Texture, TextureFormat, TextureShape};

/// A texture for the materials of [models](super::Model). Its clones are one texture, in main memory
/// and on the GPU, and only they are equal to it.
#[derive(Clone)]
pub struct ModelTexture(
    /// One texture, unless it is an array from a world file.
    pub(crate) Arc<Vec<Texture>>,
);

impl ModelTexture {
    /// A texture with its own mipmaps, which may be compressed.
    ///
    /// # Errors
    /// If the texture fails its [check](Texture::check).
    pub fn new(texture: Texture) -> Result<Self, DynamicError> {
        texture.check().map_err(DynamicError::BadModel)?;
        Ok(Self(vec![texture].into()))
    }

    /// A texture of sRGB colours with linear alpha, for base colour or emission. It has four bytes
    /// a texel, in rows from the top. Mipmaps are made for it.
    ///
    /// # Errors
    /// If a side is not from 1 to [`TextureShape::MAX_SIDE`], or the bytes do not match the size.
    pub fn from_srgba(size: UVec2, texels: &[u8]) -> Result<Self, DynamicError> {
        Self::with_mipmaps(size, texels, true)
    }

    /// Like [`from_srgba`](Self::from_srgba) for linear data: normals, roughness and metalness, or
    /// occlusion.
    ///
    /// # Errors
    /// As for [`from_srgba`](Self::from_srgba).
    pub fn from_linear_rgba(size: UVec2, texels: &[u8]) -> Result<Self, DynamicError> {
        Self::with_mipmaps(size, texels, false)
    }

    /// The texture's shape and texels.
    pub fn texture(&self) -> &Texture {
        &self.0[0]
    }

    /// The slices of the texture, which all have one shape. Its clones return the same address.
    #[doc(hidden)]
    pub fn slices(&self) -> &[Texture] {
        &self.0
    }

    fn with_mipmaps(size: UVec2, texels: &[u8], srgb: bool) -> Result<Self, DynamicError> {
        let (format, mips) = (TextureFormat::Rgba8, size.max_element().max(1).ilog2() + 1);
        let shape = TextureShape { format, srgb, width: size.x, height: size.y, mips };
        shape.check().map_err(DynamicError::BadModel)?;
        require(texels.len() as u64 == shape.mip_bytes(0), "a texture needs four bytes a texel")?;
        let mut all = Vec::with_capacity(shape.bytes() as usize);
        all.extend_from_slice(texels);
        for finer in 0..mips - 1 {
            let texels = &all[all.len() - shape.mip_bytes(finer) as usize..];
            let coarser = halved(texels.as_chunks().0, shape.mip_size(finer).into(), srgb);
            all.extend(coarser.as_flattened());
        }
        Self::new(Texture { shape, texels: all })
    }
}

impl PartialEq for ModelTexture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for ModelTexture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ModelTexture").field(&self.texture().shape).finish()
    }
}

/// The next mipmap. Colours are averaged as light and weighted by alpha, so that what is cut out
/// does not bleed into what is not.
fn halved(texels: &[[u8; 4]], size: UVec2, srgb: bool) -> Vec<[u8; 4]> {
    let decoded: [f32; 256] = std::array::from_fn(|byte| match byte as f32 / 255.0 {
        value if srgb => srgb_to_linear(value),
        value => value,
    });
    let half = (size / 2).max(UVec2::ONE);
    let mean = |at: UVec2| {
        let (first, end) = (at * size / half, (at + 1) * size / half);
        let (mut colors, mut alphas) = (Vec4::ZERO, 0.0);
        for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
            let [red, green, blue, alpha] = texels[(y * size.x + x) as usize];
            let color = Vec3::from([red, green, blue].map(|byte| decoded[usize::from(byte)]));
            colors += color.extend(1.0) * if srgb { f32::from(alpha) + 1e-3 } else { 1.0 };
            alphas += f32::from(alpha) / 255.0;
        }
        let alpha = alphas / (end - first).element_product() as f32;
        let color = (colors.truncate() / colors.w).extend(alpha);
        if srgb { to_srgb_bytes(color) } else { to_bytes(color) }
    };
    (0..half.element_product()).map(|at| mean(UVec2::new(at % half.x, at / half.x))).collect()
}

fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Encodes a linear colour as sRGB, with linear alpha.
pub(super) fn to_srgb_bytes(color: Vec4) -> [u8; 4] {
    let encode = |light: f32| match light <= 0.003_130_8 {
        true => light * 12.92,
        false => 1.055 * light.powf(1.0 / 2.4) - 0.055,
    };
    to_bytes(color.truncate().map(encode).extend(color.w))
}

fn to_bytes(values: Vec4) -> [u8; 4] {
    values.to_array().map(|value| (value * 255.0).round() as u8)
}
