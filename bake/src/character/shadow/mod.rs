//! Fits capsules to a character's outlines: many at first, and then ever fewer by joining them.

mod pieces;

use std::collections::BTreeSet;

use farfield_core::character::{Capsule, ShadowProxy};
use glam::{Vec2, Vec3};

use super::body::Body;
use super::sight::{self, Canvas, Shape, View, fill};

/// The most capsules in each shadow proxy.
const PROXY_CAPSULES: [usize; 3] = [14, 5, 1];

/// A capsule is worth keeping if it mends this share of the outlines.
const MIN_WORTH: f32 = 0.002;

/// The steps that ends and radii try, in pixels.
const STEPS: [f32; 5] = [2.0, 1.5, 1.0, 0.6, 0.3];

impl Shape for Capsule {
    fn fill(&self, view: &View, span: impl FnMut(usize, u64)) {
        let [from, to] = [0, 1].map(|end| place(self, end, view).truncate());
        // An octagon, whose corners lie outside the circle by as much as its sides lie inside.
        let reach = (to - from).normalize_or(Vec2::X) * (self.radius / view.pixel);
        let cap = [[0.42, -1.0], [1.0, -0.42], [1.0, 0.42], [0.42, 1.0]];
        let [a, b, c, d] = cap.map(|corner| reach.rotate(corner.into()));
        fill([to + a, to + b, to + c, to + d, from - a, from - b, from - c, from - d], span);
    }
}

fn place(capsule: &Capsule, end: usize, view: &View) -> Vec3 {
    view.view_from_bind[usize::from(capsule.bones[end])].transform_point3(capsule.ends[end])
}

/// Sets of capsules that stand for a character, each with one fewer than the last, down to one.
pub(super) struct Limbs(Vec<Set>);

struct Set {
    capsules: Vec<Capsule>,
    mismatch: f32,
}

impl Limbs {
    pub(super) fn new(source: &Body, views: &[View]) -> Self {
        let capsules = pieces::capsules(source, views);
        let mut fit = Fit { canvas: Canvas::new(views, &capsules), capsules };
        fit.settle(&STEPS[2..4]);
        let (first, mut sets) = (fit.capsules.clone(), Vec::new());
        loop {
            if PROXY_CAPSULES.contains(&fit.capsules.len()) {
                fit.rebind(&first);
                fit.settle(&STEPS);
            }
            let mismatch = fit.canvas.mismatch_with(&fit.capsules[..0]);
            sets.push(Set { capsules: fit.capsules.clone(), mismatch });
            if fit.capsules.len() == 1 {
                return Self(sets);
            }
            fit.shed();
        }
    }

    /// The best set of at most so many, where each must earn its place.
    pub(super) fn at_most(&self, count: usize) -> &[Capsule] {
        let price = |set: &Set| set.mismatch + MIN_WORTH * set.capsules.len() as f32;
        let sets = self.0.iter().filter(|set| set.capsules.len() <= count);
        &sets.min_by(|a, b| price(a).total_cmp(&price(b))).expect("the last set has one").capsules
    }

    pub(super) fn proxies(&self, views: &[View]) -> Vec<ShadowProxy> {
        let mut sets = PROXY_CAPSULES.map(|count| self.at_most(count)).to_vec();
        sets.dedup();
        let (finest, mut error) = (Canvas::new(views, sets[0]), 0.0_f32);
        let proxy = |capsules: &[Capsule]| {
            let canvas = Canvas::new(views, capsules);
            let pairs = canvas.outlines().iter().zip(finest.outlines()).zip(views);
            let gaps = pairs.map(|((own, finest), view)| own.distance(finest) as f32 * view.pixel);
            error = error.max(gaps.sum::<f32>() / views.len() as f32);
            ShadowProxy { error, capsules: capsules.to_vec() }
        };
        sets.into_iter().map(proxy).collect()
    }
}

/// Capsules, all of which are on the canvas.
struct Fit<'a> {
    canvas: Canvas<'a>,
    capsules: Vec<Capsule>,
}

