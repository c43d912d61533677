//! The creatures that go on two legs: their builds, heads, armour and weapons.

use farfield_core::glam::{Vec3, vec3};

use super::biped::{Biped, Build, SIDES};
use super::figure::{oval, ring};
use super::{BONE, CLOTH, EMBER, Gear, MAW};

const IRON: u32 = 0x4a4c54;
pub(super) const STEEL: u32 = 0x98a4b8;
pub(super) const WOOD: u32 = 0x6c4a2c;
const LEATHER: u32 = 0x4a3020;
const GOLD: u32 = 0xf0c040;

pub(super) fn goblin() -> Biped {
    let skin = 0x94ac3c;
    let mut goblin = Biped::new(Build {
        leg: 0.76,
        torso: 0.58,
        arm: 0.72,
        shoulders: 0.27,
        chest: 0.2,
        belly: 0.2,
        limb: 0.072,
        head: 0.27,
        stoop: 20.0,
        attack_seconds: 0.8,
        skin,
        shirt: CLOTH,
        skirt: 0x5c4028,
        hose: skin,
        leather: LEATHER,
    });
    goblin.add_face(0.0);
    let head = goblin.head;
    for side in SIDES {
        let ear = [(0.75, 0.0, 0.16), (1.35, 0.22, 0.36), (2.35, 0.7, 0.0)].map(|(x, y, width)| {
            oval(
                goblin.on_head(side * x, y, 0.2 - 0.3 * x),
                [0.06 * width, 0.27 * width],
                head,
                skin,
            )
        });
        goblin.figure.tube(4, &ear);
    }
    let nose = [vec3(0.0, 0.0, 0.13), vec3(0.0, -0.07, 0.09)];
    goblin.figure.horn(goblin.on_head(0.0, 0.0, 0.8), nose, 0.06, head, 0xa8a840);
    let hood = [(0.35, -0.12, 1.03), (0.85, -0.2, 0.8), (1.35, -0.6, 0.38), (1.35, -1.5, 0.0)];
    let hood = hood.map(|(y, z, size)| ring(goblin.on_head(0.0, y, z), 0.27 * size, head, CLOTH));
    goblin.figure.tube(8, &hood);
    goblin.add_sword(0.72, 0.12, 0xa8a8a4, IRON);
    goblin.add_shield([0.24, 0.24], CLOTH, IRON);
    goblin
}

pub(super) fn orc() -> Biped {
    let mut orc = Biped::new(Build {
        leg: 0.86,
        torso: 0.76,
        arm: 0.82,
        shoulders: 0.42,
        chest: 0.29,
        belly: 0.24,
        limb: 0.118,
        head: 0.18,
        stoop: 14.0,
        attack_seconds: 1.2,
        skin: 0x5c7c48,
        shirt: 0x3c3834,
        skirt: CLOTH,
        hose: 0x38302c,
        leather: LEATHER,
    });
    orc.add_face(0.12);
    orc.add_helmet(0.42, IRON);
    orc.add_pauldrons(IRON);
    for (side, [upper, ..]) in SIDES.into_iter().zip(orc.arms) {
        let ways = [vec3(side * 0.15, 0.03, 0.0), vec3(side * 0.04, 0.19, 0.06)];
        orc.figure.horn(orc.on_head(side * 0.75, 0.65, 0.0), ways, 0.05, orc.head, BONE);
        for z in [-0.07, 0.07] {
            let base = orc.figure.origin(upper) + vec3(side * 0.08, 0.12, z);
            orc.figure.spike(base, vec3(side * 0.13, 0.2, z), 0.045, upper, BONE);
        }
    }
    let (hand, grip) = orc.grip(0);
    let haft = [(-0.26, 0.0), (-0.24, 0.035), (1.0, 0.03), (1.14, 0.0)];
    orc.figure.tube(5, &haft.map(|(z, radius)| ring(grip + Vec3::Z * z, radius, hand, WOOD)));
    let blade = [
        (0.2, [0.0, 0.0], IRON),
        (0.03, [0.045, 0.08], IRON),
        (-0.1, [0.03, 0.09], IRON),
        (-0.26, [0.02, 0.26], STEEL),
        (-0.33, [0.008, 0.2], STEEL),
        (-0.37, [0.0, 0.0], STEEL),
    ];
    let blade = blade.map(|(y, radii, color)| oval(grip + vec3(0.0, y, 0.85), radii, hand, color));
    orc.figure.tube(4, &blade);
    orc
}

