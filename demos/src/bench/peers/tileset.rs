//! A baked city, exported for a peer that reads 3D Tiles.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Context;
use farfield_bake::{ExportOptions, export_tiles};
use farfield_core::file::{StoredNode, World};
use farfield_jobs::Jobs;
use serde_json::Value;
use tempfile::TempDir;

use crate::city;

pub(super) struct Tileset {
    folder: TempDir,
    pub(super) world: World,
    /// For each tile, depth first, the node whose proxy it draws. The others draw objects or nothing.
    proxies: Vec<Option<u32>>,
}

impl Tileset {
    /// Its errors are true metres.
    pub(super) fn of_city(objects: u32) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let world = crate::bench::baked(&city::generate(objects, 1)?, &Jobs::default())?;
        let mut options = ExportOptions::default();
        options.error_scale = 1.0;
        export_tiles(&world, &options, &folder)?;

        let json: Value = serde_json::from_slice(&fs::read(folder.path().join("tileset.json"))?)?;
        let mut proxies = Vec::new();
        list(&json["root"], Some(0), &world.read_nodes()?, &mut proxies)
            .context("the tileset lacks some of the world's nodes")?;
        Ok(Self { folder, world, proxies })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Of the peer's tiles and Farfield's nodes, the proxies that draw anything, as node ids.
    pub(super) fn proxies(&self, [tiles, nodes]: [Vec<u32>; 2]) -> [Vec<u32>; 2] {
        let drawn = BTreeSet::from_iter(self.proxies.iter().flatten());
        let tiles = tiles.into_iter().filter_map(|tile| *self.proxies.get(tile as usize)?);
        [tiles.collect(), nodes.into_iter().filter(|node| drawn.contains(node)).collect()]
    }
}

/// A node's tile ends with the tiles of its children.
fn list(
    tile: &Value,
    node: Option<usize>,
    nodes: &[StoredNode],
    proxies: &mut Vec<Option<u32>>,
) -> Option<()> {
    proxies.push(node.filter(|_| tile.get("content").is_some()).map(|node| node as u32));
    let tiles = tile["children"].as_array().map_or(&[][..], Vec::as_slice);
    let children = node.map_or(0..0, |node| nodes[node].children.clone());
    let others = std::iter::repeat_n(None, tiles.len().checked_sub(children.len())?);
    let mut pairs = tiles.iter().zip(others.chain(children.map(Some)));
    pairs.try_for_each(|(tile, node)| list(tile, node, nodes, proxies))
}
