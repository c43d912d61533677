//! Draws lines of the world over its picture. Nothing hides them.

use egui::{Painter, Pos2, Stroke, pos2};
use farfield_core::glam::{DMat4, DVec2, DVec3, DVec4, Vec4Swizzles};
use farfield_core::{Bounds, Camera};

pub(super) struct Lines {
    pub(super) painter: Painter,
    pub(super) eye: DVec3,
    clip_from_world: DMat4,
    /// The picture's size in points.
    size: DVec2,
}

impl Lines {
    pub(super) fn new(painter: Painter, camera: &Camera) -> Self {
        let size = camera.viewport.as_dvec2() / f64::from(painter.pixels_per_point());
        Self {
            painter,
            eye: camera.eye,
            clip_from_world: farfield_vk::clip_from_world(camera),
            size,
        }
    }

    /// Where a point is seen, if it is.
    pub(super) fn point(&self, point: DVec3) -> Option<Pos2> {
        let point = self.clip_from_world * point.extend(1.0);
        margins(point).iter().all(|&margin| margin >= 0.0).then(|| self.on_screen(point))
    }

    pub(super) fn line(&self, ends: [DVec3; 2], stroke: Stroke) {
        if let Some(ends) = clipped(ends.map(|end| self.clip_from_world * end.extend(1.0))) {
            self.painter.line_segment(ends.map(|end| self.on_screen(end)), stroke);
        }
    }

    pub(super) fn cuboid(&self, Bounds { min, max }: Bounds, stroke: Stroke) {
        const AXES: [u8; 3] = [1, 2, 4];
        let corner = |at: u8| DVec3::select(AXES.map(|axis| at & axis != 0).into(), max, min);
        for from in 0..8 {
            for axis in AXES.into_iter().filter(|axis| from & axis == 0) {
                self.line([corner(from), corner(from | axis)], stroke);
            }
        }
    }

    fn on_screen(&self, clip: DVec4) -> Pos2 {
        let point = ((clip.xy() / clip.w + 1.0) / 2.0 * self.size).as_vec2();
        pos2(point.x, point.y)
    }
}

/// How far a point of clip space is inside the near plane and the four sides.
fn margins(clip: DVec4) -> [f64; 5] {
    [clip.z, clip.x, -clip.x, clip.y, -clip.y].map(|coordinate| clip.w - coordinate)
}

/// The part of a line that is in view.
fn clipped([from, to]: [DVec4; 2]) -> Option<[DVec4; 2]> {
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for (first, last) in margins(from).into_iter().zip(margins(to)) {
        match (first >= 0.0, last >= 0.0) {
            (true, true) => {}
            (true, false) => leaves = leaves.min(first / (first - last)),
            (false, true) => enters = enters.max(first / (first - last)),
            (false, false) => return None,
        }
    }
    (enters < leaves).then(|| [enters, leaves].map(|share| from.lerp(to, share)))
}

#[test]
fn a_line_that_passes_the_camera_ends_at_the_near_plane_or_at_the_edge_of_the_picture() {
    let camera = Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, [100, 100].into());
    // For each end: across and down the picture from -1 to 1, and metres ahead.
    let seen = |ends: [[f64; 3]; 2]| {
        let clip = |end| farfield_vk::clip_from_world(&camera) * DVec3::from(end).extend(1.0);
        clipped(ends.map(clip)).map(|ends| ends.map(|end| (end.xy() / end.w).extend(end.w)))
    };
    // With a field of 60°, the ground a metre below comes into view √3 m ahead.
    let root = 3_f64.sqrt();
    for (ends, expected) in [
        ([[0.0, 0.0, 5.0], [0.0, 0.0, -5.0]], [[0.0, 0.0, 0.1], [0.0, 0.0, 5.0]]),
        ([[0.0, -1.0, -10.0], [0.0, -1.0, 99.0]], [[0.0, root / 10.0, 10.0], [0.0, 1.0, root]]),
    ] {
        let found = seen(ends).unwrap();
        assert!(
            [0, 1].iter().all(|&at| found[at].abs_diff_eq(expected[at].into(), 1e-5)),
            "{found:?}"
        );
    }
    assert_eq!(seen([[-1.0, 0.0, 5.0], [1.0, 0.0, 5.0]]), None);
    assert_eq!(seen([[-30.0, 0.0, -10.0], [0.0, 30.0, -10.0]]), None);
}
