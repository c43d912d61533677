//! The flags that say what is read from a glTF file, and what the user is told about it.

use std::path::Path;

use farfield_bake::{ImportError, ImportOptions, ImportReport, Scene, TilesetReport};

use crate::output::{counted, tell};
use crate::usage::{has_extension, wrong_usage};

/// A summary names this many nodes of each kind.
const NAMES_SHOWN: usize = 3;

/// One flag for each field of [`ImportOptions`].
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Import")]
pub(super) struct ImportFlags {
    /// Leave out the nodes whose names match, such as 'Helper*', with their children; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Draw meshes even if they are named as collision meshes
    #[arg(long)]
    draw_colliders: bool,
    /// Warn of missing textures instead of failing
    #[arg(long)]
    allow_missing_textures: bool,
    /// Let a game's shader draw the materials whose names match, as in 'Leaves*=wind'; may be repeated
    #[arg(long, value_name = "PATTERN=NAME", value_parser = pattern_and_name)]
    shader: Vec<(String, String)>,
    /// Ignore a tileset's coarser tiles, and make all proxies from the finest
    #[arg(long)]
    finest_tiles_only: bool,
}

fn pattern_and_name(text: &str) -> Result<(String, String), &'static str> {
    let (pattern, name) = text.rsplit_once('=').ok_or("write it as PATTERN=NAME")?;
    Ok((pattern.into(), name.into()))
}

impl ImportFlags {
    pub(super) fn options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.exclude.clone_from(&self.exclude);
        options.draw_colliders = self.draw_colliders;
        options.allow_missing_textures = self.allow_missing_textures;
        options.shaders.clone_from(&self.shader);
        options.finest_tiles_only = self.finest_tiles_only;
        options.check().unwrap_or_else(|error| wrong_usage(error));
        options
    }
}

pub(super) fn is_tileset(path: &Path) -> bool {
    has_extension(path, &["json"])
}

/// Adds a tileset or a glTF file to a scene, and tells the user what that found.
pub(super) fn add(
    scene: &mut Scene,
    path: &Path,
    options: &ImportOptions,
) -> Result<ImportReport, ImportError> {
    let report = if is_tileset(path) {
        let report = scene.import_tileset(path, options)?;
        describe(path, &report);
        report.content
    } else {
        scene.import_gltf_with(path, options)?
    };
    warn(path, &report);
    Ok(report)
}

fn describe(path: &Path, report: &TilesetReport) {
    let path = path.display();
    if let Some([latitude, longitude, height]) = report.location {
        tell!(
            "{path}: the origin is at latitude {latitude:.9}, longitude {longitude:.9} and height \
            {height:.3} m, with +X east and -Z north"
        );
    }
}

pub(super) fn warn(path: &Path, report: &ImportReport) {
    report.warnings.iter().for_each(|warning| tell!("warning: {}: {warning}", path.display()));
}

/// A line for each reason why nodes of these files are not drawn.
pub(super) fn undrawn(reports: &[ImportReport]) -> Vec<String> {
    let line = |list: fn(&ImportReport) -> &Vec<String>, reason: &str| {
        let names = Vec::from_iter(reports.iter().flat_map(list));
        let shown = Vec::from_iter(names.iter().take(NAMES_SHOWN).map(|name| format!("{name:?}")));
        let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
        let count = counted(names.len() as u64, "node");
        (!names.is_empty())
            .then(|| format!("Not drawn: {count} {reason}: {}{more}", shown.join(", ")))
    };
    let lines = [
        line(|it| &it.colliders, "named as a collision mesh (see --draw-colliders)"),
        line(|it| &it.excluded, "excluded"),
        line(|it| &it.invisible, "marked invisible"),
    ];
    lines.into_iter().flatten().collect()
}
