//! Fits capsules to a character's silhouettes: many at first, and then ever fewer by merging them.

mod pieces;
mod score;

use std::collections::BTreeSet;

use farfield_core::character::{Capsule, ShadowProxy};

use self::score::{Score, place};
use super::body::SkinnedSurface;
use super::silhouette::{self, CoverageBuffer, View};

/// The most capsules in each shadow proxy.
const PROXY_CAPSULES: [usize; 3] = [14, 5, 1];

/// A capsule is worth keeping if it reduces the silhouette mismatch by this much.
const MIN_WORTH: f32 = 0.001;

/// The distances by which the fit tries to move a capsule's ends and radius, in pixels.
const STEPS: [f32; 5] = [2.0, 1.5, 1.0, 0.6, 0.3];

/// Sets of capsules that stand for a character, each with one fewer than the last, down to one.
pub(super) struct CapsuleSets(Vec<Set>);

struct Set {
    capsules: Vec<Capsule>,
    mismatch: f32,
}

impl CapsuleSets {
    pub(super) fn new(source: &SkinnedSurface, views: &[View]) -> Self {
        let capsules = pieces::capsules(source, views);
        let mut fit = CapsuleFit { views, score: Score::new(views, &capsules), capsules };
        fit.refine(&STEPS[1..3]);
        let (first, mut sets) = (fit.capsules.clone(), Vec::new());
        loop {
            if PROXY_CAPSULES.contains(&fit.capsules.len()) {
                if fit.capsules.len() < PROXY_CAPSULES[0] {
                    fit.rebind(&first);
                }
                fit.refine(&STEPS);
            }
            let mismatch = fit.score.mismatch_with(&[]);
            sets.push(Set { capsules: fit.capsules.clone(), mismatch });
            if fit.capsules.len() == 1 {
                return Self(sets);
            }
            fit.merge_best_pair();
        }
    }

    /// Returns the best set of at most `count` capsules. Each capsule adds [`MIN_WORTH`] to a set's
    /// cost.
    pub(super) fn at_most(&self, count: usize) -> &[Capsule] {
        let cost = |set: &Set| set.mismatch + MIN_WORTH * set.capsules.len() as f32;
        let sets = self.0.iter().filter(|set| set.capsules.len() <= count);
        &sets.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("the last set has one").capsules
    }

    pub(super) fn proxies(&self, views: &[View]) -> Vec<ShadowProxy> {
        let mut sets = PROXY_CAPSULES.map(|count| self.at_most(count)).to_vec();
        sets.dedup();
        let (finest, mut error) = (CoverageBuffer::new(views, sets[0]), 0.0_f32);
        let proxy = |capsules: &[Capsule]| {
            let canvas = CoverageBuffer::new(views, capsules);
            let pairs = canvas.outlines().iter().zip(finest.outlines()).zip(views);
            let gaps = pairs.map(|((own, finest), view)| own.distance(finest) as f32 * view.pixel);
            error = error.max(gaps.sum::<f32>() / views.len() as f32);
            ShadowProxy { error, capsules: capsules.to_vec() }
        };
        sets.into_iter().map(proxy).collect()
    }
}

/// The capsules that are being fitted. `score` always includes all of them.
struct CapsuleFit<'a> {
    views: &'a [View],
    score: Score<'a>,
    capsules: Vec<Capsule>,
}

