//! `farfield view`: a world, or a crowd of one character, on screen.

use std::path::PathBuf;

use anyhow::Context;
use farfield_bake::BakeOptions;
use farfield_core::character::Character;
use farfield_core::crowd::Crowd;
use farfield_core::file::{FileError, World};
use farfield_core::glam::dvec3;
use farfield_core::{ClipId, PlacementId};
use farfield_jobs::Jobs;

use super::bake_character::load;
use super::import::ImportFlags;
use super::watch::Watcher;
use super::world_input::{WorldInput, bake_unsaved};
use crate::crowd_grid::CrowdGrid;
use crate::usage::{has_extension, is_gltf, is_url, opened, wrong_usage};
use crate::viewer::{Demo, Framing, Reloads, Simulations, ViewArgs};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Load the file again whenever it, or a buffer or image of it, is saved
    #[arg(long, conflicts_with_all = ["units", "clip", "headless"])]
    watch: bool,
    #[command(flatten)]
    shown: Shown,
}

/// What is shown and how, which `farfield compare` takes too.
#[derive(clap::Args)]
pub(super) struct Shown {
    /// A world or its URL, a character, or a glTF file, tileset or heightmap to bake on the fly
    file: PathBuf,
    /// Show this many of a character; a glTF file is then baked as one [default: 1]
    #[arg(long, value_name = "N", value_parser = unit_count)]
    units: Option<u32>,
    /// The clip that they play [default: the first]
    #[arg(long, value_name = "NAME|INDEX")]
    clip: Option<String>,
    /// Show N by N placements of the world, side by side
    #[arg(long, value_name = "N", conflicts_with_all = ["units", "clip"],
        value_parser = clap::value_parser!(u32).range(1..=PlacementId::MAX.isqrt() as i64))]
    grid: Option<u32>,
    #[command(flatten)]
    import: ImportFlags,
    #[command(flatten)]
    pub(super) view: ViewArgs,
}

/// What the file holds.
pub(super) enum Subject {
    World(World),
    Character(Box<Character>),
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let (shown, jobs) = (&self.shown, self.shown.view.jobs());
        let (subject, reloads) = if self.watch {
            shown.watch().map(|(world, reloads)| (Subject::World(world), Some(reloads)))?
        } else {
            (shown.open(&jobs)?, None)
        };
        let (mut demo, simulations) = shown.demo(&subject, &jobs)?;
        demo.reloads = reloads;
        demo.run(simulations, &shown.view, &jobs)
    }
}

impl Shown {
    /// Opens or bakes the file as a world, and does so again in the background after each save.
    fn watch(&self) -> anyhow::Result<(World, Reloads)> {
        // The bakes have threads of their own, so that no frame waits for one.
        let (jobs, file) = (self.view.jobs(), self.file.display());
        if is_url(&self.file) {
            wrong_usage(format_args!("{file} is a URL; --watch needs a file"));
        } else if self.character(&jobs)?.is_some() {
            wrong_usage(format_args!("{file} is a character; --watch needs a scene or a world"));
        }
        let mut input = WorldInput { is_watched: true, ..self.input() };
        // That proxy would take most of each bake's time, and only distant placements need it.
        input.options.whole_world = self.grid.is_some();
        Watcher::start(self.file.clone(), move |files| input.load(&jobs, files))
    }

    fn input(&self) -> WorldInput {
        if self.view.writes(&self.file) {
            wrong_usage(format_args!(
                "{} is the input; choose another output",
                self.file.display()
            ));
        }
        WorldInput {
            path: self.file.clone(),
            import: self.import.options(),
            options: BakeOptions::default(),
            is_watched: false,
        }
    }

    /// Opens the file, or bakes it if it is not a world or a character yet.
    pub(super) fn open(&self, jobs: &Jobs) -> anyhow::Result<Subject> {
        match self.character(jobs)? {
            Some(_) if self.grid.is_some() => wrong_usage(format_args!(
                "{} is a character; --grid needs a world, so use --units",
                self.file.display()
            )),
            Some(character) => Ok(Subject::Character(Box::new(character))),
            None => self.input().load(jobs, &mut Vec::new()).map(Subject::World),
        }
    }

