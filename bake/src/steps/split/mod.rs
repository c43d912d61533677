//! Splits a huge mesh into pieces that stream and simplify on their own.
//!
//! It works on indices and positions alone, so it needs little more memory than the mesh. The
//! vertices on the *seam* between two pieces are locked until both pieces are in the same proxy.

mod joined;

use ahash::AHashSet;
use serde::{Deserialize, Serialize};

use self::joined::Joined;
use super::rim::point;
use super::{Parts, Point};
use crate::BakeError;
use crate::scene::Shape;
use crate::surface::{Layer, add_tangents, component_roots};
use crate::tasks::{Estimate, Graph};
use crate::workspace::codec::{self, pods};
use crate::workspace::{Digest, Handle};

/// Its first part lists the [`SplitPiece`]s. Then come the geometry and the [`Tags`] of each.
#[derive(Serialize, Deserialize)]
pub(crate) struct SplitStep {
    pub(crate) shape: Shape,
    /// Where the whole mesh meets others.
    #[serde(with = "pods")]
    pub(crate) seam: Vec<Point>,
    /// The primitives that have a normal texture, each with the set of coordinates that it reads.
    /// Tangents that were generated for each piece would differ along the seams.
    pub(crate) normal_mapped: Vec<(usize, usize)>,
    /// The most triangles of a piece.
    pub(crate) limit: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SplitPiece {
    pub(crate) shape: Shape,
    pub(crate) tags: Handle<Tags>,
    pub(crate) has_seam: bool,
    /// For each of its primitives, the number of the mesh's primitive that it comes from.
    pub(crate) primitives: Vec<usize>,
}

/// What only the whole mesh can tell about the vertices of a piece.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tags {
    #[serde(with = "pods")]
    pub(super) seam: Vec<Point>,
    #[serde(with = "pods")]
    pub(super) bases: Vec<Point>,
    #[serde(with = "pods")]
    pub(super) overlays: Vec<Point>,
}

impl SplitStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let Shape { triangles, bytes, .. } = self.shape;
        let per_triangle = if self.normal_mapped.is_empty() { 56 } else { 120 };
        let memory_bytes = (bytes * 9 / 4 + per_triangle * triangles) as u64;
        Estimate { microseconds: triangles as u64 / 5, memory_bytes }
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let mut primitives = graph.get(self.shape.geometry)?.into_finest();
        self.normal_mapped.iter().for_each(|&(at, set)| add_tangents(&mut primitives[at], set));
        let mesh = Joined::new(&primitives);
        let roots =
            component_roots(Vec::from_iter(0..mesh.positions.len() as u32), &mesh.triangles);
        let root = |triangle: u32| roots[mesh.triangles[triangle as usize][0] as usize];
        let mut by_component = Vec::from_iter(0..mesh.triangles.len() as u32);
        by_component.sort_by_key(|&triangle| root(triangle));
        let components = Vec::from_iter(by_component.chunk_by(|&a, &b| root(a) == root(b)));
        let groups = mesh.groups(&by_component, &components, self.limit);
        let layers = mesh.layers(&components, &groups, &roots);
        let is_shared = mesh.shared_vertices(&groups);
        let outer_seam = AHashSet::from_iter(&self.seam);

        let (mut pieces, mut parts) = (Vec::new(), vec![Vec::new()]);
        let mut places = vec![0; primitives.iter().map(|it| it.positions.len()).max().unwrap_or(0)];
        let mut is_tagged = vec![false; mesh.positions.len()];
        for group in &groups {
            let (mut tags, corners) = (Tags::default(), || mesh.corners(group));
            for at in corners().filter(|&at| !std::mem::replace(&mut is_tagged[at], true)) {
                let (point, layer) = (point(mesh.positions[at]), layers[roots[at] as usize]);
                tags.seam.extend((is_shared[at] || outer_seam.contains(&point)).then_some(point));
                tags.bases.extend((layer.union(Layer::BASE) == layer).then_some(point));
                tags.overlays.extend((layer.union(Layer::OVERLAY) == layer).then_some(point));
            }
            corners().for_each(|at| is_tagged[at] = false);
            let (numbers, own) = mesh.piece(group, &mut places).unzip();
            let mut put = |bytes: Vec<u8>| {
                let digest = Digest::of(&bytes);
                parts.push(bytes);
                digest
            };
            let shape = Shape::new(vec![own], &mut put);
            let (has_seam, tags) = (!tags.seam.is_empty(), Handle::new(put(codec::encode(&tags))));
            pieces.push(SplitPiece { shape, tags, has_seam, primitives: numbers });
        }
        parts[0] = codec::encode(&pieces);
        Ok(parts)
    }
}
