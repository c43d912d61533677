//! The view options, which every program that draws shares.

use std::path::PathBuf;

use clap::value_parser;
use farfield_core::glam::{DVec3, UVec2};
use farfield_jobs::Jobs;
use farfield_vk::PresentMode;

use crate::device_args::DeviceArgs;
use crate::usage::{by_name, output_file};

/// Farther from the origin than this, in metres, a position is no longer good to a millimetre.
const FARTHEST: f64 = 1e12;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "View options", after_help = super::help::text())]
pub(crate) struct ViewArgs {
    /// Draw without a window, in fixed steps of 1/60 s
    #[arg(long)]
    pub(super) headless: bool,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub(super) size: UVec2,
    /// Stop after this many frames [headless default: 1, settled; 240 with --tour]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(super) frames: Option<u32>,
    /// The threads that share the work [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where the camera is, in metres
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    pub(super) eye: Option<DVec3>,
    /// What the camera looks at
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    pub(super) target: Option<DVec3>,
    /// Fly from street level to an overview
    #[arg(long, conflicts_with_all = ["eye", "target"])]
    pub(super) tour: bool,
    /// Finish streaming and cross-fades before the last frame
    #[arg(long)]
    pub(super) settle: bool,
    /// Save the last frame
    #[arg(long, value_name = "F.png", value_parser = output_file())]
    pub(super) screenshot: Option<PathBuf>,
    /// Save the statistics of the last frame and of the run
    #[arg(long, value_name = "F.json", value_parser = output_file())]
    pub(super) stats: Option<PathBuf>,
    /// Draw the source meshes only, with no proxies and no LOD
    #[arg(long)]
    pub(crate) full_detail: bool,
    /// The streaming budget in MiB
    #[arg(long, value_name = "N", default_value_t = 1024)]
    pub(super) budget_mb: u32,
    /// Also draw the objects and units that others hide
    #[arg(long)]
    pub(super) no_occlusion: bool,
    /// Switch between levels of detail at once
    #[arg(long)]
    pub(super) no_cross_fade: bool,
    /// Draw every unit as a mesh in every pass, with no splats and no kept shadows
    #[arg(long)]
    pub(super) plain_crowd: bool,
    /// Load every texture with all its mipmaps, however far away it is
    #[arg(long)]
    pub(super) no_mipmap_streaming: bool,
    /// Start with the window's overlay hidden; Tab shows it
    #[arg(long)]
    pub(super) no_overlay: bool,
    /// Run the Vulkan validation layers, and fail on any message
    #[arg(long)]
    pub(super) validate: bool,
    /// When a window shows a frame: in step with the display, the newest in step, or at once
    #[arg(long, value_name = "MODE", default_value_t, value_parser = by_name(PresentMode::ALL))]
    pub(super) present: PresentMode,
    #[command(flatten)]
    pub(super) device: DeviceArgs,
    #[command(flatten)]
    pub(super) hiding: super::hiding::HidingArgs,
    #[command(flatten)]
    pub(super) lighting: super::lighting::LightingArgs,
}

impl ViewArgs {
    /// The threads that were asked for.
    pub(crate) fn jobs(&self) -> Jobs {
        self.threads.map_or_else(Jobs::default, |threads| Jobs::new(threads.into()))
    }

    /// The same view at full detail, with all of it loaded, and with no files written.
    pub(crate) fn reference(&self) -> Self {
        Self {
            full_detail: true,
            plain_crowd: true,
            settle: true,
            budget_mb: u32::MAX,
            screenshot: None,
            stats: None,
            ..self.clone()
        }
    }
}

pub(crate) fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=16_384).contains(side));
    let sides = text.split_once(['x', 'X']).and_then(|(x, y)| Some(UVec2::new(side(x)?, side(y)?)));
    sides.ok_or("expected a width and a height from 1 to 16384, such as 1280x720")
}

pub(crate) fn point(text: &str) -> Result<DVec3, &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|x: &f64| x.abs() <= FARTHEST);
    match text.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err("expected three numbers within ±1e12, such as -20,1.8,40"),
    }
}
