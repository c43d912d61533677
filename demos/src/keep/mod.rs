//! A small strategy game, as a model of how to build one on Farfield.
//!
//! ```text
//! player ─┐              ┌─► state ◄─► save
//!         ├─► Command ─► game, 10 steps a second ─► view ─► Scene
//! script ─┘              └─► soldiers, arrows and navigation, which ask a CollisionScene
//! ```

mod arrows;
mod content;
mod figures;
mod fog;
mod game;
mod navigation;
mod player;
mod save;
mod script;
mod shaders;
mod soldiers;
mod state;
#[cfg(test)]
mod tests;
mod view;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use farfield_core::Camera;
use farfield_core::collision::Ray;
use farfield_core::file::World;
use farfield_core::glam::DVec3;
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, Scene};

pub(crate) use self::content::valley;
use self::game::{Game, Level};
use self::player::Player;
pub(crate) use self::player::{GOAL, INPUTS};
pub(crate) use self::script::MATCH_SECONDS;
use self::state::{Outcome, STEP, Wall};
use self::view::View;
use crate::output::{print, tell};
use crate::viewer::{Input, Simulation, Turn};

/// All that the player can do. The script can do no more.
enum Command {
    /// Selects the soldiers with these indices.
    Select(Vec<usize>),
    March(DVec3),
    Preview(Option<Wall>),
    Build(Wall),
    Fell(Ray),
    WorkGate,
    ToggleLines,
    Save,
    Load,
    Restart,
}

pub(crate) struct Options {
    /// The saved game to start from.
    pub load: Option<PathBuf>,
    /// The file that the player saves to and loads from.
    pub file: PathBuf,
    pub saves_at_end: bool,
    /// The time in the match at which the script stops.
    pub until: Duration,
    pub shows_lines: bool,
}

pub(crate) struct Keep {
    options: Options,
    jobs: Jobs,
    level: Level,
    game: Game,
    view: Option<View>,
    /// Whether the view has yet to be told of this game.
    is_new: bool,
    /// Whether the player has changed to another game since the last frame.
    is_cut: bool,
    player: Player,
    plan: Option<Wall>,
    since_step: Duration,
    /// The time in the match at which this run began.
    start: Duration,
    notices: VecDeque<anyhow::Result<String>>,
}

impl Keep {
    pub(crate) fn new(world: &World, options: Options, jobs: &Jobs) -> anyhow::Result<Self> {
        let level = Level::read(world, jobs)?;
        let game = match &options.load {
            Some(path) => save::load(&level, path, jobs)?,
            None => Game::new(&level, jobs)?,
        };
        Ok(Self {
            start: STEP * game.state.step,
            options,
            jobs: jobs.clone(),
            level,
            game,
            view: None,
            is_new: true,
            is_cut: false,
            player: Player::default(),
            plan: None,
            since_step: Duration::ZERO,
            notices: VecDeque::new(),
        })
    }

    /// Carries out a command, or says why not. It may have something to tell the player.
    fn obey(&mut self, command: Command, file: &Path) -> anyhow::Result<Option<String>> {
        let Self { game, level, jobs, .. } = self;
        match command {
            Command::Select(indices) => game.select(&indices),
            Command::March(to) => game.march(to)?,
            Command::Preview(wall) => self.plan = wall,
            Command::Build(wall) => game.build(wall, jobs)?,
            Command::Fell(ray) => game.fell(ray, jobs)?,
            Command::WorkGate => game.work_gate()?,
            Command::ToggleLines => self.options.shows_lines ^= true,
            Command::Restart => (*game, self.is_new) = (Game::new(level, jobs)?, true),
            Command::Save => {
                save::save(game, level, file)?;
                return Ok(Some(format!("Saved {}.", file.display())));
            }
            Command::Load => {
                (*game, self.is_new) = (save::load(level, file, jobs)?, true);
                return Ok(Some(format!("Loaded {}.", file.display())));
            }
        }
        Ok(None)
    }

    /// Gives the script's commands for this step. It saves to a file of its own, not the player's.
    fn follow_script(&mut self) -> anyhow::Result<()> {
        let commands = script::commands(&self.game.state);
        if !commands.is_empty() {
            let folder = tempfile::tempdir().context("the script has no folder to save in")?;
            for command in commands {
                // A game that the player saved may not suit the script, which then carries on.
                if let Err(refusal) = self.obey(command, &folder.path().join("script.save")) {
                    tell!("The script was refused: {refusal:#}.");
                }
            }
        }
        Ok(())
    }

