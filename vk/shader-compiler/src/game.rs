//! Compiles a game's GLSL into the renderer's shaders.
//!
//! The code is first compiled alone, against `game/interface.glsl`, so that it can use nothing else
//! of the renderer. The functions that it defines then decide which shaders it goes into.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use glslang::ShaderStage;

use crate::includes::{Includes, RendererFiles};
use crate::{CompileError, Compiled, archive, glsl};

/// The shaders that can run a game's code, with all that they include. `cargo shaders` writes it.
const RENDERER_SOURCES: &[u8] = include_bytes!("../renderer-sources.bin");

/// The shader that holds a game's code and nothing else, and the word that comes before that code.
const ALONE: &str = "src/passes/game/alone.glsl";
const MARKER: &str = "GAME_CODE_FOLLOWS";

pub(crate) const PASS: &str = "src/passes/game/game_pass.frag";

/// Compiles the GLSL file of a material or a pass, with the files that it includes.
///
/// # Errors
/// If a file cannot be read or has an error, or the shader defines none of the functions that the
/// renderer calls.
pub fn compile(path: impl AsRef<Path>) -> Result<Compiled, CompileError> {
    compile_with(RENDERER_SOURCES, path.as_ref())
}

pub(crate) fn compile_with(renderer: &[u8], path: &Path) -> Result<Compiled, CompileError> {
    let files = archive::unpack_text(renderer);
    let mut includes = Includes::new(&files, ALONE, Some(path));
    let entries = modules(&files, &mut includes, path);
    let sources = includes.game_files;
    match entries {
        Ok(mut entries) => {
            entries.insert("renderer".into(), archive::checksum(renderer).into());
            Ok(Compiled { bytes: archive::pack(&entries), sources })
        }
        Err(message) => Err(CompileError { message, sources }),
    }
}

/// The SPIR-V of the code alone and in each shader, and the macros that say what the code does.
fn modules(
    files: &RendererFiles,
    includes: &mut Includes,
    path: &Path,
) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let of_file = |cause: &str| format!("{}: {cause}", path.display());
    if fs::read(path).map_err(|error| of_file(&error.to_string()))?.contains(&0) {
        return Err(of_file("it is not UTF-8 text; save it as that, and not as UTF-16"));
    }
    let alone = glsl::compile(includes, ShaderStage::Fragment, &[])?;
    let code = alone.preprocessed.split_once(MARKER).map_or("", |(_, code)| code);
    let has = |word| code.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == word);
    let (moves, shades, is_pass) = (has("move_vertex"), has("shade_surface"), has("shade_pixel"));
    if is_pass == (moves || shades) {
        return Err(of_file("define move_vertex, shade_surface or both, or else shade_pixel"));
    }
    let macros = [
        (true, "GAME_CODE"),
        (moves, "GAME_VERTEX"),
        (shades, "GAME_SURFACE"),
        (shades && has("is_cut"), "GAME_CUTS"),
        (is_pass, "GAME_PASS"),
    ];
    let macros = Vec::from_iter(macros.into_iter().filter_map(|(is_on, it)| is_on.then_some(it)));

    let mut entries = BTreeMap::from([
        ("alone".to_owned(), alone.spirv),
        ("macros".to_owned(), macros.join(" ").into_bytes()),
    ]);
    for name in files.keys().filter(|&name| (name == PASS) == is_pass) {
        let Some(stage) = glsl::stage_of(name) else { continue };
        let module = glsl::compile(&mut Includes::new(files, name, Some(path)), stage, &macros);
        let module = module.map_err(|error| explain(path, &error))?;
        // A fragment shader that runs none of the code was compiled only to find clashes of names.
        if is_pass || shades || matches!(stage, ShaderStage::Vertex) {
            entries.insert(name.rsplit('/').next().unwrap_or(name).to_owned(), module.spirv);
        }
    }
    Ok(entries)
}

/// Explains an error in code that compiles alone, which glslang may report in the renderer's files.
fn explain(path: &Path, error: &str) -> String {
    let causes = "a global name in it may be one of the renderer's too, a function may have other \
                  parameters than the renderer passes, or it may use what only one stage has";
    format!("{}: it compiles alone, but not in the renderer: {causes}\n{error}", path.display())
}
