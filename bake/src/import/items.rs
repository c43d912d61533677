//! Reads the indices, enums and extensions of a glTF file's items, and names an item in a message.

use gltf::json::Index;
use gltf::json::validation::Checked;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::InputError;

/// The item that an index names.
pub(super) fn lookup<'a, T>(items: &'a [T], kind: &str, index: usize) -> Result<&'a T, InputError> {
    items.get(index).ok_or_else(|| {
        let cause = format!("the index is out of range: the file has {}", items.len());
        InputError::new(format_args!("{kind} {index}"), cause)
    })
}

/// Like [`lookup`], for the `gltf` crate's typed indices.
pub(super) fn follow<'a, T>(
    items: &'a [T],
    kind: &str,
    index: Index<T>,
) -> Result<&'a T, InputError> {
    lookup(items, kind, index.value())
}

/// The value of an enumerated property, unless the specification does not list it.
pub(super) fn known<T: Copy>(value: Checked<T>, property: &str) -> Result<T, InputError> {
    match value {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(InputError::new(property, "glTF has no such value")),
    }
}

/// Parses an item's extension, if it has it.
pub(super) fn extension<T: DeserializeOwned>(
    extensions: Option<&Map<String, Value>>,
    name: &str,
) -> Result<Option<T>, InputError> {
    let value = extensions.and_then(|all| all.get(name));
    value.map(T::deserialize).transpose().map_err(|error| InputError::new(name, error))
}

/// How messages name an item: `mesh 3 "Roof"`.
pub(super) fn label(kind: &str, index: usize, name: Option<&str>) -> String {
    name.map_or_else(|| format!("{kind} {index}"), |name| format!("{kind} {index} {name:?}"))
}