    /// The view of the present game.
    fn view(&mut self, scene: &mut Scene) -> anyhow::Result<(&mut View, &Game, &Jobs)> {
        let view = self.view.as_mut().context("the game has not begun")?;
        if std::mem::take(&mut self.is_new) {
            view.start(&self.game, scene, &self.jobs)?;
        }
        Ok((view, &self.game, &self.jobs))
    }
}

impl Simulation for Keep {
    fn begin(&mut self, scene: &mut Scene, gpu: &Gpu) -> anyhow::Result<()> {
        self.view = Some(View::new(&self.level, &self.game, scene, gpu, &self.jobs)?);
        shaders::install(&mut scene.shaders)
    }

    fn take_input(&mut self, input: Input, camera: &Camera) {
        if let Some(command) = self.player.command(input, camera, &self.game) {
            let outcome = self.obey(command, &self.options.file.clone());
            self.is_cut |= self.is_new;
            self.notices.extend(outcome.transpose());
        }
    }

    fn play(&mut self, turn: Turn, scene: &mut Scene) -> anyhow::Result<()> {
        let mut time = match turn {
            Turn::Live { camera, elapsed } => {
                self.plan = self.player.plan(camera, &self.game);
                elapsed
            }
            Turn::Scripted { progress } => {
                let end =
                    self.start + self.options.until.saturating_sub(self.start).mul_f64(progress);
                end.saturating_sub(STEP * self.game.state.step + self.since_step)
            }
        };
        #[cfg(feature = "reload-shaders")]
        self.notices.extend(scene.shaders.reload_changed().err().map(|it| Err(it.into())));

        // Steps have one length, so the result does not depend on the frame rate.
        while self.since_step + time >= STEP {
            let rest = STEP - std::mem::take(&mut self.since_step);
            scene.crowd.advance(rest);
            time -= rest;
            if matches!(turn, Turn::Scripted { .. }) {
                self.follow_script()?;
            }
            self.game.step(&self.jobs)?;
            let (view, game, jobs) = self.view(scene)?;
            view.show_step(game, scene, jobs)?;
        }
        scene.crowd.advance(time);
        self.since_step += time;
        if matches!(turn, Turn::Scripted { .. }) {
            // Wind and water keep the match's pace, which a script hurries.
            scene.shaders.time = scene.crowd.time().as_secs_f64();
        }

        let (plan, share) = (self.plan, self.since_step.div_duration_f64(STEP));
        let (view, game, jobs) = self.view(scene)?;
        view.show_frame(game, share, scene, jobs)?;
        view.show_ghost(game, plan, scene)?;
        if self.options.shows_lines {
            view::draw_lines(&self.game, &mut scene.marks.lines);
        }
        Ok(())
    }

    fn take_cut(&mut self) -> bool {
        std::mem::take(&mut self.is_cut)
    }

    fn take_notice(&mut self) -> Option<anyhow::Result<String>> {
        self.notices.pop_front()
    }

    fn status(&self) -> Option<[String; 2]> {
        let state = &self.game.state;
        let headline = match state.outcome {
            None => GOAL,
            Some((Outcome::Won, _)) => "The keep is yours! F2 starts again.",
            Some((Outcome::Lost, _)) => "Your last soldier has fallen. F2 starts again.",
        };
        let (troops, selected) =
            (state.troops().count(), state.troops().filter(|it| it.is_selected).count());
        Some([
            headline.into(),
            format!("Soldiers: {troops}    Selected: {selected}    Timber: {}", state.timber),
        ])
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        let (game, state) = (&self.game, &self.game.state);
        if self.options.saves_at_end {
            save::save(game, &self.level, &self.options.file)?;
        }
        let (outcome, step) = match state.outcome {
            Some((Outcome::Won, step)) => ("won", step),
            Some((Outcome::Lost, step)) => ("lost", step),
            None => ("undecided", state.step),
        };
        print(serde_json::json!({
            "outcome": outcome,
            "seconds": (STEP * step).as_secs_f64(),
            "soldiers": state.troops().count(),
            "enemies": state.enemies().count(),
            "walls": state.walls.len(),
            "felled_trees": game.hidden_objects().count() - self.level.gate_leaves.len(),
            "gate_degrees": state.gate.degrees,
            "arrow_hits": state.hits,
            "checksum": save::checksum(game, &self.level)?,
        }))
    }
}
