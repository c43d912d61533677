//! Finds the open border of a mesh, where it may meet others.

use ahash::AHashSet;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Parts;
use crate::scene::Shape;
use crate::tasks::{Estimate, Graph};
use crate::workspace::codec::{self, pods};
use crate::{BakeError, Primitive};

/// A position in a mesh, as bits to hash and compare.
pub(crate) type Point = [u32; 3];

pub(super) fn point(position: Vec3) -> Point {
    // Adding zero makes negative zero positive.
    bytemuck::cast(position + 0.0)
}

/// Its one part is a [`Rim`].
#[derive(Serialize, Deserialize)]
pub(crate) struct RimStep(pub(crate) Shape);

/// The edges with a triangle on one side only, sorted, and each in its triangle's direction.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rim(#[serde(with = "pods")] pub(crate) Vec<[Point; 2]>);

impl RimStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let Shape { triangles, bytes, .. } = self.0;
        Estimate {
            microseconds: 5 + triangles as u64 / 10,
            memory_bytes: (2 * bytes + 40 * triangles) as u64,
        }
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let (primitives, mut open) = (graph.get(self.0.geometry)?.into_finest(), AHashSet::new());
        for triangle in primitives.iter().flat_map(Primitive::triangles) {
            let [a, b, c] = triangle.map(point);
            for [from, to] in [[a, b], [b, c], [c, a]] {
                if from != to && !open.remove(&[to, from]) {
                    open.insert([from, to]);
                }
            }
        }
        let mut edges = Vec::from_iter(open);
        edges.sort_unstable();
        Ok(vec![codec::encode(&Rim(edges))])
    }
}
