//! Finds the seams where ground that was exported in chunks meets, so that the chunks are treated
//! as the pieces of one split mesh.

use ahash::{AHashMap, AHashSet};
use farfield_core::Bounds;
use farfield_jobs::Jobs;
use glam::{BVec3, DAffine3, DVec3, Vec3};

use super::usage::Usage;
use crate::surface::Surface;
use crate::{Scene, SourceMesh};

/// A mesh is ground if its footprint has at least this share of its area.
const MIN_UPWARD_SHARE: f64 = 0.5;

/// Edges meet within this share of a typical chunk's size, which is far more than exporters round.
const TOLERANCE_SHARE: f64 = 1.0 / 8192.0;

/// A position in a mesh, as bits to hash.
type Point = [u32; 3];

/// The positions at which a mesh meets others.
#[derive(Default)]
pub(super) struct Seam(AHashSet<Point>);

impl Seam {
    pub(super) fn mark(&self, mut surface: Surface) -> Surface {
        if !self.0.is_empty() {
            for corner in &mut surface.corners {
                corner.on_seam = self.0.contains(&point(corner.position)).into();
            }
        }
        surface
    }
}

/// An edge with a triangle on one side only.
struct Edge {
    mesh: usize,
    ends: [Point; 2],
    in_world: [DVec3; 2],
}

/// Returns the seam of each mesh. It is empty unless the mesh is ground, is placed once and gets
/// generated LODs.
pub(super) fn find(scene: &Scene, usages: &[Usage], jobs: &Jobs) -> Vec<Seam> {
    let mut seams = Vec::from_iter(usages.iter().map(|_| Seam::default()));
    let ground = Vec::from_iter((0..usages.len()).filter(|&mesh| {
        let (source, usage) = (&scene.meshes[mesh], &usages[mesh]);
        let is_free = usage.count == 1 && !source.is_chunked && source.authored_lods.is_empty();
        is_free && is_ground(source, usage.world_from_mesh)
    }));
    if ground.len() < 2 {
        return seams;
    }
    let rims = jobs.map(&ground, |&mesh| rim(mesh, scene, usages[mesh].world_from_mesh));
    let mut sizes =
        Vec::from_iter(rims.iter().map(|rim| {
            Bounds::around(rim.iter().flat_map(|edge| edge.in_world)).size().max_element()
        }));
    let tolerance =
        *sizes.select_nth_unstable_by(rims.len() / 2, f64::total_cmp).1 * TOLERANCE_SHARE;

    let cell = |point: DVec3| (point / (2.0 * tolerance)).floor().as_i64vec3();
    let middle = |edge: &Edge| edge.in_world[0].midpoint(edge.in_world[1]);
    let mut cells = AHashMap::<_, Vec<&Edge>>::new();
    rims.iter().flatten().for_each(|edge| cells.entry(cell(middle(edge))).or_default().push(edge));
    for edge in rims.iter().flatten() {
        let near = (0..8).filter_map(|at| {
            let high = BVec3::new(at & 1 != 0, at & 2 != 0, at & 4 != 0);
            cells.get(&cell(middle(edge) + (DVec3::from(high) * 2.0 - 1.0) * tolerance))
        });
        let meets = |other: &&Edge| {
            let ([a, b], [c, d]) = (edge.in_world, other.in_world);
            other.mesh != edge.mesh && a.distance(d).max(b.distance(c)) <= tolerance
        };
        if near.flatten().any(meets) {
            seams[edge.mesh].0.extend(edge.ends);
        }
    }
    seams
}

fn point(position: Vec3) -> Point {
    // Adding zero makes negative zero positive.
    bytemuck::cast(position + 0.0)
}

/// Returns a mesh's triangles with the winding that they have in the world, which a mirroring
/// transform reverses.
fn triangles(mesh: &SourceMesh, world_from_mesh: DAffine3) -> impl Iterator<Item = [Vec3; 3]> {
    let order = if world_from_mesh.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    mesh.primitives.iter().flat_map(move |primitive| {
        let triangles = primitive.indices.as_chunks::<3>().0.iter();
        triangles.map(move |triangle| order.map(|at| primitive.positions[triangle[at] as usize]))
    })
}

fn is_ground(mesh: &SourceMesh, world_from_mesh: DAffine3) -> bool {
    let (mut upward, mut all) = (0.0, 0.0);
    for triangle in triangles(mesh, world_from_mesh) {
        let [a, b, c] = triangle.map(|point| world_from_mesh.matrix3 * point.as_dvec3());
        let area = (b - a).cross(c - a);
        (upward, all) = (upward + area.y, all + area.length());
    }
    upward > all * MIN_UPWARD_SHARE
}

fn rim(mesh: usize, scene: &Scene, world_from_mesh: DAffine3) -> Vec<Edge> {
    let mut open = AHashSet::new();
    for triangle in triangles(&scene.meshes[mesh], world_from_mesh) {
        let [a, b, c] = triangle.map(point);
        for [from, to] in [[a, b], [b, c], [c, a]] {
            if from != to && !open.remove(&[to, from]) {
                open.insert([from, to]);
            }
        }
    }
    let place =
        |end: Point| world_from_mesh.transform_point3(bytemuck::cast::<_, Vec3>(end).into());
    open.into_iter().map(|ends| Edge { mesh, ends, in_world: ends.map(place) }).collect()
}
