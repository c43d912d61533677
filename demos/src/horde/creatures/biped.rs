//! The body that goblins, orcs, ogres and soldiers share, and how it moves.

use farfield_core::glam::{Vec3, vec3};

use super::figure::{Figure, Joint, Variant, oval, ring};
use super::pose::{Gait, Pose, keyed, wave};
use super::{BACK, Creature, Gear, STRIKE};

/// The sign of x on the right side, then on the left.
pub(super) const SIDES: [f32; 2] = [-1.0, 1.0];

/// Proportions, for a figure about two units tall, and colours.
#[derive(Clone, Copy)]
pub(super) struct Build {
    pub(super) leg: f32,
    pub(super) torso: f32,
    pub(super) arm: f32,
    /// This and the next four fields are radii.
    pub(super) shoulders: f32,
    pub(super) chest: f32,
    pub(super) belly: f32,
    pub(super) limb: f32,
    pub(super) head: f32,
    /// How far the figure leans forwards, in degrees.
    pub(super) stoop: f32,
    pub(super) attack_seconds: f32,
    pub(super) skin: u32,
    pub(super) shirt: u32,
    pub(super) skirt: u32,
    pub(super) hose: u32,
    /// The colour of the belt, the bracers and the boots.
    pub(super) leather: u32,
}

pub(super) struct Biped {
    pub(super) figure: Figure,
    pub(super) build: Build,
    hips: Joint,
    pub(super) chest: Joint,
    pub(super) head: Joint,
    pub(super) jaw: Joint,
    pub(super) arms: [[Joint; 3]; 2],
    legs: [[Joint; 3]; 2],
}

impl Biped {
    /// A body with no head.
    pub(super) fn new(build: Build) -> Self {
        let Build { leg, torso, arm, shoulders, .. } = build;
        let mut figure = Figure::default();
        let spine = |share: f32| Vec3::Y * (leg + share * torso);
        let hips = figure.joint("hips", None, spine(0.0));
        let chest = figure.joint("chest", Some(hips), spine(0.35));
        figure.joint(BACK, Some(chest), spine(0.4).with_z(-build.chest));
        let head = figure.joint("head", Some(chest), spine(1.1).with_z(0.04));
        let jaw = figure.joint("jaw", Some(head), figure.origin(head) + Vec3::Y * 0.5 * build.head);
        let name =
            |side: f32, limb| format!("{} {limb}", if side < 0.0 { "right" } else { "left" });
        let arms = SIDES.map(|side| {
            let shoulder = spine(0.86).with_x(side * shoulders);
            let offsets = [Vec3::ZERO, vec3(side * 0.1, -0.5, -0.03), vec3(side * 0.12, -1.0, 0.0)];
            figure.limb(&name(side, "arm"), chest, offsets.map(|offset| shoulder + offset * arm))
        });
        let legs = SIDES.map(|side| {
            let x = side * build.belly * 0.62;
            let origins = [vec3(x, leg, 0.0), vec3(x, 0.54 * leg, 0.07), vec3(x, 0.11, 0.0)];
            figure.limb(&name(side, "leg"), hips, origins)
        });
        let mut biped = Self { figure, build, hips, chest, head, jaw, arms, legs };
        biped.add_trunk();
        for side in 0..2 {
            biped.add_arm(arms[side]);
            biped.add_leg(legs[side]);
        }
        biped
    }

    /// A point of the head, in radii from its centre.
    pub(super) fn on_head(&self, x: f32, y: f32, z: f32) -> Vec3 {
        self.figure.origin(self.head) + vec3(x, y + 0.85, z + 0.2) * self.build.head
    }

    /// The joint of the right hand or the left, and the middle of its fist.
    pub(super) fn grip(&self, side: usize) -> (Joint, Vec3) {
        let hand = self.arms[side][2];
        (hand, self.figure.origin(hand) - Vec3::Y * 0.7 * self.build.limb)
    }

    /// Makes a variant of all that `add` adds.
    pub(super) fn add_gear(&mut self, gear: Gear, add: impl FnOnce(&mut Self)) {
        let first = self.figure.corners.len();
        add(self);
        let corners = self.figure.corners.split_off(first);
        self.figure.variants.push(Variant { name: gear.name(), corners });
    }

    fn add_trunk(&mut self) {
        let Build { leg, torso, shoulders, belly, limb, skin, shirt, skirt, leather, .. } =
            self.build;
        let (hips, chest, depth) = (self.hips, self.chest, self.build.chest);
        let at = |share: f32, z: f32| vec3(0.0, leg + share * torso, z);
        let paunch = (belly - 0.75 * shoulders).max(0.0);
        let rings = [
            ring(at(-0.15, 0.0), 0.0, hips, skirt),
            oval(at(-0.3, 0.0), [belly * 0.7 + limb * 1.55, belly * 1.15], hips, skirt),
            oval(at(0.08, 0.0), [belly * 1.12, belly * 0.92], hips, leather),
            oval(at(0.21, paunch / 2.0), [belly * 1.1, belly * 0.95], hips, shirt),
            oval(at(0.42, paunch), [belly * 1.1, belly], hips, shirt).shared_with(chest),
            oval(at(0.72, 0.02), [shoulders * 0.92, depth], chest, shirt),
            oval(at(0.96, -0.02), [shoulders * 0.88, depth * 0.8], chest, shirt),
            ring(at(1.1, 0.01), limb * 1.25, chest, skin).shared_with(self.head),
            ring(at(1.25, 0.05), limb, self.head, skin),
        ];
        self.figure.tube(10, &rings);
    }

