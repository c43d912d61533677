//! Reads an image as a GPU would.

use std::borrow::Cow;
use std::sync::OnceLock;

use farfield_core::asset::{Filter, MipmapMode, Sampler, Wrap};
use glam::{Vec2, Vec4};

use super::{Content, filter};
use crate::Image;
use crate::sampling::quasi_random;

/// The points from which a mean is taken where a sampler reads no mipmaps.
const POINTS_PER_MEAN: usize = 32;

/// An image, and its mipmaps once they are needed.
#[derive(Clone)]
pub(crate) struct Pyramid<'a> {
    pub(crate) image: Cow<'a, Image>,
    pub(crate) content: Content,
    /// Whether single texels matter, as in a palette or in pixel art.
    pub(crate) is_palette: bool,
    smaller: OnceLock<Vec<Image>>,
}

impl<'a> Pyramid<'a> {
    pub(crate) fn new(image: &'a Image, content: Content) -> Self {
        Self { image: Cow::Borrowed(image), content, is_palette: false, smaller: OnceLock::new() }
    }

    pub(crate) fn owned(image: Image, content: Content, is_palette: bool) -> Self {
        Self { image: Cow::Owned(image), content, is_palette, smaller: OnceLock::new() }
    }

    pub(crate) fn size(&self) -> Vec2 {
        size(&self.image)
    }

    /// The nearest texel of the image, as it is stored.
    pub(super) fn nearest(&self, sampler: Sampler, uv: Vec2) -> [u8; 4] {
        fetch(&self.image, sampler, uv * self.size())
    }

    /// The colour at a point, as linear numbers. Only a palette's texels are blended: in another
    /// image the neighbours are alike, and the nearest one is a quarter of the work.
    pub(crate) fn texel(&self, sampler: Sampler, uv: Vec2) -> Vec4 {
        let filter = if self.is_palette { sampler.magnify } else { Filter::Nearest };
        self.filtered(&self.image, sampler, filter, uv)
    }

    /// The mean over a square that is `side` wide in texture coordinates.
    pub(crate) fn mean(&self, sampler: Sampler, uv: Vec2, side: f32) -> Vec4 {
        let mip = (side * size(&self.image).element_product().sqrt()).log2().round() as usize;
        if mip == 0 {
            return self.filtered(&self.image, sampler, sampler.magnify, uv);
        } else if sampler.mipmaps == MipmapMode::Off {
            // A mipmap would bring in colours from beyond the square, which the GPU never shows.
            let point = |index| uv + (quasi_random(index).truncate().truncate() - 0.5) * side;
            let color = |index| self.filtered(&self.image, sampler, sampler.minify, point(index));
            let colors = (0..POINTS_PER_MEAN).map(color);
            return self.content.mean(colors.map(|color| (color, 1.0 / POINTS_PER_MEAN as f32)));
        }
        let smaller = self.smaller.get_or_init(|| self.halvings());
        let level = smaller.iter().take(mip).next_back().unwrap_or(&self.image);
        self.filtered(level, sampler, sampler.minify, uv)
    }

    fn filtered(&self, level: &Image, sampler: Sampler, filter: Filter, uv: Vec2) -> Vec4 {
        let at = uv * size(level);
        if filter == Filter::Nearest {
            return self.content.decode(fetch(level, sampler, at));
        }
        let (first, blend) = ((at - 0.5).floor(), (at - 0.5).fract_gl());
        let around = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];
        let texels = around.map(|step| fetch(level, sampler, first + step));
        if texels == [texels[0]; 4] {
            return self.content.decode(texels[0]);
        }
        let [a, b, c, d] = texels.map(|texel| self.content.decode(texel));
        a.lerp(b, blend.x).lerp(c.lerp(d, blend.x), blend.y)
    }

    fn halvings(&self) -> Vec<Image> {
        let halve = |image: &Image| {
            let half = [image.width, image.height].map(|side| side.div_ceil(2));
            (image.texels.len() > 1).then(|| filter::resize(image, half, self.content))
        };
        let levels = std::iter::successors(halve(&self.image), halve);
        levels
            .map(|level| {
                super::coverage::with_coverage_of(&self.image, &level, self.content).into_owned()
            })
            .collect()
    }
}

fn size(image: &Image) -> Vec2 {
    Vec2::new(image.width as f32, image.height as f32)
}

fn fetch(level: &Image, sampler: Sampler, at: Vec2) -> [u8; 4] {
    let x = wrapped(at.x, level.width, sampler.wrap[0]);
    let y = wrapped(at.y, level.height, sampler.wrap[1]);
    level.texels[y * level.width as usize + x]
}

fn wrapped(at: f32, side: u32, wrap: Wrap) -> usize {
    // Without SSE4, `floor` is a call into the C library.
    let (at, side) = ((at as i32).saturating_sub((at < at as i32 as f32).into()), side as i32);
    (match wrap {
        Wrap::Repeat if side & (side - 1) == 0 => at & (side - 1),
        Wrap::Repeat => at.rem_euclid(side),
        Wrap::Clamp => at.clamp(0, side - 1),
        Wrap::Mirror => at.rem_euclid(2 * side).min((!at).rem_euclid(2 * side)),
    }) as usize
}