pub(super) fn ogre() -> Biped {
    let skin = 0xb08c70;
    let mut ogre = Biped::new(Build {
        leg: 0.72,
        torso: 0.95,
        arm: 0.98,
        shoulders: 0.48,
        chest: 0.37,
        belly: 0.41,
        limb: 0.15,
        head: 0.19,
        stoop: 16.0,
        attack_seconds: 2.0,
        skin,
        shirt: skin,
        skirt: CLOTH,
        hose: skin,
        leather: 0x38281c,
    });
    ogre.add_face(0.15);
    ogre.add_pauldrons(CLOTH);
    let ways = [vec3(0.0, 0.12, 0.06), vec3(0.0, 0.12, -0.03)];
    ogre.figure.horn(ogre.on_head(0.0, 0.75, 0.4), ways, 0.055, ogre.head, BONE);
    for (y, z) in [(1.66, -0.22), (1.5, -0.32), (1.32, -0.33)] {
        ogre.figure.spike(vec3(0.0, y, z), vec3(0.0, 0.13, -0.2), 0.07, ogre.chest, BONE);
    }
    let (hand, grip) = ogre.grip(0);
    let club = [(-0.26, 0.0), (-0.22, 0.06), (0.35, 0.06), (0.85, 0.15), (1.15, 0.17), (1.28, 0.0)];
    ogre.figure.tube(7, &club.map(|(z, radius)| ring(grip + Vec3::Z * z, radius, hand, WOOD)));
    for nail in 0..9 {
        let (sin, cos) = (nail as f32 * 2.4).sin_cos();
        let (out, along) = (vec3(sin, cos, 0.0), Vec3::Z * (0.76 + 0.05 * nail as f32));
        ogre.figure.spike(grip + along + out * 0.11, out * 0.18, 0.045, hand, BONE);
    }
    ogre
}

/// A knight or an archer, depending on the variants that are shown.
pub(super) fn soldier() -> Biped {
    let mut soldier = Biped::new(Build {
        leg: 0.95,
        torso: 0.64,
        arm: 0.66,
        shoulders: 0.28,
        chest: 0.2,
        belly: 0.18,
        limb: 0.082,
        head: 0.15,
        stoop: 0.0,
        attack_seconds: 1.0,
        skin: 0x747c90,
        shirt: CLOTH,
        skirt: CLOTH,
        hose: 0x505868,
        leather: STEEL,
    });
    let head = soldier.head;
    soldier.figure.ball(soldier.on_head(0.0, 0.0, 0.05), [0.125, 0.14, 0.135], head, 0xd8a888);
    soldier.add_pauldrons(CLOTH);
    soldier.figure.ball(vec3(0.0, 1.38, 0.2), [0.08, 0.1, 0.035], soldier.chest, GOLD);
    soldier.add_gear(Gear::Helmet, Biped::add_great_helm);
    soldier.add_gear(Gear::Hood, |soldier| {
        let hood =
            [(-0.9, -0.35, 0.95), (0.0, -0.45, 1.05), (0.55, -0.02, 1.08), (1.05, -0.2, 0.65)];
        let hood = hood.into_iter().chain([(1.45, -0.8, 0.0)]);
        let hood =
            hood.map(|(y, z, size)| ring(soldier.on_head(0.0, y, z), 0.15 * size, head, CLOTH));
        let hood = Vec::from_iter(hood);
        soldier.figure.tube(8, &hood);
    });
    soldier.add_gear(Gear::Sword, |soldier| soldier.add_sword(1.0, 0.0, 0xd8e0ec, GOLD));
    soldier.add_gear(Gear::Shield, |soldier| soldier.add_shield([0.27, 0.4], CLOTH, GOLD));
    soldier.add_bow();
    soldier
}

