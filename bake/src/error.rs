//! What can go wrong with a scene or a bake.

use std::fmt::Display;

/// Why an item cannot be part of a [`Scene`](crate::Scene).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{item}: {cause}")]
#[non_exhaustive]
pub struct InputError {
    /// What is at fault, such as `mesh "Roof", primitive 2`.
    pub item: String,
    /// What is wrong with it.
    pub cause: String,
}

impl InputError {
    pub(crate) fn new(item: impl Display, cause: impl Display) -> Self {
        Self { item: item.to_string(), cause: cause.to_string() }
    }
}
