//! Converts enums to and from their codes in a file. A code is a position in a list of all the
//! enum's values.

use super::FileError;

pub(super) fn code_of<T: PartialEq>(all: &[T], value: T) -> u8 {
    all.iter().position(|known| *known == value).expect("every value is listed") as u8
}

pub(super) fn from_code<T: Copy>(all: &[T], code: impl Into<u32>) -> Result<T, FileError> {
    all.get(code.into() as usize)
        .copied()
        .ok_or(FileError::Damaged("an asset has an unknown setting"))
}
