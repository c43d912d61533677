//! Moves a coarse body's vertices until its outlines match the source's, which gives it back the
//! mass that simplifying took.

use std::collections::BTreeMap;

use farfield_core::character::Influences;
use glam::{Vec2, Vec3};

use crate::character::body::{self, Body};
use crate::character::sight::{self, Canvas, Shape, View, fill};
use crate::surface::Palette;

/// A step must mend this share of the outlines, or it fits only these views' pixels.
const MIN_GAIN: f32 = 1e-4;

struct Facet {
    corners: [(Vec3, Influences); 3],
    is_double_sided: bool,
}

impl Shape for Facet {
    fn fill(&self, view: &View, span: impl FnMut(usize, u64)) {
        let [a, b, c]: [Vec2; 3] = std::array::from_fn(|at| {
            body::skin(self.corners[at].0, self.corners[at].1, &view.view_from_bind).truncate()
        });
        if self.is_double_sided || (b - a).perp_dot(c - a) > 0.0 {
            fill([a, b, c], span);
        }
    }
}

/// Corners that move as one, and the triangles that they belong to.
#[derive(Default)]
struct Handle {
    corners: Vec<u32>,
    triangles: Vec<[u32; 3]>,
}

/// Tries each of the `steps`, in pixels, for each vertex along each axis.
pub(super) fn fit(body: &mut Body, steps: &[f32], views: &[View], palette: &Palette) {
    let facets = |body: &Body, triangles: &[[u32; 3]]| {
        let corner =
            |at: u32| (body.surface.corners[at as usize].position, body.influences[at as usize]);
        Vec::from_iter(triangles.iter().map(|&triangle| Facet {
            corners: triangle.map(corner),
            is_double_sided: body.is_double_sided(triangle, palette),
        }))
    };
    let (mut canvas, handles) =
        (Canvas::new(views, &facets(body, &body.surface.triangles)), handles(body));
    for (step, handle) in steps.iter().flat_map(|step| handles.iter().map(move |it| (step, it))) {
        let step = step * sight::bind_pixel(views, body.main_bone(handle.corners[0]));
        let mut best = body.surface.corners[handle.corners[0] as usize].position;
        let mut moved = |position: Vec3| {
            handle
                .corners
                .iter()
                .for_each(|&at| body.surface.corners[at as usize].position = position);
            facets(body, &handle.triangles)
        };
        canvas.remove(&moved(best));
        let mut least = canvas.cost_with(&moved(best));
        for axis in Vec3::AXES {
            for other in [best + axis * step, best - axis * step] {
                let cost = canvas.cost_with(&moved(other));
                if cost < least - MIN_GAIN {
                    (best, least) = (other, cost);
                    break;
                }
            }
        }
        canvas.add(&moved(best));
    }
}

fn handles(body: &Body) -> Vec<Handle> {
    let (ids, mut handles) = (body.weld_ids(), BTreeMap::<u32, Handle>::new());
    for (corner, &id) in ids.iter().enumerate() {
        handles.entry(id).or_default().corners.push(corner as u32);
    }
    for &triangle in &body.surface.triangles {
        for corner in triangle {
            let around = &mut handles.entry(ids[corner as usize]).or_default().triangles;
            if around.last() != Some(&triangle) {
                around.push(triangle);
            }
        }
    }
    handles.into_values().collect()
}