    fn add_arm(&mut self, [upper, lower, hand]: [Joint; 3]) {
        let Build { limb, skin, leather, .. } = self.build;
        let [shoulder, elbow, wrist] = [upper, lower, hand].map(|joint| self.figure.origin(joint));
        let rings = [
            ring(shoulder + Vec3::Y * limb * 1.2, 0.0, upper, skin).shared_with(self.chest),
            ring(shoulder + Vec3::Y * limb * 0.3, limb * 1.25, upper, skin),
            ring(shoulder.lerp(elbow, 0.55), limb * 1.08, upper, skin),
            ring(elbow, limb * 0.8, upper, skin).shared_with(lower),
            ring(elbow.lerp(wrist, 0.4), limb, lower, leather),
            ring(wrist, limb * 0.68, lower, skin).shared_with(hand),
            oval(wrist - Vec3::Y * limb * 0.9, [limb * 0.85, limb * 1.05], hand, skin),
            ring(wrist - Vec3::Y * limb * 1.7, 0.0, hand, skin),
        ];
        self.figure.tube(7, &rings);
    }

    fn add_leg(&mut self, [thigh, shin, foot]: [Joint; 3]) {
        let Build { limb, hose, leather, .. } = self.build;
        let [hip, knee, ankle] = [thigh, shin, foot].map(|joint| self.figure.origin(joint));
        let rings = [
            ring(hip + Vec3::Y * 0.04, limb * 1.1, thigh, hose).shared_with(self.hips),
            ring(hip.lerp(knee, 0.45), limb * 1.35, thigh, hose),
            ring(knee, limb, thigh, hose).shared_with(shin),
            ring(knee.lerp(ankle, 0.35), limb * 1.15, shin, leather),
            ring(ankle - Vec3::Y * 0.04, limb * 0.8, shin, leather).shared_with(foot),
        ];
        self.figure.tube(7, &rings);
        let radii = [limb * 1.05, 0.07, limb + 0.1];
        self.figure.ball(ankle + vec3(0.0, -0.05, 0.07), radii, foot, leather);
    }

    /// Poses an arm. The angles are in degrees: forwards, outwards, at the elbow, and at the wrist.
    fn hold_arm(&self, pose: &mut Pose, side: usize, [raise, spread, bend, cock]: [f32; 4]) {
        let [upper, lower, hand] = self.arms[side];
        pose.turn(upper, [-raise, 0.0, SIDES[side] * spread]);
        pose.turn(lower, [-bend, 0.0, 0.0]);
        pose.turn(hand, [cock, 0.0, 0.0]);
    }

    /// Bows and twists the trunk, while the head keeps looking ahead.
    fn lean(&self, pose: &mut Pose, bow: f32, twist: f32, sway: f32) {
        let bow = bow + self.build.stoop;
        pose.turn(self.hips, [0.4 * bow, -0.3 * twist, sway]);
        pose.turn(self.chest, [0.6 * bow, 1.3 * twist, -1.5 * sway]);
        pose.turn(self.head, [-0.85 * bow, -0.8 * twist, 0.5 * sway]);
    }

    fn stand(&self, pose: &mut Pose, step: f32) {
        for (leg, side) in self.legs.into_iter().zip(SIDES) {
            pose.plant(leg, vec3(0.07 * side, 0.0, step * side), 0.0);
        }
    }
}

impl Creature for Biped {
    fn figure(&self) -> &Figure {
        &self.figure
    }

    fn gaits(&self) -> [Gait; 2] {
        let leg = self.build.leg;
        [
            Gait { seconds: 1.05, stance: 0.58, sweep: 0.85 * leg, lift: 0.14 * leg },
            Gait { seconds: 0.7, stance: 0.3, sweep: 0.92 * leg, lift: 0.42 * leg },
        ]
    }

    fn attack_seconds(&self) -> f32 {
        self.build.attack_seconds
    }

    /// The creature breathes, looks about, and once shakes its weapon with a roar.
    fn idle(&self, pose: &mut Pose, time: f32) {
        let roar = keyed(time, [0.55, 0.65, 0.82, 0.94], [0.0, 1.0, 1.0, 0.0]);
        let (breath, shake) = (wave(3.0 * time), roar * wave(9.0 * time));
        pose.shift = vec3(0.03 * wave(time), 0.012 * breath - 0.05 + 0.03 * roar, 0.0);
        self.lean(pose, 2.0 * breath - 16.0 * roar, 8.0 * roar, -2.0 * wave(time));
        let look = 28.0 * wave(2.0 * time) * (1.0 - roar);
        pose.turn(self.head, [-0.85 * self.build.stoop - 10.0 * roar, look, 0.0]);
        pose.turn(self.jaw, [4.0 + 24.0 * roar, 0.0, 0.0]);
        let raise = 14.0 + 3.0 * breath + 125.0 * roar + 12.0 * shake;
        self.hold_arm(pose, 0, [raise, 12.0, 62.0 - 35.0 * roar, 65.0 * roar]);
        self.hold_arm(pose, 1, [16.0 - 3.0 * breath, 12.0 + 20.0 * roar, 60.0, 0.0]);
        self.stand(pose, 0.08);
    }

