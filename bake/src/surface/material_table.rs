//! The scene's materials with their images, for finding out what a point on a surface looks like.

use std::ops::{Add, Mul};
use std::sync::Arc;

use farfield_core::asset::{AlphaMode, Material, TextureSlot};
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};

use super::{Appearance, Corner, Finish, MaterialKey, Surface};
use crate::MaterialId;
use crate::texture::{Content, Pyramid};

/// Occlusion dims only ambient light, which paint takes to be this share of all.
const AMBIENT_SHARE: f32 = 1.0 / 3.0;

/// Materials, and one texture for each way in which they use an image.
pub(crate) struct MaterialTable {
    /// The materials by [`MaterialId`], with indices into `textures`.
    materials: Vec<Material<usize>>,
    /// For each [`MaterialId`], the first material that is equal to it. It is empty if all differ.
    firsts: Vec<MaterialId>,
    pub(crate) textures: Vec<Arc<Pyramid<'static>>>,
}

impl MaterialTable {
    pub(crate) fn new(
        materials: Vec<Material<usize>>,
        firsts: Vec<MaterialId>,
        textures: Vec<Arc<Pyramid<'static>>>,
    ) -> Self {
        Self { materials, firsts, textures }
    }

    pub(crate) fn material_key(&self, material: MaterialId) -> MaterialKey {
        MaterialKey::of(*self.firsts.get(material.index()).unwrap_or(&material))
    }

    /// Returns the scene's material for a key, or `None` for paint.
    pub(crate) fn material(&self, material_key: MaterialKey) -> Option<&Material<usize>> {
        material_key.material().map(|id| &self.materials[id.index()])
    }

    /// Whether a material has a texture that varies within a triangle, unlike a palette.
    pub(crate) fn has_pictures(&self, material_key: MaterialKey) -> bool {
        let mut textures =
            self.material(material_key).into_iter().flat_map(|it| it.textures.iter().flatten());
        textures.any(|used| !self.textures[used.texture].is_palette)
    }

    /// Whether a material is the scene's, and hides all that is behind it.
    pub(crate) fn is_opaque(&self, material_key: MaterialKey) -> bool {
        self.material(material_key).is_some_and(|it| it.alpha_mode == AlphaMode::Opaque)
    }

    /// Returns the point of a triangle at these barycentric coordinates.
    #[inline]
    pub(crate) fn point_on<'b>(
        &'b self,
        surface: &'b Surface,
        triangle: [u32; 3],
        barycentrics: Vec3,
    ) -> SurfacePoint<'b> {
        let corner = |at: usize| &surface.corners[triangle[at] as usize];
        let corners = [corner(0), corner(1), corner(2)];
        SurfacePoint {
            textures: &self.textures,
            material: self.material(corners[0].material_key),
            corners,
            barycentrics,
        }
    }
}

/// A point on a triangle.
pub(crate) struct SurfacePoint<'a> {
    textures: &'a [Arc<Pyramid<'static>>],
    material: Option<&'a Material<usize>>,
    corners: [&'a Corner; 3],
    barycentrics: Vec3,
}

