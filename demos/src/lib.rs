//! What the Farfield programs are made of: their commands, window, generated scenes and benchmarks.
//!
//! This library exists for the programs in `src/bin`, and is no API.

#![doc(hidden)]

pub mod bench;
pub mod city;
pub mod commands;
pub mod horde;
pub mod night;
pub mod parade;
pub mod trace;
pub mod viewer;

use std::process::ExitCode;

/// Reports a program's failure with its causes, and gives the exit code.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
