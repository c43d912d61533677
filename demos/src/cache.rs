//! Where generated worlds and compiled pipelines are kept between runs: `farfield/` in the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use farfield_core::file::World;

/// The place of one file in the cache, whether it is there yet or not.
pub(crate) struct CacheEntry {
    pub path: PathBuf,
}

impl CacheEntry {
    /// Returns the entry of a world. `name` must be different for every world.
    pub(crate) fn named(name: &str) -> anyhow::Result<Self> {
        Self::of_file(&format!("{name}.ffworld"))
    }

    pub(crate) fn of_file(name: &str) -> anyhow::Result<Self> {
        // `dirs` reads this variable only on Linux.
        let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = (chosen.filter(|path| path.is_absolute()).or_else(dirs::cache_dir))
            .context("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
        Ok(Self { path: cache.join("farfield").join(name) })
    }

    /// Whether the file is there and is no older than this program, which may now make a better one.
    pub(crate) fn is_fresh(&self) -> bool {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let program = std::env::current_exe().ok().and_then(|path| modified(&path));
        program.is_some() && modified(&self.path) >= program
    }

    /// Opens the cached world. Returns `None` if it is damaged or not [fresh](Self::is_fresh).
    pub(crate) fn open(&self) -> Option<World> {
        let world = World::open(&self.path).ok();
        world.filter(|world| self.is_fresh() && world.read_assets(|_, _| {}).is_ok())
    }

    pub(crate) fn make_folder(&self) -> anyhow::Result<()> {
        (self.path.parent().map_or(Ok(()), fs::create_dir_all)).with_context(|| {
            format!("cannot make the folder for {}; set XDG_CACHE_HOME", self.path.display())
        })
    }
}
