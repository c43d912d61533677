//! Characters made of boxes.

use farfield_core::asset::{Lod, Material, Part, Vertex};
use farfield_core::character::*;
use farfield_core::{Bounds, ClipId, JointId};
use glam::{Affine3A, Quat, Vec3};

use crate::worlds::cube;

/// The figure stands still, raises its arm from hanging to level along +X in a second, or walks
/// 10 m along +X in a second.
pub(crate) const STAND: ClipId = ClipId(0);
pub(crate) const RAISE: ClipId = ClipId(1);
pub(crate) const WALK: ClipId = ClipId(2);
pub(crate) const HAND: JointId = JointId(0);

const SHOULDER: Vec3 = Vec3::new(0.5, 2.0, 0.0);

fn add_box(character: &mut Character, min: Vec3, max: Vec3, bone: u16) {
    let (unit, mesh) = (cube(Material::default()), &mut character.mesh);
    mesh.indices.extend(unit.indices.iter().map(|index| index + mesh.vertices.len() as u32));
    for vertex in unit.vertices {
        let position = min + (max - min) * vertex.cell().as_vec3();
        let cell = ((position - mesh.grid_origin) / mesh.grid_step).round().as_u16vec3();
        mesh.vertices.push(Vertex::new(cell, vertex.normal(), [255; 4]));
        mesh.uvs[0].push(cell.truncate().as_vec2() / 1000.0);
        character.influences.push(Influences::new([(bone, 1.0)]).unwrap());
    }
}

/// A body 0.6 m wide and 2 m tall on bone 0, and an arm 1.5 m long on bone 1, which hangs from a
/// shoulder at (0.5, 2, 0). Bones 2 and 3 only bend what is weighted to them. LOD 1 is the same,
/// and LOD 2, with an error of 1 m, is one face of the body.
pub(crate) fn figure(material: Material) -> Character {
    let mut character = Character::default();

    (character.mesh.grid_origin, character.mesh.grid_step) = (Vec3::splat(-5.0), 0.01);
    add_box(&mut character, Vec3::new(-0.3, 0.0, -0.3), Vec3::new(0.3, 2.0, 0.3), 0);
    add_box(&mut character, Vec3::new(0.3, 0.5, -0.2), Vec3::new(0.7, 2.0, 0.2), 1);
    let lod = |error, index_count| Lod {
        error,
        parts: vec![Part { material: 0, first_index: 0, index_count }],
    };
    character.mesh.lods = vec![lod(0.0, 72), lod(0.001, 72), lod(1.0, 6)];
    character.mesh.materials = vec![material];

    let swung = |turn: Quat| Affine3A::from_rotation_translation(turn, SHOULDER - turn * SHOULDER);
    let raised = |share: f32| {
        let angle = share * std::f32::consts::FRAC_PI_2;
        let turns = [
            Quat::IDENTITY,
            Quat::from_rotation_z(angle),
            Quat::from_rotation_x(angle),
            Quat::from_rotation_z(-angle),
        ];
        turns.map(swung)
    };
    let walked = [Affine3A::from_translation(Vec3::X * 10.0); 4];
    let frames = [0.0, 0.0, 0.0, 0.25, 0.5, 0.75, 1.0, 0.0].map(raised).into_iter().chain([walked]);
    (character.bones, character.poses) = (4, frames.flatten().map(BoneMatrix::from).collect());
    character.clips = vec![
        Clip::new("stand", 0.0, 0..2),
        Clip::new("raise", 1.0, 2..7),
        Clip::new("walk", 1.0, 7..9),
    ];
    let hand = Vec3::new(0.5, 0.5, 0.0);
    character.joints = vec![Joint::new("hand", 1, Affine3A::from_translation(hand))];
    let body = Capsule { ends: [Vec3::Y * 0.3, Vec3::Y * 1.7], radius: 0.33, bones: [0; 2] };
    let arm = Capsule { ends: [SHOULDER, hand], radius: 0.22, bones: [1; 2] };
    character.shadow_proxies = vec![
        ShadowProxy { error: 0.0, capsules: vec![body, arm] },
        ShadowProxy { error: 1.0, capsules: vec![body] },
    ];
    character.bounds = Bounds { min: [-2.0, 0.0, -2.0].into(), max: [10.7, 2.5, 2.0].into() };
    character
}

/// A rigid cube of side 1 around the origin.
pub(crate) fn prop(material: Material) -> Character {
    let mut character = Character::default();
    character.mesh = cube(material);
    character.influences = vec![Influences::new([(0, 1.0)]).unwrap(); 24];
    (character.bones, character.poses) = (1, vec![Affine3A::IDENTITY.into(); 2]);
    character.clips = vec![Clip::new("", 0.0, 0..2)];
    let ball = Capsule { ends: [Vec3::ZERO; 2], radius: 0.55, bones: [0; 2] };
    character.shadow_proxies = vec![ShadowProxy { error: 0.0, capsules: vec![ball] }];
    character.bounds = character.mesh.bounds();
    character
}
