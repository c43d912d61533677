//! Damaged worlds give errors: never a panic, a huge allocation, or an index out of range.
//!
//! Checksums catch accidental damage at once, so most cases here damage a chunk's content and then
//! give it a valid checksum, as a faulty writer would.

use glam::DVec3;

use super::chunk::PackedChunk;
use super::header::{Header, Kind};
use super::test_files::{damaged_files, paths, valid_file};
use super::{ObjectInfo, World};
use crate::ObjectId;
use crate::asset::Asset;

/// Reads everything in a file and checks the results. Returns the world if it opens, and whether
/// every read succeeded.
fn read_all(file: Vec<u8>) -> Option<(World, bool)> {
    let (mut world, mut whole) = (None, false);
    let allocated = allocation_counter::measure(|| {
        world = World::from_source(file).ok();
        whole = world.as_ref().is_some_and(|world| {
            world.read_assets(|_, asset| assert_in_range(&asset)).is_ok()
                & world.read_object(ObjectId(8)).is_ok()
                & world.find_objects("né").map(|found| assert_exist(world, &found)).is_ok()
                & (0..9).step_by(4).all(|object| world.read_model(ObjectId(object)).is_ok())
                & world.read_ground().map(|ground| assert_finite(world, &ground)).is_ok()
        });
    });
    assert!(allocated.bytes_max < 1 << 20, "{} bytes were allocated", allocated.bytes_max);
    Some((world?, whole))
}

fn assert_exist(world: &World, objects: &[ObjectId]) {
    assert!(objects.iter().all(|object| object.0 < world.info().objects));
}

fn assert_finite(world: &World, ground: &crate::ground::Ground) {
    let points = (0..150).map(|at| DVec3::new(f64::from(at) / 2.0, 0.0, f64::from(at % 7) / 2.0));
    for point in points.filter_map(|point| ground.at(point)) {
        assert!(point.position.is_finite() && point.normal.is_normalized(), "{point:?}");
        assert_exist(world, &[point.object]);
    }
}

fn assert_in_range(asset: &Asset) {
    match asset {
        Asset::Mesh(mesh) => {
            for part in mesh.parts() {
                let indices =
                    &mesh.indices[part.first_index as usize..][..part.index_count as usize];
                assert!(indices.iter().all(|&index| (index as usize) < mesh.vertices.len()));
                assert!((part.material as usize) < mesh.materials.len());
            }
            assert!(mesh.uvs.iter().all(|uvs| uvs.is_empty() || uvs.len() == mesh.vertices.len()));
            for layers in mesh.materials.iter().map(|material| &material.terrain_layers) {
                assert!(layers.len() <= 8);
                assert!(layers.iter().all(|it| it.tile_metres.is_normal() && it.roughness <= 1.0));
            }
        }
        Asset::Texture(texture) => assert_eq!(texture.texels.len() as u64, texture.shape.bytes()),
        Asset::TextureArray(array) => {
            assert!(array.slices().iter().all(|it| it.texels.len() as u64 == array.shape().bytes()))
        }
        Asset::Instances(list) => assert!(list.object_count as usize <= list.instances.len()),
    }
}

#[test]
fn any_changed_or_missing_byte_is_noticed() {
    let sound = valid_file();
    assert!(read_all(sound.clone()).unwrap().1);
    // Bytes 12 to 15 are reserved.
    for at in (0..12).chain(16..40).chain((40..sound.len()).step_by(7)) {
        let mut changed = sound.clone();
        changed[at] ^= 0x08;
        assert!(read_all(changed).is_none_or(|(_, whole)| !whole), "byte {at}");
        assert!(read_all(sound[..at].to_vec()).is_none(), "{at} bytes");
    }
}

#[test]
fn damage_behind_a_good_checksum_is_refused_or_harmless() {
    let refused = damaged_files()
        .map(|(file, _)| read_all(file))
        .filter(|opened| opened.as_ref().is_none_or(|(_, whole)| !whole))
        .count();
    assert!((1200..3400).contains(&refused), "{refused}");
}

#[test]
fn sections_from_a_later_release_are_skipped() {
    let mut file = valid_file();
    let (top, info) =
        (paths(&file)[0][0][0], World::from_source(file.clone()).unwrap().info().clone());
    let content = [b"NEW!\x03\0\0\0abc".to_vec(), top.read(&file, u64::MAX).unwrap()].concat();
    let packed = PackedChunk::new(&content).unwrap();
    file.splice(top.offset as usize.., packed.stored.iter().copied());
    file[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&Header::new(
        Kind::World,
        1,
        packed.at(top.offset),
    )));
    let (world, whole) = read_all(file).unwrap();
    assert!(whole && (world.info().nodes, world.info().bounds) == (info.nodes, info.bounds));
    assert_eq!(world.read_object(ObjectId(8)).unwrap(), Some(ObjectInfo::new("né", 7)));
}
