//! Materials as glTF's JSON, and textures as PNG.

use farfield_core::asset::{
    AlphaMode, Filter, Material, MipmapMode, Texture, TextureSlot, TextureUse, Wrap,
};
use glam::{Affine2, Vec2, Vec3, Vec4};
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use serde_json::{Value, json};

use super::document::Document;

/// The textures that glTF has a place for.
pub(super) fn textures(
    material: &Material,
) -> impl Iterator<Item = (TextureSlot, &TextureUse)> + Clone {
    let slots = TextureSlot::ALL
        .iter()
        .filter(|&&slot| slot != TextureSlot::Lightmap && !material.holds_terrain_layers(slot));
    slots.filter_map(|&slot| Some((slot, material.texture(slot)?)))
}

/// Adds a material to the document unless an equal one is there, and returns its index.
pub(super) fn add(document: &mut Document, material: &Material) -> usize {
    let emission = material.emission.max(Vec3::ZERO);
    let strength = emission.max_element().max(1.0);
    let mut json = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": material.base_color.clamp(Vec4::ZERO, Vec4::ONE).to_array(),
            "metallicFactor": material.metallic.clamp(0.0, 1.0),
            "roughnessFactor": material.roughness.clamp(0.0, 1.0),
        },
        "emissiveFactor": (emission / strength).to_array(),
        "doubleSided": material.double_sided,
    });
    match material.alpha_mode {
        AlphaMode::Opaque => {}
        AlphaMode::Mask(cutoff) => {
            (json["alphaMode"], json["alphaCutoff"]) = (json!("MASK"), json!(cutoff.max(0.0)))
        }
        AlphaMode::Blend => json["alphaMode"] = json!("BLEND"),
    }
    if material.unlit {
        document.extend(&mut json, "KHR_materials_unlit", json!({}));
    } else if strength > 1.0 {
        document.extend(
            &mut json,
            "KHR_materials_emissive_strength",
            json!({"emissiveStrength": strength}),
        );
    }
    for (slot, used) in textures(material) {
        let info = texture_info(document, used);
        match slot {
            TextureSlot::BaseColor => json["pbrMetallicRoughness"]["baseColorTexture"] = info,
            TextureSlot::MetallicRoughness => {
                json["pbrMetallicRoughness"]["metallicRoughnessTexture"] = info
            }
            TextureSlot::Normal => {
                json["normalTexture"] = info;
                json["normalTexture"]["scale"] = json!(material.normal_scale);
            }
            TextureSlot::Occlusion => {
                json["occlusionTexture"] = info;
                json["occlusionTexture"]["strength"] =
                    json!(material.occlusion_strength.clamp(0.0, 1.0));
            }
            _ => json["emissiveTexture"] = info,
        }
    }
    document.add_once("materials", json)
}

fn texture_info(document: &mut Document, used: &TextureUse) -> Value {
    let [wrap_s, wrap_t] = used.sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    });
    let magnify = if used.sampler.magnify == Filter::Nearest { 9728 } else { 9729 };
    let minify = match (used.sampler.minify, used.sampler.mipmaps) {
        (Filter::Nearest, MipmapMode::Off) => 9728,
        (Filter::Linear, MipmapMode::Off) => 9729,
        (Filter::Nearest, MipmapMode::Nearest) => 9984,
        (Filter::Linear, MipmapMode::Nearest) => 9985,
        (Filter::Nearest, MipmapMode::Linear) => 9986,
        (Filter::Linear, MipmapMode::Linear) => 9987,
    };
    let sampler =
        json!({"wrapS": wrap_s, "wrapT": wrap_t, "magFilter": magnify, "minFilter": minify});
    let sampler = document.add_once("samplers", sampler);
    let uri = format!("../shared/{}-{}.png", used.texture, document.mips[&used.texture]);
    let source = document.add_once("images", json!({"uri": uri}));
    let index = document.add_once("textures", json!({"source": source, "sampler": sampler}));
    let mut info = json!({"index": index, "texCoord": u8::from(used.second_uv_set)});
    if used.uv_transform != Affine2::IDENTITY {
        let Affine2 { matrix2: axes, translation } = used.uv_transform;
        let along = axes.x_axis.normalize_or(-axes.y_axis.normalize_or(Vec2::Y).perp());
        let scale = [axes.x_axis.dot(along), axes.y_axis.dot(along.perp())];
        let transform = json!({"offset": translation.to_array(), "rotation": -along.to_angle(), "scale": scale});
        document.extend(&mut info, "KHR_texture_transform", transform);
    }
    info
}

/// Encodes one mipmap of a texture as a PNG file.
pub(super) fn png(texture: &Texture, mip: u32) -> Vec<u8> {
    let ([width, height], texels) = (texture.shape.mip_size(mip), texture.decoded_mip(mip));
    let mut file = Vec::new();
    PngEncoder::new(&mut file)
        .write_image(&texels, width, height, image::ExtendedColorType::Rgba8)
        .expect("the texels fill the size, and memory takes any bytes");
    file
}
