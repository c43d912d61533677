//! Draws frames to a window, and lets the user steer.

use std::path::PathBuf;
use std::time::Instant;

use farfield_core::Camera;
use farfield_core::glam::{DVec2, UVec2};
use farfield_jobs::Jobs;
use farfield_vk::{Offscreen, PresentMode};
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::Window;

use super::controls::Controls;
use super::gestures::{Gesture, Gestures};
use super::overlay::{FrameState, Overlay};
use super::painter::Painter;
use super::reload::Reloader;
use super::run::Run;
use super::selection::Selection;
use super::settings::Settings;
use super::surface::Surface;
use super::title::Title;
use super::tour::Pose;
use super::{Demo, Input, Simulations, ViewArgs, switches};
use crate::output::tell;

/// How long the tour takes each way, unless it is to fit a number of frames.
const TOUR_SECONDS: f64 = 60.0;
/// After a stall the camera moves on by this much at most.
const LONGEST_STEP_SECONDS: f64 = 0.5;

pub(super) struct Viewer<'a> {
    /// These two are the first fields, so that they are dropped before the run's GPU.
    painter: Painter,
    reloader: Option<Reloader>,
    run: Run<'a>,
    surface: Surface,
    overlay: Overlay,
    title: Title,
    controls: Controls,
    gestures: Gestures,
    selection: Selection,
    pose: Pose,
    /// The size of the last frame, in pixels.
    size: UVec2,
    /// While the camera is on the tour, how many times it has flown its length.
    toured: Option<f64>,
    frames: u32,
    last_frame: Instant,
    present_mode: PresentMode,
    /// Whether the window system did not take the last frame, and so may not ask for the next.
    pub(super) has_missed_frame: bool,
    pub(super) done: bool,
}

impl<'a> Viewer<'a> {
    pub(super) fn open(
        events: &ActiveEventLoop,
        demo: &'a Demo,
        simulations: Simulations,
        args: &'a ViewArgs,
        jobs: &'a Jobs,
    ) -> anyhow::Result<Self> {
        let size = PhysicalSize::new(args.size.x, args.size.y);
        let attributes = Window::default_attributes().with_title(&demo.title).with_inner_size(size);
        // Wayland's app id and X11's class are one attribute in winit.
        #[cfg(all(unix, not(target_vendor = "apple")))]
        let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(
            attributes, "farfield", "farfield",
        );
        let (gpu, mut surface) =
            Surface::open(events.create_window(attributes)?, &args.gpu_options())?;
        let present_mode = match surface.swapchain.set_present_mode(args.present) {
            Ok(()) => args.present,
            Err(refusal) => {
                tell!("warning: {refusal}; using {}", PresentMode::default());
                PresentMode::default()
            }
        };
        tell!("Drawing with {}. Press H for help.", gpu.name());
        let (framing, fixed_pose) = (&demo.framing, demo.fixed_pose(args));
        let mut run = Run::new(gpu, demo, simulations, args, jobs)?;
        // In a window the user can switch the lighting path, so a software driver gains too.
        let mut options = *run.renderer.options();
        options.compile_ahead = Some(true);
        run.renderer.set_options(options)?;
        let pose = fixed_pose.unwrap_or_else(|| framing.tour(0.0, args.size));
        // A match must not begin among proxies.
        if demo.game_inputs.is_some() {
            run.settle(&framing.camera(pose, args.size))?;
        }
        Ok(Self {
            painter: Painter::default(),
            reloader: demo.reloads.clone().map(Reloader::new),
            run,
            overlay: Overlay::new(&surface.window, !args.no_overlay, demo.game_inputs),
            surface,
            title: Title::new(),
            controls: Controls::new(demo.game_inputs.is_some()),
            gestures: Gestures::new(demo.drags_select),
            selection: Selection::default(),
            pose,
            size: args.size,
            toured: fixed_pose.is_none().then_some(0.0),
            frames: 0,
            last_frame: Instant::now(),
            present_mode,
            has_missed_frame: false,
            done: false,
        })
    }

    pub(super) fn handle(&mut self, event: &WindowEvent) -> anyhow::Result<()> {
        if self.overlay.takes(&self.surface.window, event) {
            return Ok(());
        }
        match self.gestures.handle(event) {
            Some(Gesture::RightClick) => self.tell_game(Input::RightClick),
            Some(Gesture::Click(_)) if self.is_game() => self.tell_game(Input::Click),
            Some(Gesture::Rectangle(from, to)) if self.is_game() => {
                self.tell_game(Input::Rectangle(from, to))
            }
            Some(gesture) => Selection::ask(gesture, &mut self.run.renderer),
            None => {}
        }
        self.controls.handle(event, self.gestures.is_orbiting());
        match event {
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::CursorMoved { position, .. } => {
                self.tell_game(Input::Cursor(DVec2::new(position.x, position.y)))
            }
            WindowEvent::Resized(size) => self.surface.resize(*size),
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.done = true,
            // A key that was down before the window got the focus was meant for another.
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() => self.press(*key),
            _ => {}
        }
        Ok(())
    }

