//! The four lighting paths, each a short list of passes, and the choice between them.

use std::fmt;

use farfield_core::asset::{ShaderVariant, Shading};
use farfield_core::light::LightingPath;

use super::RenderOptions;
use super::passes::Passes;
use super::surfaces::{G_BUFFER_FORMATS, LIGHT_BUFFER_FORMATS};

/// A pass, with the name under which it is timed.
type Pass = (&'static str, fn(&Passes));

const CULLING: [Pass; 2] =
    [("cull", |passes| passes.cull()), ("cull units", |passes| passes.cull_units())];
const OCCLUDERS: Pass = ("occluders", |passes| passes.occluders());
const OCCLUSION: Pass = ("occlusion", |passes| passes.occlusion());
const SORT: Pass = ("sort blended", |passes| passes.sort_blended());
const CLUSTERS: Pass = ("light clusters", |passes| passes.cluster_lights());
const SHADOWS: Pass = ("shadows", |passes| passes.shadows());
const FORWARD: Pass = ("forward", |passes| passes.forward());
const MASK: Pass = ("shadow mask", |passes| passes.shadow_mask());
const ENDING: [Pass; 2] =
    [("pick", |passes| passes.pick()), ("tone map", |passes| passes.tone_map())];

const DEFERRED: &[Pass] = &[
    CLUSTERS,
    SHADOWS,
    OCCLUDERS,
    OCCLUSION,
    SORT,
    ("g-buffer", |passes| passes.store_surfaces()),
    ("lighting", |passes| passes.deferred_light()),
    FORWARD,
    MASK,
];
const PRE_PASS: &[Pass] = &[
    CLUSTERS,
    SHADOWS,
    OCCLUDERS,
    OCCLUSION,
    SORT,
    ("normals", |passes| passes.store_surfaces()),
    ("lighting", |passes| passes.light_buffer()),
    ("materials", |passes| passes.materials()),
    FORWARD,
    MASK,
];

pub(super) const MAX_PASSES: usize = CULLING.len() + PRE_PASS.len() + ENDING.len();

pub(super) fn passes_of(path: LightingPath) -> impl Iterator<Item = Pass> {
    let own: &[Pass] = match path {
        LightingPath::Deferred => DEFERRED,
        LightingPath::PrePass => PRE_PASS,
        LightingPath::VertexLit => &[OCCLUDERS, OCCLUSION, SORT, FORWARD],
        _ => &[CLUSTERS, SHADOWS, OCCLUDERS, OCCLUSION, SORT, FORWARD, MASK],
    };
    CULLING.into_iter().chain(own.iter().copied()).chain(ENDING)
}

/// Why a lighting path could not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// The device draws into too few colour attachments at once.
    ColorAttachments,
    /// It cannot multisample.
    Msaa,
    /// The maximum shader LOD leaves no standard variant that lights pixels.
    ShaderLod,
}

impl fmt::Display for Fallback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ColorAttachments => "the device has too few colour attachments",
            Self::Msaa => "only the forward and vertex-lit paths can multisample",
            Self::ShaderLod => "the maximum shader LOD allows only vertex lighting",
        })
    }
}

/// The first path from `wanted` down that can run, and what was wrong with the one before it.
pub(super) fn choose(
    wanted: LightingPath,
    options: &RenderOptions,
    max_attachments: u32,
) -> (LightingPath, Option<Fallback>) {
    let lights_pixels = |shader: &ShaderVariant| {
        shader.shading != Shading::VertexLit && shader.lod <= options.max_shader_lod
    };
    let mut fallback = None;
    let paths = [
        (LightingPath::Deferred, G_BUFFER_FORMATS.len()),
        (LightingPath::PrePass, LIGHT_BUFFER_FORMATS.len()),
        (LightingPath::Forward, 1),
    ];
    for (path, attachments) in paths.into_iter().filter(|&(path, _)| path >= wanted) {
        fallback = Some(if !ShaderVariant::STANDARD.iter().any(lights_pixels) {
            Fallback::ShaderLod
        } else if path != LightingPath::Forward && options.msaa {
            Fallback::Msaa
        } else if attachments > max_attachments.max(1) as usize {
            Fallback::ColorAttachments
        } else {
            return (path, fallback);
        });
    }
    (LightingPath::VertexLit, fallback)
}
