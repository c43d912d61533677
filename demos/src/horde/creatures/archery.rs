//! A bow, and how a biped draws and looses it.

use farfield_core::glam::vec3;

use super::biped::Biped;
use super::figure::ring;
use super::folk::{STEEL, WOOD};
use super::pose::{Pose, keyed};
use super::{BONE, CLOTH, DRAWN, Gear};

/// How far the string is behind the grip when it is slack, and when it is drawn.
const BRACE: f32 = 0.2;
const DRAW: f32 = 0.66;
/// The distance from the grip to each of the bow's tips.
const LIMB: f32 = 0.72;
/// The archer turns the left shoulder towards the target by this many degrees.
const TWIST: f32 = 48.0;

impl Biped {
    /// Adds a bow to the left fist. It stands upright once the arm points forwards.
    pub(super) fn add_bow(&mut self) {
        let (hand, grip) = self.grip(1);
        let at = move |back: f32, up: f32| grip + vec3(0.0, back, up);
        let string = |biped: &mut Self, pulled: f32| {
            let points = [at(BRACE, -LIMB), at(pulled, 0.0), at(BRACE, LIMB)];
            biped.figure.tube(3, &points.map(|point| ring(point, 0.008, hand, BONE)));
        };
        self.add_gear(Gear::Bow, |biped| {
            let stave = [-1.0_f32, -0.85, -0.45, 0.0, 0.45, 0.85, 1.0].map(|along| {
                let radius = if along.abs() == 1.0 { 0.0 } else { 0.038 - 0.018 * along.abs() };
                ring(at(BRACE * along * along, LIMB * along), radius, hand, WOOD)
            });
            biped.figure.tube(4, &stave);
        });
        self.add_gear(Gear::SlackString, |biped| string(biped, BRACE));
        self.add_gear(Gear::Arrow, |biped| {
            string(biped, DRAW);
            let arrow = [
                (DRAW, 0.0, CLOTH),
                (DRAW - 0.03, 0.035, CLOTH),
                (DRAW - 0.16, 0.012, BONE),
                (-0.16, 0.012, STEEL),
                (-0.17, 0.03, STEEL),
                (-0.3, 0.0, STEEL),
            ];
            let rings =
                arrow.map(|(back, radius, color)| ring(at(back, 0.06), radius, hand, color));
            biped.figure.tube(4, &rings);
        });
    }

    /// The archer raises the bow, draws, looses and reaches for the next arrow. Only the chest and
    /// what it carries move, so the clip can play over any other.
    pub(super) fn shoot(&self, pose: &mut Pose, time: f32) {
        let times = [0.0, DRAWN.start - 0.12, DRAWN.start, DRAWN.end, DRAWN.end + 0.05, 1.0];
        let key = |[rest, nocked, drawn, loosed]: [f32; 4]| {
            keyed(time, times, [rest, nocked, drawn, drawn, loosed, rest])
        };
        let (twist, aim) = (TWIST * key([0.55, 0.75, 1.0, 1.05]), key([62.0, 92.0, 98.0, 96.0]));
        pose.turn(self.chest, [0.0, -twist, 0.0]);
        pose.turn(self.head, [0.0, twist, 0.0]);
        let [bow_arm, _, bow_hand] = self.arms[1];
        pose.turn(bow_arm, [-aim, twist - 22.0, 0.0]);
        pose.turn(bow_hand, [0.0, 0.0, 14.0]);

        let (fist, rotation) = pose.placement(bow_hand);
        let pulled = key([0.45, BRACE, DRAW - 0.02, DRAW + 0.12]);
        let wrist = fist + rotation * vec3(-0.05, pulled, 0.04);
        let offset = wrist - self.figure.origin(self.arms[0][2]);
        pose.reach(self.arms[0], offset, -90.0, Some(vec3(-1.0, 0.3, 0.0)));
    }
}
