//! Picks the vertices that a primitive uses out of its accessors.
//!
//! Exporters may give thousands of primitives one set of vertices, of which each uses a few. So all
//! work here is in proportion to a primitive's indices, and not to its accessors.

use std::ops::Range;

use bytemuck::Pod;

use super::elements::{Elements, PIECE_BYTES, padded, require_finite};
use super::storage::Storage;
use crate::InputError;

/// All vertices from the lowest to the highest are read, unless there are more than this many for
/// each index.
const MAX_SPAN_PER_INDEX: usize = 4;

const UNUSED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct UsedVertices {
    /// Ascending ranges of the accessors' elements, which hold all that are used.
    runs: Vec<Range<usize>>,
    /// For each element of the runs, its new index or [`UNUSED`].
    places: Vec<u32>,
    pub(super) count: usize,
}

impl UsedVertices {
    /// Numbers the vertices in the order of their first use, and rewrites the indices to match.
    pub(super) fn renumber(indices: &mut [u32], vertex_count: usize) -> Result<Self, InputError> {
        if indices.is_empty() {
            return Ok(Self::default());
        }
        let (lowest, highest) =
            indices.iter().fold((u32::MAX, 0), |(low, high), &it| (low.min(it), high.max(it)));
        if highest as usize >= vertex_count {
            let cause = format!("it is out of range: there are {vertex_count} vertices");
            return Err(InputError::new(format_args!("index {highest}"), cause));
        }
        let span = lowest as usize..highest as usize + 1;
        let (runs, base) = if span.len() <= MAX_SPAN_PER_INDEX * indices.len() {
            (vec![span], lowest)
        } else {
            (close_gaps(indices), 0)
        };
        let (mut places, mut count) = (vec![UNUSED; runs.iter().map(Range::len).sum()], 0);
        for index in indices {
            let place = &mut places[(*index - base) as usize];
            if *place == UNUSED {
                *place = count;
                count += 1;
            }
            *index = *place;
        }
        Ok(Self { runs, places, count: count as usize })
    }

    /// Reads an attribute of the vertices, each truncated to the length of `defaults` or padded from
    /// it. The elements must be at least as many as the primitive's vertices.
    pub(super) fn gather<T: Pod, const N: usize>(
        &self,
        elements: &Elements,
        defaults: [f32; N],
        storage: &Storage,
    ) -> Result<Vec<T>, InputError> {
        let mut gathered = bytemuck::zeroed_vec::<T>(self.count);
        let out: &mut [[f32; N]] = bytemuck::cast_slice_mut(&mut gathered);
        let width = elements.format.width;
        let per_piece = PIECE_BYTES / (width * size_of::<f32>());
        let (mut values, mut places) = (Vec::new(), &self.places[..]);
        for run in &self.runs {
            for first in run.clone().step_by(per_piece) {
                let piece;
                (piece, places) = places.split_at(per_piece.min(run.end - first));
                values.resize(piece.len() * width, 0.0);
                elements.read_floats(storage, first, &mut values)?;
                if width == N {
                    scatter(values.as_chunks().0.iter().copied(), first, piece, out)?;
                } else {
                    let values = values.chunks_exact(width).map(|it| padded(it, defaults));
                    scatter(values, first, piece, out)?;
                }
            }
        }
        Ok(gathered)
    }
}

/// Returns the runs of consecutive vertices that are used, and makes each index count only those.
fn close_gaps(indices: &mut [u32]) -> Vec<Range<usize>> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|it| it < index) as u32);
    let runs = used.chunk_by(|a, b| a + 1 == *b);
    runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect()
}

/// Puts elements in their places. `first` is the index of the first one in its accessor.
fn scatter<const N: usize>(
    elements: impl Iterator<Item = [f32; N]>,
    first: usize,
    places: &[u32],
    out: &mut [[f32; N]],
) -> Result<(), InputError> {
    for (offset, (element, &place)) in elements.zip(places).enumerate() {
        if place != UNUSED {
            require_finite(&element, first + offset)?;
            out[place as usize] = element;
        }
    }
    Ok(())
}
