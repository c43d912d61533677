//! Animated characters as plain data: a skinned LOD chain, and every clip as sampled poses.
//!
//! ```text
//!              pose of a bone                    unit's transform
//! bind space ─────────────────► model space ─────────────────────► world
//! ```
//!
//! The mesh, the capsules and the joints are in *bind space*. A *bone* is one matrix of a pose, and
//! a *joint* is a named place on a bone. Model space is that of the source file, in its units.

mod check;
mod morph;
mod pose;
mod root_motion;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec3, Vec4};

pub use self::morph::{MorphOffset, Morphs};
pub use self::root_motion::RootMotion;
use crate::asset::{Mesh, Texture};
use crate::{Bounds, ClipId, JointId};

/// A kind of unit. The baker makes one, and any number of units share it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Character {
    /// The skinned mesh. Its LODs' errors are in model space, and each LOD has at most one part for
    /// each material. Materials refer to textures by their index in [`textures`](Self::textures).
    pub mesh: Mesh,
    /// The bone weights of each vertex of the mesh.
    pub influences: Vec<Influences>,
    /// The textures that the materials use.
    pub textures: Vec<Texture>,
    /// The number of matrices in a pose.
    pub bones: u32,
    /// The places where things can be attached.
    pub joints: Vec<Joint>,
    /// The animation clips, of which there is at least one. A rigid character has one clip that
    /// stands still.
    pub clips: Vec<Clip>,
    /// Every clip's frames in turn, each with one matrix for each bone.
    pub poses: Vec<BoneMatrix>,
    /// The capsule shapes that cast the character's screen-space shadow, from fine to coarse.
    /// A character with none casts no such shadow.
    pub shadow_proxies: Vec<ShadowProxy>,
    /// A box in model space around every LOD in every pose, and so around any blend of poses.
    pub bounds: Bounds,
    /// For each bone, the joint that moves it, if any does. With the joints' parents, this tells
    /// which bones an [overlay](crate::crowd::UnitMut::play_over) covers. It is empty if the
    /// skeleton's tree is not known.
    pub bone_joints: Vec<Option<JointId>>,
    /// The morph targets that the clips animate.
    pub morphs: Morphs,
    /// The names of the meshes that each unit may show or hide, such as helmets and weapons.
    pub variants: Vec<String>,
    /// How each vertex takes a unit's tint and variants. If it is empty, every vertex is wholly
    /// tinted and always shown.
    pub styles: Vec<VertexStyle>,
    /// Whether the alpha of the opaque materials' base colour textures scales the tint too.
    pub has_tint_mask: bool,
}

impl Default for Character {
    fn default() -> Self {
        Self {
            mesh: Mesh::default(),
            influences: Vec::new(),
            textures: Vec::new(),
            bones: 0,
            joints: Vec::new(),
            clips: Vec::new(),
            poses: Vec::new(),
            shadow_proxies: Vec::new(),
            bounds: Bounds::EMPTY,
            bone_joints: Vec::new(),
            morphs: Morphs::default(),
            variants: Vec::new(),
            styles: Vec::new(),
            has_tint_mask: false,
        }
    }
}

impl Character {
    /// The most bones that a character may have, and the most joints.
    pub const MAX_BONES: usize = 1 << 12;
    /// The most clips that a character may have.
    pub const MAX_CLIPS: usize = 1 << 12;
    /// The most matrices in all of a character's poses. The same limit applies to all of a crowd's
    /// characters together.
    pub const MAX_MATRICES: usize = 1 << 22;
    /// The most materials that a character may have, and the most textures.
    pub const MAX_MATERIALS: usize = 256;
    /// The most capsules in one shadow proxy.
    pub const MAX_CAPSULES: usize = 32;
    /// The most variant meshes that a character may have.
    pub const MAX_VARIANTS: usize = 32;

    /// The first clip that has this name.
    pub fn clip_named(&self, name: &str) -> Option<ClipId> {
        self.clips.iter().position(|clip| clip.name == name).map(|index| ClipId(index as u32))
    }

    /// The first joint that has this name.
    pub fn joint_named(&self, name: &str) -> Option<JointId> {
        self.joints.iter().position(|joint| joint.name == name).map(|index| JointId(index as u32))
    }

    /// The bit of the first variant mesh that has this name, for
    /// [`Spawn::variants`](crate::crowd::Spawn::variants).
    pub fn variant_named(&self, name: &str) -> Option<u32> {
        1_u32.checked_shl(self.variants.iter().position(|variant| variant == name)? as u32)
    }
}

/// How a vertex differs from unit to unit. 4 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct VertexStyle {
    /// The share of the vertex's red, green and blue that a unit's tint multiplies, from 0 to 255.
    pub tinted: [u8; 3],
    /// One more than the index of the variant mesh that the vertex belongs to, or zero if it is
    /// always shown. It is the same at all corners of a triangle.
    pub variant: u8,
}

