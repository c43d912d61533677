//! Finds the horizontal travel and the turning of a clip.
//!
//! The candidates for the *root* are the nodes from the top of the tree down to where the body
//! forks. The highest one that ends elsewhere gives the travel, and the highest one that ends facing
//! elsewhere gives the turn. A dedicated root joint therefore counts before the hips beneath it.

use std::f32::consts::{PI, TAU};

use farfield_core::character::RootMotion;
use glam::{Affine3A, Quat, Vec2, Vec3};

use super::skeleton::Skeleton;
use super::{RigClip, RigMesh};

/// A clip stays in place if it ends nearer to its start than this share of the model's diagonal.
const MIN_TRAVEL: f32 = 0.01;

/// A clip does not turn if it ends within this angle of its start.
const MIN_TURN: f32 = 5.0_f32.to_radians();

/// The same two limits beneath another candidate, where the clip may only be changing its stance.
const MIN_LOWER_TRAVEL: f32 = 0.05;
const MIN_LOWER_TURN: f32 = 30.0_f32.to_radians();

/// A path that strays from a steady one by less than this share of the model's diagonal only sways.
const MAX_SWAY: f32 = 0.04;

/// The same for turning.
const MAX_TWIST: f32 = 20.0_f32.to_radians();

/// A fork that never moves is passed if one branch has this share of the vertices, since a stray
/// weight or a prop must not hide the hips.
const MAIN_BRANCH_SHARE: f32 = 0.9;

/// The candidates for the root, from the top down.
pub(super) fn candidates(skeleton: &Skeleton, meshes: &[&RigMesh]) -> Vec<usize> {
    let nodes = skeleton.nodes;
    // Each node's load is the number of vertices that it moves, itself or through its children.
    let (mut own, mut children) = (vec![0.0; nodes.len() + 1], vec![Vec::new(); nodes.len() + 1]);
    for source in meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let vertices = 0..source.primitive.positions.len();
        let shares = vertices.flat_map(|vertex| source.binding.shares(vertex));
        shares.for_each(|(node, share)| own[node.index()] += share);
    }
    let (mut loads, top) = (own.clone(), nodes.len());
    for (index, node) in nodes.iter().enumerate().rev() {
        let parent = node.parent.map_or(top, |parent| parent.index());
        if loads[index] > 0.0 {
            loads[parent] += loads[index];
            children[parent].push(index);
        }
    }
    let next = |&node: &usize| {
        let main = *children[node].iter().max_by(|&&a, &&b| loads[a].total_cmp(&loads[b]))?;
        let forks = own[node] > 0.0 || children[node].len() > 1;
        let is_fixed = node == top || !skeleton.is_moved(node);
        (!forks || is_fixed && loads[main] >= loads[node] * MAIN_BRANCH_SHARE).then_some(main)
    };
    std::iter::successors(next(&top), next).filter(|&node| skeleton.is_moved(node)).collect()
}

/// The root motion of a clip, measured over `spans` intervals. It is empty if the clip stays in
/// place. `size` is the model's diagonal.
pub(super) fn extract(
    skeleton: &Skeleton,
    candidates: &[usize],
    clip: &RigClip,
    spans: usize,
    size: f32,
) -> Vec<RootMotion> {
    let shares = || (0..=spans).map(|at| at as f32 / spans as f32);
    let mut tracks = vec![Track::default(); candidates.len()];
    for share in shares() {
        let placed = skeleton.place_nodes(clip, share * clip.seconds);
        tracks.iter_mut().zip(candidates).for_each(|(track, &node)| track.push(placed[node]));
    }
    let highest = |moves: &dyn Fn(&Track, f32) -> bool, [top, lower]: [f32; 2]| {
        let limits = std::iter::once(top).chain(std::iter::repeat(lower));
        tracks.iter().zip(limits).find(|&(track, least)| moves(track, least)).map(|found| found.0)
    };
    let travelling = highest(
        &|track, least| track.places[spans].distance(track.places[0]) > least * size,
        [MIN_TRAVEL, MIN_LOWER_TRAVEL],
    );
    let turning =
        highest(&|track, least| track.turns[spans].abs() > least, [MIN_TURN, MIN_LOWER_TURN]);
    let Some(pivot) = travelling.or(turning).map(|track| track.places[0]) else {
        return Vec::new();
    };

    let mut turns = turning.map_or(vec![0.0; spans + 1], |track| track.turns.clone());
    let whole_turn = turns[spans];
    if shares().zip(&turns).all(|(share, turn)| (turn - whole_turn * share).abs() <= MAX_TWIST) {
        turns = shares().map(|share| whole_turn * share).collect();
    }
    // The turn is about the model's origin, so the travel makes up for where that takes the root.
    let travel = |at: usize| {
        travelling.map_or(pivot, |track| track.places[at])
            - Quat::from_rotation_y(turns[at]) * pivot
    };
    let whole = RootMotion { travel: travel(spans), turn: whole_turn };
    let is_steady = (shares().enumerate())
        .all(|(at, share)| steady_travel(whole, share).distance(travel(at)) <= MAX_SWAY * size);
    if is_steady && turning.is_none() {
        return vec![RootMotion::default(), whole];
    }
    let motion = |(at, share)| RootMotion {
        travel: if is_steady && travelling.is_some() {
            steady_travel(whole, share)
        } else {
            travel(at)
        },
        turn: turns[at],
    };
    shares().enumerate().map(motion).collect()
}

/// The travel after a share of a motion that keeps its speed and its rate of turning: a line or an arc.
fn steady_travel(whole: RootMotion, share: f32) -> Vec3 {
    let half = whole.turn / 2.0;
    let chord = if half == 0.0 { share } else { (half * share).sin() / half.sin() };
    Quat::from_rotation_y(half * (share - 1.0)) * whole.travel * chord
}

/// The transform that undoes root motion, at a position from 0 to 1. It is `None` if there is none.
pub(super) fn undone(motion: &[RootMotion], progress: f64) -> Option<Affine3A> {
    let last = motion.len().checked_sub(2)?;
    let place = progress * (last + 1) as f64;
    let index = (place as usize).min(last);
    let (from, to, share) = (motion[index], motion[index + 1], (place - index as f64) as f32);
    let back = Affine3A::from_rotation_y(-(from.turn + (to.turn - from.turn) * share));
    Some(back * Affine3A::from_translation(-from.travel.lerp(to.travel, share)))
}

/// A node's place on the ground over time, and how far it has turned since the start.
#[derive(Clone, Default)]
struct Track {
    start_from_model: Affine3A,
    places: Vec<Vec3>,
    turns: Vec<f32>,
}

impl Track {
    fn push(&mut self, model_from_node: Affine3A) {
        self.places.push(Vec3::from(model_from_node.translation).with_y(0.0));
        let Some(&before) = self.turns.last() else {
            self.start_from_model = model_from_node.inverse();
            return self.turns.push(0.0);
        };
        // This is the nearest turn about Y to the node's own, whichever of its axes points up.
        let change = (model_from_node * self.start_from_model).matrix3;
        let heading =
            Vec2::new(change.x_axis.x + change.z_axis.z, change.z_axis.x - change.x_axis.z);
        // A node that is upside down, as in a somersault, has no heading.
        let has_heading = heading.length() > 0.5 * change.determinant().abs().cbrt();
        let step = (heading.to_angle() - before + PI).rem_euclid(TAU) - PI;
        self.turns.push(if has_heading { before + step } else { before });
    }
}
