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
    #[inline]
    pub(crate) fn decode(self, [red, green, blue, alpha]: [u8; 4]) -> Vec4 {
        let numbers = Vec4::new(red.into(), green.into(), blue.into(), alpha.into()) / 255.0;
        let color = || Vec4::new(srgb::decode(red), srgb::decode(green), srgb::decode(blue), 0.0);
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
        let plain = |number: f32| (number * 255.0 + 0.5) as u8;
        let color = |number: f32| if self.is_srgb() { srgb::encode(number) } else { plain(number) };
        [color(numbers.x), color(numbers.y), color(numbers.z), plain(numbers.w)]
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
    } else if (2 * width, 2 * height) == (image.width, image.height) && content != Content::Rgbm {
        return halve(image, content);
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

/// Does what [`resize`] does for a mipmap, with tables in place of the work for each texel.
fn halve(image: &Image, content: Content) -> Image {
    let colors: [f32; 256] = std::array::from_fn(|code| content.decode([code as u8; 4]).x);
    let decode = |[red, green, blue, alpha]: [u8; 4]| {
        let color = |code: u8| colors[usize::from(code)];
        Vec4::new(color(red), color(green), color(blue), f32::from(alpha) * (1.0 / 255.0))
    };
    let (width, mut texels) = (image.width as usize, Vec::with_capacity(image.texels.len() / 4));
    let (has_alpha, encode_srgb) = (content.has_alpha(), content.is_srgb().then(srgb::encoder));
    for rows in image.texels.chunks_exact(2 * width) {
        let (upper, lower) = rows.split_at(width);
        let squares = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
        texels.extend(squares.map(|(&[a, b], &[c, d])| {
            let square @ [a, b, c, d] = [decode(a), decode(b), decode(c), decode(d)];
            let mean = match has_alpha {
                true => content.mean(square.into_iter().map(|texel| (texel, 0.25))),
                false => (a + b + (c + d)) * 0.25,
            };
            let plain = |number: f32| (number * 255.0 + 0.5) as u8;
            match &encode_srgb {
                Some(encode) => [encode(mean.x), encode(mean.y), encode(mean.z), plain(mean.w)],
                None => [plain(mean.x), plain(mean.y), plain(mean.z), plain(mean.w)],
            }
        }));
    }
    Image { width: image.width / 2, height: image.height / 2, texels }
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
