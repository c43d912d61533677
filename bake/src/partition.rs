//! Sorts boxes into an octree or a quadtree.

use std::ops::Range;

use farfield_core::{Bounds, NodeId, ObjectId};
use glam::{BVec3, DVec3};

/// Objects at one point can never be told apart, so cells stop shrinking after this many halvings.
const MAX_HALVINGS: i32 = 48;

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
    partition_weighted(boxes, |_| 1, options)
}

/// Like [`partition`], with each object counting as `weight` objects.
pub(crate) fn partition_weighted(
    boxes: &[Bounds],
    weight: impl Fn(ObjectId) -> usize,
    options: &PartitionOptions,
) -> Vec<Cell> {
    if boxes.is_empty() {
        return Vec::new();
    }
    let cell = |parent, objects: Vec<ObjectId>| {
        let bounds = objects.iter().map(|id| boxes[id.index()]).fold(Bounds::EMPTY, Bounds::union);
        Cell { parent, children: 0..0, bounds, objects }
    };
    let mut cells = vec![cell(None, (0..boxes.len() as u32).map(ObjectId).collect())];
    let splitter = Splitter::new(boxes, options, cells[0].bounds);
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
}

impl<'a> Splitter<'a> {
    fn new(boxes: &'a [Bounds], options: &'a PartitionOptions, all: Bounds) -> Self {
        let axes = DVec3::from(BVec3::new(true, options.tree == Tree::Octree, true));
        let root = Cube { min: all.min, side: (all.size() * axes).max_element() };
        Self { boxes, options, axes, root }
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
            let mut octants: [Vec<ObjectId>; 8] = Default::default();
            objects.retain(|&id| {
                self.octant(cube, self.boxes[id.index()]).map(|at| octants[at].push(id)).is_none()
            });
            let filled = octants.into_iter().enumerate().filter(|(_, held)| !held.is_empty());
            let mut children = Vec::from_iter(filled.map(|(at, held)| (cube.child(at), held)));
            if children.len() != 1 || !objects.is_empty() {
                return children;
            }
            (cube, *objects) = children.remove(0);
        }
        Vec::new()
    }

    fn octant(&self, cube: Cube, object: Bounds) -> Option<usize> {
        let beyond = (object.centre() - cube.min) * self.axes;
        let octant = beyond.cmpge(DVec3::splat(cube.side / 2.0)).bitmask() as usize;
        let child = cube.child(octant);
        let reach = (object.centre() - child.min - child.side / 2.0).abs() + object.size() / 2.0;
        let contained = (reach * self.axes).max_element() <= child.side;
        (contained || self.options.assignment == Assignment::Centre).then_some(octant)
    }
}

impl Cube {
    fn child(self, octant: usize) -> Self {
        let corner = DVec3::from([1, 2, 4].map(|bit| f64::from(octant & bit != 0)));
        Self { min: self.min + corner * self.side / 2.0, side: self.side / 2.0 }
    }
}
