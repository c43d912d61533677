//! The encoding of buffer views under `EXT_meshopt_compression`.

use bytemuck::{pod_collect_to_vec, pod_read_unaligned};

/// The extension has only this version of the attribute codec. Later ones need another extension.
const ATTRIBUTE_VERSION: i32 = 0;

/// A mode of the extension, with the filter that the data has been through.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
    Triangles,
    Attributes,
    Octahedral,
    Exponential,
}

impl Codec {
    pub(super) fn mode(self) -> &'static str {
        if self == Self::Triangles { "TRIANGLES" } else { "ATTRIBUTES" }
    }

    pub(super) fn filter(self) -> Option<&'static str> {
        match self {
            Self::Triangles | Self::Attributes => None,
            Self::Octahedral => Some("OCTAHEDRAL"),
            Self::Exponential => Some("EXPONENTIAL"),
        }
    }

    /// Compresses elements of `stride` bytes each.
    pub(super) fn encode(self, bytes: &[u8], stride: usize) -> Vec<u8> {
        fn attributes<const STRIDE: usize>(bytes: &[u8]) -> meshopt::Result<Vec<u8>> {
            let elements = bytes.as_chunks::<STRIDE>().0;
            meshopt::encode_vertex_buffer_level(elements, 0, Some(ATTRIBUTE_VERSION))
        }
        let triangles = |indices: Vec<u32>| {
            let vertices = indices.iter().max().map_or(0, |&last| last as usize + 1);
            meshopt::encode_index_buffer(&indices, vertices)
        };
        let widen = |index: &[u8]| u32::from(pod_read_unaligned::<u16>(index));
        let encoded = match (self, stride) {
            (Self::Triangles, 2) => triangles(bytes.chunks(2).map(widen).collect()),
            (Self::Triangles, _) => triangles(pod_collect_to_vec(bytes)),
            (_, 4) => attributes::<4>(bytes),
            (_, 8) => attributes::<8>(bytes),
            (_, 12) => attributes::<12>(bytes),
            (_, 16) => attributes::<16>(bytes),
            _ => unreachable!("no attribute has {stride} bytes"),
        };
        encoded.expect("the encoder has room for the worst case")
    }
}

/// Writes floats as the exponential filter reads them: whole numbers of 24 bits, times a power of
/// two that is here the same for all.
///
/// A mesh's positions and texture coordinates lie on a grid, whose step becomes that power. They
/// are then exact, and differ only in their low bytes. Numbers that span over 22 bits are rounded,
/// in `values` too.
pub(super) fn to_exponential(values: &mut [f32]) -> Vec<u32> {
    let bits = values.iter().filter(|value| value.is_normal()).map(|value| value.to_bits());
    let highest = |bits: u32| (bits >> 23 & 255) as i32 - 127;
    let lowest = |bits: u32| highest(bits) - 23 + bits.trailing_zeros().min(23) as i32;
    let exact = bits.clone().map(lowest).min().unwrap_or(0);
    let exponent = bits.map(|bits| highest(bits) - 21).fold(exact, i32::max).clamp(-100, 100);
    let step = f32::from_bits(((exponent + 127) as u32) << 23);
    let word = |value: &mut f32| {
        let steps = (*value / step).round();
        *value = steps * step;
        (exponent as u32) << 24 | steps as i32 as u32 & 0xff_ffff
    };
    values.iter_mut().map(word).collect()
}
