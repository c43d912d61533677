//! Compiles a game's shaders while it runs, and again when their files change.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{ShaderCode, Shaders};
use crate::error::{Error, Result};

/// A shader's file and then its includes, each as it was when it was last compiled.
pub(super) type Sources = Vec<(PathBuf, Option<FileStamp>)>;

/// A file's time of change and its length.
type FileStamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<FileStamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl ShaderCode {
    /// Compiles a GLSL file, which [`Shaders::reload_changed`] then watches. It needs the
    /// `shader-compiler` feature.
    ///
    /// # Errors
    /// If the file cannot be read or has errors, each of which is given with its file and line.
    pub fn compile(path: impl AsRef<Path>) -> Result<Self> {
        compile(&mut vec![(path.as_ref().to_owned(), None)])
    }
}

/// Compiles the first of `sources`, and replaces them with the files that this read.
fn compile(sources: &mut Sources) -> Result<ShaderCode> {
    // A file that is saved while it compiles must still count as changed.
    let before = Sources::from_iter(sources.iter().map(|(path, _)| (path.clone(), stamp(path))));
    let path = &before[0].0;
    let compiled = farfield_shader_compiler::compile(path);
    let read = compiled.as_ref().map_or_else(|error| &error.sources, |done| &done.sources);
    let stamped = |path: &PathBuf| {
        let known = before.iter().find(|known| known.0 == *path).cloned();
        known.unwrap_or_else(|| (path.clone(), stamp(path)))
    };
    *sources = read.iter().map(stamped).collect();
    let bytes = compiled.map_err(|error| Error::Shader(error.message))?.bytes;
    let mut code = ShaderCode::from_bytes(&bytes)
        .map_err(|error| Error::Shader(format!("{}: {error}", path.display())))?;
    code.sources.clone_from(sources);
    Ok(code)
}

impl Shaders {
    /// Compiles again each shader whose files have changed since [`ShaderCode::compile`] read them,
    /// and returns whether any was replaced. Otherwise it only looks at the files' times, so it can
    /// be called in every frame. It needs the `shader-compiler` feature.
    ///
    /// # Errors
    /// Once for each change that does not compile. That shader keeps its code.
    pub fn reload_changed(&mut self) -> Result<bool> {
        let mut has_replaced = false;
        for index in 0..self.all.len() {
            let shader = &mut self.all[index];
            if shader.code.sources.iter().all(|(path, then)| stamp(path) == *then) {
                continue;
            }
            let code = compile(&mut shader.code.sources)?;
            if code.is_pass() != shader.code.is_pass() {
                let cause = "it cannot change between a material and a pass";
                return Err(super::failure(&shader.name, cause));
            }
            let (name, role) = (shader.name.clone(), shader.role.clone());
            self.check_varyings(&name, &code)?;
            self.set(&name, &code, role);
            has_replaced = true;
        }
        Ok(has_replaced)
    }
}
