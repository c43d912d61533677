//! Converts keys from the spaces of one skeleton to those of another, by comparing their rest poses.
//!
//! A file of clips often rests in some frame of its animation. So the rest poses tell units,
//! proportions and axes, but a joint's rotation is taken as it is wherever the axes agree.

use glam::{Affine3A, Mat3, Quat, Vec3, Vec4};

use crate::character::RigNode;
use crate::character::rig::unit;
use crate::{Binding, Channel, Interpolation, Property, Rig};

/// A smaller difference of lengths, as a fraction, or of angles, in radians, is rounding.
const ROUNDING: f32 = 2e-4;

/// Two skeletons have the same proportions if this share of their bones' ratios are within this
/// fraction of the median.
const ALIKE_SHARE: f32 = 0.8;
const ALIKE_RATIO: f32 = 0.02;

/// Two skeletons have the same axes if the mean cosine between their bones, in the joints' own
/// spaces, is at least this.
const ALIKE_COSINE: f32 = 0.9;

/// A skeleton in its rest pose.
struct RestPose<'a> {
    nodes: &'a [RigNode],
    model_from_nodes: Vec<Affine3A>,
}

impl<'a> RestPose<'a> {
    fn new(nodes: &'a [RigNode]) -> Self {
        let mut pose = Self { nodes, model_from_nodes: Vec::with_capacity(nodes.len()) };
        for (index, node) in nodes.iter().enumerate() {
            pose.model_from_nodes.push(pose.model_from_parent(index) * node.parent_from_node);
        }
        pose
    }

    fn model_from_parent(&self, node: usize) -> Affine3A {
        self.nodes[node].parent.map_or(Affine3A::IDENTITY, |it| self.model_from_nodes[it.index()])
    }

    /// The way from one node to another, in model space.
    fn way(&self, from: usize, to: usize) -> Vec3 {
        (self.model_from_nodes[to].translation - self.model_from_nodes[from].translation).into()
    }
}

/// A node of the source, and the model's node of the same name.
#[derive(Clone, Copy)]
struct Pair {
    source: usize,
    model: usize,
}

/// What the model's meshes make of one of its nodes.
#[derive(Clone, Copy, Default)]
struct Role {
    moves_vertices: bool,
    /// Whether a node above it moves vertices. If none does, it is a root, as hips are.
    is_limb: bool,
    /// Whether it is a skin's joint or moves vertices, or is beneath such a node.
    is_in_body: bool,
    /// Whether it is a skin's joint, or is above one.
    holds_skin: bool,
}

/// Two skeletons, and how they differ.
pub(super) struct Spaces<'a> {
    source: RestPose<'a>,
    model: RestPose<'a>,
    roles: Vec<Role>,
    /// For each node of the source, whether it only holds the skeleton, as an armature does. Its
    /// rest transform then says nothing about the pose.
    is_holder: Vec<bool>,
    /// For each node of the source, the nearest pair above it that is not a holder.
    above: Vec<Option<Pair>>,
    /// The model's length for a length of one in the source.
    ratio: f32,
    has_same_proportions: bool,
    has_same_axes: bool,
}

impl<'a> Spaces<'a> {
    /// `matches` gives the model's node for each node of the source, whose joints are its animated nodes.
    pub(super) fn new(source: &'a [RigNode], model: &'a Rig, matches: &[Option<usize>]) -> Self {
        let roles = roles(model);
        let (mut is_moved, mut is_holder, mut above) = (Vec::new(), Vec::new(), Vec::new());
        for (index, node) in source.iter().enumerate() {
            let parent = node.parent.map(|parent| parent.index());
            is_moved.push(node.is_joint || parent.is_some_and(|parent| is_moved[parent]));
            let role = matches[index].map(|matched| roles[matched]);
            is_holder
                .push(role.is_some_and(|it| !it.is_in_body && (it.holds_skin || !is_moved[index])));
            above.push(parent.and_then(|source| match matches[source] {
                Some(model) if !is_holder[source] => Some(Pair { source, model }),
                _ => above[source],
            }));
        }
        let mut spaces = Self {
            source: RestPose::new(source),
            model: RestPose::new(&model.nodes),
            roles,
            is_holder,
            above,
            ratio: 1.0,
            has_same_proportions: true,
            has_same_axes: true,
        };
        spaces.compare_bones(matches);
        spaces
    }

