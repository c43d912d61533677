//! A great wolf, which walks, gallops and leaps to bite.

use farfield_core::glam::{Vec3, vec3};

use super::biped::SIDES;
use super::figure::{Figure, Joint, oval, ring};
use super::pose::{Gait, Pose, keyed, wave};
use super::{BONE, CLOTH, Creature, EMBER, MAW, STRIKE};

const FUR: u32 = 0x78706c;
const MANE: u32 = 0x403c40;
const PALE: u32 = 0xb8b0a4;

pub(super) struct Wolf {
    figure: Figure,
    hips: Joint,
    chest: Joint,
    neck: Joint,
    head: Joint,
    jaw: Joint,
    tail: Joint,
    /// The hind legs, then the forelegs.
    legs: [[Joint; 3]; 4],
}

fn spine(y: f32, z: f32) -> Vec3 {
    vec3(0.0, y, z)
}

impl Wolf {
    pub(super) fn new() -> Self {
        let mut figure = Figure::default();
        let hips = figure.joint("hips", None, spine(0.76, -0.4));
        let chest = figure.joint("chest", Some(hips), spine(0.78, 0.0));
        let neck = figure.joint("neck", Some(chest), spine(0.84, 0.42));
        let head = figure.joint("head", Some(neck), spine(0.96, 0.68));
        let jaw = figure.joint("jaw", Some(head), spine(0.89, 0.78));
        let tail = figure.joint("tail", Some(hips), spine(0.82, -0.6));
        let legs = [0, 1, 2, 3].map(|leg| {
            let (parent, z, bend) =
                if leg < 2 { (hips, -0.46, 0.17) } else { (chest, 0.32, -0.13) };
            let x = SIDES[leg % 2] * 0.15;
            let origins = [vec3(x, 0.72, z), vec3(x, 0.42, z + bend), vec3(x, 0.08, z - 0.02)];
            figure.limb(&format!("leg {leg}"), parent, origins)
        });
        let mut wolf = Self { figure, hips, chest, neck, head, jaw, tail, legs };
        wolf.add_body();
        wolf.add_face();
        legs.into_iter().for_each(|leg| wolf.add_leg(leg));
        wolf
    }

    fn add_body(&mut self) {
        let Self { hips, chest, neck, head, tail, .. } = *self;
        let body = [
            ring(spine(0.78, -0.68), 0.0, hips, FUR),
            oval(spine(0.76, -0.56), [0.16, 0.16], hips, FUR),
            oval(spine(0.77, -0.36), [0.19, 0.18], hips, CLOTH),
            oval(spine(0.79, -0.12), [0.16, 0.16], hips, CLOTH).shared_with(chest),
            oval(spine(0.76, 0.12), [0.22, 0.25], chest, MANE),
            oval(spine(0.79, 0.36), [0.26, 0.31], chest, MANE),
            oval(spine(0.88, 0.56), [0.21, 0.23], neck, FUR),
            oval(spine(0.96, 0.7), [0.16, 0.16], neck, FUR).shared_with(head),
            oval(spine(0.99, 0.84), [0.15, 0.13], head, FUR),
            oval(spine(0.96, 0.96), [0.08, 0.068], head, PALE),
            oval(spine(0.94, 1.13), [0.055, 0.048], head, 0x141010),
            ring(spine(0.95, 1.19), 0.0, head, FUR),
        ];
        self.figure.tube(10, &body);
        let brush = [
            ring(spine(0.82, -0.58), 0.05, hips, MANE),
            ring(spine(0.8, -0.8), 0.085, tail, MANE),
            ring(spine(0.72, -1.02), 0.085, tail, PALE),
            ring(spine(0.66, -1.24), 0.0, tail, PALE),
        ];
        self.figure.tube(6, &brush);
        for (y, z, joint) in
            [(1.05, 0.56, neck), (1.04, 0.4, chest), (1.0, 0.24, chest), (0.94, 0.08, chest)]
        {
            for x in [-0.13_f32, 0.0, 0.13] {
                let base = vec3(x, y - 0.5 * x.abs(), z);
                self.figure.spike(base, vec3(0.7 * x, 0.13, -0.22), 0.07, joint, MANE);
            }
        }
    }

