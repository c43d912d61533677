//! Runs the programs that draw, as a user would.

mod errors;
mod headless;
mod programs;
#[cfg(target_os = "linux")]
mod window;
