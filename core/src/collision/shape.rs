//! Triangles with a tree over them, which any number of objects and bodies share.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use glam::{DAffine3, DVec3, Vec3};

use super::box_tree::relative;
use super::bvh::{Aabb, Bvh, Effort};
use super::{CollisionError, HeightTile};
use crate::Bounds;
use crate::asset::Mesh;

/// The triangles of a leaf, which take one SIMD test.
const LEAF_TRIANGLES: usize = 4;

/// Shapes up to this size are the pieces of kits, which are placed often and are worth a better tree.
const MAX_THOROUGH_TRIANGLES: usize = 4096;

/// How far a vertex may be from its shape's origin, along each axis.
const MAX_COORDINATE: f32 = 1e12;

/// Triangles that can be hit, in a space of their own.
///
/// Clones share the triangles. They are equal to each other and to no other shape, so a shape can
/// be the key under which a physics library's copy of it is kept.
#[derive(Clone)]
pub struct Shape(pub(super) Arc<ShapeData>);

pub(super) struct ShapeData {
    pub(super) bvh: Bvh,
    geometry: Geometry,
    bounds: Bounds,
    /// The vertices and the tree are relative to this point, so that their precision depends only
    /// on the shape's size.
    pub(super) centre: DVec3,
    /// The side of the grid that the baker has rounded the vertices to, or zero.
    pub(super) grid_step: f32,
}

enum Geometry {
    Mesh {
        vertices: Vec<Vec3>,
        leaves: Vec<[[u32; 3]; LEAF_TRIANGLES]>,
        /// For each leaf, a bit for each triangle whose back is a front too.
        double_sided: Vec<u8>,
    },
    Heights(HeightTile),
}

/// The triangles of a shape that is being made.
#[derive(Default)]
pub(super) struct ShapeBuilder {
    vertices: Vec<DVec3>,
    triangles: Vec<Triangle>,
    grid_step: f32,
}

#[derive(Clone, Copy)]
struct Triangle {
    corners: [u32; 3],
    is_double_sided: bool,
}

impl Shape {
    /// The most triangles that [`new`](Self::new) takes, and the most vertices.
    pub const MAX_TRIANGLES: usize = 1 << 25;

    /// A shape of triangles, with three indices for each. Rays and spheres hit both sides. Only the
    /// front, from which the corners run counter-clockwise, can be ground.
    ///
    /// # Errors
    /// If there are no triangles or too many, an index is out of range, or a coordinate is not a
    /// number or beyond 10¹².
    pub fn new(vertices: &[Vec3], indices: &[u32]) -> Result<Self, CollisionError> {
        Self::check(vertices, indices).map_err(CollisionError::Shape)?;
        let triangle = |&corners| Triangle { corners, is_double_sided: false };
        let builder = ShapeBuilder {
            vertices: vertices.iter().map(|vertex| vertex.as_dvec3()).collect(),
            triangles: indices.as_chunks().0.iter().map(triangle).collect(),
            grid_step: 0.0,
        };
        Ok(builder.finish())
    }

    /// A box between two opposite corners.
    ///
    /// # Errors
    /// If a coordinate is not a number or beyond 10¹².
    pub fn cuboid(corner: Vec3, opposite: Vec3) -> Result<Self, CollisionError> {
        const SIDES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        Self::check(&[corner, opposite], &[0; 3]).map_err(CollisionError::Shape)?;
        let ends = [corner.min(opposite), corner.max(opposite)];
        let vertices: [Vec3; 8] = std::array::from_fn(|at| {
            Vec3::new(ends[at & 1].x, ends[at >> 1 & 1].y, ends[at >> 2].z)
        });
        Self::new(&vertices, SIDES.map(|[a, b, c, d]| [a, b, c, a, c, d]).as_flattened())
    }

