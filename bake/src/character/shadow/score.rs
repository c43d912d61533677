//! How well capsules stand for a character.

use farfield_core::character::Capsule;
use glam::{Vec2, Vec3};

use crate::character::silhouette::{CoverageBuffer, Shape, View, fill};

/// A pixel of the source counts as lost if it is farther than this from every capsule.
const NEAR_PIXELS: f32 = 3.0;

/// The extra cost of a lost pixel, in wrong pixels. It makes a thin arm outweigh a better torso.
const LOST_WEIGHT: f32 = 4.0;

/// The number of views in which pixels are scored, and of those in which lost pixels are counted.
const SCORED_VIEWS: usize = 32;
const NEAR_VIEWS: usize = 24;

/// A capsule grown by [`NEAR_PIXELS`].
struct DilatedCapsule(Capsule);

impl Shape for Capsule {
    fn fill(&self, view: &View, span: impl FnMut(usize, u64)) {
        let ([from, to], reach) = outline(self, view, 0.0);
        // An octagon, whose corners lie outside the circle by as much as its sides lie inside.
        let [a, b] = [reach.rotate(Vec2::new(0.42, -1.0)), reach.rotate(Vec2::new(1.0, -0.42))];
        let [c, d] = [a.perp(), b.perp()];
        fill([to + a, to + b, to + c, to + d, from - a, from - b, from - c, from - d], span);
    }
}

impl Shape for DilatedCapsule {
    fn fill(&self, view: &View, span: impl FnMut(usize, u64)) {
        let ([from, to], reach) = outline(&self.0, view, NEAR_PIXELS);
        let (from, to, side) = (from - reach * 0.8, to + reach * 0.8, reach.perp());
        fill([to - side, to + side, from + side, from - side], span);
    }
}

/// Returns a capsule's ends in a view, and a vector along its axis that is as long as its radius
/// plus `margin`.
fn outline(capsule: &Capsule, view: &View, margin: f32) -> ([Vec2; 2], Vec2) {
    let [from, to] = [place(capsule, 0, view).truncate(), place(capsule, 1, view).truncate()];
    ([from, to], (to - from).normalize_or(Vec2::X) * (capsule.radius / view.pixel + margin))
}

/// Where one of a capsule's ends is in a view.
pub(super) fn place(capsule: &Capsule, end: usize, view: &View) -> Vec3 {
    view.view_from_bind[usize::from(capsule.bones[end])].transform_point3(capsule.ends[end])
}

/// The coverage of a set of capsules, with a penalty for lost pixels.
pub(super) struct Score<'a> {
    capsules: CoverageBuffer<'a>,
    dilated: CoverageBuffer<'a>,
}

impl<'a> Score<'a> {
    pub(super) fn new(views: &'a [View], capsules: &[Capsule]) -> Self {
        Self {
            capsules: CoverageBuffer::new(&views[..SCORED_VIEWS], capsules),
            dilated: CoverageBuffer::new(&views[views.len() - NEAR_VIEWS..], &dilated(capsules)),
        }
    }

    pub(super) fn add(&mut self, capsules: &[Capsule]) {
        self.capsules.add(capsules);
        self.dilated.add(&dilated(capsules));
    }

    pub(super) fn remove(&mut self, capsules: &[Capsule]) {
        self.capsules.remove(capsules);
        self.dilated.remove(&dilated(capsules));
    }

    pub(super) fn mismatch_with(&self, capsules: &[Capsule]) -> f32 {
        self.capsules.mismatch_with(capsules) + self.lost_with(capsules)
    }

    pub(super) fn cost_with(&self, capsules: &[Capsule]) -> f32 {
        self.capsules.cost_with(capsules) + self.lost_with(capsules)
    }

    fn lost_with(&self, capsules: &[Capsule]) -> f32 {
        LOST_WEIGHT * self.dilated.missed_with(&dilated(capsules))
    }
}

fn dilated(capsules: &[Capsule]) -> Vec<DilatedCapsule> {
    capsules.iter().copied().map(DilatedCapsule).collect()
}
