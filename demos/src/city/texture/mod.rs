//! The town's textures, and the canvas that they are painted on. All of them tile.

pub(super) mod facades;
pub(super) mod grains;
pub(super) mod roads;
pub(super) mod rooms;

use std::ops::Range;

use farfield_bake::{Image, InputError};
use farfield_core::glam::{IVec2, Vec3, Vec4};

use super::noise;

/// The channels of `0xRRGGBB`, from 0 to 1.
pub(crate) fn rgb(color: u32) -> Vec3 {
    let [_, red, green, blue] = color.to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}

/// How a texel reflects.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Finish {
    pub roughness: f32,
    pub metallic: f32,
}

#[derive(Clone, Copy)]
struct Ink {
    /// The colour, in sRGB.
    color: Vec3,
    alpha: f32,
    finish: Finish,
}

impl Ink {
    fn matte(color: u32) -> Self {
        Self { color: rgb(color), alpha: 1.0, finish: Finish { roughness: 0.9, metallic: 0.0 } }
    }

    fn glass(color: u32, metallic: f32) -> Self {
        Self { color: rgb(color), alpha: 1.0, finish: Finish { roughness: 0.2, metallic } }
    }

    fn shaded(self, factor: f32) -> Self {
        Self { color: self.color * factor, ..self }
    }
}

/// A square picture, with y down. What is drawn past one edge comes in at the other.
pub(super) struct Canvas {
    side: i32,
    texels: Vec<Ink>,
    /// The point from which drawing counts its coordinates.
    origin: IVec2,
}

impl Canvas {
    fn new(side: i32, ink: Ink) -> Self {
        Self { side, texels: vec![ink; (side * side) as usize], origin: IVec2::ZERO }
    }

    fn edit(&mut self, xs: Range<i32>, ys: Range<i32>, mut edit: impl FnMut(IVec2, &mut Ink)) {
        for at in ys.flat_map(|y| xs.clone().map(move |x| IVec2::new(x, y))) {
            let wrapped = (self.origin + at).rem_euclid(IVec2::splat(self.side));
            edit(at, &mut self.texels[(wrapped.y * self.side + wrapped.x) as usize]);
        }
    }

    fn fill(&mut self, xs: Range<i32>, ys: Range<i32>, ink: Ink) {
        self.edit(xs, ys, |_, texel| *texel = ink);
    }

    fn shade(&mut self, xs: Range<i32>, ys: Range<i32>, factor: f32) {
        self.edit(xs, ys, |_, texel| texel.color *= factor);
    }

    /// Shades by `top` in the first row, passing evenly to `bottom` in the last.
    fn fade(&mut self, xs: Range<i32>, ys: Range<i32>, top: f32, bottom: f32) {
        let (start, slope) = (ys.start, (bottom - top) / ys.len() as f32);
        self.edit(xs, ys, |at, texel| texel.color *= top + slope * (at.y - start) as f32);
    }

    /// Varies each channel by up to `strength`, in so many patches across and down.
    fn mottle(&mut self, patches: [i32; 2], strength: Vec3) {
        let patches = IVec2::from(patches);
        let scale = patches.as_vec2() / self.side as f32;
        self.edit(0..self.side, 0..self.side, |at, texel| {
            let noise = noise::tiled(at.as_vec2() * scale, patches, patches.x as u64);
            texel.color *= 1.0 + strength * (2.0 * noise - 1.0);
        });
    }

    /// Adds stains, blotches and grit.
    fn weather(&mut self, strength: f32) {
        for patches in [5, 23, self.side / 2] {
            self.mottle([patches; 2], Vec3::splat(strength));
        }
    }

    /// Lays staggered courses of blocks whose shades vary by `spread`, with `joint` as the shade of
    /// the gaps.
    fn bond(&mut self, block: IVec2, spread: f32, joint: f32) {
        let counts = self.side / block;
        self.edit(0..self.side, 0..self.side, |at, texel| {
            let at = at + IVec2::X * (at.y / block.y % 2 * block.x / 2);
            let shade = 1.0 - spread * noise::white(at / block % counts, 1);
            texel.color *= if (at % block).min_element() == 0 { joint } else { shade };
        });
    }

    /// The finish, if all texels have the same.
    pub(super) fn uniform_finish(&self) -> Option<Finish> {
        let first = self.texels[0].finish;
        self.texels.iter().all(|texel| texel.finish == first).then_some(first)
    }

    pub(super) fn color_image(&self) -> Result<Image, InputError> {
        self.image(1, |ink| ink.color.extend(ink.alpha))
    }

    /// Roughness and metalness, at half the size.
    pub(super) fn finish_image(&self) -> Result<Image, InputError> {
        self.image(2, |ink| Vec4::new(1.0, ink.finish.roughness, ink.finish.metallic, 1.0))
    }

    fn image(&self, step: usize, channels: fn(&Ink) -> Vec4) -> Result<Image, InputError> {
        let rows = self.texels.chunks(self.side as usize).step_by(step);
        let texels = rows.flat_map(|row| row.iter().step_by(step));
        let bytes = texels.map(|ink| channels(ink).to_array().map(|x| (x * 255.0) as u8));
        let side = self.side as u32 / step as u32;
        Image::new(side, side, bytes.collect())
    }
}
