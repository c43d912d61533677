//! `farfield-keep`: a small strategy game.

use std::path::PathBuf;
use std::time::Duration;

use farfield_core::glam::{dvec3, vec3};

use crate::keep::{self, GOAL, INPUTS, Keep, MATCH_SECONDS, Options};
use crate::usage::output_file;
use crate::viewer::{Demo, Framing, Pose, ViewArgs, check_folder, game_help};

#[derive(clap::Args)]
#[command(after_help = game_help(GOAL, INPUTS))]
pub struct Args {
    /// Continue a saved game
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Save the game at the end. F5 and F9 use this file too, or else that of --load, or else
    /// farfield-keep.save
    #[arg(long, value_name = "FILE", value_parser = output_file())]
    save: Option<PathBuf>,
    /// Headless, stop at this time in the match. Its steps are shared out among the frames
    #[arg(long, value_name = "SECONDS", default_value_t = MATCH_SECONDS.into(), value_parser = seconds)]
    until: f64,
    /// Start with paths and rays shown, as F3 does
    #[arg(long)]
    lines: bool,
    /// The number of trees. A game that was saved with another number still loads
    #[arg(long, value_name = "N", default_value_t = 700,
        value_parser = clap::value_parser!(u32).range(1..=3000))]
    trees: u32,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { load, save, until, lines, trees, view } = self;
        save.as_deref().map_or(Ok(()), check_folder)?;
        let jobs = view.jobs();
        let (entry, world) = keep::valley(trees, &jobs)?;
        let options = Options {
            saves_at_end: save.is_some(),
            file: save.or(load.clone()).unwrap_or("farfield-keep.save".into()),
            load,
            until: Duration::from_millis((until * 1e3).round() as u64),
            shows_lines: lines,
        };
        let game = Keep::new(&world, options, &jobs)?;

        let framing = Framing::new(world.info().bounds);
        let mut demo = Demo::new("keep", entry.path, world, framing);
        demo.start = Some(Pose { eye: dvec3(-14.0, 24.0, 50.0), target: dvec3(-8.0, 0.0, 12.0) });
        (demo.game_inputs, demo.drags_select, demo.headless_frames) = (Some(INPUTS), true, 4);
        demo.environment.to_sun = vec3(-0.6, 0.62, 0.5);
        demo.environment.sun_color = vec3(1.45, 1.25, 0.95);
        demo.environment.haze_per_metre = 0.0006;
        demo.run(vec![Box::new(game)], &view, &jobs)
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|it| (0.0..=3600.0).contains(it));
    seconds.ok_or("expected a number of seconds from 0 to 3600")
}
