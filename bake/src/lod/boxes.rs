//! Approximates a mesh by a few boxes, which suits buildings where edge collapses leave shards.

use farfield_core::Bounds;
use glam::{Affine3A, Vec3, Vec3A};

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
    let mut groups = vec![Group::new(samples.iter().collect())];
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
    let mut groups = vec![Group::halved(seen.collect())];
    let spread = |group: &Group| {
        group.bounds.size().length() as f32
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
        groups.iter().map(|it| it.bounds.size().max_element() as f32 * it.samples.len() as f32);
    let blur = weighted.sum::<f32>()
        / groups.iter().map(|it| it.samples.len()).sum::<usize>().max(1) as f32
        * 0.75;
    Level { error: reference.visible_distance(&surface, blur).min(reference.size), surface }
}

fn boxes(groups: &[Group]) -> Vec<Surface> {
    groups.iter().map(|group| aggregate(&group.samples, group.bounds).to_box()).collect()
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
    let best = groups.iter().map(merit).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    let Some((best, _)) = best.filter(|&(_, merit)| merit > 0.0) else { return false };
    let Group { mut samples, pivot, regroup, .. } = groups.swap_remove(best);
    groups.extend([regroup(samples.split_off(pivot)), regroup(samples)]);
    true
}

fn aggregate(samples: &[&Sample], bounds: Bounds) -> Aggregate {
    let mut aggregate = Aggregate::empty(bounds);
    samples.iter().for_each(|sample| aggregate.add(sample.point, sample.normal, sample.look));
    aggregate
}

/// Samples, sorted along the axis on which they are best split in two.
struct Group<'a> {
    samples: Vec<&'a Sample>,
    bounds: Bounds,
    pivot: usize,
    /// The volume of empty space that splitting at `pivot` removes from the boxes.
    saving: f32,
    /// Makes a group of the same kind from each half.
    regroup: fn(Vec<&'a Sample>) -> Self,
}

impl<'a> Group<'a> {
    fn new(samples: Vec<&'a Sample>) -> Self {
        let mut group = Self::unsplit(samples, Self::new);
        for axis in 0..3 {
            let (samples, saving) = (sorted(&group.samples, axis), group.saving);
            let (below, above) = (volumes(samples.iter()), volumes(samples.iter().rev()));
            for at in (1..samples.len())
                .filter(|&at| samples[at - 1].point[axis] < samples[at].point[axis])
            {
                let saved =
                    below[samples.len() - 1] - below[at - 1] - above[samples.len() - 1 - at];
                if saved > group.saving {
                    (group.saving, group.pivot) = (saved, at);
                }
            }
            if group.saving > saving {
                group.samples = samples;
            }
        }
        group
    }

    /// A group that splits at the middle of its longest side, unless it has too few samples to tell
    /// the colours of both halves.
    fn halved(samples: Vec<&'a Sample>) -> Self {
        let mut group = Self::unsplit(samples, Self::halved);
        let (axis, count) = (group.bounds.size().max_position(), group.samples.len());
        if count >= 2 * MIN_SAMPLES {
            let middle = group.bounds.centre()[axis] as f32;
            group.samples = sorted(&group.samples, axis);
            let below = group.samples.partition_point(|sample| sample.point[axis] < middle);
            group.pivot = below.clamp(MIN_SAMPLES, count - MIN_SAMPLES);
        }
        group
    }

    fn unsplit(samples: Vec<&'a Sample>, regroup: fn(Vec<&'a Sample>) -> Self) -> Self {
        let bounds = Bounds::around(samples.iter().map(|sample| sample.point.as_dvec3()));
        Self { samples, bounds, pivot: 0, saving: 0.0, regroup }
    }
}

fn sorted<'a>(samples: &[&'a Sample], axis: usize) -> Vec<&'a Sample> {
    // Integers sort several times faster than floats, and these bits are in the same order.
    let key = |(sample, index): (&&Sample, u64)| {
        let bits = sample.point[axis].to_bits();
        u64::from(if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }) << 32 | index
    };
    let mut keys = Vec::from_iter(samples.iter().zip(0..).map(key));
    keys.sort_unstable();
    keys.iter().map(|&key| samples[key as u32 as usize]).collect()
}

/// The volume of the box around the first sample, the first two, and so on.
fn volumes<'a>(samples: impl Iterator<Item = &'a &'a Sample>) -> Vec<f32> {
    let (mut min, mut max) = (Vec3A::MAX, Vec3A::MIN);
    let grow = |sample: &&Sample| {
        (min, max) = (min.min(sample.point.into()), max.max(sample.point.into()));
        (max - min).element_product()
    };
    samples.map(grow).collect()
}
