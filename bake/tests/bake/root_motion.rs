//! Travel and turning that are taken out of clips.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use farfield_bake::*;
use farfield_core::ClipId;
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use glam::{Quat, Vec3};

use crate::characters::matt;

/// The nodes above the body.
struct Chain {
    root: RigNodeId,
    hips: RigNodeId,
}

/// A triangle 2 m tall on hips at a height of 1 m, in centimetres under an armature whose -Z is up.
/// Returns it baked with root motion, once that has been checked against the bake without.
fn baked(channels: impl FnOnce(Chain) -> Vec<Channel>) -> Character {
    let mut rig = Rig::new();
    let root = rig.add_node("root", None, Transform::IDENTITY).unwrap();
    let (rotation, scale) = (Quat::from_rotation_x(FRAC_PI_2), Vec3::splat(0.01));
    let armature = Transform { rotation, scale, ..Transform::IDENTITY };
    let armature = rig.add_node("armature", Some(root), armature).unwrap();
    let hips = rig.add_node("hips", Some(armature), Transform::at(Vec3::Z * -100.0)).unwrap();
    let spine = rig.add_node("spine", Some(hips), Transform::at(Vec3::Z * -50.0)).unwrap();
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y * 2.0];
    let triangle = Primitive::new(corners, vec![0, 1, 2], matt(&mut rig, glam::Vec4::ONE));
    let weights = [hips, hips, spine].map(|node| vec![(node, 1.0)]).into();
    rig.add_mesh(RigMesh::new("body", vec![RigPrimitive::skinned(triangle, weights)])).unwrap();
    rig.add_clip(RigClip::new("move", channels(Chain { root, hips }))).unwrap();
    let choices = [(false, vec![]), (true, vec![]), (true, vec!["move".into()])];
    let [source, in_place, spared] = choices.map(|choice| {
        let mut options = CharacterOptions::default();
        (options.root_motion, options.in_place) = choice;
        bake_character(&rig, &options, &Jobs::new(1)).unwrap()
    });
    assert!(source.clips[0].root_motion.is_empty());
    assert!(spared.to_bytes().unwrap() == source.to_bytes().unwrap());
    let motions = &in_place.clips[0].root_motion;
    for (at, motion) in motions.iter().enumerate() {
        let seconds = at as f32 / (motions.len() - 1) as f32;
        let [expected, poses] =
            [&source, &in_place].map(|it| it.skin(0, ClipId(0), seconds).unwrap());
        for (expected, point) in expected.into_iter().zip(poses) {
            let found = motion.travel + motion.rotation() * point;
            assert!(found.distance(expected) < 0.025, "{found}, not {expected}, at {seconds} s");
        }
    }
    in_place
}

/// Keys for one second.
fn keys<T>(value: impl Fn(f32) -> T) -> impl Iterator<Item = (f32, T)> {
    (0..=24).map(|at| at as f32 / 24.0).map(move |seconds| (seconds, value(seconds)))
}

/// Moves the hips along a path in model space, which is relative to their rest.
fn move_hips(hips: RigNodeId, path: impl Fn(f32) -> Vec3) -> Channel {
    let local = |at: Vec3| Vec3::new(at.x, at.z, -1.0 - at.y) * 100.0;
    Channel::translation(hips, keys(|seconds| local(path(seconds))))
}

fn turn_hips(hips: RigNodeId, angle: impl Fn(f32) -> f32) -> Channel {
    Channel::rotation(hips, keys(|seconds| Quat::from_rotation_z(-angle(seconds))))
}

#[track_caller]
fn assert_whole(character: &Character, travel: Vec3, turn: f32) {
    let whole = character.clips[0].whole_root_motion();
    assert!(whole.travel.distance(travel) < 1e-3 && (whole.turn - turn).abs() < 1e-3, "{whole:?}");
}

#[track_caller]
fn assert_has_corner(character: &Character, seconds: f32, expected: Vec3) {
    let points = character.skin(0, ClipId(0), seconds).unwrap();
    assert!(points.iter().any(|point| point.distance(expected) < 0.01), "{points:?}");
}

#[test]
fn a_walk_travels_steadily_and_keeps_its_sway_and_bounce() {
    let walk = baked(|Chain { hips, .. }| {
        let sway = |seconds: f32| (seconds * TAU).sin() * Vec3::new(0.04, 0.2, 0.02);
        vec![move_hips(hips, |seconds| Vec3::Z * 1.5 * seconds + sway(seconds))]
    });
    assert_whole(&walk, Vec3::Z * 1.5, 0.0);
    assert_eq!((walk.clips[0].root_motion.len(), walk.format_version()), (2, 1));
    assert_has_corner(&walk, 0.25, Vec3::new(0.04, 0.2, 0.02));
    assert!(walk.bounds.size().z < 0.1);
}

#[test]
fn an_idle_and_a_somersault_stay_as_they_are() {
    let idle = baked(|Chain { hips, .. }| {
        let wave = |seconds: f32| (seconds * PI).sin();
        vec![move_hips(hips, |it| Vec3::X * 0.5 * wave(it)), turn_hips(hips, wave)]
    });
    assert_has_corner(&idle, 0.5, Vec3::X * 0.5);
    let flip = baked(|Chain { hips, .. }| {
        let axis = Vec3::new(1.0, 0.0, 0.05).normalize();
        vec![Channel::rotation(hips, keys(|it| Quat::from_axis_angle(axis, it * TAU)))]
    });
    assert!(idle.clips[0].root_motion.is_empty() && flip.clips[0].root_motion.is_empty());
}

#[test]
fn a_lunge_keeps_its_timing_and_a_root_joint_counts_before_the_hips() {
    let lunge = baked(|Chain { root, hips }| {
        let dash = Channel::translation(root, keys(|it| Vec3::X * 3.0 * it * it));
        vec![dash, move_hips(hips, |it| Vec3::Z * 0.4 * it), turn_hips(hips, |it| 0.3 * it)]
    });
    assert_whole(&lunge, Vec3::X * 3.0, 0.0);
    let motion = &lunge.clips[0].root_motion;
    assert!((motion[motion.len() / 2].travel.x - 0.75).abs() < 1e-3);
    assert_has_corner(&lunge, 0.5, Vec3::Z * 0.2);
}

#[test]
fn a_walk_round_a_bend_follows_its_arc() {
    let arc = |seconds: f32| {
        let (sin, cos) = (seconds * FRAC_PI_2).sin_cos();
        Vec3::new(1.0 - cos, 0.0, sin) * 2.0
    };
    let bend = baked(|Chain { hips, .. }| {
        vec![move_hips(hips, arc), turn_hips(hips, |it| it * FRAC_PI_2)]
    });
    assert_whole(&bend, Vec3::new(2.0, 0.0, 2.0), FRAC_PI_2);
    assert_has_corner(&bend, 0.5, Vec3::ZERO);
    assert_has_corner(&bend, 0.5, Vec3::X);
}

#[test]
fn a_spin_counts_all_its_turns_about_where_the_hips_stand() {
    let spin = baked(|Chain { hips, .. }| {
        vec![move_hips(hips, |_| Vec3::X * 0.5), turn_hips(hips, |it| -3.0 * PI * it * it)]
    });
    assert_whole(&spin, Vec3::X, -3.0 * PI);
    assert_has_corner(&spin, 0.7, Vec3::X * 1.5);
}
