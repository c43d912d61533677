//! A folder that keeps the results of tasks between bakes, in one file for each.
//!
//! It needs no locks. An entry appears whole by renaming, two writers of one entry write the same
//! bytes, and a bake that finds an entry gone or damaged runs its task again.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use super::blob::{Blob, BlobWriter, Extent, read_index};
use super::codec::{self, Digest};
use super::{TaskOutput, WorkspaceError};

const ENTRY: &str = "fftask";
const UNFINISHED: &str = "ffpart";

/// An unfinished entry that has not grown for this long was left by a killed bake.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// An entry's key, which guards against renamed files, and the parts of each of its steps.
type Index = (Digest, Vec<Vec<Extent>>);

pub(super) struct Cache {
    pub(super) folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    pub(super) fn open(folder: &Path, max_bytes: u64) -> Result<Self, WorkspaceError> {
        fs::create_dir_all(folder).map_err(WorkspaceError::at(folder))?;
        let cache = Self { folder: folder.to_owned(), max_bytes };
        // A folder that cannot be written to should fail before the import, and not after it.
        cache.begin().map_err(WorkspaceError::at(folder))?;
        Ok(cache)
    }

    /// Finds an entry, and marks it as used.
    pub(super) fn find(&self, key: Digest) -> Option<TaskOutput> {
        let path = self.path(key);
        let (found, steps): Index =
            codec::decode(&read_index(&File::open(&path).ok()?).ok()?).ok()?;
        // Another user's entry cannot be marked, and is then merely dropped sooner.
        _ = File::options().write(true).open(&path).map(|it| it.set_modified(SystemTime::now()));
        (found == key).then(|| output(path, steps))
    }

    pub(super) fn begin(&self) -> io::Result<EntryWriter> {
        // Unlike a temporary file's, these permissions let other users share the cache.
        let file = tempfile::Builder::new()
            .rand_bytes(12)
            .suffix(&format!(".{UNFINISHED}"))
            .make_in(&self.folder, |path| File::create_new(path))?;
        Ok(EntryWriter { blobs: BlobWriter::new(BufWriter::new(file)), steps: Vec::new() })
    }

    pub(super) fn commit(&self, key: Digest, entry: EntryWriter) -> io::Result<TaskOutput> {
        let (index, path): (Index, _) = ((key, entry.steps), self.path(key));
        let finished = entry.blobs.finish(&codec::encode(&index))?.into_inner()?.into_temp_path();
        // Unlike `persist`, this replaces a file that is open on Windows too.
        fs::rename(&finished, &path)?;
        Ok(output(path, index.1))
    }

    /// Keeps the entries that were used last, as far as they fit. It touches no other files.
    pub(super) fn trim(&self) {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let (path, Ok(metadata)) = (file.path(), file.metadata()) else { continue };
            let used = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
            match path.extension().and_then(|it| it.to_str()) {
                Some(ENTRY) => entries.push((used, metadata.len(), path)),
                Some(UNFINISHED) if used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) => {
                    _ = fs::remove_file(path);
                }
                _ => {}
            }
        }
        entries.sort_unstable();
        let mut room = self.max_bytes;
        for (_, bytes, path) in entries.into_iter().rev() {
            if let Some(left) = room.checked_sub(bytes) {
                room = left;
            } else {
                // Another bake may have deleted it first.
                _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.folder.join(format!("{key}.{ENTRY}"))
    }
}

/// An entry that is being written. Dropping it deletes it.
pub(super) struct EntryWriter {
    blobs: BlobWriter<BufWriter<NamedTempFile>>,
    steps: Vec<Vec<Extent>>,
}

impl EntryWriter {
    pub(super) fn add_step(&mut self, parts: &[Vec<u8>]) -> io::Result<()> {
        let extents =
            parts.iter().map(|part| self.blobs.append(part)).collect::<io::Result<_>>()?;
        self.steps.push(extents);
        Ok(())
    }
}

fn output(path: PathBuf, steps: Vec<Vec<Extent>>) -> TaskOutput {
    let path = Arc::<Path>::from(path);
    let blobs = |parts: Vec<_>| parts.into_iter().map(|it| Blob::File(path.clone(), it)).collect();
    steps.into_iter().map(blobs).collect()
}
