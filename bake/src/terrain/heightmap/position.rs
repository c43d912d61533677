//! Where on Earth a grid of heights lies, and how far apart its samples therefore are.

use glam::DVec2;

/// The length of a degree of latitude.
const METRES_PER_DEGREE: f64 = 111_195.0;

/// The radius of the sphere that Web Mercator projects.
const WEB_MERCATOR_RADIUS: f64 = 6_378_137.0;

/// The place of a grid whose rows run east and follow each other southwards.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Position {
    pub(super) system: System,
    /// How far east and north the first sample is. That of a pixel is at its centre.
    pub(super) north_west: DVec2,
    /// The distances between columns and between rows, in the system's unit.
    pub(super) step: DVec2,
}

/// A coordinate system. Tiles can be joined only if theirs are equal.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum System {
    /// Longitude and latitude on any datum, since datums differ by little more than a sample.
    Degrees,
    WebMercator,
    Projected {
        /// The EPSG code, or else the parameters of the projection.
        identity: Vec<f64>,
        unit_metres: f64,
    },
}

impl Position {
    /// The metres between columns and between rows, at the middle of a grid of so many rows.
    pub(super) fn spacing(&self, rows: usize) -> DVec2 {
        let middle = self.north_west.y - self.step.y * (rows - 1) as f64 / 2.0;
        match self.system {
            System::Degrees => {
                self.step * METRES_PER_DEGREE * DVec2::new(middle.to_radians().cos(), 1.0)
            }
            // The projection stretches both axes by the secant of the latitude.
            System::WebMercator => self.step / (middle / WEB_MERCATOR_RADIUS).cosh(),
            System::Projected { unit_metres, .. } => self.step * unit_metres,
        }
    }
}
