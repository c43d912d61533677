//! Real windows, on an X server of each test's own.

use farfield_core::Camera;
use farfield_core::glam::{DVec3, UVec2, Vec3};
use farfield_jobs::Jobs;
use farfield_vk::ash::{khr, vk};
use farfield_vk::{GpuOptions, RenderOptions, Renderer, Scene, Swapchain};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::*;

use crate::desktop::{Desktop, Viewer, eventually};
use crate::folder::Folder;

#[test]
fn the_viewer_fills_its_window_at_every_size_and_closes_cleanly() {
    let folder = Folder::new();
    let line = "farfield view town.ffworld --validate --stats run.json --screenshot last.png";
    let viewer = Viewer::open(&folder, &format!("{line} --present immediate"), [80, 60]);
    for size in [[80, 60], [1, 1], [101, 67], [150, 131]].map(UVec2::from) {
        viewer.desktop.resize(viewer.window, size);
        eventually(|| (viewer.desktop.corner(size) != [0; 3]).then_some(()));
    }
    viewer.close();
    assert_eq!(folder.json("run.json")["validation_messages"], 0);
    assert_eq!(folder.picture("last.png").dimensions(), (150, 131));
}

#[test]
fn keys_choose_the_path_and_the_view_and_the_title_says_what_ran() {
    let folder = Folder::new();
    let line = "farfield view town.ffworld --shadows off --stats run.json";
    let viewer = Viewer::open(&folder, line, [64, 48]);
    let (two, four, g, m) = (11, 13, 42, 58);
    for (keys, words) in [
        (&[][..], "- forward, 4 pixel lights -"),
        (&[two, g, g], "- deferred, normals -"),
        (&[m], "- forward, 4 pixel lights (a fallback: only the forward and vertex-lit"),
        (&[four], "- vertex-lit, no G-buffer"),
    ] {
        viewer.tap(keys);
        eventually(|| viewer.desktop.title(viewer.window).contains(words).then_some(()));
    }
    viewer.close();
    assert_eq!(folder.json("run.json")["path"], "vertex-lit");
}

/// X11 has no empty windows, so this one is said to be empty, as other systems say when minimising.
#[test]
#[allow(unsafe_code)]
fn a_swapchain_skips_frames_with_no_area_and_then_draws_again() {
    let (desktop, jobs, mut options) = (Desktop::start(), Jobs::new(1), GpuOptions::default());
    options.validate = true;
    let window = desktop.x.generate_id().unwrap();
    let (class, plain) = (WindowClass::INPUT_OUTPUT, CreateWindowAux::new());
    desktop.x.create_window(0, window, desktop.root(), 0, 0, 40, 30, 0, class, 0, &plain).unwrap();
    desktop.x.map_window(window).unwrap().check().unwrap();
    let info = vk::XcbSurfaceCreateInfoKHR::default()
        .connection(desktop.x.get_raw_xcb_connection())
        .window(window);
    // SAFETY: the surface is new, and the desktop is dropped last.
    let opened = unsafe {
        Swapchain::open(
            &options,
            &[khr::surface::NAME, khr::xcb_surface::NAME],
            |entry, instance| {
                khr::xcb_surface::Instance::new(entry, instance).create_xcb_surface(&info, None)
            },
        )
    };
    let (gpu, mut swapchain) = opened.unwrap();
    let mut scene = Scene::new(&gpu, &jobs).unwrap();
    let mut renderer = Renderer::new(&gpu, &jobs, RenderOptions::default()).unwrap();

    let mut drawn = 0;
    for (size, sky, shown) in [
        ([40, 30], Vec3::X, [188, 0, 0]),
        ([0, 0], Vec3::Y, [0; 3]),
        ([9, 0], Vec3::Y, [0; 3]),
        ([70, 50], Vec3::Z, [0, 0, 188]),
    ] {
        let (size, air) = (UVec2::from(size), &mut scene.environment);
        (air.sun_color, air.zenith_color, air.horizon_color, air.ground_color) =
            (Vec3::ZERO, sky / 2.0, sky / 2.0, sky / 2.0);
        swapchain.resize(size);
        if size.min_element() > 0 {
            desktop.resize(window, size);
            drawn += 8;
        }
        for _ in 0..8 {
            renderer
                .render(&scene, &Camera::looking_at(DVec3::ZERO, DVec3::X, size), &mut swapchain)
                .unwrap();
        }
        assert_eq!(renderer.finish().unwrap().unwrap().frame + 1, drawn);
        let is_shown = || {
            desktop.corner(size).iter().zip(shown).all(|(found, shown)| found.abs_diff(shown) <= 1)
        };
        eventually(|| (size.min_element() == 0 || is_shown()).then_some(()));
    }
    drop((scene, renderer, swapchain));
    assert_eq!(gpu.close().unwrap(), Vec::<String>::new());
}