    fn go(&self, pose: &mut Pose, time: f32, gait: Gait, run_share: f32) {
        // A walker is highest over the standing foot, and a runner lowest.
        let bounce = wave(2.0 * time - gait.stance + 0.25) * (0.025 - 0.075 * run_share);
        pose.shift.y = (bounce - 0.08 - 0.02 * run_share) * self.build.leg;
        let swing = wave(time + 0.3);
        self.lean(pose, 4.0 + 13.0 * run_share, (7.0 + 7.0 * run_share) * -swing, 3.0 * wave(time));
        pose.turn(self.jaw, [run_share * (16.0 + 6.0 * wave(2.0 * time)), 0.0, 0.0]);
        let raise = 22.0 + 52.0 * run_share - (14.0 + 14.0 * run_share) * swing;
        self.hold_arm(pose, 0, [raise, 20.0, 62.0 + 10.0 * run_share, 15.0 * run_share]);
        self.hold_arm(
            pose,
            1,
            [18.0 + (20.0 + 22.0 * run_share) * swing, 14.0, 50.0 + 30.0 * run_share, 0.0],
        );
        pose.tread(self.legs[0], gait, time);
        pose.tread(self.legs[1], gait, time + 0.5);
    }

    /// The creature winds up overhead, and lunges into the blow.
    fn attack(&self, pose: &mut Pose, time: f32) {
        let key = |[guard, wound, struck]: [f32; 3]| {
            let times = [0.0, STRIKE - 0.14, STRIKE + 0.02, STRIKE + 0.16, 1.0];
            keyed(time, times, [guard, wound, struck, struck, guard])
        };
        pose.shift = vec3(0.0, key([-0.1, -0.06, -0.2]), key([0.0, -0.1, 0.2])) * self.build.leg;
        self.lean(pose, key([6.0, -20.0, 30.0]), key([-8.0, -28.0, 20.0]), 0.0);
        pose.turn(self.jaw, [key([6.0, 28.0, 14.0]), 0.0, 0.0]);
        let arm = [[45.0, 165.0, 72.0], [18.0, 22.0, 2.0], [75.0, 55.0, 10.0], [10.0, 0.0, 50.0]];
        self.hold_arm(pose, 0, arm.map(key));
        self.hold_arm(pose, 1, [key([40.0, 55.0, -10.0]), key([12.0, 20.0, 30.0]), 65.0, 0.0]);
        self.stand(pose, 0.26 * self.build.leg);
    }

    /// The creature reels, falls on its back, and bounces once.
    fn die(&self, pose: &mut Pose, time: f32) {
        let key = |values| keyed(time, [0.0, 0.22, 0.6, 0.74, 0.92], values);
        let down = self.build.belly * 0.8 - self.build.leg;
        let back = key([0.0, -0.15, -0.55, -0.62, -0.65]);
        pose.shift = vec3(0.0, key([-0.08, -0.04, down, down + 0.08, down]), back);
        pose.turn(
            self.hips,
            [key([5.0, -18.0, -86.0, -84.0, -90.0]), key([0.0, 8.0, 16.0, 18.0, 18.0]), 0.0],
        );
        pose.turn(self.chest, [key([10.0, -22.0, 8.0, 10.0, 2.0]), 0.0, 0.0]);
        pose.turn(
            self.head,
            [key([0.0, -28.0, 22.0, 14.0, 6.0]), key([0.0, 0.0, 0.0, 20.0, 48.0]), 0.0],
        );
        pose.turn(self.jaw, [key([6.0, 30.0, 20.0, 20.0, 16.0]), 0.0, 0.0]);
        for (side, [thigh, shin, _]) in self.legs.into_iter().enumerate() {
            let limp = side as f32;
            let arm = [
                [35.0, 105.0, 40.0, 5.0, -6.0],
                [14.0, 45.0, 70.0, 80.0, 95.0 - 40.0 * limp],
                [60.0, 25.0, 30.0, 20.0, 4.0],
                [0.0, 20.0, 50.0, 70.0, 85.0],
            ];
            self.hold_arm(pose, side, arm.map(key));
            let spread = SIDES[side] * key([4.0, 6.0, 12.0, 14.0, 16.0]);
            pose.turn(thigh, [-key([22.0, 5.0, 38.0, 46.0, 24.0 * limp - 4.0]), 0.0, spread]);
            pose.turn(shin, [key([28.0, 22.0, 42.0, 25.0, 50.0 * limp - 8.0]), 0.0, 0.0]);
        }
    }
}