    fn is_game(&self) -> bool {
        self.run.demo.game_inputs.is_some()
    }

    fn tell_game(&mut self, input: Input) {
        let camera = self.camera();
        self.run.simulations.iter_mut().for_each(|game| game.take_input(input, &camera));
    }

    fn press(&mut self, key: KeyCode) {
        self.tell_game(Input::Key(key));
        let outcome = match key {
            _ if self.overlay.press(key) => return,
            KeyCode::KeyX if !self.is_game() => self.selection.hide(&mut self.run.scene),
            KeyCode::KeyU if !self.is_game() => self.selection.show_all(&mut self.run.scene),
            KeyCode::F12 => self.save_screenshot(),
            _ => {
                self.done |= key == KeyCode::Escape;
                self.toured = self.toured.or((key == KeyCode::KeyT).then_some(0.0));
                return self.change(switches::press(key, Settings::of(&self.run)));
            }
        };
        self.overlay.report(outcome);
    }

    fn change(&mut self, settings: Settings) {
        let camera = self.camera();
        if let Err(refusal) = settings.apply(&mut self.run, &camera) {
            self.overlay.report(Err(refusal));
        }
    }

    fn camera(&self) -> Camera {
        self.run.framing.camera(self.pose, self.size)
    }

    /// Draws a frame and asks for the next. A window with no area asks for none, and sleeps until
    /// it is resized.
    fn draw(&mut self) -> anyhow::Result<()> {
        let size = self.surface.swapchain.size();
        self.has_missed_frame = false;
        if size.min_element() == 0 {
            return Ok(());
        }
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let seconds = elapsed.as_secs_f64().min(LONGEST_STEP_SECONDS);
        (self.size, self.frames) = (size, self.frames + 1);
        self.done = Some(self.frames) == self.run.args.frames;
        self.move_camera(seconds);
        if let Err(failure) = self.selection.update(&mut self.run) {
            self.overlay.report(Err(failure));
        }
        for notice in
            self.run.simulations.iter_mut().filter_map(|simulation| simulation.take_notice())
        {
            self.overlay.report(notice);
        }
        let (camera, run) = (self.camera(), &mut self.run);
        let reloaded = (self.reloader.as_mut()).and_then(|reloader| {
            reloader.update(run, &mut self.selection, &camera, seconds as f32)
        });
        if let Some(notice) = reloaded.or_else(|| run.failures.notice.take()) {
            self.overlay.notify(notice);
        }

        let frame_state = FrameState {
            run: &self.run,
            camera: &camera,
            selection: &self.selection,
            selection_rect: self.gestures.selection_rect(),
            seconds: elapsed.as_secs_f32(),
        };
        let settings = self.overlay.lay_out(&self.surface.window, &frame_state)?;
        self.change(settings);
        if self.done && self.run.args.settle {
            self.run.settle(&camera)?;
        }
        let Surface { window, swapchain } = &mut self.surface;
        // Under Wayland this holds back the next frame until the display has shown this one.
        if self.present_mode == PresentMode::Fifo {
            window.pre_present_notify();
        }
        let presented = swapchain.presented_frames();
        let overlay = Some((&self.overlay.drawing, &mut self.painter));
        self.run.frame(&camera, seconds as f32, (&mut *swapchain).into(), overlay)?;
        self.has_missed_frame = swapchain.presented_frames() == presented;
        self.title.update(window, &self.run);
        window.request_redraw();
        Ok(())
    }

    fn move_camera(&mut self, seconds: f64) {
        let (framing, frames) = (&self.run.framing, self.run.args.frames);
        if let Some(pose) = self.controls.steer(self.pose, seconds, framing) {
            (self.pose, self.toured) = (pose, None);
        } else if let Some(toured) = &mut self.toured {
            *toured += frames.map_or(seconds / TOUR_SECONDS, |frames| 1.0 / f64::from(frames));
            let there_and_back = 1.0 - (*toured % 2.0 - 1.0).abs();
            self.pose = framing.tour(there_and_back, self.size);
        }
    }

    /// Saves what the window shows, under the first numbered name that is free.
    fn save_screenshot(&mut self) -> anyhow::Result<String> {
        let stem = self.run.demo.default_screenshot.with_extension("");
        let mut paths = (1_u64..).map(|it| PathBuf::from(format!("{}-{it}.png", stem.display())));
        let path = paths.find(|path| !path.exists()).expect("no folder holds every name");
        self.run.save_frame(&self.camera(), Some(&self.overlay.drawing), &path)?;
        Ok(format!("Saved {}.", path.display()))
    }

    pub(super) fn close(mut self) -> anyhow::Result<()> {
        let camera = self.camera();
        self.selection.clear(&mut self.run.scene.crowd);
        let Self { painter, reloader, mut run, surface, overlay, .. } = self;
        drop((painter, reloader, overlay, surface));
        if let Some(path) = &run.args.screenshot {
            if run.args.settle {
                run.settle(&camera)?;
                run.converge(&camera, &mut Offscreen::new(&run.gpu, camera.viewport)?)?;
            }
            run.save_frame(&camera, None, path)?;
        }
        run.finish().map(drop)
    }
}
