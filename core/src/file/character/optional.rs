//! The sections that a character's file may lack: the joint tree, root motion, morph targets,
//! variants and tint shares.

use crate::JointId;
use crate::character::{Character, Morphs, RootMotion};
use crate::file::FileError;
use crate::file::asset_codec::{decode_stream, encode_stream};
use crate::file::error::require;
use crate::file::sections::{SectionWriter, Sections};

const NO_JOINT: u32 = u32::MAX;

/// The bit of `FLAG` for [`Character::has_tint_mask`].
const TINT_MASK: u32 = 1;

fn encode_joint(joint: Option<JointId>) -> u32 {
    joint.map_or(NO_JOINT, |joint| joint.0)
}

fn decode_joint(number: u32) -> Option<JointId> {
    (number != NO_JOINT).then_some(JointId(number))
}

impl Character {
    pub(super) fn encode_optional(&self, top: SectionWriter) -> meshopt::Result<SectionWriter> {
        let parents = self.joints.iter().map(|joint| encode_joint(joint.parent));
        let bone_joints = self.bone_joints.iter().copied().map(encode_joint);
        let motions = Vec::from_iter(self.clips.iter().flat_map(|it| &it.root_motion).copied());
        let motion_counts = self.clips.iter().map(|clip| clip.root_motion.len() as u32);
        let name_bytes = self.variants.iter().map(|name| name.len() as u32);
        Ok(top
            .list(b"JPAR", &Vec::from_iter(parents))
            .list(b"BJNT", &Vec::from_iter(bone_joints))
            .list(b"RLEN", &Vec::from_iter(motion_counts.filter(|_| !motions.is_empty())))
            .list(b"RMOT", &motions)
            .list(b"MBEG", &encode_stream(&self.morphs.starts)?)
            .list(b"MOFF", &encode_stream(&self.morphs.offsets)?)
            .list(b"VLEN", &Vec::from_iter(name_bytes))
            .list(b"VNAM", self.variants.concat().as_bytes())
            .list(b"STYL", &encode_stream(&self.styles)?)
            .list(b"FLAG", self.has_tint_mask.then_some(TINT_MASK).as_slice()))
    }

    /// Adds to a character that has its mesh, joints and clips.
    pub(super) fn decode_optional(&mut self, top: Sections) -> Result<(), FileError> {
        for (joint, parent) in self.joints.iter_mut().zip(top.list(b"JPAR")?) {
            joint.parent = decode_joint(parent);
        }
        self.bone_joints = top.list(b"BJNT")?.into_iter().map(decode_joint).collect();

        let motions = top.list::<RootMotion>(b"RMOT")?;
        let mut motions = &motions[..];
        for (clip, count) in self.clips.iter_mut().zip(top.list::<u32>(b"RLEN")?) {
            let own = motions.split_off(..count as usize);
            clip.root_motion = own.ok_or(FileError::Damaged("root motion is cut short"))?.to_vec();
        }

        let vertices = self.mesh.vertices.len() as u32;
        self.morphs.starts = decode_stream(top, b"MBEG", vertices + 1)?;
        let offsets = self.morphs.starts.last().copied().unwrap_or(0);
        require(offsets as usize <= Morphs::MAX_OFFSETS, "a character has too many morph offsets")?;
        self.morphs.offsets = decode_stream(top, b"MOFF", offsets)?;

        let (name_bytes, mut names) = (top.list::<u32>(b"VLEN")?, top.bytes(b"VNAM")?);
        require(name_bytes.len() <= Self::MAX_VARIANTS, "a character has too many variants")?;
        for bytes in name_bytes {
            self.variants.push(super::take_name(&mut names, bytes)?);
        }
        self.styles = decode_stream(top, b"STYL", vertices)?;
        self.has_tint_mask =
            top.list::<u32>(b"FLAG")?.first().is_some_and(|it| it & TINT_MASK != 0);
        Ok(())
    }
}
