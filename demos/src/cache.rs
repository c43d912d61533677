//! Where generated worlds, creatures and compiled pipelines are kept between runs: `farfield/` in
//! the user's cache folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use farfield_bake::{BakeError, save_character};
use farfield_core::character::Character;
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
        let cache = folder().context("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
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

    /// Opens the cached character, or bakes and stores it if it is damaged or not fresh.
    fn character(
        &self,
        bake: impl FnOnce() -> Result<Character, BakeError>,
    ) -> Result<Character, BakeError> {
        if self.is_fresh()
            && let Ok(character) = Character::open(&self.path)
        {
            return Ok(character);
        }
        let character = bake()?;
        // A cache that cannot be written costs only a bake in each run.
        _ = self.make_folder().map(|()| save_character(&character, &self.path));
        Ok(character)
    }

    pub(crate) fn make_folder(&self) -> anyhow::Result<()> {
        (self.path.parent().map_or(Ok(()), fs::create_dir_all)).with_context(|| {
            format!("cannot make the folder for {}; set XDG_CACHE_HOME", self.path.display())
        })
    }
}

/// A generated character, which is baked unless it is in the cache. `name` must be different for
/// every character.
pub(crate) fn character(
    name: &str,
    bake: impl FnOnce() -> Result<Character, BakeError>,
) -> Result<Character, BakeError> {
    match CacheEntry::of_file(&format!("{name}.ffchar")) {
        Ok(entry) => entry.character(bake),
        Err(_) => bake(),
    }
}

fn folder() -> Option<PathBuf> {
    // Unit tests keep their cache beside their own program, and leave the user's alone.
    if cfg!(test) {
        return Some(std::env::current_exe().ok()?.with_file_name("cache"));
    }
    // `dirs` reads this variable only on Linux.
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    chosen.filter(|path| path.is_absolute()).or_else(dirs::cache_dir)
}

#[test]
fn a_character_is_baked_again_only_if_its_entry_is_missing_damaged_or_stale() {
    let lantern = crate::city::props::lantern(&farfield_jobs::Jobs::new(1)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let bakes = |path: &Path| {
        let mut has_baked = false;
        let found = CacheEntry { path: path.into() }.character(|| {
            has_baked = true;
            Ok(lantern.clone())
        });
        assert!(found.unwrap().poses == lantern.poses);
        has_baked
    };
    let path = &folder.path().join("farfield/lantern.ffchar");
    assert_eq!([bakes(path), bakes(path)], [true, false]);

    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
    assert_eq!([bakes(path), bakes(path)], [true, false]);

    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 29)).unwrap();
    drop(file);
    assert_eq!([bakes(path), bakes(path)], [true, false]);

    // No folder can be made beneath a file.
    let unwritable = &path.join("lantern.ffchar");
    assert_eq!([bakes(unwritable), bakes(unwritable)], [true, true]);
}
