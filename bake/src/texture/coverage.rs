//! Keeps the coverage of a cut-out's mipmaps. Averaging alone thins foliage with each (Castaño 2010).

use std::borrow::Cow;

use glam::{DVec4, Vec3, Vec4};

use super::Content;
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
    let covered = source.texels.iter().filter(|texel| texel[3] >= cutoff).count();
    if covered % source.texels.len() == 0 || level.texels.len() == source.texels.len() {
        return Cow::Borrowed(level);
    }
    let noisy = |at: usize| match level.texels[at][3] {
        alpha @ (0 | 255) => f32::from(alpha),
        alpha => f32::from(alpha) + (quasi_random(at).z - 0.5) * NOISE,
    };
    let gain = (MIN_DEVIATION / deviation(level).max(1.0)).max(1.0);
    let alpha = |at: usize, threshold: f32| {
        let alpha = (f32::from(cutoff) + (noisy(at) - threshold) * gain) as u8;
        match noisy(at) >= threshold {
            true => alpha.max(cutoff.saturating_add(MARGIN)),
            false => alpha.min(cutoff.saturating_sub(MARGIN + 1)),
        }
    };
    let (share, mut low, mut high) = (covered as f32 / source.texels.len() as f32, 0.5, 255.0);
    for _ in 0..STEPS {
        let middle = f32::midpoint(low, high);
        let is_enough = filtered_coverage(level, cutoff, |at| alpha(at, middle)) >= share;
        *(if is_enough { &mut low } else { &mut high }) = middle;
    }
    let mut level = level.clone();
    level.texels.iter_mut().enumerate().for_each(|(at, texel)| texel[3] = alpha(at, low));
    // Thin things lose their texels to thick ones, and would take their colours with them.
    let shift = mean_color(source, cutoff) - mean_color(&level, cutoff);
    for texel in level.texels.iter_mut().filter(|_| shift.is_finite()) {
        *texel = content.encode((content.decode(*texel) + shift.extend(0.0)).max(Vec4::ZERO));
    }
    Cow::Owned(level)
}

/// The mean linear colour of the texels that pass the test.
fn mean_color(image: &Image, cutoff: u8) -> Vec3 {
    let passing = image.texels.iter().filter(|texel| texel[3] >= cutoff);
    let sum: DVec4 = passing.map(|&it| Content::Color.decode(it).with_w(1.0).as_dvec4()).sum();
    (sum.truncate() / sum.w).as_vec3()
}

/// The standard deviation of an image's alpha.
fn deviation(image: &Image) -> f32 {
    let mean = |power: i32| {
        image.texels.iter().map(|it| f64::from(it[3]).powi(power)).sum::<f64>()
            / image.texels.len() as f64
    };
    (mean(2) - mean(1).powi(2)).max(0.0).sqrt() as f32
}

/// The share of an image that passes the test when the texels' `alpha` is filtered linearly.
fn filtered_coverage(image: &Image, cutoff: u8, alpha: impl Fn(usize) -> u8) -> f32 {
    let (width, height) = (image.width as usize, image.height as usize);
    let texel = |x: usize, y: usize| f32::from(alpha(y % height * width + x % width));
    let passes = |&index: &usize| {
        let point = quasi_random(index);
        let (x, y) = (point.x * width as f32, point.y * height as f32);
        let row =
            |y| texel(x as usize, y) * (1.0 - x.fract()) + texel(x as usize + 1, y) * x.fract();
        row(y as usize) * (1.0 - y.fract()) + row(y as usize + 1) * y.fract() >= f32::from(cutoff)
    };
    let points = POINTS.min(16 * width * height);
    (0..points).filter(passes).count() as f32 / points as f32
}
