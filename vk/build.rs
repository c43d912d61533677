//! Compiles `shaders/` to SPIR-V, with the GLSL side of the records in `src/records/shared.rs`.
//! The examples' own shaders are compiled with them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};

/// Turns the shared declarations into GLSL. `src/records/mod.rs` turns them into Rust.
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
include!("src/records/shared.rs");

struct Includes;

impl IncludeHandler for Includes {
    fn include(&mut self, _: IncludeType, name: &str, _: &str, _: usize) -> Option<IncludeResult> {
        let data = match name {
            "shared" => SHARED_GLSL.to_owned(),
            _ => fs::read_to_string(Path::new("shaders").join(name)).ok()?,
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

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    println!("cargo::rerun-if-changed=examples/shaders");
    let output = PathBuf::from(env::var("OUT_DIR")?);
    for entry in fs::read_dir("shaders")?.chain(fs::read_dir("examples/shaders")?) {
        let entry = entry?;
        let path = entry.path();
        let stage = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderStage::Vertex,
            Some("frag") => ShaderStage::Fragment,
            Some("comp") => ShaderStage::Compute,
            _ => continue,
        };
        let words =
            compile(&path, stage).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
        fs::write(output.join(entry.file_name()).with_added_extension("spv"), bytes)?;
    }
    Ok(())
}
