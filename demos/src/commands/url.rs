//! Opens a world that is named by a URL.

use std::path::Path;

use anyhow::{Context, anyhow};
use farfield_core::file::{HttpSource, World};

use crate::output::tell;

pub(super) fn open(url: &Path) -> anyhow::Result<World> {
    let url = url.to_string_lossy();
    let source = HttpSource::open(&url).map_err(|error| anyhow!("cannot open {error}"))?;
    if !source.supports_ranges() {
        tell!("warning: {url}: the server ignores range requests, so the whole file is downloaded");
    }
    World::from_source(source).with_context(|| format!("cannot open {url}"))
}
