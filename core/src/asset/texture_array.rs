//! Textures of one shape that are loaded, and bound, as one.

use super::{Texture, TextureShape};

/// Textures of one shape, its *slices*, which a shader chooses among by index.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureArray {
    slices: Vec<Texture>,
}

impl TextureArray {
    /// The most slices that an array may have.
    pub const MAX_SLICES: usize = 8;

    /// Makes an array of these textures.
    ///
    /// # Errors
    /// If there are none or too many, their shapes differ, or one fails its [check](Texture::check).
    pub fn new(slices: Vec<Texture>) -> Result<Self, &'static str> {
        if !(1..=Self::MAX_SLICES).contains(&slices.len()) {
            return Err("a texture array must have from 1 to 8 slices");
        } else if slices.iter().any(|slice| slice.shape != slices[0].shape) {
            return Err("a texture array's slices differ in shape");
        }
        slices.iter().try_for_each(Texture::check)?;
        Ok(Self { slices })
    }

    /// The shape of each slice.
    pub fn shape(&self) -> TextureShape {
        self.slices[0].shape
    }

    /// The slices, of which there is at least one.
    pub fn slices(&self) -> &[Texture] {
        &self.slices
    }

    /// The array with each slice [converted](Texture::converted).
    pub(crate) fn converted(&self, shape: TextureShape) -> Self {
        Self { slices: self.slices.iter().map(|slice| slice.converted(shape)).collect() }
    }
}