    fn add_face(&mut self) {
        let Self { head, jaw, .. } = *self;
        let chin = [(0.89, 0.76, 0.1), (0.875, 0.96, 0.06), (0.87, 1.1, 0.042), (0.88, 1.13, 0.0)];
        self.figure.tube(6, &chin.map(|(y, z, r)| oval(spine(y, z), [r, 0.55 * r], jaw, PALE)));
        self.figure.ball(spine(0.9, 0.97), [0.04, 0.02, 0.11], jaw, MAW);
        for side in SIDES {
            let at = |x: f32, y, z| vec3(side * x, y, z);
            self.figure.spike(at(0.09, 1.06, 0.78), at(0.05, 0.2, -0.05), 0.065, head, MANE);
            self.figure.spike(at(0.11, 0.94, 0.8), at(0.14, -0.05, -0.14), 0.07, head, PALE);
            self.figure.ball(at(0.085, 1.035, 0.9), [0.026, 0.02, 0.03], head, EMBER);
            self.figure.spike(at(0.042, 0.92, 1.09), Vec3::Y * -0.08, 0.016, head, BONE);
            self.figure.spike(at(0.04, 0.88, 1.03), Vec3::Y * 0.06, 0.014, jaw, BONE);
        }
    }

    fn add_leg(&mut self, [upper, lower, paw]: [Joint; 3]) {
        let [top, knee, ankle] = [upper, lower, paw].map(|joint| self.figure.origin(joint));
        let rings = [
            ring(top + Vec3::Y * 0.16, 0.0, upper, FUR),
            oval(top, [0.09, 0.15], upper, FUR),
            oval(knee, [0.055, 0.072], upper, FUR).shared_with(lower),
            ring(knee.lerp(ankle, 0.55), 0.042, lower, PALE),
            ring(ankle - Vec3::Y * 0.03, 0.04, lower, PALE).shared_with(paw),
        ];
        self.figure.tube(6, &rings);
        self.figure.ball(ankle + vec3(0.0, -0.04, 0.03), [0.06, 0.045, 0.09], paw, PALE);
    }

    /// Pitches the hips, chest, neck, head and jaw, in degrees.
    fn arch(&self, pose: &mut Pose, [hips, chest, neck, head, jaw]: [f32; 5]) {
        let joints = [self.hips, self.chest, self.neck, self.head, self.jaw];
        for (joint, degrees) in joints.into_iter().zip([hips, chest, neck, head, jaw]) {
            pose.turn(joint, Vec3::X * degrees);
        }
    }
}

impl Creature for Wolf {
    fn figure(&self) -> &Figure {
        &self.figure
    }

    fn gaits(&self) -> [Gait; 2] {
        [
            Gait { seconds: 0.75, stance: 0.52, sweep: 0.55, lift: 0.12 },
            Gait { seconds: 0.52, stance: 0.26, sweep: 0.72, lift: 0.28 },
        ]
    }

    fn attack_seconds(&self) -> f32 {
        0.9
    }

    /// The wolf pants, and once howls.
    fn idle(&self, pose: &mut Pose, time: f32) {
        let (howl, pant) =
            (keyed(time, [0.5, 0.62, 0.85, 0.97], [0.0, 1.0, 1.0, 0.0]), wave(8.0 * time));
        pose.shift.y = 0.005 * pant - 0.02 - 0.08 * howl;
        self.arch(pose, [-6.0 * howl, 0.0, 0.0, -32.0 * howl, 12.0 + 4.0 * pant + 12.0 * howl]);
        pose.turn(self.neck, [10.0 - 42.0 * howl, 22.0 * wave(2.0 * time) * (1.0 - howl), 0.0]);
        pose.turn(self.tail, [-25.0, 20.0 * wave(4.0 * time), 0.0]);
        self.legs.into_iter().for_each(|leg| pose.plant(leg, Vec3::ZERO, 0.0));
    }

