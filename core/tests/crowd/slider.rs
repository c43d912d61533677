//! A character whose one joint shows the pose as a position.

use std::time::Duration;

use farfield_core::asset::{Lod, Material, Part, Vertex};
use farfield_core::character::*;
use farfield_core::crowd::{CharacterId, Crowd, Play, Spawn, UnitId, UnitMut};
use farfield_core::{Bounds, ClipId, JointId};
use glam::{Affine3A, DVec3, Vec3};

/// Moves the joint from 0 to 2 along X in 2 s.
pub(crate) const ALONG_X: ClipId = ClipId(0);
/// Moves it from 0 to 1 along Y in 1 s.
pub(crate) const ALONG_Y: ClipId = ClipId(1);
/// Holds it at 1 along Z, and has no length.
pub(crate) const STILL: ClipId = ClipId(2);
pub(crate) const JOINT: JointId = JointId(0);

pub(crate) fn character() -> Character {
    let mut character = Character::default();
    let mesh = &mut character.mesh;
    (mesh.grid_step, mesh.vertices, mesh.indices) = (1.0, vec![Vertex::default()], vec![0; 3]);
    mesh.materials = vec![Material::default()];
    mesh.lods =
        vec![Lod { error: 0.0, parts: vec![Part { material: 0, first_index: 0, index_count: 3 }] }];
    character.influences = vec![Influences::new([(0, 1.0)]).unwrap()];
    let places = [Vec3::ZERO, Vec3::X, Vec3::X * 2.0, Vec3::ZERO, Vec3::Y, Vec3::Z, Vec3::Z];
    (character.bones, character.poses) =
        (1, places.map(|it| Affine3A::from_translation(it).into()).into());
    character.clips =
        vec![Clip::new("x", 2.0, 0..3), Clip::new("y", 1.0, 3..5), Clip::new("still", 0.0, 5..7)];
    character.joints = vec![Joint::new("slider", 0, Affine3A::IDENTITY)];
    let ball = Capsule { ends: [Vec3::ZERO; 2], radius: 1.0, bones: [0; 2] };
    character.shadow_proxies = vec![ShadowProxy { error: 0.0, capsules: vec![ball] }];
    character.bounds = Bounds { min: DVec3::ZERO, max: DVec3::splat(2.0) };
    character
}

/// A crowd of one.
pub(crate) struct Slider {
    pub(crate) crowd: Crowd,
    pub(crate) character: CharacterId,
    pub(crate) unit: UnitId,
}

impl Slider {
    pub(crate) fn playing(play: Play) -> Self {
        Self::of(character(), play)
    }

    pub(crate) fn of(character: Character, play: Play) -> Self {
        let mut crowd = Crowd::new();
        let character = crowd.add_character(character).unwrap();
        let mut spawn = Spawn::new(character, Vec3::ZERO);
        spawn.play = play;
        Self { unit: crowd.spawn(spawn).unwrap(), crowd, character }
    }

    pub(crate) fn unit(&mut self) -> UnitMut<'_> {
        self.crowd.unit_mut(self.unit).unwrap()
    }

    pub(crate) fn play(&mut self, play: Play) {
        self.unit().play(play).unwrap();
    }

    /// Where the joint is, some seconds later.
    pub(crate) fn after(&mut self, seconds: f64) -> DVec3 {
        self.crowd.advance(Duration::from_secs_f64(seconds));
        self.crowd.world_from_joint(self.unit, JOINT).unwrap().translation
    }
}

#[track_caller]
pub(crate) fn assert_at(found: DVec3, expected: [f64; 3]) {
    assert!(found.abs_diff_eq(expected.into(), 2e-3), "{found} is not {expected:?}");
}
