//! The file as a whole, and bakes that fail.

use std::fs;
use std::sync::Mutex;

use farfield_bake::{BakeError, BakeOptions, Object, Scene, Stage, bake};
use farfield_core::ObjectId;
use farfield_core::file::{ObjectInfo, World};
use farfield_jobs::Jobs;
use glam::{DAffine3, DVec3};

use crate::scenes::{options, orchard};

#[test]
fn bytes_are_the_same_on_any_number_of_threads() {
    let (folder, scene) = (tempfile::tempdir().unwrap(), orchard(40, DVec3::ZERO));
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let path = folder.path().join("world");
        bake(&scene, &BakeOptions::default(), &Jobs::new(threads), &path, |_| {}).unwrap();
        fs::read(path).unwrap()
    });
    assert!(one == two && one == five);
}

#[test]
fn the_old_file_is_whole_until_the_end_and_progress_only_advances() {
    let folder = tempfile::tempdir().unwrap();
    let (path, seen) = (folder.path().join("world"), Mutex::new(Vec::new()));
    fs::write(&path, "old").unwrap();
    let mut scene = orchard(16, DVec3::ZERO);
    let mut well = Object::new(scene.objects()[0].mesh, DAffine3::IDENTITY).named("Well \"ü\"");
    well.user_data = 7;
    scene.add_object(well).unwrap();
    bake(&scene, &BakeOptions::default(), &Jobs::new(2), &path, |progress| {
        assert_eq!(fs::read(&path).unwrap(), b"old");
        seen.lock().unwrap().push((progress.stage, progress.done, progress.total));
    })
    .unwrap();
    let seen = seen.into_inner().unwrap();
    assert!(
        seen.is_sorted()
            && seen.contains(&(Stage::Proxies, 5, 5))
            && seen.ends_with(&[(Stage::Index, 1, 1)])
    );
    let world = World::open(&path).unwrap();
    assert_eq!(world.read_object(ObjectId(256)).unwrap(), Some(ObjectInfo::new("Well \"ü\"", 7)));
    assert_eq!(world.info().source_triangles, 257 * 288);
}

#[test]
fn a_failed_bake_says_why_and_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world");
    fs::write(&path, "old").unwrap();
    let fail = |scene: &Scene, options: &BakeOptions, path| {
        bake(scene, options, &Jobs::new(1), path, |_| {}).unwrap_err()
    };
    let (mut scene, defaults) = (orchard(2, DVec3::ZERO), BakeOptions::default());
    assert!(matches!(
        fail(&scene, &options(|options| options.min_object_metres = f64::NAN), &*path),
        BakeError::Options(_)
    ));
    assert!(fail(&scene, &defaults, folder.path()).to_string().contains("not a regular file"));
    assert!(fail(&Scene::new(), &defaults, &path).to_string().contains("nothing to draw"));
    scene
        .add_object(
            Object::new(scene.objects()[0].mesh, DAffine3::from_translation(DVec3::X * 1e11))
                .named("Stray"),
        )
        .unwrap();
    assert!(fail(&scene, &defaults, &path).to_string().starts_with("object 4 \"Stray\""));
    assert_eq!(
        (fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()),
        (b"old".to_vec(), 1)
    );
}
