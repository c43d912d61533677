//! Bakes with a cache, which must always give the bytes of a bake without one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use farfield_bake::{
    BakeOptions, BakeReport, Plan, Scene, Stage, WorkspaceOptions, bake, run_tasks,
};
use farfield_jobs::Jobs;
use glam::{DVec3, Vec3};

use crate::scenes::{ball, colored, grid, hash, lattice, mesh, options, place, textured};

/// How a yard differs from the first one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edit {
    reshapes: bool,
    repaints: bool,
    /// Adds an image, a material and a mesh before all others, and places it last, far outside.
    adds: bool,
}

/// Distinct stones, every eighth with a texture of its own, on ground that is split into pieces.
pub(crate) fn yard(mut scene: Scene, edit: Edit) -> Scene {
    let added = edit.adds.then(|| {
        let stripes = textured(&mut scene, 8, |x, _| [x as u8 * 30, 0, 0, 255]);
        mesh(&mut scene, ball(2.0, 3, stripes))
    });
    let grey = colored(&mut scene, Vec3::splat(0.4));
    for (number, at) in (0..).zip(lattice(12, 4.0)) {
        let seed = number + u32::from(edit.repaints && number == 64);
        let material = match number % 8 {
            0 => textured(&mut scene, 64, |x, y| [hash(x + seed, y) as u8, x as u8 * 4, 90, 255]),
            _ => grey,
        };
        let radius = if edit.reshapes && number == 65 { 0.7 } else { 1.0 + number as f32 / 1e3 };
        let stone = mesh(&mut scene, ball(radius, 4, material));
        place(&mut scene, stone, at + 2.0);
    }
    let ground =
        grid(20, grey, |uv| Vec3::new(uv.x * 48.0, (uv.x * uv.y * 9.0).sin(), uv.y * 48.0));
    let ground = mesh(&mut scene, ground);
    place(&mut scene, ground, DVec3::ZERO);
    added.into_iter().for_each(|it| place(&mut scene, it, DVec3::new(-300.0, 0.0, 20.0)));
    scene
}

fn small_cells() -> BakeOptions {
    options(|it| (it.partition.cell_objects, it.piece_triangles) = (4, 128))
}

pub(crate) fn bytes_of(scene: &Scene) -> (Vec<u8>, BakeReport) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    let report = bake(scene, &small_cells(), &Jobs::new(2), &path, |_| {}).unwrap();
    (fs::read(path).unwrap(), report)
}

pub(crate) static CLEAN: LazyLock<Vec<u8>> =
    LazyLock::new(|| bytes_of(&yard(Scene::new(), Edit::default())).0);

fn cached(folder: &Path) -> WorkspaceOptions {
    let mut options = WorkspaceOptions::default();
    options.cache = Some(folder.join("cache"));
    options
}

fn cached_yard(options: &WorkspaceOptions, edit: Edit) -> Scene {
    yard(Scene::in_workspace(options).unwrap(), edit)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder.join("cache")).unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    paths
}

/// The cost of the tasks of a stage that the cache lacks, and of all of them.
fn cost_to_redo(scene: &Scene, stage: &str, folder: &Path) -> (u64, u64) {
    let tasks =
        saved_tasks(&Plan::new(scene, &small_cells(), &Jobs::new(1), |_| {}).unwrap(), folder);
    let own = tasks.iter().filter(|task| task["stage"] == stage);
    let cost = |task: &serde_json::Value| task["cost"].as_u64().unwrap();
    (own.clone().filter(|task| task["cached"] == false).map(cost).sum(), own.map(cost).sum())
}

fn saved_tasks(plan: &Plan, folder: &Path) -> Vec<serde_json::Value> {
    plan.save(&Jobs::new(1), folder.join("plan.json")).unwrap();
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join("plan.json")).unwrap()).unwrap();
    json["tasks"].as_array().unwrap().clone()
}

#[test]
fn an_unchanged_scene_runs_nothing_and_each_edit_gives_the_bytes_of_a_clean_bake() {
    let folder = tempfile::tempdir().unwrap();
    let (options, same) = (cached(folder.path()), Edit::default());
    let [first, second] = [(); 2].map(|()| bytes_of(&cached_yard(&options, same)));
    assert!(first.0 == *CLEAN && second.0 == *CLEAN);
    assert_eq!((first.1.tasks_run, second.1.tasks_run), (first.1.tasks, 0));

    for edit in [
        Edit { reshapes: true, ..same },
        Edit { repaints: true, ..same },
        Edit { adds: true, ..same },
    ] {
        let (bytes, report) = bytes_of(&cached_yard(&options, edit));
        assert!(bytes != *CLEAN && bytes == bytes_of(&yard(Scene::new(), edit)).0);
        assert!((1..report.tasks).contains(&report.tasks_run), "{report:?}");
    }
}

