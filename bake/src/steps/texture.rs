//! Compresses one texture, or one array of a terrain's layers.

use farfield_core::asset::{Asset, TextureArray, TextureShape};
use farfield_core::file::{FileError, portable};
use farfield_jobs::Jobs;
use serde::{Deserialize, Serialize};

use super::Parts;
use crate::BakeError;
use crate::scene::SceneImage;
use crate::tasks::{Estimate, Graph};
use crate::terrain::Slice;
use crate::texture::{Content, Pyramid, Storage, common_size};

/// The most bytes of one array, which leaves a margin beneath the limit of a file's chunk.
const MAX_ARRAY_BYTES: u64 = 240 << 20;

/// Its first part is the packed texture. Part N is the texels of mipmap N before compression, which
/// steps read that cannot afford the source image.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct TextureStep {
    pub(crate) image: SceneImage,
    pub(crate) content: Content,
    pub(crate) is_palette: bool,
    pub(crate) storage: Storage,
}

impl TextureStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let (source, stored) = (self.image.bytes(), self.shape().width * self.shape().height);
        Estimate {
            microseconds: 50 + source / 100,
            memory_bytes: source * 3 / 2 + u64::from(stored) * 16,
        }
    }

    pub(crate) fn shape(&self) -> TextureShape {
        self.storage.source_shape(self.image.size, self.content, self.is_palette)
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let source =
            Pyramid::owned(self.image.load(graph.workspace)?, self.content, self.is_palette);
        let mut parts = vec![Vec::new()];
        let texture = self.storage.encode_source_with(&source, |mip, image| {
            parts.extend((mip > 0).then(|| image.texels.as_flattened().to_vec()));
        });
        parts[0] = portable::pack(&Asset::Texture(texture))?;
        Ok(parts)
    }
}

/// Encodes slices at the size of the largest, or as near to it as the limits allow. Its one part is
/// the packed array.
#[derive(Serialize, Deserialize)]
pub(crate) struct ArrayStep {
    pub(crate) slices: Vec<Slice>,
    pub(crate) storage: Storage,
}

impl ArrayStep {
    pub(crate) fn estimate(&self) -> Estimate {
        let largest = self.slices.iter().map(|slice| slice.image.bytes()).max().unwrap_or(0);
        let all = largest * self.slices.len() as u64;
        Estimate { microseconds: all / 50, memory_bytes: 5 * largest + all }
    }

    pub(super) fn run(&self, graph: &Graph, jobs: &Jobs) -> Result<Parts, BakeError> {
        let size = common_size(self.slices.iter().map(|slice| slice.image.size));
        let (mut storage, content) = (self.storage, self.slices[0].content());
        while storage.shape_at(size, content).bytes() * self.slices.len() as u64 > MAX_ARRAY_BYTES {
            storage.max_side /= 2;
        }
        let size = storage.shape_at(size, content).mip_size(0);
        // The estimate allows for one slice at a time.
        let jobs = jobs.with_max_threads(graph.workspace.memory_bytes.map_or(usize::MAX, |_| 1));
        let textures = jobs.map(&self.slices, |slice| {
            Ok(storage.encode(&slice.texels(size, graph.workspace)?, content))
        });
        let array = TextureArray::new(textures.into_iter().collect::<Result<_, BakeError>>()?);
        Ok(vec![portable::pack(&Asset::TextureArray(array.map_err(FileError::Unwritable)?))?])
    }
}
