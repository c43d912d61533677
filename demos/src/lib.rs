//! What the Farfield programs are made of: their commands, window, generated scenes and benchmarks.
//!
//! This library exists for the programs in `src/bin`, and is not a public API.

#![doc(hidden)]
#![cfg_attr(
    not(feature = "bench"),
    allow(dead_code, unused_imports, reason = "the benchmarks use it")
)]

#[cfg(feature = "bench")]
mod bench;
mod cache;
pub mod city;
pub mod commands;
mod continent;
mod crowd_grid;
mod horde;
mod night;
mod output;
pub mod trace;
mod usage;
mod viewer;

use std::process::ExitCode;

/// Reports a program's failure with its causes, and gives the exit code.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::tell!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
