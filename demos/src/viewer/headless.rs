//! Draws frames with no window, in fixed steps, so that runs repeat.

use std::path::Path;

use farfield_jobs::Jobs;
use farfield_vk::{Gpu, Offscreen};
use image::RgbaImage;

use super::run::{Run, read_picture, save_png};
use super::{Demo, Simulations, ViewArgs};

const STEP_SECONDS: f32 = 1.0 / 60.0;
const TOUR_FRAMES: u32 = 240;

/// The last frame of a run.
pub(crate) struct LastFrame {
    pub(crate) picture: RgbaImage,
    pub(crate) triangles: u64,
}

/// Draws all the frames, and saves the last as `screenshot`.
pub(super) fn draw(
    demo: &Demo,
    simulations: Simulations,
    args: &ViewArgs,
    jobs: &Jobs,
    screenshot: Option<&Path>,
) -> anyhow::Result<LastFrame> {
    let mut run = Run::new(Gpu::new(&args.gpu_options())?, demo, simulations, args, jobs)?;
    let mut target = Offscreen::new(&run.gpu, args.size)?;
    let (framing, fixed_pose) = (&demo.framing, demo.fixed_pose(args));
    let frames = args.frames.unwrap_or(if args.tour { TOUR_FRAMES } else { demo.headless_frames });
    // So few frames would otherwise be drawn before anything has loaded.
    let settle = args.settle || frames <= demo.headless_frames;

    for frame in 0..frames {
        let progress = if frames == 1 {
            framing.still_frame()
        } else {
            f64::from(frame) / f64::from(frames - 1)
        };
        let camera = framing
            .camera(fixed_pose.unwrap_or_else(|| framing.tour(progress, args.size)), args.size);
        let is_settled = settle && frame + 1 == frames;
        if is_settled {
            run.settle(&camera)?;
        }
        run.scene.wait_for_reads();
        run.progress = Some(f64::from(frame + 1) / f64::from(frames));
        run.frame(&camera, STEP_SECONDS, (&mut target).into(), None)?;
        if is_settled {
            run.converge(&camera, &mut target)?;
        }
    }
    let picture = read_picture(&mut target)?;
    if let Some(path) = screenshot {
        save_png(&picture, path)?;
    }
    drop(target);
    Ok(LastFrame { picture, triangles: run.finish()? })
}
