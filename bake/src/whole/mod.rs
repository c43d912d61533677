//! The LODs of the proxy that stands for a whole world, down to a few triangles.
//!
//! From so far away most worlds are flat. Their ground, and everything on it that is within the
//! error, becomes a painted [`heightfield`]. Taller things are reduced as in any other proxy, and
//! so is the whole of a world that is not flat.

mod grid;
mod ground;
mod paint;
mod relief;
mod samples;
mod tracer;
mod walls;

use farfield_jobs::Jobs;
use glam::Affine3A;

use self::ground::Ground;
use self::relief::Relief;
use self::samples::{Painted, Sample};
use self::tracer::Tracer;
use crate::proxy::{Contents, Placement};
use crate::surface::{Level, Palette};

/// Rays see each object at a LOD within this share of the finest level's error.
const SOURCE_ERROR_SHARE: f32 = 1.0 / 16.0;

/// The heightfield stands for no object that is higher than this share of the footprint's shorter
/// side, since most of such an object would be seen outside the footprint.
const MAX_REACH_SHARE: f32 = 0.25;

/// A heightfield of up to this many triangles is used without comparing it with an ordinary proxy.
const FEW_TRIANGLES: usize = 24;

/// A world, and how its proxies are made.
pub(crate) struct Whole<'a> {
    pub(crate) placements: &'a [&'a Placement<'a>],
    /// What the proxies beneath have left of the instances, relative to the middle of their bounds.
    pub(crate) contents: &'a Contents<'a>,
    pub(crate) min_object_metres: f64,
    pub(crate) palette: &'a Palette<'a>,
    pub(crate) jobs: &'a Jobs,
}

impl Whole<'_> {
    /// A level for each of the rising `limits`, with at least that error. All are painted.
    pub(crate) fn levels(&self, limits: &[f32]) -> Vec<Level> {
        let source_error = limits[0] * SOURCE_ERROR_SHARE;
        let tracer = Tracer::new(self.placements, source_error, self.palette, self.jobs);
        let ground = Ground::of(&tracer, source_error, self.jobs);
        let (mut sampled, mut left) = (Sampled::default(), None);
        let level = |&limit: &f32| {
            let relief =
                ground.as_ref().and_then(|it| self.with_relief(&tracer, it, limit, &mut sampled));
            match relief {
                Some(relief) if relief.triangles() <= FEW_TRIANGLES => relief,
                relief => {
                    let (plain, rest) = self.reduce(left.as_ref().unwrap_or(self.contents), limit);
                    left = Some(rest);
                    // The triangles on screen are proportional to this cost. A heightfield keeps
                    // colours better, so it may cost up to twice as much.
                    let cost =
                        |level: &Level| level.triangles() as f32 * (level.error / limit).powi(2);
                    relief.filter(|relief| cost(relief) <= 2.0 * cost(&plain)).unwrap_or(plain)
                }
            }
        };
        limits.iter().map(level).collect()
    }

    fn reduce<'b>(&self, contents: &Contents<'b>, limit: f32) -> (Level, Contents<'b>) {
        let (level, left) = contents.reduce(limit, self.min_object_metres, self.palette);
        (paint::painted(&Level { error: level.error.max(limit), ..level }, self.palette), left)
    }

    /// Makes a level from a heightfield and the objects that stand out of it. Returns `None` if
    /// there is nothing to paint.
    fn with_relief(
        &self,
        tracer: &Tracer,
        ground: &Ground,
        limit: f32,
        sampled: &mut Sampled,
    ) -> Option<Level> {
        let max_reach = limit.min(ground.sides().min_element() * MAX_REACH_SHARE);
        let (mut painted, mut standing) =
            (Painted { includes: Vec::new(), reach: 0.0 }, Vec::new());
        for &placed in self.placements {
            let is_ground = ground.includes(placed.owner);
            let reach = if is_ground { 0.0 } else { ground.reach_of(placed, tracer) };
            let is_low = is_ground || placed.owner.size() <= limit && reach <= max_reach;
            let is_painted = is_low && !placed.is_under(self.min_object_metres);
            painted.includes.push(is_painted);
            if is_painted {
                painted.reach = painted.reach.max(reach);
            } else {
                standing.push(placed);
            }
        }
        let count = self.placements.len() - standing.len();
        if count == 0 {
            return None;
        } else if count != sampled.placements {
            let samples = painted.samples(tracer, ground, limit, self.jobs);
            *sampled = Sampled { placements: count, samples };
        }
        let mut level = Relief::level(ground, &sampled.samples, limit, painted.reach);
        let (rest, _) = self.reduce(&Contents::new(tracer.origin, standing), limit);
        level.surface.append(&rest.surface, Affine3A::IDENTITY);
        // A world so sparse that every ray misses it must not vanish.
        (level.triangles() > 0).then(|| Level { error: level.error.max(rest.error), ..level })
    }
}

/// The samples of a finer level. They are reused until a level paints more instances.
#[derive(Default)]
struct Sampled {
    placements: usize,
    samples: Vec<Sample>,
}
