//! `farfield inspect`: a baked file in figures.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use farfield_core::file::{World, WorldInfo};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// A world file
    file: PathBuf,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let world = World::open(&self.file)
            .with_context(|| format!("cannot open {}", self.file.display()))?;
        let text =
            if self.json { format!("{:#}", to_json(world.info())) } else { to_table(world.info()) };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}

fn to_json(info: &WorldInfo) -> serde_json::Value {
    json!({
        "format_version": info.format_version,
        "objects": info.objects,
        "source_triangles": info.source_triangles,
        "nodes": info.nodes,
        "subtrees": info.subtrees,
        "levels": info.levels,
        "bounds": { "min": info.bounds.min.to_array(), "max": info.bounds.max.to_array() },
        "bytes": {
            "total": info.bytes.total,
            "source_meshes": info.bytes.source_meshes,
            "source_textures": info.bytes.source_textures,
            "proxy_meshes": info.bytes.proxy_meshes,
            "proxy_textures": info.bytes.proxy_textures,
        },
    })
}

fn to_table(info: &WorldInfo) -> String {
    let count = |count: u32| HumanCount(count.into()).to_string();
    let bytes = |bytes: u64| HumanBytes(bytes).to_string();
    let rows = [
        ("format version", info.format_version.to_string()),
        ("objects", count(info.objects)),
        ("source triangles", HumanCount(info.source_triangles).to_string()),
        ("nodes", count(info.nodes)),
        ("subtrees", count(info.subtrees)),
        ("levels", count(info.levels)),
        ("bounds", format!("{:.2} to {:.2}", info.bounds.min, info.bounds.max)),
        ("file size", bytes(info.bytes.total)),
        ("  source meshes", bytes(info.bytes.source_meshes)),
        ("  source textures", bytes(info.bytes.source_textures)),
        ("  proxy meshes", bytes(info.bytes.proxy_meshes)),
        ("  proxy textures", bytes(info.bytes.proxy_textures)),
    ];
    rows.map(|(name, value)| format!("{name:<19}{value}")).join("\n")
}
