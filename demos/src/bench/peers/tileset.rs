//! A baked city, exported for a peer that reads 3D Tiles.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::Context;
use farfield_bake::{ExportOptions, export_tiles};
use farfield_core::asset::Asset;
use farfield_core::file::World;
use farfield_jobs::Jobs;
use serde_json::Value;
use tempfile::TempDir;

use crate::city;

pub(super) struct Tileset {
    folder: TempDir,
    pub(super) world: World,
    /// For each tile, depth first, the node whose proxy it draws. It is `None` for a tile that
    /// draws objects or nothing.
    proxies: Vec<Option<u32>>,
}

impl Tileset {
    /// Generates, bakes and exports a city.
    pub(super) fn of_city(objects: u32) -> anyhow::Result<Self> {
        Self::export(crate::bench::baked(&city::generate(objects, 1)?, &Jobs::default())?)
    }

    /// Exports a world with unscaled geometric errors, so that both sides measure in metres.
    fn export(world: World) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut options = ExportOptions::default();
        options.error_scale = 1.0;
        export_tiles(&world, &options, &folder)?;

        let json: Value = serde_json::from_slice(&fs::read(folder.path().join("tileset.json"))?)?;
        let mut proxies = Vec::new();
        list(&json["root"], Some(0), &read_nodes(&world)?, &mut proxies)
            .context("the tileset lacks some of the world's nodes")?;
        Ok(Self { folder, world, proxies })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Converts the peer's tiles to the ids of the nodes whose proxies they draw, leaving out other
    /// tiles.
    pub(super) fn nodes_of_tiles(&self, tiles: &[u32]) -> Vec<u32> {
        tiles.iter().filter_map(|&tile| *self.proxies.get(tile as usize)?).collect()
    }

    /// Keeps those of Farfield's nodes whose proxies draw anything, as a listed tile does.
    pub(super) fn drawn_nodes(&self, nodes: &[u32]) -> Vec<u32> {
        let drawn = BTreeSet::from_iter(self.proxies.iter().flatten());
        nodes.iter().copied().filter(|node| drawn.contains(node)).collect()
    }
}

/// What decides which tiles the exporter writes for a node.
struct Node {
    children: Range<usize>,
    /// The number of LODs that its proxy has after the finest.
    coarser_lods: usize,
}

fn read_nodes(world: &World) -> anyhow::Result<Vec<Node>> {
    let (mut lod_counts, mut lists) = (BTreeMap::new(), BTreeMap::new());
    world.read_assets(|id, asset| match asset {
        Asset::Mesh(mesh) => _ = lod_counts.insert(id, mesh.lods.len()),
        Asset::Instances(list) => _ = lists.insert(id, list),
        _ => {}
    })?;
    let stored = world.read_nodes()?;
    let mut nodes = Vec::from_iter(
        stored.iter().map(|node| Node { children: node.children.clone(), coarser_lods: 0 }),
    );
    // A node's proxy is stored in its parent's detail. The export has checked that all are there.
    for parent in &stored {
        for (child, proxy) in parent.children.clone().zip(lists[&parent.detail].proxies()) {
            nodes[child].coarser_lods = proxy.mesh().map_or(0, |mesh| lod_counts[&mesh] - 1);
        }
    }
    Ok(nodes)
}

/// Appends an entry to `proxies` for `tile` and for each tile beneath it, depth first. `node` is the
/// node that `tile` was written for, or `None` for a tile of objects.
///
/// A node's own tile lies beneath a chain of single-child tiles, one for each coarser LOD of its
/// proxy. Its children are a tile of its objects, if it has any, and then those of its child nodes.
fn list(
    mut tile: &Value,
    node: Option<usize>,
    nodes: &[Node],
    proxies: &mut Vec<Option<u32>>,
) -> Option<()> {
    let proxy_of =
        |tile: &Value| node.filter(|_| tile.get("content").is_some()).map(|node| node as u32);
    for _ in 0..node.map_or(0, |node| nodes[node].coarser_lods) {
        proxies.push(proxy_of(tile));
        tile = tile["children"].get(0)?;
    }
    proxies.push(proxy_of(tile));
    let tiles = tile["children"].as_array().map_or(&[][..], Vec::as_slice);
    let children = node.map_or(0..0, |node| nodes[node].children.clone());
    let others = std::iter::repeat_n(None, tiles.len().checked_sub(children.len())?);
    let mut pairs = tiles.iter().zip(others.chain(children.map(Some)));
    pairs.try_for_each(|(tile, node)| list(tile, node, nodes, proxies))
}

#[cfg(test)]
mod tests {
    use farfield_bake::{BakeOptions, bake};

    use super::*;

    #[test]
    fn the_tile_of_each_lod_of_the_whole_world_maps_to_its_node() {
        let (scene, folder) = (city::generate(1500, 1).unwrap(), tempfile::tempdir().unwrap());
        let path = folder.path().join("city.ffworld");
        let report =
            bake(&scene, &BakeOptions::default(), &Jobs::default(), &path, |_| {}).unwrap();
        let lods = report.whole_world.iter().filter(|lod| lod.triangles > 0).count();
        assert!(lods > 1, "the world must have a chain of LODs: {:?}", report.whole_world);

        let tileset = Tileset::export(World::open(&path).unwrap()).unwrap();

        // The root, node 0, has no proxy. Its only child is the whole world.
        let tiles = tileset.proxies.iter().filter(|&&node| node == Some(1)).count();
        assert_eq!(tiles, lods);
    }
}
