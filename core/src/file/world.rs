//! An open world file.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glam::Vec3Swizzles;

use super::block::Block;
use super::catalog::{self, PAGE_OBJECTS};
use super::chunk::{ChunkRef, cause_of, read_range};
use super::error::require;

use super::sections::Sections;
use super::top::{SubtreeRef, Top};
use super::{FileError, FileSource, ObjectInfo, Source, WorldInfo, name_index, terrain};
use crate::asset::Asset;
use crate::ground::{Ground, Rect};
use crate::light::Light;
use crate::{Bounds, ObjectId};

/// An open world file. Only the top of its index is in memory, and clones share that.
#[derive(Clone)]
pub struct World {
    source: Arc<dyn Source>,
    pub(crate) top: Arc<Top>,
}

impl World {
    /// Opens a world file on disk.
    ///
    /// # Errors
    /// If the file cannot be read, is not a world, is damaged, or comes from a later release.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::from_source(FileSource::open(path)?)
    }

    /// Opens a world in memory or in a game's own asset system. It reads the header and the top of
    /// the index.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_source(source: impl Source) -> Result<Self, FileError> {
        let top = Arc::new(Top::read(&source)?);
        Ok(Self { source: Arc::new(source), top })
    }

    /// The world's counts, bounds and sizes.
    pub fn info(&self) -> &WorldInfo {
        &self.top.info
    }

    /// The lights that were baked into the world, in the world's own space.
    pub fn lights(&self) -> &[Light] {
        &self.top.lights
    }

    /// Reads an object's name and user data from the source, or `None` if there is no such object.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_object(&self, object: ObjectId) -> Result<Option<ObjectInfo>, FileError> {
        let Some(page) = self.top.catalog.get(object.index() / PAGE_OBJECTS) else {
            return Ok(None);
        };
        let objects = catalog::decode_page(Sections(&self.read_chunk(page)?))?;
        Ok(objects.into_iter().nth(object.index() % PAGE_OBJECTS))
    }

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
        for page in self.top.names.pages_of(name_index::hash(name)) {
            name_index::find_in_page(Sections(&self.read_chunk(page)?), name, &mut found)?;
        }
        let exist = found.last().is_none_or(|last| last.0 < self.info().objects);
        require(exist && found.is_sorted_by(|a, b| a < b), "a name belongs to no object")?;
        Ok(found)
    }

    /// Reads the heights of all terrains from the source, which takes about four bytes of memory a
    /// sample. If the world has no terrain, every query of the result gives `None`.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_ground(&self) -> Result<Ground, FileError> {
        self.read_ground_within(Bounds::EVERYWHERE)
    }

    /// Reads only the ground above and beneath a box in the world's own space. Queries beyond the
    /// box's sides give `None`.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_ground_within(&self, region: Bounds) -> Result<Ground, FileError> {
        let region = Rect { min: region.min.xz(), max: region.max.xz() };
        let wanted = self.top.terrains.iter().filter(|terrain| terrain.extent.intersects(region));
        let terrains =
            wanted.map(|terrain| terrain::read(terrain, region, |chunk| self.read_chunk(chunk)));
        Ok(Ground::new(terrains.collect::<Result<_, _>>()?, region))
    }

    /// Reads the whole world, and calls `visit` once for each asset. An asset comes after the
    /// assets that it refers to.
    ///
    /// This is for tools and tests. A game streams the world instead.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_assets(
        &self,
        mut visit: impl FnMut(crate::AssetId, Asset),
    ) -> Result<(), FileError> {
        let mut seen = ahash::AHashSet::new();
        let mut visit_block = |block: &Block| {
            for asset in (0..block.nodes.len()).flat_map(|node| block.needs_of(node)) {
                if seen.insert(asset.id) {
                    visit(asset.id, asset.decode(&self.read_chunk(&asset.chunk)?)?);
                }
            }
            Ok(())
        };
        visit_block(&self.top.block)?;
        self.top.subtrees.iter().try_for_each(|subtree| visit_block(&self.read_subtree(subtree)?))
    }

    pub(super) fn read_chunk(&self, chunk: &ChunkRef) -> Result<Vec<u8>, FileError> {
        chunk.read(&*self.source, self.info().bytes.total)
    }

    /// Reads a range of bytes from the source, blocking for as long as the source does.
    pub(crate) fn read_range(&self, range: Range<u64>) -> Result<Vec<u8>, FileError> {
        read_range(&*self.source, range, self.info().bytes.total)
    }

    /// Why bytes that were read cannot be decoded: `error`, unless the file has changed.
    pub(crate) fn cause_of(&self, error: FileError) -> FileError {
        cause_of(error, &*self.source)
    }

    pub(crate) fn read_subtree(&self, subtree: &SubtreeRef) -> Result<Block, FileError> {
        subtree.decode(&self.read_chunk(&subtree.chunk)?)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("World").field(self.info()).finish()
    }
}
