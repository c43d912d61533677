//! Implicit tiling: a quadtree or an octree whose tiles are listed as bits in subtree files.

use std::path::Path;

use serde::Deserialize;

use super::file::{Resource, TileFile, fault};
use super::schema::{ImplicitTiling, Scheme, TileJson};
use super::tree::{Setting, Tile, TreeReader};
use crate::ImportError;

/// A tile's coordinates must fit 64 bits.
const MAX_LEVELS: u32 = 64;

/// A subtree of more levels could not be indexed, let alone stored.
const MAX_SUBTREE_LEVELS: u32 = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SubtreeJson {
    #[serde(default)]
    buffers: Vec<Buffer>,
    #[serde(default)]
    buffer_views: Vec<BufferView>,
    tile_availability: Availability,
    #[serde(default)]
    content_availability: Vec<Availability>,
    child_subtree_availability: Availability,
}

#[derive(Deserialize)]
struct Buffer {
    uri: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BufferView {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
}

#[derive(Deserialize)]
struct Availability {
    /// The index of a buffer view.
    bitstream: Option<usize>,
    constant: Option<u8>,
}

enum Bits {
    Constant(bool),
    Each(Vec<u8>),
}

impl Bits {
    fn get(&self, index: u64) -> bool {
        match self {
            Self::Constant(value) => *value,
            Self::Each(bytes) => bytes[(index / 8) as usize] >> (index % 8) & 1 == 1,
        }
    }
}

/// Tiles are listed level by level, and within a level in Morton order.
struct Subtree {
    tiles: Bits,
    contents: Vec<Bits>,
    child_subtrees: Bits,
}

/// Where a tile is in the whole tree, and in its subtree.
#[derive(Clone, Copy, Default)]
struct Address {
    level: u32,
    cell: [u64; 3],
    morton_in_subtree: u64,
}

impl Address {
    /// The bits of `number` choose the upper half along x, y and z.
    fn child(self, number: u64, branching: u64) -> Self {
        Self {
            level: self.level + 1,
            cell: [0, 1, 2].map(|axis| 2 * self.cell[axis] + (number >> axis & 1)),
            morton_in_subtree: self.morton_in_subtree * branching + number,
        }
    }

    fn fill(self, template: &str) -> String {
        let [x, y, z] = self.cell;
        let values = [("{level}", self.level.into()), ("{x}", x), ("{y}", y), ("{z}", z)];
        values.iter().fold(template.into(), |uri, (name, it)| uri.replace(name, &it.to_string()))
    }
}

struct Walk<'a, 'b> {
    reader: &'a mut TreeReader<'b>,
    /// The tileset's file.
    path: &'a Path,
    root: &'a TileJson,
    tiling: &'a ImplicitTiling,
    setting: Setting,
    /// The number of children of a tile.
    branching: u64,
}

/// Returns the tree that the tile `root` of the tileset at `path` stands for.
pub(super) fn read(
    reader: &mut TreeReader,
    path: &Path,
    root: &TileJson,
    tiling: &ImplicitTiling,
    setting: Setting,
) -> Result<Tile, ImportError> {
    for (name, levels, most) in [
        ("subtreeLevels", tiling.subtree_levels, MAX_SUBTREE_LEVELS),
        ("availableLevels", tiling.available_levels, MAX_LEVELS),
    ] {
        if !(1..=most).contains(&levels) {
            return Err(fault(path, name, format_args!("it is {levels}, not from 1 to {most}")));
        }
    }
    let branching = match tiling.subdivision_scheme {
        Scheme::Quadtree => 4,
        Scheme::Octree => 8,
    };
    let tile =
        Walk { reader, path, root, tiling, setting, branching }.subtree(Address::default())?;
    Ok(tile.unwrap_or_else(|| Tile::new(setting, 0.0, Vec::new(), Vec::new())))
}

impl Walk<'_, '_> {
    /// The number of tiles in so many full levels.
    fn tiles_in(&self, levels: u32) -> u64 {
        (self.branching.pow(levels) - 1) / (self.branching - 1)
    }

