//! Coloured paper lanterns that drift above the two main avenues.

use farfield_core::crowd::{Crowd, Spawn, UnitId};
use farfield_core::glam::{DVec3, Quat, Vec3, Vec3Swizzles, dvec3};
use farfield_core::light::Light;
use farfield_jobs::Jobs;
use fastrand::Rng;

use crate::city::props;

/// The colours of the paper, in sRGB.
const PAPERS: [[u8; 3]; 5] =
    [[255, 80, 70], [255, 170, 60], [255, 90, 200], [70, 200, 255], [110, 255, 170]];
const BRIGHTNESS: f32 = 34.0;
const RANGE: f32 = 18.0;
/// The avenue along z is straight for about this many metres from the centre.
const STRAIGHT: f32 = 280.0;

struct Lantern {
    unit: UnitId,
    /// The point that the lantern drifts about.
    centre: DVec3,
    /// How far it drifts along each axis.
    reach: DVec3,
    phase: f64,
    color: Vec3,
}

pub(super) struct Lanterns(Vec<Lantern>);

impl Lanterns {
    pub(super) fn new(
        crowd: &mut Crowd,
        count: usize,
        town_radius: f32,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let (model, mut rng) = (crowd.add_character(props::lantern(jobs)?)?, Rng::with_seed(3));
        // If there are very many lanterns, they spread higher and each gives less light.
        let throng = (count as f32 / 256.0).max(1.0);
        let lantern = |index: usize| {
            let mut paper = Spawn::new(model, Vec3::ZERO);
            paper.tint = PAPERS[index % PAPERS.len()];
            let color =
                Vec3::from(paper.tint.map(|channel| (f32::from(channel) / 255.0).powf(2.2)));
            let is_crosswise = index.is_multiple_of(3);
            let length = if is_crosswise { STRAIGHT.min(town_radius) } else { 0.7 * town_radius };
            let centre = dvec3(
                f64::from(length) * (2.0 * rng.f64() - 1.0),
                10.0 + 14.0 * f64::from(throng) * rng.f64().powi(2),
                14.0 * rng.f64() - 7.0,
            );
            let [centre, reach] =
                [centre, dvec3(14.0, 1.5, 2.5)].map(|it| if is_crosswise { it.zyx() } else { it });
            let (phase, color) = (100.0 * rng.f64(), color * BRIGHTNESS / throng.sqrt());
            Ok(Lantern { unit: crowd.spawn(paper)?, centre, reach, phase, color })
        };
        (0..count).map(lantern).collect::<anyhow::Result<_>>().map(Self)
    }

    pub(super) fn place(&self, seconds: f64, crowd: &mut Crowd, lights: &mut Vec<Light>) {
        for lantern in &self.0 {
            let angles = dvec3(0.11, 0.37, 0.13) * seconds + dvec3(1.0, 2.0, 3.0) * lantern.phase;
            let position = lantern.centre + lantern.reach * angles.map(f64::sin);
            if let Some(mut unit) = crowd.unit_mut(lantern.unit) {
                unit.teleport(position.as_vec3(), Quat::IDENTITY);
            }
            lights.push(Light::point(position, lantern.color, RANGE));
        }
    }
}
