//! A graph on disk, so that other processes can run its tasks.
//!
//! Schedulers read the JSON file. The file beside it holds the steps and all that they read.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::AHashMap;
use atomic_write_file::AtomicWriteFile;
use farfield_jobs::Jobs;
use serde::Serialize;

use super::{BAKER, Graph, Task, Wave};
use crate::steps::StepKey;
use crate::workspace::{Blob, BlobWriter, Digest, Extent, Workspace, codec, read_index};
use crate::{BakeError, Stage, WorkspaceError, WorkspaceOptions};

#[derive(Serialize)]
struct PlanJson {
    /// The name of the file beside it.
    data: String,
    tasks: Vec<TaskJson>,
}

#[derive(Serialize)]
struct TaskJson {
    key: String,
    stage: String,
    needs: Vec<String>,
    cost: u64,
    memory_bytes: u64,
    cached: bool,
}

/// The baker's hash, the tasks, the products and the other values.
type Index<Tasks> = (String, Tasks, Vec<(Digest, (StepKey, usize))>, Vec<(Digest, Extent)>);

const NEEDS_CACHE: &str = "tasks that run elsewhere need a cache to leave their results in";

fn data_path(plan: &Path) -> PathBuf {
    plan.with_added_extension("data")
}

impl Graph<'_> {
    /// Writes the tasks of some waves as JSON. All other tasks must be done.
    pub(crate) fn save(
        &self,
        waves: &[(Stage, Wave)],
        jobs: &Jobs,
        path: &Path,
    ) -> Result<(), BakeError> {
        if !self.workspace.has_cache() {
            return Err(BakeError::Options(NEEDS_CACHE));
        }
        self.workspace.check()?;
        let data = data_path(path);
        self.save_data(&data)?;
        let keys = Vec::from_iter(self.tasks.iter().map(|task| task.key().to_string()));
        let first = waves.first().map_or(0, |(_, wave)| wave.start);
        let mut tasks = Vec::new();
        for (stage, wave) in waves {
            let missing = self.missing(wave, jobs);
            tasks.extend(wave.clone().map(|index| {
                let Task { needs, estimate, .. } = &self.tasks[index];
                let needs = needs.iter().filter(|&&need| need >= first);
                TaskJson {
                    key: keys[index].clone(),
                    stage: stage.to_string(),
                    needs: needs.map(|&need| keys[need].clone()).collect(),
                    cost: estimate.microseconds,
                    memory_bytes: estimate.memory_bytes,
                    cached: missing.binary_search(&index).is_err(),
                }
            }));
        }
        let data = data.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let write = || {
            let mut file = AtomicWriteFile::open(path)?;
            file.write_all(&serde_json::to_vec_pretty(&PlanJson { data, tasks })?)?;
            file.commit()
        };
        Ok(write().map_err(WorkspaceError::at(path))?)
    }

    fn save_data(&self, path: &Path) -> Result<(), WorkspaceError> {
        let failed = WorkspaceError::at(path);
        let file = AtomicWriteFile::open(path).map_err(&failed)?;
        let (mut blobs, mut values) = (BlobWriter::new(BufWriter::new(file.as_file())), Vec::new());
        for (digest, blob) in self.workspace.values() {
            values.push((digest, blobs.append(&self.workspace.read(&blob)?).map_err(&failed)?));
        }
        let products = self.products.iter().map(|(&digest, &place)| (digest, place)).collect();
        let index: Index<&[Task]> = (BAKER.into(), &self.tasks, products, values);
        blobs.finish(&codec::encode(&index)).map_err(&failed)?;
        file.commit().map_err(failed)
    }
}

/// Runs tasks of a [saved](crate::Plan::save) plan, given their keys, and leaves their results in
/// the cache.
///
/// A task that is there already is skipped, and one that another needs is run if it is not. So this
/// may be killed, repeated, or run on several machines at once.
///
/// # Errors
/// If the options name no cache, the plan cannot be read, is from another build of the baker or
/// lacks a key, or the cache cannot be written.
pub fn run_tasks(
    plan: impl AsRef<Path>,
    keys: &[impl AsRef<str>],
    options: &WorkspaceOptions,
    jobs: &Jobs,
) -> Result<(), BakeError> {
    options.cache.as_ref().ok_or(BakeError::Options(NEEDS_CACHE))?;
    let data = Arc::<Path>::from(data_path(plan.as_ref()));
    let refuse = |cause: String| WorkspaceError::at(plan.as_ref())(io::Error::other(cause));
    let index =
        File::open(&data).and_then(|it| read_index(&it)).map_err(WorkspaceError::at(&data))?;
    if codec::decode::<String>(&index)? != BAKER {
        return Err(refuse("another build of the baker planned it; use the same one".into()).into());
    }
    let (_, tasks, products, values): Index<Vec<Task>> = codec::decode(&index)?;

    let workspace = Workspace::new(options)?;
    for (digest, extent) in values {
        workspace.insert(digest, Blob::File(Arc::clone(&data), extent));
    }
    let mut graph = Graph { products: products.into_iter().collect(), ..Graph::new(&workspace) };
    let mut indices = AHashMap::new();
    for (index, task) in tasks.into_iter().enumerate() {
        graph.places.extend((0..).zip(&task.steps).map(|(place, &step)| (step, (index, place))));
        indices.insert(task.key(), index);
        graph.tasks.push(task);
    }
    for key in keys.iter().map(AsRef::as_ref) {
        let index = Digest::parse(key).and_then(|key| indices.get(&key));
        let &index = index.ok_or_else(|| refuse(format!("it has no task {key:?}")))?;
        graph.output(index, None, Some(jobs))?;
    }
    Ok(())
}
