//! The JSON of a glTF file.

use gltf::json;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::animation::Animation;
use super::layout::{Accessor, BufferView};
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
    pub(super) accessors: Vec<Accessor>,
    pub(super) buffer_views: Vec<BufferView>,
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
    pub(super) fn parse(json: Vec<u8>) -> Result<Self, InputError> {
        let refuse = |cause| InputError::new("the file", cause);
        let json = as_integers(json);
        let text = str::from_utf8(&json).map_err(|error| {
            refuse(format!("it is neither a .glb nor UTF-8 text, as glTF must be ({error})"))
        })?;
        let document: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("it is not valid glTF 2.0: {error}")))?;
        match &document.asset {
            Some(asset) if asset.version.starts_with("2.") => {}
            Some(asset) => return Err(refuse(format!("it is glTF {}, not 2.0", asset.version))),
            None => return Err(refuse("it is JSON, but not glTF: `asset` is missing".into())),
        }
        Ok(document)
    }

    /// A node's name or, if it has none, its mesh's.
    pub(super) fn node_name(&self, index: usize) -> Option<&str> {
        let node = &self.nodes[index];
        node.name.as_deref().or_else(|| self.meshes.get(node.mesh?)?.name.as_deref())
    }
}
