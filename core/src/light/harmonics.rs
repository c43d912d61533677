//! Light from all around, as nine spherical harmonics (Ramamoorthi and Hanrahan 2001).

use std::array;

use glam::Vec3;

/// The light that a matt white surface gets, as a smooth function of its normal.
///
/// The colours are the coefficients of `1, y, z, x, xy, yz, 3z² - 1, xz, x² - y²` of the normal.
/// They already include the harmonics' normalization constants and the convolution with the cosine
/// lobe.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Harmonics(pub [Vec3; 9]);

impl Harmonics {
    /// The same light on every surface.
    pub fn uniform(color: Vec3) -> Self {
        Self::hemispheres(color, color)
    }

    /// A sky of one colour over ground of another.
    pub fn hemispheres(above: Vec3, below: Vec3) -> Self {
        let mut terms = [Vec3::ZERO; 9];
        (terms[0], terms[1]) = ((above + below) / 2.0, (above - below) / 2.0);
        Self(terms)
    }

    /// Converts radiance as light bakers give it: the coefficients of the orthonormal real
    /// harmonics, in the order given for [`Harmonics`], with no negative signs in the basis.
    pub fn from_radiance(coefficients: [Vec3; 9]) -> Self {
        const BASIS: [f32; 9] = [
            0.282_095, 0.488_603, 0.488_603, 0.488_603, 1.092_548, 1.092_548, 0.315_392, 1.092_548,
            0.546_274,
        ];
        // These are the factors of the cosine convolution for each band, divided by π.
        const BANDS: [f32; 3] = [1.0, 2.0 / 3.0, 0.25];
        Self(array::from_fn(|term| coefficients[term] * BASIS[term] * BANDS[term.isqrt()]))
    }

    /// Adds a distant light. `to_light` is the unit vector towards it.
    pub fn add_light(&mut self, to_light: Vec3, color: Vec3) {
        const WEIGHTS: [f32; 9] = [16.0, 32.0, 32.0, 32.0, 60.0, 60.0, 5.0, 60.0, 15.0];
        for ((term, along), weight) in self.0.iter_mut().zip(basis(to_light)).zip(WEIGHTS) {
            *term += color * (along * weight / 64.0);
        }
    }

    /// The light on a surface with a unit normal.
    pub fn light(&self, normal: Vec3) -> Vec3 {
        let terms = self.0.iter().zip(basis(normal));
        terms.map(|(&term, along)| term * along).sum::<Vec3>().max(Vec3::ZERO)
    }
}

fn basis(Vec3 { x, y, z }: Vec3) -> [f32; 9] {
    [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y]
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    const NORMALS: [[f32; 3]; 4] = [[0., 1., 0.], [3., -1., 2.], [-1., 0.5, -4.], [-2., -2., 1.]];

    #[test]
    fn a_light_is_the_cosine_up_to_the_second_legendre_polynomial() {
        let (to_light, mut harmonics) = (Vec3::new(2.0, 3.0, -6.0) / 7.0, Harmonics::default());
        harmonics.add_light(to_light, Vec3::ONE);
        for normal in NORMALS.map(|normal| Vec3::from(normal).normalize()) {
            let cosine = normal.dot(to_light);
            let expected = 0.25 + cosine / 2.0 + 5.0 / 32.0 * (3.0 * cosine * cosine - 1.0);
            assert!((harmonics.light(normal).x - expected.max(0.0)).abs() < 1e-5, "{normal}");
        }
    }

    #[test]
    fn projected_radiance_lights_a_surface_as_its_integral_does() {
        let radiance =
            |way: Vec3| 2.0 + way.x - way.y * way.z + 0.7 * way.z * way.z - way.x * way.x;
        let spiral = (0..20_000).map(|step| {
            let (y, angle) = ((step as f32 + 0.5) / 1e4 - 1.0, step as f32 * 2.399_963);
            (Vec3::new(angle.cos(), 0.0, angle.sin()) * (1.0 - y * y).sqrt()).with_y(y)
        });
        let integral =
            |of: &dyn Fn(Vec3) -> f32| spiral.clone().map(of).sum::<f32>() * 4.0 * PI / 2e4;
        let harmonics = Harmonics::from_radiance(array::from_fn(|term| {
            let norm = integral(&|way| basis(way)[term].powi(2)).sqrt();
            Vec3::splat(integral(&|way| radiance(way) * basis(way)[term]) / norm)
        }));
        for normal in NORMALS.map(|normal| Vec3::from(normal).normalize()) {
            let expected = integral(&|way| radiance(way) * way.dot(normal).max(0.0)) / PI;
            assert!((harmonics.light(normal).x - expected).abs() < 5e-3, "{normal}");
        }
    }
}
