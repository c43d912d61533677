//! What Farfield is measured against. Each baseline has hysteresis and residency, and writes out
//! every id. All but [`Plain`] serve one perspective camera under the default metric, and no more.

mod arena;
mod masked;
mod parallel;
mod plain;
mod scan;

pub(super) use arena::Arena;
pub(super) use masked::Masked;
pub(super) use parallel::Parallel;
pub(super) use plain::Plain;
pub(super) use scan::{Columns, FlatScan};
