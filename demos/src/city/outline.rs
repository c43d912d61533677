//! Floor plans.

use std::f32::consts::TAU;

use farfield_core::glam::{Vec2, Vec3, vec2, vec3};

/// A convex polygon of (x, z) points, counter-clockwise as seen from above.
#[derive(Clone, Debug)]
pub(crate) struct Outline(pub Vec<Vec2>);

/// An axis-aligned box in (x, z).
pub(crate) struct Extent {
    pub centre: Vec2,
    pub size: Vec2,
}

impl Outline {
    pub(crate) fn rectangle(width: f32, depth: f32) -> Self {
        let corners = [vec2(-0.5, 0.5), vec2(0.5, 0.5), vec2(0.5, -0.5), vec2(-0.5, -0.5)];
        Self(corners.map(|corner| corner * vec2(width, depth)).into())
    }

    /// A rectangle whose corners turn in `steps` edges. One step is a chamfer.
    pub(super) fn rounded(width: f32, depth: f32, radius: f32, steps: u8) -> Self {
        let centres = Self::rectangle(width - 2.0 * radius, depth - 2.0 * radius).0;
        let arcs = centres.into_iter().zip([-1.0, 0.0, 1.0, 2.0]).flat_map(|(centre, quarter)| {
            let turn = move |step| (quarter + f32::from(step) / f32::from(steps)) / 4.0;
            (0..=steps).map(move |step| centre + radius * heading(turn(step)))
        });
        Self(arcs.collect())
    }

    pub(super) fn ellipse(width: f32, depth: f32, sides: u8) -> Self {
        let turns = (0..sides).map(|side| (f32::from(side) + 0.5) / f32::from(sides));
        Self(turns.map(|turn| heading(turn) * vec2(width, depth) / 2.0).collect())
    }

    pub(crate) fn moved(&self, x: f32, z: f32) -> Self {
        Self(self.0.iter().map(|point| *point + vec2(x, z)).collect())
    }

    /// The same outline, stretched to reach `margin` farther along both axes.
    pub(super) fn grown(&self, margin: f32) -> Self {
        self.stretched(1.0 + 2.0 * margin / self.extent().size)
    }

    pub(super) fn scaled(&self, factor: f32) -> Self {
        self.stretched(Vec2::splat(factor))
    }

    fn stretched(&self, factors: Vec2) -> Self {
        let centre = self.extent().centre;
        Self(self.0.iter().map(|point| centre + (*point - centre) * factors).collect())
    }

    /// The box around the outline.
    pub(crate) fn extent(&self) -> Extent {
        let min = self.0.iter().copied().fold(Vec2::MAX, Vec2::min);
        let max = self.0.iter().copied().fold(Vec2::MIN, Vec2::max);
        Extent { centre: (min + max) / 2.0, size: max - min }
    }

    /// The outline's points at a height.
    pub(crate) fn at(&self, y: f32) -> Vec<Vec3> {
        self.0.iter().map(|point| vec3(point.x, y, point.y)).collect()
    }
}

/// The (x, z) direction that is so many turns counter-clockwise from +z.
pub(crate) fn heading(turns: f32) -> Vec2 {
    (turns * TAU).sin_cos().into()
}
