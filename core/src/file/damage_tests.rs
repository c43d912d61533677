//! Damaged worlds give errors: never a panic, a huge allocation, or an index out of range.
//!
//! Checksums catch accidental damage at once, so most cases here damage a chunk's content and then
//! give it a valid checksum, as a faulty writer would.

use std::io::Cursor;

use fastrand::Rng;
use glam::{DAffine3, DVec3, U16Vec3, UVec2, Vec2, Vec3};

use super::chunk::{ChunkRef, PackedChunk};
use super::header::{Header, Kind};
use super::*;
use crate::asset::*;
use crate::ground::TerrainGrid;
use crate::select::{Selector, View};
use crate::stream::{Drawn, Loader, MemoryStore, StreamMode, StreamOptions, Streamer};
use crate::{Camera, ObjectId, Placement};

fn triangle(grid_step: f32, material: Material) -> Mesh {
    let parts = vec![Part { material: 0, first_index: 0, index_count: 6 }];
    Mesh {
        grid_step,
        vertices: U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [9; 4])).into(),
        uvs: [vec![Vec2::X; 3], Vec::new()],
        indices: vec![0, 1, 2, 0, 2, 1],
        materials: vec![material],
        lods: vec![Lod { error: 0.0, parts }],
        ..Mesh::default()
    }
}

/// A small world with three subtrees, a terrain and every kind of asset.
fn sound_file() -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WorldWriter::new(&mut file).unwrap();
    let mut add = |asset| writer.add(PackedAsset::new(&asset).unwrap(), Role::Source).unwrap();
    let mut hierarchy = Hierarchy::default();
    for index in 0..13_usize {
        let shape =
            TextureShape { format: TextureFormat::Bc1, srgb: true, width: 8, height: 4, mips: 2 };
        let texture = add(Asset::Texture(Texture { shape, texels: vec![index as u8 / 2; 24] }));
        let mut material = Material::default();
        material.set_texture(TextureSlot::BaseColor, TextureUse::new(texture));
        let mesh = add(Asset::Mesh(triangle(1.0 + index as f32, material)));
        let placed = PlacedMesh::new(mesh, DAffine3::from_translation(DVec3::X * index as f64));
        hierarchy.objects.push(ObjectInfo::new("né", 7));
        hierarchy.nodes.push(HierarchyNode {
            proxy: Some(placed),
            error: 1.0,
            objects: if index < 4 {
                Vec::new()
            } else {
                vec![(ObjectId(index as u32 - 4), placed)]
            },
            children: (3 * index + 1..13.min(3 * index + 4)).collect(),
        });
    }
    hierarchy.objects.truncate(9);
    // Without these extra leaves the whole world would be a single subtree.
    for _ in 0..120 {
        let proxy = hierarchy.nodes[0].proxy;
        let leaf = hierarchy.nodes.len();
        hierarchy.nodes[3].children.push(leaf);
        hierarchy.nodes.push(HierarchyNode { proxy, ..HierarchyNode::default() });
    }
    let grid = TerrainGrid {
        origin: DVec3::ZERO,
        xs: (0..70).map(|x| x as f32).collect(),
        zs: vec![0.0, 1.0, 2.5, 3.0],
        heights: (0..280).map(|at| (at % 5) as f32).collect(),
        chunk_cells: 8,
        border_vertices: 3,
    };
    writer.add_terrain(ObjectId(2), &grid).unwrap();
    writer.finish(&hierarchy).unwrap();
    file.into_inner()
}

