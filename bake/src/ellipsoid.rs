//! Places on the Earth's WGS 84 ellipsoid.
//!
//! A location is a latitude and a longitude in degrees, and a height above the ellipsoid in metres.

use glam::{DAffine3, DVec3};

const EQUATOR_METRES: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

/// The transform from east, north and up at a location to Earth-centred coordinates.
pub(crate) fn earth_from_local([latitude, longitude, height]: [f64; 3]) -> DAffine3 {
    let ((sine, cosine), around) = (latitude.to_radians().sin_cos(), longitude.to_radians());
    let up = DVec3::new(cosine * around.cos(), cosine * around.sin(), sine);
    let east = DVec3::new(-around.sin(), around.cos(), 0.0);
    let to_axis = distance_to_axis(sine);
    let origin = up * (to_axis + height) - DVec3::Z * (to_axis * ECCENTRICITY_SQUARED * sine);
    DAffine3::from_cols(east, up.cross(east), up, origin)
}

/// The location of a point in Earth-centred coordinates.
pub(crate) fn location_of(point: DVec3) -> [f64; 3] {
    let (from_axis, mut latitude) = (point.truncate().length(), 0.0_f64);
    // Near the surface, each round gains over two digits.
    for _ in 0..8 {
        let sine = latitude.sin();
        latitude =
            (point.z + ECCENTRICITY_SQUARED * distance_to_axis(sine) * sine).atan2(from_axis);
    }
    let (sine, cosine) = latitude.sin_cos();
    let surface = EQUATOR_METRES * EQUATOR_METRES / distance_to_axis(sine);
    let height = from_axis * cosine + point.z * sine - surface;
    [latitude.to_degrees(), point.y.atan2(point.x).to_degrees(), height]
}

/// How far the surface is from the Earth's axis along its normal, from the sine of the latitude.
fn distance_to_axis(sine: f64) -> f64 {
    EQUATOR_METRES / (1.0 - ECCENTRICITY_SQUARED * sine * sine).sqrt()
}
