//! A character survives a round trip through its file, and a damaged file gives either an error or
//! a character that is safe to pose.

use fastrand::Rng;
use glam::{U16Vec3, Vec2, Vec3};

use super::*;
use crate::asset::*;
use crate::character::{Influences, MorphOffset, Morphs, RootMotion, VertexStyle};
use crate::file::test_files::damage_and_rewrite;
use crate::{AssetId, ClipId, JointId};

/// A valid character that has data in every section of the file.
fn sound() -> Character {
    let shape =
        TextureShape { format: TextureFormat::Bc1, srgb: true, width: 8, height: 4, mips: 2 };
    let mut material = Material::default();
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(AssetId(0)));
    let lod = |error, index_count| Lod {
        error,
        parts: vec![Part { material: 0, first_index: 0, index_count }],
    };
    let capsule = |bone| Capsule { ends: [Vec3::X, Vec3::Y], radius: 0.5, bones: [0, bone] };
    let shift = |at: u8| Affine3A::from_translation(Vec3::X * f32::from(at));
    let motion = |turn| RootMotion { travel: Vec3::Z * turn, turn };
    let offset = |bone| MorphOffset::new(bone, Vec3::Z, Vec3::X);
    Character {
        mesh: Mesh {
            grid_step: 0.5,
            vertices: U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [9; 4])).into(),
            uvs: [vec![Vec2::X; 3], Vec::new()],
            indices: vec![0, 1, 2, 0, 2, 1],
            materials: vec![material],
            lods: vec![lod(0.0, 6), lod(0.25, 3)],
            ..Mesh::default()
        },
        influences: [0.0, 1.0, 3.0].map(|it| Influences::new([(0, 1.0), (1, it)]).unwrap()).into(),
        textures: vec![Texture { shape, texels: (0..24).collect() }],
        bones: 2,
        joints: vec![
            Joint::new("épaule \"g\"", 1, shift(3)),
            Joint { parent: Some(JointId(0)), ..Joint::new("", 0, shift(4)) },
        ],
        clips: vec![
            Clip::new("still", 0.0, 0..2),
            Clip {
                root_motion: [0.0, 0.5, 2.0].map(motion).into(),
                ..Clip::new("走る", 1.5, 2..5)
            },
        ],
        poses: (0..10).map(|at| shift(at).into()).collect(),
        shadow_proxies: vec![
            ShadowProxy { error: 0.0, capsules: vec![capsule(0), capsule(1)] },
            ShadowProxy { error: 0.5, capsules: vec![capsule(1)] },
        ],
        bounds: Bounds { min: DVec3::ZERO, max: DVec3::splat(10.0) },
        bone_joints: vec![None, Some(JointId(1))],
        morphs: Morphs { starts: vec![0, 2, 2, 3], offsets: [0, 1, 1].map(offset).into() },
        variants: vec!["盾".into(), "hat".into()],
        styles: [0, 9, 255].map(|red| VertexStyle { tinted: [red, 1, 2], variant: 2 }).into(),
        has_tint_mask: true,
    }
}

fn read(file: Vec<u8>) -> Result<Character, FileError> {
    let mut outcome = None;
    let allocated = allocation_counter::measure(|| outcome = Some(Character::from_source(&file)));
    assert!(allocated.bytes_max < 1 << 20, "{} bytes were allocated", allocated.bytes_max);
    outcome.unwrap()
}

#[test]
fn a_character_comes_back_as_it_was() {
    assert_eq!(read(sound().to_bytes().unwrap()).unwrap(), sound());
}

