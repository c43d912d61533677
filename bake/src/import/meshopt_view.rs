//! Buffer views under `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use bytemuck::{cast_slice, cast_slice_mut};
use serde::Deserialize;

use crate::InputError;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompressedView {
    pub(super) buffer: usize,
    #[serde(default)]
    pub(super) byte_offset: u64,
    pub(super) byte_length: u64,
    pub(super) byte_stride: usize,
    pub(super) count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl CompressedView {
    /// Decodes the view. `encoded` is the view's range of its buffer.
    pub(super) fn decode(&self, encoded: &[u8]) -> Result<Vec<u8>, InputError> {
        self.decode_bytes(encoded)
            .ok_or_else(|| InputError::new("meshopt compression", "the data is damaged"))
    }

    fn decode_bytes(&self, encoded: &[u8]) -> Option<Vec<u8>> {
        fn bytes<T: bytemuck::Pod>(decoded: meshopt::Result<Vec<T>>) -> Option<Vec<u8>> {
            Some(cast_slice(&decoded.ok()?).to_vec())
        }
        let count = self.count;
        match (self.mode, self.byte_stride) {
            (Mode::Triangles, _) if !count.is_multiple_of(3) => None,
            (Mode::Triangles, 2) => bytes(meshopt::decode_index_buffer::<u16>(encoded, count)),
            (Mode::Triangles, 4) => bytes(meshopt::decode_index_buffer::<u32>(encoded, count)),
            (Mode::Indices, 2) => bytes(meshopt::decode_index_sequence::<u16>(encoded, count)),
            (Mode::Indices, 4) => bytes(meshopt::decode_index_sequence::<u32>(encoded, count)),
            (Mode::Attributes, stride) => {
                let mut words = decode_words(encoded, count, stride)?;
                self.unfilter(&mut words)?;
                Some(cast_slice(&words).to_vec())
            }
            _ => None,
        }
    }

    fn unfilter(&self, words: &mut [u32]) -> Option<()> {
        match (self.filter, self.byte_stride) {
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
            (Filter::Octahedral, 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
            (Filter::Quaternion, 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
            (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
            (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
            (Filter::Color, 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
            _ => return None,
        }
        Some(())
    }
}

/// The safe decoder takes its stride from a type, so each stride that the extension allows gets one.
fn decode_words(encoded: &[u8], count: usize, stride: usize) -> Option<Vec<u32>> {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(transparent)]
    struct Record<const WORDS: usize>([u32; WORDS]);
    impl<const WORDS: usize> Default for Record<WORDS> {
        fn default() -> Self {
            Self([0; WORDS])
        }
    }
    fn decode<const WORDS: usize>(encoded: &[u8], count: usize) -> Option<Vec<u32>> {
        let records = meshopt::decode_vertex_buffer::<Record<WORDS>>(encoded, count).ok()?;
        Some(bytemuck::cast_vec(records))
    }
    macro_rules! by_words {
        ($($words:literal)*) => {
            match stride {
                $(_ if stride == 4 * $words => decode::<$words>(encoded, count),)*
                _ => None,
            }
        };
    }
    by_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64)
}
