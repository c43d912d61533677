//! Chooses the lighting path that a frame can run.

use std::fmt;

use farfield_core::asset::{ShaderVariant, Shading};
use farfield_core::light::LightingPath;

use crate::options::RenderOptions;
use crate::passes::lighting::{G_BUFFER_FORMATS, LIGHT_BUFFER_FORMATS};

/// Why a lighting path could not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// The device draws into too few colour attachments at once.
    ColorAttachments,
    /// Multisampling is on, and the path does not support it.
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

/// Returns the first path that can run, starting at `wanted` and falling back to simpler ones, and
/// the reason that the last rejected path could not run.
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
