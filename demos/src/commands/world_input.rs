//! Gets a world to look at from a URL, a world file, or a scene that it bakes.

use std::path::{Path, PathBuf};

use anyhow::Context;
use farfield_bake::{
    BakeOptions, Heightmap, ImportOptions, Scene, TerrainOptions, WorkspaceOptions,
};
use farfield_core::file::World;
use farfield_jobs::Jobs;

use super::{import, url};
use crate::cache::CacheEntry;
use crate::output::tell;
use crate::progress::bake_with_progress;
use crate::usage::{is_gltf, is_url, opened};

/// The most work that the bakes of all watched scenes keep together.
const CACHE_BYTES: u64 = 8 << 30;

pub(super) struct WorldInput {
    pub(super) path: PathBuf,
    pub(super) import: ImportOptions,
    pub(super) options: BakeOptions,
    /// Whether it is loaded again and again, until the program ends, perhaps during a bake.
    pub(super) is_watched: bool,
}

impl WorldInput {
    /// Adds the files that it reads or misses to `files`, even if it fails.
    pub(super) fn load(&self, jobs: &Jobs, files: &mut Vec<PathBuf>) -> anyhow::Result<World> {
        let path = &self.path;
        files.push(path.clone());
        if is_url(path) {
            return url::open(path);
        } else if !(is_gltf(path) || import::is_tileset(path) || Heightmap::reads(path)) {
            return opened(path, World::open(path));
        }
        let mut scene = if self.is_watched { scene_with_cache()? } else { Scene::new() };
        self.add_to(&mut scene, files)?;
        let world = if self.is_watched {
            // A temporary folder would stay behind if the window were closed during the bake.
            let output = CacheEntry::named(&format!("watched-{}", std::process::id()))?;
            bake_and_remove(&scene, &self.options, jobs, &output.path)
        } else {
            bake_unsaved(&scene, &self.options, jobs)
        };
        world.with_context(|| format!("cannot show {}", path.display()))
    }

    fn add_to(&self, scene: &mut Scene, files: &mut Vec<PathBuf>) -> anyhow::Result<()> {
        let path = &self.path;
        if Heightmap::reads(path) {
            let added = scene.add_terrain(&Heightmap::open(path)?, &TerrainOptions::default());
            return added.map(drop).with_context(|| path.display().to_string());
        }
        let report = import::add(scene, path, &self.import)
            .inspect_err(|error| files.extend_from_slice(&error.files))?;
        files.extend_from_slice(&report.files);
        import::undrawn(&[report]).iter().for_each(|line| tell!("{line}"));
        Ok(())
    }
}

/// An empty scene, whose bake redoes only what differs from earlier ones.
fn scene_with_cache() -> anyhow::Result<Scene> {
    let mut options = WorkspaceOptions::default();
    (options.cache, options.cache_bytes) = (Some(CacheEntry::of_file("bakes")?.path), CACHE_BYTES);
    Scene::in_workspace(&options).context("--watch needs a cache folder; set XDG_CACHE_HOME")
}

/// Bakes a scene into a world whose file has no name, so that it is not left behind however the
/// program ends.
pub(super) fn bake_unsaved(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
) -> anyhow::Result<World> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder to bake in")?;
    bake_and_remove(scene, options, jobs, &folder.path().join("view.ffworld"))
}

/// An open file can still be read after it has been removed.
fn bake_and_remove(
    scene: &Scene,
    options: &BakeOptions,
    jobs: &Jobs,
    output: &Path,
) -> anyhow::Result<World> {
    bake_with_progress(scene, options, jobs, output)?;
    let world = World::open(output);
    _ = std::fs::remove_file(output);
    Ok(world?)
}
