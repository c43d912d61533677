//! What the town is made of: a material for each surface, tinted by vertex colours.

use farfield_bake::{ImageId, InputError, MaterialId, Scene};
use farfield_core::asset::{AlphaMode, Material, TextureSlot, TextureUse};
use farfield_core::glam::{Affine2, Vec2, Vec3, vec3};

use super::Hour;
use super::texture::rooms::Rooms;
use super::texture::{Canvas, facades, grains, rgb, roads};

/// The height of an upper storey, in metres.
pub(super) const STOREY: f32 = 3.2;

/// One of the town's materials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Surface {
    Matte,
    Gloss,
    Metal,
    Water,
    Plaster,
    Brick,
    Tiles,
    Sheeting,
    Paving,
    Grass,
    Furrows,
    Leaves,
    /// Leaves with gaps between them.
    Sprays,
    Asphalt,
    StreetLanes,
    AvenueLanes,
    Zebra,
    StuccoFront,
    ShutteredFront,
    BrickFront,
    FlatsFront,
    RibbonFront,
    PierFront,
    GlassFront,
    ShopFront,
    Bulb,
    TailLight,
    Flame,
    /// Paper that is lit from within, in its own colour.
    Paper,
}

/// How a surface's texture lies on a face.
#[derive(Clone, Copy)]
pub(super) enum Mapping {
    /// The texture repeats after this many metres.
    Tiled(f32),
    /// The texture holds `cells` × `cells` cells, each of about `size`. A face shows only whole
    /// cells, so that no corner cuts through a window.
    Fitted { size: Vec2, cells: f32 },
}

enum Shading {
    Plain { roughness: f32, metallic: f32 },
    Painted(fn() -> Canvas),
}

impl Surface {
    /// The surface multiplied by a colour, given as sRGB `0xRRGGBB`.
    pub(crate) fn tinted(self, color: u32) -> Paint {
        Paint { surface: self, color: rgb(color).powf(2.2) }
    }

    /// The surface in its texture's own colours.
    pub(super) fn untinted(self) -> Paint {
        Paint { surface: self, color: Vec3::ONE }
    }

    /// How its texture lies, if it has one.
    pub(super) fn mapping(self) -> Option<Mapping> {
        let (shading, mapping) = self.recipe();
        matches!(shading, Shading::Painted(_)).then_some(mapping)
    }

    fn recipe(self) -> (Shading, Mapping) {
        let plain =
            |roughness, metallic| (Shading::Plain { roughness, metallic }, Mapping::Tiled(1.0));
        let tiled = |paint, metres| (Shading::Painted(paint), Mapping::Tiled(metres));
        let fitted = |paint, width, height, cells| {
            (Shading::Painted(paint), Mapping::Fitted { size: Vec2::new(width, height), cells })
        };
        let facade = |paint, bay, storey| fitted(paint, bay, storey, facades::BAYS as f32);
        match self {
            Self::Matte | Self::Bulb | Self::TailLight | Self::Flame | Self::Paper => {
                plain(0.85, 0.0)
            }
            Self::Gloss => plain(0.25, 0.0),
            Self::Metal => plain(0.45, 0.6),
            Self::Water => tiled(grains::ripples, 22.0),
            Self::Plaster => tiled(grains::plaster, 8.0),
            Self::Brick => tiled(grains::brick, 6.0),
            Self::Tiles => tiled(grains::tiles, 5.0),
            Self::Sheeting => tiled(grains::sheeting, 8.0),
            Self::Paving => tiled(grains::paving, 6.0),
            Self::Grass => tiled(grains::grass, 24.0),
            Self::Furrows => tiled(grains::furrows, 40.0),
            Self::Leaves => tiled(grains::leaves, 4.5),
            Self::Sprays => tiled(grains::sprays, 4.5),
            Self::Asphalt => tiled(roads::asphalt, 12.0),
            Self::StreetLanes => fitted(roads::street, 12.0, 10.0, 1.0),
            Self::AvenueLanes => fitted(roads::avenue, 12.0, 18.0, 1.0),
            Self::Zebra => fitted(roads::zebra, 6.0, 2.0, 1.0),
            Self::StuccoFront => facade(facades::stucco, 3.0, STOREY),
            Self::ShutteredFront => facade(facades::shuttered, 3.0, STOREY),
            Self::BrickFront => facade(facades::brick, 3.0, STOREY),
            Self::FlatsFront => facade(facades::flats, 3.0, STOREY),
            Self::RibbonFront => facade(facades::ribbon, 3.0, STOREY),
            Self::PierFront => facade(facades::piers, 3.0, STOREY),
            Self::GlassFront => facade(facades::glass, 3.0, STOREY),
            Self::ShopFront => facade(facades::shops, 5.0, 4.2),
        }
    }

