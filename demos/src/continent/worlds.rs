//! Generates the pieces' scenes, and bakes those that are not in the cache.

use std::path::PathBuf;

use anyhow::Context;
use farfield_bake::{BakeOptions, InputError, Scene, bake};
use farfield_core::file::World;
use farfield_jobs::Jobs;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::ground;
use super::layout::Layout;
use super::piece::{Kind, Piece};
use super::upland::UplandTerrain;
use crate::cache::CacheEntry;
use crate::city::kit::Kit;
use crate::city::{Hour, assemble};
use crate::output::tell;

pub(super) struct Baked {
    pub piece: Piece,
    pub path: PathBuf,
    pub world: World,
}

/// A world for each piece of a layout, in its order.
pub(super) fn load(layout: &Layout, jobs: &Jobs) -> anyhow::Result<Vec<Baked>> {
    let mut wanted = Vec::new();
    for &piece in layout.placements.keys() {
        let entry = CacheEntry::named(&cache_name(piece, layout))?;
        wanted.push((piece, entry.open(), entry));
    }
    let missing = Vec::from_iter(wanted.iter().filter(|(_, world, _)| world.is_none()));
    if let Some((_, _, entry)) = missing.first() {
        let folder = entry.path.parent().unwrap_or(&entry.path).display();
        tell!("Baking the continent's worlds into {folder}, for later runs too.");
        entry.make_folder()?;
        let style = ProgressStyle::with_template("baking worlds {wide_bar} {pos}/{len} {elapsed}")?;
        let bar = ProgressBar::new(missing.len() as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        let outcomes = jobs.map(&missing, |(piece, _, entry)| {
            bake(&scene(*piece, layout)?, &options(), jobs, &entry.path, |_| {})
                .with_context(|| format!("cannot bake {}", entry.path.display()))?;
            bar.inc(1);
            anyhow::Ok(())
        });
        outcomes.into_iter().collect::<anyhow::Result<()>>()?;
    }
    let open = |(piece, cached, CacheEntry { path }): (Piece, Option<World>, CacheEntry)| {
        Ok(Baked { piece, world: cached.map_or_else(|| World::open(&path), Ok)?, path })
    };
    wanted.into_iter().map(open).collect()
}

pub(super) fn scene(piece: Piece, layout: &Layout) -> Result<Scene, InputError> {
    let metres = layout.size.tile_metres as f32;
    match piece.kind {
        Kind::Ground => ground::land(layout),
        Kind::Ocean => ground::ocean(layout),
        Kind::Upland(upland) => UplandTerrain::new(upland, metres, piece.seed()).scene(),
        Kind::Tile(tile) => {
            let mut kit = Kit::new();
            let placements = tile.lay_out(&mut kit, metres, piece.seed());
            assemble(&kit, &placements, Hour::Day)
        }
    }
}

fn options() -> BakeOptions {
    let mut options = BakeOptions::default();
    // Nothing here is ever hidden, so far objects may share triangles sooner.
    options.shared_errors = 4.0;
    options
}

/// The name of a piece in the cache. Continents with any number of tiles share all worlds except
/// their ground and ocean.
fn cache_name(piece: Piece, layout: &Layout) -> String {
    let (version, size) = (env!("CARGO_PKG_VERSION"), layout.size);
    let name = format!("continent-{version}-{}-{}", size.tile_metres, piece.name());
    if matches!(piece.kind, Kind::Ground | Kind::Ocean) {
        format!("{name}-{}", size.tiles)
    } else {
        name
    }
}
