//! Transforms in the parts that glTF allows: rotations and scales.

use glam::{DMat3, DQuat, DVec3};

/// A linear transform as `first_turn`, then `stretch`, then `turn`.
pub(super) struct Decomposition {
    /// The identity, unless the transform shears.
    pub(super) first_turn: DQuat,
    pub(super) stretch: DVec3,
    pub(super) turn: DQuat,
}

/// Splits a matrix into a rotation, a scale and another rotation. It is a singular value
/// decomposition, by Jacobi rotations of the columns.
pub(super) fn decompose(mut matrix: DMat3) -> Decomposition {
    let mut first_turn = DQuat::IDENTITY;
    for axis in (0..3).cycle().take(24) {
        let [a, b] = [1, 2].map(|step| matrix.col((axis + step) % 3));
        if a.dot(b).abs() > 1e-6 * a.length() * b.length() {
            let angle = (2.0 * a.dot(b)).atan2(a.length_squared() - b.length_squared()) / 2.0;
            let turn = DQuat::from_axis_angle(DVec3::AXES[axis], angle);
            (matrix, first_turn) = (matrix * DMat3::from_quat(turn), turn.inverse() * first_turn);
        }
    }
    // The shortest axis may have no length, and takes any mirroring.
    let length = |axis: usize| matrix.col(axis).length();
    let last = (0..3).min_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or(0);
    let mut axes = [DVec3::ZERO; 3];
    let first = matrix.col((last + 1) % 3).normalize_or(DVec3::X);
    let second = matrix
        .col((last + 2) % 3)
        .reject_from_normalized(first)
        .normalize_or(first.any_orthonormal_vector());
    (axes[(last + 1) % 3], axes[(last + 2) % 3], axes[last]) = (first, second, first.cross(second));
    let stretch = DVec3::from([0, 1, 2].map(|axis| matrix.col(axis).dot(axes[axis])));
    let turn = DQuat::from_rotation_axes(axes[0], axes[1], axes[2]).normalize();
    Decomposition { first_turn, stretch, turn }
}