    /// What is behind its windows.
    fn rooms(self) -> Option<Rooms> {
        match self {
            Self::StuccoFront | Self::ShutteredFront | Self::BrickFront | Self::FlatsFront => {
                Some(Rooms::HOMES)
            }
            Self::RibbonFront | Self::PierFront | Self::GlassFront => Some(Rooms::OFFICES),
            Self::ShopFront => Some(Rooms::SHOPS),
            _ => None,
        }
    }

    /// The surface's material, without its textures.
    pub(crate) fn bare_material<T>(self) -> Material<T> {
        let mut material = Material::default();
        if let Shading::Plain { roughness, metallic } = self.recipe().0 {
            (material.roughness, material.metallic) = (roughness, metallic);
        }
        match self {
            Self::Sprays => material.alpha_mode = AlphaMode::Mask(0.5),
            Self::Bulb => material.emission = vec3(6.0, 4.6, 2.6),
            Self::TailLight => material.emission = vec3(2.0, 0.03, 0.02),
            Self::Flame => material.emission = vec3(4.0, 1.3, 0.15),
            Self::Paper => material.unlit = true,
            _ => {}
        }
        material
    }

    /// Adds its material and images to a scene.
    pub(super) fn add_to(self, scene: &mut Scene, hour: Hour) -> Result<MaterialId, InputError> {
        let material = self.material(scene, hour)?;
        scene.add_material(material)
    }

    /// Adds its images to a scene, and returns the material that shows them.
    pub(crate) fn material(
        self,
        scene: &mut Scene,
        hour: Hour,
    ) -> Result<Material<ImageId>, InputError> {
        let mut material = self.bare_material();
        match self.recipe().0 {
            Shading::Plain { .. } => {}
            Shading::Painted(paint) => {
                let canvas = paint();
                let color = scene.add_image(canvas.color_image()?);
                material.set_texture(TextureSlot::BaseColor, TextureUse::new(color));
                if let Some(rooms) = self.rooms().filter(|_| hour == Hour::Night) {
                    let mut glow = TextureUse::new(scene.add_image(rooms.glow_image(&canvas)?));
                    glow.uv_transform =
                        Affine2::from_scale(Vec2::splat(1.0 / rooms.repeats as f32));
                    material.set_texture(TextureSlot::Emission, glow);
                    material.emission = Vec3::splat(1.7);
                }
                if let Some(finish) = canvas.uniform_finish() {
                    (material.roughness, material.metallic) = (finish.roughness, finish.metallic);
                } else {
                    let finish = scene.add_image(canvas.finish_image()?);
                    material.set_texture(TextureSlot::MetallicRoughness, TextureUse::new(finish));
                }
            }
        }
        Ok(material)
    }
}

/// A surface and its tint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Paint {
    pub surface: Surface,
    /// The tint, in linear RGB.
    pub color: Vec3,
}

impl Paint {
    /// The same paint, lighter or darker.
    pub(crate) fn shaded(self, factor: f32) -> Self {
        Self { color: (self.color * factor).min(Vec3::ONE), ..self }
    }
}
