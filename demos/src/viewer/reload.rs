//! Replaces a window's world with a newer one, once that can be drawn.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use farfield_core::Camera;
use farfield_core::file::World;
use farfield_core::stream::WorldId;
use farfield_vk::Scene;

use super::Grid;
use super::overlay::Notice;
use super::run::Run;
use super::selection::Selection;
use crate::output::tell;

/// A new world is shown when it has all its detail, or after this long with what it has.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Passes new worlds from the thread that makes them to a window. It holds only the latest, since
/// a window that is covered may draw no frame for a long time.
#[derive(Clone, Default)]
pub(crate) struct Reloads(Arc<Mutex<Latest>>);

#[derive(Default)]
struct Latest {
    /// The world, and when the work on it began.
    world: Option<(World, Instant)>,
    notice: Option<Notice>,
}

impl Reloads {
    pub(crate) fn begin(&self, path: &Path) {
        self.tell(Notice::new(Ok(format!("Reloading {}…", path.display()))));
    }

    pub(crate) fn finish(&self, world: World, began: Instant) {
        self.latest().world = Some((world, began));
    }

    pub(crate) fn fail(&self, error: &anyhow::Error) {
        self.tell(Notice::failure(format!("error: {error:#}\nThe last good world stays.")));
    }

    fn tell(&self, notice: Notice) {
        tell!("{notice}");
        self.latest().notice = Some(notice);
    }

    fn latest(&self) -> MutexGuard<'_, Latest> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A new world that streams in a scene of its own, while the old scene is still drawn.
struct NextScene {
    scene: Scene,
    id: WorldId,
    world: World,
    began: Instant,
    arrived: Instant,
}

impl NextScene {
    fn new(run: &Run, world: World, began: Instant) -> anyhow::Result<Self> {
        let mut scene = Scene::new(&run.gpu, run.jobs)?;
        let id = Grid::of(&world, run.demo.grid_side).add_to(&mut scene, &world)?;
        if let Err(error) = run.args.hiding.apply(&mut scene, id, &world) {
            tell!("warning: cannot hide objects of {}: {error:#}", run.demo.path.display());
        }
        Ok(Self { scene, id, world, began, arrived: Instant::now() })
    }

    /// Streams for a frame with the settings of the old scene, and says whether it can be shown.
    fn update(&mut self, run: &Run, camera: &Camera, seconds: f32) -> anyhow::Result<bool> {
        let (scene, old) = (&mut self.scene, run.scene.streamer());
        scene.environment = run.scene.environment;
        scene.set_select_options(*old.select_options())?;
        scene.set_stream_options(*old.options())?;
        scene.update(&[run.frozen.unwrap_or(*camera)], seconds)?;
        let is_drawable = scene.streamer().world(self.id).is_some_and(|it| it.is_drawable());
        if !is_drawable && let Some(failure) = scene.take_failures().next() {
            return Err(anyhow!(failure));
        }
        Ok(is_drawable && (scene.streamer().is_settled() || self.arrived.elapsed() > LONGEST_WAIT))
    }
}

/// A window's end of [`Reloads`].
pub(super) struct Reloader {
    reloads: Reloads,
    next: Option<NextScene>,
}

impl Reloader {
    pub(super) fn new(reloads: Reloads) -> Self {
        Self { reloads, next: None }
    }

    /// Called before each frame. Returns what the user should be shown.
    pub(super) fn update(
        &mut self,
        run: &mut Run,
        selection: &mut Selection,
        camera: &Camera,
        seconds: f32,
    ) -> Option<Notice> {
        match self.stream_next(run, camera, seconds) {
            Ok(None) => {}
            Ok(Some(NextScene { mut scene, world, began, .. })) => {
                if let Err(error) = selection.move_to(&mut scene, &run.world, &world) {
                    tell!("warning: cannot keep the objects hidden: {error:#}");
                }
                run.replace_scene(scene, world);
                let (path, seconds) = (run.demo.path.display(), began.elapsed().as_secs_f32());
                self.reloads.tell(Notice::new(Ok(format!("Reloaded {path} in {seconds:.1} s."))));
            }
            Err(error) => {
                self.next = None;
                self.reloads
                    .fail(&error.context(format!("cannot show {}", run.demo.path.display())));
            }
        }
        self.reloads.latest().notice.take()
    }

    /// Returns the next scene once it is ready.
    fn stream_next(
        &mut self,
        run: &Run,
        camera: &Camera,
        seconds: f32,
    ) -> anyhow::Result<Option<NextScene>> {
        if self.next.is_none() {
            let Some((world, began)) = self.reloads.latest().world.take() else { return Ok(None) };
            self.next = Some(NextScene::new(run, world, began)?);
        }
        let is_ready =
            self.next.as_mut().map_or(Ok(false), |it| it.update(run, camera, seconds))?;
        Ok(self.next.take_if(|_| is_ready))
    }
}
