//! Tells the user of nodes that could not be loaded, and tries again if a server was to blame.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use farfield_core::ObjectId;
use farfield_core::file::FileError;

use super::overlay::Notice;
use super::run::Run;
use crate::output::tell;
use crate::usage::is_url;

/// How long a window waits before it asks a server again for the nodes that it gave up on.
const RETRY: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Failures {
    /// The causes that the user has been told. One outage fails hundreds of nodes.
    told: BTreeSet<String>,
    /// The latest cause, until the nodes are tried again.
    last: Option<Arc<FileError>>,
    retry_at: Option<Instant>,
    /// What a window has yet to show.
    pub(super) notice: Option<Notice>,
}

impl Run<'_> {
    /// Called after each frame.
    pub(super) fn handle_failures(&mut self) {
        let (failures, path) = (&mut self.failures, &self.demo.path);
        let is_window = self.progress.is_none();
        for failure in self.scene.take_failures() {
            if failures.told.insert(failure.cause.to_string()) {
                let notice = Notice::failure(format!("warning: {}: {failure}", path.display()));
                tell!("{notice}");
                failures.notice = Some(notice);
            }
            let may_pass = matches!(&*failure.cause,
                FileError::Io(error) if error.kind() != ErrorKind::StaleNetworkFileHandle);
            if is_window && may_pass && is_url(path) {
                failures.retry_at.get_or_insert_with(|| Instant::now() + RETRY);
            }
            failures.last = Some(failure.cause);
        }
        if failures.retry_at.take_if(|time| *time <= Instant::now()).is_some() {
            self.scene.retry_failures();
            failures.last = None;
        } else if failures.last.is_none() && self.scene.streamer().is_settled() {
            failures.told.clear();
        }
    }

    /// Fails if a load has failed for a cause that still holds.
    pub(super) fn check_loads(&self) -> anyhow::Result<()> {
        let (streamer, path) = (self.scene.streamer(), &self.demo.path);
        // The run may have ended before the retries did, so the file is asked for the cause.
        let outcome = match &self.failures.last {
            _ if streamer.stats().failed_loads == 0 => Ok(()),
            _ if !is_url(path) => self.world.read_assets(|_, _| {}).map_err(Arc::new),
            // Reading all of it could take hours.
            Some(cause) => Err(cause.clone()),
            None if streamer.is_settled() => Ok(()),
            None => self.world.read_object(ObjectId(0)).map(drop).map_err(Arc::new),
        };
        outcome.with_context(|| format!("cannot read all of {}", path.display()))
    }
}
