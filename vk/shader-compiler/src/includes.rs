//! Resolves `#include`, among the renderer's files and a game's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};

/// The text of the renderer's GLSL files, by their paths from the folder of `farfield-vk`.
pub(crate) type RendererFiles = BTreeMap<String, String>;

/// The name by which the renderer's shaders include the game's.
const GAME_CODE: &str = "the game's code";

/// glslang knows a game's files by this word and a number, since it cannot quote every path.
const GAME_FILE: &str = "game-file-";

/// Finds the includes of one shader. A file is included only once, so none needs a guard.
pub(crate) struct Includes<'a> {
    renderer: &'a RendererFiles,
    shader: &'a str,
    seen: BTreeSet<String>,
    /// The game's shader, and then the files that it has asked for.
    pub(crate) game_files: Vec<PathBuf>,
}

impl<'a> Includes<'a> {
    pub(crate) fn new(renderer: &'a RendererFiles, shader: &'a str, game: Option<&Path>) -> Self {
        let game_files = Vec::from_iter(game.map(Path::to_owned));
        Self { renderer, shader, seen: BTreeSet::from([shader.to_owned()]), game_files }
    }

    pub(crate) fn shader_text(&self) -> String {
        self.renderer[self.shader].clone()
    }

    /// The renderer's files that have been included, and the shader itself.
    pub(crate) fn renderer_files(&self) -> BTreeSet<String> {
        self.seen.iter().filter(|&name| self.renderer.contains_key(name)).cloned().collect()
    }

    /// The path of a file that glslang names in an error.
    pub(crate) fn display_name(&self, name: &str) -> String {
        match self.game_file(name) {
            Some(path) => path.display().to_string(),
            None => if name == "0" { self.shader } else { name }.to_owned(),
        }
    }

    fn game_file(&self, name: &str) -> Option<&Path> {
        Some(self.game_files.get(name.strip_prefix(GAME_FILE)?.parse::<usize>().ok()?)?)
    }

    fn read_game_file(&mut self, path: PathBuf) -> Option<(String, String)> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let known = self.game_files.iter().position(|known| real(known) == real(&path));
        let index = known.unwrap_or(self.game_files.len());
        self.game_files.extend(known.is_none().then(|| path.clone()));
        let bytes = fs::read(path).ok()?;
        // GLSL is ASCII outside its comments, and glslang's bindings panic on anything but UTF-8.
        let letters = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).iter();
        let text = letters.map(|&it| if (1..128).contains(&it) { it as char } else { '?' });
        Some((format!("{GAME_FILE}{index}"), text.chain(['\n']).collect()))
    }

    fn read_renderer_file(&self, name: &str, by: &str) -> Option<(String, String)> {
        let beside = if by.is_empty() { self.shader } else { by }.rsplit_once('/')?.0;
        let paths = [beside, "src/passes", "src"].map(|folder| format!("{folder}/{name}"));
        let (path, text) = paths.iter().find_map(|path| self.renderer.get_key_value(path))?;
        Some((path.clone(), text.clone()))
    }
}

impl IncludeHandler for Includes<'_> {
    fn include(&mut self, _: IncludeType, name: &str, by: &str, _: usize) -> Option<IncludeResult> {
        let (name, text) = match self.game_file(by) {
            Some(includer) => self.read_game_file(includer.parent()?.join(name))?,
            None if name == GAME_CODE => self.read_game_file(self.game_files.first()?.clone())?,
            None => self.read_renderer_file(name, by)?,
        };
        let data = if self.seen.insert(name.clone()) { text } else { String::new() };
        Some(IncludeResult { name, data })
    }
}
