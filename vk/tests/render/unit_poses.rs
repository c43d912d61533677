//! Units with mixed clips, overlays, morph targets, variants and tint masks, near and far away.

use std::time::Duration;

use farfield_core::asset::{Part, TextureSlot, TextureUse, Vertex};
use farfield_core::character::{Character, Joint, MorphOffset, VertexStyle};
use farfield_core::crowd::{Crowd, Play, Spawn, UnitId, UnitMut};
use farfield_core::{AssetId, JointId};
use farfield_vk::{Picked, Shadows};
use glam::{Affine3A, DAffine3, DVec3, Quat, UVec2, Vec3};

use crate::characters::*;
use crate::studio::*;
use crate::units::{RED, assert_looks_like};
use crate::worlds::*;

pub(crate) const ARM: JointId = JointId(2);

/// The figure with a skeleton. Its fourth bone holds the weight of a morph target that makes the body
/// a metre taller, and which `RAISE` turns on.
pub(crate) fn jointed() -> Character {
    let mut character = figure(unlit(RED));
    let joint = |name, bone, parent: Option<u32>| {
        let mut joint = Joint::new(name, bone, Affine3A::IDENTITY);
        joint.parent = parent.map(JointId);
        joint
    };
    character.joints.extend([joint("body", 0, None), joint("arm", 1, Some(1))]);
    character.bone_joints = [Some(1), Some(2), None, Some(2)].map(|it| it.map(JointId)).into();
    for (frame, weight) in [0.0, 0.0, 0.0, 0.25, 0.5, 0.75, 1.0, 0.0, 0.0].into_iter().enumerate() {
        character.poses[4 * frame + 3] = Affine3A::from_translation(Vec3::X * weight).into();
    }
    character.morphs.starts.push(0);
    for (index, vertex) in character.mesh.vertices.iter().enumerate() {
        if index < 24 && character.mesh.position(vertex).y > 1.0 {
            character.morphs.offsets.push(MorphOffset::new(3, Vec3::Y, Vec3::ZERO));
        }
        character.morphs.starts.push(character.morphs.offsets.len() as u32);
    }
    character.bounds.max.y = 3.0;
    character
}

/// Checks that a unit looks as its mesh does when the CPU skins it.
#[track_caller]
fn assert_posed_as_on_the_cpu(studio: &mut Studio, unit: UnitId) {
    let crowd = &studio.scene.crowd;
    let (character, pose) =
        (crowd.characters().next().unwrap().1, Vec::from_iter(crowd.pose(unit).unwrap()));
    let corners = Vec::from_iter(character.mesh.indices.iter().map(|&index| {
        let (index, mesh) = (index as usize, &character.mesh);
        let offsets = character.morphs.of_vertex(index).iter();
        let morphed: Vec3 = offsets.map(|it| it.position() * pose[3].translation.x).sum();
        pose[index / 24].transform_point3(mesh.position(&mesh.vertices[index]) + morphed)
    }));
    let mut mesh = cube(unlit(RED));
    (mesh.grid_origin, mesh.grid_step, mesh.uvs[0], mesh.tangents) =
        (Vec3::splat(-3.0), 2.5e-4, vec![], vec![]);
    let vertex =
        |corner: &Vec3| Vertex::new(((corner + 3.0) * 4e3).round().as_u16vec3(), Vec3::Y, [255; 4]);
    (mesh.vertices, mesh.indices) = (corners.iter().map(vertex).collect(), (0..72).collect());
    mesh.lods[0].parts = vec![Part { material: 0, first_index: 0, index_count: 72 }];
    let placed = crowd.world_from_unit(unit).unwrap();
    let feet = placed.transform_point3(pose[0].translation.as_dvec3());
    let camera = camera((feet + DVec3::new(1.0, 2.0, 4.0)).into(), (feet + DVec3::Y * 1.4).into());
    assert_looks_like(studio, &camera, mesh, placed);
}