    pub(super) fn demo(
        &self,
        subject: &Subject,
        jobs: &Jobs,
    ) -> anyhow::Result<(Demo, Simulations)> {
        let file = self.file.display();
        let (mut demo, simulations) = match subject {
            Subject::Character(character) => self
                .crowd_grid(Character::clone(character), jobs)
                .with_context(|| format!("cannot show {file}"))?,
            Subject::World(world) => {
                let framing = Framing::new(world.info().bounds);
                let mut demo = Demo::new("view", self.file.clone(), world.clone(), framing);
                demo.set_grid(self.grid.unwrap_or(1), &self.view);
                (demo, Vec::new())
            }
        };
        demo.title = file.to_string();
        Ok((demo, simulations))
    }

    fn wants_crowd(&self) -> bool {
        self.units.is_some() || self.clip.is_some()
    }

    /// Loads the file as a character. Returns `None` if it is to be shown as a world.
    fn character(&self, jobs: &Jobs) -> anyhow::Result<Option<Character>> {
        if is_url(&self.file) {
            if self.wants_crowd() {
                wrong_usage("only worlds are read from URLs; --units and --clip need a file");
            }
            return Ok(None);
        } else if is_gltf(&self.file) {
            return self
                .wants_crowd()
                .then(|| load(&self.file, &self.import.options(), jobs))
                .transpose();
        }
        let is_named_so = has_extension(&self.file, &["ffchar"]);
        match Character::open(&self.file) {
            Err(FileError::NotACharacter) if World::open(&self.file).is_ok() => {
                if self.wants_crowd() {
                    let file = self.file.display();
                    wrong_usage(format_args!(
                        "{file} is a world; --units and --clip need a character"
                    ));
                }
                Ok(None)
            }
            Err(FileError::NotACharacter) if !is_named_so && !self.wants_crowd() => Ok(None),
            character => opened(&self.file, character).map(Some),
        }
    }

    fn crowd_grid(&self, character: Character, jobs: &Jobs) -> anyhow::Result<(Demo, Simulations)> {
        let clip =
            self.clip.as_deref().map_or(Ok(ClipId(0)), |clip| find_clip(&character, clip))?;
        let crowd_grid = CrowdGrid::new(character, clip, self.units.unwrap_or(1))?;
        let ground = bake_unsaved(&crowd_grid.ground()?, &BakeOptions::default(), jobs)?;
        let framing = Framing::new(crowd_grid.bounds).seen_from(dvec3(0.35, 0.45, 0.8));
        let mut demo = Demo::new("view", self.file.clone(), ground, framing);
        // Models come in any unit of length, so the shadow distances are scaled to the model.
        let (one, all) =
            (crowd_grid.unit.size().length() as f32, crowd_grid.bounds.size().length() as f32);
        demo.render.shadow_distance = 4.0 * all + 8.0 * one;
        demo.render.unit_shadow_drop = (0.5 * one).min(1e4);
        Ok((demo, vec![Box::new(crowd_grid.crowd)]))
    }
}

/// Parses a number of units that a crowd can hold.
pub(super) fn unit_count(text: &str) -> Result<u32, String> {
    let count = text.parse().ok().filter(|&count: &u32| count as usize <= Crowd::MAX_UNITS);
    count.ok_or_else(|| format!("a crowd holds from 0 to {} units", Crowd::MAX_UNITS))
}

/// Finds a clip by its name, or else by its index.
fn find_clip(character: &Character, wanted: &str) -> anyhow::Result<ClipId> {
    let by_index = wanted.parse().ok().map(ClipId).filter(|it| it.index() < character.clips.len());
    character.clip_named(wanted).or(by_index).with_context(|| {
        let clips = character.clips.iter().enumerate();
        let known = Vec::from_iter(clips.map(|(index, clip)| format!("{index} {:?}", clip.name)));
        format!("it has no clip {wanted:?}; choose from {}", known.join(", "))
    })
}
