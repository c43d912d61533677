//! The JSON of a glTF file.

use gltf::json;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Warnings;
use super::animation::Animation;
use super::nodes::Node;
use crate::InputError;

/// The extensions that a file may require.
const SUPPORTED_EXTENSIONS: [&str; 14] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MOZ_lightmap",
    "MSFT_lod",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    asset: Option<AssetInfo>,
    extensions_used: Vec<String>,
    extensions_required: Vec<String>,
    pub(super) extensions: Option<Map<String, Value>>,
    pub(super) scene: Option<usize>,
    pub(super) scenes: Vec<SceneRoots>,
    pub(super) nodes: Vec<Node>,
    pub(super) meshes: Vec<json::Mesh>,
    pub(super) skins: Vec<json::Skin>,
    pub(super) animations: Vec<Animation>,
    pub(super) materials: Vec<json::Material>,
    pub(super) textures: Vec<json::Texture>,
    pub(super) samplers: Vec<json::texture::Sampler>,
    pub(super) images: Vec<json::Image>,
    pub(super) accessors: Vec<json::Accessor>,
    pub(super) buffer_views: Vec<json::buffer::View>,
    pub(super) buffers: Vec<json::Buffer>,
}

#[derive(Deserialize)]
struct AssetInfo {
    version: String,
}

#[derive(Deserialize)]
pub(super) struct SceneRoots {
    #[serde(default)]
    pub(super) nodes: Vec<usize>,
}

impl Document {
    /// Parses a `.gltf` or a `.glb`, and returns the latter's binary chunk too.
    pub(super) fn parse(bytes: &[u8]) -> Result<(Self, Option<&[u8]>), InputError> {
        let refuse = |cause| InputError::new("the file", cause);
        let (text, binary) = if bytes.starts_with(b"glTF") {
            split_glb(bytes).map_err(refuse)?
        } else {
            (bytes, None)
        };
        let text = str::from_utf8(text).map_err(|error| {
            refuse(format!("it is neither a .glb nor UTF-8 text, as glTF must be ({error})"))
        })?;
        let document: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("it is not valid glTF 2.0: {error}")))?;
        match &document.asset {
            Some(asset) if asset.version.starts_with("2.") => {}
            Some(asset) => return Err(refuse(format!("it is glTF {}, not 2.0", asset.version))),
            None => return Err(refuse("it is JSON, but not glTF: `asset` is missing".into())),
        }
        if let Some(name) = document.extensions_required.iter().find(|name| !is_supported(name)) {
            let cause = "the file requires it, and Farfield cannot read it; export without it";
            return Err(InputError::new(format_args!("extension {name:?}"), cause));
        }
        Ok((document, binary))
    }

    /// Warns of the optional extensions that change how a material looks.
    pub(super) fn unsupported_extensions(&self) -> Warnings {
        let visible = |name: &&String| name.contains("_materials_") && !is_supported(name);
        let warn = |name| format!("extension {name:?} is ignored, so its materials look plainer");
        self.extensions_used.iter().filter(visible).map(warn).collect()
    }
}

fn is_supported(extension: &str) -> bool {
    SUPPORTED_EXTENSIONS.contains(&extension)
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    use std::borrow::Cow::Borrowed;
    // The parser subtracts the 12 bytes of the header from the stated length without a check.
    let length = bytes.get(8..12).map_or(0, bytemuck::pod_read_unaligned::<u32>) as usize;
    if !(12..=bytes.len()).contains(&length) {
        return Err("it is a .glb that is cut short or damaged; export it again".into());
    }
    match gltf::Glb::from_slice(&bytes[..length]) {
        Ok(gltf::Glb { json: Borrowed(json), bin: Some(Borrowed(bin)), .. }) => {
            Ok((json, Some(bin)))
        }
        Ok(gltf::Glb { json: Borrowed(json), .. }) => Ok((json, None)),
        Ok(_) => unreachable!("a slice is parsed in place"),
        Err(error) => Err(format!("it is a damaged .glb ({error}); export it again")),
    }
}
