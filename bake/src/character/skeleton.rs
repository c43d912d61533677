//! Turns nodes into bones, and brings all primitives into one bind space.
//!
//! A node that no clip moves is fixed to its *anchor*: the nearest node above it that one does.
//! A bone is an anchor with a transform from bind space to it, so a rigid accessory, a joint that
//! never moves, or a second skin over the same joints needs no matrix of its own. A morph target
//! that a clip animates has a bone too, which holds its weight.

use std::collections::BTreeMap;

use farfield_core::JointId;
use farfield_core::character::{Character, Influences, Joint};
use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use super::rig::RigNode;
use super::{Binding, Channel, MorphTarget, RigClip, RigNodeId, RigPrimitive};
use crate::{InputError, Primitive};

/// Two bones of one anchor are merged if their transforms differ by at most this fraction.
const SAME_BONE: f32 = 2e-4;

struct Bone {
    /// The node that moves the bone, or `None` if the bone is fixed in model space.
    anchor: Option<usize>,
    anchor_from_bind: Affine3A,
}

/// The bone that holds the weight of a morph target.
struct WeightBone {
    bone: u16,
    at_rest: f32,
    /// How many of the target's vertices each node moves.
    carriers: BTreeMap<RigNodeId, f32>,
}

/// A morph target's node and index.
type TargetKey = (RigNodeId, usize);

/// A primitive in bind space.
pub(super) struct BoundPrimitive {
    pub(super) primitive: Primitive,
    /// The bones of each vertex.
    pub(super) influences: Vec<Influences>,
    /// The morph targets that clips animate, each with the bone that holds its weight. The others
    /// are part of the primitive.
    pub(super) targets: Vec<(u16, MorphTarget)>,
}

pub(super) struct Skeleton<'a> {
    pub(super) nodes: &'a [RigNode],
    weight_channels: BTreeMap<TargetKey, Vec<&'a Channel>>,
    weight_bones: BTreeMap<TargetKey, WeightBone>,
    /// For each node, its anchor and its place in the anchor's space.
    anchors: Vec<(Option<usize>, Affine3A)>,
    /// The rest pose, in which a node that is hidden by a scale of zero has a scale of one.
    model_from_nodes: Vec<Affine3A>,
    bones: Vec<Bone>,
    bones_by_anchor: BTreeMap<Option<usize>, Vec<u16>>,
    /// The transform into bind space of each skin so far, keyed by the skin's inverse bind
    /// matrices.
    bind_from_skins: Vec<(&'a BTreeMap<RigNodeId, Affine3A>, Affine3A)>,
}

