//! `farfield bake-character`: an animated glTF model in, one character file out.

use std::path::{Path, PathBuf};

use anyhow::Context;
use farfield_bake::{
    CharacterOptions, Compression, ImportOptions, Rig, bake_character, check_writable,
    save_character,
};
use farfield_core::character::Character;
use farfield_jobs::Jobs;
use indicatif::HumanBytes;

use super::import::{self, ImportFlags};
use crate::output::{counted, print, tell};
use crate::usage::{is_gltf, one_of, opened, wrong_usage};

/// The arguments of `farfield bake-character`.
#[derive(clap::Args)]
pub struct Args {
    /// A glTF model (.gltf, .glb)
    input: PathBuf,
    /// The character file to write
    #[arg(short, long, value_name = "OUT.ffchar")]
    output: PathBuf,
    /// Keep only this clip; may be repeated [default: all]
    #[arg(long = "clip", value_name = "NAME|INDEX")]
    clips: Vec<String>,
    /// Keep only this mesh, named as its node is; may be repeated [default: all]
    #[arg(long = "mesh", value_name = "NAME|INDEX")]
    meshes: Vec<String>,
    /// The most frames in a second of a clip
    #[arg(long, value_name = "HZ", default_value_t = CharacterOptions::default().max_frame_rate)]
    max_frame_rate: u32,
    /// BC1, BC3 and BC5; BC7 and BC5; or uncompressed textures
    #[arg(long, default_value = "compact", value_parser = one_of(&[("compact", Compression::Compact), ("fine", Compression::Fine), ("none", Compression::None)]))]
    compression: Compression,
    /// Scale larger images down to this
    #[arg(long, value_name = "TEXELS", default_value_t = CharacterOptions::default().max_texture_side)]
    max_texture_side: u32,
    /// Threads to bake on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    import: ImportFlags,
}

impl Args {
    /// Bakes the input and prints a summary.
    pub fn run(self) -> anyhow::Result<()> {
        let mut options = CharacterOptions::default();
        (options.clips, options.meshes) = (self.clips, self.meshes);
        options.max_frame_rate = self.max_frame_rate;
        options.compression = self.compression;
        options.max_texture_side = self.max_texture_side;
        options.check().unwrap_or_else(|error| wrong_usage(error));
        let (output, real) = (self.output.display(), self.output.canonicalize().ok());
        if real.is_some() && self.input.canonicalize().ok() == real {
            wrong_usage(format_args!("{output} is the input; choose another output"));
        } else if is_gltf(&self.output) {
            wrong_usage(format_args!("{output} is named like an input; end it in .ffchar"));
        }
        let jobs = self.threads.map_or_else(Jobs::default, |threads| Jobs::new(threads.into()));
        let import_options = self.import.options();
        check_writable(&self.output).with_context(|| format!("cannot write {output}"))?;
        let character = bake(&self.input, &import_options, &options, &jobs)?;
        save_character(&character, &self.output)
            .with_context(|| format!("cannot write {output}"))?;
        print(format_args!("{}\n{}", summary(&character), lod_table(&character)))
    }
}

/// Opens a character file, or bakes a glTF model with the default options.
pub(super) fn load(
    path: &Path,
    import_options: &ImportOptions,
    jobs: &Jobs,
) -> anyhow::Result<Character> {
    if is_gltf(path) {
        return bake(path, import_options, &CharacterOptions::default(), jobs);
    }
    opened(path, Character::open(path))
}

fn bake(
    path: &Path,
    import_options: &ImportOptions,
    options: &CharacterOptions,
    jobs: &Jobs,
) -> anyhow::Result<Character> {
    let (rig, report) = Rig::import_gltf_with(path, import_options)?;
    import::warn(path, &report);
    import::undrawn(&[report]).iter().for_each(|line| tell!("{line}"));
    bake_character(&rig, options, jobs).with_context(|| format!("cannot bake {}", path.display()))
}

pub(super) fn summary(character: &Character) -> String {
    let Character { joints, bones, clips, poses, .. } = character;
    let (joints, bones) = (counted(joints.len() as u64, "joint"), counted((*bones).into(), "bone"));
    let (clips, size) =
        (counted(clips.len() as u64, "clip"), HumanBytes(size_of_val(&poses[..]) as u64));
    format!("{joints}, {bones}, {clips} in {size} of poses")
}

pub(super) fn lod_table(character: &Character) -> String {
    let rows = character.mesh.lods.iter().enumerate().map(|(index, lod)| {
        format!("\n{index:4} {:10} {:10} {:10.4}", lod.triangles(), lod.parts.len(), lod.error)
    });
    format!(" LOD  triangles  materials      error{}", String::from_iter(rows))
}
