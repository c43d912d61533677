//! The device memory that assets are streamed into. It consists of pages, which are suballocated in
//! ranges.
//!
//! A page is allocated when no other has room and freed when it is empty, so the budget can count
//! exactly what the pools take.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use farfield_core::asset::{TextureFormat, TextureShape};
use range_alloc::RangeAllocator;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::{Buffer, Image, ImageShape, MemoryKind};

/// Every device allows at least this many layers.
const MAX_LAYERS: u64 = 256;

/// Few textures share a size that is not a power of two, so a larger page for each such size would
/// stay nearly empty.
const MAX_LAYERS_OF_RARE_SIZE: u64 = 4;

/// What a page holds, and the unit of its ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PageKind {
    /// Bytes that shaders read through addresses.
    Data,
    /// Bytes of indices.
    Indices,
    /// Layers of an array texture.
    Textures(TextureShape),
}

/// A request for room in one page. The amount is in the unit of its kind.
#[derive(Clone, Copy)]
pub(super) struct PoolRequest {
    pub(super) kind: PageKind,
    pub(super) amount: u64,
}

/// Identifies a page. An id is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageId(u64);

/// A range of a page that has been allocated.
#[derive(Clone, Debug)]
pub(super) struct PoolAllocation {
    pub(super) page: PageId,
    pub(super) range: Range<u64>,
}

/// Where a texture is in the pools.
#[derive(Clone, Copy)]
pub(super) struct TextureLayer {
    pub(super) page: PageId,
    pub(super) layer: u32,
}

enum Memory {
    /// Not allocated until the whole of a reservation is known to fit.
    Planned,
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

struct Page {
    kind: PageKind,
    room: RangeAllocator<u64>,
    bytes: u64,
    /// The usual capacity of this kind of page when this one was made, or zero for a dedicated
    /// page.
    usual_capacity: u64,
    memory: Memory,
}

/// The inputs that decide how large new pages are. Larger pages mean fewer draws, and smaller ones
/// waste less memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PageSizes {
    pub(super) budget_bytes: u64,
    /// The sizes of the meshes and of the textures in all worlds' files. Small worlds get small
    /// pages, whatever the budget.
    pub(super) mesh_bytes: u64,
    pub(super) texture_bytes: u64,
}

impl PageSizes {
    fn capacity(&self, kind: PageKind) -> u64 {
        let bytes = |share: u64, enough: u64, most: u64| {
            (self.budget_bytes / share).min(enough.max(1 << 20)).min(most) & !15
        };
        // Generous guesses at what all of the worlds would take, unpacked.
        let (meshes, textures) =
            (self.mesh_bytes.saturating_mul(3), self.texture_bytes.saturating_mul(8));
        match kind {
            PageKind::Data => bytes(64, meshes, 32 << 20),
            // Each further page of indices repeats every draw, so one page should be enough.
            // Indices are about a quarter of a mesh, and meshes share the budget with textures.
            PageKind::Indices => {
                let all = self.mesh_bytes.saturating_add(self.texture_bytes / 2);
                bytes((all.saturating_mul(4) / self.mesh_bytes.max(1)).max(4), meshes, 256 << 20)
            }
            PageKind::Textures(shape) => {
                let most =
                    if shape.is_power_of_two() { MAX_LAYERS } else { MAX_LAYERS_OF_RARE_SIZE };
                (bytes(64, textures, 64 << 20) / shape.bytes()).min(most)
            }
        }
    }
}

pub(super) struct Pools {
    device: Arc<Device>,
    pages: BTreeMap<PageId, Page>,
    pages_made: u64,
    pub(super) sizes: PageSizes,
    /// The memory that all pages take.
    pub(super) bytes: u64,
    /// The memory of the pages that have been freed since this was last reset.
    pub(super) freed_bytes: u64,
    /// Texture pages that have no layout yet.
    pub(super) new_images: Vec<Arc<Image>>,
}

