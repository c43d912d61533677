//! Draws frames to a window, and lets the user steer.

use std::time::{Duration, Instant};

use farfield_core::glam::UVec2;
use farfield_jobs::Jobs;
use farfield_vk::Offscreen;
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

use super::controls::{Controls, HELP};
use super::run::{Run, save_png};
use super::surface::Surface;
use super::switches;
use super::tour::Pose;
use super::{Actions, Show, ViewArgs};

/// How long the tour takes each way, unless it is to fit a number of frames.
const TOUR_SECONDS: f64 = 60.0;
/// After a stall the camera moves on by this much at most.
const LONGEST_STEP_SECONDS: f64 = 0.5;
const TITLE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) fn show(
    events: EventLoop<()>,
    show: &Show,
    actions: Actions,
    args: &ViewArgs,
    jobs: &Jobs,
) -> anyhow::Result<()> {
    let mut app = App { show, actions, args, jobs, viewer: None, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome
}

struct App<'a> {
    show: &'a Show,
    /// Until the viewer opens.
    actions: Actions,
    args: &'a ViewArgs,
    jobs: &'a Jobs,
    viewer: Option<Viewer<'a>>,
    outcome: anyhow::Result<()>,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match Viewer::open(
            events,
            self.show,
            std::mem::take(&mut self.actions),
            self.args,
            self.jobs,
        ) {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => {
                self.outcome = Err(error);
                events.exit();
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        let outcome = viewer.handle(&event);
        if let Some(viewer) = self.viewer.take_if(|viewer| viewer.done || outcome.is_err()) {
            self.outcome = outcome.and_then(|()| viewer.close());
            events.exit();
        }
    }
}

struct Viewer<'a> {
    show: &'a Show,
    args: &'a ViewArgs,
    run: Run<'a>,
    surface: Surface,
    controls: Controls,
    pose: Pose,
    /// Of the last frame.
    size: UVec2,
    /// While the camera is on the tour, how many times it has flown its length.
    toured: Option<f64>,
    frames: u32,
    last_frame: Instant,
    /// When the title was last set, and the frames until then.
    titled: (Instant, u32),
    done: bool,
}

impl<'a> Viewer<'a> {
    fn open(
        events: &ActiveEventLoop,
        show: &'a Show,
        actions: Actions,
        args: &'a ViewArgs,
        jobs: &'a Jobs,
    ) -> anyhow::Result<Self> {
        let size = PhysicalSize::new(args.size.x, args.size.y);
        let window = events.create_window(
            Window::default_attributes().with_title(&show.title).with_inner_size(size),
        )?;

        let (gpu, surface) = Surface::open(window, &args.gpu_options())?;
        eprintln!("Drawing with {}.\n{HELP}", gpu.name());
        let (stage, fixed_pose) = (&show.stage, show.fixed_pose(args));
        Ok(Self {
            show,
            args,
            run: Run::new(gpu, show, actions, args, jobs)?,
            surface,
            controls: Controls::default(),
            pose: fixed_pose.unwrap_or_else(|| stage.tour(0.0, args.size)),
            size: args.size,
            toured: fixed_pose.is_none().then_some(0.0),
            frames: 0,
            last_frame: Instant::now(),
            titled: (Instant::now(), 0),
            done: false,
        })
    }

    fn handle(&mut self, event: &WindowEvent) -> anyhow::Result<()> {
        self.controls.handle(event);
        match event {
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::Resized(size) => self.surface.resize(*size),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.done = true,
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                ..
            } if state.is_pressed() => {
                self.done |= *key == KeyCode::Escape;
                self.toured = self.toured.or((*key == KeyCode::KeyT).then_some(0.0));
                let renderer = &mut self.run.renderer;
                renderer.set_options(switches::press(*key, *renderer.options()))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// A window with no area asks for no further frame, and sleeps until it is resized.
    fn draw(&mut self) -> anyhow::Result<()> {
        let size = self.surface.swapchain.size();
        if size.min_element() == 0 {
            return Ok(());
        }
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let seconds = elapsed.as_secs_f64().min(LONGEST_STEP_SECONDS);
        (self.size, self.frames) = (size, self.frames + 1);
        self.done = Some(self.frames) == self.args.frames;
        self.move_camera(seconds);

        let camera = self.show.stage.camera(self.pose, size);
        if self.done && self.args.settle {
            self.run.scene.settle(&[camera])?;
        }
        self.surface.window.pre_present_notify();
        self.run.frame(&camera, seconds as f32, (&mut self.surface.swapchain).into())?;
        self.update_title();
        self.surface.window.request_redraw();
        Ok(())
    }

    fn move_camera(&mut self, seconds: f64) {
        if let Some(pose) = self.controls.steer(self.pose, seconds, &self.show.stage) {
            (self.pose, self.toured) = (pose, None);
        } else if let Some(toured) = &mut self.toured {
            *toured +=
                self.args.frames.map_or(seconds / TOUR_SECONDS, |frames| 1.0 / f64::from(frames));
            let there_and_back = 1.0 - (*toured % 2.0 - 1.0).abs();
            self.pose = self.show.stage.tour(there_and_back, self.size);
        }
    }

    fn update_title(&mut self) {
        let elapsed = self.titled.0.elapsed();
        let Some(frame) = self.run.last_finished().filter(|_| elapsed >= TITLE_INTERVAL) else {
            return;
        };
        let units = match frame.units_visible {
            0 => String::new(),
            count => format!("{} units, ", indicatif::HumanCount(count.into())),
        };
        self.surface.window.set_title(&format!(
            "{} - {} - {:.0} fps, {units}{:.2} M triangles, {} MiB - {}",
            self.show.title,
            switches::describe(self.run.renderer.options(), frame),
            f64::from(self.frames - self.titled.1) / elapsed.as_secs_f64(),
            frame.triangles as f64 / 1e6,
            self.run.scene.streamer().stats().used_bytes >> 20,
            switches::KEYS,
        ));
        self.titled = (Instant::now(), self.frames);
    }

    /// A window's images cannot be read, so a screenshot is the last frame drawn once more.
    fn close(self) -> anyhow::Result<()> {
        let Self { show, args, mut run, surface, pose, size, .. } = self;
        drop(surface);
        if let Some(path) = &args.screenshot {
            let (camera, mut picture) =
                (show.stage.camera(pose, size), Offscreen::new(&run.gpu, size)?);
            if args.settle {
                run.scene.settle(&[camera])?;
            }
            run.frame(&camera, 0.0, (&mut picture).into())?;
            save_png(&mut picture, path)?;
        }
        run.finish()
    }
}
