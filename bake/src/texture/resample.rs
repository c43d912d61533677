//! Brings images of differing sizes to one size.

use farfield_core::asset::{Sampler, TextureShape, Wrap};
use glam::{UVec2, Vec2};

use super::{Content, Pyramid, nearest_power, resize};
use crate::Image;

/// The size of a texture that has the detail of images of all these sizes.
pub(crate) fn common_size(sizes: impl IntoIterator<Item = [u32; 2]>) -> [u32; 2] {
    let largest = sizes.into_iter().map(UVec2::from).fold(UVec2::ONE, UVec2::max);
    largest.to_array().map(|side| nearest_power(side).min(TextureShape::MAX_SIDE))
}

/// Like [`resize`], but a side that grows is interpolated as a GPU would, and shows no steps.
pub(crate) fn resample(image: &Image, size: [u32; 2], content: Content, wrap: Wrap) -> Image {
    let shrunk = resize(image, [image.width.min(size[0]), image.height.min(size[1])], content);
    if [shrunk.width, shrunk.height] == size {
        return shrunk;
    }
    let (pyramid, mut sampler) = (Pyramid::new(&shrunk, content), Sampler::default());
    sampler.wrap = [wrap; 2];
    Image::from_fn(size, |uv| content.encode(pyramid.mean(sampler, uv, 0.0)))
}

impl Image {
    /// An image from the texel at each centre, in coordinates from 0 to 1.
    pub(crate) fn from_fn([width, height]: [u32; 2], texel: impl Fn(Vec2) -> [u8; 4]) -> Self {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| UVec2::new(x, y)));
        let size = UVec2::new(width, height).as_vec2();
        Self {
            width,
            height,
            texels: places.map(|at| texel((at.as_vec2() + 0.5) / size)).collect(),
        }
    }
}
