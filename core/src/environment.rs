//! Outdoor lighting: the sun, the sky and haze.

use glam::Vec3;

use crate::light::Harmonics;

/// The sun, the sky and the air between. Colours are linear, and 1 is white before exposure.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// The direction towards the sun, of any length but zero.
    pub to_sun: Vec3,
    /// The light that the sun alone gives a matt white surface that faces it.
    pub sun_color: Vec3,
    /// The colour of the sky overhead.
    pub zenith_color: Vec3,
    /// The colour of the sky at the horizon, and of the haze.
    pub horizon_color: Vec3,
    /// The colour below the horizon, which also lights surfaces from beneath.
    pub ground_color: Vec3,
    /// The fraction of light that each metre of air replaces with haze. The default is 0, for no
    /// haze.
    pub haze_per_metre: f32,
    /// Multiplies all light before tone mapping.
    pub exposure: f32,
}

impl Environment {
    /// The ambient light of the sky and the ground.
    pub fn ambient(&self) -> Harmonics {
        let sky = self.zenith_color.lerp(self.horizon_color, 0.55);
        // Light that has bounced between surfaces is greyer than the sky.
        let grey = Vec3::splat(crate::light::luminance(sky));
        Harmonics::hemispheres(sky.lerp(grey, 0.35) * 0.72, self.ground_color * 0.8)
    }
}

impl Default for Environment {
    /// A clear afternoon.
    fn default() -> Self {
        Self {
            to_sun: Vec3::new(-0.55, 0.68, 0.48),
            sun_color: Vec3::new(1.12, 1.0, 0.82),
            zenith_color: Vec3::new(0.13, 0.29, 0.66),
            horizon_color: Vec3::new(0.58, 0.68, 0.80),
            ground_color: Vec3::new(0.24, 0.24, 0.23),
            haze_per_metre: 0.0,
            exposure: 1.0,
        }
    }
}
