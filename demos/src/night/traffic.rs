//! Cars that drive around the blocks, each with a spot for its headlights and a red glow behind.

use farfield_core::crowd::{Crowd, Spawn, UnitId};
use farfield_core::glam::{Quat, UVec2, Vec2, Vec3, vec2, vec3};
use farfield_core::light::{Cookie, Light, LightError};
use farfield_jobs::Jobs;
use fastrand::Rng;

use super::track::{Track, TrackPoint};
use crate::city::Circuit;
use crate::city::props::{self, BUMPER};

/// The least road that a car has to itself, in metres.
const GAP: f64 = 22.0;
const PAINTS: [[u8; 3]; 6] =
    [[255; 3], [200, 50, 50], [70, 110, 190], [255, 205, 60], [90, 95, 105], [80, 150, 120]];
const HEADLIGHTS: Vec3 = vec3(520.0, 540.0, 560.0);
const TAIL_LIGHTS: Vec3 = vec3(2.4, 0.06, 0.04);

struct Car {
    unit: UnitId,
    track: usize,
    /// The car's distance along its track at time zero, in metres.
    start: f64,
}

pub(super) struct Traffic {
    /// The tracks, each with its speed in metres a second.
    tracks: Vec<(Track, f64)>,
    cars: Vec<Car>,
    beams: Cookie,
}

impl Traffic {
    /// Up to `count` cars, the most of them near the centre.
    pub(super) fn new(
        crowd: &mut Crowd,
        roads: &[Circuit],
        count: usize,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let mut rng = Rng::with_seed(1);
        let track = |road: &Circuit| (Track::new(&road.line(0.55)), 7.0 + 4.0 * rng.f64());
        let tracks = Vec::from_iter(roads.iter().map(track));
        let mut spaces = Vec::new();
        for (index, (track, _)) in tracks.iter().enumerate() {
            let remoteness = 40.0
                + track.at(track.length() / 2.0).position.midpoint(track.at(0.0).position).length();
            let starts = (0..(track.length() / GAP) as u32).map(|space| f64::from(space) * GAP);
            spaces.extend(starts.map(|start| (rng.f32() * remoteness.powi(2), index, start)));
        }
        spaces.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (model, mut cars) = (crowd.add_character(props::car(jobs)?)?, Vec::new());
        for &(_, track, start) in spaces.iter().take(count) {
            let mut car = Spawn::new(model, Vec3::ZERO);
            car.tint = PAINTS[cars.len() % PAINTS.len()];
            cars.push(Car { unit: crowd.spawn(car)?, track, start });
        }
        Ok(Self { tracks, cars, beams: beams()? })
    }

    pub(super) fn light_count(&self) -> usize {
        2 * self.cars.len()
    }

    pub(super) fn place(&self, seconds: f64, crowd: &mut Crowd, lights: &mut Vec<Light>) {
        for car in &self.cars {
            let (track, speed) = &self.tracks[car.track];
            let TrackPoint { position, ahead } = track.at(car.start + speed * seconds);
            if let Some(mut unit) = crowd.unit_mut(car.unit) {
                unit.teleport(position, Quat::from_rotation_y((-ahead.z).atan2(ahead.x)));
            }
            let lamp = |along: f32| (position + ahead * along).with_y(0.75).as_dvec3();
            let mut beams =
                Light::spot(lamp(BUMPER + 0.1), ahead.with_y(-0.1), HEADLIGHTS, 42.0, 0.6);
            (beams.cookie, beams.casts_shadows) = (Some(self.beams.clone()), true);
            lights.extend([beams, Light::point(lamp(-BUMPER - 0.7), TAIL_LIGHTS, 5.0)]);
        }
    }
}

/// Two dipped beams side by side, cut off above and ribbed by their lenses.
fn beams() -> Result<Cookie, LightError> {
    const SIDE: u32 = 64;
    let texel = |at: u32| {
        let at = (UVec2::new(at % SIDE, at / SIDE).as_vec2() + 0.5) / SIDE as f32 * 2.0 - 1.0;
        let off_beam: Vec2 = (at.with_x(at.x.abs()) - vec2(0.27, -0.04)) / vec2(0.27, 0.3);
        let cut_off = ((at.y + 0.24) / 0.1).clamp(0.06, 1.0);
        let ribs = 0.88 + 0.12 * (at.x * 40.0).cos();
        let share = (0.03 + 0.97 * (-off_beam.length_squared()).exp()) * cut_off * ribs;
        [(255.0 * share.powf(1.0 / 2.2)) as u8; 3]
    };
    Cookie::flat(UVec2::splat(SIDE), Vec::from_iter((0..SIDE * SIDE).map(texel)))
}
