//! Draws the charts of an atlas, with each material's factors applied.

use farfield_core::asset::{AlphaMode, Material, TextureSlot};
use glam::{UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::chart::Chart;
use super::layout::{GUTTER, Layout, Rect};
use crate::Image;
use crate::surface::MaterialTable;
use crate::texture::Content;

/// Sets the `merged` material's factors for a slot, and draws the slot's image if charts differ.
pub(super) fn slot(
    charts: &[Chart],
    layout: &Layout,
    slot: TextureSlot,
    material_table: &MaterialTable,
    merged: &mut Material<usize>,
) -> Option<Image> {
    let first = &charts[0].material;
    let is_like_first = |own: &Material<usize>| {
        own.texture(slot).is_none() && apply(own, slot, None) == apply(first, slot, None)
    };
    if charts.iter().all(|chart| is_like_first(&chart.material)) {
        match slot {
            TextureSlot::BaseColor => merged.base_color = apply(first, slot, None),
            TextureSlot::MetallicRoughness => {
                (merged.metallic, merged.roughness) = (first.metallic, first.roughness)
            }
            TextureSlot::Emission => merged.emission = first.emission,
            _ => {}
        }
        return None;
    }
    let mut range = Vec4::ONE;
    if slot == TextureSlot::Emission {
        merged.emission =
            charts.iter().fold(Vec3::splat(1e-6), |most, chart| most.max(chart.material.emission));
        range = merged.emission.extend(1.0);
    } else if slot == TextureSlot::Lightmap {
        range *= charts.iter().fold(1e-6, |most, chart| chart.material.lightmap_scale().max(most));
        merged.lightmap_intensity = range.x / merged.lightmap_encoding.range();
    }
    let (content, UVec2 { x: width, y: height }) = (Content::of(merged, slot), layout.size);
    let mut texels = vec![[0; 4]; (width * height) as usize];
    for (chart, &Rect { first, size }) in charts.iter().zip(&layout.places) {
        let inner = (size - 2 * GUTTER).as_vec2();
        let step = (chart.max - chart.min) / inner;
        for at in (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y))) {
            // The gutter repeats the edge, since the source may have anything beyond it.
            let uv = chart.min
                + step * (at.as_vec2() + 0.5 - GUTTER as f32).clamp(Vec2::splat(0.5), inner - 0.5);
            let texel = chart.material.texture(slot).map(|used| {
                let footprint = (used.uv_transform.matrix2.abs() * step).element_product().sqrt();
                material_table.textures[used.texture].mean(
                    used.sampler,
                    used.uv_transform.transform_point2(uv),
                    footprint,
                )
            });
            texels[((first.y + at.y) * width + first.x + at.x) as usize] =
                content.encode(apply(&chart.material, slot, texel) / range);
        }
    }
    Some(Image { width, height, texels })
}

/// Applies a material's factors for a slot to a texel. `texel` is `None` if the slot has no
/// texture.
fn apply(material: &Material<usize>, slot: TextureSlot, texel: Option<Vec4>) -> Vec4 {
    let or_white = texel.unwrap_or(Vec4::ONE);
    match slot {
        TextureSlot::BaseColor => {
            let color = or_white * material.base_color;
            color.with_w(match material.alpha_mode {
                AlphaMode::Opaque => 1.0,
                AlphaMode::Mask(cutoff) => f32::from(color.w >= cutoff),
                AlphaMode::Blend => color.w,
            })
        }
        TextureSlot::MetallicRoughness => {
            Vec4::new(1.0, or_white.y * material.roughness, or_white.z * material.metallic, 1.0)
        }
        TextureSlot::Normal => {
            let normal = texel.map_or(Vec3::Z, |texel| {
                crate::surface::decode_normal(texel.xy(), material.normal_scale)
            });
            (normal / 2.0 + 0.5).extend(1.0)
        }
        TextureSlot::Occlusion => {
            Vec3::splat(1.0 + (or_white.x - 1.0) * material.occlusion_strength).extend(1.0)
        }
        TextureSlot::Emission => or_white.with_w(1.0) * material.emission.extend(1.0),
        TextureSlot::Lightmap => texel.unwrap_or(Vec4::ZERO) * material.lightmap_scale(),
        _ => or_white,
    }
}