    fn compare_bones(&mut self, matches: &[Option<usize>]) {
        let (mut ratios, mut length, mut own_cosines, mut model_cosines) = (vec![], 0.0, 0.0, 0.0);
        for (source, (&model, &above)) in matches.iter().zip(&self.above).enumerate() {
            let Some((model, above)) = model.zip(above) else { continue };
            let (theirs, ours) =
                (self.source.way(above.source, source), self.model.way(above.model, model));
            let ratio = ours.length() / theirs.length();
            if ratio.is_normal() {
                ratios.push(ratio);
                length += ours.length();
                own_cosines += ours.dot(self.turn_between(above) * theirs.normalize());
                model_cosines += ours.dot(theirs.normalize());
            }
        }
        ratios.sort_by(f32::total_cmp);
        let Some(&median) = ratios.get(ratios.len() / 2) else { return };
        let alike = ratios.iter().filter(|&ratio| (ratio / median - 1.0).abs() <= ALIKE_RATIO);
        self.ratio = median;
        self.has_same_proportions = alike.count() as f32 >= ALIKE_SHARE * ratios.len() as f32;
        self.has_same_axes = own_cosines >= (ALIKE_COSINE * length).min(model_cosines);
    }

    /// The rotation in model space from a node of the source to the model's, at rest.
    fn turn_between(&self, pair: Pair) -> Quat {
        rotation(self.model.model_from_nodes[pair.model])
            * rotation(self.source.model_from_nodes[pair.source]).inverse()
    }

    /// Changes the keys of a channel of the source, so that they move the node `model` alike.
    pub(super) fn convert(&self, channel: &mut Channel, model: usize) {
        let pair = Pair { source: channel.node.index(), model };
        let (theirs, ours) = (self.source.nodes[pair.source].rest, self.model.nodes[model].rest);
        let outer = self.parent_turn(pair);
        let inner = if self.has_same_axes && !self.is_holder[pair.source] {
            Quat::IDENTITY
        } else {
            unrounded((outer * unit(theirs.rotation.into())).inverse() * unit(ours.rotation.into()))
        };
        match channel.property {
            Property::Translation => {
                let linear = Mat3::from_quat(outer) * self.parent_scale(pair);
                let offset = self.offset(pair, ours.translation - linear * theirs.translation);
                map_values(channel, |it| (linear * it.truncate()).extend(0.0), offset);
            }
            Property::Rotation => {
                map_values(channel, |it| (outer * Quat::from_vec4(it) * inner).into(), Vec3::ZERO);
            }
            // A scale of zero hides a node, and says nothing about units.
            Property::Scale if theirs.scale.abs().min(ours.scale.abs()).min_element() > 1e-6 => {
                let axes = Mat3::from_quat(inner.inverse()).to_cols_array().map(|it| it * it);
                let axes = Mat3::from_cols_array(&axes);
                let linear = Mat3::from_diagonal(ours.scale / (axes * theirs.scale)) * axes;
                map_values(channel, |it| (linear * it.truncate()).extend(0.0), Vec3::ZERO);
            }
            Property::Scale | Property::Weight => {}
        }
    }