/// A world with a single node, which holds one small mesh for each object.
pub(super) fn world_of(objects: Vec<ObjectInfo>) -> World {
    let mut file = Cursor::new(Vec::new());
    let mut writer = WorldWriter::new(&mut file).unwrap();
    let mesh = PackedAsset::new(&Asset::Mesh(triangle(1.0, Material::default()))).unwrap();
    let placed = PlacedMesh::new(writer.add(mesh, Role::Source).unwrap(), DAffine3::IDENTITY);
    let owned = (0..objects.len() as u32).map(|id| (ObjectId(id), placed)).collect();
    let nodes = vec![HierarchyNode { objects: owned, ..HierarchyNode::default() }];
    writer.finish(&Hierarchy { nodes, objects, ..Hierarchy::default() }).unwrap();
    World::from_source(file.into_inner()).unwrap()
}

fn damage(bytes: &mut Vec<u8>, rng: &mut Rng) {
    const EXTREMES: [u32; 8] = [0, 1, 3, 1 << 20, 200 << 20, u32::MAX, 0x7f80_0000, 0x7f7f_ffff];
    let (at, word) = (rng.usize(..bytes.len() - 3), rng.usize(..bytes.len() / 4) * 4);
    match rng.u8(..8) {
        0 => bytes.truncate(at),
        1 | 2 => bytes[at] ^= 1 << rng.u8(..8),
        3 => bytes[word] = bytes[word].wrapping_add(if rng.bool() { 1 } else { 255 }),
        4 => bytes.copy_within(at & !3..(at & !3) + 4, word),
        _ => bytes[word..][..4].copy_from_slice(&rng.choice(EXTREMES).unwrap().to_le_bytes()),
    }
}

/// Damages the last chunk of a path that starts at the top chunk. Then it appends that chunk and
/// all that lead to it again, with valid checksums.
pub(super) fn reseal(file: &mut Vec<u8>, kind: Kind, path: &[ChunkRef], rng: &mut Rng) {
    let mut moved: Option<(ChunkRef, ChunkRef)> = None;
    for &chunk in path.iter().rev() {
        let mut content = chunk.read(&*file, u64::MAX).unwrap();
        if let Some((old, new)) = moved {
            let at = content.windows(24).position(|it| it == bytemuck::bytes_of(&old)).unwrap();
            content[at..][..24].copy_from_slice(bytemuck::bytes_of(&new));
        } else {
            damage(&mut content, rng);
        }
        let packed = PackedChunk::new(&content).unwrap();
        moved = Some((chunk, packed.at(file.len() as u64)));
        file.extend(packed.stored);
    }
    file[..size_of::<Header>()]
        .copy_from_slice(bytemuck::bytes_of(&Header::new(kind, moved.unwrap().1)));
}

/// For each kind of chunk, the paths of references that lead from the top chunk to chunks of that
/// kind.
fn paths(file: &[u8]) -> [Vec<Vec<ChunkRef>>; 6] {
    let top = bytemuck::pod_read_unaligned::<Header>(&file[..size_of::<Header>()]).top;
    let world = World::from_source(file.to_vec()).unwrap();
    let mut assets: Vec<_> =
        world.top.block.assets.iter().map(|asset| vec![top, asset.chunk]).collect();
    let mut subtrees = Vec::new();
    for subtree in &world.top.subtrees {
        subtrees.push(vec![top, subtree.chunk]);
        let block = world.read_subtree(subtree).unwrap();
        assets.extend(
            block.assets.iter().take(12).map(|asset| vec![top, subtree.chunk, asset.chunk]),
        );
    }
    let pages = [world.top.catalog[0], world.top.names.pages[0]].map(|page| vec![top, page]);
    let terrain = world.top.terrains[0].chunk;
    let tiles = sections::Sections(&world.read_chunk(&terrain).unwrap()).list(b"TILE").unwrap();
    let tiles = tiles.into_iter().map(|tile| vec![top, terrain, tile]).collect();
    [vec![vec![top]], subtrees, assets, pages.into(), vec![vec![top, terrain]], tiles]
}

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
        }
        Asset::Texture(texture) => assert_eq!(texture.texels.len() as u64, texture.shape.bytes()),
        Asset::Instances(list) => assert!(list.object_count as usize <= list.instances.len()),
    }
}