impl Default for VertexStyle {
    fn default() -> Self {
        Self { tinted: [255; 3], variant: 0 }
    }
}

/// The bones that move a vertex, the heaviest first. 12 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Influences {
    bones: [u16; 4],
    /// The weights, which sum to 255. Skinning stops at the first zero.
    weights: [u8; 4],
}

impl Influences {
    /// Keeps the four heaviest of these bones, which must be distinct, and scales their weights to
    /// sum to one. Returns `None` if no weight is above zero.
    pub fn new(weighted: impl IntoIterator<Item = (u16, f32)>) -> Option<Self> {
        let mut heaviest = [(0, 0.0); 4];
        for (bone, weight) in weighted.into_iter().filter(|(_, weight)| weight.is_finite()) {
            if let Some(rank) = heaviest.iter().position(|&(_, other)| weight > other) {
                heaviest[rank..].rotate_right(1);
                heaviest[rank] = (bone, weight);
            }
        }
        let sum: f64 = heaviest.iter().map(|&(_, weight)| f64::from(weight)).sum();
        (sum > 0.0).then(|| {
            let mut weights = heaviest.map(|(_, it)| (f64::from(it) / sum * 255.0).round() as u8);
            weights[0] = 255 - weights[1..].iter().sum::<u8>();
            let bones = std::array::from_fn(|at| if weights[at] > 0 { heaviest[at].0 } else { 0 });
            Self { bones, weights }
        })
    }

    /// The index and the weight of each bone that moves the vertex.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u16, f32)> + use<> {
        let pairs = self.bones.into_iter().zip(self.weights);
        pairs.take_while(|&(_, it)| it > 0).map(|(bone, it)| (bone, f32::from(it) / 255.0))
    }
}

/// A bone's transform from bind space to model space, as three rows: three texels of the bone
/// texture. 48 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct BoneMatrix([[f32; 4]; 3]);

impl From<Affine3A> for BoneMatrix {
    fn from(transform: Affine3A) -> Self {
        let [x, y, z, _] = Mat4::from(transform).transpose().to_cols_array_2d();
        Self([x, y, z])
    }
}

impl From<BoneMatrix> for Affine3A {
    fn from(matrix: BoneMatrix) -> Self {
        Self::from_mat4(matrix.transposed().transpose())
    }
}

impl BoneMatrix {
    fn transposed(self) -> Mat4 {
        let [x, y, z] = self.0.map(Vec4::from);
        Mat4::from_cols(x, y, z, Vec4::W)
    }
}

/// A named place on a bone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Joint {
    /// The joint's name in the source model.
    pub name: String,
    /// The index of the bone that moves the joint.
    pub bone: u16,
    /// The transform from the joint's space to bind space. At rest, the bone's matrix times this
    /// has a scale of one, whatever the rig's units.
    pub bind_from_joint: Affine3A,
    /// The nearest joint above this one, which has a lower index.
    pub parent: Option<JointId>,
}

impl Joint {
    /// A joint with these fields, and no parent.
    pub fn new(name: impl Into<String>, bone: u16, bind_from_joint: Affine3A) -> Self {
        Self { name: name.into(), bone, bind_from_joint, parent: None }
    }
}

/// An animation, as evenly spaced frames. The first is at its start, and the last at its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// The clip's name in the source model.
    pub name: String,
    /// The clip's duration, which is zero for a still pose.
    pub seconds: f32,
    /// The index of the clip's first frame among the frames in [`Character::poses`].
    pub first_frame: u32,
    /// The number of frames, which is at least two, even for a still pose.
    pub frames: u32,
    /// The motion from the clip's start to each of two or more evenly spaced times, of which the
    /// first is its start and the last its end. It is empty if the clip stays in place. A game may
    /// give a walk that was made on the spot two entries, to state the stride that its feet suggest.
    pub root_motion: Vec<RootMotion>,
}

impl Clip {
    /// A clip over a range of the character's frames.
    pub fn new(name: impl Into<String>, seconds: f32, frames: std::ops::Range<u32>) -> Self {
        let (first_frame, frames) = (frames.start, frames.len() as u32);
        Self { name: name.into(), seconds, first_frame, frames, root_motion: Vec::new() }
    }
}

/// Capsules whose shadow is like the character's.
#[derive(Clone, Debug, PartialEq)]
pub struct ShadowProxy {
    /// How far this proxy's outline differs from the first proxy's, in model space. It never
    /// decreases along the list.
    pub error: f32,
    /// The capsules, of which there is at least one.
    pub capsules: Vec<Capsule>,
}

/// A line segment with a radius. Each end moves with a bone. 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Capsule {
    /// The ends of the segment, in bind space.
    pub ends: [Vec3; 2],
    /// The radius, in model space.
    pub radius: f32,
    /// The bone that moves each end.
    pub bones: [u16; 2],
}