    /// The shape of a baked mesh's finest LOD.
    ///
    /// # Errors
    /// If the mesh fails its [check](Mesh::check).
    pub fn of_mesh(mesh: &Mesh) -> Result<Self, CollisionError> {
        mesh.check().map_err(CollisionError::Shape)?;
        let mut builder = ShapeBuilder { grid_step: mesh.grid_step, ..ShapeBuilder::default() };
        // Vertices that differ only in their normals or colours become one.
        let mut by_cell = AHashMap::new();
        let mut weld = |index: u32| {
            let cell = mesh.vertices[index as usize].cell();
            *by_cell.entry(cell).or_insert_with(|| {
                let offset = cell.as_dvec3() * f64::from(mesh.grid_step);
                builder.vertices.push(mesh.grid_origin.as_dvec3() + offset);
                builder.vertices.len() as u32 - 1
            })
        };
        let mut parts = mesh.lods[0].parts.clone();
        parts.sort_by_key(|part| part.first_index);
        let mut done = 0;
        for part in parts {
            // Parts may overlap, which must not multiply the triangles.
            let start = done.max(part.first_index as usize);
            done = done.max(part.first_index as usize + part.index_count as usize);
            let is_double_sided = mesh.materials[part.material as usize].double_sided;
            let triangles = mesh.indices[start..done].as_chunks::<3>().0.iter();
            builder.triangles.extend(
                triangles.map(|it| Triangle { corners: it.map(&mut weld), is_double_sided }),
            );
        }
        Ok(builder.finish())
    }

    pub(crate) fn of_heights(mut tile: HeightTile) -> Self {
        let (bvh, bounds) = tile.build();
        let (centre, geometry) = (tile.centre(), Geometry::Heights(tile));
        Self(Arc::new(ShapeData { bvh, geometry, bounds, centre, grid_step: 0.0 }))
    }

    /// Checks triangles as [`new`](Self::new) does.
    pub(crate) fn check(vertices: &[Vec3], indices: &[u32]) -> Result<(), &'static str> {
        let in_range = |vertex: &Vec3| vertex.abs().cmple(Vec3::splat(MAX_COORDINATE)).all();
        if indices.is_empty() || !indices.len().is_multiple_of(3) {
            Err("its indices do not make one or more whole triangles")
        } else if vertices.len().max(indices.len() / 3) > Self::MAX_TRIANGLES {
            Err("it has more than 33,554,432 triangles or vertices")
        } else if indices.iter().any(|&index| index as usize >= vertices.len()) {
            Err("an index is out of range")
        } else if !vertices.iter().all(in_range) {
            Err("a coordinate is not a number, or is beyond 1e12")
        } else {
            Ok(())
        }
    }

    /// The box around the triangles, in the shape's own space.
    pub fn bounds(&self) -> Bounds {
        self.0.bounds
    }

    /// Copies out the vertices, in the shape's own space, and the triangles between them.
    pub fn to_triangles(&self) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let mut copy = ShapeBuilder::default();
        copy.append(self, DAffine3::IDENTITY, Bounds::EVERYWHERE);
        copy.into_triangles(DVec3::ZERO)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let geometry = match &self.0.geometry {
            Geometry::Mesh { vertices, leaves, double_sided } => {
                size_of_val(&vertices[..]) + size_of_val(&leaves[..]) + double_sided.len()
            }
            Geometry::Heights(tile) => tile.memory_bytes(),
        };
        size_of::<ShapeData>() + self.0.bvh.memory_bytes() + geometry
    }
}

impl ShapeData {
    /// Like [`packets`](Self::packets), with the corners' positions relative to the centre.
    #[inline(always)]
    pub(super) fn corners_in(&self, leaf: usize, mut visit: impl FnMut(&[[Vec3; 3]; 4], u8)) {
        match &self.geometry {
            Geometry::Mesh { vertices, leaves, double_sided } => {
                visit(&gather(leaves[leaf], |at| vertices[at as usize]), double_sided[leaf]);
            }
            Geometry::Heights(tile) => {
                tile.packets(leaf, |triangles| visit(&gather(triangles, |at| tile.vertex(at)), 0));
            }
        }
    }

    /// Visits a leaf's triangles four at a time, with a bit for each that is double-sided. Some may
    /// be repeated or have no area.
    fn packets(&self, leaf: usize, mut visit: impl FnMut([[u32; 3]; 4], u8)) {
        match &self.geometry {
            Geometry::Mesh { leaves, double_sided, .. } => visit(leaves[leaf], double_sided[leaf]),
            Geometry::Heights(tile) => tile.packets(leaf, |triangles| visit(triangles, 0)),
        }
    }

    /// A triangle's corners, relative to the centre.
    fn corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|at| match &self.geometry {
            Geometry::Mesh { vertices, .. } => vertices[at as usize],
            Geometry::Heights(tile) => tile.vertex(at),
        })
    }
}

