//! The light behind a facade's windows at night.

use farfield_bake::{Image, InputError};
use farfield_core::glam::{IVec2, Vec3, ivec2};

use super::facades::BAYS;
use super::{Canvas, rgb};
use crate::city::noise::white;

/// How the rooms of a kind of building are lit.
#[derive(Clone, Copy)]
pub(in crate::city) struct Rooms {
    /// How many copies of the facade's texture fit along each side of the glow texture, which
    /// therefore repeats less often.
    pub repeats: i32,
    /// The share of rooms that are lit.
    lit: f32,
    /// The number of adjacent bays that are lit together.
    bays: i32,
    /// The share of a storey's height, from its ceiling, in which glass lets light through.
    clear: f32,
    /// The colours of the lamps, in sRGB.
    lamps: [u32; 4],
}

impl Rooms {
    pub(in crate::city) const HOMES: Self = Self {
        repeats: 4,
        lit: 0.36,
        bays: 1,
        clear: 1.0,
        lamps: [0xffc070, 0xffb058, 0xffd898, 0xe8a868],
    };
    pub(in crate::city) const OFFICES: Self = Self {
        repeats: 4,
        lit: 0.3,
        bays: 2,
        clear: 0.74,
        lamps: [0xf8d090, 0xf0b870, 0xa0bcd8, 0xe8c898],
    };
    pub(in crate::city) const SHOPS: Self = Self {
        repeats: 1,
        lit: 0.7,
        bays: 1,
        clear: 1.0,
        lamps: [0xffd8a0, 0xffc890, 0xf8e8c0, 0xffb8a0],
    };

    /// What shines through the glass of a facade. It is as large as the facade's own image.
    pub(in crate::city) fn glow_image(self, facade: &Canvas) -> Result<Image, InputError> {
        let (side, bay) = (facade.side, facade.side / BAYS);
        let through = |at: IVec2| {
            let ink = facade.texels[(at.y % side * side + at.x % side) as usize];
            let height = (at.y % bay) as f32 / bay as f32;
            let is_clear = ink.finish.roughness < 0.5 && height < self.clear;
            // Curtains and goods catch the light, which comes from the ceiling.
            let caught =
                if ink.finish.metallic == 0.0 { 0.3 + ink.color } else { Vec3::splat(0.8) };
            if is_clear { caught * (1.1 - 0.35 * height) } else { Vec3::ZERO }
        };
        let texel = |at: IVec2| {
            let (first, count) = (at * self.repeats, self.repeats * self.repeats);
            let room = first / ivec2(bay * self.bays, bay);
            // Some floors are busier than others.
            if white(room, 11) > self.lit * (0.4 + 1.2 * white(room.with_x(0), 12)) {
                return [0, 0, 0, 255];
            }
            let lamp = rgb(self.lamps[(white(room, 13) * 4.0) as usize]);
            let samples = (0..count).map(|at| first + ivec2(at % self.repeats, at / self.repeats));
            let glow = samples.map(through).sum::<Vec3>() / count as f32;
            let glow = glow * lamp * (0.55 + 0.55 * white(room, 14));
            glow.extend(1.0).to_array().map(|channel| (channel * 255.0) as u8)
        };
        let texels = (0..side * side).map(|at| texel(ivec2(at % side, at / side)));
        Image::new(side as u32, side as u32, texels.collect())
    }
}
