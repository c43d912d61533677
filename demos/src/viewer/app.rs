//! The event loop, which opens a window and runs until that is done.

use std::time::Duration;

use farfield_jobs::Jobs;
use winit::application::ApplicationHandler;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use super::window::Viewer;
use super::{Demo, Simulations, ViewArgs};

/// How soon a frame that the window did not take is followed by another.
const RETRY: Duration = Duration::from_millis(10);

pub(super) fn show(
    events: EventLoop<()>,
    demo: &Demo,
    simulations: Simulations,
    args: &ViewArgs,
    jobs: &Jobs,
) -> anyhow::Result<()> {
    let mut app = App { demo, simulations, args, jobs, viewer: None, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome
}

struct App<'a> {
    demo: &'a Demo,
    /// The simulations, until the viewer opens and takes them.
    simulations: Simulations,
    args: &'a ViewArgs,
    jobs: &'a Jobs,
    viewer: Option<Viewer<'a>>,
    outcome: anyhow::Result<()>,
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match Viewer::open(
            events,
            self.demo,
            std::mem::take(&mut self.simulations),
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
        self.handle(events, &event);
    }

    /// Under Wayland, winit sends no redraw until the last frame has been shown. If the swapchain
    /// was out of date it never will be, so a timer draws the next.
    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            events.set_control_flow(ControlFlow::Wait);
            if self.has_missed_frame() {
                self.handle(events, &WindowEvent::RedrawRequested);
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.has_missed_frame() && events.control_flow() == ControlFlow::Wait {
            events.set_control_flow(ControlFlow::wait_duration(RETRY));
        }
    }
}

impl App<'_> {
    fn has_missed_frame(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.has_missed_frame)
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: &WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        let outcome = viewer.handle(event);
        if let Some(viewer) = self.viewer.take_if(|viewer| viewer.done || outcome.is_err()) {
            self.outcome = outcome.and_then(|()| viewer.close());
            events.exit();
        }
    }
}
