//! Lines that are given anew for each update.

use std::f64::consts::TAU;

use farfield_core::Bounds;
use glam::{DAffine3, DVec3};

use super::require;
use crate::error::Result;

/// The number of lines in a circle.
const CIRCLE_LINES: u32 = 48;

/// How a line is drawn. A colour converts into a style with the other defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LineStyle {
    /// The colour in sRGB, and the opacity.
    pub color: [u8; 4],
    /// The width in the target's pixels, up to 256. Default: 1.5.
    pub width: f32,
    /// Whether the line shows through solid surfaces. Default: off.
    pub on_top: bool,
    /// The line is seen by the cameras that see any of these layers. Default: all.
    pub layers: u32,
}

impl LineStyle {
    /// A thin line of this colour, which solid surfaces hide.
    pub const fn new(color: [u8; 4]) -> Self {
        Self { color, width: 1.5, on_top: false, layers: !0 }
    }

    /// The same style with another width.
    #[must_use]
    pub const fn with_width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    /// The same style, but showing through solid surfaces.
    #[must_use]
    pub const fn on_top(self) -> Self {
        Self { on_top: true, ..self }
    }
}

impl From<[u8; 4]> for LineStyle {
    fn from(color: [u8; 4]) -> Self {
        Self::new(color)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub(crate) ends: [DVec3; 2],
    pub(crate) style: LineStyle,
}

/// Lines in the world, which last for one [update](crate::Scene::update). Later ones are drawn over
/// earlier ones.
///
/// A line that is not finite, or is one too many, is left out, and the update returns an error.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    lines: Vec<Line>,
    /// Why a line was last left out.
    refusal: Option<&'static str>,
}

impl Lines {
    /// The most lines for one update. A box is 12 lines, a circle 48 and a sphere 144.
    pub const MAX: usize = 1 << 20;

    /// Adds a straight line.
    pub fn line(&mut self, from: DVec3, to: DVec3, style: impl Into<LineStyle>) {
        let style = style.into();
        if !from.as_vec3().is_finite() || !to.as_vec3().is_finite() {
            self.refusal = Some("a line's ends must be finite");
        } else if !(0.0..=256.0).contains(&style.width) {
            self.refusal = Some("a line's width must be from 0 to 256 pixels");
        } else if self.lines.len() == Self::MAX {
            self.refusal = Some("an update may have at most 1,048,576 lines");
        } else {
            self.lines.push(Line { ends: [from, to], style });
        }
    }

    /// Adds a line from each point to the next.
    pub fn path(&mut self, points: impl IntoIterator<Item = DVec3>, style: impl Into<LineStyle>) {
        let (style, mut last) = (style.into(), None);
        for point in points {
            if let Some(from) = last.replace(point) {
                self.line(from, point, style);
            }
        }
    }

    /// Adds the edges of a box along the world's axes. An empty box has none.
    pub fn bounds(&mut self, bounds: Bounds, style: impl Into<LineStyle>) {
        self.cuboid(bounds, DAffine3::IDENTITY, style);
    }

    /// Adds the edges of a box that is moved, turned or scaled by `transform`.
    pub fn cuboid(&mut self, bounds: Bounds, transform: DAffine3, style: impl Into<LineStyle>) {
        const AXES: [u8; 3] = [1, 2, 4];
        let (Bounds { min, max }, style) = (bounds, style.into());
        let corner = |at: u8| {
            transform.transform_point3(DVec3::select(AXES.map(|it| at & it != 0).into(), max, min))
        };
        if min.cmpgt(max).any() {
            return;
        }
        for from in 0..8 {
            for axis in AXES.into_iter().filter(|axis| from & axis == 0) {
                self.line(corner(from), corner(from | axis), style);
            }
        }
    }

    /// Adds a circle around an axis, which need not be of unit length.
    pub fn circle(&mut self, centre: DVec3, axis: DVec3, radius: f64, style: impl Into<LineStyle>) {
        let Some(axis) = axis.try_normalize() else {
            self.refusal = Some("a circle's axis must be finite, and not zero");
            return;
        };
        let (across, along) = axis.any_orthonormal_pair();
        let point = |step| {
            let (sine, cosine) = (TAU * f64::from(step) / f64::from(CIRCLE_LINES)).sin_cos();
            centre + radius * (cosine * across + sine * along)
        };
        self.path((0..=CIRCLE_LINES).map(point), style);
    }

    /// Adds a sphere, as a circle around each of the world's axes.
    pub fn sphere(&mut self, centre: DVec3, radius: f64, style: impl Into<LineStyle>) {
        let style = style.into();
        DVec3::AXES.into_iter().for_each(|axis| self.circle(centre, axis, radius, style));
    }

    /// The number of lines that have been added since the last update.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether no line has been added since the last update.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Replaces `shown` with the lines, and starts afresh. Fails if any line was left out.
    pub(super) fn take(&mut self, shown: &mut Vec<Line>) -> Result<()> {
        std::mem::swap(&mut self.lines, shown);
        self.lines.clear();
        self.refusal.take().map_or(Ok(()), |range| require(false, range))
    }
}
