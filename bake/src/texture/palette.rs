//! Finds the images that are palettes or pixel art.
//!
//! Neighbouring texels of such an image are unrelated colours, and one texel may cover a whole face.
//! Resizing or block compression would mix them, so the image is stored as it is.

use farfield_core::asset::{Filter, TextureSlot, TextureUse};
use glam::{UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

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

/// What an image's texels tell by themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct PaletteTraits {
    /// Whether it is small, or is a grid of rectangles of one colour each.
    pub(crate) may_have_swatches: bool,
    has_colors: bool,
}

impl PaletteTraits {
    pub(crate) fn of(image: &Image) -> Self {
        let has_colors = image.texels.iter().any(|&texel| texel != image.texels[0]);
        Self { may_have_swatches: may_have_swatches(image), has_colors }
    }
}

/// What is known so far about how one image is used.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PaletteSurvey {
    has_sharp_sampler: bool,
    all: FaceTotals,
    /// The faces that take one colour from the image.
    plain: FaceTotals,
}

#[derive(Default, Serialize, Deserialize)]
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
    /// Notes how a primitive reads the texture in a slot of its material. `swatches` is the image,
    /// if it [may have any](PaletteTraits::may_have_swatches).
    pub(crate) fn of<T>(
        primitive: &Primitive,
        slot: TextureSlot,
        used: &TextureUse<T>,
        size: [u32; 2],
        swatches: Option<&Pyramid>,
    ) -> Self {
        let has_sharp_sampler = used.sampler.magnify == Filter::Nearest;
        let mut survey = Self { has_sharp_sampler, ..Self::default() };
        let uvs = &primitive.uvs[usize::from(used.second_uv_set)];
        // Flat normal maps, and lightmaps with a texel for each face, are not palettes.
        if uvs.is_empty() || matches!(slot, TextureSlot::Normal | TextureSlot::Lightmap) {
            return survey;
        }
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
            survey.all.add(area, weight);
            let has_one_color = |texture: &Pyramid| {
                let mut colors = points_in(corners).map(|uv| texture.nearest(used.sampler, uv));
                colors.next().is_some_and(|first| colors.all(|color| color == first))
            };
            if is_in_one_texel(corners, UVec2::from(size).as_vec2())
                || swatches.is_some_and(has_one_color)
            {
                survey.plain.add(area, weight);
            }
        }
        survey
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.has_sharp_sampler |= other.has_sharp_sampler;
        for (own, other) in [(&mut self.all, &other.all), (&mut self.plain, &other.plain)] {
            (own.count, own.area) = (own.count + other.count, own.area + other.area);
        }
    }

    /// Whether the image is a palette, given all its uses.
    pub(crate) fn is_palette(&self, [width, height]: [u32; 2], traits: PaletteTraits) -> bool {
        let Self { all, plain, .. } = self;
        let is_plain = plain.count > all.count * PLAIN_SHARE || plain.area > all.area * PLAIN_SHARE;
        (width * height) as usize <= TINY_TEXELS
            || (self.has_sharp_sampler || is_plain) && traits.has_colors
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
