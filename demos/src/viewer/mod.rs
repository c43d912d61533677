//! Shows a world, in a window or headless, as the view options ask.

mod app;
mod args;
mod controls;
mod failures;
mod gestures;
mod grid;
mod headless;
mod help;
mod hiding;
mod lighting;
mod overlay;
mod painter;
mod pipeline_cache;
mod reload;
mod run;
mod selection;
mod settings;
mod simulation;
mod stats;
mod surface;
mod switches;
mod title;
mod tour;
mod window;

use std::path::{Path, PathBuf};

use anyhow::ensure;
pub(crate) use args::ViewArgs;
pub(crate) use args::{point, size};
use farfield_core::Environment;
use farfield_core::file::World;
use farfield_jobs::Jobs;
use farfield_vk::{GpuOptions, RenderOptions};
pub(crate) use grid::Grid;
pub(crate) use headless::LastFrame;
pub(crate) use help::{Inputs, game_help};
pub(crate) use reload::Reloads;
pub(crate) use run::save_png;
pub(crate) use simulation::{Input, Simulation, Turn};
pub(crate) use tour::{Framing, Pose};
use winit::event_loop::EventLoop;

use crate::output::{print, tell};

/// All that moves in a demo.
pub(crate) type Simulations = Vec<Box<dyn Simulation>>;

/// What a program has to show.
pub(crate) struct Demo {
    /// The window's title.
    pub title: String,
    /// Where the picture goes when there is no window and no other place was asked for.
    pub default_screenshot: PathBuf,
    /// The file that errors name.
    pub path: PathBuf,
    pub world: World,
    /// The placements of the world along each side of a [`Grid`].
    pub grid_side: u32,
    /// What the tour and the overview show of the world.
    pub framing: Framing,
    pub environment: Environment,
    /// The render options, before the view options are applied.
    pub render: RenderOptions,
    /// Whether the camera flies the tour when it is not placed. Otherwise it shows the overview.
    pub tours: bool,
    /// Whether a left drag selects units, and orbits only with Ctrl. Otherwise it is the reverse.
    pub drags_select: bool,
    /// Where the camera stands when it is not placed, instead of at the overview.
    pub start: Option<Pose>,
    /// The frames of a headless run, unless the view options say otherwise.
    pub headless_frames: u32,
    /// What the mouse and the keys do in a game. Clicks then go to the simulations instead of the
    /// viewer's selection, the camera flies level, and the panels start hidden.
    pub game_inputs: Option<Inputs>,
    /// The worlds that replace the first in a window.
    pub reloads: Option<Reloads>,
}

impl Demo {
    /// An overview of a world in daylight, for the program called `farfield-{program}`.
    pub(crate) fn new(program: &str, path: PathBuf, world: World, framing: Framing) -> Self {
        let mut render = RenderOptions::default();
        render.msaa = true;
        Self {
            title: format!("Farfield {program}"),
            default_screenshot: format!("farfield-{program}.png").into(),
            path,
            world,
            grid_side: 1,
            framing,
            environment: Environment::default(),
            render,
            tours: false,
            drags_select: false,
            start: None,
            headless_frames: 1,
            game_inputs: None,
            reloads: None,
        }
    }

    /// Runs until the window is closed or the last frame is drawn. The simulations are advanced in
    /// order.
    pub(crate) fn run(
        &self,
        simulations: Simulations,
        args: &ViewArgs,
        jobs: &Jobs,
    ) -> anyhow::Result<()> {
        args.check_outputs()?;
        if !args.headless {
            match EventLoop::new() {
                Ok(events) => return app::show(events, self, simulations, args, jobs),
                Err(_) => tell!("There is no display, so this writes a picture instead."),
            }
        }
        let wants_figures_only = args.headless && args.stats.is_some();
        let fallback = (!wants_figures_only).then_some(self.default_screenshot.as_path());
        let screenshot = args.screenshot.as_deref().or(fallback);
        headless::draw(self, simulations, args, jobs, screenshot)?;
        screenshot.map_or(Ok(()), |path| print(std::path::absolute(path)?.display()))
    }

    /// Draws with no window, and prints nothing on standard output.
    pub(crate) fn draw(
        &self,
        simulations: Simulations,
        args: &ViewArgs,
        jobs: &Jobs,
    ) -> anyhow::Result<LastFrame> {
        args.check_outputs()?;
        headless::draw(self, simulations, args, jobs, args.screenshot.as_deref())
    }

    /// Shows a square of placements of the world, with `side` along each side.
    pub(crate) fn set_grid(&mut self, side: u32, args: &ViewArgs) {
        self.grid_side = side;
        self.framing = Grid::of(&self.world, side).framing(args.size);
    }

    /// Where the camera stands, unless it is to fly the tour.
    fn fixed_pose(&self, args: &ViewArgs) -> Option<Pose> {
        let start = self.start.unwrap_or_else(|| self.framing.overview(args.size));
        let is_placed = args.eye.is_some() || args.target.is_some();
        let pose = Pose {
            eye: args.eye.unwrap_or(start.eye),
            target: args.target.unwrap_or(start.target),
        };
        (is_placed || !(args.tour || self.tours)).then_some(pose)
    }
}

/// Refuses at the start of a run a file that could not be written at its end.
pub(crate) fn check_folder(path: &Path) -> anyhow::Result<()> {
    let in_a_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
    ensure!(in_a_folder, "cannot write {}: make its folder first", path.display());
    Ok(())
}

impl ViewArgs {
    /// Whether the screenshot or the statistics would replace a file.
    pub(crate) fn writes(&self, file: &Path) -> bool {
        let outputs = self.screenshot.iter().chain(&self.stats);
        let mut outputs = outputs.filter_map(|path| path.canonicalize().ok());
        file.canonicalize().is_ok_and(|file| outputs.any(|output| output == file))
    }

    fn check_outputs(&self) -> anyhow::Result<()> {
        self.screenshot.iter().chain(&self.stats).try_for_each(|path| check_folder(path))
    }

    fn gpu_options(&self) -> GpuOptions {
        let mut options = self.device.options();
        options.validate = self.validate;
        options
    }
}
