//! What the triangles of a character's coarsest LOD look like.

use std::ops::{AddAssign, Mul};

use bytemuck::{Pod, Zeroable};
use farfield_core::asset::{AlphaMode, Material, Texture, TextureSlot, Wrap};
use farfield_core::character::Character;
use glam::{Vec2, Vec3, Vec4};
use half::f16;

use crate::scene::records::{SPLAT_RECEIVES_SHADOWS, SPLAT_UNLIT, SplatLookRecord};

/// Textures are read from their first mipmap that is no wider than this.
const MAX_TEXTURE_SIDE: u32 = 128;

/// The barycentric coordinates, in sixths, of the middles of a triangle's quarters.
const SPOTS: [[f32; 3]; 4] = [[4.0, 1.0, 1.0], [1.0, 4.0, 1.0], [1.0, 1.0, 4.0], [2.0, 2.0, 2.0]];

/// A weighted sum of appearances.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Look {
    pub(super) weight: f32,
    /// The parts of the linear colour that take no tint, and that take one.
    color: Vec3,
    tinted: Vec3,
    emission: Vec3,
    metallic: f32,
    roughness: f32,
    /// These two are one or zero at a single spot.
    unlit: f32,
    receives_shadows: f32,
}

type Numbers = [f32; size_of::<Look>() / size_of::<f32>()];

impl AddAssign for Look {
    fn add_assign(&mut self, other: Self) {
        let sums = bytemuck::cast_mut::<_, Numbers>(self).iter_mut();
        sums.zip(bytemuck::cast::<_, Numbers>(other)).for_each(|(sum, term)| *sum += term);
    }
}

impl Mul<f32> for Look {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        bytemuck::cast(bytemuck::cast::<_, Numbers>(self).map(|number| number * factor))
    }
}

/// The sums from which follows how a splat's appearance changes from its bottom to its top.
#[derive(Clone, Copy, Default)]
pub(super) struct Gradient {
    sum: Look,
    /// The sum of the looks times their heights.
    moment: Look,
    square_heights: f32,
}

impl Gradient {
    /// `height` is -1 at the splat's bottom, and 1 at its top.
    pub(super) fn add(&mut self, look: Look, height: f32) {
        let height = if height.is_nan() { 0.0 } else { height.clamp(-1.0, 1.0) };
        self.sum += look;
        self.moment += look * height;
        self.square_heights += look.weight * height * height;
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sum.weight == 0.0
    }

    pub(super) fn record(&self) -> SplatLookRecord {
        let share = self.sum.weight.max(f32::MIN_POSITIVE).recip();
        let (mean, mut slope) = (self.sum * share, self.moment * share);
        let mean_height = slope.weight;
        slope += mean * -mean_height;
        // The floor keeps a few pixels at one height from making a steep slope.
        let slope = slope * (self.square_heights * share - mean_height.powi(2)).max(0.1).recip();
        let ends = |part: fn(&Look) -> Vec3, last: f32| {
            let (mean, rises) = (part(&mean), [-1.0 - mean_height, 1.0 - mean_height]);
            // Neither end may fall below black, or the mean would change.
            let slope = part(&slope).max(-mean / rises[1].max(0.1)).min(mean / -rises[0].min(-0.1));
            rises.map(|rise| {
                let all = (mean + slope * rise).map(f32::sqrt).extend(last) * 255.0 + 0.5;
                u32::from_le_bytes(all.as_u8vec4().into())
            })
        };
        let [red, green, blue] =
            mean.emission.to_array().map(|it| u32::from(f16::from_f32(it.min(6e4)).to_bits()));
        let flags = [(mean.unlit, SPLAT_UNLIT), (mean.receives_shadows, SPLAT_RECEIVES_SHADOWS)];
        let flags: usize = flags.iter().filter(|it| it.0 > 0.5).map(|it| it.1).sum();
        SplatLookRecord {
            color_metallic: ends(|look| look.color, mean.metallic),
            tinted_roughness: ends(|look| look.tinted, mean.roughness),
            emission_flags: [red | green << 16, blue | flags as u32],
        }
    }
}

/// One triangle.
pub(super) struct Facet {
    /// One for each of its quarters. That of a quarter that is cut out has no weight.
    pub(super) looks: [Look; 4],
    pub(super) variant: u8,
    pub(super) is_double_sided: bool,
}

impl Facet {
    /// The triangles in the order of [`Character::skin`]. `None` if they are more than `most`, or if
    /// any is blended or has baked light, which splats cannot show.
    pub(super) fn all(character: &Character, most: usize) -> Option<Vec<Self>> {
        let mesh = &character.mesh;
        let lod = mesh.lods.last().filter(|lod| lod.triangles() as usize <= most)?;
        let mut facets = Vec::new();
        for part in &lod.parts {
            let material = &mesh.materials[part.material as usize];
            if material.alpha_mode == AlphaMode::Blend || material.is_lightmapped() {
                return None;
            }
            let painter = Painter::new(character, material);
            let indices = &mesh.indices[part.first_index as usize..][..part.index_count as usize];
            facets.extend(indices.as_chunks().0.iter().map(|triangle: &[u32; 3]| {
                let corners = triangle.map(|it| it as usize);
                let looks = SPOTS.map(|spot| painter.look(corners, Vec3::from(spot) / 6.0));
                let variant = character.styles.get(corners[0]).map_or(0, |style| style.variant);
                Self { looks, variant, is_double_sided: material.double_sided }
            }));
        }
        Some(facets)
    }

