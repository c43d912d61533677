//! Small world files for tests, both valid and damaged.

use std::io::Cursor;

use fastrand::Rng;
use glam::{DAffine3, DVec3, U16Vec3, Vec2, Vec3};

use super::chunk::{ChunkRef, PackedChunk};
use super::header::{Header, Kind};
use super::{
    Hierarchy, HierarchyNode, ObjectInfo, PackedAsset, PlacedMesh, Role, World, WorldWriter,
    sections,
};
use crate::ObjectId;
use crate::asset::*;
use crate::ground::TerrainGrid;

pub(super) fn triangle(grid_step: f32, material: Material) -> Mesh {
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
pub(super) fn valid_file() -> Vec<u8> {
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
        if index % 3 == 1 {
            let slices = (0..3).map(|slice| Texture { shape, texels: vec![slice; 24] });
            let array = add(Asset::TextureArray(TextureArray::new(slices.collect()).unwrap()));
            material.set_texture(TerrainLayerFactors::WEIGHTS, TextureUse::new(array));
            material.set_texture(TerrainLayerFactors::COLORS, TextureUse::new(array));
            material.terrain_layers = [1.0, 2.0, 3.0].map(TerrainLayerFactors::new).into();
        }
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
pub(super) fn damage_and_rewrite(file: &mut Vec<u8>, kind: Kind, path: &[ChunkRef], rng: &mut Rng) {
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
    file[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&Header::new(
        kind,
        1,
        moved.unwrap().1,
    )));
}

/// For each kind of chunk, the paths of references that lead from the top chunk to chunks of that
/// kind.
pub(super) fn paths(file: &[u8]) -> [Vec<Vec<ChunkRef>>; 6] {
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
    let pages = [world.top.catalog[0], world.top.names.pages[0], world.top.objects.pages[0]];
    let pages = pages.map(|page| vec![top, page]);
    let terrain = world.top.terrains[0].chunk;
    let tiles = sections::Sections(&world.read_chunk(&terrain).unwrap()).list(b"TILE").unwrap();
    let tiles = tiles.into_iter().map(|tile| vec![top, terrain, tile]).collect();
    [vec![vec![top]], subtrees, assets, pages.into(), vec![vec![top, terrain]], tiles]
}

/// Copies of [`valid_file`], each damaged in one place but with valid checksums. Each comes with
/// its seeded random numbers, for any further choices of a test.
pub(crate) fn damaged_files() -> impl Iterator<Item = (Vec<u8>, Rng)> {
    let sound = valid_file();
    let paths = paths(&sound);
    (0..3600).map(move |seed| {
        let (mut file, mut rng) = (sound.clone(), Rng::with_seed(seed));
        let kind = &paths[rng.choice([0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5]).unwrap()];
        damage_and_rewrite(&mut file, Kind::World, rng.choice(kind).unwrap(), &mut rng);
        (file, rng)
    })
}
