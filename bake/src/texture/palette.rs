//! Finds the images that are palettes or pixel art.
//!
//! Neighbouring texels of such an image are unrelated colours, and one texel may cover a whole face.
//! Resizing or block compression would mix them, so the image is stored as it is.

use std::sync::OnceLock;

use farfield_core::asset::{Filter, TextureSlot, TextureUse};
use glam::{Vec2, Vec3};

use super::Pyramid;
use crate::sampling::quasi_random;
use crate::{Image, Primitive};

/// An image of at most this many texels is always taken for a palette.
pub(super) const TINY_TEXELS: usize = 32 * 32;

/// An image of at most this many texels is cheap to keep exact, so faces of one colour are reason
/// enough. Larger painted textures and masks have such faces too.
const SMALL_TEXELS: usize = 256 * 256;

/// The most swatches in an image that is a grid of them.
const MAX_SWATCHES: usize = 64 * 64;

/// An image is a palette if this share of its faces, by number or by area, takes one colour from it.
const PLAIN_SHARE: f32 = 0.25;

/// The most faces of one primitive that are looked at.
const MAX_FACES: usize = 1024;

/// The points of a face that must agree for it to have one colour.
const POINTS_PER_FACE: usize = 16;

/// What is known so far about how one image is used.
#[derive(Default)]
pub(crate) struct PaletteSurvey {
    has_sharp_sampler: bool,
    all: FaceTotals,
    /// The faces that take one colour from the image.
    plain: FaceTotals,
    has_swatches: OnceLock<bool>,
}

#[derive(Default)]
struct FaceTotals {
    count: f32,
    area: f32,
}

impl FaceTotals {
    /// Counts a face that stands for `weight` faces like it.
    fn add(&mut self, area: f32, weight: f32) {
        self.count += weight;
        self.area += area * weight;
    }
}

impl PaletteSurvey {
    /// Notes how a primitive reads the texture in a slot of its material.
    pub(crate) fn add<T>(
        &mut self,
        texture: &Pyramid,
        primitive: &Primitive,
        slot: TextureSlot,
        used: &TextureUse<T>,
    ) {
        self.has_sharp_sampler |= used.sampler.magnify == Filter::Nearest;
        let uvs = &primitive.uvs[usize::from(used.second_uv_set)];
        // Flat normal maps, and lightmaps with a texel for each face, are not palettes.
        if uvs.is_empty() || matches!(slot, TextureSlot::Normal | TextureSlot::Lightmap) {
            return;
        }
        let has_swatches = *self.has_swatches.get_or_init(|| may_have_swatches(texture.image));
        let triangles = primitive.indices.as_chunks::<3>().0;
        let count = triangles.len().min(MAX_FACES);
        let weight = triangles.len() as f32 / count as f32;
        for face in 0..count {
            // The jitter keeps the choice from following a pattern in the triangles' order.
            let at = ((face as f32 + quasi_random(face).x) * weight) as usize;
            let triangle = triangles[at.min(triangles.len() - 1)].map(|corner| corner as usize);
            let [a, b, c] = triangle.map(|corner| primitive.positions[corner]);
            let corners = triangle.map(|corner| used.uv_transform.transform_point2(uvs[corner]));
            let area = (b - a).cross(c - a).length() / 2.0;
            self.all.add(area, weight);
            let has_one_color = || {
                let mut colors = points_in(corners).map(|uv| texture.nearest(used.sampler, uv));
                colors.next().is_some_and(|first| colors.all(|color| color == first))
            };
            if is_in_one_texel(corners, texture.size()) || has_swatches && has_one_color() {
                self.plain.add(area, weight);
            }
        }
    }

    /// Whether the image is a palette, given all its uses.
    pub(crate) fn is_palette(&self, image: &Image) -> bool {
        let Self { all, plain, .. } = self;
        let is_plain = plain.count > all.count * PLAIN_SHARE || plain.area > all.area * PLAIN_SHARE;
        let has_colors = || image.texels.iter().any(|&texel| texel != image.texels[0]);
        image.texels.len() <= TINY_TEXELS || (self.has_sharp_sampler || is_plain) && has_colors()
    }
}

/// A face that is mapped to a point counts even if rounding spreads it over a texel's edge.
fn is_in_one_texel(corners: [Vec2; 3], size: Vec2) -> bool {
    let [a, b, c] = corners.map(|uv| uv * size);
    let (min, max) = (a.min(b).min(c), a.max(b).max(c));
    min.floor() == max.floor() || (max - min).max_element() < 1.0 / 16.0
}

/// Points that are spread over the inside of a triangle.
fn points_in([a, b, c]: [Vec2; 3]) -> impl Iterator<Item = Vec2> {
    (1..=POINTS_PER_FACE).map(move |index| {
        let random = quasi_random(index);
        let (low, high) = (random.x.min(random.y), random.x.max(random.y));
        let shares = Vec3::new(low, high - low, 1.0 - high);
        a * shares.x + b * shares.y + c * shares.z
    })
}

/// Whether an image is small, or is a grid of rectangles of one colour each.
fn may_have_swatches(image: &Image) -> bool {
    if image.texels.len() <= SMALL_TEXELS {
        return true;
    }
    let mut rows = Vec::from_iter(image.texels.chunks(image.width as usize));
    rows.dedup();
    let starts_column = |&x: &usize| rows.iter().any(|row| row[x] != row[x - 1]);
    let columns = 1 + (1..image.width as usize).filter(starts_column).count();
    rows.len() * columns <= MAX_SWATCHES
}
