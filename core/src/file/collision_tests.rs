//! Damaged worlds give errors to collision and to keys, or answers that are in range.

use std::io::Cursor;

use farfield_jobs::Jobs;
use fastrand::Rng;
use glam::{DAffine3, DVec3, Vec3};

use super::colliders::ColliderIndex;
use super::header::{Header, Kind};
use super::sections::Sections;
use super::test_files::{damage_and_rewrite, damaged_files, triangle};
use super::*;
use crate::asset::{Asset, Material};
use crate::collision::{CollisionScene, Ray};
use crate::{Bounds, ObjectId, Placement};

/// Returns how many of some rays hit, unless the file is refused.
fn query(file: Vec<u8>, jobs: &Jobs) -> Result<usize, FileError> {
    let (world, mut scene) = (World::from_source(file)?, CollisionScene::new());
    world.read_keys()?;
    let read = world.read_collision(jobs)?;
    scene.add_placement(&read, Placement::default()).unwrap();
    scene.triangles_within(Bounds::around([DVec3::ZERO]).grown(2.0), u32::MAX);
    _ = read.body_of(ObjectId(0));
    let ray = |at| Ray::new(DVec3::new(f64::from(at) + 0.3, 50.0, 0.3), DVec3::NEG_Y);
    let hits = (0..8).filter_map(|at| scene.cast(&ray(at).with_radius(f64::from(at % 2) / 10.0)));
    let checked = hits.inspect(|hit| {
        assert!(hit.position.is_finite() && hit.normal.is_normalized(), "{hit:?}");
        assert!(hit.object().unwrap().0 < world.info().objects);
    });
    Ok(checked.count())
}

/// Four objects, each with a collider two metres from the last.
fn write(change: impl FnOnce(&mut Hierarchy)) -> Result<Vec<u8>, FileError> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WorldWriter::new(&mut file)?;
    let mesh = PackedAsset::new(&Asset::Mesh(triangle(1.0, Material::default())))?;
    let placed = PlacedMesh::new(writer.add(mesh, Role::Source)?, DAffine3::IDENTITY);
    let mut hierarchy = Hierarchy { nodes: vec![HierarchyNode::default()], ..Hierarchy::default() };
    hierarchy.colliders.meshes.push((Vec3::AXES.into(), vec![0, 1, 2]));
    for object in (0..4).map(ObjectId) {
        let position = DVec3::X * 2.0 * f64::from(object.0);
        hierarchy.nodes[0].objects.push((object, placed));
        hierarchy.objects.push(ObjectInfo::new("hut", 0));
        hierarchy.key_sources.push(KeySource::new(KeyScope::default(), position, position));
        hierarchy.colliders.placed.push(Collider::new(
            object,
            0,
            DAffine3::from_translation(position),
        ));
    }
    change(&mut hierarchy);
    writer.finish(&hierarchy)?;
    Ok(file.into_inner())
}

#[test]
fn damaged_meshes_instances_and_heights_are_refused_or_harmless() {
    let jobs = Jobs::new(1);
    let files = damaged_files().take(1200);
    let refused = files.map(|(file, _)| query(file, &jobs)).filter(Result::is_err).count();
    assert!((200..1100).contains(&refused), "{refused}");
}

#[test]
fn damaged_colliders_and_keys_are_refused_or_harmless() {
    let (sound, jobs) = (write(|_| {}).unwrap(), Jobs::new(1));
    assert_eq!(query(sound.clone(), &jobs).unwrap(), 4);
    let top = bytemuck::pod_read_unaligned::<Header>(&sound[..size_of::<Header>()]).top;
    let world = World::from_source(sound.clone()).unwrap();
    let chunk = world.top.colliders.unwrap();
    let index = ColliderIndex::decode(Sections(&world.read_chunk(&chunk).unwrap())).unwrap();
    let paths = [
        vec![top, chunk],
        vec![top, chunk, index.meshes[0].chunk],
        vec![top, chunk, index.pages[0].chunk],
        vec![top, world.top.catalog[0]],
    ];
    let is_refused = |&seed: &u64| {
        let (mut file, rng) = (sound.clone(), &mut Rng::with_seed(seed));
        damage_and_rewrite(&mut file, Kind::World, &paths[seed as usize % 4], rng);
        let mut refused = false;
        let allocated = allocation_counter::measure(|| refused = query(file, &jobs).is_err());
        assert!(allocated.bytes_max < 1 << 20, "{} bytes were allocated", allocated.bytes_max);
        refused
    };
    let refused = (0..1200).filter(is_refused).count();
    assert!((200..1100).contains(&refused), "{refused}");
}

#[test]
fn colliders_and_keys_that_could_not_be_read_are_not_written() {
    let changes: [fn(&mut Hierarchy); 6] = [
        |it| it.colliders.placed[0].object = ObjectId(4),
        |it| it.colliders.placed[0].mesh = 1,
        |it| it.colliders.placed[0].world_from_mesh.translation.x = 1e20,
        |it| it.colliders.placed[0].world_from_mesh = DAffine3::NAN,
        |it| it.colliders.meshes[0].1[0] = 3,
        |it| it.key_sources.truncate(3),
    ];
    assert!(changes.iter().all(|change| matches!(write(change), Err(FileError::Unwritable(_)))));
}
