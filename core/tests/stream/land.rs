//! A quadtree of flat tiles around the origin, on a disk that can be made to fail.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use farfield_core::asset::*;
use farfield_core::file::*;
use farfield_core::{AssetId, ObjectId};
use glam::{DAffine3, DVec3, U16Vec3, Vec2, Vec3};
use parking_lot::Mutex;

pub(crate) const TILE_METRES: f64 = 10.0;

/// Of the texture that each proxy and each tile has to itself.
pub(crate) const TEXTURE_BYTES: u64 = 4096;

/// Under the simulation's cameras, a node opens within its own side.
const ERROR_PER_SIDE: f32 = 1.0 / 57.735;

#[derive(Default)]
pub(crate) struct Faults {
    pub(crate) offline: bool,
    pub(crate) panics: bool,
    /// Reads that touch these bytes get wrong ones.
    pub(crate) corrupt: Range<u64>,
    /// Reads that touch these bytes come up short.
    pub(crate) missing: Range<u64>,
    pub(crate) readers: Vec<ThreadId>,
}

#[derive(Clone)]
pub(crate) struct Land {
    pub(crate) bytes: Arc<Vec<u8>>,
    /// The same file from another source, which is then streamed in place of the disk.
    pub(crate) elsewhere: Option<World>,
    pub(crate) faults: Arc<Mutex<Faults>>,
    /// For each proxy's mesh, the tiles that it stands for. A tile is an object.
    pub(crate) covers: Arc<HashMap<AssetId, Range<usize>>>,
    /// Each tile's centre, and a byte of its texture's chunk.
    pub(crate) tiles: Arc<Vec<(DVec3, u64)>>,
    /// Each tile's texture.
    pub(crate) textures: Arc<Vec<AssetId>>,
}

impl Source for Land {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (mut faults, end) = (self.faults.lock(), offset + buffer.len() as u64);
        faults.readers.dedup();
        faults.readers.push(thread::current().id());
        assert!(!faults.panics, "the source is broken");
        let touches = |range: &Range<u64>| range.start < end && offset < range.end;
        if faults.offline || touches(&faults.missing) {
            return Err(if faults.offline {
                io::ErrorKind::TimedOut
            } else {
                io::ErrorKind::UnexpectedEof
            }
            .into());
        }
        self.bytes.read_at(offset, buffer)?;
        buffer[0] ^= u8::from(touches(&faults.corrupt));
        Ok(())
    }
}

impl Land {
    /// `levels` of nodes beneath the root, with textures of one size or of ragged sizes.
    pub(crate) fn new(levels: u32, ragged: bool) -> Self {
        Self::build(levels, &|rng| {
            let width = if ragged { 8 << rng.u32(..5) } else { 32 };
            TextureShape { format: TextureFormat::Rgba8, srgb: true, width, height: 32, mips: 1 }
        })
    }

    /// Likewise, with square textures that have all their mipmaps.
    pub(crate) fn with_mipmaps(levels: u32, side: u32) -> Self {
        let (format, mips) = (TextureFormat::Bc1, side.ilog2() + 1);
        Self::build(levels, &|_| TextureShape {
            format,
            srgb: true,
            width: side,
            height: side,
            mips,
        })
    }

    fn build(levels: u32, shape: &dyn Fn(&mut fastrand::Rng) -> TextureShape) -> Self {
        let mut file = Cursor::new(Vec::new());
        let mut builder = Builder {
            writer: WorldWriter::new(&mut file).unwrap(),
            written: 40,
            rng: fastrand::Rng::with_seed(levels.into()),
            shape,
            textures: Vec::new(),
            hierarchy: Hierarchy::default(),
            covers: HashMap::new(),
            tiles: Vec::new(),
        };
        builder.hierarchy.root = builder.node(DVec3::ZERO, TILE_METRES * f64::from(1 << levels));
        let Builder { writer, hierarchy, covers, tiles, textures, .. } = builder;
        writer.finish(&hierarchy).unwrap();
        Self {
            bytes: file.into_inner().into(),
            elsewhere: None,
            faults: Arc::default(),
            covers: covers.into(),
            tiles: tiles.into(),
            textures: textures.into(),
        }
    }

