//! Reads an image as a GPU would.

use std::sync::OnceLock;

use farfield_core::asset::{Sampler, Wrap};
use glam::{Vec2, Vec4};

use super::{Content, filter};
use crate::Image;

/// An image, and its mipmaps once they are needed.
pub(crate) struct Pyramid<'a> {
    pub(crate) image: &'a Image,
    pub(crate) content: Content,
    smaller: OnceLock<Vec<Image>>,
}

impl<'a> Pyramid<'a> {
    pub(crate) fn new(image: &'a Image, content: Content) -> Self {
        Self { image, content, smaller: OnceLock::new() }
    }

    pub(crate) fn size(&self) -> Vec2 {
        size(self.image)
    }

    /// The nearest texel, as linear numbers.
    pub(crate) fn texel(&self, sampler: Sampler, uv: Vec2) -> Vec4 {
        self.fetch(self.image, sampler, uv * size(self.image))
    }

    /// The mean over a square that is `side` wide in texture coordinates.
    pub(crate) fn mean(&self, sampler: Sampler, uv: Vec2, side: f32) -> Vec4 {
        let mip = (side * size(self.image).element_product().sqrt()).log2().round() as usize;
        let level = self
            .smaller
            .get_or_init(|| self.halvings())
            .iter()
            .take(mip)
            .next_back()
            .unwrap_or(self.image);
        let at = uv * size(level) - 0.5;
        let (first, blend) = (at.floor(), at.fract_gl());
        let fetch = |x, y| self.fetch(level, sampler, first + Vec2::new(x, y));
        let row = |y| fetch(0.0, y).lerp(fetch(1.0, y), blend.x);
        row(0.0).lerp(row(1.0), blend.y)
    }

    fn fetch(&self, level: &Image, sampler: Sampler, at: Vec2) -> Vec4 {
        let x = wrapped(at.x, level.width, sampler.wrap[0]);
        let y = wrapped(at.y, level.height, sampler.wrap[1]);
        self.content.decode(level.texels[y * level.width as usize + x])
    }

    fn halvings(&self) -> Vec<Image> {
        let halve = |image: &Image| {
            let half = [image.width, image.height].map(|side| side.div_ceil(2));
            (image.texels.len() > 1).then(|| filter::resize(image, half, self.content))
        };
        let levels = std::iter::successors(halve(self.image), halve);
        levels
            .map(|level| filter::with_coverage_of(self.image, &level, self.content).into_owned())
            .collect()
    }
}

fn size(image: &Image) -> Vec2 {
    Vec2::new(image.width as f32, image.height as f32)
}

fn wrapped(at: f32, side: u32, wrap: Wrap) -> usize {
    let (at, side) = (at.floor() as i32, side as i32);
    (match wrap {
        Wrap::Repeat => at.rem_euclid(side),
        Wrap::Clamp => at.clamp(0, side - 1),
        Wrap::Mirror => at.rem_euclid(2 * side).min((!at).rem_euclid(2 * side)),
    }) as usize
}
