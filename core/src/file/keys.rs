//! Keys that name an object in every bake of its scene, for saved games.
//!
//! A file stores what each key is made from, which compresses far better than the key would. The
//! rule that makes keys is part of the format: changing it would orphan saved games.

use std::fmt;
use std::str::FromStr;

use ahash::AHashMap;
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::asset_codec::{decode_stream, encode_stream};
use super::catalog::{self, PAGE_OBJECTS};
use super::error::require;
use super::sections::{SectionWriter, Sections};
use super::{FileError, World};
use crate::ObjectId;

/// Positions are rounded to a grid with this many cells to the metre.
const CELLS_PER_METRE: f64 = 64.0;

/// The grid is shifted by this share of a cell, so that the round numbers at which artists put
/// things lie well inside cells.
const CELL_SHIFT: f64 = 0.43;

/// The seed that keeps the hashes of artists' ids apart from those of names.
const ID_SEED: u64 = 1;

/// The scope of every object in a file that stores only names.
const UNKNOWN_SCOPE: u64 = 2;

/// A name for an object that stays the same when its scene is edited and baked again, which its
/// [`ObjectId`] does not. Save the number, or the 16 hexadecimal digits that it displays as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey(pub u64);

impl ObjectKey {
    /// The key of the one object to which the artist gave this id.
    pub fn of_id(id: &str) -> Self {
        Self(KeyScope::of_id(id).0)
    }

    fn is_of_empty_path(self) -> bool {
        self.0 == KeyScope::default().0 || self.0 == UNKNOWN_SCOPE
    }

    fn with(self, detail: &[u8]) -> Self {
        Self(xxh3_64_with_seed(detail, self.0))
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl FromStr for ObjectKey {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

/// For bakers: the hash of a path of names, within which an object's name should be unique. The
/// default is the empty path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyScope(u64);

impl KeyScope {
    /// The path that starts at an artist's id.
    pub fn of_id(id: &str) -> Self {
        Self(xxh3_64_with_seed(id.as_bytes(), ID_SEED))
    }

    /// The path with one more name. An empty name leaves it as it is.
    #[must_use]
    pub fn join(self, name: &str) -> Self {
        if name.is_empty() { self } else { Self(xxh3_64_with_seed(name.as_bytes(), self.0)) }
    }
}

/// For bakers: what an object's key is made from, besides its name. 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct KeySource {
    scope: u64,
    /// The low bits of the cell that the object is in.
    cell: [u32; 3],
    /// One if the scope is the object's own id, so that its name does not count.
    is_id: u32,
}

impl KeySource {
    const UNKNOWN: Self = Self { scope: UNKNOWN_SCOPE, cell: [0; 3], is_id: 0 };

    /// An object that goes by its name within a scope. `position` tells it from its namesakes.
    pub fn named(scope: KeyScope, position: DVec3) -> Self {
        let cell = (position * CELLS_PER_METRE + CELL_SHIFT).floor().as_i64vec3().as_uvec3();
        Self { scope: scope.0, cell: cell.into(), is_id: 0 }
    }

    /// An object to which the artist gave an id. `position` tells it from others with that id.
    pub fn with_id(id: &str, position: DVec3) -> Self {
        Self { is_id: 1, ..Self::named(KeyScope::of_id(id), position) }
    }

    /// The object's key if no other has the same, and its key by position otherwise.
    fn keys(self, name: &str) -> [ObjectKey; 2] {
        let name = if self.is_id == 0 { name } else { "" };
        let plain = ObjectKey(KeyScope(self.scope).join(name).0);
        [plain, plain.with(bytemuck::bytes_of(&self.cell))]
    }
}

/// The keys of a world's objects, from [`World::read_keys`].
#[derive(Clone)]
pub struct ObjectKeys {
    keys: Vec<ObjectKey>,
    /// Each object under its key, and under those that it may have had in an earlier bake.
    objects: AHashMap<ObjectKey, ObjectId>,
}

impl ObjectKeys {
    /// An object's key, or `None` if the world has no such object.
    pub fn key(&self, object: ObjectId) -> Option<ObjectKey> {
        self.keys.get(object.index()).copied()
    }

    /// The object with a key from this or another bake of the scene, or `None` if it is gone.
    pub fn object(&self, key: ObjectKey) -> Option<ObjectId> {
        self.objects.get(&key).copied()
    }

    fn new(candidates: &[Candidates]) -> Self {
        let plain_counts = counts(candidates.iter().map(|it| it.plain));
        let name_counts = counts(candidates.iter().map(|it| it.by_name));
        let mut repeats = AHashMap::<ObjectKey, u32>::new();
        let key_of = |it: &Candidates| {
            // Nothing but its position tells what an object with an empty path is.
            if plain_counts[&it.plain] == 1 && !it.plain.is_of_empty_path() {
                return it.plain;
            }
            let count = repeats.entry(it.by_position).or_default();
            *count += 1;
            if *count == 1 { it.by_position } else { it.by_position.with(&count.to_le_bytes()) }
        };
        let keys = Vec::from_iter(candidates.iter().map(key_of));
        let mut objects = AHashMap::from_iter(keys.iter().copied().zip((0..).map(ObjectId)));
        for (it, object) in candidates.iter().zip((0..).map(ObjectId)) {
            // The object may have had namesakes, or come from a file that stored only names.
            objects.entry(it.by_position).or_insert(object);
            if name_counts[&it.by_name] == 1 && !it.by_name.is_of_empty_path() {
                objects.entry(it.by_name).or_insert(object);
            }
        }
        Self { keys, objects }
    }
}

impl fmt::Debug for ObjectKeys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ObjectKeys").field("objects", &self.keys.len()).finish()
    }
}

/// The keys that one object could have.
struct Candidates {
    plain: ObjectKey,
    by_position: ObjectKey,
    by_name: ObjectKey,
}

fn counts(keys: impl Iterator<Item = ObjectKey>) -> AHashMap<ObjectKey, u32> {
    let mut counts = AHashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

impl World {
    /// Reads the keys of all objects, to save a game or to load one. It reads every object's name,
    /// and the result takes up to about 80 bytes for each object.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_keys(&self) -> Result<ObjectKeys, FileError> {
        let (objects, mut candidates) = (self.info().objects as usize, Vec::new());
        for page in &self.top.catalog {
            let content = self.read_chunk(page)?;
            let names = catalog::decode_names(Sections(&content))?;
            let count = PAGE_OBJECTS.min(objects - candidates.len());
            require(names.len() == count, "objects' names are missing")?;
            // A file from before there were keys has no sources.
            let mut sources = decode_stream(Sections(&content), b"KEYS", count as u32)?;
            sources.resize(count, KeySource::UNKNOWN);
            candidates.extend(names.into_iter().zip(sources).map(|(name, source)| {
                let ([plain, by_position], [by_name, _]) =
                    (source.keys(name), KeySource::UNKNOWN.keys(name));
                Candidates { plain, by_position, by_name }
            }));
        }
        Ok(ObjectKeys::new(&candidates))
    }
}

/// Adds the sources of a catalog page's objects to the page.
pub(super) fn encode(
    page: SectionWriter,
    sources: &[KeySource],
) -> Result<SectionWriter, FileError> {
    let stream =
        encode_stream(sources).map_err(|_| FileError::Unwritable("keys cannot be encoded"))?;
    Ok(page.list(b"KEYS", &stream))
}
