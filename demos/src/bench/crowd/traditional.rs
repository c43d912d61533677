//! The baseline: the CPU culls each unit, picks its LOD, poses its skeleton and records its draw.
//!
//! It is as lean as that allows. Keys are evenly spaced, so nothing is searched for; rotations are
//! blended linearly; and matrices go straight into the GPU's memory.

use farfield_core::character::{BoneMatrix, Character};
use farfield_core::crowd::Crowd;
use farfield_core::glam::{Affine3A, Quat, Vec2, Vec3};
use farfield_core::{Camera, Projection};
use farfield_vk::reference::{PosedCrowd, PosedUnit};

use super::BREED;
use crate::bench::test_bed::TestBed;
use crate::horde::Skeleton;

const STEP_SECONDS: f32 = 1.0 / 60.0;

struct Unit {
    position: Vec3,
    step: Vec3,
    heading: Quat,
    seconds: f32,
}

pub(super) struct Traditional<'a> {
    character: &'a Character,
    skeleton: Skeleton,
    /// For each joint: its bone, and the transform from bind space to its own.
    bindings: Vec<(usize, Affine3A)>,
    units: Vec<Unit>,
    world_from_joints: Vec<Affine3A>,
    visible: Vec<PosedUnit>,
}

impl<'a> Traditional<'a> {
    /// Copies the crowd's units. `walks` holds each unit's step in a frame and its heading.
    pub(super) fn new(character: &'a Character, crowd: &Crowd, walks: &[(Vec3, Quat)]) -> Self {
        let skeleton = BREED.running_skeleton();
        let bindings = Vec::from_iter(skeleton.names.iter().map(|name| {
            let joint = character.joint_named(name).expect("both come from one figure");
            let joint = &character.joints[joint.index()];
            (usize::from(joint.bone), joint.bind_from_joint.inverse())
        }));
        let units = crowd.units().zip(walks).map(|((id, unit), &(step, heading))| Unit {
            position: unit.position(),
            step,
            heading,
            seconds: id.index() as f32 * 0.01,
        });
        let world_from_joints = vec![Affine3A::IDENTITY; bindings.len()];
        Self {
            character,
            skeleton,
            bindings,
            units: units.collect(),
            world_from_joints,
            visible: Vec::new(),
        }
    }

    pub(super) fn draw(
        &mut self,
        test_bed: &mut TestBed,
        posed: &mut PosedCrowd,
    ) -> anyhow::Result<()> {
        let TestBed { scene, renderer, picture, camera, .. } = test_bed;
        scene.update(&[*camera], STEP_SECONDS)?;
        let lod_factor = scene.streamer().select_options().object_detail(camera).lod_factor;
        let matrices = self.units.len() * self.character.bones as usize;
        self.pose_all(camera, lod_factor, posed.palettes(renderer, matrices)?);
        Ok(posed.render(renderer, scene, camera, picture, &self.visible)?)
    }

    fn pose_all(&mut self, camera: &Camera, lod_factor: f32, palettes: &mut [BoneMatrix]) {
        let Projection::Perspective { fov_y, .. } = camera.projection else { return };
        let slopes = Vec2::new(camera.aspect(), 1.0) * (fov_y / 2.0).tan();
        let Character { bounds, bones, mesh, .. } = self.character;
        let (radius, bones) =
            (bounds.min.abs().max(bounds.max.abs()).length() as f32, *bones as usize);
        let (eye, view_from_world) = (camera.eye.as_vec3(), camera.orientation.inverse());
        self.visible.clear();
        for unit in &mut self.units {
            unit.position += unit.step;
            unit.seconds += STEP_SECONDS;
            let seen = view_from_world * (unit.position - eye);
            if (seen.truncate().abs() - radius).cmpgt(slopes * (radius - seen.z)).any() {
                continue;
            }
            let distance = seen.length() - radius;
            let lod =
                mesh.lods[1..].iter().take_while(|it| it.error * lod_factor < distance).count();
            let first_matrix = self.visible.len() * bones;
            self.visible.push(PosedUnit { lod, first_matrix });

            let world_from_model =
                Affine3A::from_rotation_translation(unit.heading, unit.position - eye);
            pose(&self.skeleton, unit.seconds, world_from_model, &mut self.world_from_joints);
            for (&world_from_joint, &(bone, joint_from_bind)) in
                self.world_from_joints.iter().zip(&self.bindings)
            {
                palettes[first_matrix + bone] = (world_from_joint * joint_from_bind).into();
            }
        }
    }
}

fn pose(
    skeleton: &Skeleton,
    seconds: f32,
    world_from_model: Affine3A,
    world_from_joints: &mut [Affine3A],
) {
    let place = (seconds / skeleton.seconds).fract() * (skeleton.keys.len() - 1) as f32;
    let (before, after, share) =
        (&skeleton.keys[place as usize], &skeleton.keys[place as usize + 1], place.fract());
    for (joint, ((from, to), parent)) in before.iter().zip(after).zip(&skeleton.parents).enumerate()
    {
        let parent_from_joint = Affine3A::from_scale_rotation_translation(
            from.scale.lerp(to.scale, share),
            from.rotation.lerp(to.rotation, share),
            from.translation.lerp(to.translation, share),
        );
        world_from_joints[joint] =
            parent.map_or(world_from_model, |parent| world_from_joints[parent]) * parent_from_joint;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_skeleton_takes_the_poses_that_were_baked() {
        let character = BREED.character(&farfield_jobs::Jobs::new(1)).unwrap();
        let mut baseline = Traditional::new(&character, &Crowd::new(), &[]);
        let clip = &character.clips[character.clip_named(super::super::CLIP).unwrap().index()];
        let frame = clip.frames / 3;
        let seconds = clip.seconds * frame as f32 / (clip.frames - 1) as f32;
        pose(&baseline.skeleton, seconds, Affine3A::IDENTITY, &mut baseline.world_from_joints);
        for (&joint, &(bone, joint_from_bind)) in
            baseline.world_from_joints.iter().zip(&baseline.bindings)
        {
            let baked =
                character.poses[((clip.first_frame + frame) * character.bones) as usize + bone];
            assert!((joint * joint_from_bind).abs_diff_eq(baked.into(), 0.02), "bone {bone}");
        }
    }
}
