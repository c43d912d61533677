//! Keeps the images that steps read last, since the next steps mostly read the same.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::StepKey;
use crate::BakeError;
use crate::scene::SceneImage;
use crate::texture::Pyramid;
use crate::workspace::locked;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImageKey {
    Source(SceneImage),
    /// A texture and one of its mipmaps, where zero is its source image.
    Mipmap(StepKey, u32),
}

#[derive(Default)]
pub(crate) struct ImageCache(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    images: AHashMap<ImageKey, Arc<Pyramid<'static>>>,
    oldest_first: VecDeque<ImageKey>,
    bytes: u64,
}

impl ImageCache {
    pub(crate) const MAX_BYTES: u64 = 64 << 20;

    pub(super) fn get(
        &self,
        key: ImageKey,
        load: impl FnOnce() -> Result<Pyramid<'static>, BakeError>,
    ) -> Result<Arc<Pyramid<'static>>, BakeError> {
        if let Some(image) = locked(&self.0).images.get(&key) {
            return Ok(Arc::clone(image));
        }
        let (image, kept) = (Arc::new(load()?), &mut *locked(&self.0));
        let bytes = |pyramid: &Pyramid| 4 * pyramid.image.texels.len() as u64;
        if kept.images.insert(key, Arc::clone(&image)).is_none() {
            kept.oldest_first.push_back(key);
            kept.bytes += bytes(&image);
        }
        while kept.bytes > Self::MAX_BYTES
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.bytes -= kept.images.remove(&oldest).map_or(0, |image| bytes(&image));
        }
        Ok(image)
    }
}
