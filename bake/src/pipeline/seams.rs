//! Finds the seams where ground that was exported in chunks meets, so that the chunks are treated
//! as the pieces of one split mesh.

use ahash::AHashMap;
use farfield_core::Bounds;
use glam::{BVec3, DVec3, Vec3};

use super::Planner;
use super::survey::Surveys;
use super::usage::Usage;
use crate::BakeError;
use crate::steps::{Point, Rim, RimStep, Step};

/// Edges meet within this share of a typical chunk's size, which is far more than exporters round.
const TOLERANCE_SHARE: f64 = 1.0 / 8192.0;

impl Planner<'_, '_> {
    /// Returns the sorted points at which each mesh meets others. There are none unless the mesh is
    /// ground, is placed once and gets generated LODs.
    pub(super) fn find_seams(
        &mut self,
        surveys: &Surveys,
        usages: &[Usage],
    ) -> Result<Vec<Vec<Point>>, BakeError> {
        let (mut seams, ground) = (vec![Vec::new(); usages.len()], &surveys.ground);
        if ground.len() < 2 {
            return Ok(seams);
        }
        let steps = self.jobs.map(ground, |&mesh| {
            let step = RimStep(self.scene.meshes[mesh].shapes[0]);
            self.mesh_step(mesh, step.estimate(), Step::Rim(step))
        });
        let keys = self.run_now(steps)?;
        let edges_of = |&at: &usize| -> Result<Vec<Edge>, BakeError> {
            let Rim(edges) = self.graph.part(keys[at], 0)?;
            Ok(edges.into_iter().map(|ends| Edge::new(ends, &usages[ground[at]])).collect())
        };
        let all = Vec::from_iter(0..ground.len());
        let size = |edges: Vec<Edge>| {
            Bounds::around(edges.iter().flat_map(|edge| edge.in_world)).size().max_element()
        };
        let sizes = self.jobs.map(&all, |at| edges_of(at).map(size));
        let mut sizes = sizes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let tolerance =
            *sizes.select_nth_unstable_by(all.len() / 2, f64::total_cmp).1 * TOLERANCE_SHARE;

        // Sweeping along X, only the rims of the meshes that the sweep is in are held at once.
        let span = |at: usize| {
            let mesh = ground[at];
            self.scene.meshes[mesh]
                .bounds
                .transformed(usages[mesh].world_from_mesh)
                .grown(tolerance)
        };
        let mut events = Vec::from_iter(
            all.iter().flat_map(|&at| [(span(at).min.x, false, at), (span(at).max.x, true, at)]),
        );
        events.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let cell = |point: DVec3| (point / (2.0 * tolerance)).floor().as_i64vec3();
        let mut cells = AHashMap::<_, Vec<(usize, Edge)>>::new();
        for (_, is_leaving, at) in events {
            for edge in edges_of(&at)? {
                if is_leaving {
                    let own = cell(edge.middle());
                    if cells.get_mut(&own).is_some_and(|held| {
                        held.retain(|&(other, _)| other != at);
                        held.is_empty()
                    }) {
                        cells.remove(&own);
                    }
                    continue;
                }
                let near = (0..8).filter_map(|corner| {
                    let high = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
                    cells.get(&cell(edge.middle() + (DVec3::from(high) * 2.0 - 1.0) * tolerance))
                });
                for (other, met) in
                    near.flatten().filter(|it| it.0 != at && edge.meets(&it.1, tolerance))
                {
                    seams[ground[at]].extend(edge.ends);
                    seams[ground[*other]].extend(met.ends);
                }
                cells.entry(cell(edge.middle())).or_default().push((at, edge));
            }
        }
        for seam in &mut seams {
            seam.sort_unstable();
            seam.dedup();
            seam.shrink_to_fit();
        }
        Ok(seams)
    }
}

/// An edge with a triangle on one side only, in the direction that it has in the world.
struct Edge {
    ends: [Point; 2],
    in_world: [DVec3; 2],
}

impl Edge {
    fn new(mut ends: [Point; 2], Usage { world_from_mesh, .. }: &Usage) -> Self {
        if world_from_mesh.matrix3.determinant() < 0.0 {
            ends.reverse();
        }
        let place = |end| world_from_mesh.transform_point3(bytemuck::cast::<_, Vec3>(end).into());
        Self { ends, in_world: ends.map(place) }
    }

    fn middle(&self) -> DVec3 {
        self.in_world[0].midpoint(self.in_world[1])
    }

    fn meets(&self, other: &Self, tolerance: f64) -> bool {
        let ([a, b], [c, d]) = (self.in_world, other.in_world);
        a.distance(d).max(b.distance(c)) <= tolerance
    }
}
