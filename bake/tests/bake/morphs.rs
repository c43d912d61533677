//! Morph targets that clips animate.

use std::f32::consts::FRAC_1_SQRT_2;

use farfield_bake::*;
use farfield_core::ClipId;
use glam::{Quat, Vec3, Vec4};
use serde_json::json;

use crate::characters::{assert_bounds_hold, baked, matt, spindle, triangle_counts};
use crate::rig_file::{BENT, File, TRIANGLE, assert_pose, shifted};

/// The arm with two targets: one moves all of it 2 m along Z, and the other its tip 1 m up.
fn with_targets() -> File {
    let mut file = File::arm();
    let all = file.floats(&[[0.0, 0.0, 2.0]; 3]);
    let tip = file.floats(&[[0.0; 3], [0.0; 3], [0.0, 1.0, 0.0]]);
    file.primitive(0)["targets"] = json!([{"POSITION": all}, {"POSITION": tip}]);
    file
}

#[test]
fn weights_follow_step_linear_and_cubic_keys_and_a_still_target_needs_no_bone() {
    let mut file = with_targets();
    let [step, linear] = ["STEP", "LINEAR"]
        .map(|kind| file.clip(2, "weights", kind, &[0.0, 1.0], &[[0.0], [0.0], [1.0], [0.0]]));
    let keys = [0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0].map(|number| [number as f32]);
    let cubic = file.clip(2, "weights", "CUBICSPLINE", &[0.0, 2.0], &keys);
    let arm = file.bake();
    // A quarter of the way along, the Hermite weights are 0.15625 for the end and 0.140625 for the
    // first slope, which counts for two seconds.
    for (clip, seconds, weight) in
        [(step, 0.98, 0.0), (step, 1.0, 1.0), (linear, 0.25, 0.25), (cubic, 0.5, 0.71875)]
    {
        let depth = arm.pose_bounds(ClipId(clip), seconds).unwrap().max.z;
        assert!((depth - 2.0 * weight).abs() < 0.015, "{depth} in clip {clip}");
    }
    assert_pose(&arm, linear, 1.0, &shifted([0.0, 0.0, 2.0]));
    assert_eq!((arm.bones, arm.format_version()), (3, 2));

    file.options.clips = vec!["0".into()];
    let plain = file.bake();
    assert_eq!((plain.bones, plain.morphs.starts.len(), plain.format_version()), (2, 0, 1));
}

#[test]
fn a_target_is_added_before_skinning_and_belongs_to_the_joint_that_moves_it() {
    let mut file = with_targets();
    file.clip(2, "weights", "LINEAR", &[0.0, 1.0], &[[0.0], [0.0], [0.0], [1.0]]);
    let sampler = file.json["animations"][0]["samplers"][0].clone();
    let turn = json!({"sampler": 1, "target": {"node": 1, "path": "rotation"}});
    for (list, item) in [("samplers", sampler), ("channels", turn)] {
        file.json["animations"][1][list].as_array_mut().unwrap().push(item);
    }
    let arm = file.bake();
    assert_pose(&arm, 0, 1.0, &BENT);
    assert_pose(&arm, 1, 1.0, &[TRIANGLE[0], TRIANGLE[1], [-2.0, 1.0, 0.0]]);
    let bone = usize::from(arm.morphs.offsets[0].bone());
    assert_eq!(arm.bone_joints[bone], arm.joint_named("elbow"));
}

/// A triangle in the XY plane on a node of scale two, with a target that takes its tip along Z.
fn sail(change: impl FnOnce(&mut MorphTarget)) -> Result<(Rig, RigNodeId), InputError> {
    let mut rig = Rig::new();
    let node =
        rig.add_node("mast", None, Transform { scale: Vec3::splat(2.0), ..Transform::IDENTITY })?;
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    let mut sail = RigPrimitive::rigid(
        Primitive::new(corners, vec![0, 1, 2], matt(&mut rig, Vec4::ONE)),
        node,
    );
    sail.morph_targets.push(MorphTarget::new(node, vec![Vec3::ZERO, Vec3::ZERO, Vec3::Z]));
    change(&mut sail.morph_targets[0]);
    rig.add_mesh(RigMesh::new("sail", vec![sail]))?;
    Ok((rig, node))
}

#[test]
fn flat_normals_turn_with_a_target_and_the_bounds_hold_a_blend_of_two_clips() {
    let (mut rig, node) = sail(|_| {}).unwrap();
    let turned = Channel::rotation(node, [(0.0, Quat::from_rotation_y(std::f32::consts::PI))]);
    rig.add_clip(RigClip::new("full", vec![Channel::weight(node, 0, [(0.0, 1.0)])])).unwrap();
    rig.add_clip(RigClip::new("turned", vec![turned])).unwrap();
    let sail = baked(&rig, 1);
    assert_pose(&sail, 0, 0.0, &[[0.0; 3], [2.0, 0.0, 0.0], [0.0, 2.0, 2.0]]);
    for (at, vertex) in sail.mesh.vertices.iter().enumerate() {
        let normal = vertex.normal() + sail.morphs.of_vertex(at)[0].normal();
        assert!(normal.distance(Vec3::new(0.0, -FRAC_1_SQRT_2, FRAC_1_SQRT_2)) < 0.01, "{normal}");
    }
    // A quarter of the first clip blows the tip 0.5 m, which the blended matrix takes to -0.25 m.
    assert!(sail.bounds.min.z <= -0.25);
}

