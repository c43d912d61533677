//! Clips lines to a camera's view, and projects them. That is done in `f64`, so that a line stays
//! steady near the camera however far away its ends are.

use farfield_core::Camera;
use glam::{DMat4, DVec2, DVec4, Vec4Swizzles};

use super::records::LineRecord;
use crate::scene::marks::Line;

/// A depth in front of the near plane, which shaders do not test.
const ON_TOP: f64 = 2.0;

/// Replaces `records` with the parts of the lines that a camera sees in a target of `size` pixels.
/// `clip_from_eye` transforms positions that are relative to the camera.
pub(super) fn project(
    lines: &[Line],
    camera: &Camera,
    clip_from_eye: DMat4,
    size: DVec2,
    records: &mut Vec<LineRecord>,
) {
    let record = |&Line { ends, style }: &Line| {
        // A wide line shows even if its axis is just outside the picture.
        let reach = 1.0 + (f64::from(style.width) + 2.0) / size;
        let ends = clipped(ends.map(|end| clip_from_eye * (end - camera.eye).extend(1.0)), reach)?;
        let ends = ends.map(|end| {
            let depth = if style.on_top { ON_TOP } else { end.z / end.w };
            ((end.xy() / end.w + 1.0) / 2.0 * size).extend(depth).as_vec3().into()
        });
        Some(LineRecord { ends, color: u32::from_le_bytes(style.color), width: style.width })
    };
    records.clear();
    records
        .extend(lines.iter().filter(|it| it.style.layers & camera.layers != 0).filter_map(record));
}

/// The part of a line in clip space that is between the near and far planes, and within `reach` of
/// the middle of the picture. The picture's own edges are at 1.
fn clipped([from, to]: [DVec4; 2], reach: DVec2) -> Option<[DVec4; 2]> {
    let margins = |clip: DVec4| {
        let [low, high] = [reach * clip.w + clip.xy(), reach * clip.w - clip.xy()];
        [clip.w - clip.z, clip.z, low.x, low.y, high.x, high.y]
    };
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
    use glam::DVec3;

    let camera = Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, [100, 100].into());
    // For each end: across and down the picture from -1 to 1, and metres ahead.
    let seen = |ends: [[f64; 3]; 2]| {
        let clip = |end| crate::clip_from_world(&camera) * DVec3::from(end).extend(1.0);
        let ends = clipped(ends.map(clip), DVec2::ONE);
        ends.map(|ends| ends.map(|end| (end.xy() / end.w).extend(end.w)))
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
