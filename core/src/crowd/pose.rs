//! Where one unit and its joints are drawn, worked out on the CPU.

use glam::{Affine3A, DAffine3};

use super::playback::Playback;
use super::{Crowd, Unit, UnitId};
use crate::JointId;
use crate::character::blend;

impl Crowd {
    /// The transform from a unit's model space to the world, as the unit is drawn now: interpolated
    /// within the step, and following its carrier. Returns `None` if the unit has been removed.
    pub fn world_from_unit(&self, id: UnitId) -> Option<DAffine3> {
        Some(self.in_world(self.crowd_from_model(self.unit(id)?)?))
    }

    /// The transform from a joint's space to the world, as the unit is drawn now. Returns `None` if
    /// there is no such unit or joint.
    pub fn world_from_joint(&self, id: UnitId, joint: JointId) -> Option<DAffine3> {
        Some(self.in_world(self.crowd_from_joint(self.unit(id)?, joint)?))
    }

    fn in_world(&self, transform: Affine3A) -> DAffine3 {
        DAffine3::from_translation(self.origin) * transform.as_daffine3()
    }

    fn crowd_from_model(&self, unit: &Unit) -> Option<Affine3A> {
        let own = unit.transform(self.lag());
        let Some((carrier, joint)) = unit.attachment() else { return Some(own) };
        Some(self.crowd_from_joint(&self.units[carrier as usize], joint)? * own)
    }

    fn crowd_from_joint(&self, unit: &Unit, joint: JointId) -> Option<Affine3A> {
        let character = &self.character_table.entry(unit.character).character;
        let (joint, age) = (character.joints.get(joint.index())?, unit.age(self.now()));
        let bone = |playback: Playback| {
            character.bone(
                &character.clips[playback.clip().index()],
                playback.normalized_time(age),
                joint.bone,
            )
        };
        let model_from_bind = blend(bone(unit.previous), bone(unit.current), unit.weight(age));
        Some(self.crowd_from_model(unit)? * model_from_bind * joint.bind_from_joint)
    }
}
