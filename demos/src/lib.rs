//! What the Farfield programs are made of: their commands, window, generated scenes and benchmarks.
//!
//! This library exists for the programs in `src/bin`, and is not a public API.

#![doc(hidden)]
#![cfg_attr(
    not(feature = "full"),
    allow(dead_code, unused_imports, reason = "the other programs use it")
)]

#[cfg(feature = "full")]
mod bench;
mod cache;
pub mod city;
pub mod commands;
#[cfg(feature = "full")]
mod continent;
#[cfg(feature = "full")]
mod crowd_grid;
mod device_args;
#[cfg(feature = "full")]
mod horde;
#[cfg(feature = "full")]
mod keep;
#[cfg(feature = "full")]
mod night;
mod output;
mod progress;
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