impl SurfacePoint<'_> {
    pub(crate) fn is_double_sided(&self) -> bool {
        let is_paint_so = self.corners[0].material_key.is_double_sided_paint();
        self.material.map_or(is_paint_so, |material| material.double_sided)
    }

    /// How much it hides of what is behind it, from 0 to 1.
    #[inline]
    pub(crate) fn opacity(&self) -> f32 {
        let own = || self.blend(|corner| corner.color[3]);
        let Some(material) = self.material else {
            return if self.corners[0].material_key.is_see_through_paint() { own() } else { 1.0 };
        };
        let alpha =
            || own() * material.base_color.w * self.texel(material, TextureSlot::BaseColor).w;
        match material.alpha_mode {
            AlphaMode::Opaque => 1.0,
            AlphaMode::Mask(cutoff) => f32::from(alpha() >= cutoff),
            AlphaMode::Blend => alpha().clamp(0.0, 1.0),
        }
    }

    /// The share of a unit's tint that the material's mask lets through. It is one without a mask.
    pub(crate) fn tint_mask(&self) -> f32 {
        let has_mask = |material: &&Material<usize>| {
            let used = material.texture(TextureSlot::BaseColor);
            used.is_some_and(|used| self.textures[used.texture].content == Content::TintMasked)
        };
        self.material.filter(has_mask).map_or(1.0, |it| self.texel(it, TextureSlot::BaseColor).w)
    }

    /// The appearance of the point's front side, with a weight of one.
    pub(crate) fn look(&self) -> Appearance {
        let mut look = Appearance::default();
        if let Some(material) = self.material {
            look.weight = 1.0;
            look.color = self.blend(|corner| Vec4::from(corner.color)).truncate();
            look.normal = self.blend(|corner| corner.normal);
            let packed = self.texel(material, TextureSlot::MetallicRoughness);
            look.color *= self.albedo(material);
            if material.texture(TextureSlot::Normal).is_some() {
                let bent = decode_normal(
                    self.texel(material, TextureSlot::Normal).xy(),
                    material.normal_scale,
                );
                let (tangent, sign) =
                    (Vec3::from_slice(&self.corners[0].tangent), self.corners[0].tangent[3]);
                look.normal = tangent * bent.x
                    + look.normal.cross(tangent) * (sign * bent.y)
                    + look.normal * bent.z;
            }
            look.finish = Finish {
                emission: self.emission(material),
                metallic: material.metallic * packed.z,
                roughness: material.roughness * packed.y,
                baked: material.texture(TextureSlot::Lightmap).map_or(Vec3::ZERO, |_| {
                    self.texel(material, TextureSlot::Lightmap).truncate()
                        * material.lightmap_scale()
                }),
                unlit: material.unlit.into(),
                lightmapped: material.is_lightmapped().into(),
                not_casting: (!material.casts_shadows).into(),
                not_receiving: (!material.receives_shadows).into(),
            };
        } else {
            for (corner, share) in self.corners.into_iter().zip(self.barycentrics.to_array()) {
                look += Appearance::of(corner) * share;
            }
        }
        look
    }

    /// The colour and the emission of [`look`](Self::look), which take less time to find.
    pub(crate) fn color_and_emission(&self) -> (Vec3, Vec3) {
        let color = self.blend(|corner| Vec4::from(corner.color)).truncate();
        match self.material {
            Some(material) => (color * self.albedo(material), self.emission(material)),
            None => (color, self.blend(|corner| corner.finish.emission)),
        }
    }

    fn albedo(&self, material: &Material<usize>) -> Vec3 {
        let hidden =
            (1.0 - self.texel(material, TextureSlot::Occlusion).x) * material.occlusion_strength;
        (material.base_color * self.texel(material, TextureSlot::BaseColor)).truncate()
            * (1.0 - hidden * AMBIENT_SHARE)
    }

    fn emission(&self, material: &Material<usize>) -> Vec3 {
        material.emission * self.texel(material, TextureSlot::Emission).truncate()
    }

    /// Interpolates a value of the corners.
    #[inline]
    fn blend<T: Mul<f32, Output = T> + Add<Output = T>>(&self, value: impl Fn(&Corner) -> T) -> T {
        let ([a, b, c], shares) = (self.corners, self.barycentrics);
        value(a) * shares.x + value(b) * shares.y + value(c) * shares.z
    }

    /// A corner with its material, colour and texture coordinates.
    pub(crate) fn corner(&self) -> Corner {
        let [a, b, c] = self.corners.map(|corner| Vec4::from(corner.color));
        let color =
            (a * self.barycentrics.x + b * self.barycentrics.y + c * self.barycentrics.z).into();
        Corner { color, uvs: [0, 1].map(|set| self.uv(set)), ..*self.corners[0] }
    }

    fn uv(&self, set: usize) -> Vec2 {
        self.blend(|corner| corner.uvs[set])
    }

    #[inline]
    fn texel(&self, material: &Material<usize>, slot: TextureSlot) -> Vec4 {
        let Some(used) = material.texture(slot) else { return Vec4::ONE };
        let uv = used.uv_transform.transform_point2(self.uv(used.second_uv_set.into()));
        self.textures[used.texture].texel(used.sampler, uv)
    }
}

/// The unit normal in tangent space that a normal texture's red and green stand for.
pub(crate) fn decode_normal(texel: Vec2, scale: f32) -> Vec3 {
    let slope = texel * 2.0 - 1.0;
    (slope * scale).extend((1.0 - slope.length_squared()).max(0.0).sqrt()).normalize_or(Vec3::Z)
}
