//! The device memory that assets are streamed into. It consists of pages, which are suballocated in
//! ranges.
//!
//! A page is allocated when no other has room and freed when it is empty, so the budget can count
//! exactly what the pools take.

mod compaction;
mod sizes;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
pub(super) use compaction::Moved;
use farfield_core::asset::{TextureFormat, TextureShape};
use farfield_core::stream::AssetKey;
use range_alloc::RangeAllocator;
use sizes::MAX_LAYERS;
pub(super) use sizes::PageSizes;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::{Buffer, Image, ImageShape, MemoryKind};

/// Data leaves this part of a page of indices unused, so that indices seldom need another page.
const KEPT_FOR_INDICES: u64 = 16;

/// What a page holds, and the unit of its ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PageKind {
    /// Bytes of meshes' records. Instances hold their addresses, so they never move.
    Records,
    /// Bytes of vertices and instances, which shaders read through addresses.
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
    /// `None` in the pools of models, which are never compacted.
    pub(super) owner: Option<AssetKey>,
}

/// Identifies a page. An id is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageId(u64);

/// A range of a page that has been allocated.
#[derive(Clone, Debug, PartialEq)]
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

pub(super) enum PageMemory {
    /// Not allocated until the whole of a reservation is known to fit.
    Planned,
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

struct Page {
    kind: PageKind,
    room: RangeAllocator<u64>,
    /// What each allocation is for, by the start of its range.
    residents: BTreeMap<u64, PoolRequest>,
    /// The sum of the allocations' amounts.
    used: u64,
    bytes: u64,
    /// Whether its allocations never move.
    is_pinned: bool,
    /// The usual capacity of this kind of page when this one was made, or zero for a dedicated
    /// page.
    usual_capacity: u64,
    memory: PageMemory,
}

impl Page {
    fn capacity(&self) -> u64 {
        self.room.initial_range().end
    }

    fn unused(&self) -> u64 {
        self.capacity() - self.used
    }
}

/// How new pages are sized.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// With room for later requests.
    Usual,
    /// With a quarter of that room, because memory is short. From here on, data may also use the
    /// spare room in pages of indices.
    Tight,
    /// With no room for later requests.
    Exact,
    /// As large as all other pages of their kind together, for pools that have no budget to go by.
    Doubling,
}