impl Fit<'_> {
    fn settle(&mut self, steps: &[f32]) {
        for &step in steps {
            (0..self.capsules.len()).for_each(|at| self.nudge(at, step));
        }
    }

    /// Tries a step for the radius, and for each end along each axis.
    fn nudge(&mut self, at: usize, step: f32) {
        let views = self.canvas.views;
        let pixel = sight::model_pixel(views);
        let steps = self.capsules[at].bones.map(|bone| sight::bind_pixel(views, bone) * step);
        self.improve(at, 14, |mut capsule, attempt| {
            let (sign, part) = (if attempt % 2 == 0 { 1.0 } else { -1.0 }, attempt / 2);
            match part {
                6 => capsule.radius = (capsule.radius + sign * step * pixel / 3.0).max(pixel / 4.0),
                _ => capsule.ends[part / 3][part % 3] += sign * steps[part / 3],
            }
            capsule
        });
    }

    /// Tries each end at every end of `others`, which lets it change its bone.
    fn rebind(&mut self, others: &[Capsule]) {
        for at in (0..self.capsules.len()).take(PROXY_CAPSULES[1]) {
            self.improve(at, others.len() * 4, |mut capsule, attempt| {
                let (end, other, its) = (attempt % 2, others[attempt / 4], attempt / 2 % 2);
                (capsule.ends[end], capsule.bones[end]) = (other.ends[its], other.bones[its]);
                capsule
            });
        }
    }

    fn improve(&mut self, at: usize, attempts: usize, vary: impl Fn(Capsule, usize) -> Capsule) {
        let best = &mut self.capsules[at];
        self.canvas.remove(&[*best]);
        let mut least = self.canvas.cost_with(&[*best]);
        for attempt in 0..attempts {
            let other = vary(*best, attempt);
            let cost = self.canvas.cost_with(&[other]);
            if cost < least {
                (*best, least) = (other, cost);
            }
        }
        self.canvas.add(&[*best]);
    }

    /// Makes one capsule of the two neighbours for which that shows least.
    fn shed(&mut self) {
        let mut best = None;
        for (a, b) in self.neighbours() {
            let pair = [self.capsules[a], self.capsules[b]];
            self.canvas.remove(&pair);
            for joined in self.joins(pair) {
                let mismatch = self.canvas.mismatch_with(&[joined]);
                if best.is_none_or(|(least, _)| mismatch < least) {
                    best = Some((mismatch, (a, b, joined)));
                }
            }
            self.canvas.add(&pair);
        }
        let (_, (a, b, joined)) = best.expect("two capsules are neighbours");
        self.canvas.remove(&[self.capsules.remove(b), self.capsules[a]]);
        self.canvas.add(&[joined]);
        self.capsules[a] = joined;
        STEPS[1..4].iter().for_each(|&step| self.nudge(a, step));
    }

    /// Each capsule with the two that stay nearest to it, the lower index first.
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

    /// Either capsule alone, and one between their farthest ends.
    fn joins(&self, [a, b]: [Capsule; 2]) -> [Capsule; 4] {
        let span = |ends: &[usize; 2]| self.span([&a, &b], *ends);
        let [from, to] = *ENDS.iter().max_by(|x, y| span(x).total_cmp(&span(y))).expect("four");
        let (ends, bones) = ([a.ends[from], b.ends[to]], [a.bones[from], b.bones[to]]);
        let joined = |radius| Capsule { ends, radius, bones };
        [a, b, joined(a.radius.midpoint(b.radius)), joined(a.radius.max(b.radius) * 1.1)]
    }

    /// How far an end of one capsule is from an end of another, summed over some views.
    fn span(&self, [a, b]: [&Capsule; 2], [from, to]: [usize; 2]) -> f32 {
        let views = self.canvas.views.iter().step_by(5);
        views.map(|view| place(a, from, view).distance(place(b, to, view))).sum()
    }
}

/// The ways to take one end from each of two capsules.
const ENDS: [[usize; 2]; 4] = [[0, 0], [0, 1], [1, 0], [1, 1]];
