//! Materials, and the images that they use.

use ahash::AHashMap;
use farfield_core::asset::{
    AlphaMode, Filter, LightmapEncoding, Material, MipmapMode, Sampler, TextureSlot, TextureUse,
    Wrap,
};
use glam::{Affine2, Vec2, Vec3};
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, material, validation::Checked};
use serde::Deserialize;

use super::Warnings;
use super::items::{extension, follow, known, label, lookup};
use super::resources::Resources;
use crate::{Image, ImageId, InputError, MaterialId, Scene};

const TRANSFORM: &str = "KHR_texture_transform";

/// A material in the scene, and the numbers of the two `TEXCOORD` sets that it reads.
type Imported = (MaterialId, [u32; 2]);

/// Imports each material and image on its first use, so that unused ones cost and break nothing.
pub(super) struct Materials<'a> {
    resources: &'a Resources<'a>,
    materials: AHashMap<Option<usize>, Imported>,
    images: AHashMap<usize, ImageId>,
}

/// A material's reference to a texture.
struct Reference {
    slot: TextureSlot,
    texture: usize,
    uv_set: u32,
    transform: Option<TextureTransform>,
}

#[derive(Deserialize)]
struct ImageSource {
    source: usize,
}

/// The `MOZ_lightmap` extension. If it names no set of texture coordinates, it uses the second.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lightmap {
    index: usize,
    tex_coord: Option<u32>,
    intensity: Option<f32>,
    /// Farfield's own addition to the extension.
    encoding: Option<Encoding>,
    extensions: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Srgb,
    Dldr,
    Rgbm,
}

impl<'a> Materials<'a> {
    pub(super) fn new(resources: &'a Resources<'a>) -> Self {
        Self { resources, materials: AHashMap::new(), images: AHashMap::new() }
    }

    /// Imports a material, or glTF's default for `None`.
    pub(super) fn import(
        &mut self,
        index: Option<usize>,
        scene: &mut Scene,
        warnings: &mut Warnings,
    ) -> Result<Imported, InputError> {
        if let Some(&imported) = self.materials.get(&index) {
            return Ok(imported);
        }
        let imported = match index {
            Some(index) => {
                let source = lookup(&self.resources.document.materials, "material", index)?;
                let item = label("material", index, source.name.as_deref());
                let mut warn = |cause| _ = warnings.insert(format!("{item} {cause}"));
                self.convert(source, scene, &mut warn).map_err(|error| error.within(&item))?
            }
            None => (scene.add_material(Material::default())?, [0, 1]),
        };
        self.materials.insert(index, imported);
        Ok(imported)
    }

