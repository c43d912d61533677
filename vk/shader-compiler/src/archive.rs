//! Named entries in one string of bytes: the format of a compiled shader, and of the renderer's
//! sources.
//!
//! ```text
//! FFSHADER │ XXH3-64 of the rest │ for each entry: u32 length, name, u32 length, content
//! ```

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"FFSHADER";

pub(crate) fn pack(entries: &BTreeMap<String, impl AsRef<[u8]>>) -> Vec<u8> {
    let mut body = Vec::new();
    for field in entries.iter().flat_map(|(name, content)| [name.as_bytes(), content.as_ref()]) {
        body.extend((field.len() as u32).to_le_bytes());
        body.extend(field);
    }
    [MAGIC, &xxh3_64(&body).to_le_bytes(), &body[..]].concat()
}

/// The checksum of a packed archive, which also identifies it.
pub(crate) fn checksum(archive: &[u8]) -> &[u8] {
    &archive[8..16]
}

/// The entries of an archive of text that this crate has packed.
pub(crate) fn unpack_text(archive: &[u8]) -> BTreeMap<String, String> {
    let mut rest = &archive[16..];
    let mut field = || {
        let (length, after) = rest.split_first_chunk()?;
        let field;
        (field, rest) = after.split_at(u32::from_le_bytes(*length) as usize);
        Some(String::from_utf8_lossy(field).into_owned())
    };
    std::iter::from_fn(|| field().zip(field())).collect()
}