impl Pools {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            pages: BTreeMap::new(),
            pages_made: 0,
            sizes: PageSizes::default(),
            bytes: 0,
            freed_bytes: 0,
            new_images: Vec::new(),
        }
    }

    /// Allocates room for every request. If the pools would grow by more than `spare_bytes`, it
    /// allocates nothing and returns `None`.
    ///
    /// With `dedicated`, the requests get pages of their own that fit exactly, and that take
    /// [`Self::dedicated_bytes`].
    pub(super) fn allocate(
        &mut self,
        requests: &[PoolRequest],
        dedicated: bool,
        spare_bytes: u64,
    ) -> Result<Option<Vec<PoolAllocation>>> {
        let (first_new, bytes_before) = (PageId(self.pages_made), self.bytes);
        if dedicated {
            for page in exact_pages(requests) {
                self.plan_page(page.kind, page.amount, 0);
            }
        }
        let from = if dedicated { first_new } else { PageId(0) };
        let allocations: Vec<_> =
            requests.iter().map(|&request| self.allocate_range(request, from)).collect();
        let fits = self.bytes - bytes_before <= spare_bytes;
        let allocated = if fits { self.allocate_from(first_new) } else { Ok(()) };
        if fits && allocated.is_ok() {
            return Ok(Some(allocations));
        }
        allocations.into_iter().for_each(|allocation| self.free(allocation));
        allocated.map(|()| None)
    }

    pub(super) fn dedicated_bytes(&self, requests: &[PoolRequest]) -> u64 {
        exact_pages(requests).map(|page| self.page_bytes(page.kind, page.amount)).sum()
    }

    /// Whether any page is over 1.5 times as large as a new page of its kind would be.
    pub(super) fn has_oversized_page(&self) -> bool {
        self.pages
            .values()
            .any(|page| page.usual_capacity > 1 + self.sizes.capacity(page.kind) * 3 / 2)
    }

    pub(super) fn free(&mut self, allocation: PoolAllocation) {
        let page =
            self.pages.get_mut(&allocation.page).expect("a page lasts as long as its allocations");
        page.room.free_range(allocation.range);
        if page.room.is_empty() {
            self.bytes -= page.bytes;
            self.freed_bytes += if matches!(page.memory, Memory::Planned) { 0 } else { page.bytes };
            self.pages.remove(&allocation.page);
        }
    }

    pub(super) fn buffer(&self, page: PageId) -> &Arc<Buffer> {
        match &self.pages[&page].memory {
            Memory::Buffer(buffer) => buffer,
            _ => unreachable!("bytes are placed in buffers"),
        }
    }

    pub(super) fn image(&self, page: PageId) -> &Arc<Image> {
        match &self.pages[&page].memory {
            Memory::Image(image) => image,
            _ => unreachable!("textures are placed in images"),
        }
    }

    /// The device address of an allocation in a data page.
    pub(super) fn address(&self, allocation: &PoolAllocation) -> u64 {
        self.buffer(allocation.page).address + allocation.range.start
    }

    /// Allocates from the oldest page with room, starting at `from`, which lets newer pages become
    /// empty.
    fn allocate_range(&mut self, request: PoolRequest, from: PageId) -> PoolAllocation {
        let PoolRequest { kind, amount } = request;
        let mut alike = self.pages.range_mut(from..).filter(|(_, page)| page.kind == kind);
        let found = alike.find_map(|(&id, page)| {
            Some(PoolAllocation { page: id, range: page.room.allocate_range(amount).ok()? })
        });
        found.unwrap_or_else(|| {
            let usual = self.sizes.capacity(kind);
            let page = self.plan_page(kind, usual.max(amount), usual);
            self.allocate_range(request, page)
        })
    }

    fn plan_page(&mut self, kind: PageKind, capacity: u64, usual_capacity: u64) -> PageId {
        let (id, bytes) = (PageId(self.pages_made), self.page_bytes(kind, capacity));
        let room = RangeAllocator::new(0..capacity);
        self.pages.insert(id, Page { kind, room, bytes, usual_capacity, memory: Memory::Planned });
        self.pages_made += 1;
        self.bytes += bytes;
        id
    }

    fn page_bytes(&self, kind: PageKind, capacity: u64) -> u64 {
        match kind {
            PageKind::Textures(shape) => page_shape(shape, capacity).bytes(&self.device),
            PageKind::Data | PageKind::Indices => capacity.next_multiple_of(4096),
        }
    }

    fn allocate_from(&mut self, first: PageId) -> Result<()> {
        use vk::BufferUsageFlags as Usage;
        for (_, page) in self.pages.range_mut(first..) {
            let buffer = |name, usage| {
                Buffer::new(
                    &self.device,
                    name,
                    page.bytes,
                    usage | Usage::TRANSFER_DST,
                    MemoryKind::Pool,
                )
            };
            page.memory = match page.kind {
                PageKind::Data => {
                    Memory::Buffer(buffer("data page", Usage::SHADER_DEVICE_ADDRESS)?.into())
                }
                PageKind::Indices => {
                    Memory::Buffer(buffer("index page", Usage::INDEX_BUFFER)?.into())
                }
                PageKind::Textures(shape) => {
                    let shape = page_shape(shape, page.room.initial_range().end);
                    let image = Arc::new(Image::new(&self.device, "texture page", shape)?);
                    self.new_images.push(image.clone());
                    Memory::Image(image)
                }
            };
        }
        Ok(())
    }
}

/// The fewest pages that the requests fill exactly.
fn exact_pages(requests: &[PoolRequest]) -> impl Iterator<Item = PoolRequest> + use<> {
    let mut totals = BTreeMap::<PageKind, u64>::new();
    for &PoolRequest { kind, amount } in requests {
        *totals.entry(kind).or_default() += amount;
    }
    totals.into_iter().flat_map(|(kind, total)| {
        let most = if matches!(kind, PageKind::Textures(_)) { MAX_LAYERS } else { total };
        (0..total.div_ceil(most))
            .map(move |page| PoolRequest { kind, amount: most.min(total - page * most) })
    })
}

pub(crate) fn page_shape(shape: TextureShape, layers: u64) -> ImageShape {
    let format = match (shape.format, shape.srgb) {
        (TextureFormat::Bc1, false) => vk::Format::BC1_RGB_UNORM_BLOCK,
        (TextureFormat::Bc1, true) => vk::Format::BC1_RGB_SRGB_BLOCK,
        (TextureFormat::Bc3, false) => vk::Format::BC3_UNORM_BLOCK,
        (TextureFormat::Bc3, true) => vk::Format::BC3_SRGB_BLOCK,
        (TextureFormat::Bc5, _) => vk::Format::BC5_UNORM_BLOCK,
        (TextureFormat::Bc7, false) => vk::Format::BC7_UNORM_BLOCK,
        (TextureFormat::Bc7, true) => vk::Format::BC7_SRGB_BLOCK,
        (_, false) => vk::Format::R8G8B8A8_UNORM,
        (_, true) => vk::Format::R8G8B8A8_SRGB,
    };
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let plain = ImageShape::new(format, [shape.width, shape.height].into(), usage);
    ImageShape { mips: shape.mips, layers: Some(layers as u32), ..plain }
}