    /// The share of it that is not cut out.
    pub(super) fn coverage(&self) -> f32 {
        self.looks.iter().map(|look| look.weight).sum::<f32>() / 4.0
    }

    pub(super) fn look_at(&self, barycentric: Vec3) -> &Look {
        &self.looks[if barycentric.max_element() > 0.5 { barycentric.max_position() } else { 3 }]
    }
}

/// A material, with a small mipmap of each texture that splats heed.
struct Painter<'a> {
    character: &'a Character,
    material: &'a Material,
    mipmaps: [Option<Mipmap>; 3],
}

const SLOTS: [TextureSlot; 3] =
    [TextureSlot::BaseColor, TextureSlot::MetallicRoughness, TextureSlot::Emission];

impl<'a> Painter<'a> {
    fn new(character: &'a Character, material: &'a Material) -> Self {
        let mipmap =
            |slot| Some(Mipmap::new(&character.textures[material.texture(slot)?.texture.index()]));
        Self { character, material, mipmaps: SLOTS.map(mipmap) }
    }

    fn look(&self, corners: [usize; 3], shares: Vec3) -> Look {
        let (Character { mesh, styles, has_tint_mask, .. }, material) =
            (self.character, self.material);
        let blend = |value: &dyn Fn(usize) -> Vec4| {
            (0..3).map(|at| value(corners[at]) * shares[at]).sum::<Vec4>()
        };
        let [texel, packed, glow] = [0, 1, 2]
            .map(|at| {
                let (used, mipmap) = material.texture(SLOTS[at]).zip(self.mipmaps[at].as_ref())?;
                let uvs = &mesh.uvs[usize::from(used.second_uv_set)];
                let uv =
                    blend(&|it| uvs.get(it).copied().unwrap_or_default().extend(0.0).extend(0.0));
                Some(mipmap.texel(
                    used.uv_transform.transform_point2(Vec2::new(uv.x, uv.y)),
                    used.sampler.wrap,
                ))
            })
            .map(|texel| texel.unwrap_or(Vec4::ONE));
        let color =
            material.base_color * texel * blend(&|it| decode(mesh.vertices[it].color(), true));
        let style = |it: usize| styles.get(it).copied().unwrap_or_default().tinted;
        let mut share =
            blend(&|it| Vec3::from(style(it).map(f32::from)).extend(0.0)).truncate() / 255.0;
        if *has_tint_mask && material.alpha_mode == AlphaMode::Opaque {
            share *= texel.w;
        }
        let finish = |it: usize| mesh.finishes.get(it).copied().unwrap_or_default();
        let emission = blend(&|it| finish(it).emission().unwrap_or(material.emission).extend(0.0));
        let metallic = blend(&|it| Vec4::splat(finish(it).metallic().unwrap_or(material.metallic)));
        let roughness =
            blend(&|it| Vec4::splat(finish(it).roughness().unwrap_or(material.roughness)));
        let is_cut_out = matches!(material.alpha_mode, AlphaMode::Mask(cutoff) if color.w < cutoff);
        let look = Look {
            weight: 1.0,
            color: color.truncate() * (1.0 - share),
            tinted: color.truncate() * share,
            emission: (emission * glow).truncate(),
            metallic: metallic.x * packed.z,
            roughness: roughness.x * packed.y,
            unlit: material.unlit.into(),
            receives_shadows: material.receives_shadows.into(),
        };
        if is_cut_out { Look::default() } else { look }
    }
}

struct Mipmap {
    size: [u32; 2],
    texels: Vec<u8>,
    is_srgb: bool,
}

impl Mipmap {
    fn new(texture: &Texture) -> Self {
        let shape = texture.shape;
        let is_small =
            |&mip: &u32| shape.mip_size(mip).iter().all(|&side| side <= MAX_TEXTURE_SIDE);
        let mip = (0..shape.mips).find(is_small).unwrap_or(shape.mips - 1);
        Self { size: shape.mip_size(mip), texels: texture.decoded_mip(mip), is_srgb: shape.srgb }
    }

    fn texel(&self, uv: Vec2, wraps: [Wrap; 2]) -> Vec4 {
        let [x, y] = [0, 1].map(|axis| {
            let at = match wraps[axis] {
                Wrap::Repeat => uv[axis].rem_euclid(1.0),
                Wrap::Clamp => uv[axis],
                Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
            };
            ((at * self.size[axis] as f32) as u32).min(self.size[axis] - 1)
        });
        decode(self.texels.as_chunks().0[(y * self.size[0] + x) as usize], self.is_srgb)
    }
}

fn decode(bytes: [u8; 4], is_srgb: bool) -> Vec4 {
    let stored = Vec4::from(bytes.map(f32::from)) / 255.0;
    let linear =
        |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
    if is_srgb { stored.truncate().map(linear).extend(stored.w) } else { stored }
}
