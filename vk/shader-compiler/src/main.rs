//! Compiles every shader in `vk/src` and `vk/examples` into `vk/spirv`. With `--check` it writes
//! nothing, and fails if that folder is stale.

mod includes;

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};
use includes::Includes;

/// The folder of `farfield-vk`.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Files of SPIR-V, by their names.
type Modules = BTreeMap<OsString, Vec<u8>>;

fn compile(path: &Path, stage: ShaderStage) -> Result<Vec<u32>, Box<dyn Error>> {
    // Under SPIR-V 1.6 `discard` would need a feature of its own.
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..CompilerOptions::default() };
    let source = ShaderSource::from(fs::read_to_string(path)?);
    let mut includes = Includes::new(Path::new(ROOT), path);
    let no_defines = None::<&[(&str, Option<&str>)]>;
    let input = ShaderInput::new(&source, stage, &options, no_defines, Some(&mut includes))?;
    let compiler = Compiler::acquire().ok_or("glslang cannot start")?;
    Ok(compiler.create_shader(input)?.compile()?)
}

fn compile_folder(folder: &Path, modules: &mut Modules) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if path.is_dir() {
            compile_folder(&path, modules)?;
        }
        let stage = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let words =
            compile(&path, stage).map_err(|error| format!("{}: {error}", path.display()))?;
        let name = Path::new(&entry.file_name()).with_added_extension("spv");
        let bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
        if modules.insert(name.into(), bytes).is_some() {
            return Err(format!("{}: another shader has the same name", path.display()).into());
        }
    }
    Ok(())
}

fn run(only_check: bool) -> Result<(), Box<dyn Error>> {
    let (folder, mut shipped) = (Path::new(ROOT).join("spirv"), Modules::new());
    for entry in fs::read_dir(&folder)? {
        let entry = entry?;
        shipped.insert(entry.file_name(), fs::read(entry.path())?);
    }
    let mut fresh = Modules::new();
    for sources in ["src", "examples"] {
        compile_folder(&Path::new(ROOT).join(sources), &mut fresh)?;
    }
    let changed = fresh.keys().filter(|&name| shipped.get(name) != fresh.get(name));
    for name in changed.chain(shipped.keys().filter(|&name| !fresh.contains_key(name))) {
        match fresh.get(name) {
            _ if only_check => {
                return Err(format!("{} is stale; run `cargo shaders`", name.display()).into());
            }
            Some(bytes) => fs::write(folder.join(name), bytes)?,
            None => fs::remove_file(folder.join(name))?,
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = run(env::args().any(|argument| argument == "--check"));
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
