//! Finds objects by name. The index lists the named objects in pages, sorted by the hashes of their
//! names.
//!
//! A page holds the names too, so a look-up never needs the catalog, and names that share a hash
//! are told apart.

use xxhash_rust::xxh3::xxh3_64;

use super::catalog::{PAGE_OBJECTS, decode_names, encode_names};
use super::chunk::ChunkRef;
use super::error::require;
use super::sections::{SectionWriter, Sections};
use super::{FileError, ObjectInfo};
use crate::ObjectId;

/// The table of the name index's pages, which is stored in the top chunk.
#[derive(Debug, Default)]
pub(super) struct NameIndex {
    /// The hash that each page ends with.
    pub(super) last_hashes: Vec<u32>,
    pub(super) pages: Vec<ChunkRef>,
}

pub(super) fn hash(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}

impl NameIndex {
    /// Builds the index, and calls `store` to write the content of each page.
    pub(super) fn write(
        objects: &[ObjectInfo],
        mut store: impl FnMut(&[u8]) -> Result<ChunkRef, FileError>,
    ) -> Result<Self, FileError> {
        let named = objects.iter().zip(0_u32..).filter(|(object, _)| !object.name.is_empty());
        let mut entries = Vec::from_iter(named.map(|(object, id)| (hash(&object.name), id)));
        entries.sort_unstable();
        let name = |&(_, id): &(u32, u32)| objects[id as usize].name.as_str();
        let mut index = Self::default();
        for page in entries.chunks(PAGE_OBJECTS) {
            let runs = Vec::from_iter(page.chunk_by(|a, b| name(a) == name(b)));
            let steps = runs.iter().flat_map(|run| {
                run.iter().scan(0, |last, &(_, id)| Some(id - std::mem::replace(last, id)))
            });
            let content = encode_names(runs.iter().map(|run| name(&run[0])))
                .list(b"RUNS", &Vec::from_iter(runs.iter().map(|run| run.len() as u32)))
                .list(b"OIDS", &Vec::from_iter(steps));
            index.pages.push(store(&content.finish())?);
            index.last_hashes.push(page[page.len() - 1].0);
        }
        Ok(index)
    }

    pub(super) fn encode(&self, top: SectionWriter) -> SectionWriter {
        top.list(b"NKEY", &self.last_hashes).list(b"NIDX", &self.pages)
    }

    pub(super) fn decode(top: Sections, objects: usize) -> Result<Self, FileError> {
        let (last_hashes, pages) = (top.list::<u32>(b"NKEY")?, top.list(b"NIDX")?);
        let fits =
            pages.len() == last_hashes.len() && pages.len() <= objects.div_ceil(PAGE_OBJECTS);
        require(fits && last_hashes.is_sorted(), "the index of names is out of order")?;
        Ok(Self { last_hashes, pages })
    }

    /// The pages that may hold a name with this hash.
    pub(super) fn pages_of(&self, hash: u32) -> &[ChunkRef] {
        let first = self.last_hashes.partition_point(|&last| last < hash);
        let last = self.last_hashes.partition_point(|&last| last <= hash);
        &self.pages[first..self.pages.len().min(last + 1)]
    }
}

/// Appends the objects of one page that have the name `wanted` to `found`.
pub(super) fn find_in_page(
    page: Sections,
    wanted: &str,
    found: &mut Vec<ObjectId>,
) -> Result<(), FileError> {
    const SHORT: FileError = FileError::Damaged("a name belongs to no object");
    let steps = page.list::<u32>(b"OIDS")?;
    let mut rest = &steps[..steps.len().min(PAGE_OBJECTS)];
    for (name, count) in decode_names(page)?.into_iter().zip(page.list::<u32>(b"RUNS")?) {
        let run = rest.split_off(..count as usize).ok_or(SHORT)?;
        if name == wanted {
            found.extend(run.iter().scan(0_u32, |id, &step| {
                *id = id.saturating_add(step);
                Some(ObjectId(*id))
            }));
        }
    }
    Ok(())
}
