//! The properties of a material that decide which pipelines draw it, in any lighting path.

use farfield_core::asset::{AlphaMode, Material, ShaderVariant};

use crate::gpu::name::Name;

/// What alpha means to a pipeline. The numbers are those of `variant.glsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Alpha {
    Opaque,
    Mask,
    Blend,
}

/// Which textures a pipeline can read. The numbers are those of `variant.glsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Textures {
    None,
    BaseColorOnly,
    Any,
    TerrainLayers,
}

/// A material's pipeline key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant {
    pub(crate) alpha: Alpha,
    pub(crate) textures: Textures,
    pub(crate) double_sided: bool,
    pub(crate) unlit: bool,
    pub(crate) lightmapped: bool,
    pub(crate) casts_shadows: bool,
    pub(crate) receives_shadows: bool,
    /// The material's shader variants. The last is repeated to fill the array.
    shaders: [ShaderVariant; ShaderVariant::MAX],
    max_shader_lod: u16,
    /// The name of the game's shader, which the scene may or may not have.
    pub(crate) game_shader: Option<Name>,
    /// The `WITH_` bits that a character's material needs.
    pub(crate) unit_features: usize,
}

impl Variant {
    pub(crate) fn of<T>(material: &Material<T>) -> Self {
        let alpha = match material.alpha_mode {
            AlphaMode::Opaque => Alpha::Opaque,
            AlphaMode::Mask(_) => Alpha::Mask,
            AlphaMode::Blend => Alpha::Blend,
        };
        let textures = match &material.textures {
            _ if !material.terrain_layers.is_empty() => Textures::TerrainLayers,
            [_, others @ ..] if others.iter().any(Option::is_some) => Textures::Any,
            [Some(_), ..] => Textures::BaseColorOnly,
            _ => Textures::None,
        };
        let own = &material.variants[..];
        let shaders = if own.is_empty() { ShaderVariant::STANDARD } else { own };
        Self {
            alpha,
            textures,
            double_sided: material.double_sided,
            unlit: material.unlit,
            lightmapped: material.is_lightmapped(),
            casts_shadows: material.casts_shadows && alpha != Alpha::Blend,
            receives_shadows: material.receives_shadows,
            shaders: std::array::from_fn(|at| shaders[at.min(shaders.len() - 1)]),
            max_shader_lod: material.max_shader_lod,
            game_shader: material.shader.as_deref().map(Name::new),
            unit_features: 0,
        }
    }

    pub(crate) fn with_unit_features(self, unit_features: usize) -> Self {
        Self { unit_features, ..self }
    }

    /// The variants of a default material with each alpha mode and each set of textures.
    pub(crate) fn usual() -> impl Iterator<Item = Self> {
        [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend].into_iter().flat_map(|mode| {
            [Textures::None, Textures::BaseColorOnly, Textures::Any].map(|textures| {
                let mut material = Material::<()>::default();
                material.alpha_mode = mode;
                let mut variant = Self::of(&material);
                variant.textures = textures;
                variant
            })
        })
    }

    pub(crate) fn is_blended(&self) -> bool {
        self.alpha == Alpha::Blend
    }

    /// The shader variant that shader LOD picks when the renderer's maximum is `max_lod`.
    pub(crate) fn shader(&self, max_lod: u16) -> ShaderVariant {
        let [finer @ .., last] = self.shaders;
        let most = max_lod.min(self.max_shader_lod);
        finer.into_iter().find(|shader| shader.lod <= most).unwrap_or(last)
    }
}
