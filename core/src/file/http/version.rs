//! Tells whether a reply is of the file that was opened.

use std::sync::Mutex;

use super::error::HttpError;
use super::lock;
use super::reply::{Reply, Validators};

/// The servers behind one name may each have validators of their own. This many are remembered.
const MOST_VALIDATORS: usize = 64;

/// What is known of the file that was opened.
pub(super) struct Version {
    pub(super) header: Vec<u8>,
    pub(super) file_bytes: Option<u64>,
    /// The validators under which the server has sent this version.
    known: Mutex<Vec<Validators>>,
}

impl Version {
    pub(super) fn new(header: Vec<u8>, first: &Reply) -> Self {
        let known = Mutex::new(vec![first.validators.clone()]);
        Self { header, file_bytes: first.file_bytes, known }
    }

    /// Fails if the reply is of another version. New validators do not prove that, since many
    /// hosts give all files new ones when a site is published again, so `check_header` decides.
    pub(super) fn check(
        &self,
        reply: &Reply,
        check_header: impl FnOnce() -> Result<(), HttpError>,
    ) -> Result<(), HttpError> {
        if self.file_bytes.zip(reply.file_bytes).is_some_and(|(was, is)| was != is) {
            return Err(HttpError::Changed);
        }
        if lock(&self.known).contains(&reply.validators) {
            return Ok(());
        }
        check_header()?;
        let mut known = lock(&self.known);
        known.insert(0, reply.validators.clone());
        known.truncate(MOST_VALIDATORS);
        Ok(())
    }
}
