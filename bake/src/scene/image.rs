//! Decoded source images.

use std::fmt;

use crate::InputError;

/// An image of any proportions, with straight (not premultiplied) alpha.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Image {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) texels: Vec<[u8; 4]>,
}

impl Image {
    /// The longest side that an image may have.
    pub const MAX_SIDE: u32 = 16_384;

    /// An image from its RGBA texels, in rows from the top.
    ///
    /// # Errors
    /// If a side is zero or beyond [`Self::MAX_SIDE`], or the texels do not fill the image.
    pub fn new(width: u32, height: u32, texels: Vec<[u8; 4]>) -> Result<Self, InputError> {
        Self::check_size(width, height)?;
        if texels.len() != width as usize * height as usize {
            let cause = format!("it was given {} texels", texels.len());
            return Err(InputError::new(format_args!("{width}×{height} image"), cause));
        }
        Ok(Self { width, height, texels })
    }

    /// An image from bytes that were its texels.
    pub(crate) fn from_bytes([width, height]: [u32; 2], bytes: Vec<u8>) -> Self {
        Self { width, height, texels: bytemuck::cast_vec(bytes.into_boxed_slice().into_vec()) }
    }

    pub(crate) fn check_size(width: u32, height: u32) -> Result<(), InputError> {
        if [width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)) {
            return Ok(());
        }
        let cause = format!("each side must be from 1 to {} texels", Self::MAX_SIDE);
        Err(InputError::new(format_args!("{width}×{height} image"), cause))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Image({}×{})", self.width, self.height)
    }
}
