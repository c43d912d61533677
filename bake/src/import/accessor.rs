//! Finds the elements of an accessor, and reads whole accessors as floats or indices.

use gltf::json::accessor::sparse::Sparse;

use super::elements::{Elements, Format, padded, require_finite};
use super::items::{known, lookup};
use super::layout::Accessor;
use super::resources::Resources;
use super::storage::Encoded;
use crate::{InputError, SourceMesh};

/// The most elements that an accessor may have: the indices of the largest mesh.
pub(super) const MAX_ELEMENTS: usize = 3 * SourceMesh::MAX_TRIANGLES;

/// An accessor's elements, each of `width` finite numbers.
pub(super) struct Numbers {
    pub(super) values: Vec<f32>,
    pub(super) width: usize,
}

impl Numbers {
    pub(super) fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Returns an element, truncated to the length of `defaults` or padded from it.
    pub(super) fn get<const N: usize>(&self, index: usize, defaults: [f32; N]) -> [f32; N] {
        padded(&self.values[index * self.width..][..self.width], defaults)
    }
}

impl Accessor {
    pub(super) fn format(&self) -> Result<Format, InputError> {
        let component = known(self.component_type, "componentType")?.0;
        let width = known(self.kind, "type")?.multiplicity();
        Ok(Format::new(component, width, self.normalized))
    }
}

impl Resources<'_> {
    pub(super) fn numbers(&self, index: usize) -> Result<Numbers, InputError> {
        let elements = self.elements(index)?;
        let width = elements.format.width;
        let read = || {
            self.reserve(elements.count, width * size_of::<f32>())?;
            let mut values = vec![0.0; elements.count * width];
            elements.read_floats(self.storage, 0, &mut values)?;
            (values.chunks(width).enumerate()).try_for_each(|(at, it)| require_finite(it, at))?;
            Ok(Numbers { values, width })
        };
        read().map_err(within_accessor(index))
    }

    pub(super) fn indices(&self, index: usize) -> Result<Vec<u32>, InputError> {
        self.read_integers(&self.elements(index)?).map_err(within_accessor(index))
    }

    fn read_integers(&self, elements: &Elements) -> Result<Vec<u32>, InputError> {
        self.reserve(elements.count, elements.format.width * size_of::<u32>())?;
        elements.read_integers(self.storage)
    }

    /// Finds an accessor's elements, and checks that they are all there. It reads them only if they
    /// are compressed or sparse.
    pub(super) fn elements(&self, index: usize) -> Result<Elements, InputError> {
        let accessor = lookup(&self.document.accessors, "accessor", index)?;
        let find = || {
            let (format, count) = (accessor.format()?, checked_count(accessor.count)?);
            let dense = || {
                let find = |view| {
                    let stride =
                        lookup(&self.document.buffer_views, "buffer view", view)?.byte_stride;
                    self.in_view(view, accessor.byte_offset.unwrap_or(0), stride, format, count)
                };
                accessor.buffer_view.map(find).transpose()
            };
            if accessor.sparse.is_none()
                && let Some(dense) = dense()?
            {
                return Ok(dense);
            }
            let bytes = self.storage.decoded(Encoded::SparseAccessor(index), || {
                let dense = dense()?;
                self.reserve(count, format.bytes())?;
                let mut bytes = match dense {
                    Some(dense) => dense.read_packed(self.storage)?,
                    None => vec![0; count * format.bytes()],
                };
                if let Some(sparse) = &accessor.sparse {
                    self.apply(sparse, format, &mut bytes).map_err(|it| it.within("sparse"))?;
                }
                Ok(bytes)
            })?;
            Ok(Elements::packed(bytes, format))
        };
        find().map_err(within_accessor(index))
    }

    fn in_view(
        &self,
        view: usize,
        offset: u64,
        stride: Option<u32>,
        format: Format,
        count: usize,
    ) -> Result<Elements, InputError> {
        let whole = self.view(view)?;
        Elements::new(&whole, offset, stride.unwrap_or(0) as usize, format, count)
            .map_err(|cause| InputError::new(format_args!("buffer view {view}"), cause))
    }

    /// Overwrites the elements that a sparse accessor changes.
    fn apply(&self, sparse: &Sparse, format: Format, bytes: &mut [u8]) -> Result<(), InputError> {
        let Sparse { indices, values, .. } = sparse;
        let count = checked_count(sparse.count.0)?;
        let component = known(indices.component_type, "componentType")?.0;
        let (view, offset) = (indices.buffer_view.value(), indices.byte_offset.0);
        let places = self.in_view(view, offset, None, Format::new(component, 1, false), count)?;
        let (view, offset) = (values.buffer_view.value(), values.byte_offset.0);
        let changes = self.in_view(view, offset, None, format, count)?.read_packed(self.storage)?;
        let (size, elements) = (format.bytes(), bytes.len() / format.bytes());
        for (place, change) in self.read_integers(&places)?.into_iter().zip(changes.chunks(size)) {
            if place as usize >= elements {
                let cause = format!("it is out of range: there are {elements} elements");
                return Err(InputError::new(format_args!("index {place}"), cause));
            }
            bytes[place as usize * size..][..size].copy_from_slice(change);
        }
        Ok(())
    }
}

pub(super) fn within_accessor(index: usize) -> impl Fn(InputError) -> InputError {
    move |error| error.within(format_args!("accessor {index}"))
}

fn checked_count(count: u64) -> Result<usize, InputError> {
    if count > MAX_ELEMENTS as u64 {
        let cause = format_args!("{count} is over the limit of {MAX_ELEMENTS}");
        return Err(InputError::new("count", cause));
    }
    Ok(count as usize)
}
