//! `farfield view`: a world on screen.

use std::path::{Path, PathBuf};

use anyhow::Context;
use farfield_bake::{BakeOptions, Scene};
use farfield_core::Environment;
use farfield_core::file::World;
use farfield_jobs::Jobs;

use super::bake::{bake_with_progress, import};
use crate::viewer::{Show, ViewArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A world, or a glTF scene to bake on the fly
    file: PathBuf,
    #[command(flatten)]
    view: ViewArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { file, view } = self;
        let jobs = view.jobs();
        let world = open(&file, &jobs)?;
        let show = Show {
            subject: world.info().bounds,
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

fn open(path: &Path, jobs: &Jobs) -> anyhow::Result<World> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != "gltf" && extension != "glb" {
        return World::open(path).with_context(|| format!("cannot open {}", path.display()));
    }
    let mut scene = Scene::new();
    import(&mut scene, path)?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder to bake in")?;
    let baked = folder.path().join("view.ffworld");
    (bake_with_progress(&scene, &BakeOptions::default(), jobs, &baked))
        .with_context(|| format!("cannot show {}", path.display()))?;
    // In memory it leaves nothing behind, however the program ends.
    Ok(World::from_source(std::fs::read(baked)?)?)
}