impl CapsuleFit<'_> {
    fn refine(&mut self, steps: &[f32]) {
        for &step in steps {
            (0..self.capsules.len()).for_each(|at| self.nudge(at, step));
        }
    }

    /// Tries a step for the radius, and for each end along each axis.
    fn nudge(&mut self, at: usize, step: f32) {
        let views = self.views;
        let pixel = silhouette::model_pixel(views);
        let steps = self.capsules[at].bones.map(|bone| silhouette::bind_pixel(views, bone) * step);
        self.improve(at, 14, |mut capsule, attempt| {
            let (sign, part) = (if attempt % 2 == 0 { 1.0 } else { -1.0 }, attempt / 2);
            match part {
                6 => capsule.radius = (capsule.radius + sign * step * pixel / 3.0).max(pixel / 4.0),
                _ => capsule.ends[part / 3][part % 3] += sign * steps[part / 3],
            }
            capsule
        });
    }

    /// Tries moving each capsule's ends to every end of `others`, which lets an end change its
    /// bone.
    fn rebind(&mut self, others: &[Capsule]) {
        for at in 0..self.capsules.len() {
            self.improve(at, others.len() * 4, |mut capsule, attempt| {
                let (end, other, its) = (attempt % 2, others[attempt / 4], attempt / 2 % 2);
                (capsule.ends[end], capsule.bones[end]) = (other.ends[its], other.bones[its]);
                capsule
            });
        }
    }

    fn improve(&mut self, at: usize, attempts: usize, vary: impl Fn(Capsule, usize) -> Capsule) {
        let best = &mut self.capsules[at];
        self.score.remove(&[*best]);
        let mut least = self.score.cost_with(&[*best]);
        for attempt in 0..attempts {
            let other = vary(*best, attempt);
            let cost = self.score.cost_with(&[other]);
            if cost < least {
                (*best, least) = (other, cost);
            }
        }
        self.score.add(&[*best]);
    }

    /// Merges the two neighbouring capsules whose merging changes the silhouettes least.
    fn merge_best_pair(&mut self) {
        let mut best = None;
        for (a, b) in self.neighbours() {
            let pair = [self.capsules[a], self.capsules[b]];
            self.score.remove(&pair);
            for joined in self.joins(pair) {
                let mismatch = self.score.mismatch_with(&[joined]);
                if best.is_none_or(|(least, _)| mismatch < least) {
                    best = Some((mismatch, (a, b, joined)));
                }
            }
            self.score.add(&pair);
        }
        let (_, (a, b, joined)) = best.expect("two capsules are neighbours");
        self.score.remove(&[self.capsules.remove(b), self.capsules[a]]);
        self.score.add(&[joined]);
        self.capsules[a] = joined;
        [STEPS[1], STEPS[3]].into_iter().for_each(|step| self.nudge(a, step));
    }

    /// Pairs each capsule with the two that stay nearest to it. The lower index of a pair comes
    /// first.
    fn neighbours(&self) -> BTreeSet<(usize, usize)> {
        let mut pairs = BTreeSet::new();
        for (at, own) in self.capsules.iter().enumerate() {
            let gap = |other| ENDS.map(|ends| self.span([own, other], ends)).into_iter();
            let others = self.capsules.iter().enumerate().filter(|&(other, _)| other != at);
            let mut gaps =
                Vec::from_iter(others.map(|(other, it)| (gap(it).fold(f32::MAX, f32::min), other)));
            gaps.sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.extend(gaps.iter().take(2).map(|&(_, other)| (at.min(other), at.max(other))));
        }
        pairs
    }

    /// The candidates to replace two capsules: either one alone, and two of different radii between
    /// their farthest ends.
    fn joins(&self, [a, b]: [Capsule; 2]) -> [Capsule; 4] {
        let span = |ends: &[usize; 2]| self.span([&a, &b], *ends);
        let [from, to] = *ENDS.iter().max_by(|x, y| span(x).total_cmp(&span(y))).expect("four");
        let (ends, bones) = ([a.ends[from], b.ends[to]], [a.bones[from], b.bones[to]]);
        let joined = |radius| Capsule { ends, radius, bones };
        [a, b, joined(a.radius.midpoint(b.radius)), joined(a.radius.max(b.radius) * 1.1)]
    }

    /// How far an end of one capsule is from an end of another, summed over some views.
    fn span(&self, [a, b]: [&Capsule; 2], [from, to]: [usize; 2]) -> f32 {
        let views = self.views.iter().step_by(5);
        views.map(|view| place(a, from, view).distance(place(b, to, view))).sum()
    }
}

/// The ways to take one end from each of two capsules.
const ENDS: [[usize; 2]; 4] = [[0, 0], [0, 1], [1, 0], [1, 1]];
