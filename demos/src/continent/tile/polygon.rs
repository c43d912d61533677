//! Measuring and dividing the convex outlines of fields.

use farfield_core::glam::Vec2;
use fastrand::Rng;

use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;

pub(super) fn edges(outline: &Outline) -> impl Iterator<Item = [Vec2; 2]> + Clone {
    let points = &outline.0;
    (0..points.len()).map(|at| [points[at], points[(at + 1) % points.len()]])
}

pub(super) fn centre(outline: &Outline) -> Vec2 {
    outline.0.iter().sum::<Vec2>() / outline.0.len() as f32
}

fn area(outline: &Outline) -> f32 {
    edges(outline).map(|[from, to]| to.perp_dot(from)).sum::<f32>() / 2.0
}

/// How far inside a point is, in metres. It is negative outside.
pub(super) fn depth(outline: &Outline, at: Vec2) -> f32 {
    let inside = |[from, to]: [Vec2; 2]| (at - from).perp_dot((to - from).normalize());
    edges(outline).map(inside).fold(f32::MAX, f32::min)
}

/// Splits a four-sided parcel again and again, into four-sided fields of about `usual` m².
pub(super) fn divide(parcel: Outline, usual: f32, rng: &mut Rng) -> Vec<Outline> {
    let (mut pending, mut fields) = (vec![parcel], Vec::new());
    while let Some(mut field) = pending.pop() {
        let lengths = Vec::from_iter(edges(&field).map(|[from, to]| from.distance(to)));
        if (lengths[0] + lengths[2]) * rng.within(0.65..1.5) < lengths[1] + lengths[3] {
            field.0.rotate_left(1);
        }
        if area(&field) < usual * rng.within(0.7..2.4) {
            fields.push(field);
            continue;
        }
        let (corners, share) = (&field.0, rng.within(0.36..0.64));
        let near = corners[0].lerp(corners[1], share);
        let far = corners[3].lerp(corners[2], share + rng.within(-0.09..0.09));
        pending.push(Outline(vec![corners[0], near, far, corners[3]]));
        pending.push(Outline(vec![near, corners[1], corners[2], far]));
    }
    fields
}
