//! Keeps the coverage of a cut-out's mipmaps. Averaging alone thins foliage with each (Castaño 2010).

use std::borrow::Cow;

use glam::{Vec3, Vec4};

use super::{Content, srgb};
use crate::Image;
use crate::sampling::quasi_random;

/// The points at which coverage is measured.
const POINTS: usize = 1 << 14;

/// The halvings of the search for the alpha that is to lie on the cut-off.
const STEPS: usize = 14;

/// Alpha is stretched until its standard deviation is at least this, so that a blend of two mipmaps
/// covers about as much as each.
const MIN_DEVIATION: f32 = 96.0;

/// Partial alphas get noise of this width, so that some of many equal ones can pass.
const NOISE: f32 = 8.0;

/// No alpha is nearer to the cut-off than this, so that the choice survives block compression.
const MARGIN: u8 = 16;

/// Changes a cut-out's alpha so that as much of it passes the test, when it is filtered linearly, as
/// does of `source`, and its colours so that what passes has the same mean.
pub(super) fn with_coverage_of<'a>(
    source: &Image,
    level: &'a Image,
    content: Content,
) -> Cow<'a, Image> {
    let Content::CutOut(cutoff @ 1..) = content else { return Cow::Borrowed(level) };
    if level.texels.len() == source.texels.len() {
        return Cow::Borrowed(level);
    }
    let covered = source.texels.iter().filter(|texel| texel[3] >= cutoff).count();
    if covered % source.texels.len() == 0 {
        return Cow::Borrowed(level);
    }
    let noisy = |at: usize| match level.texels[at][3] {
        alpha @ (0 | 255) => f32::from(alpha),
        alpha => f32::from(alpha) + (quasi_random(at).z - 0.5) * NOISE,
    };
    let gain = (MIN_DEVIATION / deviation(level).max(1.0)).max(1.0);
    let [least, most] =
        [cutoff.saturating_add(MARGIN), cutoff.saturating_sub(MARGIN + 1)].map(f32::from);
    let alphas = |noisy: Vec4, threshold: f32| {
        let alphas = (f32::from(cutoff) + (noisy - threshold) * gain)
            .clamp(Vec4::ZERO, Vec4::splat(255.0))
            .trunc();
        let passes = noisy.cmpge(Vec4::splat(threshold));
        Vec4::select(passes, alphas.max(Vec4::splat(least)), alphas.min(Vec4::splat(most)))
    };
    let (share, mut low, mut high) = (covered as f32 / source.texels.len() as f32, 0.5, 255.0);
    let mut points = filtered_points(level, noisy);
    let (wanted, mut passing) = (share * points.len() as f32, 0);
    for _ in 0..STEPS {
        let middle = f32::midpoint(low, high);
        let passes = |point: &FilteredPoint| {
            alphas(point.alphas, middle).dot(point.shares) >= f32::from(cutoff)
        };
        let is_enough = (passing + points.iter().filter(|it| passes(it)).count()) as f32 >= wanted;
        // A point that fails at the lower end of the search, or passes at the upper, always will.
        let count = points.len();
        points.retain(|point| passes(point) == is_enough);
        passing += if is_enough { 0 } else { count - points.len() };
        *(if is_enough { &mut low } else { &mut high }) = middle;
    }
    let mut level = level.clone();
    for (at, texel) in level.texels.iter_mut().enumerate() {
        texel[3] = alphas(Vec4::splat(noisy(at)), low).x as u8;
    }
    // Thin things lose their texels to thick ones, and would take their colours with them.
    let shift = mean_color(source, cutoff) - mean_color(&level, cutoff);
    for texel in level.texels.iter_mut().filter(|_| shift.is_finite()) {
        *texel = content.encode((content.decode(*texel) + shift.extend(0.0)).max(Vec4::ZERO));
    }
    Cow::Owned(level)
}

/// The mean linear colour of the texels that pass the test.
fn mean_color(image: &Image, cutoff: u8) -> Vec3 {
    let mut counts = [[0_u32; 256]; 3];
    for texel in image.texels.iter().filter(|texel| texel[3] >= cutoff) {
        counts.iter_mut().zip(texel).for_each(|(counts, &code)| counts[usize::from(code)] += 1);
    }
    let mean = |counts: [u32; 256]| {
        let light = (0..=255).zip(counts).map(|(code, count)| srgb::decode(code) * count as f32);
        light.sum::<f32>() / counts.iter().sum::<u32>() as f32
    };
    counts.map(mean).into()
}

/// The standard deviation of an image's alpha.
fn deviation(image: &Image) -> f32 {
    let mean = |power: i32| {
        image.texels.iter().map(|it| f64::from(it[3]).powi(power)).sum::<f64>()
            / image.texels.len() as f64
    };
    (mean(2) - mean(1).powi(2)).max(0.0).sqrt() as f32
}

/// A point at which an image is filtered linearly.
struct FilteredPoint {
    /// The alphas of the four texels around it.
    alphas: Vec4,
    shares: Vec4,
}

/// Points that are spread over an image whose texels have this `alpha`.
fn filtered_points(image: &Image, alpha: impl Fn(usize) -> f32) -> Vec<FilteredPoint> {
    let (width, height) = (image.width as usize, image.height as usize);
    let point = |index: usize| {
        let point = quasi_random(index);
        let (x, y) = (point.x * width as f32, point.y * height as f32);
        let (left, top) = ((x as usize).min(width - 1), (y as usize).min(height - 1));
        let next = |at: usize, side: usize| if at + 1 == side { 0 } else { at + 1 };
        let (right, upper, lower) = (next(left, width), top * width, next(top, height) * width);
        let (u, v) = (x - left as f32, y - top as f32);
        FilteredPoint {
            alphas: Vec4::new(
                alpha(upper + left),
                alpha(upper + right),
                alpha(lower + left),
                alpha(lower + right),
            ),
            shares: Vec4::new(1.0 - u, u, 1.0 - u, u) * Vec4::new(1.0 - v, 1.0 - v, v, v),
        }
    };
    (0..POINTS.min(16 * width * height)).map(point).collect()
}
