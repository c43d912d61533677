//! The shape of the tree.

use farfield_bake::{Assignment, PartitionOptions, Tree, partition};
use farfield_core::{Bounds, ObjectId};
use glam::DVec3;

use crate::scenes::{hash, lattice};

fn specks(points: impl Iterator<Item = DVec3>) -> Vec<Bounds> {
    points.map(|min| Bounds { min, max: min + 0.1 }).collect()
}

fn options(change: impl FnOnce(&mut PartitionOptions)) -> PartitionOptions {
    let mut options = PartitionOptions::default();
    change(&mut options);
    options
}

#[test]
fn each_object_is_in_one_cell_that_holds_it_and_no_cell_is_idle() {
    let boxes = specks((0..3000).map(|at| {
        DVec3::from([0, 1, 2].map(|axis| f64::from(hash(at, axis) % 1000).powi(3) / 1e6))
    }));
    let cells = partition(&boxes, &options(|options| options.cell_objects = 10));
    let mut owned =
        Vec::from_iter(cells.iter().flat_map(|cell| &cell.objects).map(|id| id.index()));
    owned.sort_unstable();
    assert!(owned.into_iter().eq(0..3000));
    for (index, cell) in cells.iter().enumerate() {
        assert!(cell.children.len() > 1 || !cell.objects.is_empty());
        assert!(!cell.children.is_empty() || cell.objects.len() <= 10);
        assert!(cell.objects.iter().all(|id| cell.bounds.union(boxes[id.index()]) == cell.bounds));
        assert!(
            cells[cell.children.clone()].iter().all(|child| child.parent.unwrap().index() == index)
        );
    }
}

#[test]
fn an_octree_splits_storeys_and_a_quadtree_does_not() {
    let boxes = specks(lattice(10, 1.0).flat_map(|at| [at, at.with_y(9.0)]));
    let children =
        |tree| partition(&boxes, &options(|options| options.tree = tree))[0].children.len();
    assert_eq!([Tree::Octree, Tree::Quadtree].map(children), [8, 4]);
}

#[test]
fn a_straddler_stays_in_the_parent_only_in_loose_cells() {
    let mut boxes = specks(lattice(20, 1.0));
    boxes.push(Bounds { min: DVec3::ZERO, max: DVec3::new(19.0, 0.1, 19.0) });
    let in_root = |assignment| {
        partition(&boxes, &options(|options| options.assignment = assignment))[0].objects.clone()
    };
    assert_eq!([Assignment::Loose, Assignment::Centre].map(in_root), [vec![ObjectId(400)], vec![]]);
}

#[test]
fn wide_cells_split_however_few_objects_they_have() {
    let cells =
        partition(&specks(lattice(8, 10.0)), &options(|options| options.cell_metres = 20.0));
    assert_eq!(cells.len(), 1 + 4 + 16);
}

#[test]
fn objects_at_one_point_share_a_cell() {
    let pile = vec![Bounds { min: DVec3::ONE, max: DVec3::ONE }; 1000];
    assert_eq!(partition(&pile, &PartitionOptions::default()).len(), 1);
    assert_eq!(partition(&[], &PartitionOptions::default()), []);
}
