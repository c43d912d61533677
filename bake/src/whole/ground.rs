//! What a world stands on: the heights of its ground or, where it has none, of the bottoms of its
//! objects.

use ahash::AHashSet;
use farfield_jobs::Jobs;
use glam::{Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};

use super::grid::Grid;
use super::tracer::Tracer;
use crate::proxy::PieceInstance;
use crate::sampling::quasi_random;
use crate::surface::{Bvh, Corner, Owners, Ray, Surface};

/// The number of cells along the footprint's longer side. The cell counts of most heightfields
/// divide it.
pub(super) const GROUND_CELLS: u32 = 96;

/// Rays at the border are moved inwards by about this share of the footprint.
const INSET: f32 = 1e-4;

/// If the ground strays from its heights by more than this share of the footprint's shorter side,
/// it is a solid such as a planet, and heights cannot stand for it.
const MAX_ERROR_SHARE: f32 = 1.0 / 8.0;

pub(super) struct Ground {
    pub(super) grid: Grid,
    /// The height of each vertex of the grid.
    pub(super) heights: Vec<f32>,
    /// For each cell, whether one ray from above met anything.
    pub(super) covered: Vec<bool>,
    /// Half the size of the world, which is centred on the origin.
    pub(super) half_size: Vec3,
    /// How far the ground's objects are from the heights.
    pub(super) error: f32,
    owners: AHashSet<Owners>,
}

impl Ground {
    /// Finds the ground, or returns `None` if a grid of heights cannot stand for it. Objects are
    /// measured at their LODs within `lod_error`.
    pub(super) fn of(tracer: &Tracer, lod_error: f32, jobs: &Jobs) -> Option<Self> {
        let half_size = tracer.half_size();
        if half_size.xz().min_element() <= 0.0 {
            return None;
        }
        let mut ground = Self {
            grid: Grid::over(half_size.xz(), GROUND_CELLS),
            heights: Vec::new(),
            covered: Vec::new(),
            half_size,
            error: 0.0,
            owners: AHashSet::new(),
        };
        ground.covered = jobs.map(&Vec::from_iter(0..ground.grid.cell_count()), |&cell| {
            let point = ground.grid.point_in(cell, quasi_random(cell).xy());
            tracer.first_hit(ground.ray_down(point), |_| true).is_some()
        });
        ground.find_heights(tracer, jobs);
        ground.error = ground.measure(tracer, lod_error, jobs);
        (ground.error <= ground.sides().min_element() * MAX_ERROR_SHARE).then_some(ground)
    }

    /// The sides of the world's footprint, in metres.
    pub(super) fn sides(&self) -> Vec2 {
        self.half_size.xz() * 2.0
    }

    /// Whether an object is a part of the ground.
    pub(super) fn includes(&self, owner: Owners) -> bool {
        self.owners.contains(&owner)
    }

    pub(super) fn height_at(&self, point: Vec2) -> f32 {
        self.grid.interpolate(&self.heights, point)
    }

    pub(super) fn position(&self, point: Vec2, height: f32) -> Vec3 {
        (self.half_size * (Vec3::new(point.x, 0.0, point.y) * 2.0 - 1.0)).with_y(height)
    }

    /// How far an object reaches above or beneath the ground at its middle.
    pub(super) fn reach_of(&self, placed: &PieceInstance, tracer: &Tracer) -> f32 {
        let height = tracer.origin.y + f64::from(self.height_at(self.point_under(placed, tracer)));
        (placed.bounds.max.y - height).max(height - placed.bounds.min.y) as f32
    }

    /// The vertices along the border, with their heights.
    pub(super) fn border(&self) -> impl Iterator<Item = (Vec2, f32)> {
        let vertices = (0..self.heights.len()).filter(|&vertex| self.grid.is_on_border(vertex));
        vertices.map(|vertex| (self.grid.point_of(vertex), self.heights[vertex]))
    }

    fn point_under(&self, placed: &PieceInstance, tracer: &Tracer) -> Vec2 {
        (placed.bounds.centre() - tracer.origin).as_vec3().xz() / self.sides() + 0.5
    }

    fn ray_down(&self, point: Vec2) -> Ray {
        // Uneven insets keep rays off the round numbers at which pieces of ground meet.
        let point = INSET + point * (1.0 - INSET * Vec2::new(2.382, 2.618));
        let above = self.half_size.y + self.sides().min_element() * INSET;
        Ray { origin: self.position(point, above), direction: Vec3::NEG_Y }
    }

    /// The ground at a vertex is the largest object there that lies like ground.
    fn find_heights(&mut self, tracer: &Tracer, jobs: &Jobs) {
        let (instances, grid) = (tracer.instances, self.grid);
        let found = jobs.map(&Vec::from_iter(0..grid.vertex_count()), |&vertex| {
            let (ray, mut largest) = (self.ray_down(grid.point_of(vertex)), None::<(Owners, f32)>);
            let could_be_ground =
                |at: usize| instances[at].is_flat() || instances[at].chain.has_seam;
            tracer.each_hit(ray, could_be_ground, |hit| {
                let met = (instances[hit.instance].owner, ray.origin.y - hit.distance);
                largest = largest.filter(|largest| *largest > met).or(Some(met));
            });
            largest
        });
        self.owners = found.iter().flatten().map(|&(owner, _)| owner).collect();
        let mut heights = Vec::from_iter(found.iter().map(|it| it.map(|(_, height)| height)));
        for placed in instances {
            let foot = (placed.bounds.min.y - tracer.origin.y) as f32;
            let around = grid.corners(grid.cell_at(self.point_under(placed, tracer)));
            for vertex in around.into_iter().filter(|&vertex| found[vertex].is_none()) {
                heights[vertex] = Some(heights[vertex].map_or(foot, |other| other.min(foot)));
            }
        }
        // A vertex with nothing near it takes the height of the nearest vertex that has one.
        while heights.contains(&None) {
            let known = heights.clone();
            for corners in (0..grid.cell_count()).map(|cell| grid.corners(cell)) {
                let near = corners.into_iter().find_map(|vertex| known[vertex]);
                corners.into_iter().for_each(|vertex| heights[vertex] = heights[vertex].or(near));
            }
        }
        let within_bounds = |height: f32| height.clamp(-self.half_size.y, self.half_size.y);
        self.heights = heights.into_iter().flatten().map(within_bounds).collect();
    }

    fn measure(&self, tracer: &Tracer, lod_error: f32, jobs: &Jobs) -> f32 {
        let corner = |vertex: usize| Corner {
            position: self.position(self.grid.point_of(vertex), self.heights[vertex]),
            ..Corner::default()
        };
        let mut surface = Surface::default();
        (0..self.grid.cell_count())
            .for_each(|at| surface.add_quad(self.grid.corners(at).map(corner)));
        let bvh = Bvh::new(&surface);
        let pieces = Vec::from_iter(tracer.instances.iter().filter(|it| self.includes(it.owner)));
        let errors = jobs.map(&pieces, |placed| {
            let (lod, error) = placed.within(lod_error);
            let points = lod.corners.iter().map(|corner| {
                (placed.world_from_mesh.transform_point3(corner.position.into()) - tracer.origin)
                    .as_vec3()
            });
            error + bvh.farthest(points, 0.0)
        });
        errors.into_iter().fold(0.0, f32::max)
    }
}