    pub(crate) fn open(&self) -> World {
        self.elsewhere.clone().unwrap_or_else(|| World::from_source(self.clone()).unwrap())
    }

    pub(crate) fn tile_at(&self, x: f64, z: f64) -> usize {
        let holds = |(centre, _): &(DVec3, _)| {
            (*centre - DVec3::new(x, 0.0, z)).abs().max_element() <= TILE_METRES / 2.0
        };
        self.tiles.iter().position(holds).unwrap()
    }
}

struct Builder<'a> {
    writer: WorldWriter<&'a mut Cursor<Vec<u8>>>,
    written: u64,
    rng: fastrand::Rng,
    shape: &'a dyn Fn(&mut fastrand::Rng) -> TextureShape,
    textures: Vec<AssetId>,
    hierarchy: Hierarchy,
    covers: HashMap<AssetId, Range<usize>>,
    tiles: Vec<(DVec3, u64)>,
}

impl Builder<'_> {
    fn node(&mut self, centre: DVec3, side: f64) -> usize {
        let (mut node, first_tile) = (HierarchyNode::default(), self.tiles.len());
        if side == TILE_METRES {
            self.tiles.push((centre, self.written + 100));
            let (tile, texture) = self.square(centre, side);
            node.objects.push((ObjectId(first_tile as u32), tile));
            self.textures.push(texture);
            self.hierarchy.objects.push(ObjectInfo::default());
        } else {
            for [x, z] in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
                node.children
                    .push(self.node(centre + DVec3::new(x, 0.0, z) * side / 4.0, side / 2.0));
            }
        }
        let (proxy, _) = self.square(centre, side);
        self.covers.insert(proxy.mesh, first_tile..self.tiles.len());
        (node.proxy, node.error) = (Some(proxy), side as f32 * ERROR_PER_SIDE);
        self.hierarchy.nodes.push(node);
        self.hierarchy.nodes.len() - 1
    }

    /// A mesh with a texture of its own, whose bounds are the square.
    fn square(&mut self, centre: DVec3, side: f64) -> (PlacedMesh, AssetId) {
        let shape = (self.shape)(&mut self.rng);
        let texels = (0..shape.bytes()).map(|_| self.rng.u8(..)).collect();
        let texture = self.add(Asset::Texture(Texture { shape, texels }));
        let mut material = Material::default();
        material.set_texture(TextureSlot::BaseColor, TextureUse::new(texture));

        let mut mesh = Mesh::default();
        (mesh.grid_origin, mesh.grid_step) = (Vec3::new(-0.5, 0.0, -0.5), 1.0);
        mesh.vertices = [U16Vec3::ZERO, U16Vec3::Z, U16Vec3::X]
            .map(|cell| Vertex::new(cell, Vec3::Y, [255; 4]))
            .into();
        mesh.uvs[0] = vec![Vec2::ZERO, Vec2::Y, Vec2::X];
        (mesh.indices, mesh.materials) = (vec![0, 1, 2], vec![material]);
        mesh.lods = vec![Lod {
            error: 0.0,
            parts: vec![Part { material: 0, first_index: 0, index_count: 3 }],
        }];
        let transform =
            DAffine3::from_translation(centre) * DAffine3::from_scale(DVec3::splat(side));
        (PlacedMesh::new(self.add(Asset::Mesh(mesh)), transform), texture)
    }

    fn add(&mut self, asset: Asset) -> AssetId {
        let packed = PackedAsset::new(&asset).unwrap();
        self.written += packed.stored_bytes() as u64;
        self.writer.add(packed, Role::Source).unwrap()
    }
}
