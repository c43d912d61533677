//! Seeded randomness: smooth noise, and draws from ranges and lists.

use std::ops::Range;

use farfield_core::glam::{IVec2, Vec2};
use fastrand::Rng;

/// Random choices from ranges and lists, for modelling.
pub(crate) trait RandomChoice {
    fn within(&mut self, range: Range<f32>) -> f32;
    fn chance(&mut self, probability: f32) -> bool;
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T;
}

impl RandomChoice for Rng {
    fn within(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * self.f32()
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.u32(..choices.len() as u32) as usize]
    }
}

/// A number from 0 to 1 for each cell of a lattice.
pub(crate) fn white(cell: IVec2, seed: u64) -> f32 {
    let key = u64::from(cell.x as u32) << 32 | u64::from(cell.y as u32);
    Rng::with_seed(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ seed).f32()
}

/// Value noise from 0 to 1, with features about one unit wide, that repeats after `period` units.
pub(crate) fn tiled(at: Vec2, period: IVec2, seed: u64) -> f32 {
    let (cell, within) = (at.floor().as_ivec2(), at - at.floor());
    let blend = within * within * (3.0 - 2.0 * within);
    let corner = |x, y| white((cell + IVec2::new(x, y)).rem_euclid(period), seed);
    let row = |y| corner(0, y) * (1.0 - blend.x) + corner(1, y) * blend.x;
    row(0) * (1.0 - blend.y) + row(1) * blend.y
}

/// Value noise from -1 to 1, with features about one unit wide.
pub(crate) fn smooth(at: Vec2, seed: u64) -> f32 {
    tiled(at, IVec2::MAX, seed) * 2.0 - 1.0
}

/// Ridged noise from 0 to 1, with crests about a unit apart that grow rougher with height.
pub(crate) fn ridges(mut at: Vec2, seed: u64) -> f32 {
    let (mut sum, mut weight) = (0.0, 0.55);
    for octave in 0..5 {
        let crest = (1.0 - smooth(at, seed ^ (20 + octave)).hypot(0.08)).powi(2);
        sum += crest * weight;
        weight *= 0.3 + 0.3 * crest;
        // Turning each octave hides the noise's lattice.
        at = Vec2::from_angle(0.6).rotate(at) * 2.1;
    }
    sum
}
