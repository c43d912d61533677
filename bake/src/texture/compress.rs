//! Block compression.

use farfield_core::asset::TextureFormat;
use intel_tex_2::{Surface, bc1, bc3, bc5, bc7};

use super::Content;
use super::palette::TINY_TEXELS;
use crate::{Compression, Image};

pub(super) fn format(content: Content, compression: Compression, texels: u32) -> TextureFormat {
    match (compression, content) {
        _ if texels as usize <= TINY_TEXELS => TextureFormat::Rgba8,
        (Compression::None, _) => TextureFormat::Rgba8,
        (_, Content::Normal | Content::Weights) => TextureFormat::Bc5,
        (Compression::Fine, _) => TextureFormat::Bc7,
        (Compression::Compact, Content::Rgbm | Content::TintMasked) => TextureFormat::Bc3,
        (Compression::Compact, _) if content.has_alpha() => TextureFormat::Bc3,
        (Compression::Compact, _) => TextureFormat::Bc1,
    }
}

/// Encodes an image whose sides are powers of two.
pub(super) fn compress(image: &Image, format: TextureFormat) -> Vec<u8> {
    match format {
        TextureFormat::Bc1 => in_blocks(image, bc1::compress_blocks),
        TextureFormat::Bc3 => in_blocks(image, bc3::compress_blocks),
        TextureFormat::Bc5 => in_blocks(image, bc5::compress_blocks),
        TextureFormat::Bc7 => in_blocks(image, |surface| {
            bc7::compress_blocks(&bc7::alpha_very_fast_settings(), surface)
        }),
        _ => image.texels.as_flattened().to_vec(),
    }
}

/// Calls a block encoder with the image's first `CHANNELS` channels. An image smaller than a block
/// is tiled to fill one.
fn in_blocks<const CHANNELS: usize>(
    image: &Image,
    encode: impl Fn(&Surface<CHANNELS>) -> Vec<u8>,
) -> Vec<u8> {
    let [width, height] = [image.width, image.height].map(|side| side.max(4));
    let stride = width * CHANNELS as u32;
    if CHANNELS == 4 && [width, height] == [image.width, image.height] {
        return encode(&Surface { data: image.texels.as_flattened(), width, height, stride });
    }
    let mut data = Vec::with_capacity((width * height) as usize * CHANNELS);
    for row in image.texels.chunks(image.width as usize).cycle().take(height as usize) {
        row.iter().cycle().take(width as usize).for_each(|texel| data.extend(&texel[..CHANNELS]));
    }
    encode(&Surface { data: &data, width, height, stride })
}
