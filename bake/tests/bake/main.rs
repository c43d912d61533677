//! Bakes small generated scenes, and reads the files back.

mod atlas;
mod baked;
mod characters;
mod export;
mod exported;
mod gltf;
mod ground;
mod lighting;
mod lods;
mod output;
mod owners;
mod palettes;
mod partition;
mod proxies;
mod queries;
mod rigs;
mod samples;
mod scenes;
mod terrain;
mod textures;
mod whole;
