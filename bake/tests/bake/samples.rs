//! Real exporters' files, from the folder that `FARFIELD_ASSETS` names.

use std::path::PathBuf;

use farfield_bake::{BakeOptions, CharacterOptions, Rig, Scene, bake_character};
use farfield_core::ClipId;
use farfield_jobs::Jobs;
use glam::DVec3;

use crate::baked::Baked;
use crate::characters::{assert_bounds_hold, triangle_counts};

#[derive(serde::Deserialize)]
struct Entry {
    path: String,
    kind: String,
    #[serde(default)]
    triangles: u64,
    #[serde(default)]
    clips: Vec<Option<String>>,
}

/// A character's box at a moment of a clip, as three.js computes it.
#[derive(serde::Deserialize)]
struct Pose {
    file: String,
    clip: u32,
    seconds: f32,
    min: [f64; 3],
    max: [f64; 3],
}

pub(crate) fn folder() -> PathBuf {
    std::env::var_os("FARFIELD_ASSETS").unwrap().into()
}

fn list<T: serde::de::DeserializeOwned>(name: &str) -> Vec<T> {
    serde_json::from_slice(&std::fs::read(folder().join(name)).unwrap()).unwrap()
}

#[test]
#[cfg_attr(not(has_assets), ignore = "FARFIELD_ASSETS is not set")]
fn every_sample_bakes_with_its_listed_triangles() {
    let (folder, entries) = (folder(), list::<Entry>("manifest.json"));
    let models = Vec::from_iter(
        entries.iter().filter(|entry| ["static", "character"].contains(&&*entry.kind)),
    );
    assert!(models.len() > 100);
    for Entry { path, triangles, .. } in models {
        let mut scene = Scene::new();
        match scene.import_gltf(folder.join(path)) {
            Err(error) => {
                assert!(*triangles == 0 && error.to_string().contains("nothing to draw"), "{error}")
            }
            Ok(_) => {
                let baked = Baked::new(&scene, &BakeOptions::default());
                let stored = baked.objects(0).iter().flatten().count() as u64;
                assert_eq!([baked.report.info.source_triangles, stored], [*triangles; 2], "{path}");
            }
        }
    }
}

#[test]
#[cfg_attr(not(has_assets), ignore = "FARFIELD_ASSETS is not set")]
fn every_animated_sample_becomes_a_character_within_a_hundredth_of_its_listed_poses() {
    let (poses, jobs) = (list::<Pose>("characters/poses.json"), Jobs::new(2));
    let (mut compared, mut worst) = (0, (0.0, String::new()));
    for Entry { path, triangles, clips, .. } in list("manifest.json") {
        if clips.is_empty() || triangles == 0 {
            continue;
        }
        let (rig, _) = Rig::import_gltf(folder().join(&path)).unwrap();
        let character = bake_character(&rig, &CharacterOptions::default(), &jobs).unwrap();
        let counts = triangle_counts(&character);
        assert!(
            counts[0] as u64 == triangles && counts[counts.len() - 1] <= 40,
            "{path}: {counts:?}"
        );
        assert_eq!(character.clips.len(), clips.len(), "{path}");
        for (clip, name) in character.clips.iter().zip(clips) {
            assert!(name.is_none_or(|name| name.is_empty() || name == clip.name), "{path}");
        }
        assert_bounds_hold(&character, 3);
        for pose in poses.iter().filter(|pose| pose.file == path) {
            let found = character.pose_bounds(ClipId(pose.clip), pose.seconds).unwrap();
            let (min, max) = (DVec3::from(pose.min), DVec3::from(pose.max));
            let slip = found.min.distance(min).max(found.max.distance(max)) / min.distance(max);
            if slip > worst.0 {
                worst = (slip, format!("{path}, clip {} at {} s", pose.clip, pose.seconds));
            }
            compared += 1;
        }
    }
    println!("the worst of {compared} poses is off by {:.3}%: {}", worst.0 * 100.0, worst.1);
    assert!(compared > 0 && compared == poses.len() && worst.0 < 0.01);
}
