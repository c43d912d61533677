//! The character baker's input: a tree of nodes, the meshes that they move, and their clips.

mod clip;
mod mesh;
mod morph;
mod tint_mask;

use std::collections::{BTreeMap, BTreeSet};

use farfield_core::asset::Material;
use farfield_core::character::Character;
use glam::{Affine3A, Quat, Vec3};

pub(super) use self::clip::unit;
pub use self::clip::{Channel, Interpolation, Property, RigClip};
pub use self::mesh::{Binding, RigMesh, RigPrimitive};
pub use self::morph::MorphTarget;
use crate::{Image, ImageId, InputError, MaterialId, Scene};

/// A node of one [`Rig`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RigNodeId(pub(super) u32);

impl RigNodeId {
    /// The node's index, in the order in which the nodes were added.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A node's place under its parent: scaled, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The translation, in the parent's space.
    pub translation: Vec3,
    /// The rotation, which need not be normalized.
    pub rotation: Quat,
    /// The scale along the node's own axes.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that leaves a node exactly where its parent is.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// A translation alone.
    pub const fn at(translation: Vec3) -> Self {
        Self { translation, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    pub(crate) fn matrix(self) -> Affine3A {
        let rotation = clip::unit(self.rotation.into());
        Affine3A::from_scale_rotation_translation(self.scale, rotation, self.translation)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RigNode {
    pub(crate) name: String,
    /// The parent, which always has a lower index than the node.
    pub(crate) parent: Option<RigNodeId>,
    pub(crate) rest: Transform,
    /// `rest` as a matrix, with any shear that a file gave it. It holds unless a channel moves the node.
    pub(crate) parent_from_node: Affine3A,
    /// Whether things can be attached to it.
    pub(crate) is_joint: bool,
}

/// Everything that goes into one character. Each item is checked as it is added.
///
/// ```
/// use farfield_bake::{
///     Channel, CharacterOptions, Primitive, Rig, RigClip, RigMesh, RigPrimitive, Transform,
///     bake_character,
/// };
/// use farfield_core::asset::Material;
/// use farfield_core::glam::{Quat, Vec3};
///
/// let mut rig = Rig::new();
/// let root = rig.add_node("root", None, Transform::IDENTITY)?;
/// let tip = rig.add_node("tip", Some(root), Transform::at(Vec3::Y))?;
/// let material = rig.add_material(Material::default())?;
/// let leaf = Primitive::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y * 2.0], vec![0, 1, 2], material);
/// let weights = vec![vec![(root, 1.0)], vec![(root, 0.5), (tip, 0.5)], vec![(tip, 1.0)]];
/// rig.add_mesh(RigMesh::new("leaf", vec![RigPrimitive::skinned(leaf, weights)]))?;
/// let keys = [(0.0, Quat::IDENTITY), (0.5, Quat::from_rotation_x(1.0))];
/// rig.add_clip(RigClip::new("nod", vec![Channel::rotation(tip, keys)]))?;
///
/// let jobs = farfield_jobs::Jobs::default();
/// let character = bake_character(&rig, &CharacterOptions::default(), &jobs)?;
/// assert_eq!(character.clips[0].seconds, 0.5);
/// assert!(character.joint_named("tip").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rig {
    /// Holds the images and materials.
    pub(crate) scene: Scene,
    pub(crate) nodes: Vec<RigNode>,
    pub(crate) meshes: Vec<RigMesh>,
    pub(crate) clips: Vec<RigClip>,
    pub(crate) material_names: BTreeMap<MaterialId, String>,
    /// The materials whose base colour image has a tint mask in its alpha.
    pub(crate) masked_materials: BTreeSet<MaterialId>,
}

impl Rig {
    /// The most nodes that a rig may have.
    pub const MAX_NODES: usize = 1 << 16;
    /// The most triangles that a character may have at its finest.
    pub const MAX_TRIANGLES: usize = 1 << 20;

    /// An empty rig.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an image, as [`Scene::add_image`] does.
    pub fn add_image(&mut self, image: Image) -> ImageId {
        self.scene.add_image(image)
    }

    /// Adds a material, as [`Scene::add_material`] does.
    ///
    /// # Errors
    /// If a factor is not finite, or an image is not of this rig.
    pub fn add_material(&mut self, material: Material<ImageId>) -> Result<MaterialId, InputError> {
        self.scene.add_material(material)
    }

    /// Adds a material with a name, by which [`CharacterOptions::tinted`](crate::CharacterOptions::tinted)
    /// and [`set_tint_mask`](Self::set_tint_mask) can choose it.
    ///
    /// # Errors
    /// As for [`add_material`](Self::add_material).
    pub fn add_named_material(
        &mut self,
        name: impl Into<String>,
        material: Material<ImageId>,
    ) -> Result<MaterialId, InputError> {
        let id = self.add_material(material)?;
        self.material_names.insert(id, name.into());
        Ok(id)
    }

    /// Adds a node, which becomes a joint of the character.
    ///
    /// # Errors
    /// If the transform is not finite, the parent is not of this rig, or the rig is full.
    pub fn add_node(
        &mut self,
        name: impl Into<String>,
        parent: Option<RigNodeId>,
        rest: Transform,
    ) -> Result<RigNodeId, InputError> {
        let (name, parent_from_node) = (name.into(), rest.matrix());
        let item = format!("node {name:?}");
        self.push_node(RigNode { name, parent, rest, parent_from_node, is_joint: true })
            .map_err(|cause| InputError::new(item, cause))
    }

    pub(crate) fn push_node(&mut self, node: RigNode) -> Result<RigNodeId, String> {
        if self.nodes.len() >= Self::MAX_NODES {
            Err(format!("a rig may have at most {} nodes", Self::MAX_NODES))
        } else if node.parent.is_some_and(|parent| parent.index() >= self.nodes.len()) {
            Err("its parent belongs to another rig".into())
        } else if !node.parent_from_node.is_finite() || !node.rest.rotation.is_finite() {
            Err("its transform is infinite or not a number".into())
        } else {
            self.nodes.push(node);
            Ok(RigNodeId(self.nodes.len() as u32 - 1))
        }
    }

    /// Adds a mesh.
    ///
    /// # Errors
    /// As for [`Scene::add_mesh`], or if a vertex has no weight or a node is not of this rig.
    pub fn add_mesh(&mut self, mesh: RigMesh) -> Result<(), InputError> {
        mesh.check(self)?;
        self.meshes.push(mesh);
        Ok(())
    }

    /// Adds a clip.
    ///
    /// # Errors
    /// If a channel has no key, its keys are out of order or not finite, its node is not of this
    /// rig, or the rig is full.
    pub fn add_clip(&mut self, clip: RigClip) -> Result<(), InputError> {
        let item = format!("clip {} {:?}", self.clips.len(), clip.name);
        if self.clips.len() >= Character::MAX_CLIPS {
            let cause = format!("a rig may have at most {} clips", Character::MAX_CLIPS);
            return Err(InputError::new(item, cause));
        }
        clip.check(self.nodes.len()).map_err(|error| error.within(item))?;
        let moved = clip.channels.iter().filter(|channel| channel.moves_node());
        moved.for_each(|channel| self.nodes[channel.node.index()].is_joint = true);
        self.clips.push(clip);
        Ok(())
    }
}

/// Quotes the first few names for a message, and counts the rest.
pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown = Vec::from_iter(names.by_ref().take(most).map(|name| format!("{name:?}")));
    match names.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
