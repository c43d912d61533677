//! Encodes a mesh's materials as sections of its chunk, and decodes them.

use bytemuck::{Pod, Zeroable};
use glam::Affine2;

use super::FileError;
use super::catalog::{decode_names, encode_names};
use super::codes::{code_of, from_code};
use super::error::require;
use super::sections::{SectionWriter, Sections, Tag};
use crate::AssetId;
use crate::asset::{
    AlphaMode, Filter, LightmapEncoding, Material, MipmapMode, Sampler, ShaderPasses,
    ShaderVariant, Shading, TerrainLayerFactors, TextureSlot, TextureUse, Wrap,
};

pub(super) const TEXTURE_USES: Tag = b"TUSE";

const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];
const FILTERS: [Filter; 2] = [Filter::Linear, Filter::Nearest];
const MIPMAP_MODES: [MipmapMode; 3] = [MipmapMode::Linear, MipmapMode::Nearest, MipmapMode::Off];
const ENCODINGS: [LightmapEncoding; 4] = {
    use LightmapEncoding::{DoubleLdr, Rgbm, Srgb, Vertices};
    [Srgb, DoubleLdr, Rgbm, Vertices]
};
const SHADINGS: [Shading; 4] =
    [Shading::NormalMapped, Shading::Plain, Shading::Diffuse, Shading::VertexLit];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialRecord {
    base_color: [f32; 4],
    emission: [f32; 3],
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    alpha_cutoff: f32,
    alpha_mode: u8,
    double_sided: u8,
    unlit: u8,
    is_impostor: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TextureUseRecord {
    material: u16,
    slot: u16,
    texture: AssetId,
    uv_transform: [f32; 6],
    wrap: [u8; 2],
    magnify: u8,
    uv_set: u8,
}

/// How a texture is minified. A trilinear sampler has no such record.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MinifyRecord {
    material: u16,
    slot: u16,
    minify: u8,
    mipmaps: u8,
}

