//! Gives each collision mesh to the object that it was made for. The rules are in
//! `docs/collision.md`.

use std::iter;

use ahash::{AHashMap, AHashSet};
use farfield_core::ObjectId;
use glam::DVec3;

use super::Reader;
use super::collider_names::{Name, is_collider, is_godot_collider, owner_stems};
use super::document::Document;
use super::node_graph::NodeGraph;
use super::visibility::Visibility;
use crate::{InputError, Scene};

/// A unit vector along which objects on a grid or in a row all differ.
const OBLIQUE: DVec3 = DVec3::new(0.6, 0.48, 0.64);

/// An object, and the node that it came from.
#[derive(Clone, Copy)]
pub(super) struct NodeObject {
    pub(super) node: usize,
    pub(super) object: ObjectId,
}

/// A node, or `None` for the scene above its roots.
type Ancestor = Option<usize>;

/// A set of objects among which a collision mesh looks for its owner.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group<'a> {
    OfNode(usize),
    /// The objects beneath a node that have a name.
    Named(Ancestor, Name<'a>),
    /// Likewise, whichever copy they are.
    Copies(Ancestor, &'a str),
}

/// The nodes with drawn objects that are beneath a node.
#[derive(Clone, Copy, PartialEq)]
enum Drawn {
    None,
    One(usize),
    Many,
}

/// The objects that may own collision meshes.
struct Owners<'a> {
    document: &'a Document,
    graph: &'a NodeGraph,
    visibility: &'a Visibility,
    /// Each group's objects with their centres, sorted along [`OBLIQUE`].
    groups: AHashMap<Group<'a>, Vec<(ObjectId, DVec3)>>,
    /// For each node.
    drawn: Vec<Drawn>,
}

/// Adds the collision meshes among a file's objects to the scene as colliders.
pub(super) fn add(
    reader: &Reader,
    objects: &[NodeObject],
    scene: &mut Scene,
) -> Result<(), InputError> {
    let (colliders, others): (Vec<NodeObject>, Vec<_>) = objects.iter().partition(|it| {
        reader.visibility.is_collider(it.node) && !scene.objects[it.object.index()].is_drawn
    });
    if colliders.is_empty() {
        return Ok(());
    }
    let centre = |object: ObjectId| scene.centre_of(object);
    let owners = Owners::new(reader, &colliders, &others, centre);
    let found = Vec::from_iter(colliders.iter().map(|it| owners.find(it.node, centre(it.object))));
    for (collider, owner) in colliders.iter().zip(found) {
        let source = &scene.objects[collider.object.index()];
        // What is excluded or invisible takes its collision meshes with it.
        if source.collides && owner.is_none_or(|owner| scene.objects[owner.index()].is_drawn) {
            let owner = owner.unwrap_or(collider.object);
            scene.add_collider(owner, source.mesh, source.world_from_mesh)?;
        }
    }
    Ok(())
}

impl<'a> Owners<'a> {
    fn new(
        reader: &'a Reader,
        colliders: &[NodeObject],
        others: &[NodeObject],
        centre: impl Fn(ObjectId) -> DVec3,
    ) -> Self {
        let Reader { document, graph, visibility, .. } = reader;
        let drawn = vec![Drawn::None; document.nodes.len()];
        let mut owners = Self { document, graph, visibility, groups: AHashMap::new(), drawn };
        let names = colliders.iter().map(|it| owners.collider_name(it.node).1);
        let wanted = AHashSet::from_iter(names.flat_map(owner_stems));
        for &NodeObject { node, object } in others {
            let name = Name::new(document.node_name(node).unwrap_or_default());
            let above = ancestors(graph, node).take_while(|_| wanted.contains(name.stem));
            let named = above.flat_map(|it| [Group::Named(it, name), Group::Copies(it, name.stem)]);
            let entry = (object, centre(object));
            for group in named.chain([Group::OfNode(node)]) {
                owners.groups.entry(group).or_default().push(entry);
            }
            if visibility.draws(node) {
                owners.count_as_drawn(node);
            }
        }
        for objects in owners.groups.values_mut() {
            objects.sort_by(|a, b| a.1.dot(OBLIQUE).total_cmp(&b.1.dot(OBLIQUE)));
        }
        owners
    }

    fn count_as_drawn(&mut self, node: usize) {
        for ancestor in ancestors(self.graph, node).flatten() {
            self.drawn[ancestor] = match self.drawn[ancestor] {
                Drawn::None => Drawn::One(node),
                Drawn::One(other) if other != node => Drawn::Many,
                _ => return,
            };
        }
    }

    /// The node that makes a mesh a collision mesh, which is itself or an empty one above it, and
    /// that node's name.
    fn collider_name(&self, node: usize) -> (usize, &'a str) {
        let document = self.document;
        let nodes = iter::once(node).chain(ancestors(self.graph, node).flatten());
        let mut names = nodes.filter_map(|node| Some((node, document.node_name(node)?)));
        names.find(|(_, name)| is_collider(name)).unwrap_or((node, ""))
    }

    /// The owner of a collision mesh whose middle is at `centre`.
    fn find(&self, node: usize, centre: DVec3) -> Option<ObjectId> {
        let (named, name) = self.collider_name(node);
        let (stems, copy) = (owner_stems(name), Name::new(name).copy);
        let by_name = iter::once(Some(node)).chain(ancestors(self.graph, node)).flat_map(|above| {
            stems.iter().flat_map(move |&stem| {
                [Group::Named(above, Name { stem, copy }), Group::Copies(above, stem)]
            })
        });

        let only_beneath = |node: usize| match self.drawn[node] {
            Drawn::One(only) => Some(only),
            _ => None,
        };
        let mut above = ancestors(self.graph, named).flatten();
        let outside = above.find(|&it| !self.visibility.is_collider(it));
        let parent = outside.filter(|_| !is_godot_collider(name));
        let sibling = parent.filter(|_| stems.is_empty()).and_then(only_beneath);
        let by_place = [only_beneath(node), parent, sibling].into_iter().flatten();

        let mut groups = by_name.chain(by_place.map(Group::OfNode));
        groups.find_map(|group| nearest(self.groups.get(&group)?, centre))
    }
}

/// A node's parent, that node's parent and so on, ending with the scene.
fn ancestors(graph: &NodeGraph, node: usize) -> impl Iterator<Item = Ancestor> {
    let parents = &graph.parents;
    iter::successors(Some(parents[node]), |above| above.map(|node| parents[node]))
}

/// Searches outwards from a point's place in a list that is sorted along [`OBLIQUE`].
fn nearest(objects: &[(ObjectId, DVec3)], point: DVec3) -> Option<ObjectId> {
    let along = |centre: DVec3| centre.dot(OBLIQUE) - point.dot(OBLIQUE);
    let (before, after) = objects.split_at(objects.partition_point(|it| along(it.1) < 0.0));
    let (mut before, mut after) = (before.iter().rev(), after.iter());
    let (mut least, mut found) = (f64::INFINITY, None);
    loop {
        let next =
            [before.next(), after.next()].map(|it| it.filter(|it| along(it.1).abs() < least));
        if next == [None, None] {
            return found;
        }
        for &(object, centre) in next.into_iter().flatten() {
            if centre.distance(point) < least {
                (least, found) = (centre.distance(point), Some(object));
            }
        }
    }
}