#[test]
fn interrupted_fades_blends_overlays_and_morphs_are_drawn_as_the_cpu_poses_them_fifty_km_out() {
    let mut studio = Studio::empty(&validated());
    studio.set(|options| options.shadows = Shadows::Off);
    let crowd = &mut studio.scene.crowd;
    let character = crowd.add_character(jointed()).unwrap();
    // An f32 has steps of 6 cm there.
    let unit =
        crowd.spawn(Spawn::precise(character, DVec3::new(1e6 + 0.03, 0.0, -5e4 - 0.002))).unwrap();
    type Change = fn(&mut UnitMut);
    let script: [(Change, u64); 7] = [
        (|unit| unit.play(Play::held(RAISE)).unwrap(), 600),
        (|unit| unit.play(Play::looped(WALK).at_speed(0.2).fading(1.0)).unwrap(), 400),
        (|unit| unit.play(Play::looped(STAND).blending(RAISE, 0.5).fading(1.0)).unwrap(), 300),
        (|unit| unit.set_blend(1.0, 0.5).and(unit.set_speed(0.5)).unwrap(), 250),
        (|unit| unit.play(Play::held(WALK).skipping(0.25).at_speed(0.0)).unwrap(), 0),
        (|unit| unit.play_over(ARM, Play::held(RAISE).fading(1.0)).unwrap(), 700),
        (|unit| unit.stop_overlay(1.0), 300),
    ];
    for (change, milliseconds) in script {
        change(&mut studio.scene.crowd.unit_mut(unit).unwrap());
        studio.scene.crowd.advance(Duration::from_millis(milliseconds));
        assert_posed_as_on_the_cpu(&mut studio, unit);
    }
    studio.scene.crowd.advance(Duration::from_millis(100));
    studio.step(&camera([0.0; 3], [1.0; 3]));
    studio.scene.crowd.advance(Duration::from_millis(100));
    studio.step(&camera([0.0; 3], [1.0; 3]));
    let animating = studio.renderer.finish().unwrap().unwrap().upload_bytes;
    studio.step(&camera([0.0; 3], [1.0; 3]));
    assert_eq!(studio.renderer.finish().unwrap().unwrap().upload_bytes, animating);

    let crowd = &mut studio.scene.crowd;
    let mut held = Spawn::new(crowd.add_character(prop(unlit(RED))).unwrap(), Vec3::X);
    held.attachment = Some((unit, ARM));
    crowd.unit_mut(unit).unwrap().set_layers(0);
    let held = crowd.spawn(held).unwrap();
    let placed = crowd.world_from_unit(held).unwrap();
    let mut camera =
        camera((placed.translation + DVec3::Z * 4.0).into(), placed.translation.into());
    assert_looks_like(&mut studio, &camera, cube(unlit(RED)), placed);
    // The arm alone is in view, far from where the main clip has it.
    studio.set(|options| (options.shadows, options.unit_splats) = (Shadows::Off, true));
    let crowd = &mut studio.scene.crowd;
    crowd.unit_mut(unit).unwrap().play_over(ARM, Play::held(WALK).skipping(1.0)).unwrap();
    let placed = crowd.world_from_unit(held).unwrap();
    camera.eye = placed.translation + DVec3::Z * 2.0;
    assert_looks_like(&mut studio, &camera, cube(unlit(RED)), placed);
    studio.close();
}

#[test]
fn each_unit_has_its_own_variants_and_is_tinted_only_in_its_marked_part() {
    let mut material = unlit([1.0; 3]);
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(AssetId(0)));
    let mut character = figure(material);
    let styles =
        [([255; 3], 0), ([0; 3], 1)].map(|(tinted, variant)| [VertexStyle { tinted, variant }; 24]);
    (character.styles, character.variants) = (styles.concat(), vec!["arm".into()]);
    // The mask covers what is over a metre high.
    character.textures = vec![texture(64, |_, y| [200, 200, 200, if y > 38 { 255 } else { 0 }])];
    character.has_tint_mask = true;

    let (mut studio, camera) =
        (Studio::empty(&validated()), camera([0.0, 1.0, 4.0], [0.0, 1.0, 0.0]));
    let sky = studio.shoot(&camera);
    let arm = character.variant_named("arm").unwrap();
    let mut spawn = Spawn::new(studio.scene.crowd.add_character(character).unwrap(), Vec3::X);
    spawn.tint = [0, 255, 0];
    studio.scene.crowd.spawn(spawn).unwrap();
    (spawn.position, spawn.variants) = (Vec3::X * -1.5, !arm);
    studio.scene.crowd.spawn(spawn).unwrap();
    let picture = studio.shoot(&camera);
    assert_color(picture.at([1.0, 1.7, 0.3]), [0, 200, 0]);
    assert_color(picture.at([1.0, 0.3, 0.3]), [200; 3]);
    assert_color(picture.at([1.6, 1.7, 0.2]), [200; 3]);
    assert_color(picture.at([-0.9, 1.7, 0.2]), sky.at([-0.9, 1.7, 0.2]));
    studio.close();
}