/// How a material is lit. A material with the default settings has no such record.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct LightingRecord {
    material: u16,
    max_shader_lod: u16,
    lightmap_intensity: f32,
    lightmap_encoding: u8,
    casts_shadows: u8,
    receives_shadows: u8,
    reserved: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct VariantRecord {
    material: u16,
    lod: u16,
    shading: u8,
    passes: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TerrainLayerRecord {
    material: u16,
    has_normals: u16,
    tile_metres: f32,
    roughness: f32,
}

pub(super) fn encode(materials: &[Material]) -> SectionWriter {
    let (mut uses, mut lighting, mut variants) = (Vec::new(), Vec::new(), Vec::new());
    let (mut minifying, mut terrain_layers) = (Vec::new(), Vec::new());
    for (index, material) in (0..).zip(materials) {
        for (slot, used) in (0..).zip(&material.textures) {
            let Some(used) = used else { continue };
            uses.push(encode_use(index, slot, used));
            minifying.extend(encode_minify(index, slot, used.sampler));
        }
        let record = encode_lighting(index, material);
        lighting.extend((record != encode_lighting(index, &Material::default())).then_some(record));
        terrain_layers.extend(material.terrain_layers.iter().map(|layer| TerrainLayerRecord {
            material: index,
            has_normals: layer.has_normals.into(),
            tile_metres: layer.tile_metres,
            roughness: layer.roughness,
        }));
        variants.extend(material.variants.iter().map(|variant| VariantRecord {
            material: index,
            lod: variant.lod,
            shading: code_of(&SHADINGS, variant.shading),
            passes: variant.passes.0,
        }));
    }
    let named = materials.iter().rposition(|it| it.shader.is_some()).map_or(0, |last| last + 1);
    encode_names(materials[..named].iter().map(|it| it.shader.as_deref().unwrap_or_default()))
        .list(b"MATL", &Vec::from_iter(materials.iter().map(encode_material)))
        .list(TEXTURE_USES, &uses)
        .list(b"TMIN", &minifying)
        .list(b"MLIT", &lighting)
        .list(b"MVAR", &variants)
        .list(b"MTER", &terrain_layers)
}

pub(super) fn decode(content: Sections, count: usize) -> Result<Vec<Material>, FileError> {
    fn owner(materials: &mut [Material], index: u16) -> Result<&mut Material, FileError> {
        let found = materials.get_mut(usize::from(index));
        found.ok_or(FileError::Damaged("a texture or a setting belongs to no material"))
    }
    let records = content.list::<MaterialRecord>(b"MATL")?;
    require(records.len() == count, "a mesh's size differs from the index")?;
    let mut materials = records.into_iter().map(decode_material).collect::<Result<Vec<_>, _>>()?;
    for record in content.list::<TextureUseRecord>(TEXTURE_USES)? {
        owner(&mut materials, record.material)?
            .set_texture(from_code(TextureSlot::ALL, record.slot)?, decode_use(record)?);
    }
    for MinifyRecord { material, slot, minify, mipmaps } in content.list(b"TMIN")? {
        let used = owner(&mut materials, material)?.textures.get_mut(usize::from(slot));
        let Some(Some(TextureUse { sampler, .. })) = used else {
            return Err(FileError::Damaged("a filter belongs to no texture"));
        };
        sampler.minify = from_code(&FILTERS, minify)?;
        sampler.mipmaps = from_code(&MIPMAP_MODES, mipmaps)?;
    }
    for record in content.list::<LightingRecord>(b"MLIT")? {
        let material = owner(&mut materials, record.material)?;
        material.max_shader_lod = record.max_shader_lod;
        material.lightmap_intensity = record.lightmap_intensity;
        material.lightmap_encoding = from_code(&ENCODINGS, record.lightmap_encoding)?;
        material.casts_shadows = record.casts_shadows != 0;
        material.receives_shadows = record.receives_shadows != 0;
    }
    for VariantRecord { material, lod, shading, passes } in content.list(b"MVAR")? {
        let (shading, passes) = (from_code(&SHADINGS, shading)?, ShaderPasses(passes));
        owner(&mut materials, material)?.variants.push(ShaderVariant { lod, shading, passes });
    }
    for (material, name) in materials.iter_mut().zip(decode_names(content)?) {
        material.shader = (!name.is_empty()).then(|| name.to_owned());
    }
    for record in content.list::<TerrainLayerRecord>(b"MTER")? {
        let TerrainLayerRecord { material, has_normals, tile_metres, roughness } = record;
        let layer = TerrainLayerFactors { tile_metres, roughness, has_normals: has_normals != 0 };
        owner(&mut materials, material)?.terrain_layers.push(layer);
    }
    Ok(materials)
}

/// The section of the materials' textures with other ids, and those ids.
pub(super) fn rename_textures(
    content: Sections,
    rename: impl Fn(AssetId) -> AssetId,
) -> Result<(Vec<u8>, Vec<AssetId>), FileError> {
    let mut uses = content.list::<TextureUseRecord>(TEXTURE_USES)?;
    uses.iter_mut().for_each(|used| used.texture = rename(used.texture));
    let section = SectionWriter::default().list(TEXTURE_USES, &uses).finish();
    Ok((section, uses.iter().map(|used| used.texture).collect()))
}

fn encode_lighting(index: u16, material: &Material) -> LightingRecord {
    LightingRecord {
        material: index,
        max_shader_lod: material.max_shader_lod,
        lightmap_intensity: material.lightmap_intensity,
        lightmap_encoding: code_of(&ENCODINGS, material.lightmap_encoding),
        casts_shadows: material.casts_shadows.into(),
        receives_shadows: material.receives_shadows.into(),
        reserved: 0,
    }
}

fn encode_material(material: &Material) -> MaterialRecord {
    let (alpha_mode, alpha_cutoff) = match material.alpha_mode {
        AlphaMode::Opaque => (0, 0.0),
        AlphaMode::Mask(cutoff) => (1, cutoff),
        AlphaMode::Blend => (2, 0.0),
    };
    MaterialRecord {
        base_color: material.base_color.into(),
        emission: material.emission.into(),
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        alpha_cutoff,
        alpha_mode,
        double_sided: material.double_sided.into(),
        unlit: material.unlit.into(),
        is_impostor: material.is_impostor.into(),
    }
}

fn decode_material(record: MaterialRecord) -> Result<Material, FileError> {
    let modes = [AlphaMode::Opaque, AlphaMode::Mask(record.alpha_cutoff), AlphaMode::Blend];
    Ok(Material {
        base_color: record.base_color.into(),
        emission: record.emission.into(),
        metallic: record.metallic,
        roughness: record.roughness,
        normal_scale: record.normal_scale,
        occlusion_strength: record.occlusion_strength,
        alpha_mode: from_code(&modes, record.alpha_mode)?,
        double_sided: record.double_sided != 0,
        unlit: record.unlit != 0,
        is_impostor: record.is_impostor != 0,
        ..Material::default()
    })
}

fn encode_use(material: u16, slot: u16, used: &TextureUse) -> TextureUseRecord {
    TextureUseRecord {
        material,
        slot,
        texture: used.texture,
        uv_transform: used.uv_transform.to_cols_array(),
        wrap: used.sampler.wrap.map(|wrap| code_of(&WRAPS, wrap)),
        magnify: code_of(&FILTERS, used.sampler.magnify),
        uv_set: used.second_uv_set.into(),
    }
}

fn encode_minify(material: u16, slot: u16, sampler: Sampler) -> Option<MinifyRecord> {
    let is_trilinear = (sampler.minify, sampler.mipmaps) == (Filter::Linear, MipmapMode::Linear);
    (!is_trilinear).then(|| MinifyRecord {
        material,
        slot,
        minify: code_of(&FILTERS, sampler.minify),
        mipmaps: code_of(&MIPMAP_MODES, sampler.mipmaps),
    })
}

fn decode_use(record: TextureUseRecord) -> Result<TextureUse, FileError> {
    let wrap = [from_code(&WRAPS, record.wrap[0])?, from_code(&WRAPS, record.wrap[1])?];
    Ok(TextureUse {
        texture: record.texture,
        sampler: Sampler {
            wrap,
            magnify: from_code(&FILTERS, record.magnify)?,
            ..Sampler::default()
        },
        second_uv_set: record.uv_set != 0,
        uv_transform: Affine2::from_cols_array(&record.uv_transform),
    })
}
