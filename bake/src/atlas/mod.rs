//! The atlas batcher: gives a proxy small textures of its own, and one material.
//!
//! Each island of texture coordinates gets a chart that shows the rectangle which the island
//! spans, with as many texels as the proxy's error calls for. A tiling texture is thereby unrolled,
//! and since charts are only scaled, tangents stay valid.

mod chart;
mod layout;
mod render;

use std::collections::BTreeMap;

use farfield_core::asset::{
    AlphaMode, LightmapEncoding, Material, ShaderVariant, TextureSlot, TextureUse, Wrap,
};
use glam::Affine3A;

use self::layout::Layout;
pub(crate) use self::layout::MIPS;
use crate::surface::{MaterialKey, MaterialTable, Surface};
use crate::texture::Content;
use crate::{Image, MaterialId};

/// A proxy whose materials have been merged.
pub(crate) struct Atlas {
    /// The proxy's triangles, whose material keys are indices into `materials`.
    pub(crate) surface: Surface,
    /// The merged materials, whose textures are indices into `images`.
    pub(crate) materials: Vec<Material<usize>>,
    pub(crate) images: Vec<(Image, Content)>,
    /// The side of the largest texel, in metres.
    pub(crate) texel: f32,
}

/// What an atlas aims at, and what it may cost.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The wanted side of a texel, in metres. Texels grow if the charts do not fit otherwise.
    pub(crate) texel: f32,
    pub(crate) max_side: u32,
    /// The most texels in one layout. If more are needed, no atlas is made.
    pub(crate) max_texels: u64,
}

/// What materials must agree on in order to merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MergeKey<'a> {
    blends: bool,
    unlit: bool,
    casts_shadows: bool,
    receives_shadows: bool,
    /// Whether the material has a lightmap texture.
    has_lightmap_texture: bool,
    /// Whether the material has baked light, in a texture or in the vertices.
    is_lightmapped: bool,
    variants: &'a [ShaderVariant],
    max_shader_lod: u16,
    shader: Option<&'a str>,
    on_second_set: [bool; TextureSlot::ALL.len()],
}

impl Atlas {
    /// Merges a surface's materials. Returns `None` if the charts are too many, or too large for
    /// the limits.
    pub(crate) fn new(
        surface: &Surface,
        material_table: &MaterialTable,
        limits: Limits,
    ) -> Option<Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &triangle in &surface.triangles {
            let material_key = surface.material_key(triangle);
            let paint = material_key.paint(Default::default());
            let material = material_table.material(material_key).unwrap_or(&paint);
            let on_second_set =
                material.textures.map(|used| used.is_some_and(|used| used.second_uv_set));
            let merge_key = MergeKey {
                blends: material.alpha_mode == AlphaMode::Blend,
                unlit: material.unlit,
                casts_shadows: material.casts_shadows,
                receives_shadows: material.receives_shadows,
                has_lightmap_texture: material.texture(TextureSlot::Lightmap).is_some(),
                is_lightmapped: material.is_lightmapped(),
                variants: material_table.material(material_key).map_or(&[], |own| &own.variants),
                max_shader_lod: material.max_shader_lod,
                shader: material_table.material(material_key).and_then(|own| own.shader.as_deref()),
                on_second_set,
            };
            groups.entry(merge_key).or_default().push(triangle);
        }
        let mut atlas = Self {
            surface: Surface::default(),
            materials: Vec::new(),
            images: Vec::new(),
            texel: 0.0,
        };
        for (merge_key, triangles) in groups {
            atlas.add(merge_key, surface.subset(triangles), material_table, limits)?;
        }
        Some(atlas)
    }

    fn add(
        &mut self,
        merge_key: MergeKey,
        mut surface: Surface,
        material_table: &MaterialTable,
        limits: Limits,
    ) -> Option<()> {
        let mut merged = merge_key.material(&surface, material_table);
        for second_set in [false, true] {
            let slots = TextureSlot::ALL
                .iter()
                .filter(|&&slot| merge_key.on_second_set[slot as usize] == second_set);
            if slots.clone().next().is_none() {
                continue;
            }
            let may_paint = !merge_key.blends && !merge_key.on_second_set.contains(&true);
            let (charts, chart_of) = chart::find(
                &mut surface,
                material_table,
                second_set,
                may_paint.then_some(limits.texel),
            );
            let layout = Layout::new(&charts, limits)?;
            for &slot in slots {
                let content = Content::of(&merged, slot);
                let Some(image) = render::slot(&charts, &layout, slot, material_table, &mut merged)
                else {
                    continue;
                };
                let mut used = TextureUse::new(self.images.len());
                (used.second_uv_set, used.sampler.wrap) = (second_set, [Wrap::Clamp; 2]);
                merged.set_texture(slot, used);
                self.images.push((image, content));
            }
            for (corner, chart) in surface.corners.iter_mut().zip(chart_of) {
                let uv = &mut corner.uvs[usize::from(second_set)];
                *uv = layout.uv(chart, charts[chart].fraction(*uv));
            }
            self.texel = self.texel.max(layout.texel);
        }
        for corner in &mut surface.corners {
            if material_table
                .material(corner.material_key)
                .is_none_or(|own| own.alpha_mode == AlphaMode::Opaque)
            {
                corner.color[3] = 1.0;
            }
            if merged.texture(TextureSlot::Normal).is_some() && corner.tangent == [0.0; 4] {
                corner.tangent = corner.normal.any_orthonormal_vector().extend(1.0).into();
            }
            corner.material_key = MaterialKey::of(MaterialId(self.materials.len() as u32));
        }
        self.surface.append(&surface, Affine3A::IDENTITY);
        self.materials.push(merged);
        Some(())
    }
}

impl MergeKey<'_> {
    /// The merged material without its factors and textures.
    fn material(self, surface: &Surface, material_table: &MaterialTable) -> Material<usize> {
        let mut members = surface
            .corners
            .iter()
            .filter_map(|corner| material_table.material(corner.material_key));
        let mut merged = Material::default();
        (merged.unlit, merged.shader) = (self.unlit, self.shader.map(Into::into));
        (merged.casts_shadows, merged.receives_shadows) =
            (self.casts_shadows, self.receives_shadows);
        (merged.variants, merged.max_shader_lod) = (self.variants.into(), self.max_shader_lod);
        merged.lightmap_encoding = match (self.has_lightmap_texture, self.is_lightmapped) {
            (true, _) => LightmapEncoding::Rgbm,
            (_, true) => LightmapEncoding::Vertices,
            _ => LightmapEncoding::default(),
        };
        merged.double_sided = members.clone().any(|member| member.double_sided);
        if self.blends {
            merged.alpha_mode = AlphaMode::Blend;
        } else if members.any(|member| member.alpha_mode != AlphaMode::Opaque) {
            merged.alpha_mode = AlphaMode::Mask(0.5);
        }
        merged
    }
}