pub(super) struct Pools {
    device: Arc<Device>,
    pages: BTreeMap<PageId, Page>,
    pages_made: u64,
    /// Whether compaction has found nothing to do, and nothing has changed since.
    is_compact: bool,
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
            is_compact: true,
            sizes: PageSizes::default(),
            bytes: 0,
            freed_bytes: 0,
            new_images: Vec::new(),
        }
    }

    /// Pools for models. No page of theirs has the id of a page for streamed assets.
    pub(super) fn for_models(device: &Arc<Device>) -> Self {
        Self { pages_made: 1 << 63, sizes: PageSizes::LARGEST, ..Self::new(device) }
    }

    /// Allocates room for every request, with no limit on the pools' size.
    pub(super) fn allocate_doubling(
        &mut self,
        requests: &[PoolRequest],
    ) -> Result<Vec<PoolAllocation>> {
        let allocations = self.try_allocate(requests, Fit::Doubling, &[], u64::MAX - self.bytes)?;
        Ok(allocations.expect("there is no limit"))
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
        let mut allocations = None;
        if dedicated {
            let others = Vec::from_iter(self.pages.keys().copied());
            let (first_new, bytes_before) = (PageId(self.pages_made), self.bytes);
            for (kind, capacity) in exact_pages(requests.iter().map(|it| (it.kind, it.amount))) {
                let page = self.plan_page(kind, capacity);
                self.pages
                    .entry(page)
                    .and_modify(|it| (it.is_pinned, it.usual_capacity) = (true, 0));
            }
            let placed = self.place_all(requests, Fit::Usual, &others);
            allocations = self.commit(placed, first_new, bytes_before + spare_bytes)?;
        } else {
            for fit in [Fit::Usual, Fit::Tight, Fit::Exact] {
                if allocations.is_none() {
                    allocations = self.try_allocate(requests, fit, &[], spare_bytes)?;
                }
            }
        }
        self.is_compact &= allocations.is_none();
        Ok(allocations)
    }

    /// The memory of the dedicated pages for these kinds and amounts.
    pub(super) fn dedicated_bytes(&self, amounts: impl Iterator<Item = (PageKind, u64)>) -> u64 {
        exact_pages(amounts).map(|(kind, capacity)| self.page_bytes(kind, capacity)).sum()
    }

    /// Whether any page is over 1.5 times as large as a new page of its kind would be.
    pub(super) fn has_oversized_page(&self) -> bool {
        self.pages
            .values()
            .any(|page| page.usual_capacity > 1 + self.sizes.capacity(page.kind) * 3 / 2)
    }

    pub(super) fn free(&mut self, allocation: PoolAllocation) {
        self.is_compact = false;
        self.take_back(allocation);
    }

    fn take_back(&mut self, allocation: PoolAllocation) {
        let page =
            self.pages.get_mut(&allocation.page).expect("a page lasts as long as its allocations");
        page.residents.remove(&allocation.range.start);
        page.used -= allocation.range.end - allocation.range.start;
        page.room.free_range(allocation.range);
        if page.room.is_empty() {
            self.bytes -= page.bytes;
            self.freed_bytes +=
                if matches!(page.memory, PageMemory::Planned) { 0 } else { page.bytes };
            self.pages.remove(&allocation.page);
        }
    }

    pub(super) fn memory(&self, page: PageId) -> &PageMemory {
        &self.pages[&page].memory
    }

    pub(super) fn buffer(&self, page: PageId) -> &Arc<Buffer> {
        match &self.pages[&page].memory {
            PageMemory::Buffer(buffer) => buffer,
            _ => unreachable!("bytes are placed in buffers"),
        }
    }

    pub(super) fn image(&self, page: PageId) -> &Arc<Image> {
        match &self.pages[&page].memory {
            PageMemory::Image(image) => image,
            _ => unreachable!("textures are placed in images"),
        }
    }

    /// The device address of an allocation in a buffer.
    pub(super) fn address(&self, allocation: &PoolAllocation) -> u64 {
        self.buffer(allocation.page).address + allocation.range.start
    }

    /// Like [`allocate`](Self::allocate), with one kind of fit, and in any pages but `avoided`.
    fn try_allocate(
        &mut self,
        requests: &[PoolRequest],
        fit: Fit,
        avoided: &[PageId],
        spare_bytes: u64,
    ) -> Result<Option<Vec<PoolAllocation>>> {
        let (first_new, max_bytes) = (PageId(self.pages_made), self.bytes + spare_bytes);
        let placed = self.place_all(requests, fit, avoided);
        self.commit(placed, first_new, max_bytes)
    }

    /// Gives the planned pages their memory if the pools then take at most `max_bytes`, and
    /// otherwise takes the allocations back.
    fn commit(
        &mut self,
        allocations: Vec<PoolAllocation>,
        first_new: PageId,
        max_bytes: u64,
    ) -> Result<Option<Vec<PoolAllocation>>> {
        let fits = self.bytes <= max_bytes;
        let allocated = if fits { self.allocate_from(first_new) } else { Ok(()) };
        if fits && allocated.is_ok() {
            return Ok(Some(allocations));
        }
        allocations.into_iter().for_each(|allocation| self.take_back(allocation));
        allocated.map(|()| None)
    }

    /// Places the requests that fit in the pages that exist, and plans pages for the rest.
    fn place_all(
        &mut self,
        requests: &[PoolRequest],
        fit: Fit,
        avoided: &[PageId],
    ) -> Vec<PoolAllocation> {
        let placed = Vec::from_iter(requests.iter().map(|&it| self.place(it, fit, avoided)));
        let mut left = BTreeMap::<PageKind, u64>::new();
        for (request, _) in requests.iter().zip(&placed).filter(|(_, place)| place.is_none()) {
            *left.entry(request.kind).or_default() += request.amount;
        }
        let mut place_anew = |request @ PoolRequest { kind, amount, .. }| {
            let wanted = left[&kind];
            left.insert(kind, wanted - amount);
            self.place(request, fit, avoided).unwrap_or_else(|| {
                let usual = self.sizes.capacity(kind);
                let least = match (kind, fit) {
                    (_, Fit::Doubling) => {
                        let alike = self.pages.values().filter(|page| page.kind == kind);
                        let held = alike.map(Page::capacity).sum::<u64>();
                        held.max(PageSizes::SMALL.capacity(kind)).min(usual)
                    }
                    (PageKind::Records, _) | (_, Fit::Usual) => usual,
                    // Every page of indices repeats all draws, so none may be tiny.
                    (PageKind::Indices, _) => usual / 8,
                    (_, Fit::Tight) => usual / 4,
                    (_, Fit::Exact) => 0,
                };
                self.plan_page(kind, wanted.clamp(least, usual).max(amount));
                self.place(request, fit, avoided).expect("the new page has room")
            })
        };
        let places = requests.iter().zip(placed);
        places.map(|(&request, place)| place.unwrap_or_else(|| place_anew(request))).collect()
    }

    /// Allocates from the oldest page with room, which lets newer pages become empty.
    fn place(
        &mut self,
        request: PoolRequest,
        fit: Fit,
        avoided: &[PageId],
    ) -> Option<PoolAllocation> {
        let PoolRequest { kind, amount, .. } = request;
        let mut place_in = |host: PageKind| {
            let mut alike = self.pages.iter_mut().filter(|(_, page)| page.kind == host);
            alike.find_map(|(&id, page)| {
                let kept = if host == kind { 0 } else { page.capacity() / KEPT_FOR_INDICES };
                if page.unused() < amount + kept || avoided.contains(&id) {
                    return None;
                }
                let range = page.room.allocate_range(amount).ok()?;
                page.residents.insert(range.start, request);
                page.used += amount;
                Some(PoolAllocation { page: id, range })
            })
        };
        let may_join_indices = kind == PageKind::Data && matches!(fit, Fit::Tight | Fit::Exact);
        place_in(kind).or_else(|| may_join_indices.then(|| place_in(PageKind::Indices))?)
    }

    fn plan_page(&mut self, kind: PageKind, capacity: u64) -> PageId {
        let (id, bytes) = (PageId(self.pages_made), self.page_bytes(kind, capacity));
        let page = Page {
            kind,
            room: RangeAllocator::new(0..capacity),
            residents: BTreeMap::new(),
            used: 0,
            bytes,
            is_pinned: kind == PageKind::Records,
            usual_capacity: self.sizes.capacity(kind),
            memory: PageMemory::Planned,
        };
        self.pages.insert(id, page);
        self.pages_made += 1;
        self.bytes += bytes;
        id
    }

    fn page_bytes(&self, kind: PageKind, capacity: u64) -> u64 {
        match kind {
            PageKind::Textures(shape) => page_shape(shape, capacity).bytes(&self.device),
            _ => capacity.next_multiple_of(4096),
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
                    usage
                        | Usage::SHADER_DEVICE_ADDRESS
                        | Usage::TRANSFER_SRC
                        | Usage::TRANSFER_DST,
                    MemoryKind::Pool,
                )
            };
            page.memory = match page.kind {
                PageKind::Records => {
                    PageMemory::Buffer(buffer("record page", Usage::empty())?.into())
                }
                PageKind::Data => PageMemory::Buffer(buffer("data page", Usage::empty())?.into()),
                PageKind::Indices => {
                    PageMemory::Buffer(buffer("index page", Usage::INDEX_BUFFER)?.into())
                }
                PageKind::Textures(shape) => {
                    let shape = page_shape(shape, page.capacity());
                    let image = Arc::new(Image::new(&self.device, "texture page", shape)?);
                    self.new_images.push(image.clone());
                    PageMemory::Image(image)
                }
            };
        }
        Ok(())
    }
}

/// The kinds and capacities of the fewest pages that these amounts fill exactly.
fn exact_pages(
    amounts: impl Iterator<Item = (PageKind, u64)>,
) -> impl Iterator<Item = (PageKind, u64)> {
    let mut totals = BTreeMap::<PageKind, u64>::new();
    for (kind, amount) in amounts {
        *totals.entry(kind).or_default() += amount;
    }
    totals.into_iter().flat_map(|(kind, total)| {
        let most = if matches!(kind, PageKind::Textures(_)) { MAX_LAYERS } else { total };
        (0..total.div_ceil(most)).map(move |page| (kind, most.min(total - page * most)))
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
    use vk::ImageUsageFlags as Usage;
    let usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let plain = ImageShape::new(format, [shape.width, shape.height].into(), usage);
    ImageShape { mips: shape.mips, layers: Some(layers as u32), ..plain }
}
