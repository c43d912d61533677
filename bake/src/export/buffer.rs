//! The binary data of a glTF file, either plain or quantized and compressed.
//!
//! In a plain buffer, each accessor has a view of its own. In a compressed one, all accessors of
//! one layout share a view, since the JSON of a compressed view is longer than a small mesh.

use bytemuck::{Pod, cast_slice};
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::compression::{self, Codec};

const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// What the GPU reads a view as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Indices,
    Vertices,
    Instances,
}

/// How the elements of a view are stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub(super) usage: Usage,
    pub(super) stride: usize,
    /// It applies only if the buffer is compressed.
    pub(super) codec: Codec,
}

/// An accessor's JSON, which lacks its view, and the index of that view within its buffer.
#[derive(Clone)]
pub(super) struct Accessor {
    pub(super) json: Value,
    pub(super) view: usize,
}

/// A buffer that is being filled.
pub(super) struct Buffer {
    is_compressed: bool,
    views: Vec<(Layout, Vec<u8>)>,
}

/// Where a view is in a finished buffer.
pub(super) struct View {
    pub(super) layout: Layout,
    pub(super) count: usize,
    pub(super) bytes: std::ops::Range<usize>,
}

/// What a glTF file must know of a finished buffer.
pub(super) struct Directory {
    pub(super) is_compressed: bool,
    pub(super) length: usize,
    pub(super) views: Vec<View>,
}

impl Buffer {
    pub(super) fn new(is_compressed: bool) -> Self {
        Self { is_compressed, views: Vec::new() }
    }

    /// The size of the data once it is decompressed.
    pub(super) fn decoded_bytes(&self) -> usize {
        self.views.iter().map(|(_, bytes)| bytes.len()).sum()
    }

    pub(super) fn add_indices(&mut self, indices: &[u32]) -> Accessor {
        let (usage, codec) = (Usage::Indices, Codec::Triangles);
        // The largest value of a type is not an index: it restarts a strip.
        if self.is_compressed && indices.iter().all(|&index| index < u16::MAX.into()) {
            let short = Vec::from_iter(indices.iter().map(|&index| index as u16));
            self.add(&short, usage, codec, UNSIGNED_SHORT, "SCALAR")
        } else {
            self.add(indices, usage, codec, UNSIGNED_INT, "SCALAR")
        }
    }

    pub(super) fn add_positions(&mut self, positions: &[Vec3]) -> Accessor {
        let mut positions = positions.to_vec();
        let mut accessor = self.add_fixed_point::<3>(bytemuck::cast_slice_mut(&mut positions));
        for (name, pick) in [("min", Vec3::min as fn(_, _) -> _), ("max", Vec3::max)] {
            let corner = positions.iter().copied().reduce(pick).unwrap_or_default();
            accessor.json[name] = corner.to_array().map(short_number).into();
        }
        accessor
    }

    pub(super) fn add_uvs(&mut self, uvs: &[Vec2]) -> Accessor {
        self.add_fixed_point::<2>(&mut cast_slice(uvs).to_vec())
    }

    pub(super) fn add_normals(&mut self, normals: &[Vec3]) -> Accessor {
        if self.is_compressed {
            self.add_directions(&Vec::from_iter(normals.iter().map(|it| it.extend(0.0))), "VEC3")
        } else {
            self.add(normals, Usage::Vertices, Codec::Attributes, FLOAT, "VEC3")
        }
    }

    pub(super) fn add_tangents(&mut self, tangents: &[Vec4]) -> Accessor {
        if self.is_compressed {
            self.add_directions(tangents, "VEC4")
        } else {
            self.add(tangents, Usage::Vertices, Codec::Attributes, FLOAT, "VEC4")
        }
    }

    /// Adds linear colours. Eight bits show bands in dark gradients, but not on a distant proxy.
    pub(super) fn add_colors(&mut self, colors: &[Vec4], is_proxy: bool) -> Accessor {
        let (usage, codec) = (Usage::Vertices, Codec::Attributes);
        let scaled = |unit: f32| colors.iter().map(move |&color| (color * unit).round());
        let mut accessor = if self.is_compressed && is_proxy {
            let colors = Vec::from_iter(scaled(255.0).map(|it| it.as_u8vec4()));
            self.add(&colors, usage, codec, UNSIGNED_BYTE, "VEC4")
        } else {
            let colors = Vec::from_iter(scaled(65535.0).map(|it| it.as_u16vec4()));
            self.add(&colors, usage, codec, UNSIGNED_SHORT, "VEC4")
        };
        accessor.json["normalized"] = true.into();
        accessor
    }

    /// Adds the translations, rotations or scales of instances.
    pub(super) fn add_instances<const N: usize>(&mut self, values: &[[f32; N]]) -> Accessor {
        self.add(values, Usage::Instances, Codec::Attributes, FLOAT, &format!("VEC{N}"))
    }

    /// Returns the bytes, in which each view starts at a multiple of four.
    pub(super) fn finish(self) -> (Vec<u8>, Directory) {
        let (mut all, mut views) = (Vec::new(), Vec::new());
        for (layout, bytes) in self.views {
            let (start, count) = (all.len(), bytes.len() / layout.stride);
            all.extend(match self.is_compressed {
                true => layout.codec.encode(&bytes, layout.stride),
                false => bytes,
            });
            views.push(View { layout, count, bytes: start..all.len() });
            all.resize(all.len().next_multiple_of(4), 0);
        }
        let directory = Directory { is_compressed: self.is_compressed, length: all.len(), views };
        (all, directory)
    }

    /// Adds floats that lie on a grid, and leaves in `values` what a reader will get.
    fn add_fixed_point<const N: usize>(&mut self, values: &mut [[f32; N]]) -> Accessor {
        let kind = format!("VEC{N}");
        if self.is_compressed {
            let words = compression::to_exponential(values.as_flattened_mut());
            self.add(words.as_chunks::<N>().0, Usage::Vertices, Codec::Exponential, FLOAT, &kind)
        } else {
            self.add(values, Usage::Vertices, Codec::Attributes, FLOAT, &kind)
        }
    }

    fn add_directions(&mut self, directions: &[Vec4], kind: &str) -> Accessor {
        let folded = meshopt::encode_filter_oct::<i8>(cast_slice(directions), 8);
        let mut accessor = self.add(&folded, Usage::Vertices, Codec::Octahedral, BYTE, kind);
        accessor.json["normalized"] = true.into();
        accessor
    }

    fn add<T: Pod>(
        &mut self,
        elements: &[T],
        usage: Usage,
        codec: Codec,
        component: u32,
        kind: &str,
    ) -> Accessor {
        let layout = Layout { usage, stride: size_of::<T>(), codec };
        let shared = self.views.iter().position(|it| self.is_compressed && it.0 == layout);
        let view = shared.unwrap_or_else(|| {
            self.views.push((layout, Vec::new()));
            self.views.len() - 1
        });
        let bytes = &mut self.views[view].1;
        let mut json = json!({"componentType": component, "type": kind, "count": elements.len()});
        if !bytes.is_empty() {
            json["byteOffset"] = bytes.len().into();
        }
        bytes.extend_from_slice(cast_slice(elements));
        Accessor { json, view }
    }
}

/// A number with the fewest digits that give the same `f32`. Left alone, JSON gets those of an `f64`.
fn short_number(number: f32) -> Value {
    number.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}
