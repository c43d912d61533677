//! Runs the programs as a user would.

mod bake_character;
mod baking;
mod crowds;
mod errors;
mod folder;
mod headless;
mod lights;
mod streaming;
#[cfg(target_os = "linux")]
mod window;
