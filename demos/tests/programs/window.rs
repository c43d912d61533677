//! Real windows, on an X server of each test's own.

use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use farfield_core::Camera;
use farfield_core::glam::{DVec3, UVec2, Vec3};
use farfield_jobs::Jobs;
use farfield_vk::ash::{khr, vk};
use farfield_vk::{GpuOptions, RenderOptions, Renderer, Scene, Swapchain};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::*;
use x11rb::xcb_ffi::XCBConnection;

use crate::folder::Folder;

/// A process that does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

struct Desktop {
    x: XCBConnection,
    display: String,
    _server: Process,
}

impl Desktop {
    fn start() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "320x240x24", "-nolisten", "tcp"];
        let mut server = Process(
            Command::new("Xvfb")
                .args(arguments)
                .stdout(Stdio::piped())
                .spawn()
                .expect("Xvfb is needed"),
        );
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        let (x, _) = XCBConnection::connect(Some(&CString::new(&*display).unwrap())).unwrap();
        Self { x, display, _server: server }
    }

    fn root(&self) -> Window {
        self.x.setup().roots[0].root
    }

    fn resize(&self, window: Window, size: UVec2) {
        self.x
            .configure_window(window, &ConfigureWindowAux::new().width(size.x).height(size.y))
            .unwrap()
            .check()
            .unwrap();
    }

    /// The red, green and blue on the screen at a window's last pixel.
    fn corner(&self, size: UVec2) -> [u8; 3] {
        let image = self.x.get_image(
            ImageFormat::Z_PIXMAP,
            self.root(),
            size.x as i16 - 1,
            size.y as i16 - 1,
            1,
            1,
            !0,
        );
        let pixel = image.unwrap().reply().unwrap().data;
        [pixel[2], pixel[1], pixel[0]]
    }

    /// Waits for a window of some width.
    fn window(&self, width: u16) -> Window {
        eventually(|| {
            let windows = self.x.query_tree(self.root()).unwrap().reply().unwrap().children;
            let geometry = |window| self.x.get_geometry(window).unwrap().reply();
            windows.into_iter().find(|&it| geometry(it).is_ok_and(|it| it.width == width))
        })
    }

    fn title(&self, window: Window) -> String {
        let name = self.x.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 256);
        String::from_utf8(name.unwrap().reply().unwrap().value).unwrap()
    }

    /// Presses and releases the key with an X11 code.
    fn tap(&self, window: Window, detail: u8) {
        self.x.set_input_focus(InputFocus::NONE, window, 0_u32).unwrap().check().unwrap();
        for response_type in [KEY_PRESS_EVENT, KEY_RELEASE_EVENT] {
            let key = KeyPressEvent { response_type, detail, event: window, ..Default::default() };
            self.x.send_event(false, window, EventMask::NO_EVENT, key).unwrap().check().unwrap();
        }
    }

    /// Does what a window manager does when the close button is pressed.
    fn ask_to_close(&self, window: Window) {
        let atom =
            |name: &str| self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let message = ClientMessageEvent::new(
            32,
            window,
            atom("WM_PROTOCOLS"),
            [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
        );
        self.x.send_event(false, window, EventMask::NO_EVENT, message).unwrap().check().unwrap();
    }
}

#[track_caller]
fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_viewer_fills_its_window_at_every_size_and_closes_cleanly() {
    let (desktop, folder) = (Desktop::start(), Folder::new());
    let line =
        "farfield view town.ffworld --size 80x60 --validate --stats run.json --screenshot last.png";
    let mut viewer =
        Process(folder.command(line).env("DISPLAY", &desktop.display).spawn().unwrap());
    let window = desktop.window(80);
    for size in [[80, 60], [1, 1], [101, 67], [150, 131]].map(UVec2::from) {
        desktop.resize(window, size);
        eventually(|| (desktop.corner(size) != [0; 3]).then_some(()));
    }
    desktop.ask_to_close(window);
    assert!(eventually(|| viewer.0.try_wait().unwrap()).success());
    assert_eq!(folder.json("run.json")["validation_messages"], 0);
    assert_eq!(folder.picture("last.png").dimensions(), (150, 131));
}

#[test]
fn keys_choose_the_path_and_the_view_and_the_title_says_what_ran() {
    let (desktop, folder) = (Desktop::start(), Folder::new());
    let line = "farfield view town.ffworld --size 64x48 --shadows off --stats run.json";
    let mut viewer =
        Process(folder.command(line).env("DISPLAY", &desktop.display).spawn().unwrap());
    let window = desktop.window(64);
    let (two, four, g, m) = (11, 13, 42, 58);
    for (keys, words) in [
        (&[][..], "- forward, 4 pixel lights -"),
        (&[two, g, g], "- deferred, normals -"),
        (&[m], "- forward, 4 pixel lights (a fallback: only the forward and vertex-lit"),
        (&[four], "- vertex-lit, no G-buffer"),
    ] {
        keys.iter().for_each(|&key| desktop.tap(window, key));
        eventually(|| desktop.title(window).contains(words).then_some(()));
    }
    desktop.ask_to_close(window);
    assert!(eventually(|| viewer.0.try_wait().unwrap()).success());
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
