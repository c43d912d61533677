//! One character in GPU memory: a buffer, and an image for each texture.
//!
//! ```text
//! indices │ vertices │ influences │ UVs │ UVs │ tangents │ finishes
//! clips │ joints │ ranges │ materials │ parts
//! ```

use std::array;
use std::borrow::Cow;
use std::sync::Arc;

use ash::vk::BufferUsageFlags as Usage;
use bytemuck::Pod;
use farfield_core::asset::{AlphaMode, Material, Part};
use farfield_core::character::Character;

use crate::error::Result;
use crate::gpu::Device;
use crate::gpu::descriptors::DescriptorSet;
use crate::gpu::memory::{Buffer, Image, MemoryKind};
use crate::gpu::shared::{address, rows};
use crate::scene::bins::Bins;
use crate::scene::layout::{ALIGNMENT, material_record};
use crate::scene::pools::page_shape;
use crate::scene::records::*;
use crate::scene::staging::Staging;
use crate::scene::variant::Variant;

/// The triangles of one material, in every LOD.
pub(crate) struct CharacterMaterial {
    pub(crate) variant: Variant,
    pub(crate) pages: DescriptorSet,
    pub(crate) draw: DrawRecord,
}

pub(crate) struct GpuCharacter {
    pub(crate) source: Arc<Character>,
    pub(crate) buffer: Arc<Buffer>,
    pub(crate) materials: Vec<CharacterMaterial>,
    /// The character's record, without its offsets into the tables that all characters share.
    pub(super) record: CharacterRecord,
    _images: Vec<Arc<Image>>,
}

impl GpuCharacter {
    pub(crate) fn lod_count(&self) -> u32 {
        self.record.lod_count
    }

    /// The blended materials. Each is one batch of the sorted list of blended parts.
    pub(crate) fn blended_materials(&self) -> impl Iterator<Item = &CharacterMaterial> {
        self.materials.iter().filter(|material| material.variant.is_blended())
    }

    /// Uploads a character that has been validated. Also returns the number of bytes sent.
    pub(super) fn new(
        device: &Arc<Device>,
        source: &Arc<Character>,
        bins: &mut Bins,
    ) -> Result<(Self, u64)> {
        let mut contents = BufferContents::new(source);
        let bytes = contents.bytes.len() as u64;
        let usage = Usage::INDEX_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
        let buffer =
            Arc::new(Buffer::new(device, "character mesh", bytes, usage, MemoryKind::Pool)?);
        let (record, draws) = contents.finish(source, buffer.address);
        let textures =
            Vec::from_iter(source.textures.iter().map(
                |texture| match device.adapter.bc_textures {
                    true => Cow::Borrowed(texture),
                    false => Cow::Owned(texture.converted(texture.shape.decompressed())),
                },
            ));
        let images = (textures.iter())
            .map(|texture| {
                Image::new(device, "character texture", page_shape(texture.shape, 1)).map(Arc::new)
            })
            .collect::<Result<Vec<_>>>()?;
        let gpu_material = |(material, draw): (&Material, DrawRecord)| {
            let page = |slot: usize| {
                let used = material.textures[slot]?;
                Some((&*images[used.texture.index()], used.sampler))
            };
            Ok(CharacterMaterial {
                variant: Variant::of(material),
                pages: bins.bind(array::from_fn(page))?,
                draw,
            })
        };
        let materials =
            source.mesh.materials.iter().zip(draws).map(gpu_material).collect::<Result<_>>()?;

        let shapes = textures.iter().map(|texture| texture.shape);
        let texels =
            shapes.map(|shape| shape.bytes() + u64::from(shape.mips) * ALIGNMENT).sum::<u64>();
        let sent = Staging::upload_once(device, bytes + texels, &images, |upload| {
            upload.bytes(&contents.bytes, &buffer, 0);
            for (texture, image) in textures.iter().zip(&images) {
                upload.texture(texture, image, 0);
            }
        })?;
        Ok((Self { source: source.clone(), buffer, materials, record, _images: images }, sent))
    }
}

/// The bytes of a character's buffer, and the offset of each array in it. An empty array has no
/// offset.
#[derive(Default)]
struct BufferContents {
    bytes: Vec<u8>,
    vertices: Option<u64>,
    influences: Option<u64>,
    uvs: [Option<u64>; 2],
    tangents: Option<u64>,
    finishes: Option<u64>,
    clips: Option<u64>,
    joints: Option<u64>,
    ranges: Option<u64>,
    materials: u64,
    /// The offset of the parts. They hold the other arrays' addresses, so they are written once the
    /// buffer has an address.
    parts: u64,
}

