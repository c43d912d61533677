//! The tables that all of a crowd's characters share. They are rebuilt when a character is added or
//! removed.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::character::{BoneMatrix, Character};
use farfield_core::crowd::mirror::Mirror;
use glam::UVec2;

use super::character::GpuCharacter;
use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::memory::{Buffer, Image, ImageShape, MemoryKind};
use crate::scene::bins::Bins;
use crate::scene::layout::ALIGNMENT;
use crate::scene::records::*;
use crate::scene::staging::Staging;

/// The triangles of a box whose corner `i` has the bits of `i` as its X, Y and Z, facing out.
const BOX: [u32; BOX_INDICES] = [
    0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4, 2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5,
    7, 4, 7, 6,
];

/// A character, and where its indirect commands are.
pub(crate) struct CharacterEntry {
    pub(crate) character: Arc<GpuCharacter>,
    /// The index of the character's first command within each view. It has one command for each LOD
    /// of each material.
    pub(crate) first_command: u32,
}

pub(crate) struct CharacterTable {
    /// Indexed by the character slots that units refer to.
    pub(crate) entries: Vec<Option<CharacterEntry>>,
    pub(crate) commands_per_view: u32,
    /// The number of batches of blended parts, in all characters.
    pub(crate) batches: u32,
    /// The most splats that a character has, and the most capsules in a shadow proxy.
    pub(crate) most_splats: u32,
    pub(crate) most_capsules: u32,
    pub(super) records: Arc<Buffer>,
    pub(super) capsules: Arc<Buffer>,
    /// An index buffer with as many boxes as a shadow proxy may have capsules.
    pub(crate) boxes: Arc<Buffer>,
    /// The bone texture, which holds every pose as three texels for each matrix.
    pub(super) bones: Arc<Image>,
}

impl CharacterTable {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &CharacterEntry> {
        self.entries.iter().flatten()
    }

    pub(super) fn matches(character_table: Option<&Self>, mirror: &Mirror) -> bool {
        let Some(character_table) = character_table else {
            return mirror.characters().flatten().next().is_none();
        };
        let ours =
            character_table.entries.iter().map(|slot| slot.as_ref().map(|it| &it.character.source));
        ours.map(|slot| slot.map(Arc::as_ptr))
            .eq(mirror.characters().map(|slot| slot.map(Arc::as_ptr)))
    }

    /// Whether each of the table's characters is still in its slot.
    pub(super) fn is_within(&self, mirror: &Mirror) -> bool {
        let mut theirs = mirror.characters();
        self.entries.iter().map(|ours| (ours, theirs.next().flatten())).all(|(ours, theirs)| {
            let is_kept = |it: &CharacterEntry| {
                theirs.is_some_and(|other| Arc::ptr_eq(&it.character.source, other))
            };
            ours.as_ref().is_none_or(is_kept)
        })
    }

    /// Uploads the characters that `old` lacks, and the tables. Also returns the bytes sent.
    pub(super) fn new(
        device: &Arc<Device>,
        mirror: &Mirror,
        old: Option<&Self>,
        bins: &mut Bins,
    ) -> Result<(Option<Self>, u64)> {
        let (mut tables, mut sent) = (TableBuilder::default(), 0);
        for slot in mirror.characters() {
            let Some(source) = slot else {
                tables.skip();
                continue;
            };
            let mut known = old.iter().flat_map(|old| old.iter());
            let (character, bytes) =
                match known.find(|it| Arc::ptr_eq(&it.character.source, source)) {
                    Some(entry) => (entry.character.clone(), 0),
                    None => GpuCharacter::new(device, source, bins)
                        .map(|(it, bytes)| (it.into(), bytes))?,
                };
            tables.add(character);
            sent += bytes;
        }
        if tables.poses.is_empty() {
            return Ok((None, 0));
        }
        tables.upload(device).map(|(character_table, bytes)| (Some(character_table), sent + bytes))
    }
}

