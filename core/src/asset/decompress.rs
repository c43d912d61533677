//! Decodes block-compressed textures, for exports and for devices that cannot sample them.

use glam::Vec2;

use super::TextureFormat;

/// Appends a mipmap's texels to `rgba`, at four bytes each.
pub(super) fn decode_mip(format: TextureFormat, stored: &[u8], size: [u32; 2], rgba: &mut Vec<u8>) {
    let block_bytes = match format {
        TextureFormat::Rgba8 => return rgba.extend_from_slice(stored),
        TextureFormat::Bc1 => 8,
        TextureFormat::Bc3 | TextureFormat::Bc5 | TextureFormat::Bc7 => 16,
    };
    let [width, height] = size.map(|side| side as usize);
    let mut blocks = Vec::new();
    for row in stored.chunks(width.div_ceil(4) * block_bytes) {
        blocks.clear();
        blocks.extend(row.chunks(block_bytes).map(|block| decode_block(block, format)));
        // Sides are powers of two, so only a mipmap that is smaller than a block leaves part of it.
        for y in 0..height.min(4) {
            for block in &blocks {
                rgba.extend_from_slice(block[4 * y..][..width.min(4)].as_flattened());
            }
        }
    }
}

fn decode_block(block: &[u8], format: TextureFormat) -> [[u8; 4]; 16] {
    let mut texels = [[0; 4]; 16];
    match format {
        TextureFormat::Bc1 => {
            bcdec_rs::bc1(block, texels.as_flattened_mut(), 16);
            texels.iter_mut().for_each(|texel| texel[3] = 255);
        }
        TextureFormat::Bc3 => bcdec_rs::bc3(block, texels.as_flattened_mut(), 16),
        TextureFormat::Bc5 => {
            let mut pairs = [[0; 2]; 16];
            bcdec_rs::bc5(block, pairs.as_flattened_mut(), 8, false);
            texels = pairs.map(|[x, y]| {
                let slope = Vec2::new(x.into(), y.into()) / 127.5 - 1.0;
                let height = (1.0 - slope.length_squared()).max(0.0).sqrt();
                [x, y, (height * 127.5 + 128.0) as u8, 255]
            });
        }
        _ => bcdec_rs::bc7(block, texels.as_flattened_mut(), 16),
    }
    texels
}
