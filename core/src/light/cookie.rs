//! Pictures that lights shine through.

use std::fmt;
use std::sync::Arc;

use glam::UVec2;

use super::{LightError, require};

/// A picture that multiplies a light's colour. Clones share the texels, and a cookie is equal only
/// to its clones.
#[derive(Clone)]
pub struct Cookie {
    size: UVec2,
    texels: Arc<[[u8; 3]]>,
}

impl Cookie {
    /// The longest side of a face.
    pub const MAX_SIDE: u32 = 1024;
    /// The most faces in all the cookies of a scene.
    pub const MAX_FACES: usize = 256;

    /// Creates a cookie for a directional light, which tiles it, or for a spot light, which
    /// projects it over its cone. Texels are sRGB, in rows from the top.
    ///
    /// # Errors
    /// If a side is zero or too long, or the number of texels does not match the size.
    pub fn flat(size: UVec2, texels: impl Into<Arc<[[u8; 3]]>>) -> Result<Self, LightError> {
        Self::new(size, 1, texels.into())
    }

    /// Creates a cookie for a point light from six consecutive square faces, laid out as in a
    /// Vulkan cube map in the light's own space (+X, -X, +Y, -Y, +Z, -Z).
    ///
    /// # Errors
    /// As for [`flat`](Self::flat).
    pub fn cube(side: u32, texels: impl Into<Arc<[[u8; 3]]>>) -> Result<Self, LightError> {
        Self::new(UVec2::splat(side), 6, texels.into())
    }

    /// The width and height of one face, in texels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The texels of each face.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = &[[u8; 3]]> {
        self.texels.chunks(self.size.element_product() as usize)
    }

    pub(super) fn is_cube(&self) -> bool {
        self.faces().len() == 6
    }

    fn new(size: UVec2, faces: u32, texels: Arc<[[u8; 3]]>) -> Result<Self, LightError> {
        let fits = size.min_element() > 0 && size.max_element() <= Self::MAX_SIDE;
        require(fits, "a cookie's sides must be from 1 to 1,024 texels")?;
        let is_full = texels.len() == (faces * size.element_product()) as usize;
        require(is_full, "a cookie's texels do not match its size")?;
        Ok(Self { size, texels })
    }
}

impl PartialEq for Cookie {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size && Arc::ptr_eq(&self.texels, &other.texels)
    }
}

impl fmt::Debug for Cookie {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cookie").field("size", &self.size).finish_non_exhaustive()
    }
}
