//! Tagged sections, which every chunk is made of. Readers skip tags that they do not know.
//!
//! A section is a four-byte tag, a `u32` length and that many bytes of little-endian records.

use std::ops::Range;

use bytemuck::Pod;

use super::FileError;
use super::error::require;

const _: () = assert!(cfg!(target_endian = "little"), "records are copied as they lie in memory");

pub(super) type Tag = &'static [u8; 4];

/// A chunk's content being built.
#[derive(Default)]
pub(super) struct SectionWriter(Vec<u8>);

impl SectionWriter {
    /// Appends a section, unless there are no records: a missing section reads as an empty one.
    pub(super) fn list<T: Pod>(mut self, tag: Tag, records: &[T]) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(records);
        if !bytes.is_empty() {
            self.0.extend(tag);
            self.0.extend((bytes.len() as u32).to_le_bytes());
            self.0.extend(bytes);
        }
        self
    }

    pub(super) fn one<T: Pod>(self, tag: Tag, record: T) -> Self {
        self.list(tag, &[record])
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// A chunk's content being read.
#[derive(Clone, Copy)]
pub(super) struct Sections<'a>(pub(super) &'a [u8]);

impl<'a> Sections<'a> {
    /// The bytes of the section with this tag, or an empty slice if there is no such section.
    pub(super) fn bytes(self, tag: Tag) -> Result<&'a [u8], FileError> {
        Ok(self.0[self.find(tag)?].get(8..).unwrap_or_default())
    }

    /// The content without one section, and that section with its tag and length.
    pub(super) fn without(self, tag: Tag) -> Result<(Vec<u8>, &'a [u8]), FileError> {
        let section = self.find(tag)?;
        Ok(([&self.0[..section.start], &self.0[section.end..]].concat(), &self.0[section]))
    }

    /// Where a section is, with its tag and length. The range is empty if it is missing.
    fn find(self, tag: Tag) -> Result<Range<usize>, FileError> {
        let mut start = 0;
        while let Some((&[a, b, c, d, length @ ..], after)) =
            self.0[start..].split_first_chunk::<8>()
        {
            let length = u32::from_le_bytes(length) as usize;
            require(length <= after.len(), "a section overruns its chunk")?;
            if [a, b, c, d] == *tag {
                return Ok(start..start + 8 + length);
            }
            start += 8 + length;
        }
        Ok(0..0)
    }

    pub(super) fn list<T: Pod>(self, tag: Tag) -> Result<Vec<T>, FileError> {
        let bytes = self.bytes(tag)?;
        require(bytes.len().is_multiple_of(size_of::<T>()), "a section ends inside a record")?;
        Ok(bytemuck::pod_collect_to_vec(bytes))
    }

    pub(super) fn one<T: Pod>(self, tag: Tag) -> Result<T, FileError> {
        bytemuck::try_pod_read_unaligned(self.bytes(tag)?)
            .map_err(|_| FileError::Damaged("a required section is missing"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_sections_are_skipped() {
        let content = SectionWriter::default().list(b"NEW!", b"odd").one(b"KEPT", 7_u32).finish();
        assert_eq!(Sections(&content).one::<u32>(b"KEPT").unwrap(), 7);
        assert_eq!(Sections(&content).list::<u32>(b"GONE").unwrap(), []);
    }
}
