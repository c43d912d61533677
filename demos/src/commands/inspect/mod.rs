//! `farfield inspect`: a baked file in figures.

mod queries;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Context;
use farfield_core::character::{Character, RootMotion};
use farfield_core::file::{FileError, World, WorldInfo};
use farfield_core::{Bounds, ClipId};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use self::queries::Queries;
use super::bake_character::{lod_table, summary};
use super::url;
use crate::output::print;
use crate::usage::{has_extension, is_url, opened, wrong_usage};

#[derive(clap::Args)]
pub struct Args {
    /// A world or character file, or the URL of a world
    file: PathBuf,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also give the bounds of a character at this moment of a clip
    #[arg(long, value_name = "CLIP_INDEX:SECONDS", value_parser = moment)]
    pose: Option<Moment>,
    #[command(flatten)]
    queries: Queries,
}

/// A time in one of a character's clips.
#[derive(Clone, Copy)]
struct Moment {
    clip: u32,
    seconds: f32,
}

fn moment(text: &str) -> Result<Moment, &'static str> {
    let parts = text.split_once(':');
    let moment = parts.and_then(|(clip, seconds)| clip.parse().ok().zip(seconds.parse().ok()));
    moment
        .filter(|&(_, seconds): &(_, f32)| seconds.is_finite() && seconds >= 0.0)
        .map(|(clip, seconds)| Moment { clip, seconds })
        .ok_or("give a clip's index and a time from zero on, such as 2:0.5")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let failure = || format!("cannot read {}", self.file.display());
        if is_url(&self.file) {
            return print(self.describe_world(&url::open(&self.file)?).with_context(failure)?);
        }
        let is_named_so = has_extension(&self.file, &["ffchar"]);
        let text = match (Character::open(&self.file), World::open(&self.file)) {
            (Err(FileError::NotACharacter), world) if world.is_ok() || !is_named_so => {
                self.describe_world(&opened(&self.file, world)?).with_context(failure)?
            }
            (character, _) => self.describe_character(&opened(&self.file, character)?)?,
        };
        print(text)
    }

    fn describe_world(&self, world: &World) -> Result<String, FileError> {
        if self.pose.is_some() {
            wrong_usage(format_args!(
                "{} is a world; only a character has a --pose",
                self.file.display()
            ));
        }
        let (mut json, mut rows) = (to_json(world.info()), to_rows(world.info()));
        for answer in self.queries.answer(world)? {
            rows.push((answer.name, answer.text));
            json[answer.name] = answer.json;
        }
        let lines = Vec::from_iter(rows.iter().map(|(name, value)| format!("{name:<19}{value}")));
        Ok(if self.json { format!("{json:#}") } else { lines.join("\n") })
    }

    fn describe_character(&self, character: &Character) -> anyhow::Result<String> {
        if self.queries != Queries::default() {
            wrong_usage(format_args!(
                "{} is a character; --find, --key, --object, --ray, --ground and --ground-below need a world",
                self.file.display()
            ));
        }
        let pose = self.pose.map(|Moment { clip, seconds }| {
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

fn morph_targets(character: &Character) -> usize {
    BTreeSet::from_iter(character.morphs.offsets.iter().map(|offset| offset.bone())).len()
}

fn character_json(character: &Character, pose: Option<Bounds>) -> serde_json::Value {
    let clips = character.clips.iter().map(|clip| {
        let RootMotion { travel, turn } = clip.whole_root_motion();
        json!({
            "name": clip.name,
            "seconds": clip.seconds,
            "frames": clip.frames,
            "root_motion": travel.to_array(),
            "root_turn": turn,
        })
    });
    let lods = (character.mesh.lods.iter())
        .map(|lod| json!({ "triangles": lod.triangles(), "materials": lod.parts.len(), "error": lod.error }));
    let proxies = (character.shadow_proxies.iter())
        .map(|proxy| json!({ "capsules": proxy.capsules.len(), "error": proxy.error }));
    let mut all = json!({
        "format_version": character.format_version(),
        "joints": character.joints.len(),
        "joint_names": Vec::from_iter(character.joints.iter().map(|joint| &joint.name)),
        "bones": character.bones,
        "clips": Vec::from_iter(clips),
        "variants": character.variants,
        "morph_targets": morph_targets(character),
        "tint_mask": character.has_tint_mask,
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
    if !character.variants.is_empty() {
        lines.push(format!("variants {:?}", character.variants));
    }
    lines.extend([lod_table(character), "clip  seconds  frames  name".to_owned()]);
    lines.extend(character.clips.iter().enumerate().map(|(index, clip)| {
        let row = format!("{index:4} {:8.3} {:7}  {:?}", clip.seconds, clip.frames, clip.name);
        if clip.root_motion.is_empty() {
            return row;
        }
        let RootMotion { travel, turn } = clip.whole_root_motion();
        format!("{row}, travels {travel:.3} and turns {:.0}°", turn.to_degrees())
    }));
    lines.join("\n")
}

fn to_json(info: &WorldInfo) -> serde_json::Value {
    json!({
        "format_version": info.format_version,
        "objects": info.objects,
        "terrains": info.terrains,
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

fn to_rows(info: &WorldInfo) -> Vec<(&'static str, String)> {
    let count = |count: u32| HumanCount(count.into()).to_string();
    let bytes = |bytes: u64| HumanBytes(bytes).to_string();
    vec![
        ("format version", info.format_version.to_string()),
        ("objects", count(info.objects)),
        ("terrains", count(info.terrains)),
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
    ]
}
