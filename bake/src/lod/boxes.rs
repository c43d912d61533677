//! Approximates a mesh by a few boxes, which suits buildings where edge collapses leave shards.

use farfield_core::Bounds;
use glam::{Affine3A, Vec3};

use super::reference::{ReferenceMesh, Sample};
use crate::aggregate::Aggregate;
use crate::surface::{Level, Surface};

/// A box has this many triangles.
const BOX_TRIANGLES: usize = 12;

/// A box of a cloud stands for at least this many samples.
const MIN_SAMPLES: usize = 12;

/// The boxes of a cloud are scaled this many times towards the source's coverage.
const COVERAGE_ROUNDS: usize = 3;

/// Returns approximations with one box, with two, and so on up to `most`.
pub(super) fn shapes(samples: &[Sample], most: usize) -> Vec<Surface> {
    let mut groups = vec![Group::new(samples.to_vec())];
    let mut shapes = vec![join(&boxes(&groups), 1.0).shape()];
    while groups.len() < most && split_best(&mut groups, |group| group.saving) {
        shapes.push(join(&boxes(&groups), 1.0).shape());
    }
    shapes
}

/// Returns a *cloud* of at most so many triangles: boxes that each have the visible area and the
/// colours of one region of the source. It suits what is too sparse or tangled to have a surface.
pub(super) fn cloud(reference: &ReferenceMesh, triangles: usize) -> Level {
    let seen = reference.samples.iter().filter(|sample| sample.look.weight > 0.0);
    let mut groups = vec![Group::halved(seen.copied().collect())];
    let spread = |group: &Group| {
        group.bounds().size().length() as f32
            * (group.samples.len() as f32).sqrt()
            * f32::from(group.pivot > 0)
    };
    while groups.len() < triangles / BOX_TRIANGLES && split_best(&mut groups, spread) {}
    let (boxes, mut scale) = (boxes(&groups), 1.0_f32);
    for _ in 0..COVERAGE_ROUNDS {
        scale /= reference.coverage_of(&join(&boxes, scale)).max(0.25).sqrt();
    }
    let surface = join(&boxes, scale);
    // A box has one colour, so most of the typical width of a region counts as error too.
    let weighted =
        groups.iter().map(|it| it.bounds().size().max_element() as f32 * it.samples.len() as f32);
    let blur = weighted.sum::<f32>()
        / groups.iter().map(|it| it.samples.len()).sum::<usize>().max(1) as f32
        * 0.75;
    Level { error: reference.visible_distance(&surface, blur).min(reference.size), surface }
}

fn boxes(groups: &[Group]) -> Vec<Surface> {
    groups.iter().map(|group| aggregate(&group.samples, group.bounds()).to_box()).collect()
}

/// Joins boxes into one surface, each scaled about its middle.
fn join(boxes: &[Surface], scale: f32) -> Surface {
    let mut all = Surface::default();
    for one in boxes {
        let shift = Affine3A::from_translation(one.bounds().centre().as_vec3() * (1.0 - scale));
        all.append(one, shift * Affine3A::from_scale(Vec3::splat(scale)));
    }
    all
}

/// Splits the group with the highest merit. Returns false if none has any.
fn split_best(groups: &mut Vec<Group>, merit: impl Fn(&Group) -> f32) -> bool {
    let best = (0..groups.len()).max_by(|&a, &b| merit(&groups[a]).total_cmp(&merit(&groups[b])));
    let Some(best) = best.filter(|&best| merit(&groups[best]) > 0.0) else { return false };
    let Group { mut samples, pivot, regroup, .. } = groups.swap_remove(best);
    groups.extend([regroup(samples.split_off(pivot)), regroup(samples)]);
    true
}

fn aggregate(samples: &[Sample], bounds: Bounds) -> Aggregate {
    let mut aggregate = Aggregate::empty(bounds);
    samples.iter().for_each(|sample| aggregate.add(sample.point, sample.normal, sample.look));
    aggregate
}

/// Samples, sorted along the axis on which they are best split in two.
struct Group {
    samples: Vec<Sample>,
    pivot: usize,
    /// The volume of empty space that splitting at `pivot` removes from the boxes.
    saving: f32,
    /// Makes a group of the same kind from each half.
    regroup: fn(Vec<Sample>) -> Self,
}

impl Group {
    fn new(mut samples: Vec<Sample>) -> Self {
        let sort = |samples: &mut [Sample], axis: usize| {
            samples.sort_by(|a, b| a.point[axis].total_cmp(&b.point[axis]))
        };
        let (mut saving, mut best_axis, mut pivot) = (0.0, 0, 0);
        for axis in 0..3 {
            sort(&mut samples, axis);
            let (below, above) = (volumes(samples.iter()), volumes(samples.iter().rev()));
            for at in (1..samples.len())
                .filter(|&at| samples[at - 1].point[axis] < samples[at].point[axis])
            {
                let saved =
                    below[samples.len() - 1] - below[at - 1] - above[samples.len() - 1 - at];
                if saved > saving {
                    (saving, best_axis, pivot) = (saved, axis, at);
                }
            }
        }
        sort(&mut samples, best_axis);
        Self { samples, pivot, saving, regroup: Self::new }
    }

    /// A group that splits at the middle of its longest side, unless it has too few samples to tell
    /// the colours of both halves.
    fn halved(samples: Vec<Sample>) -> Self {
        let mut group = Self { samples, pivot: 0, saving: 0.0, regroup: Self::halved };
        let (axis, count) = (group.bounds().size().max_position(), group.samples.len());
        let middle = group.bounds().centre()[axis] as f32;
        group.samples.sort_by(|a, b| a.point[axis].total_cmp(&b.point[axis]));
        if count >= 2 * MIN_SAMPLES {
            let below = group.samples.partition_point(|sample| sample.point[axis] < middle);
            group.pivot = below.clamp(MIN_SAMPLES, count - MIN_SAMPLES);
        }
        group
    }

    fn bounds(&self) -> Bounds {
        Bounds::around(self.samples.iter().map(|sample| sample.point.as_dvec3()))
    }
}

/// The volume of the box around the first sample, the first two, and so on.
fn volumes<'a>(samples: impl Iterator<Item = &'a Sample>) -> Vec<f32> {
    let grow = |(min, max): &mut (Vec3, Vec3), sample: &Sample| {
        (*min, *max) = (min.min(sample.point), max.max(sample.point));
        Some((*max - *min).element_product())
    };
    samples.scan((Vec3::MAX, Vec3::MIN), grow).collect()
}
