//! The appearance of a point on a surface, in a form that can be averaged.

use std::ops::{AddAssign, Mul};

use bytemuck::{Pod, Zeroable};
use farfield_core::asset::{AlphaMode, LightmapEncoding, Material, VertexFinish};
use glam::Vec3;

use super::Corner;
use crate::MaterialId;

/// What a triangle is made of: a material of the scene, or one of a few kinds of paint.
///
/// *Paint* is an untextured material whose colour and baked light are in the vertices. A mesh has
/// one material for each kind of paint, with the mean [`Finish`] of its corners. Where those differ,
/// the vertices hold their own finishes too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct MaterialKey(u32);

impl MaterialKey {
    const PAINT: u32 = 1 << 31;
    const UNLIT: u32 = 1;
    const METAL: u32 = 2;
    const GLOWING: u32 = 4;
    const LIGHTMAPPED: u32 = 8;
    const NOT_CASTING: u32 = 16;
    const NOT_RECEIVING: u32 = 32;
    const DOUBLE_SIDED: u32 = 64;
    const SEE_THROUGH: u32 = 128;
    /// Stands for the material of a mesh's impostor.
    pub(crate) const IMPOSTOR: Self = Self(Self::PAINT | 256);

    pub(crate) fn of(material: MaterialId) -> Self {
        Self(material.0)
    }

    /// Returns the scene's material, or `None` for paint.
    pub(crate) fn material(self) -> Option<MaterialId> {
        (self.0 & Self::PAINT == 0).then_some(MaterialId(self.0))
    }

    /// The same paint on both sides of a triangle.
    pub(crate) fn double_sided(self) -> Self {
        Self(self.0 | Self::DOUBLE_SIDED)
    }

    /// The same paint, blended by its corners' alpha.
    pub(crate) fn see_through(self) -> Self {
        Self(self.0 | Self::SEE_THROUGH)
    }

    pub(crate) fn is_double_sided_paint(self) -> bool {
        self.material().is_none() && self.0 & Self::DOUBLE_SIDED != 0
    }

    pub(crate) fn is_see_through_paint(self) -> bool {
        self.material().is_none() && self.0 & Self::SEE_THROUGH != 0
    }

    /// The material of this kind of paint.
    pub(crate) fn paint<T>(self, finish: Finish) -> Material<T> {
        let mut material = Material::default();
        material.emission = finish.emission;
        material.metallic = finish.metallic;
        material.roughness = finish.roughness;
        material.unlit = self.0 & Self::UNLIT != 0;
        material.casts_shadows = self.0 & Self::NOT_CASTING == 0;
        material.receives_shadows = self.0 & Self::NOT_RECEIVING == 0;
        material.double_sided = self.0 & Self::DOUBLE_SIDED != 0;
        if self.0 & Self::SEE_THROUGH != 0 {
            material.alpha_mode = AlphaMode::Blend;
        }
        if self.0 & Self::LIGHTMAPPED != 0 {
            material.lightmap_encoding = LightmapEncoding::Vertices;
        }
        material
    }
}

/// How a surface treats light, besides its colour.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Finish {
    pub(crate) emission: Vec3,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
    /// The light from a lightmap. It is black where there is none.
    pub(crate) baked: Vec3,
    /// This and the flags after it are one or zero at a single point, and fractions in a mean.
    pub(crate) unlit: f32,
    pub(crate) lightmapped: f32,
    pub(crate) not_casting: f32,
    pub(crate) not_receiving: f32,
}

impl Finish {
    /// Rounds to `steps` steps in each unit or, for emission, in each doubling. Only the fields
    /// that go into a material are kept.
    pub(crate) fn rounded(self, steps: f32) -> Self {
        let round = |factor: f32| (factor * steps).round() / steps;
        let emission = self.emission.map(|light| round(light.max(0.0).log2()).exp2());
        Self {
            emission,
            metallic: round(self.metallic),
            roughness: round(self.roughness),
            ..Self::default()
        }
    }

    /// Whether two finishes are so alike that one material can stand for both.
    pub(crate) fn is_like(self, other: Self) -> bool {
        let brightest = self.emission.max(other.emission).max_element();
        self.emission.abs_diff_eq(other.emission, (brightest * 0.05).max(2e-3))
            && self.reflects_like(other)
    }

