//! Runs the programs as a user would.

mod bake_character;
mod baking;
mod compare;
mod continent;
mod crowds;
#[cfg(target_os = "linux")]
mod desktop;
mod devices;
mod errors;
mod far;
mod folder;
mod headless;
mod hiding;
mod keep;
mod large_bakes;
mod lights;
#[cfg(target_os = "linux")]
mod overlay;
mod released;
mod streaming;
mod tutorial;
mod url;
#[cfg(target_os = "linux")]
mod watch;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(target_os = "linux")]
mod window;
