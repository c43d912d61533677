//! A giant spider, which scuttles on four legs at a time and rears to strike.

use farfield_core::glam::{Vec3, vec3};

use super::biped::SIDES;
use super::figure::{Figure, Joint, oval, ring};
use super::pose::{Gait, Pose, keyed, wave};
use super::{BONE, CLOTH, Creature, STRIKE};

const SHELL: u32 = 0x342838;

pub(super) struct Spider {
    figure: Figure,
    body: Joint,
    abdomen: Joint,
    fangs: Joint,
    /// The legs in pairs, from the front.
    legs: [[Joint; 3]; 8],
}

impl Spider {
    pub(super) fn new() -> Self {
        let mut figure = Figure::default();
        let body = figure.joint("body", None, vec3(0.0, 0.42, 0.05));
        let abdomen = figure.joint("abdomen", Some(body), vec3(0.0, 0.46, -0.12));
        let fangs = figure.joint("fangs", Some(body), vec3(0.0, 0.42, 0.46));
        let legs = std::array::from_fn(|leg| {
            let (sin, cos) = [28_f32, 68.0, 104.0, 142.0][leg / 2].to_radians().sin_cos();
            let out = vec3(SIDES[leg % 2] * sin, 0.0, cos);
            let origins = [(0.16, 0.42), (0.56, 0.8), (0.95, 0.0)];
            let origins = origins.map(|(reach, y)| out * reach + vec3(0.0, y, 0.12));
            figure.limb(&format!("leg {leg}"), body, origins)
        });
        let mut spider = Self { figure, body, abdomen, fangs, legs };
        spider.add_body();
        legs.into_iter().for_each(|leg| spider.add_leg(leg));
        spider
    }

    fn add_body(&mut self) {
        let Self { body, abdomen, fangs, .. } = *self;
        self.figure.ball(vec3(0.0, 0.43, 0.12), [0.23, 0.15, 0.28], body, SHELL);
        self.figure.ball(vec3(0.0, 0.48, 0.38), [0.15, 0.12, 0.15], body, SHELL);
        let bands = [
            (0.08, 0.06, SHELL),
            (0.2, 0.22, SHELL),
            (0.34, 0.31, CLOTH),
            (0.41, 0.33, SHELL),
            (0.56, 0.33, CLOTH),
            (0.63, 0.31, SHELL),
            (0.77, 0.22, CLOTH),
            (0.82, 0.16, SHELL),
            (0.92, 0.0, SHELL),
        ];
        let bands = bands.map(|(back, radius, color)| {
            oval(vec3(0.0, 0.44 + 0.3 * back, -back), [radius, 0.88 * radius], abdomen, color)
        });
        self.figure.tube(10, &bands);
        for side in SIDES {
            let at = |x: f32, y, z| vec3(side * x, y, z);
            self.figure.ball(at(0.045, 0.53, 0.5), [0.036; 3], body, 0xff3018);
            self.figure.ball(at(0.1, 0.55, 0.45), [0.026; 3], body, 0xff3018);
            let ways = [at(0.03, -0.03, 0.13), at(-0.05, -0.17, 0.03)];
            self.figure.horn(at(0.06, 0.42, 0.46), ways, 0.045, fangs, BONE);
        }
    }

    fn add_leg(&mut self, [upper, lower, tip]: [Joint; 3]) {
        let [root, knee, end] = [upper, lower, tip].map(|joint| self.figure.origin(joint));
        let thigh =
            [(0.0, 0.05, SHELL), (0.78, 0.052, CLOTH), (1.0, 0.055, CLOTH), (1.1, 0.0, CLOTH)];
        self.figure
            .tube(5, &thigh.map(|(at, r, color)| ring(root.lerp(knee, at), r, upper, color)));
        let shin =
            [(0.0, 0.048, SHELL), (0.5, 0.04, CLOTH), (0.6, 0.035, SHELL), (1.0, 0.0, SHELL)];
        self.figure.tube(5, &shin.map(|(at, r, color)| ring(knee.lerp(end, at), r, lower, color)));
    }

