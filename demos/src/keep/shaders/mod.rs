//! The game's own shaders. `cargo shaders` compiles each `.glsl` here to the `.ffshader` beside it.

use farfield_vk::{ShaderCode, Shaders};

/// Loads a compiled shader or, for `reload-shaders`, compiles its source and watches that.
macro_rules! code {
    ($name:literal) => {{
        #[cfg(not(feature = "reload-shaders"))]
        let code = ShaderCode::from_bytes(include_bytes!(concat!($name, ".ffshader")));
        #[cfg(feature = "reload-shaders")]
        let code = ShaderCode::compile(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/src/keep/shaders/",
            $name,
            ".glsl"
        ));
        code
    }};
}

/// Gives code to the materials that were baked with these shaders' names.
pub(super) fn install(shaders: &mut Shaders) -> anyhow::Result<()> {
    shaders.set_material("wind", &code!("wind")?, 0.6)?;
    shaders.set_parameter("wind", "bend", &[0.45, 0.15])?;
    shaders.set_material("water", &code!("water")?, 0.0)?;
    Ok(shaders.set_parameter("water", "speed", &[1.2])?)
}
