//! A game's shader as the shader compiler leaves it: the renderer's own shaders, with its code in them.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk::ShaderStageFlags;
use xxhash_rust::xxh3::xxh3_64;

use super::inputs::Inputs;
use crate::error::{Error, Result};
use crate::gpu::STAGE_TEXTURES;
use crate::gpu::name::Name;
use crate::gpu::shader::{Interface, Shader, ShaderRef};

/// Identifies the renderer's sources. Code that was compiled into others would not fit the records.
const RENDERER: &[u8] = include_bytes!("renderer.checksum");

/// The compiled GLSL of a material or a pass. Clones are cheap.
///
/// It runs on the GPU unchecked, so trust it as you do the game's own code.
#[derive(Clone)]
pub struct ShaderCode {
    compiled: Arc<Compiled>,
    #[cfg(feature = "shader-compiler")]
    pub(super) sources: super::reload::Sources,
}

struct Compiled {
    modules: Vec<Module>,
    /// The macros that the compiler defined, which say what the code does.
    macros: String,
    inputs: Inputs,
    /// The buffers and images that the modules use.
    used: Vec<Name>,
    /// Pipelines of the code are kept for as long as this lives.
    alive: Arc<()>,
}

struct Module {
    /// The renderer's shader that it stands in for.
    replaces: Name,
    name: String,
    key: Name,
    spirv: Vec<u8>,
}

impl ShaderCode {
    /// Loads what `farfield_shader_compiler::compile` has made, usually in a build script.
    ///
    /// # Errors
    /// If the bytes are damaged or were compiled for another version of Farfield, or the code
    /// declares something that the renderer cannot give it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let failure = |cause: &str| Error::Shader(format!("the shader {cause}"));
        let (checksum, mut entries) =
            unpack(bytes).ok_or_else(|| failure("is damaged, or is not a compiled shader"))?;
        if entries.remove("renderer") != Some(RENDERER) {
            return Err(failure("was compiled for another version of Farfield; compile it again"));
        }
        let mut take = |name| entries.remove(name).unwrap_or_default();
        let macros = String::from_utf8_lossy(take("macros")).into_owned();
        let inputs = Inputs::read(take("alone")).map_err(|cause| failure(&cause))?;
        let module = |(file, spirv): (&str, &[u8])| {
            let name = format!("{file} with {checksum:016x}");
            Module { replaces: Name::new(file), key: Name::new(&name), name, spirv: spirv.into() }
        };
        let modules = Vec::from_iter(entries.into_iter().map(module));

        let (mut used, alive) = (Vec::new(), Arc::new(()));
        for module in &modules {
            let mut interface = Interface::default();
            interface.link(ShaderStageFlags::FRAGMENT, module.borrow(&alive));
            if let excess @ 1.. = interface.images().saturating_sub(STAGE_TEXTURES as usize) {
                return Err(failure(&format!("uses too many textures for some GPUs, by {excess}")));
            }
            used.extend(interface.names());
        }
        Ok(Self {
            compiled: Arc::new(Compiled { modules, macros, inputs, used, alive }),
            #[cfg(feature = "shader-compiler")]
            sources: Default::default(),
        })
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.compiled.inputs
    }

    pub(crate) fn is_pass(&self) -> bool {
        self.compiled.macros.contains("GAME_PASS")
    }

    pub(crate) fn moves_vertices(&self) -> bool {
        self.compiled.macros.contains("GAME_VERTEX")
    }

    pub(crate) fn shades_surfaces(&self) -> bool {
        self.compiled.macros.contains("GAME_SURFACE")
    }

    /// Whether it may cut holes in an opaque material.
    pub(crate) fn cuts(&self) -> bool {
        self.compiled.macros.contains("GAME_CUTS")
    }

    /// Whether it uses the buffer or image of this name.
    pub(crate) fn uses(&self, name: Name) -> bool {
        self.compiled.used.contains(&name)
    }

    /// One of the renderer's shaders with this code in it, or as it is if it runs none of the code.
    pub(crate) fn within(&self, shader: Shader) -> ShaderRef<'_> {
        let found = self.compiled.modules.iter().find(|it| it.replaces == shader.key);
        found.map_or(shader, |module| module.borrow(&self.compiled.alive))
    }
}

impl Module {
    fn borrow<'a>(&'a self, alive: &'a Arc<()>) -> ShaderRef<'a> {
        ShaderRef { name: &self.name, key: self.key, spirv: &self.spirv, alive: Some(alive) }
    }
}

impl std::fmt::Debug for ShaderCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ShaderCode").field("inputs", self.inputs()).finish_non_exhaustive()
    }
}

/// The checksum and the entries of an archive, which the shader compiler's `archive.rs` describes.
fn unpack(bytes: &[u8]) -> Option<(u64, BTreeMap<&str, &[u8]>)> {
    let (&checksum, mut rest) = bytes.strip_prefix(b"FFSHADER")?.split_first_chunk()?;
    let checksum = Some(u64::from_le_bytes(checksum)).filter(|&it| it == xxh3_64(rest))?;
    let mut field = || {
        let (length, after) = rest.split_first_chunk()?;
        let field;
        (field, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some(field)
    };
    let entries = std::iter::from_fn(|| Some((str::from_utf8(field()?).ok()?, field()?)));
    Some((checksum, entries.collect()))
}
