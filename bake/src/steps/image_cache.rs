//! Keeps the images that steps read last, since the next steps mostly read the same.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::StepKey;
use super::materials::MAX_IMAGE_BYTES;
use crate::BakeError;
use crate::scene::SceneImage;
use crate::texture::Pyramid;
use crate::workspace::locked;

const MAX_BYTES: u64 = 2 << 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImageKey {
    Source(SceneImage),
    /// A texture and one of its mipmaps, where zero is its source image.
    Mipmap(StepKey, u32),
}

pub(crate) struct ImageCache {
    kept: Mutex<Kept>,
    max_bytes: u64,
}

#[derive(Default)]
struct Kept {
    images: AHashMap<ImageKey, Arc<Pyramid<'static>>>,
    oldest_first: VecDeque<ImageKey>,
    bytes: u64,
}

impl ImageCache {
    /// It takes a share of the bake's bound on memory.
    pub(crate) fn new(memory_bytes: Option<u64>) -> Self {
        let max_bytes =
            memory_bytes.map_or(MAX_BYTES, |all| (all / 8).clamp(MAX_IMAGE_BYTES, MAX_BYTES));
        Self { kept: Mutex::default(), max_bytes }
    }

    /// The most memory that it takes, with the mipmaps that atlases make.
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.max_bytes * 4 / 3
    }

    pub(super) fn get(
        &self,
        key: ImageKey,
        load: impl FnOnce() -> Result<Pyramid<'static>, BakeError>,
    ) -> Result<Arc<Pyramid<'static>>, BakeError> {
        if let Some(image) = locked(&self.kept).images.get(&key) {
            return Ok(Arc::clone(image));
        }
        let (image, kept) = (Arc::new(load()?), &mut *locked(&self.kept));
        let bytes = |pyramid: &Pyramid| 4 * pyramid.image.texels.len() as u64;
        if kept.images.insert(key, Arc::clone(&image)).is_none() {
            kept.oldest_first.push_back(key);
            kept.bytes += bytes(&image);
        }
        while kept.bytes > self.max_bytes
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.bytes -= kept.images.remove(&oldest).map_or(0, |image| bytes(&image));
        }
        Ok(image)
    }
}