#[test]
fn faulty_targets_and_weights_are_named() {
    let fault = |change: fn(&mut MorphTarget)| sail(change).unwrap_err().to_string();
    assert!(
        fault(|it| it.normals = vec![Vec3::X; 2])
            .contains("morph target 0: it has 2 offsets for 3")
    );
    assert!(fault(|it| it.positions[0].x = f32::NAN).contains("not a number"));
    assert!(fault(|it| it.weight = f32::NAN).contains("its weight is NaN"));
    let (mut rig, node) = sail(|_| {}).unwrap();
    rig.add_clip(RigClip::new("gale", vec![Channel::weight(node, 0, [(0.0, 1e30)])])).unwrap();
    let outcome = bake_character(&rig, &CharacterOptions::default(), &farfield_jobs::Jobs::new(1));
    assert!(outcome.unwrap_err().to_string().contains("clip \"gale\": it takes a vertex over"));
}

#[test]
fn every_lod_of_a_bird_without_joints_beats_its_wings() {
    let mut rig = Rig::new();
    let node = rig.add_node("bird", None, Transform::IDENTITY).unwrap();
    let mut wings = spindle(Vec3::ZERO, Vec3::new(0.15, 1.0, 0.4), 14, matt(&mut rig, Vec4::ONE));
    wings.positions.iter_mut().for_each(|it| *it = Vec3::new(it.y, -it.x, it.z));
    let lift = wings.positions.iter().map(|point| Vec3::Y * point.x * point.x).collect();
    let mut wings = RigPrimitive::rigid(wings, node);
    wings.morph_targets.push(MorphTarget::new(node, lift));
    rig.add_mesh(RigMesh::new("bird", vec![wings])).unwrap();
    let beat = Channel::weight(node, 0, [(0.0, -1.0), (1.0, 1.0)]);
    rig.add_clip(RigClip::new("beat", vec![beat])).unwrap();
    let bird = baked(&rig, 2);

    assert!(triangle_counts(&bird).pop().unwrap() <= 40);
    assert_bounds_hold(&bird, 5);
    for (index, lod) in bird.mesh.lods.iter().enumerate() {
        for (seconds, tip) in [(0.0, Vec3::new(1.0, -1.0, 0.0)), (1.0, Vec3::new(-1.0, 1.0, 0.0))] {
            let points = bird.skin(index, ClipId(0), seconds).unwrap();
            let gap = points.iter().map(|point| point.distance(tip)).fold(9.0, f32::min);
            assert!(
                gap < 0.6 && gap <= 0.25 + 2.0 * lod.error,
                "LOD {index}: {gap} m from the tip"
            );
        }
    }
}

#[test]
fn both_sides_of_a_painted_flag_turn_their_normals_with_it() {
    let (mut rig, mut material) = (Rig::new(), farfield_core::asset::Material::default());
    material.double_sided = true;
    let node = rig.add_node("flag", None, Transform::IDENTITY).unwrap();
    let points = (0..100).map(|at| Vec3::new((at % 10) as f32, (at / 10) as f32, 0.0));
    let quads = (0..90).filter(|at| at % 10 < 9);
    let indices = quads.flat_map(|at| [at, at + 1, at + 10, at + 1, at + 11, at + 10]).collect();
    let cloth =
        Primitive::new(points.clone().collect(), indices, rig.add_material(material).unwrap());
    let mut cloth = RigPrimitive::rigid(cloth, node);
    cloth.morph_targets.push(MorphTarget::new(node, points.map(|it| Vec3::Z * it.x).collect()));
    rig.add_mesh(RigMesh::new("flag", vec![cloth])).unwrap();
    rig.add_clip(RigClip::new("swing", vec![Channel::weight(node, 0, [(0.0, -1.0), (1.0, 1.0)])]))
        .unwrap();
    let flag = baked(&rig, 2);
    // The front's normal turns from +Z towards -X, and the back's from -Z towards +X.
    let turns = flag.mesh.vertices.iter().enumerate().filter_map(|(at, vertex)| {
        let turn = flag.morphs.of_vertex(at).first()?.normal().x;
        (turn != 0.0).then_some((vertex.normal().z, turn))
    });
    assert!(turns.clone().any(|(z, _)| z < 0.0));
    assert!(turns.into_iter().all(|(z, turn)| (turn + z.signum() * FRAC_1_SQRT_2).abs() < 0.01));
}
