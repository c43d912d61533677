//! What becomes of each glTF extension.

use super::Warnings;
use crate::InputError;

/// The extensions that are drawn as they are specified, or converted.
const READ: [&str; 16] = [
    // It places a tile within its tileset. A file that is imported alone stays around that centre.
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MOZ_lightmap",
    "MSFT_lod",
];

/// What a file loses by an extension without which it can still be drawn.
fn loss(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "KHR_materials_transmission" => "is drawn as blended glass, which does not bend light",
        "KHR_materials_variants" => "is ignored, so each mesh has its default material",
        "KHR_animation_pointer" => "is ignored, so what it animates stands still",
        "EXT_instance_features"
        | "EXT_mesh_features"
        | "EXT_structural_metadata"
        | "KHR_interactivity"
        | "KHR_node_hoverability"
        | "KHR_node_selectability"
        | "KHR_xmp"
        | "KHR_xmp_json_ld" => "is ignored, which changes nothing in the picture",
        _ if extension.starts_with("KHR_materials_") => "is ignored, so its materials look plainer",
        _ => return None,
    })
}

/// Warns of each extension that is not drawn as it is specified. Fails if the file cannot be drawn
/// without one that is unknown.
pub(super) fn check(used: &[String], required: &[String]) -> Result<Warnings, InputError> {
    let is_unread = |name: &&String| !READ.contains(&name.as_str());
    if let Some(name) = required.iter().filter(is_unread).find(|name| loss(name).is_none()) {
        let cause = "the file requires it, and Farfield cannot read it; export without it";
        return Err(InputError::new(format_args!("extension {name:?}"), cause));
    }
    let warn = |name: &String| format!("extension {name:?} {}", loss(name).unwrap_or("is ignored"));
    Ok(used.iter().chain(required).filter(is_unread).map(warn).collect())
}
