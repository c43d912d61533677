use std::io::{self, Cursor};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DAffine3, DQuat, DVec3};

use super::test_files::{triangle, valid_file};
use super::*;
use crate::ObjectId;
use crate::asset::{Asset, Material};

/// Counts its reads.
struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl Source for Counted {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }
}

#[test]
fn a_model_takes_a_few_reads_and_shares_what_another_holds() {
    let reads = Arc::new(AtomicUsize::new(0));
    let world = World::from_source(Counted(valid_file(), reads.clone())).unwrap();
    let read = |object| {
        reads.store(0, Ordering::Relaxed);
        (world.read_model(ObjectId(object)).unwrap().unwrap(), reads.load(Ordering::Relaxed))
    };
    // The index's page, the subtree, the node's list, the mesh and its texture.
    let (first, count) = read(4);
    assert_eq!(count, 5);
    assert!(first.world_from_model.translation.abs_diff_eq(DVec3::X * 8.0, 1e-5));
    assert_eq!(first.model.bounds().max, DVec3::splat(9.0));
    // Objects 4 and 5 have the same texture.
    assert_eq!([read(4).1, read(5).1], [3, 4]);
    drop(first);
    assert_eq!(read(4).1, 5);

    assert_eq!(world.find_model("né").unwrap().unwrap().object, ObjectId(0));
    assert!(world.find_model("").unwrap().is_none());
    assert!(world.read_model(ObjectId(9)).unwrap().is_none());
}

#[test]
fn the_pieces_of_an_object_are_gathered_from_all_its_nodes() {
    let turned = DAffine3::from_rotation_translation(DQuat::from_rotation_y(1.0), DVec3::X * 7e6);
    for first in [turned, turned * DAffine3::from_scale(DVec3::new(1.0, 0.0, 1.0))] {
        let mut file = Cursor::new(Vec::new());
        let mut writer = WorldWriter::new(&mut file).unwrap();
        let mesh = PackedAsset::new(&Asset::Mesh(triangle(1.0, Material::default()))).unwrap();
        let mesh = writer.add(mesh, Role::Source).unwrap();
        // The object is the last of a second page of the index, and all others have no mesh.
        let (object, places) = (ObjectId(5000), [0.0, 3.0, 9.0].map(|x| DVec3::new(x, 1.0, 2.0)));
        let places = places.map(|at| DAffine3::from_translation(at) * first);
        let nodes = (0..3).map(|node| HierarchyNode {
            objects: vec![(object, PlacedMesh::new(mesh, places[node]))],
            children: (node + 1..3).take(1).collect(),
            ..HierarchyNode::default()
        });
        let (nodes, objects) = (nodes.collect(), vec![ObjectInfo::default(); 5001]);
        let undrawn = (0..5000).map(ObjectId).collect();
        writer.finish(&Hierarchy { nodes, objects, undrawn, ..Hierarchy::default() }).unwrap();

        let world = World::from_source(file.into_inner()).unwrap();
        assert!(world.read_model(ObjectId(4999)).unwrap().is_none());
        let placed = world.read_model(object).unwrap().unwrap();
        assert_eq!(placed.model.meshes().len(), 3);
        for ((_, model_from_mesh), place) in placed.model.meshes().zip(places) {
            assert!((placed.world_from_model * model_from_mesh).abs_diff_eq(place, 1e-5));
        }
    }
}
