//! Bakes small generated scenes, and reads the files back.

mod atlas;
mod baked;
mod gltf;
mod ground;
mod lods;
mod output;
mod partition;
mod proxies;
mod samples;
mod scenes;
mod terrain;
mod textures;
