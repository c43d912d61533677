//! A validated GPU with a scene and a renderer, which must be clean when the test ends.

use std::path::Path;

use farfield_core::file::World;
use farfield_core::stream::WorldId;
use farfield_core::{Camera, Placement};
use farfield_jobs::Jobs;
use farfield_vk::{
    DeviceProfile, FrameStats, Gpu, GpuOptions, Offscreen, OptionalFeature, RenderOptions,
    Renderer, Scene,
};
use glam::{DVec3, UVec2};
use image::RgbaImage;

pub(crate) const SIZE: UVec2 = UVec2::new(128, 96);

pub(crate) fn camera(eye: [f64; 3], target: [f64; 3]) -> Camera {
    Camera::looking_at(eye.into(), target.into(), SIZE)
}

/// The pixel where a perspective camera of 60° sees a point.
pub(crate) fn pixel_of(camera: &Camera, point: [f64; 3]) -> UVec2 {
    let seen = camera.orientation.inverse() * (DVec3::from(point) - camera.eye).as_vec3();
    let from_middle = seen.truncate() / -seen.z / 30_f32.to_radians().tan() * SIZE.y as f32 / 2.0;
    assert!(
        seen.z < 0.0 && from_middle.abs().cmplt(SIZE.as_vec2() / 2.0).all(),
        "{point:?} is out of view"
    );
    (SIZE.as_vec2() / 2.0 + from_middle.with_y(-from_middle.y)).as_uvec2()
}

/// The options of the tests' GPU. `FARFIELD_TEST_DEVICE` may list, with commas between them, a
/// profile such as `apple`, features to leave out such as `no-indirect-count`, `anisotropy` to force
/// it, and `gpu=NAME`.
pub(crate) fn validated() -> GpuOptions {
    let mut options = GpuOptions::default();
    options.validate = true;
    let wishes = std::env::var("FARFIELD_TEST_DEVICE").unwrap_or_default();
    for wish in wishes.split(',').filter(|wish| !wish.is_empty()) {
        if let Some(&profile) = DeviceProfile::ALL.iter().find(|it| it.to_string() == wish) {
            options.profile = Some(profile);
        } else if let Some(it) = OptionalFeature::ALL.iter().find(|it| format!("no-{it}") == wish) {
            options.disabled_features.push(*it);
        } else if wish == "anisotropy" {
            options.force_anisotropy = true;
        } else if let Some(name) = wish.strip_prefix("gpu=") {
            options.device = Some(name.into());
        } else {
            panic!("FARFIELD_TEST_DEVICE has the unknown word {wish:?}");
        }
    }
    options
}

pub(crate) fn small_shadows() -> RenderOptions {
    let mut options = RenderOptions::default();
    (options.shadow_map_size, options.compile_ahead) = (256, Some(false));
    options
}

pub(crate) struct Studio {
    pub(crate) gpu: Gpu,
    pub(crate) scene: Scene,
    pub(crate) renderer: Renderer,
    pub(crate) target: Offscreen,
}

impl Studio {
    pub(crate) fn empty(options: &GpuOptions) -> Self {
        Self::on_threads(options, 2)
    }

    pub(crate) fn on_threads(options: &GpuOptions, threads: usize) -> Self {
        let (gpu, jobs) = (Gpu::new(options).unwrap(), Jobs::new(threads));
        Self {
            scene: Scene::new(&gpu, &jobs).unwrap(),
            renderer: Renderer::new(&gpu, &jobs, small_shadows()).unwrap(),
            target: Offscreen::new(&gpu, SIZE).unwrap(),
            gpu,
        }
    }

    pub(crate) fn of(world: World) -> Self {
        let mut studio = Self::empty(&validated());
        studio.scene.add_world(world, Placement::default()).unwrap();
        studio
    }

    /// The id of the scene's first world.
    pub(crate) fn world(&self) -> WorldId {
        self.scene.streamer().worlds().next().unwrap().id()
    }

    /// Changes the renderer's options.
    pub(crate) fn set(&mut self, change: impl FnOnce(&mut RenderOptions)) {
        let mut options = *self.renderer.options();
        change(&mut options);
        self.renderer.set_options(options).unwrap();
    }

    /// Streams for one frame and starts to draw it.
    pub(crate) fn step(&mut self, camera: &Camera) {
        self.scene.wait_for_reads();
        self.scene.update(&[*camera], 1.0 / 60.0).unwrap();
        self.renderer.render(&self.scene, camera, &mut self.target).unwrap();
    }

    /// The frame once streaming has settled.
    pub(crate) fn shoot(&mut self, camera: &Camera) -> Picture {
        self.scene.settle(&[*camera]).unwrap();
        self.step(camera);
        self.picture(camera)
    }

    /// The last frame.
    pub(crate) fn picture(&mut self, camera: &Camera) -> Picture {
        let image =
            RgbaImage::from_raw(SIZE.x, SIZE.y, self.target.read_pixels().unwrap()).unwrap();
        let name = std::thread::current().name().unwrap().replace("::", "-");
        image.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name + ".png")).unwrap();
        Picture { image, camera: *camera, stats: self.renderer.finish().unwrap().unwrap().clone() }
    }

    /// Checks that nothing is left allocated, and that the layers had nothing to say.
    pub(crate) fn close(self) {
        let Self { gpu, scene, renderer, target } = self;
        drop((scene, renderer, target));
        assert_eq!(gpu.close().unwrap(), Vec::<String>::new());
    }
}

pub(crate) struct Picture {
    pub(crate) image: RgbaImage,
    camera: Camera,
    pub(crate) stats: FrameStats,
}

impl Picture {
    pub(crate) fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let [r, g, b, _] = self.image.get_pixel(x, y).0;
        [r, g, b]
    }

    pub(crate) fn at(&self, point: [f64; 3]) -> [u8; 3] {
        let pixel = pixel_of(&self.camera, point);
        self.pixel(pixel.x, pixel.y)
    }

    /// The mean difference from another picture over all channels, out of 255.
    pub(crate) fn mean_difference(&self, other: &Self) -> f32 {
        let pairs = self.image.iter().zip(other.image.iter());
        pairs.map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / (3 * SIZE.x * SIZE.y) as f32
    }

    /// How many pixels differ visibly from another picture's.
    pub(crate) fn differences(&self, other: &Self) -> usize {
        let pairs = self.image.pixels().zip(other.image.pixels());
        pairs.filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 8)).count()
    }
}

#[track_caller]
pub(crate) fn assert_color(found: [u8; 3], expected: [u8; 3]) {
    assert!(
        (0..3).all(|at| found[at].abs_diff(expected[at]) <= 2),
        "{found:?} is not {expected:?}"
    );
}
