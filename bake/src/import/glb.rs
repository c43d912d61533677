//! Finds the chunks of a `.glb` without reading them.

use std::fmt::Display;

use super::storage::{Extent, Storage};
use crate::InputError;

const HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

/// Returns the JSON of a `.gltf` or a `.glb`, and the latter's binary chunk if it has one.
pub(super) fn split(
    file: Extent,
    storage: &Storage,
) -> Result<(Extent, Option<Extent>), InputError> {
    let mut header = [0; HEADER_BYTES as usize];
    storage.read(&file, 0, &mut header[..file.len.min(HEADER_BYTES) as usize])?;
    let [magic, version, length]: [[u8; 4]; 3] = bytemuck::cast(header);
    let (version, length) = (u32::from_le_bytes(version), u32::from_le_bytes(length));
    if &magic != b"glTF" {
        return Ok((file, None));
    } else if file.len > u32::MAX.into() {
        return Err(refuse(
            "it is a .glb of 4 GiB or more, which the format cannot describe; export it as a .gltf with a separate .bin, or as several files",
        ));
    }
    let file = file.part(0, length.into()).ok().filter(|it| it.len >= HEADER_BYTES);
    let file = file.ok_or_else(damaged)?;
    if version != 2 {
        return Err(refuse(format_args!("it is a .glb of version {version}, not 2")));
    }
    let json = chunk(&file, HEADER_BYTES, b"JSON", storage)?.ok_or_else(damaged)?;
    let binary = chunk(&file, HEADER_BYTES + CHUNK_HEADER_BYTES + json.len, b"BIN\0", storage)?;
    Ok((json, binary))
}

/// The content of the chunk at `offset`, if there is one and it is of this kind.
fn chunk(
    file: &Extent,
    offset: u64,
    kind: &[u8; 4],
    storage: &Storage,
) -> Result<Option<Extent>, InputError> {
    if offset + CHUNK_HEADER_BYTES > file.len {
        return Ok(None);
    }
    let mut header = [[0; 4]; 2];
    storage.read(file, offset, header.as_flattened_mut())?;
    let content = file.part(offset + CHUNK_HEADER_BYTES, u32::from_le_bytes(header[0]).into());
    Ok(Some(content.map_err(|_| damaged())?).filter(|_| &header[1] == kind))
}

fn damaged() -> InputError {
    refuse("it is a .glb that is cut short or damaged; export it again")
}

fn refuse(cause: impl Display) -> InputError {
    InputError::new("the file", cause)
}
