//! `farfield view`: a world on screen.

use std::path::PathBuf;

use anyhow::Context;
use farfield_core::Environment;
use farfield_core::file::World;

use crate::viewer::{Show, ViewArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A world file
    file: PathBuf,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { file, view } = self;
        let jobs = view.jobs();
        let world =
            World::open(&file).with_context(|| format!("cannot open {}", file.display()))?;
        let show = Show {
            title: file.display().to_string(),
            default_screenshot: "farfield-view.png".into(),
            path: file,
            world,
            environment: Environment::default(),
            tours: false,
        };
        show.run(&view, &jobs)
    }
}
