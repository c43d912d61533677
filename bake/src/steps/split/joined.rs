//! All primitives of a mesh as one list of triangles, and how that falls into groups.

use std::ops::Range;

use farfield_core::Bounds;
use glam::{Vec3, Vec3A};

use crate::Primitive;
use crate::steps::probe::nearest_bases;
use crate::surface::{Layer, PROBES, Probe, is_open_sheet};

/// Components are probed in batches of this many, which bounds the memory for a mesh of leaves.
const PROBED_AT_ONCE: usize = 1 << 14;

/// The triangles of all primitives, with their vertices numbered through.
pub(super) struct Joined<'a> {
    primitives: &'a [Primitive],
    /// The number of each primitive's first triangle.
    first_triangles: Vec<usize>,
    pub(super) positions: Vec<Vec3>,
    /// Each corner is the first vertex at its position.
    pub(super) triangles: Vec<[u32; 3]>,
}

/// Triangles that stay together, as a range of a list, and a point of them.
type Lump = (Vec3, Range<u32>);

impl<'a> Joined<'a> {
    pub(super) fn new(primitives: &'a [Primitive]) -> Self {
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

    pub(super) fn corners(&self, triangles: &[u32]) -> impl Iterator<Item = usize> {
        triangles
            .iter()
            .flat_map(|&triangle| self.triangles[triangle as usize])
            .map(|at| at as usize)
    }

    /// Divides the triangles into sorted groups of at most `limit`, each compact in space. Components,
    /// such as the houses of a merged town, stay whole if they fit. They are the runs of `all`.
    pub(super) fn groups(&self, all: &[u32], components: &[&[u32]], limit: usize) -> Vec<Vec<u32>> {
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
    pub(super) fn shared_vertices(&self, groups: &[Vec<u32>]) -> Vec<bool> {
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
    pub(super) fn layers(
        &self,
        components: &[&'a [u32]],
        groups: &[Vec<u32>],
        roots: &[u32],
    ) -> Vec<Layer> {
        let mut layers = vec![Layer::default(); roots.len()];
        let points = |component: &'a [u32]| component.iter().map(|&triangle| self.points(triangle));
        let is_open =
            |it: &&'a [u32]| is_open_sheet(points(it).map(|[a, b, c]| (b - a).cross(c - a)));
        let mut open = Vec::from_iter(
            components.iter().copied().filter(|it| components.len() > 1 && is_open(it)),
        );
        if open.is_empty() {
            return layers;
        }
        // In this order, both the triangles and the batches are compact in space.
        let (order, mut ranks) = (groups.concat(), vec![0; self.triangles.len()]);
        (0_u32..).zip(&order).for_each(|(rank, &triangle)| ranks[triangle as usize] = rank);
        open.sort_unstable_by_key(|component| ranks[component[0] as usize]);
        for batch in open.chunks(PROBED_AT_ONCE) {
            let (mut probes, mut ranges) = (Vec::new(), Vec::new());
            for &component in batch {
                let bounds = Bounds::around(points(component).flatten().map(Vec3::as_dvec3));
                let first = probes.len();
                probes.extend(Probe::spread_over(
                    points(component),
                    bounds.size().max_element() as f32,
                ));
                ranges.push(first..probes.len());
            }
            let found = nearest_bases(order.iter().map(|&triangle| self.points(triangle)), &probes);
            for (overlay, own) in batch.iter().zip(ranges) {
                let bases = found[own].iter().flatten().map(|&at| (order[at], Layer::BASE));
                if bases.clone().count() * 2 > PROBES {
                    for (triangle, layer) in bases.chain([(overlay[0], Layer::OVERLAY)]) {
                        let root = roots[self.triangles[triangle as usize][0] as usize] as usize;
                        layers[root] = layers[root].union(layer);
                    }
                }
            }
        }
        layers
    }

    /// The primitives of a group, each with the number of the one that it comes from. `places` is
    /// scratch space, which is all zeros before and after.
    pub(super) fn piece(
        &self,
        group: &[u32],
        places: &mut [u32],
    ) -> impl Iterator<Item = (usize, Primitive)> {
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
