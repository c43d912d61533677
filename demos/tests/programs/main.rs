//! Runs the programs as a user would.

mod errors;
mod folder;
mod headless;
mod streaming;
#[cfg(target_os = "linux")]
mod window;