    /// Stands on all but the front pair, which it holds out by these offsets.
    fn stand(&self, pose: &mut Pose, front: [Vec3; 2]) {
        for (index, leg) in self.legs.into_iter().enumerate() {
            pose.plant(leg, front.get(index).copied().unwrap_or_default(), 0.0);
        }
    }
}

impl Creature for Spider {
    fn figure(&self) -> &Figure {
        &self.figure
    }

    fn gaits(&self) -> [Gait; 2] {
        [
            Gait { seconds: 0.7, stance: 0.55, sweep: 0.42, lift: 0.14 },
            Gait { seconds: 0.4, stance: 0.42, sweep: 0.56, lift: 0.22 },
        ]
    }

    fn attack_seconds(&self) -> f32 {
        1.0
    }

    /// The spider feels the air with one foreleg, then the other.
    fn idle(&self, pose: &mut Pose, time: f32) {
        pose.shift = vec3(0.04 * wave(time), 0.03 * wave(2.0 * time), 0.0);
        pose.turn(self.body, [-3.0, 7.0 * wave(time + 0.2), 0.0]);
        pose.turn(self.abdomen, [5.0 * wave(3.0 * time), 0.0, 0.0]);
        pose.turn(self.fangs, [12.0 * wave(7.0 * time), 0.0, 0.0]);
        let feel = |side: f32| (side * wave(time)).max(0.0) * (1.0 + 0.2 * wave(8.0 * time));
        self.stand(pose, SIDES.map(|side| vec3(0.0, 0.5, 0.1) * feel(side)));
    }

    fn go(&self, pose: &mut Pose, time: f32, gait: Gait, run_share: f32) {
        pose.shift.y = 0.02 * wave(2.0 * time) + 0.04 * run_share;
        pose.turn(self.body, [3.0 * run_share, 3.0 * wave(time), 2.0 * wave(time + 0.25)]);
        pose.turn(self.abdomen, [4.0 * wave(2.0 * time - 0.2), -6.0 * wave(time), 0.0]);
        for (index, leg) in self.legs.into_iter().enumerate() {
            let (pair, side) = (index / 2, index % 2);
            pose.tread(leg, gait, time + 0.5 * (pair + side) as f32 + 0.05 * pair as f32);
        }
    }

    fn attack(&self, pose: &mut Pose, time: f32) {
        let key = |[ready, reared, struck]: [f32; 3]| {
            let times = [0.0, STRIKE - 0.13, STRIKE + 0.02, STRIKE + 0.15, 1.0];
            keyed(time, times, [ready, reared, struck, struck, ready])
        };
        pose.shift = vec3(0.0, key([0.03, 0.22, 0.02]), key([0.0, -0.14, 0.28]));
        pose.turn(self.body, Vec3::X * key([-8.0, -38.0, 8.0]));
        pose.turn(self.abdomen, Vec3::X * key([5.0, 25.0, 18.0]));
        pose.turn(self.fangs, Vec3::X * key([-10.0, -55.0, 20.0]));
        let reach = vec3(key([0.0, 0.0, -0.25]), key([0.3, 1.4, 0.1]), key([0.0, -0.3, 0.45]));
        self.stand(pose, SIDES.map(|side| reach * vec3(side, 1.0, 1.0)));
    }

    /// The spider flips on to its back, and its legs curl.
    fn die(&self, pose: &mut Pose, time: f32) {
        let key = |values| keyed(time, [0.0, 0.25, 0.5, 0.9], values);
        for (index, leg) in self.legs.into_iter().enumerate() {
            let twitch = 0.1 * wave(4.0 * time + 0.37 * index as f32) * (1.0 - time);
            let to_belly = vec3(0.0, -0.35, 0.12) - self.figure.origin(leg[2]);
            pose.plant(leg, to_belly * (key([0.0, 0.1, 0.4, 0.75]) + twitch), 0.0);
        }
        pose.shift.y = key([0.0, 0.55, -0.1, -0.14]);
        pose.turn(self.body, Vec3::Z * keyed(time, [0.0, 0.55], [0.0, 174.0]));
        pose.turn(self.abdomen, Vec3::X * key([0.0, 0.0, -18.0, -22.0]));
    }
}
