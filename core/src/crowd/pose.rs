//! Where one unit and its joints are drawn, worked out on the CPU.

use glam::{Affine3A, DAffine3, Mat4};

use super::side::TrackKind;
use super::track::Track;
use super::{Crowd, UnitId};
use crate::JointId;
use crate::character::Character;

/// A unit's tracks at one moment.
struct Posed<'a> {
    character: &'a Character,
    now: u64,
    main: Track,
    overlay: Option<Track>,
}

impl Posed<'_> {
    /// The weighted sum of a bone's matrices in a track. Its last element is the sum of the weights.
    fn sum(&self, track: &Track, bone: u16) -> Mat4 {
        let each = track.samples(track.age(self.now)).map(|sample| {
            let clip = &self.character.clips[sample.clip.index()];
            Mat4::from(self.character.bone(clip, sample.normalized_time, bone)) * sample.weight
        });
        each.sum()
    }

    /// A bone's transform from bind space to model space. One that holds a morph target's weight is
    /// not carried by its parent.
    fn bone(&self, bone: u16, is_weight: bool) -> Affine3A {
        let (main, joints) = (self.sum(&self.main, bone), &self.character.joints);
        let covers = |overlay: &Track| {
            let own = self.character.bone_joints[usize::from(bone)];
            let mut chain = std::iter::successors(own, |joint| joints[joint.index()].parent);
            chain.any(|joint| joint.0 == u32::from(overlay.joint))
        };
        let Some(overlay) = self.overlay.filter(covers) else { return Affine3A::from_mat4(main) };
        let over = self.sum(&overlay, bone);
        let parent = joints[usize::from(overlay.joint)].parent.filter(|_| !is_weight);
        let carried = parent.map(|parent| {
            let bone = joints[parent.index()].bone;
            self.sum(&self.main, bone) * (self.sum(&overlay, bone) / over.w_axis.w).inverse()
        });
        let carried = carried.filter(Mat4::is_finite).unwrap_or_default();
        Affine3A::from_mat4(main * (1.0 - over.w_axis.w) + carried * over)
    }
}

impl Crowd {
    /// The transform from a unit's model space to the world, as the unit is drawn now: interpolated
    /// within the step, and following its carrier. Returns `None` if the unit has been removed.
    pub fn world_from_unit(&self, id: UnitId) -> Option<DAffine3> {
        let unit = self.unit(id)?;
        let outer = match unit.attachment() {
            Some((carrier, joint)) => self.world_from_joint(self.id_of(carrier as usize), joint)?,
            None => DAffine3::from_translation(self.origin),
        };
        Some(outer * unit.transform(self.lag()))
    }

    /// The transform from a joint's space to the world, as the unit is drawn now. Returns `None` if
    /// there is no such unit or joint.
    pub fn world_from_joint(&self, id: UnitId, joint: JointId) -> Option<DAffine3> {
        let posed = self.posed(id)?;
        let joint = posed.character.joints.get(joint.index())?;
        let model_from_joint = posed.bone(joint.bone, false) * joint.bind_from_joint;
        Some(self.world_from_unit(id)? * model_from_joint.as_daffine3())
    }

    /// Each bone's transform from bind space to model space, as the unit is drawn now, for a game
    /// that skins units itself. Returns `None` if the unit has been removed.
    pub fn pose(&self, id: UnitId) -> Option<impl Iterator<Item = Affine3A>> {
        let posed = self.posed(id)?;
        let entry = self.character_table.entry(self.units[id.index()].character);
        Some((0..).zip(&entry.weight_bones).map(move |(bone, &it)| posed.bone(bone, it)))
    }

    fn posed(&self, id: UnitId) -> Option<Posed<'_>> {
        Some(Posed {
            character: &self.character_table.entry(self.unit(id)?.character).character,
            now: self.now(),
            main: self.track(id.index(), TrackKind::Main)?,
            overlay: self.track(id.index(), TrackKind::Overlay),
        })
    }
}