#[test]
fn a_character_that_contradicts_itself_is_not_written() {
    let faults: [fn(&mut Character); _] = [
        |it| it.bones = 1,
        |it| it.clips[1].frames = 4,
        |it| it.clips.clear(),
        |it| it.influences.truncate(2),
        |it| it.textures.clear(),
        |it| it.joints[0].bone = 2,
        |it| it.shadow_proxies[1].capsules[0].radius = f32::NAN,
        |it| it.poses[3] = Affine3A::NAN.into(),
        |it| it.joints[1].parent = Some(JointId(1)),
        |it| it.bone_joints.truncate(1),
        |it| it.bone_joints[0] = Some(JointId(2)),
        |it| it.clips[1].root_motion.truncate(1),
        |it| it.clips[1].root_motion[1].turn = f32::INFINITY,
        |it| it.morphs.starts.clear(),
        |it| it.morphs.starts[1] = 3,
        |it| it.morphs.offsets.truncate(2),
        |it| it.morphs.offsets[0] = MorphOffset::new(2, Vec3::X, Vec3::X),
        |it| it.morphs.offsets[0] = MorphOffset::new(0, Vec3::NAN, Vec3::X),
        |it| it.variants.resize(33, String::new()),
        |it| it.variants.truncate(1),
        |it| it.styles.truncate(2),
        |it| it.styles[0].variant = 1,
    ];
    for (index, fault) in faults.into_iter().enumerate() {
        let mut character = sound();
        fault(&mut character);
        assert!(matches!(character.to_bytes(), Err(FileError::Unwritable(_))), "fault {index}");
    }
}

#[test]
fn only_what_an_earlier_release_would_draw_wrongly_needs_version_two() {
    let (morphs, variants, styles, has_tint_mask) = Default::default();
    let plain = Character { morphs, variants, styles, has_tint_mask, ..sound() };
    assert_eq!(plain.to_bytes().unwrap()[8], 1);
    let changes: [fn(&mut Character); _] = [
        |it| it.morphs = sound().morphs,
        |it| it.styles = vec![VertexStyle { tinted: [0; 3], variant: 0 }; 3],
        |it| it.has_tint_mask = true,
        |it| it.shadow_proxies.clear(),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut character = plain.clone();
        change(&mut character);
        assert_eq!(character.to_bytes().unwrap()[8], 2, "change {index}");
    }
}

#[test]
fn another_kind_of_file_and_a_later_version_are_named() {
    let mut file = sound().to_bytes().unwrap();
    assert!(matches!(crate::file::World::from_source(file.clone()), Err(FileError::NotAWorld)));
    assert!(matches!(read(b"glTF".repeat(20)), Err(FileError::NotACharacter)));
    file[8] = 99;
    assert!(matches!(read(file), Err(FileError::NewerVersion(99))));
}

#[test]
fn any_changed_or_missing_byte_is_noticed() {
    let file = sound().to_bytes().unwrap();
    // Bytes 12 to 15 are reserved.
    for at in (0..12).chain(16..file.len()) {
        let mut changed = file.clone();
        changed[at] ^= 0x08;
        assert!(read(changed).is_err() && read(file[..at].to_vec()).is_err(), "byte {at}");
    }
}

#[test]
fn damage_behind_a_good_checksum_is_refused_or_harmless() {
    let sound = sound().to_bytes().unwrap();
    let (header, top) = Header::read_with_top(&sound, Kind::Character).unwrap();
    let assets = Sections(&top).list::<AssetRecord>(b"ASET").unwrap();
    let mut refused = 0;
    for seed in 0..4000 {
        let (mut file, mut rng) = (sound.clone(), Rng::with_seed(seed));
        let asset = assets.get(rng.usize(..6)).map(|asset| asset.chunk);
        let path = Vec::from_iter([header.top].into_iter().chain(asset));
        damage_and_rewrite(&mut file, Kind::Character, &path, &mut rng);
        let Ok(character) = read(file) else {
            refused += 1;
            continue;
        };
        for clip in (0..character.clips.len() as u32).map(ClipId) {
            assert!(
                (0..character.mesh.lods.len()).all(|lod| character.skin(lod, clip, 1.0).is_some())
            );
        }
        let mut crowd = crate::crowd::Crowd::new();
        crowd.add_character(character).unwrap();
    }
    assert!((1500..3900).contains(&refused), "{refused}");
}
