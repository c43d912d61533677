//! Compiles `vk/shaders` and the examples' shaders into `vk/spirv`, with the GLSL side of the records
//! in `vk/src/records/shared.rs`. With `--check` it writes nothing, and fails if that folder is stale.

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};

/// The folder of `farfield-vk`.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Files of SPIR-V, by their names.
type Modules = BTreeMap<OsString, Vec<u8>>;

/// Turns the shared declarations into GLSL. `vk/src/records/mod.rs` turns them into Rust.
macro_rules! shared_with_shaders {
    (
        $($(#[$constant_doc:meta])* const $constant:ident = $value:expr;)*
        ---
        $($(#[$doc:meta])* struct $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $kind:ident $([$length:expr])?,)*
        })*
    ) => {
        const SHARED_GLSL: &str = concat!(
            $("const uint ", stringify!($constant), " = ", stringify!($value), ";\n",)*
            $(
                "struct ", stringify!($name), " {\n",
                $(stringify!($kind), " ", stringify!($field), $("[", stringify!($length), "]",)? ";\n",)*
                "};\n",
            )*
        );
    };
}
include!("../../src/records/shared.rs");

struct Includes;

impl IncludeHandler for Includes {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = match name {
            "shared" => SHARED_GLSL.to_owned(),
            _ => fs::read_to_string(Path::new(ROOT).join("shaders").join(name)).ok()?,
        };
        Some(IncludeResult { name: name.to_owned(), data })
    }
}

fn compile(path: &Path, stage: ShaderStage) -> Result<Vec<u32>, Box<dyn Error>> {
    // Under SPIR-V 1.6 `discard` would need a feature of its own.
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..CompilerOptions::default() };
    let (source, mut includes) = (ShaderSource::from(fs::read_to_string(path)?), Includes);
    let no_defines = None::<&[(&str, Option<&str>)]>;
    let input = ShaderInput::new(&source, stage, &options, no_defines, Some(&mut includes))?;
    let compiler = Compiler::acquire().ok_or("glslang cannot start")?;
    Ok(compiler.create_shader(input)?.compile()?)
}

fn compile_all() -> Result<Modules, Box<dyn Error>> {
    let (root, mut modules) = (Path::new(ROOT), Modules::new());
    for entry in
        fs::read_dir(root.join("shaders"))?.chain(fs::read_dir(root.join("examples/shaders"))?)
    {
        let entry = entry?;
        let path = entry.path();
        let stage = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let words =
            compile(&path, stage).map_err(|error| format!("{}: {error}", path.display()))?;
        let name = Path::new(&entry.file_name()).with_added_extension("spv");
        modules.insert(name.into(), words.into_iter().flat_map(u32::to_le_bytes).collect());
    }
    Ok(modules)
}

fn run(only_check: bool) -> Result<(), Box<dyn Error>> {
    let (folder, mut shipped) = (Path::new(ROOT).join("spirv"), Modules::new());
    for entry in fs::read_dir(&folder)? {
        let entry = entry?;
        shipped.insert(entry.file_name(), fs::read(entry.path())?);
    }
    let fresh = compile_all()?;
    let changed = fresh.keys().filter(|&name| shipped.get(name) != fresh.get(name));
    for name in changed.chain(shipped.keys().filter(|&name| !fresh.contains_key(name))) {
        match fresh.get(name) {
            _ if only_check => {
                return Err(format!("{} is stale; run `make shaders`", name.display()).into());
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
