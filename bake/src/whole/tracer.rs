//! Casts rays at all the objects of a world, without merging their meshes.

use std::ptr;

use ahash::AHashMap;
use farfield_core::Bounds;
use farfield_jobs::Jobs;
use glam::{DVec3, Vec3};

use crate::proxy::PieceInstance;
use crate::sampling::quasi_random;
use crate::scene::normal_matrix;
use crate::surface::{Appearance, Bvh, Hit, MaterialTable, Ray, Surface};
use crate::{Cell, PartitionOptions, partition};

/// A ray tests the boxes of about this many objects in each leaf.
const CELL_OBJECTS: usize = 16;

pub(super) struct Tracer<'a> {
    pub(super) instances: &'a [&'a PieceInstance<'a>],
    /// The point that rays are relative to.
    pub(super) origin: DVec3,
    material_table: &'a MaterialTable,
    boxes: Vec<Bounds>,
    cells: Vec<Cell>,
    /// The distinct LODs that rays see. `lod_indices` holds the index of each instance's LOD.
    lods: Vec<(&'a Surface, Bvh)>,
    lod_indices: Vec<usize>,
}

/// Where a ray hits an instance.
#[derive(Clone, Copy)]
pub(super) struct InstanceHit {
    pub(super) instance: usize,
    pub(super) distance: f32,
    /// The appearance at the hit, with its normal in world space.
    pub(super) look: Appearance,
}

impl<'a> Tracer<'a> {
    /// Prepares to trace each object at its coarsest LOD within `error`.
    pub(super) fn new(
        instances: &'a [&'a PieceInstance<'a>],
        error: f32,
        material_table: &'a MaterialTable,
        jobs: &Jobs,
    ) -> Self {
        let (mut surfaces, mut known) = (Vec::new(), AHashMap::new());
        let lod_indices = Vec::from_iter(instances.iter().map(|placed| {
            let surface = placed.within(error).0;
            *known.entry(ptr::from_ref(surface)).or_insert_with(|| {
                surfaces.push(surface);
                surfaces.len() - 1
            })
        }));
        let lods = jobs.map(&surfaces, |&surface| (surface, Bvh::new(surface)));
        let boxes = Vec::from_iter(instances.iter().map(|placed| placed.bounds));
        let options = PartitionOptions { cell_objects: CELL_OBJECTS, ..Default::default() };
        let cells = partition(&boxes, &options);
        Self {
            instances,
            origin: cells[0].bounds.centre(),
            material_table,
            boxes,
            cells,
            lods,
            lod_indices,
        }
    }

    /// Half the size of the box around all objects, which is centred on `origin`.
    pub(super) fn half_size(&self) -> Vec3 {
        (self.cells[0].bounds.size() / 2.0).as_vec3()
    }

    /// The first hit that a renderer would draw, among the instances that are `wanted`.
    pub(super) fn first_hit(
        &self,
        ray: Ray,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<InstanceHit> {
        let mut first: Option<InstanceHit> = None;
        self.each_hit(ray, wanted, |hit| {
            first = first.filter(|first| first.distance <= hit.distance).or(Some(hit));
        });
        first
    }

    /// Reports where the ray first meets each instance that is `wanted`.
    pub(super) fn each_hit(
        &self,
        ray: Ray,
        wanted: impl Fn(usize) -> bool,
        mut report: impl FnMut(InstanceHit),
    ) {
        let (start, inverse) =
            (self.origin + ray.origin.as_dvec3(), ray.direction.as_dvec3().recip());
        let meets = |bounds: &Bounds| {
            let (low, high) = ((bounds.min - start) * inverse, (bounds.max - start) * inverse);
            low.min(high).max_element().max(0.0) <= low.max(high).min_element()
        };
        let mut pending = Vec::with_capacity(32);
        pending.push(&self.cells[0]);
        while let Some(cell) = pending.pop() {
            pending.extend(self.cells[cell.children.clone()].iter().filter(|it| meets(&it.bounds)));
            let near =
                cell.objects.iter().map(|id| id.index()).filter(|&at| meets(&self.boxes[at]));
            near.filter(|&at| wanted(at)).filter_map(|at| self.hit(at, ray)).for_each(&mut report);
        }
    }

    fn hit(&self, instance: usize, ray: Ray) -> Option<InstanceHit> {
        let world_from_mesh = self.instances[instance].world_from_mesh;
        let (surface, bvh) = &self.lods[self.lod_indices[instance]];
        let mesh_from_world = world_from_mesh.inverse();
        let in_mesh = Ray {
            origin: mesh_from_world.transform_point3(self.origin + ray.origin.as_dvec3()).as_vec3(),
            direction: mesh_from_world.transform_vector3(ray.direction.as_dvec3()).as_vec3(),
        };
        let spot =
            |hit: &Hit| self.material_table.point_on(surface, hit.triangle, hit.barycentrics);
        // A transparent surface stops a ray with a probability equal to its opacity.
        let hit = bvh.cast(in_mesh, |hit| {
            let (spot, chance) = (spot(hit), quasi_random(hit.barycentrics.x.to_bits() as usize).x);
            (hit.from_front || spot.is_double_sided()) && spot.opacity() > chance
        })?;
        let look = spot(&hit).look();
        let front = normal_matrix(world_from_mesh.matrix3.as_mat3()) * look.normal;
        let normal = (if hit.from_front { front } else { -front }).normalize_or(Vec3::Y);
        Some(InstanceHit { instance, distance: hit.distance, look: Appearance { normal, ..look } })
    }
}
