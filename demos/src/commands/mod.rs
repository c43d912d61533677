//! The subcommands of `farfield` and the demos, one module each.

#[cfg(feature = "full")]
mod bake;
#[cfg(feature = "full")]
mod bake_character;
#[cfg(feature = "full")]
mod bake_task;
pub mod city;
#[cfg(feature = "full")]
mod compare;
#[cfg(feature = "full")]
pub mod continent;
#[cfg(feature = "full")]
mod devices;
#[cfg(feature = "full")]
mod export;
#[cfg(feature = "full")]
pub mod horde;
#[cfg(feature = "full")]
mod import;
#[cfg(feature = "full")]
mod inspect;
#[cfg(feature = "full")]
pub mod keep;
#[cfg(feature = "full")]
pub mod lights;
#[cfg(feature = "full")]
mod report;
#[cfg(feature = "full")]
mod self_test;
#[cfg(feature = "full")]
mod tool;
#[cfg(feature = "full")]
mod url;
#[cfg(feature = "full")]
mod view;
#[cfg(feature = "full")]
mod watch;
#[cfg(feature = "full")]
mod workspace;
#[cfg(feature = "full")]
mod world_input;

#[cfg(feature = "full")]
pub use tool::Command;
