//! Approximates a mesh by a few boxes, which suits buildings where edge collapses leave shards.

use farfield_core::Bounds;
use glam::{Affine3A, Vec3};

use super::reference::Sample;
use crate::aggregate::Aggregate;
use crate::surface::Surface;

/// Returns approximations with one box, with two, and so on up to `most`.
pub(super) fn shapes(samples: &[Sample], most: usize) -> Vec<Surface> {
    let (mut groups, mut shapes) = (vec![Group::new(samples.to_vec())], Vec::new());
    loop {
        let mut shape = Surface::default();
        for group in &groups {
            let bounds = Bounds::around(group.samples.iter().map(|sample| sample.point.as_dvec3()));
            shape.append(&aggregate(&group.samples, bounds).to_box(), Affine3A::IDENTITY);
        }
        shapes.push(shape.shape());
        let best = (0..groups.len()).max_by(|&a, &b| groups[a].saving.total_cmp(&groups[b].saving));
        let Some(best) = best.filter(|&best| groups[best].saving > 0.0 && groups.len() < most)
        else {
            return shapes;
        };
        let Group { mut samples, pivot, .. } = groups.swap_remove(best);
        groups.extend([Group::new(samples.split_off(pivot)), Group::new(samples)]);
    }
}

pub(super) fn aggregate(samples: &[Sample], bounds: Bounds) -> Aggregate {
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
        Self { samples, pivot, saving }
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
