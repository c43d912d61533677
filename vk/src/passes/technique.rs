//! Decides which passes draw a material and with which shaders, from the lighting path and the
//! shader LOD.

use farfield_core::asset::{ShaderPasses, Shading};
use farfield_core::light::LightingPath;

use super::records::*;
use crate::scene::variant::{Alpha, Textures, Variant};

/// A pass that draws geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Shadow,
    GBuffer,
    Normals,
    Materials,
    Forward,
    Pick,
    /// The motion vectors of what has moved.
    Motion,
    /// The depths and normals of all solid surfaces, for a game's passes.
    Surfaces,
}

impl Stage {
    /// Whether the pass gives surfaces their colours.
    pub(crate) fn writes_colors(self) -> bool {
        matches!(self, Self::GBuffer | Self::Materials | Self::Forward)
    }
}

/// How much shading a surface gets. The values match `SHADING` in `variant.glsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ShadingTier {
    NormalMapped,
    Plain,
    Diffuse,
    VertexLit,
    Unlit,
}

/// What a pipeline for surfaces is specialised for. Fields that a stage ignores are set to their
/// simplest value, so that more materials share a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Technique {
    pub(crate) alpha: Alpha,
    pub(crate) textures: Textures,
    pub(crate) tier: ShadingTier,
    pub(crate) features: usize,
}

/// The lighting settings of a frame, which affect every pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lighting {
    pub(crate) path: LightingPath,
    pub(crate) max_shader_lod: u16,
    /// Whether every surface that can takes its lights from the clusters.
    pub(crate) all_clustered: bool,
    /// The `WITH_` bits that depend on the frame and not on the material.
    pub(crate) features: usize,
}

impl Lighting {
    /// The features that matter to a shader that lights pixels.
    const PER_PIXEL: usize = WITH_CLUSTERS | WITH_EVERY_LIGHT | WITH_COOKIES | WITH_LOCAL_SHADOWS;

    /// The `FEATURES` of a pipeline that lights the G-buffer.
    pub(crate) fn pixel_features(self) -> u32 {
        (self.features & Self::PER_PIXEL) as u32
    }

    /// The `FEATURES` of a pipeline that culls.
    pub(crate) fn culling_features(self) -> u32 {
        (self.features & (WITH_RANKS | WITH_OCCLUSION | WITH_CROSS_FADES)) as u32
    }

    /// Whether the path draws solid surfaces into a G-buffer before it lights them.
    pub(crate) fn stores_surfaces(self) -> bool {
        matches!(self.path, LightingPath::Deferred | LightingPath::PrePass)
    }

    pub(crate) fn has(self, feature: usize) -> bool {
        self.features & feature != 0
    }

    /// Whether a material would use ranked lights if the frame had any.
    pub(crate) fn wants_ranks(self, variant: &Variant) -> bool {
        let ranked = Self { features: self.features | WITH_RANKS, ..self };
        ranked.technique(variant, Stage::Forward).is_some_and(|it| it.features & WITH_RANKS != 0)
    }

    /// How a stage draws a material, or `None` if it does not draw it.
    pub(crate) fn technique(self, variant: &Variant, stage: Stage) -> Option<Technique> {
        let Variant { alpha, textures, .. } = *variant;
        let passes = variant.shader(self.max_shader_lod).passes;
        if stage == Stage::Shadow {
            let textures = if alpha == Alpha::Mask { textures } else { Textures::None };
            let casts = variant.casts_shadows && passes.contains(ShaderPasses::SHADOW_CASTER);
            let tier = ShadingTier::Unlit;
            return casts.then_some(Technique { alpha, textures, tier, features: 0 });
        }
        let (stages, tier) = self.route(variant)?;
        if matches!(stage, Stage::Pick | Stage::Motion) {
            let textures = if alpha == Alpha::Opaque { Textures::None } else { textures };
            let features = if stage == Stage::Pick { WITH_PICKING } else { WITH_MOTION };
            return Some(Technique { alpha, textures, tier: ShadingTier::Unlit, features });
        }
        if stage == Stage::Surfaces {
            return Some(Technique { alpha, textures, tier, features: 0 });
        }
        let own = |is_on: bool, feature| if is_on { feature } else { 0 };
        let receiving = own(variant.receives_shadows, WITH_RECEIVE_SHADOWS);
        let ambient = self.features & WITH_PROBES | own(variant.lightmapped, WITH_LIGHTMAP);
        let has_harmonics = !variant.lightmapped && self.path != LightingPath::VertexLit;
        let ranks = own(self.has(WITH_RANKS), WITH_RANKS | own(has_harmonics, WITH_HARMONICS));
        let features = match (stage, tier) {
            (_, ShadingTier::Unlit) => ambient & WITH_LIGHTMAP,
            (Stage::Normals, _) => receiving,
            (Stage::Materials, _) => ambient,
            (Stage::GBuffer, _) => ambient | receiving,
            (_, ShadingTier::VertexLit) if self.path == LightingPath::VertexLit => {
                ambient | ranks | self.features & (WITH_CLUSTERS | WITH_EVERY_LIGHT)
            }
            (_, ShadingTier::VertexLit) => ambient | ranks,
            _ if passes.contains(ShaderPasses::FORWARD_LIGHTS) => {
                let per_pixel = self.features & Self::PER_PIXEL | WITH_PIXEL_LIGHTS;
                ambient | receiving | per_pixel | own(!self.all_clustered, ranks)
            }
            _ => ambient | receiving | ranks | self.features & WITH_COOKIES,
        };
        let features = features | self.features & WITH_LEVEL_COLORS;
        let features = features | own(stage.writes_colors(), self.features & WITH_FOG);
        stages.contains(&stage).then_some(Technique { alpha, textures, tier, features })
    }

    /// The stages that shade a material, and the shading tier that they use.
    fn route(self, variant: &Variant) -> Option<(&'static [Stage], ShadingTier)> {
        let shader = variant.shader(self.max_shader_lod);
        let has = |passes| shader.passes.contains(passes);
        let tier = match shader.shading {
            Shading::NormalMapped if variant.textures >= Textures::Any => ShadingTier::NormalMapped,
            Shading::Diffuse => ShadingTier::Diffuse,
            Shading::VertexLit => ShadingTier::VertexLit,
            _ => ShadingTier::Plain,
        };
        let can_be_stored = variant.alpha != Alpha::Blend && tier != ShadingTier::VertexLit;
        Some(match self.path {
            _ if variant.unlit || has(ShaderPasses::ALWAYS) => {
                (&[Stage::Forward], ShadingTier::Unlit)
            }
            LightingPath::Deferred if can_be_stored && has(ShaderPasses::DEFERRED) => {
                (&[Stage::GBuffer], tier)
            }
            LightingPath::PrePass if can_be_stored && has(ShaderPasses::PRE_PASS) => {
                (&[Stage::Normals, Stage::Materials], tier)
            }
            LightingPath::VertexLit if has(ShaderPasses::VERTEX_LIT) => {
                (&[Stage::Forward], ShadingTier::VertexLit)
            }
            _ if has(ShaderPasses::FORWARD) => (&[Stage::Forward], tier),
            _ if has(ShaderPasses::VERTEX_LIT) => (&[Stage::Forward], ShadingTier::VertexLit),
            _ => return None,
        })
    }
}
