//! Small pictures of a character's facets, to which splats are fitted.

use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};

use super::Triangle;
use super::facets::{Facet, Look};

/// The side of a view's picture, in pixels.
const SIDE: usize = 24;

/// A picture is this many times as wide as what it shows, to have room for what sticks out.
const MARGIN: f32 = 1.4;

/// A pose, which is seen along -Z once it has been turned.
pub(super) struct View {
    pub(super) pose: Vec<Triangle>,
    pub(super) turn: Mat3,
}

pub(super) struct Pixel<'a> {
    pub(super) view: usize,
    /// In the turned pose. Its Z counts only if the pixel shows something.
    pub(super) point: Vec3,
    pub(super) look: Option<&'a Look>,
}

impl Pixel<'_> {
    pub(super) fn coverage(&self) -> f32 {
        self.look.map_or(0.0, |look| look.weight)
    }
}

impl View {
    pub(super) fn new(index: usize, pose: Vec<Triangle>) -> Self {
        // The steps of a sequence that fills a square evenly (Roberts 2018). Cameras and the sun
        // are mostly above a crowd.
        let square = (Vec2::new(0.754_877_7, 0.569_840_3) * index as f32 + 0.5).fract();
        let turn = Mat3::from_rotation_x(square.x.asin()) * Mat3::from_rotation_y(square.y * TAU);
        Self { pose, turn }
    }

    /// The longer side of the rectangle around the pose.
    pub(super) fn length(&self) -> f32 {
        let [min, max] = self.rectangle(0..self.pose.len());
        (max - min).max_element().max(0.0)
    }

    fn turned(&self, facet: usize) -> Triangle {
        self.pose[facet].map(|corner| self.turn * corner)
    }

    fn rectangle(&self, facets: impl Iterator<Item = usize>) -> [Vec2; 2] {
        let grow = |[min, max]: [Vec2; 2], it: Vec3| [min.min(it.xy()), max.max(it.xy())];
        facets.flat_map(|facet| self.turned(facet)).fold([Vec2::MAX, Vec2::MIN], grow)
    }

    /// Draws a facet into a picture whose pixels are `step` apart.
    fn draw<'a>(&self, index: usize, facet: &'a Facet, step: f32, picture: &mut [Pixel<'a>]) {
        let corners = self.turned(index);
        let [a, b, c] = corners.map(|corner| (corner - picture[0].point).xy() / step);
        let twice_area = (b - a).perp_dot(c - a);
        if twice_area <= 0.0 && !facet.is_double_sided {
            return;
        }
        let low = a.min(b).min(c).ceil().as_usizevec2();
        let high = (a.max(b).max(c) + 1.0).min(Vec2::splat(SIDE as f32)).as_usizevec2();
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
            let shares = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / twice_area;
            let (depth, look) = (shares.dot(corners.map(|it| it.z).into()), facet.look_at(shares));
            let pixel = &mut picture[y * SIDE + x];
            if shares.cmpge(Vec3::ZERO).all() && look.weight > 0.0 && depth > pixel.point.z {
                (pixel.look, pixel.point.z) = (Some(look), depth);
            }
        }
    }
}

/// The pixels of a picture of some facets in each view, and the distance between them.
pub(super) fn draw<'a>(
    members: &[usize],
    facets: &'a [Facet],
    views: &[View],
) -> Option<(Vec<Pixel<'a>>, f32)> {
    let rectangles = Vec::from_iter(views.iter().map(|it| it.rectangle(members.iter().copied())));
    let sides = rectangles.iter().map(|[min, max]| (max - min).max_element());
    let step = MARGIN * sides.sum::<f32>() / (views.len() * SIDE) as f32;
    if members.is_empty() || !step.is_normal() {
        return None;
    }
    let mut pixels = Vec::new();
    for (index, (view, [min, max])) in views.iter().zip(rectangles).enumerate() {
        let first = min.midpoint(max) - step * (SIDE - 1) as f32 / 2.0;
        pixels.extend((0..SIDE * SIDE).map(|at| {
            let point = first + Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) * step;
            Pixel { view: index, point: point.extend(f32::MIN), look: None }
        }));
        let picture = &mut pixels[index * SIDE * SIDE..];
        members.iter().for_each(|&member| view.draw(member, &facets[member], step, picture));
    }
    Some((pixels, step))
}
