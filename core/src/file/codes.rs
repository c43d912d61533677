//! Enums as a file stores them: by their place in a list of all their values.

use super::FileError;

pub(super) fn code_of<T: PartialEq>(all: &[T], value: T) -> u8 {
    all.iter().position(|known| *known == value).expect("every value is listed") as u8
}

pub(super) fn from_code<T: Copy>(all: &[T], code: impl Into<u32>) -> Result<T, FileError> {
    all.get(code.into() as usize)
        .copied()
        .ok_or(FileError::Damaged("an asset has an unknown setting"))
}
