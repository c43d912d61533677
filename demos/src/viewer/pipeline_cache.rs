//! Keeps the pipelines that the driver has compiled in the user's cache folder, for the next run.

use std::io::Write;

use anyhow::Context;
use farfield_vk::Gpu;

use crate::cache::CacheEntry;
use crate::output::tell;

/// One device's file. A run does not depend on it, so a missing cache folder is no error.
pub(super) struct PipelineCache {
    entry: Option<CacheEntry>,
    /// The file's bytes, if the driver has taken them.
    loaded: Option<Vec<u8>>,
}

impl PipelineCache {
    /// Gives the driver what an earlier run has saved. A file that is older than the program is left
    /// to be replaced, so that the pipelines of old shaders do not pile up in it.
    #[allow(unsafe_code, reason = "a driver runs the code in a pipeline cache")]
    pub(super) fn load(gpu: &Gpu) -> Self {
        let device = gpu.name().to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "");
        let entry = CacheEntry::of_file(&format!("pipelines-{device}.bin")).ok();
        let bytes =
            entry.as_ref().filter(|it| it.is_fresh()).and_then(|it| std::fs::read(&it.path).ok());
        // SAFETY: the file is in the user's own cache folder, so only that user could forge it.
        let loaded = bytes.filter(|it| matches!(unsafe { gpu.load_pipeline_cache(it) }, Ok(true)));
        Self { entry, loaded }
    }

    /// Replaces the file if the driver has compiled anything new, and warns if it cannot.
    pub(super) fn save(&self, gpu: &Gpu) {
        let Some(entry) = &self.entry else { return };
        let save = || -> anyhow::Result<()> {
            let bytes = gpu.pipeline_cache()?;
            if self.loaded.as_ref() != Some(&bytes) {
                entry.make_folder()?;
                // Another program may be reading the old file, or writing its own.
                let folder = entry.path.parent().context("the cache has no folder")?;
                let mut draft = tempfile::NamedTempFile::new_in(folder)?;
                draft.write_all(&bytes)?;
                draft.persist(&entry.path)?;
            }
            Ok(())
        };
        if let Err(error) = save() {
            tell!("warning: cannot keep the pipelines in {}: {error:#}", entry.path.display());
        }
    }
}