#[test]
fn a_new_object_far_outside_moves_no_cell_and_renumbers_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let field = |has_more: bool| {
        let mut scene = Scene::in_workspace(&cached(folder.path())).unwrap();
        let red = has_more.then(|| colored(&mut scene, Vec3::X));
        let green = colored(&mut scene, Vec3::Y);
        let bush = mesh(&mut scene, ball(1.0, 3, green));
        lattice(50, 3.0).for_each(|at| place(&mut scene, bush, at + 7.0));
        if let Some(red) = red {
            let stray = mesh(&mut scene, ball(1.0, 3, red));
            place(&mut scene, stray, DVec3::new(90.0, -20.0, 700.0));
        }
        scene
    };
    bytes_of(&field(false));
    let (redone, all) = cost_to_redo(&field(true), "proxies", folder.path());
    assert!(redone > 0 && redone < all / 2, "{redone} of {all}");
}

#[test]
fn damaged_entries_are_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let scene = cached_yard(&cached(folder.path()), Edit::default());
    bytes_of(&scene);
    let paths = entries(folder.path());
    let whole = Vec::from_iter(paths.iter().map(|path| fs::read(path).unwrap()));
    // In the second round the last entries are gone, so their steps read the damaged ones.
    for round in 0..2 {
        for (number, (path, bytes)) in paths.iter().zip(&whole).enumerate() {
            let mut bytes = bytes.clone();
            let half = bytes.len() / 2;
            match (number + 2 * round) % 4 {
                0 | 1 => bytes[..half].iter_mut().for_each(|byte| *byte ^= 1),
                2 => bytes.truncate(half * round),
                _ => bytes.clone_from(&whole[(number + 1) % whole.len()]),
            }
            fs::write(path, bytes).unwrap();
        }
        assert!(bytes_of(&scene).0 == *CLEAN);
    }
    assert_eq!(bytes_of(&scene).1.tasks_run, 0);
}

#[test]
fn a_bake_that_dies_resumes_and_one_that_loses_its_cache_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, path) =
        (cached_yard(&cached(folder.path()), Edit::default()), folder.path().join("world"));
    let bake_with = |at_proxies: &(dyn Fn() + Sync)| {
        bake(&scene, &small_cells(), &Jobs::new(1), &path, |progress| {
            if progress.stage == Stage::Proxies && progress.done == 0 {
                at_proxies();
            }
        })
    };
    let dies = || bake_with(&|| std::panic::resume_unwind(Box::new(())));
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(dies)).is_err() && !path.exists()
    );
    assert_eq!(cost_to_redo(&scene, "meshes", folder.path()).0, 0);

    bake_with(&|| entries(folder.path()).iter().for_each(|it| fs::remove_file(it).unwrap()))
        .unwrap();
    assert!(fs::read(&path).unwrap() == *CLEAN);
}

#[test]
fn two_bakes_share_a_cache_that_is_trimmed_to_its_size_and_keeps_other_files() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = cached(folder.path());
    options.cache_bytes = 100_000;
    let scenes = [(); 2].map(|()| cached_yard(&options, Edit::default()));
    let notes = folder.path().join("cache/notes.txt");
    fs::write(&notes, "mine").unwrap();
    std::thread::scope(|scope| {
        for scene in &scenes {
            scope.spawn(|| assert!(bytes_of(scene).0 == *CLEAN));
        }
    });
    let size: u64 = entries(folder.path()).iter().map(|it| it.metadata().unwrap().len()).sum();
    assert!(notes.exists() && (5..=100_004).contains(&size), "{size}");
}

#[test]
fn tasks_that_are_run_from_a_saved_plan_leave_nothing_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let (options, jobs, saved) =
        (cached(folder.path()), Jobs::new(1), folder.path().join("plan.json"));
    let scene = cached_yard(&options, Edit::default());
    let plan = Plan::new(&scene, &small_cells(), &jobs, |_| {}).unwrap();
    let (tasks, mut done) = (saved_tasks(&plan, folder.path()), Vec::new());
    for task in &tasks {
        assert!(task["needs"].as_array().unwrap().iter().all(|need| done.contains(&need)));
        let before = entries(folder.path()).len();
        run_tasks(&saved, &[task["key"].as_str().unwrap()], &options, &jobs).unwrap();
        assert_eq!(entries(folder.path()).len(), before + 1, "it needs more than it lists");
        done.push(&task["key"]);
    }
    let report = plan.bake(&jobs, folder.path().join("world"), |_| {}).unwrap();
    assert_eq!(report.tasks - report.tasks_run, tasks.len() as u64);
    assert!(fs::read(folder.path().join("world")).unwrap() == *CLEAN);

    let refusal =
        |plan: &Path| run_tasks(plan, &["beef"], &options, &jobs).unwrap_err().to_string();
    assert!(refusal(&saved).ends_with("it has no task \"beef\""));
    assert!(refusal(Path::new("nowhere.json")).contains("nowhere.json.data"));
}