    /// Whether metalness and roughness are about the same.
    pub(crate) fn reflects_like(self, other: Self) -> bool {
        (self.metallic - other.metallic).abs().max((self.roughness - other.roughness).abs()) < 0.1
    }

    pub(crate) fn packed(self) -> VertexFinish {
        let Self { emission, metallic, roughness, .. } = self.rounded(32.0);
        VertexFinish::new(emission, metallic, roughness)
    }

    /// The mean baked light, if most of the spots have any.
    pub(crate) fn light(self) -> Vec3 {
        if self.lightmapped > 0.5 { self.baked / self.lightmapped } else { Vec3::ZERO }
    }
}

/// A weighted sum of the colour, normal and finish at points of a surface.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Appearance {
    pub(crate) weight: f32,
    /// Linear RGB.
    pub(crate) color: Vec3,
    pub(crate) normal: Vec3,
    pub(crate) finish: Finish,
}

type Numbers = [f32; size_of::<Appearance>() / size_of::<f32>()];

impl Appearance {
    /// The contrast of a normal turning by one radian, where a step from black to white is one.
    pub(crate) const NORMAL_CONTRAST: f32 = 0.3;

    /// The contrast at a point that only one of two pictures covers.
    pub(crate) const OUTLINE_CONTRAST: f32 = 0.35;

    /// The appearance of a corner's own colour, normal and finish, with a weight of one.
    pub(crate) fn of(corner: &Corner) -> Self {
        let Corner { normal, finish, .. } = *corner;
        Self { weight: 1.0, color: Vec3::from_slice(&corner.color), normal, finish }
    }

    #[inline]
    pub(crate) fn mean(self) -> Self {
        self * self.weight.max(f32::MIN_POSITIVE).recip()
    }

    /// The kind of paint that comes nearest.
    pub(crate) fn material_key(self) -> MaterialKey {
        let Finish { emission, metallic, unlit, lightmapped, not_casting, not_receiving, .. } =
            self.mean().finish;
        let kinds = [
            (unlit > 0.5, MaterialKey::UNLIT),
            (lightmapped > 0.5, MaterialKey::LIGHTMAPPED),
            (not_casting > 0.5, MaterialKey::NOT_CASTING),
            (not_receiving > 0.5, MaterialKey::NOT_RECEIVING),
            (metallic > 0.5, MaterialKey::METAL),
            (emission.max_element() > 1e-3, MaterialKey::GLOWING),
        ];
        MaterialKey(
            kinds.iter().filter(|(is, _)| *is).fold(MaterialKey::PAINT, |all, (_, bit)| all | bit),
        )
    }

    /// A painted corner that looks like the mean.
    pub(crate) fn corner(self, position: Vec3, material_key: MaterialKey) -> Corner {
        let Self { color, normal, finish, .. } = self.mean();
        let normal = normal.normalize_or(Vec3::Y);
        Corner {
            position,
            normal,
            color: color.extend(1.0).into(),
            finish,
            material_key,
            ..Corner::default()
        }
    }

    /// The square of the perceived difference between two means, where black against white is one.
    pub(crate) fn contrast_squared(self, other: Self) -> f32 {
        let perceived = |look: Self| {
            let light = look.finish.baked + (1.0 - look.finish.lightmapped);
            (look.color * light + look.finish.emission).clamp(Vec3::ZERO, Vec3::ONE).map(f32::sqrt)
        };
        perceived(self).distance_squared(perceived(other)) / 3.0
            + self.normal.distance_squared(other.normal) * Self::NORMAL_CONTRAST.powi(2)
    }
}

impl AddAssign for Appearance {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        let sums = bytemuck::cast_mut::<_, Numbers>(self).iter_mut();
        sums.zip(bytemuck::cast::<_, Numbers>(other)).for_each(|(sum, term)| *sum += term);
    }
}

impl Mul<f32> for Appearance {
    type Output = Self;

    #[inline]
    fn mul(mut self, factor: f32) -> Self {
        bytemuck::cast_mut::<_, Numbers>(&mut self).iter_mut().for_each(|number| *number *= factor);
        self
    }
}
