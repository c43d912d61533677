//! Splits a huge mesh into pieces that stream and simplify on their own.
//!
//! It works on indices and positions alone, so it needs little more memory than the mesh. The
//! vertices on the *seam* between two pieces are locked until both pieces are in the same proxy.

use std::ops::Range;

use ahash::AHashSet;
use farfield_core::Bounds;
use glam::{Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::probe::nearest_bases;
use super::rim::point;
use super::{Parts, Point};
use crate::scene::Shape;
use crate::surface::{Layer, PROBES, Probe, component_roots, is_open_sheet};
use crate::tasks::{Estimate, Graph};
use crate::workspace::codec::{self, pods};
use crate::workspace::{Digest, Handle};
use crate::{BakeError, Primitive};

/// Its first part lists the [`SplitPiece`]s. Then come the geometry and the [`Tags`] of each.
#[derive(Serialize, Deserialize)]
pub(crate) struct SplitStep {
    pub(crate) shape: Shape,
    /// Where the whole mesh meets others.
    #[serde(with = "pods")]
    pub(crate) seam: Vec<Point>,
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

/// The triangles of all primitives, with their vertices numbered through.
struct Joined<'a> {
    primitives: &'a [Primitive],
    /// The number of each primitive's first triangle.
    first_triangles: Vec<usize>,
    positions: Vec<Vec3>,
    /// Each corner is the first vertex at its position.
    triangles: Vec<[u32; 3]>,
}

/// Triangles that stay together, as a range of a list, and a point of them.
type Lump = (Vec3, Range<u32>);

impl SplitStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let Shape { triangles, bytes, .. } = self.shape;
        let memory_bytes = (bytes * 9 / 4 + 56 * triangles) as u64;
        Estimate { microseconds: triangles as u64 / 5, memory_bytes }
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let primitives = graph.get(self.shape.geometry)?.into_finest();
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

impl<'a> Joined<'a> {
    fn new(primitives: &'a [Primitive]) -> Self {
        // Adding zero makes negative zero positive.
        let positions =
            primitives.iter().flat_map(|it| &it.positions).map(|&position| position + 0.0);
        let positions = Vec::from_iter(positions);
        let adapter = meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&positions), 12, 0);
        let ids = meshopt::generate_position_remap(&adapter.expect("positions are packed"));
        let (mut first_triangles, mut first_vertex) = (Vec::new(), 0);
        let mut triangles =
            Vec::with_capacity(primitives.iter().map(|it| it.indices.len() / 3).sum());
        for primitive in primitives {
            first_triangles.push(triangles.len());
            let own = primitive.indices.as_chunks::<3>().0.iter();
            triangles
                .extend(own.map(|triangle| triangle.map(|at| ids[first_vertex + at as usize])));
            first_vertex += primitive.positions.len();
        }
        Self { primitives, first_triangles, positions, triangles }
    }

    fn points(&self, triangle: u32) -> [Vec3; 3] {
        self.triangles[triangle as usize].map(|at| self.positions[at as usize])
    }

    fn corners(&self, triangles: &[u32]) -> impl Iterator<Item = usize> {
        triangles
            .iter()
            .flat_map(|&triangle| self.triangles[triangle as usize])
            .map(|at| at as usize)
    }

    /// Divides the triangles into sorted groups of at most `limit`, each compact in space. Components,
    /// such as the houses of a merged town, stay whole if they fit. They are the runs of `all`.
    fn groups(&self, all: &[u32], components: &[&[u32]], limit: usize) -> Vec<Vec<u32>> {
        let (mut lumps, mut first) = (Vec::<Lump>::new(), 0);
        for component in components {
            let size = if component.len() > limit { 1 } else { limit };
            lumps.reserve(component.len().div_ceil(size));
            for lump in component.chunks(size) {
                lumps.push((self.points(lump[0]).iter().sum(), first..first + lump.len() as u32));
                first += lump.len() as u32;
            }
        }
        let (mut pending, mut groups) = (vec![&mut lumps[..]], Vec::new());
        while let Some(lumps) = pending.pop() {
            let triangles = lumps.iter().flat_map(|(_, range)| range.clone());
            if triangles.clone().nth(limit).is_none() {
                let mut group = Vec::from_iter(triangles.map(|at| all[at as usize]));
                group.sort_unstable();
                groups.push(group);
            } else {
                pending.extend(halves(lumps));
            }
        }
        groups
    }

    /// Whether each vertex is in more than one group.
    fn shared_vertices(&self, groups: &[Vec<u32>]) -> Vec<bool> {
        let count = self.positions.len();
        let (mut owners, mut is_shared) = (vec![u32::MAX; count], vec![false; count]);
        for (number, group) in (0..).zip(groups) {
            for at in self.corners(group) {
                is_shared[at] |= owners[at] < number;
                owners[at] = owners[at].min(number);
            }
        }
        is_shared
    }

    /// Finds the open components that lie on others. Returns the layer of each root.
    fn layers(&self, components: &[&[u32]], groups: &[Vec<u32>], roots: &[u32]) -> Vec<Layer> {
        let mut layers = vec![Layer::default(); roots.len()];
        let (mut probes, mut overlays) = (Vec::new(), Vec::new());
        for component in components.iter().filter(|_| components.len() > 1) {
            let triangles = component.iter().map(|&triangle| self.points(triangle));
            if is_open_sheet(triangles.clone().map(|[a, b, c]| (b - a).cross(c - a))) {
                let bounds = Bounds::around(triangles.clone().flatten().map(Vec3::as_dvec3));
                let first = probes.len();
                probes.extend(Probe::spread_over(triangles, bounds.size().max_element() as f32));
                overlays.push((component[0], first..probes.len()));
            }
        }
        if probes.is_empty() {
            return layers;
        }
        let order = groups.concat();
        let found = nearest_bases(order.iter().map(|&triangle| self.points(triangle)), &probes);
        for (overlay, own) in overlays {
            let bases = found[own].iter().flatten().map(|&at| (order[at], Layer::BASE));
            if bases.clone().count() * 2 > PROBES {
                for (triangle, layer) in bases.chain([(overlay, Layer::OVERLAY)]) {
                    let root = roots[self.triangles[triangle as usize][0] as usize] as usize;
                    layers[root] = layers[root].union(layer);
                }
            }
        }
        layers
    }

    /// The primitives of a group, each with the number of the one that it comes from. `places` is
    /// scratch space, which is all zeros before and after.
    fn piece(&self, group: &[u32], places: &mut [u32]) -> impl Iterator<Item = (usize, Primitive)> {
        let number =
            |at: u32| self.first_triangles.partition_point(|&first| first <= at as usize) - 1;
        group.chunk_by(move |&a, &b| number(a) == number(b)).map(move |triangles| {
            let number = number(triangles[0]);
            let (source, mut used) = (&self.primitives[number], Vec::new());
            let all = source.indices.as_chunks::<3>().0;
            let corners =
                triangles.iter().flat_map(|&at| all[at as usize - self.first_triangles[number]]);
            let indices = Vec::from_iter(corners.map(|vertex| {
                let place = &mut places[vertex as usize];
                if *place == 0 {
                    used.push(vertex);
                    *place = used.len() as u32;
                }
                *place - 1
            }));
            used.iter().for_each(|&vertex| places[vertex as usize] = 0);
            (number, source.with_vertices(&used, indices))
        })
    }
}

/// Splits at the median along the longest axis.
fn halves(lumps: &mut [Lump]) -> [&mut [Lump]; 2] {
    let points = lumps.iter().map(|(at, _)| Vec3A::from(*at));
    let ends = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    let (min, max) = points.fold(ends, |(min, max), at| (min.min(at), max.max(at)));
    let [x, y, z] = [0, 1, 2].map(|next| ((max - min).max_position() + next) % 3);
    let middle = lumps.len() / 2;
    lumps.select_nth_unstable_by(middle, |(a, _), (b, _)| {
        a[x].total_cmp(&b[x]).then_with(|| a[y].total_cmp(&b[y]).then(a[z].total_cmp(&b[z])))
    });
    lumps.split_at_mut(middle).into()
}
