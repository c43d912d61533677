//! Rays, sweeps and the search for ground, through a whole scene.

use farfield_jobs::Jobs;
use glam::DVec3;

use super::instance::Contact;
use super::line::{Goal, Line, STOP};
use super::{BodyId, CollisionScene, Hit, Ray, Target, Walkable};

/// A slope may exceed its limit by this many radians, so that rounding does not make holes in a
/// ramp that was built exactly at the limit.
const SLOPE_TOLERANCE: f64 = 0.002;

/// The fewest queries that are worth handing to another thread.
const MIN_BATCH: usize = 16;

impl CollisionScene {
    /// The first thing that a ray or a swept sphere hits. A ray that fails its
    /// [check](Ray::check) hits nothing.
    ///
    /// Both sides of a triangle are hit. Whatever starts on a surface, or overlaps it, hits it at a
    /// distance of zero. Of two things at the same distance, the lesser [`Target`] is found.
    pub fn cast(&self, ray: &Ray) -> Option<Hit> {
        self.search(ray, Goal::Nearest)
    }

    /// Whether [`cast`](Self::cast) would hit anything, as in a test of the line of sight. It stops
    /// at the first triangle that it meets.
    pub fn is_blocked(&self, ray: &Ray) -> bool {
        self.search(ray, Goal::Any).is_some()
    }

    /// The highest walkable surface beneath a point, or within a step above it: terrain, a road, a
    /// bridge, a floor or a body. Down is always −Y of the scene.
    ///
    /// It finds nothing if the point is not finite, or `walkable` fails its
    /// [check](Walkable::check).
    pub fn ground_below(&self, point: DVec3, walkable: &Walkable) -> Option<Hit> {
        walkable.check().ok()?;
        let Walkable { max_slope, step_height, max_drop, layers } = *walkable;
        let ray = Ray::new(point + DVec3::Y * step_height, DVec3::NEG_Y);
        let min_cosine = (f64::from(max_slope) + SLOPE_TOLERANCE).cos().max(SLOPE_TOLERANCE);
        let ray = ray.up_to(step_height + max_drop).in_layers(layers);
        let hit = self.search(&ray, Goal::Ground(min_cosine))?;
        Some(Hit { distance: hit.distance - step_height, ..hit })
    }

    /// Replaces `hits` with the result of [`cast`](Self::cast) for each ray, in parallel.
    pub fn cast_all(&self, jobs: &Jobs, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        answer_all(jobs, rays, hits, |ray| self.cast(ray));
    }

    /// Replaces `blocked` with the result of [`is_blocked`](Self::is_blocked) for each ray, in
    /// parallel.
    pub fn are_blocked(&self, jobs: &Jobs, rays: &[Ray], blocked: &mut Vec<bool>) {
        answer_all(jobs, rays, blocked, |ray| self.is_blocked(ray));
    }

    /// Replaces `hits` with the result of [`ground_below`](Self::ground_below) for each point, in
    /// parallel.
    pub fn ground_below_all(
        &self,
        jobs: &Jobs,
        points: &[DVec3],
        walkable: &Walkable,
        hits: &mut Vec<Option<Hit>>,
    ) {
        answer_all(jobs, points, hits, |&point| self.ground_below(point, walkable));
    }

    fn search(&self, ray: &Ray, goal: Goal) -> Option<Hit> {
        ray.check().ok()?;
        // Dividing first keeps the length of a huge or a tiny vector in range.
        let direction =
            (ray.direction / ray.direction.abs().max_element()).normalize_or(DVec3::NEG_Y);
        let line = Line { origin: ray.origin, direction, radius: ray.radius, goal };
        let mut search = Search { ray, goal, limit: ray.max_distance, first: None };

        self.placements.cast(&line, search.limit, |key, placed, _| {
            let (own, scale) = (placed.own_line(&line), f64::from(placed.placement.scale));
            let (rotation, world) = (own.rotation(), &*placed.world.0);
            world.tree.cast(&own, search.limit / scale, |leaf, limit| {
                let instance = &world.instances[leaf];
                let target = Target::Object(key.into(), instance.object);
                if search.wants(target, instance.layers)
                    && !placed.is_hidden(instance.object)
                    && let Some(Contact { distance, normal }) =
                        instance.cast(&own, &rotation, limit)
                {
                    let (distance, normal) = (distance * scale, placed.rotation * normal);
                    search.offer(Contact { distance, normal }, target, instance.layers);
                    return search.limit / scale;
                }
                limit
            });
            search.limit
        });
        if !self.bodies.is_empty() {
            let rotation = line.rotation();
            self.bodies.0.cast(&line, search.limit, |key, body, limit| {
                let target = Target::Body(BodyId(key));
                if search.wants(target, body.instance.layers)
                    && let Some(contact) = body.instance.cast(&line, &rotation, limit)
                {
                    search.offer(contact, target, body.instance.layers);
                }
                search.limit
            });
        }

        let (Contact { distance, normal }, target, layers) = search.first?;
        let (travelled, to_surface) = (distance.max(0.0), ray.radius + distance.min(0.0));
        let position = ray.origin + direction * travelled - normal * to_surface;
        Some(Hit { position, normal: normal.as_vec3() + 0.0, distance: travelled, target, layers })
    }
}

/// One query's progress, in the scene's space.
struct Search<'a> {
    ray: &'a Ray,
    goal: Goal,
    /// Nothing farther than this can change the result.
    limit: f64,
    first: Option<(Contact, Target, u32)>,
}

impl Search<'_> {
    #[inline]
    fn wants(&self, target: Target, layers: u32) -> bool {
        layers & self.ray.layers != 0 && Some(target) != self.ray.ignored
    }

    #[inline]
    fn offer(&mut self, contact: Contact, target: Target, layers: u32) {
        let is_first = |(first, other, _): (Contact, Target, u32)| {
            (contact.distance, target) < (first.distance, other)
        };
        if contact.distance <= self.limit && self.first.is_none_or(is_first) {
            self.first = Some((contact, target, layers));
            self.limit = if self.goal == Goal::Any { STOP } else { contact.distance.max(0.0) };
        }
    }
}

fn answer_all<Query: Sync, Answer: Default + Send>(
    jobs: &Jobs,
    queries: &[Query],
    answers: &mut Vec<Answer>,
    answer: impl Fn(&Query) -> Answer + Sync,
) {
    answers.resize_with(queries.len(), Answer::default);
    (jobs.with_min_batch(MIN_BATCH)).for_each_mut(answers, |at, slot| *slot = answer(&queries[at]));
}
