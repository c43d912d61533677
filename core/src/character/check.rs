//! The rules that keep a character's indices inside its own arrays, on the CPU and the GPU.

use glam::Affine3A;

use super::{
    Capsule, Character, Clip, Influences, Joint, MorphOffset, Morphs, RootMotion, ShadowProxy,
};
use crate::asset::{Lod, Mesh, Texture};

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(rule)
}

impl Character {
    /// Checks the limits, and that posing and drawing the character reads nothing outside its own
    /// arrays.
    ///
    /// # Errors
    /// A description of the first rule that the character breaks.
    pub fn check(&self) -> Result<(), &'static str> {
        require(
            (1..=Self::MAX_BONES).contains(&(self.bones as usize))
                && self.joints.len() <= Self::MAX_BONES
                && (1..=Self::MAX_CLIPS).contains(&self.clips.len())
                && self.poses.len() <= Self::MAX_MATRICES
                && self.mesh.materials.len().max(self.textures.len()) <= Self::MAX_MATERIALS,
            "a character has no bone or clip, or too many bones, clips, frames or materials",
        )?;
        self.check_skin()?;
        self.check_clips()?;
        self.check_joint_tree()?;
        self.check_morphs()?;
        self.check_styles()?;
        self.check_shadow_proxies()
    }

    fn has_bone(&self, bone: u16) -> bool {
        u32::from(bone) < self.bones
    }

    fn check_skin(&self) -> Result<(), &'static str> {
        self.mesh.check()?;
        self.textures.iter().try_for_each(Texture::check)?;
        require(
            self.mesh.textures().all(|texture| texture.index() < self.textures.len()),
            "a material names an unknown texture",
        )?;
        let has_no_repeat = |lod: &Lod| {
            let mut seen = [false; Self::MAX_MATERIALS];
            lod.parts.iter().all(|part| !std::mem::replace(&mut seen[part.material as usize], true))
        };
        require(self.mesh.lods.iter().all(has_no_repeat), "a LOD has two parts of one material")?;
        let is_whole = |vertex: &Influences| {
            let weights = vertex.weights.iter().take_while(|&&weight| weight > 0);
            weights.map(|&weight| u32::from(weight)).sum::<u32>() == 255
                && vertex.bones.iter().all(|&bone| self.has_bone(bone))
        };
        require(
            self.influences.len() == self.mesh.vertices.len()
                && self.influences.iter().all(is_whole),
            "a vertex has an unknown bone, or weights that do not sum to one",
        )
    }

    fn check_clips(&self) -> Result<(), &'static str> {
        let frames = self.poses.len() as u64 / u64::from(self.bones);
        let fits = |clip: &Clip| {
            (clip.seconds.is_finite() && clip.seconds >= 0.0 && clip.frames >= 2)
                && u64::from(clip.first_frame) + u64::from(clip.frames) <= frames
        };
        require(self.clips.iter().all(fits), "a clip has no length, or lies outside the frames")?;
        let is_finite = |motion: &RootMotion| motion.travel.is_finite() && motion.turn.is_finite();
        let has_path =
            |clip: &Clip| clip.root_motion.len() != 1 && clip.root_motion.iter().all(is_finite);
        require(
            self.clips.iter().all(has_path),
            "a clip's root motion has only one entry, or is not finite",
        )?;
        let is_placed =
            |joint: &Joint| self.has_bone(joint.bone) && joint.bind_from_joint.is_finite();
        require(self.joints.iter().all(is_placed), "a joint has an unknown bone, or no place")?;
        require(
            self.poses.iter().all(|&matrix| Affine3A::from(matrix).is_finite())
                && self.bounds.is_valid()
                && self.bounds.min.abs().max(self.bounds.max.abs()).max_element() <= 1e12,
            "a pose or the bounds are not finite",
        )
    }

    fn check_joint_tree(&self) -> Result<(), &'static str> {
        let follows_parent =
            |(at, joint): (usize, &Joint)| joint.parent.is_none_or(|parent| parent.index() < at);
        require(
            self.joints.iter().enumerate().all(follows_parent),
            "a joint does not come after its parent",
        )?;
        require(
            [0, self.bones as usize].contains(&self.bone_joints.len())
                && self.bone_joints.iter().flatten().all(|it| it.index() < self.joints.len()),
            "a bone has an unknown joint, or is missing from the list of the bones' joints",
        )
    }

    fn check_morphs(&self) -> Result<(), &'static str> {
        let Morphs { starts, offsets } = &self.morphs;
        require(
            offsets.len() <= Morphs::MAX_OFFSETS,
            "the morph targets have more than 8,388,608 offsets",
        )?;
        let covers_all = starts.len() == self.mesh.vertices.len() + 1
            && (starts[0] == 0 && starts.is_sorted())
            && starts[starts.len() - 1] as usize == offsets.len();
        require(
            covers_all || starts.is_empty() && offsets.is_empty(),
            "the morph offsets do not match the vertices",
        )?;
        let is_sound = |it: &MorphOffset| self.has_bone(it.bone()) && it.position().is_finite();
        require(
            offsets.iter().all(is_sound),
            "a morph offset has an unknown bone, or is not finite",
        )
    }

    fn check_styles(&self) -> Result<(), &'static str> {
        require(self.variants.len() <= Self::MAX_VARIANTS, "a character has over 32 variants")?;
        if self.styles.is_empty() {
            return Ok(());
        }
        require(
            self.styles.len() == self.mesh.vertices.len()
                && self.styles.iter().all(|it| usize::from(it.variant) <= self.variants.len()),
            "a vertex has no style, or an unknown variant",
        )?;
        let has_one_variant = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|corner| self.styles[corner as usize].variant);
            a == b && b == c
        };
        require(
            self.mesh.indices.as_chunks().0.iter().all(has_one_variant),
            "a triangle's corners belong to different variants",
        )
    }

    fn check_shadow_proxies(&self) -> Result<(), &'static str> {
        let is_solid = |capsule: &Capsule| {
            (capsule.radius.is_finite() && capsule.radius > 0.0)
                && capsule.ends.iter().all(|end| end.is_finite())
                && capsule.bones.iter().all(|&bone| self.has_bone(bone))
        };
        let is_whole = |proxy: &ShadowProxy| {
            proxy.error >= 0.0
                && (1..=Self::MAX_CAPSULES).contains(&proxy.capsules.len())
                && proxy.capsules.iter().all(is_solid)
        };
        require(
            self.shadow_proxies.len() <= Mesh::MAX_LODS
                && self.shadow_proxies.iter().all(is_whole)
                && self.shadow_proxies.is_sorted_by(|finer, coarser| finer.error <= coarser.error),
            "the shadow proxies are too many, out of order or degenerate",
        )
    }
}
