//! Lays out the buffer of one character.
//!
//! ```text
//! indices │ vertices │ influences │ UVs │ UVs │ tangents │ finishes │ styles │ morphs
//! clips │ joints │ bone ranks │ ranges │ splat shapes │ splat looks │ materials │ parts
//! ```

use std::array;

use bytemuck::Pod;
use farfield_core::asset::{AlphaMode, Lod, Material, Part};
use farfield_core::character::{Character, Morphs};

use super::skeleton::joint_records;
use super::splats::CharacterSplats;
use crate::gpu::shared::address;
use crate::scene::layout::{ALIGNMENT, material_record};
use crate::scene::records::*;
use crate::scene::variant::{Alpha, Textures, Variant};

/// A LOD may take the lean vertex shader if its error is at least this share of the character's
/// length. It is then drawn at most 25 pixels long, where two clips make a good enough pose.
const LEAN_ERROR: f32 = 0.04;

/// The bytes of a character's buffer, and the offset of each array in it. An empty array has no
/// offset.
#[derive(Default)]
pub(super) struct BufferContents {
    pub(super) bytes: Vec<u8>,
    vertices: Option<u64>,
    influences: Option<u64>,
    uvs: [Option<u64>; 2],
    tangents: Option<u64>,
    finishes: Option<u64>,
    styles: Option<u64>,
    morphs: Option<u64>,
    clips: Option<u64>,
    joints: Option<u64>,
    bone_ranks: Option<u64>,
    ranges: Option<u64>,
    splats: CharacterSplats,
    splat_shapes: Option<u64>,
    splat_looks: Option<u64>,
    materials: u64,
    /// The offset of the parts. They hold the other arrays' addresses, so they are written once the
    /// buffer has an address.
    parts: u64,
}

impl BufferContents {
    pub(super) fn new(character: &Character) -> Self {
        let (mesh, mut contents) = (&character.mesh, Self::default());
        contents.append(&mesh.indices);
        contents.vertices = contents.append(&mesh.vertices);
        contents.influences = contents.append(&character.influences);
        contents.uvs = [contents.append(&mesh.uvs[0]), contents.append(&mesh.uvs[1])];
        contents.tangents = contents.append(&mesh.tangents);
        contents.finishes = contents.append(&mesh.finishes);
        contents.styles = contents.append(&character.styles);
        contents.morphs = contents.append(&morph_words(&character.morphs));
        let splats = CharacterSplats::fit(character).unwrap_or_default();
        contents.splat_shapes = contents.append(&splats.shapes);
        contents.splat_looks = contents.append(&splats.looks);
        contents.splats = splats;
        contents.append_tables(character);
        let materials = mesh.materials.iter().map(|it| material_record(&it.map_textures(|_, _| 0)));
        contents.materials = contents.append(&Vec::from_iter(materials)).unwrap_or(0);
        contents.parts =
            contents.append(&vec![PartRecord::default(); mesh.materials.len()]).unwrap_or(0);
        contents
    }

    /// Writes the parts for a buffer at the address `base`, and returns the records that point into
    /// it: the character's record, and a draw record for each material.
    pub(super) fn finish(
        &mut self,
        character: &Character,
        base: u64,
    ) -> (CharacterRecord, Vec<DrawRecord>) {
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
            let factors = material_record(&mesh.materials[index].map_textures(|_, _| 0));
            DrawRecord {
                styles: absolute(self.styles),
                morphs: absolute(self.morphs),
                finishes: part.finishes,
                base_color: mesh.materials[index].base_color.truncate().into(),
                emission: factors.emission,
                metallic_roughness: [factors.metallic, factors.roughness],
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
        let radius = bounds.size().length() / 2.0;
        let record = CharacterRecord {
            radius: radius as f32,
            reach: (bounds.centre().length() + radius) as f32,
            first_lean_lod: first_lean_lod(character, self.splats.size) as u32,
            bone_ranks: absolute(self.bone_ranks),
            splat_shapes: absolute(self.splat_shapes),
            splat_looks: absolute(self.splat_looks),
            splat_count: self.splats.looks.len() as u32,
            splat_size: self.splats.size,
            splat_error: self.splats.error,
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
        let clips = Vec::from_iter(character.clips.iter().enumerate().map(|(index, clip)| {
            let poses = self.splats.clip_poses.get(index).cloned().unwrap_or_default();
            ClipRecord {
                first_matrix: clip.first_frame * bones,
                frames: clip.frames,
                first_splat_pose: poses.start,
                splat_poses: poses.len() as u32,
            }
        }));
        let (joints, bone_ranks) = joint_records(character);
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
        self.clips = self.append(&clips);
        self.joints = self.append(&joints);
        self.bone_ranks = self.append(&bone_ranks);
        self.ranges = self.append(&ranges);
    }

    fn append<T: Pod>(&mut self, records: &[T]) -> Option<u64> {
        let at = self.bytes.len() as u64;
        self.bytes.extend_from_slice(bytemuck::cast_slice(records));
        self.bytes.resize(self.bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
        (!records.is_empty()).then_some(at)
    }
}

/// The index of each vertex's first word of offsets, and then the offsets.
fn morph_words(Morphs { starts, offsets, .. }: &Morphs) -> Vec<u32> {
    let firsts = starts.iter().map(|start| starts.len() as u32 + start * MORPH_WORDS as u32);
    firsts.chain(bytemuck::cast_slice(offsets).iter().copied()).collect()
}

/// The first of the last LODs, which are all coarse and simple enough for the lean vertex shader.
/// `length` is the character's, or zero if it is not known.
fn first_lean_lod(character: &Character, length: f32) -> usize {
    let Character { mesh, influences, morphs, .. } = character;
    let is_simple = |part: &Part| {
        let variant = Variant::of(&mesh.materials[part.material as usize]);
        let indices = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
        (variant.alpha, variant.textures) == (Alpha::Opaque, Textures::None)
            && variant.game_shader.is_none()
            && indices.iter().map(|&index| index as usize).all(|vertex| {
                influences[vertex].iter().count() == 1 && morphs.of_vertex(vertex).is_empty()
            })
    };
    let is_lean = |lod: &&Lod| {
        length > 0.0 && lod.error >= LEAN_ERROR * length && lod.parts.iter().all(is_simple)
    };
    mesh.lods.len() - mesh.lods[1..].iter().rev().take_while(is_lean).count()
}