impl Biped {
    /// A scowling head, whose jaw opens.
    fn add_face(&mut self, tusk: f32) {
        let (Build { head: size, skin, .. }, head, jaw) = (self.build, self.head, self.jaw);
        self.figure.ball(self.on_head(0.0, 0.1, 0.0), vec3(1.0, 0.9, 1.0) * size, head, skin);
        self.figure.ball(self.on_head(0.0, -0.62, 0.4), vec3(0.88, 0.38, 0.78) * size, jaw, skin);
        self.figure.ball(self.on_head(0.0, -0.38, 0.55), vec3(0.68, 0.2, 0.5) * size, head, MAW);
        self.figure.ball(self.on_head(0.0, -0.02, 0.97), vec3(0.24, 0.18, 0.2) * size, head, skin);
        for side in SIDES {
            let eye = self.on_head(side * 0.42, 0.2, 0.84);
            self.figure.ball(eye, vec3(0.22, 0.15, 0.14) * size, head, EMBER);
            self.figure.spike(eye, vec3(side * 0.03, 0.0, 0.2) * size, 0.2 * size, head, 0x100808);
            let brow = vec3(side * 0.8, 0.28, -0.22) * size;
            self.figure.spike(
                self.on_head(side * 0.08, 0.3, 0.98),
                brow,
                0.14 * size,
                head,
                0x282018,
            );
            let tooth = vec3(side * 0.25, 1.0, 0.3) * (0.07 + tusk);
            self.figure.spike(self.on_head(side * 0.48, -0.52, 0.9), tooth, 0.13 * size, jaw, BONE);
        }
    }

    /// A helmet that covers the face, with a plume.
    fn add_great_helm(&mut self) {
        let helm = [
            (-0.9, 1.05, STEEL),
            (0.0, 1.05, 0x101018),
            (0.24, 1.03, GOLD),
            (0.4, 1.05, STEEL),
            (0.85, 0.85, STEEL),
            (1.05, 0.0, STEEL),
        ];
        let helm = helm.map(|(y, size, color)| {
            ring(self.on_head(0.0, y, 0.0), self.build.head * size, self.head, color)
        });
        self.figure.tube(8, &helm);
        self.figure.ball(self.on_head(0.0, 1.0, -0.35), [0.04, 0.11, 0.2], self.head, CLOTH);
    }

    fn add_helmet(&mut self, rim: f32, color: u32) {
        let rings = [(rim, 1.06), (0.85, 0.8), (1.15, 0.0)].map(|(y, size)| {
            ring(self.on_head(0.0, y, -0.03), size * self.build.head, self.head, color)
        });
        self.figure.tube(8, &rings);
    }

    fn add_pauldrons(&mut self, color: u32) {
        for (side, [upper, ..]) in SIDES.into_iter().zip(self.arms) {
            let (origin, limb) = (self.figure.origin(upper), self.build.limb);
            let rings = [(-0.45, 0.0), (-0.5, 1.7), (0.7, 1.45), (1.45, 0.0)].map(|(y, size)| {
                ring(
                    origin + vec3(side * (0.3 + 0.2 * y), y, 0.0) * limb,
                    size * limb,
                    upper,
                    color,
                )
            });
            self.figure.tube(7, &rings);
        }
    }

    fn add_sword(&mut self, length: f32, curve: f32, color: u32, guard: u32) {
        let (hand, grip) = self.grip(0);
        let rings = [
            (-0.15, [0.0, 0.0], guard),
            (0.08, [0.025, 0.025], guard),
            (0.1, [0.03, 0.15], guard),
            (0.14, [0.018, 0.05], color),
            (0.8 * length, [0.015, 0.05 + 0.3 * curve], color),
        ];
        let mut rings =
            rings.map(|(z, size, color)| oval(grip + Vec3::Z * z, size, hand, color)).to_vec();
        rings.push(ring(grip + vec3(0.0, curve, length), 0.0, hand, color));
        self.figure.tube(4, &rings);
    }

    /// Adds a shield in front of the left fist, where it faces forwards once the arm is bent.
    fn add_shield(&mut self, [width, height]: [f32; 2], color: u32, rim: u32) {
        let (hand, grip) = self.grip(1);
        let rings = [
            (0.06, 0.0, WOOD),
            (0.07, 1.0, rim),
            (0.11, 0.86, color),
            (0.15, 0.25, rim),
            (0.21, 0.0, rim),
        ];
        let rings = rings.map(|(out, size, color)| {
            oval(grip + vec3(0.4, -1.0, -0.15) * out, [width * size, height * size], hand, color)
        });
        self.figure.tube(8, &rings);
    }
}
