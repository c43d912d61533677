//! `farfield self-test`: draws a small town in every way, and checks pictures that must be known
//! or agree. It runs under the validation layers if they are installed.

use anyhow::{Context, ensure};
use farfield_core::crowd::{Crowd, Spawn};
use farfield_core::file::World;
use farfield_core::glam::{DVec3, UVec2, Vec3};
use farfield_core::light::{Light, LightingPath};
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{
    Error, Gpu, GpuOptions, Offscreen, Picked, PixelLights, RenderOptions, Renderer, Scene, Shadows,
};

use crate::device_args::DeviceArgs;
use crate::horde::Breed;
use crate::output::{counted, print};
use crate::{bench, city};

const SIZE: UVec2 = UVec2::new(160, 120);
const TOWN_OBJECTS: u32 = 150;
/// A unit hovers here, with the town behind it.
const UNIT: Vec3 = Vec3::new(0.0, 40.0, 60.0);
/// The most validation messages that are printed. One fault often repeats in every frame.
const MOST_MESSAGES: usize = 20;

/// A change of options after which the picture must be nearly the same.
struct Variant {
    name: &'static str,
    change: fn(&mut RenderOptions),
    /// The largest mean difference from the forward path's picture, out of 255.
    tolerance: f32,
}

const VARIANTS: [Variant; 6] = [
    Variant { name: "deferred", change: |it| it.path = LightingPath::Deferred, tolerance: 1.0 },
    Variant { name: "prepass", change: |it| it.path = LightingPath::PrePass, tolerance: 1.0 },
    Variant { name: "vertex-lit", change: |it| it.path = LightingPath::VertexLit, tolerance: 16.0 },
    Variant { name: "multisampling", change: |it| it.msaa = true, tolerance: 6.0 },
    Variant { name: "occlusion culling", change: |it| it.occlusion = true, tolerance: 0.5 },
    Variant { name: "screen shadows", change: |it| it.shadows = Shadows::Screen, tolerance: 2.0 },
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let (gpu, jobs) = (open(self.device.options())?, Jobs::default());
        let mut failures = 0;
        let mut check = |name: &str, outcome: anyhow::Result<String>| {
            failures += u64::from(outcome.is_err());
            match outcome {
                Ok(found) => print(format_args!("ok     {name}: {found}")),
                Err(error) => print(format_args!("FAILED {name}: {error:#}")),
            }
        };

        let mut studio = Studio::new(&gpu, &jobs)?;
        check("sky", studio.plain_sky())?;
        let town = bench::baked(&city::generate(TOWN_OBJECTS, 1)?, &jobs)?;
        studio.populate(town, &jobs)?;
        let forward = studio.draw(|_| {})?;
        check("forward", studio.picks())?;
        for Variant { name, change, tolerance } in VARIANTS {
            let compared = studio.draw(change).and_then(|it| compare(&it, &forward, tolerance));
            check(name, compared)?;
        }
        drop(studio);

        let messages = gpu.close()?;
        messages.iter().take(MOST_MESSAGES).try_for_each(print)?;
        let said = counted(messages.len() as u64, "validation message");
        let failed = counted(failures, "check");
        ensure!(failures == 0 && messages.is_empty(), "{failed} failed, with {said}");
        print("All checks passed.")
    }
}

/// Opens the device with validation, or without if the layers are missing.
fn open(mut options: GpuOptions) -> anyhow::Result<Gpu> {
    options.validate = true;
    let (gpu, how) = match Gpu::new(&options) {
        Err(missing @ Error::NoValidationLayers) => {
            options.validate = false;
            (Gpu::new(&options)?, format!("without validation, because {missing}"))
        }
        opened => (opened?, "under validation".into()),
    };
    print(format_args!("Testing {} {how}.", gpu.name()))?;
    if let Some(room) = gpu.memory_budget() {
        let [used, budget] = [room.usage_bytes, room.budget_bytes].map(|bytes| bytes >> 20);
        print(format_args!("Its memory budget is {budget} MiB, of which {used} are in use."))?;
    }
    Ok(gpu)
}

struct Studio {
    scene: Scene,
    renderer: Renderer,
    picture: Offscreen,
    camera: Camera,
}

impl Studio {
    fn new(gpu: &Gpu, jobs: &Jobs) -> anyhow::Result<Self> {
        let chest = (UNIT + Vec3::Y).as_dvec3();
        Ok(Self {
            scene: Scene::new(gpu, jobs)?,
            renderer: Renderer::new(gpu, jobs, RenderOptions::default())?,
            picture: Offscreen::new(gpu, SIZE)?,
            camera: Camera::looking_at(chest + DVec3::new(0.0, 3.0, 4.0), chest, SIZE),
        })
    }

    fn populate(&mut self, town: World, jobs: &Jobs) -> anyhow::Result<()> {
        self.scene.add_world(town, Placement::default())?;
        self.scene.crowd = Crowd::new();
        let orc = self.scene.crowd.add_character(Breed::Orc.character(jobs)?)?;
        self.scene.crowd.spawn(Spawn::new(orc, UNIT))?;
        self.scene.lights.extend(
            [(-25.0, Vec3::X), (25.0, Vec3::Z)]
                .map(|(x, color)| Light::point(DVec3::new(x, 12.0, 15.0), color * 400.0, 40.0)),
        );
        Ok(())
    }

    fn draw(&mut self, change: fn(&mut RenderOptions)) -> anyhow::Result<Vec<u8>> {
        let mut options = RenderOptions::default();
        (options.pixel_lights, options.shadow_map_size) = (PixelLights::All, 512);
        change(&mut options);
        self.renderer.set_options(options)?;
        self.scene.settle(&[self.camera])?;
        // The second frame builds on what the first has left.
        for _ in 0..2 {
            self.renderer.render(&self.scene, &self.camera, &mut self.picture)?;
        }
        Ok(self.picture.read_pixels()?)
    }

    /// Half of full red is 188 in sRGB.
    fn plain_sky(&mut self) -> anyhow::Result<String> {
        let (daylight, air) = (self.scene.environment, &mut self.scene.environment);
        [air.zenith_color, air.horizon_color, air.ground_color] = [Vec3::X / 2.0; 3];
        air.sun_color = Vec3::ZERO;
        let pixels = self.draw(|_| {});
        self.scene.environment = daylight;
        compare(&pixels?, &[188, 0, 0, 255].repeat(SIZE.element_product() as usize), 0.5)
    }

    /// The unit must be in the middle of the picture, and the town below it.
    fn picks(&mut self) -> anyhow::Result<String> {
        self.renderer.pick(SIZE / 2);
        self.renderer.pick(UVec2::new(SIZE.x / 2, SIZE.y - 1));
        self.draw(|_| {})?;
        let triangles = self.renderer.finish()?.context("no frame was drawn")?.triangles;
        let picks = self.renderer.take_picks(&self.scene);
        let is_right = matches!(picks[..], [(_, Picked::Unit { .. }), (_, Picked::Object { .. })]);
        ensure!(is_right, "a unit and an object should be picked, not {picks:?}");
        Ok(format!(
            "{}, with the unit and the town in their places",
            counted(triangles, "triangle")
        ))
    }
}

fn compare(found: &[u8], expected: &[u8], tolerance: f32) -> anyhow::Result<String> {
    let sum: u32 = found.iter().zip(expected).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
    let mean = sum as f32 / (3 * SIZE.element_product()) as f32;
    let verdict = format!("differs by {mean:.2} of 255, and may by {tolerance}");
    ensure!(mean <= tolerance, verdict);
    Ok(verdict)
}
