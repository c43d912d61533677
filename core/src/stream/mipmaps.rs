//! Finds the mipmaps that the cameras need of each streamed texture.
//!
//! A mipmap that is missing is requested like a node, and one that is stored can be evicted like a
//! node. Its error is the width in pixels that a texel has without it.

use ahash::AHashMap;
use glam::Vec2;

use super::AssetKey;
use super::demand::{Demand, NeededNode};
use super::rank::{Observer, Ranked, RankedMipmap};
use super::residency::Residency;
use super::resource_table::ResourceTable;
use super::stored::last_first_mip;
use super::world::{ROOT, State};
use crate::select::Placements;

/// Needs change slowly, so they are found at most once in this many updates.
const INTERVAL: u64 = 4;

/// A mipmap is not needed at all once the next smaller one has texels narrower than this, in pixels.
/// It is less than 1, so that a swaying camera does not load the mipmap again and again.
const UNNEEDED_BELOW: f32 = 0.7;

/// However near a camera is, a texel of the largest mipmap counts as at most this many pixels wide.
const MAX_MAGNIFICATION: f32 = 4.0;

/// How large a texture appears, where it appears largest.
#[derive(Clone, Copy, Debug)]
struct Need {
    texture: AssetKey,
    /// The width in pixels of a texel of the largest mipmap.
    magnification: f32,
    node: NeededNode,
}

impl Need {
    /// The width in pixels of a texel of a mipmap.
    fn magnification_of(&self, mip: u32) -> f32 {
        self.magnification * (1 << mip) as f32
    }

    /// The smallest mipmap whose texels are at most `pixels` wide, or else the largest.
    fn mip_within(&self, pixels: f32) -> u32 {
        (pixels / self.magnification).log2() as u32
    }

    /// A mipmap of the texture, as a request or a victim.
    fn unranked(&self, mip: u32) -> Ranked {
        let NeededNode { world, node, placement } = self.node;
        let (error, needed) = (self.magnification_of(mip + 1), self.mip_within(1.0));
        let mipmap = Some(RankedMipmap { texture: self.texture.asset, mip, error, needed });
        Ranked { mipmap, ..Ranked::unranked(world, node, Some(placement)) }
    }
}

/// The inputs of [`MipmapDemand::update`].
pub(super) struct MipmapInput<'a> {
    pub(super) residency: &'a Residency,
    pub(super) demand: &'a Demand,
    pub(super) placements: &'a Placements,
    pub(super) observers: &'a [Observer],
    /// Whether every mipmap is needed, wherever the cameras are.
    pub(super) needs_all: bool,
}

/// What the cameras need of the streamed textures of resident nodes.
#[derive(Debug, Default)]
pub(super) struct MipmapDemand {
    needs: Vec<Need>,
    /// The position in `needs` of each texture, and the size of its largest mipmap.
    known: AHashMap<AssetKey, Option<(usize, Vec2)>>,
    /// Whether something has changed since the needs were found.
    pub(super) is_stale: bool,
    /// The first update in which the needs may be found again.
    pub(super) due: u64,
}

impl MipmapDemand {
    /// Finds the needs again in the update `number`, if they are stale and it is time to.
    pub(super) fn update(&mut self, number: u64, input: &MipmapInput<'_>) {
        let has_textures = input.residency.resource_table.has_streamed_textures();
        if has_textures && !(self.is_stale && number >= self.due) {
            return;
        }
        (self.is_stale, self.due) = (false, number + INTERVAL);
        self.needs.clear();
        self.known.clear();
        for world in input.residency.worlds.values().filter(|_| has_textures) {
            for &node in world.held.iter().filter(|&&node| node != ROOT) {
                if let Some(placement) = world.nodes[&node].needed_in {
                    self.add(NeededNode { world: world.id, node, placement }, input);
                }
            }
        }
        // Only in a shared world can another placement need a node too.
        if has_textures && input.residency.worlds.values().any(|world| world.is_shared) {
            input.demand.opened.iter().for_each(|&node| self.add(node, input));
        }
    }

    fn add(&mut self, node: NeededNode, input: &MipmapInput<'_>) {
        let (table, world) =
            (&input.residency.resource_table, &input.residency.worlds[&node.world]);
        let resident = world.nodes.get(&node.node);
        let resident = resident.filter(|node| matches!(node.state, State::Resident { .. }));
        let (Some(resident), Some(entry)) = (resident, input.placements.get(node.placement)) else {
            return;
        };
        let list = AssetKey { world: node.world, asset: resident.info.instance_list() };
        for scale in table.texture_scales(list) {
            let texture = AssetKey { asset: scale.texture, ..list };
            let known = self.known.entry(texture).or_insert_with(|| {
                let whole = table.streamed(texture)?.mipmaps()?.whole;
                self.needs.push(Need { texture, magnification: 0.0, node });
                Some((self.needs.len() - 1, Vec2::new(whole.width as f32, whole.height as f32)))
            });
            let Some((index, texels)) = *known else { continue };
            let pixels = |by: &Observer| by.pixels_per_unit(&entry.placement, scale.bounds);
            let pixels = input.observers.iter().map(pixels).fold(f32::MIN_POSITIVE, f32::max);
            let magnification = (scale.size / texels).max_element() * pixels;
            let least = if input.needs_all { 1.0 } else { 0.0 };
            let magnification = magnification.max(least).min(MAX_MAGNIFICATION);
            if magnification > self.needs[index].magnification {
                self.needs[index] = Need { texture, magnification, node };
            }
        }
    }

    /// For each texture that lacks mipmaps that are needed, the next larger one.
    pub(super) fn requests(&self, residency: &Residency) -> impl Iterator<Item = Ranked> {
        let blurred =
            self.current(residency).filter(|(need, first, _)| need.mip_within(1.0) < *first);
        blurred.map(|(need, first, _)| need.unranked(first - 1))
    }

    /// Lists the stored mipmaps that could be dropped. Those that are not needed at all are listed
    /// as one, with an error of zero.
    pub(super) fn list_victims(&self, residency: &Residency, victims: &mut Vec<Ranked>) {
        for (need, first, last) in self.current(residency) {
            let needed = need.mip_within(UNNEEDED_BELOW).clamp(first, last);
            if needed > first {
                let mut unneeded = need.unranked(needed - 1);
                unneeded.mipmap.iter_mut().for_each(|mipmap| mipmap.error = 0.0);
                victims.push(unneeded);
            }
            victims.extend((needed..last).map(|mip| need.unranked(mip)));
        }
    }

    /// The needs whose nodes are still resident and whose textures are not loading. Each comes with
    /// the largest mipmap that is stored, and the largest that is always kept.
    fn current(&self, residency: &Residency) -> impl Iterator<Item = (&Need, u32, u32)> {
        let table: &ResourceTable = &residency.resource_table;
        self.needs.iter().filter_map(|need| {
            let mipmaps = table.idle_mipmaps(need.texture)?;
            let is_resident = residency.worlds.get(&need.node.world)?.is_resident(need.node.node);
            is_resident.then_some((need, mipmaps.first, last_first_mip(mipmaps.whole)))
        })
    }
}
