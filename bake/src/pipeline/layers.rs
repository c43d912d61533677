//! Finds the objects that lie just above others, such as roads on terrain and signs on walls.

use farfield_core::Bounds;
use farfield_jobs::Jobs;
use glam::{DVec3, Vec3};

use crate::scene::{Distinct, normal_matrix};
use crate::surface::{Bvh, Corner, Layer, PROBES, Probe, Ray, Surface, is_open_sheet};
use crate::{Object, PartitionOptions, Primitive, Scene, SourceMesh, partition};

/// An open sheet may be an overlay, and so may a closed mesh that is no thicker than this share of
/// its width, such as a board.
const MAX_THICKNESS_SHARE: f64 = 1.0 / 16.0;

/// A probe from one object into another.
struct Query {
    overlay: usize,
    /// Which of the overlay's probes it is.
    number: usize,
    /// The probe in the space of the other object's mesh.
    probe: Probe,
}

/// Returns the layer of each mesh. It is an overlay or a base if any object that places it is.
pub(super) fn find(
    scene: &Scene,
    distinct: &Distinct,
    mesh_bounds: &[Bounds],
    jobs: &Jobs,
) -> Vec<Layer> {
    let mut layers = vec![Layer::default(); scene.meshes.len()];
    let indices = Vec::from_iter(0..scene.meshes.len());
    let probes = jobs.map(&indices, |&mesh| probes(&scene.meshes[mesh], mesh_bounds[mesh]));
    if probes.iter().all(Vec::is_empty) {
        return layers;
    }
    let objects = Vec::from_iter(scene.drawn_objects().map(|(_, object)| object));
    let mesh_of = |object: usize| distinct.meshes[objects[object].mesh.index()].index();
    let placed =
        |object: &&Object| mesh_bounds[object.mesh.index()].transformed(object.world_from_mesh);
    let boxes = Vec::from_iter(objects.iter().map(placed));
    let cells = partition(&boxes, &PartitionOptions { cell_objects: 16, ..Default::default() });

    let mut queries = Vec::from_iter(indices.iter().map(|_| Vec::new()));
    for (overlay, object) in objects.iter().enumerate() {
        for (number, probe) in probes[object.mesh.index()].iter().enumerate() {
            let ends = ends_in_world(probe, object);
            let (reach, mut pending) = (Bounds::around(ends), vec![&cells[0]]);
            while let Some(cell) = pending.pop() {
                pending.extend(
                    cells[cell.children.clone()].iter().filter(|it| meets(it.bounds, reach)),
                );
                let near = cell.objects.iter().map(|id| id.index());
                for base in near.filter(|&at| at != overlay && meets(boxes[at], reach)) {
                    let probe = probe_between(ends, objects[base]);
                    queries[mesh_of(base)].extend(probe.map(|probe| Query {
                        overlay,
                        number,
                        probe,
                    }));
                }
            }
        }
    }

    let hits = jobs.map(&indices, |&mesh| answer(&scene.meshes[mesh], &queries[mesh]));
    let mut found = vec![0_u8; objects.len()];
    hits.iter().flatten().for_each(|query| found[query.overlay] |= 1 << query.number);
    for (base, hits) in hits.iter().enumerate() {
        // Only the front of a board finds a base, and that is half of it.
        for query in hits.iter().filter(|it| found[it.overlay].count_ones() as usize * 2 >= PROBES)
        {
            for (mesh, layer) in [(base, Layer::BASE), (mesh_of(query.overlay), Layer::OVERLAY)] {
                layers[mesh] = layers[mesh].union(layer);
            }
        }
    }
    layers
}

fn triangles(primitive: &Primitive) -> impl Iterator<Item = [Vec3; 3]> + Clone {
    primitive
        .indices
        .as_chunks::<3>()
        .0
        .iter()
        .map(|it| it.map(|at| primitive.positions[at as usize]))
}

/// A mesh's probes, or none if it has the wrong shape for an overlay.
fn probes(mesh: &SourceMesh, bounds: Bounds) -> Vec<Probe> {
    let triangles = mesh.primitives.iter().flat_map(triangles);
    let is_open = is_open_sheet(triangles.clone().map(|[a, b, c]| (b - a).cross(c - a)));
    let size = bounds.size();
    let width = size.element_sum() - size.max_element() - size.min_element();
    if mesh.is_chunked || !is_open && size.min_element() > width * MAX_THICKNESS_SHARE {
        return Vec::new();
    }
    Probe::spread_over(triangles, size.max_element() as f32)
}

fn ends_in_world(probe: &Probe, object: &Object) -> [DVec3; 2] {
    let linear = object.world_from_mesh.matrix3.as_mat3();
    let direction = (normal_matrix(linear) * probe.ray.direction).normalize_or_zero();
    let stretch = linear.x_axis.length().max(linear.y_axis.length()).max(linear.z_axis.length());
    let start = object.world_from_mesh.transform_point3(probe.ray.origin.as_dvec3());
    [start, start + (direction * probe.length * stretch).as_dvec3()]
}

/// The probe between two points of the world, in the space of an object's mesh.
fn probe_between(ends: [DVec3; 2], object: &Object) -> Option<Probe> {
    let mesh_from_world = object.world_from_mesh.inverse();
    let [start, end] = ends.map(|point| mesh_from_world.transform_point3(point));
    let (direction, length) = (end - start).as_vec3().normalize_and_length();
    (length > 0.0).then_some(Probe { ray: Ray { origin: start.as_vec3(), direction }, length })
}

fn meets(one: Bounds, other: Bounds) -> bool {
    one.min.cmple(other.max).all() && other.min.cmple(one.max).all()
}

/// The queries that find a base in a mesh.
fn answer<'a>(mesh: &SourceMesh, queries: &'a [Query]) -> Vec<&'a Query> {
    let mut hits = Vec::new();
    for primitive in mesh.primitives.iter().filter(|_| !queries.is_empty()) {
        let bounds = Bounds::around(primitive.positions.iter().map(|point| point.as_dvec3()));
        let is_near = |Query { probe: Probe { ray, length }, .. }: &&Query| {
            meets(
                bounds,
                Bounds::around(
                    [ray.origin, ray.origin + ray.direction * *length].map(Vec3::as_dvec3),
                ),
            )
        };
        if queries.iter().any(|query| is_near(&query)) {
            let corner = |&position: &Vec3| Corner { position, ..Corner::default() };
            let corners = primitive.positions.iter().map(corner).collect();
            let surface = Surface { corners, triangles: primitive.indices.as_chunks().0.to_vec() };
            let bvh = Bvh::new(&surface);
            hits.extend(
                queries.iter().filter(is_near).filter(|it| it.probe.cast(&surface, &bvh).is_some()),
            );
        }
    }
    hits
}
