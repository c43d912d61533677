//! Values as bytes, and the hashes that name them.
//!
//! The modules here are for `#[serde(with = "…")]`. They copy arrays as they lie in memory.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;
use farfield_core::Bounds;
use glam::DVec3;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::WorkspaceError;

/// A hash of 128 bits, which stands for the bytes that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(#[serde(with = "pod")] pub(crate) u128);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().map(Self).filter(|it| it.to_string() == text)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// Names a value that a workspace holds. Equal values have equal handles.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Handle<T>(pub(crate) Digest, PhantomData<fn() -> T>);

impl<T> Handle<T> {
    pub(crate) fn new(digest: Digest) -> Self {
        Self(digest, PhantomData)
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Handle<T> {}
impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Eq for Handle<T> {}
impl<T> std::hash::Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_extend(value, Vec::new()).expect("every list has a known length")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, WorkspaceError> {
    postcard::from_bytes(bytes).map_err(|_| WorkspaceError::damaged())
}

/// One plain record.
pub(crate) mod pod {
    use super::*;

    pub(crate) fn serialize<T: Pod, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytemuck::bytes_of(value))
    }

    pub(crate) fn deserialize<'a, T: Pod, D: Deserializer<'a>>(from: D) -> Result<T, D::Error> {
        bytemuck::try_pod_read_unaligned(<&[u8]>::deserialize(from)?).map_err(D::Error::custom)
    }
}

/// A list of plain records.
pub(crate) mod pods {
    use super::*;

    pub(crate) fn serialize<T: Pod, S: Serializer>(list: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytemuck::cast_slice(list))
    }

    pub(crate) fn deserialize<'a, T: Pod, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        Ok(bytemuck::pod_collect_to_vec(<&[u8]>::deserialize(from)?))
    }
}

/// A list of records of up to 64 words whose neighbours are alike, compressed without loss.
///
/// Most words are the same in all records, and are stored once. The others are encoded one column
/// after the other. The bytes are those, the first record, a mask of the columns, and the count.
pub(crate) mod similar_records {
    use serde::ser::Error as _;

    use super::*;

    pub(crate) fn serialize<T: Pod, S: Serializer>(list: &[T], to: S) -> Result<S::Ok, S::Error> {
        const { assert!(size_of::<T>() <= 256) };
        let first = list.first().copied().unwrap_or(T::zeroed());
        let mut changes = T::zeroed();
        for record in list {
            let pairs = words(record).iter().zip(words(&first));
            words_mut(&mut changes).iter_mut().zip(pairs).for_each(|(bits, (a, b))| *bits |= a ^ b);
        }
        let (mut mask, mut columns) = (0_u64, Vec::new());
        for column in (0..words(&changes).len()).filter(|&column| words(&changes)[column] != 0) {
            mask |= 1 << column;
            columns.extend(list.iter().map(|record| words(record)[column]));
        }
        let mut bytes =
            meshopt::encode_vertex_buffer_level(&columns, 0, Some(1)).map_err(S::Error::custom)?;
        bytes.extend(bytemuck::bytes_of(&first));
        bytes.extend(mask.to_le_bytes());
        bytes.extend((list.len() as u32).to_le_bytes());
        to.serialize_bytes(&bytes)
    }

    pub(crate) fn deserialize<'a, T: Pod, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Vec<T>, D::Error> {
        let split = |bytes: &'a [u8]| {
            let (bytes, count) = bytes.split_last_chunk()?;
            let (bytes, mask) = bytes.split_last_chunk()?;
            let (bytes, first) = bytes.split_at(bytes.len().checked_sub(size_of::<T>())?);
            Some((bytes, first, u64::from_le_bytes(*mask), u32::from_le_bytes(*count) as usize))
        };
        let (bytes, first, mask, count) =
            split(<&[u8]>::deserialize(from)?).ok_or_else(|| D::Error::custom("too short"))?;
        let columns: Vec<u32> =
            meshopt::decode_vertex_buffer(bytes, count * mask.count_ones() as usize)
                .map_err(D::Error::custom)?;
        let mut list = vec![bytemuck::pod_read_unaligned::<T>(first); count];
        let varying = (0..size_of::<T>() / 4).filter(|column| mask >> column & 1 == 1);
        for (column, values) in varying.zip(columns.chunks(count.max(1))) {
            list.iter_mut()
                .zip(values)
                .for_each(|(record, &value)| words_mut(record)[column] = value);
        }
        Ok(list)
    }

    fn words<T: Pod>(record: &T) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(record))
    }

    fn words_mut<T: Pod>(record: &mut T) -> &mut [u32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(record))
    }
}

/// A box.
pub(crate) mod bounds {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(bounds: &Bounds, to: S) -> Result<S::Ok, S::Error> {
        pod::serialize(&[bounds.min, bounds.max], to)
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Bounds, D::Error> {
        pod::deserialize(from).map(|[min, max]: [DVec3; 2]| Bounds { min, max })
    }
}

/// A material, whatever names its textures.
pub(crate) mod material {
    use farfield_core::AssetId;
    use farfield_core::asset::Material;
    use farfield_core::file::portable;

    use super::*;

    pub(crate) fn serialize<T: Serialize + Clone, S: Serializer>(
        material: &Material<T>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        let mut textures = Vec::new();
        let numbered = material.map_textures(|_, texture| {
            textures.push(texture.clone());
            AssetId(textures.len() as u32 - 1)
        });
        (portable::encode_material(&numbered), textures).serialize(to)
    }

    pub(crate) fn deserialize<'a, T: Deserialize<'a> + Clone, D: Deserializer<'a>>(
        from: D,
    ) -> Result<Material<T>, D::Error> {
        let (bytes, textures) = <(&[u8], Vec<T>)>::deserialize(from)?;
        let numbered = portable::decode_material(bytes).map_err(D::Error::custom)?;
        Ok(numbered.map_textures(|_, number| textures[number.index()].clone()))
    }
}
