//! Turns images into textures: mipmaps filtered in linear light, then block compression.

mod compress;
mod coverage;
mod filter;
mod palette;
mod pyramid;
mod resample;
pub(crate) mod srgb;

use std::borrow::Cow;

use farfield_core::asset::{
    AlphaMode, LightmapEncoding, Material, Texture, TextureFormat, TextureShape, TextureSlot,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::filter::resize;
pub(crate) use self::palette::{PaletteSurvey, PaletteTraits};
pub(crate) use self::pyramid::Pyramid;
pub(crate) use self::resample::{common_size, resample};
use crate::{Compression, Image};

/// A cut-out's mipmaps end at this size, since fewer texels cannot cover the same share.
const MIN_CUT_OUT_SIDE: u32 = 8;

/// What an image's channels mean, which decides how it is filtered and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Content {
    /// sRGB colour.
    Color,
    /// sRGB colour with alpha that blends.
    Blended,
    /// sRGB colour that exists where alpha reaches this value.
    CutOut(u8),
    /// Light, as sRGB colour with a multiplier in alpha.
    Rgbm,
    /// Linear numbers.
    Data,
    /// A tangent-space normal.
    Normal,
    /// sRGB colour, with the share of a unit's tint in alpha.
    TintMasked,
    /// The weights of two terrain layers, in red and green.
    Weights,
}

impl Content {
    pub(crate) fn of<T>(material: &Material<T>, slot: TextureSlot) -> Self {
        match (slot, material.alpha_mode) {
            (TextureSlot::BaseColor, AlphaMode::Mask(cutoff)) => {
                Self::CutOut((cutoff / material.base_color.w * 255.0).ceil() as u8)
            }
            (TextureSlot::BaseColor, AlphaMode::Blend) => Self::Blended,
            (TextureSlot::Lightmap, _) if material.lightmap_encoding == LightmapEncoding::Rgbm => {
                Self::Rgbm
            }
            (TextureSlot::BaseColor | TextureSlot::Emission | TextureSlot::Lightmap, _) => {
                Self::Color
            }
            (TextureSlot::Normal, _) => Self::Normal,
            _ => Self::Data,
        }
    }

    fn is_srgb(self) -> bool {
        matches!(self, Self::Color | Self::Rgbm | Self::TintMasked) || self.has_alpha()
    }

    fn has_alpha(self) -> bool {
        matches!(self, Self::Blended | Self::CutOut(_))
    }
}

/// How large a texture may be, and how it is stored.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Storage {
    #[serde(with = "crate::options::CompressionFields")]
    pub(crate) compression: Compression,
    pub(crate) max_side: u32,
    pub(crate) max_mips: u32,
}

impl Storage {
    pub(crate) fn shape(self, image: &Image, content: Content) -> TextureShape {
        self.shape_at([image.width, image.height], content)
    }

    /// The shape that an image of this size is stored in.
    pub(crate) fn shape_at(self, size: [u32; 2], content: Content) -> TextureShape {
        let [width, height] = size.map(|side| nearest_power(side).min(self.max_side));
        let format = compress::format(content, self.compression, width * height);
        let mips = self.mips(width, height, content);
        TextureShape { format, srgb: content.is_srgb(), width, height, mips }
    }

    /// Resizes an image to powers of two, and compresses it.
    pub(crate) fn encode(self, image: &Image, content: Content) -> Texture {
        with_mipmaps(image, content, self.shape(image, content), |_, _| {})
    }

    /// Like [`encode`](Self::encode), with no mipmaps, and with texels dropped instead of averaged.
    pub(crate) fn encode_unfiltered(self, image: &Image, content: Content) -> Texture {
        let shape = TextureShape { mips: 1, ..self.shape(image, content) };
        with_mipmaps(&filter::pick(image, shape.mip_size(0)), content, shape, |_, _| {})
    }

    /// The shape of a texture of the source. A palette keeps its size and its exact texels.
    pub(crate) fn source_shape(
        self,
        size: [u32; 2],
        content: Content,
        is_palette: bool,
    ) -> TextureShape {
        if !is_palette {
            return self.shape_at(size, content);
        }
        let [width, height] = size.map(|side| side.min(self.max_side));
        let (format, mips) = (TextureFormat::Rgba8, self.mips(width, height, content));
        TextureShape { format, srgb: content.is_srgb(), width, height, mips }
    }

    pub(crate) fn encode_source(self, source: &Pyramid) -> Texture {
        self.encode_source_with(source, |_, _| {})
    }

    /// Encodes a texture of the source, and shows each mipmap to `see` before it is compressed.
    pub(crate) fn encode_source_with(
        self,
        source: &Pyramid,
        see: impl FnMut(u32, &Image),
    ) -> Texture {
        let &Pyramid { ref image, content, is_palette, .. } = source;
        let shape = self.source_shape([image.width, image.height], content, is_palette);
        match is_palette {
            true => with_mipmaps(&filter::pick(image, shape.mip_size(0)), content, shape, see),
            false => with_mipmaps(image, content, shape, see),
        }
    }

    fn mips(self, width: u32, height: u32, content: Content) -> u32 {
        let last_side = if matches!(content, Content::CutOut(_)) { MIN_CUT_OUT_SIDE } else { 1 };
        ((width.max(height) / last_side).max(1).ilog2() + 1).min(self.max_mips)
    }
}

/// The power of two that is nearest to a side, by their ratio.
fn nearest_power(side: u32) -> u32 {
    1 << (side * 181 / 128).ilog2()
}

fn with_mipmaps(
    image: &Image,
    content: Content,
    shape: TextureShape,
    mut see: impl FnMut(u32, &Image),
) -> Texture {
    let mut texels = Vec::new();
    let mut previous: Option<Cow<Image>> = None;
    for mip in 0..shape.mips {
        let level = match (previous.as_deref().unwrap_or(image), shape.mip_size(mip)) {
            (_, size) if mip == 0 && size == [image.width, image.height] => Cow::Borrowed(image),
            (larger, size) => Cow::Owned(filter::resize(larger, size, content)),
        };
        let shown = coverage::with_coverage_of(image, &level, content);
        see(mip, &shown);
        texels.extend(compress::compress(&shown, shape.format));
        previous = Some(level);
    }
    Texture { shape, texels }
}
