//! Objects' names and user data, in pages that are read on demand.

use super::FileError;
use super::sections::{SectionWriter, Sections};

/// The number of objects in a page of the catalog.
pub(super) const PAGE_OBJECTS: usize = 4096;

/// What a game knows an object by.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectInfo {
    /// Its name in the source scene, which need not be unique, or empty.
    pub name: String,
    /// The game's own 64 bits.
    pub user_data: u64,
}

impl ObjectInfo {
    /// An object with this name and user data.
    pub fn new(name: impl Into<String>, user_data: u64) -> Self {
        Self { name: name.into(), user_data }
    }
}

pub(super) fn encode_page(objects: &[ObjectInfo]) -> Vec<u8> {
    let user_data: Vec<u64> = objects.iter().map(|object| object.user_data).collect();
    let lengths: Vec<u32> = objects.iter().map(|object| object.name.len() as u32).collect();
    let names: String = objects.iter().map(|object| object.name.as_str()).collect();
    SectionWriter::default()
        .list(b"USER", &user_data)
        .list(b"NLEN", &lengths)
        .list(b"NAME", names.as_bytes())
        .finish()
}

pub(super) fn decode_page(page: Sections) -> Result<Vec<ObjectInfo>, FileError> {
    const BAD_NAME: FileError = FileError::Damaged("an object's name is not text");
    let mut names = str::from_utf8(page.bytes(b"NAME")?).map_err(|_| BAD_NAME)?;
    let records = page.list::<u64>(b"USER")?.into_iter().zip(page.list::<u32>(b"NLEN")?);
    records
        .take(PAGE_OBJECTS)
        .map(|(user_data, length)| {
            let name;
            (name, names) = names.split_at_checked(length as usize).ok_or(BAD_NAME)?;
            Ok(ObjectInfo::new(name, user_data))
        })
        .collect()
}
