//! Calls glslang.

use std::collections::BTreeSet;

use glslang::error::GlslangError;
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion,
};

use crate::includes::Includes;

pub(crate) struct Module {
    pub(crate) spirv: Vec<u8>,
    /// The source, with its includes and macros expanded and without its comments.
    pub(crate) preprocessed: String,
    /// The renderer's files that it is made of.
    pub(crate) files: BTreeSet<String>,
}

/// The stage of a shader's file, or `None` for a file that is only included.
pub(crate) fn stage_of(name: &str) -> Option<ShaderStage> {
    match name.rsplit_once('.')?.1 {
        "vert" => Some(ShaderStage::Vertex),
        "frag" => Some(ShaderStage::Fragment),
        "comp" => Some(ShaderStage::Compute),
        _ => None,
    }
}

/// Compiles the shader that `includes` was made for, with these macros defined. An error has a line
/// for each cause.
pub(crate) fn compile(
    includes: &mut Includes,
    stage: ShaderStage,
    macros: &[&str],
) -> Result<Module, String> {
    // Under SPIR-V 1.6 `discard` would need a feature of its own.
    let target =
        Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..CompilerOptions::default() };
    let source = ShaderSource::from(includes.shader_text());
    let macros = Vec::from_iter(macros.iter().map(|&name| (name, Some("1"))));
    let compiler = Compiler::acquire().ok_or("glslang cannot start")?;
    let compiled = ShaderInput::new(&source, stage, &options, Some(&macros), Some(includes))
        .and_then(|input| compiler.create_shader(input))
        .and_then(|shader| Ok((shader.compile()?, shader.get_preprocessed_code())));
    let (words, preprocessed) = compiled.map_err(|error| describe(error, includes))?;
    let spirv = words.into_iter().flat_map(u32::to_le_bytes).collect();
    Ok(Module { spirv, preprocessed, files: includes.renderer_files() })
}

fn describe(error: GlslangError, includes: &Includes) -> String {
    use GlslangError::{LinkError, ParseError, PreprocessError};
    let (PreprocessError(logs) | ParseError(logs) | LinkError(logs)) = &error else {
        return error.to_string();
    };
    let causes = logs.log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
    let causes =
        causes.filter(|it| !it.contains("compilation error") && !it.contains("terminated"));
    let lines = causes.map(|cause| match cause.split_once(':') {
        Some((file, rest)) => format!("{}:{}", includes.display_name(file), rest.trim_end()),
        None => cause.to_owned(),
    });
    Vec::from_iter(lines).join("\n")
}
