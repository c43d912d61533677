//! Turns materials into paint, so that a far world needs none of its textures.

use glam::{Vec3, Vec4Swizzles};

use crate::sampling::quasi_random;
use crate::surface::{Appearance, Corner, Level, MaterialTable, Surface};

/// The fewest and the most samples on a triangle. Between them, it gets this many for each square
/// that is one error wide.
const MIN_SPOTS: usize = 4;
const MAX_SPOTS: usize = 24;
const SPOTS_PER_SQUARE: f32 = 16.0;

/// A triangle that hides less than this of what is behind it becomes see-through.
const MIN_OPACITY: f32 = 0.9;

/// Gives each triangle its mean colour. The detail that it loses counts as error, times
/// `blur_weight`.
pub(super) fn painted(level: &Level, material_table: &MaterialTable, blur_weight: f32) -> Level {
    let (source, mut corners, mut error) = (&level.surface, Vec::new(), level.error);
    let mut looks = Vec::new();
    for &triangle in &source.triangles {
        let old = triangle.map(|at| source.corners[at as usize]);
        if old[0].material_key.material().is_none() {
            corners.extend(old);
            continue;
        }
        let area = source.area_vector(triangle).length();
        let spots = match material_table.is_opaque(old[0].material_key) {
            true => (area / level.error.powi(2) * SPOTS_PER_SQUARE) as usize,
            false => MAX_SPOTS,
        };
        let spot = |index: usize| {
            let square = quasi_random(index).xy();
            let folded = if square.element_sum() > 1.0 { 1.0 - square } else { square };
            material_table.point_on(source, triangle, folded.extend(1.0 - folded.element_sum()))
        };
        looks.clear();
        looks.extend(
            (0..spots.clamp(MIN_SPOTS, MAX_SPOTS)).map(spot).map(|it| it.look() * it.opacity()),
        );
        let mut sum = Appearance::default();
        looks.iter().for_each(|&look| sum += look);
        let opacity = sum.weight / looks.len() as f32;
        if opacity == 0.0 {
            continue;
        }
        // The corners keep their normals, so only the colours are lost.
        let flat = |look: Appearance| Appearance { normal: Vec3::ZERO, ..look.mean() };
        let lost: f32 =
            looks.iter().map(|&it| flat(it).contrast_squared(flat(sum)) * it.weight).sum();
        let blur = (lost / looks.len() as f32 * area).sqrt();
        error = error.max(blur * blur_weight);

        let material_key = if spot(0).is_double_sided() {
            sum.material_key().double_sided()
        } else {
            sum.material_key()
        };
        corners.extend(old.map(|Corner { position, normal, owners, .. }| {
            let mut corner = Corner { normal, owners, ..sum.corner(position, material_key) };
            if opacity < MIN_OPACITY {
                (corner.material_key, corner.color[3]) = (material_key.see_through(), opacity);
            }
            corner
        }));
    }
    let surface =
        if corners.is_empty() { Surface::default() } else { Surface::from_corners(corners) };
    Level { surface, error }
}
