//! Scales images in linear light.

use farfield_core::asset::LightmapEncoding;
use glam::{Vec3, Vec4};

use super::{Content, srgb};
use crate::Image;

/// The weight of a fully transparent texel's colour. It is above zero, so that an area of such
/// texels keeps its colour.
const TRANSPARENT_WEIGHT: f32 = 1e-3;

impl Content {
    /// A texel as linear numbers from 0 to 1.
    pub(crate) fn decode(self, texel: [u8; 4]) -> Vec4 {
        let numbers = Vec4::from(texel.map(f32::from)) / 255.0;
        let color = || Vec4::from(texel.map(srgb::decode));
        match self {
            Self::Rgbm => (color() * numbers.w.powf(LightmapEncoding::RGBM_EXPONENT)).with_w(1.0),
            _ if self.is_srgb() => color().with_w(numbers.w),
            _ => numbers,
        }
    }

    pub(crate) fn encode(self, mut numbers: Vec4) -> [u8; 4] {
        if self == Self::Rgbm {
            let (exponent, peak) =
                (LightmapEncoding::RGBM_EXPONENT, numbers.truncate().max_element());
            let alpha =
                (peak.max(0.0).powf(exponent.recip()) * 255.0).ceil().clamp(1.0, 255.0) / 255.0;
            numbers = (numbers / alpha.powf(exponent)).with_w(alpha);
        }
        let plain = numbers.to_array().map(|number| (number * 255.0 + 0.5) as u8);
        let [red, green, blue, _] =
            if self.is_srgb() { numbers.to_array().map(srgb::encode) } else { plain };
        [red, green, blue, plain[3]]
    }

    /// The mean of decoded texels, each with its share. The shares sum to one.
    pub(super) fn mean(self, texels: impl Iterator<Item = (Vec4, f32)>) -> Vec4 {
        let (mut color, mut color_weight, mut alpha) = (Vec3::ZERO, 0.0, 0.0);
        for (texel, share) in texels {
            // Whatever colour hides beneath zero alpha must not seep into the edge.
            let weight = share * if self.has_alpha() { texel.w + TRANSPARENT_WEIGHT } else { 1.0 };
            color += texel.truncate() * weight;
            color_weight += weight;
            alpha += texel.w * share;
        }
        (color / color_weight).extend(alpha)
    }
}

/// Gives each new texel the mean of the area that it covers.
pub(crate) fn resize(image: &Image, [width, height]: [u32; 2], content: Content) -> Image {
    if (width, height) == (image.width, image.height) {
        return image.clone();
    }
    let (columns, rows) = (overlaps(image.width, width), overlaps(image.height, height));
    let mean = |row: &[(u32, f32)], column: &[(u32, f32)]| {
        let pairs = row.iter().flat_map(|y| column.iter().map(move |x| (y, x)));
        content.encode(content.mean(pairs.map(|(&(y, tall), &(x, wide))| {
            (content.decode(image.texels[(y * image.width + x) as usize]), tall * wide)
        })))
    };
    let texels = rows.iter().flat_map(|row| columns.iter().map(|column| mean(row, column)));
    Image { width, height, texels: texels.collect() }
}

/// Gives each new texel the colour at its centre, so that no two colours are mixed.
pub(super) fn pick(image: &Image, [width, height]: [u32; 2]) -> Image {
    let centres = |old: u32, new: u32| (0..new).map(move |at| (2 * at + 1) * old / (2 * new));
    let row = |y| centres(image.width, width).map(move |x| (y * image.width + x) as usize);
    let texels = centres(image.height, height).flat_map(row).map(|at| image.texels[at]);
    Image { width, height, texels: texels.collect() }
}

/// For each of `new` texels along an axis, the `old` ones that it overlaps and their shares of it.
fn overlaps(old: u32, new: u32) -> Vec<Vec<(u32, f32)>> {
    let overlap = |at: u32| {
        let (start, end) = (at * old, (at + 1) * old);
        let share =
            |texel: u32| (end.min((texel + 1) * new) - start.max(texel * new)) as f32 / old as f32;
        (start / new..end.div_ceil(new)).map(|texel| (texel, share(texel))).collect()
    };
    (0..new).map(overlap).collect()
}