    fn subtree(&mut self, address: Address) -> Result<Option<Tile>, ImportError> {
        let resource = Resource::new(self.path, &address.fill(&self.tiling.subtrees.uri))?;
        let file = resource.open(self.reader.files)?;
        let subtree = self.parse(&file)?;
        drop(file);
        self.tile(&subtree, Address { morton_in_subtree: 0, ..address })
    }

    fn tile(&mut self, subtree: &Subtree, address: Address) -> Result<Option<Tile>, ImportError> {
        let level_in_subtree = address.level % self.tiling.subtree_levels;
        let bit = self.tiles_in(level_in_subtree) + address.morton_in_subtree;
        if !subtree.tiles.get(bit) {
            return Ok(None);
        }
        self.reader.count_tile(self.path, address.level as usize)?;
        let mut children = Vec::new();
        let has_children = address.level + 1 < self.tiling.available_levels;
        for number in (0..self.branching).filter(|_| has_children) {
            let child = address.child(number, self.branching);
            if level_in_subtree + 1 < self.tiling.subtree_levels {
                children.extend(self.tile(subtree, child)?);
            } else if subtree.child_subtrees.get(child.morton_in_subtree) {
                children.extend(self.subtree(child)?);
            }
        }
        let templates = self.root.content_uris().zip(&subtree.contents).filter(|it| it.1.get(bit));
        let models = templates.map(|(uri, _)| Resource::new(self.path, &address.fill(uri)));
        let error = self.root.geometric_error / f64::from(address.level).exp2();
        Ok(Some(Tile::new(self.setting, error, models.collect::<Result<_, _>>()?, children)))
    }

    fn parse(&mut self, file: &TileFile) -> Result<Subtree, ImportError> {
        let mut rest = file.whole();
        let (text, binary) = if &file.magic(&rest) == b"subt" {
            let [_magic_and_version, text, binary] = file.field::<[u64; 3]>(&mut rest)?;
            (file.split(&mut rest, text)?, file.split(&mut rest, binary)?)
        } else {
            (rest, 0..0)
        };
        let json: SubtreeJson = file.json(text, "a subtree")?;
        let levels = self.tiling.subtree_levels;
        let (tiles, child_subtrees) = (self.tiles_in(levels), self.branching.pow(levels));
        let mut bits = |name: &str, availability: &Availability, count: u64| {
            let Some(index) = availability.bitstream else {
                let constant = availability.constant.map(|it| Bits::Constant(it != 0));
                return constant.ok_or_else(|| file.fault(name, "it has no bitstream or constant"));
            };
            let view =
                json.buffer_views.get(index).filter(|it| it.byte_length >= count.div_ceil(8));
            let Some((view, buffer)) = view.and_then(|it| Some((it, json.buffers.get(it.buffer)?)))
            else {
                let cause = format!("its buffer view is missing, or has fewer than {count} bits");
                return Err(file.fault(name, cause));
            };
            let open = |uri| Resource::new(&file.path, uri)?.open(self.reader.files);
            let external = buffer.uri.as_deref().map(open).transpose()?;
            let (source, mut rest) =
                external.as_ref().map_or((file, binary.clone()), |it| (it, it.whole()));
            source.split(&mut rest, view.byte_offset)?;
            source.read(source.split(&mut rest, count.div_ceil(8))?).map(Bits::Each)
        };
        let contents = json.content_availability.iter();
        let contents = contents.map(|it| bits("contentAvailability", it, tiles));
        Ok(Subtree {
            contents: contents.collect::<Result<_, _>>()?,
            tiles: bits("tileAvailability", &json.tile_availability, tiles)?,
            child_subtrees: bits(
                "childSubtreeAvailability",
                &json.child_subtree_availability,
                child_subtrees,
            )?,
        })
    }
}
