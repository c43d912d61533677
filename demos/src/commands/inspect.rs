//! `farfield inspect`: a baked file in figures.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use farfield_core::character::Character;
use farfield_core::file::{FORMAT_VERSION, FileError, World, WorldInfo};
use farfield_core::{Bounds, ClipId};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use super::bake::{has_extension, wrong_usage};
use super::bake_character::{lod_table, summary, triangles};

#[derive(clap::Args)]
pub struct Args {
    /// A world or character file
    file: PathBuf,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also give the bounds of a character at this moment of a clip
    #[arg(long, value_name = "CLIP_INDEX:SECONDS", value_parser = moment)]
    pose: Option<(u32, f32)>,
}

fn moment(text: &str) -> Result<(u32, f32), &'static str> {
    let parts = text.split_once(':');
    let moment = parts.and_then(|(clip, seconds)| clip.parse().ok().zip(seconds.parse().ok()));
    moment
        .filter(|&(_, seconds): &(_, f32)| seconds.is_finite() && seconds >= 0.0)
        .ok_or("give a clip's index and a time from zero on, such as 2:0.5")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let cannot_open = || format!("cannot open {}", self.file.display());
        let is_named_so = has_extension(&self.file, &["ffchar"]);
        let text = match (Character::open(&self.file), World::open(&self.file)) {
            (Err(FileError::NotACharacter), world) if world.is_ok() || !is_named_so => {
                self.describe_world(world.with_context(cannot_open)?.info())
            }
            (character, _) => self.describe_character(&character.with_context(cannot_open)?)?,
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }

    fn describe_world(&self, info: &WorldInfo) -> String {
        if self.pose.is_some() {
            wrong_usage(format_args!(
                "{} is a world; only a character has a --pose",
                self.file.display()
            ));
        }
        if self.json { format!("{:#}", to_json(info)) } else { to_table(info) }
    }

    fn describe_character(&self, character: &Character) -> anyhow::Result<String> {
        let pose = self.pose.map(|(clip, seconds)| {
            character.pose_bounds(ClipId(clip), seconds).with_context(|| {
                let (file, last) = (self.file.display(), character.clips.len() - 1);
                format!("{file} has no clip {clip}; choose one from 0 to {last}")
            })
        });
        Ok(match pose.transpose()? {
            pose if self.json => format!("{:#}", character_json(character, pose)),
            pose => character_table(character, pose),
        })
    }
}

fn box_json(bounds: Bounds) -> serde_json::Value {
    json!({ "min": bounds.min.to_array(), "max": bounds.max.to_array() })
}

fn character_json(character: &Character, pose: Option<Bounds>) -> serde_json::Value {
    let clips = (character.clips.iter())
        .map(|clip| json!({ "name": clip.name, "seconds": clip.seconds, "frames": clip.frames }));
    let lods = (character.mesh.lods.iter())
        .map(|lod| json!({ "triangles": triangles(lod), "materials": lod.parts.len(), "error": lod.error }));
    let proxies = (character.shadow_proxies.iter())
        .map(|proxy| json!({ "capsules": proxy.capsules.len(), "error": proxy.error }));
    let mut all = json!({
        "format_version": FORMAT_VERSION,
        "joints": character.joints.len(),
        "joint_names": Vec::from_iter(character.joints.iter().map(|joint| &joint.name)),
        "bones": character.bones,
        "clips": Vec::from_iter(clips),
        "lods": Vec::from_iter(lods),
        "shadow_proxies": Vec::from_iter(proxies),
        "bounds": box_json(character.bounds),
    });
    if let Some(pose) = pose {
        all["pose"] = box_json(pose);
    }
    all
}

fn character_table(character: &Character, pose: Option<Bounds>) -> String {
    let boxes = [("bounds", Some(character.bounds)), ("pose", pose)].into_iter();
    let mut lines = vec![summary(character)];
    lines.extend(boxes.filter_map(|(name, bounds)| {
        bounds.map(|Bounds { min, max }| format!("{name:<7}{min:.3} to {max:.3}"))
    }));
    lines.extend([lod_table(character), "clip  seconds  frames  name".to_owned()]);
    lines.extend(character.clips.iter().enumerate().map(|(index, clip)| {
        format!("{index:4} {:8.3} {:7}  {:?}", clip.seconds, clip.frames, clip.name)
    }));
    lines.join("\n")
}

fn to_json(info: &WorldInfo) -> serde_json::Value {
    json!({
        "format_version": info.format_version,
        "objects": info.objects,
        "source_triangles": info.source_triangles,
        "nodes": info.nodes,
        "subtrees": info.subtrees,
        "levels": info.levels,
        "bounds": box_json(info.bounds),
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
