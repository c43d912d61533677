//! The JSON of accessors and buffer views, which say where numbers lie in a buffer.
//!
//! A file may have millions of them, and these types take a fraction of the time and memory of the
//! `gltf` crate's, which keep names and bounds.

use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{GenericComponentType, Type};
use gltf::json::validation::Checked;
use serde::Deserialize;

use super::meshopt_view::CompressedView;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<usize>,
    pub(super) byte_offset: Option<u64>,
    pub(super) count: u64,
    pub(super) component_type: Checked<GenericComponentType>,
    #[serde(rename = "type")]
    pub(super) kind: Checked<Type>,
    #[serde(default)]
    pub(super) normalized: bool,
    pub(super) sparse: Option<Box<Sparse>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferView {
    pub(super) buffer: usize,
    pub(super) byte_offset: Option<u64>,
    pub(super) byte_length: u64,
    pub(super) byte_stride: Option<u32>,
    extensions: Option<Box<ViewExtensions>>,
}

#[derive(Deserialize)]
struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression")]
    ext: Option<CompressedView>,
    #[serde(rename = "KHR_meshopt_compression")]
    khr: Option<CompressedView>,
}

impl BufferView {
    pub(super) fn compressed(&self) -> Option<&CompressedView> {
        self.extensions.as_ref().and_then(|all| all.ext.as_ref().or(all.khr.as_ref()))
    }
}
