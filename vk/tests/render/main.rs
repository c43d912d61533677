//! Draws small hand-built worlds under the validation layers, and looks at the pixels.
//!
//! These tests fail without a Vulkan driver or the layers. Each test's last picture is left in
//! `target/tmp`. To keep a test in the process that a debugger started, set `FARFIELD_TEST_IS_CHILD`.

#![allow(unsafe_code)]

// This replaces `#[test]` in every module.
#[macro_use]
extern crate farfield_own_process;

mod ambient;
mod anisotropy;
mod blending;
mod characters;
mod culling;
mod debug_names;
mod devices;
mod disguise;
mod dynamic;
mod embedding;
mod fading;
mod failures;
mod faults;
mod game_materials;
mod game_passes;
mod game_shader_files;
mod hiding;
#[path = "../../examples/host/mod.rs"]
mod host;
mod inspecting;
mod lifetime;
mod lifting;
mod lights;
mod local_shadows;
mod marks;
mod memory;
mod motion;
mod night;
mod occlusion;
mod overlay;
mod own_process;
mod paths;
mod picking;
mod pipelines;
mod placements;
mod shader_lod;
mod shadows;
mod splats;
mod streaming;
mod studio;
mod surfaces;
mod taa;
mod terrain_layers;
mod unit_poses;
mod unit_shadows;
mod units;
mod worlds;
