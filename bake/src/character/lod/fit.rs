//! Moves a coarse LOD's vertices until its silhouettes match the source's, which restores the
//! coverage that simplifying lost.

use std::collections::BTreeMap;

use farfield_core::character::Influences;
use glam::{Vec2, Vec3};

use crate::character::body::{self, Body};
use crate::character::sight::{self, Canvas, Shape, VIEWS, View, fill};
use crate::surface::Palette;

/// A move must reduce the silhouette cost by this much. A smaller gain would only fit the pixels of
/// these particular views.
const MIN_GAIN: f32 = 1e-4;

/// Where a corner is in each view.
type Places = [Vec2; VIEWS];

struct Facet<'a> {
    corners: [&'a Places; 3],
    is_double_sided: bool,
}

impl Shape for Facet<'_> {
    fn fill(&self, view: &View, span: impl FnMut(usize, u64)) {
        let [a, b, c] = self.corners;
        let [a, b, c] = [a[view.index], b[view.index], c[view.index]];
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

/// Tries to move each vertex along each axis by each of the `steps`, in pixels, and keeps the moves
/// that help.
pub(super) fn fit(body: &mut Body, steps: &[f32], views: &[View], palette: &Palette) {
    let place = |position: Vec3, bones: Influences| -> Places {
        std::array::from_fn(|at| body::skin(position, bones, &views[at].view_from_bind).truncate())
    };
    let mut places =
        Vec::from_iter(body.vertices().map(|(position, bones)| place(position, bones)));
    let mut canvas = Canvas::new(views, &facets(body, &body.surface.triangles, &places, palette));
    let handles = handles(body);
    for (step, handle) in steps.iter().flat_map(|step| handles.iter().map(move |it| (step, it))) {
        let (corners, first) = (handle.corners.iter().map(|&at| at as usize), handle.corners[0]);
        let step = step * sight::bind_pixel(views, body.main_bone(first));
        let mut best = body.surface.corners[first as usize].position;
        let put = |places: &mut [Places], position: Vec3| {
            let moved = place(position, body.influences[first as usize]);
            corners.clone().for_each(|at| places[at] = moved);
        };
        canvas.remove(&facets(body, &handle.triangles, &places, palette));
        let mut least = canvas.cost_with(&facets(body, &handle.triangles, &places, palette));
        for axis in Vec3::AXES {
            for other in [best + axis * step, best - axis * step] {
                put(&mut places, other);
                let cost = canvas.cost_with(&facets(body, &handle.triangles, &places, palette));
                if cost < least - MIN_GAIN {
                    (best, least) = (other, cost);
                    break;
                }
            }
        }
        put(&mut places, best);
        canvas.add(&facets(body, &handle.triangles, &places, palette));
        corners.for_each(|at| body.surface.corners[at].position = best);
    }
}

fn facets<'a>(
    body: &Body,
    triangles: &[[u32; 3]],
    places: &'a [Places],
    palette: &Palette,
) -> Vec<Facet<'a>> {
    let facet = |&triangle: &[u32; 3]| Facet {
        corners: triangle.map(|corner| &places[corner as usize]),
        is_double_sided: body.is_double_sided(triangle, palette),
    };
    triangles.iter().map(facet).collect()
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