#[test]
fn a_pick_looks_through_other_layers_even_at_what_they_occlude() {
    let wall =
        Builder::new().with(cube(unlit([0.5; 3])), DAffine3::from_scale(DVec3::new(9.0, 9.0, 0.1)));
    let (mut studio, camera) = (Studio::of(wall.finish()), camera([0.0, 0.0, 5.0], [0.0; 3]));
    studio.set(|options| (options.shadows, options.occlusion) = (Shadows::Off, true));
    let crowd = &mut studio.scene.crowd;
    let cube = crowd.add_character(prop(unlit(RED))).unwrap();
    let [front, behind] = [(2.0, 2), (-9.0, 4)].map(|(z, layers)| {
        let mut spawn = Spawn::new(cube, Vec3::Z * z);
        spawn.layers = layers;
        crowd.spawn(spawn).unwrap()
    });
    assert_eq!(studio.shoot(&camera).stats.units_visible, 1);
    for layers in [!0, 1, 4, 8] {
        studio.renderer.pick_in_layers(SIZE / 2, layers);
    }
    studio.renderer.pick_units_in_layers(UVec2::ZERO, SIZE, 4);
    studio.shoot(&camera);
    let picks =
        Vec::from_iter(studio.renderer.take_picks(&studio.scene).into_iter().map(|it| it.1));
    assert!(
        matches!(&picks[..], [
            Picked::Unit { unit: first, .. },
            Picked::Object { .. },
            Picked::Unit { unit: third, .. },
            Picked::Nothing,
            Picked::Units(boxed),
        ] if (*first, *third, &boxed[..]) == (front, behind, &[behind])),
        "{picks:?}"
    );
    studio.close();
}

#[test]
fn a_group_that_was_out_of_view_is_drawn_once_one_of_its_units_comes_in() {
    let (mut studio, camera) = (Studio::empty(&validated()), camera([0.0, 0.0, 5.0], [0.0; 3]));
    studio.set(|options| options.shadows = Shadows::Off);
    let crowd = &mut studio.scene.crowd;
    let cube = crowd.add_character(prop(unlit(RED))).unwrap();
    let units =
        Vec::from_iter((0..5000).map(|_| crowd.spawn(Spawn::new(cube, Vec3::Z * 99.0)).unwrap()));
    assert_eq!(studio.shoot(&camera).stats.units_visible, 0);
    let bring = |crowd: &mut Crowd, at: usize| {
        crowd.unit_mut(units[at]).unwrap().move_to(Vec3::ZERO, Quat::IDENTITY)
    };
    // The renderer does not see the first of two updates.
    bring(&mut studio.scene.crowd, 70);
    studio.scene.update(&[camera], 0.0).unwrap();
    bring(&mut studio.scene.crowd, 4999);
    assert_eq!(studio.shoot(&camera).stats.units_visible, 2);

    // A unit that leaves is still in view at the start of its step.
    let crowd = &mut studio.scene.crowd;
    crowd.begin_step(Duration::ZERO..Duration::from_secs(1));
    crowd.unit_mut(units[70]).unwrap().move_to(Vec3::Z * 99.0, Quat::IDENTITY);
    assert_eq!(studio.shoot(&camera).stats.units_visible, 2);
    studio.close();
}
