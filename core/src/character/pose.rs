//! Poses a character on the CPU, as `unit.vert` does on the GPU.

use glam::{Affine3A, Mat4, Vec3};

use super::{Character, Clip, MorphOffset};
use crate::{Bounds, ClipId};

impl Character {
    /// The model-space position of each corner of a LOD's triangles, `seconds` into a clip. The
    /// time is clamped to the clip. Returns `None` if there is no such LOD or clip.
    ///
    /// Morph targets are applied, every variant is included, and root motion is not.
    ///
    /// # Panics
    /// It may panic if the character fails its [`check`](Self::check).
    pub fn skin(&self, lod: usize, clip: ClipId, seconds: f32) -> Option<Vec<Vec3>> {
        let (lod, clip) = (self.mesh.lods.get(lod)?, self.clips.get(clip.index())?);
        let progress = if seconds > 0.0 { (seconds / clip.seconds).min(1.0) } else { 0.0 };
        let pose =
            Vec::from_iter((0..self.bones as u16).map(|bone| self.bone(clip, progress, bone)));
        let skin = |&index: &u32| {
            let weighted =
                |it: &MorphOffset| it.position() * pose[usize::from(it.bone())].translation.x;
            let bind_position = self.mesh.position(&self.mesh.vertices[index as usize])
                + self.morphs.of_vertex(index as usize).iter().map(weighted).sum::<Vec3>();
            let moved =
                |(bone, weight)| pose[usize::from(bone)].transform_point3(bind_position) * weight;
            self.influences[index as usize].iter().map(moved).sum::<Vec3>()
        };
        let corners = lod.parts.iter().flat_map(|part| {
            &self.mesh.indices[part.first_index as usize..][..part.index_count as usize]
        });
        Some(corners.map(skin).collect())
    }

    /// The box around what [`skin`](Self::skin) gives for the finest LOD.
    pub fn pose_bounds(&self, clip: ClipId, seconds: f32) -> Option<Bounds> {
        Some(Bounds::around(self.skin(0, clip, seconds)?.into_iter().map(Vec3::as_dvec3)))
    }

    /// A bone's transform from bind space to model space. `progress` runs from 0 at the clip's
    /// start to 1 at its end.
    pub(crate) fn bone(&self, clip: &Clip, progress: f32, bone: u16) -> Affine3A {
        let place = progress * (clip.frames - 1) as f32;
        let frame = (place as u32).min(clip.frames - 2);
        let [before, after] = [frame, frame + 1].map(|frame| {
            self.poses[((clip.first_frame + frame) * self.bones + u32::from(bone)) as usize].into()
        });
        blend(before, after, place - frame as f32)
    }
}

/// Matrices are blended linearly, which keeps every blend inside the bounds of the poses.
pub(crate) fn blend(from: Affine3A, to: Affine3A, weight: f32) -> Affine3A {
    Affine3A::from_mat4(Mat4::from(from) * (1.0 - weight) + Mat4::from(to) * weight)
}
