//! A grid of heights that is read and written in rows, and kept on disk if it is large.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use glam::USizeVec2;

/// A new raster with more samples than this, which take 32 MiB, is kept on disk.
const MAX_SAMPLES_IN_MEMORY: usize = 1 << 23;

/// The rows that are worked on at once. Of the widest heightmap they take 8 MiB.
const BAND_ROWS: usize = 64;

/// A file holds each height's bits combined with these by exclusive or, so that the zeros of a part
/// that was never written read as voids.
const VOID_BITS: u32 = f32::NAN.to_bits();

/// Heights in rows from north to south. NaN is a void.
pub(in crate::terrain) struct Raster {
    pub(in crate::terrain) size: USizeVec2,
    store: Store,
}

enum Store {
    Memory(Vec<f32>),
    /// The file has no name, so the system deletes it even if the process is killed.
    Disk(Mutex<File>),
}

impl Raster {
    pub(super) fn in_memory(size: USizeVec2, heights: Vec<f32>) -> Self {
        Self { size, store: Store::Memory(heights) }
    }

    /// A raster in which every sample is void.
    pub(super) fn void(size: USizeVec2) -> io::Result<Self> {
        let count = size.element_product();
        if count <= MAX_SAMPLES_IN_MEMORY {
            return Ok(Self::in_memory(size, vec![f32::NAN; count]));
        }
        let file = tempfile::tempfile()?;
        file.set_len(offset(count))?;
        Ok(Self { size, store: Store::Disk(file.into()) })
    }

    /// The rows in bands of a size that suits memory. Each band starts on an even row.
    pub(super) fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = self.size.y;
        (0..rows).step_by(BAND_ROWS).map(move |first| first..rows.min(first + BAND_ROWS))
    }

    pub(in crate::terrain) fn read(&self, rows: Range<usize>) -> io::Result<Cow<'_, [f32]>> {
        self.read_run(rows.start * self.size.x..rows.end * self.size.x)
    }

    /// Reads samples by their indices, which count along each row and then on to the next.
    pub(super) fn read_run(&self, samples: Range<usize>) -> io::Result<Cow<'_, [f32]>> {
        match &self.store {
            Store::Memory(heights) => Ok(heights[samples].into()),
            Store::Disk(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let mut words = vec![0_u32; samples.len()];
                file.seek(SeekFrom::Start(offset(samples.start)))?;
                file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
                Ok(words.into_iter().map(|word| f32::from_bits(word ^ VOID_BITS)).collect())
            }
        }
    }

    /// Replaces the samples from an index on.
    pub(super) fn write_run(&mut self, first: usize, heights: &[f32]) -> io::Result<()> {
        match &mut self.store {
            Store::Memory(all) => all[first..][..heights.len()].copy_from_slice(heights),
            Store::Disk(file) => {
                let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
                let words = Vec::from_iter(heights.iter().map(|it| it.to_bits() ^ VOID_BITS));
                file.seek(SeekFrom::Start(offset(first)))?;
                file.write_all(bytemuck::cast_slice(&words))?;
            }
        }
        Ok(())
    }
}

impl PartialEq for Raster {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |rows: Range<usize>| match (self.read(rows.clone()), other.read(rows)) {
            (Ok(own), Ok(others)) => own == others,
            _ => false,
        };
        self.size == other.size && self.bands().all(is_same)
    }
}

fn offset(index: usize) -> u64 {
    index as u64 * size_of::<f32>() as u64
}