    /// The rotation from the space of the source node's parent to that of the model node's parent.
    fn parent_turn(&self, pair: Pair) -> Quat {
        let above = self.above[pair.source].filter(|_| self.has_same_axes);
        let turn = rotation(self.model.model_from_parent(pair.model)).inverse()
            * above.map_or(Quat::IDENTITY, |above| self.turn_between(above))
            * rotation(self.source.model_from_parent(pair.source));
        // A file may have left its armature out, and kept the numbers beneath it.
        let theirs = unit(self.source.nodes[pair.source].rest.rotation.into());
        let ours = unit(self.model.nodes[pair.model].rest.rotation.into());
        let fits_as_it_is = theirs.dot(ours).abs() > (turn * theirs).dot(ours).abs() + ROUNDING;
        if self.has_same_axes && fits_as_it_is { Quat::IDENTITY } else { unrounded(turn) }
    }

    /// The factor from lengths under the source node's parent to those under the model node's.
    fn parent_scale(&self, pair: Pair) -> f32 {
        let scale = |transform: Affine3A| transform.matrix3.determinant().abs().cbrt();
        let factor = self.ratio * scale(self.source.model_from_parent(pair.source))
            / scale(self.model.model_from_parent(pair.model));
        if factor.is_normal() && (factor - 1.0).abs() > ROUNDING { factor } else { 1.0 }
    }

    /// What is added to a node's converted translations. `between_rests` keeps the model's rest
    /// position, and so its proportions. Only the root of a like skeleton goes where the source's
    /// does, since the source may rest in a crouch.
    fn offset(&self, pair: Pair, between_rests: Vec3) -> Vec3 {
        if self.roles[pair.model].is_limb
            || self.is_holder[pair.source]
            || !self.has_same_proportions
        {
            return between_rests;
        }
        let origin = self.source.model_from_parent(pair.source).translation * self.ratio;
        let moved =
            self.model.model_from_parent(pair.model).inverse().transform_point3(origin.into());
        if moved.distance(between_rests) < between_rests.length() { moved } else { Vec3::ZERO }
    }
}

fn roles(model: &Rig) -> Vec<Role> {
    let mut roles = vec![Role::default(); model.nodes.len()];
    for source in model.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let vertices = 0..source.primitive.positions.len();
        for (node, _) in vertices.flat_map(|vertex| source.binding.shares(vertex)) {
            roles[node.index()].moves_vertices = true;
            roles[node.index()].holds_skin |= matches!(source.binding, Binding::Skinned { .. });
        }
        if let Binding::Skinned { inverse_binds, .. } = &source.binding {
            inverse_binds.keys().for_each(|node| roles[node.index()].holds_skin = true);
        }
    }
    let parents = model.nodes.iter().map(|node| node.parent.map(|it| it.index())).enumerate();
    for (index, parent) in parents.clone() {
        let above = parent.map_or(Role::default(), |parent| roles[parent]);
        let role = &mut roles[index];
        role.is_limb = above.is_limb || above.moves_vertices;
        role.is_in_body = above.is_in_body || role.moves_vertices || role.holds_skin;
    }
    for (index, parent) in parents.rev().filter_map(|(index, parent)| Some((index, parent?))) {
        roles[parent].holds_skin |= roles[index].holds_skin;
    }
    roles
}

/// Applies a linear function to a channel's values and slopes, and adds an offset to the values.
fn map_values(channel: &mut Channel, linear: impl Fn(Vec4) -> Vec4, offset: Vec3) {
    channel.keys.iter_mut().for_each(|(_, value)| *value = linear(*value) + offset.extend(0.0));
    if let Interpolation::Cubic(slopes) = &mut channel.interpolation {
        slopes.as_flattened_mut().iter_mut().for_each(|slope| *slope = linear(*slope));
    }
}

/// The rotation of a transform, or none if it flattens.
fn rotation(transform: Affine3A) -> Quat {
    unit(transform.to_scale_rotation_translation().1.into())
}

/// No rotation at all for one that is only rounding, so that a like skeleton keeps its exact keys.
fn unrounded(turn: Quat) -> Quat {
    if turn.xyz().length() * 2.0 < ROUNDING { Quat::IDENTITY } else { turn }
}
