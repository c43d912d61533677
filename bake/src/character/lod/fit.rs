//! Moves a coarse LOD's vertices until its silhouettes match the source's, which restores the
//! coverage that simplifying lost.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

use crate::character::body::{Deformation, SkinnedSurface};
use crate::character::silhouette::{self, CoverageBuffer, Shape, VIEWS, View, fill};
use crate::surface::MaterialTable;

/// A move must reduce the silhouette cost by this much. A smaller gain would only fit the pixels of
/// these particular views.
const MIN_GAIN: f32 = 1e-4;

/// Where a corner is in each view.
type ViewPositions = [Vec2; VIEWS];

struct ProjectedTriangle<'a> {
    corners: [&'a ViewPositions; 3],
    is_double_sided: bool,
}

impl Shape for ProjectedTriangle<'_> {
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
struct WeldedVertex {
    corners: Vec<u32>,
    triangles: Vec<[u32; 3]>,
}

/// Tries to move each vertex along each axis by each of the `steps`, in pixels, and keeps the moves
/// that help.
pub(super) fn fit(
    body: &mut SkinnedSurface,
    steps: &[f32],
    views: &[View],
    material_table: &MaterialTable,
) {
    let place = |position: Vec3, deformation: Deformation| -> ViewPositions {
        std::array::from_fn(|at| views[at].place_point(position, deformation).truncate())
    };
    let mut places =
        Vec::from_iter(body.vertices().map(|(position, deformation)| place(position, deformation)));
    let mut canvas =
        CoverageBuffer::new(views, &facets(body, &body.surface.triangles, &places, material_table));
    let welded_vertices = welded_vertices(body);
    for (step, vertex) in
        steps.iter().flat_map(|step| welded_vertices.iter().map(move |it| (step, it)))
    {
        let (corners, first) = (vertex.corners.iter().map(|&at| at as usize), vertex.corners[0]);
        let step = step * silhouette::bind_pixel(views, body.main_bone(first));
        let mut best = body.surface.corners[first as usize].position;
        let put = |places: &mut [ViewPositions], position: Vec3| {
            let moved = place(position, body.deformations[first as usize]);
            corners.clone().for_each(|at| places[at] = moved);
        };
        canvas.remove(&facets(body, &vertex.triangles, &places, material_table));
        let mut least = canvas.cost_with(&facets(body, &vertex.triangles, &places, material_table));
        for axis in Vec3::AXES {
            for other in [best + axis * step, best - axis * step] {
                put(&mut places, other);
                let cost =
                    canvas.cost_with(&facets(body, &vertex.triangles, &places, material_table));
                if cost < least - MIN_GAIN {
                    (best, least) = (other, cost);
                    break;
                }
            }
        }
        put(&mut places, best);
        canvas.add(&facets(body, &vertex.triangles, &places, material_table));
        corners.for_each(|at| body.surface.corners[at].position = best);
    }
}

fn facets<'a>(
    body: &SkinnedSurface,
    triangles: &[[u32; 3]],
    places: &'a [ViewPositions],
    material_table: &MaterialTable,
) -> Vec<ProjectedTriangle<'a>> {
    let facet = |&triangle: &[u32; 3]| ProjectedTriangle {
        corners: triangle.map(|corner| &places[corner as usize]),
        is_double_sided: body.is_double_sided(triangle, material_table),
    };
    triangles.iter().map(facet).collect()
}

fn welded_vertices(body: &SkinnedSurface) -> Vec<WeldedVertex> {
    let (ids, mut welded_vertices) = (body.weld_ids(), BTreeMap::<u32, WeldedVertex>::new());
    for (corner, &id) in ids.iter().enumerate() {
        welded_vertices.entry(id).or_default().corners.push(corner as u32);
    }
    for &triangle in &body.surface.triangles {
        for corner in triangle {
            let around = &mut welded_vertices.entry(ids[corner as usize]).or_default().triangles;
            if around.last() != Some(&triangle) {
                around.push(triangle);
            }
        }
    }
    welded_vertices.into_values().collect()
}