#[derive(Default)]
struct TableBuilder {
    entries: Vec<Option<CharacterEntry>>,
    commands: u32,
    batches: u32,
    records: Vec<CharacterRecord>,
    capsules: Vec<CapsuleRecord>,
    poses: Vec<BoneMatrix>,
}

impl TableBuilder {
    fn skip(&mut self) {
        self.entries.push(None);
        self.records.push(CharacterRecord::default());
    }

    fn add(&mut self, character: Arc<GpuCharacter>) {
        let (source, first_command) = (&character.source, self.commands);
        let first_matrix = self.poses.len() as u32;
        let mut record = CharacterRecord {
            first_matrix,
            first_command,
            first_batch: self.batches,
            ..character.record
        };
        for (level, proxy) in source.shadow_proxies.iter().enumerate() {
            record.proxy_capsules[level] = self.capsules.len() as u32;
            self.capsules.extend(proxy.capsules.iter().map(|capsule| CapsuleRecord {
                ends: capsule.ends.map(Into::into),
                radius: capsule.radius,
                end_bones: capsule.bones.map(Into::into),
                bones: source.bones,
            }));
            record.proxy_capsules[level + 1] = self.capsules.len() as u32;
        }
        self.poses.extend(&source.poses);
        self.commands += record.material_count * record.lod_count;
        self.batches += character.blended_materials().count() as u32;
        self.records.push(record);
        self.entries.push(Some(CharacterEntry { character, first_command }));
    }

    fn upload(self, device: &Arc<Device>) -> Result<(CharacterTable, u64)> {
        let boxes =
            (0..Character::MAX_CAPSULES as u32).flat_map(|at| BOX.map(|corner| 8 * at + corner));
        let boxes = Vec::from_iter(boxes);
        let arrays: [&[u8]; 3] = [
            bytemuck::cast_slice(&self.records),
            bytemuck::cast_slice(&self.capsules),
            bytemuck::cast_slice(&boxes),
        ];
        let usage = Usage::STORAGE_BUFFER | Usage::INDEX_BUFFER | Usage::TRANSFER_DST;
        let buffer = |name, array: &[u8]| {
            // Characters that cast no shadows have no capsules.
            Buffer::new(device, name, ALIGNMENT.max(array.len() as u64), usage, MemoryKind::Pool)
                .map(Arc::new)
        };
        let records = buffer("Characters", arrays[0])?;
        let capsules = buffer("Capsules", arrays[1])?;
        let boxes = buffer("capsule box indices", arrays[2])?;

        let (mut poses, usage) =
            (self.poses, vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        poses.resize(poses.len().next_multiple_of(MATRICES_PER_ROW), bytemuck::Zeroable::zeroed());
        let size = UVec2::new(3 * MATRICES_PER_ROW as u32, (poses.len() / MATRICES_PER_ROW) as u32);
        let bones = [Arc::new(Image::new(
            device,
            "bone_texture",
            ImageShape::new(vk::Format::R32G32B32A32_SFLOAT, size, usage),
        )?)];

        let texels: &[u8] = bytemuck::cast_slice(&poses);
        let bytes =
            arrays.iter().chain([&texels]).map(|array| array.len() as u64 + ALIGNMENT).sum();
        let sent = Staging::upload_once(device, bytes, &bones, |upload| {
            for (array, buffer) in arrays.iter().zip([&records, &capsules, &boxes]) {
                upload.bytes(array, buffer, 0);
            }
            upload.mip(texels, &bones[0], 0, 0, 1);
        })?;
        let ([bones], entries) = (bones, self.entries);
        let most_splats = self.records.iter().map(|it| it.splat_count).max().unwrap_or(0);
        let proxies = entries.iter().flatten().flat_map(|it| &it.character.source.shadow_proxies);
        let most_capsules = proxies.map(|it| it.capsules.len() as u32).max().unwrap_or(0);
        Ok((
            CharacterTable {
                entries,
                commands_per_view: self.commands,
                batches: self.batches,
                most_splats,
                most_capsules,
                records,
                capsules,
                boxes,
                bones,
            },
            sent,
        ))
    }
}
