//! Street lamps, whose beams sway a little in the wind.

use farfield_core::glam::{Vec3, dvec3, vec3};
use farfield_core::light::{Light, LightKind};

const COLOR: Vec3 = vec3(62.0, 44.0, 22.0);
const RANGE: f32 = 24.0;
/// The beam's outer angle in radians, which is nearly the widest that one shadow map serves.
const ANGLE: f32 = 1.2;

pub(super) struct Lamps(Vec<Vec3>);

impl Lamps {
    /// Lights up to `count` bulbs: the nearest to the centre and to the main avenues.
    pub(super) fn new(mut bulbs: Vec<Vec3>, count: usize) -> Self {
        let remoteness = |at: &Vec3| at.length() + 2.0 * at.x.abs().min(at.z.abs()).min(60.0);
        bulbs.sort_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
        bulbs.truncate(count);
        Self(bulbs)
    }

    pub(super) fn light_count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn place(&self, seconds: f64, lights: &mut Vec<Light>) {
        lights.extend(self.0.iter().map(|bulb| {
            let gust = seconds * 1.3 + f64::from(bulb.x + bulb.z) * 0.05;
            let down = dvec3(0.04 * gust.sin(), -1.0, 0.03 * (0.7 * gust).cos()).as_vec3();
            let beneath = bulb.as_dvec3() - dvec3(0.0, 0.12, 0.0);
            let mut light = Light::spot(beneath, down, COLOR, RANGE, ANGLE);
            light.kind = LightKind::Spot { inner_angle: 0.7 * ANGLE, outer_angle: ANGLE };
            light.casts_shadows = true;
            light
        }));
    }
}
