//! The compiled files that are committed: the renderer's SPIR-V, the sources that this crate carries,
//! and the demos' own shaders.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use crate::includes::{Includes, RendererFiles};
use crate::records::records_to_glsl;
use crate::{archive, game, glsl};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A shader can run a game's code if it includes one of these.
const HOOKS: [&str; 3] =
    ["src/passes/game/vertex.glsl", "src/passes/game/surface.glsl", game::PASS];

/// Compiles all shaders in a checkout. With `only_check` it writes nothing, and fails if a committed
/// file is stale.
pub fn refresh(checkout: &Path, only_check: bool) -> Result<()> {
    let vk = checkout.join("vk");
    let files = read_renderer(&vk)?;
    let is_interface =
        |name: &&String| name.starts_with("src/passes/game/") && name.ends_with("glsl");
    let mut carried = BTreeSet::from_iter(files.keys().filter(is_interface).cloned());
    let mut fresh = BTreeMap::new();
    for name in files.keys() {
        let Some(stage) = glsl::stage_of(name) else { continue };
        let module = glsl::compile(&mut Includes::new(&files, name, None), stage, &[])?;
        if HOOKS.iter().any(|&hook| module.files.contains(hook)) {
            carried.extend(module.files);
        }
        let file = Path::new(name.rsplit('/').next().unwrap_or(name)).with_added_extension("spv");
        if fresh.insert(vk.join("spirv").join(file), module.spirv).is_some() {
            return Err(format!("{name}: another shader has the same name").into());
        }
    }

    let carried = carried.into_iter().map(|name| (without_comments(&files[&name]), name));
    let sources = archive::pack(&carried.map(|(text, name)| (name, text)).collect());
    for path in files_in(&checkout.join("demos/src"))? {
        if path.extension().is_some_and(|extension| extension == "glsl") {
            fresh.insert(
                path.with_extension("ffshader"),
                game::compile_with(&sources, &path)?.bytes,
            );
        }
    }
    fresh
        .insert(vk.join("src/scene/shaders/renderer.checksum"), archive::checksum(&sources).into());
    fresh.insert(vk.join("shader-compiler/renderer-sources.bin"), sources);

    let unwanted = files_in(&vk.join("spirv"))?.into_iter().filter(|it| !fresh.contains_key(it));
    let changed = fresh.keys().filter(|&path| fs::read(path).ok().as_ref() != fresh.get(path));
    for path in changed.cloned().chain(unwanted) {
        match fresh.get(&path) {
            _ if only_check => {
                return Err(format!("{} is stale; run `cargo shaders`", path.display()).into());
            }
            Some(bytes) => fs::write(path, bytes)?,
            None => fs::remove_file(path)?,
        }
    }
    Ok(())
}

fn read_renderer(vk: &Path) -> Result<RendererFiles> {
    let mut files = RendererFiles::new();
    for path in [files_in(&vk.join("src"))?, files_in(&vk.join("examples"))?].concat() {
        let name = path.strip_prefix(vk)?.to_string_lossy().replace('\\', "/");
        if name.ends_with(".rs") {
            files.insert(name, records_to_glsl(&fs::read_to_string(&path)?));
        } else if name.ends_with(".glsl") || glsl::stage_of(&name).is_some() {
            files.insert(name, fs::read_to_string(&path)?);
        }
    }
    Ok(files)
}

/// Games' compiled shaders then stay valid when only a comment of the renderer's changes.
fn without_comments(text: &str) -> String {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or(line).trim());
    code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_in(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_shaders_are_fresh() {
        super::refresh(concat!(env!("CARGO_MANIFEST_DIR"), "/../..").as_ref(), true).unwrap();
    }
}
