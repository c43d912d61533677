//! The event loop, which opens a window and runs until that is done.

use farfield_jobs::Jobs;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use super::window::Viewer;
use super::{Demo, Simulations, ViewArgs};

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
        let Some(viewer) = &mut self.viewer else { return };
        let outcome = viewer.handle(&event);
        if let Some(viewer) = self.viewer.take_if(|viewer| viewer.done || outcome.is_err()) {
            self.outcome = outcome.and_then(|()| viewer.close());
            events.exit();
        }
    }
}
