//! Resolves `#include`, and translates the records that Rust shares with shaders into GLSL.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};

/// Finds the includes of one shader. A file is included only once, so none needs a guard.
pub(crate) struct Includes {
    /// The folders that are searched after the including file's own.
    folders: [PathBuf; 2],
    shader: PathBuf,
    seen: BTreeSet<PathBuf>,
}

impl Includes {
    pub(crate) fn new(root: &Path, shader: &Path) -> Self {
        let folders = [root.join("src/passes"), root.join("src")];
        Self { folders, shader: shader.to_owned(), seen: BTreeSet::new() }
    }
}

impl IncludeHandler for Includes {
    fn include(&mut self, _: IncludeType, name: &str, by: &str, _: usize) -> Option<IncludeResult> {
        let includer = if by.is_empty() { &self.shader } else { Path::new(by) };
        let folders = includer.parent().into_iter().chain(self.folders.iter().map(Path::new));
        let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file())?;
        let text = fs::read_to_string(&path).ok()?;
        let data = match self.seen.insert(path.clone()) {
            false => String::new(),
            true if name.ends_with(".rs") => records_to_glsl(&text),
            true => text,
        };
        Some(IncludeResult { name: path.to_str()?.to_owned(), data })
    }
}

/// Translates the body of `shared_with_shaders!`. Each line keeps its number, for error messages.
fn records_to_glsl(rust: &str) -> String {
    let mut is_shared = false;
    let mut translate = |line: &str| {
        // The macro's body is the indented lines after its name.
        let Some(line) = line.strip_prefix("    ").map(str::trim) else {
            is_shared = line.starts_with("shared_with_shaders!") || (is_shared && line.is_empty());
            return String::new();
        };
        if !is_shared || line.starts_with("//") {
            String::new()
        } else if let Some(constant) = line.strip_prefix("const ") {
            format!("const uint {constant}")
        } else if let Some((field, kind)) = line.split_once(": ") {
            format!("{} {field};", kind.trim_end_matches(','))
        } else {
            line.replace('}', "};")
        }
    };
    rust.lines().map(|line| translate(line) + "\n").collect()
}