impl BufferContents {
    fn new(character: &Character) -> Self {
        let (mesh, mut contents) = (&character.mesh, Self::default());
        contents.append(&mesh.indices);
        contents.vertices = contents.append(&mesh.vertices);
        contents.influences = contents.append(&character.influences);
        contents.uvs = [contents.append(&mesh.uvs[0]), contents.append(&mesh.uvs[1])];
        contents.tangents = contents.append(&mesh.tangents);
        contents.finishes = contents.append(&mesh.finishes);
        contents.append_tables(character);
        let materials = mesh.materials.iter().map(|it| material_record(&it.map_textures(|_, _| 0)));
        contents.materials = contents.append(&Vec::from_iter(materials)).unwrap_or(0);
        contents.parts =
            contents.append(&vec![PartRecord::default(); mesh.materials.len()]).unwrap_or(0);
        contents
    }

    /// Writes the parts for a buffer at the address `base`, and returns the records that point into
    /// it: the character's record, and a draw record for each material.
    fn finish(&mut self, character: &Character, base: u64) -> (CharacterRecord, Vec<DrawRecord>) {
        let Character { mesh, bones, bounds, shadow_proxies, .. } = character;
        let absolute = |at: Option<u64>| address(at.map_or(0, |at| base + at));
        let (vertices, influences) = (absolute(self.vertices), absolute(self.influences));
        let draw = |index: usize| {
            let material = self.materials + (index * size_of::<MaterialRecord>()) as u64;
            let part = PartRecord {
                vertices,
                material: address(base + material),
                uvs: self.uvs.map(absolute),
                tangents: absolute(self.tangents),
                finishes: absolute(self.finishes),
                ..PartRecord::default()
            };
            let at = self.parts as usize + index * size_of::<PartRecord>();
            self.bytes[at..][..size_of::<PartRecord>()].copy_from_slice(bytemuck::bytes_of(&part));
            DrawRecord {
                bones: *bones,
                part: address(base + at as u64),
                vertices,
                influences,
                grid_origin: mesh.grid_origin.into(),
                grid_step: mesh.grid_step,
                ..DrawRecord::default()
            }
        };
        let draws = (0..mesh.materials.len()).map(draw).collect();

        // A missing level gets an error so large that it is never picked.
        let never = f32::MAX;
        let record = CharacterRecord {
            centre: bounds.centre().as_vec3().into(),
            half_size: (bounds.size() / 2.0).as_vec3().into(),
            bones: *bones,
            material_count: mesh.materials.len() as u32,
            lod_count: mesh.lods.len() as u32,
            casts_shadows: mesh.materials.iter().any(|it| Variant::of(it).casts_shadows).into(),
            lod_errors: array::from_fn(|at| mesh.lods.get(at).map_or(never, |lod| lod.error)),
            proxy_errors: array::from_fn(|at| shadow_proxies.get(at).map_or(never, |it| it.error)),
            clips: absolute(self.clips),
            joints: absolute(self.joints),
            ranges: absolute(self.ranges),
            ..CharacterRecord::default()
        };
        (record, draws)
    }

    /// Appends the arrays that culling reads.
    fn append_tables(&mut self, character: &Character) {
        let Character { mesh, bones, .. } = character;
        let clips = (character.clips.iter())
            .map(|clip| ClipRecord { first_matrix: clip.first_frame * bones, frames: clip.frames });
        let joints = (character.joints.iter()).map(|joint| JointRecord {
            rows: rows(joint.bind_from_joint),
            bone: joint.bone.into(),
        });
        let empty = RangeRecord { batch: NO_BATCH as u32, ..RangeRecord::default() };
        let mut ranges = vec![empty; mesh.materials.len() * mesh.lods.len()];
        let is_blended = |material: &&Material| material.alpha_mode == AlphaMode::Blend;
        for (level, lod) in mesh.lods.iter().enumerate() {
            for &Part { material, first_index, index_count } in &lod.parts {
                let (earlier, own) = mesh.materials.split_at(material as usize);
                let batch = match is_blended(&&own[0]) {
                    true => earlier.iter().filter(is_blended).count() as u32,
                    false => empty.batch,
                };
                ranges[material as usize * mesh.lods.len() + level] =
                    RangeRecord { first_index, index_count, batch };
            }
        }
        self.clips = self.append(&Vec::from_iter(clips));
        self.joints = self.append(&Vec::from_iter(joints));
        self.ranges = self.append(&ranges);
    }

    fn append<T: Pod>(&mut self, records: &[T]) -> Option<u64> {
        let at = self.bytes.len() as u64;
        self.bytes.extend_from_slice(bytemuck::cast_slice(records));
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
        (!records.is_empty()).then_some(at)
    }
}