    fn go(&self, pose: &mut Pose, time: f32, gait: Gait, run_share: f32) {
        let (rock, flex) = (run_share * wave(time - 0.35), run_share * wave(time - 0.6));
        pose.shift.y = 0.012 * wave(2.0 * time) - 0.04 - 0.05 * run_share + 0.05 * rock;
        let neck = 12.0 + 8.0 * run_share - 6.0 * rock;
        self.arch(
            pose,
            [7.0 * rock - 7.0 * flex, 15.0 * flex, neck, -10.0, 10.0 + 14.0 * run_share],
        );
        pose.turn(self.tail, [28.0 * run_share - 18.0 - 16.0 * rock, 8.0 * wave(time), 0.0]);
        // A paw that is down in the gallop is down in the walk too, so it stays put in their blend.
        let landings =
            if run_share > 0.5 { [0.0, 0.1, 0.45, 0.56] } else { [-0.22, 0.08, 0.25, 0.55] };
        for (leg, landing) in self.legs.into_iter().zip(landings) {
            pose.tread(leg, gait, time - landing);
        }
    }

    fn attack(&self, pose: &mut Pose, time: f32) {
        let key = |[ready, crouched, leaping, biting]: [f32; 4]| {
            let times = [0.0, STRIKE - 0.24, STRIKE - 0.06, STRIKE + 0.06, 1.0];
            keyed(time, times, [ready, crouched, leaping, biting, ready])
        };
        pose.shift = spine(key([-0.08, -0.2, -0.05, -0.05]), key([0.0, -0.16, 0.22, 0.3]));
        let arches = [
            [3.0, 2.0, -26.0, -14.0],
            [0.0, 6.0, -4.0, 4.0],
            [14.0, 20.0, 10.0, 22.0],
            [-12.0, -24.0, -8.0, 4.0],
            [16.0, 22.0, 48.0, 0.0],
        ];
        self.arch(pose, arches.map(key));
        pose.turn(self.tail, [25.0, 18.0 * wave(2.0 * time), 0.0]);
        let paws = spine(key([0.0, 0.0, 0.5, 0.28]), key([0.0, 0.0, 0.5, 0.5]));
        for (index, leg) in self.legs.into_iter().enumerate() {
            pose.plant(leg, if index < 2 { Vec3::ZERO } else { paws }, 0.0);
        }
    }

    /// The wolf rears, and rolls on to its side.
    fn die(&self, pose: &mut Pose, time: f32) {
        let key = |values| keyed(time, [0.0, 0.22, 0.58, 0.72, 0.9], values);
        pose.shift =
            vec3(key([0.0, 0.0, -0.3, -0.36, -0.38]), key([-0.05, -0.08, -0.56, -0.5, -0.56]), 0.0);
        let neck = key([10.0, -30.0, 0.0, 8.0, 18.0]);
        self.arch(pose, [0.0, 0.0, neck, -10.0, key([12.0, 40.0, 25.0, 20.0, 18.0])]);
        pose.turn(
            self.hips,
            [key([0.0, -24.0, 0.0, 0.0, 0.0]), 0.0, key([0.0, 12.0, 88.0, 102.0, 86.0])],
        );
        for (index, [upper, lower, _]) in self.legs.into_iter().enumerate() {
            let kick = key([0.0, 0.6, 1.0, 0.4, 0.7]) * [22.0, -12.0, -35.0, 10.0][index];
            pose.turn(upper, Vec3::X * kick);
            pose.turn(lower, Vec3::X * key([0.0, 25.0, 10.0, 30.0, 15.0]));
        }
    }
}
