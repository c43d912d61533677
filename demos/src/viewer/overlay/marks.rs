//! Marks in the picture: on what is selected, around a drag, and along a frozen camera's view.

use egui::{Color32, Rect, Stroke, StrokeKind, pos2};
use farfield_core::glam::{DVec2, DVec3};
use farfield_core::{Camera, Projection};

use super::canvas::Canvas;
use super::style::ACCENT;
use crate::viewer::run::Run;
use crate::viewer::selection::Selection;

/// The most selected units that get a dot. All of them are tinted.
const MOST_DOTS: usize = 2000;

pub(super) fn selection(canvas: &mut Canvas, selection: &Selection, run: &Run) {
    let dot = |canvas: &Canvas, point, radius| {
        if let Some(centre) = canvas.point(point) {
            canvas.painter.circle(centre, radius, ACCENT, Stroke::new(1.0, Color32::BLACK));
        }
    };
    if let Some((point, bounds)) = selection.object(run) {
        bounds.iter().for_each(|&bounds| canvas.cuboid(bounds, Stroke::new(1.5, ACCENT)));
        dot(canvas, point, 4.0);
    }
    let count = selection.units().len();
    for unit in selection.units().step_by(count.div_ceil(MOST_DOTS).max(1)) {
        let feet = run.scene.crowd.world_from_unit(unit).map(|it| it.translation);
        feet.iter().for_each(|&feet| dot(canvas, feet, if count == 1 { 4.0 } else { 2.0 }));
    }
}

/// Draws the selection rectangle, whose corners are in pixels.
pub(super) fn selection_rect(canvas: &Canvas, corners: [DVec2; 2]) {
    let scale = canvas.painter.pixels_per_point();
    let [from, to] = corners.map(|corner| pos2(corner.x as f32, corner.y as f32) / scale);
    let (fill, stroke) =
        (Color32::from_rgba_premultiplied(25, 80, 100, 50), Stroke::new(1.0, ACCENT));
    canvas.painter.rect(Rect::from_two_pos(from, to), 0, fill, stroke, StrokeKind::Middle);
}

/// The edges of a camera's view out to `depth` metres, with frames that shrink towards its eye.
pub(super) fn frustum(canvas: &mut Canvas, camera: &Camera, depth: f64) {
    let Projection::Perspective { fov_y, .. } = camera.projection else { return };
    let slopes = DVec2::new(camera.aspect().into(), 1.0) * f64::from(fov_y / 2.0).tan();
    let rays = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|corner| camera.orientation.as_dquat() * (slopes * DVec2::from(corner)).extend(-1.0));
    // A dark line under a bright one shows against any picture.
    for stroke in [Stroke::new(3.5, Color32::BLACK), Stroke::new(1.5, Color32::YELLOW)] {
        for (at, &ray) in rays.iter().enumerate() {
            let mut line = |ends: [DVec3; 2]| canvas.line(ends.map(|end| camera.eye + end), stroke);
            line([DVec3::ZERO, ray * depth]);
            for metres in [depth, depth / 8.0, depth / 64.0] {
                line([ray * metres, rays[(at + 1) % 4] * metres]);
            }
        }
    }
}
