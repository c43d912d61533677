//! Keeps a report in its machine's file, with a chart beside it.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::Context;
use serde_json::{Map, Value};

use super::{Report, chart};

impl Report {
    /// Replaces this benchmark's part of the machine's file, and its chart.
    pub(super) fn save(&self, folder: &Path, benchmark: &str) -> anyhow::Result<()> {
        let stem = self.machine.file_stem();
        let path = folder.join(format!("{stem}.json"));
        let mut all: Map<String, Value> = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Map::new()),
            Err(error) => Err(anyhow::Error::new(error)),
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(Into::into),
        }
        .with_context(|| format!("cannot add to {}; save elsewhere, or move it", path.display()))?;
        all.insert(benchmark.into(), serde_json::to_value(self)?);
        replace(&path, &serde_json::to_string_pretty(&all)?)?;
        replace(&folder.join(format!("{stem}-{benchmark}.svg")), &chart::draw(self, benchmark)?)
    }
}

/// Replaces a file through a temporary one, so that the old file stays whole if the new one cannot
/// be written.
fn replace(path: &Path, text: &str) -> anyhow::Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let draft = path.with_extension("draft");
        writeln!(fs::File::create(&draft)?, "{}", text.trim_end())?;
        fs::rename(draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
