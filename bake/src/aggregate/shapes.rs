//! What an aggregate is drawn as: a box or, where the difference would hardly show, a single quad.

use glam::{BVec3, Vec3};

use super::{Aggregate, FittedBox};
use crate::sampling::quasi_random;
use crate::surface::{Appearance, Surface};

/// A side is drawn only if its source has this share of its area.
const MIN_SIDE_SHARE: f32 = 0.05;

/// A box is drawn as a single quad (a speck) if it is at most this many errors long, which is under
/// two pixels.
const MAX_SPECK_ERRORS: f32 = 1.25;

/// A box is drawn as a level quad if it is no higher than these shares of the error and of its width.
const MAX_FLAT_ERROR_SHARE: f32 = 1.0 / 4.0;
const MAX_FLAT_WIDTH_SHARE: f32 = 1.0 / 8.0;

/// A level quad of ground lies about this share of the error above its floor, clear of whatever the
/// tiles were laid on.
const FLAT_LIFT_SHARE: f32 = 1.0 / 64.0;

impl Aggregate {
    /// Returns the shape with the fewest triangles that is within `room` of the box, and its
    /// distance from the box.
    pub(crate) fn cheapest_shape(self, limit: f32, room: f32) -> (Surface, f32) {
        let fits = |(_, distance): &(Surface, f32)| *distance <= room;
        (self.to_speck(limit).filter(fits))
            .or_else(|| self.to_top(limit).filter(fits))
            .unwrap_or_else(|| (self.to_box(), 0.0))
    }

    /// Returns the aggregate's box, with only the sides that have any area.
    pub(crate) fn to_box(self) -> Surface {
        let (FittedBox { min, max }, mut surface) = (self.fit(), Surface::default());
        for (side, look) in self.sides.into_iter().enumerate() {
            let (axis, first) = (side / 2, surface.corners.len() as u32);
            let [u, v] = [1, 2].map(|next| (axis + next) % 3);
            let area = (max - min)[u] * (max - min)[v];
            // This skips the edge of a sheet, and an underside that the source lacks.
            if look.weight <= area * MIN_SIDE_SHARE || area <= self.area() * 0.01 {
                continue;
            }
            for (high_u, high_v) in [(false, false), (true, false), (true, true), (false, true)] {
                let mut high = [side % 2 == 1; 3];
                (high[u], high[v]) = (high_u, high_v);
                surface.corners.push(
                    look.corner(Vec3::select(BVec3::from(high), max, min), look.material_key()),
                );
            }
            let quad = if side % 2 == 1 { [[0, 1, 2], [0, 2, 3]] } else { [[0, 2, 1], [0, 3, 2]] };
            surface.triangles.extend(quad.map(|triangle| triangle.map(|at| first + at)));
        }
        surface
    }

    /// Returns the box's top alone and its error, if the box is so flat that its sides hardly show.
    fn to_top(self, limit: f32) -> Option<(Surface, f32)> {
        let (FittedBox { min, max }, [.., under, top, _, _]) = (self.fit(), self.sides);
        let size = max - min;
        let most =
            f32::min(limit * MAX_FLAT_ERROR_SHARE, size.x.min(size.z) * MAX_FLAT_WIDTH_SHARE);
        if size.y <= 0.0 || size.y > most || top.weight <= size.x * size.z / 2.0 {
            return None;
        }
        // Tiles of any thickness must be level with each other, or the sky would show between them.
        let lift = (limit * FLAT_LIFT_SHARE).log2().floor().exp2();
        let y = if self.is_ground() { max.y.min(min.y + lift) } else { max.y };
        let has_underside = under.weight > size.x * size.z * MIN_SIDE_SHARE;
        let material_key =
            if has_underside { top.material_key().double_sided() } else { top.material_key() };
        let corners = [(min.x, min.z), (min.x, max.z), (max.x, max.z), (max.x, min.z)];
        let mut surface = Surface::default();
        surface.add_quad(corners.map(|(x, z)| top.corner(Vec3::new(x, y, z), material_key)));
        Some((surface, size.y))
    }

    /// Returns one quad that faces along an axis and has the area of all three of the box's faces,
    /// and its error. The axis is chosen at random, weighted by area, so that many specks together
    /// cover as much as their boxes from every direction.
    fn to_speck(self, limit: f32) -> Option<(Surface, f32)> {
        let FittedBox { min, max } = self.fit();
        let size = max - min;
        let areas = Vec3::new(size.y * size.z, size.z * size.x, size.x * size.y);
        let area = areas.element_sum();
        if self.size() > limit * MAX_SPECK_ERRORS || area <= 0.0 || self.is_ground() {
            return None;
        }
        let lot = quasi_random(self.owners.objects()[0].index()).x * area;
        let axis = usize::from(lot >= areas.x) + usize::from(lot >= areas.x + areas.y);
        let [back, mut look] = [self.sides[2 * axis], self.sides[2 * axis + 1]];
        // A level quad is mostly seen from above.
        if axis != 1 || look.weight == 0.0 {
            look += Appearance { normal: -back.normal, ..back };
        }
        let [u, v] = [1, 2].map(|next| Vec3::AXES[(axis + next) % 3]);
        // The quad has the outline of the box's side, with the same margin added all around.
        let (sum, lacking) = (size.dot(u + v), area - areas[axis]);
        let half = (u + v) * (size + ((sum * sum + 4.0 * lacking).sqrt() - sum) / 2.0) / 2.0;
        // A level quad lies on the box's top, and an upright one stands on its floor.
        let middle = min.midpoint(max).with_y(if axis == 1 { max.y } else { min.y + half.y });
        let points = [-u - v, u - v, u + v, v - u].map(|corner| middle + corner * half);
        let outside = points.map(|point| point.distance(point.clamp(min, max)));
        let inside = if axis == 1 { size.y } else { size[axis] / 2.0 };
        let mut surface = Surface::default();
        surface
            .add_quad(points.map(|point| look.corner(point, look.material_key().double_sided())));
        (look.weight > 0.0).then(|| (surface, outside.into_iter().fold(inside, f32::max)))
    }
}
