//! The fog of war: a coarse texture over the land, which is clear where the player's soldiers see.

use std::time::Duration;

use farfield_core::glam::{DVec2, DVec3, UVec2, dvec3};
use farfield_jobs::Jobs;
use farfield_vk::{FogOfWar, Gpu, GpuTexture, Scene, TexelFormat};

use super::content::LAND_SIDE;
use super::game::Game;
use super::navigation::ground;

const TEXELS: u32 = 128;
/// How long the fog takes to lift or to fall.
const FADE: Duration = Duration::from_millis(500);

pub(super) struct Fog {
    texture: GpuTexture,
    /// The place of each texel, at the height of a soldier's eyes.
    points: Vec<DVec3>,
    is_seen: Vec<bool>,
    cover: Vec<u8>,
    /// The game's step and the scene's time at the last update.
    last: Option<(u32, Duration)>,
}

impl Fog {
    pub(super) fn new(
        game: &Game,
        scene: &mut Scene,
        gpu: &Gpu,
        jobs: &Jobs,
    ) -> anyhow::Result<Self> {
        let cover = vec![255; (TEXELS * TEXELS) as usize];
        let texture = GpuTexture::new(gpu, UVec2::splat(TEXELS), TexelFormat::R8, &cover)?;
        let corner = DVec2::splat(LAND_SIDE / 2.0);
        let mut fog = FogOfWar::new(texture.clone(), -corner, corner);
        fog.color = [14, 18, 32, 185];
        scene.marks.fog = Some(fog);

        let metres = |texel: u32| ((f64::from(texel) + 0.5) / f64::from(TEXELS) - 0.5) * LAND_SIDE;
        let points = jobs.map(&Vec::from_iter(0..TEXELS * TEXELS), |texel| {
            let point = dvec3(metres(texel % TEXELS), 0.0, metres(texel / TEXELS));
            ground(&game.collision, point).map_or(0.0, |foot| foot.y.max(0.0)) * DVec3::Y
                + point.with_y(1.7)
        });
        Ok(Self { texture, points, is_seen: Vec::new(), cover, last: None })
    }

    /// Makes the next update show what is seen at once.
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    pub(super) fn update(&mut self, game: &Game, now: Duration, jobs: &Jobs) -> anyhow::Result<()> {
        let last = self.last.replace((game.state.step, now));
        if last.is_none_or(|(step, _)| step != game.state.step) {
            self.is_seen = jobs.map(&self.points, |&point| game.sees(point));
        }
        let faded = last.map_or(1.0, |(_, then)| (now - then).div_duration_f32(FADE));
        let change = (255.0 * faded).ceil() as u8;
        for (cover, &is_seen) in self.cover.iter_mut().zip(&self.is_seen) {
            *cover =
                if is_seen { cover.saturating_sub(change) } else { cover.saturating_add(change) };
        }
        Ok(self.texture.write(&self.cover)?)
    }
}
