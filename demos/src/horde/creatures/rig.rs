//! Turns a figure and its motions into a rig, and bakes that.

use farfield_bake::{
    BakeError, Channel, CharacterOptions, InputError, MaterialId, Primitive, Rig, RigClip, RigMesh,
    RigNodeId, RigPrimitive, Transform, bake_character,
};
use farfield_core::asset::Material;
use farfield_core::character::Character;
use farfield_core::glam::Vec3;
use farfield_jobs::Jobs;

use super::KEYS_PER_SECOND;
use super::figure::{Figure, Vertex};
use super::pose::Pose;

/// The name of the material that takes a unit's tint.
const TINTED: &str = "cloth";

/// A clip to generate.
#[derive(Clone, Copy)]
pub(super) struct Motion<'a> {
    pub(super) name: &'a str,
    pub(super) seconds: f32,
    /// Poses the figure at a time from 0 to 1 through the clip.
    pub(super) posed: &'a dyn Fn(&mut Pose, f32),
}

pub(super) fn bake(
    figure: &Figure,
    motions: &[Motion],
    jobs: &Jobs,
) -> Result<Character, BakeError> {
    let mut rig = Rig::new();
    let mut nodes = Vec::new();
    for bone in &figure.bones {
        let offset = bone.origin - bone.parent.map_or(Vec3::ZERO, |parent| figure.origin(parent));
        let parent = bone.parent.map(|parent| nodes[parent.0]);
        nodes.push(rig.add_node(&bone.name, parent, Transform::at(offset))?);
    }
    add_meshes(&mut rig, figure, &nodes)?;
    for &motion in motions {
        rig.add_clip(clip(figure, &nodes, motion))?;
    }
    let mut options = CharacterOptions::default();
    (options.max_frame_rate, options.root_motion) = (2 * KEYS_PER_SECOND as u32, true);
    options.tinted = vec![TINTED.into()];
    options.variants = figure.variants.iter().map(|variant| variant.name.into()).collect();
    bake_character(&rig, &options, jobs)
}

/// Adds a mesh for the body, and one for each variant.
fn add_meshes(rig: &mut Rig, figure: &Figure, nodes: &[RigNodeId]) -> Result<(), InputError> {
    let mut material = Material::default();
    (material.metallic, material.roughness) = (0.0, 0.7);
    // The two differ only in name, so they are baked into one.
    let (plain, cloth) =
        (rig.add_material(material.clone())?, rig.add_named_material(TINTED, material)?);
    let variants = figure.variants.iter().map(|variant| (variant.name, &variant.corners));
    for (name, corners) in [("body", &figure.corners)].into_iter().chain(variants) {
        let (tinted, untinted): (Vec<_>, _) = corners.iter().partition(|corner| corner.is_cloth);
        let parts = [(untinted, plain), (tinted, cloth)].into_iter();
        let parts = parts.filter(|(corners, _)| !corners.is_empty());
        let primitives = parts.map(|(corners, material)| skinned(&corners, material, nodes));
        rig.add_mesh(RigMesh::new(name, primitives.collect()))?;
    }
    Ok(())
}

fn skinned(corners: &[Vertex], material: MaterialId, nodes: &[RigNodeId]) -> RigPrimitive {
    let positions = corners.iter().map(|corner| corner.position).collect();
    let mut skin = Primitive::new(positions, (0..corners.len() as u32).collect(), material);
    skin.normals = corners.iter().map(|corner| corner.normal).collect();
    skin.colors = corners.iter().map(|corner| corner.color.extend(1.0)).collect();
    let weights = corners.iter().map(|corner| {
        let mut weights = corner.joints.map(|joint| (nodes[joint.0], 1.0)).to_vec();
        weights.dedup();
        weights
    });
    RigPrimitive::skinned(skin, weights.collect())
}

fn clip(figure: &Figure, nodes: &[RigNodeId], Motion { name, seconds, posed }: Motion) -> RigClip {
    let last = (seconds * KEYS_PER_SECOND).round();
    let keys = Vec::from_iter((0..=last as u32).map(|key| {
        let (mut pose, time) = (Pose::at_rest(figure), key as f32 / last);
        posed(&mut pose, time);
        (time * seconds, pose)
    }));
    let shifts = keys.iter().map(|(time, pose)| (*time, figure.bones[0].origin + pose.shift));
    let turns = nodes.iter().enumerate().map(|(joint, &node)| {
        Channel::rotation(node, keys.iter().map(|(time, pose)| (*time, pose.rotations[joint])))
    });
    RigClip::new(name, turns.chain([Channel::translation(nodes[0], shifts)]).collect())
}
