//! Draws things of the world over its picture. Nothing hides them.

use egui::{Painter, Pos2, Stroke, pos2};
use farfield_core::glam::{DVec3, Vec4Swizzles};
use farfield_core::{Bounds, Camera};
use farfield_vk::{LineStyle, Lines, clip_from_world};

/// Egui paints the flat shapes, and the renderer draws the lines.
pub(super) struct Canvas<'a> {
    pub(super) painter: Painter,
    pub(super) camera: &'a Camera,
    pub(super) lines: &'a mut Lines,
}

impl Canvas<'_> {
    /// Where a point is seen, if it is.
    pub(super) fn point(&self, point: DVec3) -> Option<Pos2> {
        let clip = clip_from_world(self.camera) * point.extend(1.0);
        let pixel = (clip.xy() / clip.w + 1.0) / 2.0 * self.camera.viewport.as_dvec2();
        let is_seen = clip.xy().abs().max_element().max(clip.z) <= clip.w;
        is_seen.then(|| pos2(pixel.x as f32, pixel.y as f32) / self.painter.pixels_per_point())
    }

    pub(super) fn line(&mut self, [from, to]: [DVec3; 2], stroke: Stroke) {
        self.lines.line(from, to, self.style(stroke));
    }

    pub(super) fn cuboid(&mut self, bounds: Bounds, stroke: Stroke) {
        if bounds.is_valid() {
            self.lines.bounds(bounds, self.style(stroke));
        }
    }

    fn style(&self, Stroke { width, color }: Stroke) -> LineStyle {
        let pixels = width * self.painter.pixels_per_point();
        LineStyle::new(color.to_srgba_unmultiplied()).with_width(pixels).on_top()
    }
}
