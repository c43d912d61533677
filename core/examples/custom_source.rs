//! Streams a world out of a game's own archive, with no GPU, and prints what comes and goes.
//!
//! Run it with `cargo run -p farfield-core --example custom_source`.

use std::error::Error;
use std::io::{self, Cursor};
use std::sync::Arc;

use farfield_core::asset::{Asset, Lod, Material, Mesh, Part, Vertex};
use farfield_core::file::{
    Hierarchy, HierarchyNode, ObjectInfo, PackedAsset, PlacedMesh, Role, Source, World, WorldWriter,
};
use farfield_core::glam::{DAffine3, DVec3, U16Vec3, UVec2, Vec3};
use farfield_core::stream::{Loader, MemoryStore, Streamer};
use farfield_core::{Camera, ObjectId, Placement};
use farfield_jobs::Jobs;

/// One file inside an archive that holds many.
struct ArchiveEntry {
    archive: Arc<Vec<u8>>,
    start: u64,
    length: u64,
}

/// This is all that a source needs. It is called on background threads, so it may block.
impl Source for ArchiveEntry {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if offset + buffer.len() as u64 > self.length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.archive.read_at(self.start + offset, buffer)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    drive(|line| println!("{line}"))
}

fn drive(mut tell: impl FnMut(String)) -> Result<(), Box<dyn Error>> {
    let (other_assets, road) = (vec![0; 1000], road()?);
    let (start, length) = (other_assets.len() as u64, road.len() as u64);
    let entry = ArchiveEntry { archive: Arc::new([other_assets, road].concat()), start, length };

    let jobs = Jobs::default();
    // A game with its own renderer implements `Store` over its own buffers instead.
    let mut store = MemoryStore::default();
    let (mut streamer, mut loader) = (Streamer::new(&jobs), Loader::new(&jobs));
    streamer.add_world(World::from_source(entry)?, Placement::default(), &store)?;

    for metres in (0..400).step_by(10) {
        let eye = DVec3::new(metres.into(), 2.0, 0.0);
        let camera = Camera::looking_at(eye, eye + DVec3::X, UVec2::new(1280, 720));
        // A game calls `collect` here, which does not wait.
        loader.wait(&mut streamer);
        streamer.update(&[camera], 1.0 / 60.0, &mut store)?;
        loader.start(&mut streamer);
        for event in streamer.events() {
            tell(format!("{metres:>3} m: {event:?}"));
        }
        streamer.take_failures().try_for_each(Err)?;
    }
    Ok(())
}

/// A world of four milestones, each in a node of its own. `farfield bake` writes real ones.
fn road() -> Result<Vec<u8>, Box<dyn Error>> {
    let mut stone = Mesh::default();
    stone.grid_step = 1.0;
    stone.vertices = U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [255; 4])).into();
    (stone.indices, stone.materials) = (vec![0, 1, 2], vec![Material::default()]);
    stone.lods =
        vec![Lod { error: 0.0, parts: vec![Part { material: 0, first_index: 0, index_count: 3 }] }];

    let mut file = Cursor::new(Vec::new());
    let mut writer = WorldWriter::new(&mut file)?;
    let stone = writer.add(PackedAsset::new(&Asset::Mesh(stone))?, Role::Source)?;
    let mut hierarchy = Hierarchy::default();
    hierarchy.nodes.push(HierarchyNode::default());
    for index in 0..4 {
        let place = DAffine3::from_translation(DVec3::X * 100.0 * f64::from(index));
        let mut node = HierarchyNode::default();
        (node.error, node.objects) = (0.1, vec![(ObjectId(index), PlacedMesh::new(stone, place))]);
        hierarchy.nodes.push(node);
        hierarchy.nodes[0].children.push(index as usize + 1);
        hierarchy.objects.push(ObjectInfo::new("milestone", index.into()));
    }
    writer.finish(&hierarchy)?;
    Ok(file.into_inner())
}

#[test]
fn the_root_and_each_milestone_load_once() {
    let mut lines = Vec::new();
    drive(|line| lines.push(line)).unwrap();
    assert_eq!(lines.iter().filter(|line| line.contains("Loaded")).count(), 5, "{lines:#?}");
}
