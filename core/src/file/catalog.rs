//! Objects' names and user data, in pages that are read on demand.

use super::FileError;
use super::keys::{self, KeySource};
use super::sections::{SectionWriter, Sections};

/// The number of objects in a page of the catalog.
pub(super) const PAGE_OBJECTS: usize = 4096;

/// The name and the user data by which a game identifies an object.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectInfo {
    /// The object's name in the source scene. It may be empty, and need not be unique.
    pub name: String,
    /// 64 bits that the game may use for anything.
    pub user_data: u64,
}

impl ObjectInfo {
    /// An object with this name and user data.
    pub fn new(name: impl Into<String>, user_data: u64) -> Self {
        Self { name: name.into(), user_data }
    }
}

pub(super) fn encode_page(
    objects: &[ObjectInfo],
    sources: &[KeySource],
) -> Result<Vec<u8>, FileError> {
    let user_data: Vec<u64> = objects.iter().map(|object| object.user_data).collect();
    let names = objects.iter().map(|object| object.name.as_str());
    Ok(keys::encode(encode_names(names).list(b"USER", &user_data), sources)?.finish())
}

pub(super) fn decode_page(page: Sections) -> Result<Vec<ObjectInfo>, FileError> {
    let records = decode_names(page)?.into_iter().zip(page.list::<u64>(b"USER")?);
    Ok(records.map(|(name, user_data)| ObjectInfo::new(name, user_data)).collect())
}

pub(super) fn encode_names<'a>(names: impl Iterator<Item = &'a str> + Clone) -> SectionWriter {
    SectionWriter::default()
        .list(b"NLEN", &Vec::from_iter(names.clone().map(|name| name.len() as u32)))
        .list(b"NAME", String::from_iter(names).as_bytes())
}

pub(super) fn decode_names(page: Sections<'_>) -> Result<Vec<&str>, FileError> {
    const BAD_NAME: FileError = FileError::Damaged("a name is not text");
    let mut names = str::from_utf8(page.bytes(b"NAME")?).map_err(|_| BAD_NAME)?;
    let next = |length: u32| {
        let name;
        (name, names) = names.split_at_checked(length as usize).ok_or(BAD_NAME)?;
        Ok(name)
    };
    page.list(b"NLEN")?.into_iter().take(PAGE_OBJECTS).map(next).collect()
}
