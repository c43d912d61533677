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

/// The name of an object that has none. It is not UTF-8, so no real name equals it.
const NAMELESS: &[u8] = &[0xff];

/// A name for an object that stays the same when its scene is edited and baked again, which its
/// [`ObjectId`] does not. Save the number, or the 16 hexadecimal digits that it displays as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey(pub u64);

impl ObjectKey {
    /// The key of the one object to which the artist gave this id.
    pub fn of_id(id: &str) -> Self {
        Self(KeyScope::of_id(id).0)
    }

    fn has_path(self) -> bool {
        self.0 != KeyScope::default().0 && self.0 != UNKNOWN_SCOPE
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

    /// The path of a nameless object in this scope, which differs from that of the node above it.
    /// The empty path stays empty.
    #[must_use]
    pub fn join_nameless(self) -> Self {
        if self == Self::default() { self } else { Self(xxh3_64_with_seed(NAMELESS, self.0)) }
    }
}

/// For bakers: what an object's key is made from, besides its name. 40 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct KeySource {
    /// It is zero beside an id of the object's own, which stands for its whole path.
    scope: u64,
    /// The hash of the object's id, or zero.
    id: u64,
    /// The low bits of the cell that the object's origin is in.
    origin: [u32; 3],
    /// How many cells its middle is from there. Copies of a mesh tend to agree, so this compresses.
    to_middle: [u32; 3],
}

impl KeySource {
    const UNKNOWN: Self = Self { scope: UNKNOWN_SCOPE, id: 0, origin: [0; 3], to_middle: [0; 3] };

    /// An object that goes by its name within a scope. Its `origin` tells it from its namesakes,
    /// since that survives changes to its mesh. Its `middle` tells it from those with that origin.
    pub fn new(scope: KeyScope, origin: DVec3, middle: DVec3) -> Self {
        let cell = |at: DVec3| (at * CELLS_PER_METRE + CELL_SHIFT).floor().as_i64vec3().as_uvec3();
        let to_middle = cell(middle).wrapping_sub(cell(origin)).into();
        Self { scope: scope.0, id: 0, origin: cell(origin).into(), to_middle }
    }

    /// The object goes by an id that the artist gave it, instead of by its scope and its name.
    #[must_use]
    pub fn with_own_id(self, id: &str) -> Self {
        Self { scope: 0, ..self.with_inherited_id(id) }
    }

    /// The object goes by the id at which its scope starts. The keys of its path find it too, since
    /// it may have had one of those while other objects were in the scope.
    #[must_use]
    pub fn with_inherited_id(self, id: &str) -> Self {
        Self { id: ObjectKey::of_id(id).0, ..self }
    }

    fn candidates(self, name: &str) -> Candidates {
        let id = (self.id != 0).then_some(ObjectKey(self.id));
        let path = |scope| ObjectKey(KeyScope(scope).join(name).0);
        let by_path = id.filter(|_| self.scope == 0).unwrap_or_else(|| path(self.scope));
        let by_origin = by_path.with(bytemuck::bytes_of(&self.origin));
        Candidates {
            by_id: id.filter(|&id| id != by_path),
            by_path,
            by_origin,
            by_middle: by_origin.with(bytemuck::bytes_of(&self.to_middle)),
            by_name: path(UNKNOWN_SCOPE),
        }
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
        let holders = counts(candidates.iter().flat_map(Candidates::if_unique));
        let is_unique = |key: &ObjectKey| holders[key] == 1;
        let mut repeats = AHashMap::<ObjectKey, u32>::new();
        let key_of = |it: &Candidates| {
            it.if_unique().find(is_unique).unwrap_or_else(|| {
                let count = repeats.entry(it.by_middle).or_default();
                *count += 1;
                if *count == 1 { it.by_middle } else { it.by_middle.with(&count.to_le_bytes()) }
            })
        };
        let keys = Vec::from_iter(candidates.iter().map(key_of));
        let name_counts = counts(candidates.iter().map(|it| it.by_name));
        let mut objects = AHashMap::from_iter(keys.iter().copied().zip((0..).map(ObjectId)));
        for (it, object) in candidates.iter().zip((0..).map(ObjectId)) {
            // The object may have had namesakes, or come from a file that stored only names.
            let by_name = Some(it.by_name).filter(|key| name_counts[key] == 1 && key.has_path());
            for alias in it.if_unique().filter(is_unique).chain([it.by_middle]).chain(by_name) {
                objects.entry(alias).or_insert(object);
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
    /// An id that it inherits. An id of its own is its path.
    by_id: Option<ObjectKey>,
    by_path: ObjectKey,
    by_origin: ObjectKey,
    by_middle: ObjectKey,
    /// Its path in a file that stores only names.
    by_name: ObjectKey,
}

impl Candidates {
    /// The keys that name the object if no other has them, the best first. An empty path is none,
    /// as nothing but its position tells what such an object is.
    fn if_unique(&self) -> impl Iterator<Item = ObjectKey> {
        let by_path = Some(self.by_path).filter(|key| key.has_path());
        [self.by_id, by_path, Some(self.by_origin)].into_iter().flatten()
    }
}

fn counts(keys: impl Iterator<Item = ObjectKey>) -> AHashMap<ObjectKey, u32> {
    let mut counts = AHashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

impl World {
    /// Reads the keys of all objects, to save a game or to load one. It reads every object's name,
    /// and the result takes up to about 160 bytes for each object.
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
            candidates.extend(names.into_iter().zip(sources).map(|(name, it)| it.candidates(name)));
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
