//! The tables that all of a crowd's characters share. They are made afresh when one comes or goes.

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

pub(crate) struct Member {
    pub(crate) character: Arc<GpuCharacter>,
    /// In each view, it has a command for each LOD of each material from here on.
    pub(crate) first_command: u32,
}

pub(crate) struct CharacterTable {
    /// By the slots that units name.
    pub(crate) members: Vec<Option<Member>>,
    pub(crate) commands_per_view: u32,
    /// Of blended parts.
    pub(crate) batches: u32,
    pub(super) records: Arc<Buffer>,
    pub(super) capsules: Arc<Buffer>,
    /// The indices of as many boxes as a shadow proxy may have capsules.
    pub(crate) boxes: Arc<Buffer>,
    /// Every pose, as three texels for each matrix.
    pub(super) bones: Arc<Image>,
}

impl CharacterTable {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flatten()
    }

    pub(super) fn matches(character_table: Option<&Self>, mirror: &Mirror) -> bool {
        let Some(character_table) = character_table else {
            return mirror.characters().flatten().next().is_none();
        };
        let ours =
            character_table.members.iter().map(|slot| slot.as_ref().map(|it| &it.character.source));
        ours.map(|slot| slot.map(Arc::as_ptr))
            .eq(mirror.characters().map(|slot| slot.map(Arc::as_ptr)))
    }

    /// Uploads the characters that `old` lacks, and the tables. Also returns the bytes sent.
    pub(super) fn new(
        device: &Arc<Device>,
        mirror: &Mirror,
        old: Option<&Self>,
        bins: &mut Bins,
    ) -> Result<(Option<Self>, u64)> {
        let (mut tables, mut sent) = (Tables::default(), 0);
        for slot in mirror.characters() {
            let Some(source) = slot else {
                tables.skip();
                continue;
            };
            let mut known = old.iter().flat_map(|old| old.iter());
            let (character, bytes) =
                match known.find(|it| Arc::ptr_eq(&it.character.source, source)) {
                    Some(member) => (member.character.clone(), 0),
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
struct Tables {
    members: Vec<Option<Member>>,
    commands: u32,
    batches: u32,
    records: Vec<CharacterRecord>,
    capsules: Vec<CapsuleRecord>,
    poses: Vec<BoneMatrix>,
}

impl Tables {
    fn skip(&mut self) {
        self.members.push(None);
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
        self.members.push(Some(Member { character, first_command }));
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
            Buffer::new(device, name, array.len() as u64, usage, MemoryKind::Pool).map(Arc::new)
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
        let ([bones], members) = (bones, self.members);
        Ok((
            CharacterTable {
                members,
                commands_per_view: self.commands,
                batches: self.batches,
                records,
                capsules,
                boxes,
                bones,
            },
            sent,
        ))
    }
}
