//! Reads elements of any component type and layout, a piece at a time.

use bytemuck::{Pod, cast_slice_mut, pod_read_unaligned};
use gltf::json::accessor::ComponentType;

use super::storage::{Extent, Storage};
use crate::InputError;

/// Elements are converted in pieces of about this size, which stay in the processor's cache.
pub(super) const PIECE_BYTES: usize = 128 << 10;

/// How the numbers of one element are stored.
#[derive(Clone, Copy)]
pub(super) struct Format {
    component: ComponentType,
    component_bytes: usize,
    /// How many numbers an element has.
    pub(super) width: usize,
    /// The stored value that stands for one, if the numbers are normalized.
    unit: Option<f32>,
}

impl Format {
    pub(super) fn new(component: ComponentType, width: usize, normalized: bool) -> Self {
        let (component_bytes, unit) = match component {
            ComponentType::I8 => (1, 127.0),
            ComponentType::U8 => (1, 255.0),
            ComponentType::I16 => (2, 32_767.0),
            ComponentType::U16 => (2, 65_535.0),
            ComponentType::U32 | ComponentType::F32 => (4, 1.0),
        };
        Self { component, component_bytes, width, unit: normalized.then_some(unit) }
    }

    /// The same numbers, stored as floats that have yet to be normalized.
    pub(super) fn as_floats(self) -> Self {
        Self { component: ComponentType::F32, component_bytes: size_of::<f32>(), ..self }
    }

    pub(super) fn bytes(self) -> usize {
        self.width * self.component_bytes
    }
}

/// Evenly spaced elements, which are known to lie within their bytes.
#[derive(Clone)]
pub(super) struct Elements {
    bytes: Extent,
    stride: usize,
    pub(super) format: Format,
    pub(super) count: usize,
}

impl Elements {
    /// Fails with the reason if `whole` is too short. A stride of zero leaves no gaps.
    pub(super) fn new(
        whole: &Extent,
        offset: u64,
        stride: usize,
        format: Format,
        count: usize,
    ) -> Result<Self, String> {
        let stride = stride.max(format.bytes());
        let bytes = match count.checked_sub(1) {
            Some(last) => whole.part(offset, last as u64 * stride as u64 + format.bytes() as u64),
            None => whole.part(0, 0),
        };
        Ok(Self { bytes: bytes?, stride, format, count })
    }

    /// The elements that fill `bytes` without gaps.
    pub(super) fn packed(bytes: Extent, format: Format) -> Self {
        let count = bytes.len as usize / format.bytes();
        Self { bytes, stride: format.bytes(), format, count }
    }

    /// Fills `out` with the numbers of whole elements, from element `first` on.
    pub(super) fn read_floats(
        &self,
        storage: &Storage,
        first: usize,
        out: &mut [f32],
    ) -> Result<(), InputError> {
        match self.format.component {
            ComponentType::I8 => self.convert(storage, first, out, |it: i8| it.into()),
            ComponentType::U8 => self.convert(storage, first, out, |it: u8| it.into()),
            ComponentType::I16 => self.convert(storage, first, out, |it: i16| it.into()),
            ComponentType::U16 => self.convert(storage, first, out, |it: u16| it.into()),
            ComponentType::U32 => self.convert(storage, first, out, |it: u32| it as f32),
            ComponentType::F32 => self.copy(storage, first, out),
        }?;
        if let Some(unit) = self.format.unit {
            out.iter_mut().for_each(|value| *value = (*value / unit).max(-1.0));
        }
        Ok(())
    }

    pub(super) fn read_integers(&self, storage: &Storage) -> Result<Vec<u32>, InputError> {
        let mut integers = vec![0; self.count * self.format.width];
        let out = &mut integers[..];
        match self.format.component {
            ComponentType::I8 => self.convert(storage, 0, out, |it: i8| it as u32),
            ComponentType::U8 => self.convert(storage, 0, out, |it: u8| it.into()),
            ComponentType::I16 => self.convert(storage, 0, out, |it: i16| it as u32),
            ComponentType::U16 => self.convert(storage, 0, out, |it: u16| it.into()),
            ComponentType::U32 => self.copy(storage, 0, out),
            ComponentType::F32 => self.convert(storage, 0, out, |it: f32| it as i64 as u32),
        }?;
        Ok(integers)
    }

    /// The elements' bytes without the gaps between them.
    pub(super) fn read_packed(&self, storage: &Storage) -> Result<Vec<u8>, InputError> {
        let mut bytes = vec![0_u8; self.count * self.format.bytes()];
        self.copy(storage, 0, &mut bytes).map(|()| bytes)
    }

    fn copy<T: Pod>(
        &self,
        storage: &Storage,
        first: usize,
        out: &mut [T],
    ) -> Result<(), InputError> {
        if self.stride == self.format.bytes() {
            storage.read(&self.bytes, first as u64 * self.stride as u64, cast_slice_mut(out))
        } else {
            self.convert(storage, first, out, |same: T| same)
        }
    }

    fn convert<Stored: Pod, T>(
        &self,
        storage: &Storage,
        first: usize,
        out: &mut [T],
        convert: impl Fn(Stored) -> T,
    ) -> Result<(), InputError> {
        let convert_all = |bytes: &[u8], out: &mut [T]| {
            for (value, bytes) in out.iter_mut().zip(bytes.chunks_exact(size_of::<Stored>())) {
                *value = convert(pod_read_unaligned(bytes));
            }
        };
        let (size, stride) = (self.format.bytes(), self.stride);
        let (width, per_piece) = (size / size_of::<Stored>(), (PIECE_BYTES / stride).max(1));
        let mut bytes = Vec::new();
        for (piece, first) in out.chunks_mut(per_piece * width).zip((first..).step_by(per_piece)) {
            bytes.resize((piece.len() / width - 1) * stride + size, 0);
            storage.read(&self.bytes, first as u64 * stride as u64, &mut bytes)?;
            if stride == size {
                convert_all(&bytes, piece);
            } else {
                let elements = bytes.chunks(stride).zip(piece.chunks_exact_mut(width));
                elements.for_each(|(bytes, out)| convert_all(bytes, out));
            }
        }
        Ok(())
    }
}

/// Returns an element, truncated to the length of `defaults` or padded from it.
pub(super) fn padded<const N: usize>(element: &[f32], defaults: [f32; N]) -> [f32; N] {
    std::array::from_fn(|k| element.get(k).copied().unwrap_or(defaults[k]))
}

#[inline]
pub(super) fn require_finite(element: &[f32], index: usize) -> Result<(), InputError> {
    match element.iter().find(|value| !value.is_finite()) {
        None => Ok(()),
        Some(&value) => Err(not_finite(value, index)),
    }
}

#[cold]
fn not_finite(value: f32, index: usize) -> InputError {
    let cause = format_args!("it holds {value}, not a finite number");
    InputError::new(format_args!("element {index}"), cause)
}
