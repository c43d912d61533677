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
use super::{FileError, ObjectInfo, World};
use crate::ObjectId;

/// The table of the name index's pages, which is stored in the top chunk.
#[derive(Debug, Default)]
pub(super) struct NameIndex {
    /// The hash that each page ends with.
    last_hashes: Vec<u32>,
    pub(super) pages: Vec<ChunkRef>,
}

fn hash(name: &str) -> u32 {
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

    fn pages_of(&self, hash: u32) -> &[ChunkRef] {
        let first = self.last_hashes.partition_point(|&last| last < hash);
        let last = self.last_hashes.partition_point(|&last| last <= hash);
        &self.pages[first..self.pages.len().min(last + 1)]
    }
}

impl World {
    /// Finds the objects that have exactly this name, in the order of their ids. The empty name
    /// finds none.
    ///
    /// It reads one or two pages of an index from the source, and one more for each 4,096 objects
    /// that it finds.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn find_objects(&self, name: &str) -> Result<Vec<ObjectId>, FileError> {
        let mut found = Vec::new();
        for page in self.top.names.pages_of(hash(name)) {
            find_in_page(Sections(&self.read_chunk(page)?), name, &mut found)?;
        }
        let exist = found.last().is_none_or(|last| last.0 < self.info().objects);
        require(exist && found.is_sorted_by(|a, b| a < b), "a name belongs to no object")?;
        Ok(found)
    }
}

fn find_in_page(page: Sections, wanted: &str, found: &mut Vec<ObjectId>) -> Result<(), FileError> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::damage_tests::world_of;

    /// Finds two names with the same hash. With 32 bits, that takes about 80,000 tries.
    fn twins() -> [String; 2] {
        let mut seen = ahash::AHashMap::new();
        let mut names = (0..).map(|number| format!("twin {number}"));
        names.find_map(|name| Some([seen.insert(hash(&name), name.clone())?, name])).unwrap()
    }

    #[test]
    fn a_name_finds_its_objects_from_few_pages() {
        let twins = twins();
        let name = |id: usize| match id {
            _ if id.is_multiple_of(3) => "lamp".to_owned(),
            _ if id % 100 == 1 => String::new(),
            _ if id % 1000 == 2 => twins[id / 1000 % 2].clone(),
            _ => format!("hôtel \"{id}\""),
        };
        let objects = Vec::from_iter((0..30_000).map(|id| ObjectInfo::new(name(id), 0)));
        let world = world_of(objects.clone());
        let pages = |name: &str| world.top.names.pages_of(hash(name)).len();
        assert_eq!(world.top.names.pages.len(), 8);

        let ends = objects.iter().map(|object| &object.name);
        let ends = ends.filter(|name| world.top.names.last_hashes.contains(&hash(name)));
        let mut names = std::collections::BTreeSet::from_iter(ends.cloned());
        names.extend((0..30_000).step_by(301).map(name).chain(twins.clone()));
        for name in names.iter().filter(|name| !name.is_empty()) {
            let expected = (0..30_000).map(ObjectId).filter(|id| objects[id.index()].name == *name);
            assert_eq!(world.find_objects(name).unwrap(), Vec::from_iter(expected), "{name}");
            assert!(pages(name) <= if name == "lamp" { 4 } else { 2 });
        }
        for absent in ["", "Lamp", "lam", "hôtel \"3\""] {
            assert_eq!(world.find_objects(absent).unwrap(), []);
        }
        assert_eq!(world_of(vec![ObjectInfo::default()]).find_objects("lamp").unwrap(), []);
    }
}
