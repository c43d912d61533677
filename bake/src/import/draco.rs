//! Primitives under `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::accessor::MAX_ELEMENTS;
use super::elements::Elements;
use super::items::{extension, lookup};
use super::resources::Resources;
use super::storage::Extent;
use crate::{InputError, SourceMesh};

const EXTENSION: &str = "KHR_draco_mesh_compression";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compressed {
    buffer_view: usize,
    attributes: BTreeMap<Checked<Semantic>, u32>,
}

/// The triangles of a compressed primitive, and those of its attributes that were compressed.
pub(super) struct Decoded {
    pub(super) indices: Vec<u32>,
    pub(super) attributes: BTreeMap<Semantic, Elements>,
}

/// Decodes a primitive, if it is compressed.
pub(super) fn decode(
    primitive: &Primitive,
    resources: &Resources,
) -> Result<Option<Decoded>, InputError> {
    let extensions = primitive.extensions.as_ref().map(|all| &all.others);
    let Some(compressed) = extension::<Compressed>(extensions, EXTENSION)? else { return Ok(None) };
    let limits = DecodeLimits::default()
        .with_max_points(MAX_ELEMENTS as u64)
        .with_max_faces(SourceMesh::MAX_TRIANGLES as u64);
    let bytes = resources.read_view(compressed.buffer_view)?;
    let mut encoded = DecoderBuffer::new(&bytes).with_limits(limits);
    let mut mesh = draco_core::Mesh::new();
    MeshDecoder::new()
        .decode(&mut encoded, &mut mesh)
        .map_err(|error| InputError::new(EXTENSION, error))?;

    let mut attributes = BTreeMap::new();
    for (name, &id) in &compressed.attributes {
        let (Checked::Valid(semantic), Some(&index)) = (name, primitive.attributes.get(name))
        else {
            continue;
        };
        let accessor = lookup(&resources.document.accessors, "accessor", index.value())?;
        let format = accessor.format()?.as_floats();
        let missing = || InputError::new(EXTENSION, format_args!("attribute {id} is missing"));
        let attribute = mesh.attribute_by_unique_id(id).ok_or_else(missing)?;
        resources.reserve(mesh.num_points(), format.bytes())?;
        let values = attribute.read_f32s(mesh.num_points(), format.width);
        let bytes = Extent::of(bytemuck::cast_slice::<f32, u8>(&values).to_vec());
        attributes.insert(semantic.clone(), Elements::packed(bytes, format));
    }
    resources.reserve(mesh.faces().len(), 3 * size_of::<u32>())?;
    let indices = mesh.faces().iter().flatten().map(|point| point.0).collect();
    Ok(Some(Decoded { indices, attributes }))
}
