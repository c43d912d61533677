//! Textures with their images and samplers.

use std::collections::BTreeMap;

use ahash::AHashMap;
use farfield_core::asset::{Filter, MipmapMode, Sampler, TextureUse, Wrap};
use glam::{Affine2, Vec2};
use gltf::json::extensions::texture::TextureTransform;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, validation::Checked};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::import::items::{extension, follow, known, label, lookup};
use crate::import::resources::{Resources, UriError};
use crate::{ImageId, InputError, Scene};

const TRANSFORM: &str = "KHR_texture_transform";

/// A material's reference to a texture.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reference {
    pub(super) index: usize,
    #[serde(default)]
    pub(super) tex_coord: u32,
    pub(super) extensions: Option<Map<String, Value>>,
}

/// A texture as a material reads it, and the number of the `TEXCOORD` set that it is read with.
#[derive(Clone, Copy)]
pub(super) struct Mapped {
    pub(super) used: TextureUse<ImageId>,
    pub(super) uv_set: u32,
}

/// Imports each image on its first use, so that unused ones cost and break nothing.
pub(super) struct Textures<'a> {
    pub(super) resources: &'a Resources<'a>,
    images: AHashMap<usize, Option<ImageId>>,
    /// The images whose files are missing, by their indices.
    pub(super) missing: BTreeMap<usize, InputError>,
}

#[derive(Deserialize)]
struct ImageSource {
    source: usize,
}

impl Reference {
    /// Converts one of the `gltf` crate's three kinds of reference.
    pub(super) fn of(info: &impl serde::Serialize) -> Result<Self, InputError> {
        (serde_json::to_value(info).and_then(serde_json::from_value))
            .map_err(|error| InputError::new("a texture", error))
    }
}

impl<'a> Textures<'a> {
    pub(super) fn new(resources: &'a Resources<'a>) -> Self {
        Self { resources, images: AHashMap::new(), missing: BTreeMap::new() }
    }

    /// Returns `None` if the image's file is missing. `material` names the user in that report.
    pub(super) fn import(
        &mut self,
        reference: &Reference,
        material: &str,
        scene: &mut Scene,
    ) -> Result<Option<Mapped>, InputError> {
        let (document, index) = (self.resources.document, reference.index);
        let texture = lookup(&document.textures, "texture", index)?;
        let extensions = texture.extensions.as_ref().map(|all| &all.others);
        // Of several images of one texture, the least lossy comes first.
        let plain = Some(texture.source.value()).filter(|&image| image != u32::MAX as usize);
        let webp = extension::<ImageSource>(extensions, "EXT_texture_webp")?;
        let basis = extension::<ImageSource>(extensions, "KHR_texture_basisu")?;
        let image = (plain.or(webp.or(basis).map(|other| other.source)))
            .ok_or_else(|| InputError::new(format_args!("texture {index}"), "it has no image"))?;
        let Some(image) = self.image(image, material, scene)? else { return Ok(None) };
        let mut mapped = Mapped { used: TextureUse::new(image), uv_set: reference.tex_coord };
        if let Some(index) = texture.sampler {
            mapped.used.sampler = sampler(follow(&document.samplers, "sampler", index)?)?;
        }
        if let Some(transform) = extension(reference.extensions.as_ref(), TRANSFORM)? {
            mapped.used.uv_transform = uv_transform(&transform);
            mapped.uv_set = transform.tex_coord.unwrap_or(mapped.uv_set);
        }
        Ok(Some(mapped))
    }

    fn image(
        &mut self,
        index: usize,
        material: &str,
        scene: &mut Scene,
    ) -> Result<Option<ImageId>, InputError> {
        if let Some(&id) = self.images.get(&index) {
            return Ok(id);
        }
        let resources = self.resources;
        let source = lookup(&resources.document.images, "image", index)?;
        let file_name = source.uri.as_deref().filter(|uri| !uri.starts_with("data:"));
        let item = label("image", index, file_name.or(source.name.as_deref()));
        let bytes = match (source.uri.as_ref().map(|it| resources.read_uri(it)), source.buffer_view)
        {
            (Some(Ok(bytes)), _) => Ok(bytes),
            (Some(Err(UriError { error, is_missing: true })), _) => {
                self.missing.insert(index, error.within(format_args!("{material}, {item}")));
                self.images.insert(index, None);
                return Ok(None);
            }
            (Some(Err(UriError { error, .. })), _) => Err(error),
            (None, Some(view)) => resources.read_view(view.value()),
            (None, None) => Err(InputError::new("uri", "it is missing")),
        };
        let reserve = |texels| resources.reserve(texels, 4);
        let added = bytes.and_then(|bytes| scene.add_encoded_image(bytes, reserve));
        let id = Some(added.map_err(|error| error.within(item))?);
        self.images.insert(index, id);
        Ok(id)
    }
}

/// The extension rotates counter-clockwise on an image whose V runs down, which is a negative angle
/// here.
fn uv_transform(transform: &TextureTransform) -> Affine2 {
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
