//! The JSON of a glTF file.

use gltf::json;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::animation::Animation;
use super::nodes::Node;
use super::whole_numbers::as_integers;
use crate::InputError;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    asset: Option<AssetInfo>,
    pub(super) extensions_used: Vec<String>,
    pub(super) extensions_required: Vec<String>,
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
        let document: Self =
            serde_json::from_str(&as_integers(text.trim_start_matches('\u{feff}')))
                .map_err(|error| refuse(format!("it is not valid glTF 2.0: {error}")))?;
        match &document.asset {
            Some(asset) if asset.version.starts_with("2.") => {}
            Some(asset) => return Err(refuse(format!("it is glTF {}, not 2.0", asset.version))),
            None => return Err(refuse("it is JSON, but not glTF: `asset` is missing".into())),
        }
        Ok((document, binary))
    }

    /// A node's name or, if it has none, its mesh's.
    pub(super) fn node_name(&self, index: usize) -> Option<&str> {
        let node = &self.nodes[index];
        node.name.as_deref().or_else(|| self.meshes.get(node.mesh?)?.name.as_deref())
    }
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
