//! Sorts boxes into an octree or a quadtree.

use std::collections::BTreeMap;
use std::ops::Range;

use farfield_core::{Bounds, NodeId, ObjectId};
use glam::{BVec3, DVec3, I64Vec3};

/// Objects at one point can never be told apart, so cells stop shrinking after this many halvings.
const MAX_HALVINGS: i32 = 48;

/// A bake's cells lie on the world's grid if the objects weigh as much as this many full cells. Fewer
/// are quick to redo, and cells that fit their bounds suit them better.
const MIN_CELLS_ON_GRID: usize = 32;

/// The axes along which a cell splits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tree {
    /// A cell splits along all three axes. Cells are cubes, so a flat world still splits as a
    /// quadtree does.
    #[default]
    Octree,
    /// A cell splits along X and Z only.
    Quadtree,
}

/// Which cell an object goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assignment {
    /// An object goes to the leaf that holds its centre, however large the object is.
    Centre,
    /// An object goes to the smallest cell that contains it once the cell is grown to twice its
    /// side. An object that fits in no such child stays in the parent.
    #[default]
    Loose,
}

/// How [`partition`] divides space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartitionOptions {
    /// The axes along which cells split. The default is [`Tree::Octree`].
    pub tree: Tree,
    /// Which cell an object goes to. The default is [`Assignment::Loose`].
    pub assignment: Assignment,
    /// A cell with more objects than this splits. The default is 128.
    pub cell_objects: usize,
    /// A cell that is wider than this many metres splits too, if it has several objects. The
    /// default is infinity.
    pub cell_metres: f64,
}

impl Default for PartitionOptions {
    fn default() -> Self {
        let (tree, assignment) = Default::default();
        Self { tree, assignment, cell_objects: 128, cell_metres: f64::INFINITY }
    }
}

/// A node of a partition.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cell {
    /// The parent cell, or `None` for the root.
    pub parent: Option<NodeId>,
    /// The indices of the cell's children in the list of cells.
    pub children: Range<usize>,
    /// The box around its objects and all beneath it.
    pub bounds: Bounds,
    /// The objects that the cell holds itself, as indices into the list of boxes.
    pub objects: Vec<ObjectId>,
}

/// Sorts objects into a tree by their boxes. The cells come in level order, the root first.
///
/// No cell is empty, and none merely leads to a single child. Without objects there are no cells.
///
/// ```
/// use farfield_bake::{PartitionOptions, partition};
/// use farfield_core::{Bounds, glam::DVec3};
///
/// let plots = (0..400).map(|plot| DVec3::new(f64::from(plot % 20), 0.0, f64::from(plot / 20)));
/// let houses: Vec<Bounds> = plots.map(|min| Bounds { min, max: min + 0.5 }).collect();
/// let cells = partition(&houses, &PartitionOptions::default());
/// assert_eq!(cells[0].children, 1..5);
/// assert!(cells[1..].iter().all(|quarter| quarter.objects.len() == 100));
/// ```
pub fn partition(boxes: &[Bounds], options: &PartitionOptions) -> Vec<Cell> {
    sort_into_cells(boxes, |_| 1, options, false)
}

/// Like [`partition`], with each object counting as `weight` objects.
///
/// In a large scene, each cell's side is a power of two and its corner is a multiple of that. A
/// change to one object then alters only the cells above it and those beside it, and shifts none.
pub(crate) fn partition_for_bake(
    boxes: &[Bounds],
    weight: impl Fn(ObjectId) -> usize,
    options: &PartitionOptions,
) -> Vec<Cell> {
    let total: usize = (0..boxes.len() as u32).map(ObjectId).map(&weight).sum();
    sort_into_cells(boxes, weight, options, total / MIN_CELLS_ON_GRID >= options.cell_objects)
}

