//! The benchmark's world: a quadtree of tiles, each proxy and tile with a texture of noise.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use farfield_core::asset::*;
use farfield_core::file::*;
use farfield_core::glam::{DAffine3, DVec3, U16Vec3, Vec3};
use farfield_core::select::{Forest, Node};
use farfield_core::{Bounds, NodeId, ObjectId};

const TILE_METRES: f64 = 32.0;

/// At 1080 pixels and the default threshold, a node opens within twice its side.
const ERROR_PER_SIDE: f32 = 2.0 / 623.5;

const TEXTURE: TextureShape =
    TextureShape { format: TextureFormat::Bc7, srgb: true, width: 256, height: 256, mips: 9 };

pub(super) struct TestWorld {
    pub(super) world: World,
    pub(super) side: f64,
    /// The same tree in level order, for the baseline and the ideal.
    nodes: Vec<Node>,
    /// What each of those nodes reads in order to open.
    pub(super) detail_bytes: Vec<u64>,
}

impl TestWorld {
    /// Writes a world with `levels` beneath its root.
    pub(super) fn write(levels: u32, path: &Path) -> anyhow::Result<Self> {
        let side = TILE_METRES * f64::from(1 << levels);
        let nodes = quadtree(side);
        let mut writer = WorldWriter::new(BufWriter::new(File::create(path)?))?;
        let (mut hierarchy, mut detail_bytes) = (Hierarchy::default(), vec![0; nodes.len()]);
        let mut rng = fastrand::Rng::with_seed(1);
        for (index, node) in nodes.iter().enumerate() {
            let mut square = |loaded_with: usize| {
                let (placed, bytes) = write_square(&mut writer, node.bounds, &mut rng)?;
                detail_bytes[loaded_with] += bytes;
                anyhow::Ok(placed)
            };
            let mut stored = HierarchyNode::default();
            if let Some(parent) = node.parent {
                (stored.proxy, stored.error) = (Some(square(parent.index())?), node.error);
                hierarchy.nodes[parent.index()].children.push(index);
            }
            if node.bounds.size().x == TILE_METRES {
                stored.objects.push((ObjectId(hierarchy.objects.len() as u32), square(index)?));
                hierarchy.objects.push(ObjectInfo::default());
            }
            hierarchy.nodes.push(stored);
        }
        writer.finish(&hierarchy)?;
        Ok(Self { world: World::open(path)?, side, nodes, detail_bytes })
    }

    /// A forest of the level-ordered nodes, all resident or none.
    pub(super) fn forest(&self, resident: bool) -> anyhow::Result<Forest> {
        let mut forest = Forest::new(&self.nodes)?;
        (0..self.nodes.len() as u32).for_each(|node| forest.set_resident(NodeId(node), resident));
        Ok(forest)
    }

    /// The side of a node, which tells its level.
    pub(super) fn side_of(&self, node: NodeId) -> u64 {
        self.nodes[node.index()].bounds.size().x as u64
    }
}

fn quadtree(side: f64) -> Vec<Node> {
    let square = |centre: DVec3, side: f64| {
        let half = DVec3::new(side, 0.0, side) / 2.0;
        Bounds { min: centre - half, max: centre + half }
    };
    let (mut nodes, mut next) =
        (vec![Node::new(None, square(DVec3::ZERO, side), f32::INFINITY)], 0);
    while let Some(parent) =
        nodes.get(next).map(|node| node.bounds).filter(|it| it.size().x > TILE_METRES)
    {
        let side = parent.size().x / 2.0;
        for [x, z] in [[-0.5, -0.5], [-0.5, 0.5], [0.5, -0.5], [0.5, 0.5]] {
            let bounds = square(parent.centre() + DVec3::new(x, 0.0, z) * side, side);
            nodes.push(Node::new(Some(NodeId(next as u32)), bounds, side as f32 * ERROR_PER_SIDE));
        }
        next += 1;
    }
    nodes
}

/// Stores a textured square that fills the bounds, and returns it with its size in the file.
fn write_square(
    writer: &mut WorldWriter<BufWriter<File>>,
    bounds: Bounds,
    rng: &mut fastrand::Rng,
) -> anyhow::Result<(PlacedMesh, u64)> {
    let mut bytes = 0;
    let mut add = |asset| {
        let packed = PackedAsset::new(&asset)?;
        bytes += packed.stored_bytes() as u64;
        writer.add(packed, Role::Source)
    };
    let (mut texels, mut material) = (vec![0; TEXTURE.bytes() as usize], Material::default());
    rng.fill(&mut texels);
    let texture = add(Asset::Texture(Texture { shape: TEXTURE, texels }))?;
    material.set_texture(TextureSlot::BaseColor, TextureUse::new(texture));

    let mut mesh = Mesh::default();
    let corners = [[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 0, 0]].map(U16Vec3::from);
    mesh.vertices = corners.map(|cell| Vertex::new(cell, Vec3::Y, [255; 4])).into();
    (mesh.grid_step, mesh.indices) = (bounds.size().x as f32, vec![0, 1, 2, 0, 2, 3]);
    mesh.lods =
        vec![Lod { error: 0.0, parts: vec![Part { material: 0, first_index: 0, index_count: 6 }] }];
    mesh.materials = vec![material];
    Ok((PlacedMesh::new(add(Asset::Mesh(mesh))?, DAffine3::from_translation(bounds.min)), bytes))
}
