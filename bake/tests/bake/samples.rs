//! Real exporters' files, from the folder that `FARFIELD_ASSETS` names.

use std::path::PathBuf;

use farfield_bake::{BakeOptions, Scene};

use crate::baked::Baked;

#[derive(serde::Deserialize)]
struct Entry {
    path: String,
    kind: String,
    #[serde(default)]
    triangles: u64,
}

#[test]
#[cfg_attr(not(has_assets), ignore = "FARFIELD_ASSETS is not set")]
fn every_sample_bakes_with_its_listed_triangles() {
    let folder = PathBuf::from(std::env::var_os("FARFIELD_ASSETS").unwrap());
    let entries: Vec<Entry> =
        serde_json::from_slice(&std::fs::read(folder.join("manifest.json")).unwrap()).unwrap();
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
