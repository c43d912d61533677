//! A banner on a pole, for its bearer's team to tint.

use farfield_core::glam::{Vec3, vec3};

use super::figure::{CLOTH, DARK_CLOTH, Figure, Joint, oval, ring};
use super::pose::{Pose, wave};

const POLE: f32 = 3.4;
const FOLD: f32 = 0.42;

pub(super) struct Banner {
    pub(super) figure: Figure,
    pole: Joint,
    folds: [Joint; 3],
}

impl Banner {
    pub(super) fn new() -> Self {
        let mut figure = Figure::default();
        let pole = figure.joint("pole", None, Vec3::ZERO);
        let at = |folds: f32| vec3(0.0, POLE - 0.6, -FOLD * folds);
        let folds = figure.limb("fold", pole, [0.0, 1.0, 2.0].map(at));
        let staff =
            [(-0.1, 0.045, 0x505050), (POLE, 0.04, 0xffffff), (POLE + 0.06, 0.06, 0xffffff)];
        let staff = staff.into_iter().chain([(POLE + 0.35, 0.0, 0xffffff)]);
        figure
            .tube(4, &Vec::from_iter(staff.map(|(y, r, color)| ring(Vec3::Y * y, r, pole, color))));
        let cloth = [
            oval(at(0.0), [0.012, 0.52], pole, CLOTH),
            oval(at(1.0), [0.012, 0.5], folds[0], DARK_CLOTH).shared_with(folds[1]),
            oval(at(1.5), [0.012, 0.47], folds[1], CLOTH),
            oval(at(2.0), [0.012, 0.44], folds[1], CLOTH).shared_with(folds[2]),
            oval(at(3.0), [0.012, 0.32], folds[2], CLOTH),
            ring(at(4.2), 0.0, folds[2], CLOTH),
        ];
        figure.tube(4, &cloth);
        Self { figure, pole, folds }
    }

    /// The pole leans back by about as much as its bearer stoops.
    pub(super) fn flutter(&self, pose: &mut Pose, time: f32) {
        pose.turn(self.pole, [-12.0, 35.0, 1.5 * wave(time)]);
        for (index, fold) in (1..).zip(self.folds) {
            let phase = time - 0.24 * index as f32;
            pose.turn(
                fold,
                [2.0 * wave(phase) - 3.0, (6.0 + 9.0 * index as f32) * wave(phase), 0.0],
            );
        }
    }
}
