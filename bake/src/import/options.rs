//! The settings of an import, and its report.

use std::path::PathBuf;

use farfield_core::asset::Material;

use crate::InputError;

/// The settings of [`Scene::import_gltf_with`](crate::Scene::import_gltf_with),
/// [`Scene::import_tileset`](crate::Scene::import_tileset) and
/// [`Rig::import_gltf_with`](crate::Rig::import_gltf_with).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Nodes whose names match one of these patterns are not drawn, nor are their children. In a
    /// pattern, `*` stands for any text, `?` for one character and `[a-c]` for one of several.
    pub exclude: Vec<String>,
    /// Whether meshes are drawn even if they are named as collision meshes.
    pub draw_colliders: bool,
    /// Whether a texture whose file is missing is left out with a warning, instead of being an
    /// error.
    pub allow_missing_textures: bool,
    /// Pairs of a pattern and a name. A material gets its
    /// [shader](farfield_core::asset::Material::shader) from the first pattern that its name matches.
    pub shaders: Vec<(String, String)>,
    /// Whether a tileset's coarser content is ignored, so that the baker makes all proxies itself.
    pub finest_tiles_only: bool,
}

impl ImportOptions {
    /// Checks the options, as an import does.
    ///
    /// # Errors
    /// Describes the first pattern or shader's name that is malformed.
    pub fn check(&self) -> Result<(), InputError> {
        self.patterns().and(self.shader_rules()).map(drop)
    }

    pub(super) fn patterns(&self) -> Result<Vec<glob::Pattern>, InputError> {
        self.exclude.iter().map(|text| pattern(text)).collect()
    }

    pub(super) fn shader_rules(&self) -> Result<Vec<ShaderRule>, InputError> {
        let rule = |(text, shader): &(String, String)| {
            if !(1..=Material::<()>::MAX_SHADER_NAME).contains(&shader.len()) {
                let cause = "its name must have 1 to 64 bytes";
                return Err(InputError::new(format_args!("the shader {shader:?}"), cause));
            }
            Ok(ShaderRule { materials: pattern(text)?, shader: shader.clone() })
        };
        self.shaders.iter().map(rule).collect()
    }
}

/// One of [`ImportOptions::shaders`].
pub(super) struct ShaderRule {
    pub(super) materials: glob::Pattern,
    pub(super) shader: String,
}

/// Whether a warning says that a pattern of the options matches nothing in a file.
pub(super) fn is_about_unmatched_pattern(warning: &str) -> bool {
    ["no node's name matches", "no material's name matches"]
        .iter()
        .any(|it| warning.starts_with(it))
}

fn pattern(text: &str) -> Result<glob::Pattern, InputError> {
    // Two stars mean any folders to `glob`, and names have none.
    let mut letters = Vec::from_iter(text.chars());
    letters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    glob::Pattern::new(&String::from_iter(letters))
        .map_err(|error| InputError::new(format_args!("the pattern {text:?}"), error.msg))
}

/// What an import found besides the scene itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportReport {
    /// What was skipped or will look different, one sentence each.
    pub warnings: Vec<String>,
    /// The names of the nodes whose meshes are not drawn because they are named as collision meshes.
    pub colliders: Vec<String>,
    /// Likewise, because of [`ImportOptions::exclude`].
    pub excluded: Vec<String>,
    /// Likewise, because of `KHR_node_visibility`.
    pub invisible: Vec<String>,
    /// Every file that the import read, or looked for and missed, sorted and without repeats. The
    /// result can change only if one of these does.
    pub files: Vec<PathBuf>,
}