impl<'a> Skeleton<'a> {
    pub(super) fn new(nodes: &'a [RigNode], clips: &[&'a RigClip]) -> Self {
        let mut moves = vec![false; nodes.len()];
        let mut weight_channels = BTreeMap::<_, Vec<_>>::new();
        for channel in clips.iter().flat_map(|clip| &clip.channels) {
            if channel.moves_node() {
                moves[channel.node.index()] = true;
            } else {
                weight_channels
                    .entry((channel.node, channel.morph_target))
                    .or_default()
                    .push(channel);
            }
        }
        let (mut anchors, mut model_from_nodes) = (Vec::new(), Vec::new());
        for (index, node) in nodes.iter().enumerate() {
            let ((anchor, anchor_from_parent), model_from_parent) = match node.parent {
                Some(parent) => (anchors[parent.index()], model_from_nodes[parent.index()]),
                None => ((None, Affine3A::IDENTITY), Affine3A::IDENTITY),
            };
            anchors.push(match moves[index] {
                true => (Some(index), Affine3A::IDENTITY),
                false => (anchor, anchor_from_parent * node.parent_from_node),
            });
            let unscaled = || super::Transform { scale: Vec3::ONE, ..node.rest }.matrix();
            let is_hidden = moves[index] && node.rest.scale.abs().min_element() < 1e-3;
            let shown = !is_hidden && inverse(node.parent_from_node).is_some();
            model_from_nodes
                .push(model_from_parent * if shown { node.parent_from_node } else { unscaled() });
        }
        let (weight_bones, bones, bones_by_anchor, bind_from_skins) = Default::default();
        Self {
            nodes,
            weight_channels,
            weight_bones,
            anchors,
            model_from_nodes,
            bones,
            bones_by_anchor,
            bind_from_skins,
        }
    }

    pub(super) fn bone_count(&self) -> usize {
        self.bones.len()
    }

    /// Whether a clip moves a node, or one above it.
    pub(super) fn is_moved(&self, node: usize) -> bool {
        self.anchors[node].0.is_some()
    }

    /// Brings a primitive into bind space.
    ///
    /// Rigid primitives join the bones that skins have made, so skins should come first.
    pub(super) fn bind(&mut self, source: &'a RigPrimitive) -> Result<BoundPrimitive, InputError> {
        let (bind_from_mesh, influences) = match &source.binding {
            Binding::Rigid(node) => {
                let (bone, bind_from_node) = self.place(node.index())?;
                (bind_from_node, vec![rigid_influences(bone); source.primitive.positions.len()])
            }
            Binding::Skinned { weights, inverse_binds } => {
                self.bind_skin(weights, inverse_binds)?
            }
        };
        let (mut primitive, mut bones, mut targets) = (source.primitive.clone(), vec![], vec![]);
        for (index, target) in source.morph_targets.iter().enumerate() {
            if let Some(bone) = self.weight_bone(source, index)? {
                bones.push(bone);
                targets.push(target.clone());
            } else {
                target.fold_into(&mut primitive);
            }
        }
        MorphTarget::transform(&mut primitive, &mut targets, bind_from_mesh);
        Ok(BoundPrimitive {
            primitive,
            influences,
            targets: bones.into_iter().zip(targets).collect(),
        })
    }

    /// The bone for a primitive's morph target, unless no clip changes what the target adds.
    fn weight_bone(
        &mut self,
        source: &RigPrimitive,
        index: usize,
    ) -> Result<Option<u16>, InputError> {
        let target = &source.morph_targets[index];
        let key = (target.node, index);
        let mut channels = self.weight_channels.get(&key).into_iter().flatten();
        let offsets = [&target.positions, &target.normals].map(|it| it.iter().enumerate());
        let mut moved =
            offsets.into_iter().flatten().filter(|(_, it)| **it != Vec3::ZERO).peekable();
        if channels.all(|channel| channel.stays_at(target.weight)) || moved.peek().is_none() {
            return Ok(None);
        }
        let mut held = match self.weight_bones.remove(&key) {
            Some(known) => known,
            None => {
                let bone = self.add_bone(None, Affine3A::IDENTITY)?;
                WeightBone { bone, at_rest: target.weight, carriers: BTreeMap::new() }
            }
        };
        for (node, share) in moved.flat_map(|(vertex, _)| source.binding.shares(vertex)) {
            *held.carriers.entry(node).or_default() += share;
        }
        Ok(Some(self.weight_bones.entry(key).or_insert(held).bone))
    }

    fn bind_skin(
        &mut self,
        weights: &[Vec<(RigNodeId, f32)>],
        inverse_binds: &'a BTreeMap<RigNodeId, Affine3A>,
    ) -> Result<(Affine3A, Vec<Influences>), InputError> {
        let mut totals = BTreeMap::<RigNodeId, f32>::new();
        for &(node, weight) in weights.iter().flatten().filter(|(_, weight)| *weight > 0.0) {
            *totals.entry(node).or_default() += weight;
        }
        let bind_from_mesh = self.bind_from_skin(&totals, inverse_binds);
        let mut bones = BTreeMap::new();
        for &node in totals.keys() {
            let (anchor, anchor_from_node) = self.anchors[node.index()];
            let anchor_from_mesh = anchor_from_node * self.node_from_mesh(node, inverse_binds);
            bones.insert(node, self.bone(anchor, anchor_from_mesh * bind_from_mesh.inverse())?);
        }
        let influences = |vertex: &Vec<(RigNodeId, f32)>| {
            let mut sums = Vec::<(u16, f32)>::new();
            for (node, weight) in vertex.iter().filter(|(_, weight)| *weight > 0.0) {
                match sums.iter_mut().find(|(bone, _)| *bone == bones[node]) {
                    Some((_, sum)) => *sum = (*sum + weight).min(f32::MAX),
                    None => sums.push((bones[node], *weight)),
                }
            }
            Influences::new(sums).expect("the rig has checked the weights")
        };
        Ok((bind_from_mesh, weights.iter().map(influences).collect()))
    }

    fn node_from_mesh(&self, node: RigNodeId, binds: &BTreeMap<RigNodeId, Affine3A>) -> Affine3A {
        let at_rest = || inverse(self.model_from_nodes[node.index()]).unwrap_or_default();
        binds.get(&node).copied().unwrap_or_else(at_rest)
    }

    /// Chooses a skin's transform into bind space from one of its joints: the first that already
    /// has a bone, so that the two line up, or else the first in its rest pose.
    fn bind_from_skin(
        &mut self,
        totals: &BTreeMap<RigNodeId, f32>,
        binds: &'a BTreeMap<RigNodeId, Affine3A>,
    ) -> Affine3A {
        if let Some(&(_, known)) = self.bind_from_skins.iter().find(|(skin, _)| *skin == binds) {
            return known;
        }
        // Of a skin's joints, those nearest the root are least turned from the pose it was bound in.
        let has_bone = |node: &&RigNodeId| self.known_place(node.index()).is_some();
        let node = totals.keys().find(has_bone).or(totals.keys().next());
        let placed = node.map(|&node| {
            let known = self.known_place(node.index()).map(|(_, place)| place);
            known.unwrap_or(self.model_from_nodes[node.index()]) * self.node_from_mesh(node, binds)
        });
        let bind_from_mesh = placed.filter(|&it| inverse(it).is_some()).unwrap_or_default();
        self.bind_from_skins.push((binds, bind_from_mesh));
        bind_from_mesh
    }

    /// A bone that moves a node, and the node's place in bind space.
    fn place(&mut self, node: usize) -> Result<(u16, Affine3A), InputError> {
        if let Some(known) = self.known_place(node) {
            return Ok(known);
        }
        let (anchor, anchor_from_node) = self.anchors[node];
        let at_rest = anchor.map(|anchor| self.model_from_nodes[anchor]);
        let anchor_from_bind = at_rest.and_then(inverse).unwrap_or_default();
        Ok((self.bone(anchor, anchor_from_bind)?, anchor_from_bind.inverse() * anchor_from_node))
    }

    fn known_place(&self, node: usize) -> Option<(u16, Affine3A)> {
        let (anchor, anchor_from_node) = self.anchors[node];
        self.bones_by_anchor.get(&anchor)?.iter().find_map(|&bone| {
            Some((
                bone,
                inverse(self.bones[usize::from(bone)].anchor_from_bind)? * anchor_from_node,
            ))
        })
    }

    fn bone(
        &mut self,
        anchor: Option<usize>,
        anchor_from_bind: Affine3A,
    ) -> Result<u16, InputError> {
        let known = self.bones_by_anchor.entry(anchor).or_default();
        let is_same = |bone: &&u16| {
            nearly(self.bones[usize::from(**bone)].anchor_from_bind, anchor_from_bind)
        };
        if let Some(&bone) = known.iter().find(is_same) {
            return Ok(bone);
        }
        let bone = self.add_bone(anchor, anchor_from_bind)?;
        self.bones_by_anchor.entry(anchor).or_default().push(bone);
        Ok(bone)
    }

    fn add_bone(
        &mut self,
        anchor: Option<usize>,
        anchor_from_bind: Affine3A,
    ) -> Result<u16, InputError> {
        if self.bones.len() == Character::MAX_BONES {
            return Err(too_many("bones"));
        }
        self.bones.push(Bone { anchor, anchor_from_bind });
        Ok(self.bones.len() as u16 - 1)
    }

    /// A joint for each node that is one, with a scale of one at rest.
    pub(super) fn joints(&mut self) -> Result<Vec<Joint>, InputError> {
        let (mut joints, nearest) = (Vec::new(), self.nearest_joints());
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.is_joint) {
            if joints.len() == Character::MAX_BONES {
                return Err(too_many("joints"));
            }
            let (bone, bind_from_node) = self.place(index)?;
            let (scale, ..) = self.model_from_nodes[index].to_scale_rotation_translation();
            let unscale = Some(scale.recip()).filter(|it| it.is_finite()).unwrap_or(Vec3::ONE);
            let mut joint =
                Joint::new(&node.name, bone, bind_from_node * Affine3A::from_scale(unscale));
            joint.parent = node.parent.and_then(|parent| nearest[parent.index()]);
            joints.push(joint);
        }
        Ok(joints)
    }

    /// For each node, its own joint or else the nearest one above it.
    fn nearest_joints(&self) -> Vec<Option<JointId>> {
        let (mut nearest, mut ids) = (Vec::new(), (0..).map(JointId));
        for node in self.nodes {
            let above = node.parent.and_then(|parent| nearest[parent.index()]);
            nearest.push(if node.is_joint { ids.next() } else { above });
        }
        nearest
    }

    /// For each bone, the joint of its anchor. The bone of a morph target has the joint that moves
    /// most of the target's vertices.
    pub(super) fn bone_joints(&self) -> Vec<Option<JointId>> {
        let nearest = self.nearest_joints();
        let mut joints = Vec::from_iter(self.bones.iter().map(|bone| nearest[bone.anchor?]));
        for WeightBone { bone, carriers, .. } in self.weight_bones.values() {
            let heaviest = carriers.iter().max_by(|a, b| a.1.total_cmp(b.1));
            joints[usize::from(*bone)] = heaviest.and_then(|(node, _)| nearest[node.index()]);
        }
        joints
    }

    /// Each node's transform to model space, some seconds into a clip.
    pub(super) fn place_nodes(&self, clip: &RigClip, seconds: f32) -> Vec<Affine3A> {
        let mut moved = vec![None; self.nodes.len()];
        for channel in clip.channels.iter().filter(|channel| channel.moves_node()) {
            let node = channel.node.index();
            channel.apply(seconds, moved[node].get_or_insert(self.nodes[node].rest));
        }
        let mut placed = Vec::<Affine3A>::with_capacity(self.nodes.len());
        for (node, moved) in self.nodes.iter().zip(moved) {
            let local = moved.map_or(node.parent_from_node, super::Transform::matrix);
            placed.push(node.parent.map_or(local, |parent| placed[parent.index()] * local));
        }
        placed
    }

    /// Each bone's matrix some seconds into a clip. The whole body is then moved by `shift`.
    pub(super) fn pose(
        &self,
        clip: &RigClip,
        seconds: f32,
        shift: Option<Affine3A>,
    ) -> Vec<Affine3A> {
        let placed = self.place_nodes(clip, seconds);
        let matrix = |bone: &Bone| {
            let anchor = bone.anchor.map_or(Affine3A::IDENTITY, |anchor| placed[anchor]);
            shift.map_or(anchor, |shift| shift * anchor) * bone.anchor_from_bind
        };
        let mut pose = Vec::from_iter(self.bones.iter().map(matrix));
        let at_rest = self.weight_bones.values().map(|held| (held.bone, held.at_rest));
        let keyed = clip.channels.iter().filter(|it| !it.moves_node()).filter_map(|channel| {
            let held = self.weight_bones.get(&(channel.node, channel.morph_target))?;
            Some((held.bone, channel.value(seconds).x))
        });
        for (bone, weight) in at_rest.chain(keyed) {
            pose[usize::from(bone)] = Affine3A::from_translation(Vec3::X * weight);
        }
        pose
    }
}

/// The influences of a vertex that follows one bone.
pub(super) fn rigid_influences(bone: u16) -> Influences {
    Influences::new([(bone, 1.0)]).expect("one is above zero")
}

fn too_many(what: &str) -> InputError {
    let cause = format!("it has more than {} {what}; remove some", Character::MAX_BONES);
    InputError::new("the skeleton", cause)
}

fn inverse(transform: Affine3A) -> Option<Affine3A> {
    transform.matrix3.determinant().is_normal().then(|| transform.inverse())
}

fn nearly(a: Affine3A, b: Affine3A) -> bool {
    let largest = |it: Mat3A| (it.abs() * Vec3A::ONE).max_element();
    largest(a.matrix3 - b.matrix3) <= SAME_BONE * largest(a.matrix3)
        && a.translation.distance(b.translation) <= SAME_BONE * a.translation.length()
}