fn sort_into_cells(
    boxes: &[Bounds],
    weight: impl Fn(ObjectId) -> usize,
    options: &PartitionOptions,
    is_on_grid: bool,
) -> Vec<Cell> {
    if boxes.is_empty() {
        return Vec::new();
    }
    let cell = |parent, objects: Vec<ObjectId>| {
        let bounds = objects.iter().map(|id| boxes[id.index()]).fold(Bounds::EMPTY, Bounds::union);
        Cell { parent, children: 0..0, bounds, objects }
    };
    let mut cells = vec![cell(None, (0..boxes.len() as u32).map(ObjectId).collect())];
    let splitter = Splitter::new(boxes, options, cells[0].bounds, is_on_grid);
    let mut cubes = vec![splitter.root];
    let mut next = 0;
    while next < cells.len() {
        let first = cells.len();
        let crowded =
            cells[next].objects.iter().map(|&id| weight(id)).sum::<usize>() > options.cell_objects;
        for (cube, objects) in splitter.split(cubes[next], crowded, &mut cells[next].objects) {
            cubes.push(cube);
            cells.push(cell(Some(NodeId(next as u32)), objects));
        }
        cells[next].children = first..cells.len();
        next += 1;
    }
    cells
}

#[derive(Clone, Copy)]
struct Cube {
    min: DVec3,
    side: f64,
}

struct Splitter<'a> {
    boxes: &'a [Bounds],
    options: &'a PartitionOptions,
    /// A mask that is one along the axes that split, and zero along any other.
    axes: DVec3,
    root: Cube,
    is_on_grid: bool,
}

impl<'a> Splitter<'a> {
    fn new(
        boxes: &'a [Bounds],
        options: &'a PartitionOptions,
        all: Bounds,
        is_on_grid: bool,
    ) -> Self {
        let axes = DVec3::from(BVec3::new(true, options.tree == Tree::Octree, true));
        let mut root = Cube { min: all.min, side: (all.size() * axes).max_element() };
        if is_on_grid && root.side > 0.0 {
            let half = root.side.log2().ceil().exp2();
            root = Cube { min: (all.min / half).floor() * half, side: 2.0 * half };
        }
        Self { boxes, options, axes, root, is_on_grid }
    }

    /// Moves objects out into children, if their cell is to split.
    fn split(
        &self,
        mut cube: Cube,
        crowded: bool,
        objects: &mut Vec<ObjectId>,
    ) -> Vec<(Cube, Vec<ObjectId>)> {
        while objects.len() > 1
            && (crowded || cube.side > self.options.cell_metres)
            && cube.side > self.root.side * 0.5_f64.powi(MAX_HALVINGS)
        {
            let (axes, mut octants) = (self.axes_for(cube, objects), BTreeMap::<_, Vec<_>>::new());
            objects.retain(|&id| {
                let octant = self.octant(cube, axes, self.boxes[id.index()]);
                octant.map(|at| octants.entry([at.z, at.y, at.x]).or_default().push(id)).is_none()
            });
            let child =
                |([z, y, x], held): ([i64; 3], Vec<_>)| (cube.child(I64Vec3::new(x, y, z)), held);
            let mut children = Vec::from_iter(octants.into_iter().map(child));
            if children.len() != 1 || !objects.is_empty() {
                return children;
            }
            (cube, *objects) = children.remove(0);
        }
        Vec::new()
    }

    /// The grid's planes may run through flat ground, which must not become two layers of cells. So
    /// a cell on the grid splits along Y only if its objects would not fit in one child's height.
    fn axes_for(&self, cube: Cube, objects: &[ObjectId]) -> DVec3 {
        let centres = objects.iter().map(|id| self.boxes[id.index()].centre());
        let is_flat = self.is_on_grid && Bounds::around(centres).size().y < cube.side / 2.0;
        if is_flat { self.axes.with_y(0.0) } else { self.axes }
    }

    /// The child that an object goes to, in steps of a child's side from the cube's corner. On the
    /// grid it may be above or beneath the cube, whose height meant nothing while it was flat.
    fn octant(&self, cube: Cube, axes: DVec3, object: Bounds) -> Option<I64Vec3> {
        let steps = ((object.centre() - cube.min) * axes / (cube.side / 2.0)).floor();
        let within = steps.clamp(DVec3::ZERO, DVec3::ONE);
        let octant = if self.is_on_grid { within.with_y(steps.y) } else { within }.as_i64vec3();
        let child = cube.child(octant);
        let offset = (object.centre() - child.min - child.side / 2.0).abs() * axes;
        let contained = ((offset + object.size() / 2.0) * self.axes).max_element() <= child.side;
        (contained || self.options.assignment == Assignment::Centre).then_some(octant)
    }
}

impl Cube {
    fn child(self, octant: I64Vec3) -> Self {
        Self { min: self.min + octant.as_dvec3() * self.side / 2.0, side: self.side / 2.0 }
    }
}