    fn convert(
        &mut self,
        source: &json::Material,
        scene: &mut Scene,
        warn: &mut dyn FnMut(&'static str),
    ) -> Result<Imported, InputError> {
        let mut material = factors(source)?;
        let mut uv_sets = Vec::new();
        for Reference { slot, texture, uv_set, transform } in references(source)? {
            let uv_set =
                transform.as_ref().and_then(|transform| transform.tex_coord).unwrap_or(uv_set);
            if !uv_sets.contains(&uv_set) {
                uv_sets.push(uv_set);
            }
            if !uv_sets.iter().take(2).any(|&kept| kept == uv_set) {
                warn("reads a third set of texture coordinates, so that texture is skipped");
                continue;
            }
            let mut used = self.texture(texture, scene)?;
            used.second_uv_set = uv_set != uv_sets[0];
            used.uv_transform = transform.map_or(Affine2::IDENTITY, uv_transform);
            material.set_texture(slot, used);
        }
        // `u32::MAX` stands for an unused set, since no primitive has a set with that number.
        let uv_sets = [0, 1].map(|place| uv_sets.get(place).copied().unwrap_or(u32::MAX));
        // The error's item is replaced, because the scene numbers its materials differently from
        // the file.
        let added =
            scene.add_material(material).map_err(|it| InputError::new("its values", it.cause));
        Ok((added?, uv_sets))
    }

    fn texture(
        &mut self,
        index: usize,
        scene: &mut Scene,
    ) -> Result<TextureUse<ImageId>, InputError> {
        let document = self.resources.document;
        let texture = lookup(&document.textures, "texture", index)?;
        let extensions = texture.extensions.as_ref().map(|all| &all.others);
        // Of several images of one texture, the least lossy comes first.
        let plain = Some(texture.source.value()).filter(|&image| image != u32::MAX as usize);
        let webp = extension::<ImageSource>(extensions, "EXT_texture_webp")?;
        let basis = extension::<ImageSource>(extensions, "KHR_texture_basisu")?;
        let image = (plain.or(webp.or(basis).map(|other| other.source)))
            .ok_or_else(|| InputError::new(format_args!("texture {index}"), "it has no image"))?;
        let mut used = TextureUse::new(self.image(image, scene)?);
        if let Some(index) = texture.sampler {
            used.sampler = sampler(follow(&document.samplers, "sampler", index)?)?;
        }
        Ok(used)
    }

    fn image(&mut self, index: usize, scene: &mut Scene) -> Result<ImageId, InputError> {
        if let Some(&id) = self.images.get(&index) {
            return Ok(id);
        }
        let source = lookup(&self.resources.document.images, "image", index)?;
        let decoded = match (&source.uri, source.buffer_view) {
            (Some(uri), _) => self.resources.read_uri(uri).and_then(|bytes| self.decode(&bytes)),
            (None, Some(view)) => {
                self.resources.view(view.value()).and_then(|bytes| self.decode(bytes))
            }
            (None, None) => Err(InputError::new("uri", "it is missing")),
        };
        let file_name = source.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
        let item = label("image", index, file_name.or(source.name.as_deref()));
        let id = scene.add_image(decoded.map_err(|error| error.within(item))?);
        self.images.insert(index, id);
        Ok(id)
    }

    fn decode(&self, bytes: &[u8]) -> Result<Image, InputError> {
        super::image::decode(bytes, |texels| self.resources.reserve(texels, 4))
    }
}

fn factors(source: &json::Material) -> Result<Material<ImageId>, InputError> {
    let (pbr, extensions) = (&source.pbr_metallic_roughness, source.extensions.as_ref());
    let strength = extensions.and_then(|all| all.emissive_strength.as_ref());
    let mut material = Material::default();
    material.base_color = pbr.base_color_factor.0.into();
    material.metallic = pbr.metallic_factor.0;
    material.roughness = pbr.roughness_factor.0;
    material.emission =
        Vec3::from(source.emissive_factor.0) * strength.map_or(1.0, |by| by.emissive_strength.0);
    material.normal_scale = source.normal_texture.as_ref().map_or(1.0, |normal| normal.scale);
    material.occlusion_strength =
        source.occlusion_texture.as_ref().map_or(1.0, |map| map.strength.0);
    if let Some(Lightmap { intensity, encoding, .. }) = lightmap(source)? {
        material.lightmap_intensity = intensity.unwrap_or(1.0);
        material.lightmap_encoding = match encoding.unwrap_or(Encoding::Srgb) {
            Encoding::Srgb => LightmapEncoding::Srgb,
            Encoding::Dldr => LightmapEncoding::DoubleLdr,
            Encoding::Rgbm => LightmapEncoding::Rgbm,
        };
    }
    material.double_sided = source.double_sided;
    material.unlit = extensions.is_some_and(|all| all.unlit.is_some());
    material.alpha_mode = match known(source.alpha_mode, "alphaMode")? {
        material::AlphaMode::Opaque => AlphaMode::Opaque,
        material::AlphaMode::Mask => AlphaMode::Mask(source.alpha_cutoff.unwrap_or_default().0),
        material::AlphaMode::Blend => AlphaMode::Blend,
    };
    Ok(material)
}

fn references(source: &json::Material) -> Result<Vec<Reference>, InputError> {
    let pbr = &source.pbr_metallic_roughness;
    let plain = [
        (TextureSlot::BaseColor, &pbr.base_color_texture),
        (TextureSlot::MetallicRoughness, &pbr.metallic_roughness_texture),
        (TextureSlot::Emission, &source.emissive_texture),
    ];
    let mut references = Vec::new();
    let mut add = |slot, texture: json::Index<json::Texture>, uv_set, transform| {
        references.push(Reference { slot, texture: texture.value(), uv_set, transform });
    };
    for (slot, info) in plain.into_iter().filter_map(|(slot, info)| Some((slot, info.as_ref()?))) {
        let transform = info.extensions.as_ref().and_then(|all| all.texture_transform.clone());
        add(slot, info.index, info.tex_coord, transform);
    }
    if let Some(info) = &source.normal_texture {
        let transform = extension(info.extensions.as_ref().map(|all| &all.others), TRANSFORM)?;
        add(TextureSlot::Normal, info.index, info.tex_coord, transform);
    }
    if let Some(info) = &source.occlusion_texture {
        let transform = extension(info.extensions.as_ref().map(|all| &all.others), TRANSFORM)?;
        add(TextureSlot::Occlusion, info.index, info.tex_coord, transform);
    }
    if let Some(Lightmap { index, tex_coord, extensions, .. }) = lightmap(source)? {
        let (uv_set, transform) =
            (tex_coord.unwrap_or(1), extension(extensions.as_ref(), TRANSFORM)?);
        references.push(Reference {
            slot: TextureSlot::Lightmap,
            texture: index,
            uv_set,
            transform,
        });
    }
    Ok(references)
}

fn lightmap(source: &json::Material) -> Result<Option<Lightmap>, InputError> {
    extension(source.extensions.as_ref().map(|all| &all.others), "MOZ_lightmap")
}

/// The extension rotates counter-clockwise on an image whose V runs down, which is a negative angle
/// here.
fn uv_transform(transform: TextureTransform) -> Affine2 {
    let (scale, offset) = (Vec2::from(transform.scale.0), Vec2::from(transform.offset.0));
    Affine2::from_scale_angle_translation(scale, -transform.rotation.0, offset)
}

fn sampler(source: &json::texture::Sampler) -> Result<Sampler, InputError> {
    let wrap = |mode| {
        known(mode, "the sampler's wrapping").map(|mode| match mode {
            WrappingMode::Repeat => Wrap::Repeat,
            WrappingMode::MirroredRepeat => Wrap::Mirror,
            WrappingMode::ClampToEdge => Wrap::Clamp,
        })
    };
    let sharp = source.mag_filter == Some(Checked::Valid(MagFilter::Nearest));
    let magnify = if sharp { Filter::Nearest } else { Filter::Linear };
    let mut sampler = Sampler::default();
    (sampler.wrap, sampler.magnify) = ([wrap(source.wrap_s)?, wrap(source.wrap_t)?], magnify);
    if let Some(Checked::Valid(filter)) = source.min_filter {
        (sampler.minify, sampler.mipmaps) = match filter {
            MinFilter::Nearest => (Filter::Nearest, MipmapMode::Off),
            MinFilter::Linear => (Filter::Linear, MipmapMode::Off),
            MinFilter::NearestMipmapNearest => (Filter::Nearest, MipmapMode::Nearest),
            MinFilter::LinearMipmapNearest => (Filter::Linear, MipmapMode::Nearest),
            MinFilter::NearestMipmapLinear => (Filter::Nearest, MipmapMode::Linear),
            MinFilter::LinearMipmapLinear => (Filter::Linear, MipmapMode::Linear),
        };
    }
    Ok(sampler)
}