/// Streams the world near and far, and checks that whatever is to be drawn is in the store.
fn stream(world: World, mode: StreamMode, jobs: &farfield_jobs::Jobs) {
    let (mut streamer, mut store, mut loader) =
        (Streamer::new(jobs), MemoryStore::default(), Loader::new(jobs));
    streamer.set_options(StreamOptions { mode, ..StreamOptions::default() }, &store).unwrap();
    let Ok(id) = streamer.add_world(world, Placement::default(), &store) else { return };
    for update in 0..10 {
        let eye = DVec3::Y * if update < 7 { 3.0 } else { 1e3 };
        let camera = Camera::looking_at(eye, DVec3::X, UVec2::splat(500));
        streamer.update(&[camera], 5.0, &mut store).unwrap();
        loader.start(&mut streamer);
        loader.wait(&mut streamer);

        let (world, mut selector) = (streamer.world(id).unwrap(), Selector::new());
        let views = [View::around(&camera)];
        let cut = selector.select(
            jobs,
            world.forest(),
            world.placement(),
            &views,
            streamer.select_options(),
        );
        for drawn in world.drawn(cut.unwrap()) {
            let (Drawn::Objects(key) | Drawn::Proxy { list: key, .. }) = drawn else { continue };
            let Some(Asset::Instances(list)) = store.get(key) else {
                panic!("{drawn:?} has no list")
            };
            let shown = if let Drawn::Proxy { index: at, .. } = drawn {
                &list.proxies()[at as usize..][..1]
            } else {
                list.objects()
            };
            let named = |asset| store.get(crate::stream::AssetKey { asset, ..key });
            for mesh in shown.iter().filter_map(Instance::mesh) {
                let Some(Asset::Mesh(mesh)) = named(mesh) else { panic!("{drawn:?} lacks a mesh") };
                assert!(
                    mesh.textures()
                        .all(|texture| matches!(named(texture), Some(Asset::Texture(_))))
                );
            }
        }
    }
    streamer.remove_world(id, &mut store);
    assert_eq!(crate::stream::Store::held_bytes(&store), 0);
}

#[test]
fn any_changed_or_missing_byte_is_noticed() {
    let sound = sound_file();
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
    let (sound, jobs) = (sound_file(), farfield_jobs::Jobs::new(1));
    let (paths, mut refused) = (paths(&sound), 0);
    for seed in 0..3600 {
        let (mut file, mut rng) = (sound.clone(), Rng::with_seed(seed));
        let kind = &paths[rng.choice([0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5]).unwrap()];
        reseal(&mut file, Kind::World, rng.choice(kind).unwrap(), &mut rng);
        let opened = read_all(file);
        refused += u32::from(opened.as_ref().is_none_or(|(_, whole)| !whole));
        let mode = rng.choice([StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce]).unwrap();
        opened.into_iter().for_each(|(world, _)| stream(world, mode, &jobs));
    }
    assert!((1200..3400).contains(&refused), "{refused}");
}

#[test]
fn sections_from_a_later_release_are_skipped() {
    let mut file = sound_file();
    let (top, info) =
        (paths(&file)[0][0][0], World::from_source(file.clone()).unwrap().info().clone());
    let content = [b"NEW!\x03\0\0\0abc".to_vec(), top.read(&file, u64::MAX).unwrap()].concat();
    let packed = PackedChunk::new(&content).unwrap();
    file.splice(top.offset as usize.., packed.stored.iter().copied());
    file[..size_of::<Header>()]
        .copy_from_slice(bytemuck::bytes_of(&Header::new(Kind::World, packed.at(top.offset))));
    let (world, whole) = read_all(file).unwrap();
    assert!(whole && (world.info().nodes, world.info().bounds) == (info.nodes, info.bounds));
    assert_eq!(world.read_object(ObjectId(8)).unwrap(), Some(ObjectInfo::new("né", 7)));
}
