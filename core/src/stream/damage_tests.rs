//! Streaming a damaged world never panics, leaks memory, or draws something that is not loaded.

use glam::{DVec3, UVec2};

use super::{AssetKey, Drawn, Loader, MemoryStore, Store, StreamMode, StreamOptions, Streamer};
use crate::asset::{Asset, Instance};
use crate::file::World;
use crate::file::test_files::damaged_files;
use crate::select::{Selector, View};
use crate::{Camera, Placement};

/// Streams the world near and far, and checks that whatever is to be drawn is in the store.
fn stream(world: World, mode: StreamMode, jobs: &farfield_jobs::Jobs) {
    let (mut streamer, mut store, mut loader) =
        (Streamer::new(jobs), MemoryStore::default(), Loader::new(jobs));
    streamer.set_options(StreamOptions { mode, ..StreamOptions::default() }, &store).unwrap();
    let Ok(id) = streamer.add_world(world, Placement::default(), &store) else { return };
    for update in 0..10 {
        let eye = DVec3::Y * if update < 7 { 3.0 } else { 1e3 };
        let camera = Camera::looking_at(eye, DVec3::X, UVec2::splat(500));
        streamer.update(&[camera], 5.0, &mut store).unwrap();
        loader.start(&mut streamer);
        loader.wait(&mut streamer);

        let (world, mut selector) = (streamer.world(id).unwrap(), Selector::new());
        let views = [View::around(&camera)];
        let cut = selector.select(
            jobs,
            world.forest(),
            world.placement(),
            &views,
            streamer.select_options(),
        );
        for drawn in world.drawn(cut.unwrap()) {
            let (Drawn::Objects(key) | Drawn::Proxy { list: key, .. }) = drawn else { continue };
            let Some(Asset::Instances(list)) = store.get(key) else {
                panic!("{drawn:?} has no list")
            };
            let shown = if let Drawn::Proxy { index: at, .. } = drawn {
                &list.proxies()[at as usize..][..1]
            } else {
                list.objects()
            };
            let named = |asset| store.get(AssetKey { asset, ..key });
            for mesh in shown.iter().filter_map(Instance::mesh) {
                let Some(Asset::Mesh(mesh)) = named(mesh) else { panic!("{drawn:?} lacks a mesh") };
                assert!(mesh.textures().all(|texture| matches!(
                    named(texture),
                    Some(Asset::Texture(_) | Asset::TextureArray(_))
                )));
            }
        }
    }
    streamer.remove_world(id, &mut store);
    assert_eq!(store.held_bytes(), 0);
}

#[test]
fn a_damaged_world_that_opens_is_safe_to_stream() {
    let jobs = farfield_jobs::Jobs::new(1);
    for (file, mut rng) in damaged_files() {
        let mode = rng.choice([StreamMode::LoadThenUnload, StreamMode::UnloadAtOnce]).unwrap();
        if let Ok(world) = World::from_source(file) {
            stream(world, mode, &jobs);
        }
    }
}