/// `array::map` would not be inlined here.
#[inline(always)]
fn gather([a, b, c, d]: [[u32; 3]; 4], vertex: impl Fn(u32) -> Vec3) -> [[Vec3; 3]; 4] {
    let corners = |[a, b, c]: [u32; 3]| [vertex(a), vertex(b), vertex(c)];
    [corners(a), corners(b), corners(c), corners(d)]
}

impl ShapeBuilder {
    /// Adds those of a shape's triangles whose boxes overlap `region` after a transform. They keep
    /// their fronts, even if the transform mirrors.
    pub(super) fn append(&mut self, shape: &Shape, transform: DAffine3, region: Bounds) {
        let (shape, linear) = (&*shape.0, transform.matrix3);
        let order = if linear.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        let scale = linear.to_cols_array_2d().map(|axis| DVec3::from(axis).length());
        self.grid_step =
            self.grid_step.max(shape.grid_step * DVec3::from(scale).max_element() as f32);

        // Without a finite region and an inverse, every leaf is looked at.
        let own = region.intersection(shape.bounds.transformed(transform));
        let own = Some(own.transformed(transform.inverse())).filter(|own| own.is_valid());
        let margin = shape.bounds.size().max_element() * 1e-6;
        let own = own.unwrap_or(shape.bounds).grown(margin);

        let (mut numbers, mut in_leaf) = (AHashMap::new(), AHashSet::new());
        shape.bvh.overlapping(relative(own, shape.centre), |leaf| {
            in_leaf.clear();
            shape.packets(leaf, |triangles, double_sided| {
                for (lane, corners @ [a, b, c]) in triangles.into_iter().enumerate() {
                    let place = |it: Vec3| transform.transform_point3(shape.centre + it.as_dvec3());
                    let points = shape.corners(corners).map(place);
                    let is_wanted = Bounds::around(points).overlaps(region);
                    if is_wanted && a != b && b != c && c != a && in_leaf.insert(corners) {
                        let corners = order.map(|at| {
                            *numbers.entry(corners[at]).or_insert_with(|| {
                                self.vertices.push(points[at]);
                                self.vertices.len() as u32 - 1
                            })
                        });
                        let is_double_sided = double_sided >> lane & 1 != 0;
                        self.triangles.push(Triangle { corners, is_double_sided });
                    }
                }
            });
        });
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    /// The box around the vertices, or the origin if there are none.
    pub(super) fn bounds(&self) -> Bounds {
        let origin = self.vertices.is_empty().then_some(DVec3::ZERO);
        Bounds::around(self.vertices.iter().copied().chain(origin))
    }

    /// The vertices relative to `origin`, and the triangles between them.
    pub(super) fn into_triangles(self, origin: DVec3) -> (Vec<Vec3>, Vec<[u32; 3]>) {
        let vertices = self.vertices.iter().map(|&vertex| (vertex - origin).as_vec3());
        (vertices.collect(), self.triangles.iter().map(|triangle| triangle.corners).collect())
    }

    pub(super) fn finish(self) -> Shape {
        let bounds = self.bounds();
        let centre = bounds.centre();
        let vertices = Vec::from_iter(self.vertices.iter().map(|&it| (it - centre).as_vec3()));
        let box_of = |it: &Triangle| Aabb::of_triangle(it.corners.map(|at| vertices[at as usize]));
        let is_small = self.triangles.len() <= MAX_THOROUGH_TRIANGLES;
        let effort = if is_small { Effort::Thorough } else { Effort::Quick };
        let (bvh, order) =
            Bvh::with_effort(self.triangles.iter().map(box_of), LEAF_TRIANGLES, effort);
        let leaf = |indices: &[u32]| {
            let triangles: [Triangle; LEAF_TRIANGLES] =
                std::array::from_fn(|lane| self.triangles[indices[lane % indices.len()] as usize]);
            let bits =
                triangles.iter().rfold(0, |bits, it| bits << 1 | u8::from(it.is_double_sided));
            (triangles.map(|triangle| triangle.corners), bits)
        };
        let (leaves, double_sided) = order.chunks(LEAF_TRIANGLES).map(leaf).unzip();
        let geometry = Geometry::Mesh { vertices, leaves, double_sided };
        Shape(Arc::new(ShapeData { bvh, geometry, bounds, centre, grid_step: self.grid_step }))
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Shape {}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Shape").field("bounds", &self.0.bounds).finish_non_exhaustive()
    }
}
