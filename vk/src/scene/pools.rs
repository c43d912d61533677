//! The device memory that assets are streamed into: pages, each shared out in ranges.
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

/// What a page holds, and the unit of its ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Bytes that shaders read through addresses.
    Data,
    /// Bytes of indices.
    Indices,
    /// Layers of an array texture.
    Textures(TextureShape),
}

/// An amount of room in one page.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub(super) kind: Kind,
    pub(super) amount: u64,
}

/// A page. An id is never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageId(u64);

/// Room that has been taken.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) page: PageId,
    pub(super) range: Range<u64>,
}

enum Memory {
    /// Not allocated until the whole of a reservation is known to fit.
    Planned,
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

struct Page {
    kind: Kind,
    room: RangeAllocator<u64>,
    bytes: u64,
    /// The capacity that pages of its kind were given then, or zero if it was made to measure.
    usual_capacity: u64,
    memory: Memory,
}

/// How large new pages are. Larger pages mean fewer draws, and smaller ones less slack.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PageSizes {
    pub(super) budget_bytes: u64,
    /// Of all worlds' files. Small worlds get small pages, whatever the budget.
    pub(super) mesh_bytes: u64,
    pub(super) texture_bytes: u64,
}

impl PageSizes {
    fn capacity(&self, kind: Kind) -> u64 {
        let bytes = |share: u64, enough: u64, most: u64| {
            (self.budget_bytes / share).min(enough.max(1 << 20)).min(most) & !15
        };
        // Generous guesses at what all of the worlds would take, unpacked.
        let (meshes, textures) =
            (self.mesh_bytes.saturating_mul(3), self.texture_bytes.saturating_mul(8));
        match kind {
            Kind::Data => bytes(64, meshes, 32 << 20),
            // Every further page of indices repeats every draw, so one should do. They are about a
            // quarter of a mesh, and meshes take their share of the budget beside textures.
            Kind::Indices => {
                let all = self.mesh_bytes.saturating_add(self.texture_bytes / 2);
                bytes((all.saturating_mul(4) / self.mesh_bytes.max(1)).max(4), meshes, 256 << 20)
            }
            Kind::Textures(shape) => {
                (bytes(64, textures, 64 << 20) / shape.bytes()).min(MAX_LAYERS)
            }
        }
    }
}

pub(super) struct Pools {
    device: Arc<Device>,
    pages: BTreeMap<PageId, Page>,
    pages_made: u64,
    pub(super) sizes: PageSizes,
    /// Of all pages.
    pub(super) bytes: u64,
    /// Of the pages that have been freed since this was last reset.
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

    /// Finds a place for every need, or for none if the pools would grow by over `spare_bytes`.
    ///
    /// With `apart`, they get pages of their own with no slack, which take [`Self::bytes_apart`].
    pub(super) fn take(
        &mut self,
        needs: &[Need],
        apart: bool,
        spare_bytes: u64,
    ) -> Result<Option<Vec<Place>>> {
        let (first_new, bytes_before) = (PageId(self.pages_made), self.bytes);
        if apart {
            for page in exact_pages(needs) {
                self.plan_page(page.kind, page.amount, 0);
            }
        }
        let from = if apart { first_new } else { PageId(0) };
        let places: Vec<_> = needs.iter().map(|&need| self.place(need, from)).collect();
        let fits = self.bytes - bytes_before <= spare_bytes;
        let allocated = if fits { self.allocate_from(first_new) } else { Ok(()) };
        if fits && allocated.is_ok() {
            return Ok(Some(places));
        }
        places.into_iter().for_each(|place| self.give_back(place));
        allocated.map(|()| None)
    }

    pub(super) fn bytes_apart(&self, needs: &[Need]) -> u64 {
        exact_pages(needs).map(|page| self.page_bytes(page.kind, page.amount)).sum()
    }

    /// Whether a page is half as large again as a new one would be.
    pub(super) fn has_oversized_page(&self) -> bool {
        self.pages
            .values()
            .any(|page| page.usual_capacity > 1 + self.sizes.capacity(page.kind) * 3 / 2)
    }

    pub(super) fn give_back(&mut self, place: Place) {
        let page = self.pages.get_mut(&place.page).expect("a page lasts as long as its places");
        page.room.free_range(place.range);
        if page.room.is_empty() {
            self.bytes -= page.bytes;
            self.freed_bytes += if matches!(page.memory, Memory::Planned) { 0 } else { page.bytes };
            self.pages.remove(&place.page);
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

    /// The device address of a place in a data page.
    pub(super) fn address(&self, place: &Place) -> u64 {
        self.buffer(place.page).address + place.range.start
    }

    /// The oldest page with room is taken, which lets the newer ones empty.
    fn place(&mut self, need: Need, from: PageId) -> Place {
        let Need { kind, amount } = need;
        let mut alike = self.pages.range_mut(from..).filter(|(_, page)| page.kind == kind);
        let found = alike.find_map(|(&id, page)| {
            Some(Place { page: id, range: page.room.allocate_range(amount).ok()? })
        });
        found.unwrap_or_else(|| {
            let usual = self.sizes.capacity(kind);
            let page = self.plan_page(kind, usual.max(amount), usual);
            self.place(need, page)
        })
    }

    fn plan_page(&mut self, kind: Kind, capacity: u64, usual_capacity: u64) -> PageId {
        let (id, bytes) = (PageId(self.pages_made), self.page_bytes(kind, capacity));
        let room = RangeAllocator::new(0..capacity);
        self.pages.insert(id, Page { kind, room, bytes, usual_capacity, memory: Memory::Planned });
        self.pages_made += 1;
        self.bytes += bytes;
        id
    }

    fn page_bytes(&self, kind: Kind, capacity: u64) -> u64 {
        match kind {
            Kind::Textures(shape) => page_shape(shape, capacity).bytes(&self.device),
            Kind::Data | Kind::Indices => capacity.next_multiple_of(4096),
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
                Kind::Data => {
                    Memory::Buffer(buffer("data page", Usage::SHADER_DEVICE_ADDRESS)?.into())
                }
                Kind::Indices => Memory::Buffer(buffer("index page", Usage::INDEX_BUFFER)?.into()),
                Kind::Textures(shape) => {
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

/// The fewest pages that the needs fill exactly.
fn exact_pages(needs: &[Need]) -> impl Iterator<Item = Need> + use<> {
    let mut totals = BTreeMap::<Kind, u64>::new();
    for &Need { kind, amount } in needs {
        *totals.entry(kind).or_default() += amount;
    }
    totals.into_iter().flat_map(|(kind, total)| {
        let most = if matches!(kind, Kind::Textures(_)) { MAX_LAYERS } else { total };
        (0..total.div_ceil(most))
            .map(move |page| Need { kind, amount: most.min(total - page * most) })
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
