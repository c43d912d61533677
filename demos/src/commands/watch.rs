//! Makes a world again, on a thread of its own, whenever one of its files is saved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use farfield_core::file::World;

use crate::viewer::Reloads;

/// How often the files are looked at. A save counts as finished once two looks agree.
const INTERVAL: Duration = Duration::from_millis(150);

/// A look at very many files is followed by a pause of this many times its length.
const PAUSE_PER_LOOK: u32 = 10;

/// What changes when a file is written or replaced.
#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Missing,
    Present {
        modified: Option<SystemTime>,
        bytes: u64,
        /// The inode and when it changed, which tell of a copy that keeps the other two.
        #[cfg(unix)]
        inode: (u64, i64, i64),
    },
    /// The file may have changed while it was read. It differs from any stamp that a file has.
    Unknown,
}

impl Stamp {
    fn of(path: &Path) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        path.metadata().map_or(Self::Missing, |file| Self::Present {
            modified: file.modified().ok(),
            bytes: file.len(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }

    /// The stamp that a file had at some moment, as far as that can be told afterwards.
    fn as_of(path: &Path, moment: SystemTime) -> Self {
        match Self::of(path) {
            Self::Present { modified: Some(modified), .. }
                if (moment..=SystemTime::now()).contains(&modified) =>
            {
                Self::Unknown
            }
            stamp => stamp,
        }
    }
}

type Stamps = BTreeMap<PathBuf, Stamp>;

pub(super) struct Watcher<F> {
    /// Makes the world, and lists every file that it read or missed, even if it fails.
    load: F,
    /// Those files, as they were before they were read.
    loaded: Stamps,
}

impl<F: FnMut(&mut Vec<PathBuf>) -> anyhow::Result<World> + Send + 'static> Watcher<F> {
    /// Makes the first world, and then watches its files until the program ends.
    pub(super) fn start(path: PathBuf, load: F) -> anyhow::Result<(World, Reloads)> {
        let mut watcher = Self { load, loaded: Stamps::new() };
        let world = watcher.load(&Stamps::from([(path.clone(), Stamp::of(&path))]))?;
        let (reloads, thread) = (Reloads::default(), std::thread::Builder::new());
        let sender = reloads.clone();
        thread.name("watch".into()).spawn(move || watcher.watch(&path, &sender))?;
        Ok((world, reloads))
    }

    fn watch(&mut self, path: &Path, reloads: &Reloads) {
        loop {
            let stamps = self.wait_for_save();
            reloads.begin(path);
            let began = Instant::now();
            match self.load(&stamps) {
                // The save had only paused, and the next attempt will see the rest of it.
                Err(_) if self.look() != self.loaded => {}
                Err(error) => reloads.fail(&error),
                // Even if a file has changed meanwhile, this is newer than what is on screen.
                Ok(world) => reloads.finish(world, began),
            }
        }
    }

    fn load(&mut self, before: &Stamps) -> anyhow::Result<World> {
        let (began, mut files) = (SystemTime::now(), Vec::new());
        let world = (self.load)(&mut files);
        let stamp = |path: PathBuf| {
            let stamp = before.get(&path).copied().unwrap_or_else(|| Stamp::as_of(&path, began));
            (path, stamp)
        };
        self.loaded = files.into_iter().map(stamp).collect();
        world
    }

    fn look(&self) -> Stamps {
        self.loaded.keys().map(|path| (path.clone(), Stamp::of(path))).collect()
    }

    /// Waits until the files differ from those that were loaded, and have stopped changing.
    fn wait_for_save(&self) -> Stamps {
        let mut last = None;
        loop {
            let (began, now) = (Instant::now(), self.look());
            if now != self.loaded && last.as_ref() == Some(&now) {
                return now;
            }
            last = Some(now);
            std::thread::sleep(INTERVAL.max(began.elapsed() * PAUSE_PER_LOOK));
        }
    }
}

#[test]
fn a_save_during_a_bake_is_noticed_even_in_a_file_that_is_read_for_the_first_time() {
    let folder = tempfile::tempdir().unwrap();
    let (image, mut saves) = (folder.path().join("image"), ["one", "three"].into_iter());
    let load = move |files: &mut Vec<PathBuf>| {
        if let Some(content) = saves.next() {
            // A file's time comes from a coarser clock.
            std::thread::sleep(Duration::from_millis(50));
            std::fs::write(&image, content)?;
        }
        files.push(image.clone());
        anyhow::bail!("no world is needed")
    };
    let mut watcher = Watcher { load, loaded: Stamps::new() };
    let is_stale = [(); 3].map(|()| {
        watcher.load(&watcher.look()).unwrap_err();
        watcher.look() != watcher.loaded
    });
    assert_eq!(is_stale, [true, true, false]);
}
